/* NumPy's subscripts. Integers, slices and new axes make a view, and tensors make offsets from it. */
#include <inttypes.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/indexing/places.h"
#include "scope/irregular.h"

struct tensor_subscript {
    clt_tensor *tensor;
    int axis;       /* the first that it indexes in `x` */
    int position;   /* how many axes of the view come before it */
    int64_t window; /* its length, or 1 */
};

struct parsed {
    struct view view; /* without the axes that tensors index */
    int position;     /* where in the view the axes of the tensors' common shape go */
    int count;
    struct tensor_subscript tensors[CLT_MAX_RANK];
};

static bool is_mask(const clt_tensor *tensor)
{
    return tensor->dtype == CLT_BOOL;
}

/* Checks the subscripts, and returns how many axes they leave to an ellipsis; -1 after failing the scope. */
static int count_unnamed_axes(clt_scope *s, const clt_tensor *x, int count, const clt_subscript *subscripts)
{
    if (!clt__check_list(s, count, subscripts, "subscripts"))
        return -1;
    int named = 0, ellipses = 0, tensors = 0;
    for (int i = 0; i < count && clt_error(s) == CLT_OK; i++) {
        clt_subscript_kind kind = subscripts[i].kind;
        clt_tensor *tensor = subscripts[i].tensor;
        bool has_tensor = kind == CLT_SUBSCRIPT_TENSOR || kind == CLT_SUBSCRIPT_WINDOW;
        if ((unsigned)kind > CLT_SUBSCRIPT_WINDOW)
            clt__fail(s, CLT_VALUE_ERROR, "%d is no kind of subscript", (int)kind);
        else if (kind == CLT_SUBSCRIPT_ELLIPSIS && ++ellipses > 1)
            clt__fail(s, CLT_INDEX_ERROR, "there is more than one ellipsis");
        else if (has_tensor && ++tensors > CLT_MAX_RANK)
            clt__fail(s, CLT_INDEX_ERROR, "more than %d subscripts are tensors", CLT_MAX_RANK);
        else if (has_tensor && clt__check_operands(s, 1, &tensor))
            named += kind == CLT_SUBSCRIPT_TENSOR && is_mask(tensor) ? tensor->rank : 1;
        named += kind == CLT_SUBSCRIPT_INTEGER || kind == CLT_SUBSCRIPT_SLICE;
        if (named > x->rank)
            clt__fail(s, CLT_INDEX_ERROR, "there are too many subscripts for shape %s", SHAPE_TEXT(x));
    }
    return clt_error(s) == CLT_OK ? x->rank - named : -1;
}

static bool append_axes(clt_scope *s, struct view *view, const struct axis *axes, int count)
{
    if (!clt__check_rank(s, view->rank + count))
        return false;
    for (int i = 0; i < count; i++)
        view->axes[view->rank++] = axes[i];
    return true;
}

static bool add_window(clt_scope *s, struct parsed *parsed, const clt_tensor *x, int axis,
                       const clt_subscript *window)
{
    clt_tensor *start = window->tensor;
    if (!has_kind(start->dtype, KIND_INTEGER) || start->rank != 0)
        return clt__fail(s, start->rank ? CLT_SHAPE_ERROR : CLT_TYPE_ERROR,
                         "a window starts at an integer of rank 0, not at %s of shape %s",
                         clt_dtype_name(start->dtype), SHAPE_TEXT(start));
    if (window->stop < 0 || window->stop > x->axes[axis].size)
        return clt__fail(s, CLT_SHAPE_ERROR, "a window of %" PRId64 " does not fit axis %d of shape %s",
                         window->stop, axis, SHAPE_TEXT(x));
    parsed->tensors[parsed->count++] =
        (struct tensor_subscript){start, axis, parsed->view.rank, window->stop};
    return append_axes(s, &parsed->view, &(struct axis){window->stop, x->axes[axis].stride}, 1);
}

static bool parse(clt_scope *s, const clt_tensor *x, int count, const clt_subscript *subscripts,
                  struct parsed *parsed)
{
    int unnamed = count_unnamed_axes(s, x, count, subscripts);
    if (unnamed < 0)
        return false;
    struct view source, *view = &parsed->view;
    clt__view_of(x, &source);
    view->rank = parsed->count = parsed->position = 0;

