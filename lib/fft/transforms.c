/* The public transforms: their arguments, and a routine for each axis. */
#include "fft/transforms.h"

#include <inttypes.h>
#include <math.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"
#include "routines/fft.h"
#include "scope/rule.h"

/* What a public function asks for. The last of the axes is the real one, if there is one. */
struct request {
    clt_dims sizes, axes;
    bool inverse, real;
    clt_fft_norm norm;
};

static clt_dtype complex_type(clt_dtype dtype)
{
    return clt__dtypes[dtype].real == CLT_F64 ? CLT_C128 : CLT_C64;
}

bool clt__check_points(clt_scope *s, int64_t n)
{
    if (n < 1)
        return clt__fail(s, CLT_VALUE_ERROR, "a transform needs at least 1 point, not %" PRId64, n);
    return n <= LONGEST_FFT ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR,
                     "a transform has at most 2^30 points along an axis, not %" PRId64, n);
}

static bool is_halved(const struct request *request, int i)
{
    return request->real && i == request->axes.count - 1;
}

static bool resolve_axes(clt_scope *s, const clt_tensor *x, struct request *request)
{
    clt_dims *sizes = &request->sizes, *axes = &request->axes;
    if (!clt__check_dims(s, sizes, "sizes"))
        return false;
    if (axes->count == CLT_ALL_AXES.count && sizes->count) {
        if (!clt__require_rank(s, x, sizes->count))
            return false;
        for (axes->count = 0; axes->count < sizes->count; axes->count++)
            axes->at[axes->count] = axes->count - sizes->count;
    }
    uint32_t mask;
    if (!clt__resolve_axes(s, axes, x->rank, &mask))
        return false;
    if (sizes->count && sizes->count != axes->count)
        return clt__fail(s, CLT_VALUE_ERROR, "there are %d sizes for %d axes", sizes->count, axes->count);
    return axes->count || !request->real || clt__fail(s, CLT_VALUE_ERROR, "a real transform needs an axis");
}

/* Afterwards each axis is one of 0 .. rank - 1, and has its size. */
static bool resolve(clt_scope *s, const clt_tensor *x, struct request *request)
{
    if ((unsigned)request->norm > CLT_FFT_FORWARD)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no clt_fft_norm", (int)request->norm);
    if (request->real && !request->inverse && has_kind(x->dtype, KIND_COMPLEX))
        return clt__fail(s, CLT_TYPE_ERROR, "a real transform cannot take %s", clt_dtype_name(x->dtype));
    if (!resolve_axes(s, x, request))
        return false;
    for (int i = 0; i < request->axes.count; i++) {
        int64_t *n = &request->sizes.at[i], length = x->axes[request->axes.at[i]].size;
        if (!request->sizes.count || *n == -1)
            *n = request->inverse && is_halved(request, i) ? 2 * (length - 1) : length;
        if (!clt__check_points(s, *n))
            return false;
    }
    return true;
}

struct transformed {
    struct fft fft;
    int64_t given; /* the input's length, to which the routine has added zeros */
};

/* A half spectrum times `factor`, but for the elements that do not also stand for their conjugates. */
static clt_tensor *scale_pairs(clt_scope *s, clt_tensor *half, const struct fft *fft, double factor)
{
    if (!half)
        return NULL;
    clt_tensor *k = clt__positions(s, fft->length / 2 + 1, half->rank - 1 - fft->axis);
    clt_tensor *is_pair = clt_logical_and(s, clt_greater(s, k, clt_int(s, 0)),
                                          clt_less(s, k, clt_int(s, (fft->length + 1) / 2)));
    return clt_where(s, is_pair, clt_multiply(s, half, clt_float(s, factor)), half);
}

/* The adjoint of a transform is that of the other direction, with the same division. */
static void pull_back(clt_scope *s, const struct pullback *p)
{
    const struct transformed *use = p->parameters;
    const struct fft *fft = &use->fft;
    clt_fft_norm norm = fft->inverse && !fft->divides ? CLT_FFT_BACKWARD : CLT_FFT_FORWARD;
    clt_tensor *seed = p->seeds[0], *whole;
    if (!fft->real)
        whole = (fft->inverse ? clt_fft : clt_ifft)(s, seed, fft->length, fft->axis, norm);
    else if (fft->inverse)
        whole = scale_pairs(s, clt_rfft(s, seed, fft->length, fft->axis, norm), fft, 2);
    else
        whole = clt_irfft(s, scale_pairs(s, seed, fft, 0.5), fft->length, fft->axis, norm);
    p->gradients[0] = clt_slice(s, whole, fft->axis, 0, use->given, 1);
}

static const struct rule rule = {.pull_back = pull_back, .is_costly = true};

