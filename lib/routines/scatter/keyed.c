/* Launches the scatters by keys: kernels/scatter/in_order.cl for a CPU, and its neighbours for a GPU. */
#include "routines/scatter.h"

#include <stdio.h>

#include "routines/stand_in.h"

#define BATCH 8

/* What a core keeps in its own cache, and the least number of keys that is worth a work-item. */
#define CPU_CACHED_BYTES (512 << 10)
#define SHORTEST_PART 8192

/* What a GPU keeps in its cache beside the keys and values that stream through. Windows of twice that
 * size still pay. Beyond the most windows, reading the keys again costs more than waiting for memory. */
#define WINDOW_BYTES (16 << 20)
#define MOST_WINDOWS 16

#define GPU_PARTS_PER_UNIT 16
#define MOST_LOCAL_BYTES (40 << 10)

struct scatter {
    struct job *job;
    struct job_kernel kernel;
    struct job_array keys;
    const struct job_array *values;
    int64_t count, places;
    bool updates;
    char defines[128];
};

#define KEYS(scatter)                                                            \
    READS((scatter)->keys.buffer), PASSES(int64_t, (scatter)->keys.view.offset), \
        PASSES(int64_t, (scatter)->count)

#define VALUES(scatter)                                                                \
    READS((scatter)->values->buffer), PASSES(int64_t, (scatter)->values->view.offset), \
        PASSES(int64_t, (scatter)->values->view.axes[0].stride)

#define RESULT(scatter) WRITES((scatter)->job->output.buffer), PASSES(int32_t, (scatter)->places)

#define DELIVERY(scatter) \
    PASSES(int64_t, (scatter)->job->output.view.offset), PASSES(int32_t, (scatter)->updates)

static int limbs_of(clt_dtype dtype)
{
    return dtype == CLT_F64 ? 3 : dtype == CLT_F32 ? 2 : 1;
}

static int word_bytes(clt_dtype dtype)
{
    return dtype == CLT_F32 || clt__dtypes[dtype].size == 8 ? 8 : 4;
}

int clt__keyed_sum_bytes(clt_dtype dtype)
{
    return (2 * limbs_of(dtype) - 1) * word_bytes(dtype);
}

static int64_t local_bytes(clt_dtype dtype, int64_t places)
{
    return places * limbs_of(dtype) * word_bytes(dtype);
}

static bool fits_local_memory(const struct target *target, clt_dtype dtype, int64_t places)
{
    /* A driver may keep a little for itself. */
    int64_t room = smaller(target->device.local_memory - 256, MOST_LOCAL_BYTES);
    return local_bytes(dtype, places) <= room;
}

/* A part pays for sums of its own only if they are near at hand, and it has many more keys than places. */
int64_t clt__scatter_parts(const struct target *target, clt_dtype dtype, int64_t keys, int64_t places)
{
    int64_t per_unit = target->gpu_schedule ? fits_local_memory(target, dtype, places) * GPU_PARTS_PER_UNIT
                                            : places * 2 * clt__dtypes[dtype].size <= 2 * CPU_CACHED_BYTES;
    return larger(1,
                  smaller(per_unit * target->device.compute_units, keys / larger(4 * places, SHORTEST_PART)));
}

/* `dtype` is what the kernels compute with. */
static void choose_program(struct scatter *scatter, clt_dtype dtype, bool adds)
{
    int group = group_size(scatter->job);
    scatter->kernel = (struct job_kernel){.file = group == 1 ? "scatter/in_order.cl"
                                                  : adds     ? "scatter/sums.cl"
                                                             : "scatter/last.cl",
                                          .dtype = dtype,
                                          .width = 1,
                                          .group = group,
                                          .defines = scatter->defines};
    (void)snprintf(scatter->defines, sizeof scatter->defines,
                   "#define BATCH %d\n#define ADDS %d\n"
                   "#define FLOATING %d\n#define COMPLEX %d\n#define LIMBS %d\n",
                   BATCH, adds, has_kind(dtype, KIND_FLOAT), has_kind(dtype, KIND_COMPLEX), limbs_of(dtype));
}

static void prepare(struct scatter *scatter, struct job *job, clt_dtype dtype, bool adds)
{
    const struct view *output = &job->output.view;
    *scatter = (struct scatter){.job = job,
                                .keys = contiguous_input(job, 0),
                                .values = &job->inputs[1],
                                .count = clt__view_size(&job->inputs[0].view),
                                .places = output->axes[output->rank - 1].size};
    choose_program(scatter, dtype, adds);
}

static const struct job_kernel *entry(struct scatter *scatter, const char *name)
{
    scatter->kernel.entry = name;
    return &scatter->kernel;
}

