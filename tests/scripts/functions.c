/* The constants and functions that scripts have. */
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* `double` is f32 on a device that has no f64. */
struct object constant(struct interpreter *in, struct name name)
{
    const struct {
        const char *name;
        int value;
    } constants[] = {
        {"i8", CLT_I8},
        {"i32", CLT_I32},
        {"i64", CLT_I64},
        {"f32", CLT_F32},
        {"double", clt_device_supports(clt_device_of(in->s), CLT_F64) ? CLT_F64 : CLT_F32},
        {"constant", CLT_PAD_CONSTANT},
        {"edge", CLT_PAD_EDGE},
        {"reflect", CLT_PAD_REFLECT},
        {"symmetric", CLT_PAD_SYMMETRIC},
        {"wrap", CLT_PAD_WRAP},
    };
    for (int i = 0; i < COUNT_OF(constants); i++)
        if (strcmp(constants[i].name, name.text) == 0)
            return integer(constants[i].value);
    reject(in, "no such variable");
}

struct call {
    struct interpreter *in;
    clt_scope *s;
    int count;
    const struct object *at;
};

static clt_tensor *tensor_at(const struct call *c, int place)
{
    return as_tensor(c->in, c->at[place]);
}

static int integer_at(const struct call *c, int place)
{
    if (c->at[place].kind != INTEGER)
        reject(c->in, "not an integer");
    return (int)c->at[place].integer;
}

static const struct list *list_at(const struct call *c, int place)
{
    if (c->at[place].kind != LIST)
        reject(c->in, "not a list");
    return c->at[place].list;
}

static clt_dims dims_from(const struct call *c, int first)
{
    clt_dims dims = {0};
    for (int place = first; place < c->count; place++)
        dims.at[dims.count++] = integer_at(c, place);
    return dims;
}

/* integers(limit, sizes...): pending, i32, from 0 up to the limit. */
static clt_tensor *make_integers(const struct call *c)
{
    return clt_random_integers(c->s, 1, c->in->draws++, CLT_I32, dims_from(c, 1), 0, integer_at(c, 0));
}

/* normal(type, sizes...): pending. */
static clt_tensor *make_normal(const struct call *c)
{
    return clt_random_normal(c->s, 1, c->in->draws++, integer_at(c, 0), dims_from(c, 1), 0, 1);
}

/* stored(type, sizes...): whole numbers, on the device. */
static clt_tensor *make_stored(const struct call *c)
{
    clt_scope *inner = clt_nest(c->s);
    clt_tensor *numbers = clt_random_integers(inner, 1, c->in->draws++, CLT_I32, dims_from(c, 1), -100, 100);
    clt_tensor *x = clt_keep(c->s, clt_astype(inner, numbers, integer_at(c, 0)));
    clt_close(inner);
    clt_eval(c->s, x);
    return x;
}

/* host(type, sizes...): a copy of the host's data, which is zeros past its first bytes. */
static clt_tensor *make_host(const struct call *c)
{
    clt_dims shape = dims_from(c, 1);
    size_t bytes = clt_dtype_size(integer_at(c, 0));
    for (int axis = 0; axis < shape.count; axis++)
        bytes *= (size_t)shape.at[axis];
    unsigned char *data = calloc(bytes, 1);
    uint64_t state = c->in->draws++;
    for (size_t i = 0; i < bytes && i < 1024; i++)
        data[i] = random_bits(&state) % 64;
    clt_tensor *x = clt_from_host(c->s, integer_at(c, 0), shape, data);
    free(data);
    return x;
}

#define FUNCTION(name, ...)                              \
    static clt_tensor *make_##name(const struct call *c) \
    {                                                    \
        return clt_##name(c->s, __VA_ARGS__);            \
    }

/* Arguments come in NumPy's order, with a tuple spread out at the end. So pad's mode is before its widths. */
FUNCTION(zeros, integer_at(c, 0), dims_from(c, 1))
FUNCTION(astype, tensor_at(c, 0), integer_at(c, 1))
FUNCTION(reshape, tensor_at(c, 0), dims_from(c, 1))
FUNCTION(maximum, tensor_at(c, 0), tensor_at(c, 1))
FUNCTION(matmul, tensor_at(c, 0), tensor_at(c, 1))
FUNCTION(where, tensor_at(c, 0), tensor_at(c, 1), tensor_at(c, 2))
FUNCTION(roll, tensor_at(c, 0), CLT_DIMS(integer_at(c, 1)), dims_from(c, 2))
FUNCTION(pad, tensor_at(c, 0), dims_from(c, 2), dims_from(c, 2), integer_at(c, 1), NULL)
FUNCTION(concat, list_at(c, 0)->count, list_at(c, 0)->at, integer_at(c, 1))
FUNCTION(stack, list_at(c, 0)->count, list_at(c, 0)->at, 0)
FUNCTION(sliding_window_view, tensor_at(c, 0), CLT_DIMS(integer_at(c, 1)), dims_from(c, 2))
FUNCTION(cumulative_sum, tensor_at(c, 0), integer_at(c, 1), false)
FUNCTION(softmax, tensor_at(c, 0), -1)
FUNCTION(layer_norm, tensor_at(c, 0), CLT_DIMS(-1), tensor_at(c, 1), tensor_at(c, 2), 1e-5)

