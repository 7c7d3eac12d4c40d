/* The Fourier transforms' results and arguments, on the generic kernels. tests/fft_plans.c has the kernels
 * for one length, and tests/python/test_fft.py several axes, convolution and the short-time transform. */
#include "spectra.h"

#include <stdlib.h>

#define BACKWARD CLT_FFT_BACKWARD

/* Under both schedules, since each has a shape of the generic kernel. */
#define TEST_GENERIC(name)                                                                   \
    static void name##_work(clt_scope *s);                                                   \
    TEST_LOOP(name, 2)                                                                       \
    {                                                                                        \
        clt_scope *s = OPEN_SCOPE(_i ? MODE_GPU : MODE_CPU, "fft=generic", "compile=never"); \
        name##_work(s);                                                                      \
        close_scope(s);                                                                      \
    }                                                                                        \
    static void name##_work(clt_scope *s)

TEST_GENERIC(every_short_length_is_right_and_needs_no_program_of_its_own)
{
    ASSERT_TRANSFORM(s, FFT, 131);
    uint64_t programs = clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS);
    for (int64_t length = 1; length <= 140; length++)
        for (enum transform_kind kind = 0; kind < TRANSFORM_KINDS; kind++)
            ASSERT_TRANSFORM(s, kind, length, .outer = 1 + length % 3);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), programs);
}

static int64_t random_length(uint64_t *state)
{
    static const int factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 5, 7, 8, 11, 13, 16, 31, 37, 127, 131};
    int64_t length = 1;
    for (int64_t least = (int64_t)1 << random_between(state, 0, 9); length < least;)
        length *= factors[random_between(state, 0, COUNT_OF(factors) - 1)];
    return length;
}

TEST_GENERIC(random_lengths_views_and_norms_are_right)
{
    bool has_wide = has_dtype(s, CLT_F64);
    for (uint64_t seed = first_seed(); seed < first_seed() + 150 * (uint64_t)test_scale(); seed++) {
        uint64_t state = seed;
        struct transform_case c = {.kind =
                                       (enum transform_kind)random_between(&state, 0, TRANSFORM_KINDS - 1)};
        c.length = random_length(&state);
        c.outer = random_between(&state, 1, 10);
        c.inner = random_between(&state, -8, c.length > 2000 ? 3 : 19);
        c.given = random_between(&state, 0, 1) * random_between(&state, 1, c.length + 2);
        c.layout = (enum layout)random_between(&state, 0, LAYOUTS - 1);
        c.norm = (clt_fft_norm)random_between(&state, 0, 2);
        c.wide = random_between(&state, 0, 1) && has_wide;
        assert_transform(HERE, s, c);
    }
}

TEST_GENERIC(long_lines_and_many_lines_are_right)
{
    ASSERT_TRANSFORM(s, FFT, 1 << 18);
    ASSERT_TRANSFORM(s, IRFFT, 2 * 3 * 5 * 7 * 11 * 13, .outer = 3);
    ASSERT_TRANSFORM(s, RFFT, 2 * 10007, .given = 15001, .layout = OFFSET_LAYOUT);
    ASSERT_TRANSFORM(s, IFFT, 8192, .inner = 9);
    /* A convolution takes these in several parts. */
    ASSERT_TRANSFORM(s, IFFT, 257, .outer = 4500);
}

TEST_SCOPE(an_impulse_of_a_large_prime_length_gives_every_root_of_unity)
{
    const int64_t n = 100003;
    float *impulse = calloc((size_t)n, 2 * sizeof *impulse);
    impulse[2] = 1;
    double *roots =
        read_doubles(s, clt_fft(s, clt_from_host(s, CLT_C64, CLT_DIMS(n), impulse), CLT_NONE, 0, BACKWARD));
    double worst = 0;
    for (int64_t k = 0; k < n; k++) {
        double angle = -2 * M_PI * (double)k / (double)n;
        double error = hypot(roots[2 * k] - cos(angle), roots[2 * k + 1] - sin(angle));
        worst = error <= worst ? worst : error;
        ck_assert(!isnan(worst));
    }
    ck_assert_double_le(worst, 1e-5);
    free(roots);
    free(impulse);
}

