/* The back end of kernels/matmul/cpu.cl. */
#include <math.h>

#include "base/numbers.h"
#include "routines/matmul/product.h"
#include "routines/shapes.h"

/* Six rows of one cache line fill twelve of AVX2's sixteen registers. */
#define ROWS 6
#define LINE_BYTES 64

/* ROWS packed rows take 12 KiB of the first cache level in f32. Their pitch keeps them in different sets. */
#define DEPTH 512
#define PITCH 528

/* Of B, packed at a time. The kernel takes one fewer without AVX-512. */
#define MOST_PANELS 8

/* Packing an element costs about this many multiply-adds. */
#define PACKING 12.0

/* The least inner length that is worth a core of its own. */
#define LEAST_DEPTH 4096

#define DEFINES DEFINE_AS(ROWS, ROWS) DEFINE_AS(DEPTH, DEPTH) DEFINE_AS(PITCH, PITCH)

/* The length of each of `count` near-equal parts, as a multiple of `unit`. */
static int part_of(int length, int64_t count, int unit)
{
    return (int)divide_up(divide_up(length, count), unit) * unit;
}

/* Starts from the largest tiles, and tries smaller ones that keep all cores busy. */
static struct cut choose_cut(const struct product *product, int size)
{
    int m = product->a.outer, n = product->b.outer, cores = product->job->target->device.compute_units;
    const struct tuning *tuning = &product->job->target->tuning;
    int64_t down = divide_up(m, tuned(tuning, TUNE_CPU_PRODUCT_ROWS)),
            across = divide_up(n, tuned(tuning, TUNE_CPU_PRODUCT_COLUMNS));
    struct cut best = {0};
    double least = INFINITY;
    for (int more_down = 0; more_down < cores; more_down++) {
        for (int more_across = 0; (more_down + 1) * more_across < cores; more_across++) {
            struct cut cut = {part_of(m, down + more_down, ROWS),
                              part_of(n, across + more_across, LINE_BYTES / size), product->k};
            int64_t tiles = clt__count_pieces(product, cut);
            int64_t parts = larger(smaller(cores / tiles, product->k / LEAST_DEPTH), 1);
            cut.depth = part_of(product->k, parts, DEPTH);
            double time = (double)divide_up(tiles * parts, cores) * cut.depth *
                          ((double)cut.tile_m * cut.tile_n + PACKING * (cut.tile_m + cut.tile_n));
            if (time < least) {
                least = time;
                best = cut;
            }
        }
    }
    return best;
}

bool clt__multiply_on_cpu(struct product *product)
{
    clt__make_real(product);
    int size = clt__dtypes[clt__dtypes[product->dtype].computed].size, panel = LINE_BYTES / size;
    struct cut cut = choose_cut(product, size);
    int64_t each = (int64_t)(DEPTH + 1) * MOST_PANELS * panel +
                   (int64_t)cut.tile_m * (PITCH + cut.tile_n + MOST_PANELS * panel);
    int64_t items = items_with_scratch(
        product->job, smaller(clt__count_pieces(product, cut), product->job->target->device.compute_units),
        each * size);

    const char *defines = panel == 16 ? DEFINES "#define PANEL 16\n" : DEFINES "#define PANEL 8\n";
    struct job_kernel kernel = {
        .file = "matmul/cpu.cl", .width = 8, .group = 1, .defines = defines, .idles_on_zeros = true};
    /* The general form is as fast as any, unless its sums have yet to be rounded. */
    if ((is_half(product->result_dtype) && cut.depth >= product->k) || clt__converts(product))
        kernel.generic = clt__product_stands_in(product, kernel, cut);
    else if (!product->blend)
        product->general = !clt__fuses(product, cut);
    struct argument own[] = {READS(product->scales.buffer),
                             WRITES(clt__job_scratch(product->job, items * each * size)),
                             PASSES(int64_t, each)};
    return clt__launch_product(product, kernel, cut, items, COUNT_OF(own), own);
}
