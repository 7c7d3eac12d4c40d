/* What every suite is written with. A suite is one file of tests and needs no main():
 *
 *     TEST_SCHEDULES(add_broadcasts_a_row)
 *     {
 *         clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, 2, 3, 4);
 *         ASSERT_TENSOR(s, clt_add(s, x, VECTOR(s, CLT_F32, 10, 20)), CLT_F32, CLT_DIMS(2, 2), 11, 22, 13,
 * 24);
 *     }
 *
 * A suite's tests share one process, because starting a compiler costs more than most of them. So a test
 * restores what it changes in the process. The environment steers a run:
 *
 *     CK_RUN_CASE=name     only that test
 *     CK_FORK=yes          a process for each test
 *     CLTENSOR_DEVICE=gpu  another device; likewise the library's other settings
 *     TEST_SCALE=10        ten times as many random cases, and as much time
 *     TEST_TUNING_DIR      tuning files to run under; by default none
 *     TEST_SHARED_DIR      the sample files; by default ../shared, beside the source tree
 *     TEST_PROGRAM_DIR     the programs that tests run; by default the build directory */
#ifndef CLT_TESTS_HARNESS_H
#define CLT_TESTS_HARNESS_H

#include <check.h>
#include <cltensor.h>
#include <math.h>

#include "base/error.h"

/* ---- Defining tests */

/* A test that opens its own scopes, if any. TEST_LOOP runs once for each `_i` below `count`. */
#define TEST(name) TEST_LOOP(name, 1)
#define TEST_LOOP(name, count) REGISTERED(name, count, name##_body(_i), (int _i UNUSED))

/* Tests that are given a scope `s` and its `mode`. Each fails if it leaves an error in the scope. */
#define TEST_SCOPE(name) TEST_MODES(name, MODE_DEFAULT, MODE_DEFAULT)
#define TEST_SCHEDULES(name) TEST_MODES(name, MODE_CPU, MODE_GPU)
#define TEST_FUSED(name) TEST_MODES(name, MODE_DEFAULT, MODE_GPU)
#define TEST_FUSION_ON_AND_OFF(name) TEST_MODES(name, MODE_CPU, MODE_GPU_UNFUSED)
#define TEST_ALL_MODES(name) TEST_MODES(name, MODE_DEFAULT, MODE_GPU_UNFUSED)

enum mode {
    MODE_DEFAULT, /* as users run: small work goes to generic kernels, which `./quickstart check` builds first
                   */
    MODE_CPU,
    MODE_GPU,
    MODE_CPU_UNFUSED,
    MODE_GPU_UNFUSED,
    MODE_COUNT
};

/* A scope in that mode, with the settings of the NULL-terminated `extra` (or NULL) on top. From the first
 * such call on, the process keeps one cl_context. */
clt_scope *open_scope(enum mode mode, const char *const *extra);
#define OPEN_SCOPE(mode, ...) open_scope(mode, (const char *[]){__VA_ARGS__, NULL})

/* Asserts that the scope has no error, and closes it. */
void close_scope(clt_scope *s);

/* ---- Skipping. A test that leaves out anything that it was written to check counts as skipped, not as
 * passed. It can still fail. A suite ends by listing its skips, and with status 77 if it skipped every test.
 */

/* Records why the running test, or a part of it, is left out. The test goes on. */
__attribute__((format(printf, 1, 2))) void skip(const char *reason, ...);

/* The same, and returns from the function, unless the condition holds. */
#define SKIP_UNLESS(condition, ...) \
    do {                            \
        if (!(condition)) {         \
            skip(__VA_ARGS__);      \
            return;                 \
        }                           \
    } while (0)

/* Whether the device gives program binaries, which the disk cache needs. If not, calls skip(). */
bool has_binaries(void);

/* Whether the device has that type. If not, calls skip(). */
bool has_dtype(clt_scope *s, clt_dtype dtype);

/* Whether that number of the device is at least `least`. If not, calls skip() and names `what`. */
bool device_has(clt_scope *s, clt_device_number_id number, uint64_t least, const char *what);

/* The work-groups that CLBlast needs, and that the tests of a GPU's plans expect. */
#define USUAL_GROUP 256

/* ---- Tensors from literals. Values are doubles, in row-major order; a complex element takes two. */

#define TENSOR(s, dtype, shape, ...) tensor_of(s, dtype, shape, DOUBLES(__VA_ARGS__))
#define VECTOR(s, dtype, ...) tensor_of(s, dtype, CLT_ALL_AXES, DOUBLES(__VA_ARGS__))

/* A `shape` of CLT_ALL_AXES means one axis. */
clt_tensor *tensor_of(clt_scope *s, clt_dtype dtype, clt_dims shape, size_t count, const double *values);

/* A tensor on the host that holds first, first + 1, ... */
clt_tensor *counting(clt_scope *s, clt_dtype dtype, clt_dims shape, double first);

/* The elements of `x` as doubles, which the caller frees. */
double *read_doubles(clt_scope *s, clt_tensor *x);

/* ---- Assertions. NaN equals NaN, and 0 equals -0 except in ASSERT_ELEMENTS. */

