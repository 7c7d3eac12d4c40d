/* A routine's generic stand-in gives the very bits of its own kernel, which may replace it at any time.
 *
 * Each case runs with compile=never and with compile=always. The own kernels take long to build, so a case
 * lists a few types for each schedule. With TEST_SCALE above 1 it takes all that the routine has. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "routines/count.h"
#include "routines/scatter.h"
#include "scope/irregular.h"

#define TYPE(dtype) (1U << CLT_##dtype)
#define ROUNDS 6

struct draw {
    clt_scope *s;
    clt_dtype dtype;
    int round;
    uint64_t random;
};

typedef clt_tensor *work(struct draw *draw);

static int64_t between(struct draw *draw, int64_t lowest, int64_t highest)
{
    return random_between(&draw->random, lowest, highest);
}

/* A vector of `size` of the bytes, which starts at an offset in its storage. Frees the bytes. */
static clt_tensor *after_one(struct draw *draw, clt_dtype dtype, int64_t size, void *bytes)
{
    clt_tensor *x = clt_from_host(draw->s, dtype, CLT_DIMS(size + 1), bytes);
    free(bytes);
    return clt_slice(draw->s, x, 0, 1, CLT_NONE, 1);
}

/* Any bits, so NaNs of all kinds too. Many bytes are extreme, which makes ties, zeros and infinities. */
static clt_tensor *any_bits(struct draw *draw, int64_t size)
{
    static const unsigned char extremes[] = {0, 0, 0, 0, 0x80, 0x80, 0x7f, 0x7c, 0xf0, 0xff};
    size_t count = (size_t)(size + 1) * clt_dtype_size(draw->dtype);
    unsigned char *bytes = malloc(count);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(&draw->random);
        bytes[i] = draw->dtype == CLT_BOOL ? bits & 1
                   : draw->round % 2       ? (unsigned char)bits
                                           : extremes[bits % sizeof extremes];
    }
    return after_one(draw, draw->dtype, size, bytes);
}

/* Floats within `spread` of `centre`, whose sums depend on their order; or any integers. */
static clt_tensor *numbers(struct draw *draw, clt_dims shape, double centre, double spread)
{
    int64_t size = clt__checked_size(draw->s, draw->dtype, shape);
    if (!has_kind(draw->dtype, KIND_INEXACT))
        return clt_reshape(draw->s, any_bits(draw, size), shape);
    size_t parts = has_kind(draw->dtype, KIND_COMPLEX) ? 2 : 1, count = (size_t)(size + 1) * parts;
    double *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] =
            (i % parts ? 0 : centre) + spread * ldexp((double)(int64_t)random_bits(&draw->random), -63);
    clt_tensor *x = tensor_of(draw->s, draw->dtype, CLT_ALL_AXES, count, values);
    free(values);
    return clt_reshape(draw->s, clt_slice(draw->s, x, 0, 1, CLT_NONE, 1), shape);
}

static void *result_of(work *work, struct draw draw, size_t *size)
{
    clt_tensor *result = work(&draw);
    ASSERT_OK(draw.s);
    *size = (size_t)clt_size_of(result) * clt_dtype_size(clt_dtype_of(result));
    void *bytes = malloc(*size);
    ck_assert_int_eq(clt_read(draw.s, result, bytes, *size), CLT_OK);
    clt_clear(draw.s);
    return bytes;
}

static void compare_type(work *work, clt_scope *generic, clt_scope *own, clt_dtype dtype)
{
    uint64_t launches = clt_counter(generic, CLT_GENERIC_LAUNCHES);
    for (int round = 0; round < ROUNDS * test_scale(); round++) {
        uint64_t seed = first_seed() + (uint64_t)round;
        size_t size;
        void *first = result_of(work, (struct draw){generic, dtype, round, seed}, &size);
        void *second = result_of(work, (struct draw){own, dtype, round, seed}, &size);
        ck_assert_msg(memcmp(first, second, size) == 0, "%s differs in round %d", clt_dtype_name(dtype),
                      round);
        free(first);
        free(second);
    }
    ck_assert_uint_gt(clt_counter(generic, CLT_GENERIC_LAUNCHES), launches);
    ck_assert_uint_eq(clt_counter(own, CLT_GENERIC_LAUNCHES), 0);
}

