/* Every public function survives NULL, a tensor of another context and absurd sizes.
 *
 * The list of functions comes from the headers. Each is called with ordinary arguments until it succeeds.
 * Then each argument in turn takes every other value of its type, and then several at once do. No kernel
 * runs, so that results of any size can be planned and launched too. */
#include "harness.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calls/calls.h"
#include "shim/shim.h"

#define SEARCHES 20000
#define BASES 3
#define MIXTURES 100

/* A GPU takes long over each wait, so there a quick run tries only every so many functions. */
#define GPU_STRIDE 11

struct attempt {
    const struct call *call;
    int count; /* of the supplies that are found */
    const struct supply *supplies[MOST_PARAMETERS];
    int choices[MOST_PARAMETERS];
};

/* For a crash to name. */
static char under_way[256];
static int faults;

static void tell_crash(int number)
{
    fprintf(stderr, "signal %d in %s\n", number, under_way); /* NOLINT(bugprone-signal-handler): the end */
    raise(number);
}

static void describe(const struct attempt *attempt)
{
    const struct call *call = attempt->call;
    int used = snprintf(under_way, sizeof under_way, "%s, with", call->name);
    for (int i = 0; i < call->count; i++)
        used += snprintf(under_way + used, sizeof under_way - (size_t)used, " %s #%d",
                         call->parameters[i].name, attempt->choices[i]);
}

static void expect(bool holds, const char *fault, const char *detail)
{
    if (!holds && faults++ < 50)
        fprintf(stderr, "%s: %s%.200s\n", under_way, fault, detail);
}

static bool is_among(const char *word, const char *list)
{
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %s ", word);
    return strstr(list, spaced);
}

static bool returns(const struct call *call, const char *type)
{
    return strcmp(call->result, type) == 0;
}

/* These work whatever the scope's error is. */
static bool ignores_errors(const struct call *call)
{
    return is_among(call->name, " clt_keep clt_detach clt_unmap clt_event_wait ");
}

static bool needs_cache(const struct call *call)
{
    return is_among(call->name, " clt_warm ");
}

static void check_result(const struct call *call, clt_scope *s, bool had_error, union datum result)
{
    bool failed = clt_error(s) != CLT_OK;
    const char *message = clt_error_message(s);
    if (failed && !had_error && strcmp(call->name, "clt_fail") != 0)
        expect(strstr(message, call->name) == message, "the message does not name the call: ", message);
    if (returns(call, "clt_status") && !ignores_errors(call))
        expect((clt_status)result.integer == clt_error(s), "the status is not the scope's: ", message);
    if (returns(call, "clt_tensor *") && !ignores_errors(call)) {
        expect(!result.pointer == failed, "the result and the error disagree: ", message);
        clt_eval(s, result.pointer);
    }
}

/* Returns whether the call succeeded. */
static bool try_call(const struct attempt *attempt)
{
    const struct call *call = attempt->call;
    describe(attempt);
    union datum arguments[MOST_PARAMETERS] = {0}, result = {0};
    int count = attempt->count;
    for (int i = 0; i < count; i++)
        arguments[i] = attempt->supplies[i]->make(attempt->choices[i]);
    bool has_scope =
        call->count && strstr(call->parameters[0].type, "clt_scope") && strcmp(call->name, "clt_close") != 0;
    clt_scope *s = has_scope ? arguments[0].pointer : NULL;
    bool had_error = clt_error(s) != CLT_OK;

    call->invoke(arguments, &result);
    bool succeeded = !has_scope || clt_error(s) == CLT_OK;
    if (has_scope)
        check_result(call, s, had_error, result);

    dispose_of_result(call, result);
    for (int i = 0; i < count; i++) {
        const struct supply *supply = attempt->supplies[i];
        bool taken = succeeded && supply->taker && strcmp(supply->taker, call->name) == 0;
        if (supply->dispose && arguments[i].pointer && !taken)
            supply->dispose(arguments[i].pointer);
    }
    clear_supplies();
    return succeeded;
}

