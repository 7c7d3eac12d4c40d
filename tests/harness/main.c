/* Runs the tests that a suite's file has registered. */
#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Only a hang takes this long, even on a busy machine with cold caches. */
#define SECONDS_PER_TEST 600

static Suite *suite;
static int registered;

void register_test(const TTest *test, int count)
{
    if (!suite)
        suite = suite_create(program_invocation_short_name);
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, 0);
    tcase_add_loop_test(test_case, test, 0, count);
    suite_add_tcase(suite, test_case);
    registered += count;
}

/* Prints the name first, so that the log tells which test crashed or hung. */
void begin_test(const char *name, int iteration)
{
    printf("# %s %d\n", name, iteration);
    fflush(stdout);
    tally_test(name, iteration);
    remove_scratch();
    alarm(SECONDS_PER_TEST * (unsigned)test_scale());
}

int test_scale(void)
{
    const char *text = getenv("TEST_SCALE");
    long scale = text ? strtol(text, NULL, 10) : 1;
    return scale > 1 ? (int)scale : 1;
}

uint64_t first_seed(void)
{
    const char *text = getenv("TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 0;
}

/* SplitMix64. */
uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

int64_t random_between(uint64_t *state, int64_t lowest, int64_t highest)
{
    return lowest + (int64_t)(random_bits(state) % (uint64_t)(highest - lowest + 1));
}

int main(void)
{
    setenv("CLTENSOR_CACHE_DIR", BUILD_DIR "/tests/cache", 0);
    const char *tuning = getenv("TEST_TUNING_DIR");
    setenv("CLTENSOR_TUNING_DIR", tuning ? tuning : "", 1); /* never the developer's own */
    setenv("TEST_SHARED_DIR", SOURCE_DIR "/../shared", 0);
    setenv("TEST_PROGRAM_DIR", BUILD_DIR, 0);
    setenv("POCL_SIGFPE_HANDLER", "0", 0); /* or PoCL would hide a kernel's division by zero */
    setenv("CK_FORK", "no", 0);

    if (getenv("CLTENSOR_DEVICE"))
        drop_anchor();
    SRunner *runner = srunner_create(suite);
    open_tally(registered);
    srunner_run_all(runner, CK_ENV);
    int status = close_tally(runner);
    srunner_free(runner);
    lift_anchor();
    remove_scratch();
    return status;
}
