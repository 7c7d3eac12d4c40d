/* Poses, Oclgrind's reports, the log of launches, and the tests' data. */
#include "watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/dtype.h"
#include "base/text.h"
#include "device/devices.h"
#include "device/pinned.h"
#include "device/pool.h"

static const struct pose poses[] = {
    {.gpu = false, .group = 1, .compute_units = 2, .largest_group = 1024, .local_memory = 32 << 10},
    {.gpu = true, .group = 64, .compute_units = 2, .largest_group = 64, .local_memory = 16 << 10},
    {.gpu = true, .group = 256, .compute_units = 4, .largest_group = 1024, .local_memory = 48 << 10},
};

static struct text launches;
static size_t asserted; /* the length of `launches` at the last assertion */

/* The linker sends the library's calls here. A borrowed block is neither rounded up nor reused. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clt__block_acquire) __real_clt__block_acquire, __wrap_clt__block_acquire;

struct block *__wrap_clt__block_acquire(struct driver *driver, size_t bytes, void *host, bool borrowed UNUSED,
                                        cl_int *status)
{
    return __real_clt__block_acquire(driver, bytes, host, true, status);
}

/* Oclgrind would give a later buffer the number of this one, or of a program's constants, and with it the
 * record of what is initialised. */
__typeof__(clReleaseMemObject) __wrap_clReleaseMemObject;
__typeof__(clReleaseProgram) __wrap_clReleaseProgram;

cl_int __wrap_clReleaseProgram(cl_program program UNUSED)
{
    return CL_SUCCESS;
}

cl_int __wrap_clReleaseMemObject(cl_mem memory UNUSED)
{
    return CL_SUCCESS;
}

/* With no pinned memory an upload is one write. At each write to a buffer, Oclgrind forgets the earlier ones.
 */
__typeof__(clt__pin) __wrap_clt__pin;

cl_int __wrap_clt__pin(const struct driver *driver UNUSED, struct pinned *pinned UNUSED, size_t bytes UNUSED)
{
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
}
// NOLINTEND(bugprone-reserved-identifier)

static void note_launch(void *user UNUSED, const char *line)
{
    clt__append(&launches, "%s\n", line);
    /* A trial has a queue of its own, whose launches are not logged. */
    if (strstr(line, "from VkFFT passes its trial"))
        clt__append(&launches, "launch try_transform of fft/known.cl\n");
}

void assert_launched(struct place place, const char *words)
{
    const char *recent = launches.data ? launches.data + asserted : "";
    asserted = launches.length;
    if (!strstr(recent, words))
        _ck_assert_failed(place.file, place.line, "Failed", "no launch of \"%s\" in:\n%.2000s", words,
                          recent);
}

bool was_ever_launched(const char *kernel, const char *file)
{
    char line[256];
    snprintf(line, sizeof line, "launch %s of %s\n", kernel, file);
    return launches.data && strstr(launches.data, line);
}

__attribute__((constructor)) static void name_log(void)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("log", MFD_CLOEXEC));
    setenv("OCLGRIND_LOG", path, 1);
}

char *simulator_report(void)
{
    static size_t reported;
    size_t size;
    char *log = read_file(getenv("OCLGRIND_LOG"), &size);
    memmove(log, log + reported, size - reported + 1);
    reported = size;
    return log;
}

static void take_pose(struct pose pose)
{
    struct clt_device *device = (struct clt_device *)clt_device_at(0);
    ck_assert_msg(device && device->properties.oclgrind, "run these tests with `make check-kernels`");
    device->properties.cpu = !pose.gpu;
    device->properties.compute_units = pose.compute_units;
    device->properties.largest_group = pose.largest_group;
    device->properties.local_memory = pose.local_memory;
}

void run_watched(void (*body)(clt_scope *s, struct pose pose), int pose, bool tuned, const char *compile)
{
    take_pose(poses[pose]);
    asserted = launches.length;
    enum mode mode = poses[pose].gpu ? MODE_GPU : MODE_CPU;
    clt_scope *s = OPEN_SCOPE(tuned ? mode : MODE_DEFAULT, "log=1", compile,
                              "cache_dir=", poses[pose].gpu ? "matmul=gpu" : "matmul=cpu");
    clt_log_to(s, note_launch, NULL);
    body(s, poses[pose]);
    close_scope(s);
    char *report = simulator_report();
    ck_assert_msg(!*report, "Oclgrind reports:\n%.700s", report);
    free(report);
}

double element(int64_t index)
{
    uint64_t state = (uint64_t)index;
    return (double)(random_bits(&state) % 8);
}

double element_at(struct matrix matrix, int64_t row, int64_t column)
{
    return element(matrix.offset + row * matrix.row_stride + column * matrix.column_stride);
}

double *room_for(int64_t count)
{
    double *values = calloc((size_t)count + 1, sizeof *values);
    ck_assert_ptr_nonnull(values);
    return values;
}

clt_tensor *matrix_of(clt_scope *s, clt_dtype dtype, struct matrix matrix)
{
    int64_t size = matrix.offset + 1, parts = has_kind(dtype, KIND_COMPLEX) ? 2 : 1;
    size += matrix.row_stride > 0 ? (matrix.rows - 1) * matrix.row_stride : 0;
    size += matrix.column_stride > 0 ? (matrix.columns - 1) * matrix.column_stride : 0;
    double *values = room_for(size * parts);
    for (int64_t i = 0; i < size; i++)
        values[i * parts] = element(i);
    clt_tensor *storage = tensor_of(s, dtype, CLT_ALL_AXES, (size_t)(size * parts), values);
    free(values);
    return clt_as_strided(s, storage, CLT_DIMS(matrix.rows, matrix.columns),
                          CLT_DIMS(matrix.row_stride, matrix.column_stride), matrix.offset);
}

void assert_result(struct place place, clt_scope *s, clt_tensor *x, double *expected)
{
    size_t count = (size_t)clt_size_of(x), parts = x && has_kind(clt_dtype_of(x), KIND_COMPLEX) ? 2 : 1;
    double *spread = room_for((int64_t)(count * parts));
    for (size_t i = 0; i < count; i++)
        spread[i * parts] = expected[i];
    assert_values(place, s, x, 0, count * parts, spread);
    free(spread);
    free(expected);
}