TEST_SCOPE(an_inverse_real_transform_leaves_its_input_as_it_was)
{
    clt_tensor *spectrum = VECTOR(s, CLT_C64, 6, 0, 0, 0, 0, 0);
    for (int turn = 0; turn < 2; turn++) {
        ASSERT_TENSOR(s, clt_irfft(s, spectrum, 4, -1, BACKWARD), CLT_F32, CLT_DIMS(4), 1.5, 1.5, 1.5, 1.5);
        ASSERT_VALUES(s, spectrum, 6, 0, 0, 0, 0, 0);
    }
}

TEST_SCOPE(an_inverse_real_transform_ignores_the_imaginary_parts_at_both_ends)
{
    ASSERT_VALUES(s, clt_irfft(s, VECTOR(s, CLT_C64, 4, NAN, 0, 0, 8, NAN), CLT_NONE, 0, BACKWARD), 3, -1, 3,
                  -1);
}

TEST_SCOPE(a_size_of_minus_one_keeps_the_length)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 2), 1, 2, 3, 5, 100, 100);
    clt_tensor *spectrum = clt_fftn(s, x, CLT_DIMS(2, -1), CLT_DIMS(0, 1), BACKWARD);
    ASSERT_TENSOR(s, spectrum, CLT_C64, CLT_DIMS(2, 2), 11, 0, -3, 0, -5, 0, 1, 0);
    ASSERT_VALUES(s, clt_irfftn(s, spectrum, CLT_DIMS(-1, -1), CLT_ALL_AXES, BACKWARD), 1, 2, 3, 5);
    ASSERT_SHAPE(clt_rfftn(s, x, CLT_DIMS(8), CLT_ALL_AXES, BACKWARD), CLT_DIMS(3, 5));
}

TEST_SCOPE(other_types_are_transformed_in_single_precision)
{
    static const clt_dtype dtypes[] = {CLT_BOOL, CLT_I64, CLT_F16, CLT_BF16};
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        ASSERT_TENSOR(s, clt_rfft(s, VECTOR(s, dtypes[i], 1, 1, 0, 1), CLT_NONE, 0, BACKWARD), CLT_C64,
                      CLT_DIMS(3), 3, 0, 1, 0, -1, 0);
}

TEST_SCOPE(empty_input_gives_zeros_or_nothing)
{
    clt_tensor *empty = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2));
    ASSERT_TENSOR(s, clt_irfft(s, empty, 2, 0, BACKWARD), CLT_F32, CLT_DIMS(2, 2), 0, 0, 0, 0);
    ASSERT_SHAPE(clt_fft(s, empty, 5, 1, BACKWARD), CLT_DIMS(0, 5));
    ASSERT_TENSOR(s, clt_fftn(s, VECTOR(s, CLT_F32, 3), CLT_NO_DIMS, CLT_NO_DIMS, BACKWARD), CLT_C64,
                  CLT_DIMS(1), 3, 0);
}

TEST_SCOPE(a_transform_sees_its_input_as_it_was_at_the_call)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2);
    clt_tensor *spectrum = clt_rfft(s, x, CLT_NONE, 0, BACKWARD);
    clt_fill(s, clt_select(s, x, 0, 0), 7);
    ASSERT_VALUES(s, spectrum, 3, 0, -1, 0);
}

TEST_SCOPE(frequencies_and_shifts_agree_for_odd_and_even_lengths)
{
    ASSERT_TENSOR(s, clt_fftfreq(s, CLT_AUTO, 4, 0.5), CLT_F32, CLT_DIMS(4), 0, 0.5, -1, -0.5);
    ASSERT_TENSOR(s, clt_rfftfreq(s, CLT_F16, 5, 0.1), CLT_F16, CLT_DIMS(3), 0, 2, 4);
    clt_tensor *centred = clt_fftshift(s, clt_fftfreq(s, CLT_F32, 5, 0.2), CLT_ALL_AXES);
    ASSERT_VALUES(s, centred, -2, -1, 0, 1, 2);
    ASSERT_VALUES(s, clt_ifftshift(s, centred, CLT_DIMS(-1)), 0, 1, 2, -2, -1);
}

