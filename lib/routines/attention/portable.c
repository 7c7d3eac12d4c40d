/* The back ends of attention in plain OpenCL C. Each has a kernel for tiles of rows, one for few rows, and
 * one for the gradient. */
#include <stdio.h>

#include "routines/attention/attention.h"

/* Up to this many rows, a tile would be mostly padding, and reading the keys takes the time. */
#define FEW_ROWS 8

/* The heads of one query that a task for few rows takes through the keys together. */
static int rows_together(const struct attention *attention)
{
    int rows = 4;
    while (attention->sharing % rows)
        rows--;
    return rows;
}

static int computed_bytes(const struct attention *attention)
{
    return clt__dtypes[clt__dtypes[attention->dtype].computed].size;
}

/* ---- CPUs */

#define CACHE_LINE 64

/* The keys, or features of the values, whose sums are in registers at once. */
#define LINES 6

static int64_t whole_lines(int count)
{
    return divide_up(count, LINES) * LINES;
}

/* Of a line that has been packed. */
static int64_t pitch_of(int64_t size, int width)
{
    return divide_up(size + LINES, width) * width;
}

static struct attention_kernel tiles_on_cpu(const struct attention *attention)
{
    int bytes = computed_bytes(attention), width = CACHE_LINE / bytes, rows = 4 * width, keys = 16 * LINES;
    int64_t sum_lines = whole_lines(attention->value_size);
    int64_t pitch = pitch_of(larger(attention->size, attention->value_size), width);
    return (struct attention_kernel){.file = "attention/tiles_cpu.cl",
                                     .width = width,
                                     .group = 1,
                                     .rows = rows,
                                     .columns = keys,
                                     .resident = 2,
                                     .least_share = 4 * keys,
                                     .scratch_bytes =
                                         ((attention->size + keys + sum_lines) * rows + keys * pitch) * bytes,
                                     .defines = DEFINE_AS(LINES, LINES)};
}

bool clt__attend_on_cpu(struct attention *attention)
{
    struct attention_kernel kernel = {.file = "attention/rows_cpu.cl",
                                      .width = 8,
                                      .group = 1,
                                      .rows = rows_together(attention),
                                      .columns = 64,
                                      .resident = 2,
                                      .least_share = 1024};
    if (attention->rows > FEW_ROWS)
        kernel = tiles_on_cpu(attention);
    return clt__launch_attention(attention, &kernel);
}

static struct attention_kernel pass_on_cpu(const struct attention *attention, int gives)
{
    (void)gives;
    struct attention_kernel kernel = tiles_on_cpu(attention);
    const int sizes[] = {attention->size, attention->value_size};
    kernel.file = "attention/gradient_cpu.cl";
    kernel.scratch_bytes = 0;
    for (int i = 0; i < COUNT_OF(sizes); i++)
        kernel.scratch_bytes += ((sizes[i] + kernel.columns + whole_lines(sizes[i])) * kernel.rows +
                                 kernel.columns * pitch_of(sizes[i], kernel.width)) *
                                computed_bytes(attention);
    return kernel;
}

bool clt__attention_gradient_on_cpu(struct attention *attention)
{
    return clt__launch_attention_gradient(attention, false, pass_on_cpu);
}

/* ---- GPUs. Each of these gives the local memory that its kernel takes. */

static int64_t rows_on_gpu(const struct attention *attention, int group, struct attention_kernel *kernel)
{
    int width = is_half(attention->dtype) ? 8 : 4, rows = rows_together(attention);
    int lanes = (int)power_of_two_up(divide_up(attention->value_size, width));
    *kernel = (struct attention_kernel){.file = "attention/rows_gpu.cl",
                                        .width = width,
                                        .group = group,
                                        .rows = rows,
                                        .columns = group,
                                        .resident = 4,
                                        .least_share = 2 * group};
    (void)snprintf(kernel->defines, sizeof kernel->defines, "#define LANES %d\n", lanes);
    int64_t elements = group * (rows + width) + 2 * group / lanes;
    return elements * computed_bytes(attention);
}

static int64_t tiles_on_gpu(const struct attention *attention, int group, int depth,
                            struct attention_kernel *kernel)
{
    int rows = (int)smaller(group / 2, 64), keys = attention->job->target->device.few_registers ? 32 : 64;
    *kernel = (struct attention_kernel){.file = "attention/tiles_gpu.cl",
                                        .width = 4,
                                        .group = group,
                                        .rows = rows,
                                        .columns = keys,
                                        .resident = 2,
                                        .least_share = 2 * keys};
    (void)snprintf(kernel->defines, sizeof kernel->defines, "#define DEPTH %d\n", depth);
    int64_t vectors = (rows + keys) * (depth + 1) + keys * (rows / 4 + 1) + group;
    return vectors * 4 * computed_bytes(attention) + rows * (int64_t)sizeof(int64_t);
}

/* Takes the largest form that fits in local memory, with a little to spare for the driver's own use. */
static bool fit_to_gpu(const struct attention *attention, bool tiles, struct attention_kernel *kernel)
{
    static const struct {
        int group, depth;
    } forms[] = {{256, 8}, {128, 8}, {128, 4}, {64, 4}, {64, 2}};
    int64_t room = attention->job->target->device.local_memory - 256;
    int largest = group_size(attention->job);
    /* The first has the rows of the second, and so half as many sums for a work-item. */
    bool halves = tiles && attention->job->target->device.few_registers;
    for (int i = !halves; i < COUNT_OF(forms); i++) {
        int group = forms[i].group;
        int64_t bytes = tiles ? tiles_on_gpu(attention, group, forms[i].depth, kernel)
                              : rows_on_gpu(attention, group, kernel);
        if (group <= largest && bytes <= room)
            return true;
    }
    return false;
}

bool clt__attend_on_gpu(struct attention *attention)
{
    struct attention_kernel kernel;
    return fit_to_gpu(attention, attention->rows > FEW_ROWS, &kernel) &&
           clt__launch_attention(attention, &kernel);
}

static struct attention_kernel pass_on_gpu(const struct attention *attention, int gives)
{
    (void)gives;
    struct attention_kernel kernel;
    fit_to_gpu(attention, true, &kernel);
    kernel.file = "attention/gradient_gpu.cl";
    return kernel;
}

/* A work-item's sums take half a register for each f32 of a row, and can have half of the registers. */
bool clt__attention_gradient_on_gpu(struct attention *attention)
{
    int most_bytes = attention->job->target->device.few_registers ? 256 : 1024;
    bool apart = (attention->size + attention->value_size) * computed_bytes(attention) > most_bytes;
    return fit_to_gpu(attention, true, &(struct attention_kernel){0}) &&
           clt__launch_attention_gradient(attention, apart, pass_on_gpu);
}
