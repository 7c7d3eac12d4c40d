/* The back ends of attention for NVIDIA's tensor cores: kernels/attention/mma.cl and wgmma.cl. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "routines/attention/attention.h"
#include "routines/matmul/product.h"

/* The features of one asynchronous copy, and of one panel in local memory. */
#define CHUNK 8
#define PANEL 64

/* Four warps with 16 rows each. Groups this small take turns on a compute unit, so that the softmax of one
 * runs beside the products of another. */
#define GROUP 128

/* The sums of so many panels fill half of a lane's registers. */
#define MOST_SUMMED_PANELS 4

static bool suits(const struct attention *attention)
{
    return is_half(attention->dtype) && attention->size % CHUNK == 0 && attention->value_size % CHUNK == 0 &&
           attention->job->largest_group >= GROUP;
}

/* Of a key and a value. */
static int panels_of(const struct attention *attention)
{
    return (int)(divide_up(attention->size, PANEL) + divide_up(attention->value_size, PANEL));
}

static struct attention_kernel kernel_of(const struct attention *attention, bool wgmma, int columns)
{
    struct attention_kernel kernel = {.file = wgmma ? "attention/wgmma.cl" : "attention/mma.cl",
                                      .width = CHUNK,
                                      .group = GROUP,
                                      .rows = GROUP / 2,
                                      .columns = columns,
                                      .resident = 2,
                                      .least_share = 256,
                                      .on_tensor_cores = true,
                                      .rewrite = wgmma ? clt__retarget_to_sm_90a : NULL};
    (void)snprintf(kernel.defines, sizeof kernel.defines, "#define PTX_TYPE \"%s\"\n",
                   clt__dtypes[attention->dtype].tag);
    return kernel;
}

/* A tile also serves a single row best: its copies keep memory busier than the portable kernel's loads. */
static bool attend(struct attention *attention, bool wgmma, int keys)
{
    struct attention_kernel kernel = kernel_of(attention, wgmma, keys);
    return suits(attention) && clt__launch_attention(attention, &kernel);
}

/* Two blocks of keys and two of values take at most 40 KiB. */
bool clt__attend_with_mma(struct attention *attention)
{
    return attend(attention, false, (int)power_of_two_down(160 / panels_of(attention)));
}

bool clt__attend_with_wgmma(struct attention *attention)
{
    return attend(attention, true, 64);
}

/* ---- The gradient */

/* OpenCL cannot limit a kernel's registers. So the kernel says in a comment how many groups are to fit a
 * compute unit, and this makes a directive of it. */
static unsigned char *retarget_with_limit(const unsigned char *binary, size_t *size, struct error *error)
{
    static const char comment[] = "//resident ", neighbour[] = ".reqntid";
    const unsigned char *wish = memmem(binary, *size - 1, comment, strlen(comment));
    const unsigned char *place = memmem(binary, *size, neighbour, strlen(neighbour));
    if (!wish || !place)
        return clt__retarget_to_sm_90a(binary, size, error);
    struct text text = {0};
    clt__append_bytes(&text, (const char *)binary, (size_t)(place - binary));
    clt__append(&text, ".minnctapersm %c\n", wish[strlen(comment)]);
    clt__append_bytes(&text, (const char *)place, *size - (size_t)(place - binary));
    unsigned char *edited = NULL;
    *size = text.length;
    if (text.failed)
        clt__out_of_host_memory(error);
    else
        edited = clt__retarget_to_sm_90a((const unsigned char *)text.data, size, error);
    clt__text_free(&text);
    return edited;
}

static struct attention_kernel with_resident(struct attention_kernel kernel, int resident)
{
    size_t used = strlen(kernel.defines);
    (void)snprintf(kernel.defines + used, sizeof kernel.defines - used, "#define RESIDENT %d\n", resident);
    return kernel;
}

/* The wider the lines, the fewer registers are left for a tile's scores. This also keeps within 48 KiB. */
static struct attention_kernel pass_with_mma(const struct attention *attention, int gives)
{
    (void)gives;
    return with_resident(kernel_of(attention, false, 256 >> panels_of(attention)), 1);
}

bool clt__attention_gradient_with_mma(struct attention *attention)
{
    return suits(attention) && panels_of(attention) <= MOST_SUMMED_PANELS &&
           clt__launch_attention_gradient(attention, false, pass_with_mma);
}

/* Narrow lines with no mask just fit in the registers of four groups, or of three where there are two sums.
 * Left to itself, the assembler would take more. */
static struct attention_kernel pass_with_wgmma(const struct attention *attention, int gives)
{
    struct attention_kernel kernel = kernel_of(attention, true, 64);
    kernel.rewrite = retarget_with_limit;
    bool is_narrow = panels_of(attention) == 2 && !attention->mask;
    return with_resident(kernel, !is_narrow ? 1 : gives == GIVES_DQ ? 4 : 3);
}

bool clt__attention_gradient_with_wgmma(struct attention *attention)
{
    return suits(attention) && clt__launch_attention_gradient(
                                   attention, panels_of(attention) > MOST_SUMMED_PANELS, pass_with_wgmma);
}
