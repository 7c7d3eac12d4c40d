/* The short-time Fourier transform, and its inverse by overlapping and adding. */
#include <inttypes.h>

#include "base/numbers.h"
#include "fft/transforms.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

/* A sum of squared weights below this counts as no window at all. It is PyTorch's bound. */
#define LEAST_WEIGHT 1e-11

static bool check_frames(clt_scope *s, int64_t n, int64_t hop, clt_tensor *window)
{
    if (!clt__check_points(s, n))
        return false;
    if (hop < 1)
        return clt__fail(s, CLT_VALUE_ERROR, "the hop must be at least 1, not %" PRId64, hop);
    if (!window)
        return true;
    if (!clt__check_operands(s, 1, &window) || !clt__require_kind(s, window->dtype, KIND_ORDERED))
        return false;
    return (window->rank == 1 && window->size > 0 && window->size <= n) ||
           clt__fail(s, CLT_SHAPE_ERROR,
                     "the window must be a vector of 1 to %" PRId64 " elements, not of shape %s", n,
                     SHAPE_TEXT(window));
}

/* `axis` counts from the end. */
static clt_tensor *pad_axis(clt_scope *s, clt_tensor *x, int axis, int64_t before, int64_t after,
                            clt_pad_mode mode)
{
    if (!x || before + after == 0)
        return x;
    clt_dims befores = {.count = x->rank}, afters = befores;
    befores.at[x->rank + axis] = before;
    afters.at[x->rank + axis] = after;
    return clt_pad(s, x, befores, afters, mode, NULL);
}

static clt_tensor *whole_window(clt_scope *s, clt_tensor *window, int64_t n)
{
    int64_t missing = n - window->size;
    return pad_axis(s, window, -1, missing / 2, missing - missing / 2, CLT_PAD_CONSTANT);
}

static clt_tensor *stft(clt_scope *s, clt_tensor *x, int64_t n, int64_t hop, clt_tensor *window, bool center)
{
    if (!clt__require_rank(s, x, 1) || !check_frames(s, n, hop, window))
        return NULL;
    int64_t samples = x->axes[x->rank - 1].size, margin = center ? n / 2 : 0;
    if (samples == 0 || samples + 2 * margin < n)
        return clt__fail(s, CLT_SHAPE_ERROR, "%" PRId64 " samples are too few for a frame of %" PRId64,
                         samples, n);
    bool real = !has_kind(x->dtype, KIND_COMPLEX);
    clt_tensor *padded = pad_axis(s, clt__widen(s, x), -1, margin, margin, CLT_PAD_REFLECT);
    clt_tensor *frames = clt_sliding_window_view_with(s, padded, CLT_DIMS(n), CLT_DIMS(-1), CLT_DIMS(hop));
    if (window)
        frames = clt_multiply(s, frames, whole_window(s, window, n));
    return clt_matrix_transpose(s, (real ? clt_rfft : clt_fft)(s, frames, n, -1, CLT_FFT_BACKWARD));
}

clt_tensor *clt_stft(clt_scope *s, clt_tensor *x, int64_t n, int64_t hop, clt_tensor *window, bool center)
{
    return OPERATION(s, stft(s, x, n, hop, window, center), x);
}

/* Cuts each frame into pieces of one hop. Piece k of frame f belongs to stretch f + k of the signal, so a
 * stretch is the sum of an antidiagonal. */
static clt_tensor *overlap_and_add(clt_scope *s, clt_tensor *frames, int64_t n, int64_t hop)
{
    int64_t pieces = divide_up(n, hop);
    frames = pad_axis(s, frames, -1, 0, pieces * hop - n, CLT_PAD_CONSTANT);
    frames = pad_axis(s, frames, -2, pieces - 1, pieces - 1, CLT_PAD_CONSTANT);
    if (!frames || !clt__check_rank(s, frames->rank + 1))
        return NULL;
    struct view view;
    clt__view_of(frames, &view);
    struct axis frame = view.axes[view.rank - 2], sample = view.axes[view.rank - 1];
    view.offset += (pieces - 1) * frame.stride;
    view.axes[view.rank - 2].size -= pieces - 1;
    view.axes[view.rank - 1].size = hop;
    view.axes[view.rank++] = (struct axis){pieces, hop * sample.stride - frame.stride};

    clt_dims shape = clt_shape_of(frames);
    shape.at[--shape.count - 1] = (frame.size - pieces + 1) * hop;
    return clt_reshape(s, clt_sum(s, clt__view(s, frames, &view), CLT_DIMS(-1), false), shape);
}

static clt_tensor *istft(clt_scope *s, clt_tensor *spectra, int64_t n, int64_t hop, clt_tensor *window,
                         bool center, int64_t length)
{
    if (!clt__require_rank(s, spectra, 2) || !check_frames(s, n, hop, window))
        return NULL;
    int64_t count = spectra->axes[spectra->rank - 1].size, margin = center ? n / 2 : 0;
    if (spectra->axes[spectra->rank - 2].size != n / 2 + 1 || count == 0)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "the shape %s does not end in %" PRId64 " frequencies and some frames",
                         SHAPE_TEXT(spectra), n / 2 + 1);
    if (hop > n)
        return clt__fail(s, CLT_VALUE_ERROR, "a hop of %" PRId64 " leaves gaps between frames of %" PRId64,
                         hop, n);
    if (length != CLT_NONE && length < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the length is %" PRId64, length);

    clt_tensor *frames = clt_irfft(s, clt_matrix_transpose(s, spectra), n, -1, CLT_FFT_BACKWARD);
    if (!frames)
        return NULL;
    clt_tensor *weights = window ? clt__convert(s, whole_window(s, window, n), frames->dtype)
                                 : clt_ones(s, frames->dtype, CLT_DIMS(n));
    clt_tensor *sums = overlap_and_add(s, clt_multiply(s, frames, weights), n, hop);
    clt_tensor *envelope =
        overlap_and_add(s, clt_broadcast_to(s, clt_square(s, weights), CLT_DIMS(count, n)), n, hop);
    clt_tensor *signal = clt_where(s, clt_less(s, envelope, clt_float(s, LEAST_WEIGHT)), clt_float(s, 0),
                                   clt_divide(s, sums, envelope));
    if (!signal)
        return NULL;
    int64_t reached = (count - 1) * hop + n - margin;
    length = length == CLT_NONE ? reached - margin : length;
    signal = clt_slice(s, signal, -1, margin, margin + smaller(length, reached), 1);
    return length > reached ? pad_axis(s, signal, -1, 0, length - reached, CLT_PAD_CONSTANT)
                            : clt_copy(s, signal);
}

clt_tensor *clt_istft(clt_scope *s, clt_tensor *spectra, int64_t n, int64_t hop, clt_tensor *window,
                      bool center, int64_t length)
{
    return OPERATION(s, istft(s, spectra, n, hop, window, center, length), spectra);
}
