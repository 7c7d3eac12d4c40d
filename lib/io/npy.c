/* The header of NumPy's .npy format, versions 1 to 3: a magic string, a length and a Python dictionary. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/writers.h"

#define MAGIC_SIZE 6
#define LONGEST_HEADER (1 << 20)
#define DATA_ALIGNMENT 64

/* ---- Python literals. Each `take` moves the cursor past what it recognises. */

static bool take(char **cursor, const char *token)
{
    *cursor += strspn(*cursor, " \t\r\n");
    if (strncmp(*cursor, token, strlen(token)) != 0)
        return false;
    *cursor += strlen(token);
    return true;
}

/* Ends the string in place, and leaves its escapes as they are. */
static const char *take_string(char **cursor)
{
    if (!take(cursor, "'") && !take(cursor, "\""))
        return NULL;
    char *start = *cursor, *at = start;
    for (; *at && *at != start[-1]; at++)
        if (*at == '\\' && at[1])
            at++;
    if (!*at)
        return NULL;
    *at = '\0';
    *cursor = at + 1;
    return start;
}

static bool take_descr(char **cursor, struct file_entry *entry)
{
    const char *descr = take_string(cursor);
    if (descr) {
        clt__take_npy_type(entry, descr);
        return true;
    }
    entry->dtype = CLT_AUTO;
    snprintf(entry->foreign, sizeof entry->foreign, "structured");
    int depth = take(cursor, "[");
    bool is_list = depth;
    while (depth && **cursor) {
        if (take(cursor, "["))
            depth++;
        else if (take(cursor, "]"))
            depth--;
        else if (!take_string(cursor) && **cursor)
            ++*cursor;
    }
    return is_list && !depth;
}

static bool take_size(char **cursor, int64_t *size, struct error *error)
{
    const char *start = *cursor;
    for (*size = 0; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        if (__builtin_mul_overflow(*size, 10, size) || __builtin_add_overflow(*size, **cursor - '0', size))
            return clt__error(error, CLT_IO_ERROR, "a size in the shape overflows");
    bool found = *cursor > start;
    take(cursor, "L"); /* from Python 2 */
    return found;
}

static bool take_shape(char **cursor, clt_dims *shape, struct error *error)
{
    if (!take(cursor, "("))
        return false;
    shape->count = 0;
    while (!take(cursor, ")")) {
        if (shape->count == CLT_MAX_RANK)
            return clt__error(error, CLT_UNSUPPORTED_ERROR, "the shape has more than %d axes", CLT_MAX_RANK);
        if (!take_size(cursor, &shape->at[shape->count++], error))
            return false;
        if (!take(cursor, ","))
            return take(cursor, ")");
    }
    return true;
}

/* One key and its value. Returns the key's bit, or 0. */
static unsigned take_item(char **cursor, struct file_entry *entry, struct error *error)
{
    const char *key = take_string(cursor);
    if (!key || !take(cursor, ":"))
        return 0;
    if (strcmp(key, "descr") == 0)
        return take_descr(cursor, entry) ? 1 : 0;
    if (strcmp(key, "shape") == 0)
        return take_shape(cursor, &entry->shape, error) ? 2 : 0;
    entry->column_major = take(cursor, "True");
    return strcmp(key, "fortran_order") == 0 && (entry->column_major || take(cursor, "False")) ? 4 : 0;
}

static bool parse_header(char *text, size_t length, struct file_entry *entry, struct error *error)
{
    char *cursor = text;
    unsigned seen = 0;
    bool valid = take(&cursor, "{");
    for (int i = 0; valid && i < 3; i++) {
        unsigned key = take_item(&cursor, entry, error);
        valid = key && !(seen & key) && (take(&cursor, ",") || i == 2);
        seen |= key;
    }
    if (valid && take(&cursor, "}") && take(&cursor, "") && cursor == text + length)
        return true;
    return clt__error(
        error, CLT_IO_ERROR,
        "the .npy header is not a dictionary of descr, fortran_order and shape (at its byte %td)",
        cursor - text);
}

/* ---- Reading and writing */

static bool truncated(struct error *error)
{
    return clt__error(error, CLT_IO_ERROR, "truncated in the .npy header");
}

bool clt__read_npy_header(stream_reader *read, void *stream, uint64_t size, struct file_entry *entry,
                          struct error *error)
{
    unsigned char start[MAGIC_SIZE + 2];
    if (size < sizeof start + 4)
        return truncated(error);
    if (!read(stream, start, sizeof start, error))
        return false;
    if (memcmp(start, NPY_MAGIC, MAGIC_SIZE) != 0)
        return clt__error(error, CLT_IO_ERROR, "is not an .npy file");
    int major = start[MAGIC_SIZE], minor = start[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0)
        return clt__error(error, CLT_UNSUPPORTED_ERROR, ".npy version %d.%d is not supported", major, minor);

    uint32_t length = 0;
    size_t length_size = major == 1 ? 2 : 4;
    if (!read(stream, &length, length_size, error))
        return false;
    if (length > LONGEST_HEADER)
        return clt__error(error, CLT_IO_ERROR,
                          "the .npy header of %" PRIu32 " bytes is past the limit of 1 MiB", length);
    entry->offset = sizeof start + length_size + length;
    if (entry->offset > size)
        return truncated(error);
    entry->bytes = size - entry->offset;

    char *text = calloc((size_t)length + 1, 1);
    if (!text)
        return clt__out_of_host_memory(error);
    bool parsed = read(stream, text, length, error) && parse_header(text, length, entry, error);
    free(text);
    return parsed && clt__check_entry_bytes(entry, error);
}

struct position {
    struct source source;
    uint64_t offset;
};

static bool read_next(void *stream, void *data, size_t size, struct error *error)
{
    struct position *position = stream;
    position->offset += size;
    return clt__read_source(position->source, data, size, position->offset - size, error);
}

bool clt__list_npy(struct clt_file *file, struct source source, struct error *error)
{
    struct file_entry entry = {.source = source};
    return clt__read_npy_header(read_next, &(struct position){source, 0}, source.size, &entry, error) &&
           clt__add_entry(file, "", &entry, error);
}

bool clt__make_npy_header(struct npy_header *header, const clt_tensor *x, struct error *error)
{
    char kind = clt__npy_kind(x->dtype);
    int size = clt__dtypes[x->dtype].size;
    if (!kind)
        return clt__error(error, CLT_TYPE_ERROR,
                          "NumPy has no %s: convert the tensor, or save it as safetensors",
                          clt_dtype_name(x->dtype));
    const size_t prefix = MAGIC_SIZE + 4;
    memset(header->bytes, ' ', sizeof header->bytes);
    size_t end = prefix + (size_t)snprintf(header->bytes + prefix, sizeof header->bytes - prefix,
                                           "{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }",
                                           size == 1 ? '|' : '<', kind, size, SHAPE_TEXT(x));
    header->size = (end / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT;
    header->bytes[end] = ' ';
    header->bytes[header->size - 1] = '\n';

    uint16_t length = (uint16_t)(header->size - prefix);
    memcpy(header->bytes, NPY_MAGIC "\1", MAGIC_SIZE + 2);
    memcpy(header->bytes + MAGIC_SIZE + 2, &length, sizeof length);
    return true;
}
