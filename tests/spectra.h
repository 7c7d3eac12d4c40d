/* Comparing a Fourier transform of seeded noise with its definition, summed in long double. */
#ifndef CLT_TESTS_SPECTRA_H
#define CLT_TESTS_SPECTRA_H

#include "harness.h"

enum transform_kind {
    FFT,
    IFFT,
    RFFT,
    IRFFT,
    FFT_OF_REALS,
    TRANSFORM_KINDS
};

/* How the input lies in its storage. */
enum layout {
    DENSE_LAYOUT,
    OFFSET_LAYOUT,     /* one element from the start */
    REVERSED_LAYOUT,   /* every other element along the axis, backwards */
    TRANSPOSED_LAYOUT, /* column-major */
    LAYOUTS
};

/* Along the middle axis of (outer, given, inner). Sizes of 0 are the usual ones: 1, and for `given` all that
 * the transform takes. */
struct transform_case {
    enum transform_kind kind;
    int64_t length;
    int64_t outer, inner, given;
    enum layout layout;
    clt_fft_norm norm;
    bool wide; /* in double precision */
};

/* Each error is within 8 + 2 log2(length) times the type's epsilon, of the size that the elements have on
 * average. Of a large result, only some thousand elements are summed, and the others must have that size. */
#define ASSERT_TRANSFORM(s, ...) assert_transform(HERE, s, (struct transform_case){.kind = __VA_ARGS__})

void assert_transform(struct place place, clt_scope *s, struct transform_case c);

#endif
