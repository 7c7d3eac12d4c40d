/* Finds the sections of kernels/ that a program uses, and copies each under the macros of its instance. */
#include "codegen/library.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

#define HEADER "\n/// "
#define INCLUDE "\n#include \""
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A stretch of an embedded file. */
struct section {
    const struct embedded_file *file;
    const char *start, *end;
};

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
           (is_word(word, "ampere") && device->nvidia >= 80);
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

/* The section that serves best; its file is NULL if none does. */
static struct section find_section(const struct library *library, const char *function,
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

static bool check_memory(struct library *library)
{
    return !(library->source.failed || library->present.failed) || clt__out_of_host_memory(library->error);
}

bool clt__library_claim(struct library *library, const struct name *name)
{
    char entry[sizeof name->text + 2];
    (void)snprintf(entry, sizeof entry, "<%s>", name->text);
    if (library->present.data && strstr(library->present.data, entry))
        return false;
    clt__append_bytes(&library->present, entry, strlen(entry));
    return check_memory(library);
}

static struct name vector_name(const char *scalar, int width)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s%.0d", scalar, width > 1 ? width : 0);
    return name;
}

static struct name function_name(const char *function, struct instance instance)
{
    struct name name;
    bool cast = instance.from != CLT_AUTO;
    (void)snprintf(name.text, sizeof name.text, "%.40s%s%s_%sx%d", function, cast ? "_" : "",
                   cast ? clt__dtypes[instance.from].tag : "", clt__dtypes[instance.dtype].tag,
                   instance.width);
    return name;
}

static void define(struct library *library, const char *macro, const char *value)
{
    clt__append(&library->source, "#undef %.*s\n#define %s %s\n", (int)strcspn(macro, "("), macro, macro,
                value);
}

static void define_number(struct library *library, const char *macro, int value)
{
    clt__append(&library->source, "#undef %s\n#define %s %d\n", macro, macro, value);
}

static void define_cast(struct library *library, struct instance cast)
{
    define(library, "FROM", clt__library_type(library, cast.from, cast.width).text);
    define(library, "FROM_R", vector_name(clt__dtypes[cast.from].computed_as, cast.width).text);
    define(library, "REAL_PART(x)", has_kind(cast.from, KIND_COMPLEX) ? "(x).re" : "(x)");
    define(library, "CAST", function_name("cast", cast).text);
}

static void define_type(struct library *library, clt_dtype dtype, int width)
{
    static const char *const unsigned_lanes[] = {"uchar", "ushort", "uint", "ulong"};
    const struct dtype_info *type = &clt__dtypes[dtype];
    int lane_size = clt__dtypes[clt__dtypes[type->real].computed].size;
    const char *unsigned_lane = unsigned_lanes[log2_up(lane_size)];

    define_number(library, "WIDTH", width);
    define_number(library, "BITS", 8 * lane_size);
    define(library, "LANES_SUFFIX", vector_name("", width).text);
    define(library, "T", clt__library_type(library, dtype, width).text);
    define(library, "R", vector_name(type->computed_as, width).text);
    define(library, "E", type->computed_as);
    define(library, "I", vector_name(unsigned_lane + 1, width).text);
    define(library, "U", vector_name(unsigned_lane, width).text);
    define(library, "S", type->stored_as);

    /* These paste at once, since some compilers make macros of names such as sqrt. */
    clt__append(&library->source,
                "#undef FN\n#define FN(name) name##_%sx%d\n"
                "#undef REAL\n#define REAL(name) name##_%sx%d\n"
                "#undef OF\n#define OF(tag, name) name##_##tag##x%d\n",
                type->tag, width, clt__dtypes[type->real].tag, width, width);
}

