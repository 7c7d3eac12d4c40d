/* Turning a view of a storage into padding. */
#include "grad/placing.h"

#include "base/numbers.h"
#include "ops/axes.h"

bool clt__put_in_order(clt_scope *s, struct piece *piece)
{
    struct view *view = &piece->view;
    clt_dims repeated = CLT_NO_DIMS;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->axes[axis].size > 1 && !view->axes[axis].stride)
            repeated.at[repeated.count++] = axis;
    clt_tensor *elements = piece->elements;
    if (repeated.count)
        elements = clt_sum(s, elements, repeated, true);
    if (!elements)
        return false;

    struct view own = {.offset = elements->offset};
    int rank = view->rank;
    view->rank = 0;
    for (int axis = 0; axis < rank; axis++) {
        struct axis place = view->axes[axis], source = elements->axes[axis];
        if (source.size == 1)
            continue;
        if (place.stride < 0) {
            view->offset += (place.size - 1) * place.stride;
            own.offset += (source.size - 1) * source.stride;
            place.stride = -place.stride;
            source.stride = -source.stride;
        }
        int at = view->rank;
        while (at && view->axes[at - 1].stride < place.stride)
            at--;
        clt__insert_axis(view, at, place);
        clt__insert_axis(&own, at, source);
    }
    piece->elements = clt__view(s, elements, &own);
    return piece->elements;
}

/* The box has the view's axes and then one of size 1. The whole may run on past the storage's end. */
struct box {
    clt_dims shape, before, after;
    int64_t whole_size;
};

static bool find_box(const struct view *view, int64_t size, struct box *box)
{
    if (view->rank == CLT_MAX_RANK)
        return false;
    box->shape.count = box->before.count = box->after.count = 0;
    int64_t outer = view->rank ? divide_up(size, view->axes[0].stride) * view->axes[0].stride : size;
    box->whole_size = outer;
    for (int i = 0; i <= view->rank; i++) {
        struct axis axis = i < view->rank ? view->axes[i] : (struct axis){1, 1};
        int64_t before = view->offset % outer / axis.stride, after = outer / axis.stride - before - axis.size;
        if (outer % axis.stride || after < 0)
            return false;
        box->shape.at[box->shape.count++] = axis.size;
        box->before.at[box->before.count++] = before;
        box->after.at[box->after.count++] = after;
        outer = axis.stride;
    }
    return true;
}

/* Axes that walk as one may be no box until they are merged, as in x[3:13].reshape(2, 5). */
static bool find_any_box(const struct view *view, int64_t size, struct box *box)
{
    struct view collapsed = *view;
    clt__collapse_view(&collapsed);
    return find_box(view, size, box) || find_box(&collapsed, size, box);
}

bool clt__is_box(const struct view *view, int64_t size)
{
    struct box box;
    return find_any_box(view, size, &box);
}

clt_tensor *clt__pad_box(clt_scope *s, const struct piece *piece, int64_t size)
{
    struct box box;
    if (!piece->elements || piece->elements->size == size || !find_any_box(&piece->view, size, &box))
        return piece->elements;
    clt_tensor *whole =
        clt_pad(s, clt_reshape(s, piece->elements, box.shape), box.before, box.after, CLT_PAD_CONSTANT, NULL);
    return box.whole_size == size ? whole : clt_slice(s, clt_ravel(s, whole), 0, 0, size, 1);
}
