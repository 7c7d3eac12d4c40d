/* Rows that fit a GPU's local memory, by kernels/fft/rows.cl.
 *
 * VkFFT is only fast on real rows if it transforms two as one, which carries each row's rounding errors and
 * NaNs into its neighbour. This kernel has a program for each length too, but none for each count of rows. */
#include <stdio.h>

#include "routines/fft.h"
#include "routines/fft/transform.h"

/* Those of kernels/fft/butterflies.cl. */
#define LARGEST_RADIX 16
#define LARGEST_PRIME 13

/* A team of fewer work-items would use only a part of each sector of memory that it reads. */
#define SMALLEST_TEAM 4

#define WARP 32
#define USUAL_GROUP 128
#define LARGEST_GROUP 512

/* kernels/fft/rows.cl mirrors this. */
enum way {
    PAIRS,
    HALVES,
    ANY_FORM,
    CHIRP
};

struct shape {
    enum way way;
    int64_t length; /* of what is transformed in local memory */
    struct radices radices;
    int64_t team, held, rows;
};

/* The team is the smallest in which no work-item holds more elements than the largest radix allowed. */
static bool choose_stages(struct shape *shape, enum way way, int64_t length)
{
    *shape = (struct shape){way, length, .team = 1};
    uint32_t *radices = shape->radices.at;
    int64_t most_held = smaller(larger(length / SMALLEST_TEAM, 2), LARGEST_RADIX);
    if (!clt__choose_radices(length, most_held, LARGEST_PRIME, &shape->radices))
        return false;
    for (int i = 0; i < shape->radices.count; i++)
        shape->team = larger(shape->team, divide_up(length / radices[i], larger(most_held / radices[i], 1)));
    for (int i = 0; i < shape->radices.count; i++) {
        uint32_t radix = radices[i];
        shape->held = larger(shape->held, divide_up(length / radix, shape->team) * radix);
        /* An odd first radix needs no padding in local memory. */
        if (radix % 2 && radices[0] % 2 == 0) {
            radices[i] = radices[0];
            radices[0] = radix;
        }
    }
    return true;
}

static double busy_share(int64_t group)
{
    return (double)group / (double)(divide_up(group, WARP) * WARP);
}

/* A group of the usual size, or of up to twice that if fewer of its lanes idle. 0 if no row fits. */
static int64_t choose_rows(const struct transform *transform, const struct shape *shape)
{
    const struct job *job = transform->job;
    int64_t first = shape->radices.at[0],
            pitch = (shape->length + (first % 2 ? 0 : shape->length / first)) | 1;
    int64_t most = smaller(smaller(job->largest_group, LARGEST_GROUP) / shape->team,
                           job->target->device.local_memory / (pitch * pair_bytes(transform)));
    int64_t best = smaller(larger(USUAL_GROUP / shape->team, 1), most);
    for (int64_t rows = best + 1; rows <= most && rows * shape->team <= 2 * (int64_t)USUAL_GROUP; rows++)
        if (busy_share(rows * shape->team) > busy_share(best * shape->team))
            best = rows;
    return best;
}

static bool choose_shape(const struct transform *transform, struct shape *shape)
{
    int64_t length = transform->length;
    bool is_complex = transform->from.side.form == COMPLEX_FORM;
    bool smooth = is_real(transform) && length % 2 == 0 && length > 2
                      ? choose_stages(shape, HALVES, length / 2)
                      : choose_stages(shape, is_complex ? PAIRS : ANY_FORM, length);
    if (!smooth)
        choose_stages(shape, CHIRP, clt__round_length(2 * length));
    shape->rows = choose_rows(transform, shape);
    return shape->rows > 0;
}

struct defines {
    char text[512];
};

static struct defines defines_of(const struct transform *transform, const struct shape *shape)
{
    struct defines defines;
    int used = snprintf(defines.text, sizeof defines.text,
                        "#define WAY %d\n#define FROM_FORM %d\n#define TO_FORM %d\n#define INVERSE %d\n"
                        "#define LENGTH %d\n#define TEAM %d\n#define HELD %d\n#define ROWS %d\n"
                        "#define FIRST_RADIX %u\n#define STAGES",
                        (int)shape->way, transform->from.side.form, transform->to.side.form,
                        transform->inverse, (int)shape->length, (int)shape->team, (int)shape->held,
                        (int)shape->rows, shape->radices.at[0]);
    uint32_t done = 1;
    for (int i = 0; i < shape->radices.count; done *= shape->radices.at[i++])
        used += snprintf(defines.text + used, sizeof defines.text - (size_t)used, " STAGE(%u, %u)",
                         shape->radices.at[i], done);
    return defines;
}

bool clt__transform_rows(const struct transform *transform)
{
    struct shape shape;
    if (transform->inner > 1 || transform->length == 1 ||
        buffer_alignment(transform->to.buffer) < pair_bytes(transform) || !choose_shape(transform, &shape))
        return false;
    struct defines defines = defines_of(transform, &shape);
    struct job_kernel kernel = {.file = "fft/rows.cl",
                                .entry = "transform_rows",
                                .dtype = transform->dtype,
                                .width = 1,
                                .group = (int)(shape.team * shape.rows),
                                .defines = defines.text};
    if (!clt__job_builds(transform->job, &kernel))
        return false;
    struct lines from =
        shape.way == PAIRS || shape.way == HALVES ? clt__paired_input(transform) : transform->from;
    struct filter filter =
        shape.way == CHIRP ? clt__make_filter(transform, shape.length) : (struct filter){0};
    LAUNCH(transform->job, &kernel, divide_up(transform->outer, shape.rows), WRITES(transform->to.buffer),
           READS(from.buffer), READS(filter.chirp), READS(filter.spectrum),
           PASSES(struct side, transform->to.side), PASSES(struct side, from.side),
           PASSES(int64_t, transform->outer), PASSES(uint32_t, (uint32_t)transform->divisor));
    return true;
}
