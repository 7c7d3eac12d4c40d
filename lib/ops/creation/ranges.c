/* Evenly spaced values. */
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"

/* Beyond any tensor's size, and exact both as a double and as an int64_t. */
#define TOO_MANY ((int64_t)1 << 62)

/* first + i * step for each i of `positions`, with no work spent on a step of 1 or a start of 0. */
static clt_tensor *progression(clt_scope *s, clt_tensor *positions, clt_tensor *first, clt_tensor *step)
{
    clt_tensor *distances = step ? clt_multiply(s, positions, step) : positions;
    return first ? clt_add(s, distances, first) : distances;
}

static clt_tensor *arange_int(clt_scope *s, clt_dtype dtype, int64_t start, int64_t stop, int64_t step)
{
    dtype = clt__chosen_type(s, dtype, CLT_I64);
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_NUMBER))
        return NULL;
    if (step == 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the step cannot be 0");

    /* Unsigned, since the distance may pass INT64_MAX. */
    uint64_t distance = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t pace = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t count = (step > 0 ? start < stop : start > stop) ? (distance - 1) / pace + 1 : 0;
    if (count >= TOO_MANY)
        return clt__fail(s, CLT_SHAPE_ERROR, "%" PRIu64 " elements are too many", count);

    if (count > 0 && has_kind(dtype, KIND_INTEGER)) {
        int64_t last = (int64_t)((uint64_t)start + (count - 1) * (uint64_t)step);
        clt_integer_info range = clt_iinfo(dtype);
        if (smaller(start, last) < range.min || (uint64_t)larger(larger(start, last), 0) > range.max)
            return clt__fail(s, CLT_VALUE_ERROR, "%s cannot hold the values from %" PRId64 " to %" PRId64,
                             clt_dtype_name(dtype), start, last);
    }
    clt_tensor *values = progression(s, clt__positions(s, (int64_t)count, 0),
                                     start ? clt_int(s, start) : NULL, step != 1 ? clt_int(s, step) : NULL);
    return clt__convert(s, values, dtype);
}

clt_tensor *clt_arange_int(clt_scope *s, clt_dtype dtype, int64_t start, int64_t stop, int64_t step)
{
    return CREATION(s, arange_int(s, dtype, start, stop, step));
}

static bool is_int64(double value)
{
    return value == floor(value) && value >= -0x1p63 && value < 0x1p63;
}

static clt_tensor *arange(clt_scope *s, clt_dtype dtype, double start, double stop, double step)
{
    dtype = clt__chosen_type(s, dtype, clt__default_float(s));
    if (dtype == CLT_AUTO)
        return NULL;
    /* Whole numbers are counted exactly and rounded once, which f32 arithmetic would not do past 2^24. */
    double whole_stop = step > 0 ? ceil(stop) : floor(stop);
    if (is_int64(start) && is_int64(whole_stop) && is_int64(step))
        return arange_int(s, dtype, (int64_t)start, (int64_t)whole_stop, (int64_t)step);

    double steps = isinf(stop - start) ? stop / step - start / step : (stop - start) / step;
    if (!isfinite(start) || !isfinite(stop) || !isfinite(step) || !(steps < (double)TOO_MANY))
        return clt__fail(s, CLT_VALUE_ERROR, "cannot count from %g to %g in steps of %g", start, stop, step);
    if (!has_kind(dtype, KIND_INEXACT))
        return clt__fail(s, CLT_VALUE_ERROR, "%s cannot count from %g to %g in steps of %g",
                         clt_dtype_name(dtype), start, stop, step);
    /* The quotient may underflow, but `start` itself always counts. */
    int64_t count = (step > 0 ? start < stop : start > stop) ? larger((int64_t)ceil(steps), 1) : 0;
    clt_dtype working = clt__dtypes[clt__dtypes[dtype].real].computed;
    clt_tensor *positions = clt__convert(s, clt__positions(s, count, 0), working);
    return clt__convert(
        s, progression(s, positions, clt_float(s, start), count > 1 ? clt_float(s, step) : NULL), dtype);
}

