/* Elementwise functions that callers define. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define APPLY(s, f, ...) \
    clt_apply(s, f, COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), (clt_tensor *[]){__VA_ARGS__})

/* Its parameters have the names of the library's macros and variables, and its comparison is a scalar's. */
#define STEP_SIGNATURE "float step_up(float B, float N, int v0)"
#define STEP_CODE "(B > N) * v0 + (v0 % 2 ? B : N)"

static double step_up(double a, double b, int n)
{
    return (a > b) * n + (n % 2 ? a : b);
}

static uint64_t launches_for(clt_scope *s, clt_tensor *x)
{
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_eval(s, x);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

TEST_FUSED(a_function_broadcasts_and_fuses_into_a_map_and_into_rows_after_its_release)
{
    enum {
        ROWS = 9,
        COLUMNS = 37
    };
    clt_function *f = clt_define_function(s, STEP_SIGNATURE, STEP_CODE);
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS), 0),
               *n = counting(s, CLT_I32, CLT_DIMS(ROWS, 1), 1);
    clt_tensor *map = clt_negative(s, APPLY(s, f, clt_add(s, x, x), clt_int(s, 301), n));

    /* Before a reduction, and after it for each element and for each row. */
    clt_tensor *sums = clt_sum(s, APPLY(s, f, x, clt_int(s, 100), n), CLT_DIMS(1), true);
    clt_tensor *rows = APPLY(s, f, x, APPLY(s, f, sums, clt_int(s, 5000), n), clt_int(s, 4));
    clt_function_release(f);

    double expected_map[ROWS * COLUMNS], expected_rows[ROWS * COLUMNS];
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int i = row * COLUMNS; i < (row + 1) * COLUMNS; i++)
            sum += step_up(i, 100, row + 1);
        for (int i = row * COLUMNS; i < (row + 1) * COLUMNS; i++) {
            expected_map[i] = -step_up(2 * i, 301, row + 1);
            expected_rows[i] = step_up(i, step_up(sum, 5000, row + 1), 4);
        }
    }
    char text[512];
    clt_explain(s, map, text, sizeof text);
    ck_assert_msg(strstr(text, "[add step_up negative]"), "%s", text);
    ck_assert_uint_eq(launches_for(s, map), 1);
    ASSERT_ARRAY(s, map, 0, COUNT_OF(expected_map), expected_map);
    ASSERT_ARRAY(s, rows, 0, COUNT_OF(expected_rows), expected_rows);

    f = clt_define_function(s, STEP_SIGNATURE, STEP_CODE);
    ck_assert_uint_eq(launches_for(s, clt_max(s, APPLY(s, f, x, x, n), CLT_DIMS(1), false)), 1);
    clt_function_release(f);
}

TEST_SCHEDULES(a_function_runs_in_the_epilogue_of_a_product)
{
    enum {
        SIDE = 20
    };
    clt_function *f = clt_define_function(s, STEP_SIGNATURE, STEP_CODE);
    clt_tensor *a = counting(s, CLT_F32, CLT_DIMS(SIDE, SIDE), 0),
               *b = counting(s, CLT_F32, CLT_DIMS(SIDE, SIDE), -200);
    clt_tensor *y = APPLY(s, f, clt_matmul(s, a, b), clt_int(s, 0), counting(s, CLT_I32, CLT_DIMS(SIDE), 0));
    double expected[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        double sum = 0;
        for (int k = 0; k < SIDE; k++)
            sum += (i - i % SIDE + k) * (k * SIDE + i % SIDE - 200);
        expected[i] = step_up(sum, 0, i % SIDE);
    }
    char text[512];
    clt_explain(s, y, text, sizeof text);
    ck_assert_msg(strstr(text, "kernel 1: matmul") && strstr(text, "epilogue [step_up]"), "%s", text);
    ASSERT_ARRAY(s, y, 0, COUNT_OF(expected), expected);
    clt_function_release(f);
}

