/* The commonest exact operations on runs of elements of the host. tests/small_work.c compares them with the
 * kernels. */
#include "graph/runs.h"

#include <math.h>

#include "base/error.h"
#include "graph/arithmetic.h"

/* A block is read before any of it is written, so it can be a vector even where the runs may overlap. */
#define BLOCK 8

/* NOLINTBEGIN(bugprone-macro-parentheses): it takes these declarations for products. */
#define EACH_OF_BLOCK _Pragma("GCC unroll 8") for (int j = 0; j < BLOCK; j++)

#define SWEEP(T, formula, first, second)                     \
    for (; i + BLOCK <= count; i += BLOCK) {                 \
        T block[BLOCK];                                      \
        EACH_OF_BLOCK                                        \
        {                                                    \
            T a = first, b __attribute__((unused)) = second; \
            block[j] = formula;                              \
        }                                                    \
        EACH_OF_BLOCK results[i + j] = block[j];             \
    }

#define LOOP(name, T, formula)                                                                            \
    static void name(int64_t count, void *out, struct run_of_elements left, struct run_of_elements right) \
    {                                                                                                     \
        T *results = out;                                                                                 \
        const T *x = left.at, *y = right.at, x0 = *x, y0 = *y;                                            \
        int64_t i = 0;                                                                                    \
        if (!left.repeats && !right.repeats)                                                              \
            SWEEP(T, formula, x[i + j], y[i + j])                                                         \
        else if (!left.repeats)                                                                           \
            SWEEP(T, formula, x[i + j], y0)                                                               \
        else if (!right.repeats)                                                                          \
            SWEEP(T, formula, x0, y[i + j])                                                               \
        for (; i < count; i++) {                                                                          \
            T a = left.repeats ? x0 : x[i], b __attribute__((unused)) = right.repeats ? y0 : y[i];        \
            results[i] = formula;                                                                         \
        }                                                                                                 \
    }

/* `W` is the type in which the arithmetic wraps. */
#define REAL_LOOPS(type, T, W, is_nan)                   \
    LOOP(add_##type, W, (a + b))                         \
    LOOP(subtract_##type, W, (a - b))                    \
    LOOP(multiply_##type, W, (a * b))                    \
    LOOP(negative_##type, W, (-a))                       \
    LOOP(square_##type, W, (a * a))                      \
    LOOP(maximum_##type, T, ((is_nan) || a > b ? a : b)) \
    LOOP(minimum_##type, T, ((is_nan) || a < b ? a : b))

#define COMPLEX_LOOPS(type, T)                                      \
    typedef struct {                                                \
        T re, im;                                                   \
    } type;                                                         \
    LOOP(add_##type, type, ((type){a.re + b.re, a.im + b.im}))      \
    LOOP(subtract_##type, type, ((type){a.re - b.re, a.im - b.im})) \
    LOOP(multiply_##type, type, ((type){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}))
/* NOLINTEND(bugprone-macro-parentheses) */

REAL_LOOPS(i32, int32_t, uint32_t, false)
REAL_LOOPS(i64, int64_t, uint64_t, false)
REAL_LOOPS(f32, float, float, isnan(a))
REAL_LOOPS(f64, double, double, isnan(a))
/* As in kernels/nvidia.cl, -0 is below +0 in these two. */
LOOP(ampere_maximum_f32, float, (isnan(a) || a > b || (a == b && signbit(b)) ? a : b))
LOOP(ampere_minimum_f32, float, (isnan(a) || a < b || (a == b && signbit(a)) ? a : b))
LOOP(chain_f32, float, (a == 0 || b == 0 ? 0 : a * b))
LOOP(chain_f64, double, (a == 0 || b == 0 ? 0 : a * b))
LOOP(divide_f32, float, (a / b))
LOOP(divide_f64, double, (a / b))
COMPLEX_LOOPS(c64, float)
COMPLEX_LOOPS(c128, double)

#define RING(type) [OP_ADD] = add_##type, [OP_SUBTRACT] = subtract_##type, [OP_MULTIPLY] = multiply_##type
#define REAL(type)                                                                                           \
    RING(type), [OP_NEGATIVE] = negative_##type, [OP_SQUARE] = square_##type, [OP_MAXIMUM] = maximum_##type, \
                [OP_MINIMUM] = minimum_##type

static host_loop *const loops[DTYPE_COUNT][OP_MINIMUM + 1] = {
    [CLT_I32] = {REAL(i32)},
    [CLT_I64] = {REAL(i64)},
    [CLT_F32] = {REAL(f32), [OP_DIVIDE] = divide_f32, [OP_CHAIN] = chain_f32},
    [CLT_F64] = {REAL(f64), [OP_DIVIDE] = divide_f64, [OP_CHAIN] = chain_f64},
    [CLT_C64] = {RING(c64)},
    [CLT_C128] = {RING(c128)},
};

host_loop *clt__host_loop(const struct properties *device, enum operation op, clt_dtype dtype)
{
    host_loop *loop = (int)op < COUNT_OF(loops[0]) ? loops[dtype][op] : NULL;
    if (has_ampere_instructions(device) && (loop == maximum_f32 || loop == minimum_f32))
        loop = op == OP_MAXIMUM ? ampere_maximum_f32 : ampere_minimum_f32;
    return loop && clt__rounds_as_device(device, dtype) ? loop : NULL;
}

void clt__fold_run(host_loop *loop, void *elements, int64_t count, const struct scalar *identity)
{
    struct run_of_elements first = {elements, false};
    for (int64_t pairs; (pairs = count / 2); count -= pairs) {
        const char *last = (char *)elements + (count - pairs) * clt__dtypes[identity->dtype].size;
        loop(pairs, elements, first, (struct run_of_elements){last, false});
    }
    loop(1, elements, first, (struct run_of_elements){identity->bytes, true});
}
