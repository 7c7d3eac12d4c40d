/* The definition of the Fourier transforms. */
#include "spectra.h"

#include <complex.h>
#include <float.h>
#include <stdlib.h>

#include "base/numbers.h"

/* The terms that one comparison may add up, and the fewest elements that it looks at. */
#define MOST_TERMS 2000000
#define FEWEST_ELEMENTS 24

typedef long double complex number;

static number number_of(long double re, long double im)
{
    return re + im * I;
}

static clt_tensor *laid_out(clt_scope *s, const struct transform_case *c, clt_dtype dtype,
                            const double *values, int parts)
{
    int64_t size = c->outer * c->given * c->inner;
    clt_dims strides = CLT_DIMS(c->given * c->inner, c->inner, 1);
    int64_t offset = c->layout == OFFSET_LAYOUT;
    if (c->layout == TRANSPOSED_LAYOUT)
        strides = CLT_DIMS(1, c->outer, c->outer * c->given);
    if (c->layout == REVERSED_LAYOUT) {
        strides = CLT_DIMS(2 * c->given * c->inner, -2 * c->inner, 1);
        offset = 2 * (c->given - 1) * c->inner;
    }
    int64_t stored = c->layout == REVERSED_LAYOUT ? 2 * size - c->inner : size + offset;
    double *storage = calloc((size_t)(stored * parts) + 1, sizeof *storage);
    for (int64_t i = 0; i < stored * parts; i++)
        storage[i] = NAN;
    for (int64_t i = 0; i < size * parts; i++) {
        int64_t row = i / parts / c->inner;
        int64_t at = offset + row / c->given * strides.at[0] + row % c->given * strides.at[1] +
                     i / parts % c->inner * strides.at[2];
        storage[at * parts + i % parts] = values[i];
    }
    clt_tensor *whole = tensor_of(s, dtype, CLT_DIMS(stored), (size_t)(stored * parts), storage);
    free(storage);
    return clt_as_strided(s, whole, CLT_DIMS(c->outer, c->given, c->inner), strides, offset);
}

/* Element j of a line of the whole input, with its padding and its mirrored half. */
static number term_of(const struct transform_case *c, const double *values, int parts, int64_t line,
                      int64_t j)
{
    bool mirrored = c->kind == IRFFT && 2 * j > c->length;
    j = mirrored ? c->length - j : j;
    if (j >= c->given)
        return 0;
    const double *at = values + ((line / c->inner * c->given + j) * c->inner + line % c->inner) * parts;
    return number_of(at[0], parts == 1 ? 0 : mirrored ? -at[1] : at[1]);
}

static number *roots_of(int64_t length, bool inverse)
{
    number *roots = malloc((size_t)length * sizeof *roots);
    for (int64_t t = 0; t < length; t++) {
        long double angle = (inverse ? 2 : -2) * acosl(-1) * (long double)t / (long double)length;
        roots[t] = number_of(cosl(angle), sinl(angle));
    }
    return roots;
}

static void compare(struct place place, const struct transform_case *c, const double *values, int parts,
                    const double *results)
{
    bool inverse = c->kind == IFFT || c->kind == IRFFT;
    int64_t n = c->length, kept = c->kind == RFFT ? n / 2 + 1 : n, size = c->outer * kept * c->inner;
    long double scale = c->norm == CLT_FFT_ORTHO                   ? 1 / sqrtl((long double)n)
                        : inverse == (c->norm == CLT_FFT_BACKWARD) ? 1 / (long double)n
                                                                   : 1;
    long double usual = scale * sqrtl((long double)smaller(n, c->kind == IRFFT ? 2 * c->given : c->given));
    long double bound = usual * (8 + 2 * log2_up(n)) * (c->wide ? DBL_EPSILON : FLT_EPSILON);
    number *roots = roots_of(n, inverse);
    int64_t step = size / larger(MOST_TERMS / n, FEWEST_ELEMENTS) | 1;
    for (int64_t i = 0; i < size; i++) {
        number result = c->kind == IRFFT ? results[i] : number_of(results[2 * i], results[2 * i + 1]),
               sum = 0;
        bool is_summed = i % step == 0 || i == size - 1;
        int64_t k = i / c->inner % kept, line = i / c->inner / kept * c->inner + i % c->inner;
        for (int64_t j = 0, t = 0; is_summed && j < n; j++, t = t + k < n ? t + k : t + k - n)
            sum += term_of(c, values, parts, line, j) * roots[t];
        sum = scale * (c->kind == IRFFT ? creall(sum) : sum);
        if (!(cabsl(result - sum) <= (is_summed ? bound : 8 * usual)))
            ck_abort_msg(
                "%s:%d: kind %d of length %ld on (%ld, %ld, %ld), layout %d, norm %d, %s: line %ld has "
                "%.17Lg%+.17Lgi at %ld, not %.17Lg%+.17Lgi",
                place.file, place.line, c->kind, (long)n, (long)c->outer, (long)c->given, (long)c->inner,
                c->layout, c->norm, c->wide ? "f64" : "f32", (long)line, creall(result), cimagl(result),
                (long)k, creall(sum), cimagl(sum));
    }
    free(roots);
}

void assert_transform(struct place place, clt_scope *scope, struct transform_case c)
{
    static clt_tensor *(*const functions[])(clt_scope *, clt_tensor *, int64_t, int, clt_fft_norm) = {
        [FFT] = clt_fft, [IFFT] = clt_ifft, [RFFT] = clt_rfft, [IRFFT] = clt_irfft, [FFT_OF_REALS] = clt_fft};
    c.outer = larger(c.outer, 1);
    c.inner = larger(c.inner, 1);
    c.given = c.given ? c.given : c.kind == IRFFT ? c.length / 2 + 1 : c.length;
    int parts = c.kind == RFFT || c.kind == FFT_OF_REALS ? 1 : 2;
    clt_dtype real = c.wide ? CLT_F64 : CLT_F32, pair = c.wide ? CLT_C128 : CLT_C64;
    int64_t count = c.outer * c.given * c.inner * parts;
    double *values = calloc((size_t)count, sizeof *values);
    uint64_t state = (uint64_t)count;
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)random_between(&state, -(1 << 23), 1 << 23) / (1 << 23);

    clt_scope *s = clt_nest(scope);
    clt_tensor *x = laid_out(s, &c, parts == 1 ? real : pair, values, parts);
    clt_tensor *result = functions[c.kind](s, x, c.length, 1, c.norm);
    ASSERT_OK(s);
    ck_assert_int_eq(clt_dtype_of(result), c.kind == IRFFT ? real : pair);
    assert_dims(place, clt_shape_of(result),
                CLT_DIMS(c.outer, c.kind == RFFT ? c.length / 2 + 1 : c.length, c.inner));
    double *results = read_doubles(s, result);
    compare(place, &c, values, parts, results);
    free(results);
    free(values);
    clt_close(s);
}
