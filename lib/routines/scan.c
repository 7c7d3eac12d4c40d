/* Chooses and launches the kernels of a scan, which are in kernels/scan/.
 *
 * A scan that is too long for one task takes the totals of its parts, scans those, and starts each part from
 * what precedes it. The parts depend on the shape and the device alone, so every run adds in the same order.
 */
#include "routines/scan.h"

#include <stdio.h>

#include "routines/shapes.h"

enum {
    LONGEST_FLOAT_CHUNK = 16384, /* 32 of the stretches of lines.cl */
    SHORT_LINE = 8,              /* as in lines.cl */
    SHORTEST_GPU_CHUNK = 64,
    GPU_LINES_PER_UNIT = 256, /* with fewer, filling the device pays for a second pass */
    CPU_STRIP = 256,          /* columns walked together, from NARROWEST_STRIP on */
    NARROWEST_STRIP = 8,
    TILE_BYTES = 15 * 1024,
    ONE_PASS_TILE_BYTES = 32 * 1024,
    ONE_PASS_GROUP = 256,
    MOST_ITEMS = 31
};

/* A scan with its data. */
struct work {
    struct scan scan;
    clt_dtype source, dtype;
    struct buffer *input, *output;
    int64_t offset;
};

struct scan_kernel {
    struct job_kernel kernel;
    char defines[128];
};

static int64_t total_bytes(const struct work *work)
{
    return clt__dtypes[clt__dtypes[work->dtype].computed].size;
}

/* `name` is defined as `value` for the file. Signed and unsigned results have the same bits. */
static void choose_program(struct scan_kernel *chosen, const struct work *work, const char *file, int group,
                           const char *name, int value)
{
    bool integer = has_kind(work->dtype, KIND_INTEGER);
    clt_dtype dtype = integer ? bits_of(work->dtype) : work->dtype;
    bool widens = integer && bits_of(work->source) != dtype;
    snprintf(chosen->defines, sizeof chosen->defines,
             "#define PRODUCT %d\n#define COMPLEX %d\n#define %s %d\n%s%s\n", work->scan.product,
             has_kind(dtype, KIND_COMPLEX), name, value, widens ? "#define SOURCE " : "",
             widens ? clt__dtypes[work->source].stored_as : "");
    chosen->kernel = (struct job_kernel){
        .file = file, .dtype = dtype, .width = 1, .group = group, .defines = chosen->defines};
}

static const struct job_kernel *entry(struct scan_kernel *chosen, const char *name)
{
    chosen->kernel.entry = name;
    return &chosen->kernel;
}

static struct buffer *new_totals(struct job *job, const struct work *work, int64_t parts)
{
    return clt__job_scratch(job, work->scan.outer * parts * work->scan.inner * total_bytes(work));
}

/* Each level is many times shorter than the one before it. */
// NOLINTBEGIN(misc-no-recursion)
static struct buffer *scan_totals(struct job *job, const struct work *work, int64_t parts,
                                  struct buffer *totals)
{
    struct scan scan = {work->scan.outer, parts, work->scan.inner, work->scan.product, false};
    struct buffer *scanned = new_totals(job, work, parts);
    clt__scan_buffer(job, scan, clt__dtypes[work->dtype].computed, totals, scanned);
    return scanned;
}

static int64_t chunk_length(const struct job *job, const struct work *work, int64_t lines)
{
    bool gpu = group_size(job) > 1;
    int64_t wanted = (int64_t)job->target->device.compute_units * (gpu ? GPU_LINES_PER_UNIT : 2);
    int64_t length = work->scan.length;
    if (lines < wanted)
        length = larger(divide_up(length, divide_up(4 * wanted, lines)),
                        gpu ? SHORTEST_GPU_CHUNK : LONGEST_FLOAT_CHUNK);
    return has_kind(work->dtype, KIND_INEXACT) ? smaller(length, LONGEST_FLOAT_CHUNK) : length;
}

static void scan_by_lines(struct job *job, const struct work *work)
{
    struct scan scan = work->scan;
    int group = group_size(job), strip = group == 1 && scan.inner >= NARROWEST_STRIP ? CPU_STRIP : 1;
    int64_t lines = scan.outer * divide_up(scan.inner, strip), chunk = chunk_length(job, work, lines);
    int64_t chunks = divide_up(scan.length, chunk), tasks = lines * chunks;
    int64_t batch = group == 1 ? divide_up(tasks, cpu_workers(job)) : 1;
    int64_t groups = divide_up(tasks, batch * group);

    struct scan_kernel chosen;
    choose_program(&chosen, work, "scan/lines.cl", group, "STRIP", strip);
    if (group > 1 && scan.length <= SHORT_LINE) {
        LAUNCH(job, entry(&chosen, "scan_short_lines"), groups, READS(work->input),
               PASSES(int64_t, work->offset), WRITES(work->output), PASSES(int64_t, scan.outer),
               PASSES(int32_t, scan.length), PASSES(int64_t, scan.inner), PASSES(int32_t, scan.initial));
        return;
    }
    struct buffer *totals = NULL;
    if (chunks > 1) {
        totals = new_totals(job, work, chunks);
        LAUNCH(job, entry(&chosen, "total_lines"), groups, READS(work->input), PASSES(int64_t, work->offset),
               WRITES(totals), PASSES(int64_t, scan.outer), PASSES(int64_t, scan.length),
               PASSES(int64_t, scan.inner), PASSES(int64_t, chunk), PASSES(int64_t, chunks),
               PASSES(int64_t, batch));
        totals = scan_totals(job, work, chunks, totals);
    }
    LAUNCH(job, entry(&chosen, "scan_lines"), groups, READS(work->input), PASSES(int64_t, work->offset),
           WRITES(work->output), READS(totals), PASSES(int64_t, scan.outer), PASSES(int64_t, scan.length),
           PASSES(int64_t, scan.inner), PASSES(int64_t, chunk), PASSES(int64_t, chunks),
           PASSES(int64_t, batch), PASSES(int32_t, scan.initial));
}

