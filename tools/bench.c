/* cltensor bench: the bandwidth of a few expressions, beside the driver's own copy. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "plain_copy.h"
#include "tool.h"

#define SAMPLES 7
#define RUNS_PER_SAMPLE 10
#define LARGEST_SIDE (1 << 20)

struct bench {
    clt_scope *s;
    clt_tensor *a, *b;
    size_t bytes; /* of each */
    struct plain_copy copy;
};

typedef clt_tensor *expression(clt_scope *s, clt_tensor *a, clt_tensor *b);

static clt_tensor *chain(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt_exp(s, clt_sqrt(s, clt_abs(s, clt_multiply(s, clt_add(s, a, b), a))));
}

/* With no `compute`, a row is the sum of `a` over `axes`. */
static const struct row {
    const char *name;
    int passes; /* how many matrices it reads or writes */
    expression *compute;
    clt_dims axes;
} rows[] = {
    {"clEnqueueCopyBuffer", 2, NULL, {0}},      {"a + b", 3, clt_add, {0}},
    {"exp(sqrt(abs((a+b)*a)))", 3, chain, {0}}, {"sum of all", 1, NULL, {2, {0, 1}}},
    {"sum of each row", 1, NULL, {1, {1}}},     {"sum of each column", 1, NULL, {1, {0}}},
};

static const struct row *const copy_row = &rows[0];

static void run_expressions(struct bench *bench, const struct row *row)
{
    clt_scope *s = clt_nest(bench->s);
    for (int run = 0; run < RUNS_PER_SAMPLE; run++) {
        clt_eval(s,
                 row->compute ? row->compute(s, bench->a, bench->b) : clt_sum(s, bench->a, row->axes, false));
        clt_clear(s);
    }
    clt_wait(s);
    clt_close(s);
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The rows take turns, so that a busy moment slows them alike. The first round, which compiles, is dropped.
 */
static void measure(struct bench *bench, double *gigabytes_per_second)
{
    double times[COUNT_OF(rows)][1 + SAMPLES] = {{0}};
    for (int sample = 0; sample <= SAMPLES; sample++) {
        for (int i = 0; i < COUNT_OF(rows); i++) {
            double start = seconds();
            if (&rows[i] == copy_row)
                run_copies(&bench->copy, RUNS_PER_SAMPLE);
            else
                run_expressions(bench, &rows[i]);
            times[i][sample] = (seconds() - start) / RUNS_PER_SAMPLE;
        }
    }
    for (int i = 0; i < COUNT_OF(rows); i++) {
        qsort(&times[i][1], SAMPLES, sizeof(double), ascending);
        gigabytes_per_second[i] = 1e-9 * rows[i].passes * (double)bench->bytes / times[i][1 + SAMPLES / 2];
    }
}

/* Well past the caches, and with room for the five matrices. */
static int64_t default_side(const clt_device *device)
{
    uint64_t side = is_cpu(device) ? 4096 : 16384;
    while (side > 1 && (side * side * sizeof(float) > clt_device_number(device, CLT_DEVICE_LARGEST_BUFFER) ||
                        side * side * sizeof(float) > clt_device_number(device, CLT_DEVICE_MEMORY) / 8))
        side /= 2;
    return (int64_t)side;
}

int run_bench(int count, char **arguments)
{
    char *rest = "";
    int64_t side = count ? strtoll(arguments[0], &rest, 10) : 1;
    if (*rest || side < 1 || side > LARGEST_SIDE)
        return complain(EXIT_USAGE, "the side is \"%s\", but must be from 1 to %d", arguments[0],
                        LARGEST_SIDE);
    clt_scope *s = clt_open(NULL);
    if (!count)
        side = default_side(clt_device_of(s));

    struct bench bench = {.s = s, .bytes = (size_t)(side * side) * sizeof(float)};
    bench.a = clt_random_uniform(s, 1, 0, CLT_F32, CLT_DIMS(side, side), -1, 1);
    bench.b = clt_random_uniform(s, 1, 1, CLT_F32, CLT_DIMS(side, side), -1, 1);
    clt_eval(s, bench.a);
    clt_eval(s, bench.b);
    if (clt_wait(s) != CLT_OK)
        return finish(s);
    double speeds[COUNT_OF(rows)];
    bench.copy = start_copying(s, bench.bytes);
    measure(&bench, speeds);
    stop_copying(&bench.copy);
    if (clt_error(s) != CLT_OK)
        return finish(s);

    printf("%s: %" PRId64 " x %" PRId64 " float32, median of %d samples of %d runs\n",
           clt_device_text(clt_device_of(s), CLT_DEVICE_NAME), side, side, SAMPLES, RUNS_PER_SAMPLE);
    for (int i = 0; i < COUNT_OF(rows); i++)
        printf("%-24s %8.1f GB/s  %5.2f x copy\n", rows[i].name, speeds[i], speeds[i] / speeds[0]);
    return finish(s);
}
