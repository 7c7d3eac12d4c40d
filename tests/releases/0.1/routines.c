/* Reductions, statistics, products, sorting and searching. */
#include "../expect.h"

#define WHOLE CLT_ALL_AXES, false

static void reductions(clt_tensor *v)
{
    IS(clt_sum(s, MATRIX(2, 1, 2, 3, 4), CLT_DIMS(1), true), "float32 2 1", 3, 7);
    IS(clt_prod(s, v, WHOLE), "float32", 48);
    IS(clt_sum_as(s, INTS(1, 2), CLT_ALL_AXES, CLT_AUTO, false), "int64", 3);
    IS(clt_prod_as(s, v, CLT_ALL_AXES, CLT_F32, false), "float32", 48);
    IS(clt_mean(s, v, WHOLE), "float32", 3.25);
    IS(clt_var(s, v, CLT_ALL_AXES, 1, false), "float32", 14.75 / 3);
    IS(clt_std(s, v, CLT_ALL_AXES, 0, false), "float32", sqrt(14.75 / 4));
    IS(clt_max(s, v, WHOLE), "float32", 6);
    IS(clt_min(s, v, WHOLE), "float32", 1);
    IS(clt_argmax(s, v, WHOLE), "int64", 2);
    IS(clt_argmin(s, v, WHOLE), "int64", 1);
    IS(clt_any(s, BOOLS(0, 1, 1), WHOLE), "bool", 1);
    IS(clt_all(s, BOOLS(0, 1, 1), WHOLE), "bool", 0);
    IS(clt_count_nonzero(s, BOOLS(0, 1, 1), WHOLE), "int64", 2);
    IS(clt_cumulative_sum(s, v, 0, true), "float32 5", 0, 4, 5, 11, 13);
    IS(clt_cumulative_prod(s, v, 0, false), "float32 4", 4, 4, 24, 48);
}

static void normalizations(void)
{
    clt_tensor *v = FLOATS(1, 3);
    double total = exp(1) + exp(3);
    IS(clt_logsumexp(s, v, WHOLE), "float32", log(total));
    IS(clt_softmax(s, v, 0), "float32 2", exp(1) / total, exp(3) / total);
    IS(clt_log_softmax(s, v, 0), "float32 2", 1 - log(total), 3 - log(total));
    IS(clt_layer_norm(s, v, CLT_DIMS(0), v, FLOATS(10, 20), 3), "float32 2", 9.5, 21.5);
    IS(clt_rms_norm(s, v, CLT_DIMS(0), v, 4), "float32 2", 1.0 / 3, 3);
}

static void statistics(clt_tensor *v)
{
    clt_tensor *gaps = FLOATS(1, NAN, 5), *rows = MATRIX(2, 1, 2, 3, 6, 2, 4);
    IS(clt_nansum(s, gaps, WHOLE), "float32", 6);
    IS(clt_nanmean(s, gaps, WHOLE), "float32", 3);
    IS(clt_nanvar(s, gaps, CLT_ALL_AXES, 1, false), "float32", 8);
    IS(clt_nanstd(s, gaps, CLT_ALL_AXES, 0, false), "float32", 2);
    IS(clt_nanmax(s, gaps, WHOLE), "float32", 5);
    IS(clt_nanmin(s, gaps, WHOLE), "float32", 1);
    IS(clt_nan_to_num(s, gaps), "float32 3", 1, 0, 5);
    IS(clt_average(s, v, FLOATS(1, 0, 3, 0), WHOLE), "float32", 5.5);
    IS(clt_quantile(s, v, 0.25, WHOLE), "float32", 1.75);
    IS(clt_median(s, v, WHOLE), "float32", 3);
    IS(clt_vector_norm(s, v, CLT_ALL_AXES, 2, false), "float32", sqrt(57));
    IS(clt_cov(s, rows, 1), "float32 2 2", 1, -1, -1, 4);
    IS(clt_corrcoef(s, rows), "float32 2 2", 1, -0.5, -0.5, 1);
    IS(clt_histogram(s, v, FLOATS(0, 2, 6), NULL), "int64 2", 1, 3);
    IS(clt_interp(s, v, FLOATS(2, 6), FLOATS(10, 30)), "float32 4", 20, 10, 30, 10);
    IS(clt_isclose(s, gaps, FLOATS(1.25F, NAN, 6), 0, 0.5, true), "bool 3", 1, 1, 0);
    IS(clt_allclose(s, v, v, 1e-5, 1e-8, false), "bool", 1);
    IS(clt_array_equal(s, gaps, gaps), "bool", 0);
}

static void products(clt_tensor *v)
{
    clt_tensor *a = MATRIX(2, 1, 2, 3, 4), *b = MATRIX(2, 5, 6, 7, 8);
    IS(clt_matmul(s, a, b), "float32 2 2", 19, 22, 43, 50);
    IS(clt_tensordot(s, a, b, CLT_DIMS(0), CLT_DIMS(0)), "float32 2 2", 26, 30, 38, 44);
    IS(clt_einsum(s, "ij,jk", TENSORS(a, b)), "float32 2 2", 19, 22, 43, 50);
    IS(clt_vecdot(s, v, v, 0), "float32", 57);
}

static void sorting_and_searching(clt_tensor *v)
{
    clt_tensor *repeats = FLOATS(5, 3, 5, 0), *first, *inverse, *counts;
    IS(clt_sort(s, v, 0, false), "float32 4", 1, 2, 4, 6);
    IS(clt_argsort(s, repeats, 0, true), "int64 4", 0, 2, 1, 3);
    IS(clt_top_k(s, v, 2, 0, true, &first), "float32 2", 6, 4);
    IS(first, "int64 2", 2, 0);
    IS(clt_searchsorted(s, FLOATS(2, 4), v, CLT_SIDE_RIGHT, NULL), "int64 4", 2, 0, 2, 1);
    IS(clt_isin(s, v, FLOATS(2, 4), true), "bool 4", 0, 1, 1, 0);
    IS(clt_flatnonzero(s, BOOLS(0, 1, 1)), "int64 2", 1, 2);
    IS(clt_nonzero(s, BOOLS(0, 1, 1)), "int64 1 2", 1, 2);
    IS(clt_masked_select(s, v, BOOLS(0, 1, 1, 0)), "float32 2", 1, 6);
    IS(clt_bincount(s, INTS(2, 0, 2), NULL, 4), "int64 4", 1, 0, 2, 0);
    IS(clt_unique_values(s, repeats), "float32 3", 0, 3, 5);
    clt_unique_counts(s, repeats, &counts);
    IS(counts, "int64 3", 1, 1, 2);
    clt_unique_inverse(s, repeats, &inverse);
    IS(inverse, "int64 4", 2, 1, 2, 0);
    clt_unique_all(s, repeats, &first, NULL, NULL);
    IS(first, "int64 3", 3, 1, 0);
}

int main(void)
{
    s = clt_open(NULL);
    clt_tensor *v = FLOATS(4, 1, 6, 2);
    reductions(v);
    normalizations();
    statistics(v);
    products(v);
    sorting_and_searching(v);
    return finish();
}
