/* A model of the Llama family, with a key-value cache. */
#ifndef LLAMA_MODEL_H
#define LLAMA_MODEL_H

#include "language/model.h"

/* (outputs, inputs). With `scales` the elements are int8, and each block of a row has a scale. */
struct matrix {
    clt_tensor *elements, *scales;
};

struct block {
    clt_tensor *attention_norm, *perceptron_norm;
    struct matrix query, key, value, output, gate, up, down;
    clt_tensor *keys, *values; /* (context, key heads, head size) */
};

struct llama {
    struct model model;
    clt_dtype dtype;
    int64_t heads, key_heads, head_size;
    double epsilon;
    clt_tensor *cos, *sin; /* (context, 1, head size / 2) */
    clt_tensor *final_norm;
    struct matrix embeddings, unembeddings;
    int block_count;
    struct block *blocks;
};

struct llama_options {
    clt_dtype dtype;
    bool int8;
    int64_t longest_context;
};

/* Reads config.json and model.safetensors. `s` holds the tensors, and receives any error. The caller calls
 * llama_free in either case. */
void llama_load(clt_scope *s, struct llama *llama, const char *folder, struct llama_options options);
void llama_free(struct llama *llama);

clt_tensor *llama_predict(clt_scope *s, const struct model *model, clt_tensor *text,
                          const struct positions *at);

#endif
