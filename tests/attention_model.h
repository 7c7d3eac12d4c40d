/* Attention of random operands, held against plain loops. */
#ifndef CLT_TESTS_ATTENTION_MODEL_H
#define CLT_TESTS_ATTENTION_MODEL_H

#include "harness.h"

enum test_mask {
    UNMASKED,
    BOOLS_BY_ITEM,  /* (batch, 1, queries, keys) */
    FLOATS_BY_HEAD, /* (heads, queries, keys), in the operands' type, with some -infinity */
    F32_BY_KEY      /* (keys) */
};

enum test_layout {
    HEADS_FIRST,
    TOKENS_FIRST, /* a view of (batch, tokens, heads, features) */
    UNALIGNED,    /* lines that lie an odd number apart, from an odd offset */
    FEATURES_FIRST,
    TEST_LAYOUTS
};

/* Which results get a seed, for a check of the gradients. */
enum test_seeds {
    NO_SEEDS,
    SEEDED_RESULT,
    SEEDED_LOGSUMEXP,
    SEEDED_BOTH
};

struct attention_case {
    clt_dtype dtype;
    int batch, key_heads, sharing, queries, keys, size, value_size;
    enum test_layout layout;
    enum test_mask mask;
    bool causal, has_lengths; /* the keys and values after each item's length are NaN */
    int window;
    double scale;
    uint64_t seed;
    enum test_seeds seeds;
    bool watches_mask;
};

/* Checks the result and the log-sum-exp, and with `seeds` the gradients. */
#define ASSERT_ATTENTION(s, ...) assert_attention(HERE, s, &(struct attention_case){__VA_ARGS__})

void assert_attention(struct place place, clt_scope *s, const struct attention_case *c);

/* So many random cases of each form: a type, sizes of heads and a kind of mask. Away from a GPU, only the
 * first `quick_forms` run without TEST_SCALE. With `seeds`, every other case seeds the log-sum-exp too. */
void check_random_attention(clt_scope *s, int quick_forms, int cases, enum test_seeds seeds);

#endif
