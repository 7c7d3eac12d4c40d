/* Tensors across the ranks of an MPI program. These calls are in libcltensor-mpi (pkg-config cltensor-mpi).
 *
 * Each is collective, and blocks: all ranks of the intracommunicator make the same calls in the same order,
 * between MPI_Init and MPI_Finalize, and make them even if their scope has an error. If a rank's scope has
 * one, a rank's argument is bad, or the ranks disagree, the call fails on all of them and hangs on none. The
 * other ranks get the status and the message of the first rank that failed, with its number.
 *
 * The library and OpenCL's drivers start threads, which never call MPI. So initialise it with MPI_Init_thread
 * and MPI_THREAD_FUNNELED, or a higher level if these calls come from other threads than the main one.
 *
 * Tensors may have any type, layout and size. They travel through the host's memory, and each result is a new
 * tensor that the scope holds. A failure of MPI itself goes to the communicator's error handler.
 *
 * These calls have no gradient, so a tensor that a tape follows is a CLT_UNSUPPORTED_ERROR. */
#ifndef CLTENSOR_MPI_H
#define CLTENSOR_MPI_H

#include <cltensor.h>
#include <mpi.h>

/* As clt_open, with one device for each rank of a machine. The ranks of a machine take in turn the devices
 * that have the platform and the name of the one that clt_open would choose, and share them if there are too
 * few. To place ranks yourself, use clt_open. Never returns NULL. */
CLT_API clt_scope *clt_mpi_open(const char *const *settings, MPI_Comm communicator);

/* Combines the ranks' tensors, of one shape and type, element by element. `operation` is MPI_SUM, MPI_PROD,
 * MPI_MAX or MPI_MIN, which act as clt_add, clt_multiply, clt_maximum and clt_minimum do: the type stays,
 * integers wrap and NaN propagates. f16 and bf16 are combined in f32. */
CLT_API clt_tensor *clt_mpi_all_reduce(clt_scope *s, clt_tensor *x, MPI_Op operation, MPI_Comm communicator);

/* Sets each of `sums` to what MPI_SUM gives for that entry of the ranks' lists, which agree in their types
 * and shapes; or to NULL, on failure. `sums` may be `tensors`. It is for gradients: the tensors of one type
 * travel together, so the number of messages does not grow with `count`. */
CLT_API clt_status clt_mpi_sum_many(clt_scope *s, int count, clt_tensor *const *tensors, clt_tensor **sums,
                                    MPI_Comm communicator);

/* A copy of the tensor of rank `root`. The other ranks need not know its shape or type: their `x` is ignored,
 * and may be NULL. */
CLT_API clt_tensor *clt_mpi_broadcast(clt_scope *s, clt_tensor *x, int root, MPI_Comm communicator);

/* The ranks' tensors, joined along their first axis in the order of the ranks. They have one type, and differ
 * at most in the length of that axis. A tensor of rank 0 counts as a vector of one element. */
CLT_API clt_tensor *clt_mpi_all_gather(clt_scope *s, clt_tensor *x, MPI_Comm communicator);

/* Fails the scopes of all ranks if one has an error, and returns this rank's status. Call it before a
 * decision that all ranks must take alike, such as leaving a loop. */
CLT_API clt_status clt_mpi_check(clt_scope *s, MPI_Comm communicator);

#endif
