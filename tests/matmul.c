/* The back ends of matrix products. Each that the device has runs the same tests against long double. */
#include <complex.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends.h"
#include "base/dtype.h"
#include "base/text.h"
#include "routines/matmul/product.h"

/* A test for the back ends up to `last`. */
#define TEST_BACKENDS(name, last) TEST_ON_BACKENDS(name, (last) + 1, _i, NULL)

/* How an operand lies in its storage. All zeros is row-major. */
struct layout {
    bool transposed, reversed;
    int offset, padding, gap; /* elements before the first, after each line, and after each element */
    int64_t batch[2];         /* 0 means 1 */
};

struct sample {
    clt_tensor *tensor;
    double *values; /* row-major, as the tensor holds them */
    int parts;
};

/* Random matrices. The rest of the storage is NaN, which spoils any sum that strays into it. */
static struct sample random_matrices(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns,
                                     struct layout layout, uint64_t *seed)
{
    clt_dims shape =
        CLT_DIMS(layout.batch[0] + !layout.batch[0], layout.batch[1] + !layout.batch[1], rows, columns);
    int64_t step = 1 + layout.gap, line = (layout.transposed ? rows : columns) * step + layout.padding;
    int64_t matrix = line * (layout.transposed ? columns : rows),
            size = layout.offset + shape.at[0] * shape.at[1] * matrix;
    clt_dims strides = CLT_DIMS(shape.at[1] * matrix, matrix, layout.transposed ? step : line,
                                layout.transposed ? line : step);

    int parts = has_kind(dtype, KIND_COMPLEX) ? 2 : 1;
    double *stored = malloc((size_t)(size * parts) * sizeof *stored);
    for (int64_t i = 0; i < size * parts; i++) {
        int64_t along = (i / parts - layout.offset) % line;
        bool used = i / parts >= layout.offset && along < line - layout.padding && along % step == 0;
        stored[i] = used ? ldexp((double)(int64_t)random_bits(seed), -63) : NAN;
    }
    clt_tensor *storage = tensor_of(s, dtype, CLT_ALL_AXES, (size_t)(size * parts), stored);
    free(stored);
    clt_tensor *tensor = clt_as_strided(s, storage, shape, strides, layout.offset);
    if (layout.reversed)
        tensor = clt_flip(s, tensor, CLT_ALL_AXES);
    return (struct sample){tensor, read_doubles(s, tensor), parts};
}

static long double complex element_of(const struct sample *x, const clt_dims *shape, const int64_t batch[2],
                                      int64_t row, int64_t column)
{
    int64_t matrix = batch[0] % shape->at[0] * shape->at[1] + batch[1] % shape->at[1];
    const double *at = x->values + ((matrix * shape->at[2] + row) * shape->at[3] + column) * x->parts;
    return x->parts == 2 ? at[0] + at[1] * I : at[0];
}

static long double size_of(long double complex z)
{
    return fabsl(creall(z)) + fabsl(cimagl(z));
}

/* Each result may be off by its own rounding, and by `slack` times the sum of its terms' sizes. */
static void assert_product(clt_scope *s, const struct sample *a, const struct sample *b, double slack)
{
    clt_tensor *product = clt_matmul(s, a->tensor, b->tensor);
    struct sample c = {product, read_doubles(s, product), a->parts};
    clt_dims in_a = clt_shape_of(a->tensor), in_b = clt_shape_of(b->tensor), shape = clt_shape_of(product);
    double rounding = clt_finfo(clt_dtype_of(product)).eps / 2;
    for (int64_t i = 0; i < clt_size_of(product); i++) {
        int64_t matrix = i / shape.at[3] / shape.at[2],
                batch[] = {matrix / shape.at[1], matrix % shape.at[1]};
        int64_t row = i / shape.at[3] % shape.at[2], column = i % shape.at[3];
        long double complex sum = 0;
        long double terms = 0;
        for (int64_t j = 0; j < in_a.at[3]; j++) {
            long double complex term =
                element_of(a, &in_a, batch, row, j) * element_of(b, &in_b, batch, j, column);
            sum += term;
            terms += size_of(term);
        }
        long double complex actual = element_of(&c, &shape, batch, row, column);
        if (!(size_of(actual - sum) <=
              rounding * size_of(sum) + slack * terms + (rounding > 1e-4 ? 0x1p-25 : 0)))
            ck_abort_msg("%s, %s times %s: element %ld is %Lg, not %Lg",
                         clt_dtype_name(clt_dtype_of(product)), clt__shape_text(in_a).text,
                         clt__shape_text(in_b).text, (long)i, creall(actual), creall(sum));
    }
    free(c.values);
}

