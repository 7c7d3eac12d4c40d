/* Checks of what a sparse matrix is made from. The rows are checked on the host, which cuts them into tiles
 * next, and the entries on the device. */
#include "sparse/checks.h"

#include <inttypes.h>
#include <stdlib.h>

bool clt__check_sparse_shape(clt_scope *s, clt_dims shape)
{
    if (shape.count != 2)
        return clt__fail(s, CLT_SHAPE_ERROR, "a sparse matrix has 2 axes, not %d", shape.count);
    if (shape.at[0] < 0 || shape.at[1] < 0)
        return clt__fail(s, CLT_SHAPE_ERROR, "the shape %s has a negative size", clt__shape_text(shape).text);
    if (shape.at[0] > INT32_MAX || shape.at[1] > INT32_MAX)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR,
                         "the shape %s is past a sparse matrix's limit of %d an axis",
                         clt__shape_text(shape).text, INT32_MAX);
    return clt__check_may_read(s) && clt_error(s) == CLT_OK;
}

bool clt__check_entry_count(clt_scope *s, int64_t count)
{
    return count <= INT32_MAX ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR, "%" PRId64 " entries are past a sparse matrix's limit of %d",
                     count, INT32_MAX);
}

bool clt__check_vector(clt_scope *s, const clt_tensor *x, const char *name, int64_t count, const char *things)
{
    if (x && (x->rank != 1 || x->size != count))
        return clt__fail(s, CLT_SHAPE_ERROR, "%s has shape %s, but needs (%" PRId64 ",): one for each %s",
                         name, SHAPE_TEXT(x), count, things);
    return x;
}

bool clt__check_integers(clt_scope *s, const clt_tensor *x, const char *name)
{
    if (x && !has_kind(x->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "%s must hold integers, not %s", name, clt_dtype_name(x->dtype));
    if (x && x->rank != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "%s must be a vector, but has shape %s", name, SHAPE_TEXT(x));
    return x;
}

int64_t clt__first_outside(clt_scope *s, clt_tensor *integers, int64_t limit)
{
    int64_t count = clt_size_of(integers), from_end = 0;
    if (count == 0)
        return -1;
    /* As a u64, a negative number is past any limit. */
    clt_tensor *outside = clt_greater_equal(s, clt_astype(s, integers, CLT_U64), clt_int(s, limit));
    clt_tensor *distances = clt_where(s, outside, clt_arange_int(s, CLT_I64, count, 0, -1), clt_int(s, 0));
    clt_read(s, clt_max(s, distances, CLT_ALL_AXES, false), &from_end, sizeof from_end);
    return from_end ? count - from_end : -1;
}

/* As they were read: i32, or else i64. */
struct integers {
    void *data;
    bool narrow;
};

static int64_t integer_at(struct integers integers, int64_t index)
{
    return integers.narrow ? ((int32_t *)integers.data)[index] : ((int64_t *)integers.data)[index];
}

static bool copy_starts(clt_scope *s, struct integers indptr, int64_t rows, int64_t entries, int32_t *starts)
{
    int64_t start = integer_at(indptr, 0);
    if (start != 0)
        return clt__fail(s, CLT_VALUE_ERROR, "indptr starts row 0 at %" PRId64 ", not at 0", start);
    starts[0] = 0;
    for (int64_t row = 0; row < rows; row++) {
        int64_t end = integer_at(indptr, row + 1);
        if (end < start)
            return clt__fail(s, CLT_VALUE_ERROR,
                             "indptr ends row %" PRId64 " at %" PRId64 ", before its start at %" PRId64, row,
                             end, start);
        if (end > entries || (row == rows - 1 && end < entries))
            return clt__fail(s, CLT_VALUE_ERROR,
                             "indptr ends row %" PRId64 "%s at %" PRId64 ", but there are %" PRId64
                             " entries",
                             row, row == rows - 1 ? ", the last," : "", end, entries);
        starts[row + 1] = (int32_t)end;
        start = end;
    }
    return start == entries ||
           clt__fail(s, CLT_VALUE_ERROR, "there are %" PRId64 " entries, but no rows", entries);
}

clt_tensor *clt__checked_indptr(clt_scope *s, clt_tensor *indptr, int64_t entries, const int32_t **starts)
{
    bool narrow = clt_dtype_of(indptr) == CLT_I32;
    indptr = clt__convert(s, indptr, narrow ? CLT_I32 : CLT_I64);
    void *copy;
    clt_tensor *checked = indptr ? clt__host_tensor(s, CLT_I32, CLT_DIMS(indptr->size), &copy) : NULL;
    if (!checked)
        return NULL;
    size_t bytes = (size_t)indptr->size * clt_dtype_size(indptr->dtype);
    struct integers read = {narrow ? copy : malloc(bytes), narrow};
    if (!read.data)
        return clt__fail_to_allocate(s);
    bool sound = clt_read(s, indptr, read.data, bytes) == CLT_OK &&
                 copy_starts(s, read, indptr->size - 1, entries, copy);
    if (!narrow)
        free(read.data);
    *starts = copy;
    return sound ? checked : NULL;
}
