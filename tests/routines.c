/* What a routine may count on, shown by small ones that are written here. */
#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "routines/blocks.h"
#include "scope/record.h"

/* Calls from outside the library need a frame. */
static bool call(clt_scope *s, const struct routine_use *use, clt_tensor **results)
{
    if (!clt__enter(s, use->routine->name, use->input_count, use->inputs))
        return false;
    clt__routine_results(s, use, results);
    return clt__leave_many(s, use->output_count, results) == CLT_OK;
}

/* ---- Several outputs: each is one of the last inputs, in that output's type */

static int runs;

static void pass_on(struct job *job)
{
    runs++;
    for (int i = 0; i < MAX_ROUTINE_OUTPUTS; i++)
        clt__job_copy_to(job, &job->inputs[job->input_count - 1 - i], job->outputs[i].dtype,
                         job->outputs[i].buffer);
}

static void pass_on_last(clt_scope *s, clt_tensor *last, clt_tensor **results)
{
    static const struct routine routine = {.name = "pass_on", .run = pass_on};
    clt_tensor *inputs[MAX_ROUTINE_INPUTS];
    for (int i = 0; i < MAX_ROUTINE_INPUTS; i++)
        inputs[i] = i + 1 < MAX_ROUTINE_INPUTS ? VECTOR(s, CLT_F32, i, -i) : last;
    struct output outputs[] = {
        {CLT_F32, CLT_DIMS(2)}, {CLT_I32, CLT_DIMS(1, 2)}, {CLT_F32, CLT_DIMS(2, 1)}, {CLT_I64, CLT_DIMS(2)}};
    call(s, &(struct routine_use){&routine, COUNT_OF(inputs), inputs, COUNT_OF(outputs), outputs, NULL, 0},
         results);
}

TEST_ALL_MODES(a_warm_routine_runs_once_for_all_its_outputs)
{
    for (int first = 0; first <= MAX_ROUTINE_OUTPUTS; first++) {
        clt_tensor *results[MAX_ROUTINE_OUTPUTS];
        pass_on_last(s, VECTOR(s, CLT_F32, 7, -7), results);
        runs = 0;
        clt_eval(s, clt_negative(s, results[first % MAX_ROUTINE_OUTPUTS]));
        ASSERT_TENSOR(s, results[1], CLT_I32, CLT_DIMS(1, 2), 6, -6);
        ASSERT_TENSOR(s, results[3], CLT_I64, CLT_DIMS(2), 4, -4);
        ASSERT_TENSOR(s, clt_add(s, results[0], results[2]), CLT_F32, CLT_DIMS(2, 2), 12, -2, 2, -12);
        ck_assert(first == 0 || runs == 1);
    }
}

TEST_SCOPE(each_output_outlives_the_others)
{
    for (int kept = 0; kept < MAX_ROUTINE_OUTPUTS; kept++) {
        clt_tensor *results[MAX_ROUTINE_OUTPUTS];
        pass_on_last(s, VECTOR(s, CLT_F32, 7, -7), results);
        clt_tensor *survivor = clt_retain(results[kept]);
        clt_clear(s);
        ASSERT_VALUES(s, survivor, 7 - kept, kept - 7);
        clt_release(survivor);
    }
}

TEST_SCOPE(a_write_to_one_output_or_an_input_leaves_the_others)
{
    clt_tensor *results[MAX_ROUTINE_OUTPUTS], *last = VECTOR(s, CLT_F32, 7, -7);
    pass_on_last(s, last, results);
    clt_assign(s, clt_slice(s, last, 0, 0, 1, 1), clt_int(s, 100));
    clt_assign(s, clt_slice(s, results[0], 0, 1, 2, 1), clt_int(s, 1));
    clt_assign(s, results[1], clt_int(s, 2));
    ASSERT_VALUES(s, clt_concat(s, 4, results, CLT_NONE), 7, 1, 2, 2, 5, -5, 4, -4);
}

