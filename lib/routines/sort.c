/* Chooses and launches the kernels of a sort, which are in kernels/sort/: counting for tiny rows, a radix
 * sort that stays in local memory or a cache for short ones, and radix passes through global memory for the
 * rest. The stand-in makes keys, and has the kernels for u64 give the indices that sort those. */
#include "routines/sort.h"

#include <inttypes.h>
#include <stdio.h>

#include "routines/scan.h"
#include "routines/stand_in.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 256,
    TEAM = 32,
    GPU_TINY_ROW = 32, /* the longest that is sorted by counting */
    CPU_TINY_ROW = 128,
    MOST_ITEMS = 20, /* a tile then has fewer than DIGITS rows that are not tiny */
    LEAN_ITEMS = 12, /* with few registers */
    LOCAL_BYTES = 48 * 1024,
    FEWEST_ITEMS = 8,
    CPU_CHUNK = 1 << 16, /* the least, and the longest row that one core sorts while others idle */
    KEYED_BYTES = 36     /* the stand-in's scratch memory for an element */
};

struct work {
    struct sort sort;
    struct job_array input;
    struct buffer *output;
    struct buffer *sorted; /* for the elements, if the output is the indices and both are wanted */
    int64_t rows, length, element_bytes;
    uint64_t flip;
    int passes;
    int64_t tile; /* in a GPU's shape; else 0 */
    struct job_kernel kernel;
    char defines[160];
};

/* The elements for each work-item that fit local memory beside the tables of rank.cl and tiles.cl. */
static int items_for(const struct job *job, const struct work *work, int group)
{
    int64_t tables = group / TEAM * (2 * DIGITS + TEAM) + 4 * group + 6 * DIGITS + 64;
    int most = job->target->device.few_registers ? LEAN_ITEMS : MOST_ITEMS;
    int64_t room = smaller(job->target->device.local_memory, LOCAL_BYTES) - tables;
    return (int)smaller(room / group / (work->element_bytes + (work->sort.indexed ? 4 : 2)), most);
}

static bool is_tiny(const struct job *job, const struct work *work)
{
    return work->length <= (group_size(job) > 1 ? GPU_TINY_ROW : CPU_TINY_ROW);
}

static void choose_program(const struct job *job, struct work *work)
{
    int group = group_size(job), items = 0;
    work->element_bytes = clt__dtypes[work->input.dtype].size;
    const char *file = "sort/serial.cl";
    if (is_tiny(job, work)) {
        file = "sort/tiny.cl";
    } else if (group > 1) {
        /* The tables grow with the group, and must leave room for a tile that is worth sorting. */
        while (group > 64 && items_for(job, work, group) < FEWEST_ITEMS)
            group /= 2;
        file = "sort/tiles.cl";
        items = items_for(job, work, group);
    }
    work->tile = (int64_t)group * items;
    snprintf(work->defines, sizeof work->defines,
             "#define INFINITE %#" PRIx64 "\n#define INDEXED %d\n#define ITEMS %d\n#define VOTES %d\n"
             "#define LONGEST %d\n",
             clt__infinity_bits(work->input.dtype), work->sort.indexed, items, has_warps(job), CPU_TINY_ROW);
    work->kernel = (struct job_kernel){.file = file,
                                       .dtype = bits_of(work->input.dtype),
                                       .width = 1,
                                       .group = group,
                                       .defines = work->defines};
}

static void sort_tiny_rows(struct job *job, struct work *work)
{
    int64_t group = work->kernel.group, batch = divide_up(work->rows, cpu_workers(job));
    int64_t groups = group > 1 ? divide_up(work->rows * work->length, group) : divide_up(work->rows, batch);
    work->kernel.entry = "sort_tiny_rows";
    LAUNCH(job, &work->kernel, groups, READS(work->input.buffer), PASSES(int64_t, work->input.view.offset),
           WRITES(work->output), WRITES(work->sorted), PASSES(int64_t, work->rows),
           PASSES(uint32_t, work->length), PASSES(uint64_t, work->flip), PASSES(int64_t, batch));
}

static void sort_rows_in_tiles(struct job *job, struct work *work)
{
    int64_t tile_rows = work->tile / work->length;
    work->kernel.entry = "sort_rows";
    LAUNCH(job, &work->kernel, divide_up(work->rows, tile_rows), READS(work->input.buffer),
           PASSES(int64_t, work->input.view.offset), WRITES(work->output), WRITES(work->sorted),
           PASSES(int64_t, work->rows), PASSES(uint32_t, work->length), PASSES(uint32_t, tile_rows),
           PASSES(uint64_t, work->flip), PASSES(uint32_t, work->passes));
}

static void sort_rows_serially(struct job *job, struct work *work)
{
    int64_t batch = divide_up(work->rows, cpu_workers(job)), workers = divide_up(work->rows, batch);
    int64_t spare = 2 * workers * work->length;
    struct buffer *elements = clt__job_scratch(job, spare * work->element_bytes);
    struct buffer *indices = work->sort.indexed ? clt__job_scratch(job, spare * 4) : NULL;
    work->kernel.entry = "sort_rows";
    LAUNCH(job, &work->kernel, workers, READS(work->input.buffer), PASSES(int64_t, work->input.view.offset),
           WRITES(work->output), WRITES(work->sorted), WRITES(elements), WRITES(indices),
           PASSES(int64_t, work->rows), PASSES(uint32_t, work->length), PASSES(uint64_t, work->flip),
           PASSES(uint32_t, work->passes), PASSES(int64_t, batch));
}