    int axis = 0, last_index = -1;
    for (int i = 0; i < count; i++) {
        const clt_subscript *subscript = &subscripts[i];
        /* NumPy puts the tensors' axes where they stand if they and the integers are side by side, else
         * first. */
        if (subscript->kind == CLT_SUBSCRIPT_INTEGER || subscript->kind == CLT_SUBSCRIPT_TENSOR) {
            if (last_index < 0)
                parsed->position = view->rank;
            else if (last_index < i - 1)
                parsed->position = 0;
            last_index = i;
        }
        bool valid = true;
        switch (subscript->kind) {
        case CLT_SUBSCRIPT_INTEGER:
            valid = clt__select_axis(s, &source, axis++, subscript->start);
            break;
        case CLT_SUBSCRIPT_SLICE:
            valid = clt__slice_axis(s, &source, axis, subscript->start, subscript->stop, subscript->step) &&
                    append_axes(s, view, &source.axes[axis++], 1);
            break;
        case CLT_SUBSCRIPT_ELLIPSIS:
            valid = append_axes(s, view, &source.axes[axis], unnamed);
            axis += unnamed;
            break;
        case CLT_SUBSCRIPT_NEWAXIS:
            valid = append_axes(s, view, &(struct axis){1, 0}, 1);
            break;
        case CLT_SUBSCRIPT_WINDOW:
            valid = add_window(s, parsed, x, axis++, subscript);
            break;
        case CLT_SUBSCRIPT_TENSOR:
            parsed->tensors[parsed->count++] =
                (struct tensor_subscript){subscript->tensor, axis, view->rank, 1};
            axis += is_mask(subscript->tensor) ? subscript->tensor->rank : 1;
            break;
        }
        if (!valid)
            return false;
    }
    view->offset = source.offset;
    return append_axes(s, view, &source.axes[axis], x->rank - axis);
}

/* The standard lets any axis of a mask be empty. */
static bool check_mask(clt_scope *s, const clt_tensor *x, const clt_tensor *mask, int axis)
{
    for (int i = 0; i < mask->rank; i++)
        if (mask->axes[i].size != x->axes[axis + i].size && mask->axes[i].size != 0)
            return clt__fail(s, CLT_INDEX_ERROR, "a mask of shape %s does not fit shape %s at axis %d",
                             SHAPE_TEXT(mask), SHAPE_TEXT(x), axis + i);
    return true;
}

/* `*found` is the mask's positions, or NULL until they are found. */
static clt_tensor *mask_offsets(clt_scope *s, const clt_tensor *x, clt_tensor *mask, int axis,
                                clt_tensor **found)
{
    if (!check_mask(s, x, mask, axis))
        return NULL;
    if (!*found)
        *found = clt_flatnonzero(s, mask);
    clt_tensor *flat = *found;
    if (mask->size <= 1)
        return flat;
    struct view masked = {.rank = 0};
    append_axes(s, &masked, &x->axes[axis], mask->rank);
    clt__collapse_view(&masked);
    clt_tensor *offsets = NULL;
    for (int i = masked.rank - 1; i >= 0; i--) {
        clt_tensor *index = flat;
        if (i > 0) {
            index = clt_remainder(s, flat, clt_int(s, masked.axes[i].size));
            flat = clt_floor_divide(s, flat, clt_int(s, masked.axes[i].size));
        }
        offsets = add_offsets(s, offsets, clt_multiply(s, index, clt_int(s, masked.axes[i].stride)));
    }
    return offsets;
}

/* `x` with `count` more axes of size 1 at its end. */
static clt_tensor *with_trailing_axes(clt_scope *s, clt_tensor *x, int count)
{
    clt_dims axes = {.count = count};
    for (int i = 0; i < count; i++)
        axes.at[i] = -1 - i;
    return count ? clt_expand_dims(s, x, axes) : x;
}

/* Where on its axis an index, or a window's start, may lie. */
static struct axis positions(const clt_tensor *x, const struct tensor_subscript *subscript)
{
    struct axis axis = x->axes[subscript->axis];
    return (struct axis){axis.size - subscript->window + 1, axis.stride};
}

/* A call's subscripts, which may be applied to several tensors of one shape. */
struct key {
    int count;
    const clt_subscript *subscripts;
    const enum write_mode *mode;         /* NULL for a read */
    clt_tensor *positions[CLT_MAX_RANK]; /* for each of its tensors that is a mask, once found */
};

