/* Scopes in each mode, and tensors from lists of doubles. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "device/program.h"
#include "scope/scope.h"

/* While this scope stays open, the others share its cl_context. A GPU takes long to make one, and in each new
 * one PoCL reads its library of built-in functions again, which costs more than two programs. */
static clt_scope *anchor;

static void open_anchor(void)
{
    anchor = clt_open(NULL);
}

void drop_anchor(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_anchor);
}

void lift_anchor(void)
{
    clt_close(anchor);
    anchor = NULL;
}

clt_scope *open_scope(enum mode mode, const char *const *extra)
{
    drop_anchor();
    const char *settings[16] = {0};
    int count = 0;
    if (mode != MODE_DEFAULT)
        settings[count++] = mode == MODE_CPU || mode == MODE_CPU_UNFUSED ? "schedule=cpu" : "schedule=gpu";
    if (mode >= MODE_CPU_UNFUSED)
        settings[count++] = "fusion=0";
    /* A test that names its cache wants no other. */
    settings[count++] = "shipped_cache=" BUILD_DIR "/tests/generic-kernels";
    for (const char **shipped = &settings[count - 1]; extra && *extra; extra++) {
        *shipped = strncmp(*extra, "cache_dir=", strlen("cache_dir=")) == 0 ? "shipped_cache=" : *shipped;
        ck_assert_int_lt(count, COUNT_OF(settings) - 1);
        settings[count++] = *extra;
    }
    clt_scope *s = clt_open(settings);
    ASSERT_OK(s);
    return s;
}

void close_scope(clt_scope *s)
{
    clt_wait(s);
    ASSERT_OK(s);
    clt_close(s);
}

bool has_binaries(void)
{
    static size_t size;
    static bool asked;
    if (!asked) {
        drop_anchor();
        clt_scope *s = clt_open(NULL);
        cl_program program =
            context_of(s) ? clt__build_source(&context_of(s)->driver, "kernel void k(void) {}", IGNORED_ERROR)
                          : NULL;
        /* With no device at all, the test goes on and fails. */
        size = !program;
        free(program ? clt__program_binary(program, &size) : NULL);
        clt__program_release(program);
        clt_close(s);
        asked = true;
    }
    if (!size)
        skip("the device gives no binaries");
    return size;
}

void run_in_mode(void (*body)(clt_scope *s, enum mode mode), enum mode mode)
{
    clt_scope *s = open_scope(mode, NULL);
    body(s, mode);
    close_scope(s);
}

static size_t size_of_shape(clt_dims shape)
{
    size_t size = 1;
    for (int axis = 0; axis < shape.count; axis++)
        size *= (size_t)shape.at[axis];
    return size;
}

clt_tensor *tensor_of(clt_scope *s, clt_dtype dtype, clt_dims shape, size_t count, const double *values)
{
    clt_dtype part = clt__dtypes[dtype].real;
    size_t parts = part == dtype ? 1 : 2;
    size_t part_size = clt_dtype_size(part);
    if (shape.count < 0)
        shape = CLT_DIMS((int64_t)(count / parts));
    ck_assert_uint_eq(count, size_of_shape(shape) * parts);

    unsigned char *data = malloc(count * part_size + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(data + i * part_size, scalar_of(part, values[i]).bytes, part_size);
    clt_tensor *x = clt_from_host(s, dtype, shape, data);
    free(data);
    return x;
}

clt_tensor *counting(clt_scope *s, clt_dtype dtype, clt_dims shape, double first)
{
    size_t count = size_of_shape(shape) * (has_kind(dtype, KIND_COMPLEX) ? 2 : 1);
    double *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = first + (double)i;
    clt_tensor *x = tensor_of(s, dtype, shape, count, values);
    free(values);
    return x;
}

bool has_dtype(clt_scope *s, clt_dtype dtype)
{
    bool has = clt_device_supports(clt_device_of(s), dtype);
    if (!has)
        skip("the device has no %s", clt_dtype_name(dtype));
    return has;
}

bool device_has(clt_scope *s, clt_device_number_id number, uint64_t least, const char *what)
{
    bool has = clt_device_number(clt_device_of(s), number) >= least;
    if (!has)
        skip("on this device: %s", what);
    return has;
}
