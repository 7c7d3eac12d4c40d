/* The frequencies of a transform's elements, and their order. */
#include <inttypes.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"

static clt_tensor *frequencies(clt_scope *s, clt_dtype dtype, int64_t n, double spacing, bool real)
{
    dtype = clt__chosen_type(s, dtype, clt__default_float(s));
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_FLOAT))
        return NULL;
    if (n < 1)
        return clt__fail(s, CLT_VALUE_ERROR, "there must be at least 1 sample, not %" PRId64, n);
    if (spacing == 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the spacing of the samples is 0");
    clt_tensor *k = clt__iota(s, CLT_DIMS(real ? n / 2 + 1 : n));
    if (!real)
        k = clt_where(s, clt_less(s, k, clt_int(s, n - n / 2)), k, clt_subtract(s, k, clt_int(s, n)));
    clt_tensor *step = clt_float(s, 1 / ((double)n * spacing));
    return clt__convert(s, clt_multiply(s, clt__convert(s, k, clt__dtypes[dtype].computed), step), dtype);
}

clt_tensor *clt_fftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing)
{
    return CREATION(s, frequencies(s, dtype, n, spacing, false));
}

clt_tensor *clt_rfftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing)
{
    return CREATION(s, frequencies(s, dtype, n, spacing, true));
}

static clt_tensor *shift(clt_scope *s, clt_tensor *x, clt_dims axes, int direction)
{
    uint32_t mask;
    if (!clt__resolve_axes(s, &axes, x->rank, &mask))
        return NULL;
    clt_dims shifts = axes;
    for (int i = 0; i < axes.count; i++)
        shifts.at[i] = direction * (x->axes[axes.at[i]].size / 2);
    return axes.count ? clt_roll(s, x, shifts, axes) : clt_copy(s, x);
}

clt_tensor *clt_fftshift(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, shift(s, x, axes, 1), x);
}

clt_tensor *clt_ifftshift(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, shift(s, x, axes, -1), x);
}
