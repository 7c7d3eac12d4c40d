/* Seeded random programs of views, broadcasts, reductions and writes through aliases, against model.h.
 *
 * The log lists each program. TEST_SCALE=N runs N times as many, and TEST_SEED=K starts at program K. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/view.h"
#include "model.h"

#define PROGRAMS 32
#define STEPS 24
#define MOST_VARIABLES (8 * STEPS)
#define MOST_ELEMENTS 300000
#define MOST_AXES 5

struct variable {
    struct model model;
    clt_tensor *tensor; /* NULL once dropped */
    int number;
};

struct program {
    clt_scope *s;
    uint64_t random;
    int64_t most_elements;
    int count;
    struct variable variables[MOST_VARIABLES];
};

#define PICK(p, ...) ((int64_t[]){__VA_ARGS__})[below(p, COUNT_OF(((int64_t[]){__VA_ARGS__})))]

static int below(struct program *p, int64_t bound)
{
    return (int)random_between(&p->random, 0, bound - 1);
}

static struct variable *define(struct program *p, struct model model, clt_tensor *tensor, const char *format,
                               ...) PRINTF_LIKE(4);

static struct variable *define(struct program *p, struct model model, clt_tensor *tensor, const char *format,
                               ...)
{
    if (model.inexact) {
        model_free(&model);
        return NULL;
    }
    printf("#   v%d: %s%s = ", p->count, clt_dtype_name(model.dtype), clt__shape_text(model.shape).text);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);

    ASSERT_OK(p->s);
    ASSERT_SHAPE(tensor, model.shape);
    ck_assert_int_eq(clt_dtype_of(tensor), model.dtype);
    ck_assert_int_lt(p->count, MOST_VARIABLES);
    p->variables[p->count] = (struct variable){model, tensor, p->count};
    return &p->variables[p->count++];
}

/* Mostly a recent one, so that chains grow long. The newest is never dropped. */
static struct variable *any_variable(struct program *p)
{
    int index = p->count - 1 - below(p, below(p, 3) && p->count > 2 ? 2 : p->count);
    while (!p->variables[index].tensor)
        index++;
    return &p->variables[index];
}

static clt_dtype any_type(struct program *p)
{
    clt_dtype dtype = PICK(p, CLT_F32, CLT_F32, CLT_F32, CLT_I32, CLT_I64, CLT_F64, CLT_F16, CLT_I16, CLT_U8);
    return clt_device_supports(clt_device_of(p->s), dtype) ? dtype : CLT_F32;
}

/* Around the edges of vectors, tiles and work-groups, and long enough to split a reduction. */
static int64_t any_size(struct program *p, int64_t others)
{
    int64_t size;
    do
        size = PICK(p, 1, 2, 3, 4, 7, 16, 17, 32, 33, 64, 67, 128, 255, 256, 1031, 4096, 70001);
    while (size > 1 && size * others > p->most_elements);
    return size;
}

static struct variable *new_input(struct program *p, clt_dtype dtype, clt_dims shape)
{
    struct model model = model_zeros(dtype, shape);
    double *values = calloc((size_t)model.size + 1, sizeof *values);
    int kind = below(p, 6), constant = below(p, 5);
    for (int64_t i = 0; i < model.size; i++) {
        /* Rare peaks keep an arg reduction from always ending early. */
        int64_t value = below(p, 1 + model.size / 3) ? below(p, 9) : below(p, 41) - 16;
        *model_at(&model, i) = kind == 0         ? constant
                               : kind == 1       ? i
                               : dtype == CLT_U8 ? llabs(value)
                                                 : value - 4;
        values[i] = (double)*model_at(&model, i);
    }
    clt_scope *s = p->s;
    clt_tensor *x = kind == 0   ? clt_full(s, dtype, shape, clt_int(s, constant))
                    : kind == 1 ? clt_reshape(s, clt_arange_int(s, CLT_I32, 0, model.size, 1), shape)
                                : tensor_of(s, dtype, shape, (size_t)model.size, values);
    free(values);
    if (kind == 1)
        model.dtype = CLT_I32;
    return define(p, model, x, kind == 0 ? "full" : kind == 1 ? "arange" : "from_host");
}

