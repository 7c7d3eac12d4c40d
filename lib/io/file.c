/* The list of a file's tensors: building it, and the public accessors. */
#include "io/file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "base/view.h"

struct clt_file *clt__file_new(const char *path, struct error *error)
{
    struct clt_file *file = malloc(sizeof *file);
    if (file) {
        *file = (struct clt_file){.path = strdup(path),
                                  .indices = json_object(),
                                  .metadata = json_object(),
                                  .descriptors = json_array()};
        if (file->path && file->indices && file->metadata && file->descriptors)
            return file;
    }
    clt_file_close(file);
    clt__out_of_host_memory(error);
    return NULL;
}

void clt_file_close(clt_file *file)
{
    if (!file)
        return;
    zip_discard(file->archive);
    for (size_t i = 0; i < json_array_size(file->descriptors); i++)
        close((int)json_integer_value(json_array_get(file->descriptors, i)));
    json_decref(file->descriptors);
    json_decref(file->shards);
    json_decref(file->metadata);
    json_decref(file->indices);
    free(file->pairs);
    free(file->entries);
    free(file->path);
    free(file);
}

bool clt__keep_descriptor(struct clt_file *file, int descriptor, struct error *error)
{
    if (json_array_append_new(file->descriptors, json_integer(descriptor)) == 0)
        return true;
    close(descriptor);
    return clt__out_of_host_memory(error);
}

static bool make_room(struct clt_file *file)
{
    if (file->count < file->capacity)
        return true;
    if (file->capacity > INT_MAX / 2)
        return false;
    int capacity = 2 * file->capacity + 1;
    struct file_entry *grown = realloc(file->entries, (size_t)capacity * sizeof *grown);
    if (grown) {
        file->entries = grown;
        file->capacity = capacity;
    }
    return grown;
}

bool clt__add_entry(struct clt_file *file, const char *name, const struct file_entry *entry,
                    struct error *error)
{
    if (clt_file_find(file, name) >= 0)
        return clt__error(error, CLT_IO_ERROR, "two tensors are named \"%.200s\"", name);
    if (!make_room(file) || json_object_set_new_nocheck(file->indices, name, json_integer(file->count)) != 0)
        return clt__out_of_host_memory(error);
    file->entries[file->count] = *entry;
    file->entries[file->count++].name = json_object_iter_key(json_object_iter_at(file->indices, name));
    return true;
}

/* Whether `longer` only adds parts before or after `shorter`, as "model.fc.weight" and "fc.npy" do. */
static bool extends(const char *longer, const char *shorter)
{
    size_t length = strlen(shorter), total = strlen(longer);
    return length && total > length &&
           ((strncmp(longer, shorter, length) == 0 && strchr("./", longer[length])) ||
            (strcmp(longer + total - length, shorter) == 0 && strchr("./", longer[total - length - 1])));
}

const char *clt__nearest_name(const struct clt_file *file, const char *typed)
{
    const char *nearest = NULL;
    size_t length = strlen(typed);
    int fewest = INT_MAX;
    for (int i = 0; i < file->count; i++) {
        const char *name = file->entries[i].name;
        int slips = extends(name, typed) || extends(typed, name) ? 1 : clt__count_slips(typed, length, name);
        if (slips < fewest && slips <= larger((int64_t)length, (int64_t)strlen(name)) / 3) {
            nearest = name;
            fewest = slips;
        }
    }
    return nearest;
}

bool clt__check_entry_bytes(const struct file_entry *entry, struct error *error)
{
    if (entry->dtype == CLT_AUTO)
        return true;
    int64_t needed = (int64_t)clt_dtype_size(entry->dtype);
    bool empty = false;
    for (int axis = 0; axis < entry->shape.count; axis++) {
        if (entry->shape.at[axis] == 0)
            empty = true;
        else if (__builtin_mul_overflow(needed, entry->shape.at[axis], &needed))
            return clt__error(error, CLT_IO_ERROR, "the byte count of shape %s overflows",
                              clt__shape_text(entry->shape).text);
    }
    if (empty)
        needed = 0;
    return (uint64_t)needed == entry->bytes ||
           clt__error(error, CLT_IO_ERROR,
                      "%sshape %s of %s needs %" PRId64 " bytes, but the data has %" PRIu64,
                      (uint64_t)needed > entry->bytes ? "truncated: " : "",
                      clt__shape_text(entry->shape).text, clt_dtype_name(entry->dtype), needed, entry->bytes);
}

bool clt__error_within(struct error *error, const char *kind, const char *name, const struct error *cause)
{
    return clt__error(error, cause->status, "%s \"%.200s\": %s", kind, name, cause->message);
}

clt_file_format clt_file_format_of(const clt_file *file)
{
    return file ? file->format : CLT_FILE_AUTO;
}

int clt_file_count(const clt_file *file)
{
    return file ? file->count : 0;
}

int clt_file_find(const clt_file *file, const char *name)
{
    const json_t *index = file && name ? json_object_get(file->indices, name) : NULL;
    return index ? (int)json_integer_value(index) : -1;
}

static const struct file_entry *entry_at(const clt_file *file, int index)
{
    static const struct file_entry none = {.dtype = CLT_AUTO};
    return index >= 0 && index < clt_file_count(file) ? &file->entries[index] : &none;
}

const char *clt_file_name(const clt_file *file, int index)
{
    return entry_at(file, index)->name;
}

clt_dtype clt_file_dtype(const clt_file *file, int index)
{
    return entry_at(file, index)->dtype;
}

const char *clt_file_dtype_name(const clt_file *file, int index)
{
    const struct file_entry *entry = entry_at(file, index);
    return entry->name && entry->dtype == CLT_AUTO ? entry->foreign : clt_dtype_name(entry->dtype);
}

clt_dims clt_file_shape(const clt_file *file, int index)
{
    return entry_at(file, index)->shape;
}

const char *const *clt_file_metadata(const clt_file *file)
{
    static const char *const none[] = {NULL};
    return file ? file->pairs : none;
}
