/* Decaying turbulence in a periodic plane, by a spectral method. Small eddies merge into a few large
 * vortices.
 *
 *     cc turbulence.c -o turbulence $(pkg-config --cflags --libs cltensor)
 *     ./turbulence picture.ppm [width [time]]
 *
 * The state is the spectrum of the vorticity w, which the flow (u, v) carries along: dw/dt = -u w_x - v w_y,
 * less a viscosity that acts on the smallest scales. Derivatives are products in the spectrum, and the
 * product of two fields is taken on the grid. One step is captured and replayed, so the loop moves no data
 * between the host and the device. */
#include <cltensor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "picture.h"

#define PI 3.14159265358979323846
#define ASPECT 2       /* the plane is 2 pi high, and this many times as wide */
#define FIRST_EDDIES 9 /* the wave number at which the first flow has most energy */
#define COURANT 0.25   /* the cells that the flow crosses in a step, at its mean speed of 1 */
#define FADING 0.5     /* of the largest wave number that is kept, in a step */
#define NARROWEST 128
#define WIDEST 8192

struct plane {
    clt_dims shape;
    double step;
    clt_tensor *k2;     /* the square of each wave vector */
    clt_tensor *derive; /* four factors, which turn the spectrum of w into those of u, v, w_x and w_y */
    clt_tensor *kept;   /* the wave vectors whose products do not alias: two thirds along each axis */
    clt_tensor *fading; /* what viscosity leaves of each in a step */
};

static clt_tensor *times(clt_scope *s, clt_tensor *x, double factor)
{
    return clt_multiply(s, x, clt_float(s, factor));
}

static clt_tensor *on_grid(clt_scope *s, clt_tensor *spectrum, const struct plane *plane)
{
    return clt_irfftn(s, spectrum, plane->shape, CLT_DIMS(-2, -1), CLT_FFT_BACKWARD);
}

static clt_tensor *spectrum_of(clt_scope *s, clt_tensor *field)
{
    return clt_rfftn(s, field, CLT_NO_DIMS, CLT_ALL_AXES, CLT_FFT_BACKWARD);
}

static struct plane plane_of(clt_scope *s, int64_t height, int64_t width)
{
    double cell = 1 / (double)height, largest = (double)height / 3;
    clt_tensor *kx = clt_rfftfreq(s, CLT_F32, width, cell);
    clt_tensor *ky = clt_expand_dims(s, clt_fftfreq(s, CLT_F32, height, cell), CLT_DIMS(1));
    clt_tensor *k2 = clt_add(s, clt_square(s, kx), clt_square(s, ky));

    /* The stream function is w / k^2. Its value at k = 0 does not matter. */
    clt_tensor *stream = clt_reciprocal(s, clt_maximum(s, k2, clt_float(s, 1e-6))),
               *one = clt_ones_like(s, k2);
    clt_tensor *factors[] = {clt_multiply(s, ky, stream), clt_negative(s, clt_multiply(s, kx, stream)),
                             clt_multiply(s, kx, one), clt_multiply(s, ky, one)};
    clt_tensor *nearness = times(s, k2, 1 / (largest * largest));
    struct plane plane = {
        .shape = CLT_DIMS(height, width),
        .step = COURANT * 2 * PI * cell,
        .k2 = k2,
        .derive = clt_multiply(s, clt_stack(s, 4, factors, 0), clt_complex(s, 0, 1)),
        .kept = clt_less(s, nearness, clt_float(s, 1)),
        .fading = clt_exp(s, times(s, clt_square(s, clt_square(s, nearness)), -FADING)),
    };
    clt_eval_many(s, 3, (clt_tensor *[]){plane.derive, plane.kept, plane.fading});
    return plane;
}

/* u, v, w_x and w_y, from one call. */
static clt_tensor *fields_of(clt_scope *s, clt_tensor *vorticity, const struct plane *plane)
{
    return on_grid(s, clt_multiply(s, plane->derive, vorticity), plane);
}

/* The mean of u^2 + v^2, which only viscosity changes. */
static clt_tensor *energy_of(clt_scope *s, clt_tensor *vorticity, const struct plane *plane)
{
    clt_tensor *flow = clt_slice(s, fields_of(s, vorticity, plane), 0, 0, 2, 1);
    return times(s, clt_mean(s, clt_square(s, flow), CLT_ALL_AXES, false), 2);
}