static void start_afresh(struct program *p)
{
    clt_dims shape = {.count = (int)PICK(p, 1, 2, 2, 2, 3, 3, 4)};
    int64_t size = 1;
    for (int i = 0, first = below(p, shape.count); i < shape.count; i++)
        size *= shape.at[(first + i) % shape.count] = any_size(p, size);
    new_input(p, any_type(p), shape);
}

/* ---- Views */

static struct variable *permuted(struct program *p, struct variable *x, clt_dims axes)
{
    return define(p, model_permute(&x->model, axes), clt_permute_dims(p->s, x->tensor, axes), "v%d.permute%s",
                  x->number, clt__shape_text(axes).text);
}

static clt_dims any_order(struct program *p, int rank)
{
    clt_dims axes = {.count = rank};
    for (int i = 0; i < rank; i++) {
        int j = below(p, i + 1);
        axes.at[i] = axes.at[j];
        axes.at[j] = i;
    }
    return axes;
}

static struct variable *sliced(struct program *p, struct variable *x, int axis, int64_t start, int64_t count,
                               int64_t step)
{
    int64_t stop = start + count * step;
    clt_tensor *view = clt_slice(p->s, x->tensor, axis, start, stop < 0 ? CLT_NONE : stop, step);
    return define(p, model_slice(&x->model, axis, start, count, step), view,
                  "v%d from %" PRId64 " by %" PRId64 " on axis %d", x->number, start, step, axis);
}

static struct variable *any_slice(struct program *p, struct variable *x)
{
    if (x->model.shape.count == 0)
        return x;
    int axis = below(p, x->model.shape.count);
    int64_t size = x->model.shape.at[axis], step = PICK(p, 1, 1, 1, -1, 2, -3);
    int64_t skipped = PICK(p, 0, 1, 4, size / 2) % size, available = (size - skipped - 1) / llabs(step) + 1;
    int64_t count = PICK(p, available, available, (available + 1) / 2, available - (available > 1), 1);
    return sliced(p, x, axis, step > 0 ? skipped : size - 1 - skipped, count, step);
}

/* Merges two axes or splits one. */
static void reshape(struct program *p, struct variable *x)
{
    clt_dims old = x->model.shape, shape = {0};
    int chosen = below(p, old.count + 1);
    bool merges = old.count == MOST_AXES || below(p, 2);
    for (int axis = 0; axis < old.count; axis++) {
        int64_t factor = PICK(p, 2, 3, 4, 16), size = old.at[axis];
        if (axis == chosen && merges && axis + 1 < old.count) {
            size *= old.at[++axis];
        } else if (axis == chosen && !merges) {
            shape.at[shape.count] = size % factor ? 1 : factor;
            size /= shape.at[shape.count++];
        }
        shape.at[shape.count++] = size;
    }
    clt_tensor *view = clt_reshape_with(p->s, x->tensor, shape, CLT_COPY_NEVER);
    if (view) {
        define(p, model_reshape(&x->model, shape), view, "v%d as a view", x->number);
        return;
    }
    ASSERT_ERROR(p->s, CLT_VALUE_ERROR, "copy");
    struct model copy = model_astype(&x->model, x->model.dtype);
    copy.shape = shape;
    define(p, copy, clt_reshape(p->s, x->tensor, shape), "v%d as a copy", x->number);
}

static void broadcast(struct program *p, struct variable *x)
{
    clt_dims old = x->model.shape, shape = {0};
    int64_t size = x->model.size;
    for (int axis = old.count < MOST_AXES - 1 ? -1 : 0; axis < old.count; axis++) {
        bool grows = axis < 0 || old.at[axis] == 1;
        shape.at[shape.count++] = grows ? any_size(p, size) : old.at[axis];
        size *= grows ? shape.at[shape.count - 1] : 1;
    }
    define(p, model_broadcast(&x->model, shape), clt_broadcast_to(p->s, x->tensor, shape), "v%d broadcast",
           x->number);
}

