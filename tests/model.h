/* A plain C model of tensors, to compare random programs with. It knows no strides: an array lists where each
 * of its elements lies. All values are whole numbers, so results are exact in any order of addition. */
#ifndef CLT_TESTS_MODEL_H
#define CLT_TESTS_MODEL_H

#include <cltensor.h>

struct model_storage {
    int references;
    int64_t values[];
};

struct model {
    clt_dtype dtype;
    clt_dims shape;
    int64_t size;
    struct model_storage *storage;
    int64_t *places; /* in the storage, for each element in row-major order */
    bool inexact;    /* some value is too large for the type to hold exactly */
};

enum model_binary {
    MODEL_ADD,
    MODEL_SUBTRACT,
    MODEL_MULTIPLY,
    MODEL_MAXIMUM,
    MODEL_MINIMUM,
    MODEL_DISTANCE, /* abs(a - b) */
    MODEL_CHOOSE,   /* where(a < b, -a, b) */
    MODEL_BINARY_COUNT
};

enum model_reduction {
    MODEL_SUM,
    MODEL_MAX,
    MODEL_MIN,
    MODEL_ARGMAX,
    MODEL_ARGMIN,
    MODEL_REDUCTION_COUNT
};

static inline int64_t *model_at(const struct model *x, int64_t index)
{
    return &x->storage->values[x->places[index]];
}

int64_t model_size(clt_dims shape);
struct model model_zeros(clt_dtype dtype, clt_dims shape);
void model_free(struct model *x);

/* Whether the shapes broadcast together, and to what. */
bool model_common_shape(clt_dims a, clt_dims b, clt_dims *common);

bool model_repeats_elements(const struct model *x);

/* Views. A slice takes `count` positions. */
struct model model_permute(const struct model *x, clt_dims axes);
struct model model_slice(const struct model *x, int axis, int64_t start, int64_t count, int64_t step);
struct model model_broadcast(const struct model *x, clt_dims shape);
struct model model_reshape(const struct model *x, clt_dims shape);

/* New arrays. `b` has the type of `a`, and a sum keeps its operand's. */
struct model model_astype(const struct model *x, clt_dtype dtype);
struct model model_binary(enum model_binary op, const struct model *a, const struct model *b);
struct model model_reduce(enum model_reduction op, const struct model *x, unsigned axes, bool keepdims);

/* `value` has the target's type. */
void model_assign(const struct model *target, const struct model *value);

#endif