#define ASSERT_OK(s) ck_assert_msg(clt_error(s) == CLT_OK, "%s", clt_error_message(s))

/* The scope's error has this status and its message contains `part`. Clears the error. */
#define ASSERT_ERROR(s, status, part) assert_error(HERE, s, status, part)

#define ASSERT_SHAPE(x, shape) assert_dims(HERE, clt_shape_of(x), shape)
#define ASSERT_DIMS(actual, expected) assert_dims(HERE, actual, expected)

/* Values alone; or type, shape and values. */
#define ASSERT_VALUES(s, x, ...) assert_values(HERE, s, x, 0, DOUBLES(__VA_ARGS__))
#define ASSERT_TENSOR(s, x, dtype, shape, ...) assert_tensor(HERE, s, x, dtype, shape, DOUBLES(__VA_ARGS__))

/* Each element is within tolerance * |expected|: of a list, or of an array of doubles. So a zero is exact. */
#define ASSERT_CLOSE(s, x, tolerance, ...) assert_values(HERE, s, x, tolerance, DOUBLES(__VA_ARGS__))
#define ASSERT_ARRAY(s, x, tolerance, count, expected) assert_values(HERE, s, x, tolerance, count, expected)

/* Within tolerance * max(scale, |expected|). For results in which terms of size `scale` cancel. */
#define ASSERT_CLOSE_AT_SCALE(s, x, tolerance, scale, ...) \
    assert_at_scale(HERE, s, x, tolerance, scale, DOUBLES(__VA_ARGS__))
#define ASSERT_ARRAY_AT_SCALE(s, x, tolerance, scale, count, expected) \
    assert_at_scale(HERE, s, x, tolerance, scale, count, expected)

/* The very bytes of a list of a C type, such as int64_t; or of an array. */
#define ASSERT_ELEMENTS(s, x, type, ...) \
    assert_bytes(HERE, s, x, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ASSERT_BYTES(s, x, expected, bytes) assert_bytes(HERE, s, x, expected, bytes)

/* ---- Seeded random numbers */

uint64_t random_bits(uint64_t *state);
int64_t random_between(uint64_t *state, int64_t lowest, int64_t highest);

/* TEST_SCALE, or 1. */
int test_scale(void);

/* TEST_SEED, or 0: the number of the first random case. */
uint64_t first_seed(void);

/* ---- Files. These calls assert their own success. */

struct path {
    char text[4096];
};

/* A name in a private directory, which is empty at the start of each test. */
struct path scratch_path(const char *name);

/* A sample file's path. If there is no such file, calls skip() and returns false. */
bool shared_path(struct path *path, const char *name);

/* A program of this build, such as "examples/kmeans". */
struct path program_path(const char *name);

void write_file(const char *path, const void *data, size_t size);

/* The contents and a final NUL, which the caller frees. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* Runs a program to its end and returns its exit status, or 128 plus its signal. `*output`, which the caller
 * frees, is what it wrote to stdout and stderr. */
int run_program(const char *const *arguments, char **output);

/* ---- What the macros above are made of */

#define UNUSED __attribute__((unused))
#define HERE ((struct place){__FILE__, __LINE__})
#define DOUBLES(...) (size_t) COUNT_OF(((double[]){__VA_ARGS__})), ((double[]){__VA_ARGS__})

#define REGISTERED(name, count, call, parameters)                  \
    static void name##_body parameters;                            \
    START_TEST(name)                                               \
    {                                                              \
        begin_test(#name, _i);                                     \
        call;                                                      \
    }                                                              \
    END_TEST                                                       \
    __attribute__((constructor)) static void name##_register(void) \
    {                                                              \
        register_test(name, count);                                \
    }                                                              \
    static void name##_body parameters

#define TEST_MODES(name, first, last)                                              \
    REGISTERED(name, (last) - (first) + 1, run_in_mode(name##_body, (first) + _i), \
               (clt_scope * s, enum mode mode UNUSED))

struct place {
    const char *file;
    int line;
};

void register_test(const TTest *test, int count);
void begin_test(const char *name, int iteration);
void open_tally(int tests);
void tally_test(const char *name, int iteration);
int close_tally(SRunner *runner);
void remove_scratch(void);
void drop_anchor(void);
void lift_anchor(void);
void run_in_mode(void (*body)(clt_scope *s, enum mode mode), enum mode mode);
void assert_error(struct place place, clt_scope *s, clt_status status, const char *part);
void assert_dims(struct place place, clt_dims actual, clt_dims expected);
void assert_values(struct place place, clt_scope *s, clt_tensor *x, double tolerance, size_t count,
                   const double *expected);
void assert_at_scale(struct place place, clt_scope *s, clt_tensor *x, double tolerance, double scale,
                     size_t count, const double *expected);
void assert_tensor(struct place place, clt_scope *s, clt_tensor *x, clt_dtype dtype, clt_dims shape,
                   size_t count, const double *expected);
void assert_bytes(struct place place, clt_scope *s, clt_tensor *x, const void *expected, size_t bytes);

#endif
