/* Sharded safetensors: a JSON index whose "weight_map" names the file that holds each tensor. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/writers.h"

#define INDEX_SUFFIX ".safetensors.index.json"

/* ---- Reading */

/* Links are still followed: Hugging Face's cache is made of them, and an index cannot create one. */
static bool stays_in_folder(const char *name)
{
    if (*name == '/')
        return false;
    for (; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        if (length == 2 && strncmp(name, "..", 2) == 0)
            return false;
        name += length;
    }
    return true;
}

static bool list_content(struct clt_file *shard, struct source source, struct error *error)
{
    clt_file_format format = clt__detect_format(source, error);
    if (format == CLT_FILE_SAFETENSORS)
        return clt__list_safetensors(shard, source, error);
    /* PyTorch's shards have the same kind of index, and only the archive's reader can name one. */
    if (format == CLT_FILE_NPZ)
        clt__list_npz(shard, source, error);
    return clt__error(error, CLT_IO_ERROR, "is not a safetensors file");
}

/* A shard that stays open can still be read once it is deleted or replaced, but descriptors are few. */
static bool list_shard(struct clt_file *file, struct clt_file *shard, const char *name, struct error *error)
{
    struct source source;
    if (!clt__open_source(file->folder, name, &source, error))
        return false;
    bool kept = clt__can_keep_open(source);
    if (!clt__keep_descriptor(kept ? file : shard, source.descriptor, error) ||
        !list_content(shard, source, error))
        return false;
    for (int i = 0; i < shard->count; i++) {
        shard->entries[i].shard = name;
        shard->entries[i].source.descriptor = kept ? source.descriptor : -1;
    }
    return json_object_update(file->metadata, shard->metadata) == 0 || clt__out_of_host_memory(error);
}

/* Adds the `wanted` tensors, an array of names, from one shard. */
static bool take_shard(struct clt_file *file, const char *name, const json_t *wanted, struct error *error)
{
    if (!stays_in_folder(name))
        return clt__error(error, CLT_IO_ERROR, "leaves the index's folder");
    struct clt_file *shard = clt__file_new(name, error);
    bool taken = shard && list_shard(file, shard, name, error);
    for (size_t i = 0; taken && i < json_array_size(wanted); i++) {
        const char *tensor = json_string_value(json_array_get(wanted, i));
        int index = clt_file_find(shard, tensor);
        taken = index >= 0 ? clt__add_entry(file, tensor, &shard->entries[index], error)
                           : clt__error(error, CLT_IO_ERROR, "lacks the tensor \"%.200s\"", tensor);
    }
    clt_file_close(shard);
    return taken;
}

static bool group_by_shard(json_t *weight_map, json_t *groups, struct error *error)
{
    if (!json_is_object(weight_map))
        return clt__error(error, CLT_IO_ERROR, "is JSON, but has no weight_map as an index of shards does");
    const char *tensor;
    json_t *value;
    json_object_foreach(weight_map, tensor, value) {
        const char *shard = name_in(value);
        if (!shard)
            return clt__error(error, CLT_IO_ERROR, "the shard of \"%.200s\" is not a file's name", tensor);
        if (!json_object_get(groups, shard))
            json_object_set_new(groups, shard, json_array());
        if (json_array_append_new(json_object_get(groups, shard), json_string(tensor)) != 0)
            return clt__out_of_host_memory(error);
    }
    return true;
}

/* So that shards are found again after a change of the working directory. */
static bool open_folder(struct clt_file *file, struct error *error)
{
    char *path;
    if (asprintf(&path, "%.*s.", folder_length(file->path), file->path) < 0)
        return clt__out_of_host_memory(error);
    file->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool opened = file->folder >= 0 || clt__error(error, CLT_IO_ERROR, "%m");
    free(path);
    return opened && clt__keep_descriptor(file, file->folder, error);
}

bool clt__list_shards(struct clt_file *file, struct source source, struct error *error)
{
    file->shards = json_object();
    json_t *index = clt__read_json(source, 0, source.size, "index", error);
    bool listed = index && group_by_shard(json_object_get(index, "weight_map"), file->shards, error) &&
                  open_folder(file, error);
    json_decref(index);
    struct error cause = {0};
    const char *shard;
    json_t *wanted;
    json_object_foreach(file->shards, shard, wanted)
        if (listed && !take_shard(file, shard, wanted, &cause))
            listed = clt__error_within(error, "shard", shard, &cause);
    return listed;
}

