/* The back ends for NVIDIA's tensor cores: kernels/matmul/mma.cl and wgmma.cl. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "routines/matmul/product.h"

/* What a kernel for sm_90a may declare, whatever the driver reports. */
#define HOPPER_LOCAL_MEMORY ((int64_t)227 * 1024)

#define TENSOR_MAP_BYTES 128

/* In tenths. The assemblers of earlier versions, before CUDA 12.5 and driver 555, store the strides of
 * tensormap.replace unshifted, so that a copy would reach 16 times too far. */
#define OLDEST_PTX 85

#define MMA_TILE(size, m, n, warp_m, warp_n, stages, ...)                                                  \
    {                                                                                                      \
        m, n, 64 / (size), 32 * (m) / (warp_m) * (n) / (warp_n), (stages) * ((m) + (n)) * 64, __VA_ARGS__, \
            TILE_DEFINES(m, n) "#define WARP_M " #warp_m "\n#define WARP_N " #warp_n                       \
                               "\n#define STAGES " #stages "\n",                                           \
            0                                                                                              \
    }

static const struct tile half_tiles[] = {
    MMA_TILE(2, 128, 128, 64, 64, 3, 2, 1170, 530),
    MMA_TILE(2, 64, 64, 32, 32, 4, 5, 885, 280),
};

static const struct tile tf32_tiles[] = {
    MMA_TILE(4, 128, 128, 64, 64, 3, 2, 460, 600),
    MMA_TILE(4, 64, 64, 32, 32, 4, 5, 305, 270),
};

static const struct tile double_tiles[] = {
    MMA_TILE(8, 64, 128, 32, 64, 4, 2, 190, 430), MMA_TILE(8, 64, 64, 32, 32, 4, 4, 174, 260),
    MMA_TILE(8, 32, 128, 32, 32, 4, 4, 168, 320), MMA_TILE(8, 128, 32, 32, 32, 4, 4, 164, 330),
    MMA_TILE(8, 32, 32, 16, 32, 4, 8, 137, 340),
};

/* A stage takes the same time for any type, so the speed is given for half types. */
#define WGMMA_TILE(size, m, n, stages, resident, speed, latency)                                       \
    {                                                                                                  \
        m, n, 128 / (size), 2 * (m) + 32, ((stages) * ((m) + (n)) + (m)) * 128 + 1024, resident,       \
            2.0 * (speed) / (size), latency, TILE_DEFINES(m, n) "#define STAGES " #stages "\n", stages \
    }

/* The first has the sums of the second in half as many warps, which is too few to hide a fused epilogue. */
#define WGMMA_TILES(size)                                                                             \
    {                                                                                                 \
        WGMMA_TILE(size, 128, 256, 4, 1, 2800, 585), WGMMA_TILE(size, 256, 128, 4, 1, 2770, 590),     \
            WGMMA_TILE(size, 128, 192, 5, 1, 2700, 440), WGMMA_TILE(size, 128, 128, 6, 1, 2660, 290), \
            WGMMA_TILE(size, 64, 128, 4, 2, 2400, 140), WGMMA_TILE(size, 64, 64, 4, 3, 1380, 140),    \
            WGMMA_TILE(size, 256, 64, 4, 1, 1400, 330), WGMMA_TILE(size, 64, 256, 5, 1, 1400, 300)    \
    }

static const struct tile wgmma_half_tiles[] = WGMMA_TILES(2), wgmma_tf32_tiles[] = WGMMA_TILES(4);

/* Asynchronous copies need lines that start on 16 bytes, and tensor maps need them in rising order. */
static void align_operand(struct product *product, struct factor *factor)
{
    const struct matrices *at = &factor->at;
    bool rises = (at->outer_stride > 0 || factor->outer == 1) && (at->inner_stride > 0 || product->k == 1) &&
                 at->batch_strides[0] >= 0 && at->batch_strides[1] >= 0;
    if (factor->windows)
        return;
    if (!rises || !clt__lines_aligned(factor, 16 / clt__dtypes[product->dtype].size))
        clt__align_factor(product, factor, clt__along_k(factor));
}

