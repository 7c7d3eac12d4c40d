/* Chooses and launches the kernels of a scan, which are in kernels/scan/.
 *
 * A scan that is too long for one task takes the totals of its parts, scans those, and starts each part from
 * what precedes it. The parts depend on the shape and the device alone, so every run adds in the same order.
 * The stand-in is the same kernel on the same parts, but takes its operation and its types as an argument. */
#include "routines/scan.h"

#include <stdio.h>

#include "routines/stand_in.h"

enum {
    LONGEST_FLOAT_CHUNK = 16384, /* 32 of the stretches of lines.cl */
    SHORT_LINE = 8,              /* as in lines.cl */
    SHORTEST_GPU_CHUNK = 64,
    GPU_LINES_PER_UNIT = 256, /* with fewer, filling the device pays for a second pass */
    CPU_STRIP = 256,          /* columns walked together, from NARROWEST_STRIP on */
    NARROWEST_STRIP = 8,
    STRIDED_STEPS = 4, /* what an element costs a stand-in that walks those columns one by one */
    TILE_BYTES = 15 * 1024,
    ONE_PASS_TILE_BYTES = 32 * 1024,
    ONE_PASS_TABLE_BYTES = 512,
    ONE_PASS_GROUP = 256,
    MOST_ITEMS = 31
};

/* A scan with its data. */
struct work {
    struct scan scan;
    clt_dtype source, dtype;
    struct buffer *input, *output;
    int64_t offset;
    bool generic;
};

/* The last argument of a generic kernel. kernels/scan/combine.cl mirrors this. */
struct scan_kind {
    struct stored source, result;
    int32_t product;
};

enum method {
    BY_LINES,
    BY_TILES,
    IN_ONE_PASS
};

struct scan_kernel {
    struct job_kernel kernel;
    enum method method;
    int share; /* of a work-item: the columns of a strip, or its elements of a tile */
    struct scan_kind kind;
    char defines[128];
};

static clt_dtype type_of_totals(const struct work *work)
{
    return work->generic ? carrier_of(work->dtype) : clt__dtypes[work->dtype].computed;
}

static int64_t total_bytes(const struct work *work)
{
    return clt__dtypes[type_of_totals(work)].size;
}

static int tuned_strip(const struct job *job, const struct work *work)
{
    return group_size(job) == 1 && work->scan.inner >= NARROWEST_STRIP ? CPU_STRIP : 1;
}

/* The largest odd number of elements for each work-item in a tile of at most `bytes`. */
static int items_in(const struct work *work, int group, int64_t bytes)
{
    return (int)(smaller(bytes / group / total_bytes(work), MOST_ITEMS) - 1) | 1;
}

static void choose_method(struct scan_kernel *chosen, const struct job *job, const struct work *work)
{
    int group = group_size(job);
    if (group == 1 || work->scan.inner > 1) {
        chosen->method = BY_LINES;
        chosen->share = work->generic ? 1 : tuned_strip(job, work);
        return;
    }
    int64_t room = job->target->device.local_memory - group * total_bytes(work);
    chosen->method = BY_TILES;
    chosen->share = items_in(work, group, smaller(room, TILE_BYTES));
    if (work->scan.length > (int64_t)group * chosen->share && job->target->device.groups_keep_running &&
        group == ONE_PASS_GROUP && !work->generic) {
        chosen->method = IN_ONE_PASS;
        chosen->share = items_in(work, group, smaller(room - ONE_PASS_TABLE_BYTES, ONE_PASS_TILE_BYTES));
    }
}

