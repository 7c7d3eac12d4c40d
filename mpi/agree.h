/* Making all ranks of a call succeed or fail together.
 *
 * Between two agreements a rank may fail by itself, but then calls MPI no more than the others do. An
 * agreement allocates nothing, so every rank can take part in it. */
#ifndef CLT_MPI_AGREE_H
#define CLT_MPI_AGREE_H

#include <cltensor/mpi.h>

struct collective {
    const char *name; /* of the public call */
    clt_scope *s;
    MPI_Comm communicator;
    int rank, size;
};

/* What the ranks of a call must have in common. Plain bytes, zero where the call has no such thing. */
struct intent {
    char operation[16];
    int root;
    clt_dtype dtype;
    clt_dims shape;
    bool any_length; /* of the first axis */
    uint64_t digest; /* of the types and shapes in a list */
};

/* False, with the scope failed, if this rank cannot reach the others at all. */
bool clt__mpi_begin(struct collective *call, const char *name, clt_scope *s, MPI_Comm communicator);

/* Whether no rank has failed. If one has, all have afterwards. */
bool clt__mpi_agree(const struct collective *call);

/* The same, where making another call than rank 0, or having another intent, is a failure too. Every call
 * starts with this. */
bool clt__mpi_agree_on(const struct collective *call, const struct intent *intent);

/* Fails this rank's scope, and returns false. */
bool clt__mpi_fail(const struct collective *call, clt_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether MPI has returned success, as it may not under MPI_ERRORS_RETURN. If not, fails the scope. */
bool clt__mpi_done(const struct collective *call, int code);

#endif