/* Aligns the operands, and describes them to the kernel. */
static void prepare(struct product *product, const struct tile *tile, struct defines *defines)
{
    align_operand(product, &product->a);
    align_operand(product, &product->b);
    const struct dtype_info *type = &clt__dtypes[product->dtype];
    start_defines(defines, tile->defines);
    define_digit(defines, "SIZE", type->size);
    add_text(defines, "#define PTX_TYPE \"");
    add_text(defines, product->dtype == CLT_F32 ? "tf32" : type->tag);
    add_text(defines, "\"\n");
    define_digit(defines, "A_ALONG_K", clt__along_k(&product->a));
    define_digit(defines, "B_ALONG_K", clt__along_k(&product->b));
}

/* What sets the two kernels apart. */
struct family {
    const char *file;
    rewriter *rewrite;
    int scratch_per_group; /* as in struct candidate */
    int window_fillers;    /* work-items that a group has more, to copy windows */
    struct tiles tiles;
    int64_t local_memory;
    bool first_is_plain;         /* the first tile takes no fused work */
    const struct tile *stand_in; /* or NULL. Each sum takes the same instructions in a tile of any size. */
};

/* The kernel points to `candidate` and `defines`. */
static struct job_kernel kernel_for(struct product *product, const struct family *family,
                                    const struct candidate *candidate, struct defines *defines)
{
    prepare(product, candidate->tile, defines);
    return (struct job_kernel){.file = family->file,
                               .width = 4,
                               .group = candidate->tile->group +
                                        (has_windows(product) ? family->window_fillers : 0),
                               .defines = defines->text,
                               .generic = product->general && !has_windows(product),
                               .rewrite = family->rewrite,
                               .trial = clt__try_tensor_cores,
                               .candidate = candidate};
}

static bool launch_tile(struct product *product, const struct family *family, const struct tile *tile,
                        int depth)
{
    struct job *job = product->job;
    struct defines defines;
    struct candidate candidate = {product, tile, family->scratch_per_group};
    struct job_kernel kernel = kernel_for(product, family, &candidate, &defines);
    struct cut cut = {tile->m, tile->n, depth};
    int64_t groups = clt__count_pieces(product, cut);
    struct argument own[2] = {WRITES(NULL)};
    if (family->scratch_per_group) {
        groups = smaller(groups, (int64_t)tile->resident * job->target->device.compute_units);
        own[1] = WRITES(clt__job_scratch(job, groups * family->scratch_per_group));
    }
    return clt__launch_product(product, kernel, cut, groups, family->scratch_per_group ? 2 : 1, own);
}

static bool launch_stand_in(struct product *product, const struct family *family, const struct tile *tile,
                            struct cut cut)
{
    if (!family->stand_in || family->stand_in->group > product->job->largest_group)
        return false;
    struct defines defines;
    struct candidate own = {product, tile, family->scratch_per_group};
    bool served = clt__product_stands_in(product, kernel_for(product, family, &own, &defines), cut) &&
                  launch_tile(product, family, family->stand_in, cut.depth);
    product->general = false;
    return served;
}

/* A driver that refuses a tile is most likely short of local memory or registers, so smaller ones come next.
 * Fused work may change the tile, but not the depth, which would change the bits. */
static bool multiply(struct product *product, const struct family *family)
{
    struct tiles tiles = family->tiles, others = {tiles.count - 1, tiles.at + 1};
    struct cut cut;
    const struct tile *tile = NULL;
    do {
        tile = clt__choose_tile(product, tiles, family->local_memory, tile, &cut);
        if (tile == tiles.at && family->first_is_plain && clt__fuses(product, cut))
            tile = clt__retile(product, others, family->local_memory, &cut);
    } while (tile && !launch_stand_in(product, family, tile, cut) &&
             !launch_tile(product, family, tile, cut.depth));
    return tile;
}

/* A routine's own products keep all their bits: the accuracy of a factorization rests on them. */
static bool takes_tf32(const struct product *product)
{
    return !product->blend && clt__dtypes[product->dtype].real == CLT_F32 && product->job->settings->tf32;
}