TEST_SCOPE(explaining_or_precompiling_a_sibling_runs_nothing)
{
    clt_tensor *results[MAX_ROUTINE_OUTPUTS];
    pass_on_last(s, VECTOR(s, CLT_F32, 7, -7), results);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    char text[512];
    clt_explain(s, results[2], text, sizeof text);
    ck_assert_ptr_nonnull(strstr(text, "kernel 1: pass_on"));
    clt_precompile(s, 1, &results[3]);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
    ASSERT_VALUES(s, results[2], 5, -5);
}

TEST_SCOPE(a_bad_index_fails_every_output)
{
    clt_tensor *results[MAX_ROUTINE_OUTPUTS],
        *indices = clt_multiply(s, VECTOR(s, CLT_I32, 0, 1), clt_int(s, 9));
    pass_on_last(s, clt_take(s, VECTOR(s, CLT_F32, 1, 2), indices, 0), results);
    for (int i = 0; i < MAX_ROUTINE_OUTPUTS; i++) {
        char out[16];
        clt_read(s, results[i], out,
                 (size_t)clt_size_of(results[i]) * clt_dtype_size(clt_dtype_of(results[i])));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 9");
    }
}

TEST_SCOPE(a_replay_gives_every_output)
{
    clt_tensor *results[MAX_ROUTINE_OUTPUTS], *last = VECTOR(s, CLT_F32, 7, -7);
    clt_begin_capture(s);
    pass_on_last(s, last, results);
    clt_tensor *sum = clt_add(s, results[0], results[3]);
    clt_graph *graph = clt_end_capture(s, 1, &sum);
    clt_assign(s, last, VECTOR(s, CLT_F32, 10, 20));
    clt_replay(s, graph);
    ASSERT_VALUES(s, sum, 14, 16);
    clt_graph_release(graph);
}

/* ---- Scratch memory: a chain of copies, each of the one before */

#define LINKS 40

static void copy_along(struct job *job)
{
    struct job_array link = job->inputs[0];
    for (int i = 0; i < LINKS; i++)
        link = clt__job_copy(job, &link, link.dtype);
    clt__job_copy_to(job, &link, link.dtype, job->output.buffer);
}

TEST(scratch_memory_is_free_after_its_last_use)
{
    static const struct routine routine = {.name = "copy_along", .run = copy_along};
    clt_scope *s = OPEN_SCOPE(MODE_CPU, "memory_limit=8M");
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(1 << 18), 0), *y = NULL;
    call(s, &(struct routine_use){&routine, 1, &x, 1, &(struct output){CLT_F32, CLT_DIMS(1 << 18)}, NULL, 0},
         &y);
    clt_eval(s, y);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), 0);
    ASSERT_VALUES(s, clt_array_equal(s, x, y), 1);
    close_scope(s);
}

/* ---- Products of blocks, which all lie in one square matrix of small integers */

#define SIDE 144
#define BATCH 2

static void multiply_within(struct job *job)
{
    struct block_product product = *(const struct block_product *)job->parameters;
    clt__job_copy_to(job, &job->inputs[0], job->output.dtype, job->output.buffer);
    product.a.buffer = product.b.buffer = product.c.buffer = job->output.buffer;
    clt__multiply_blocks(job, &product);
}

static double complex *element(double complex *data, struct submatrix x, int batch, int64_t row,
                               int64_t column)
{
    return &data[x.offset + batch * x.batch_strides[0] + row * x.row_stride + column * x.column_stride];
}

static double complex operand(double complex *data, struct submatrix x, int batch, int64_t row,
                              int64_t column)
{
    return x.conjugate ? conj(*element(data, x, batch, row, column)) : *element(data, x, batch, row, column);
}

/* Leaves the blocks' product in `expected`. Where an element need not be updated, either value will do. */
static void multiply_plainly(const struct block_product *p, double complex *expected, double complex *found)
{
    for (int batch = 0; batch < BATCH; batch++)
        for (int64_t row = 0; row < p->c.rows; row++)
            for (int64_t column = 0; column < p->c.columns; column++) {
                double complex sum = 0, *c = element(expected, p->c, batch, row, column);
                for (int64_t k = 0; k < p->a.columns; k++)
                    sum += operand(expected, p->a, batch, row, k) * operand(expected, p->b, batch, k, column);
                if (p->lower && column > row)
                    *c = *element(found, p->c, batch, row, column);
                else
                    *c = p->alpha * sum + (p->beta ? p->beta * *c : 0);
            }
}

