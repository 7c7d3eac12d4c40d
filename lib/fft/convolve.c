/* Linear convolution, as a product of spectra. */
#include "base/numbers.h"
#include "fft/transforms.h"
#include "ops/axes.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "routines/fft.h"

static bool check_shapes(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_convolve_mode mode, uint32_t mask)
{
    bool longer = false, shorter = false;
    for (int i = 0; i < a->rank; i++) {
        int64_t n = a->axes[i].size, m = b->axes[i].size;
        bool convolved = mask & axis_bit(i);
        if (convolved ? n == 0 || m == 0 : n != m && n != 1 && m != 1)
            return clt__fail(s, CLT_SHAPE_ERROR, "axis %d of the shapes %s and %s %s", i, SHAPE_TEXT(a),
                             SHAPE_TEXT(b), convolved ? "is empty" : "does not broadcast");
        longer |= convolved && m > 1 && n > m;
        shorter |= convolved && n > 1 && n < m;
    }
    return mode != CLT_CONVOLVE_VALID || !(longer && shorter) ||
           clt__fail(s, CLT_SHAPE_ERROR,
                     "for the valid part, one of the shapes %s and %s must contain the other", SHAPE_TEXT(a),
                     SHAPE_TEXT(b));
}

static clt_tensor *convolve(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_convolve_mode mode, clt_dims axes)
{
    uint32_t mask;
    if ((unsigned)mode > CLT_CONVOLVE_VALID)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no clt_convolve_mode", (int)mode);
    if (a->rank != b->rank)
        return clt__fail(s, CLT_SHAPE_ERROR, "the shapes %s and %s differ in rank", SHAPE_TEXT(a),
                         SHAPE_TEXT(b));
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){a, b});
    if (dtype == CLT_AUTO || !clt__resolve_axes(s, &axes, a->rank, &mask) ||
        !check_shapes(s, a, b, mode, mask))
        return NULL;

    /* Along an axis where an operand has one element, to convolve is to broadcast. What wraps around in a
     * transform that is shorter than the whole convolution lands in the part that is cut off. */
    clt_dims transformed = {0}, sizes = {0};
    int64_t starts[CLT_MAX_RANK] = {0}, stops[CLT_MAX_RANK] = {0};
    for (int i = 0; i < a->rank; i++) {
        int64_t n = a->axes[i].size, m = b->axes[i].size, full = n + m - 1;
        int64_t kept = mode == CLT_CONVOLVE_SAME    ? n
                       : mode == CLT_CONVOLVE_VALID ? magnitude(n - m) + 1
                                                    : full;
        starts[i] = mask & axis_bit(i) ? (full - kept) / 2 : 0;
        stops[i] = mask & axis_bit(i) ? starts[i] + kept : CLT_NONE;
        if (mask & axis_bit(i) && n > 1 && m > 1) {
            if (!clt__check_points(s, full - starts[i]))
                return NULL;
            transformed.at[transformed.count++] = i;
            sizes.at[sizes.count++] = clt__round_length(full - starts[i]);
        }
    }

    bool real = !has_kind(dtype, KIND_COMPLEX);
    clt_tensor *factors[] = {a, b};
    for (int i = 0; i < 2; i++) {
        factors[i] = clt__convert(s, factors[i], widened_type(s, dtype));
        if (sizes.count)
            factors[i] = (real ? clt_rfftn : clt_fftn)(s, factors[i], sizes, transformed, CLT_FFT_BACKWARD);
    }
    clt_tensor *result = clt_multiply(s, factors[0], factors[1]);
    if (sizes.count)
        result = (real ? clt_irfftn : clt_ifftn)(s, result, sizes, transformed, CLT_FFT_BACKWARD);
    for (int i = 0; i < a->rank; i++)
        result = clt_slice(s, result, i, starts[i], stops[i], 1);
    return clt_copy(s, result);
}

clt_tensor *clt_fftconvolve(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_convolve_mode mode, clt_dims axes)
{
    return OPERATION(s, convolve(s, a, b, mode, axes), a, b);
}
