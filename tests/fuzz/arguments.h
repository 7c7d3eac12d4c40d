/* A sequence of calls in progress, and the arguments that its input stands for. Most are small and likely to
 * fit; the rest are NULL, of another context, or absurd. */
#ifndef CLT_TESTS_FUZZ_ARGUMENTS_H
#define CLT_TESTS_FUZZ_ARGUMENTS_H

#include "fuzz.h"

#define SLOTS 8
#define MOST_LISTED 4

struct sequence {
    struct input *input;
    clt_scope *scopes[3], *s; /* the first, one nested in it and a stream; the one in use */
    clt_tensor *slots[SLOTS]; /* retained, or NULL */
    clt_tensor *foreign;
    clt_graph *graph; /* the last that was captured */
    clt_tensor *listed[MOST_LISTED];
    clt_subscript subscripts[MOST_LISTED];
};

clt_tensor *take_tensor(struct sequence *sequence);
int64_t take_integer(struct sequence *sequence);
int take_axis(struct sequence *sequence);
double take_real(struct sequence *sequence);
clt_dims take_dims(struct sequence *sequence);
clt_dtype take_dtype(struct sequence *sequence);

/* Fill the sequence's own lists, and return a count for them. */
int take_tensors(struct sequence *sequence);
int take_subscripts(struct sequence *sequence);

#endif
