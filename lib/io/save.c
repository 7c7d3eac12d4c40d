/* The public calls that save: checks their arguments, and picks the writer. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/report.h"
#include "io/writers.h"
#include "ops/axes.h"

void *clt__fetch_elements(clt_scope *s, clt_tensor *x, struct error *error)
{
    void *elements = malloc(bytes_of(x) + 1);
    if (!elements)
        clt__out_of_host_memory(error);
    else if (clt_read(s, x, elements, bytes_of(x)) == CLT_OK)
        return elements;
    free(elements);
    return NULL;
}

bool clt__write_elements(struct output *output, clt_scope *s, clt_tensor *x, struct error *error)
{
    void *elements = clt__fetch_elements(s, x, error);
    bool written = elements && clt__output_write(output, elements, bytes_of(x), error);
    free(elements);
    return written;
}

/* `extension` is in lower case. strcasecmp would depend on the locale. */
static bool has_extension(const char *path, const char *extension)
{
    const char *at = strrchr(path, '.');
    if (!at || strlen(at) != strlen(extension))
        return false;
    while (*at && in_lower_case(*at) == *extension)
        at++, extension++;
    return !*at;
}

static clt_file_format format_by_extension(const char *path)
{
    if (has_extension(path, ".npz"))
        return CLT_FILE_NPZ;
    return has_extension(path, ".safetensors") ? CLT_FILE_SAFETENSORS : CLT_FILE_AUTO;
}

static bool check_path(clt_scope *s, const char *path)
{
    return (path && *path) || clt__fail(s, CLT_VALUE_ERROR, "the path is %s", path ? "empty" : "NULL");
}

static bool write_npy(struct output *output, const struct collection *collection, struct error *error)
{
    struct npy_header header;
    return clt__make_npy_header(&header, collection->tensors[0], error) &&
           clt__output_write(output, header.bytes, header.size, error) &&
           clt__write_elements(output, collection->s, collection->tensors[0], error);
}

static bool write_format(struct output *output, clt_file_format format, const struct collection *collection,
                         struct error *error)
{
    if (format == CLT_FILE_NPY)
        return write_npy(output, collection, error);
    if (format == CLT_FILE_SAFETENSORS)
        return clt__write_safetensors(output, collection, error);
    return clt__write_npz(output, collection, format == CLT_FILE_NPZ_COMPRESSED, error);
}

static void save(const char *path, clt_file_format format, const struct collection *collection)
{
    struct error error;
    expect_report(&error);
    struct output output;
    if (clt__output_begin(&output, path, &error) && write_format(&output, format, collection, &error) &&
        clt__output_flush(&output, &error))
        clt__output_commit(&output, &error);
    clt__output_end(&output);
    report(collection->s, path, &error);
}

/* Whoever gives one of these expects text, a picture or another library's file. */
static bool has_foreign_extension(const char *path)
{
    static const char *const extensions[] = {".csv",  ".tsv", ".txt", ".png", ".jpg",
                                             ".jpeg", ".pt",  ".pth", ".h5",  ".mat"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(path, extensions[i]))
            return true;
    return false;
}

static void save_one(clt_scope *s, const char *path, clt_tensor *x)
{
    if (!check_path(s, path))
        return;
    if (has_foreign_extension(path))
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": cannot write that format; one tensor is saved as .npy",
                  path);
    else if (format_by_extension(path) == CLT_FILE_AUTO)
        save(path, CLT_FILE_NPY, &(struct collection){.s = s, .count = 1, .tensors = &x});
    else
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": that format names its tensors; use clt_save_many", path);
}

clt_status clt_save(clt_scope *s, const char *path, clt_tensor *x)
{
    return COMMAND(s, save_one(s, path, x), x);
}

static bool check_text(clt_scope *s, const char *text, json_t *(*convert)(const char *), const char *what,
                       int index)
{
    errno = 0;
    json_t *string = text ? convert(text) : NULL;
    json_decref(string);
    if (!string && errno == ENOMEM)
        return clt__fail_to_allocate(s);
    return string || clt__fail(s, CLT_VALUE_ERROR, "%s %d is %s", what, index, text ? "not UTF-8" : "NULL");
}

static bool check_names(clt_scope *s, int count, const char *const *names)
{
    json_t *seen = json_object();
    bool valid = true;
    for (int i = 0; valid && i < count; i++) {
        if (!check_text(s, names[i], json_string, "name", i))
            valid = false;
        else if (json_object_get(seen, names[i]))
            valid = clt__fail(s, CLT_VALUE_ERROR, "two tensors are named \"%.200s\"", names[i]);
        else if (json_object_set_new(seen, names[i], json_null()) != 0)
            valid = clt__fail_to_allocate(s);
    }
    json_decref(seen);
    return valid;
}

static bool check_collection(const char *path, const struct collection *collection)
{
    clt_scope *s = collection->s;
    const char *const *pair = collection->metadata;
    for (int i = 0; pair && *pair; i++, pair += 2)
        if (!check_text(s, pair[0], json_string, "metadata key", i) ||
            !check_text(s, pair[1], clt__reveal_nuls, "metadata value", i))
            return false;
    return check_path(s, path) && clt__check_operands(s, collection->count, collection->tensors) &&
           clt__check_list(s, collection->count, collection->names, "names") &&
           check_names(s, collection->count, collection->names);
}

static void save_many(const char *path, clt_file_format format, const struct collection *collection)
{
    clt_scope *s = collection->s;
    if (!check_collection(path, collection))
        return;
    if (format == CLT_FILE_AUTO)
        format = format_by_extension(path);
    if (format == CLT_FILE_AUTO)
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": the extension is neither .npz nor .safetensors", path);
    else if (format < CLT_FILE_NPZ || format > CLT_FILE_SAFETENSORS)
        clt__fail(s, CLT_VALUE_ERROR, "format %d is neither .npz nor safetensors", format);
    else if (format != CLT_FILE_SAFETENSORS && collection->metadata && *collection->metadata)
        clt__fail(s, CLT_VALUE_ERROR, PATH_FORMAT ": an .npz file holds no metadata", path);
    else
        save(path, format, collection);
}

clt_status clt_save_many(clt_scope *s, const char *path, clt_file_format format, int count,
                         const char *const *names, clt_tensor *const *tensors, const char *const *metadata)
{
    struct collection collection = {s, count, names, tensors, metadata};
    return BARE_COMMAND(s, save_many(path, format, &collection));
}

static void save_sharded(const char *path, int64_t shard_bytes, const struct collection *collection)
{
    struct error error;
    expect_report(&error);
    if (check_collection(path, collection) && !clt__save_shards(path, shard_bytes, collection, &error))
        report(collection->s, path, &error);
}

clt_status clt_save_sharded(clt_scope *s, const char *path, int64_t shard_bytes, int count,
                            const char *const *names, clt_tensor *const *tensors, const char *const *metadata)
{
    struct collection collection = {s, count, names, tensors, metadata};
    return BARE_COMMAND(s, save_sharded(path, shard_bytes, &collection));
}