static bool find_places(clt_scope *s, const clt_tensor *x, const struct parsed *parsed, struct key *key,
                        struct places *places)
{
    *places = (struct places){.view = parsed->view};
    if (parsed->count == 0)
        return true;
    clt_dims shape = CLT_NO_DIMS;
    bool never_repeat = true;
    for (int i = 0; i < parsed->count; i++) {
        struct tensor_subscript subscript = parsed->tensors[i];
        struct intent write = {key->mode ? *key->mode : WRITE_REPLACE,
                               is_mask(subscript.tensor) || subscript.tensor->rank == 0};
        clt_tensor *offsets = is_mask(subscript.tensor)
                                  ? mask_offsets(s, x, subscript.tensor, subscript.axis, &key->positions[i])
                                  : clt__checked_offsets(s, subscript.tensor, positions(x, &subscript),
                                                         key->mode ? &write : NULL);
        if (!offsets || !clt__broadcast_dims(s, &shape, clt_shape_of(offsets), CLT_INDEX_ERROR))
            return false;
        places->offsets = add_offsets(s, places->offsets, offsets);
        never_repeat &= write.distinct;
    }
    if (!clt__check_rank(s, parsed->view.rank + shape.count))
        return false;
    for (int i = 0; i < shape.count; i++)
        clt__insert_axis(&places->view, parsed->position + i, (struct axis){shape.at[i], 0});
    places->offsets = with_trailing_axes(s, places->offsets, parsed->view.rank - parsed->position);
    places->distinct = never_repeat || clt_size_of(places->offsets) == 1;
    return places->offsets != NULL;
}

/* NULL also where the view alone names the elements. */
static clt_tensor *locate(clt_scope *s, clt_tensor *x, void *data, struct view *view)
{
    struct key *key = data;
    struct parsed parsed;
    struct places places;
    if (!parse(s, x, key->count, key->subscripts, &parsed) || !find_places(s, x, &parsed, key, &places))
        return NULL;
    *view = places.view;
    return places.offsets;
}

static clt_tensor *read_subscripts(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts)
{
    struct key key = {.count = count, .subscripts = subscripts};
    struct view view;
    clt_tensor *offsets = locate(s, x, &key, &view);
    if (clt_error(s) != CLT_OK)
        return NULL;
    return offsets ? clt__gather_work(s, x, &view, offsets, &(struct locator){locate, &key})
                   : clt__view(s, x, &view);
}

clt_tensor *clt_index(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts)
{
    return OPERATION(s, read_subscripts(s, x, count, subscripts), x);
}

/* Whether the only tensor is a mask, and `value` is the same at all of its positions. */
static bool is_masked_fill(const struct parsed *parsed, const clt_tensor *value)
{
    if (parsed->count != 1)
        return false;
    const clt_tensor *mask = parsed->tensors[0].tensor;
    int masked_axis = value->rank - 1 - (parsed->view.rank - parsed->position);
    return is_mask(mask) && mask->size > 0 && parsed->view.rank + mask->rank < CLT_MAX_RANK &&
           (masked_axis < 0 || value->axes[masked_axis].size == 1);
}

/* A selection between the old and the new elements, which neither compacts the mask nor waits for it. */
static void masked_fill(clt_scope *s, clt_tensor *x, const struct parsed *parsed, clt_tensor *value,
                        enum write_mode mode)
{
    struct tensor_subscript mask = parsed->tensors[0];
    if (!check_mask(s, x, mask.tensor, mask.axis))
        return;
    struct view one_position = parsed->view, region = parsed->view;
    clt__insert_axis(&one_position, parsed->position, (struct axis){1, 0});
    clt_dims masked_axes = {.count = mask.tensor->rank};
    for (int i = 0; i < masked_axes.count; i++) {
        masked_axes.at[i] = mask.position + i;
        clt__insert_axis(&region, mask.position + i, x->axes[mask.axis + i]);
    }
    value = clt_select(s, clt__fit_value(s, x, &one_position, value), parsed->position, 0);
    value = clt_expand_dims(s, value, masked_axes);
    clt_tensor *target = clt__view(s, x, &region);
    clt_tensor *condition = with_trailing_axes(s, mask.tensor, parsed->view.rank - mask.position);
    clt_assign(s, target,
               clt_where(s, condition, mode == WRITE_ADD ? clt_add(s, target, value) : value, target));
}

static void write_subscripts(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                             clt_tensor *value, enum write_mode mode)
{
    struct parsed parsed;
    struct places places;
    struct key key = {.count = count, .subscripts = subscripts, .mode = &mode};
    if (!parse(s, x, count, subscripts, &parsed))
        return;
    if (is_masked_fill(&parsed, value))
        masked_fill(s, x, &parsed, value, mode);
    else if (find_places(s, x, &parsed, &key, &places))
        clt__write_places(s, x, &places, value, mode);
}

clt_status clt_index_put(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                         clt_tensor *value)
{
    return COMMAND(s, write_subscripts(s, x, count, subscripts, value, WRITE_REPLACE), x, value);
}

clt_status clt_add_at(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                      clt_tensor *value)
{
    return COMMAND(s, write_subscripts(s, x, count, subscripts, value, WRITE_ADD), x, value);
}
