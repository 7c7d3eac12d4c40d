/* Files written byte by byte. */
#include "crafted.h"

#include <stdio.h>
#include <string.h>
#include <zip.h>

struct path craft_text(const char *name, const char *text)
{
    struct path path = scratch_path(name);
    write_file(path.text, text, strlen(text));
    return path;
}

static void finish(FILE *file, size_t length_size, const char *header, const void *data, size_t size)
{
    uint64_t length = strlen(header);
    fwrite(&length, length_size, 1, file);
    fputs(header, file);
    if (data)
        fwrite(data, 1, size, file);
    for (size_t i = 0; !data && i < size; i++)
        fputc(0, file);
    ck_assert_int_eq(fclose(file), 0);
}

struct path craft_npy(const char *name, int version, const char *header, const void *data, size_t size)
{
    struct path path = scratch_path(name);
    FILE *file = fopen(path.text, "wb");
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    finish(file, version == 1 ? 2 : 4, header, data, size);
    return path;
}

struct path craft_safetensors(const char *name, const char *header, const void *data, size_t size)
{
    struct path path = scratch_path(name);
    finish(fopen(path.text, "wb"), 8, header, data, size);
    return path;
}

struct path craft_sparse_npz(const char *name)
{
    static const int32_t indices[] = {1, 0}, indptr[] = {0, 1, 2};
    static const int64_t shape[] = {2, 2};
    static const float data[] = {5, 10};
    static const struct {
        const char *name, *type, *shape;
        const void *data;
        size_t size;
    } members[] = {{"indices.npy", "<i4", "2,", indices, sizeof indices},
                   {"indptr.npy", "<i4", "3,", indptr, sizeof indptr},
                   {"format.npy", "|S3", "", "csr", 3},
                   {"shape.npy", "<i8", "2,", shape, sizeof shape},
                   {"data.npy", "<f4", "2,", data, sizeof data}};
    struct path path = scratch_path(name);
    zip_t *archive = zip_open(path.text, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    ck_assert_ptr_nonnull(archive);
    for (int i = 0; i < COUNT_OF(members); i++) {
        char header[80];
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n",
                 members[i].type, members[i].shape);
        struct path member = craft_npy(members[i].name, 1, header, members[i].data, members[i].size);
        zip_file_add(archive, members[i].name, zip_source_file(archive, member.text, 0, -1), 0);
    }
    ck_assert_int_eq(zip_close(archive), 0);
    return path;
}
