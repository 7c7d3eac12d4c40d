/* Opens a file, and lists its tensors and its metadata. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/file.h"
#include "io/report.h"

static bool list_entries(struct clt_file *file, struct error *error)
{
    struct source source;
    if (!clt__open_source(AT_FDCWD, file->path, &source, error) ||
        !clt__keep_descriptor(file, source.descriptor, error))
        return false;
    file->format = clt__detect_format(source, error);
    switch (file->format) {
    case CLT_FILE_NPY:
        return clt__list_npy(file, source, error);
    case CLT_FILE_NPZ:
        return clt__list_npz(file, source, error);
    case CLT_FILE_SAFETENSORS:
        return clt__list_safetensors(file, source, error);
    case CLT_FILE_SHARDED:
        return clt__list_shards(file, source, error);
    default:
        return false;
    }
}

static bool list_metadata(struct clt_file *file, struct error *error)
{
    const char **pair = file->pairs = calloc(2 * json_object_size(file->metadata) + 1, sizeof *pair);
    if (!pair)
        return clt__out_of_host_memory(error);
    const char *key;
    json_t *value;
    json_object_foreach(file->metadata, key, value) {
        *pair++ = key;
        *pair++ = json_string_value(value);
    }
    return true;
}

static clt_file *list_file(const char *path, struct error *error)
{
    clt_file *file = clt__file_new(path, error);
    if (file && list_entries(file, error) && list_metadata(file, error))
        return file;
    clt_file_close(file);
    return NULL;
}

clt_file *clt__open_file(clt_scope *s, const char *path)
{
    if (!path)
        return clt__fail(s, CLT_VALUE_ERROR, "the path is NULL");
    struct error error;
    expect_report(&error);
    clt_file *file = list_file(path, &error);
    return file ? file : report(s, path, &error);
}

/* A caller that holds the file may rewrite it at once, and that must be noticed. */
static clt_file *hand_over(clt_file *file)
{
    for (int i = 0; file && i < file->count; i++)
        clt__outlast_tick(file->entries[i].source);
    return file;
}

clt_file *clt_file_open(clt_scope *s, const char *path)
{
    clt_file *file = NULL;
    BARE_COMMAND(s, file = clt__open_file(s, path));
    return hand_over(file);
}

clt_file *clt_file_inspect(const char *path, char *message, size_t capacity)
{
    struct error error;
    expect_report(&error);
    clt_file *file = path ? list_file(path, &error) : NULL;
    if (message && path && !file)
        snprintf(message, capacity, PATH_FORMAT ": %s", path,
                 errno == ENOMEM ? "the host is out of memory" : error.message);
    else if (message)
        snprintf(message, capacity, "%s", file ? "" : "the path is NULL");
    return hand_over(file);
}
