/* Counts the tests that passed, failed and were skipped. Check itself knows no skips. */
#include "harness.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The status by which Automake knows a suite that is skipped. */
#define EXIT_SKIPPED 77

struct record {
    const char *name;
    int iteration;
    bool skipped;
    char reason[256]; /* the first that was given */
};

/* A record for each test that has begun. The memory is shared, since a test may run in a child. */
static struct tally {
    int count;
    struct record records[];
} * tally;

void open_tally(int tests)
{
    tally = mmap(NULL, sizeof *tally + (size_t)tests * sizeof *tally->records, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tally == MAP_FAILED) {
        perror("mmap");
        exit(EXIT_FAILURE);
    }
}

void tally_test(const char *name, int iteration)
{
    tally->records[tally->count++] = (struct record){.name = name, .iteration = iteration};
}

void skip(const char *reason, ...)
{
    struct record outside = {0};
    struct record *record = tally && tally->count ? &tally->records[tally->count - 1] : &outside;
    if (record->skipped)
        return;
    record->skipped = true;
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(record->reason, sizeof record->reason, reason, arguments);
    va_end(arguments);
    if (record == &outside) {
        printf("Skipped: %s\n", record->reason);
        fflush(stdout);
    }
}

/* Lists the skips, prints the line that .ci/run adds up, and returns the suite's exit status. */
int close_tally(SRunner *runner)
{
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner), skipped = 0;
    TestResult **results = srunner_results(runner);
    for (int i = 0; i < run && i < tally->count; i++) {
        const struct record *record = &tally->records[i];
        if (record->skipped && tr_rtype(results[i]) == CK_PASS) {
            printf("Skipped %s %d: %s\n", record->name, record->iteration, record->reason);
            skipped++;
        }
    }
    free(results);
    printf("%s: %d passed, %d failed, %d skipped\n", program_invocation_short_name, run - failed - skipped,
           failed, skipped);
    return failed || !run ? EXIT_FAILURE : skipped == run ? EXIT_SKIPPED : EXIT_SUCCESS;
}
