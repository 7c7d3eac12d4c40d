/* What the checks are written with. They run in an isolated child, and the first that fails ends it. */
#ifndef CLT_TOOLS_CHECK_PROBE_H
#define CLT_TOOLS_CHECK_PROBE_H

#include <math.h>

#include "../isolate.h"

/* A tensor, and its elements in row-major order. A complex one takes two numbers. */
struct array {
    clt_tensor *tensor;
    double *at;
};

/* Whole numbers from `low` to `high`, times `unit`, which the type must hold exactly. */
struct array sample(clt_scope *s, clt_dtype dtype, clt_dims shape, int low, int high, double unit);

/* A tensor of the same numbers, which the host has changed or made. */
struct array upload(clt_scope *s, clt_dtype dtype, clt_dims shape, double *numbers);

/* Zeros. Like the arrays, they last until free_numbers. */
double *new_numbers(int64_t count);
void free_numbers(void);

/* Begins a step of that name, and computes and reads the tensor, which must have `count` numbers. */
double *fetch(clt_scope *s, const char *name, clt_tensor *x, int64_t count);

/* Number `i` of the tensor is close to the formula, in the sense of require_close. */
#define EXPECT(s, name, tensor, count, tolerance, formula) \
    EXPECT_EVERY(1, s, name, tensor, count, tolerance, formula)

#define EXPECT_EVERY(spacing, s, name, tensor, count, tolerance, formula) \
    do {                                                                  \
        const double *fetched = fetch(s, name, tensor, count);            \
        for (int64_t i = 0; i < (count); i += (spacing))                  \
            require_close(i, fetched[i], (double)(formula), tolerance);   \
    } while (0)

static inline double sum_of(const double *first, int64_t stride, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += first[i * stride];
    return sum;
}

static inline double dot(const double *a, int64_t a_stride, const double *b, int64_t b_stride, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i * a_stride] * b[i * b_stride];
    return sum;
}

static inline bool has_type(clt_scope *s, clt_dtype dtype)
{
    return clt_device_supports(clt_device_of(s), dtype);
}

#endif
