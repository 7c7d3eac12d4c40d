/* An open file of tensors, and the readers that fill it in. They need no device. Their messages give only the
 * cause: the public call puts the path in front. */
#ifndef CLT_IO_FILE_H
#define CLT_IO_FILE_H

#include <cltensor/files.h>
#include <jansson.h>
#include <zip.h>

#include "base/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats are read as little-endian");

/* A regular file on disk. */
struct source {
    int descriptor;
    uint64_t size;
};

struct entry {
    const char *name;
    clt_dtype dtype;  /* CLT_AUTO if the library lacks it */
    char foreign[48]; /* then, the file's name for the type */
    clt_dims shape;
    bool big_endian, column_major;
    struct source source;   /* except in an archive */
    uint64_t member;        /* in an archive */
    uint64_t offset, bytes; /* of the elements, in the source or the member */
};

struct clt_file {
    char *path;
    clt_file_format format;
    int count, capacity;
    struct entry *entries;
    json_t *indices;     /* of the entries, by name; its keys are their names */
    json_t *metadata;    /* an object of strings */
    const char **pairs;  /* the same as a list */
    json_t *descriptors; /* an array of those to close */
    zip_t *archive;
};

struct clt_file *clt__file_new(const char *path, struct error *error);

/* Opens a regular file, which stays open as long as `file`. */
bool clt__open_source(struct clt_file *file, const char *path, struct source *source, struct error *error);

bool clt__read_source(struct source source, void *data, size_t size, uint64_t offset, struct error *error);

/* Tells the format from the first bytes; CLT_FILE_AUTO after saying what they are instead. */
clt_file_format clt__detect_format(struct source source, struct error *error);

/* Copies the entry and the name. Fails if the name is taken. */
bool clt__add_entry(struct clt_file *file, const char *name, const struct entry *entry, struct error *error);

/* Whether the entry's shape and type need exactly its `bytes`, or its type is foreign. */
bool clt__check_entry_bytes(const struct entry *entry, struct error *error);

/* Records the failure of a part, such as a shard, as `kind "name": cause`. Returns false. */
bool clt__error_within(struct error *error, const char *kind, const char *name, const struct error *cause);

/* Reads the next bytes of a stream, which has at least that many. */
typedef bool stream_reader(void *stream, void *data, size_t size, struct error *error);

/* Describes the array of an .npy stream of `size` bytes. */
bool clt__read_npy_header(stream_reader *read, void *stream, uint64_t size, struct entry *entry,
                          struct error *error);

/* Parses JSON that holds an object. The caller releases it. */
json_t *clt__read_json(struct source source, uint64_t offset, uint64_t size, const char *what,
                       struct error *error);

/* Each adds the source's entries to the file. */
bool clt__list_npy(struct clt_file *file, struct source source, struct error *error);
bool clt__list_npz(struct clt_file *file, struct source source, struct error *error);
bool clt__list_safetensors(struct clt_file *file, struct source source, struct error *error);
bool clt__list_shards(struct clt_file *file, struct source source, struct error *error);

/* Reads the elements of an archive's entry, and verifies its checksum. */
bool clt__read_member(struct clt_file *file, const struct entry *entry, void *data, struct error *error);

#endif
