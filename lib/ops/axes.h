/* Checking the axes, positions and lists that a caller names, and editing a view's axes.
 * After an earlier failure `x` may be NULL, and these fail too. */
#ifndef CLT_OPS_AXES_H
#define CLT_OPS_AXES_H

#include "scope/call.h"

/* `axis` as one of 0 .. rank - 1, or -1 after failing the scope. */
int clt__checked_axis(clt_scope *s, int64_t axis, int rank);

/* The same for an axis of `*x`. CLT_NONE flattens `*x` and gives 0. */
int clt__axis_or_flat(clt_scope *s, clt_tensor **x, int64_t axis);

/* Sets one bit of `*mask` per axis of `x`. Fails on a duplicate or an axis out of range. */
bool clt__axis_mask(clt_scope *s, const clt_tensor *x, clt_dims axes, uint32_t *mask);

/* The same for any rank. Also rewrites `axes` as a plain list of 0 .. rank - 1. */
bool clt__resolve_axes(clt_scope *s, clt_dims *axes, int rank, uint32_t *mask);

/* Whether the caller's options leave their reserved members zero. */
bool clt__check_reserved(clt_scope *s, const int64_t *reserved, int count);

/* Whether a list, which messages call `name`, has 0 to CLT_MAX_RANK entries. */
bool clt__check_dims(clt_scope *s, const clt_dims *dims, const char *name);

/* Repeats the entry of a list of one, so that it has `count` entries. Fails on any other length. */
bool clt__spread_dims(clt_scope *s, clt_dims *dims, int count, const char *name);

/* Whether a result can have this rank. */
bool clt__check_rank(clt_scope *s, int64_t rank);

/* Whether `x` has `rank` axes or more. */
bool clt__require_rank(clt_scope *s, const clt_tensor *x, int rank);

/* Whether `list` can be the caller's array of `count` entries, which messages call `name`. */
bool clt__check_list(clt_scope *s, int count, const void *list, const char *name);

/* Whether two shapes are the same apart from axis `except`, which may be -1 for none. */
bool clt__sizes_agree(const clt_tensor *a, const clt_tensor *b, int except);

/* Widens `shape` to what it and `other` broadcast to, or fails with `status`. */
bool clt__broadcast_dims(clt_scope *s, clt_dims *shape, clt_dims other, clt_status status);

/* Narrow one axis of a view: to one position, which may count from the end, and to a Python slice. */
bool clt__select_axis(clt_scope *s, struct view *view, int axis, int64_t index);
bool clt__slice_axis(clt_scope *s, struct view *view, int axis, int64_t start, int64_t stop, int64_t step);

/* Drops the axes whose bits are set. */
void clt__drop_axes(struct view *view, uint32_t mask);

/* Inserts `axis` before position `at` of a view that has room for it. */
void clt__insert_axis(struct view *view, int at, struct axis axis);

static inline uint32_t axis_bit(int64_t axis)
{
    return (uint32_t)1 << axis;
}

#endif
