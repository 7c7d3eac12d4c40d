/* The safetensors format: a 64-bit length, a JSON header of that length, and data that the tensors tile. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/writers.h"

#define METADATA "__metadata__"
#define DATA_ALIGNMENT 64

static const char *const type_names[DTYPE_COUNT] = {
    [CLT_BOOL] = "BOOL", [CLT_I8] = "I8",   [CLT_I16] = "I16", [CLT_I32] = "I32", [CLT_I64] = "I64",
    [CLT_U8] = "U8",     [CLT_U16] = "U16", [CLT_U32] = "U32", [CLT_U64] = "U64", [CLT_F16] = "F16",
    [CLT_BF16] = "BF16", [CLT_F32] = "F32", [CLT_F64] = "F64", [CLT_C64] = "C64",
};

/* ---- Reading */

static bool take_sizes(const json_t *array, clt_dims *sizes)
{
    sizes->count = (int)json_array_size(array);
    for (int i = 0; i < sizes->count; i++) {
        const json_t *size = json_array_get(array, (size_t)i);
        sizes->at[i] = json_is_integer(size) ? json_integer_value(size) : -1;
        if (sizes->at[i] < 0)
            return false;
    }
    return json_is_array(array);
}

static bool describe_tensor(const json_t *description, uint64_t data_start, struct file_entry *entry,
                            struct error *error)
{
    const char *type = name_in(json_object_get(description, "dtype"));
    const json_t *shape = json_object_get(description, "shape");
    const json_t *offsets = json_object_get(description, "data_offsets");
    clt_dims range = {0};
    if (!type)
        return clt__error(error, CLT_IO_ERROR, "its dtype is not a string");
    if (json_array_size(shape) > CLT_MAX_RANK)
        return clt__error(error, CLT_UNSUPPORTED_ERROR, "its shape has more than %d axes", CLT_MAX_RANK);
    if (!take_sizes(shape, &entry->shape))
        return clt__error(error, CLT_IO_ERROR, "its shape is not a list of sizes");
    if (json_array_size(offsets) != 2 || !take_sizes(offsets, &range) || range.at[0] > range.at[1])
        return clt__error(error, CLT_IO_ERROR, "its data_offsets are not a start and an end");
    if ((uint64_t)range.at[1] > entry->source.size - data_start)
        return clt__error(error, CLT_IO_ERROR,
                          "its offsets leave the file, which may be truncated: they end at %" PRId64
                          " of %" PRIu64,
                          range.at[1], entry->source.size - data_start);

    entry->offset = data_start + (uint64_t)range.at[0];
    entry->bytes = (uint64_t)(range.at[1] - range.at[0]);
    entry->dtype = CLT_AUTO;
    for (clt_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (type_names[dtype] && strcmp(type, type_names[dtype]) == 0)
            entry->dtype = dtype;
    snprintf(entry->foreign, sizeof entry->foreign, "%s", type);
    return clt__check_entry_bytes(entry, error);
}

static bool take_metadata(struct clt_file *file, json_t *metadata, struct error *error)
{
    if (!json_is_object(metadata) && !json_is_null(metadata))
        return clt__error(error, CLT_IO_ERROR, METADATA " is not an object of strings");
    const char *key;
    json_t *value;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value))
            return clt__error(error, CLT_IO_ERROR,
                              METADATA " is not an object of strings: the value of \"%.200s\" is not text",
                              key);
        if (json_object_set_new(file->metadata, key, clt__hide_nuls(value)) != 0)
            return clt__out_of_host_memory(error);
    }
    return true;
}

struct extent {
    uint64_t start, end;
    const char *name;
};

