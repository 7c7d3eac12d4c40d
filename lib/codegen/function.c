/* A caller's elementwise function as OpenCL C.
 *
 * The caller's code goes to the very start of a program, where the library has defined no name that it might
 * use. A wrapper calls it for each lane of a vector. */
#include "codegen/function.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static clt_dtype resolved(const struct declaration *declaration, clt_dtype generic)
{
    return declaration->dtype == CLT_AUTO ? generic : declaration->dtype;
}

void clt__specialise(struct function *function, const struct clt_function *definition, clt_dtype generic)
{
    *function = (struct function){.cost = definition->cost,
                                  .arity = definition->arity,
                                  .result = resolved(&definition->result, generic)};
    memcpy(function->name, definition->result.name, sizeof function->name);
    for (int i = 0; i < definition->arity; i++)
        function->parameters[i] = resolved(&definition->parameters[i], generic);
    (void)snprintf(function->symbol, sizeof function->symbol, "own_%016" PRIx64 "%016" PRIx64 "_%s",
                   definition->hash[0], definition->hash[1],
                   definition->generic ? clt__dtypes[generic].tag : "all");
}

void clt__write_function(struct text *text, const struct function *function,
                         const struct clt_function *definition, clt_dtype generic, bool fp64)
{
    clt__append(text, "#pragma OPENCL FP_CONTRACT OFF\n%s#line 1 \"the signature of %s\"\n",
                fp64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", function->name);
    clt__append(text, "static inline __attribute__((always_inline)) %s %s(",
                clt__spell_type(function->result), function->symbol);
    for (int i = 0; i < function->arity; i++)
        clt__append(text, "%s%s %s", i ? ", " : "", clt__spell_type(function->parameters[i]),
                    definition->parameters[i].name);
    clt__append(text, ") {");
    if (definition->generic)
        clt__append(text, " typedef %s T;", clt__spell_type(generic));

    /* What follows the code shares its last line, which an error at its end then names; but not a comment. */
    clt__append(text, "%s\n#line 1 \"%s\"\n%s%s%s }\n", definition->statements ? "" : " return (",
                function->name, definition->code, strstr(definition->code, "//") ? "\n" : "",
                definition->statements ? " return 0;" : ");");
}

void clt__write_trial(struct text *text, const struct function *function)
{
    clt__append(text,
                "#line 1 \"generated\"\nkernel void trial(global ulong2 *data) { *(global %s *)data = %s(",
                clt__spell_type(function->result), function->symbol);
    for (int i = 0; i < function->arity; i++)
        clt__append(text, "%s*(global %s *)(data + %d)", i ? ", " : "",
                    clt__spell_type(function->parameters[i]), i);
    clt__append(text, "); }\n");
}

/* Declares `name_re`, and `name_im` for a complex type, whose lanes can be indexed. */
static void declare_lanes(struct library *library, struct text *text, const char *name, clt_dtype dtype,
                          int width, bool from_parameter)
{
    bool complex = has_kind(dtype, KIND_COMPLEX);
    for (int part = 0; part <= complex; part++) {
        const char *member = part ? "im" : "re";
        clt__append(text, "    union { %s all; %s lane[%d]; } %s_%s",
                    clt__library_type(library, clt__dtypes[dtype].real, width).text,
                    clt__dtypes[dtype].computed_as, width, name, member);
        if (from_parameter)
            clt__append(text, " = {%s%s%s}", name, complex ? "." : "", complex ? member : "");
        clt__append(text, ";\n");
    }
}

static void write_lane_loop(struct text *text, const struct function *function, int width)
{
    clt__append(text, "    #pragma unroll\n    for (int i = 0; i < %d; i++) {\n        const %s one = %s(",
                width, clt__spell_type(function->result), function->symbol);
    for (int i = 0; i < function->arity; i++) {
        clt__append(text, i ? ", " : "");
        if (has_kind(function->parameters[i], KIND_COMPLEX))
            clt__append(text, "(%s)(a%d_re.lane[i], a%d_im.lane[i])",
                        clt__spell_type(function->parameters[i]), i, i);
        else
            clt__append(text, "a%d_re.lane[i]", i);
    }
    clt__append(text, ");\n        %s\n    }\n",
                has_kind(function->result, KIND_COMPLEX) ? "r_re.lane[i] = one.x, r_im.lane[i] = one.y;"
                                                         : "r_re.lane[i] = one;");
}

static void write_wrapper(struct library *library, struct text *text, const char *name,
                          const struct function *function, int width)
{
    struct name result = clt__library_type(library, function->result, width);
    clt__append(text, "#line 1 \"generated\"\nINLINE %s %s(", result.text, name);
    for (int i = 0; i < function->arity; i++)
        clt__append(text, "%s%s a%d", i ? ", " : "",
                    clt__library_type(library, function->parameters[i], width).text, i);
    clt__append(text, ")\n{\n");
    for (int i = 0; i < function->arity; i++)
        declare_lanes(library, text, (char[]){'a', (char)('0' + i), '\0'}, function->parameters[i], width,
                      true);
    declare_lanes(library, text, "r", function->result, width, false);
    write_lane_loop(text, function, width);
    if (has_kind(function->result, KIND_COMPLEX))
        clt__append(text, "    return (%s){r_re.all, r_im.all};\n}\n", result.text);
    else
        clt__append(text, "    return r_re.all;\n}\n");
}

/* Appends `tail` to `head`, and frees it. */
static void join(struct text *head, struct text *tail)
{
    clt__append_bytes(head, tail->data, tail->length);
    head->failed |= tail->failed;
    clt__text_free(tail);
}

struct name clt__library_custom(struct library *library, const struct function *function, int width)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s", function->symbol);
    if (clt__library_claim(library, &name)) {
        struct text rest = library->source;
        library->source = (struct text){0};
        clt__append(&library->source, "%s", function->text);
        join(&library->source, &rest);
    }
    (void)snprintf(name.text, sizeof name.text, "%sx%d", function->symbol, width);
    if (clt__library_claim(library, &name)) {
        /* Apart, since naming a type may add to the source. */
        struct text wrapper = {0};
        write_wrapper(library, &wrapper, name.text, function, width);
        join(&library->source, &wrapper);
    }
    return name;
}
