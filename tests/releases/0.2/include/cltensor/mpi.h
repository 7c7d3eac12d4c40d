/* As released in 0.2.0. Never edit it. */
#ifndef CLTENSOR_MPI_H
#define CLTENSOR_MPI_H
#include <cltensor.h>
#include <mpi.h>
CLT_API clt_scope *clt_mpi_open(const char *const *settings, MPI_Comm communicator);
CLT_API clt_tensor *clt_mpi_all_reduce(clt_scope *s, clt_tensor *x, MPI_Op operation, MPI_Comm communicator);
CLT_API clt_status clt_mpi_sum_many(clt_scope *s, int count, clt_tensor *const *tensors, clt_tensor **sums,
                                    MPI_Comm communicator);
CLT_API clt_tensor *clt_mpi_broadcast(clt_scope *s, clt_tensor *x, int root, MPI_Comm communicator);
CLT_API clt_tensor *clt_mpi_all_gather(clt_scope *s, clt_tensor *x, MPI_Comm communicator);
CLT_API clt_status clt_mpi_check(clt_scope *s, MPI_Comm communicator);
#endif