/* Every range's core reads all the keys, which pays only if that keeps its range in its cache. */
static int64_t cpu_ranges(const struct scatter *scatter, int place_bytes)
{
    return smaller(scatter->job->target->device.compute_units,
                   divide_up(scatter->places * place_bytes, CPU_CACHED_BYTES));
}

static int64_t tiles_of(const struct scatter *scatter, int64_t count)
{
    return divide_up(count, (int64_t)BATCH * scatter->kernel.group);
}

struct windows {
    int64_t places, groups; /* in one window, and in all */
};

static struct windows windows_of(const struct scatter *scatter, int place_bytes)
{
    int64_t count = divide_up(scatter->places * place_bytes, WINDOW_BYTES);
    count = count / 2 > MOST_WINDOWS ? 1 : smaller(count, MOST_WINDOWS);
    return (struct windows){divide_up(scatter->places, count), count * tiles_of(scatter, scatter->count)};
}

static void clear(struct scatter *scatter, const char *name, struct buffer *table, int64_t bytes)
{
    LAUNCH(scatter->job, entry(scatter, name), tiles_of(scatter, bytes / 4), WRITES(table),
           PASSES(int64_t, bytes / 4));
}

/* Whether most claims are bound to lose. */
static bool is_contested(const struct scatter *scatter)
{
    return scatter->count >= 2 * scatter->places;
}

/* Sets an i32 for each place: the position of its last key plus 1, or 0. The kernels are those for u32. */
static void claim_places(struct scatter *scatter, struct buffer *claims)
{
    struct job *job = scatter->job;
    if (scatter->kernel.group == 1) {
        LAUNCH(job, entry(scatter, "last_in_order"), cpu_ranges(scatter, 4), WRITES(claims),
               PASSES(int32_t, scatter->places), KEYS(scatter));
        return;
    }
    struct windows windows = windows_of(scatter, 4);
    clear(scatter, "clear_claims", claims, scatter->places * 4);
    LAUNCH(job, entry(scatter, "claim"), windows.groups, WRITES(claims), PASSES(int32_t, windows.places),
           KEYS(scatter), PASSES(int32_t, is_contested(scatter)));
}

static void run_last_key(struct job *job)
{
    struct scatter scatter;
    prepare(&scatter, job, CLT_U32, false);
    claim_places(&scatter, job->output.buffer);
}

/* The stand-in for elements of any size. */
static void put_by_claims(struct scatter *scatter, const struct job_array *base)
{
    struct job *job = scatter->job;
    struct buffer *claims = clt__job_scratch(job, scatter->places * 4);
    choose_program(scatter, CLT_U32, false);
    scatter->kernel.generic = true;
    claim_places(scatter, claims);
    LAUNCH_SPREAD(job, move_kernel("take_claimed"), scatter->places, WRITES(job->output.buffer),
                  READS(claims), VALUES(scatter), READS(base->buffer), PASSES(int64_t, base->view.offset),
                  PASSES(int32_t, clt__stored_as(base->dtype).size), PASSES(int32_t, parts_of(base->dtype)));
}

static void run_put(struct job *job)
{
    clt_dtype dtype = job->output.dtype;
    struct job_array base = contiguous_input(job, 2);
    struct scatter scatter;
    prepare(&scatter, job, has_kind(dtype, KIND_COMPLEX) ? dtype : bits_of(dtype), false);
    struct price price = {.launches = scatter.kernel.group == 1,
                          .steps = 2 * (double)scatter.places,
                          .scratch_bytes = scatter.places * 4};
    if (scatter.kernel.dtype != CLT_U32 && clt__stands_in(job, &scatter.kernel, price)) {
        put_by_claims(&scatter, &base);
        return;
    }
    if (scatter.kernel.group == 1) {
        LAUNCH(job, entry(&scatter, "put_in_order"), cpu_ranges(&scatter, clt__dtypes[dtype].size),
               RESULT(&scatter), KEYS(&scatter), VALUES(&scatter), READS(base.buffer),
               PASSES(int64_t, base.view.offset));
        return;
    }
    int claim_bytes = clt__dtypes[dtype].size <= 4 ? 8 : 4;
    struct buffer *claims = clt__job_scratch(job, scatter.places * claim_bytes);
    clear(&scatter, "clear_claims", claims, scatter.places * claim_bytes);
    struct windows windows = windows_of(&scatter, claim_bytes);
    LAUNCH(job, entry(&scatter, "claim_for_values"), windows.groups, WRITES(claims),
           PASSES(int32_t, windows.places), KEYS(&scatter), VALUES(&scatter),
           PASSES(int32_t, is_contested(&scatter)));
    LAUNCH(job, entry(&scatter, "settle_claims"), tiles_of(&scatter, scatter.places), RESULT(&scatter),
           READS(claims), VALUES(&scatter), READS(base.buffer), PASSES(int64_t, base.view.offset));
}

