/* The back ends of attention for NVIDIA's tensor cores: kernels/attention/mma.cl and wgmma.cl. */
#include <stdio.h>

#include "routines/attention/attention.h"
#include "routines/matmul/product.h"

/* The features of one asynchronous copy, and of one panel in local memory. */
#define CHUNK 8
#define PANEL 64

/* Four warps with 16 rows each. Groups this small take turns on a compute unit, so that the softmax of one
 * runs beside the products of another. */
#define GROUP 128

/* A tile also serves a single row best: its copies keep memory busier than the portable kernel's loads. */
static bool launch(struct attention *attention, const char *file, int keys, rewriter *rewrite)
{
    if (!is_half(attention->dtype) || attention->size % CHUNK || attention->value_size % CHUNK ||
        attention->job->largest_group < GROUP)
        return false;
    struct attention_kernel kernel = {.file = file,
                                      .width = CHUNK,
                                      .group = GROUP,
                                      .rows = GROUP / 2,
                                      .keys = keys,
                                      .resident = 2,
                                      .least_share = 256,
                                      .on_tensor_cores = true,
                                      .rewrite = rewrite};
    (void)snprintf(kernel.defines, sizeof kernel.defines, "#define PTX_TYPE \"%s\"\n",
                   clt__dtypes[attention->dtype].tag);
    return clt__launch_attention(attention, &kernel);
}

/* Two blocks of keys and two of values take at most 40 KiB. */
bool clt__attend_with_mma(struct attention *attention)
{
    int64_t panels = divide_up(attention->size, PANEL) + divide_up(attention->value_size, PANEL);
    return launch(attention, "attention/mma.cl", (int)power_of_two_down(160 / panels), NULL);
}

bool clt__attend_with_wgmma(struct attention *attention)
{
    return launch(attention, "attention/wgmma.cl", 64, clt__retarget_to_sm_90a);
}
