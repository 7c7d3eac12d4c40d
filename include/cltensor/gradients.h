/* Gradients of any program, by a tape that records it and is then read backwards.
 *
 *     clt_tape *tape = clt_begin_tape(s, count, parameters);
 *     clt_tensor *loss = forward(s, parameters, batch);
 *     clt_gradients(s, tape, loss, NULL, gradients);
 *
 * A tape records each call that uses a watched tensor, or one that is made from it, on any scope of the
 * context. The program may write in place, through any view, also over what a gradient will need.
 *
 * Integers, bools and elements that are read to the host are constants. The gradient of a real result by a
 * complex number is d/d(real) + i d/d(imaginary). Where a factor of the chain rule is 0, the product is 0,
 * even if the other is infinite or NaN. A gradient that reaches a call with no rule is a
 * CLT_UNSUPPORTED_ERROR that names the call. Tapes nest, and an outer one records the inner one's gradients.
 */
#ifndef CLTENSOR_GRADIENTS_H
#define CLTENSOR_GRADIENTS_H

#include <cltensor/memory.h>

typedef struct clt_tape clt_tape;

/* Starts a tape that watches the present elements of `count` parameters. They are floats or complex, and
 * repeat no element. Returns a tape for clt_gradients or clt_tape_release, or NULL. It holds what it saves,
 * so the scope may be cleared meanwhile. */
CLT_API clt_tape *clt_begin_tape(clt_scope *s, int count, clt_tensor *const *parameters);

/* Sets a new tensor for each parameter, in its shape and type: the gradient of the sum of `seed` times
 * `result`. `seed` broadcasts to the result. It may be NULL for 1, if the result is one real float. A
 * parameter that the result does not depend on gets zeros.
 *
 * This may start work, and frees what the tape has saved as it goes. It waits only in some rules of
 * <cltensor/linalg.h> and <cltensor/sparse.h>. It releases the tape, even after an error. Then the gradients
 * are NULL; or as they were, if the tape is NULL. */
CLT_API clt_status clt_gradients(clt_scope *s, clt_tape *tape, clt_tensor *result, clt_tensor *seed,
                                 clt_tensor **gradients);

/* The steps of clt_gradients, for several results or several seeds. clt_end_tape stops the recording, even
 * after an error. clt_pull_back then takes a seed for each of the `count` results, where NULL stands for
 * zeros. With `keep` it frees nothing, and may be called again. */
CLT_API clt_status clt_end_tape(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *results);
CLT_API clt_status clt_pull_back(clt_scope *s, clt_tape *tape, int count, clt_tensor *const *seeds, bool keep,
                                 clt_tensor **gradients);

/* Also stops the recording. Gradients that are still pending stay valid. NULL is ignored. */
CLT_API void clt_tape_release(clt_tape *tape);

/* Whether a tape that is recording follows the storage of `x`. A call that would lose track of such a tensor
 * refuses it: a replay, a copy to another context, and a map or an export for writing. */
CLT_API bool clt_is_watched(const clt_tensor *x);

/* A copy of `x` that no tape follows. */
CLT_API clt_tensor *clt_stop_gradient(clt_scope *s, clt_tensor *x);

/* A caller's function from tensors to tensors. It gets a scope of its own, which it may clear, and fails by
 * an error there. The outputs start as NULL. */
typedef void clt_tensors_callback(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                                  clt_tensor **outputs, void *user);

/* Gives a computation a rule of the caller's: one with kernels of its own, say. Sets `results` to copies of
 * its `count` `values`, whose gradients reach its `inputs` by `backward`. It fails if a value depends on a
 * watched tensor in another way. If the computation writes an input, list a copy from before.
 *
 * `backward` gets the `saved` tensors as they are now, and then the gradient of each result, or NULL for one
 * of integers. It sets that of each input, in the input's shape, or leaves NULL for zeros.
 *
 * `release`, unless it is NULL, is called exactly once, when `user` is no longer needed. That may be before
 * this returns. Unlike with clt_wrap_host, it is called after a failure too. */
CLT_API clt_status clt_custom_vjp(clt_scope *s, int input_count, clt_tensor *const *inputs, int saved_count,
                                  clt_tensor *const *saved, int count, clt_tensor *const *values,
                                  clt_tensor **results, clt_tensors_callback *backward,
                                  clt_release_callback *release, void *user);

/* Calls `function`, and saves only its inputs. The backward pass calls it again, so it must then give the
 * same outputs. It may leave some of them NULL.
 *
 * It gets copies of the inputs, and what it writes to those is assigned to the inputs afterwards. Such an
 * input must share no element with another. It may read other tensors, and the backward pass fails if one
 * has been written since. It must itself rewind any integers that it writes, such as a draw. Gradients pass
 * only through the inputs and the outputs: under a tape it is an error to write other floats that are older
 * than the call, and a tensor that the function leaves in `user` is a constant. `release` is as for
 * clt_custom_vjp. */
CLT_API clt_status clt_checkpoint(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                                  clt_tensor **outputs, clt_tensors_callback *function,
                                  clt_release_callback *release, void *user);

#endif
