/* The Fourier transform along one axis: its lines, and the choice of a way to transform them. Sizes and
 * settings alone decide that, since the ways round differently. */
#include "routines/fft.h"

#include <inttypes.h>

#include "graph/value.h"
#include "plan/cost.h"
#include "routines/fft/transform.h"

/* What the generic kernel takes on a GPU, for each element and each halving of the length. */
#define GENERIC_INSTRUCTIONS 100

/* A program for one length pays once the generic kernel's time is more than that of its launches. A CPU's
 * generic kernel is faster than any of those programs. */
static bool has_own_program(const struct transform *transform)
{
    const struct target *target = transform->job->target;
    enum fft_setting setting = transform->job->settings->fft;
    if (setting != FFT_AUTO)
        return setting == FFT_VKFFT;
    double instructions = (double)points_of(transform) * log2_up(transform->length) * GENERIC_INSTRUCTIONS;
    return target->gpu_schedule &&
           (target->always_tuned || clt__arithmetic_time(target, instructions) > clt__launch_time(target));
}

static void transform_whole(const struct transform *transform, bool has_program)
{
    if (!has_program || !clt__transform_by_vkfft(transform))
        clt__transform_in_passes(transform);
}

/* Real lines whose elements follow each other, as complex ones of half the length. */
static struct lines as_pairs(struct lines real)
{
    real.side.form = COMPLEX_FORM;
    real.side.stride = 2;
    real.side.length /= 2;
    real.side.period /= 2;
    return real;
}

/* Half the arithmetic and half the memory. The spectrum is untangled in the same launch if a CPU has the
 * whole line in its cache, and otherwise in one more. */
static void transform_halves(const struct transform *real, bool has_program)
{
    struct transform half = *real;
    half.length /= 2;
    if (real->inverse)
        half.to = as_pairs(real->to);
    else
        half.from = as_pairs(clt__paired_input(real));
    half.halves = !has_program && clt__takes_one_pass(&half);
    if (half.halves) {
        clt__transform_in_passes(&half);
        return;
    }
    struct lines entangled = clt__scratch_lines(real, COMPLEX_FORM, half.length);
    *(real->inverse ? &half.from : &half.to) = entangled;
    half.divisor = 1;
    if (real->inverse)
        clt__convert_spectrum(real, entangled, real->from);
    transform_whole(&half, has_program);
    if (!real->inverse)
        clt__convert_spectrum(real, real->to, entangled);
}

static void transform_lines(const struct transform *transform)
{
    const struct job *job = transform->job;
    bool has_program = has_own_program(transform);
    if (has_program && job->settings->fft == FFT_AUTO && clt__transform_rows(transform))
        return;
    /* Small work on a GPU is bound by its launches. */
    bool halving_pays = has_program || !job->target->gpu_schedule;
    if (is_real(transform) && transform->length % 2 == 0 && transform->inner == 1 && halving_pays)
        transform_halves(transform, has_program);
    else
        transform_whole(transform, has_program);
}

static struct transform transform_of(struct job *job)
{
    const struct fft *fft = job->parameters;
    struct job_array input = job->inputs[0];
    struct axis outer, inner;
    while (!(clt__merge_axes(&input.view, 0, fft->axis, &outer) &&
             clt__merge_axes(&input.view, fft->axis + 1, input.view.rank, &inner)))
        input = clt__job_copy(job, &input, input.dtype);

    int64_t parts = has_kind(input.dtype, KIND_COMPLEX) ? 2 : 1;
    enum form signal = fft->real ? REAL_FORM : COMPLEX_FORM,
              spectrum = fft->real ? HALF_SPECTRUM_FORM : COMPLEX_FORM;
    struct side from = {.offset = input.view.offset * parts,
                        .outer_stride = outer.stride * parts,
                        .stride = input.view.axes[fft->axis].stride * parts,
                        .inner_stride = inner.stride * parts,
                        .length = (uint32_t)input.view.axes[fft->axis].size,
                        .period = (uint32_t)fft->length,
                        .form = (int32_t)(parts == 1     ? REAL_FORM
                                          : fft->inverse ? spectrum
                                                         : signal)};
    struct side to = clt__dense_side(fft->inverse ? signal : spectrum, fft->length, inner.size);
    return (struct transform){.job = job,
                              .dtype = clt__dtypes[input.dtype].real,
                              .outer = outer.size,
                              .length = fft->length,
                              .inner = inner.size,
                              .from = {input.buffer, from},
                              .to = {job->output.buffer, to},
                              .inverse = fft->inverse,
                              .divisor = fft->divides ? fft->length : 1};
}

static void run(struct job *job)
{
    struct transform transform = transform_of(job);
    transform_lines(&transform);
}

static void run_each_generic_kernel(struct job *job)
{
    struct transform transform = transform_of(job);
    struct lines chirp = clt__make_chirp(&transform, transform.length);
    clt__move_lines(&transform, transform.to, chirp);
    clt__convert_spectrum(&transform, transform.to, chirp);
    clt__transform_in_passes(&transform);
}

static void describe(const struct routine_call *call, struct text *text)
{
    const struct fft *fft = (const struct fft *)call->parameters;
    int64_t lines = clt__view_size(&call->output) / call->output.axes[fft->axis].size;
    clt__append(text, "%s%s, of length %" PRId64, fft->real ? ", real" : "", fft->inverse ? ", inverse" : "",
                fft->length);
    if (lines > 1)
        clt__append(text, ", %" PRId64 " times", lines);
}

const struct routine clt__fft_routine = {.name = "fft", .run = run, .describe = describe};
const struct routine clt__warming_fft_routine = {.name = "fft", .run = run_each_generic_kernel};