/* Noise in a ring of wave vectors, with an energy of 1. */
static clt_tensor *first_vorticity(clt_scope *s, const struct plane *plane)
{
    clt_tensor *noise = spectrum_of(s, clt_random_normal(s, 7, 0, CLT_F32, plane->shape, 0, 1));
    clt_tensor *ratio = times(s, plane->k2, 1.0 / (FIRST_EDDIES * FIRST_EDDIES));
    clt_tensor *ring = clt_multiply(s, clt_square(s, ratio), clt_exp(s, times(s, ratio, -1.5)));
    clt_tensor *vorticity = clt_multiply(s, noise, clt_multiply(s, ring, plane->kept));
    return clt_divide(s, vorticity, clt_sqrt(s, energy_of(s, vorticity, plane)));
}

static clt_tensor *rate_of_change(clt_scope *s, clt_tensor *vorticity, const struct plane *plane)
{
    clt_tensor *fields = fields_of(s, vorticity, plane);
    clt_tensor *terms = clt_multiply(s, clt_slice(s, fields, 0, 0, 2, 1), clt_slice(s, fields, 0, 2, 4, 1));
    clt_tensor *advection = spectrum_of(s, clt_sum(s, terms, CLT_DIMS(0), false));
    return clt_where(s, plane->kept, clt_negative(s, advection), clt_float(s, 0));
}

/* A Runge-Kutta step in four stages, each of which starts again from the old state. */
static void advance(clt_scope *s, clt_tensor *vorticity, const struct plane *plane)
{
    clt_tensor *next = vorticity;
    for (int stage = 4; stage > 0; stage--)
        next = clt_add(s, vorticity, times(s, rate_of_change(s, next, plane), plane->step / stage));
    clt_assign(s, vorticity, clt_multiply(s, next, plane->fading));
}

static void report(clt_scope *s, double time, clt_tensor *vorticity, const struct plane *plane)
{
    double energy = clt_item(s, energy_of(s, vorticity, plane));
    double enstrophy =
        clt_item(s, clt_mean(s, clt_square(s, on_grid(s, vorticity, plane)), CLT_ALL_AXES, false));
    if (clt_error(s) == CLT_OK)
        printf("time %.2f: energy %.4f, enstrophy %.2f\n", time, energy, enstrophy);
}

/* Orange where the flow turns one way and blue where it turns the other, on black. */
static clt_tensor *paint(clt_scope *s, clt_tensor *field)
{
    clt_tensor *spread = clt_std(s, field, CLT_ALL_AXES, 0, false);
    clt_tensor *level = clt_expand_dims(s, clt_divide(s, field, spread), CLT_DIMS(-1));
    clt_tensor *warm = clt_from_host(s, CLT_F32, CLT_DIMS(3), (const float[]){1.0F, 0.36F, 0.1F});
    clt_tensor *hue =
        clt_where(s, clt_greater(s, level, clt_float(s, 0)), warm, clt_flip(s, warm, CLT_DIMS(0)));
    return clt_astype(s, times(s, clt_tanh(s, clt_multiply(s, clt_abs(s, level), hue)), 255), CLT_U8);
}

static uint64_t transfers(const clt_scope *s)
{
    return clt_counter(s, CLT_UPLOADS) + clt_counter(s, CLT_DOWNLOADS);
}

static void simulate(clt_scope *s, const char *path, int64_t width, double time)
{
    struct plane plane = plane_of(s, width / ASPECT, width);
    clt_tensor *vorticity = first_vorticity(s, &plane);
    report(s, 0, vorticity, &plane);

    clt_scope *first_step = clt_nest(s);
    clt_begin_capture(first_step);
    advance(first_step, vorticity, &plane);
    clt_graph *step = clt_end_capture(first_step, 0, NULL);
    clt_close(first_step);

    uint64_t before = transfers(s);
    int64_t steps = 1;
    for (; (double)steps * plane.step < time && clt_error(s) == CLT_OK; steps++)
        clt_replay(s, step);
    if (clt_wait(s) == CLT_OK)
        printf("%" PRId64 " steps, with %" PRIu64 " transfers\n", steps, transfers(s) - before);
    clt_graph_release(step);

    report(s, (double)steps * plane.step, vorticity, &plane);
    save_ppm(s, path, paint(s, on_grid(s, vorticity, &plane)));
}

int main(int argc, char **argv)
{
    char *after_width = "", *after_time = "";
    int64_t width = argc > 2 ? strtoll(argv[2], &after_width, 10) : 512;
    double time = argc > 3 ? strtod(argv[3], &after_time) : 6;
    if (argc < 2 || argc > 4 || *after_width || *after_time || width < NARROWEST || width > WIDEST ||
        width % ASPECT || !(time > 0 && time <= 1000)) {
        fprintf(
            stderr,
            "usage: turbulence picture.ppm [width [time]], with an even width from %d to %d and a time of "
            "up to 1000\n",
            NARROWEST, WIDEST);
        return 2;
    }
    clt_scope *s = clt_open(NULL);
    simulate(s, argv[1], width, time);
    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(s);
    return status != CLT_OK;
}
