/* The discrete Fourier transform along one axis. */
#ifndef CLT_ROUTINES_FFT_H
#define CLT_ROUTINES_FFT_H

#include <stdint.h>

#include "graph/routine.h"

/* Kernels count positions in 32 bits, and a prime length needs twice as many. */
#define LONGEST_FFT ((int64_t)1 << 30)

struct fft {
    int64_t length;
    int axis;
    bool inverse;
    bool real;    /* the signal is, and the spectrum has only its first length / 2 + 1 elements */
    bool divides; /* by the length. Only an inverse does */
};

/* The input has the precision of the result, and is complex if it is a spectrum. Along the axis it has no
 * more elements than the transform takes, and zeros stand for the rest. */
extern const struct routine clt__fft_routine;

/* The same, and it launches each generic kernel. */
extern const struct routine clt__warming_fft_routine;

/* The least number from `least` on that is 4, 5 or 6 times a power of two, or below 7. Such lengths are fast,
 * and few, so that a GPU needs few programs for them. */
int64_t clt__round_length(int64_t least);

#endif