/* ---- Arithmetic */

static struct variable *converted(struct program *p, struct variable *x, clt_dtype dtype)
{
    return define(p, model_astype(&x->model, dtype), clt_astype(p->s, x->tensor, dtype), "v%d converted",
                  x->number);
}

/* An input that broadcasts with `shape`, in any order in memory. Unless `within`, it may widen the shape. */
static struct variable *new_partner(struct program *p, clt_dtype dtype, clt_dims shape, bool within)
{
    clt_dims order = any_order(p, shape.count), stored = shape;
    int64_t size = model_size(shape);
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.at[axis] == 1 && !within)
            size *= shape.at[axis] = any_size(p, size);
        stored.at[order.at[axis]] = below(p, 4) ? shape.at[axis] : 1;
    }
    return permuted(p, new_input(p, dtype, stored), order);
}

/* An operand for `x`, of its type: by preference one that exists, and so may alias it or depend on it. */
static struct variable *partner(struct program *p, struct variable *x, bool within)
{
    struct variable *y = NULL;
    for (int attempt = 0; attempt < 3 && !y; attempt++) {
        y = any_variable(p);
        clt_dims common;
        if (y == x || !model_common_shape(x->model.shape, y->model.shape, &common) ||
            model_size(common) > (within ? x->model.size : p->most_elements) ||
            (within && common.count > x->model.shape.count))
            y = NULL;
    }
    if (!y && x->model.shape.count && below(p, 3) == 0) {
        int axis = below(p, x->model.shape.count);
        y = sliced(p, x, axis, x->model.shape.at[axis] - 1, x->model.shape.at[axis], -1);
    }
    if (!y)
        y = new_partner(p, x->model.dtype, x->model.shape, within);
    return y->model.dtype == x->model.dtype ? y : converted(p, y, x->model.dtype);
}

static clt_tensor *distance(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt_abs(s, clt_subtract(s, a, b));
}

static clt_tensor *choose(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt_where(s, clt_less(s, a, b), clt_negative(s, a), b);
}

static struct variable *combined(struct program *p, struct variable *a, struct variable *b)
{
    static clt_tensor *(*const calls[])(clt_scope *, clt_tensor *, clt_tensor *) = {
        clt_add, clt_subtract, clt_multiply, clt_maximum, clt_minimum, distance, choose};
    static const char *const names[] = {"+", "-", "*", "max", "min", "distance", "choose"};
    if (!b)
        return NULL;
    int op = below(p, MODEL_BINARY_COUNT);
    return define(p, model_binary(op, &a->model, &b->model), calls[op](p->s, a->tensor, b->tensor),
                  "v%d %s v%d", a->number, names[op], b->number);
}

static clt_tensor *sum(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return clt_sum_as(s, x, axes, clt_dtype_of(x), keepdims);
}

/* Often feeds the result back into its operand, as softmax does. */
static void reduce(struct program *p, struct variable *x)
{
    static clt_tensor *(*const calls[])(clt_scope *, clt_tensor *, clt_dims, bool) = {sum, clt_max, clt_min,
                                                                                      clt_argmax, clt_argmin};
    static const char *const names[] = {"sum", "max", "min", "argmax", "argmin"};
    int op = below(p, 3) ? below(p, MODEL_REDUCTION_COUNT) : MODEL_SUM, rank = x->model.shape.count;
    unsigned mask = rank && below(p, 2) ? 1U << below(p, rank) : (unsigned)below(p, 1 << rank);
    clt_dims axes = {0};
    for (int axis = 0; axis < rank; axis++)
        if (mask >> axis & 1)
            axes.at[axes.count++] = axis;
    bool keepdims = below(p, 2);
    struct variable *result =
        define(p, model_reduce(op, &x->model, mask, keepdims), calls[op](p->s, x->tensor, axes, keepdims),
               "v%d.%s%s", x->number, names[op], clt__shape_text(axes).text);
    if (result && keepdims && result->model.dtype == x->model.dtype && below(p, 3))
        combined(p, x, result);
}

