/* A compiler's messages in the caller's line numbers. */
#include "codegen/build_log.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

struct place {
    const char *file;
    size_t file_length;
    unsigned long line;
};

/* The place of the line that follows `at`, which starts the line at `place`. */
static struct place after_line(const char *at, struct place place)
{
    place.line++;
    at += strspn(at, BLANKS);
    if (*at != '#')
        return place;
    at += 1 + strspn(at + 1, BLANKS);
    if (strncmp(at, "line", strlen("line")) != 0)
        return place;
    char *rest;
    place.line = strtoul(at + strlen("line"), &rest, 10);
    rest += strspn(rest, BLANKS);
    return *rest == '"' ? (struct place){rest + 1, strcspn(rest + 1, "\"\n"), place.line} : place;
}

/* A place in the compiler's own headers stays, and so does one in a file that a #line has named. */
static struct place presumed_place(const char *source, struct place given)
{
    bool is_header = given.file_length > 2 && memcmp(given.file + given.file_length - 2, ".h", 2) == 0;
    if (is_header || strncmp(given.file, "<built-in>", given.file_length) == 0)
        return given;
    struct place place = {given.file, given.file_length, 1}, found = given;
    for (unsigned long line = 1; source; line++) {
        found = line == given.line ? place : found;
        place = after_line(source, place);
        if (place.file != given.file && place.file_length == given.file_length &&
            memcmp(place.file, given.file, given.file_length) == 0)
            return given;
        const char *end = strchr(source, '\n');
        source = end ? end + 1 : NULL;
    }
    return found;
}

void clt__append_build_log(struct text *text, const char *log, const char *source)
{
    while (*log) {
        /* "file:line:column: message" */
        size_t length = strcspn(log, ": \n"),
               digits = log[length] == ':' ? strspn(log + length + 1, "0123456789") : 0;
        if (length && digits && log[length + 1 + digits] == ':') {
            struct place place =
                presumed_place(source, (struct place){log, length, strtoul(log + length + 1, NULL, 10)});
            clt__append(text, "%.*s:%lu", (int)place.file_length, place.file, place.line);
            log += length + 1 + digits;
        }
        length = strcspn(log, "\n");
        length += log[length] == '\n';
        clt__append_bytes(text, log, length);
        log += length;
    }
}