clt_tensor *clt_arange(clt_scope *s, clt_dtype dtype, double start, double stop, double step)
{
    return CREATION(s, step == 0 ? clt__fail(s, CLT_VALUE_ERROR, "the step cannot be 0")
                                 : arange(s, dtype, start, stop, step));
}

/* Each half is measured from its own end, so that errors stay small and both halves mirror each other. The
 * ends are selected, not computed: they are then exact even if the step is not finite. */
static clt_tensor *interpolate(clt_scope *s, clt_tensor *start, clt_tensor *stop, clt_tensor *step,
                               int64_t count, int64_t intervals)
{
    clt_tensor *positions = clt__positions(s, count, step->rank);
    clt_tensor *first_half = clt_less_equal(s, positions, clt_int(s, intervals / 2));
    clt_tensor *end = clt_where(s, first_half, start, stop);
    clt_tensor *steps =
        clt_where(s, first_half, positions, clt_subtract(s, positions, clt_int(s, intervals)));
    clt_tensor *between = progression(s, clt__convert(s, steps, clt__dtypes[step->dtype].real), end, step);
    return clt_where(s, steps, between, end);
}

static int64_t count_intervals(int64_t count, bool endpoint)
{
    return count > 1 ? count - endpoint : 1;
}

/* Divides first where that avoids an overflow. */
static double step_between(double start, double stop, int64_t intervals)
{
    double n = (double)intervals;
    return isinf(stop - start) ? stop / n - start / n : (stop - start) / n;
}

static clt_tensor *linspace(clt_scope *s, clt_dtype dtype, clt_tensor *start, clt_tensor *stop, int64_t count,
                            bool endpoint)
{
    if (dtype == CLT_AUTO) {
        dtype = clt__common_type(s, 2, (clt_tensor *[]){start, stop});
        if (dtype != CLT_AUTO)
            dtype = inexact_type(s, dtype);
    }
    if (!start || !stop || !clt__require_kind(s, dtype, KIND_INEXACT) ||
        !clt__check_rank(s, larger(start->rank, stop->rank) + 1))
        return NULL;
    if (count < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the count %" PRId64 " is negative", count);

    /* A half type's ends are rounded here, once, and not again by way of f32. */
    clt_dtype working = clt__dtypes[dtype].computed;
    clt_tensor *first = clt__convert(s, clt__assignable(s, start, dtype), working);
    clt_tensor *last = clt__convert(s, clt__assignable(s, stop, dtype), working);
    int64_t intervals = count_intervals(count, endpoint);
    clt_tensor *step;
    if (start->weak && stop->weak) {
        struct scalar from = clt__scalar_convert(start->exact, CLT_C128);
        struct scalar to = clt__scalar_convert(stop->exact, CLT_C128);
        for (int part = 0; part < 2; part++)
            to.c128[part] = step_between(from.c128[part], to.c128[part], intervals);
        step = clt__constant(s, clt__scalar_convert(to, working), CLT_NO_DIMS);
    } else {
        step = clt_divide(s, clt_subtract(s, last, first), clt_int(s, intervals));
    }
    return step ? clt__convert(s, interpolate(s, first, last, step, count, intervals), dtype) : NULL;
}

clt_tensor *clt_linspace(clt_scope *s, clt_dtype dtype, double start, double stop, int64_t count,
                         bool endpoint)
{
    return CREATION(s, linspace(s, dtype, clt_float(s, start), clt_float(s, stop), count, endpoint));
}

clt_tensor *clt_linspace_between(clt_scope *s, clt_dtype dtype, clt_tensor *start, clt_tensor *stop,
                                 int64_t count, bool endpoint)
{
    return OPERATION(s, linspace(s, dtype, start, stop, count, endpoint), start, stop);
}