static void add_in_order(struct scatter *scatter, int64_t parts)
{
    clt_dtype dtype = scatter->kernel.dtype;
    int sum_bytes = clt__dtypes[dtype].size * (has_kind(dtype, KIND_FLOAT) ? 2 : 1);
    int64_t ranges = parts == 1 ? cpu_ranges(scatter, sum_bytes) : 1;
    struct buffer *sums = clt__job_scratch(scatter->job, parts * scatter->places * sum_bytes);
    LAUNCH(scatter->job, entry(scatter, "add_in_order"), parts * ranges, RESULT(scatter), KEYS(scatter),
           VALUES(scatter), WRITES(sums), PASSES(int64_t, divide_up(scatter->count, parts)),
           PASSES(int32_t, ranges), DELIVERY(scatter));
}

static void add_in_groups(struct scatter *scatter, int64_t parts)
{
    int64_t length = divide_up(scatter->count, parts);
    struct argument table = {.size = (size_t)local_bytes(scatter->kernel.dtype, scatter->places)};
    scatter->kernel.file = "scatter/local_sums.cl";
    LAUNCH(scatter->job, entry(scatter, "add_in_group"), parts, RESULT(scatter), KEYS(scatter),
           VALUES(scatter), table, PASSES(int64_t, length), PASSES(int32_t, log2_up(length + 1)),
           DELIVERY(scatter));
}

#define TABLE(scatter, words) \
    words, PASSES(int32_t, (scatter)->places), PASSES(int32_t, log2_up((scatter)->count + 1))

static void add_everywhere(struct scatter *scatter)
{
    struct job *job = scatter->job;
    clt_dtype dtype = scatter->kernel.dtype;
    int64_t bytes = scatter->places * clt__keyed_sum_bytes(dtype) + word_bytes(dtype);
    struct buffer *words = clt__job_scratch(job, bytes);
    clear(scatter, "clear_sums", words, bytes);
    struct windows windows = windows_of(scatter, (int)larger(1, limbs_of(dtype) - 1) * word_bytes(dtype));
    bool floating = has_kind(dtype, KIND_FLOAT);
    if (floating)
        LAUNCH(job, entry(scatter, "find_shared_scale"), divide_up(tiles_of(scatter, scatter->count), 8),
               TABLE(scatter, WRITES(words)), KEYS(scatter), VALUES(scatter));
    LAUNCH(job, entry(scatter, floating ? "add_large_terms" : "add_terms"), windows.groups,
           TABLE(scatter, WRITES(words)), PASSES(int32_t, windows.places), KEYS(scatter), VALUES(scatter));
    /* Small terms are seldom so many that windows would pay. */
    if (floating)
        LAUNCH(job, entry(scatter, "add_small_terms"), tiles_of(scatter, scatter->count),
               TABLE(scatter, WRITES(words)), PASSES(int32_t, scatter->places), KEYS(scatter),
               VALUES(scatter));
    LAUNCH(job, entry(scatter, "total_sums"), divide_up(scatter->places, scatter->kernel.group),
           TABLE(scatter, READS(words)), WRITES(job->output.buffer), DELIVERY(scatter));
}

static void sum_by_keys(struct job *job, int64_t parts, bool updates)
{
    clt_dtype dtype = job->output.dtype;
    struct scatter scatter;
    prepare(&scatter, job, has_kind(dtype, KIND_FLOAT) ? dtype : bits_of(dtype), true);
    scatter.updates = updates;
    if (scatter.kernel.group == 1)
        add_in_order(&scatter, parts);
    else if (fits_local_memory(job->target, dtype, scatter.places))
        add_in_groups(&scatter, parts);
    else
        add_everywhere(&scatter);
}

static void run_keyed_sums(struct job *job)
{
    sum_by_keys(job, job->output.view.axes[0].size, false);
}

static void run_add_keyed_sums(struct job *job)
{
    sum_by_keys(job, 1, true);
}

const struct routine clt__put_routine = {.name = "put", .run = run_put};
const struct routine clt__last_key_routine = {.name = "last key", .run = run_last_key};
const struct routine clt__keyed_sums_routine = {.name = "keyed sums", .run = run_keyed_sums};
const struct routine clt__add_keyed_sums_routine = {.name = "add keyed sums", .run = run_add_keyed_sums};
