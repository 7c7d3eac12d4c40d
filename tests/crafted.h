/* Files written byte by byte, apart from the library's own writers. Each is the scratch file `name`. */
#ifndef CLT_TESTS_CRAFTED_H
#define CLT_TESTS_CRAFTED_H

#include "harness.h"

struct path craft_text(const char *name, const char *text);

/* `data` may be NULL, for zeros. */
struct path craft_npy(const char *name, int version, const char *header, const void *data, size_t size);
struct path craft_safetensors(const char *name, const char *header, const void *data, size_t size);

/* What scipy.sparse.save_npz writes for the CSR matrix [[0, 5], [10, 0]] of f32. */
struct path craft_sparse_npz(const char *name);

#endif
