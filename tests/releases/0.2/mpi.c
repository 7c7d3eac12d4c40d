/* Sums of lists, on four ranks. */
#include <cltensor/mpi.h>

#include "../expect.h"

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    s = clt_mpi_open(NULL, MPI_COMM_WORLD);
    clt_tensor *list[] = {INTS(rank, 1), FLOATS(0.5F)};
    clt_mpi_sum_many(s, 2, list, list, MPI_COMM_WORLD);
    IS(list[0], "int32 2", 6, 4);
    IS(list[1], "float32 1", 2);
    int status = finish();
    MPI_Finalize();
    return status;
}
