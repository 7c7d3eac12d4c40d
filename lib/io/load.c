/* Turns a file's entries into tensors: by reading, or for large ones by mapping. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/crew.h"
#include "base/text.h"
#include "device/transfer.h"
#include "io/file.h"
#include "io/report.h"
#include "scope/record.h"
#include "scope/scope.h"

/* Smaller files are copied, which costs little and frees their tensors from what later happens to them. */
#define SMALLEST_MAPPED_FILE ((uint64_t)64 << 20)
#define SMALLEST_MAPPED_TENSOR ((uint64_t)1 << 20)

/* How many of its names a file offers in place of a wrong one. */
#define LISTED_NAMES 6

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

static bool can_map(const clt_file *file, const struct file_entry *entry)
{
    return !file->archive && entry->source.size >= SMALLEST_MAPPED_FILE &&
           entry->bytes >= SMALLEST_MAPPED_TENSOR && !entry->big_endian && entry->dtype != CLT_BOOL &&
           entry->offset % clt_dtype_size(entry->dtype) == 0;
}

/* NULL with no error if the file cannot be mapped. */
static clt_tensor *map_entry(clt_scope *s, const struct file_entry *entry, clt_dims shape)
{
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

static void make_native(const struct file_entry *entry, unsigned char *data)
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

static bool read_elements(clt_scope *s, const struct file_entry *entry, void *data, struct error *error)
{
    lock_context(context_of(s));
    struct crew *crew = clt__crew_for(&context_of(s)->driver, entry->bytes);
    unlock_context(context_of(s));
    return clt__crew_read(crew, entry->source.descriptor, data, entry->bytes, entry->offset) ||
           clt__error(error, CLT_IO_ERROR, "cannot read %" PRIu64 " bytes at offset %" PRIu64 ": %m",
                      entry->bytes, entry->offset);
}

static clt_tensor *read_entry(clt_scope *s, clt_file *file, const struct file_entry *entry, clt_dims shape,
                              struct error *error)
{
    void *data;
    clt_tensor *x = clt__host_tensor(s, entry->dtype, shape, &data);
    if (!x)
        return NULL;
    struct error cause;
    expect_report(&cause);
    bool read =
        file->archive ? clt__read_member(file, entry, data, &cause) : read_elements(s, entry, data, &cause);
    /* A write during the read spoils it, and is also the better account of a read that failed. */
    if (!clt__check_unchanged(entry->source, error))
        return NULL;
    if (!read) {
        *error = cause;
        return NULL;
    }
    make_native(entry, data);
    return x;
}

static clt_tensor *map_or_read(clt_scope *s, clt_file *file, const struct file_entry *entry, bool may_map,
                               struct error *error)
{
    if (!clt__check_unchanged(entry->source, error))
        return NULL;
    clt_dims shape = entry->shape;
    for (int axis = 0; entry->column_major && axis < shape.count; axis++)
        shape.at[axis] = entry->shape.at[shape.count - 1 - axis];
    clt_tensor *x = may_map && can_map(file, entry) ? map_entry(s, entry, shape) : NULL;
    if (!x)
        x = read_entry(s, file, entry, shape, error);
    return x && entry->column_major ? clt_permute_dims(s, x, CLT_ALL_AXES) : x;
}

static clt_tensor *load_from_shard(clt_scope *s, clt_file *file, struct file_entry entry, bool may_map,
                                   struct error *error)
{
    struct error cause = {0};
    struct source again = {.descriptor = -1};
    if (entry.source.descriptor < 0 && clt__open_source(file->folder, entry.shard, &again, &cause))
        entry.source.descriptor = again.descriptor;
    clt_tensor *x = entry.source.descriptor >= 0 ? map_or_read(s, file, &entry, may_map, &cause) : NULL;
    if (again.descriptor >= 0)
        close(again.descriptor);
    if (cause.status != CLT_OK)
        clt__error_within(error, "shard", entry.shard, &cause);
    return x;
}

static clt_tensor *load_entry(clt_scope *s, clt_file *file, const struct file_entry *entry, bool may_map)
{
    if (entry->dtype == CLT_AUTO && file->format == CLT_FILE_NPY)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, PATH_FORMAT ": the type %s is not supported", file->path,
                         entry->foreign);
    if (entry->dtype == CLT_AUTO)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, PATH_FORMAT ": the type %s of \"%.200s\" is not supported",
                         file->path, entry->foreign, entry->name);

    struct error error;
    expect_report(&error);
    clt_tensor *x = entry->shard ? load_from_shard(s, file, *entry, may_map, &error)
                                 : map_or_read(s, file, entry, may_map, &error);
    return x ? x : report(s, file->path, &error);
}

static void list_names(struct text *hint, const clt_file *file)
{
    for (int i = 0; i < file->count && i < LISTED_NAMES; i++)
        clt__append(hint, "%s \"%.60s\"", i ? "," : "; the file has", clt_file_name(file, i));
    if (file->count > LISTED_NAMES)
        clt__append(hint, " and %d more", file->count - LISTED_NAMES);
}

static void *refuse_name(clt_scope *s, const clt_file *file, const char *name)
{
    struct text hint = {0};
    const char *nearest = clt__nearest_name(file, name);
    if (file->format == CLT_FILE_NPY)
        clt__append(&hint, "; the one of an .npy file has no name, so use clt_load");
    else if (nearest)
        clt__append(&hint, "; did you mean \"%.300s\"?", nearest);
    else
        list_names(&hint, file);
    clt__fail(s, CLT_INDEX_ERROR, PATH_FORMAT ": there is no tensor \"%.200s\"%s", file->path, name,
              hint.data ? hint.data : "");
    clt__text_free(&hint);
    return NULL;
}

static clt_tensor *load_named(clt_scope *s, clt_file *file, const char *name, bool may_map)
{
    if (!file || !name)
        return clt__fail(s, CLT_VALUE_ERROR, "the %s is NULL", file ? "name" : "file");
    int index = clt_file_find(file, name);
    return index < 0 ? refuse_name(s, file, name) : load_entry(s, file, &file->entries[index], may_map);
}

clt_tensor *clt_file_load(clt_scope *s, clt_file *file, const char *name)
{
    return CREATION(s, load_named(s, file, name, true));
}

clt_tensor *clt_file_read(clt_scope *s, clt_file *file, const char *name)
{
    return CREATION(s, load_named(s, file, name, false));
}

static clt_tensor *load_only(clt_scope *s, const char *path)
{
    clt_file *file = clt__open_file(s, path);
    clt_tensor *x = NULL;
    if (clt_file_count(file) == 1)
        x = load_entry(s, file, &file->entries[0], true);
    else if (file)
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": holds %d tensors; use clt_file_open", path, file->count);
    clt_file_close(file);
    return x;
}

clt_tensor *clt_load(clt_scope *s, const char *path)
{
    return CREATION(s, load_only(s, path));
}