/* ---- Effects */

/* Two windows of `x`, one position apart. False if the axis is too short. */
static bool neighbours(struct program *p, struct variable *x, struct variable **a, struct variable **b)
{
    int axis = x->model.shape.count ? below(p, x->model.shape.count) : 0, first = below(p, 2);
    if (x->model.shape.count == 0 || x->model.shape.at[axis] < 2)
        return false;
    *a = sliced(p, x, axis, first, x->model.shape.at[axis] - 1, 1);
    *b = sliced(p, x, axis, !first, x->model.shape.at[axis] - 1, 1);
    return true;
}

static void assign(struct program *p, struct variable *x)
{
    struct variable *target = x, *value = NULL;
    if (below(p, 4) || !neighbours(p, x, &target, &value)) {
        target = below(p, 4) ? any_slice(p, x) : x;
        value = partner(p, target, true);
    }
    if (below(p, 2))
        value = combined(p, target, value);
    if (!value)
        return;
    printf("#   v%d[...] = v%d\n", target->number, value->number);
    clt_assign(p->s, target->tensor, value->tensor);
    if (model_repeats_elements(&target->model))
        ASSERT_ERROR(p->s, CLT_VALUE_ERROR, "clt_assign: ");
    else
        model_assign(&target->model, &value->model);
}

static void check(struct program *p, struct variable *x)
{
    printf("#   read v%d\n", x->number);
    fflush(stdout);
    double *expected = calloc((size_t)x->model.size + 1, sizeof *expected);
    for (int64_t i = 0; i < x->model.size; i++)
        expected[i] = (double)*model_at(&x->model, i);
    ASSERT_ARRAY(p->s, x->tensor, 0, (size_t)x->model.size, expected);
    free(expected);
}

static void evaluate(struct program *p, struct variable *a, struct variable *b)
{
    printf("#   evaluate v%d, v%d\n", a->number, b->number);
    fflush(stdout);
    clt_eval_many(p->s, 2, (clt_tensor *[]){a->tensor, b->tensor});
}

static void drop_most(struct program *p)
{
    clt_tensor *kept[MOST_VARIABLES];
    printf("#   keep only");
    for (int i = 0; i < p->count; i++) {
        if (i + 1 < p->count && below(p, 3))
            p->variables[i].tensor = NULL;
        kept[i] = p->variables[i].tensor;
        if (kept[i])
            printf(" v%d", i);
    }
    putchar('\n');
    clt_clear_except(p->s, p->count, kept);
}

static void take_step(struct program *p)
{
    struct variable *x = any_variable(p), *a, *b;
    int roll = below(p, 100);
    if (roll < 26)
        combined(p, x, partner(p, x, false));
    else if (roll < 40)
        reduce(p, x);
    else if (roll < 52)
        assign(p, x);
    else if (roll < 60)
        any_slice(p, x);
    else if (roll < 68)
        permuted(p, x, any_order(p, x->model.shape.count));
    else if (roll < 75)
        reshape(p, x);
    else if (roll < 79)
        broadcast(p, x);
    else if (roll < 84)
        converted(p, x, any_type(p));
    else if (roll < 88 && neighbours(p, x, &a, &b))
        combined(p, a, b);
    else if (roll < 91)
        start_afresh(p);
    else if (roll < 94)
        drop_most(p);
    else if (roll < 97)
        evaluate(p, x, any_variable(p));
    else
        check(p, x);
}

static void end_program(struct program *p)
{
    close_scope(p->s);
    for (int i = 0; i < p->count; i++)
        model_free(&p->variables[i].model);
    free(p);
}

