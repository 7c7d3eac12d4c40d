/* The known gradient that each pass for tensor cores must get right before it serves.
 *
 * A pass takes the result and the log-sum-exp on trust. So the host spares itself the forward product, and
 * draws the result as it does the other operands. */
#include <stdlib.h>

#include "routines/attention/known.h"

/* Each term of a sum, and the sum itself, are rounded to 8 bits or more. Small terms of f16 are subnormal. */
#define TOLERANCE 0x1p-7
#define SLACK 1e-3

struct known {
    const struct command *real;
    const struct attention *attention;
    int gives;
    struct attention_geometry g;
    struct gradient_layouts layouts;
    float scale;
    int64_t operand_count, output_count; /* in halves. The output starts with the statistics */

    float *elements; /* the operands */
    float *logsumexp, *statistics;
    float *weights, *gradients; /* of the scores, by query and then by key */
};

static struct head_layout place(int64_t *end, int lines, int size)
{
    struct head_layout layout = {.offset = *end, .line = size};
    *end += (int64_t)lines * size;
    return layout;
}

static struct known known_for(const struct attention_program *tried, const struct command *real)
{
    int size = tried->attention->size, value_size = tried->attention->value_size,
        gives = tried->kernel->gives;
    int rows = tried->kernel->rows + OVERHANG, columns = STEPS * tried->kernel->columns + OVERHANG;
    int queries = gives == GIVES_DQ ? rows : columns, keys = gives == GIVES_DQ ? columns : rows;
    struct known known = {.real = real,
                          .attention = tried->attention,
                          .gives = gives,
                          .g = one_head(queries, keys),
                          .layouts.logsumexp.line = 1,
                          .scale = known_scale(size),
                          .output_count = 8 * divide_up((int64_t)STATISTICS * queries, 4)};
    known.g.q = place(&known.operand_count, queries, size);
    known.g.k = place(&known.operand_count, keys, size);
    known.g.v = place(&known.operand_count, keys, value_size);
    known.layouts.result = place(&known.operand_count, queries, value_size);
    known.layouts.seed = place(&known.operand_count, queries, value_size);
    for (int i = 0; i < COUNT_OF(known.layouts.gradients); i++)
        if (gives & 1 << i)
            known.layouts.gradients[i] =
                place(&known.output_count, rows, 1 << i == GIVES_DV ? value_size : size);
    return known;
}

static const float *line_of(const struct known *known, const struct head_layout *x, int line)
{
    return known->elements + x->offset + line * x->line;
}

/* Exact, for eighths. */
static float dot(const struct known *known, const struct head_layout *x, int i, const struct head_layout *y,
                 int j)
{
    const float *a = line_of(known, x, i), *b = line_of(known, y, j);
    float sum = 0;
    for (int64_t feature = 0; feature < x->line; feature++)
        sum += a[feature] * b[feature];
    return sum;
}

static void work_out_query(struct known *known, int query)
{
    const struct attention_geometry *g = &known->g;
    const struct head_layout *seed = &known->layouts.seed;
    float *weights = known->weights + (int64_t)query * g->keys,
          *gradients = known->gradients + (int64_t)query * g->keys;
    float total = 0, mean_slope = dot(known, seed, query, &known->layouts.result, query);
    for (int key = 0; key < g->keys; key++)
        total += weights[key] = expf(known->scale * dot(known, &g->q, query, &g->k, key));
    for (int key = 0; key < g->keys; key++) {
        weights[key] /= total;
        gradients[key] = known->scale * weights[key] * (dot(known, seed, query, &g->v, key) - mean_slope);
    }
    float unit = known->attention->mask_kind > BOOL_MASK ? 1 : (float)M_LOG2E;
    known->logsumexp[query] = logf(total);
    known->statistics[SHIFTS * g->queries + query] = logf(total) * unit;
    known->statistics[MEAN_SLOPES * g->queries + query] = mean_slope;
    known->statistics[RECIPROCALS * g->queries + query] = 1;
}

