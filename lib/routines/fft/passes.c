/* Any transform, by the generic kernel of kernels/fft/pass.cl: a launch for each radix of its length. A
 * length with a large prime factor becomes a convolution of a longer one, by Bluestein's algorithm. */
#include "routines/fft/transform.h"

/* A CPU's column of this many rows, each a cache line, fills half a megabyte. A GPU's is in private memory.
 */
#define CPU_RADIX 8192
#define GPU_RADIX 16

/* A prime radix takes time in proportion to itself. Up to here, that is less than a convolution takes. */
#define CPU_PRIME 127
#define GPU_PRIME 31

#define CACHE_LINE 64

/* The elements that a core transforms in the time of a launch. */
#define POINTS_PER_LAUNCH 1024

/* A convolution takes the lines in parts, to bound its scratch memory: at least this much at a time. */
#define PART_BYTES (4 << 20)
#define MOST_PARTS 64

/* kernels/fft/pass.cl mirrors this. */
struct pass {
    struct side from, to;
    int64_t columns, inner, run;
    uint32_t radix, per_line, done, divisor;
    int32_t halves;
};

/* What the elements are multiplied by: the conjugates of one as they are read, the other as they are written.
 * Either may be NULL. */
struct factors {
    struct buffer *before, *after;
};

static int lanes_of(const struct transform *transform)
{
    return transform->job->target->gpu_schedule ? 1 : CACHE_LINE / pair_bytes(transform);
}

/* Where a CPU has too few lines to fill its lanes, a second pass pays: it cuts each into many columns. */
static bool choose_passes(const struct transform *transform, struct radices *radices)
{
    if (transform->job->target->gpu_schedule)
        return clt__choose_radices(transform->length, GPU_RADIX, GPU_PRIME, radices);
    int64_t filling = larger(points_of(transform) / lanes_of(transform), POINTS_PER_LAUNCH);
    return clt__choose_radices(transform->length, smaller(filling, CPU_RADIX), CPU_PRIME, radices);
}

bool clt__takes_one_pass(const struct transform *transform)
{
    struct radices radices;
    return choose_passes(transform, &radices) && radices.count == 1;
}

static void launch_pass(const struct transform *transform, struct pass pass, struct buffer *to,
                        struct buffer *from, struct factors factors)
{
    struct job *job = transform->job;
    bool gpu = job->target->gpu_schedule;
    struct job_kernel kernel = {.file = "fft/pass.cl",
                                .entry = "transform_pass",
                                .dtype = transform->dtype,
                                .width = lanes_of(transform),
                                .group = gpu ? (int)smaller(64, job->largest_group) : 1,
                                .defines = gpu ? DEFINE_AS(LARGEST_PRIME, GPU_PRIME)
                                               : DEFINE_AS(LARGEST_PRIME, CPU_PRIME),
                                .generic = true,
                                .idles_on_zeros = true};
    int64_t room_bytes = 0;
    pass.run = 1;
    if (!gpu) {
        int64_t workers = smaller(4 * (int64_t)job->target->device.compute_units,
                                  divide_up(points_of(transform), 16 * (int64_t)POINTS_PER_LAUNCH));
        pass.run = divide_up(pass.columns, workers * kernel.width) * kernel.width;
        int64_t row_bytes = CACHE_LINE + pair_bytes(transform) + (int64_t)sizeof(uint32_t);
        room_bytes = divide_up((pass.radix + 1) * row_bytes, CACHE_LINE) * CACHE_LINE;
    }
    int64_t groups = divide_up(pass.columns, pass.run * kernel.group);
    struct buffer *rooms = gpu ? NULL : clt__job_scratch(job, groups * room_bytes);
    LAUNCH(job, &kernel, groups, WRITES(to), READS(from), READS(factors.before), READS(factors.after),
           WRITES(rooms), PASSES(int64_t, room_bytes), PASSES(struct pass, pass));
}