#define ASSERT_REFUSED(call, status, part) \
    do {                                   \
        ck_assert_ptr_null(call);          \
        ASSERT_ERROR(s, status, part);     \
    } while (0)

TEST_SCOPE(bad_arguments_are_named)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 3), 0), *pair = VECTOR(s, CLT_C64, 1, 0);
    clt_tensor *row = clt_select(s, x, 0, 0), *tall = clt_matrix_transpose(s, x);
    ASSERT_REFUSED(clt_fft(s, x, -1, 0, BACKWARD), CLT_VALUE_ERROR,
                   "clt_fft: a transform needs at least 1 point");
    ASSERT_REFUSED(clt_hfft(s, pair, CLT_NONE, 0, BACKWARD), CLT_VALUE_ERROR, "clt_hfft: a transform needs");
    ASSERT_REFUSED(clt_fft(s, x, (1 << 30) + 1, 0, BACKWARD), CLT_UNSUPPORTED_ERROR, "at most 2^30 points");
    ASSERT_REFUSED(clt_ifft(s, x, 2, 2, BACKWARD), CLT_INDEX_ERROR, "axis 2");
    ASSERT_REFUSED(clt_ifft(s, x, 2, 0, (clt_fft_norm)3), CLT_VALUE_ERROR, "3 is no clt_fft_norm");
    ASSERT_REFUSED(clt_rfft(s, pair, 2, 0, BACKWARD), CLT_TYPE_ERROR, "cannot take complex64");
    ASSERT_REFUSED(clt_fftn(s, x, CLT_DIMS(2), CLT_DIMS(0, 1), BACKWARD), CLT_VALUE_ERROR,
                   "1 sizes for 2 axes");
    ASSERT_REFUSED(clt_fftn(s, x, CLT_NO_DIMS, CLT_DIMS(0, -2), BACKWARD), CLT_VALUE_ERROR, "axis");
    ASSERT_REFUSED(clt_rfftn(s, x, CLT_NO_DIMS, CLT_NO_DIMS, BACKWARD), CLT_VALUE_ERROR, "needs an axis");
    ASSERT_REFUSED(clt_fftfreq(s, CLT_I32, 4, 1), CLT_TYPE_ERROR, "int32");
    ASSERT_REFUSED(clt_rfftfreq(s, CLT_F32, 4, 0), CLT_VALUE_ERROR, "spacing");
    ASSERT_REFUSED(clt_fftconvolve(s, x, row, CLT_CONVOLVE_FULL, CLT_ALL_AXES), CLT_SHAPE_ERROR,
                   "differ in rank");
    ASSERT_REFUSED(clt_fftconvolve(s, x, tall, CLT_CONVOLVE_FULL, CLT_DIMS(0)), CLT_SHAPE_ERROR,
                   "not broadcast");
    ASSERT_REFUSED(clt_fftconvolve(s, x, tall, CLT_CONVOLVE_VALID, CLT_ALL_AXES), CLT_SHAPE_ERROR,
                   "must contain");
    ASSERT_REFUSED(clt_stft(s, x, 4, 1, NULL, false), CLT_SHAPE_ERROR,
                   "3 samples are too few for a frame of 4");
    ASSERT_REFUSED(clt_stft(s, x, 2, 0, NULL, false), CLT_VALUE_ERROR, "hop");
    ASSERT_REFUSED(clt_stft(s, x, 2, 1, row, false), CLT_SHAPE_ERROR, "window must be a vector of 1 to 2");
    ASSERT_REFUSED(clt_istft(s, x, 4, 1, NULL, false, CLT_NONE), CLT_SHAPE_ERROR, "3 frequencies");
    ASSERT_REFUSED(clt_istft(s, x, 2, 3, NULL, false, CLT_NONE), CLT_VALUE_ERROR, "leaves gaps");
}
