/* Running a workload once for each call that can fail in it.
 *
 *     WORKLOAD(doubling, "fusion=1")
 *     {
 *         clt_tensor *x = RAMP(s, CLT_DIMS(4));
 *         STEP(s, clt_assign(s, x, clt_add(s, x, x)));
 *         EXPECT(s, x, 2 * ramp(i));
 *     }
 *
 * A step that fails must say why, and is then run again, as a user would after clt_clear_error. So a step
 * that fails and still has its effect gives a wrong answer. After the run nothing may be left: no OpenCL
 * object, no byte and no descriptor. Check's own assertions allocate, so a workload uses REQUIRE instead. */
#ifndef CLT_TESTS_TRIAL_H
#define CLT_TESTS_TRIAL_H

#include "harness.h"

#include "shim/shim.h"

/* The arguments after the name are settings; `compile` is always unless they say otherwise. The workload is
 * tried with each kind of failure, on the device as it is and with memory of its own. */
#define WORKLOAD(name, ...) WORKLOAD_IN_POSES(name, 2, __VA_ARGS__)

/* For one that never reaches the device. */
#define HOST_WORKLOAD(name, ...) WORKLOAD_IN_POSES(name, 1, __VA_ARGS__)

#define STEP(s, ...) \
    do {             \
        __VA_ARGS__; \
    } while (must_retry(HERE, s, true))

/* A step that changes nothing that a later one sees. */
#define LOOK(s, ...) \
    do {             \
        __VA_ARGS__; \
    } while (must_retry(HERE, s, false))

/* For clt_open and its like. */
#define OPEN(scope, call)                       \
    while (must_reopen(HERE, (scope) = (call))) \
    clt_close(scope)

/* Element `i` of the tensor, converted to f32, equals the formula. */
#define EXPECT(s, tensor, formula)                                 \
    do {                                                           \
        int64_t count_;                                            \
        LOOK(s, count_ = fetch(s, tensor));                        \
        for (int64_t i = 0; i < count_; i++)                       \
            require_equal(HERE, i, fetched[i], (double)(formula)); \
    } while (0)

/* Holds unless the device was lost under an earlier step. */
#define REQUIRE(condition) require(HERE, condition, #condition)

/* An f32 tensor on the host, of small whole numbers, so that sums are exact in any order. */
#define RAMP(s, shape) new_ramp(HERE, s, shape)

static inline double ramp(int64_t i)
{
    return (double)(i * 5 % 17);
}

/* A workload's time grows with the square of its calls. So a suite of long ones may set this, to try only
 * every so many of them unless TEST_SCALE is above 1. */
extern long trial_stride;

/* The pose, with the library's record of the devices brought in line. */
void take_pose(struct pose pose);

/* Of the sum of the real parts of what `function` gives. A failure ends its tape, so all of it is one step.
 */
static inline clt_tensor *gradient_of_sum(clt_scope *s, clt_tensor *(*function)(clt_scope *, clt_tensor *),
                                          clt_tensor *x)
{
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *gradient = NULL;
    clt_gradients(s, tape, function(s, x), clt_int(s, 1), &gradient);
    return gradient;
}

/* ---- What the macros above are made of */

#define WORKLOAD_IN_POSES(name, count, ...)                                     \
    static void name##_workload(clt_scope *s);                                  \
    TEST_LOOP(name, count)                                                      \
    {                                                                           \
        try_failures(name##_workload, (const char *[]){__VA_ARGS__, NULL}, _i); \
    }                                                                           \
    static void name##_workload(clt_scope *s)

#define MOST_FETCHED 65536
extern float fetched[MOST_FETCHED];

void try_failures(void (*workload)(clt_scope *s), const char *const *settings, bool separate_memory);
bool must_retry(struct place place, clt_scope *s, bool has_effect);
bool must_reopen(struct place place, clt_scope *s);
int64_t fetch(clt_scope *s, clt_tensor *x);
void require(struct place place, bool holds, const char *condition);
void require_equal(struct place place, int64_t index, double actual, double expected);
clt_tensor *new_ramp(struct place place, clt_scope *s, clt_dims shape);

#endif