TEST_SCHEDULES(eight_parameters_of_mixed_types_and_statements_share_a_kernel_with_other_functions)
{
    enum {
        SIZE = 67
    };
    clt_function *mix = clt_define_function(
        s, "float2 mix(bool on, char a, ushort b, uint c, const long d, ulong e, float f, float2 z)",
        "on ? (float2)(a + b + c + d + e + f, z.x) : z.yx // swapped");
    clt_function *gcd =
        clt_define_function(s, "T gcd(T a, T b)", "{ while (b) { T r = a % b; a = b; b = r; } return a; }");
    clt_function *is_one = clt_define_function(s, "bool is_one(int n)", "{ if (n == 1) return 256; }");
    clt_tensor *n = counting(s, CLT_I32, CLT_DIMS(SIZE), 1), *z = counting(s, CLT_C64, CLT_DIMS(SIZE), 0);
    clt_tensor *y =
        APPLY(s, mix, APPLY(s, is_one, APPLY(s, gcd, n, clt_int(s, 6))), n, n, n, n, clt_int(s, 1000), n, z);
    double expected[2 * SIZE];
    for (int i = 0; i < SIZE; i++) {
        bool coprime = (i + 1) % 2 && (i + 1) % 3;
        expected[2L * i] = coprime ? 5 * (i + 1) + 1000 : 2 * i + 1;
        expected[2L * i + 1] = 2 * i;
    }
    ck_assert_int_eq(clt_dtype_of(y), CLT_C64);
    ASSERT_ARRAY(s, y, 0, COUNT_OF(expected), expected);
    clt_function_release(mix);
    clt_function_release(gcd);
    clt_function_release(is_one);
}

TEST_SCOPE(t_is_the_promoted_type_and_a_half_result_is_rounded_once)
{
    clt_function *f = clt_define_function(s, "T there_and_back(T x, T by)", "x + by + by - by * (T)0");
    clt_tensor *half = APPLY(s, f, VECTOR(s, CLT_F16, 2048, 2050), clt_float(s, 1));
    clt_tensor *inexact =
        clt_astype(s, APPLY(s, f, VECTOR(s, CLT_F16, 2048, 1), clt_float(s, 0.25)), CLT_F32);
    clt_tensor *whole = APPLY(s, f, VECTOR(s, CLT_U8, 200, 1), VECTOR(s, CLT_I8, 100, -1));
    clt_eval_many(s, 3, (clt_tensor *[]){half, inexact, whole});
    ASSERT_TENSOR(s, half, CLT_F16, CLT_DIMS(2), 2050, 2052);
    ASSERT_VALUES(s, inexact, 2048, 1.5);
    ASSERT_TENSOR(s, whole, CLT_I16, CLT_DIMS(2), 400, -1);
    ASSERT_SHAPE(APPLY(s, f, clt_zeros(s, CLT_F16, CLT_DIMS(0, 3)), clt_float(s, 1)), CLT_DIMS(0, 3));
    clt_function_release(f);
}

static void check_scaling(clt_scope *s, const char *code, double factor)
{
    clt_function *f = clt_define_function(s, "float scale(float x)", code);
    ASSERT_VALUES(s, APPLY(s, f, VECTOR(s, CLT_F32, 1, 2)), factor, 2 * factor);
    clt_function_release(f);
}

TEST(the_caches_know_a_function_by_its_text)
{
    if (!has_binaries())
        return;
    char setting[sizeof(struct path) + 16];
    snprintf(setting, sizeof setting, "cache_dir=%s", scratch_path("cache").text);
    for (int context = 0; context < 2; context++) {
        clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, setting);
        for (int again = 0; again < 2; again++) {
            check_scaling(s, "x * 2", 2);
            check_scaling(s, "x * 3", 3);
        }
        ck_assert_uint_eq(clt_counter(s, context ? CLT_DISK_HITS : CLT_COMPILES), 4);
        ck_assert_uint_eq(clt_counter(s, context ? CLT_COMPILES : CLT_DISK_HITS), 0);
        close_scope(s);
    }
}

TEST(a_definition_serves_a_context_that_it_was_not_made_in)
{
    clt_scope *first = open_scope(MODE_DEFAULT, NULL), *second = open_scope(MODE_DEFAULT, NULL);
    clt_function *f = clt_define_function(first, "float scale(float x)", "x * 2");
    close_scope(first);
    ASSERT_VALUES(second, APPLY(second, f, VECTOR(second, CLT_F32, 1, 2)), 2, 4);
    clt_function_release(f);
    close_scope(second);
}

TEST_SCOPE(a_compile_error_comes_at_the_definition_with_the_callers_line)
{
    ck_assert_ptr_null(clt_define_function(s, "float broken(float x)", "x +\n  1 +\n  missing"));
    ck_assert_msg(strstr(clt_error_message(s), "broken:3:3"), "%s", clt_error_message(s));
    ASSERT_ERROR(s, CLT_COMPILE_ERROR, "clt_define_function: broken does not compile:\n");
    ck_assert_str_eq(clt_error_message(s), "");
}

