/* Files written byte by byte. */
#include "crafted.h"

#include <stdio.h>
#include <string.h>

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
    for (size_t i = 0; i < size; i++)
        fputc(data ? ((const char *)data)[i] : 0, file);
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
