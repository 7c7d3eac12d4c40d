/* What the releases' programs are written with. They are users' programs: they see only public headers, and
 * so cannot use the harness. A failed expectation is printed, and the program goes on. */
#ifndef CLT_TESTS_RELEASES_EXPECT_H
#define CLT_TESTS_RELEASES_EXPECT_H

#include <cltensor.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST(type, ...) (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)), ((type[]){__VA_ARGS__})
#define TENSORS(...) LIST(clt_tensor *, __VA_ARGS__)
#define SETTINGS(...) ((const char *[]){__VA_ARGS__, NULL})

#define FLOATS(...) vector(CLT_F32, LIST(float, __VA_ARGS__))
#define INTS(...) vector(CLT_I32, LIST(int32_t, __VA_ARGS__))
#define BOOLS(...) vector(CLT_BOOL, LIST(bool, __VA_ARGS__))
#define MATRIX(rows, ...) clt_reshape(s, FLOATS(__VA_ARGS__), CLT_DIMS(rows, -1))

#define HOLDS(condition) holds(__LINE__, condition, #condition)
#define SAME(text, expected) HOLDS(strcmp(text, expected) == 0)

/* The call has failed with that status. Clears the error. */
#define FAILS(call, status) ((void)(call), HOLDS(clt_error(s) == (status)), clt_clear_error(s))

/* A tensor's type and shape, as in "float32 2 3", and its elements. Floats are within a relative 1e-5. */
#define IS(x, kind, ...) is(__LINE__, x, kind, LIST(double, __VA_ARGS__))

/* The very bytes of its elements. */
#define IS_EXACTLY(x, type, ...) HOLDS(has_bytes(x, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

/* The status of a program that cannot run on this device. It prints why. */
#define EXIT_SKIPPED 77

static clt_scope *s;
static int failures;

static inline clt_tensor *vector(clt_dtype dtype, int count, const void *data)
{
    return clt_from_host(s, dtype, CLT_DIMS(count), data);
}

static inline bool holds(int line, bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "line %d: expected %s. %s\n", line, what, clt_error_message(s));
        clt_clear_error(s);
        failures++;
    }
    return condition;
}

union elements {
    bool b[64];
    int32_t i32[64];
    int64_t i64[64];
    float f32[64];
};

static inline bool has_bytes(clt_tensor *x, const void *expected, size_t bytes)
{
    union elements data;
    return bytes <= sizeof data && clt_read(s, x, &data, bytes) == CLT_OK && !memcmp(&data, expected, bytes);
}

static inline void is(int line, clt_tensor *x, const char *kind, int count, const double *expected)
{
    if (!holds(line, x, "a tensor"))
        return;
    clt_dtype dtype = clt_dtype_of(x);
    char text[200];
    int used = snprintf(text, sizeof text, "%s", clt_dtype_name(dtype));
    for (int axis = 0; axis < clt_rank_of(x); axis++)
        used += snprintf(text + used, sizeof text - (size_t)used, " %" PRId64, clt_length_of(x, axis));
    union elements data;
    size_t bytes = (size_t)count * clt_dtype_size(dtype == CLT_C64 ? CLT_F32 : dtype);
    if (!holds(line, !strcmp(text, kind), kind) || !holds(line, !clt_read(s, x, &data, bytes), "elements"))
        return;
    for (int i = 0; i < count; i++) {
        bool real = dtype == CLT_F32 || dtype == CLT_C64;
        double actual = real                ? (double)data.f32[i]
                        : dtype == CLT_BOOL ? data.b[i]
                        : dtype == CLT_I32  ? data.i32[i]
                                            : (double)data.i64[i];
        snprintf(text, sizeof text, "%.9g at %d, not %.9g", expected[i], i, actual);
        holds(line, actual == expected[i] || (real && fabs(actual / expected[i] - 1) <= 1e-5), text);
    }
}

/* Closes the scope, and returns the program's exit status. */
static inline int finish(void)
{
    HOLDS(clt_wait(s) == CLT_OK);
    clt_close(s);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
