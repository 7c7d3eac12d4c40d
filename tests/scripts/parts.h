/* What the parts of the scripts' interpreter share. It runs the text as it reads it. */
#ifndef CLT_TESTS_SCRIPTS_PARTS_H
#define CLT_TESTS_SCRIPTS_PARTS_H

#include "script.h"

#define MOST_ARGUMENTS 8
#define MOST_VARIABLES 48

/* Whoever is given an object as a result owns it, and drops it. Arguments are borrowed. */
struct object {
    enum {
        NOTHING,
        INTEGER,
        REAL,
        ARRAY,
        LIST
    } kind;
    union {
        int64_t integer;
        double real;
        clt_tensor *tensor;
        struct list *list;
    };
};

struct list {
    int references, count;
    clt_tensor **at;
};

struct name {
    char text[24];
};

struct interpreter {
    const struct script *script;
    clt_scope *s;
    const char *line, *next; /* the running statement, and the first character not yet read */
    int loops;               /* around it */
    bool expects_error;
    uint64_t draws;
    clt_graph *graph;
    int variable_count;
    struct variable {
        struct name name;
        struct object value;
    } variables[MOST_VARIABLES];
};

struct subscripts {
    int count;
    clt_subscript at[MOST_ARGUMENTS];
};

/* statements.c */
_Noreturn void reject(const struct interpreter *in, const char *why);
struct object *variable(struct interpreter *in, struct name name, bool creates);
void evaluate_if_eager(struct interpreter *in, struct object object);

/* expressions.c */
bool accept(struct interpreter *in, const char *token);
void expect(struct interpreter *in, const char *token);
struct name take_name(struct interpreter *in);
struct object take_expression(struct interpreter *in);
int64_t take_integer(struct interpreter *in);

/* Both read up to and including the closing bracket. */
void take_subscripts(struct interpreter *in, struct subscripts *subscripts);
clt_tensor **take_item(struct interpreter *in, struct list *list);

void drop_subscripts(const struct subscripts *subscripts);
struct object operate(struct interpreter *in, char symbol, struct object a, struct object b);

/* objects.c */
struct object integer(int64_t value);
struct object hold(struct interpreter *in, clt_tensor *result);
struct object share(struct object object);
void drop(struct object object);
struct object new_list(void);
void append(struct list *list, clt_tensor *x);
clt_tensor *as_tensor(struct interpreter *in, struct object object);

/* functions.c */
struct object constant(struct interpreter *in, struct name name);
struct object call(struct interpreter *in, struct name name, int count, const struct object *arguments);

#endif
