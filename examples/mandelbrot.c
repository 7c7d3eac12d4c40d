/* A part of the Mandelbrot set, from the first iteration to the last pixel in whole-array calls.
 *
 *     cc mandelbrot.c -o mandelbrot $(pkg-config --cflags --libs cltensor)
 *     ./mandelbrot picture.ppm [width]
 *
 * Ten iterations fuse into one kernel, and so does nearly all of the painting. */
#include <cltensor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "picture.h"

#define CENTRE_REAL (-0.77655)
#define CENTRE_IMAGINARY 0.13655
#define SPAN 0.0048
#define ASPECT 3
#define SAMPLES 2 /* along each side of a pixel */
#define ITERATIONS 1000
#define ITERATIONS_PER_KERNEL 10
#define ESCAPE 100.0
#define WIDEST 8192

struct orbits {
    clt_tensor *z, *slope, *steps; /* the slope is dz/dc */
};

static clt_tensor *times(clt_scope *s, clt_tensor *x, double factor)
{
    return clt_multiply(s, x, clt_float(s, factor));
}

static clt_tensor *plane(clt_scope *s, int64_t rows, int64_t columns)
{
    double right = SPAN / 2, up = right * (double)rows / (double)columns;
    clt_tensor *x = clt_linspace(s, CLT_F32, CENTRE_REAL - right, CENTRE_REAL + right, columns, false);
    clt_tensor *y = clt_linspace(s, CLT_F32, CENTRE_IMAGINARY + up, CENTRE_IMAGINARY - up, rows, false);
    return clt_add(s, x, clt_multiply(s, clt_expand_dims(s, y, CLT_DIMS(1)), clt_complex(s, 0, 1)));
}

static clt_tensor *is_near(clt_scope *s, clt_tensor *z)
{
    clt_tensor *square = clt_add(s, clt_square(s, clt_real(s, z)), clt_square(s, clt_imag(s, z)));
    return clt_less(s, square, clt_float(s, ESCAPE * ESCAPE));
}

/* z = z^2 + c, until z escapes. */
static struct orbits iterate(clt_scope *s, clt_tensor *c)
{
    clt_tensor *z = c, *slope = clt_ones_like(s, c), *steps = clt_zeros(s, CLT_F32, clt_shape_of(c));
    for (int i = 1; i <= ITERATIONS; i++) {
        clt_tensor *near = is_near(s, z);
        slope =
            clt_where(s, near, clt_add(s, clt_multiply(s, clt_add(s, z, z), slope), clt_float(s, 1)), slope);
        z = clt_where(s, near, clt_add(s, clt_square(s, z), c), z);
        steps = clt_add(s, steps, near);
        clt_tensor *state[] = {c, z, slope, steps};
        clt_clear_except(s, 4, state);
        if (i % ITERATIONS_PER_KERNEL == 0)
            clt_eval_many(s, 4, state);
    }
    return (struct orbits){z, slope, steps};
}

/* Red, green and blue from 0 to 1, on a new last axis. The hue tells when a point escapes, the brightness how
 * far it is from the set, and the relief which way that distance grows. */
static clt_tensor *paint(clt_scope *s, struct orbits orbits, double pixel)
{
    clt_tensor *radius = clt_abs(s, orbits.z), *potential = clt_log(s, radius);
    clt_tensor *time = clt_subtract(s, orbits.steps, clt_log2(s, potential));
    clt_tensor *phases = clt_from_host(s, CLT_F32, CLT_DIMS(3), (const float[]){3.6F, 4.2F, 4.9F});
    clt_tensor *angle = clt_expand_dims(s, times(s, clt_log(s, time), 3.2), CLT_DIMS(-1));
    clt_tensor *hue = clt_add(s, times(s, clt_cos(s, clt_add(s, angle, phases)), 0.45), clt_float(s, 0.55));

    clt_tensor *distance = clt_divide(s, clt_multiply(s, radius, potential), clt_abs(s, orbits.slope));
    clt_tensor *normal = clt_sign(s, clt_divide(s, orbits.z, orbits.slope));
    clt_tensor *relief = clt_real(s, clt_multiply(s, normal, clt_complex(s, 0.16, -0.16)));
    clt_tensor *light = clt_multiply(s, clt_sqrt(s, clt_tanh(s, times(s, distance, 8 / pixel))),
                                     clt_add(s, relief, clt_float(s, 0.85)));

    /* Close to the set, the slope overflows. */
    clt_tensor *lit = clt_logical_and(s, clt_logical_not(s, is_near(s, orbits.z)), clt_isfinite(s, light));
    clt_tensor *colour = clt_multiply(s, hue, clt_expand_dims(s, light, CLT_DIMS(-1)));
    return clt_where(s, clt_expand_dims(s, lit, CLT_DIMS(-1)), colour, clt_float(s, 0));
}

static clt_tensor *render(clt_scope *s, int64_t height, int64_t width)
{
    struct orbits orbits = iterate(s, plane(s, SAMPLES * height, SAMPLES * width));
    clt_tensor *samples = paint(s, orbits, SPAN / (double)width);
    samples = clt_reshape(s, samples, CLT_DIMS(height, SAMPLES, width, SAMPLES, 3));
    return clt_astype(s, times(s, clt_mean(s, samples, CLT_DIMS(1, 3), false), 255), CLT_U8);
}

int main(int argc, char **argv)
{
    char *rest = "";
    int64_t width = argc > 2 ? strtoll(argv[2], &rest, 10) : 1200;
    if (argc < 2 || argc > 3 || *rest || width < ASPECT || width > WIDEST) {
        fprintf(stderr, "usage: mandelbrot picture.ppm [width], with a width from %d to %d\n", ASPECT,
                WIDEST);
        return 2;
    }
    clt_scope *s = clt_open(NULL);
    save_ppm(s, argv[1], render(s, width / ASPECT, width));

    clt_status status = clt_error(s);
    if (status == CLT_OK)
        printf("%s: %d iterations in %" PRIu64 " launches\n", argv[1], ITERATIONS,
               clt_counter(s, CLT_LAUNCHES));
    else
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(s);
    return status != CLT_OK;
}
