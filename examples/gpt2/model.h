/* GPT-2: with a key-value cache to write text, and without one to be trained. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include "language/model.h"

/* The parameters of a linear layer or a layer norm. */
struct affine {
    clt_tensor *weight, *bias;
};

struct block {
    struct affine attention_norm, attention_in, attention_out;
    struct affine perceptron_norm, perceptron_in, perceptron_out;
    /* (context, 3, heads, width / heads): each token's query, key and value. Old queries are not read
     * again, but so one product's result goes straight into the cache. */
    clt_tensor *cache;
};

struct gpt2 {
    struct model model;
    int64_t width, heads;
    double epsilon;
    clt_tensor *token_embeddings, *position_embeddings;
    struct affine final_norm;
    clt_tensor *caches; /* of all blocks, along a first axis */
    int block_count;
    struct block *blocks;

    /* All of the weights and biases above, and their names in the file. */
    int parameter_count;
    clt_tensor **parameters;
    char (*names)[80];
};

/* Reads config.json and model.safetensors. `s` holds the tensors, which have type `dtype`, and receives any
 * error. The caller calls gpt2_free in either case. Unless it `will_write` them, they may be mapped. */
void gpt2_load(clt_scope *s, struct gpt2 *gpt2, const char *folder, clt_dtype dtype, bool will_write);
void gpt2_free(struct gpt2 *gpt2);

struct batch {
    clt_tensor *tokens; /* (texts, positions) */
    double dropout;     /* of the embeddings, and of what each layer adds to them */
    clt_tensor *draw;   /* an integer that no other batch has */
};

/* The logits of the token after each of these, as (texts * positions, vocabulary). */
clt_tensor *gpt2_logits(clt_scope *parent, const struct gpt2 *gpt2, const struct batch *batch);

#endif
