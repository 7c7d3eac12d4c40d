/* Every failure in turn, in the Fourier transforms. */
#include "trial.h"

#define NO_CACHE "cache_dir="
#define LONGEST 131

/* Down the columns of a matrix whose second row alone is ones, so that each column of the result is the roots
 * of unity. It is made and read on the host, where it takes no other kernel. */
static void transform_impulses(clt_scope *s, int length, int columns)
{
    float impulses[2 * LONGEST] = {0}, roots[2 * LONGEST] = {0};
    for (int i = 0; i < columns; i++)
        impulses[2 * (columns + i)] = 1;
    clt_tensor *x, *spectra;
    STEP(s, x = clt_from_host(s, CLT_C64, CLT_DIMS(length, columns), impulses));
    STEP(s, spectra = clt_fft(s, x, CLT_NONE, 0, CLT_FFT_BACKWARD));
    clt_status status;
    LOOK(s, status = clt_read(s, spectra, roots, 2 * sizeof(float) * (size_t)(length * columns)));
    bool right = true;
    for (int k = 0; k < length; k++) {
        double angle = -2 * M_PI * k / length;
        for (int i = 2 * k * columns; i < 2 * (k + 1) * columns; i += 2)
            right &= hypot(roots[i] - cos(angle), roots[i + 1] - sin(angle)) < 1e-5;
    }
    REQUIRE(right || status != CLT_OK);
}

WORKLOAD(a_convolution_on_the_generic_kernel, NO_CACHE, "fft=generic")
{
    transform_impulses(s, LONGEST, 1);
}

/* It has tables, and a set-up that makes one of them. */
WORKLOAD(a_plan_of_vkfft, NO_CACHE, "fft=vkfft")
{
    transform_impulses(s, 17, 2);
}
