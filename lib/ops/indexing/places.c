/* Checking and writing the elements that an indexing call names. */
#include "ops/indexing/places.h"

#include "base/numbers.h"
#include "ops/indexing/scatter.h"
#include "routines/scatter.h"
#include "scope/irregular.h"
#include "scope/rule.h"

/* The host ticks off this many indices in the time of a launch. */
#define TICKS_PER_LAUNCH 8192

/* The launches that distinct indices spare a write, with its wait counted among them. */
#define SPARED_BY_PUT 3
#define SPARED_BY_TABLE 6
#define SPARED_BY_SORT 16

/* A CPU device takes longer to add a term to a table than the host to tick off its index. */
static bool is_worth_ticking(clt_scope *s, int64_t count, struct axis axis, enum write_mode mode)
{
    if (mode == WRITE_ADD && !clt__target(s)->gpu_schedule)
        return true;
    int spared = mode == WRITE_REPLACE                    ? SPARED_BY_PUT
                 : magnitude(axis.stride) < NARROWEST_ROW ? SPARED_BY_TABLE
                                                          : SPARED_BY_SORT;
    return count <= (int64_t)spared * TICKS_PER_LAUNCH;
}

/* NULL also if an index is bad, which is left to the usual check to report. */
static clt_tensor *offsets_on_host(clt_scope *s, const clt_tensor *indices, struct axis axis)
{
    int64_t *elements, lowest = indices->dtype == CLT_U64 ? 0 : -axis.size;
    clt_tensor *offsets = clt__copy_on_host(s, indices, &elements);
    for (int64_t i = 0; offsets && i < indices->size; i++) {
        if (elements[i] < lowest || elements[i] >= axis.size)
            return NULL;
        elements[i] = (elements[i] + (elements[i] < 0 ? axis.size : 0)) * axis.stride;
    }
    return offsets;
}

clt_tensor *clt__checked_offsets(clt_scope *s, clt_tensor *indices, struct axis axis, struct intent *write)
{
    if (!has_kind(indices->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "indices are integers, not %s", clt_dtype_name(indices->dtype));
    if (axis.size == 0 && indices->size > 0)
        return clt__fail(s, CLT_INDEX_ERROR, "every index is out of range for an axis of size 0");
    /* A write has to know at once that its indices are sound, while a gather's kernel checks them in passing.
     */
    clt_tensor *offsets = write ? offsets_on_host(s, indices, axis) : NULL;
    if (offsets)
        return offsets;
    indices = clt__convert(s, indices, indices->dtype);
    if (!indices)
        return NULL;
    if (!write || !is_worth_ticking(s, indices->size, axis, write->mode) ||
        !clt__are_distinct_on_host(s, indices, axis.size))
        return clt__index_offsets(s, indices, axis);
    write->distinct = true;
    indices = clt__convert(s, indices, CLT_I64);
    clt_tensor *from_end = clt_add(s, indices, clt_int(s, axis.size));
    return clt_multiply(s, clt_where(s, clt_less(s, indices, clt_int(s, 0)), from_end, indices),
                        clt_int(s, axis.stride));
}

clt_tensor *clt__fit_value(clt_scope *s, const clt_tensor *x, const struct view *view, clt_tensor *value)
{
    value = clt__assignable(s, clt__without_extra_axes(s, value, view->rank), x->dtype);
    return clt__broadcast(s, value, clt__view_shape(view));
}

/* One offset that the host has only moves the view. */
static void write_distinct(clt_scope *s, clt_tensor *x, const struct places *places, clt_tensor *value,
                           enum write_mode mode)
{
    struct view view = places->view;
    clt_tensor *offsets = places->offsets;
    int64_t *offset;
    if (offsets->size == 1 && clt__view_size(&view) > 0 && clt__copy_on_host(s, offsets, &offset)) {
        view.offset += *offset;
        offsets = NULL;
    }
    if (mode == WRITE_REPLACE)
        clt__scatter(s, x, &view, offsets, value);
    else if (offsets)
        clt__scatter_add_distinct(s, x, &view, offsets, value);
    else
        clt__scatter(s, x, &view, NULL, clt_add(s, clt__view(s, x, &view), value));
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
    if (clt__may_repeat(&whole)) {
        clt__fail(s, CLT_VALUE_ERROR, "cannot write to a view that repeats elements: shape %s, strides %s",
                  SHAPE_TEXT(x), clt__shape_text(clt_strides_of(x)).text);
        return;
    }
    bool taped = clt__begin_rule(s, 2, (clt_tensor *[]){x, value});
    if (places->distinct)
        write_distinct(s, x, places, value, mode);
    else if (mode == WRITE_ADD)
        clt__scatter_add(s, x, &places->view, places->offsets, value);
    else
        clt__scatter_last(s, x, &places->view, places->offsets, value);
    if (taped)
        clt__end_write_rule(s, x, &(struct region_use){places->view, mode == WRITE_ADD, !places->distinct},
                            places->offsets, value);
}
