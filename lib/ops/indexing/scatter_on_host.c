/* Sorting a scatter's keys on the host, which spares the device its launches and the host a wait. */
#include "ops/indexing/scatter_on_host.h"

#include <string.h>

#include "scope/irregular.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static clt_tensor *keys_on_host(clt_scope *s, const struct slices *slices, int64_t **key_at)
{
    struct view outer = {.rank = slices->outer_rank, .offset = slices->offsets->offset};
    for (int i = 0; i < outer.rank; i++)
        outer.axes[i] = slices->offsets->axes[slices->axes.at[i]];
    clt_tensor *keys = clt__copy_on_host(s, clt__view(s, slices->offsets, &outer), key_at);
    if (!keys)
        return NULL;
    for (int64_t k = 0; k < slices->count; k++)
        (*key_at)[k] += slices->view->offset - slices->start;
    int64_t later = slices->count;
    for (int i = 0; i < outer.rank; i++) {
        struct axis axis = slices->view->axes[slices->axes.at[i]];
        later /= axis.size;
        for (int64_t k = 0; axis.size > 1 && axis.stride && k < slices->count; k++)
            (*key_at)[k] += k / later % axis.size * axis.stride;
    }
    return clt_ravel(s, keys);
}

static clt_tensor *new_vector(clt_scope *s, int64_t count, int64_t **elements)
{
    void *data = NULL;
    clt_tensor *vector = clt__host_tensor(s, CLT_I64, CLT_DIMS(count), &data);
    *elements = data;
    return vector;
}

/* A stable radix sort of the positions by the bits in which their keys differ. The order is the device's, so
 * a sum does not depend on where its indices are. */
static void sort_positions(const int64_t *keys, int64_t count, int64_t *order, int64_t *spare)
{
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++) {
        order[i] = i;
        differing |= (uint64_t)(keys[i] ^ keys[0]);
    }
    while (differing) {
        int shift = __builtin_ctzll(differing);
        int32_t starts[DIGITS + 1] = {0};
        for (int64_t i = 0; i < count; i++)
            starts[((uint64_t)keys[i] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < count; i++)
            spare[starts[((uint64_t)keys[order[i]] >> shift) % DIGITS]++] = order[i];
        memcpy(order, spare, (size_t)count * sizeof *order);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}

/* Whether the slice at that place in the order is the last with its key. */
static bool ends_run(const struct listing *listing, int64_t count, int64_t place)
{
    const int64_t *position = listing->position_at + place;
    return place == count - 1 || listing->key_at[position[0]] != listing->key_at[position[1]];
}

struct listing clt__list_on_host(clt_scope *s, const struct slices *slices)
{
    struct listing listing = {0};
    int64_t *spare;
    listing.keys = keys_on_host(s, slices, &listing.key_at);
    listing.order = listing.keys ? new_vector(s, slices->count, &listing.position_at) : NULL;
    if (!listing.order || !new_vector(s, slices->count, &spare))
        return (struct listing){0};
    sort_positions(listing.key_at, slices->count, listing.position_at, spare);
    for (int64_t i = 0; i < slices->count; i++)
        listing.distinct += ends_run(&listing, slices->count, i);
    return listing;
}

/* The kernel goes over the slices that win alone, and gathers their values. */
static bool put_winners(clt_scope *s, clt_tensor *x, const struct slices *slices,
                        const struct listing *listing, clt_tensor *values)
{
    int64_t *to, *from, found = 0;
    clt_tensor *places = new_vector(s, 2 * listing->distinct, &to);
    if (!places)
        return false;
    from = to + listing->distinct;
    for (int64_t i = 0; i < slices->count; i++) {
        if (!ends_run(listing, slices->count, i))
            continue;
        to[found] = listing->key_at[listing->position_at[i]];
        from[found++] = listing->position_at[i] * values->axes[0].stride;
    }
    struct slices winners = *slices;
    struct view source;
    clt__view_of(values, &source);
    source.axes[0] = winners.inner.axes[0] = (struct axis){found, 0};
    clt_tensor *targets = clt__per_slice(s, &winners, clt_slice(s, places, 0, 0, found, 1));
    clt_tensor *sources = clt__per_slice(s, &winners, clt_slice(s, places, 0, found, 2 * found, 1));
    return clt__scatter(s, x, &winners.inner, targets, clt__gather(s, values, &source, sources));
}

bool clt__put_listed(clt_scope *s, clt_tensor *x, const struct slices *slices, const struct listing *listing,
                     clt_tensor *values)
{
    values = clt__slice_values(s, slices, values, clt__view_shape(&slices->inner));
    if (!values)
        return false;
    /* A gather would store values that are pending, which is worth it only if most of them lose. */
    if (listing->distinct <= slices->count / 4)
        return put_winners(s, x, slices, listing, values);
    for (int64_t i = 0; i < slices->count; i++)
        if (!ends_run(listing, slices->count, i))
            listing->key_at[listing->position_at[i]] = NOWHERE;
    return clt__scatter(s, x, &slices->inner, clt__per_slice(s, slices, listing->keys), values);
}
