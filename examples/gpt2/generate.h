/* Continuing a prompt. */
#ifndef GPT2_GENERATE_H
#define GPT2_GENERATE_H

#include "model.h"
#include "tokenizer.h"

struct options {
    const char *folder, *prompt, *logits_path;
    int64_t tokens, top_k, seed, samples;
    double temperature;
    clt_dtype dtype;
    bool ids, eager;
};

struct generator {
    struct options options;
    struct model model;
    struct tokenizer *tokenizer;
    clt_tensor *prompt;
    uint64_t draws;
};

/* Prints one sample to stdout, and its timing to stderr. */
void generate(clt_scope *parent, struct generator *generator);

#endif