static void check_blocks(clt_scope *s, const struct block_product *product)
{
    static const struct routine routine = {.name = "multiply_within", .run = multiply_within};
    static double complex expected[BATCH * SIDE * SIDE], found[BATCH * SIDE * SIDE];
    bool is_complex = has_kind(product->dtype, KIND_COMPLEX);
    uint64_t seed = 1;
    for (int i = 0; i < COUNT_OF(expected); i++)
        expected[i] =
            (double)random_between(&seed, -3, 3) + I * (double)random_between(&seed, -3, 3) * is_complex;
    if (product->beta == 0)
        *element(expected, product->c, 1, 0, 0) = NAN;
    float complex *narrow = malloc(COUNT_OF(expected) * sizeof *narrow);
    for (int i = 0; i < COUNT_OF(expected); i++)
        narrow[i] = (float complex)expected[i];

    struct output output = {product->dtype, CLT_DIMS(COUNT_OF(expected))};
    clt_tensor *x = clt_from_host(s, CLT_C64, output.shape, narrow), *y;
    x = clt_astype(s, is_complex ? x : clt_real(s, x), product->dtype);
    call(s, &(struct routine_use){&routine, 1, &x, 1, &output, product, sizeof *product}, &y);
    clt_read(s, clt_astype(s, y, CLT_C64), narrow, COUNT_OF(expected) * sizeof *narrow);
    ASSERT_OK(s);
    for (int i = 0; i < COUNT_OF(expected); i++)
        found[i] = narrow[i];
    free(narrow);
    multiply_plainly(product, expected, found);
    for (int i = 0; i < COUNT_OF(expected); i++)
        if (found[i] != expected[i])
            ck_abort_msg("element %d of %s is %g, not %g", i, clt_dtype_name(product->dtype), creal(found[i]),
                         creal(expected[i]));
}

TEST_LOOP(blocks_multiply_on_every_back_end, 5)
{
    static const char *const settings[][2] = {{"matmul=cpu", "compile=always"},
                                              {"matmul=gpu", "compile=always"},
                                              {"matmul=gpu", "compile=never"},
                                              {"matmul=clblast", "compile=auto"},
                                              {"tf32=1", "compile=always"}};
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, settings[_i][0], settings[_i][1]);
    struct submatrix all = {NULL, 0, {(int64_t)SIDE * SIDE}, SIDE, SIDE, SIDE, 1, false},
                     turned = transposed(all);
    struct submatrix left = part_of_matrix(all, 40, 0, 104, 40), odd = part_of_matrix(turned, 37, 1, 99, 35);
    struct block_product products[] = {
        {{BATCH, 1}, left, adjoint(left), part_of_matrix(all, 40, 40, 104, 104), -1, 1, CLT_F32, true},
        {{BATCH, 1}, odd, transposed(odd), part_of_matrix(turned, 37, 37, 99, 99), 2, 0, CLT_F32, false},
        {{BATCH, 1}, odd, adjoint(odd), part_of_matrix(turned, 37, 37, 99, 99), -1, 1, CLT_C64, true},
        {{BATCH, 1}, left, adjoint(left), part_of_matrix(all, 40, 40, 104, 104), 1, -3, CLT_C64, true},
        {{BATCH, 1}, adjoint(left), left, part_of_matrix(all, 0, 40, 40, 40), 1, 0.5, CLT_F64, false}};
    /* CLBlast takes seconds to compile for each type. */
    int count = strstr(settings[_i][0], "clblast") ? 2 : COUNT_OF(products);
    for (int i = 0; i < count; i++)
        if (has_dtype(s, products[i].dtype))
            check_blocks(s, &products[i]);
    close_scope(s);
}
