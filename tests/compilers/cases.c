/* The work whose programs make the corpus: each form of generated kernel, and each file in kernels/. */
#include "compilers/cases.h"

#include "base/error.h"

#define CASE(name) static clt_tensor *name(clt_scope *s, const struct work *work)

static clt_tensor *matrix(clt_scope *s, const struct work *work, int rows, int columns)
{
    return stored(s, work->dtype, CLT_DIMS(work->sizes[rows], work->sizes[columns]));
}

static clt_tensor *indices(clt_scope *s, int64_t count)
{
    return stored(s, CLT_I64, CLT_DIMS(count));
}

/* ---- Generated kernels. Those of one evaluation share a program. */

static clt_tensor *together(clt_scope *s, int count, clt_tensor *const *results)
{
    clt_eval_many(s, count, results);
    return NULL;
}

#define TOGETHER(...) together(s, COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), (clt_tensor *[]){__VA_ARGS__})

CASE(maps)
{
    clt_tensor *x = matrix(s, work, 0, 1), *y = matrix(s, work, 1, 0), *odd = clt_slice(s, x, 1, 1, -2, 1);
    return TOGETHER(clt_gelu(s, clt_exp(s, clt_divide(s, x, clt_select(s, x, 0, 0)))),
                    clt_add(s, y, clt_matrix_transpose(s, x)),
                    clt_pad(s, odd, CLT_DIMS(1, 1), CLT_DIMS(1, 1), CLT_PAD_EDGE, NULL),
                    clt_take(s, x, indices(s, 1000), 0),
                    clt_random_normal(s, 1, 2, work->dtype, CLT_DIMS(1 << 20), 0, 1));
}

CASE(reductions)
{
    clt_tensor *x = matrix(s, work, 0, 1);
    return TOGETHER(clt_sum(s, x, CLT_ALL_AXES, false), clt_sum(s, x, CLT_DIMS(0), false),
                    clt_argmax(s, x, CLT_DIMS(1), false));
}

CASE(rows)
{
    clt_tensor *x = matrix(s, work, 0, 1), *y = matrix(s, work, 1, 0), *row = clt_select(s, y, 0, 0);
    return TOGETHER(clt_softmax(s, x, 1), clt_layer_norm(s, y, CLT_DIMS(1), row, row, 1e-5));
}

CASE(functions)
{
    clt_tensor *x = matrix(s, work, 0, 1);
    return clt_pow(s, clt_sin(s, x), clt_log(s, clt_tanh(s, x)));
}

CASE(arithmetic)
{
    clt_tensor *x = matrix(s, work, 0, 1);
    return clt_sum(s, clt_multiply(s, x, x), CLT_DIMS(1), false);
}

/* ---- Products, of sizes m, k and n */

CASE(product)
{
    return clt_matmul(s, matrix(s, work, 0, 1), matrix(s, work, 1, 2));
}

CASE(linear)
{
    clt_tensor *w = matrix(s, work, 2, 1);
    return clt_gelu(
        s, clt_linear(s, matrix(s, work, 0, 1), w, stored(s, work->dtype, CLT_DIMS(work->sizes[2]))));
}

CASE(scaled)
{
    return clt_scaled_linear(s, matrix(s, work, 0, 1),
                             stored(s, CLT_I8, CLT_DIMS(work->sizes[2], work->sizes[1])),
                             stored(s, work->dtype, CLT_DIMS(work->sizes[2], work->sizes[1] / 32)), NULL);
}

/* ---- Layers */

static clt_tensor *convolve(clt_scope *s, const struct work *work, bool channels_last, bool backward)
{
    int64_t side = work->sizes[1], channels = work->sizes[2];
    clt_tensor *operands[] = {stored(s, work->dtype,
                                     channels_last ? CLT_DIMS(work->sizes[0], side, side, channels)
                                                   : CLT_DIMS(work->sizes[0], channels, side, side)),
                              stored(s, work->dtype, CLT_DIMS(channels, channels, 3, 3))};
    clt_tape *tape = backward ? clt_begin_tape(s, 2, operands) : NULL;
    clt_tensor *y = clt_conv(s, operands[0], operands[1], NULL,
                             &(clt_conv_options){.padding = CLT_DIMS(1), .channels_last = channels_last});
    if (!backward)
        return y;
    clt_tensor *gradients[2];
    clt_gradients(s, tape, y, stored(s, work->dtype, clt_shape_of(y)), gradients);
    return together(s, 2, gradients);
}

CASE(conv)
{
    return convolve(s, work, false, false);
}

CASE(conv_last)
{
    return convolve(s, work, true, false);
}

CASE(conv_gradient)
{
    return convolve(s, work, false, true);
}

