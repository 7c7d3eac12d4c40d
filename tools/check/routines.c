/* Checks of scans, sorts, searches and scatters. Lengths choose among their kernels. */
#include <stdlib.h>

#include "families.h"

#define LONG 300007

static void check_scan(clt_scope *s, const char *name, clt_dtype dtype, int64_t rows, int64_t columns,
                       int axis)
{
    struct array x = sample(s, dtype, CLT_DIMS(rows, columns), -9, 9, 1);
    for (int64_t i = 0; i < rows * columns; i++)
        x.at[i] += axis ? (i % columns ? x.at[i - 1] : 0) : (i >= columns ? x.at[i - columns] : 0);
    EXPECT(s, name, clt_cumulative_sum(s, x.tensor, axis, false), rows * columns, 0, x.at[i]);
}

void check_scans(clt_scope *s)
{
    check_scan(s, "scan of a long vector", CLT_F32, 1, LONG, 1);
    check_scan(s, "scan of each row", CLT_I64, 203, 1027, 1);
    check_scan(s, "scan of short rows", CLT_F32, 5003, 7, 1);
    check_scan(s, "scan of each column", CLT_F32, 203, 1027, 0);
}

/* By value, and then by place, so that the sort is stable. */
static int compare_places(const void *first, const void *second, void *values)
{
    const double *a = first, *b = second, *at = values;
    double gap = at[(int64_t)*a] == at[(int64_t)*b] ? *a - *b : at[(int64_t)*a] - at[(int64_t)*b];
    return (gap > 0) - (gap < 0);
}

static double *order_of(double *values, int64_t rows, int64_t columns)
{
    double *order = new_numbers(rows * columns);
    for (int64_t i = 0; i < rows * columns; i++)
        order[i] = (double)(i % columns);
    for (int64_t row = 0; row < rows; row++)
        qsort_r(order + row * columns, (size_t)columns, sizeof *order, compare_places,
                values + row * columns);
    return order;
}

static void check_sort(clt_scope *s, const char *name, clt_dtype dtype, int64_t rows, int64_t columns)
{
    struct array x = sample(s, dtype, CLT_DIMS(rows, columns), -99999, 99999, 1);
    const double *order = order_of(x.at, rows, columns);
    clt_tensor *places, *sorted = clt_sort_with_indices(s, x.tensor, 1, false, &places);
    EXPECT(s, name, sorted, rows * columns, 0, x.at[i - i % columns + (int64_t)order[i]]);
    EXPECT(s, name, places, rows * columns, 0, order[i]);
}

void check_sorts(clt_scope *s)
{
    check_sort(s, "sort of a long vector", CLT_F32, 1, LONG);
    check_sort(s, "sort of each row", CLT_I64, 53, 1027);
    check_sort(s, "sort of short rows", CLT_F32, 5003, 7);
}

static void check_counts(clt_scope *s, const char *name, int bins)
{
    struct array x = sample(s, CLT_I32, CLT_DIMS(LONG), 0, bins - 1, 1);
    double *counts = new_numbers(bins);
    for (int64_t i = 0; i < LONG; i++)
        counts[(int)x.at[i]]++;
    begin_step("%s", name);
    EXPECT(s, name, clt_bincount(s, x.tensor, NULL, bins), bins, 0, counts[i]);
}

void check_searches(clt_scope *s)
{
    struct array x = sample(s, CLT_F32, CLT_DIMS(LONG), 0, 999, 1);
    EXPECT(s, "searchsorted",
           clt_searchsorted(s, clt_arange(s, CLT_F32, 0, 1000, 3), x.tensor, CLT_SIDE_LEFT, NULL), LONG, 0,
           ceil(x.at[i] / 3));

    double *places = new_numbers(LONG);
    int64_t count = 0;
    for (int64_t i = 0; i < LONG; i++)
        if (x.at[i] < 300)
            places[count++] = (double)i;
    begin_step("flatnonzero");
    EXPECT(s, "flatnonzero", clt_flatnonzero(s, clt_less(s, x.tensor, clt_int(s, 300))), count, 0, places[i]);
    check_counts(s, "counts in few bins", 100);
    check_counts(s, "counts in many bins", 70001);
}

/* Where indices repeat, an assignment keeps the last value. */
static void check_scatter(clt_scope *s, const char *name, clt_dtype dtype, bool adds, int64_t count,
                          int places, int64_t width)
{
    struct array values = sample(s, dtype, CLT_DIMS(count, width), -9, 9, 1);
    struct array indices = sample(s, CLT_I64, CLT_DIMS(count, 1), 0, places - 1, 1);
    struct array target = sample(s, dtype, CLT_DIMS(places, width), -9, 9, 1);
    for (int64_t i = 0; i < count * width; i++) {
        double *place = &target.at[(int64_t)indices.at[i / width] * width + i % width];
        *place = (adds ? *place : 0) + values.at[i];
    }
    begin_step("%s", name);
    (adds ? clt_scatter_add : clt_put_along_axis)(
        s, target.tensor, clt_broadcast_to(s, indices.tensor, CLT_DIMS(count, width)), values.tensor, 0);
    EXPECT(s, name, target.tensor, places * width, 0, target.at[i]);
}

void check_scatters(clt_scope *s)
{
    check_scatter(s, "sums in few places", CLT_F32, true, LONG, 100, 1);
    check_scatter(s, "sums in many places", CLT_F32, true, LONG, 70001, 1);
    check_scatter(s, "sums of rows", CLT_F32, true, 5003, 301, 67);
    check_scatter(s, "assignments", CLT_F32, false, LONG, 70001, 1);
}
