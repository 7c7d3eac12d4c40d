/* The kernels of the Fourier transforms, with lanes, teams and groups that are partly empty. */
#include "watch.h"

#include "../spectra.h"

/* A GPU's pose would take a program for each length. */
static clt_scope *open_generic(struct pose pose)
{
    return OPEN_SCOPE(pose.gpu ? MODE_GPU : MODE_CPU, "fft=generic", "compile=never", "cache_dir=");
}

TEST_GENERIC(generic_transforms)
{
    (void)s;
    clt_scope *generic = open_generic(pose);
    ASSERT_TRANSFORM(generic, FFT, 8 * 3 * 7, .outer = 2);
    ASSERT_TRANSFORM(generic, IFFT, 20, .inner = 9, .given = 17);
    ASSERT_TRANSFORM(generic, IRFFT, 6, .outer = 9, .layout = REVERSED_LAYOUT);
    ASSERT_TRANSFORM(generic, RFFT, 9, .outer = 3, .layout = TRANSPOSED_LAYOUT, .wide = true);
    close_scope(generic);
}

TEST_GENERIC(real_transforms_of_a_length_with_a_large_prime_factor)
{
    ASSERT_TRANSFORM(s, RFFT, 2 * 131, .given = 201);
    ASSERT_TRANSFORM(s, IRFFT, 2 * 131);
    ASSERT_LAUNCHED(pose.gpu ? "transform_rows" : "convert_spectrum");
    if (pose.gpu) {
        ASSERT_TRANSFORM(s, IFFT, 12, .outer = 2, .inner = 5);
        ASSERT_LAUNCHED("VkFFT_main");
    }
}

TEST_GENERIC(rows_in_local_memory)
{
    ASSERT_TRANSFORM(s, RFFT, 2 * 84, .outer = 11, .given = 100);
    ASSERT_TRANSFORM(s, IRFFT, 2 * 32, .outer = 17);
    ASSERT_LAUNCHED(pose.gpu ? "transform_rows" : "transform_pass");
}
