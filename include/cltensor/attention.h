/* Scaled dot-product attention, and rotary position embeddings.
 *
 * They take real types. Bools and integers give the default float, and half types compute in f32. */
#ifndef CLTENSOR_ATTENTION_H
#define CLTENSOR_ATTENTION_H

#include <cltensor/types.h>

/* Zero is the default of each member. A query sees the keys that none of these hides. */
typedef struct clt_attention_options {
    /* Broadcasts to (..., H, Lq, Lk). Bools keep where they are true, and floats are added to the scores. */
    clt_tensor *mask;

    /* Integers that broadcast to the batch axes. They hide the keys from there on, which may then hold
     * anything, and cost no time. Since this is a tensor, a replay can change it. */
    clt_tensor *key_length;

    double scale; /* of the scores; by default 1 / sqrt(D). For 0, give CLT_ZERO */

    /* A query sees no key after its own place. The last query's place is that of the last key which
     * `key_length` leaves, and the others come before it. */
    bool causal;

    int64_t window;      /* a query sees only the key at its own place, and window - 1 before it */
    int64_t reserved[8]; /* zeros */
} clt_attention_options;

/* softmax(scale q k^T + mask) v, for `q` as (..., H, Lq, D), `k` as (..., G, Lk, D) and `v` as
 * (..., G, Lk, Dv). The result is (..., H, Lq, Dv), in their common type. G divides H, and each head of keys
 * serves H / G neighbouring heads of queries. The batch axes broadcast, and a matrix is one head. `options`
 * may be NULL.
 *
 * A query that sees no key gives zeros. Only `key_length` is sure to keep a NaN or an infinity in a hidden
 * key or value out of the result. The scores are never stored, unless D or Dv is above 256. */
CLT_API clt_tensor *clt_attention(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                                  const clt_attention_options *options);

/* The same, and `*logsumexp`, unless `logsumexp` is NULL, receives log(sum(exp(scores))) of each query, or
 * NULL on failure. That is (..., H, Lq), in f32 or f64, and -infinity where a query sees no key. It serves to
 * join results for different keys, or to compute gradients. */
CLT_API clt_tensor *clt_attention_with_logsumexp(clt_scope *s, clt_tensor *q, clt_tensor *k, clt_tensor *v,
                                                 const clt_attention_options *options,
                                                 clt_tensor **logsumexp);

/* Turns pair i of the features on the last axis of `x` by the angle whose cosine and sine are cos[..., i] and
 * sin[..., i]. With n angles, pair i is the features i and n + i, or if `interleaved` 2 i and 2 i + 1.
 * Features after the first 2 n stay as they are. The other axes of `cos` and `sin` broadcast to those of `x`,
 * whose shape and type the result has. */
CLT_API clt_tensor *clt_rotary_embedding(clt_scope *s, clt_tensor *x, clt_tensor *cos, clt_tensor *sin,
                                         bool interleaved);

/* The usual angles for `size` features, an even number: positions[...] / base^(2 i / size), along a new last
 * axis of size / 2. `base` is positive, and often 10000. The type is f32 or wider. */
CLT_API clt_tensor *clt_rotary_angles(clt_scope *s, clt_tensor *positions, int64_t size, double base);

#endif
