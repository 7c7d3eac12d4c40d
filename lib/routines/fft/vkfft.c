/* Any transform as one of dense complex lines, by VkFFT. Its own real transforms are left alone: they mix
 * rows, and some write to their input. */
#include "exec/vkfft.h"
#include "routines/fft/transform.h"

/* VkFFT also makes tables for the inner axis, which it does not transform. Past this, that takes seconds. */
#define MOST_INNER (1 << 22)

static bool is_dense(const struct transform *transform, struct lines lines)
{
    struct side dense = clt__dense_side(COMPLEX_FORM, transform->length, transform->inner), side = lines.side;
    return side.form == COMPLEX_FORM && side.offset == 0 && side.length == dense.length &&
           side.stride == dense.stride &&
           (transform->inner == 1 || side.inner_stride == dense.inner_stride) &&
           (transform->outer == 1 || side.outer_stride == dense.outer_stride) &&
           buffer_alignment(lines.buffer) >= pair_bytes(transform);
}

bool clt__transform_by_vkfft(const struct transform *transform)
{
    if (transform->length == 1 || points_of(transform) > MOST_VKFFT_POINTS || transform->inner > MOST_INNER)
        return false;
    struct vkfft_problem problem = {.dtype = transform->dtype,
                                    .length = transform->length,
                                    .inner = transform->inner,
                                    .batched = transform->outer > 1,
                                    .inverse = transform->inverse,
                                    .divides = transform->divisor > 1};
    struct vkfft_plan *plan = clt__job_vkfft_plan(transform->job, &problem);
    if (!plan)
        return false;
    struct lines from = transform->from, to = transform->to;
    if (!is_dense(transform, from)) {
        from = clt__scratch_lines(transform, COMPLEX_FORM, transform->length);
        clt__move_lines(transform, from, transform->from);
    }
    if (!is_dense(transform, to))
        to = clt__scratch_lines(transform, COMPLEX_FORM, transform->length);
    clt__job_launch_vkfft(transform->job, plan, transform->outer, from.buffer, to.buffer);
    if (to.buffer != transform->to.buffer)
        clt__move_lines(transform, transform->to, to);
    return true;
}
