/* Attention and its gradient by their definitions, which a tape can differentiate further. */
#include <math.h>

#include "base/numbers.h"
#include "nn/attention.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"

/* In the type that the operands compute in. */
struct terms {
    clt_tensor *q, *k, *v; /* as matrices. The keys and values that key_length hides are zeros */
    clt_tensor *is_blind;  /* for each query: whether it sees no key */
    clt_tensor *scores;    /* zeros for such a query, so that no NaN arises */
    clt_tensor *weights;
};

/* Joins the heads that share a head of keys into one matrix. */
static clt_tensor *as_matrices(clt_scope *s, const struct problem *p, clt_tensor *x, int64_t columns)
{
    const struct attention_sizes *n = &p->sizes;
    return clt_reshape(
        s, x, CLT_DIMS(n->batch, p->key_heads, n->heads / larger(p->key_heads, 1) * n->queries, columns));
}

static clt_tensor *by_head(clt_scope *s, const struct problem *p, clt_tensor *x, int64_t columns)
{
    return clt_reshape(s, x, CLT_DIMS(p->sizes.batch, p->sizes.heads, p->sizes.queries, columns));
}

/* The scores, with -infinity for what the query does not see. `lengths` broadcasts to them. */
static clt_tensor *hide(clt_scope *s, const struct problem *p, clt_tensor *scores, clt_tensor *lengths)
{
    clt_tensor *hidden = clt_float(s, -INFINITY), *keys = clt__positions(s, p->sizes.keys, 0),
               *ends = lengths;
    if (p->mask && p->mask->dtype == CLT_BOOL)
        scores = clt_where(s, p->mask, scores, hidden);
    else if (p->mask)
        scores = clt_add(s, scores, p->mask);
    if (p->parameters.causal)
        ends = clt_add(s, clt_subtract(s, lengths, clt_int(s, p->sizes.queries - 1)),
                       clt__positions(s, p->sizes.queries, 1));
    clt_tensor *seen = clt_less(s, keys, ends);
    if (p->parameters.window)
        seen = clt_logical_and(
            s, seen, clt_greater_equal(s, keys, clt_subtract(s, ends, clt_int(s, p->parameters.window))));
    return clt_where(s, seen, scores, hidden);
}

static struct terms terms_of(clt_scope *s, const struct problem *p)
{
    const struct attention_sizes *n = &p->sizes;
    struct terms t = {.q = as_matrices(s, p, clt__widen(s, p->q), n->size),
                      .k = clt__widen(s, p->k),
                      .v = clt__widen(s, p->v)};
    clt_tensor *zero = clt_float(s, 0), *lengths = clt_int(s, n->keys);
    if (p->lengths) {
        lengths =
            clt_reshape(s, clt_clip(s, p->lengths, clt_int(s, 0), lengths), CLT_DIMS(n->batch, 1, 1, 1));
        clt_tensor *is_left = clt_less(s, clt__positions(s, n->keys, 1), lengths);
        t.k = clt_where(s, is_left, t.k, zero);
        t.v = clt_where(s, is_left, t.v, zero);
    }
    clt_tensor *products = by_head(s, p, clt_matmul(s, t.q, clt_matrix_transpose(s, t.k)), n->keys);
    clt_tensor *scores = hide(s, p, clt_multiply(s, products, clt_float(s, p->parameters.scale)), lengths);
    t.is_blind = clt_all(s, clt_equal(s, scores, clt_float(s, -INFINITY)), CLT_DIMS(-1), true);
    t.scores = clt_where(s, t.is_blind, zero, scores);
    t.weights = clt_where(s, t.is_blind, zero, clt_softmax(s, t.scores, -1));
    return t;
}

void clt__compose_attention(clt_scope *s, const struct problem *p, clt_tensor **results)
{
    struct terms t = terms_of(s, p);
    results[0] =
        clt__convert(s, clt_matmul(s, as_matrices(s, p, t.weights, p->sizes.keys), t.v), p->q->dtype);
    results[1] =
        clt_where(s, t.is_blind, clt_float(s, -INFINITY), clt_logsumexp(s, t.scores, CLT_DIMS(-1), true));
}

/* kernels/attention/gradient.cl explains the terms. */
void clt__compose_attention_gradient(clt_scope *s, const struct problem *p, clt_tensor *const *seeds,
                                     clt_tensor **gradients)
{
    const struct attention_sizes *n = &p->sizes;
    struct terms t = terms_of(s, p);
    clt_tensor *seed = as_matrices(s, p, clt__widen(s, seeds[0]), n->value_size);
    clt_tensor *slopes = by_head(s, p, clt_matmul(s, seed, clt_matrix_transpose(s, t.v)), n->keys);
    clt_tensor *mean = clt_sum(s, clt_multiply(s, t.weights, slopes), CLT_DIMS(-1), true);
    if (seeds[1])
        mean = clt_subtract(s, mean, clt_where(s, t.is_blind, clt_float(s, 0), by_head(s, p, seeds[1], 1)));
    gradients[3] = clt_multiply(s, t.weights, clt_subtract(s, slopes, mean));

    clt_tensor *of_scores = as_matrices(s, p, gradients[3], n->keys),
               *scale = clt_float(s, p->parameters.scale);
    gradients[0] = by_head(s, p, clt_multiply(s, clt_matmul(s, of_scores, t.k), scale), n->size);
    gradients[1] = clt_multiply(s, clt_matmul(s, clt_matrix_transpose(s, of_scores), t.q), scale);
    gradients[2] = clt_matmul(s, clt_matrix_transpose(s, as_matrices(s, p, t.weights, n->keys)), seed);
}
