/* A tensor beside its model. Each call does the same to both, and ASSERT_MIRRORED compares them. */
#ifndef CLT_TESTS_MIRROR_H
#define CLT_TESTS_MIRROR_H

#include "harness.h"
#include "model.h"

/* The imaginary part of a complex element is minus the real part, which is what the model has. */
struct mirror {
    clt_tensor *tensor;
    struct model model;
    struct mirror *older;
};

/* Takes over the model. Mirrors last until the program ends, or until forget_mirrors. */
struct mirror *mirror_of(clt_tensor *tensor, struct model model);
void forget_mirrors(void);

/* On the host, with elements from 0 to 9 that differ from those of the last call. */
struct mirror *mirror_data(clt_scope *s, clt_dtype dtype, clt_dims shape);

/* Views. A slice takes `count` positions. */
struct mirror *mirror_slice(clt_scope *s, struct mirror *x, int axis, int64_t start, int64_t count,
                            int64_t step);
struct mirror *mirror_flip(clt_scope *s, struct mirror *x, int axis);
struct mirror *mirror_permute(clt_scope *s, struct mirror *x, clt_dims axes);
struct mirror *mirror_broadcast(clt_scope *s, struct mirror *x, clt_dims shape);

struct mirror *mirror_copy(clt_scope *s, struct mirror *x);
struct mirror *mirror_add(clt_scope *s, struct mirror *a, struct mirror *b);
struct mirror *mirror_subtract(clt_scope *s, struct mirror *a, struct mirror *b);

/* MODEL_SUM, MODEL_MAX or MODEL_ARGMAX. The axis stays, with size 1. */
struct mirror *mirror_reduce(clt_scope *s, enum model_reduction op, struct mirror *x, int axis);

/* Constant padding is with ones. */
struct mirror *mirror_pad(clt_scope *s, struct mirror *x, clt_dims before, clt_dims after, clt_pad_mode mode);

/* With a shift for each axis. */
struct mirror *mirror_roll(clt_scope *s, struct mirror *x, clt_dims shifts);

struct mirror *mirror_concat(clt_scope *s, int count, struct mirror *const *pieces, int axis);
struct mirror *mirror_stack(clt_scope *s, int count, struct mirror *const *pieces, int axis);

#define PIECES(...) COUNT_OF(((struct mirror *[]){__VA_ARGS__})), ((struct mirror *[]){__VA_ARGS__})

void mirror_assign(clt_scope *s, struct mirror *target, struct mirror *value);

#define ASSERT_MIRRORED(s, x) assert_mirrored(HERE, s, x)
void assert_mirrored(struct place place, clt_scope *s, const struct mirror *x);

#endif
