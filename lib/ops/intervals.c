/* Operations on the intervals between ascending points: histograms and interpolation. */
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions.h"

static clt_tensor *histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights)
{
    if (edges->rank != 1 || edges->size < 2)
        return clt__fail(s, CLT_SHAPE_ERROR, "edges are a vector of two or more, not shape %s",
                         SHAPE_TEXT(edges));
    if (weights && !clt__sizes_agree(x, weights, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "weights of shape %s do not fit shape %s", SHAPE_TEXT(weights),
                         SHAPE_TEXT(x));
    /* The first and the last bin collect what lies outside, NaN included. */
    clt_tensor *bins = clt_where(s, clt_equal(s, x, clt_select(s, edges, 0, -1)), clt_int(s, edges->size - 1),
                                 clt_searchsorted(s, edges, x, CLT_SIDE_RIGHT, NULL));
    clt_tensor *counts =
        clt_bincount(s, clt_ravel(s, bins), weights ? clt_ravel(s, weights) : NULL, edges->size + 1);
    return clt_slice(s, counts, 0, 1, -1, 1);
}

clt_tensor *clt_histogram(clt_scope *s, clt_tensor *x, clt_tensor *edges, clt_tensor *weights)
{
    return OPERATION(s, histogram(s, x, edges, weights), x, edges, weights ? weights : x);
}

static clt_tensor *interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp)
{
    if (xp->rank != 1 || xp->size == 0 || !clt__sizes_agree(xp, fp, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s are not one or more points' coordinates",
                         SHAPE_TEXT(xp), SHAPE_TEXT(fp));
    clt_tensor *operands[] = {x, xp, fp};
    clt_dtype dtype = clt__widen_together(s, 3, operands);
    if (dtype == CLT_AUTO)
        return NULL;
    clt_dtype real = clt__dtypes[clt__dtypes[dtype].computed].real;
    x = clt__assignable(s, x, real);
    xp = clt__assignable(s, xp, real);

    /* Beyond either end, both neighbours are that end. */
    clt_tensor *next = clt_searchsorted(s, xp, x, CLT_SIDE_RIGHT, NULL);
    clt_tensor *left = clt_maximum(s, clt_subtract(s, next, clt_int(s, 1)), clt_int(s, 0));
    clt_tensor *right = clt_minimum(s, next, clt_int(s, fp->size - 1));
    clt_tensor *x0 = clt_take(s, xp, left, 0), *y0 = clt_take(s, operands[2], left, 0);
    clt_tensor *x1 = clt_take(s, xp, right, 0), *y1 = clt_take(s, operands[2], right, 0);
    clt_tensor *fraction = clt_divide(s, clt_subtract(s, x, x0), clt_subtract(s, x1, x0));
    clt_tensor *between = clt_add(s, y0, clt_multiply(s, clt_subtract(s, y1, y0), fraction));
    clt_tensor *flat = clt_logical_or(s, clt_equal(s, x, x0), clt_equal(s, y0, y1));
    return clt__convert(s, clt_where(s, clt_isnan(s, x), x, clt_where(s, flat, y0, between)), dtype);
}

clt_tensor *clt_interp(clt_scope *s, clt_tensor *x, clt_tensor *xp, clt_tensor *fp)
{
    return OPERATION(s, interp(s, x, xp, fp), x, xp, fp);
}