static clt_tensor *along_axis(clt_scope *s, clt_tensor *x, const struct request *request, int i)
{
    if (!x)
        return NULL;
    struct fft fft = {.length = request->sizes.at[i],
                      .axis = (int)request->axes.at[i],
                      .inverse = request->inverse,
                      .real = is_halved(request, i),
                      .divides = request->inverse && request->norm == CLT_FFT_BACKWARD};
    clt_dims shape = clt_shape_of(x);
    shape.at[fft.axis] = fft.real && !fft.inverse ? fft.length / 2 + 1 : fft.length;
    clt_dtype dtype = fft.real && fft.inverse ? clt__dtypes[x->dtype].real : complex_type(x->dtype);
    if (x->size == 0)
        return clt_zeros(s, dtype, shape);
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *y = clt__routine(s, &clt__fft_routine, dtype, shape, 1, &x, &fft, sizeof fft);
    if (taped)
        clt__end_rule(s, &(struct rule_use){&rule,
                                            {1, &x},
                                            {1, &y},
                                            {0, NULL},
                                            &(struct transformed){fft, x->axes[fft.axis].size},
                                            sizeof(struct transformed)});
    return y;
}

/* The routine does the usual division. Any other is elementwise work, which fuses with what follows. */
static clt_tensor *normalise(clt_scope *s, clt_tensor *x, const struct request *request)
{
    double points = 1;
    for (int i = 0; i < request->axes.count; i++)
        points *= (double)request->sizes.at[i];
    if (request->norm == CLT_FFT_ORTHO)
        return clt_multiply(s, x, clt_float(s, 1 / sqrt(points)));
    return request->norm == CLT_FFT_FORWARD && !request->inverse
               ? clt_multiply(s, x, clt_float(s, 1 / points))
               : x;
}

/* Every axis is cut first and padded last, so that no line is transformed in vain. */
static clt_tensor *transform(clt_scope *s, clt_tensor *x, struct request request)
{
    if (!x || !resolve(s, x, &request))
        return NULL;
    int count = request.axes.count;
    clt_dtype dtype = widened_type(s, x->dtype);
    if (count == 0)
        return clt_astype(s, x, complex_type(dtype));
    for (int i = 0; i < count; i++) {
        int64_t n = request.sizes.at[i];
        x = clt_slice(s, x, (int)request.axes.at[i], 0,
                      request.inverse && is_halved(&request, i) ? n / 2 + 1 : n, 1);
    }
    x = clt__convert(s, x, request.inverse && request.real ? complex_type(dtype) : dtype);
    for (int step = 0; step < count; step++)
        x = along_axis(s, x, &request, request.inverse && request.real ? step : count - 1 - step);
    return normalise(s, x, &request);
}

/* Here -1 is a mistake, and does not keep the length. */
static clt_tensor *transform_axis(clt_scope *s, clt_tensor *x, int64_t n, int axis, struct request request)
{
    if (n != CLT_NONE && !clt__check_points(s, n))
        return NULL;
    request.sizes = CLT_DIMS(n == CLT_NONE ? -1 : n);
    request.axes = CLT_DIMS(axis);
    return transform(s, x, request);
}

clt_tensor *clt_fft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    return OPERATION(s, transform_axis(s, x, n, axis, (struct request){.norm = norm}), x);
}

clt_tensor *clt_ifft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    struct request request = {.inverse = true, .norm = norm};
    return OPERATION(s, transform_axis(s, x, n, axis, request), x);
}

clt_tensor *clt_rfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    struct request request = {.real = true, .norm = norm};
    return OPERATION(s, transform_axis(s, x, n, axis, request), x);
}

clt_tensor *clt_irfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    struct request request = {.inverse = true, .real = true, .norm = norm};
    return OPERATION(s, transform_axis(s, x, n, axis, request), x);
}

/* A Hermitian transform is the real one of the other direction, on conjugates. */
static clt_fft_norm opposite(clt_fft_norm norm)
{
    return norm == CLT_FFT_BACKWARD ? CLT_FFT_FORWARD : norm == CLT_FFT_FORWARD ? CLT_FFT_BACKWARD : norm;
}

clt_tensor *clt_hfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    return OPERATION(
        s, clt_irfft(s, has_kind(x->dtype, KIND_COMPLEX) ? clt_conj(s, x) : x, n, axis, opposite(norm)), x);
}

clt_tensor *clt_ihfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm)
{
    return OPERATION(s, clt_conj(s, clt_rfft(s, x, n, axis, opposite(norm))), x);
}

clt_tensor *clt_fftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm)
{
    struct request request = {sizes, axes, .norm = norm};
    return OPERATION(s, transform(s, x, request), x);
}

clt_tensor *clt_ifftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm)
{
    struct request request = {sizes, axes, .inverse = true, .norm = norm};
    return OPERATION(s, transform(s, x, request), x);
}

clt_tensor *clt_rfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm)
{
    struct request request = {sizes, axes, .real = true, .norm = norm};
    return OPERATION(s, transform(s, x, request), x);
}

clt_tensor *clt_irfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm)
{
    struct request request = {sizes, axes, .inverse = true, .real = true, .norm = norm};
    return OPERATION(s, transform(s, x, request), x);
}
