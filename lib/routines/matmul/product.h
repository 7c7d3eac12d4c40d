/* A batch of matrix products as the back ends see it, and what they share. */
#ifndef CLT_ROUTINES_MATMUL_PRODUCT_H
#define CLT_ROUTINES_MATMUL_PRODUCT_H

#include "routines/matmul/defines.h"
#include "routines/stand_in.h"

/* Where the (outer, inner) matrices of an operand lie, in elements. The outer axis gives the result's rows
 * or columns, and the inner one is summed over. kernels/matmul/product.cl mirrors this. */
struct matrices {
    int64_t offset, batch_strides[2], outer_stride, inner_stride;
};

/* kernels/matmul/loaders.cl mirrors these three. */
struct divisor {
    uint32_t value, multiplier, shift;
};

struct window {
    struct divisor outputs[3], kernel_sizes[3], channels;
    int32_t sizes[3], steps[3], dilations[3], before[3];
    uint32_t strides[3], image_stride, channel_stride;
};

struct scaling {
    int64_t offset, outer_stride, block_stride;
    struct divisor block;
    int32_t unused;
};

/* kernels/matmul/window.cl says what these are. */
struct windows {
    struct window at;
    int rank;
    bool channels_inner, sums_pixels;
};

struct factor {
    struct buffer *buffer;
    clt_dtype dtype; /* as it is stored */
    int outer;       /* m or n */
    struct matrices at;
    const struct windows *windows; /* or NULL. With them, `at` has only the offset and the batch strides */
};

/* Part of a routine's own buffer, which becomes alpha times a product plus beta times itself. It is counted
 * in real numbers, and its rows are contiguous. */
struct blend {
    struct buffer *buffer;
    struct matrices at;
    double alpha, beta;
    int slope; /* as in struct tiling */
};

struct product {
    struct job *job;
    const struct blend *blend; /* or NULL, if the result is the job's output */
    clt_dtype result_dtype;
    clt_dtype dtype; /* in which the operands are multiplied. clt__make_real changes it */
    bool conjugates[2];
    struct factor a, b;
    struct {
        struct buffer *buffer; /* or NULL */
        struct scaling at;
    } scales; /* of B */
    int k;
    int64_t batch_sizes[2];

    /* The kernel stores unrounded sums, in rows of any length, so that one program serves all shapes. */
    bool general;
};

static inline int64_t batches_of(const struct product *product)
{
    return product->batch_sizes[0] * product->batch_sizes[1];
}

static inline bool has_windows(const struct product *product)
{
    return product->a.windows || product->b.windows;
}

/* The real numbers in a row of the result, before clt__make_real and after. */
static inline int64_t real_columns(const struct product *product)
{
    return (int64_t)product->b.outer * parts_of(product->dtype);
}

/* Whether results must pass through the epilogue, since it does more than store them. */
static inline bool is_fused(const struct product *product)
{
    return !product->blend && !product->job->output.buffer;
}

/* Chooses a back end, and has it compute the product. */
void clt__multiply(struct product *product);

/* ---- Back ends. Each returns false, with the result untouched, if it cannot serve this product. */

bool clt__multiply_on_cpu(struct product *product);
bool clt__multiply_on_gpu(struct product *product);
bool clt__multiply_with_mma(struct product *product);
bool clt__multiply_with_wgmma(struct product *product);
bool clt__multiply_with_clblast(struct product *product);

/* Whether the `gpu` back end takes less time than the host takes to launch it, so that none can be faster. */
bool clt__is_brief_on_gpu(const struct product *product);

/* Whether one of the two back ends for tensor cores is likely to serve a convolution of this type. */
bool clt__takes_tensor_cores(const struct target *target, const struct settings *settings, clt_dtype dtype);

/* Edits PTX for sm_90 as kernels/matmul/tensor_map.cl expects, unless it is too old for that. */
rewriter clt__retarget_to_sm_90a;

/* ---- loaders.c */

struct divisor clt__divisor(int64_t value);

/* Whether an operand is converted or scaled as it is loaded, which only `cpu` and `gpu` can do. */
bool clt__converts(const struct product *product);

void clt__define_loaders(struct defines *defines, const struct product *product);

/* Whether each tap's channels are whole runs of that many elements, which start on multiples of it. */
bool clt__windows_aligned(const struct factor *factor, int elements);

/* ---- repack.c */

/* An input of the routine. Its axes of length 1 get stride 0. */
struct factor clt__factor_of(const struct job_array *array);

/* Whether the inner axis is the one to read along. */
bool clt__along_k(const struct factor *factor);

/* Whether that axis is contiguous, and all lines along it start on a multiple of `elements`. */
bool clt__lines_aligned(const struct factor *factor, int elements);

