/* Tells a file's format from its first bytes. */
#include <string.h>

#include "io/file.h"

#define STARTS_WITH(head, literal) (memcmp(head, literal, sizeof(literal) - 1) == 0)

clt_file_format clt__detect_format(struct source source, struct error *error)
{
    char head[32] = {0};
    size_t size = source.size < sizeof head ? source.size : sizeof head - 1;
    if (!clt__read_source(source, head, size, 0, error))
        return CLT_FILE_AUTO;

    /* safetensors has no magic number, and the length that it starts with can spell another format's. But a
     * length that is not absurd ends in zero bytes, which JSON never holds. */
    bool has_length = size >= 8 && STARTS_WITH(head + 4, "\0\0\0\0");
    bool is_json = !has_length && head[strspn(head, " \t\r\n")] == '{';
    if (STARTS_WITH(head, "\x93NUMPY"))
        return CLT_FILE_NPY;
    if (head[8] == '{' && !is_json)
        return CLT_FILE_SAFETENSORS;
    if (STARTS_WITH(head, "PK\3\4") || STARTS_WITH(head, "PK\5\6"))
        return CLT_FILE_NPZ;
    if (has_length && (size == 8 || head[8 + strspn(head + 8, " \t\r\n")] == '{'))
        return CLT_FILE_SAFETENSORS;
    if (is_json)
        return CLT_FILE_SHARDED;

    if (STARTS_WITH(head, "version https://git-lfs"))
        clt__error(error, CLT_IO_ERROR, "is a Git LFS pointer, not the data: run \"git lfs pull\"");
    else if (size == 0)
        clt__error(error, CLT_IO_ERROR, "is empty");
    else
        clt__error(error, CLT_IO_ERROR, "is %snot an .npy, .npz or safetensors file",
                   size < 8 ? "truncated, or " : "");
    return CLT_FILE_AUTO;
}