static int by_position(const void *first, const void *second)
{
    const struct extent *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* The format allows neither overlaps nor gaps. */
static bool check_tiling(const struct file_entry *entries, size_t count, uint64_t start, uint64_t end,
                         struct error *error)
{
    struct extent *extents = calloc(count + 2, sizeof *extents);
    if (!extents)
        return clt__out_of_host_memory(error);
    extents[0] = (struct extent){start, start, ""};
    for (size_t i = 0; i < count; i++)
        extents[i + 1] =
            (struct extent){entries[i].offset, entries[i].offset + entries[i].bytes, entries[i].name};
    extents[count + 1] = (struct extent){end, end, ""};
    qsort(extents + 1, count, sizeof *extents, by_position);

    bool tiled = true;
    for (const struct extent *at = extents; tiled && at <= extents + count; at++) {
        if (at[1].start < at->end)
            tiled = clt__error(error, CLT_IO_ERROR, "the offsets of \"%.200s\" and \"%.200s\" overlap",
                               at->name, at[1].name);
        else if (at[1].start > at->end)
            tiled = clt__error(error, CLT_IO_ERROR,
                               "the data from offset %" PRIu64 " to %" PRIu64 " belongs to no tensor",
                               at->end - start, at[1].start - start);
    }
    free(extents);
    return tiled;
}

static bool list_header(struct clt_file *file, json_t *header, struct source source, uint64_t data_start,
                        struct error *error)
{
    struct error cause = {0};
    const char *name;
    json_t *value;
    json_object_foreach(header, name, value) {
        struct file_entry entry = {.source = source};
        if (strcmp(name, METADATA) == 0) {
            if (!take_metadata(file, value, error))
                return false;
        } else if (!describe_tensor(value, data_start, &entry, &cause)) {
            return clt__error_within(error, "tensor", name, &cause);
        } else if (!clt__add_entry(file, name, &entry, error)) {
            return false;
        }
    }
    return check_tiling(file->entries, (size_t)file->count, data_start, source.size, error);
}

bool clt__list_safetensors(struct clt_file *file, struct source source, struct error *error)
{
    uint64_t length;
    if (!clt__read_source(source, &length, sizeof length, 0, error))
        return false;
    json_t *header = clt__read_json(source, sizeof length, length, "safetensors header", error);
    bool listed = header && list_header(file, header, source, sizeof length + length, error);
    json_decref(header);
    return listed;
}

/* ---- Writing. Wider types come first in the data, so that every tensor is aligned. */

#define WIDEST_TYPE 8

static bool add_metadata(json_t *header, const char *const *pairs)
{
    if (!pairs || !*pairs)
        return true;
    bool added = json_object_set_new(header, METADATA, json_object()) == 0;
    for (; added && *pairs; pairs += 2)
        added =
            json_object_set_new(json_object_get(header, METADATA), pairs[0], clt__reveal_nuls(pairs[1])) == 0;
    return added;
}

static bool add_tensor(json_t *header, const char *name, const clt_tensor *x, uint64_t offset)
{
    json_t *shape = json_array();
    bool complete = true;
    for (int axis = 0; axis < x->rank; axis++)
        complete &= json_array_append_new(shape, json_integer(x->axes[axis].size)) == 0;
    uint64_t end = offset + bytes_of(x);
    json_t *description = json_pack("{s:s, s:o, s:[II]}", "dtype", type_names[x->dtype], "shape", shape,
                                    "data_offsets", (json_int_t)offset, (json_int_t)end);
    return json_object_set_new(header, name, description) == 0 && complete;
}

static char *header_text(const struct collection *collection)
{
    uint64_t next[WIDEST_TYPE + 1] = {0}; /* the offset of the next tensor of each element size */
    for (int i = 0; i < collection->count; i++)
        for (size_t size = 1; size < clt_dtype_size(collection->tensors[i]->dtype); size++)
            next[size] += bytes_of(collection->tensors[i]);

    json_t *header = json_object();
    bool complete = add_metadata(header, collection->metadata);
    for (int i = 0; complete && i < collection->count; i++) {
        const clt_tensor *x = collection->tensors[i];
        complete = add_tensor(header, collection->names[i], x, next[clt_dtype_size(x->dtype)]);
        next[clt_dtype_size(x->dtype)] += bytes_of(x);
    }
    char *text = complete ? clt__json_text(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static bool write_header(struct output *output, const struct collection *collection, struct error *error)
{
    char *text = header_text(collection);
    if (!text)
        return clt__out_of_host_memory(error);
    char spaces[DATA_ALIGNMENT];
    memset(spaces, ' ', sizeof spaces);
    size_t size = strlen(text), padding = -(sizeof(uint64_t) + size) % DATA_ALIGNMENT;
    uint64_t length = size + padding;
    bool written = clt__check_json_size(length, "safetensors header", error) &&
                   clt__output_write(output, &length, sizeof length, error) &&
                   clt__output_write(output, text, size, error) &&
                   clt__output_write(output, spaces, padding, error);
    free(text);
    return written;
}

bool clt__write_safetensors(struct output *output, const struct collection *collection, struct error *error)
{
    for (int i = 0; i < collection->count; i++) {
        clt_dtype dtype = collection->tensors[i]->dtype;
        if (!type_names[dtype])
            return clt__error(error, CLT_TYPE_ERROR, "safetensors has no %s, the type of \"%.200s\"",
                              clt_dtype_name(dtype), collection->names[i]);
        if (strcmp(collection->names[i], METADATA) == 0)
            return clt__error(error, CLT_VALUE_ERROR, "safetensors reserves the name " METADATA);
    }
    if (!write_header(output, collection, error))
        return false;
    for (size_t size = WIDEST_TYPE; size > 0; size /= 2)
        for (int i = 0; i < collection->count; i++)
            if (clt_dtype_size(collection->tensors[i]->dtype) == size &&
                !clt__write_elements(output, collection->s, collection->tensors[i], error))
                return false;
    return true;
}
