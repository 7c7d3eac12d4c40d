/* GPT-2, with a key-value cache. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include <cltensor.h>

/* The parameters of a linear layer or a layer norm. */
struct affine {
    clt_tensor *weight, *bias;
};

struct block {
    struct affine attention_norm, attention_in, attention_out;
    struct affine perceptron_norm, perceptron_in, perceptron_out;
    /* (context, 3, heads, width / heads): each position's query, key and value. Old queries are not read
     * again, but so one product's result goes straight into the cache. */
    clt_tensor *cache;
};

struct model {
    int64_t vocabulary, context, width, heads;
    int64_t end_token; /* which ends a text and starts the next; -1 if there is none */
    double epsilon;
    clt_tensor *token_embeddings, *position_embeddings;
    struct affine final_norm;
    int block_count;
    struct block *blocks;
};

/* Reads config.json and model.safetensors. `s` holds the tensors, which have type `dtype`, and receives any
 * error. The caller calls model_free in either case. */
void model_load(clt_scope *s, struct model *model, const char *folder, clt_dtype dtype);
void model_free(struct model *model);

/* Where new tokens stand in the text, and so in the cache. */
struct positions {
    clt_subscript fresh; /* a range or a window */
    int64_t reach;       /* attention reads this many positions from the start */
    clt_tensor *visible; /* which of those each new token sees; NULL for all */
};

/* The logits of the token after the new ones of `text`, which it adds to the cache. */
clt_tensor *model_predict(clt_scope *s, const struct model *model, clt_tensor *text,
                          const struct positions *at);

#endif
