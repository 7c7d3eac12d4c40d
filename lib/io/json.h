/* The JSON of safetensors headers and of indices. Messages give only the cause. */
#ifndef CLT_IO_JSON_H
#define CLT_IO_JSON_H

#include <jansson.h>
#include <string.h>

#include "io/source.h"

/* Windows' editors start UTF-8 with one. */
static inline size_t byte_order_mark_size(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* NULL unless `json` is a string with no NUL in it. */
static inline const char *name_in(const json_t *json)
{
    const char *text = json_string_value(json);
    return text && strlen(text) == json_string_length(json) ? text : NULL;
}

/* `what` names the JSON in a message. */
bool clt__check_json_size(uint64_t size, const char *what, struct error *error);

/* Parses JSON that holds an object. The caller releases it. */
json_t *clt__read_json(struct source source, uint64_t offset, uint64_t size, const char *what,
                       struct error *error);

/* As json_dumps, which leaves out part of a key that it has no memory for. */
char *clt__json_text(const json_t *json, size_t flags);

/* A value of the metadata may hold U+0000, which callers see as the bytes C0 80. These give a new string in
 * the callers' form, and in the file's. NULL if memory runs out, or if `text` is not UTF-8. */
json_t *clt__hide_nuls(const json_t *string);
json_t *clt__reveal_nuls(const char *text);

#endif
