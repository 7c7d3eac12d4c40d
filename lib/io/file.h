/* An open file of tensors, and the readers that fill it in. They need no device. Their messages give only the
 * cause: the public call puts the path in front. */
#ifndef CLT_IO_FILE_H
#define CLT_IO_FILE_H

#include <cltensor/files.h>
#include <zip.h>

#include "io/json.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats are read as little-endian");

#define NPY_MAGIC "\x93NUMPY"

#define PYTORCH_CHECKPOINT                                                          \
    "is a PyTorch checkpoint, which is a pickle and is never run: convert it with " \
    "safetensors.torch.save_file"

struct file_entry {
    const char *name;
    clt_dtype dtype;  /* CLT_AUTO if the library lacks it */
    char foreign[48]; /* then, the file's name for the type */
    clt_dims shape;
    bool big_endian, column_major;
    struct source source;
    const char *shard;      /* the name of the source in an index; or NULL */
    uint64_t member;        /* in an archive */
    uint64_t offset, bytes; /* of the elements, in the source or the member */
};

struct clt_file {
    char *path;
    clt_file_format format;
    int count, capacity;
    struct file_entry *entries;
    json_t *indices;     /* of the entries, by name; its keys are their names */
    json_t *metadata;    /* an object of strings, with their NULs hidden */
    const char **pairs;  /* the same as a list */
    json_t *descriptors; /* an array of those to close */
    zip_t *archive;
    json_t *shards; /* of an index: arrays of the tensors' names, by the shard's */
    int folder;     /* of an index: the descriptor that the shards' names start from */
};

struct clt_file *clt__file_new(const char *path, struct error *error);

/* What clt_file_open does, inside another public call. */
clt_file *clt__open_file(clt_scope *s, const char *path);

/* Has the descriptor closed with `file`; or at once, if this fails. */
bool clt__keep_descriptor(struct clt_file *file, int descriptor, struct error *error);

/* Tells the format from the first bytes; CLT_FILE_AUTO after saying what they are instead. */
clt_file_format clt__detect_format(struct source source, struct error *error);

/* Copies the entry and the name. Fails if the name is taken. */
bool clt__add_entry(struct clt_file *file, const char *name, const struct file_entry *entry,
                    struct error *error);

/* The name in the file that `typed` is most likely a mistake for, or NULL if none is close. */
const char *clt__nearest_name(const struct clt_file *file, const char *typed);

/* Whether the entry's shape and type need exactly its `bytes`, or its type is foreign. */
bool clt__check_entry_bytes(const struct file_entry *entry, struct error *error);

/* Records the failure of a part, such as a shard, as `kind "name": cause`. Returns false. */
bool clt__error_within(struct error *error, const char *kind, const char *name, const struct error *cause);

/* Reads the next bytes of a stream, which has at least that many. */
typedef bool stream_reader(void *stream, void *data, size_t size, struct error *error);

/* Describes the array of an .npy stream of `size` bytes. */
bool clt__read_npy_header(stream_reader *read, void *stream, uint64_t size, struct file_entry *entry,
                          struct error *error);

/* Gives the entry the type and the byte order that an .npy header's descr spells. */
void clt__take_npy_type(struct file_entry *entry, const char *descr);

/* Each adds the source's entries to the file. */
bool clt__list_npy(struct clt_file *file, struct source source, struct error *error);
bool clt__list_npz(struct clt_file *file, struct source source, struct error *error);
bool clt__list_safetensors(struct clt_file *file, struct source source, struct error *error);
bool clt__list_shards(struct clt_file *file, struct source source, struct error *error);

/* Reads the elements of an archive's entry, and verifies its checksum. */
bool clt__read_member(struct clt_file *file, const struct file_entry *entry, void *data, struct error *error);

#endif
