/* Stand-ins: the generic kernels that do a routine's work, with the same bits, until its own kernel is worth
 * building. They are in kernels/any_type/, or are a tuned kernel in its most general form.
 * ops/warm_routines.c must reach each of them, and each tuned kernel that has none. */
#ifndef CLT_ROUTINES_STAND_IN_H
#define CLT_ROUTINES_STAND_IN_H

#include "routines/shapes.h"

/* What a stand-in takes beyond the routine's own kernel, roughly. A step is a visit to one element. */
struct price {
    int launches;
    double steps;
    double serial_steps; /* that a single work-item may have to take */
    int64_t scratch_bytes;
};

/* Whether a stand-in should serve in place of `own` this time. */
bool clt__stands_in(struct job *job, const struct job_kernel *own, struct price price);

/* How a scalar is stored. kernels/any_type/elements.cl mirrors this. */
struct stored {
    int32_t size, is_signed, is_bool, is_bf16;
};

struct stored clt__stored_as(clt_dtype dtype);

/* The scalars in an element. */
static inline int parts_of(clt_dtype dtype)
{
    return has_kind(dtype, KIND_COMPLEX) ? 2 : 1;
}

/* The type in which a stand-in computes with elements of `dtype`. */
static inline clt_dtype carrier_of(clt_dtype dtype)
{
    return has_kind(dtype, KIND_INEXACT) ? clt__dtypes[dtype].computed : CLT_U64;
}

/* A kernel in kernels/any_type/, which computes with the scalars of `dtype`. */
struct spread_kernel {
    const char *file, *entry;
    clt_dtype dtype;
};

/* Launches it for `total` units of work. Its SPREAD_PARAMETERS follow the arguments. */
void clt__launch_spread(struct job *job, struct spread_kernel kernel, int64_t total, int count,
                        const struct argument *arguments);

#define LAUNCH_SPREAD(job, kernel, total, ...)                                           \
    clt__launch_spread(job, kernel, total, COUNT_OF(((struct argument[]){__VA_ARGS__})), \
                       (struct argument[]){__VA_ARGS__})

static inline struct spread_kernel move_kernel(const char *entry)
{
    return (struct spread_kernel){"any_type/moves.cl", entry, CLT_U64};
}

/* The bits of a float type's infinity, or 0 for other types. */
uint64_t clt__infinity_bits(clt_dtype dtype);

/* The bits to invert, so that integers of the type order as unsigned ones do. */
uint64_t clt__sign_flip(clt_dtype dtype);

/* The u64 keys of kernels/sort/keys.cl for a contiguous array of a real type, in scratch memory. */
struct job_array clt__make_keys(struct job *job, const struct job_array *array, uint64_t flip);

/* For a kernel that only compares the elements of two such arrays of one type. If those are integers and a
 * stand-in should serve, replaces them by their keys, and the kernel by that for u64. */
void clt__compare_by_keys(struct job *job, struct job_kernel *kernel, struct job_array *a,
                          struct job_array *b);

#endif
