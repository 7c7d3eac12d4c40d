/* The backward pass, and the rules of the primitives. */
#ifndef CLT_GRAD_BACKWARD_H
#define CLT_GRAD_BACKWARD_H

#include "grad/sums.h"

/* grad/backward.c: reads a tape that has results. Sets a tensor for each parameter, or fails. */
void clt__pull_back(clt_scope *s, clt_tape *tape, clt_tensor *const *seeds, bool keep,
                    clt_tensor **gradients);

/* Each adds to the sums of the inputs of the pass's entry, whose output has a sum. */
void clt__pull_back_primitive(struct pass *pass);
void clt__pull_back_elementwise(struct pass *pass, clt_tensor *seed);

#endif
