/* Files of named tensors: NumPy's .npz, safetensors, and an index of safetensors shards.
 *
 * Saving computes the tensors and waits. It is atomic: whatever goes wrong, the path holds the whole old file
 * or the whole new one. */
#ifndef CLTENSOR_FILES_H
#define CLTENSOR_FILES_H

#include <cltensor/types.h>

/* An open file. It belongs to no scope or context, and one thread at a time uses it. */
typedef struct clt_file clt_file;

typedef enum clt_file_format {
    CLT_FILE_AUTO = 0, /* when saving: .npz or .safetensors, as the path ends in either case */
    CLT_FILE_NPY = 1,  /* one tensor, whose name is "" */
    CLT_FILE_NPZ = 2,
    CLT_FILE_NPZ_COMPRESSED = 3,
    CLT_FILE_SAFETENSORS = 4,
    CLT_FILE_SHARDED = 5 /* a JSON index, and the safetensors files that it names */
} clt_file_format;

/* Tells the format by the content, checks the layout and lists the tensors, but reads none of their data.
 * `s` only receives the error. The caller closes the file. */
CLT_API clt_file *clt_file_open(clt_scope *s, const char *path);

/* The same with no scope, and so with no OpenCL driver. Unless `message` is NULL, it receives at most
 * `capacity` bytes, as from snprintf: the path and the cause of a failure, or else "". */
CLT_API clt_file *clt_file_inspect(const char *path, char *message, size_t capacity);

/* Tensors that were loaded stay valid; the file's strings do not. NULL is ignored. */
CLT_API void clt_file_close(clt_file *file);

/* NULL gives CLT_FILE_AUTO and 0. */
CLT_API clt_file_format clt_file_format_of(const clt_file *file);
CLT_API int clt_file_count(const clt_file *file);

/* The index of the tensor with this name, or -1. */
CLT_API int clt_file_find(const clt_file *file, const char *name);

/* A tensor's description, in the file's order. A type that the library lacks is CLT_AUTO, and its name is
 * the file's, such as "F8_E4M3". An index out of range gives NULL, CLT_AUTO and rank 0. */
CLT_API const char *clt_file_name(const clt_file *file, int index);
CLT_API clt_dtype clt_file_dtype(const clt_file *file, int index);
CLT_API const char *clt_file_dtype_name(const clt_file *file, int index);
CLT_API clt_dims clt_file_shape(const clt_file *file, int index);

/* The metadata of a safetensors file, or of its shards: key, value, key, value, ..., NULL. Never NULL.
 * They are UTF-8, except that U+0000 in a value is the two bytes C0 80. */
CLT_API const char *const *clt_file_metadata(const clt_file *file);

/* One tensor, on the host. An unknown name is an index error, and a type that the library lacks is an
 * unsupported one; pickles are never run. It is an I/O error if the file has been written to since it was
 * opened, which its size and its time of modification show. The shards of an index stay open while that
 * leaves the process half of its descriptors; for any others, it is also an error if they are deleted or
 * replaced.
 *
 * From an .npy or safetensors file of 64 MiB or more, large tensors are mapped instead of copied. Writing to
 * them never changes the file. The file may be deleted or replaced, as saving does, but while they live no
 * program may truncate it or rewrite it in place. */
CLT_API clt_tensor *clt_file_load(clt_scope *s, clt_file *file, const char *name);

/* The same, but always a copy, which nothing that later happens to the file can harm. */
CLT_API clt_tensor *clt_file_read(clt_scope *s, clt_file *file, const char *name);

/* Writes `count` tensors under distinct UTF-8 `names`, as .npz or safetensors. `metadata` is NULL or, for
 * safetensors, a list like clt_file_metadata's. .npz has no bf16, and safetensors has no c128. */
CLT_API clt_status clt_save_many(clt_scope *s, const char *path, clt_file_format format, int count,
                                 const char *const *names, clt_tensor *const *tensors,
                                 const char *const *metadata);

/* Writes an index at `path`, which is STEM.safetensors.index.json, and shards such as
 * STEM-00001-of-00003.safetensors. A shard holds at most `shard_bytes` of data, or one larger tensor. Nothing
 * is replaced until all are written; then each is renamed in turn, the index last. */
CLT_API clt_status clt_save_sharded(clt_scope *s, const char *path, int64_t shard_bytes, int count,
                                    const char *const *names, clt_tensor *const *tensors,
                                    const char *const *metadata);

#endif
