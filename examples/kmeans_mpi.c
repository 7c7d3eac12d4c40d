/* k-means on many devices or machines: each rank has a device and a share of the points, and the ranks add up
 * their sums. The algorithm is in kmeans.h.
 *
 *     cc kmeans_mpi.c -o kmeans_mpi $(pkg-config --cflags --libs cltensor-mpi)
 *     mpirun -n 4 ./kmeans_mpi [points.npy [k]] */
#include <cltensor/mpi.h>

#include "kmeans.h"

static clt_tensor *total(clt_scope *s, clt_tensor *x)
{
    return clt_mpi_all_reduce(s, x, MPI_SUM, MPI_COMM_WORLD);
}

static bool is_sound(clt_scope *s)
{
    return clt_mpi_check(s, MPI_COMM_WORLD) == CLT_OK;
}

int main(int argc, char **argv)
{
    /* The library and the OpenCL driver start threads, though only this one calls MPI. */
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
        fputs("This MPI does not allow a process to have threads.\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    struct team team = {.total = total, .is_sound = is_sound};
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);

    /* Only the first rank needs the file. If it cannot read that, the broadcast fails on all. */
    clt_scope *s = clt_mpi_open(NULL, MPI_COMM_WORLD);
    clt_tensor *points = team.rank == 0 ? load_points(s, argc, argv) : NULL;
    points = clt_mpi_broadcast(s, points, 0, MPI_COMM_WORLD);
    cluster(s, &team, points, count_clusters(s, argc, argv, points));

    clt_status status = clt_error(s);
    if (status != CLT_OK && team.rank == 0)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(s);
    MPI_Finalize();
    return status != CLT_OK;
}
