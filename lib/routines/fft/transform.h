/* What the ways to compute a Fourier transform share. */
#ifndef CLT_ROUTINES_FFT_TRANSFORM_H
#define CLT_ROUTINES_FFT_TRANSFORM_H

#include "routines/shapes.h"

enum form {
    COMPLEX_FORM,
    REAL_FORM,
    HALF_SPECTRUM_FORM /* positions past period / 2 are not stored: they mirror those before */
};

/* Where the elements of an array of (outer, position, inner) lie, counted in real numbers. A *line* is all
 * positions at one outer and inner index. kernels/fft/side.cl mirrors this. */
struct side {
    int64_t offset, outer_stride, stride, inner_stride;
    uint32_t length; /* from here on, a position is read as zero and is not written */
    uint32_t period;
    int32_t form;
    int32_t conjugates; /* what is read or written */
};

struct lines {
    struct buffer *buffer;
    struct side side;
};

struct transform {
    struct job *job;
    clt_dtype dtype; /* of the parts */
    int64_t outer, length, inner;
    struct lines from, to; /* `to` is dense */
    bool inverse;
    int64_t divisor; /* 1, or for an inverse the length of its real or complex signal */

    /* One side is real numbers in pairs, and the other their half spectrum. Only for a CPU's single pass. */
    bool halves;
};

static inline int64_t points_of(const struct transform *transform)
{
    return transform->outer * transform->length * transform->inner;
}

static inline int pair_bytes(const struct transform *transform)
{
    return 2 * clt__dtypes[transform->dtype].size;
}

static inline bool is_real(const struct transform *transform)
{
    return transform->from.side.form == HALF_SPECTRUM_FORM || transform->to.side.form == HALF_SPECTRUM_FORM;
}

/* ---- fft/radices.c */

struct radices {
    int count;
    uint32_t at[31]; /* in descending order */
};

/* Writes `length` as a product of as few radices as it finds, all about as large. Each is at most `largest`,
 * or is a prime. False if a prime factor is above `largest_prime`. */
bool clt__choose_radices(int64_t length, int64_t largest, int largest_prime, struct radices *radices);

/* The least number from `least` on with no prime factor above 5. */
int64_t clt__smooth_length(int64_t least);

/* ---- fft/lines.c: elementwise work */

struct side clt__dense_side(enum form form, int64_t period, int64_t inner);

/* Scratch memory for the transform's lines, with `period` positions. */
struct lines clt__scratch_lines(const struct transform *transform, enum form form, int64_t period);

void clt__move_lines(const struct transform *transform, struct lines to, struct lines from);

/* A real transform's input, with neighbours that the device can read as complex numbers: itself or a copy.
 * The lines have no inner axis, and a real signal's length is even. */
struct lines clt__paired_input(const struct transform *transform);

/* Between a half spectrum and that of the signal's pairs, as in kernels/fft/halves.cl. */
void clt__convert_spectrum(const struct transform *transform, struct lines to, struct lines from);

/* One line of `padded` elements, the filter of Bluestein's algorithm. */
struct lines clt__make_chirp(const struct transform *transform, int64_t padded);

/* ---- The ways. Those that may decline launch nothing then. */

/* fft/passes.c: the generic kernel, which takes any transform. */
void clt__transform_in_passes(const struct transform *transform);
bool clt__takes_one_pass(const struct transform *transform);

/* What Bluestein's algorithm convolves with, at the length `padded`; and its spectrum over that length. */
struct filter {
    struct buffer *chirp, *spectrum;
};

struct filter clt__make_filter(const struct transform *transform, int64_t padded);

/* fft/rows.c: a GPU's kernel for one length. */
bool clt__transform_rows(const struct transform *transform);

/* fft/vkfft.c */
bool clt__transform_by_vkfft(const struct transform *transform);

#endif