bool clt__takes_tensor_cores(const struct target *target, const struct settings *settings, clt_dtype dtype)
{
    const char *forced = settings->matmul;
    return has_ampere_instructions(&target->device) &&
           (forced ? strstr(forced, "mma") != NULL : target->gpu_schedule) &&
           (dtype != CLT_F32 || settings->tf32);
}

static bool has_loaders(const struct product *product)
{
    const struct factor *windows = product->a.windows ? &product->a : &product->b;
    return !clt__converts(product) &&
           (!has_windows(product) || clt__lines_aligned(windows, 16 / clt__dtypes[product->dtype].size));
}

bool clt__multiply_with_mma(struct product *product)
{
    clt_dtype real = clt__dtypes[product->dtype].real;
    if ((real == CLT_F32 && !takes_tf32(product)) || !has_loaders(product))
        return false;
    clt__make_real(product);
    struct tiles tiles = real == CLT_F64   ? TILES(double_tiles)
                         : real == CLT_F32 ? TILES(tf32_tiles)
                                           : TILES(half_tiles);
    struct family mma = {.file = "matmul/mma.cl",
                         .tiles = tiles,
                         .local_memory = product->job->target->device.local_memory,
                         .stand_in = real == CLT_F64 ? &double_tiles[1] : NULL};
    return multiply(product, &mma);
}

/* In tenths, or 0. The directive starts a line, after comments. */
static int ptx_version(const unsigned char *binary, size_t size)
{
    static const char directive[] = "\n.version ";
    const unsigned char *found = memmem(binary, size, directive, strlen(directive));
    if (!found)
        return 0;
    char text[8] = "", *rest;
    found += strlen(directive);
    memcpy(text, found, (size_t)smaller(sizeof text - 1, binary + size - found));
    long major = strtol(text, &rest, 10);
    return (int)(10 * major + (*rest == '.' ? smaller(strtol(rest + 1, NULL, 10), 9) : 0));
}

unsigned char *clt__retarget_to_sm_90a(const unsigned char *binary, size_t *size, struct error *error)
{
    static const char target[] = ".target sm_90", marker[] = "//sm_90a ";
    const unsigned char *found = memmem(binary, *size, target, strlen(target));
    int version = ptx_version(binary, *size);
    unsigned char *edited = NULL;
    if (!found || !version)
        clt__error(error, CLT_DEVICE_ERROR, "the driver's binary is not PTX for sm_90");
    else if (version < OLDEST_PTX)
        clt__error(error, CLT_DEVICE_ERROR, "wgmma needs PTX 8.5, from driver 555, and this driver has %d.%d",
                   version / 10, version % 10);
    else if (!(edited = malloc(*size + 1)))
        clt__out_of_host_memory(error);
    if (!edited)
        return NULL;
    size_t head = (size_t)(found - binary) + sizeof target - 1;
    memcpy(edited, binary, head);
    edited[head] = 'a';
    memcpy(edited + head + 1, binary + head, *size - head);
    ++*size;

    unsigned char *at = edited;
    while ((at = memmem(at, *size - (size_t)(at - edited), marker, strlen(marker))))
        memset(at, ' ', strlen(marker));
    return edited;
}

bool clt__multiply_with_wgmma(struct product *product)
{
    if ((!is_half(product->dtype) && !takes_tf32(product)) || !has_loaders(product))
        return false;
    /* In tf32 it reads only along the inner axis, and windows cannot be copied to suit that. */
    if (!is_half(product->dtype) && product->b.windows && !clt__along_k(&product->b))
        return false;
    clt__make_real(product);
    struct factor *factors[] = {&product->a, &product->b};
    for (int i = 0; i < 2; i++)
        if (product->dtype == CLT_F32 && !clt__along_k(factors[i]))
            clt__copy_factor(product, factors[i], false);
    struct family wgmma = {.file = "matmul/wgmma.cl",
                           .rewrite = clt__retarget_to_sm_90a,
                           .window_fillers = 96,
                           .scratch_per_group = 2 * TENSOR_MAP_BYTES,
                           .tiles =
                               product->dtype == CLT_F32 ? TILES(wgmma_tf32_tiles) : TILES(wgmma_half_tiles),
                           .local_memory = HOPPER_LOCAL_MEMORY,
                           .first_is_plain = true};
    return multiply(product, &wgmma);
}
