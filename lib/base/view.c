/* Arithmetic on views, and copying through one on the host. */
#include "base/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

/* Products of sizes are unsigned here, so that a shape that has yet to be checked cannot overflow them. */

void clt__row_major(struct view *view, int rank, const int64_t *shape)
{
    view->rank = rank;
    view->offset = 0;
    uint64_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        view->axes[i] = (struct axis){shape[i], (int64_t)stride};
        stride *= (uint64_t)larger(shape[i], 1);
    }
}

int64_t clt__view_size(const struct view *view)
{
    uint64_t size = 1;
    for (int i = 0; i < view->rank; i++)
        size *= (uint64_t)view->axes[i].size;
    return (int64_t)size;
}

clt_dims clt__view_shape(const struct view *view)
{
    clt_dims shape = {.count = view->rank};
    for (int i = 0; i < view->rank; i++)
        shape.at[i] = view->axes[i].size;
    return shape;
}

bool clt__view_span(const struct view *view, struct span *span)
{
    *span = (struct span){view->offset, view->offset};
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(view->axes[axis].size - 1, view->axes[axis].stride, &reach))
            return false;
        int64_t *end = reach < 0 ? &span->first : &span->last;
        if (__builtin_add_overflow(*end, reach, end))
            return false;
    }
    return true;
}

bool clt__is_contiguous(const struct view *view)
{
    int64_t expected = 1;
    for (int i = view->rank - 1; i >= 0; i--) {
        if (view->axes[i].size != 1 && view->axes[i].stride != expected)
            return clt__view_size(view) == 0;
        expected *= view->axes[i].size;
    }
    return true;
}

/* No element is reached twice if each axis steps over all that the axes with shorter steps reach. */
bool clt__may_repeat(const struct view *view)
{
    for (int i = 0; i < view->rank; i++) {
        if (view->axes[i].size < 2)
            continue;
        int64_t step = magnitude(view->axes[i].stride), reach = 0;
        for (int j = 0; j < view->rank; j++)
            if (j != i && magnitude(view->axes[j].stride) <= step)
                reach += (view->axes[j].size - 1) * magnitude(view->axes[j].stride);
        if (step <= reach)
            return clt__view_size(view) != 0;
    }
    return false;
}

void clt__collapse_view(struct view *view)
{
    int rank = 0;
    for (int i = 0; i < view->rank; i++) {
        struct axis axis = view->axes[i];
        if (axis.size == 1)
            continue;
        if (rank > 0 && view->axes[rank - 1].stride == axis.size * axis.stride)
            axis.size *= view->axes[--rank].size;
        view->axes[rank++] = axis;
    }
    view->rank = rank;
}

bool clt__merge_axes(const struct view *view, int first, int end, struct axis *merged)
{
    struct view part = {.rank = end - first};
    for (int i = first; i < end; i++)
        part.axes[i - first] = view->axes[i];
    clt__collapse_view(&part);
    *merged = part.rank ? part.axes[0] : (struct axis){1, 0};
    return part.rank <= 1;
}

/* Strips of this many columns keep a transposed source in the cache from one row to the next. */
#define STRIP 32

/* Inlined for each element size, so that the memcpy of one element is a move. */
static inline __attribute__((always_inline)) void copy_matrix(char *out, const char *in, struct axis rows,
                                                              struct axis columns, int64_t bytes)
{
    if (columns.stride == 1) {
        for (int64_t i = 0; i < rows.size; i++)
            memcpy(out + i * columns.size * bytes, in + i * rows.stride * bytes,
                   (size_t)(columns.size * bytes));
        return;
    }
    int64_t strip = magnitude(rows.stride) < magnitude(columns.stride) ? STRIP : columns.size;
    for (int64_t first = 0; first < columns.size; first += strip) {
        int64_t end = smaller(first + strip, columns.size);
        for (int64_t i = 0; i < rows.size; i++)
            for (int64_t j = first; j < end; j++)
                memcpy(out + (i * columns.size + j) * bytes,
                       in + (i * rows.stride + j * columns.stride) * bytes, (size_t)bytes);
    }
}

void clt__copy_view(void *out, const void *storage, const struct view *view, size_t element_size)
{
    if (clt__view_size(view) == 0)
        return;
    struct view outer = *view;
    clt__collapse_view(&outer);
    struct axis columns = outer.rank > 0 ? outer.axes[--outer.rank] : (struct axis){1, 1};
    struct axis rows = outer.rank > 0 ? outer.axes[--outer.rank] : (struct axis){1, 0};
    int64_t bytes = (int64_t)element_size, matrices = clt__view_size(&outer);

    for (int64_t m = 0; m < matrices; m++) {
        int64_t offset = outer.offset, rest = m;
        for (int i = outer.rank - 1; i >= 0; i--) {
            offset += rest % outer.axes[i].size * outer.axes[i].stride;
            rest /= outer.axes[i].size;
        }
        char *to = (char *)out + m * rows.size * columns.size * bytes;
        const char *from = (const char *)storage + offset * bytes;
        if (bytes == 1)
            copy_matrix(to, from, rows, columns, 1);
        else if (bytes == 2)
            copy_matrix(to, from, rows, columns, 2);
        else if (bytes == 4)
            copy_matrix(to, from, rows, columns, 4);
        else if (bytes == 8)
            copy_matrix(to, from, rows, columns, 8);
        else
            copy_matrix(to, from, rows, columns, bytes);
    }
}

struct shape_text clt__shape_text(clt_dims shape)
{
    struct shape_text result = {"("};
    size_t used = 1;
    for (int i = 0; i < smaller(shape.count, CLT_MAX_RANK); i++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, i ? ", " : "",
                                 shape.at[i]);
    snprintf(result.text + used, sizeof result.text - used, "%s)", shape.count == 1 ? "," : "");
    return result;
}
