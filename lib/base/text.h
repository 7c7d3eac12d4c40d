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

/* How many letters must be added, dropped, changed or swapped with a neighbour to turn the first `length`
 * bytes of `typed` into `name`, whatever their case. INT_MAX if either has more than 255. */
int clt__count_slips(const char *typed, size_t length, const char *name);

/* As tolower, in any locale. */
static inline int in_lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

#endif
