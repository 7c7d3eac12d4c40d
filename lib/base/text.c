/* A growing string. */
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct text *text, size_t extra)
{
    size_t needed = text->length + extra + 1;
    if (!text->failed && needed > text->capacity) {
        char *grown = realloc(text->data, 2 * needed);
        if (grown) {
            text->data = grown;
            text->capacity = 2 * needed;
        }
        text->failed = !grown;
    }
    return !text->failed;
}

void clt__vappend(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (reserve(text, length))
        text->length += (size_t)vsnprintf(text->data + text->length, length + 1, format, arguments);
}

void clt__append(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clt__vappend(text, format, arguments);
    va_end(arguments);
}

void clt__append_bytes(struct text *text, const char *bytes, size_t length)
{
    if (!length || !reserve(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void clt__text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
