/* Measuring a script on the idle driver. */
#include "costs.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "scope/scope.h"

const char *const cost_names[COST_COUNT] = {
    "launches", "written bytes", "device peak",  "memory",
    "programs", "bytes of code", "costly calls", "launches of routines"};

/* The driver's observer has no argument to find this by. */
static struct meter {
    struct trial trial;
    struct costs start, now;
    struct text *launches; /* while an explained evaluation runs */
} meter;

__attribute__((constructor)) static void prepare_devices(void)
{
    enlarge_idle_devices();
}

/* In a bundle, the library's functions stand between the members. */
static void count_code(const char *source)
{
    static const char *const costly[] = {" sin_", " exp_", " random_normal_"};
    for (const char *code = source, *end; (code = strstr(code, "#line 1 \"generated\"")); code = end) {
        end = strstr(code, "\n#line ");
        end = end ? end : code + strlen(code);
        meter.now.of[CODE] += end - code;
        for (int i = 0; i < COUNT_OF(costly); i++)
            for (const char *at = code; (at = strstr(at, costly[i])) && at < end; at++)
                meter.now.of[COSTLY_CALLS]++;
    }
}

/* A sanitizer has a heap of its own. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static size_t heap_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

/* Waiting evaluates nothing, and frees the memory that only the queue's commands hold. */
static int64_t memory_in_use(clt_scope *s)
{
    clt_wait(s);
    return (int64_t)(heap_bytes() + hollow_bytes()) - (int64_t)clt_counter(s, CLT_POOL_BYTES);
}

static void take_readings(const struct script *script UNUSED, clt_scope *s)
{
    meter.now.of[LAUNCHES] = (int64_t)clt_counter(s, CLT_LAUNCHES);
    meter.now.of[WRITTEN] = (int64_t)clt_counter(s, CLT_WRITTEN_BYTES);
    meter.now.of[DEVICE_PEAK] = (int64_t)clt_counter(s, CLT_DEVICE_PEAK);
    meter.now.of[MEMORY] = larger(meter.now.of[MEMORY], memory_in_use(s));
    meter.now.of[PROGRAMS] = (int64_t)context_of(s)->programs.made;
}

static void start_measuring(const struct script *script, clt_scope *s)
{
    meter.now.of[MEMORY] = 0;
    take_readings(script, s);
    meter.start = meter.now;
    meter.start.of[DEVICE_PEAK] = (int64_t)clt_counter(s, CLT_DEVICE_BYTES);
}

static void note_launch(void *user UNUSED, const char *text)
{
    if (strncmp(text, "launch ", strlen("launch ")) != 0)
        return;
    meter.now.of[ROUTINE_LAUNCHES] += strstr(text, ".cl") != NULL;
    if (meter.launches)
        clt__append(meter.launches, "%s\n", text + strlen("launch "));
}

/* Evaluates `x`, and prints the explanation and the launches if they differ. */
static bool runs_as_explained(clt_scope *s, clt_tensor *x)
{
    size_t size = clt_explain(s, x, NULL, 0) + 1;
    char *explanation = calloc(size, 1);
    clt_explain(s, x, explanation, size);
    struct text launches = {0};
    meter.launches = &launches;
    clt_eval(s, x);
    meter.launches = NULL;

    const char *launched = launches.data ? launches.data : "";
    bool agrees = clt_error(s) != CLT_OK || explains_launches(explanation, launched);
    if (!agrees)
        printf("Explained:\n%sLaunched:\n%s", explanation, launched);
    free(explanation);
    clt__text_free(&launches);
    return agrees;
}

static void evaluate(const struct script *script, clt_scope *s, int count, clt_tensor *const *tensors)
{
    if (!meter.trial.explains || count != 1) {
        clt_eval_many(s, count, tensors);
    } else if (!runs_as_explained(s, *tensors)) {
        print_script(script);
        ck_abort_msg("on idle device %d, the run differs from its explanation", meter.trial.device);
    }
}

/* A large tensor is only evaluated, since copying it would take most of the test's time. */
static void read_tensor(const struct script *script, clt_scope *s, clt_tensor *x)
{
    static char elements[64 << 10];
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
    if (meter.trial.explains || bytes > sizeof elements)
        evaluate(script, s, 1, &x);
    if (bytes <= sizeof elements)
        clt_read(s, x, elements, bytes);
    clt_wait(s);
}

/* Overrides the variables that would change a plan. */
static clt_scope *open_trial(struct trial trial)
{
    char device[32];
    snprintf(device, sizeof device, "device=%d", trial.device);
    clt_scope *s = clt_open((const char *[]){device, "matmul=", trial.explains ? "log=1" : "log=0",
                                             "cache_dir=", "fusion=1", "schedule=", "memory_limit=0",
                                             "tf32=0", "compile=always", trial.setting, NULL});
    ASSERT_OK(s);
    clt_log_to(s, note_launch, NULL);
    return s;
}

struct costs costs_of(struct script script, struct trial trial)
{
    script.read = read_tensor;
    script.eval = evaluate;
    script.measure = start_measuring;
    script.after_statement = take_readings;
    meter = (struct meter){.trial = trial};
    observe_sources(count_code);
    clt_scope *s = open_trial(trial);
    start_measuring(&script, s);
    run_script(s, &script);
    close_scope(s);
    struct costs costs;
    for (int cost = 0; cost < COST_COUNT; cost++)
        costs.of[cost] = meter.now.of[cost] - meter.start.of[cost];
    return costs;
}
