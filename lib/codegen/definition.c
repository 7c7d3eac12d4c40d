/* Reading the caller's OpenCL C. */
#include "codegen/definition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define LONGEST_TEXT ((size_t)16 << 20)

/* Guesses, on the scale of graph/elementwise.def. */
enum {
    DIVISION_COST = 8,
    CALL_COST = 15,
    LOOP_COST = 200,
    GREATEST_COST = 1000
};

/* A word, a quotation or any other character. Empty at the end of the text. */
struct token {
    const char *start;
    size_t length;
};

static const char *skip_space_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            return at;
        const char *closer = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

static struct token next_token(const char **cursor)
{
    const char *start = skip_space_and_comments(*cursor), *end = start + strspn(start, WORD_CHARACTERS);
    if (*start == '"' || *start == '\'') {
        for (end++; *end && *end != *start && *end != '\n'; end++)
            end += *end == '\\' && end[1];
    }
    if (*end && (end == start || *start == '"' || *start == '\''))
        end++;
    *cursor = end;
    return (struct token){start, (size_t)(end - start)};
}

static bool is_token(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

static bool is_name(struct token token)
{
    return token.length && strchr(WORD_CHARACTERS, *token.start) && !strchr(DIGITS, *token.start);
}

const char *clt__spell_type(clt_dtype dtype)
{
    if (has_kind(dtype, KIND_COMPLEX))
        return dtype == CLT_C64 ? "float2" : "double2";
    return dtype == CLT_BOOL ? "bool" : clt__dtypes[dtype].computed_as;
}

struct number_type clt__number_type(const char *name, size_t length)
{
    static const char *const widths[17] = {[1] = "", [2] = "2", [3] = "3", [4] = "4", [8] = "8", [16] = "16"};
    for (clt_dtype dtype = CLT_I8; dtype <= CLT_F64; dtype++) {
        const char *lane = dtype == CLT_F16 ? "half" : clt__dtypes[dtype].stored_as;
        size_t stem = strlen(lane);
        if (length < stem || memcmp(name, lane, stem) != 0)
            continue;
        for (int lanes = 1; lanes < COUNT_OF(widths); lanes++)
            if (widths[lanes] && is_token((struct token){name + stem, length - stem}, widths[lanes]))
                return (struct number_type){dtype, lanes};
    }
    return (struct number_type){CLT_AUTO, 0};
}

static bool expected(struct error *error, const char *what, struct token found)
{
    if (!found.length)
        return clt__error(error, CLT_VALUE_ERROR, "the signature ends where %s should be", what);
    return clt__error(error, CLT_VALUE_ERROR, "the signature has \"%.*s\" where %s should be",
                      (int)smaller((int64_t)found.length, 100), found.start, what);
}

static bool read_declaration(const char **cursor, struct declaration *declaration, struct error *error)
{
    struct token type = next_token(cursor);
    if (is_token(type, "const"))
        type = next_token(cursor);
    declaration->dtype = CLT_AUTO;
    for (clt_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (!is_half(dtype) && is_token(type, clt__spell_type(dtype)))
            declaration->dtype = dtype;
    if (declaration->dtype == CLT_AUTO && !is_token(type, "T"))
        return expected(error,
                        "a type (T, bool, char, uchar, short, ushort, int, uint, long, ulong, float, double, "
                        "float2 or double2)",
                        type);
    struct token name = next_token(cursor);
    if (!is_name(name) || name.length > LONGEST_FUNCTION_NAME)
        return expected(error, is_name(name) ? "a name of at most 47 characters" : "a name", name);
    memcpy(declaration->name, name.start, name.length);
    return true;
}

static bool read_signature(struct clt_function *function, const char *cursor, struct error *error)
{
    if (!read_declaration(&cursor, &function->result, error))
        return false;
    struct token token = next_token(&cursor);
    if (!is_token(token, "("))
        return expected(error, "\"(\"", token);
    do {
        if (function->arity == MAX_ARITY)
            return clt__error(error, CLT_UNSUPPORTED_ERROR, "a function has at most %d parameters",
                              MAX_ARITY);
        struct declaration *parameter = &function->parameters[function->arity++];
        if (!read_declaration(&cursor, parameter, error))
            return false;
        function->generic |= parameter->dtype == CLT_AUTO;
        token = next_token(&cursor);
    } while (is_token(token, ","));
    if (!is_token(token, ")"))
        return expected(error, "\",\" or \")\"", token);
    token = next_token(&cursor);
    if (token.length)
        return expected(error, "its end", token);
    return function->generic || function->result.dtype != CLT_AUTO ||
           clt__error(error, CLT_VALUE_ERROR, "the result is of type T, so a parameter must be too");
}

static int line_of(const char *text, const char *at)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* No cache key would cover an included file. A function's macros would reach the code that it fuses with. */
static bool check_text(const char *text, bool has_neighbours, struct error *error)
{
    if (strlen(text) > LONGEST_TEXT)
        return clt__error(error, CLT_UNSUPPORTED_ERROR, "the text is longer than 16 MiB");
    const char *cursor = text;
    for (struct token token, previous = {"", 0}; (token = next_token(&cursor)).length; previous = token) {
        bool macro = is_token(token, "define") || is_token(token, "undef");
        if (is_token(previous, "#") && (is_token(token, "include") || (macro && has_neighbours)))
            return clt__error(error, CLT_UNSUPPORTED_ERROR, "line %d has #%.*s, %s",
                              line_of(text, token.start), (int)token.length, token.start,
                              macro ? "which would affect the operations that the function fuses with"
                                    : "and the cache would miss changes to that file; pass its text along");
    }
    return true;
}

static int cost_of_token(struct token token, struct token previous)
{
    if (is_token(token, "for") || is_token(token, "while"))
        return LOOP_COST;
    if (is_token(token, "("))
        return is_name(previous) && !is_token(previous, "if") && !is_token(previous, "return") ? CALL_COST
                                                                                               : 0;
    return strchr("/%", *token.start) ? DIVISION_COST : strchr("+-*&|^<>?", *token.start) != NULL;
}

/* Code that closed the function's brace could declare names that clash with those of another function. */
static bool survey_code(struct clt_function *function, struct error *error)
{
    const char *cursor = function->code;
    function->statements = *skip_space_and_comments(cursor) == '{';
    function->cost = 1;
    int depth = 0;
    bool returns = false, bare_statement = false;
    for (struct token token, previous = {"", 0}; (token = next_token(&cursor)).length; previous = token) {
        depth += is_token(token, "{") - is_token(token, "}");
        if (depth < 0 || (function->statements && !depth && *skip_space_and_comments(cursor)))
            return clt__error(error, CLT_COMPILE_ERROR, "the \"}\" on line %d of %s ends the code too early",
                              line_of(function->code, token.start), function->result.name);
        returns |= is_token(token, "return");
        bare_statement |= !depth && (is_token(token, "return") || is_token(token, ";"));
        function->cost = (int)smaller(function->cost + cost_of_token(token, previous), GREATEST_COST);
    }
    if (bare_statement)
        return clt__error(error, CLT_COMPILE_ERROR,
                          "the code of %s must be an expression, with no \"return\" or \";\", or else "
                          "statements in braces",
                          function->result.name);
    return returns || !function->statements ||
           clt__error(error, CLT_COMPILE_ERROR, "the statements of %s have no return", function->result.name);
}

static void hash_text(uint64_t *hash, const char *text, uint64_t seed)
{
    XXH128_hash_t both = XXH3_128bits_withSeed(text, strlen(text), seed);
    hash[0] = both.low64;
    hash[1] = both.high64;
}

struct clt_function *clt__read_function(const char *signature, const char *code, struct error *error)
{
    if (!check_text(code, true, error))
        return NULL;
    size_t bytes = strlen(code) + 1;
    struct clt_function *function = calloc(1, sizeof *function + bytes);
    if (!function) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    memcpy(function->code, code, bytes);
    hash_text(function->hash, code, XXH3_64bits(signature, strlen(signature)));
    if (read_signature(function, signature, error) && survey_code(function, error))
        return function;
    free(function);
    return NULL;
}

static void append_with_stand_ins(struct text *text, const char *source)
{
    const char *cursor = source;
    bool in_head = false;
    for (struct token token; (token = next_token(&cursor)).length;) {
        in_head = is_token(token, "kernel") || is_token(token, "__kernel") ||
                  (in_head && !strchr("{;", *token.start));
        if (!in_head || !is_token(token, "("))
            continue;
        const char *ahead = cursor;
        struct token first = next_token(&ahead);
        bool says_void = is_token(first, "void");
        if (is_token(says_void ? next_token(&ahead) : first, ")")) {
            clt__append(text, "%.*sglobal void *" STAND_IN_PARAMETER, (int)(first.start - source), source);
            source = first.start + (says_void ? first.length : 0);
            in_head = false;
        }
    }
    clt__append(text, "%s", source);
}

struct clt_kernel *clt__read_kernel(const char *source, const char *name, struct error *error)
{
    /* Drivers would name a temporary file. The mark that some editors start a file with cannot follow this.
     */
    static const char first_line[] = "#line 1 \"source\"\n", byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        source += strlen(byte_order_mark);
    /* Rusticl aborts on a name that is not UTF-8. */
    if (!*name || name[strspn(name, WORD_CHARACTERS)]) {
        clt__error(error, CLT_VALUE_ERROR,
                   "a kernel's name is made of ASCII letters, digits and underscores");
        return NULL;
    }
    if (!check_text(source, false, error))
        return NULL;
    struct text text = {0};
    clt__append(&text, "%s", first_line);
    append_with_stand_ins(&text, source);
    size_t name_bytes = strlen(name) + 1;
    struct clt_kernel *kernel = text.failed ? NULL : malloc(sizeof *kernel + text.length + 1 + name_bytes);
    if (kernel) {
        memcpy(kernel->source, text.data, text.length + 1);
        kernel->name = memcpy(kernel->source + text.length + 1, name, name_bytes);
        hash_text(kernel->hash, source, 0);
    } else {
        clt__out_of_host_memory(error);
    }
    clt__text_free(&text);
    return kernel;
}
