/* What training takes besides gradients: cross-entropy, dropout, clipping and optimizers, with PyTorch's
 * results.
 *
 *     clt_optimizer *optimizer = clt_adamw(s, count, parameters, NULL);
 *
 *     clt_tape *tape = clt_begin_tape(s, count, parameters);
 *     clt_tensor *loss = clt_cross_entropy(s, forward(s, parameters, batch), labels, NULL);
 *     clt_gradients(s, tape, loss, NULL, gradients);
 *     clt_optimizer_step(s, optimizer, count, gradients, clt_float(s, 1e-3));
 *
 * None of these waits, so a whole step can be captured. Options may be NULL. */
#ifndef CLTENSOR_TRAINING_H
#define CLTENSOR_TRAINING_H

#include <cltensor/types.h>

typedef enum clt_reduction_mode {
    CLT_REDUCTION_MEAN = 0,
    CLT_REDUCTION_SUM = 1,
    CLT_REDUCTION_NONE = 2
} clt_reduction_mode;

/* Zero is the default of each member. */
typedef struct clt_cross_entropy_options {
    clt_tensor *weight;       /* real floats, one for each class */
    clt_tensor *ignore_index; /* an integer of rank 0, such as clt_int(s, 0); by default -100 */
    double label_smoothing;   /* 0 to 1: the share of each target that is spread evenly over all classes */
    clt_reduction_mode reduction; /* a mean divides by the weights of the labels that are not ignored */
    bool channels_last;
    int64_t reserved[8]; /* zeros */
} clt_cross_entropy_options;

/* -log(softmax(logits)[label]), or 0 for a label that is ignored. `logits` are real floats of the shape (C)
 * or (N, C, ...), or (..., C) with `channels_last`. `labels` are integers, in that shape without C. Half
 * types compute in f32, and give f32. Neither the loss nor its gradient stores the probabilities.
 *
 * Any other label outside 0 to C - 1 is an index out of range: it fails a read of the loss or of a gradient.
 */
CLT_API clt_tensor *clt_cross_entropy(clt_scope *s, clt_tensor *logits, clt_tensor *labels,
                                      const clt_cross_entropy_options *options);

/* Real floats, each 0 with probability `p` and otherwise divided by 1 - p. An element is dropped if
 * clt_random_uniform, with this seed and draw, gives an f32 below `p` in its place. The gradient draws those
 * numbers again, so no mask is stored. */
CLT_API clt_tensor *clt_dropout(clt_scope *s, clt_tensor *x, double p, uint64_t seed, uint64_t draw);

/* The same with the draw in a tensor, which a replay reads anew, as clt_random_uniform_at does. */
CLT_API clt_tensor *clt_dropout_at(clt_scope *s, clt_tensor *x, double p, uint64_t seed, clt_tensor *draw);

/* The clt_vector_norm of all elements of some tensors of real floats, as f32, or f64 if any is. The order 2
 * takes one launch for every eight. */
CLT_API clt_tensor *clt_total_norm(clt_scope *s, int count, clt_tensor *const *tensors, double order);

/* Returns that norm, and multiplies each tensor in place by max_norm / (norm + 1e-6) if that is below 1.
 * `max_norm` is 0 or more. An optimizer's `max_grad_norm` does this with no pass over memory of its own. */
CLT_API clt_tensor *clt_clip_grad_norm(clt_scope *s, int count, clt_tensor *const *gradients, double max_norm,
                                       double order);

/* Parameters, and the state that their updates need. */
typedef struct clt_optimizer clt_optimizer;

/* Zero is the default of each member. None is negative. */
typedef struct clt_sgd_options {
    double momentum, dampening;
    double weight_decay;         /* so much of a parameter is added to its gradient */
    const double *weight_decays; /* or else one for each parameter */
    double max_grad_norm; /* a step clips the gradients to this norm of order 2, and leaves them unchanged */
    bool nesterov;        /* needs momentum, and no dampening */
    int64_t reserved[8];  /* zeros */
} clt_sgd_options;

/* Zero is the default of each member. None is negative. */
typedef struct clt_adamw_options {
    double betas[2];             /* below 1; by default 0.9 and 0.999 */
    double eps;                  /* by default 1e-8 */
    double weight_decay;         /* by default 0.01. For none, give CLT_ZERO */
    const double *weight_decays; /* or else one for each parameter, in which 0 is none */
    double max_grad_norm;        /* as for SGD */
    int64_t reserved[8];         /* zeros */
} clt_adamw_options;

/* Each returns an optimizer for clt_optimizer_release, or NULL. It holds the parameters, which are real
 * floats that can be written and share no element. Those of a half type get f32 moments, and an f32 *master*
 * that takes the steps and is rounded to give the parameter. A step notices an element that has been
 * assigned, and starts from it.
 *
 * Make it before a capture, or each replay starts it afresh. One thread at a time uses it. */
CLT_API clt_optimizer *clt_sgd(clt_scope *s, int count, clt_tensor *const *parameters,
                               const clt_sgd_options *options);
CLT_API clt_optimizer *clt_adamw(clt_scope *s, int count, clt_tensor *const *parameters,
                                 const clt_adamw_options *options);

/* Computes the gradients and starts to update the parameters and the state in place, in one pass over memory.
 * Each parameter has a gradient of its shape, and of any real float type. `lr`, the learning rate, is a real
 * number of rank 0; a replay reads it anew unless it is a weak scalar. No tape may follow any of these.
 *
 * The write is conditional. If a gradient or `lr` carries an error, such as that of a bad label, all
 * parameters and all of the state keep their elements and stay readable. The device decides this, so the call
 * succeeds, and it is the loss that tells. In a replay, any error of an input or of the calls before the step
 * counts, and fails only the results that may depend on it. So the next replay trains on.
 *
 * A parameter must fit the memory limit together with its gradient and state, or else the call changes
 * nothing. If the driver fails or refuses memory among the launches, only some parameters have taken the
 * step. Then "step" in the state has failed, and so does every further step until the state is restored. */
CLT_API clt_status clt_optimizer_step(clt_scope *s, clt_optimizer *optimizer, int count,
                                      clt_tensor *const *gradients, clt_tensor *lr);

/* The state is a list of named tensors. The first is "step", an i64 of rank 0 that counts the steps taken.
 * Parameter 7 may have "7.master", and "7.momentum_buffer" or "7.exp_avg" and "7.exp_avg_sq". These are the
 * optimizer's own tensors: save them to keep its state, and clt_assign to them to restore it.
 *
 * With no such optimizer or entry, the first gives 0 and the second NULL. A name lasts as long as its
 * optimizer. */
CLT_API int clt_optimizer_state_count(const clt_optimizer *optimizer);
CLT_API const char *clt_optimizer_state_name(const clt_optimizer *optimizer, int index);
CLT_API clt_tensor *clt_optimizer_state(clt_scope *s, const clt_optimizer *optimizer, int index);

/* Steps that have started go on, and graphs keep what they need. NULL is ignored. */
CLT_API void clt_optimizer_release(clt_optimizer *optimizer);

#endif