/* Each row has one of the three kinds of function. */
static const struct maker {
    const char *name;
    clt_tensor *(*general)(const struct call *c);
    clt_tensor *(*unary)(clt_scope *s, clt_tensor *x);
    clt_tensor *(*reduction)(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);
} makers[] = {
#define GENERAL(name)                 \
    {                                 \
#name, .general = make_##name \
    }
#define UNARY(name)                \
    {                              \
#name, .unary = clt_##name \
    }
#define REDUCTION(name)                \
    {                                  \
#name, .reduction = clt_##name \
    }
    GENERAL(integers),
    GENERAL(normal),
    GENERAL(stored),
    GENERAL(host),
    GENERAL(zeros),
    GENERAL(astype),
    GENERAL(reshape),
    GENERAL(maximum),
    GENERAL(matmul),
    GENERAL(where),
    GENERAL(roll),
    GENERAL(pad),
    GENERAL(concat),
    GENERAL(stack),
    GENERAL(sliding_window_view),
    GENERAL(cumulative_sum),
    GENERAL(softmax),
    GENERAL(layer_norm),
    UNARY(copy),
    UNARY(matrix_transpose),
    UNARY(abs),
    UNARY(square),
    UNARY(sqrt),
    UNARY(rsqrt),
    UNARY(exp),
    UNARY(log),
    UNARY(sin),
    UNARY(tanh),
    UNARY(erf),
    UNARY(relu),
    UNARY(gelu),
    REDUCTION(sum),
    REDUCTION(mean),
    REDUCTION(max),
    REDUCTION(min),
    REDUCTION(argmin),
};

static clt_tensor *make(const struct call *c, const struct maker *maker)
{
    if (maker->general)
        return maker->general(c);
    if (maker->unary)
        return maker->unary(c->s, tensor_at(c, 0));
    return maker->reduction(c->s, tensor_at(c, 0), c->count > 1 ? dims_from(c, 1) : CLT_ALL_AXES, false);
}

/* eval(tensors and lists...) evaluates them all together. */
static struct object do_eval(const struct call *c)
{
    struct object all = new_list();
    for (int place = 0; place < c->count; place++)
        for (int i = 0; i < (c->at[place].kind == LIST ? list_at(c, place)->count : 1); i++)
            append(all.list, c->at[place].kind == LIST ? list_at(c, place)->at[i] : tensor_at(c, place));
    const struct script *script = c->in->script;
    if (script->eval)
        script->eval(script, c->s, all.list->count, all.list->at);
    else
        clt_eval_many(c->s, all.list->count, all.list->at);
    drop(all);
    return (struct object){0};
}

static struct object do_read(const struct call *c)
{
    if (!c->in->script->read)
        return do_eval(c);
    c->in->script->read(c->in->script, c->s, tensor_at(c, 0));
    return (struct object){0};
}

static struct object do_measure(const struct call *c)
{
    if (c->in->script->measure)
        c->in->script->measure(c->in->script, c->s);
    return (struct object){0};
}

/* add_at(x, rows, value) */
static struct object do_add_at(const struct call *c)
{
    clt_subscript rows = CLT_BY(tensor_at(c, 1));
    clt_add_at(c->s, tensor_at(c, 0), 1, &rows, tensor_at(c, 2));
    evaluate_if_eager(c->in, c->at[0]);
    return (struct object){0};
}

static struct object do_len(const struct call *c)
{
    return integer(list_at(c, 0)->count);
}

static struct object do_reversed(const struct call *c)
{
    struct object result = new_list();
    for (int i = list_at(c, 0)->count; i--;)
        append(result.list, list_at(c, 0)->at[i]);
    return result;
}

/* one_in(k, i) holds for about one `i` in `k`, with no pattern. */
static struct object do_one_in(const struct call *c)
{
    uint64_t state = (uint64_t)integer_at(c, 1);
    return integer(random_between(&state, 1, integer_at(c, 0)) == 1);
}

static const struct {
    const char *name;
    struct object (*function)(const struct call *c);
} others[] = {{"eval", do_eval}, {"read", do_read},         {"measure", do_measure}, {"add_at", do_add_at},
              {"len", do_len},   {"reversed", do_reversed}, {"one_in", do_one_in}};

struct object call(struct interpreter *in, struct name name, int count, const struct object *arguments)
{
    struct call c = {in, in->s, count, arguments};
    for (int i = 0; i < COUNT_OF(makers); i++)
        if (strcmp(makers[i].name, name.text) == 0)
            return hold(in, make(&c, &makers[i]));
    for (int i = 0; i < COUNT_OF(others); i++)
        if (strcmp(others[i].name, name.text) == 0)
            return others[i].function(&c);
    reject(in, "no such function");
}
