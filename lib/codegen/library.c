/* Copies each section of kernels/ that a program uses, under the macros of its instance. */
#include "codegen/library.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "codegen/sections.h"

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

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the files in kernels/ nest */
static void copy_text(struct library *library, struct section rest)
{
    while (rest.start < rest.end) {
        struct section included, part = clt__split_at_include(library, &rest, &included);
        int line = 1;
        for (const char *at = part.file->text; at < part.start; at++)
            line += *at == '\n';
        clt__append(&library->source, "#line %d \"%s\"\n%.*s\n", line, part.file->name,
                    (int)(part.end - part.start), part.start);
        copy_text(library, included);
    }
    check_memory(library);
}

static struct name add_function(struct library *library, const char *function, struct instance instance);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the calls in kernels/ nest */
static void add_mentioned(struct library *library, struct section rest, struct instance instance)
{
    bool whole_file = rest.file && rest.start == rest.file->text;
    while (rest.start < rest.end) {
        struct section included, part = clt__split_at_include(library, &rest, &included);
        struct instance used = {.from = CLT_AUTO, .width = instance.width};
        for (struct name function; clt__next_mention(&part, instance.dtype, &used.dtype, &function);)
            if (!whole_file || clt__find_section(library, function.text, used).file)
                add_function(library, function.text, used);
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
    struct section section = clt__find_section(library, function, instance);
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
    if (device->few_registers)
        clt__append(&library->source, "#define FEW_REGISTERS 1\n");
    if (device->subgroups)
        clt__append(&library->source, "#define SUBGROUPS 1\n");
    copy_text(library, clt__find_file(library, "prelude.cl"));
    if (device->largest_launch)
        copy_text(library, clt__find_file(library, "pieces.cl"));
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
            clt__append(&library->source, "typedef COMPLEX_%s(%s, %s, %d) %s;\n",
                        2 * width <= 16 ? "OF" : "STRUCT", real.text,
                        vector_name(clt__dtypes[dtype].computed_as, 1).text, 2 * width, name.text);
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
    add_section(library, clt__find_file(library, file), (struct instance){dtype, CLT_AUTO, width});
}