static void compare(work *work, bool gpu, unsigned kinds, unsigned quick_types, const char *setting)
{
    clt_scope *generic = OPEN_SCOPE(gpu ? MODE_GPU : MODE_CPU, "compile=never", setting);
    clt_scope *own = OPEN_SCOPE(gpu ? MODE_GPU : MODE_CPU, "compile=always", setting);
    for (clt_dtype dtype = CLT_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (has_kind(dtype, kinds) && (test_scale() > 1 || quick_types >> dtype & 1) && has_dtype(own, dtype))
            compare_type(work, generic, own, dtype);
    close_scope(generic);
    close_scope(own);
}

#define SAME_BITS(name, kinds, on_cpu, on_gpu)                                   \
    static work name##_work;                                                     \
    TEST_LOOP(name, 2)                                                           \
    {                                                                            \
        compare(name##_work, _i, kinds, (unsigned[]){on_cpu, on_gpu}[_i], NULL); \
    }                                                                            \
    static clt_tensor *name##_work(struct draw *draw)

/* Short, longer than a tile, and longer than a chunk. */
static int64_t scan_length(struct draw *draw)
{
    return between(draw, 1, 8) + (int64_t[]){0, 700, 17000}[draw->round % 3];
}

SAME_BITS(sums_along_rows, KIND_ANY, TYPE(I8) | TYPE(F32) | TYPE(BF16), TYPE(I16) | TYPE(F16))
{
    clt_tensor *x = numbers(draw, CLT_DIMS(between(draw, 1, 3), scan_length(draw)), 0, 1);
    return clt_cumulative_sum(draw->s, x, 1, draw->round / 3 % 2);
}

SAME_BITS(products_down_columns, KIND_ANY, TYPE(F64), TYPE(C64))
{
    clt_tensor *x = numbers(draw, CLT_DIMS(scan_length(draw), between(draw, 8, 11)), 1, 0.01);
    return clt_cumulative_prod(draw->s, x, 0, draw->round / 3 % 2);
}

static clt_tensor *sort_work(struct draw *draw, bool indexed)
{
    int64_t length = between(draw, 1, 30) + (int64_t[]){0, 200, 66000}[draw->round % 3];
    clt_tensor *x = clt_reshape(draw->s, any_bits(draw, 2 * length), CLT_DIMS(2, length));
    return (indexed ? clt_argsort : clt_sort)(draw->s, x, 1, draw->round / 3 % 2);
}

SAME_BITS(sorts, KIND_ORDERED, TYPE(I8) | TYPE(F16) | TYPE(F64), TYPE(F32))
{
    return sort_work(draw, false);
}

/* The indices of 64-bit integers need no stand-in. */
SAME_BITS(argsorts, KIND_BOOL | KIND_FLOAT, TYPE(F32), 0)
{
    return sort_work(draw, true);
}

/* Nor do floats and u64, in the next two. */
SAME_BITS(searches, KIND_BOOL | KIND_SIGNED, TYPE(I16) | TYPE(I64), TYPE(I32))
{
    clt_tensor *anyhow = any_bits(draw, between(draw, 1, 500));
    return clt_searchsorted(draw->s, anyhow, any_bits(draw, between(draw, 1, 500)), draw->round / 2 % 2,
                            NULL);
}

SAME_BITS(histograms, KIND_SIGNED, TYPE(I8), TYPE(I8))
{
    clt_tensor *edges = VECTOR(draw->s, draw->dtype, -100, -3, 0, 0, 1, 127);
    clt_tensor *inputs[] = {any_bits(draw, between(draw, 1, 3000)), edges};
    if (draw->round % 3 == 0)
        return clt__routine(draw->s, &clt__bins_routine, CLT_I32, clt_shape_of(inputs[0]), 2, inputs, NULL,
                            0);
    return clt__routine(draw->s, &clt__histogram_routine, CLT_U32, CLT_DIMS(1, 5), draw->round % 3, inputs,
                        NULL, 0);
}

/* Elements of four bytes need no stand-in. */
static clt_tensor *put_work(struct draw *draw)
{
    int64_t count = between(draw, 1, 3000), places = between(draw, 1, 3000);
    int32_t *keys = calloc((size_t)count + 1, sizeof *keys);
    for (int64_t i = 1; i <= count; i++)
        keys[i] = (int32_t)between(draw, -1, places - 1);
    clt_tensor *inputs[3] = {after_one(draw, CLT_I32, count, keys)};
    inputs[1] = clt_flip(draw->s, any_bits(draw, count), CLT_DIMS(0));
    inputs[2] = any_bits(draw, places);
    return clt__routine(draw->s, &clt__put_routine, draw->dtype, CLT_DIMS(places), 3, inputs, NULL, 0);
}

SAME_BITS(writes_of_the_last_values, KIND_BOOL | KIND_COMPLEX, TYPE(BOOL) | TYPE(C128), TYPE(C64))
{
    return put_work(draw);
}

/* Runs of up to `longest` rows, some of them left out, as the places and the order of clt__run_sums_routine.
 */
static void list_runs(struct draw *draw, int64_t length, int64_t width, int64_t longest, bool by_row,
                      clt_tensor **inputs)
{
    int64_t *places = calloc((size_t)length + 1, 8), *order = calloc((size_t)length + 1, 8);
    for (int64_t i = 0, place = 0, left = 0; i < length; i++, left--) {
        if (!left) {
            left = between(draw, 1, between(draw, 0, 1) ? longest : 1 + longest / 100);
            place = between(draw, 0, 5) ? i * width : -1;
        }
        order[1 + i] = length - 1 - i;
        places[1 + (by_row ? order[1 + i] : i)] = place;
    }
    inputs[0] = after_one(draw, CLT_I64, length, places);
    inputs[1] = after_one(draw, CLT_I64, length, order);
}

static clt_tensor *updated(struct draw *draw, int64_t size, struct update update)
{
    clt_tensor *x = numbers(draw, CLT_DIMS(size), 0, 1);
    ck_assert(clt__update(draw->s, x, &update));
    return x;
}

SAME_BITS(sums_of_runs, KIND_ANY, TYPE(BOOL) | TYPE(F16) | TYPE(C64), TYPE(F32))
{
    int64_t length = between(draw, 1, draw->round % 3 ? 4000 : 60), width = 3, size = length * width;
    struct run_sums parameters = {.places_by_row = draw->round / 2 % 2, .updates = draw->round % 2};
    clt_tensor *inputs[3];
    list_runs(draw, length, width, 1500, parameters.places_by_row, inputs);
    inputs[2] = numbers(draw, CLT_DIMS(length, width), 0, 1);
    if (parameters.updates)
        return updated(
            draw, size,
            (struct update){&clt__run_sums_routine, size, 3, inputs, &parameters, sizeof parameters});
    return clt__routine(draw->s, &clt__run_sums_routine, clt__dtypes[draw->dtype].computed, CLT_DIMS(size), 3,
                        inputs, &parameters, sizeof parameters);
}

SAME_BITS(rows_added_to_distinct_places, KIND_ANY, TYPE(I8) | TYPE(BF16), TYPE(C128))
{
    int64_t length = between(draw, 1, 300), width = 16;
    clt_tensor *inputs[2];
    list_runs(draw, length, width, 1, false, inputs);
    inputs[1] = numbers(draw, CLT_DIMS(length, width), 0, 1);
    return updated(draw, length * width,
                   (struct update){&clt__add_rows_routine, length * width, 2, inputs, NULL, 0});
}

/* With a long inner axis that is split; and with terms so small that their sums are zeros of either sign. */
static clt_tensor *product_work(struct draw *draw)
{
    bool deep = draw->round % 3 == 0, tiny = draw->round % 3 == 1;
    int64_t m = deep ? 5 : 130, n = deep ? 5 : 29, k = deep ? 9001 : 8 * between(draw, 1, 3);
    double spread = !tiny ? 1 : needs_fp64(draw->dtype) ? 1e-200 : 1e-30;
    clt_tensor *a = numbers(draw, CLT_DIMS(m, k), 0, spread), *b = numbers(draw, CLT_DIMS(n, k), 0, spread);
    return clt_matmul(draw->s, a, clt_matrix_transpose(draw->s, b));
}

TEST_LOOP(products, 2)
{
    compare(product_work, _i, KIND_INEXACT, _i ? TYPE(F32) | TYPE(BF16) : TYPE(F16) | TYPE(C128),
            _i ? "matmul=gpu" : "matmul=cpu");
}

/* Large enough for tensor cores, in each layout. */
static clt_tensor *large_product_work(struct draw *draw)
{
    int64_t sides[] = {between(draw, 100, 700), between(draw, 100, 700)}, k = between(draw, 500, 1500);
    clt_tensor *factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] = draw->round >> i & 1
                         ? numbers(draw, CLT_DIMS(sides[i], k), 0, 1)
                         : clt_matrix_transpose(draw->s, numbers(draw, CLT_DIMS(k, sides[i]), 0, 1));
    return clt_matmul(draw->s, factors[0], clt_matrix_transpose(draw->s, factors[1]));
}

TEST(products_of_doubles_on_tensor_cores)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    bool has_mma = has_ampere_instructions(&clt__target(s)->device);
    close_scope(s);
    SKIP_UNLESS(has_mma, "the device has no tensor cores");
    clt_scope *generic = OPEN_SCOPE(MODE_GPU, "compile=never"), *own = OPEN_SCOPE(MODE_GPU, "compile=always");
    compare_type(large_product_work, generic, own, CLT_F64);
    close_scope(generic);
    close_scope(own);
}
