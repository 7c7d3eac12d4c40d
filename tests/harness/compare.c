/* Assertions on tensors and errors, reported at the test's own line. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "base/view.h"

/* ck_assert_msg reports each success to the runner too, which is slow in a loop. */
#define REQUIRE(place, condition, ...) \
    ((condition) ? (void)0 : _ck_assert_failed((place).file, (place).line, "Failed", __VA_ARGS__))

static void require_tensor(struct place place, clt_scope *s, const clt_tensor *x)
{
    REQUIRE(place, clt_error(s) == CLT_OK, "%s", clt_error_message(s));
    REQUIRE(place, x, "the tensor is NULL, and the scope has no error");
}

static size_t bytes_of(const clt_tensor *x)
{
    return (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
}

static unsigned char *read_bytes(struct place place, clt_scope *s, clt_tensor *x)
{
    require_tensor(place, s, x);
    unsigned char *bytes = malloc(bytes_of(x) + 1);
    clt_read(s, x, bytes, bytes_of(x));
    require_tensor(place, s, x);
    return bytes;
}

static double *read_parts(struct place place, clt_scope *s, clt_tensor *x, size_t *count)
{
    unsigned char *bytes = read_bytes(place, s, x);
    clt_dtype part = clt__dtypes[clt_dtype_of(x)].real;
    size_t part_size = clt_dtype_size(part);
    *count = bytes_of(x) / part_size;
    double *values = calloc(*count + 1, sizeof *values);
    for (size_t i = 0; i < *count; i++) {
        REQUIRE(place, part != CLT_BOOL || bytes[i] <= 1, "bool %zu is stored as %d", i, bytes[i]);
        values[i] = clt__scalar_convert(clt__scalar_load(part, bytes + i * part_size), CLT_F64).f64;
    }
    free(bytes);
    return values;
}

double *read_doubles(clt_scope *s, clt_tensor *x)
{
    size_t count;
    return read_parts(HERE, s, x, &count);
}

static bool is_close(double actual, double expected, double tolerance, double scale)
{
    if (!isfinite(expected))
        return actual == expected || (isnan(actual) && isnan(expected));
    return fabs(actual - expected) <= tolerance * fmax(scale, fabs(expected));
}

void assert_at_scale(struct place place, clt_scope *s, clt_tensor *x, double tolerance, double scale,
                     size_t count, const double *expected)
{
    size_t actual_count;
    double *actual = read_parts(place, s, x, &actual_count);
    REQUIRE(place, actual_count == count, "%zu values, expected %zu", actual_count, count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(place, is_close(actual[i], expected[i], tolerance, scale),
                "value %zu is %.17g, expected %.17g", i, actual[i], expected[i]);
    free(actual);
}

void assert_values(struct place place, clt_scope *s, clt_tensor *x, double tolerance, size_t count,
                   const double *expected)
{
    assert_at_scale(place, s, x, tolerance, 0, count, expected);
}

void assert_dims(struct place place, clt_dims actual, clt_dims expected)
{
    bool same = actual.count == expected.count;
    for (int axis = 0; same && axis < actual.count; axis++)
        same = actual.at[axis] == expected.at[axis];
    REQUIRE(place, same, "%s, expected %s", clt__shape_text(actual).text, clt__shape_text(expected).text);
}

void assert_tensor(struct place place, clt_scope *s, clt_tensor *x, clt_dtype dtype, clt_dims shape,
                   size_t count, const double *expected)
{
    require_tensor(place, s, x);
    REQUIRE(place, clt_dtype_of(x) == dtype, "the type is %s, expected %s", clt_dtype_name(clt_dtype_of(x)),
            clt_dtype_name(dtype));
    assert_dims(place, clt_shape_of(x), shape);
    assert_values(place, s, x, 0, count, expected);
}

void assert_bytes(struct place place, clt_scope *s, clt_tensor *x, const void *expected, size_t bytes)
{
    unsigned char *actual = read_bytes(place, s, x);
    const unsigned char *wanted = expected;
    REQUIRE(place, bytes_of(x) == bytes, "%zu bytes, expected %zu", bytes_of(x), bytes);
    size_t size = clt_dtype_size(clt_dtype_of(x));
    for (size_t i = 0; i < bytes; i++)
        REQUIRE(place, actual[i] == wanted[i], "byte %zu of element %zu is 0x%02x, expected 0x%02x", i % size,
                i / size, actual[i], wanted[i]);
    free(actual);
}

void assert_error(struct place place, clt_scope *s, clt_status status, const char *part)
{
    const char *message = clt_error_message(s);
    REQUIRE(place, clt_error(s) == status && strstr(message, part),
            "status %d and \"%s\", expected status %d and \"%s\"", clt_error(s), message, status, part);
    clt_clear_error(s);
}