struct trial {
    int64_t m, n, k;
    struct layout a, b;
    bool tf32;
};

static void check(clt_scope *s, clt_dtype dtype, struct trial trial)
{
    uint64_t seed = (uint64_t)(trial.m * 1000003 + trial.n * 1009 + trial.k);
    struct sample a = random_matrices(s, dtype, trial.m, trial.k, trial.a, &seed);
    struct sample b = random_matrices(s, dtype, trial.k, trial.n, trial.b, &seed);
    assert_product(s, &a, &b, trial.tf32 ? 0x1p-10 : 8 * (needs_fp64(dtype) ? DBL_EPSILON : FLT_EPSILON));
    free(a.values);
    free(b.values);
    clt_clear(s);
}

static void note_log(void *text, const char *line)
{
    clt__append(text, "%s\n", line);
}

/* Otherwise a kernel that the driver refuses would pass every test by way of its fallback. */
TEST_BACKENDS(the_back_end_that_was_asked_for_runs, CLBLAST)
{
    static const char *const launched[] = {"of matmul/cpu.cl", "of matmul/gpu.cl", "of matmul/mma.cl",
                                           "of matmul/wgmma.cl", "launch CLBlast"};
    struct text log = {0};
    clt_scope *logged = OPEN_SCOPE(MODE_DEFAULT, backend_settings[backend], "log=1");
    clt_log_to(logged, note_log, &log);
    check(logged, dtype, (struct trial){.m = 24, .n = 32, .k = 16});
    close_scope(logged);
    ck_assert_msg(log.data && strstr(log.data, launched[backend]), "%.2000s", log.data);
    clt__text_free(&log);
}

TEST_BACKENDS(sizes_on_both_sides_of_every_tile_edge, CLBLAST)
{
    static const int edges[] = {2, 6, 8, 16, 32, 64, 112, 128, 192, 256, 516, 1024};
    const struct layout shifted = {.offset = 1};
    for (int i = 0; i < COUNT_OF(edges); i++) {
        for (int size = edges[i] - 1; size <= edges[i] + 1; size++) {
            check(s, dtype, (struct trial){size, 9, 5, shifted, shifted, false});
            check(s, dtype, (struct trial){7, size, 5, shifted, shifted, false});
            if (size < 300)
                check(s, dtype, (struct trial){size + 1, size, 5, shifted, shifted, false});
        }
    }
    for (int edge = 8; edge <= 512; edge *= 4)
        for (int k = edge - 1; k <= edge + 1; k++)
            check(s, dtype, (struct trial){7, 9, k, shifted, shifted, false});
}

TEST_BACKENDS(transposed_operands_aligned_or_not, CLBLAST)
{
    for (int i = 0; i < 8; i += backend == CLBLAST && !thorough(s) ? 7 : 1) {
        struct layout a = {.transposed = i & 1, .offset = i & 4 ? 3 : 8, .padding = i & 4 ? 1 : 8}, b = a;
        b.transposed = i & 2;
        check(s, dtype, (struct trial){72, 136, 88, a, b, false});
    }
}

TEST_BACKENDS(operands_with_gaps_and_negative_strides, REDUCTION)
{
    check(s, dtype, (struct trial){21, 19, 23, {.gap = 1}, {.reversed = true}, false});
    check(
        s, dtype,
        (struct trial){21, 19, 23, {.reversed = true, .batch = {2, 2}}, {.gap = 2, .batch = {2, 2}}, false});
}

TEST_BACKENDS(batch_axes_broadcast, REDUCTION)
{
    static const int64_t batches[][4] = {
        {2, 3, 2, 3}, {2, 1, 1, 3}, {1, 1, 2, 3}, {2, 3, 1, 1}, {2, 3, 2, 1}};
    for (int i = 0; i < COUNT_OF(batches); i++) {
        struct layout a = {.offset = 8, .batch = {batches[i][0], batches[i][1]}};
        struct layout b = {.padding = 8, .batch = {batches[i][2], batches[i][3]}};
        check(s, dtype, (struct trial){24, 32, 16, a, b, false});
    }
    /* Offsets and strides that no vector divides. */
    struct layout odd = {.offset = 3, .padding = 1, .batch = {3, 1}};
    check(s, dtype, (struct trial){23, 32, 16, odd, odd, false});
}

