/* What the trials of attention and of its gradient are made of. */
#ifndef CLT_ROUTINES_ATTENTION_KNOWN_H
#define CLT_ROUTINES_ATTENTION_KNOWN_H

#include <math.h>
#include <string.h>

#include "device/trial.h"
#include "routines/attention/attention.h"

/* The rows pass one tile by this much, and the columns pass STEPS blocks, so that a place in local memory
 * serves twice. */
#define OVERHANG 5
#define STEPS 3

/* From 0 to count - 1, with no period that a wrong stride could hide in. */
static inline int scramble(int64_t index, int count)
{
    uint32_t bits = (uint32_t)(index + 1) * 0x9e3779b1U;
    return (int)((bits ^ bits >> 15) * 0x85ebca6bU >> 16) % count;
}

/* Eighths, which half types hold exactly. */
static inline double element(int64_t index)
{
    return scramble(index, 17) / 8.0 - 1;
}

/* Stores `count` of those. */
static inline void put(uint16_t *to, clt_dtype dtype, int64_t first, int64_t step, int64_t count)
{
    uint16_t eighths[17];
    for (int i = 0; i < COUNT_OF(eighths); i++)
        memcpy(&eighths[i], scalar_of(dtype, i / 8.0 - 1).bytes, sizeof *eighths);
    for (int64_t i = 0; i < count; i++)
        to[i] = eighths[scramble(first + i * step, COUNT_OF(eighths))];
}

static inline double value_of(clt_dtype dtype, uint16_t bits)
{
    return clt__scalar_convert(clt__scalar_load(dtype, &bits), CLT_F64).f64;
}

/* The scores lie far apart, so that a few keys decide each result and a misplaced one shows. */
static inline float known_scale(int size)
{
    return 6 / sqrtf((float)size);
}

/* All of the mask is this one element: true, or 0 to add. */
static inline uint32_t neutral_mask(const struct attention *attention)
{
    return attention->mask_kind == BOOL_MASK;
}

/* Without the operands' layouts. Each query sees all keys. */
static inline struct attention_geometry one_head(int queries, int keys)
{
    return (struct attention_geometry){.queries = queries,
                                       .keys = keys,
                                       .key_heads = 1,
                                       .sharing = 1,
                                       .window = keys,
                                       .matrices = 1,
                                       .band = 1,
                                       .tiles = 2,
                                       .shares = 1};
}

static inline cl_int enqueue_known(const struct command *real, const struct attention_geometry *geometry,
                                   int count, const struct argument *arguments, cl_command_queue queue,
                                   cl_event *event)
{
    for (int i = 0; i < count; i++) {
        cl_int status = clt__set_argument(real->kernel, i, &arguments[i]);
        if (status != CL_SUCCESS)
            return status;
    }
    struct range range = real->range;
    range.global[0] = geometry->tiles * range.local[0];
    return clt__enqueue_kernel(queue, real->kernel, &range, event);
}

#endif
