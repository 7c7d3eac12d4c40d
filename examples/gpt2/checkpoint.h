/* A folder from which transformers loads the model, and from which training goes on. */
#ifndef GPT2_CHECKPOINT_H
#define GPT2_CHECKPOINT_H

#include "model.h"

/* Starts a new optimizer of the model's parameters from the folder that they were loaded from: with their
 * full precision, and if it `resumes` with its own saved state. */
void restore_checkpoint(clt_scope *parent, const struct gpt2 *gpt2, const clt_optimizer *optimizer,
                        const char *folder, bool resumes);

/* Makes the folder if need be, and gives it what else the model in `source` needs. The two may be the same.
 */
void prepare_checkpoints(clt_scope *s, const char *source, const char *folder);

/* Writes model.safetensors, in f32, and optimizer.safetensors. */
void save_checkpoint(clt_scope *parent, const struct gpt2 *gpt2, const clt_optimizer *optimizer,
                     const char *folder);

#endif
