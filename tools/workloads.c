/* The timed workloads. Their inputs are small whole numbers, so that sums are exact in any order. */
#include "workloads.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"

#define ROW 4096

/* The device must hold the inputs and results of this many contexts and more. */
#define MEMORY_SHARE 64

/* The host works out at most so many elements of a result, from at most so many of the input. */
#define MOST_CHECKED (1 << 16)
#define MOST_TERMS (1 << 22)

#define SAMPLE_SECONDS 2e-3
#define MOST_RUNS 64

#define SCATTER 2654435761u
#define HIGHEST 3

static double element(int64_t i)
{
    uint32_t mixed = (uint32_t)i * SCATTER;
    return (double)(((mixed ^ (mixed >> 15)) * SCATTER >> 16) % (2 * HIGHEST + 1)) - HIGHEST;
}

static clt_tensor *elements(clt_scope *s, int64_t count, clt_dtype dtype)
{
    clt_tensor *mixed = clt_multiply(s, clt_arange_int(s, CLT_U32, 0, count, 1), clt_uint(s, SCATTER));
    mixed = clt_bitwise_xor(s, mixed, clt_bitwise_right_shift(s, mixed, clt_uint(s, 15)));
    mixed = clt_bitwise_right_shift(s, clt_multiply(s, mixed, clt_uint(s, SCATTER)), clt_uint(s, 16));
    mixed = clt_remainder(s, mixed, clt_uint(s, 2 * HIGHEST + 1));
    return clt_subtract(s, clt_astype(s, mixed, dtype), clt_int(s, HIGHEST));
}

static double sum_of(int64_t first, int64_t stride, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += element(first + i * stride);
    return sum;
}

static clt_tensor *compute(clt_scope *s, enum workload_id id, clt_tensor *x)
{
    switch (id) {
    case WORK_MAP:
        return clt_exp(s, clt_sqrt(s, clt_abs(s, x)));
    case WORK_TRANSPOSE:
        return clt_copy(s, clt_matrix_transpose(s, x));
    case WORK_SUM:
        return clt_sum(s, x, CLT_ALL_AXES, false);
    case WORK_ROW_SUMS:
    case WORK_COLUMN_SUMS:
        return clt_sum(s, x, CLT_DIMS(id == WORK_ROW_SUMS), false);
    case WORK_SOFTMAX:
        return clt_softmax(s, x, 1);
    case WORK_SCAN:
        return clt_cumulative_sum(s, x, 1, false);
    case WORK_SORT:
        return clt_sort(s, x, 1, false);
    case WORK_F32_SQUARE:
    case WORK_F64_SQUARE:
        return clt_matmul(s, clt_select(s, x, 0, 0), clt_select(s, x, 0, 1));
    default:
        return clt_linear(s, clt_select(s, x, 0, 0), clt_select(s, x, 0, 1), NULL);
    }
}

/* Element `i` of what `compute` gives. */
static double formula(const struct workload *workload, int64_t i)
{
    int64_t rows = workload->rows, n = workload->columns, column = i % n, start = i - column;
    double sum = 0;
    int64_t counts[2 * HIGHEST + 1] = {0}, least = 0;
    switch (workload->id) {
    case WORK_MAP:
        return exp(sqrt(fabs(element(i))));
    case WORK_TRANSPOSE:
        return element(i % rows * n + i / rows);
    case WORK_SUM:
        return sum_of(0, 1, rows * n);
    case WORK_ROW_SUMS:
        return sum_of(i * n, 1, n);
    case WORK_COLUMN_SUMS:
        return sum_of(i, n, rows);
    case WORK_SCAN:
        return sum_of(start, 1, column + 1);
    case WORK_SOFTMAX:
    case WORK_SORT:
        for (int64_t k = 0; k < n; k++)
            counts[(int)element(start + k) + HIGHEST]++;
        for (int value = 0; value <= 2 * HIGHEST; value++)
            sum += (double)counts[value] * exp(value - HIGHEST);
        for (int64_t below = counts[0]; below <= column; below += counts[least])
            least++;
        return workload->id == WORK_SORT ? (double)(least - HIGHEST) : exp(element(i)) / sum;
    case WORK_F32_SQUARE:
    case WORK_F64_SQUARE:
        for (int64_t k = 0; k < n; k++)
            sum += element(start + k) * element((n + k) * n + column);
        return sum;
    default:
        for (int64_t k = 0; k < n; k++)
            sum += element(start + k) * element((n + column) * n + k);
        return sum;
    }
}

