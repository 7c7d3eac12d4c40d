/* Continuing a prompt. */
#ifndef LANGUAGE_GENERATE_H
#define LANGUAGE_GENERATE_H

#include "model.h"
#include "options.h"
#include "tokenizer.h"

struct generator {
    struct options options;
    const struct model *model;
    struct tokenizer *tokenizer;
    uint64_t draws;
};

struct prompt {
    clt_tensor *tokens;
    int64_t cached; /* so many of them, but not all, are in the model's cache already */
    bool is_shown;
};

/* Prints one continuation to stdout, and its timing to stderr. Returns the prompt's tokens with the new ones,
 * of which the last may be the end token. If there are new ones, the cache then has all but the last. */
clt_tensor *generate(clt_scope *parent, struct generator *generator, struct prompt prompt);

#endif
