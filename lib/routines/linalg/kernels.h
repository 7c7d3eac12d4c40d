/* What the launchers of kernels/linalg/ share. */
#ifndef CLT_ROUTINES_LINALG_KERNELS_H
#define CLT_ROUTINES_LINALG_KERNELS_H

#include "routines/blocks.h"
#include "routines/linalg.h"

/* A batch of matrices of one type, which a routine works on. */
struct work {
    struct job *job;
    clt_dtype dtype;
    int64_t count;
};

static inline struct work work_of(struct job *job)
{
    return (struct work){job, job->inputs[0].dtype, job->inputs[0].view.axes[0].size};
}

static inline int64_t element_bytes(const struct work *work)
{
    return clt__dtypes[work->dtype].size;
}

/* kernels/linalg/numbers.cl mirrors this. */
struct strides {
    int64_t offset, batch, row, column;
};

static inline struct strides strides_of(struct submatrix x)
{
    return (struct strides){x.offset, x.batch_strides[0], x.row_stride, x.column_stride};
}

#define MATRICES(x) READS((x).buffer), PASSES(struct strides, strides_of(x))

/* ---- kernels.c */

struct submatrix clt__input_matrices(const struct job *job, int index);

/* Dense, in `buffer`, or in new scratch memory if that is NULL. */
struct submatrix clt__column_major(const struct work *work, struct buffer *buffer, int64_t rows,
                                   int64_t columns);

/* Such a copy of an input. */
struct submatrix clt__copy_by_columns(const struct work *work, int index, struct buffer *buffer);

/* c = alpha a b + beta c for each member of the batch. */
void clt__blend_product(const struct work *work, double alpha, struct submatrix a, struct submatrix b,
                        double beta, struct submatrix c);

/* A kernel with its defines: COMPLEX, and then `name` as `value`. */
struct linalg_kernel {
    struct job_kernel kernel;
    char defines[96];
};

void clt__linalg_kernel(struct linalg_kernel *made, const struct work *work, const char *file, int group,
                        const char *name, int value);

/* A work-group of at most `wanted`, for kernels that have no shape for a CPU. */
int clt__linalg_group(const struct job *job, int wanted);

/* How many elements of a row a work-item can keep in registers, and work on. */
static inline int register_side(const struct work *work)
{
    return has_kind(work->dtype, KIND_COMPLEX) || work->job->target->device.cpu ? 32 : 64;
}

/* The largest power of two, up to `most`, of which `each` times as many elements fit local memory beside the
 * kernel's smaller arrays. */
int clt__side_within(const struct work *work, int most, int64_t each);

/* A factorization goes through its columns a panel at a time. After each, the finished columns from `first`
 * to `end` update those up to `reach`. The blocks double in width as the bits of a counter carry, up to
 * WIDEST_BLOCK, and only the widest reach all the way. So most of the work is in deep products, and no column
 * is updated twice by one. */
struct advance {
    int64_t first, end, reach;
};

#define WIDEST_BLOCK 256

/* For the panel that ends at `end`, of `length` columns to factor and `total` to update. */
struct advance clt__advance(int64_t end, int64_t length, int64_t total);

/* ---- triangular.c */

/* kernels/linalg/triangle.cl mirrors this. */
enum diagonal {
    DIAGONAL_CHECKED, /* a zero is reported */
    DIAGONAL_UNCHECKED,
    DIAGONAL_UNIT,
    DIAGONAL_INVERSES, /* it is not read: the triangle's `inverses` are those of its elements */
    DIAGONAL_CONJUGATE_INVERSES
};

struct triangle {
    struct submatrix at;
    bool upper;
    enum diagonal diagonal;
    struct submatrix inverses; /* a column */
};

/* Replaces the right sides by the solutions. */
void clt__substitute(const struct work *work, const struct triangle *triangle, struct submatrix sides);

static inline enum diagonal diagonal_for(const struct system *system)
{
    return system->unit ? DIAGONAL_UNIT : system->tolerant ? DIAGONAL_UNCHECKED : DIAGONAL_CHECKED;
}

#endif
