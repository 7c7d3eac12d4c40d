/* Runs a workload under each failure in turn, and holds the library to its promises. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/devices.h"

/* A GPU takes long over each queue and buffer, so there a quick run tries only every so many calls. */
#define GPU_STRIDE 11

/* libzip 1.7 loses a source's state when it has no memory for the source itself. */
#define LIBZIP_LEAK 256

static const char *const failure_names[FAILURE_COUNT] = {
    [FAIL_NOTHING] = "nothing",
    [FAIL_ALLOCATION] = "allocation",
    [FAIL_ALLOCATIONS] = "allocations from",
    [FAIL_FOR_MEMORY] = "for memory, call",
    [FAIL_FOR_RESOURCE] = "for resources, call",
    [FAIL_ROOM] = "room from buffer",
    [FAIL_COMMAND] = "command",
    [FAIL_COMMANDS] = "commands from",
    [FAIL_DEVICE] = "the device at call",
};

static struct run {
    enum failure failure;
    long spared;
    const char *const *settings;
    int errors;
    bool lost;      /* the library has said so */
    bool abandoned; /* a step could not be done since, so what the workload expects no longer holds */
} run;

float fetched[MOST_FETCHED];

PRINTF_LIKE(2) static void give_up(struct place place, const char *format, ...)
{
    const char *victim = shim_victim();
    shim_close_books();
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ck_abort_msg("%s:%d: failing %s %ld (%s): %s", place.file, place.line, failure_names[run.failure],
                 run.spared, victim ? victim : "not reached", text);
}

void require(struct place place, bool holds, const char *condition)
{
    if (!holds && !run.abandoned)
        give_up(place, "%s does not hold", condition);
}

void require_equal(struct place place, int64_t index, double actual, double expected)
{
    if (actual != expected && !run.abandoned)
        give_up(place, "element %lld is %g, not %g", (long long)index, actual, expected);
}

/* Failures that the library cannot tell from a dead device count as one. */
static bool says_lost(const clt_scope *s)
{
    return run.failure >= FAIL_COMMAND || strstr(clt_error_message(s), "the context is lost");
}

static void check_error(struct place place, const clt_scope *s)
{
    bool for_memory = run.failure <= FAIL_FOR_MEMORY || run.failure == FAIL_ROOM;
    const char *message = clt_error_message(s);
    if (!shim_victim() || run.errors++)
        give_up(place, "an error with no failure behind it: %s", message);
    if (clt_error(s) != CLT_MEMORY_ERROR &&
        (clt_error(s) != CLT_DEVICE_ERROR || (for_memory && !says_lost(s))))
        give_up(place, "status %d: %s", clt_error(s), message);
    if (!strstr(message, "memory") && !strstr(message, "room") && !strstr(message, "OpenCL"))
        give_up(place, "no cause is named: %s", message);
    shim_relent();
}

/* The host cannot do this work. */
static double one_kernel(clt_scope *s)
{
    float pair[] = {3, 3};
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(2), pair);
    clt_read(s, clt_negative(s, clt_nextafter(s, x, x)), pair, sizeof pair);
    return pair[0];
}

/* The loss lasts, though not for a context that is opened after it. */
static void check_loss(struct place place, clt_scope *s)
{
    run.lost = true;
    for (int i = 0; i < 2; i++) {
        one_kernel(s);
        if (clt_error(s) == CLT_OK)
            give_up(place, "a lost context computes");
        clt_clear_error(s);
    }
    clt_scope *fresh = clt_open((const char *[]){"cache_dir=", NULL});
    if (one_kernel(fresh) != -3)
        give_up(place, "a new context does not work: %s", clt_error_message(fresh));
    clt_close(fresh);
}

bool must_retry(struct place place, clt_scope *s, bool has_effect)
{
    if (clt_error(s) == CLT_OK)
        return false;
    bool lost = run.lost || says_lost(s);
    if (!run.lost)
        check_error(place, s);
    clt_clear_error(s);
    if (lost && !run.lost)
        check_loss(place, s);
    run.abandoned |= lost && has_effect;
    return !lost;
}

bool must_reopen(struct place place, clt_scope *s)
{
    if (clt_error(s) == CLT_OK || run.lost)
        return false;
    if (run.failure < FAIL_COMMAND) {
        check_error(place, s);
        return true;
    }
    run.lost = run.abandoned = true;
    return false;
}