TEST_SCOPE(an_error_for_one_type_fails_that_call_and_no_other_value)
{
    clt_function *f = clt_define_function(s, "T low_bit(T x)", "x & 1");
    clt_tensor *n = VECTOR(s, CLT_I32, 5, 6), *x = clt_astype(s, n, CLT_F32), *good = APPLY(s, f, n);
    ck_assert_ptr_null(APPLY(s, f, x));
    ASSERT_ERROR(s, CLT_COMPILE_ERROR, "clt_apply: low_bit, with float for T, does not compile");
    ASSERT_VALUES(s, clt_add(s, x, good), 6, 6);
    clt_function_release(f);
}

static const struct {
    const char *signature, *code;
    clt_status status;
    const char *part;
} refusals[] = {
    {NULL, "x", CLT_VALUE_ERROR, "the signature is NULL"},
    {"T f(T x)", NULL, CLT_VALUE_ERROR, "the code is NULL"},
    {"", "x", CLT_VALUE_ERROR, "ends where a type"},
    {"float4 f(float x)", "x", CLT_VALUE_ERROR, "has \"float4\" where a type"},
    {"T (T x)", "x", CLT_VALUE_ERROR, "has \"(\" where a name"},
    {"T f()", "1", CLT_VALUE_ERROR, "has \")\" where a type"},
    {"T f(T *x)", "x", CLT_VALUE_ERROR, "has \"*\" where a name"},
    {"T f(T x", "x", CLT_VALUE_ERROR, "ends where \",\" or \")\""},
    {"T f(T x) { return x; }", "", CLT_VALUE_ERROR, "has \"{\" where its end"},
    {"T f(T a_name_that_goes_on_and_on_and_on_and_on_and_on_and_on)", "1", CLT_VALUE_ERROR, "at most 47"},
    {"T f(float x)", "x", CLT_VALUE_ERROR, "a parameter must be too"},
    {"T f(T a, T b, T c, T d, T e, T f, T g, T h, T i)", "a", CLT_UNSUPPORTED_ERROR, "at most 8 parameters"},
    {"T f(T x)", "x\n # define max min\n", CLT_UNSUPPORTED_ERROR, "line 2 has #define"},
    {"T f(T x)", "#include \"f.cl\"", CLT_UNSUPPORTED_ERROR, "line 1 has #include"},
    {"T f(T x)", "{ return x; }\nint g() { return 1; }", CLT_COMPILE_ERROR,
     "line 1 of f ends the code too early"},
    {"T f(T x)", "{ x + 1; /* return */ }", CLT_COMPILE_ERROR, "have no return"},
    {"T f(T x)", "return x", CLT_COMPILE_ERROR, "must be an expression, with no \"return\""},
    {"T f(T x)", "x * 2;", CLT_COMPILE_ERROR, "or else statements in braces"},
};

TEST_SCOPE(a_bad_definition_is_refused_with_its_cause)
{
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        ck_assert_ptr_null(clt_define_function(s, refusals[i].signature, refusals[i].code));
        ASSERT_ERROR(s, refusals[i].status, refusals[i].part);
    }
    clt_function_release(clt_define_function(s, " T f ( T x ) ", "/* #define } */ { return x + '}'; } // }"));
    ASSERT_OK(s);
    ck_assert_ptr_null(clt_define_function(NULL, "T f(T x)", "x"));
    clt_function_release(NULL);
}

TEST_SCOPE(bad_operands_are_refused_with_their_cause)
{
    clt_function *f = clt_define_function(s, STEP_SIGNATURE, STEP_CODE);
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2);
    APPLY(s, f, x, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_apply: step_up takes 3 operands, not 2");
    APPLY(s, f, x, NULL, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "tensor 2 is NULL");
    APPLY(s, NULL, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the function is NULL");
    APPLY(s, f, x, VECTOR(s, CLT_F32, 1, 2, 3), x);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "shapes (2,) and (3,) do not broadcast");
    APPLY(s, f, x, clt_complex(s, 0, 1), x);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "parameter N of step_up is real, and its operand is complex64");
    APPLY(s, f, x, x, clt_int(s, (int64_t)1 << 40));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "does not fit int32");
    clt_function_release(f);
}
