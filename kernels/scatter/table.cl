/* A table of sums that many work-items add to with integer atomics. It lies in SPACE, and has an array of
 * `size` words for each limb. */

#include "scatter/batch.cl"
#include "scatter/deliver.cl"

#define LOW_HALF(word) ((volatile SPACE uint *)(word))

#if BITS <= 32 && !FLOATING
typedef uint Word;
#define add_word atomic_add
#elif defined cl_khr_int64_base_atomics && !IN_GROUP
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef ulong Word;
#define add_word atom_add
#else
/* Whoever makes the low half wrap around carries that into the high half. Where a device has 64-bit atomics
 * on local memory, they tend to be loops that are slower than this. */
typedef ulong Word;
INLINE void add_word(SPACE Word *word, Word term)
{
    uint low = (uint)term, high = (uint)(term >> 32);
    high += atomic_add(LOW_HALF(word), low) + low < low;
    if (high)
        atomic_add(LOW_HALF(word) + 1, high);
}
#endif

struct table {
    SPACE Word *words;
    long size;
    int headroom;

    /* If the group `pools` the terms for one key, through a word for each work-item. */
    bool pools;
    int pooled_key;
    local Word *shares;
};

/* A work-item's terms. Those with negative keys are left out. */
struct batch {
    int keys[BATCH];
    T values[BATCH];
};

#define TERM_PARAMETERS \
    global const int *keys, long key_offset, long count, global const T *values, long value_offset, long stride

INLINE struct batch load_batch(TERM_PARAMETERS, struct task task)
{
    struct batch batch;
    load_keys(batch.keys, keys + key_offset, task);
    FOR_BATCH(k)
        batch.values[k] = batch.keys[k] >= 0 ? values[value_offset + (task.first + k * GROUP) * stride] : 0;
    return batch;
}

#define BATCH_OF(task) load_batch(keys, key_offset, count, values, value_offset, stride, task)

/* Takes the terms for the pooled key away, and adds them with an atomic for each TEAM work-items. */
INLINE void pool_terms(struct table table, SPACE Word *words, const int *keys, Word *terms)
{
    Word share = 0;
    FOR_BATCH(k) {
        bool pooled = keys[k] == table.pooled_key;
        share += pooled ? terms[k] : 0;
        terms[k] = pooled ? 0 : terms[k];
    }
    table.shares[get_local_id(0)] = share;
    sync_group();
    if (get_local_id(0) < TEAMS) {
        UNROLLED for (int other = 1; other < TEAM; other++)
            share += table.shares[get_local_id(0) + other * TEAMS];
        if (share)
            add_word(words + table.pooled_key, share);
    }
    sync_group();
}

/* Atomics on one word take turns, so neighbours in the batch that have the same key share one. */
INLINE void add_words(struct table table, int limb, const int *keys, Word *terms)
{
    SPACE Word *words = table.words + limb * table.size;
    if (table.pools)
        pool_terms(table, words, keys, terms);
    Word run = 0;
    FOR_BATCH(k) {
        run += keys[k] >= 0 ? terms[k] : 0;
        if (run && (k == BATCH - 1 || keys[(k + 1) % BATCH] != keys[k])) {
            add_word(words + keys[k], run);
            run = 0;
        }
    }
}

#if !FLOATING

INLINE void add_batch(struct table table, struct batch batch)
{
    Word terms[BATCH];
    FOR_BATCH(k)
        terms[k] = batch.values[k];
    add_words(table, 0, batch.keys, terms);
}

INLINE T total(struct table table, long place)
{
    return (T)table.words[place];
}

#else

#include "scatter/fixed_point.cl"

INLINE void add_limbs(struct table table, struct batch batch, const struct format *formats)
{
    long limbs[BATCH][LIMBS];
    FOR_BATCH(k)
        cut_into_limbs(limbs[k], batch.keys[k] >= 0 ? batch.values[k] : 0, formats[k]);
    FOR_LIMBS(limb, formats[0]) {
        Word terms[BATCH];
        FOR_BATCH(k)
            terms[k] = limbs[k][limb];
        add_words(table, limb, batch.keys, terms);
    }
}

INLINE T total_of_limbs(struct table table, long place, struct format format)
{
    long limbs[LIMBS];
    UNROLLED for (int limb = 0; limb < format.limbs; limb++)
        limbs[limb] = table.words[limb * table.size + place];
    return join_limbs(limbs, format);
}

/* Here each sum has a scale of its own, which a first pass finds. Its LIMBS keep at least 56 bits below that
 * for f32, and 85 for f64. The scale lies in the spare bits of the leading limb, in the cache line that a term
 * needs anyway. If a term is not finite, the scale says so, and the limb only notes where such terms lead. */

#define RISES (1 << SCALE_BITS)
#define FALLS (2 << SCALE_BITS)

INLINE struct format own_format(struct table table, uint word)
{
    return (struct format){LIMBS, SCALE_BITS, table.headroom, word & NOT_FINITE};
}

INLINE void load_formats(struct format *formats, struct table table, const int *keys)
{
    FOR_BATCH(k)
        formats[k] = own_format(table, keys[k] >= 0 ? GLIMPSE(LOW_HALF(table.words + keys[k])) : 0);
}

INLINE void raise_scales(struct table table, struct batch batch)
{
    struct format formats[BATCH];
    load_formats(formats, table, batch.keys);
    FOR_BATCH(k)
        if (batch.keys[k] >= 0 && scale_of(batch.values[k]) > formats[k].scale)
            atomic_max(LOW_HALF(table.words + batch.keys[k]), scale_of(batch.values[k]));
}

INLINE void add_batch(struct table table, struct batch batch)
{
    struct format formats[BATCH];
    load_formats(formats, table, batch.keys);
    FOR_BATCH(k) {
        if (formats[k].scale != NOT_FINITE)
            continue;
        T term = batch.values[k];
        if (scale_of(term) == NOT_FINITE)
            atomic_or(LOW_HALF(table.words + batch.keys[k]), (term < 0 ? 0 : RISES) | (term > 0 ? 0 : FALLS));
        batch.keys[k] = -1;
    }
    add_limbs(table, batch, formats);
}

INLINE T total(struct table table, long place)
{
    Word leading = table.words[place];
    struct format format = own_format(table, (uint)leading);
    if (format.scale == NOT_FINITE)
        return !(leading & FALLS) ? INFINITY : !(leading & RISES) ? -INFINITY : NAN;
    return leading ? total_of_limbs(table, place, format) : 0;
}

#endif
