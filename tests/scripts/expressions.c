/* Reading a script's expressions, and computing them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

static const struct operator_row {
    const char *symbol;
    int precedence;
    clt_tensor *(*function)(clt_scope *s, clt_tensor *a, clt_tensor *b);
} operators[] = {
    {"==", 1, clt_equal}, {"<", 1, clt_less},      {">", 1, clt_greater},
    {"+", 2, clt_add},    {"-", 2, clt_subtract},  {"*", 3, clt_multiply},
    {"/", 3, clt_divide}, {"%", 3, clt_remainder}, {"@", 3, clt_matmul},
};

static char peek(struct interpreter *in)
{
    while (*in->next == ' ')
        in->next++;
    return *in->next;
}

bool accept(struct interpreter *in, const char *token)
{
    if (peek(in) != *token || strncmp(in->next, token, strlen(token)) != 0)
        return false;
    in->next += strlen(token);
    return true;
}

void expect(struct interpreter *in, const char *token)
{
    if (!accept(in, token))
        reject(in, "bad syntax");
}

struct name take_name(struct interpreter *in)
{
    struct name name = {0};
    peek(in);
    for (size_t i = 0; i + 1 < sizeof name.text && (isalnum(*in->next) || *in->next == '_'); i++)
        name.text[i] = *in->next++;
    if (!*name.text)
        reject(in, "a name is missing");
    return name;
}

int64_t take_integer(struct interpreter *in)
{
    struct object object = take_expression(in);
    if (object.kind != INTEGER)
        reject(in, "not an integer");
    return object.integer;
}

static int64_t take_bound(struct interpreter *in)
{
    return strchr(":,]", peek(in)) ? CLT_NONE : take_integer(in);
}

static clt_subscript take_subscript(struct interpreter *in)
{
    if (accept(in, "None"))
        return CLT_NEWAXIS;
    struct object first = peek(in) == ':' ? integer(CLT_NONE) : take_expression(in);
    if (first.kind == ARRAY)
        return CLT_BY(first.tensor);
    if (!accept(in, ":"))
        return CLT_AT(first.integer);
    int64_t stop = take_bound(in);
    return CLT_SLICE(first.integer, stop, accept(in, ":") ? take_bound(in) : 1);
}

void take_subscripts(struct interpreter *in, struct subscripts *subscripts)
{
    subscripts->count = 0;
    do
        subscripts->at[subscripts->count++] = take_subscript(in);
    while (subscripts->count < MOST_ARGUMENTS && accept(in, ","));
    expect(in, "]");
}

void drop_subscripts(const struct subscripts *subscripts)
{
    for (int i = 0; i < subscripts->count; i++)
        clt_release(subscripts->at[i].tensor);
}

clt_tensor **take_item(struct interpreter *in, struct list *list)
{
    int64_t index = take_integer(in);
    expect(in, "]");
    if (index < -list->count || index >= list->count)
        reject(in, "the list has no such item");
    return &list->at[index < 0 ? index + list->count : index];
}

static struct object take_part(struct interpreter *in, struct object whole)
{
    if (whole.kind == LIST)
        return hold(in, *take_item(in, whole.list));
    struct subscripts subscripts;
    take_subscripts(in, &subscripts);
    struct object part = hold(in, clt_index(in->s, as_tensor(in, whole), subscripts.count, subscripts.at));
    drop_subscripts(&subscripts);
    return part;
}

static struct object take_number(struct interpreter *in)
{
    char *end, *integer_end;
    double real = strtod(in->next, &end);
    int64_t whole = strtoll(in->next, &integer_end, 10);
    in->next = end;
    return end == integer_end ? integer(whole) : (struct object){REAL, .real = real};
}

static struct object take_list(struct interpreter *in)
{
    struct object list = new_list();
    while (!accept(in, "]")) {
        struct object item = take_expression(in);
        append(list.list, as_tensor(in, item));
        drop(item);
        accept(in, ",");
    }
    return list;
}

static struct object take_call(struct interpreter *in, struct name name)
{
    struct object arguments[MOST_ARGUMENTS] = {0};
    int count = 0;
    for (; count < MOST_ARGUMENTS && peek(in) != ')'; accept(in, ","))
        arguments[count++] = take_expression(in);
    expect(in, ")");
    struct object result = call(in, name, count, arguments);
    for (int i = 0; i < count; i++)
        drop(arguments[i]);
    return result;
}

static struct object take_atom(struct interpreter *in)
{
    if (isdigit(peek(in)) || peek(in) == '.' || peek(in) == '-')
        return take_number(in);
    if (accept(in, "["))
        return take_list(in);
    if (accept(in, "(")) {
        struct object inner = take_expression(in);
        expect(in, ")");
        return inner;
    }
    struct name name = take_name(in);
    if (accept(in, "("))
        return take_call(in, name);
    const struct object *value = variable(in, name, false);
    return value ? share(*value) : constant(in, name);
}

static int64_t operate_on_integers(struct interpreter *in, char symbol, int64_t a, int64_t b)
{
    switch (symbol) {
    case '=':
        return a == b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '%':
        return a % b;
    default:
        reject(in, "integers lack this operator");
    }
}

struct object operate(struct interpreter *in, char symbol, struct object a, struct object b)
{
    if (a.kind == INTEGER && b.kind == INTEGER)
        return integer(operate_on_integers(in, symbol, a.integer, b.integer));
    const struct operator_row *row = operators;
    while (*row->symbol != symbol)
        row++;
    clt_tensor *left = as_tensor(in, a);
    return hold(in, row->function(in->s, left, as_tensor(in, b)));
}

static const struct operator_row *accept_operator(struct interpreter *in, int least_precedence)
{
    for (int i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].precedence >= least_precedence && accept(in, operators[i].symbol))
            return &operators[i];
    return NULL;
}

static struct object take_operations(struct interpreter *in, int least_precedence)
{
    struct object left = take_atom(in);
    while (accept(in, "[")) {
        struct object part = take_part(in, left);
        drop(left);
        left = part;
    }
    for (const struct operator_row *row; (row = accept_operator(in, least_precedence));) {
        struct object right = take_operations(in, row->precedence + 1);
        struct object result = operate(in, *row->symbol, left, right);
        drop(left);
        drop(right);
        left = result;
    }
    return left;
}

struct object take_expression(struct interpreter *in)
{
    return take_operations(in, 0);
}
