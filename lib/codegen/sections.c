/* Reading the sources in kernels/. */
#include "codegen/sections.h"

#include <stdio.h>
#include <string.h>

#define HEADER "\n/// "
#define INCLUDE "\n#include \""
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct {
    const char *word;
    unsigned kinds;
} kind_words[] = {{"any", KIND_ANY},           {"bool", KIND_BOOL},   {"signed", KIND_SIGNED},
                  {"unsigned", KIND_UNSIGNED}, {"float", KIND_FLOAT}, {"complex", KIND_COMPLEX}};

/* The word at `*cursor`, which moves past it. Empty at anything but a word or a space. */
static struct name next_word(const char **cursor)
{
    struct name word = {{0}};
    *cursor += strspn(*cursor, " ");
    size_t length = strspn(*cursor, LETTERS);
    memcpy(word.text, *cursor, length < sizeof word.text ? length : sizeof word.text - 1);
    *cursor += length;
    return word;
}

static bool is_word(const struct name *word, const char *text)
{
    return strcmp(word->text, text) == 0;
}

static bool names_type(const struct name *word, clt_dtype dtype)
{
    for (int i = 0; i < COUNT_OF(kind_words); i++)
        if (is_word(word, kind_words[i].word))
            return has_kind(dtype, kind_words[i].kinds);
    return is_word(word, clt__dtypes[dtype].tag) ||
           (is_word(word, "single") && clt__dtypes[dtype].computed == CLT_F32);
}

static bool names_device(const struct name *word, const struct properties *device)
{
    return (is_word(word, "cpu") && device->cpu) || (is_word(word, "nvidia") && device->nvidia) ||
           (is_word(word, "ampere") && has_ampere_instructions(device));
}

enum fit {
    FITS_NOT,
    FITS_ANY_DEVICE,
    FITS_THIS_DEVICE
};

/* How well a header serves an instance. `list` is what follows its colon. */
static enum fit fit_of(const struct library *library, const char *list, struct instance instance)
{
    bool type_fits = false, source_fits = instance.from == CLT_AUTO, in_sources = false;
    enum fit fit = FITS_ANY_DEVICE;
    for (struct name word = next_word(&list); word.text[0]; word = next_word(&list)) {
        if (is_word(&word, "on")) {
            word = next_word(&list);
            fit = names_device(&word, &library->device) ? FITS_THIS_DEVICE : FITS_NOT;
        } else if (is_word(&word, "from")) {
            in_sources = true;
        } else if (in_sources) {
            source_fits = source_fits || names_type(&word, instance.from);
        } else {
            type_fits = type_fits || names_type(&word, instance.dtype);
        }
    }
    return type_fits && source_fits ? fit : FITS_NOT;
}

struct section clt__find_section(const struct library *library, const char *function,
                                 struct instance instance)
{
    char header[sizeof(struct name) + sizeof HEADER + 1];
    (void)snprintf(header, sizeof header, HEADER "%s:", function);
    struct section best = {0};
    enum fit best_fit = FITS_NOT;
    for (const struct embedded_file *file = clt__kernel_files; file->name; file++) {
        for (const char *at = strstr(file->text, header); at; at = strstr(at + 1, header)) {
            enum fit fit = fit_of(library, at + strlen(header), instance);
            if (fit > best_fit) {
                const char *next = strstr(at + 1, HEADER);
                best = (struct section){file, at + 1, next ? next : at + strlen(at)};
                best_fit = fit;
            }
        }
    }
    return best;
}

struct section clt__find_file(struct library *library, const char *name)
{
    for (const struct embedded_file *file = clt__kernel_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return (struct section){file, file->text, file->text + strlen(file->text)};
    clt__error(library->error, CLT_UNSUPPORTED_ERROR, "there is no kernel file %s", name);
    return (struct section){0};
}

struct section clt__split_at_include(struct library *library, struct section *rest, struct section *included)
{
    struct section before = *rest;
    const char *line = strstr(rest->start, INCLUDE);
    *included = (struct section){0};
    rest->start = rest->end;
    if (line && line < rest->end) {
        struct name name;
        const char *path = line + strlen(INCLUDE);
        (void)snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(path, "\""), path);
        *included = clt__find_file(library, name.text);
        before.end = line;
        rest->start = path + strcspn(path, "\n");
    }
    return before;
}

static clt_dtype tagged_type(const struct name *tag)
{
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (is_word(tag, clt__dtypes[dtype].tag))
            return (clt_dtype)dtype;
    return CLT_AUTO;
}

/* Reads the word at `*cursor`. If it starts FN(name), REAL(name) or OF(tag, name), reads up to the name too,
 * and returns the type that is meant. Otherwise returns CLT_AUTO. */
static clt_dtype mentioned_type(const char **cursor, clt_dtype own)
{
    struct name macro = next_word(cursor);
    bool other = is_word(&macro, "OF"), real = is_word(&macro, "REAL");
    if (**cursor != '(' || !(other || real || is_word(&macro, "FN")))
        return CLT_AUTO;
    ++*cursor;
    if (!other)
        return real ? clt__dtypes[own].real : own;
    struct name tag = next_word(cursor);
    *cursor += **cursor == ',';
    return tagged_type(&tag);
}

bool clt__next_mention(struct section *rest, clt_dtype own, clt_dtype *dtype, struct name *function)
{
    while ((rest->start += strcspn(rest->start, LETTERS)) < rest->end) {
        *dtype = mentioned_type(&rest->start, own);
        if (*dtype != CLT_AUTO) {
            *function = next_word(&rest->start);
            return true;
        }
    }
    return false;
}