CASE(conv_last_gradient)
{
    return convolve(s, work, true, true);
}

CASE(depthwise)
{
    int64_t side = work->sizes[1], channels = work->sizes[2];
    return clt_conv(s, stored(s, work->dtype, CLT_DIMS(work->sizes[0], channels, side, side)),
                    stored(s, work->dtype, CLT_DIMS(channels, 1, 3, 3)), NULL,
                    &(clt_conv_options){.padding = CLT_DIMS(1), .groups = channels});
}

/* Of sizes queries, keys and features. */
static clt_tensor *attend(clt_scope *s, const struct work *work, bool backward)
{
    clt_tensor *operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = stored(s, work->dtype, CLT_DIMS(2, 8, work->sizes[i > 0], work->sizes[2]));
    clt_tape *tape = backward ? clt_begin_tape(s, 3, operands) : NULL;
    clt_tensor *y =
        clt_attention(s, operands[0], operands[1], operands[2], &(clt_attention_options){.causal = true});
    if (!backward)
        return y;
    clt_tensor *gradients[3];
    clt_gradients(s, tape, y, stored(s, work->dtype, clt_shape_of(y)), gradients);
    return together(s, 3, gradients);
}

CASE(attention)
{
    return attend(s, work, false);
}

CASE(attention_gradient)
{
    return attend(s, work, true);
}

CASE(training)
{
    clt_tensor *logits = matrix(s, work, 0, 1), *gradient;
    clt_optimizer *optimizer = clt_adamw(s, 1, &logits, NULL);
    clt_tape *tape = clt_begin_tape(s, 1, &logits);
    clt_gradients(s, tape, clt_cross_entropy(s, logits, indices(s, work->sizes[0]), NULL), NULL, &gradient);
    clt_eval(s, clt_total_norm(s, 1, &gradient, 2));
    clt_optimizer_step(s, optimizer, 1, &gradient, clt_float(s, 1e-3));
    clt_optimizer_release(optimizer);
    return NULL;
}

/* ---- Scans, sorts and scatters */

CASE(scan)
{
    return clt_cumulative_sum(s, matrix(s, work, 0, 1), work->sizes[2], false);
}

CASE(sort)
{
    return (work->sizes[2] ? clt_argsort : clt_sort)(s, matrix(s, work, 0, 1), 1, false);
}

CASE(counts)
{
    clt_tensor *x = clt_select(s, matrix(s, work, 0, 1), 0, 0), *edges = clt_slice(s, x, 0, 0, 100, 1);
    return TOGETHER(clt_flatnonzero(s, x), clt_histogram(s, x, edges, NULL),
                    clt_searchsorted(s, x, x, CLT_SIDE_LEFT, NULL));
}

/* Of sizes places, elements in each, and indices. */
CASE(scatter)
{
    clt_tensor *x = matrix(s, work, 0, 1), *values = matrix(s, work, 2, 1);
    clt_subscript at = {.kind = CLT_SUBSCRIPT_TENSOR, .tensor = indices(s, work->sizes[2])};
    clt_add_at(s, x, 1, &at, values);
    clt_index_put(s, x, 1, &at, values);
    return x;
}

/* ---- Transforms, factorizations and sparse products */

CASE(fft)
{
    return clt_fft(s, matrix(s, work, 0, 1), work->sizes[work->sizes[2]], (int)work->sizes[2],
                   CLT_FFT_BACKWARD);
}

static clt_tensor *stack_of(clt_scope *s, const struct work *work)
{
    return stored(s, work->dtype, CLT_DIMS(work->sizes[0], work->sizes[1], work->sizes[1]));
}

CASE(solve)
{
    return clt_solve(s, stack_of(s, work), stack_of(s, work));
}

CASE(cholesky)
{
    return clt_cholesky(s, stack_of(s, work), false);
}

CASE(qr)
{
    clt_tensor *q, *r;
    clt_qr(s, stack_of(s, work), false, &q, &r);
    return TOGETHER(q, r);
}

CASE(eigh)
{
    clt_tensor *values, *vectors;
    clt_eigh(s, stack_of(s, work), false, &values, &vectors);
    return TOGETHER(values, vectors);
}

CASE(sparse)
{
    int64_t side = work->sizes[0], entries = 16 * side;
    clt_csr *a = clt_csr_from_coordinates(s, stored(s, work->dtype, CLT_DIMS(entries)), indices(s, entries),
                                          indices(s, entries), CLT_DIMS(side, side));
    clt_tensor *x = matrix(s, work, 0, 1);
    TOGETHER(clt_csr_matmul(s, a, x), clt_csr_matmul(s, a, clt_select(s, x, 1, 0)));
    clt_csr_release(a);
    return NULL;
}