/* One of a few places, so that statements meet. */
static struct variable *any_element(struct program *p, struct variable *x)
{
    for (int axis = 0; axis < x->model.shape.count; axis++)
        if (x->model.shape.at[axis] > 1)
            x = sliced(p, x, axis, below(p, 3) % x->model.shape.at[axis], 1, 1);
    return x;
}

/* Mostly statements on single elements of two arrays, between others that move those to and from the device.
 */
static void take_small_step(struct program *p)
{
    struct variable *x = &p->variables[below(p, 2)], *element = any_element(p, x);
    int roll = below(p, 100);
    if (roll < 55) {
        struct variable *value = any_element(p, &p->variables[below(p, 2)]);
        value = combined(p, value, roll % 2 ? element : new_input(p, x->model.dtype, CLT_NO_DIMS));
        if (value) {
            printf("#   v%d[...] = v%d\n", element->number, value->number);
            clt_assign(p->s, element->tensor, value->tensor);
            model_assign(&element->model, &value->model);
        }
    } else if (roll < 75) {
        struct variable *result = combined(p, element, element);
        check(p, result ? result : element);
    } else if (roll < 82) {
        printf("#   v%d to the host\n", x->number);
        clt_to_host(p->s, x->tensor);
    } else if (roll < 92) {
        converted(p, roll % 2 ? x : any_slice(p, x), x->model.dtype);
    } else {
        evaluate(p, converted(p, x, x->model.dtype), x);
    }
}

TEST_LOOP(a_random_program_of_single_elements_agrees_with_the_model, PROGRAMS *test_scale())
{
    uint64_t seed = first_seed() + (uint64_t)_i;
    printf("# program %" PRIu64 "\n", seed);
    struct program *p = malloc(sizeof *p);
    *p = (struct program){.s = open_scope(MODE_DEFAULT, NULL), .random = seed};
    for (int i = 0; i < 2; i++)
        new_input(p, CLT_I32, CLT_DIMS(PICK(p, 1, 5, 5, 20000)));
    while (p->count < MOST_VARIABLES - 8)
        take_small_step(p);
    for (int i = 0; i < p->count; i++)
        check(p, &p->variables[i]);
    end_program(p);
}

static void run_random_program(clt_scope *s, uint64_t seed, bool is_small)
{
    struct program *p = malloc(sizeof *p);
    *p = (struct program){.s = s, .random = seed};
    p->most_elements =
        is_small ? PICK(p, 100, 500, 20000) : PICK(p, 500, 20000, MOST_ELEMENTS, MOST_ELEMENTS);
    start_afresh(p);
    for (int step = 0; step < STEPS; step++)
        take_step(p);
    check(p, &p->variables[p->count - 1]);
    for (int i = 0; i < 4; i++)
        check(p, any_variable(p));
    end_program(p);
}

TEST_LOOP(a_random_program_agrees_with_the_model, PROGRAMS *test_scale())
{
    static const enum mode modes[] = {MODE_CPU, MODE_GPU,         MODE_DEFAULT,    MODE_CPU,
                                      MODE_GPU, MODE_CPU_UNFUSED, MODE_DEFAULT,    MODE_GPU,
                                      MODE_CPU, MODE_GPU,         MODE_GPU_UNFUSED};
    uint64_t seed = first_seed() + (uint64_t)_i;
    enum mode mode = modes[seed % COUNT_OF(modes)];
    printf("# program %" PRIu64 ", mode %d\n", seed, mode);
    run_random_program(open_scope(mode, NULL), seed, false);
}

TEST_LOOP(a_random_program_agrees_with_the_model_when_the_host_does_small_work, PROGRAMS *test_scale())
{
    uint64_t seed = first_seed() + (uint64_t)_i;
    printf("# program %" PRIu64 "\n", seed);
    run_random_program(OPEN_SCOPE(MODE_DEFAULT, "small_work=host"), seed, true);
}