static const struct {
    const char *name;
    clt_dtype dtype;
    int passes;  /* over the input's size, in reads and writes */
    int shrinks; /* of a product: its side is that many times below the largest */
    double tolerance;
} table[WORKLOAD_COUNT] = {
    [WORK_MAP] = {"exp(sqrt(abs(x)))", CLT_F32, 2, 0, 1e-5},
    [WORK_TRANSPOSE] = {"transposed copy", CLT_F32, 2, 0, 0},
    [WORK_SUM] = {"sum of all", CLT_F32, 1, 0, 0},
    [WORK_ROW_SUMS] = {"sum of each row", CLT_F32, 1, 0, 0},
    [WORK_COLUMN_SUMS] = {"sum of each column", CLT_F32, 1, 0, 0},
    [WORK_SOFTMAX] = {"softmax of each row", CLT_F32, 2, 0, 1e-8},
    [WORK_SCAN] = {"cumulative sum of each row", CLT_F32, 2, 0, 0},
    [WORK_SORT] = {"sort of each row", CLT_F32, 2, 0, 0},
    [WORK_F32_SQUARE] = {"float32 a @ b", CLT_F32, 0, 1, 0},
    [WORK_F32_LINEAR] = {"float32 a @ b.T", CLT_F32, 0, 2, 0},
    [WORK_F64_SQUARE] = {"float64 a @ b", CLT_F64, 0, 2, 0},
    [WORK_F64_LINEAR] = {"float64 a @ b.T", CLT_F64, 0, 2, 0},
};

const char *workload_name(enum workload_id id)
{
    return table[id].name;
}

/* Past the caches. A GPU in the host's memory is likely to be slow, and to drive a screen that must not
 * freeze. */
static int64_t input_size(const clt_device *device)
{
    int64_t wanted =
        clt_device_number(device, CLT_DEVICE_SHARES_MEMORY) || is_cpu(device) ? 1 << 23 : 1 << 25;
    int64_t room = smaller((int64_t)clt_device_number(device, CLT_DEVICE_MEMORY) / MEMORY_SHARE,
                           (int64_t)clt_device_number(device, CLT_DEVICE_LARGEST_BUFFER));
    return smaller(wanted, power_of_two_down(larger(room / (int64_t)sizeof(float), 16 * ROW)));
}

bool prepare_workload(struct workload *workload, enum workload_id id, const clt_device *device)
{
    if (!clt_device_supports(device, table[id].dtype))
        return false;
    int64_t size = input_size(device), rows = size / ROW, columns = ROW;
    if (table[id].shrinks)
        rows = columns = larger(size >> 13, 128) / table[id].shrinks;
    *workload = (struct workload){.id = id,
                                  .rows = rows,
                                  .columns = columns,
                                  .bytes = (double)(table[id].passes * size) * sizeof(float),
                                  .operations = table[id].shrinks ? 2 * pow((double)rows, 3) : 0};

    int64_t results = id == WORK_SUM           ? 1
                      : id == WORK_ROW_SUMS    ? rows
                      : id == WORK_COLUMN_SUMS ? columns
                                               : rows * columns;
    int64_t wanted = id <= WORK_TRANSPOSE ? MOST_CHECKED : MOST_TERMS / ROW;
    workload->spacing = results / wanted | 1; /* odd, so that it meets every lane and every place in a tile */
    workload->count = divide_up(results, workload->spacing);
    workload->expected = allocate((size_t)workload->count * sizeof(double));
    for (int64_t i = 0; i < workload->count; i++)
        workload->expected[i] = formula(workload, i * workload->spacing);
    return true;
}

void free_workload(struct workload *workload)
{
    free(workload->expected);
}

static void check_result(const struct runner *runner)
{
    const struct workload *workload = runner->workload;
    clt_scope *s = clt_nest(runner->s);
    clt_tensor *result = compute(s, workload->id, runner->input);
    clt_eval(s, result);
    require_success(s);
    size_t bytes = (size_t)clt_size_of(result) * clt_dtype_size(clt_dtype_of(result));
    void *data = allocate(bytes);
    clt_read(s, result, data, bytes);
    require_success(s);
    for (int64_t i = 0, at = 0; i < workload->count; i++, at += workload->spacing)
        require_close(at, clt_dtype_of(result) == CLT_F64 ? ((double *)data)[at] : ((float *)data)[at],
                      workload->expected[i], table[workload->id].tolerance);
    free(data);
    clt_close(s);
}

struct runner start_runner(const struct workload *workload, clt_scope *s)
{
    struct runner runner = {workload, clt_nest(s), NULL};
    int64_t rows = workload->rows, columns = workload->columns, matrices = workload->operations > 0 ? 2 : 1;
    runner.input =
        clt_reshape(runner.s, elements(runner.s, matrices * rows * columns, table[workload->id].dtype),
                    matrices > 1 ? CLT_DIMS(matrices, rows, columns) : CLT_DIMS(rows, columns));
    clt_eval(s, runner.input);
    check_result(&runner);
    return runner;
}

double time_runs(const struct runner *runner, int count)
{
    clt_scope *s = clt_nest(runner->s);
    double start = seconds();
    for (int run = 0; run < count; run++) {
        clt_eval(s, compute(s, runner->workload->id, runner->input));
        clt_clear(s);
    }
    clt_wait(s);
    double time = (seconds() - start) / count;
    require_success(s);
    clt_close(s);
    return time;
}

int runs_per_sample(const struct runner *runner)
{
    return (int)fmin(ceil(SAMPLE_SECONDS / fmin(time_runs(runner, 1), time_runs(runner, 1))), MOST_RUNS);
}

void stop_runner(struct runner *runner)
{
    clt_close(runner->s);
}
