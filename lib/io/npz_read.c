/* Reads NumPy's .npz format: a zip archive of .npy files. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/file.h"

#define SUFFIX ".npy"

/* Deflate spends at least two bits on 258 bytes. */
#define BEST_DEFLATE_RATIO 1032

static bool read_next(void *stream, void *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        /* zlib counts in 32 bits. */
        zip_int64_t count =
            zip_fread(stream, (char *)data + done, size - done < 1 << 30 ? size - done : 1 << 30);
        if (count <= 0)
            return clt__error(error, CLT_IO_ERROR, "%s", count ? zip_file_strerror(stream) : "truncated");
        done += (size_t)count;
    }
    return true;
}

static zip_file_t *open_member(zip_t *archive, uint64_t index, struct error *error)
{
    zip_file_t *member = zip_fopen_index(archive, index, 0);
    if (!member)
        clt__error(error, CLT_IO_ERROR, "%s", zip_strerror(archive));
    return member;
}

/* The size that a member claims decides an allocation, so the archive must be able to hold it. */
static bool check_member_size(const zip_stat_t *status, struct source source, struct error *error)
{
    bool deflated = status->comp_method == ZIP_CM_DEFLATE;
    if (!deflated && status->comp_method != ZIP_CM_STORE)
        return clt__error(error, CLT_UNSUPPORTED_ERROR, "compression method %d is not supported",
                          status->comp_method);
    if (status->comp_size > source.size ||
        status->size / (deflated ? BEST_DEFLATE_RATIO : 1) > status->comp_size)
        return clt__error(error, CLT_IO_ERROR, "claims %zu bytes, more than the archive can hold",
                          (size_t)status->size);
    return true;
}

static bool describe_array(zip_t *archive, const zip_stat_t *status, struct source source,
                           struct file_entry *entry, struct error *error)
{
    zip_file_t *member =
        check_member_size(status, source, error) ? open_member(archive, status->index, error) : NULL;
    if (!member)
        return false;
    bool described = clt__read_npy_header(read_next, member, status->size, entry, error);
    zip_fclose(member);
    return described;
}

/* What archivers add by themselves: folders, and the Finder's files. A tensor may have such a name too. */
static bool may_be_clutter(const char *name)
{
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return !*last || strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 || strncmp(last, "._", 2) == 0 ||
           strcmp(last, ".DS_Store") == 0;
}

static bool has_other_magic(zip_t *archive, uint64_t index)
{
    char magic[sizeof NPY_MAGIC] = "";
    zip_file_t *member = zip_fopen_index(archive, index, 0);
    if (!member)
        return false;
    bool other = zip_fread(member, magic, strlen(NPY_MAGIC)) >= 0 && strcmp(magic, NPY_MAGIC) != 0;
    zip_fclose(member);
    return other;
}

static bool list_member(struct clt_file *file, struct source source, uint64_t index, struct error *error)
{
    zip_stat_t status;
    if (zip_stat_index(file->archive, index, 0, &status) != 0)
        return clt__error(error, CLT_IO_ERROR, "%s", zip_strerror(file->archive));
    const char *suffix = strrchr(status.name, '.');
    bool named_as_array = suffix && strcmp(suffix, SUFFIX) == 0;
    if (may_be_clutter(status.name) && (!named_as_array || has_other_magic(file->archive, index)))
        return true;
    struct file_entry entry = {
        .dtype = CLT_AUTO, .foreign = "bytes (not an .npy member)", .source = source, .member = index};
    if (!named_as_array)
        return clt__add_entry(file, status.name, &entry, error);

    struct error cause = {0};
    if (!describe_array(file->archive, &status, source, &entry, &cause))
        return clt__error_within(error, "member", status.name, &cause);
    if (status.comp_method == ZIP_CM_DEFLATE)
        file->format = CLT_FILE_NPZ_COMPRESSED;
    char *name = strndup(status.name, (size_t)(suffix - status.name));
    bool added = name ? clt__add_entry(file, name, &entry, error) : clt__out_of_host_memory(error);
    free(name);
    return added;
}

static bool open_archive(struct clt_file *file, struct source source, struct error *error)
{
    int descriptor = fcntl(source.descriptor, F_DUPFD_CLOEXEC, 0), code;
    if (descriptor < 0)
        return clt__error(error, CLT_IO_ERROR, "%m");
    file->archive = zip_fdopen(descriptor, 0, &code);
    if (file->archive)
        return true;
    close(descriptor);
    if (code == ZIP_ER_NOZIP)
        return clt__error(error, CLT_IO_ERROR, "truncated or damaged: the zip archive has no directory");
    zip_error_t failure;
    zip_error_init_with_code(&failure, code);
    clt__error(error, CLT_IO_ERROR, "%s", zip_error_strerror(&failure));
    zip_error_fini(&failure);
    return false;
}

/* torch.save and TorchScript put the pickle in a folder, beside the raw bytes of the tensors. */
static bool is_pytorch_checkpoint(const struct clt_file *file)
{
    bool has_pickle = false;
    for (int i = 0; i < file->count; i++) {
        /* Only an .npy member has a header. */
        if (file->entries[i].offset)
            return false;
        const char *slash = strchr(file->entries[i].name, '/');
        has_pickle |= slash && strcmp(slash, "/data.pkl") == 0;
    }
    return has_pickle;
}

bool clt__list_npz(struct clt_file *file, struct source source, struct error *error)
{
    if (!open_archive(file, source, error))
        return false;
    for (zip_int64_t index = 0; index < zip_get_num_entries(file->archive, 0); index++)
        if (!list_member(file, source, (uint64_t)index, error))
            return false;
    return !is_pytorch_checkpoint(file) || clt__error(error, CLT_IO_ERROR, PYTORCH_CHECKPOINT);
}

/* libzip compares the checksum when a read finds the end. */
static bool reach_end(zip_file_t *member, struct error *error)
{
    char extra;
    zip_int64_t count = zip_fread(member, &extra, 1);
    return count == 0 || clt__error(error, CLT_IO_ERROR, "%s",
                                    count < 0 ? zip_file_strerror(member) : "longer than it claims");
}

bool clt__read_member(struct clt_file *file, const struct file_entry *entry, void *data, struct error *error)
{
    struct error cause = {0};
    zip_file_t *member = open_member(file->archive, entry->member, &cause);
    void *header = malloc(entry->offset);
    bool read = member && (header || clt__out_of_host_memory(&cause)) &&
                read_next(member, header, entry->offset, &cause) &&
                read_next(member, data, entry->bytes, &cause) && reach_end(member, &cause);
    free(header);
    if (member)
        zip_fclose(member);
    return read || clt__error_within(error, "tensor", entry->name, &cause);
}
