/* The writers of each format. Their messages give only the cause: the public call puts the path in front.
 * A failure to compute a tensor is the scope's own error, and leaves `error` as it is. */
#ifndef CLT_IO_WRITERS_H
#define CLT_IO_WRITERS_H

#include "io/json.h"
#include "io/output.h"
#include "scope/call.h"

/* Tensors to save. The names are distinct UTF-8, and the metadata is NULL or whole pairs of UTF-8. */
struct collection {
    clt_scope *s;
    int count;
    const char *const *names;
    clt_tensor *const *tensors;
    const char *const *metadata;
};

static inline size_t bytes_of(const clt_tensor *x)
{
    return (size_t)x->size * clt_dtype_size(x->dtype);
}

/* The row-major elements, which the caller frees. */
void *clt__fetch_elements(clt_scope *s, clt_tensor *x, struct error *error);
bool clt__write_elements(struct output *output, clt_scope *s, clt_tensor *x, struct error *error);

/* NumPy's letter for the kind of a type, such as the f of "f4"; 0 for bf16. */
char clt__npy_kind(clt_dtype dtype);

struct npy_header {
    char bytes[1024];
    size_t size;
};

bool clt__make_npy_header(struct npy_header *header, const clt_tensor *x, struct error *error);

bool clt__write_npz(struct output *output, const struct collection *collection, bool compressed,
                    struct error *error);
bool clt__write_safetensors(struct output *output, const struct collection *collection, struct error *error);
bool clt__save_shards(const char *path, int64_t shard_bytes, const struct collection *collection,
                      struct error *error);

#endif
