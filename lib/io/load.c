/* Opens files, and turns their entries into tensors: by reading, or for large ones by mapping. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "io/file.h"
#include "io/report.h"
#include "scope/record.h"

/* Smaller files are copied, which costs little and frees their tensors from what later happens to them. */
#define SMALLEST_MAPPED_FILE ((uint64_t)64 << 20)
#define SMALLEST_MAPPED_TENSOR ((uint64_t)1 << 20)

/* How many of its names a file offers in place of a wrong one. */
#define LISTED_NAMES 6

static bool list_entries(struct clt_file *file, struct error *error)
{
    struct source source;
    if (!clt__open_source(file, file->path, &source, error))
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

static clt_file *open_file(clt_scope *s, const char *path)
{
    if (!path)
        return clt__fail(s, CLT_VALUE_ERROR, "the path is NULL");
    struct error error;
    expect_report(&error);
    clt_file *file = list_file(path, &error);
    return file ? file : report(s, path, &error);
}

clt_file *clt_file_open(clt_scope *s, const char *path)
{
    clt_file *file = NULL;
    BARE_COMMAND(s, file = open_file(s, path));
    return file;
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
    return file;
}

struct mapping {
    void *start;
    size_t size;
};

static void unmap(void *user)
{
    struct mapping *mapping = user;
    munmap(mapping->start, mapping->size);
    free(mapping);
}

static bool can_map(const struct entry *entry)
{
    return entry->source.size >= SMALLEST_MAPPED_FILE && entry->bytes >= SMALLEST_MAPPED_TENSOR &&
           !entry->big_endian && entry->dtype != CLT_BOOL &&
           entry->offset % clt_dtype_size(entry->dtype) == 0;
}

/* NULL with no error if the file cannot be mapped, or has shrunk since it was listed. */
static clt_tensor *map_entry(clt_scope *s, const struct entry *entry, clt_dims shape)
{
    if (lseek(entry->source.descriptor, 0, SEEK_END) < (off_t)(entry->offset + entry->bytes))
        return NULL;

    /* Populating a private mapping that is already writable would copy every page. */
    size_t lead = entry->offset % (size_t)sysconf(_SC_PAGESIZE), size = lead + entry->bytes;
    char *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, entry->source.descriptor,
                       (off_t)(entry->offset - lead));
    if (start == MAP_FAILED)
        return NULL;
    clt_tensor *x = NULL;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (mapping && mprotect(start, size, PROT_READ | PROT_WRITE) == 0) {
        *mapping = (struct mapping){start, size};
        x = clt_wrap_host(s, entry->dtype, shape, CLT_NO_DIMS, start + lead, CLT_READ_WRITE, unmap, mapping);
    }
    if (!x) {
        munmap(start, size);
        free(mapping);
    }
    return x;
}

static void make_native(const struct entry *entry, unsigned char *data)
{
    for (uint64_t i = 0; entry->dtype == CLT_BOOL && i < entry->bytes; i++)
        data[i] = data[i] != 0;

    size_t size = clt_dtype_size(clt__dtypes[entry->dtype].real);
    for (uint64_t first = 0; entry->big_endian && first < entry->bytes; first += size) {
        for (uint64_t low = first, high = first + size - 1; low < high; low++, high--) {
            unsigned char byte = data[low];
            data[low] = data[high];
            data[high] = byte;
        }
    }
}

static clt_tensor *read_entry(clt_scope *s, clt_file *file, const struct entry *entry, clt_dims shape)
{
    void *data;
    clt_tensor *x = clt__host_tensor(s, entry->dtype, shape, &data);
    if (!x)
        return NULL;
    struct error error;
    expect_report(&error);
    if (file->archive ? !clt__read_member(file, entry, data, &error)
                      : !clt__read_source(entry->source, data, entry->bytes, entry->offset, &error))
        return report(s, file->path, &error);
    make_native(entry, data);
    return x;
}

static clt_tensor *load_entry(clt_scope *s, clt_file *file, const struct entry *entry)
{
    if (entry->dtype == CLT_AUTO && file->format == CLT_FILE_NPY)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, PATH_FORMAT ": the type %s is not supported", file->path,
                         entry->foreign);
    if (entry->dtype == CLT_AUTO)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, PATH_FORMAT ": the type %s of \"%.200s\" is not supported",
                         file->path, entry->foreign, entry->name);

    clt_dims shape = entry->shape;
    for (int axis = 0; entry->column_major && axis < shape.count; axis++)
        shape.at[axis] = entry->shape.at[shape.count - 1 - axis];
    clt_tensor *x = can_map(entry) ? map_entry(s, entry, shape) : NULL;
    if (!x)
        x = read_entry(s, file, entry, shape);
    return entry->column_major ? clt_permute_dims(s, x, CLT_ALL_AXES) : x;
}

static void *refuse_name(clt_scope *s, const clt_file *file, const char *name)
{
    struct text hint = {0};
    if (clt_file_format_of(file) == CLT_FILE_NPY)
        clt__append(&hint, "; the one of an .npy file has no name, so use clt_load");
    for (int i = 0; clt_file_format_of(file) != CLT_FILE_NPY && i < file->count && i < LISTED_NAMES; i++)
        clt__append(&hint, "%s \"%.60s\"", i ? "," : "; the file has", clt_file_name(file, i));
    if (file->count > LISTED_NAMES)
        clt__append(&hint, " and %d more", file->count - LISTED_NAMES);
    clt__fail(s, CLT_INDEX_ERROR, PATH_FORMAT ": there is no tensor \"%.200s\"%s", file->path, name,
              hint.data ? hint.data : "");
    clt__text_free(&hint);
    return NULL;
}

static clt_tensor *load_named(clt_scope *s, clt_file *file, const char *name)
{
    if (!file || !name)
        return clt__fail(s, CLT_VALUE_ERROR, "the %s is NULL", file ? "name" : "file");
    int index = clt_file_find(file, name);
    return index < 0 ? refuse_name(s, file, name) : load_entry(s, file, &file->entries[index]);
}

clt_tensor *clt_file_load(clt_scope *s, clt_file *file, const char *name)
{
    return CREATION(s, load_named(s, file, name));
}

static clt_tensor *load_only(clt_scope *s, const char *path)
{
    clt_file *file = open_file(s, path);
    clt_tensor *x = NULL;
    if (clt_file_count(file) == 1)
        x = load_entry(s, file, &file->entries[0]);
    else if (file)
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": holds %d tensors; use clt_file_open", path, file->count);
    clt_file_close(file);
    return x;
}

clt_tensor *clt_load(clt_scope *s, const char *path)
{
    return CREATION(s, load_only(s, path));
}
