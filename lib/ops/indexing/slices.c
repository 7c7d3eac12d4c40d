/* Cutting a scatter into slices, and listing their keys and values. */
#include "ops/indexing/slices.h"

#include "base/numbers.h"
#include "ops/compose.h"
#include "ops/sorting/sorting.h"

/* Axes of size 1 count as outer ones. */
static bool is_within_slice(const struct slices *slices, int axis)
{
    struct axis own = slices->view->axes[axis];
    return own.size > 1 && own.stride != 0 && slices->offsets->axes[axis].stride == 0;
}

void clt__cut_slices(struct slices *slices, bool widest)
{
    const struct view *view = slices->view;
    slices->count = 1;
    slices->axes.count = 0;
    for (int axis = 0; axis < view->rank; axis++)
        if (!widest || !is_within_slice(slices, axis)) {
            slices->axes.at[slices->axes.count++] = axis;
            slices->count *= view->axes[axis].size;
        }
    slices->outer_rank = slices->axes.count;
    slices->width = clt__view_size(view) / slices->count;

    /* A single slice may have all the axes that a view can, which leaves no room to count it. */
    struct view *inner = &slices->inner;
    *inner = (struct view){.rank = 1, .offset = slices->start, .axes = {{1, 0}}};
    for (int axis = 0; widest && slices->count > 1 && axis < view->rank; axis++)
        if (is_within_slice(slices, axis)) {
            slices->axes.at[slices->axes.count++] = axis;
            inner->axes[inner->rank++] = view->axes[axis];
        }
    slices->contiguous = clt__view_size(inner) == slices->width && clt__is_contiguous(inner);
    inner->axes[0].size = slices->count;
}

clt_tensor *clt__slice_keys(clt_scope *s, const struct slices *slices)
{
    struct view outer = {.rank = slices->outer_rank, .offset = slices->offsets->offset};
    for (int i = 0; i < outer.rank; i++)
        outer.axes[i] = slices->offsets->axes[slices->axes.at[i]];
    clt_tensor *keys =
        clt_add(s, clt__view(s, slices->offsets, &outer), clt_int(s, slices->view->offset - slices->start));

    for (int i = 0; i < outer.rank; i++) {
        struct axis axis = slices->view->axes[slices->axes.at[i]];
        if (axis.size == 1 || axis.stride == 0)
            continue;
        clt_tensor *positions = clt__positions(s, axis.size, outer.rank - 1 - i);
        keys = clt_add(s, keys, clt_multiply(s, positions, clt_int(s, axis.stride)));
    }
    return clt_ravel(s, keys);
}

clt_tensor *clt__narrow_keys(clt_scope *s, clt_tensor *keys)
{
    return clt__convert(s, clt_maximum(s, keys, clt_int(s, -1)), CLT_I32);
}

/* A power of two, since a shift costs far less than a division. */
static int number_shift(const struct slices *slices)
{
    return slices->contiguous ? log2_up(power_of_two_down(slices->width)) : 0;
}

clt_tensor *clt__slice_numbers(clt_scope *s, const struct slices *slices, clt_tensor *keys)
{
    return clt_bitwise_right_shift(s, keys, clt_int(s, number_shift(slices)));
}

int64_t clt__slice_number_limit(const struct slices *slices)
{
    return ((slices->span - 1) >> number_shift(slices)) + 1;
}

clt_tensor *clt__sort_keys(clt_scope *s, const struct slices *slices, clt_tensor *keys)
{
    int64_t limit = clt__slice_number_limit(slices);
    clt_tensor *numbers = clt_where(s, clt_less(s, keys, clt_int(s, 0)), clt_int(s, limit),
                                    clt__slice_numbers(s, slices, keys));
    return clt__convert(s, numbers, limit <= UINT32_MAX ? CLT_U32 : CLT_U64);
}

clt_tensor *clt__slice_order(clt_scope *s, const struct slices *slices, clt_tensor *sort_keys)
{
    int bits = log2_up(clt__slice_number_limit(slices) + 1);
    return clt__sort_rows(s, sort_keys, (struct sort){.bits = bits, .indexed = true});
}

clt_tensor *clt__slice_values(clt_scope *s, const struct slices *slices, clt_tensor *values, clt_dims shape)
{
    return clt_reshape(s, clt_permute_dims(s, values, slices->axes), shape);
}

clt_tensor *clt__per_slice(clt_scope *s, const struct slices *slices, clt_tensor *vector)
{
    clt_dims shape = clt__view_shape(&slices->inner);
    for (int i = 1; i < shape.count; i++)
        shape.at[i] = 1;
    return clt_reshape(s, vector, shape);
}
