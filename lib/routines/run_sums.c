/* Launches kernels/scan/runs.cl: up a tree of chunks to sum them, and down again to carry their sums in. */
#include "routines/scan.h"
#include "routines/shapes.h"

#define CHUNK 8
#define MOST_LEVELS 21 /* CHUNK to this power exceeds any length */
#define CPU_STRIP 1024

struct level {
    struct buffer *keys, *values, *sums;
    int64_t key_offset, value_offset, length;
};

static void run_sums(struct job *job)
{
    struct job_array keys = contiguous_input(job, 0), values = contiguous_input(job, 1);
    int64_t length = clt__view_size(&keys.view), width = clt__view_size(&values.view) / length;
    int64_t row_bytes = width * clt__dtypes[values.dtype].size;
    int group = group_size(job);
    int64_t strip = group == 1 ? CPU_STRIP : 1, strips = divide_up(width, strip);
    struct job_kernel kernel = {.file = "scan/runs.cl",
                                .entry = "sum_chunks",
                                .dtype = values.dtype,
                                .width = 1,
                                .group = group,
                                .defines = DEFINE_AS(CHUNK, CHUNK)};

    struct level levels[MOST_LEVELS + 1] = {
        {keys.buffer, values.buffer, job->output.buffer, keys.view.offset, values.view.offset, length}};
    struct level *level = levels;
    for (;; level++) {
        int64_t chunks = divide_up(level->length, CHUNK);
        level[1] = (struct level){.keys = clt__job_scratch(job, chunks * (int64_t)sizeof(int64_t)),
                                  .values = clt__job_scratch(job, chunks * row_bytes),
                                  .length = chunks};
        LAUNCH(job, &kernel, divide_up(chunks * strips, group), READS(level->keys),
               PASSES(int64_t, level->key_offset), READS(level->values), PASSES(int64_t, level->value_offset),
               WRITES(level->sums), WRITES(level[1].keys), WRITES(level[1].values),
               PASSES(int64_t, level->length), PASSES(int64_t, width), PASSES(int64_t, strip));
        if (chunks == 1)
            break;
        level[1].sums = clt__job_scratch(job, chunks * row_bytes);
    }

    kernel.entry = "carry_in";
    while (level > levels) {
        level--;
        LAUNCH(job, &kernel, divide_up(level[1].length * strips, group), READS(level->keys),
               PASSES(int64_t, level->key_offset), WRITES(level->sums), READS(level[1].sums),
               PASSES(int64_t, level->length), PASSES(int64_t, width), PASSES(int64_t, strip));
    }
}

const struct routine clt__run_sums_routine = {.name = "run sums", .run = run_sums};
