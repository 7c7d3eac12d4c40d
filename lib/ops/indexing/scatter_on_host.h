/* The part of a scatter that the host can do, if it has the offsets: bringing equal keys together. */
#ifndef CLT_OPS_SCATTER_ON_HOST_H
#define CLT_OPS_SCATTER_ON_HOST_H

#include "ops/indexing/slices.h"

/* What clt__slice_keys and clt__slice_order would give, in tensors on the host. */
struct listing {
    clt_tensor *keys, *order; /* NULL if the host does not have the offsets */
    int64_t *key_at, *position_at;
    int64_t distinct; /* how many different keys there are */
};

struct listing clt__list_on_host(clt_scope *s, const struct slices *slices);

/* Writes the last of the slices for each key, in one kernel. Uses up the listing. */
bool clt__put_listed(clt_scope *s, clt_tensor *x, const struct slices *slices, const struct listing *listing,
                     clt_tensor *values);

#endif
