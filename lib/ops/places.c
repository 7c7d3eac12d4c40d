/* Checking and writing the elements that an indexing call names. */
#include "ops/places.h"

#include "ops/scatter.h"

clt_tensor *clt__checked_offsets(clt_scope *s, clt_tensor *indices, struct axis axis)
{
    if (!has_kind(indices->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "indices are integers, not %s", clt_dtype_name(indices->dtype));
    if (axis.size == 0 && indices->size > 0)
        return clt__fail(s, CLT_INDEX_ERROR, "every index is out of range for an axis of size 0");
    return clt__index_offsets(s, clt__convert(s, indices, indices->dtype), axis);
}

clt_tensor *clt__fit_value(clt_scope *s, const clt_tensor *x, const struct view *view, clt_tensor *value)
{
    value = clt__assignable(s, clt__without_extra_axes(s, value, view->rank), x->dtype);
    return clt__broadcast(s, value, clt__view_shape(view));
}

void clt__write_places(clt_scope *s, clt_tensor *x, const struct places *places, clt_tensor *value,
                       enum write_mode mode)
{
    value = clt__fit_value(s, x, &places->view, value);
    if (!places->offsets) {
        clt_tensor *target = clt__view(s, x, &places->view);
        clt_assign(s, target, mode == WRITE_ADD ? clt_add(s, target, value) : value);
        return;
    }
    struct view whole;
    clt__view_of(x, &whole);
    if (clt__may_repeat(&whole))
        clt__fail(s, CLT_VALUE_ERROR, "cannot write to a view that repeats elements: shape %s, strides %s",
                  SHAPE_TEXT(x), clt__shape_text(clt_strides_of(x)).text);
    else if (places->distinct)
        clt__scatter(s, x, &places->view, places->offsets,
                     mode == WRITE_ADD ? clt_add(s, clt__gather(s, x, &places->view, places->offsets), value)
                                       : value);
    else if (mode == WRITE_ADD)
        clt__scatter_add(s, x, &places->view, places->offsets, value);
    else
        clt__scatter_last(s, x, &places->view, places->offsets, value);
}
