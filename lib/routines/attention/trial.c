/* The known attention that each kernel for tensor cores must get right before it serves.
 *
 * Every query is one of a few kinds, so the host's answer is quick. Elements are eighths, which half types
 * hold exactly. The scores lie far apart, so that a few keys decide each result and a misplaced one shows. */
#include "device/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "routines/attention/attention.h"

#define KINDS 7

/* The rows pass one tile by this much, and the keys pass STEPS blocks, which use each place twice. */
#define OVERHANG 5
#define STEPS 3

/* Weights and results, which are at most 1, are each rounded to 8 bits or more. */
#define TOLERANCE 0x1p-7

struct known {
    const struct command *real;
    struct attention_geometry geometry;
    clt_dtype dtype;
    int size, value_size;
    float scale;
};

/* From 0 to count - 1, with no period that a wrong stride could hide in. */
static int scramble(int64_t index, int count)
{
    uint32_t bits = (uint32_t)(index + 1) * 0x9e3779b1U;
    return (int)((bits ^ bits >> 15) * 0x85ebca6bU >> 16) % count;
}

/* The keys and then the values are the elements from 0 on, and the queries those below. */
static double element(int64_t index)
{
    return scramble(index, 17) / 8.0 - 1;
}

static int64_t query_index(const struct known *known, int kind, int feature)
{
    return -1 - ((int64_t)kind * known->size + feature);
}

static void put(uint16_t *to, clt_dtype dtype, int64_t first, int64_t step, int64_t count)
{
    uint16_t eighths[17];
    for (int i = 0; i < COUNT_OF(eighths); i++)
        memcpy(&eighths[i], scalar_of(dtype, i / 8.0 - 1).bytes, sizeof *eighths);
    for (int64_t i = 0; i < count; i++)
        to[i] = eighths[scramble(first + i * step, COUNT_OF(eighths))];
}

static bool is_right(const struct known *known, int kind, const uint16_t *result)
{
    const struct attention_geometry *g = &known->geometry;
    double sums[MOST_FEATURES] = {0}, total = 0;
    for (int64_t key = 0; key < g->keys; key++) {
        double score = 0;
        for (int i = 0; i < known->size; i++)
            score += element(query_index(known, kind, i)) * element(key * known->size + i);
        double weight = exp(score * known->scale);
        total += weight;
        for (int i = 0; i < known->value_size; i++)
            sums[i] += weight * element(g->v.offset + key * known->value_size + i);
    }
    for (int row = 0; row < g->queries; row++, result += known->value_size) {
        for (int i = 0; i < known->value_size && scramble(row, KINDS) == kind; i++) {
            double found = clt__scalar_convert(clt__scalar_load(known->dtype, &result[i]), CLT_F64).f64;
            if (!(fabs(found - sums[i] / total) <= TOLERANCE))
                return false;
        }
    }
    return true;
}

static cl_int enqueue(const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS], cl_command_queue queue,
                      cl_event *event)
{
    const struct known *known = trial->data;
    const struct argument arguments[] = {PASSES(struct attention_geometry, known->geometry),
                                         PASSES(float, known->scale),
                                         PASSES(cl_mem, memory[TRIAL_A]),
                                         PASSES(cl_mem, memory[TRIAL_B]),
                                         PASSES(cl_mem, memory[TRIAL_B]),
                                         PASSES(cl_mem, memory[TRIAL_SCRATCH]),
                                         READS(NULL),
                                         PASSES(cl_mem, memory[TRIAL_RESULT]),
                                         WRITES(NULL),
                                         WRITES(NULL),
                                         WRITES(NULL)};
    for (int i = 0; i < COUNT_OF(arguments); i++) {
        cl_int status = clt__set_argument(known->real->kernel, i, &arguments[i]);
        if (status != CL_SUCCESS)
            return status;
    }
    struct range range = known->real->range;
    range.global[0] = known->geometry.tiles * range.local[0];
    return clt__enqueue_kernel(queue, known->real->kernel, &range, event);
}

static struct known known_for(const struct attention_candidate *tried, const struct command *real)
{
    int size = tried->attention->size, value_size = tried->attention->value_size;
    int keys = STEPS * tried->kernel->keys + OVERHANG;
    return (struct known){.real = real,
                          .geometry = {.q.line = size,
                                       .k.line = size,
                                       .v = {.offset = (int64_t)keys * size, .line = value_size},
                                       .queries = tried->kernel->rows + OVERHANG,
                                       .keys = keys,
                                       .key_heads = 1,
                                       .sharing = 1,
                                       .window = keys,
                                       .matrices = 1,
                                       .band = 1,
                                       .tiles = 2,
                                       .shares = 1},
                          .dtype = tried->attention->dtype,
                          .size = size,
                          .value_size = value_size,
                          .scale = 6 / sqrtf((float)size)};
}

cl_int clt__try_attention(const void *candidate, const struct command *real, bool *passed)
{
    const struct attention_candidate *tried = candidate;
    struct known known = known_for(tried, real);
    size_t rows = (size_t)known.geometry.queries, keys = (size_t)known.geometry.keys;
    size_t counts[] = {rows * known.size, keys * (known.size + known.value_size), rows * known.value_size};
    uint16_t *queries = malloc((counts[0] + counts[1] + counts[2]) * sizeof *queries);
    *passed = false;
    if (!queries)
        return CL_OUT_OF_HOST_MEMORY;
    uint16_t *keys_and_values = queries + counts[0], *result = keys_and_values + counts[1];
    for (size_t row = 0; row < rows; row++)
        put(queries + row * known.size, known.dtype, query_index(&known, scramble((int64_t)row, KINDS), 0),
            -1, known.size);
    put(keys_and_values, known.dtype, 0, 1, (int64_t)counts[1]);
    memset(result, 0xff, counts[2] * sizeof *result); /* NaN */

    /* All of the mask is one element: true, or 0 to add. */
    uint32_t mask = tried->attention->mask_kind == BOOL_MASK;
    void *contents[TRIAL_BUFFERS] = {queries, keys_and_values, result, &mask};
    size_t bytes[TRIAL_BUFFERS] = {2 * counts[0], 2 * counts[1], 2 * counts[2], sizeof mask};
    cl_int status = clt__run_trial_on(clt__job_driver(tried->attention->job),
                                      &(struct trial){.enqueue = enqueue, .data = &known}, contents, bytes);
    *passed = status == CL_SUCCESS;
    for (int kind = 0; kind < KINDS && *passed; kind++)
        *passed = is_right(&known, kind, result);
    free(queries);
    return status;
}