/* The whole file; its `file` is NULL after recording that there is none. */
static struct section find_file(struct library *library, const char *name)
{
    for (const struct embedded_file *file = clt__kernel_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return (struct section){file, file->text, file->text + strlen(file->text)};
    clt__error(library->error, CLT_UNSUPPORTED_ERROR, "there is no kernel file %s", name);
    return (struct section){0};
}

/* Takes the text before the first #include line, or all of it, off the front of `rest`, and that line too.
 * `included` becomes the file that the line names; its `file` is NULL if there is none. */
static struct section split_at_include(struct library *library, struct section *rest,
                                       struct section *included)
{
    struct section before = *rest;
    const char *line = strstr(rest->start, INCLUDE);
    *included = (struct section){0};
    rest->start = rest->end;
    if (line && line < rest->end) {
        struct name name;
        const char *path = line + strlen(INCLUDE);
        (void)snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(path, "\""), path);
        *included = find_file(library, name.text);
        before.end = line;
        rest->start = path + strcspn(path, "\n");
    }
    return before;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the files in kernels/ nest */
static void copy_text(struct library *library, struct section rest)
{
    while (rest.start < rest.end) {
        struct section included, part = split_at_include(library, &rest, &included);
        int line = 1;
        for (const char *at = part.file->text; at < part.start; at++)
            line += *at == '\n';
        clt__append(&library->source, "#line %d \"%s\"\n%.*s\n", line, part.file->name,
                    (int)(part.end - part.start), part.start);
        copy_text(library, included);
    }
    check_memory(library);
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

static struct name add_function(struct library *library, const char *function, struct instance instance);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the calls in kernels/ nest */
static void add_mentioned(struct library *library, struct section rest, struct instance instance)
{
    bool whole_file = rest.file && rest.start == rest.file->text;
    while (rest.start < rest.end) {
        struct section included, part = split_at_include(library, &rest, &included);
        for (const char *at = part.start; (at += strcspn(at, LETTERS)) < part.end;) {
            struct instance used = {mentioned_type(&at, instance.dtype), CLT_AUTO, instance.width};
            if (used.dtype == CLT_AUTO)
                continue;
            struct name function = next_word(&at);
            if (!whole_file || find_section(library, function.text, used).file)
                add_function(library, function.text, used);
        }
        add_mentioned(library, included, instance);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_section(struct library *library, struct section section, struct instance instance)
{
    add_mentioned(library, section, instance);
    if (library->macros.dtype != instance.dtype || library->macros.width != instance.width)
        define_type(library, instance.dtype, instance.width);
    if (instance.from != CLT_AUTO)
        define_cast(library, instance);
    library->macros = instance;
    copy_text(library, section);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct name add_function(struct library *library, const char *function, struct instance instance)
{
    struct name name = function_name(function, instance);
    if (!clt__library_claim(library, &name))
        return name;
    struct section section = find_section(library, function, instance);
    if (section.file)
        add_section(library, section, instance);
    else
        clt__error(library->error, CLT_UNSUPPORTED_ERROR, "there is no kernel function %s for %s", function,
                   clt__dtypes[instance.dtype].name);
    return name;
}

void clt__library_start(struct library *library, const struct properties *device, struct error *error)
{
    *library = (struct library){.error = error, .device = *device};
    clt__append(&library->source,
                "#define HAS_FP64 %d\n#define HAS_FMA %d\n#define ON_CPU %d\n#define NVIDIA %d\n",
                device->fp64, device->fused_multiply_add, device->cpu, device->nvidia);
    copy_text(library, find_file(library, "prelude.cl"));
}

void clt__library_free(struct library *library)
{
    clt__text_free(&library->source);
    clt__text_free(&library->present);
}

struct name clt__library_type(struct library *library, clt_dtype dtype, int width)
{
    if (needs_fp64(dtype) && clt__library_claim(library, &(struct name){"fp64"}))
        clt__append(&library->source, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    struct name real = vector_name(clt__dtypes[dtype].computed_as, width), name = real;
    if (has_kind(dtype, KIND_COMPLEX)) {
        (void)snprintf(name.text, sizeof name.text, "%sx%d", clt__dtypes[dtype].tag, width);
        if (clt__library_claim(library, &name))
            clt__append(&library->source, "typedef struct { %s re, im; } %s;\n", real.text, name.text);
    }
    check_memory(library);
    return name;
}

struct name clt__library_function(struct library *library, const char *function, clt_dtype dtype, int width)
{
    return add_function(library, function, (struct instance){dtype, CLT_AUTO, width});
}

struct name clt__library_cast(struct library *library, clt_dtype from, clt_dtype to, int width)
{
    return add_function(library, "cast", (struct instance){to, from, width});
}

void clt__library_file(struct library *library, const char *file, clt_dtype dtype, int width)
{
    add_section(library, find_file(library, file), (struct instance){dtype, CLT_AUTO, width});
}