static bool must_be_refused(const struct attempt *attempt, int position)
{
    const struct call *call = attempt->call;
    struct parameter parameter = call->parameters[position];
    bool is_list = strcmp(parameter.type, "clt_tensor *const *") == 0;
    if (position == 0 || (!is_list && strcmp(parameter.type, "clt_tensor *") != 0) ||
        is_among(call->name, " clt_keep clt_detach clt_clear_except clt_unmap "))
        return false;
    if (is_list && strstr(call->parameters[position - 1].name, "count") &&
        attempt->supplies[position - 1]->make(attempt->choices[position - 1]).integer == 0)
        return false;
    int from_end = attempt->supplies[position]->count - attempt->choices[position];
    bool optional =
        is_among(parameter.name, " min max weight weights bias sorter prepend append rtol window ") ||
        is_among(parameter.name, " running_mean running_variance seed ") ||
        (is_among(call->name, " clt_pad clt_cl_event ") && position == call->count - 1);
    return from_end == 1 ? !optional : from_end == 2 && strcmp(call->name, "clt_to_device") != 0;
}

static void vary_each(struct attempt base)
{
    for (int i = 0; i < base.count; i++) {
        struct attempt attempt = base;
        for (attempt.choices[i] = 0; attempt.choices[i] < base.supplies[i]->count; attempt.choices[i]++)
            expect(!try_call(&attempt) || !must_be_refused(&attempt, i), "it was not refused", "");
    }
}

static void choose(struct attempt *attempt, uint64_t *random, bool plain)
{
    for (int i = 0; i < attempt->count; i++) {
        const struct supply *supply = attempt->supplies[i];
        bool ordinary = plain || (i == 0 && supply->plain == 2) || random_bits(random) % 3 == 0;
        attempt->choices[i] = (int)random_between(random, 0, (ordinary ? supply->plain : supply->count) - 1);
    }
}

static void try_function(const struct call *call)
{
    struct attempt attempt = {.call = call};
    snprintf(under_way, sizeof under_way, "%s", call->name);
    for (int i = 0; i < call->count; i++) {
        attempt.supplies[i] = supply_for(call, call->parameters[i]);
        expect(attempt.supplies[i], "calls/supplies.c has no arguments of type ", call->parameters[i].type);
        if (!attempt.supplies[i])
            return;
        attempt.count++;
    }
    uint64_t random = (uint64_t)(call - calls);
    int bases = 0, wanted = call->count > 2 ? BASES : 1;
    for (int search = 0; search < SEARCHES && bases < wanted; search++) {
        choose(&attempt, &random, true);
        if (try_call(&attempt) || strcmp(call->name, "clt_fail") == 0) {
            vary_each(attempt);
            bases++;
        }
    }
    expect(bases, "no ordinary arguments succeed", "");
    for (int mixture = 0; call->count > 2 && mixture < MIXTURES * test_scale(); mixture++) {
        choose(&attempt, &random, false);
        try_call(&attempt);
    }
}

static size_t bytes_left_by(const struct call *call)
{
    shim_fail(FAIL_NOTHING, 0);
    open_supplies(needs_cache(call));
    try_function(call);
    close_supplies();
    return shim_close_books();
}

__attribute__((constructor)) static void take_an_idle_pose(void)
{
    shim_pose = (struct pose){.remembers = true, .idle = true};
    shim_largest_allocation = 16 << 20;
}

TEST(each_function_survives_each_argument_and_leaves_nothing)
{
    char *before = getcwd(NULL, 0);
    ck_assert_int_eq(chdir(scratch_path("").text), 0);
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM};
    for (int i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = tell_crash, .sa_flags = SA_RESETHAND}, NULL);

    const char *only = getenv("TEST_FUNCTION");
    clt_scope *s = clt_open(NULL);
    bool on_cpu = strcmp(clt_device_text(clt_device_of(s), CLT_DEVICE_KIND), "cpu") == 0;
    clt_close(s);
    int stride = on_cpu || only || test_scale() > 1 ? 1 : GPU_STRIDE;
    for (int index = 0; index < call_count; index += stride) {
        const struct call *call = &calls[index];
        if ((only && strcmp(only, call->name) != 0) || (needs_cache(call) && !has_binaries()))
            continue;
        long references = shim_references();
        /* The first time, the C library may make what it keeps for good. */
        bool leaks = bytes_left_by(call) != 0;
        expect(!leaks || bytes_left_by(call) == 0, "memory is left", "");
        expect(shim_references() == references, "OpenCL objects are left", "");
        const char *complaint = shim_complaint();
        expect(!complaint, "", complaint);
    }
    ck_assert_int_eq(chdir(before), 0);
    free(before);
    ck_assert_int_eq(faults, 0);
    ck_assert_int_gt(call_count, 250);
}
