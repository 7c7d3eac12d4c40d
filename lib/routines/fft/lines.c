/* The elementwise launches around a transform, of kernels/fft/lines.cl. */
#include "routines/fft/transform.h"
#include "routines/stand_in.h"

static struct spread_kernel lines_kernel(const struct transform *transform, const char *entry)
{
    return (struct spread_kernel){"fft/lines.cl", entry, transform->dtype};
}

struct side clt__dense_side(enum form form, int64_t period, int64_t inner)
{
    int64_t parts = form == REAL_FORM ? 1 : 2, length = form == HALF_SPECTRUM_FORM ? period / 2 + 1 : period;
    return (struct side){.outer_stride = length * inner * parts,
                         .stride = inner * parts,
                         .inner_stride = parts,
                         .length = (uint32_t)length,
                         .period = (uint32_t)period,
                         .form = (int32_t)form};
}

struct lines clt__scratch_lines(const struct transform *transform, enum form form, int64_t period)
{
    struct side side = clt__dense_side(form, period, transform->inner);
    int64_t bytes = transform->outer * side.outer_stride * clt__dtypes[transform->dtype].size;
    return (struct lines){clt__job_scratch(transform->job, bytes), side};
}

void clt__move_lines(const struct transform *transform, struct lines to, struct lines from)
{
    LAUNCH_SPREAD(transform->job, lines_kernel(transform, "move_lines"),
                  transform->outer * to.side.length * transform->inner, WRITES(to.buffer), READS(from.buffer),
                  PASSES(struct side, to.side), PASSES(struct side, from.side),
                  PASSES(int64_t, transform->inner));
}

struct lines clt__paired_input(const struct transform *transform)
{
    struct lines from = transform->from;
    struct side side = from.side;
    bool is_real_signal = side.form == REAL_FORM && is_real(transform);
    bool has_pairs = is_real_signal ? side.stride == 1 && side.length % 2 == 0
                                    : side.stride == 2 && side.form != REAL_FORM;
    if (has_pairs && side.offset % 2 == 0 && side.outer_stride % 2 == 0 &&
        buffer_alignment(from.buffer) >= pair_bytes(transform))
        return from;
    enum form form = is_real(transform) ? (enum form)side.form : COMPLEX_FORM;
    struct lines copy = clt__scratch_lines(transform, form, transform->length);
    clt__move_lines(transform, copy, from);
    return copy;
}

void clt__convert_spectrum(const struct transform *transform, struct lines to, struct lines from)
{
    int64_t half = transform->length / 2;
    LAUNCH_SPREAD(transform->job, lines_kernel(transform, "convert_spectrum"),
                  transform->outer * (half / 2 + 1), WRITES(to.buffer), READS(from.buffer),
                  PASSES(struct side, to.side), PASSES(struct side, from.side),
                  PASSES(uint32_t, (uint32_t)half), PASSES(uint32_t, (uint32_t)transform->divisor));
}

struct lines clt__make_chirp(const struct transform *transform, int64_t padded)
{
    struct lines chirp = {clt__job_scratch(transform->job, padded * pair_bytes(transform)),
                          clt__dense_side(COMPLEX_FORM, padded, 1)};
    LAUNCH_SPREAD(transform->job, lines_kernel(transform, "make_chirp"), padded, WRITES(chirp.buffer),
                  PASSES(uint32_t, (uint32_t)transform->length));
    return chirp;
}
