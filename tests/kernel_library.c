/* Instantiating the sources in kernels/. Needs no device. */
#include <string.h>

#include "codegen/library.h"
#include "graph/operation.h"
#include "harness.h"

static const struct properties devices[] = {{.cpu = true, .fp64 = true}, {.nvidia = 90, .fp64 = true}, {0}};

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

TEST(a_function_brings_what_it_needs_once_and_first)
{
    struct error error = {0};
    struct library library;
    clt__library_start(&library, &devices[2], &error);
    ck_assert_str_eq(clt__library_function(&library, "square", CLT_C64, 4).text, "square_c64x4");
    clt__library_function(&library, "multiply", CLT_C64, 4);
    const char *source = library.source.data;
    ck_assert_int_eq(occurrences(source, "/// multiply:"), 1);
    ck_assert_int_eq(occurrences(source, ") c64x4;"), 1);
    ck_assert_int_eq(occurrences(source, "/// divide:"), 0);
    ck_assert_ptr_nonnull(strstr(strstr(source, "/// multiply:"), "\"float.cl\"\n/// square:"));
    ck_assert_str_eq(clt__library_type(&library, CLT_F16, 8).text, "float8");
    ck_assert_int_eq(error.status, CLT_OK);
    clt__library_free(&library);
}

TEST_LOOP(only_nvidia_gets_ptx, COUNT_OF(devices))
{
    struct error error = {0};
    struct library library;
    clt__library_start(&library, &devices[_i], &error);
    clt__library_function(&library, "maximum", CLT_F32, 4);
    ck_assert_int_eq(occurrences(library.source.data, "asm("), devices[_i].nvidia > 0);
    clt__library_free(&library);
}

TEST(a_missing_function_or_file_is_named)
{
    struct error error = {0};
    struct library library;
    clt__library_start(&library, &devices[0], &error);
    clt__library_function(&library, "erf", CLT_C64, 1);
    ck_assert_str_eq(error.message, "there is no kernel function erf for complex64");
    error.status = CLT_OK;
    clt__library_file(&library, "absent.cl", CLT_F32, 1);
    ck_assert_str_eq(error.message, "there is no kernel file absent.cl");
    clt__library_free(&library);
}

static const struct {
    const char *name;
    unsigned kinds;
    enum type_rule rule;
} public_rows[] = {
#define ELEMENTWISE(NAME, name, arity, kinds, rule, cost, ...) {#name, kinds, rule},
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...)
#include "graph/elementwise.def"
};

TEST_LOOP(every_row_has_its_functions_and_only_f64_mentions_double, COUNT_OF(devices))
{
    for (clt_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        struct error error = {0};
        struct library library;
        clt__library_start(&library, &devices[_i], &error);
        for (int row = 0; row < COUNT_OF(public_rows); row++)
            if (has_kind(dtype, public_rows[row].kinds &
                                    (public_rows[row].rule == RULE_FLOAT ? KIND_INEXACT : KIND_ANY)))
                clt__library_function(&library, public_rows[row].name, dtype, 4);
        for (clt_dtype from = 0; from < DTYPE_COUNT; from++)
            if (from != dtype && !needs_fp64(from))
                clt__library_cast(&library, from, dtype, 4);
        ck_assert_msg(error.status == CLT_OK, "%s", error.message);
        ck_assert_int_eq(strstr(library.source.data, "double") != NULL, needs_fp64(dtype));
        clt__library_free(&library);
    }
}
