/* What new sums and writes share: ways to bring together the slices that have one key. */
#ifndef CLT_OPS_SCATTER_KEYS_H
#define CLT_OPS_SCATTER_KEYS_H

#include "ops/indexing/scatter_on_host.h"
#include "routines/scatter.h"
#include "scope/irregular.h"

static inline bool has_rows(const struct slices *slices)
{
    return slices->contiguous && slices->width >= NARROWEST_ROW;
}

/* The type of the sums in a table. A bool's would wrap around to false. */
static inline clt_dtype table_type(clt_dtype dtype)
{
    return dtype == CLT_BOOL ? CLT_U32 : clt__dtypes[dtype].computed;
}

/* The keys, once the check of their indices has passed if the caller `waits` for it. */
static inline clt_tensor *checked(clt_scope *s, clt_tensor *keys, bool waits)
{
    return !waits || clt__await_checks(s, keys) ? keys : NULL;
}

/* Evaluates two forms of the keys in one kernel, if the caller `waits`. Returns the second. */
static inline clt_tensor *with_keys(clt_scope *s, clt_tensor *keys, clt_tensor *numbers, bool waits)
{
    return !waits || clt_eval_many(s, 2, (clt_tensor *[]){keys, numbers}) == CLT_OK ? numbers : NULL;
}

static inline clt_tensor *as_rows(clt_scope *s, const struct slices *slices, clt_tensor *values)
{
    return clt__slice_values(s, slices, values, CLT_DIMS(slices->count, slices->width));
}

/* Whether a table pays, whose entries each have that many bytes. They are cleared and read. */
bool clt__suits_table(clt_scope *s, int64_t keys, int64_t places, int entry_bytes);

bool clt__sums_suit_table(clt_scope *s, const struct slices *slices, clt_dtype dtype);

/* On the host, or else on the device. */
struct listing clt__list_slices(clt_scope *s, const struct slices *slices, bool waits);

/* Keys and values, for single elements. */
void clt__list_elements(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits,
                        clt_tensor **inputs);

int64_t clt__table_parts(clt_scope *s, const struct slices *slices, clt_dtype dtype);

/* In the type that `values` are computed in. */
clt_tensor *clt__sums_in_table(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits);

#endif