/* Where malloc puts a large block: on 16 bytes, which is too little for four doubles. */
TEST_BACKENDS(wrapped_memory_need_not_suit_the_widest_vector, CLBLAST)
{
    dtype = backend == GPU && clt_device_supports(clt_device_of(s), CLT_F64) ? CLT_F64 : dtype;
    const clt_dims shape = CLT_DIMS(192, 192);
    static _Alignas(4096) char memory[16 + sizeof(double[192][192])];
    clt_read(s, clt_ones(s, dtype, shape), memory + 16, clt_dtype_size(dtype) * 192 * 192);
    clt_tensor *x = clt_wrap_host(s, dtype, shape, CLT_NO_DIMS, memory + 16, CLT_READ, NULL, NULL);
    double *product = read_doubles(s, clt_matmul(s, x, x));
    for (int i = 0; i < 192 * 192; i++)
        ck_assert_double_eq(product[i], 192);
    free(product);
}

TEST_BACKENDS(a_long_inner_axis_is_split_and_adds_alike_every_time, REDUCTION)
{
    check(s, dtype, (struct trial){.m = 8, .n = 16, .k = 9000});
    uint64_t seed = 1;
    struct sample a = random_matrices(s, dtype, 8, 9000, (struct layout){0}, &seed);
    struct sample b = random_matrices(s, dtype, 9000, 16, (struct layout){0}, &seed);
    double *first = read_doubles(s, clt_matmul(s, a.tensor, b.tensor));
    ASSERT_ARRAY(s, clt_matmul(s, a.tensor, b.tensor), 0, (size_t)8 * 16, first);
    free(first);
    free(a.values);
    free(b.values);
}

TEST_BACKENDS(every_inexact_type, REDUCTION)
{
    for (clt_dtype type = CLT_F16; type <= CLT_C128; type++)
        if (has_dtype(s, type) && (backend != CLBLAST || type == CLT_F16 || thorough(s)))
            check(s, type, (struct trial){19, 24, 37, {.transposed = true}, {.offset = 1}, false});
}

/* Ragged rows, whole vectors and a split inner axis each leave a kernel in their own way. */
TEST_BACKENDS(elementwise_work_fuses_and_changes_no_bit, CLBLAST)
{
    static const int64_t sizes[][3] = {{24, 32, 16}, {21, 19, 23}, {8, 16, 9000}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t seed = 2;
        int64_t m = sizes[i][0], n = sizes[i][1], k = sizes[i][2];
        const int64_t shapes[][2] = {{m, k}, {k, n}, {1, n}, {m, n}};
        clt_tensor *inputs[4], *results[2];
        for (int j = 0; j < 4; j++) {
            struct sample sample =
                random_matrices(s, dtype, shapes[j][0], shapes[j][1], (struct layout){0}, &seed);
            inputs[j] = sample.tensor;
            free(sample.values);
        }
        uint64_t launches[2];
        /* Twice each, since a run that has to compile launches its first kernels again. */
        for (int run = 0; run < 4; run++) {
            bool fused = run % 2;
            uint64_t before = clt_counter(s, CLT_LAUNCHES);
            clt_tensor *product = clt_matmul(s, inputs[0], inputs[1]);
            if (!fused)
                clt_eval(s, product);
            clt_tensor *sum = clt_add(s, clt_relu(s, clt_add(s, product, inputs[2])), inputs[3]);
            results[fused] = clt_astype(s, sum, CLT_BF16);
            clt_eval(s, results[fused]);
            launches[fused] = clt_counter(s, CLT_LAUNCHES) - before;
        }
        ck_assert_uint_eq(launches[1], launches[0] - (backend != CLBLAST));
        double *expected = read_doubles(s, results[0]);
        ASSERT_ARRAY(s, results[1], 0, (size_t)(m * n), expected);
        free(expected);
    }
}

