/* Writes NumPy's .npz format. libzip pulls each member in turn, so one tensor at a time is on the host. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "io/writers.h"

/* zlib's own default, and so NumPy's. libzip's is the slowest. */
#define DEFLATE_LEVEL 6

struct member {
    clt_scope *s;
    clt_tensor *x;
    struct error *error;
    struct npy_header header;
    char *elements; /* while libzip has the member open */
    size_t position;
};

static zip_int64_t read_member(struct member *member, void *data, size_t capacity)
{
    size_t header = member->header.size, at = member->position;
    size_t left = at < header ? header - at : header + bytes_of(member->x) - at;
    size_t count = left < capacity ? left : capacity;
    memcpy(data, at < header ? member->header.bytes + at : member->elements + (at - header), count);
    member->position += count;
    return (zip_int64_t)count;
}

static zip_int64_t serve_member(void *user, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    struct member *member = user;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->size = member->header.size + bytes_of(member->x);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_OPEN:
        member->position = 0;
        member->elements = clt__fetch_elements(member->s, member->x, member->error);
        return member->elements ? 0 : -1;
    case ZIP_SOURCE_READ:
        return read_member(member, data, size);
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        free(member->elements);
        member->elements = NULL;
        return 0;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&(zip_error_t){.zip_err = ZIP_ER_READ}, data, size);
    default:
        return -1;
    }
}

static bool cannot_write(zip_t *archive, struct error *error)
{
    return clt__error(error, CLT_IO_ERROR, "cannot write: %s", zip_strerror(archive));
}

static bool add_member(zip_t *archive, const char *name, struct member *member, bool compressed)
{
    if (!clt__make_npy_header(&member->header, member->x, member->error))
        return false;
    if (strlen(name) + strlen(".npy") > UINT16_MAX)
        return clt__error(member->error, CLT_VALUE_ERROR, "the name \"%.50s...\" is too long for zip", name);
    char *file_name;
    if (asprintf(&file_name, "%s.npy", name) < 0)
        return clt__out_of_host_memory(member->error);
    zip_source_t *source = zip_source_function(archive, serve_member, member);
    zip_int64_t index = source ? zip_file_add(archive, file_name, source, ZIP_FL_ENC_UTF_8) : -1;
    free(file_name);
    if (index < 0)
        zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive, (zip_uint64_t)index,
                                              compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE, DEFLATE_LEVEL) != 0)
        return cannot_write(archive, member->error);
    return true;
}

static bool write_archive(const char *path, const struct collection *collection, struct member *members,
                          bool compressed, struct error *error)
{
    int code;
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, &code);
    if (!archive)
        return clt__error(error, CLT_IO_ERROR, "cannot start a zip archive (libzip error %d)", code);
    bool added = true;
    for (int i = 0; added && i < collection->count; i++) {
        members[i] = (struct member){.s = collection->s, .x = collection->tensors[i], .error = error};
        added = add_member(archive, collection->names[i], &members[i], compressed);
    }
    if (added && zip_close(archive) == 0)
        return true;
    cannot_write(archive, error);
    zip_discard(archive);
    return false;
}

bool clt__write_npz(struct output *output, const struct collection *collection, bool compressed,
                    struct error *error)
{
    /* libzip deletes an archive with no member. */
    static const char empty_archive[22] = "PK\5\6";
    if (collection->count == 0)
        return clt__output_write(output, empty_archive, sizeof empty_archive, error);

    struct member *members = calloc((size_t)collection->count, sizeof *members);
    if (!members)
        return clt__out_of_host_memory(error);
    bool written = write_archive(output->temporary, collection, members, compressed, error);
    free(members);
    if (!written)
        return false;

    /* libzip has put a file of its own in the temporary one's place, and that is the one to flush. */
    close(output->descriptor);
    output->descriptor = open(output->temporary, O_RDONLY | O_CLOEXEC);
    return output->descriptor >= 0 || clt__error(error, CLT_IO_ERROR, "cannot write: %m");
}
