/* Checks the large workloads, and times each in turns with the driver's own copy. */
#include <inttypes.h>

#include "../plain_copy.h"
#include "../workloads.h"
#include "families.h"

#define MOST_TURNS 15
#define SECONDS_EACH 1.0

static double time_copies(struct plain_copy *copy, int count)
{
    double start = seconds();
    run_copies(copy, count);
    require_success(copy->s);
    return (seconds() - start) / count;
}

static void measure(clt_scope *s, const struct workload *workload, struct plain_copy *copy)
{
    struct runner runner = start_runner(workload, s);
    int runs = runs_per_sample(&runner);
    double least = INFINITY, least_copy = INFINITY, end = seconds() + SECONDS_EACH;
    for (int turn = 0; turn < MOST_TURNS && (!turn || seconds() < end); turn++) {
        least = fmin(least, time_runs(&runner, runs));
        least_copy = workload->bytes > 0 ? fmin(least_copy, time_copies(copy, runs)) : 0;
    }
    stop_runner(&runner);

    printf("%-27s", workload_name(workload->id));
    if (workload->bytes > 0)
        printf("%8.1f GB/s     %.2f x copy\n", 1e-9 * workload->bytes / least,
               workload->bytes / least / (2 * (double)copy->bytes / least_copy));
    else
        printf("%8.1f GFLOP/s  side %" PRId64 "\n", 1e-9 * workload->operations / least, workload->rows);
    fflush(stdout);
}

void check_speed(clt_scope *s)
{
    struct plain_copy copy = {0};
    for (enum workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        struct workload workload;
        if (!prepare_workload(&workload, id, clt_device_of(s)))
            continue;
        if (!copy.s) {
            begin_step("the driver's copy");
            copy = start_copying(s, (size_t)(workload.rows * workload.columns) * sizeof(float));
            printf("%" PRId64 " x %" PRId64 " float32, best of up to %d turns\n", workload.rows,
                   workload.columns, MOST_TURNS);
            time_copies(&copy, 1);
        }
        begin_step("%s", workload_name(id));
        measure(s, &workload, &copy);
        free_workload(&workload);
    }
    stop_copying(&copy);
}
