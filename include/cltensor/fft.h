/* Discrete Fourier transforms, as in the array API standard's fft extension, and what is built on them.
 *
 * They compute in single or double precision, as their input has. Half types give single precision, and bools
 * and integers the default one. A transform has 1 to 2^30 points along each axis, and any length takes time
 * in proportion to n log n. The input never changes. */
#ifndef CLTENSOR_FFT_H
#define CLTENSOR_FFT_H

#include <cltensor/types.h>

/* Which direction is divided by n, the number of points. */
typedef enum clt_fft_norm {
    CLT_FFT_BACKWARD = 0, /* the inverse transforms, whose names start with i */
    CLT_FFT_ORTHO = 1,    /* neither: both are divided by sqrt(n) */
    CLT_FFT_FORWARD = 2   /* the others */
} clt_fft_norm;

/* The sum of x[j] * exp(-2 pi i j k / n) along an axis, for each k below n; and its inverse, with the other
 * sign. `x` is real or complex, and is first cut to `n` elements or padded with zeros. CLT_NONE keeps its
 * length. */
CLT_API clt_tensor *clt_fft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_ifft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);

/* The first n / 2 + 1 elements of clt_fft and of clt_ifft, for a real `x`. The others are their conjugates.
 */
CLT_API clt_tensor *clt_rfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_ihfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);

/* The inverses of clt_rfft and of clt_ihfft: `n` real numbers, from `x` cut or padded to n / 2 + 1 elements.
 * CLT_NONE stands for 2 * (length - 1). The imaginary parts at 0 and, for an even `n`, at n / 2 are ignored.
 */
CLT_API clt_tensor *clt_irfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);
CLT_API clt_tensor *clt_hfft(clt_scope *s, clt_tensor *x, int64_t n, int axis, clt_fft_norm norm);

/* clt_fft and clt_ifft along each of `axes`. `sizes` has an n for each, or -1 to keep its length; CLT_NO_DIMS
 * keeps all. CLT_ALL_AXES means as many of the last axes as there are sizes, or all if there are none. */
CLT_API clt_tensor *clt_fftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_ifftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);

/* The same with clt_rfft and clt_irfft along the last of `axes`, of which there is at least one. For
 * clt_irfftn, that axis's size is 2 * (length - 1) unless one is given. */
CLT_API clt_tensor *clt_rfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);
CLT_API clt_tensor *clt_irfftn(clt_scope *s, clt_tensor *x, clt_dims sizes, clt_dims axes, clt_fft_norm norm);

/* The frequency of each element of clt_fft and of clt_rfft, for `n` samples that are `spacing` apart: 0, 1,
 * 2, ... over n * spacing. For clt_fft, those from (n + 1) / 2 on count from -n. `dtype` is a real float
 * type, or CLT_AUTO for f32. `spacing` is not 0. */
CLT_API clt_tensor *clt_fftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing);
CLT_API clt_tensor *clt_rfftfreq(clt_scope *s, clt_dtype dtype, int64_t n, double spacing);

/* Rolls each of `axes`, which may be CLT_ALL_AXES, so that frequency 0 lies at length / 2; and back. */
CLT_API clt_tensor *clt_fftshift(clt_scope *s, clt_tensor *x, clt_dims axes);
CLT_API clt_tensor *clt_ifftshift(clt_scope *s, clt_tensor *x, clt_dims axes);

/* How much of a convolution is kept along an axis where its operands have n and m elements. */
typedef enum clt_convolve_mode {
    CLT_CONVOLVE_FULL = 0, /* all n + m - 1 */
    CLT_CONVOLVE_SAME = 1, /* the middle n */
    CLT_CONVOLVE_VALID = 2 /* the |n - m| + 1 that need no padding. One operand is the longer on all axes */
} clt_convolve_mode;

/* The linear convolution of two tensors of one rank along `axes`, as in SciPy. The other axes broadcast. It
 * is real unless an operand is complex. Each element's error is relative to the largest ones, and a NaN or an
 * infinity spoils all that share its transform. Neither operand is empty along `axes`. */
CLT_API clt_tensor *clt_fftconvolve(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_convolve_mode mode,
                                    clt_dims axes);

/* The short-time transform along the last axis, as in PyTorch: the spectra of frames of `n` samples that
 * start `hop` apart. The result is (..., frequencies, frames), as a transposed view. A real `x` has n / 2 + 1
 * frequencies, and a complex one n. `window` is NULL, or a real vector that multiplies each frame; one of
 * under `n` elements is padded with zeros on both sides. With `center`, each end of `x` is first reflected by
 * n / 2 samples. */
CLT_API clt_tensor *clt_stft(clt_scope *s, clt_tensor *x, int64_t n, int64_t hop, clt_tensor *window,
                             bool center);

/* The real signal whose clt_stft is nearest to `spectra`, which have n / 2 + 1 frequencies. `hop` is at most
 * `n`. A sample that no window reaches is 0. The result is cut or padded to `length`, unless that is
 * CLT_NONE. */
CLT_API clt_tensor *clt_istft(clt_scope *s, clt_tensor *spectra, int64_t n, int64_t hop, clt_tensor *window,
                              bool center, int64_t length);

#endif