/* ---- Generic kernels */

CASE(warm)
{
    (void)work;
    clt_warm(s, NULL, NULL);
    return NULL;
}

const struct work works[] = {
    {"maps", maps, {4096, 2048}, CLT_F32, 0},
    {"maps_f16", maps, {4096, 2048}, CLT_F16, SLOW},
    {"maps_f64", maps, {4096, 2048}, CLT_F64, COLD | SLOW},
    {"reductions", reductions, {4096, 4096}, CLT_F32, 0},
    {"reductions_i64", reductions, {4096, 4097}, CLT_I64, SLOW},
    {"rows", rows, {768, 4096}, CLT_F32, 0},
    {"rows_bf16", rows, {1000, 8192}, CLT_BF16, SLOW},
    {"functions", functions, {1024, 1024}, CLT_F32, COLD},
    {"functions_c64", functions, {1024, 1024}, CLT_C64, COLD | SLOW},

    {"product", product, {4096, 4096, 4096}, CLT_F32, 0},
    {"product_odd", product, {1023, 1025, 1027}, CLT_F32, 0},
    {"product_flat", product, {16, 4096, 8192}, CLT_F32, 0},
    {"product_thin", product, {8192, 4096, 32}, CLT_F32, SLOW},
    {"product_deep", product, {64, 65536, 64}, CLT_F32, SLOW},
    {"product_f16", product, {4096, 4096, 4096}, CLT_F16, SLOW},
    {"product_f64", product, {4096, 4096, 4096}, CLT_F64, 0},
    {"product_c64", product, {2048, 2048, 2048}, CLT_C64, SLOW},
    {"linear", linear, {8192, 768, 3072}, CLT_F32, 0},
    {"linear_f64", linear, {1023, 1025, 1027}, CLT_F64, SLOW},
    {"scaled", scaled, {512, 4096, 4096}, CLT_F32, 0},

    {"conv", conv, {64, 56, 64}, CLT_F32, 0},
    {"conv_last", conv_last, {64, 14, 256}, CLT_F32, SLOW},
    {"conv_gradient", conv_gradient, {64, 56, 64}, CLT_F32, 0},
    {"conv_last_gradient", conv_last_gradient, {64, 14, 256}, CLT_F32, SLOW},
    {"depthwise", depthwise, {64, 56, 128}, CLT_F32, 0},
    {"attention", attention, {2048, 2048, 64}, CLT_F32, 0},
    {"attention_f16", attention, {2048, 2048, 128}, CLT_F16, 0},
    {"attention_token", attention, {1, 4096, 64}, CLT_F32, 0},
    {"attention_gradient", attention_gradient, {2048, 2048, 64}, CLT_F32, COLD_ON_INTEL},
    {"training", training, {4096, 50257}, CLT_F32, 0},

    {"scan", scan, {1, 1 << 24, 1}, CLT_F32, 0},
    {"scan_rows", scan, {4096, 1000, 1}, CLT_F32, 0},
    {"scan_columns", scan, {4096, 4096, 0}, CLT_F32, 0},
    {"sort", sort, {1, 1 << 24, false}, CLT_F32, 0},
    {"argsort", sort, {1, 1 << 24, true}, CLT_I64, 0},
    {"sort_tiny", sort, {1 << 20, 9, false}, CLT_F32, SLOW},
    {"counts", counts, {1, 1 << 22}, CLT_F32, 0},
    {"scatter", scatter, {1 << 20, 1, 1 << 22}, CLT_F32, 0},
    {"scatter_rows", scatter, {50000, 768, 8192}, CLT_F32, SLOW},

    {"fft", fft, {4096, 4096, 1}, CLT_C64, 0},
    {"fft_prime", fft, {4096, 1009, 1}, CLT_C64, COLD | SLOW},
    {"solve", solve, {1, 2048}, CLT_F32, SLOW},
    {"solve_small", solve, {16384, 16}, CLT_F32, 0},
    {"cholesky", cholesky, {1, 2048}, CLT_F32, SLOW},
    {"cholesky_small", cholesky, {16384, 16}, CLT_F32, 0},
    {"qr", qr, {1, 2048}, CLT_F32, SLOW},
    {"qr_small", qr, {16384, 16}, CLT_F32, 0},
    {"eigh_small", eigh, {16384, 16}, CLT_F32, SLOW},
    {"sparse", sparse, {1 << 16, 64}, CLT_F32, 0},

    {"generic", arithmetic, {100, 100}, CLT_F32, GENERIC | COLD},
    {"generic_product", product, {100, 100, 100}, CLT_F32, GENERIC},
    {"warm", warm, {0}, CLT_F32, GENERIC | COLD | SLOW},
    {0},
};
