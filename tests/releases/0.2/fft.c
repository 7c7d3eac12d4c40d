/* Fourier transforms. */
#include "../expect.h"

int main(void)
{
    s = clt_open(NULL);
    clt_tensor *x = FLOATS(1, 2, 4, 8), *square = MATRIX(2, 1, 2, 4, 8);
    clt_tensor *whole = clt_fft(s, x, CLT_NONE, 0, CLT_FFT_BACKWARD);
    IS(whole, "complex64 4", 15, 0, -3, 6, -5, 0, -3, -6);
    IS(clt_ifft(s, x, 2, 0, CLT_FFT_FORWARD), "complex64 2", 3, 0, -1, 0);
    IS(clt_rfft(s, x, CLT_NONE, -1, CLT_FFT_ORTHO), "complex64 3", 7.5, 0, -1.5, 3, -2.5, 0);
    IS(clt_ihfft(s, x, CLT_NONE, 0, CLT_FFT_FORWARD), "complex64 3", 15, 0, -3, -6, -5, 0);
    IS(clt_irfft(s, whole, 4, 0, CLT_FFT_BACKWARD), "float32 4", 1, 2, 4, 8);
    IS(clt_hfft(s, whole, 4, 0, CLT_FFT_FORWARD), "float32 4", 1, 8, 4, 2);

    clt_tensor *plane = clt_fftn(s, square, CLT_NO_DIMS, CLT_ALL_AXES, CLT_FFT_BACKWARD);
    IS(plane, "complex64 2 2", 15, 0, -5, 0, -9, 0, 3, 0);
    IS(clt_ifftn(s, square, CLT_DIMS(1), CLT_DIMS(0), CLT_FFT_BACKWARD), "complex64 1 2", 1, 0, 2, 0);
    IS(clt_rfftn(s, square, CLT_NO_DIMS, CLT_DIMS(1), CLT_FFT_BACKWARD), "complex64 2 2", 3, 0, -1, 0, 12, 0,
       -4, 0);
    IS(clt_irfftn(s, plane, CLT_NO_DIMS, CLT_ALL_AXES, CLT_FFT_BACKWARD), "float32 2 2", 1, 2, 4, 8);

    IS(clt_fftfreq(s, CLT_AUTO, 4, 0.25), "float32 4", 0, 1, -2, -1);
    IS(clt_rfftfreq(s, CLT_F32, 4, 0.25), "float32 3", 0, 1, 2);
    IS(clt_fftshift(s, FLOATS(1, 2, 3), CLT_ALL_AXES), "float32 3", 3, 1, 2);
    IS(clt_ifftshift(s, FLOATS(1, 2, 3), CLT_ALL_AXES), "float32 3", 2, 3, 1);
    IS(clt_fftconvolve(s, x, FLOATS(1, 2), CLT_CONVOLVE_VALID, CLT_ALL_AXES), "float32 3", 4, 8, 16);

    clt_tensor *spectra = clt_stft(s, x, 2, 2, NULL, false);
    IS(spectra, "complex64 2 2", 3, 0, 12, 0, -1, 0, -4, 0);
    IS(clt_istft(s, spectra, 2, 2, NULL, false, 3), "float32 3", 1, 2, 4);
    return finish();
}