/* Replaces an operand by a row-major copy in the product's type, which repeats a broadcast matrix only with
 * `every_batch`. */
void clt__copy_factor(struct product *product, struct factor *factor, bool every_batch);

/* Replaces an operand by a copy whose lines are contiguous and start on 16 bytes. */
void clt__align_factor(struct product *product, struct factor *factor, bool along_k);

/* Turns a complex product into the real one that has the same result in memory. */
void clt__make_real(struct product *product);

/* ---- launch.c */

/* How a product is cut into pieces: tiles of the result, each summed over `depth` of the inner axis. */
struct cut {
    int tile_m, tile_n, depth;
};

/* The third argument of each kernel, after the operands. kernels/matmul/product.cl mirrors this. */
struct tiling {
    struct matrices a, b, c;
    int32_t m, n, k;
    int32_t tile_m, tile_n, depth;
    uint32_t tiles_m, tiles_n, batch_sizes[2], pieces;
    int32_t slope;
    union { /* only what the product has is passed */
        struct window window;
        struct scaling scaling;
    };
};

static inline struct argument tiling_argument(const struct product *product, const struct tiling *tiling)
{
    size_t more = has_windows(product)     ? sizeof(struct window)
                  : product->scales.buffer ? sizeof(struct scaling)
                                           : 0;
    return (struct argument){.data = tiling, .size = offsetof(struct tiling, window) + more};
}

int64_t clt__count_pieces(const struct product *product, struct cut cut);
struct tiling clt__tiling_of(const struct product *product, struct cut cut);

/* Whether a kernel with that cut would do work besides the product. */
bool clt__fuses(const struct product *product, struct cut cut);

/* Whether a general kernel should serve in place of `own`. It must add in the same order. If so, the product
 * becomes general. */
bool clt__product_stands_in(struct product *product, struct job_kernel own, struct cut cut);

/* Launches `multiply` of a file in kernels/matmul/ with `count` arguments of its own, at most 3, and sees the
 * product to its end. Returns false if the kernel has a trial, and the driver or that trial has refused it.
 */
bool clt__launch_product(struct product *product, struct job_kernel kernel, struct cut cut, int64_t groups,
                         int count, const struct argument *own);

/* For results that bypass the epilogue: room for `count` arrays of unrounded sums, and the step from those to
 * the result. One array is the result itself, unless that has a half type, is blended or has work to fuse. */
struct buffer *clt__room_for_sums(const struct product *product, int count);
void clt__finish_product(const struct product *product, struct buffer *parts, int count);

/* ---- blocks.c */

/* That last step for a product with a blend. */
void clt__blend_parts(const struct product *product, struct buffer *parts, int count);

/* ---- tiles.c */

/* A shape of a GPU kernel, with its timings on a Hopper chip. Only their ratios matter. */
struct tile {
    int m, n, k;
    int group, local_bytes;
    int resident;   /* work-groups that fit a compute unit */
    double speed;   /* multiply-adds per nanosecond of a full compute unit */
    double latency; /* nanoseconds for `k` inner elements of a work-group that runs alone */
    const char *defines;
    int stages; /* that are loaded ahead, if `latency` is that of operands in the cache; or else 0 */
};

struct tiles {
    int count;
    const struct tile *at;
};

#define TILES(array) ((struct tiles){COUNT_OF(array), array})

/* The fastest of the tiles that fit, and its cut; NULL if none fits `local_memory` and the largest group.
 * After a tile that was `refused`, only those with fewer results count. */
const struct tile *clt__choose_tile(const struct product *product, struct tiles tiles, int64_t local_memory,
                                    const struct tile *refused, struct cut *cut);

/* The fastest of the tiles that fit for a cut's depth, which decides the order of the sums. Sets the rest of
 * the cut. */
const struct tile *clt__retile(const struct product *product, struct tiles tiles, int64_t local_memory,
                               struct cut *cut);

/* What the model expects, in seconds. */
double clt__product_time(const struct product *product, const struct tile *tile, struct cut cut);

#define TILE_DEFINES(m, n) "#define TILE_M " #m "\n#define TILE_N " #n "\n"

/* ---- trial.c */

/* A kernel for tensor cores. Its own arguments are `trial_sums`, which is NULL outside a trial, and then its
 * scratch memory if it has any. Only a kernel whose work-groups take piece after piece has. */
struct candidate {
    const struct product *product;
    const struct tile *tile;
    int scratch_per_group;
};

/* The `trial` of such a kernel. */
cl_int clt__try_tensor_cores(const void *candidate, const struct command *real, bool *passed);

#endif