/* ---- Writing */

struct sharding {
    const char *path;
    int64_t shard_bytes;
    const struct collection *whole;
    int count;
    struct output *outputs; /* the shards, then the index */
    json_t *weight_map;
};

/* The longest run of tensors from `first` that fits a shard, and at least one. */
static struct collection shard_from(const struct sharding *sharding, int first)
{
    struct collection shard = *sharding->whole;
    shard.names += first;
    shard.tensors += first;
    size_t bytes = bytes_of(shard.tensors[0]);
    for (shard.count = 1; first + shard.count < sharding->whole->count; shard.count++) {
        bytes += bytes_of(shard.tensors[shard.count]);
        if (bytes > (size_t)sharding->shard_bytes)
            break;
    }
    return shard;
}

static bool write_shard(struct sharding *sharding, int number, const struct collection *shard,
                        struct error *error)
{
    char *path;
    if (asprintf(&path, "%.*s-%05d-of-%05d.safetensors", (int)(strlen(sharding->path) - strlen(INDEX_SUFFIX)),
                 sharding->path, number + 1, sharding->count) < 0)
        return clt__out_of_host_memory(error);
    const char *name = path + folder_length(path);
    struct output *output = &sharding->outputs[number];
    struct error cause = {0};
    bool written = true;
    for (int i = 0; written && i < shard->count; i++)
        if (json_object_set_new(sharding->weight_map, shard->names[i], json_string(name)) != 0)
            written = clt__error(&cause, CLT_VALUE_ERROR, "its name is not UTF-8");
    written = written && clt__output_begin(output, path, &cause) &&
              clt__write_safetensors(output, shard, &cause) && clt__output_flush(output, &cause);
    if (!written)
        clt__error_within(error, "shard", name, &cause);
    free(path);
    return written;
}

static bool write_index(struct sharding *sharding, struct error *error)
{
    size_t total = 0;
    for (int i = 0; i < sharding->whole->count; i++)
        total += bytes_of(sharding->whole->tensors[i]);
    json_t *index = json_pack("{s:{s:I}, s:O}", "metadata", "total_size", (json_int_t)total, "weight_map",
                              sharding->weight_map);
    char *text = clt__json_text(index, JSON_INDENT(2));
    json_decref(index);
    if (!text)
        return clt__out_of_host_memory(error);
    struct output *output = &sharding->outputs[sharding->count];
    bool written = clt__output_begin(output, sharding->path, error) &&
                   clt__output_write(output, text, strlen(text), error) &&
                   clt__output_write(output, "\n", 1, error) && clt__output_flush(output, error);
    free(text);
    return written;
}

static bool write_all(struct sharding *sharding, struct error *error)
{
    for (int number = 0, first = 0; number < sharding->count; number++) {
        struct collection shard = shard_from(sharding, first);
        if (!write_shard(sharding, number, &shard, error))
            return false;
        first += shard.count;
    }
    bool saved = write_index(sharding, error);
    for (int i = 0; saved && i <= sharding->count; i++)
        saved = clt__output_commit(&sharding->outputs[i], error);
    return saved;
}

bool clt__save_shards(const char *path, int64_t shard_bytes, const struct collection *collection,
                      struct error *error)
{
    size_t length = strlen(path), suffix = strlen(INDEX_SUFFIX);
    if (length < suffix || strcmp(path + length - suffix, INDEX_SUFFIX) != 0)
        return clt__error(error, CLT_VALUE_ERROR, "the name of an index must end in " INDEX_SUFFIX);
    if (shard_bytes <= 0)
        return clt__error(error, CLT_VALUE_ERROR, "a shard cannot have %" PRId64 " bytes", shard_bytes);

    struct sharding sharding = {path, shard_bytes, collection, .weight_map = json_object()};
    for (int first = 0; first < collection->count; first += shard_from(&sharding, first).count)
        sharding.count++;
    sharding.outputs = calloc((size_t)sharding.count + 1, sizeof *sharding.outputs);
    bool saved = sharding.outputs && sharding.weight_map ? write_all(&sharding, error)
                                                         : clt__out_of_host_memory(error);
    for (int i = 0; sharding.outputs && i <= sharding.count; i++)
        clt__output_end(&sharding.outputs[i]);
    free(sharding.outputs);
    json_decref(sharding.weight_map);
    return saved;
}