static int64_t chunk_length(const struct job *job, const struct work *work)
{
    if (work->tile)
        return work->tile;
    return larger(divide_up(work->length, divide_up(cpu_workers(job), work->rows)), CPU_CHUNK);
}

/* Passes alternate between two sides, and end on side 0, where the output serves as one of the buffers. */
struct side {
    struct buffer *elements, *indices;
};

static void make_sides(struct job *job, const struct work *work, struct side *sides)
{
    int64_t size = work->rows * work->length;
    if (!work->sort.indexed) {
        sides[0].elements = work->output;
    } else {
        sides[0].indices = work->output;
        sides[0].elements = work->sorted;
        if (work->passes > 2 && !work->sorted)
            sides[0].elements = clt__job_scratch(job, size * work->element_bytes);
        if (work->passes > 1)
            sides[1].indices = clt__job_scratch(job, size * 4);
    }
    if (work->passes > 1)
        sides[1].elements = clt__job_scratch(job, size * work->element_bytes);
}

static void sort_in_passes(struct job *job, struct work *work)
{
    int64_t chunk = chunk_length(job, work), chunks = divide_up(work->length, chunk);
    struct scan scan = {.outer = work->rows, .length = DIGITS * chunks, .inner = 1, .initial = true};
    struct buffer *counts = clt__job_scratch(job, scan.outer * scan.length * 4);
    struct buffer *starts = clt__job_scratch(job, scan.outer * (scan.length + 1) * 4);
    struct side sides[2] = {{NULL, NULL}, {NULL, NULL}}, from = {work->input.buffer, NULL};
    make_sides(job, work, sides);

    for (int pass = 0; pass < work->passes; pass++) {
        int64_t offset = pass == 0 ? work->input.view.offset : 0;
        struct side to = sides[(work->passes - 1 - pass) % 2];
        if (work->sort.indexed && pass + 1 == work->passes)
            to.elements = work->sorted;
        work->kernel.entry = "count_chunks";
        LAUNCH(job, &work->kernel, work->rows * chunks, READS(from.elements), PASSES(int64_t, offset),
               WRITES(counts), PASSES(uint32_t, work->length), PASSES(uint32_t, chunk),
               PASSES(uint32_t, chunks), PASSES(uint64_t, work->flip), PASSES(uint32_t, pass));
        clt__scan_buffer(job, scan, CLT_U32, counts, starts);
        work->kernel.entry = "move_chunks";
        LAUNCH(job, &work->kernel, work->rows * chunks, READS(from.elements), PASSES(int64_t, offset),
               READS(from.indices), WRITES(to.elements), WRITES(to.indices), READS(starts),
               PASSES(uint32_t, work->length), PASSES(uint32_t, chunk), PASSES(uint32_t, chunks),
               PASSES(uint64_t, work->flip), PASSES(uint32_t, pass),
               PASSES(int32_t, pass + 1 == work->passes));
        from = to;
    }
}

static void sort_work(struct job *job, struct work *work)
{
    if (is_tiny(job, work))
        sort_tiny_rows(job, work);
    else if (work->length <= work->tile)
        sort_rows_in_tiles(job, work);
    else if (!work->tile && work->length <= CPU_CHUNK)
        sort_rows_serially(job, work);
    else
        sort_in_passes(job, work);
}

static void sort_by_keys(struct job *job, const struct work *work)
{
    int64_t size = work->rows * work->length;
    struct work keyed = *work;
    keyed.sort.indexed = true;
    keyed.sorted = NULL;
    keyed.flip = 0;
    keyed.input = clt__make_keys(job, &work->input, work->flip);
    if (!work->sort.indexed)
        keyed.output = clt__job_scratch(job, size * 8);
    choose_program(job, &keyed);
    keyed.kernel.generic = true;
    sort_work(job, &keyed);
    struct buffer *sorted = work->sort.indexed ? work->sorted : work->output;
    if (sorted)
        LAUNCH_SPREAD(job, move_kernel("take_sorted"), size, WRITES(sorted), READS(work->input.buffer),
                      PASSES(int64_t, work->input.view.offset), PASSES(int32_t, work->element_bytes),
                      READS(keyed.output), PASSES(int64_t, work->length));
}

static bool needs_keys(struct job *job, const struct work *work)
{
    if (work->sort.indexed && work->element_bytes == 8 && has_kind(work->input.dtype, KIND_INTEGER))
        return false;
    int64_t size = work->rows * work->length;
    struct price price = {.launches = 2 - (work->sort.indexed && !work->sorted),
                          .steps = (double)size * (2 + work->passes),
                          .scratch_bytes = size * KEYED_BYTES};
    return clt__stands_in(job, &work->kernel, price);
}

static void run_sort(struct job *job)
{
    const struct sort *sort = job->parameters;
    const struct view *shape = &job->output.view;
    struct work work = {.sort = *sort, .input = contiguous_input(job, 0), .output = job->output.buffer};
    work.sorted = job->outputs[1].buffer;
    work.length = shape->axes[shape->rank - 1].size;
    work.rows = clt__view_size(shape) / work.length;
    work.passes = (int)divide_up(sort->bits, DIGIT_BITS);
    work.flip = clt__sign_flip(work.input.dtype) ^ (sort->descending ? UINT64_MAX : 0);
    choose_program(job, &work);
    if (needs_keys(job, &work))
        sort_by_keys(job, &work);
    else
        sort_work(job, &work);
}

const struct routine clt__sort_routine = {.name = "sort", .run = run_sort};
