/* Tests that run on Oclgrind, and fail if it reports a race, an uninitialised value or a bad access.
 * `make check-kernels` runs them. Each buffer is new and has its exact size, so no mistake hides in the pool.
 *
 * The quick form takes the size just past each edge. With TEST_SCALE above 1 the tests also take the edge
 * itself and the size before it, and a GPU with large groups. */
#ifndef CLT_TESTS_SIMULATOR_WATCH_H
#define CLT_TESTS_SIMULATOR_WATCH_H

#include "../harness.h"

/* The device that the library takes the simulator for. */
struct pose {
    bool gpu;
    int group; /* of most kernels */
    int compute_units, largest_group, local_memory;
};

#define POSE_COUNT (test_scale() > 1 ? 3 : 2)

/* A test in each pose. TEST_TUNED has the tuned kernels at any size, TEST_GENERAL the compiled kernels of
 * small tensors, and TEST_GENERIC the generic forms of the tuned ones. */
#define TEST_TUNED(name) TEST_WATCHED(name, true, "compile=always")
#define TEST_GENERAL(name) TEST_WATCHED(name, false, "compile=always")
#define TEST_GENERIC(name) TEST_WATCHED(name, true, "compile=never")
#define TEST_WATCHED(name, tuned, compile)                                     \
    REGISTERED(name, POSE_COUNT, run_watched(name##_body, _i, tuned, compile), \
               (clt_scope * s, struct pose pose UNUSED))

/* The same as TEST_TUNED in the last pose alone, for a kernel that needs its groups of 256. */
#define TEST_IN_LARGE_GROUPS(name)                                           \
    REGISTERED(name, 1, run_watched(name##_body, 2, true, "compile=always"), \
               (clt_scope * s, struct pose pose UNUSED))

#define FOR_SIZES_AROUND(size, edge) \
    for (int64_t size = (edge) + (test_scale() > 1 ? -1 : 1); (size) <= (edge) + 1; (size)++)

/* Since the last such assertion, a launch's line in the log has contained `words`. So a test fails when a
 * change of tuning takes its sizes away from the kernel that they were meant for. */
#define ASSERT_LAUNCHED(words) assert_launched(HERE, words)

/* Whether any test so far has launched this kernel of this file in kernels/. */
bool was_ever_launched(const char *kernel, const char *file);

/* What Oclgrind has reported since the last call, which the caller frees. */
char *simulator_report(void);

/* Small whole numbers, so that sums are exact in any order and sorts meet ties. */
double element(int64_t index);

/* A view of the elements, in a storage that ends with the last that it reaches. */
struct matrix {
    int64_t rows, columns, row_stride, column_stride, offset;
};

#define DENSE(rows, columns) ((struct matrix){rows, columns, columns, 1, 0})

double element_at(struct matrix matrix, int64_t row, int64_t column);
clt_tensor *matrix_of(clt_scope *s, clt_dtype dtype, struct matrix matrix);

/* Compares the real part of `x` with as many doubles, and frees those. */
#define ASSERT_RESULT(s, x, expected) assert_result(HERE, s, x, expected)
double *room_for(int64_t count);

void run_watched(void (*body)(clt_scope *s, struct pose pose), int pose, bool tuned, const char *compile);
void assert_launched(struct place place, const char *words);
void assert_result(struct place place, clt_scope *s, clt_tensor *x, double *expected);

#endif
