/* A growing string, and the distance between two names. */
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define LONGEST_COMPARED 255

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

static bool is_same_letter(char a, char b)
{
    return in_lower_case(a) == in_lower_case(b);
}

int clt__count_slips(const char *typed, size_t length, const char *name)
{
    size_t width = strnlen(name, LONGEST_COMPARED + 1);
    if (length > LONGEST_COMPARED || width > LONGEST_COMPARED)
        return INT_MAX;

    /* Row i holds the distances from i letters of `typed` to each start of `name`. A swap looks two back. */
    int rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = (int)j;
    for (size_t i = 1; i <= length; i++) {
        int *row = rows[i % 3], *last = rows[(i + 2) % 3], *before_last = rows[(i + 1) % 3];
        row[0] = (int)i;
        for (size_t j = 1; j <= width; j++) {
            int64_t slips = smaller(smaller(last[j], row[j - 1]) + 1,
                                    last[j - 1] + !is_same_letter(typed[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && is_same_letter(typed[i - 1], name[j - 2]) &&
                is_same_letter(typed[i - 2], name[j - 1]))
                slips = smaller(slips, before_last[j - 2] + 1);
            row[j] = (int)slips;
        }
    }
    return rows[length % 3][width];
}
