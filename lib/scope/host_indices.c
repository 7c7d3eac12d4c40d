/* Indices that the host can look at without waiting for the device. */
#include <stdlib.h>

#include "exec/elements.h"
#include "exec/faults.h"
#include "scope/irregular.h"
#include "scope/retyped.h"

/* Indices that are on the host are checked at the call, up to this many. */
#define MOST_CHECKED 4096

/* To copy and sort this many takes the host about as long as the launches and the wait that it spares. */
#define MOST_COPIED_FOR_CPU 4096
#define MOST_COPIED_FOR_GPU 1024

/* A bitmap in which to tick indices off has at most so many bits for each. */
#define BITS_PER_INDEX 64

/* NULL unless there are at most so many, on the host and sound. The caller holds the lock. */
static const void *host_elements(const clt_tensor *indices, int64_t most)
{
    const struct buffer *buffer = indices->storage->value->buffer;
    return indices->size > 0 && indices->size <= most && buffer && is_at_hand(buffer) ? buffer->host : NULL;
}

/* A replay may find other indices than the capture did. */
static bool may_rely_on_host(clt_scope *s)
{
    return !has_failed(s) && !worker_of(s)->recording;
}

/* A view as runs along its last axis, which take no division to go through. */
struct runs {
    struct view view;
    struct axis last;
};

static void find_runs(const clt_tensor *indices, struct runs *runs)
{
    clt__view_of(indices, &runs->view);
    clt__collapse_view(&runs->view);
    runs->last = runs->view.rank ? runs->view.axes[--runs->view.rank] : (struct axis){1, 0};
}

static int64_t start_of_run(const struct runs *runs, int64_t number)
{
    int64_t at = runs->view.offset;
    for (int axis = runs->view.rank - 1; axis >= 0; number /= runs->view.axes[axis--].size)
        at += number % runs->view.axes[axis].size * runs->view.axes[axis].stride;
    return at;
}

static inline int64_t index_at(const void *elements, clt_dtype dtype, int64_t at)
{
    switch (dtype) {
    case CLT_I8:
        return ((const int8_t *)elements)[at];
    case CLT_U8:
        return ((const uint8_t *)elements)[at];
    case CLT_I16:
        return ((const int16_t *)elements)[at];
    case CLT_U16:
        return ((const uint16_t *)elements)[at];
    case CLT_I32:
        return ((const int32_t *)elements)[at];
    case CLT_U32:
        return ((const uint32_t *)elements)[at];
    default:
        return ((const int64_t *)elements)[at];
    }
}

bool clt__check_on_host(clt_scope *s, const clt_tensor *indices, int64_t length)
{
    bool sound = true;
    struct runs runs;
    lock_context(context_of(s));
    const int64_t *elements = host_elements(indices, MOST_CHECKED);
    if (elements)
        find_runs(indices, &runs);
    for (int64_t run = 0; elements && sound && run * runs.last.size < indices->size; run++) {
        const int64_t *first = elements + start_of_run(&runs, run);
        for (int64_t i = 0; sound && i < runs.last.size; i++) {
            int64_t index = first[i * runs.last.stride];
            if (index < -length || index >= length)
                sound = clt__report_bad_index(&worker_of(s)->error, index, length);
        }
    }
    unlock_context(context_of(s));
    return sound;
}

/* Stops at the first index that is bad or has been seen, which among random ones comes early. */
static inline bool tick_off(uint64_t *seen, int64_t length, const void *elements, clt_dtype dtype,
                            int64_t first, struct axis run)
{
    for (int64_t i = 0; i < run.size; i++) {
        int64_t index = index_at(elements, dtype, first + i * run.stride);
        uint64_t place = (uint64_t)(index < 0 && dtype != CLT_U64 ? index + length : index),
                 bit = (uint64_t)1 << place % 64;
        if (place >= (uint64_t)length || (seen[place / 64] & bit))
            return false;
        seen[place / 64] |= bit;
    }
    return true;
}

bool clt__are_distinct_on_host(clt_scope *s, const clt_tensor *indices, int64_t length)
{
    if (!may_rely_on_host(s) || indices->size > length || length / BITS_PER_INDEX > indices->size)
        return false;
    struct runs runs;
    find_runs(indices, &runs);
    lock_context(context_of(s));
    const void *elements = host_elements(indices, INT64_MAX);
    uint64_t *seen = elements ? calloc((size_t)length / 64 + 1, sizeof *seen) : NULL;
    bool distinct = elements && (seen || clt__out_of_host_memory(&worker_of(s)->error));
    for (int64_t run = 0; seen && distinct && run * runs.last.size < indices->size; run++) {
        int64_t first = start_of_run(&runs, run);
        /* The usual type gets a loop of its own. */
        distinct = indices->dtype == CLT_I64
                       ? tick_off(seen, length, elements, CLT_I64, first, runs.last)
                       : tick_off(seen, length, elements, indices->dtype, first, runs.last);
    }
    unlock_context(context_of(s));
    free(seen);
    return distinct;
}

/* One index may also be the result of work on the host. The caller holds the lock. */
static bool compute_index(clt_scope *s, const clt_tensor *index, int64_t *out)
{
    struct operand operand = {index->storage->value, {.offset = index->offset}};
    struct scalar element;
    if (index->size != 1 || is_retyped(index) || !clt__element_at_hand(worker_of(s), &operand, &element))
        return false;
    if (out)
        *out = (int64_t)integer_bits(element);
    return true;
}

/* False if they are not at hand. With no `out`, that is all that it finds out. */
static bool read_indices(clt_scope *s, const clt_tensor *indices, int64_t *out)
{
    lock_context(context_of(s));
    const void *elements =
        host_elements(indices, clt__target(s)->gpu_schedule ? MOST_COPIED_FOR_GPU : MOST_COPIED_FOR_CPU);
    if (elements && out) {
        struct runs runs;
        find_runs(indices, &runs);
        for (int64_t run = 0; run * runs.last.size < indices->size; run++) {
            int64_t first = start_of_run(&runs, run);
            for (int64_t i = 0; i < runs.last.size; i++)
                *out++ = index_at(elements, indices->dtype, first + i * runs.last.stride);
        }
    }
    bool found = elements || compute_index(s, indices, out);
    unlock_context(context_of(s));
    return found;
}

clt_tensor *clt__copy_on_host(clt_scope *s, const clt_tensor *indices, int64_t **elements)
{
    if (!may_rely_on_host(s) || !read_indices(s, indices, NULL))
        return NULL;
    void *data;
    clt_tensor *copy = clt__host_tensor(s, CLT_I64, clt_shape_of(indices), &data);
    if (!copy || !read_indices(s, indices, data))
        return NULL;
    *elements = data;
    return copy;
}
