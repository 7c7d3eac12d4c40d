/* Names, reads and writes tuning files. Nothing here depends on the locale. */
#include "base/tuning_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/descriptor.h"

/* Raise it when a parameter or a choice changes its meaning. */
#define FORMAT_VERSION "1"

#define BLANKS " \t\r"
#define LARGEST_FILE 8192
#define NAME_LETTERS 40
#define HEADINGS 6

/* The lines that a file starts with. The version is first, since it decides what the others mean. */
struct heading {
    struct {
        const char *name;
        char value[256];
    } lines[HEADINGS];
};

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

/* A driver may pad its texts, or break a line in one. */
static struct heading heading_of(const struct tuning_owner *owner)
{
    const char *const lines[HEADINGS][2] = {{"version", FORMAT_VERSION},
                                            {"platform", owner->platform},
                                            {"device", owner->device},
                                            {"driver", owner->driver},
                                            {"schedule", owner->gpu_schedule ? "gpu" : "cpu"},
                                            {"portable", owner->portable ? "1" : "0"}};
    struct heading heading;
    for (int i = 0; i < HEADINGS; i++) {
        char plain[sizeof heading.lines[i].value];
        snprintf(plain, sizeof plain, "%s", lines[i][1]);
        for (char *at = plain; *at; at++)
            *at = (unsigned char)*at < ' ' ? ' ' : *at;
        heading.lines[i].name = lines[i][0];
        snprintf(heading.lines[i].value, sizeof plain, "%s", trimmed(plain));
    }
    return heading;
}

struct tuning_path clt__tuning_path(const char *directory, const struct tuning_owner *owner)
{
    struct heading heading = heading_of(owner);
    uint64_t hash = 0;
    for (int i = 1; i < HEADINGS; i++)
        hash = XXH3_64bits_withSeed(heading.lines[i].value, strlen(heading.lines[i].value), hash);

    char name[NAME_LETTERS + 2] = "";
    int length = 0;
    for (const char *at = owner->device; *at && length < NAME_LETTERS; at++) {
        int letter = in_lower_case(*at);
        if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9'))
            name[length++] = (char)letter;
        else if (length && name[length - 1] != '-')
            name[length++] = '-';
    }
    if (length && name[length - 1] != '-')
        name[length] = '-';

    struct tuning_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s%08" PRIx32 ".tuning", directory, name, (uint32_t)hash) >=
        (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

void clt__write_tuning(struct text *text, const struct tuning_owner *owner, const struct tuning *tuning)
{
    struct heading heading = heading_of(owner);
    clt__append(text,
                "# Written by `cltensor tune`. A parameter that is not listed has the library's value.\n");
    for (int i = 0; i < HEADINGS; i++)
        clt__append(text, "%s = %s\n", heading.lines[i].name, heading.lines[i].value);
    clt__append(text, "\n");
    for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++)
        if (tuned(tuning, id) != clt__tunables[id].own)
            clt__append(text, "%s = %s\n", clt__tunables[id].name,
                        clt__choice_text(id, tuning->values[id]).text);
    clt__append(text, "end\n");
}

struct reader {
    char *rest;
    int line;
    const char *name, *value; /* of that line. Without a "=", the value is empty */
    struct error *flaw;
};

/* Skips blank lines and comments. */
static bool next_line(struct reader *reader)
{
    while (reader->rest) {
        char *line = trimmed(strsep(&reader->rest, "\n"));
        reader->line++;
        if (*line && *line != '#') {
            reader->name = trimmed(strsep(&line, "="));
            reader->value = line ? trimmed(line) : "";
            return true;
        }
    }
    return false;
}

static bool read_heading(struct reader *reader, const struct tuning_owner *owner)
{
    struct heading heading = heading_of(owner);
    for (int i = 0; i < HEADINGS; i++) {
        if (!next_line(reader) || strcmp(reader->name, heading.lines[i].name) != 0)
            return clt__error(reader->flaw, CLT_IO_ERROR, "line %d should give the %s", reader->line,
                              heading.lines[i].name);
        if (strcmp(reader->value, heading.lines[i].value) != 0)
            return clt__error(reader->flaw, CLT_IO_ERROR, "its %s is not \"%s\"", heading.lines[i].name,
                              heading.lines[i].value);
    }
    return true;
}

static bool read_value(struct reader *reader, enum tunable_id id, const struct properties *device, int *value)
{
    const struct tunable *tunable = &clt__tunables[id];
    const int *choice = tunable->choices;
    while (*choice && strcmp(reader->value, clt__choice_text(id, *choice).text) != 0)
        choice++;
    if (!*choice && strcmp(reader->value, "auto") != 0)
        return clt__error(reader->flaw, CLT_IO_ERROR, "line %d gives %s a value that the kernels cannot take",
                          reader->line, tunable->name);
    if (*choice && !clt__choice_fits(id, *choice, device))
        return clt__error(reader->flaw, CLT_IO_ERROR, "line %d gives %s a value that the device cannot take",
                          reader->line, tunable->name);
    *value = *choice;
    return true;
}

static bool read_parameters(struct reader *reader, const struct properties *device, struct tuning *tuning)
{
    bool given[TUNABLE_COUNT] = {false};
    while (next_line(reader)) {
        if (strcmp(reader->name, "end") == 0)
            return !next_line(reader) ||
                   clt__error(reader->flaw, CLT_IO_ERROR, "line %d comes after the end", reader->line);
        enum tunable_id id = 0;
        while (id < TUNABLE_COUNT && strcmp(reader->name, clt__tunables[id].name) != 0)
            id++;
        if (id == TUNABLE_COUNT || given[id])
            return clt__error(reader->flaw, CLT_IO_ERROR, "line %d %s", reader->line,
                              id == TUNABLE_COUNT ? "names no parameter" : "repeats a parameter");
        given[id] = true;
        if (!read_value(reader, id, device, &tuning->values[id]))
            return false;
    }
    return clt__error(reader->flaw, CLT_IO_ERROR, "it lacks its last line, \"end\"");
}

static bool read_text(int file, char *text, struct error *flaw)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return clt__error(flaw, CLT_IO_ERROR, "it cannot be read: %m");
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return clt__error(flaw, CLT_IO_ERROR, "it is not a plain file of at most %d bytes", LARGEST_FILE);
    if (!clt__read_at(file, text, (size_t)status.st_size, 0))
        return clt__error(flaw, CLT_IO_ERROR, "it cannot be read: %m");
    text[status.st_size] = '\0';
    return strlen(text) == (size_t)status.st_size || clt__error(flaw, CLT_IO_ERROR, "it is not text");
}

bool clt__read_tuning(const char *path, const struct tuning_owner *owner, const struct properties *device,
                      struct tuning *tuning, struct error *flaw)
{
    *tuning = (struct tuning){0};
    /* The open must not wait on a pipe. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return false;
    char text[LARGEST_FILE + 1];
    struct reader reader = {.rest = text, .flaw = flaw};
    struct tuning found = {0};
    bool holds = read_text(file, text, flaw) && read_heading(&reader, owner) &&
                 read_parameters(&reader, device, &found);
    if (file >= 0)
        close(file);
    if (holds)
        *tuning = found;
    return holds;
}