/* CLBlast's kernel for large batches would step through the one matrix as if there were two. */
TEST_BACKENDS(a_large_batch_shares_one_matrix, CLBLAST)
{
    if (!thorough(s))
        return;
    const int64_t side = 2048;
    clt_tensor *scales = TENSOR(s, dtype, CLT_DIMS(3, 1, 1), 0, 1, 2);
    clt_tensor *all = clt_multiply(s, scales, clt_ones(s, dtype, CLT_DIMS(side, side)));
    for (int transposed = 0; transposed < 4; transposed++) {
        clt_tensor *a = clt_select(s, all, 0, 1), *b = clt_slice(s, all, 0, 1, 3, 1);
        clt_tensor *product = clt_matmul(s, transposed & 1 ? clt_matrix_transpose(s, a) : a,
                                         transposed & 2 ? clt_matrix_transpose(s, b) : b);
        ASSERT_VALUES(s, clt_min(s, product, CLT_DIMS(1, 2), false), side, 2 * side);
        ASSERT_VALUES(s, clt_max(s, product, CLT_DIMS(1, 2), false), side, 2 * side);
    }
}

TEST_BACKENDS(random_products, REDUCTION)
{
    uint64_t seed = 6;
    for (int i = 0; thorough(s) && i < 10 * test_scale(); i++) {
        clt_dtype type = (clt_dtype)random_between(&seed, CLT_F16, CLT_C128);
        int64_t unit = random_between(&seed, 0, 1) ? 8 : 1, sizes[3];
        for (int j = 0; j < 3; j++)
            sizes[j] = unit * random_between(&seed, 1, (16 << random_between(&seed, 0, 4)) / unit);
        struct layout layouts[2];
        for (int j = 0; j < 2; j++) {
            uint64_t bits = random_bits(&seed);
            layouts[j] = (struct layout){bits & 1,
                                         (bits & 14) == 0,
                                         (int)(unit * (bits >> 4 & 1)),
                                         (int)(unit * (bits >> 5 & 1)),
                                         (bits >> 6 & 7) == 0,
                                         {bits >> 9 & 1 ? 2 : 1, bits >> 10 & 1 ? 3 : 1}};
        }
        if (has_dtype(s, type))
            check(s, type, (struct trial){sizes[0], sizes[1], sizes[2], layouts[0], layouts[1], false});
    }
}

TEST_LOOP(tf32_is_as_close_as_its_ten_bits_allow, 2)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "tf32=1", backend_settings[MMA + _i]);
    if (has_backend(s)) {
        for (int i = 0; i < 4; i++)
            check(s, CLT_F32,
                  (struct trial){72, 136, 85, {.transposed = i & 1}, {.transposed = i & 2}, true});
        check(s, CLT_C64, (struct trial){.m = 33, .n = 20, .k = 40, .tf32 = true});
    }
    close_scope(s);
}

TEST(an_unknown_back_end_is_refused)
{
    clt_scope *s = clt_open((const char *[]){"matmul=cublas", NULL});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "not \"cublas\"");
    clt_close(s);
}

TEST(ptx_is_retargeted_and_its_marked_lines_come_to_life)
{
    static const char before[] =
        "//\n.version 8.5\n.target sm_90, texmode\n//sm_90a one;\n// two\n//sm_90a three;";
    static const char after[] =
        "//\n.version 8.5\n.target sm_90a, texmode\n         one;\n// two\n         three;";
    size_t size = sizeof before;
    unsigned char *edited = clt__retarget_to_sm_90a((const unsigned char *)before, &size, IGNORED_ERROR);
    ck_assert_uint_eq(size, sizeof after);
    ck_assert_str_eq((char *)edited, after);
    free(edited);
}

TEST(only_ptx_from_8_5_on_is_retargeted)
{
    static const struct {
        const char *text;
        bool taken;
    } binaries[] = {{"\n.version 8.4\n.target sm_90", false}, {"\n.version 7.8\n.target sm_90", false},
                    {"\n.version 9.0\n.target sm_90", true},  {"\n.version 8.10\n.target sm_90", true},
                    {"\n.version 10.0\n.target sm_90", true}, {"\n.version 9.0\n.target sm_80", false},
                    {".target sm_90\n.version ", false},      {"\177ELF", false}};
    for (int i = 0; i < COUNT_OF(binaries); i++) {
        struct error error = {0};
        size_t size = strlen(binaries[i].text);
        unsigned char *edited =
            clt__retarget_to_sm_90a((const unsigned char *)binaries[i].text, &size, &error);
        ck_assert_msg(!edited == !binaries[i].taken, "%s", binaries[i].text);
        ck_assert_int_eq(error.status, edited ? CLT_OK : CLT_DEVICE_ERROR);
        free(edited);
    }
}
