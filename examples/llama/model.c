/* The network in ordinary cltensor calls. Activations have one row for each new token. */
#include "model.h"

static clt_tensor *linear(clt_scope *s, clt_tensor *x, struct matrix w)
{
    return w.scales ? clt_scaled_linear(s, x, w.elements, w.scales, NULL)
                    : clt_linear(s, x, w.elements, NULL);
}

static clt_tensor *embed(clt_scope *s, const struct llama *llama, clt_tensor *tokens)
{
    clt_tensor *rows = clt_take(s, llama->embeddings.elements, tokens, 0);
    if (!llama->embeddings.scales)
        return rows;
    clt_tensor *scales = clt_expand_dims(s, clt_take(s, llama->embeddings.scales, tokens, 0), CLT_DIMS(-1));
    clt_tensor *blocks = clt_reshape(s, rows, CLT_DIMS(clt_size_of(tokens), clt_length_of(scales, 1), -1));
    return clt_reshape(s, clt_astype(s, clt_multiply(s, blocks, scales), llama->dtype), clt_shape_of(rows));
}

static clt_tensor *normalize(clt_scope *s, const struct llama *llama, clt_tensor *x, clt_tensor *weight)
{
    return clt_rms_norm(s, x, CLT_DIMS(-1), weight, llama->epsilon);
}

/* What all blocks know of the new tokens. */
struct step {
    const struct positions *at;
    clt_tensor *cos, *sin;
};

/* (tokens, heads, head size) */
static clt_tensor *project(clt_scope *s, const struct llama *llama, clt_tensor *x, struct matrix w)
{
    return clt_reshape(s, linear(s, x, w), CLT_DIMS(clt_length_of(x, 0), -1, llama->head_size));
}

/* Adds the new tokens' part to a cache, and returns that by head. */
static clt_tensor *remember(clt_scope *s, clt_tensor *cache, const struct positions *at, clt_tensor *part)
{
    clt_index_put(s, cache, 1, &at->fresh, part);
    return clt_swapaxes(s, clt_slice(s, cache, 0, 0, at->reach, 1), 0, 1);
}

static clt_tensor *attend(clt_scope *s, const struct llama *llama, const struct block *block, clt_tensor *x,
                          struct step step)
{
    clt_tensor *q = clt_rotary_embedding(s, project(s, llama, x, block->query), step.cos, step.sin, false);
    clt_tensor *k = clt_rotary_embedding(s, project(s, llama, x, block->key), step.cos, step.sin, false);
    k = remember(s, block->keys, step.at, k);
    clt_tensor *v = remember(s, block->values, step.at, project(s, llama, x, block->value));
    clt_tensor *heads =
        clt_attention(s, clt_swapaxes(s, q, 0, 1), k, v,
                      &(clt_attention_options){.causal = true, .key_length = step.at->length});
    return linear(s, clt_reshape(s, clt_swapaxes(s, heads, 0, 1), CLT_DIMS(clt_length_of(x, 0), -1)),
                  block->output);
}

static clt_tensor *perceptron(clt_scope *s, const struct block *block, clt_tensor *x)
{
    clt_tensor *gate = clt_silu(s, linear(s, x, block->gate));
    return linear(s, clt_multiply(s, gate, linear(s, x, block->up)), block->down);
}

clt_tensor *llama_predict(clt_scope *s, const struct model *model, clt_tensor *text,
                          const struct positions *at)
{
    const struct llama *llama = (const struct llama *)model;
    struct step step = {at, clt_index(s, llama->cos, 1, &at->fresh), clt_index(s, llama->sin, 1, &at->fresh)};
    clt_tensor *x = embed(s, llama, clt_index(s, text, 1, &at->fresh));
    for (int i = 0; i < llama->block_count; i++) {
        const struct block *block = &llama->blocks[i];
        x = clt_add(s, x, attend(s, llama, block, normalize(s, llama, x, block->attention_norm), step));
        x = clt_add(s, x, perceptron(s, block, normalize(s, llama, x, block->perceptron_norm)));
    }
    /* Logits in bf16 would often tie. */
    clt_tensor *last = clt_astype(s, clt_select(s, x, 0, -1), CLT_F32);
    return linear(s, normalize(s, llama, last, llama->final_norm), llama->unembeddings);
}