/* Signed and unsigned results have the same bits, and a bool counts as its byte. */
static void choose_program(struct scan_kernel *chosen, const struct job *job, const struct work *work)
{
    const char *files[] = {[BY_LINES] = "scan/lines.cl",
                           [BY_TILES] = "scan/tiles.cl",
                           [IN_ONE_PASS] = has_warps(job) ? "scan/nvidia.cl" : "scan/one_pass.cl"};
    bool integer = has_kind(work->dtype, KIND_INTEGER);
    clt_dtype dtype = work->generic ? type_of_totals(work) : integer ? bits_of(work->dtype) : work->dtype;
    bool widens = !work->generic && integer && bits_of(work->source) != dtype;
    choose_method(chosen, job, work);
    snprintf(chosen->defines, sizeof chosen->defines,
             "#define GENERIC %d\n#define %s %d\n#define COMPLEX %d\n#define %s %d\n%s%s\n", work->generic,
             work->generic ? "INEXACT" : "PRODUCT", work->generic ? !integer : work->scan.product,
             has_kind(dtype, KIND_COMPLEX), chosen->method == BY_LINES ? "STRIP" : "ITEMS", chosen->share,
             widens ? "#define SOURCE " : "", widens ? clt__dtypes[work->source].stored_as : "");
    chosen->kernel = (struct job_kernel){.file = files[chosen->method],
                                         .dtype = dtype,
                                         .width = 1,
                                         .group = group_size(job),
                                         .defines = chosen->defines,
                                         .generic = work->generic};
    chosen->kind = (struct scan_kind){clt__stored_as(work->source == CLT_BOOL ? CLT_U8 : work->source),
                                      clt__stored_as(work->dtype), work->scan.product};
}

/* The last of the arguments is the kind, which only a generic kernel takes. */
static void launch(struct job *job, struct scan_kernel *chosen, const char *entry, int64_t groups, int count,
                   const struct argument *arguments)
{
    chosen->kernel.entry = entry;
    clt__job_launch(job, &chosen->kernel, groups, count - !chosen->kernel.generic, arguments);
}

#define LAUNCH_SCAN(job, chosen, entry, groups, ...)                                     \
    launch(job, chosen, entry, groups, COUNT_OF(((struct argument[]){__VA_ARGS__})) + 1, \
           (struct argument[]){__VA_ARGS__, PASSES(struct scan_kind, (chosen)->kind)})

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
    clt__scan_buffer(job, scan, type_of_totals(work), totals, scanned);
    return scanned;
}

static int64_t chunk_length(const struct job *job, const struct work *work)
{
    int64_t lines = work->scan.outer * divide_up(work->scan.inner, tuned_strip(job, work));
    bool gpu = group_size(job) > 1;
    int64_t wanted = (int64_t)job->target->device.compute_units * (gpu ? GPU_LINES_PER_UNIT : 2);
    int64_t length = work->scan.length;
    if (lines < wanted)
        length = larger(divide_up(length, divide_up(4 * wanted, lines)),
                        gpu ? SHORTEST_GPU_CHUNK : LONGEST_FLOAT_CHUNK);
    return has_kind(work->dtype, KIND_INEXACT) ? smaller(length, LONGEST_FLOAT_CHUNK) : length;
}

static void scan_by_lines(struct job *job, const struct work *work, struct scan_kernel *chosen)
{
    struct scan scan = work->scan;
    int group = chosen->kernel.group;
    int64_t chunk = chunk_length(job, work), chunks = divide_up(scan.length, chunk);
    int64_t tasks = scan.outer * divide_up(scan.inner, chosen->share) * chunks;
    int64_t batch = group == 1 ? divide_up(tasks, cpu_workers(job)) : 1;
    int64_t groups = divide_up(tasks, batch * group);
    if (group > 1 && scan.length <= SHORT_LINE && !work->generic) {
        LAUNCH_SCAN(job, chosen, "scan_short_lines", groups, READS(work->input),
                    PASSES(int64_t, work->offset), WRITES(work->output), PASSES(int64_t, scan.outer),
                    PASSES(int32_t, scan.length), PASSES(int64_t, scan.inner), PASSES(int32_t, scan.initial));
        return;
    }
    struct buffer *totals = NULL;
    if (chunks > 1) {
        totals = new_totals(job, work, chunks);
        LAUNCH_SCAN(job, chosen, "total_lines", groups, READS(work->input), PASSES(int64_t, work->offset),
                    WRITES(totals), PASSES(int64_t, scan.outer), PASSES(int64_t, scan.length),
                    PASSES(int64_t, scan.inner), PASSES(int64_t, chunk), PASSES(int64_t, chunks),
                    PASSES(int64_t, batch));
        totals = scan_totals(job, work, chunks, totals);
    }
    LAUNCH_SCAN(job, chosen, "scan_lines", groups, READS(work->input), PASSES(int64_t, work->offset),
                WRITES(work->output), READS(totals), PASSES(int64_t, scan.outer),
                PASSES(int64_t, scan.length), PASSES(int64_t, scan.inner), PASSES(int64_t, chunk),
                PASSES(int64_t, chunks), PASSES(int64_t, batch), PASSES(int32_t, scan.initial));
}

