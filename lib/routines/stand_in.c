/* When a stand-in serves, and the launches that stand-ins share. */
#include "routines/stand_in.h"

#include <string.h>

#include "plan/cost.h"

/* A step in the instructions of the cost model, which come in vectors; and the seconds of one that waits for
 * the one before it. */
#define STEP_INSTRUCTIONS 100
#define GPU_SERIAL_STEP 5e-8
#define CPU_SERIAL_STEP 2e-9

/* Every run loses something, so that work which goes on for ever gets its own kernel in the end. */
#define LEAST_LOSS 1e-6

#define MOST_ARGUMENTS 20

bool clt__stands_in(struct job *job, const struct job_kernel *own, struct price price)
{
    const struct target *target = job->target;
    if (price.scratch_bytes > clt__most_generic_scratch(target))
        return false;
    double lost = LEAST_LOSS + price.launches * clt__launch_time(target) +
                  clt__arithmetic_time(target, price.steps * STEP_INSTRUCTIONS) +
                  price.serial_steps * (target->device.cpu ? CPU_SERIAL_STEP : GPU_SERIAL_STEP);
    return !clt__job_has_own(job, own, lost);
}

struct stored clt__stored_as(clt_dtype dtype)
{
    return (struct stored){clt__dtypes[clt__dtypes[dtype].real].size, has_kind(dtype, KIND_SIGNED),
                           dtype == CLT_BOOL, dtype == CLT_BF16};
}

void clt__launch_spread(struct job *job, struct spread_kernel kernel, int64_t total, int count,
                        const struct argument *arguments)
{
    struct spread spread = spread_of(job, total);
    struct job_kernel generic = {.file = kernel.file,
                                 .entry = kernel.entry,
                                 .dtype = clt__dtypes[carrier_of(kernel.dtype)].real,
                                 .width = 1,
                                 .group = spread.group,
                                 .defines = has_kind(kernel.dtype, KIND_INEXACT) ? "#define INEXACT 1\n"
                                                                                 : "#define INEXACT 0\n",
                                 .generic = true};
    struct argument all[MOST_ARGUMENTS];
    memcpy(all, arguments, (size_t)count * sizeof *all);
    all[count++] = PASSES(int64_t, total);
    all[count++] = PASSES(int64_t, spread.run);
    clt__job_launch(job, &generic, spread.groups, count, all);
}

uint64_t clt__infinity_bits(clt_dtype dtype)
{
    static const uint64_t bits[DTYPE_COUNT] = {
        [CLT_F16] = 0x7c00, [CLT_BF16] = 0x7f80, [CLT_F32] = 0x7f800000, [CLT_F64] = 0x7ff0000000000000};
    return bits[dtype];
}

uint64_t clt__sign_flip(clt_dtype dtype)
{
    return has_kind(dtype, KIND_SIGNED) ? (uint64_t)1 << (8 * clt__dtypes[dtype].size - 1) : 0;
}

struct job_array clt__make_keys(struct job *job, const struct job_array *array, uint64_t flip)
{
    int64_t size = clt__view_size(&array->view);
    struct job_array keys = {clt__job_scratch(job, size * 8), CLT_U64, array->view};
    keys.view.offset = 0;
    LAUNCH_SPREAD(job, move_kernel("make_keys"), size, WRITES(keys.buffer), READS(array->buffer),
                  PASSES(int64_t, array->view.offset), PASSES(int32_t, clt__dtypes[array->dtype].size),
                  PASSES(uint64_t, clt__infinity_bits(array->dtype)), PASSES(uint64_t, flip));
    return keys;
}

void clt__compare_by_keys(struct job *job, struct job_kernel *kernel, struct job_array *a,
                          struct job_array *b)
{
    int64_t size = clt__view_size(&a->view) + clt__view_size(&b->view);
    struct price price = {.launches = 2, .steps = (double)size, .scratch_bytes = size * 8};
    if (has_kind(kernel->dtype, KIND_FLOAT) || kernel->dtype == CLT_U64 ||
        !clt__stands_in(job, kernel, price))
        return;
    uint64_t flip = clt__sign_flip(kernel->dtype);
    *a = clt__make_keys(job, a, flip);
    *b = clt__make_keys(job, b, flip);
    kernel->dtype = CLT_U64;
    kernel->generic = true;
}
