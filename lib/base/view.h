/* Views: where each element of an array lies in a flat storage, counted in elements. */
#ifndef CLT_BASE_VIEW_H
#define CLT_BASE_VIEW_H

#include <cltensor/types.h>

struct axis {
    int64_t size, stride;
};

struct view {
    int rank;
    int64_t offset;
    struct axis axes[CLT_MAX_RANK];
};

/* The first and last storage index that a view reaches. */
struct span {
    int64_t first, last;
};

void clt__row_major(struct view *view, int rank, const int64_t *shape);
int64_t clt__view_size(const struct view *view);
clt_dims clt__view_shape(const struct view *view);

/* The view is not empty. False if the span overflows, which a tensor's cannot. */
bool clt__view_span(const struct view *view, struct span *span);

/* Whether row-major order walks the storage one element at a time. */
bool clt__is_contiguous(const struct view *view);

/* Whether two indices may reach one element. */
bool clt__may_repeat(const struct view *view);

/* Drops axes of size 1 and merges neighbours that walk as one. Row-major order stays as it is. */
void clt__collapse_view(struct view *view);

/* The axes from `first` to before `end` as one, or false if they do not walk as one. */
bool clt__merge_axes(const struct view *view, int first, int end, struct axis *merged);

/* Copies the elements that a view reaches in `storage` to `out`, in row-major order. */
void clt__copy_view(void *out, const void *storage, const struct view *view, size_t element_size);

/* A shape as Python prints a tuple, for messages: `clt__shape_text(shape).text`. */
struct shape_text {
    char text[22 * CLT_MAX_RANK + 4];
};
struct shape_text clt__shape_text(clt_dims shape);

#endif
