/* Tells a file's format from its first bytes, or else what the file is instead. */
#include <string.h>

#include "io/file.h"

#define STARTS_WITH(head, literal) (memcmp(head, literal, sizeof(literal) - 1) == 0)
#define NOT_OURS "not an .npy, .npz or safetensors file"

/* The number that torch.save pickles first, unless it writes a zip archive. */
#define TORCH_MAGIC "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

static bool opens_an_object(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '{';
}

/* In UTF-8, or in an encoding of one byte a letter. */
static bool is_text(const char *head, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)head[i];
        if ((byte < ' ' && (byte < '\t' || byte > '\r')) || byte == 0xff)
            return false;
    }
    return true;
}

static bool is_pickle(const char *head)
{
    return STARTS_WITH(head, "\x80") && head[1] >= 2 && head[1] <= 5;
}

/* ONNX has no magic number. Its protocol buffer starts with field 1, a small version number, and goes on with
 * one of the fields 2 to 8. */
static bool is_onnx(const char *head)
{
    return head[0] == 0x08 && head[1] >= 3 && head[1] < 32 && head[2] &&
           strchr("\x12\x1a\x22\x28\x32\x3a\x42", head[2]);
}

static const char *describe_foreign(const char *head, size_t size)
{
    if (size == 0)
        return "is empty";
    if (STARTS_WITH(head, "version https://git-lfs"))
        return "is a Git LFS pointer, not the data: run \"git lfs pull\"";
    if (is_pickle(head) && memmem(head, size, TORCH_MAGIC, strlen(TORCH_MAGIC)))
        return PYTORCH_CHECKPOINT;
    if (size < 8)
        return "is truncated, or " NOT_OURS;
    if (is_pickle(head))
        return "is a Python pickle, " NOT_OURS;
    if (is_onnx(head))
        return "is an ONNX model, " NOT_OURS;
    if (STARTS_WITH(head, "\x89HDF"))
        return "is an HDF5 file, " NOT_OURS;
    if (STARTS_WITH(head, "\x1f\x8b"))
        return "is compressed with gzip: unpack it first";
    if (STARTS_WITH(head, "\xff\xfe") || STARTS_WITH(head, "\xfe\xff"))
        return "is UTF-16 text, " NOT_OURS "; an index of shards must be UTF-8";
    if (is_text(head, size))
        return "is text, " NOT_OURS;
    return STARTS_WITH(head, "GGUF") ? "is a GGUF model, " NOT_OURS : NULL;
}

clt_file_format clt__detect_format(struct source source, struct error *error)
{
    char head[256] = {0};
    size_t size = source.size < sizeof head ? source.size : sizeof head - 1;
    if (!clt__read_source(source, head, size, 0, error))
        return CLT_FILE_AUTO;
    if (STARTS_WITH(head, NPY_MAGIC))
        return CLT_FILE_NPY;

    /* safetensors has no magic number, and the length that it starts with can spell another format's. But a
     * length that is not absurd ends in zero bytes, which text never holds. */
    bool has_length = size >= 8 && STARTS_WITH(head + 4, "\0\0\0\0");
    if (has_length && head[8] == '{')
        return CLT_FILE_SAFETENSORS;
    if (STARTS_WITH(head, "PK\3\4") || STARTS_WITH(head, "PK\5\6"))
        return CLT_FILE_NPZ;
    if (has_length && (size == 8 || opens_an_object(head + 8)))
        return CLT_FILE_SAFETENSORS;
    if (!has_length && opens_an_object(head + byte_order_mark_size(head)))
        return CLT_FILE_SHARDED;

    const char *foreign = describe_foreign(head, size);
    /* A header after an absurd length: the reader says so. */
    if (!foreign && (STARTS_WITH(head + 8, "{\"") || STARTS_WITH(head + 8, "{}")))
        return CLT_FILE_SAFETENSORS;
    clt__error(error, CLT_IO_ERROR, "%s", foreign ? foreign : "is " NOT_OURS);
    return CLT_FILE_AUTO;
}
