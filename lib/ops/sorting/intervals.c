/* Operations on the intervals between ascending points: histograms and interpolation. */
#include <inttypes.h>
#include <math.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/exact.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "ops/sorting/bincount.h"
#include "routines/count.h"

static bool check_ascending(clt_scope *s, clt_tensor *edges)
{
    clt_tensor *descends =
        clt_less(s, clt_slice(s, edges, 0, 1, CLT_NONE, 1), clt_slice(s, edges, 0, 0, -1, 1));
    clt_tensor *places = clt_where(s, descends, clt_arange_int(s, CLT_I64, 1, edges->size, 1), clt_int(s, 0));
    int64_t last = 0;
    return clt_read(s, clt_max(s, places, CLT_ALL_AXES, false), &last, sizeof last) == CLT_OK &&
           (!last ||
            clt__fail(s, CLT_VALUE_ERROR,
                      "the edges must ascend, but edge %" PRId64 " is less than the one before it", last));
}

/* The type in which the counting routines can compare the elements with the edges, or CLT_AUTO. */
static clt_dtype type_for_arithmetic(const clt_tensor *x, const clt_tensor *edges)
{
    clt_dtype dtype = x->weak || x->size == 0 || edges->size > INT32_MAX
                          ? CLT_AUTO
                          : clt__exact_type(x->dtype, edges->dtype);
    return dtype != CLT_AUTO && has_kind(dtype, KIND_REAL) ? dtype : CLT_AUTO;
}

/* The next two give each element's bin, or -1. */
static clt_tensor *compute_bins(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_dtype dtype)
{
    clt_tensor *inputs[] = {clt__convert(s, x, dtype), clt__convert(s, edges, dtype)};
    return clt__routine(s, &clt__bins_routine, CLT_I32, clt_shape_of(x), 2, inputs, NULL, 0);
}

static clt_tensor *search_bins(clt_scope *s, clt_tensor *x, clt_tensor *edges)
{
    clt_tensor *next = clt_searchsorted(s, edges, x, CLT_SIDE_RIGHT, NULL);
    clt_tensor *beyond = clt_where(s, clt_equal(s, x, clt_select(s, edges, 0, -1)),
                                   clt_int(s, edges->size - 2), clt_int(s, -1));
    return clt_where(s, clt_less(s, next, clt_int(s, edges->size)), clt_subtract(s, next, clt_int(s, 1)),
                     beyond);
}

static clt_tensor *histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights)
{
    if (edges->rank != 1 || edges->size < 2)
        return clt__fail(s, CLT_SHAPE_ERROR, "edges are a vector of two or more, not shape %s",
                         SHAPE_TEXT(edges));
    if (weights && !clt__sizes_agree(x, weights, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "weights of shape %s do not fit shape %s", SHAPE_TEXT(weights),
                         SHAPE_TEXT(x));
    if (!check_ascending(s, edges))
        return NULL;
    int64_t count = edges->size - 1;
    clt_dtype dtype = type_for_arithmetic(x, edges);
    if (dtype != CLT_AUTO && !weights)
        return clt__count_bins(s, clt__convert(s, x, dtype), clt__convert(s, edges, dtype), count);
    clt_tensor *bins = dtype == CLT_AUTO ? search_bins(s, x, edges) : compute_bins(s, x, edges, dtype);
    return weights ? clt__weigh_bins(s, clt_ravel(s, bins), clt_ravel(s, weights), count)
                   : clt__count_bins(s, bins, NULL, count);
}

clt_tensor *clt_histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights)
{
    return OPERATION(s, histogram(s, x, edges, weights), x, edges, weights ? weights : x);
}

/* Where each point lies among the knots. */
struct interval {
    clt_tensor *left, *right; /* the indices of two knots; the same one where that alone gives the value */
    clt_tensor *fraction;     /* of the way from the one to the other */
};

