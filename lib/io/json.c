/* The JSON of safetensors headers and of indices. */
#include "io/json.h"

#include <inttypes.h>
#include <stdlib.h>

#define LONGEST_JSON 100000000

/* As in Java's modified UTF-8. No true UTF-8 has these bytes. */
#define HIDDEN_NUL "\xc0\x80"

bool clt__check_json_size(uint64_t size, const char *what, struct error *error)
{
    return size <= LONGEST_JSON ||
           clt__error(error, CLT_IO_ERROR, "the %s of %" PRIu64 " bytes is past the limit of 100 MB", what,
                      size);
}

static json_t *parse(const char *text, size_t size, const char *what, struct error *error)
{
    json_error_t failure;
    int mark = (int)byte_order_mark_size(text);
    json_t *root =
        json_loadb(text + mark, size - (size_t)mark, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);
    if (!root && json_error_code(&failure) == json_error_null_byte_in_key)
        clt__error(error, CLT_IO_ERROR, "a name or a key in the %s holds \\u0000, at its byte %d", what,
                   mark + failure.position);
    else if (!root)
        clt__error(error, CLT_IO_ERROR, "the %s is not valid JSON: %s, at its byte %d", what, failure.text,
                   mark + failure.position);
    return root;
}

json_t *clt__read_json(struct source source, uint64_t offset, uint64_t size, const char *what,
                       struct error *error)
{
    if (!clt__check_json_size(size, what, error))
        return NULL;
    if (offset + size > source.size) {
        clt__error(error, CLT_IO_ERROR, "truncated in the %s", what);
        return NULL;
    }
    json_t *root = NULL;
    char *text = calloc(size + 1, 1);
    if (!text)
        clt__out_of_host_memory(error);
    else if (clt__read_source(source, text, size, offset, error))
        root = parse(text, size, what, error);
    free(text);
    return root;
}

char *clt__json_text(const json_t *json, size_t flags)
{
    size_t size = json_dumpb(json, NULL, 0, flags);
    char *text = size ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(json, text, size, flags) == size)
        return text;
    free(text);
    return NULL;
}

json_t *clt__hide_nuls(const json_t *string)
{
    const char *text = json_string_value(string);
    size_t length = json_string_length(string);
    char *hidden = malloc(2 * length + 1), *end = hidden;
    if (!hidden)
        return NULL;
    for (size_t i = 0; i < length; i++)
        end = text[i] ? mempcpy(end, text + i, 1) : stpcpy(end, HIDDEN_NUL);
    json_t *result = json_stringn_nocheck(hidden, (size_t)(end - hidden));
    free(hidden);
    return result;
}

json_t *clt__reveal_nuls(const char *text)
{
    char *revealed = strdup(text);
    if (!revealed)
        return NULL;
    size_t length = 0;
    for (; *text; text++) {
        bool hidden = strncmp(text, HIDDEN_NUL, 2) == 0;
        revealed[length++] = (char)(hidden ? 0 : *text);
        text += hidden;
    }
    json_t *result = json_stringn(revealed, length);
    free(revealed);
    return result;
}
