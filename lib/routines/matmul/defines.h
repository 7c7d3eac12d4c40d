/* A product kernel's macros. They are written out for each launch, where printf would take microseconds. */
#ifndef CLT_ROUTINES_MATMUL_DEFINES_H
#define CLT_ROUTINES_MATMUL_DEFINES_H

#include <string.h>

struct defines {
    size_t length;
    char text[768];
};

static inline void add_text(struct defines *defines, const char *text)
{
    size_t length = strnlen(text, sizeof defines->text - 1 - defines->length);
    memcpy(defines->text + defines->length, text, length);
    defines->length += length;
    defines->text[defines->length] = 0;
}

static inline void start_defines(struct defines *defines, const char *lines)
{
    defines->length = 0;
    add_text(defines, lines);
}

static inline void define_text(struct defines *defines, const char *name, const char *value)
{
    const char *words[] = {"#define ", name, " ", value, "\n"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        add_text(defines, words[i]);
}

static inline void define_digit(struct defines *defines, const char *name, int digit)
{
    define_text(defines, name, (char[]){(char)('0' + digit), 0});
}

#endif
