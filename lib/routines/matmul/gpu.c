/* The back end of kernels/matmul/gpu.cl. */
#include "plan/cost.h"
#include "routines/matmul/product.h"

#define TILE(size, m, n, k, item_m, item_n, ...)                                                            \
    {                                                                                                       \
        m, n, k, (m) / (item_m) * (n) / (item_n), 2 * (k) * ((m) + (n) + 8) * (size), __VA_ARGS__,          \
            TILE_DEFINES(m, n) "#define TILE_K " #k "\n#define ITEM_M " #item_m "\n#define ITEM_N " #item_n \
                               "\n",                                                                        \
            0                                                                                               \
    }

/* The last of each list needs the least of a device, and stands in for the others. */
static const struct tile single_tiles[] = {
    TILE(4, 64, 128, 16, 8, 8, 3, 179, 880), TILE(4, 64, 64, 16, 8, 8, 6, 174, 800),
    TILE(4, 32, 128, 8, 8, 8, 6, 167, 430),  TILE(4, 128, 32, 8, 8, 8, 6, 128, 640),
    TILE(4, 16, 128, 16, 4, 4, 6, 112, 410), TILE(4, 128, 16, 16, 4, 4, 6, 68, 770),
    TILE(4, 32, 32, 16, 4, 4, 12, 109, 310),
};

static const struct tile double_tiles[] = {
    TILE(8, 64, 64, 8, 8, 8, 4, 66, 760),
    TILE(8, 32, 32, 8, 4, 4, 12, 33, 280),
};

/* These are chosen by measurement, so they need no timings. */
#define SINGLE_TILE(...) TILE(4, __VA_ARGS__, 0, 0, 0),
#define DOUBLE_TILE(...) TILE(8, __VA_ARGS__, 0, 0, 0),
static const struct tile tunable_tiles[][MOST_CHOICES] = {{TUNABLE_TILES(SINGLE_TILE)},
                                                          {TUNABLE_TILES(DOUBLE_TILE)}};

/* With fewer sums and loads for a work-item, for compilers that would spill the others. Their timings are
 * estimates. */
static const struct tile lean_single_tiles[] = {
    TILE(4, 64, 128, 8, 4, 8, 3, 150, 500), TILE(4, 64, 64, 8, 4, 8, 6, 145, 330),
    TILE(4, 32, 128, 8, 4, 8, 6, 140, 330), TILE(4, 128, 32, 8, 4, 8, 6, 110, 440),
    TILE(4, 16, 128, 8, 4, 4, 6, 105, 230), TILE(4, 128, 16, 8, 4, 4, 6, 65, 420),
    TILE(4, 32, 32, 8, 4, 4, 12, 100, 180),
};

static const struct tile lean_double_tiles[] = {
    TILE(8, 64, 64, 8, 4, 8, 4, 55, 640),
    TILE(8, 32, 32, 8, 4, 4, 12, 33, 280),
};

static const struct tile leanest_double_tiles[] = {
    TILE(8, 64, 64, 8, 4, 4, 3, 40, 820),
    TILE(8, 32, 32, 8, 4, 4, 12, 33, 280),
};

/* Whether the kernel can read whole vectors, none of which reaches past the end of a line. */
static bool reads_vectors(const struct product *product, const struct factor *factor)
{
    bool splits_blocks =
        factor == &product->b && product->scales.buffer && product->scales.at.block.value % 4;
    return clt__lines_aligned(factor, 4) && !splits_blocks &&
           (clt__along_k(factor) ? product->k : factor->outer) % 4 == 0;
}

static struct tiles tiles_for(const struct product *product)
{
    const struct properties *device = &product->job->target->device;
    if (!needs_fp64(product->dtype))
        return device->few_registers ? TILES(lean_single_tiles) : TILES(single_tiles);
    return device->few_registers ? TILES(leanest_double_tiles)
           : device->nvidia      ? TILES(double_tiles)
                                 : TILES(lean_double_tiles);
}

static const struct tile *choose_tile(const struct product *product, struct cut *cut)
{
    return clt__choose_tile(product, tiles_for(product), product->job->target->device.local_memory, NULL,
                            cut);
}

/* The tuning's tile, if the product has enough whole ones to fill the device. */
static const struct tile *tuned_tile(const struct product *product, struct cut *cut)
{
    const struct job *job = product->job;
    bool is_double = needs_fp64(product->dtype);
    int choice = tuned(&job->target->tuning, is_double ? TUNE_F64_TILE : TUNE_F32_TILE);
    if (!choice)
        return NULL;
    const struct tile *tile = &tunable_tiles[is_double][choice - 1];
    int64_t whole = batches_of(product) * (product->a.outer / tile->m) * (product->b.outer / tile->n);
    if (tile->group > job->largest_group || whole < job->target->device.compute_units)
        return NULL;
    *cut = (struct cut){tile->m, tile->n, (int)divide_up(product->k, tile->k) * tile->k};
    return tile;
}

bool clt__is_brief_on_gpu(const struct product *product)
{
    struct product real = *product;
    real.dtype = clt__dtypes[product->dtype].real;
    real.b.outer *= parts_of(product->dtype);
    real.k *= parts_of(product->dtype);
    struct cut cut;
    const struct tile *tile = choose_tile(&real, &cut);
    return tile && clt__product_time(&real, tile, cut) < clt__launch_time(product->job->target);
}

/* Reading along the wrong axis of an operand is slower, but gives the same elements. */
static struct job_kernel kernel_for(const struct product *product, const struct tile *tile,
                                    struct defines *defines)
{
    bool general = product->general;
    start_defines(defines, tile->defines);
    define_digit(defines, "A_ALONG_K", general || clt__along_k(&product->a));
    define_digit(defines, "B_ALONG_K", !general && clt__along_k(&product->b));
    define_digit(defines, "A_ALIGNED", !general && reads_vectors(product, &product->a));
    define_digit(defines, "B_ALIGNED", !general && reads_vectors(product, &product->b));
    return (struct job_kernel){.file = "matmul/gpu.cl",
                               .width = 4,
                               .group = tile->group,
                               .defines = defines->text,
                               .generic = general && !has_windows(product)};
}

bool clt__multiply_on_gpu(struct product *product)
{
    clt__make_real(product);
    struct cut cut;
    const struct tile *tile = tuned_tile(product, &cut);
    tile = tile ? tile : choose_tile(product, &cut);
    if (!tile)
        return false;

    struct defines defines;
    struct job_kernel kernel = kernel_for(product, tile, &defines);
    if (clt__product_stands_in(product, kernel, cut)) {
        struct tiles tiles = tiles_for(product);
        tile = &tiles.at[tiles.count - 1];
        kernel = kernel_for(product, tile, &defines);
        cut = (struct cut){tile->m, tile->n, cut.depth};
    }
    return clt__launch_product(product, kernel, cut, clt__count_pieces(product, cut), 1,
                               &READS(product->scales.buffer));
}
