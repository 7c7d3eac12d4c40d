/* The known attention that each kernel for tensor cores must get right before it serves.
 *
 * Every query is one of a few kinds, so the host's answer is quick. */
#include <stdlib.h>

#include "routines/attention/known.h"

#define KINDS 7

/* Weights and results, which are at most 1, are each rounded to 8 bits or more. */
#define TOLERANCE 0x1p-7

struct known {
    const struct command *real;
    struct attention_geometry geometry;
    clt_dtype dtype;
    int size, value_size;
    float scale;
};

/* The keys and then the values are the elements from 0 on, and the queries those below. */
static int64_t query_index(const struct known *known, int kind, int feature)
{
    return -1 - ((int64_t)kind * known->size + feature);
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
            double found = value_of(known->dtype, result[i]);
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
    return enqueue_known(known->real, &known->geometry, COUNT_OF(arguments), arguments, queue, event);
}

static struct known known_for(const struct attention_program *tried, const struct command *real)
{
    int size = tried->attention->size, value_size = tried->attention->value_size;
    int keys = STEPS * tried->kernel->columns + OVERHANG;
    struct attention_geometry geometry = one_head(tried->kernel->rows + OVERHANG, keys);
    geometry.q.line = geometry.k.line = size;
    geometry.v = (struct head_layout){.offset = (int64_t)keys * size, .line = value_size};
    return (struct known){.real = real,
                          .geometry = geometry,
                          .dtype = tried->attention->dtype,
                          .size = size,
                          .value_size = value_size,
                          .scale = known_scale(size)};
}

cl_int clt__try_attention(const void *candidate, const struct command *real, bool *passed)
{
    const struct attention_program *tried = candidate;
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

    uint32_t mask = neutral_mask(tried->attention);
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
