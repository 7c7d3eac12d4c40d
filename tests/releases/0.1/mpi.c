/* The collectives, on four ranks. */
#include <cltensor/mpi.h>

#include "../expect.h"

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    s = clt_mpi_open(NULL, MPI_COMM_WORLD);
    IS(clt_mpi_all_reduce(s, INTS(rank, 1), MPI_SUM, MPI_COMM_WORLD), "int32 2", 6, 4);
    IS(clt_mpi_broadcast(s, rank == 2 ? INTS(7, 8) : NULL, 2, MPI_COMM_WORLD), "int32 2", 7, 8);
    IS(clt_mpi_all_gather(s, INTS(rank), MPI_COMM_WORLD), "int32 4", 0, 1, 2, 3);
    if (rank == 1)
        clt_fail(s, CLT_IO_ERROR, "one rank's");
    FAILS(clt_mpi_check(s, MPI_COMM_WORLD), CLT_IO_ERROR);
    int status = finish();
    MPI_Finalize();
    return status;
}