/* The largest odd number of elements for each work-item in a tile of at most `bytes`. */
static int items_in(const struct work *work, int group, int64_t bytes)
{
    return (int)(smaller(bytes / group / total_bytes(work), MOST_ITEMS) - 1) | 1;
}

static void scan_in_one_pass(struct job *job, const struct work *work)
{
    struct scan scan = work->scan;
    int items = items_in(work, ONE_PASS_GROUP, ONE_PASS_TILE_BYTES);
    int64_t tiles = divide_up(scan.length, (int64_t)ONE_PASS_GROUP * items), groups = scan.outer * tiles;
    int64_t levels = larger(divide_up(log2_up(tiles), 5), 1);
    int64_t words = levels * groups * total_bytes(work) / 4;
    struct buffer *nodes = clt__job_scratch(job, words * 8);

    struct scan_kernel chosen;
    choose_program(&chosen, work, "scan/nvidia.cl", ONE_PASS_GROUP, "ITEMS", items);
    LAUNCH(job, entry(&chosen, "clear_nodes"), divide_up(words, ONE_PASS_GROUP), WRITES(nodes),
           PASSES(int64_t, words));
    LAUNCH(job, entry(&chosen, "scan_in_one_pass"), groups, READS(work->input), PASSES(int64_t, work->offset),
           WRITES(work->output), WRITES(nodes), PASSES(int64_t, scan.length), PASSES(uint32_t, tiles),
           PASSES(uint32_t, levels), PASSES(int32_t, scan.initial));
}

static void scan_by_tiles(struct job *job, const struct work *work)
{
    struct scan scan = work->scan;
    int group = group_size(job);
    int64_t room = job->target->device.local_memory - group * total_bytes(work);
    int items = items_in(work, group, smaller(room, TILE_BYTES));
    int64_t tile = (int64_t)group * items, tiles = divide_up(scan.length, tile);

    struct scan_kernel chosen;
    choose_program(&chosen, work, "scan/tiles.cl", group, "ITEMS", items);
    if (tiles == 1) {
        LAUNCH(job, entry(&chosen, "scan_short_rows"), divide_up(scan.outer, tile / scan.length),
               READS(work->input), PASSES(int64_t, work->offset), WRITES(work->output),
               PASSES(int64_t, scan.outer), PASSES(uint32_t, scan.length), PASSES(int32_t, scan.initial));
    } else if (has_warps(job) && group == ONE_PASS_GROUP) {
        scan_in_one_pass(job, work);
    } else {
        struct buffer *totals = new_totals(job, work, tiles);
        LAUNCH(job, entry(&chosen, "total_tiles"), scan.outer * tiles, READS(work->input),
               PASSES(int64_t, work->offset), WRITES(totals), PASSES(int64_t, scan.length),
               PASSES(uint32_t, tiles));
        totals = scan_totals(job, work, tiles, totals);
        LAUNCH(job, entry(&chosen, "scan_tiles"), scan.outer * tiles, READS(work->input),
               PASSES(int64_t, work->offset), WRITES(work->output), READS(totals),
               PASSES(int64_t, scan.length), PASSES(uint32_t, tiles), PASSES(int32_t, scan.initial));
    }
}

static void scan_work(struct job *job, const struct work *work)
{
    if (group_size(job) > 1 && work->scan.inner == 1)
        scan_by_tiles(job, work);
    else
        scan_by_lines(job, work);
}

void clt__scan_buffer(struct job *job, struct scan scan, clt_dtype dtype, struct buffer *input,
                      struct buffer *output)
{
    scan_work(job, &(struct work){scan, dtype, dtype, input, output, 0});
}
// NOLINTEND(misc-no-recursion)

static void run_scan(struct job *job)
{
    struct job_array input = contiguous_input(job, 0);
    const struct scan *scan = job->parameters;
    scan_work(job, &(struct work){*scan, input.dtype, job->output.dtype, input.buffer, job->output.buffer,
                                  input.view.offset});
}

const struct routine clt__scan_routine = {.name = "scan", .run = run_scan};