/* The forward transform. The last pass can work in place, so the one before it writes to the result if that
 * has room. Earlier ones take turns with scratch memory. */
static void run_passes(const struct transform *transform, const struct radices *radices,
                       struct factors factors)
{
    struct lines from = transform->from, between[2] = {transform->to, {0}};
    between[0].side.conjugates = false;
    if (radices->count > 1 &&
        (between[0].side.form != COMPLEX_FORM || between[0].side.length < transform->length))
        between[0] = clt__scratch_lines(transform, COMPLEX_FORM, transform->length);
    if (radices->count > 2)
        between[1] = clt__scratch_lines(transform, COMPLEX_FORM, transform->length);

    uint32_t done = 1;
    for (int i = 0; i < radices->count; done *= radices->at[i++]) {
        bool is_last = i + 1 == radices->count;
        struct lines to = is_last ? transform->to : between[(radices->count - i) % 2];
        struct pass pass = {.from = from.side,
                            .to = to.side,
                            .columns = points_of(transform) / radices->at[i],
                            .inner = transform->inner,
                            .radix = radices->at[i],
                            .per_line = (uint32_t)(transform->length / radices->at[i]),
                            .done = done,
                            .divisor = is_last ? (uint32_t)transform->divisor : 1,
                            .halves = transform->halves};
        launch_pass(transform, pass, to.buffer, from.buffer,
                    (struct factors){i == 0 ? factors.before : NULL, is_last ? factors.after : NULL});
        from = to;
    }
}

static void run_smooth(const struct transform *transform, struct factors factors)
{
    struct radices radices;
    choose_passes(transform, &radices);
    run_passes(transform, &radices, factors);
}

struct filter clt__make_filter(const struct transform *transform, int64_t padded)
{
    struct transform line = {transform->job, transform->dtype, .outer = 1, .length = padded, .inner = 1};
    line.divisor = padded;
    line.from = clt__make_chirp(transform, padded);
    line.to = clt__scratch_lines(&line, COMPLEX_FORM, padded);
    run_smooth(&line, (struct factors){0});
    return (struct filter){line.from.buffer, line.to.buffer};
}

/* With the chirp b, the transform of x is conj(b) times the convolution of x conj(b) with b. The inverse
 * transform of that convolution is a forward one between two conjugations. */
static void convolve_part(struct transform part, int64_t padded, struct filter filter)
{
    struct transform there = part, back = part;
    there.length = back.length = padded;
    there.divisor = 1;
    there.to = back.from = clt__scratch_lines(&part, COMPLEX_FORM, padded);
    there.to.side.conjugates = true;
    back.to.side.conjugates = !back.to.side.conjugates;
    run_smooth(&there, (struct factors){filter.chirp, filter.spectrum});
    run_smooth(&back, (struct factors){NULL, filter.chirp});
}

static void convolve(const struct transform *transform)
{
    struct job *job = transform->job;
    int64_t padded = clt__smooth_length(2 * transform->length - 1);
    struct filter filter = clt__make_filter(transform, padded);
    int64_t part_bytes = (int64_t)PART_BYTES * job->target->device.compute_units;
    int64_t count = larger(part_bytes / pair_bytes(transform) / padded / transform->inner,
                           divide_up(transform->outer, MOST_PARTS));
    for (int64_t first = 0; first < transform->outer; first += count) {
        struct transform part = *transform;
        part.outer = smaller(count, transform->outer - first);
        part.from.side.offset += first * part.from.side.outer_stride;
        part.to.side.offset += first * part.to.side.outer_stride;
        size_t mark = clt__job_mark(job);
        convolve_part(part, padded, filter);
        clt__job_free_since(job, mark);
    }
}

void clt__transform_in_passes(const struct transform *transform)
{
    struct transform forward = *transform;
    forward.from.side.conjugates = forward.to.side.conjugates = transform->inverse;
    struct radices radices;
    if (choose_passes(&forward, &radices))
        run_passes(&forward, &radices, (struct factors){0});
    else
        convolve(&forward);
}