int64_t fetch(clt_scope *s, clt_tensor *x)
{
    /* Other types are converted here, since a kernel for that would add a program. */
    static int64_t integers[MOST_FETCHED];
    bool is_float = clt_dtype_of(x) == CLT_F32;
    int64_t count = clt_size_of(x);
    if (count > MOST_FETCHED || (x && !count))
        give_up(HERE, "a tensor of %lld elements", (long long)count);
    if (clt_read(s, x, is_float ? (void *)fetched : integers, (size_t)count * (is_float ? 4 : 8)) != CLT_OK)
        return 0;
    for (int64_t i = 0; !is_float && i < count; i++)
        fetched[i] = (float)integers[i];
    return count;
}

clt_tensor *new_ramp(struct place place, clt_scope *s, clt_dims shape)
{
    static float values[MOST_FETCHED];
    for (int i = values[1] ? MOST_FETCHED : 0; i < MOST_FETCHED; i++)
        values[i] = (float)ramp(i);
    clt_tensor *x;
    do
        x = clt_from_host(s, CLT_F32, shape, values);
    while (must_retry(place, s, true));
    return x;
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDOUT_FILENO);
    close(descriptor);
    return descriptor;
}

/* Returns whether the failure was reached. */
static bool try_once(void (*workload)(clt_scope *s), const char *const *settings, enum failure failure,
                     long spared, bool first)
{
    long references = shim_references();
    run = (struct run){.failure = failure, .spared = spared, .settings = settings};
    shim_fail(failure, spared);
    clt_scope *s;
    OPEN(s, clt_open(settings));
    workload(s);
    if (clt_error(s) != CLT_OK && !run.lost)
        give_up(HERE, "an error outside any step: %s", clt_error_message(s));
    clt_close(s);

    const char *complaint = shim_complaint();
    size_t bytes = shim_close_books();
    if (complaint)
        give_up(HERE, "%s", complaint);
    if (shim_references() != references)
        give_up(HERE, "%ld references to OpenCL objects are left", shim_references() - references);
    /* In the first run, the C library and the driver make what they keep for good. */
    bool in_libzip = shim_victim() && strcmp(shim_victim(), "libzip") == 0;
    if (!first && bytes > (in_libzip ? LIBZIP_LEAK : 0))
        give_up(HERE, "%zu bytes are left", bytes);
    return shim_victim();
}

/* The same, twice if a descriptor stays open: a driver may open one at any time, but not each time. */
static bool try_one(void (*workload)(clt_scope *s), const char *const *settings, enum failure failure,
                    long spared)
{
    for (int turn = 0; turn < 2; turn++) {
        int descriptor = lowest_free_descriptor();
        bool reached = try_once(workload, settings, failure, spared, false);
        if (lowest_free_descriptor() == descriptor)
            return reached;
    }
    give_up(HERE, "a descriptor is left open");
    return false;
}

void take_pose(struct pose pose)
{
    shim_pose = pose;
    for (int i = 0; i < clt_device_count(); i++)
        ck_assert(clt__describe_device((struct clt_device *)clt_device_at(i)) == CL_SUCCESS);
}

long trial_stride = 1;

void try_failures(void (*workload)(clt_scope *s), const char *const *settings, bool separate_memory)
{
    lift_anchor();
    setenv("CLTENSOR_COMPILE", "always", 1);
    take_pose(
        (struct pose){.remembers = true, .separate_memory = separate_memory, .nvidia = shim_pose.nvidia});
    clt_scope *s = clt_open(NULL);
    ASSERT_OK(s);
    struct properties device = clt_device_of(s)->properties;
    clt_close(s);
    long stride = test_scale() > 1 ? 1 : trial_stride * (device.cpu ? 1 : GPU_STRIDE);

    try_once(workload, settings, FAIL_NOTHING, 0, true);
    long runs = 0;
    for (enum failure failure = FAIL_ALLOCATION; failure < FAILURE_COUNT; failure++) {
        /* That driver reports a failed command in all later waits, and the library relies on it. */
        if (failure == FAIL_COMMAND && device.nvidia)
            continue;
        long spared = (failure + separate_memory) % stride;
        for (; try_one(workload, settings, failure, spared); spared += stride)
            runs++;
    }
    printf("# %ld runs\n", runs);
    ck_assert_int_gt(runs, 0);
}
