/* How MPI is to combine elements so that it agrees with the library's own operations. */
#ifndef CLT_MPI_COMBINE_H
#define CLT_MPI_COMBINE_H

#include <cltensor/mpi.h>

struct combination {
    const char *name;            /* NULL if the operation is none that tensors have */
    MPI_Datatype datatype;       /* MPI_DATATYPE_NULL if the type lacks the operation */
    MPI_User_function *function; /* NULL if MPI's own operation serves */
};

/* `dtype` is no half type. */
struct combination clt__mpi_combination(MPI_Op operation, clt_dtype dtype);

#endif
