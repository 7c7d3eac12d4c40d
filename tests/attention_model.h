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

struct attention_case {
    clt_dtype dtype;
    int batch, key_heads, sharing, queries, keys, size, value_size;
    enum test_layout layout;
    enum test_mask mask;
    bool causal, has_lengths; /* the keys and values after each item's length are NaN */
    int window;
    double scale;
    uint64_t seed;
};

/* Checks the result and the log-sum-exp. */
#define ASSERT_ATTENTION(s, ...) assert_attention(HERE, s, &(struct attention_case){__VA_ARGS__})

void assert_attention(struct place place, clt_scope *s, const struct attention_case *c);

#endif