/* Whether gradient `index` has the sums of the lines of `columns`, by the factors of its rows. */
static bool has_sums(const struct known *known, const uint16_t *output, int index, const float *factors,
                     const struct head_layout *columns)
{
    const struct attention_geometry *g = &known->g;
    const struct head_layout *to = &known->layouts.gradients[index];
    bool by_query = known->gives == GIVES_DQ;
    for (int row = 0; row < (by_query ? g->queries : g->keys); row++) {
        float sums[MOST_FEATURES] = {0}, magnitude = 0;
        for (int column = 0; column < (by_query ? g->keys : g->queries); column++) {
            float factor = factors[by_query ? row * g->keys + column : column * g->keys + row];
            const float *line = line_of(known, columns, column);
            magnitude += fabsf(factor);
            for (int64_t i = 0; i < to->line; i++)
                sums[i] += factor * line[i];
        }
        for (int64_t i = 0; i < to->line; i++) {
            double found = value_of(known->attention->dtype, output[to->offset + row * to->line + i]);
            if (!(fabs(found - sums[i]) <= TOLERANCE * magnitude + SLACK))
                return false;
        }
    }
    return true;
}

static bool is_right(const struct known *known, const uint16_t *output)
{
    for (int64_t i = 0; i < (int64_t)STATISTICS * known->g.queries; i++) {
        float found;
        memcpy(&found, output + 2 * i, sizeof found);
        if (!(fabsf(found - known->statistics[i]) <= SLACK))
            return false;
    }
    const struct head_layout *summed[] = {&known->g.k, &known->g.q, &known->layouts.seed};
    for (int i = 0; i < COUNT_OF(summed); i++)
        if (known->gives & 1 << i &&
            !has_sums(known, output, i, 1 << i == GIVES_DV ? known->weights : known->gradients, summed[i]))
            return false;
    return true;
}

static cl_int enqueue(const struct trial *trial, const cl_mem memory[TRIAL_BUFFERS], cl_command_queue queue,
                      cl_event *event)
{
    const struct known *known = trial->data;
    const struct argument operands = PASSES(cl_mem, memory[TRIAL_A]),
                          output = PASSES(cl_mem, memory[TRIAL_RESULT]);
    const struct argument arguments[] = {PASSES(struct attention_geometry, known->g),
                                         PASSES(float, known->scale),
                                         operands,
                                         operands,
                                         operands,
                                         PASSES(cl_mem, memory[TRIAL_SCRATCH]),
                                         READS(NULL),
                                         PASSES(struct gradient_layouts, known->layouts),
                                         operands,
                                         operands,
                                         PASSES(cl_mem, memory[TRIAL_B]),
                                         output,
                                         output,
                                         output,
                                         output,
                                         WRITES(NULL)};
    return enqueue_known(known->real, &known->g, COUNT_OF(arguments), arguments, queue, event);
}

cl_int clt__try_attention_gradient(const void *candidate, const struct command *real, bool *passed)
{
    struct known known = known_for(candidate, real);
    size_t queries = (size_t)known.g.queries, scores = queries * (size_t)known.g.keys;
    size_t counts[] = {(size_t)known.operand_count, (size_t)known.output_count};
    float *floats = calloc(counts[0] + (1 + STATISTICS) * queries + 2 * scores, sizeof *floats);
    uint16_t *operands = malloc((counts[0] + counts[1]) * sizeof *operands);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    *passed = false;
    if (floats && operands) {
        known.elements = floats;
        known.logsumexp = known.elements + counts[0];
        known.statistics = known.logsumexp + queries;
        known.weights = known.statistics + STATISTICS * queries;
        known.gradients = known.weights + scores;
        put(operands, known.attention->dtype, 0, 1, known.operand_count);
        for (int64_t i = 0; i < known.operand_count; i++)
            known.elements[i] = (float)element(i);
        for (int query = 0; query < known.g.queries; query++)
            work_out_query(&known, query);

        uint16_t *output = memset(operands + counts[0], 0xff, counts[1] * sizeof *operands); /* NaN */
        if (known.gives != GIVES_DQ)
            memcpy(output, known.statistics, STATISTICS * queries * sizeof *floats);
        uint32_t mask = neutral_mask(known.attention);
        void *contents[TRIAL_BUFFERS] = {operands, known.logsumexp, output, &mask};
        size_t bytes[TRIAL_BUFFERS] = {2 * counts[0], queries * sizeof *floats, 2 * counts[1], sizeof mask};
        status = clt__run_trial_on(clt__job_driver(known.attention->job),
                                   &(struct trial){.enqueue = enqueue, .data = &known}, contents, bytes);
        *passed = status == CL_SUCCESS && is_right(&known, output);
    }
    free(floats);
    free(operands);
    return status;
}