static void scan_in_one_pass(struct job *job, const struct work *work, struct scan_kernel *chosen)
{
    struct scan scan = work->scan;
    int64_t tiles = divide_up(scan.length, (int64_t)ONE_PASS_GROUP * chosen->share),
            groups = scan.outer * tiles;
    int64_t levels = larger(divide_up(log2_up(tiles), 5), 1);
    int64_t words = levels * groups * total_bytes(work) / 4 + 1;
    struct buffer *nodes = clt__job_scratch(job, words * 8);

    LAUNCH_SCAN(job, chosen, "clear_nodes", divide_up(words, ONE_PASS_GROUP), WRITES(nodes),
                PASSES(int64_t, words));
    LAUNCH_SCAN(job, chosen, "scan_in_one_pass", groups, READS(work->input), PASSES(int64_t, work->offset),
                WRITES(work->output), WRITES(nodes), PASSES(int64_t, scan.length), PASSES(uint32_t, tiles),
                PASSES(uint32_t, levels), PASSES(int32_t, scan.initial));
}

static void scan_by_tiles(struct job *job, const struct work *work, struct scan_kernel *chosen)
{
    struct scan scan = work->scan;
    int64_t tile = (int64_t)chosen->kernel.group * chosen->share, tiles = divide_up(scan.length, tile);
    if (tiles == 1) {
        LAUNCH_SCAN(job, chosen, "scan_short_rows", divide_up(scan.outer, tile / scan.length),
                    READS(work->input), PASSES(int64_t, work->offset), WRITES(work->output),
                    PASSES(int64_t, scan.outer), PASSES(uint32_t, scan.length),
                    PASSES(int32_t, scan.initial));
    } else {
        struct buffer *totals = new_totals(job, work, tiles);
        LAUNCH_SCAN(job, chosen, "total_tiles", scan.outer * tiles, READS(work->input),
                    PASSES(int64_t, work->offset), WRITES(totals), PASSES(int64_t, scan.length),
                    PASSES(uint32_t, tiles));
        totals = scan_totals(job, work, tiles, totals);
        LAUNCH_SCAN(job, chosen, "scan_tiles", scan.outer * tiles, READS(work->input),
                    PASSES(int64_t, work->offset), WRITES(work->output), READS(totals),
                    PASSES(int64_t, scan.length), PASSES(uint32_t, tiles), PASSES(int32_t, scan.initial));
    }
}

/* No other kernel combines floats in the order of the one pass. */
static bool has_stand_in(const struct work *work, const struct scan_kernel *own)
{
    return own->method != IN_ONE_PASS || !has_kind(work->dtype, KIND_INEXACT);
}

static void scan_work(struct job *job, struct work *work)
{
    struct scan_kernel chosen;
    choose_program(&chosen, job, work);
    double size = (double)(work->scan.outer * work->scan.length * work->scan.inner);
    struct price price = {.launches = chosen.method == IN_ONE_PASS,
                          .steps = tuned_strip(job, work) > 1 ? STRIDED_STEPS * size : size};
    work->generic = has_stand_in(work, &chosen) && clt__stands_in(job, &chosen.kernel, price);
    if (work->generic)
        choose_program(&chosen, job, work);

    if (chosen.method == BY_LINES)
        scan_by_lines(job, work, &chosen);
    else if (chosen.method == BY_TILES)
        scan_by_tiles(job, work, &chosen);
    else
        scan_in_one_pass(job, work, &chosen);
}

void clt__scan_buffer(struct job *job, struct scan scan, clt_dtype dtype, struct buffer *input,
                      struct buffer *output)
{
    scan_work(job, &(struct work){scan, dtype, dtype, input, output, 0, false});
}
// NOLINTEND(misc-no-recursion)

static void run_scan(struct job *job)
{
    struct job_array input = contiguous_input(job, 0);
    const struct scan *scan = job->parameters;
    scan_work(job, &(struct work){*scan, input.dtype, job->output.dtype, input.buffer, job->output.buffer,
                                  input.view.offset, false});
}

const struct routine clt__scan_routine = {.name = "scan", .run = run_scan};
