/* A language model with a key-value cache, as the loop over tokens sees it. */
#ifndef LANGUAGE_MODEL_H
#define LANGUAGE_MODEL_H

#include <cltensor.h>

/* Where new tokens stand in the text, and so in the cache. */
struct positions {
    clt_subscript fresh; /* a range or a window */
    int64_t reach;       /* attention is given this many positions from the start */
    clt_tensor *length;  /* how many of those are filled, with the new ones; NULL for all */
};

/* The first member of each network's own struct. */
struct model {
    int64_t vocabulary, context;
    int64_t end_token; /* which ends a text or a turn; -1 if there is none */

    /* The logits of the token after the new ones of `text`, which it adds to the cache. */
    clt_tensor *(*predict)(clt_scope *s, const struct model *model, clt_tensor *text,
                           const struct positions *at);
};

#endif