static struct interval locate(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_dtype real)
{
    clt_tensor *next = clt_searchsorted(s, xp, x, CLT_SIDE_RIGHT, NULL);
    clt_tensor *left = clt_maximum(s, clt_subtract(s, next, clt_int(s, 1)), clt_int(s, 0));
    clt_tensor *right = clt_minimum(s, next, clt_int(s, clt_size_of(xp) - 1));
    clt_tensor *x0 = clt_take(s, xp, left, 0), *x1 = clt_take(s, xp, right, 0);
    clt_tensor *fraction = clt_divide(s, clt__difference(s, x, x0, real), clt__difference(s, x1, x0, real));

    right = clt_where(s, clt_equal(s, x, x0), left, right);
    /* Every finite point is infinitely nearer to a finite knot than to an infinite one. */
    if (clt_isdtype(clt_dtype_of(xp), KIND_FLOAT)) {
        right = clt_where(s, clt_less(s, clt_isinf(s, x0), clt_isinf(s, x1)), left, right);
        left = clt_where(s, clt_less(s, clt_isinf(s, x1), clt_isinf(s, x0)), right, left);
    }
    return (struct interval){left, right, fraction};
}

static clt_tensor *blend(clt_scope *s, clt_tensor *y0, clt_tensor *y1, clt_tensor *fraction)
{
    clt_tensor *rise = clt_subtract(s, y1, y0), *part = clt_multiply(s, y1, fraction);
    /* An infinite end gives its value to the whole interval. Finite ones whose difference overflows are
     * weighed apart. */
    clt_tensor *steep =
        clt_where(s, clt_logical_or(s, clt_isinf(s, y0), clt_isinf(s, y1)), clt_add(s, y0, y1),
                  clt_add(s, clt_subtract(s, y0, clt_multiply(s, y0, fraction)), part));
    clt_tensor *between =
        clt_where(s, clt_isinf(s, rise), steep, clt_add(s, y0, clt_multiply(s, rise, fraction)));
    return clt_where(s, clt_equal(s, y0, y1), y0, between);
}

/* An infinite part must not meet a factor of 0, which would make the other part NaN. */
static clt_tensor *blend_parts(clt_scope *s, clt_tensor *y0, clt_tensor *y1, clt_tensor *fraction)
{
    clt_tensor *imaginary = blend(s, clt_imag(s, y0), clt_imag(s, y1), fraction);
    clt_tensor *infinity =
        clt_where(s, clt_signbit(s, imaginary), clt_complex(s, 0, -INFINITY), clt_complex(s, 0, INFINITY));
    return clt_add(
        s, blend(s, clt_real(s, y0), clt_real(s, y1), fraction),
        clt_where(s, clt_isinf(s, imaginary), infinity, clt_multiply(s, imaginary, clt_complex(s, 0, 1))));
}

static clt_tensor *interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp)
{
    if (xp->rank != 1 || xp->size == 0 || !clt__sizes_agree(xp, fp, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s are not one or more points' coordinates",
                         SHAPE_TEXT(xp), SHAPE_TEXT(fp));
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !clt__require_kind(s, xp->dtype, KIND_ORDERED))
        return NULL;
    clt_dtype dtype = clt__mean_type(s, 3, (clt_tensor *[]){x, xp, fp});
    if (dtype == CLT_AUTO)
        return NULL;
    clt_dtype wide = widened_type(s, dtype), real = clt__dtypes[wide].real;
    /* Integers stay as they are, and so does a weak scalar among them. */
    if (has_kind(xp->dtype, KIND_FLOAT)) {
        xp = clt__convert(s, xp, real);
        x = has_kind(x->dtype, KIND_FLOAT) ? clt__convert(s, x, real) : clt__firm_integer(s, x);
    }

    struct interval interval = locate(s, x, xp, real);
    clt_tensor *y0 = clt__convert(s, clt_take(s, fp, interval.left, 0), wide);
    clt_tensor *y1 = clt__convert(s, clt_take(s, fp, interval.right, 0), wide);
    clt_tensor *y = (wide == real ? blend : blend_parts)(s, y0, y1, interval.fraction);
    return clt__convert(s, clt_where(s, clt_isnan(s, x), clt_float(s, NAN), y), dtype);
}

clt_tensor *clt_interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp)
{
    return OPERATION(s, interp(s, x, xp, fp), x, xp, fp);
}
