/* A growing string. Start from {0}. After a failed allocation appends do nothing and `failed` is set. */
#ifndef CLT_BASE_TEXT_H
#define CLT_BASE_TEXT_H

#include "base/error.h"

struct text {
    char *data; /* NUL-terminated once anything is appended */
    size_t length, capacity;
    bool failed;
};

void clt__append(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void clt__vappend(struct text *text, const char *format, va_list arguments);
void clt__append_bytes(struct text *text, const char *bytes, size_t length);
void clt__text_free(struct text *text);

/* As tolower, in any locale. */
static inline int in_lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

#endif
