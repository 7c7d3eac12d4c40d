/* Every public function in a form that a loop can call, and arguments of every type to call them with. */
#ifndef CLT_TESTS_CALLS_H
#define CLT_TESTS_CALLS_H

#include <cltensor/opencl.h>

#define MOST_PARAMETERS 12

/* An argument or a result. */
union datum {
    void *pointer;
    void (*function)(void);
    bool truth;
    int integer;
    int64_t wide;
    double real;
    clt_dims dims;
};

struct parameter {
    const char *type, *name; /* as the header spells them */
};

struct call {
    const char *name, *result;
    void (*invoke)(union datum *arguments, union datum *result);
    int count;
    struct parameter parameters[MOST_PARAMETERS];
};

/* table.c makes these from the headers. */
extern const struct call calls[];
extern const int call_count;

/* The arguments for one type of parameter. Those from 0 to below `plain` are ordinary; the rest, up to
 * `count`, are not. For a pointer the last is NULL, and for tensors the one before that is of another
 * context. */
struct supply {
    const char *type, *name; /* a NULL name stands for any */
    int plain, count;
    union datum (*make)(int which);
    void (*dispose)(void *handle); /* or NULL */
    const char *taker;             /* the function that disposes of it itself when it succeeds */
};

/* NULL if there is none for such a parameter. */
const struct supply *supply_for(const struct call *call, struct parameter parameter);

/* Around all calls, which must be made in an empty directory. */
void open_supplies(bool with_cache);
void close_supplies(void);

/* After each call. */
void clear_supplies(void);
void dispose_of_result(const struct call *call, union datum result);

#endif
