/* Whole kernels that callers define. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "codegen/build_log.h"

/* One program for most tests. */
static const char source[] =
    "kernel void scale(global float *out, global const float *x, float factor)\n"
    "{ out[get_global_id(0)] = factor * x[get_global_size(0) - 1 - get_global_id(0)]; }\n"

    "kernel void bump(global float4 *x, constant int *by) { x[get_global_id(0)] += (float)*by; }\n"

    "kernel void swap(global float *a, global float *b)\n"
    "{ size_t i = get_global_id(0); float t = a[i]; a[i] = b[i]; b[i] = t; }\n"

    "kernel void group_sums(global int *sums, global const int *x, local int *room)\n"
    "{\n"
    "    size_t id = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
    "    room[id] = x[get_global_id(1) * get_global_size(0) + get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    int sum = 0;\n"
    "    for (size_t i = 0; i < get_local_size(0) * get_local_size(1); i++) sum += room[i];\n"
    "    if (id == 0) sums[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = sum;\n"
    "}\n"

    "typedef struct { int a; float b; } Pair;\n"
    "kernel __attribute__((reqd_work_group_size(1, 1, 2)))\n"
    "void echo(global long *out, char a, unsigned short b, ulong c, int3 d, Pair e, global const void "
    "*none)\n"
    "{ if (!get_global_id(2)) vstore8((long8)(a, b, c, d.z, e.a, e.b, none == 0, get_local_size(2)), 0, "
    "out); }\n"

    "kernel void widen(global float *out, global const half *x) { *out = vload_half(0, x); }\n"
    "kernel void nothing(void) {}\n"
    "int one(void) { return 1; } __kernel void idle( ) { one(); }";

#define ARGUMENTS(...) COUNT_OF(((clt_argument[]){__VA_ARGS__})), ((clt_argument[]){__VA_ARGS__})

/* Releases the kernel while it may still run. */
static clt_status launch(clt_scope *s, const char *name, clt_dims global, clt_dims local, int count,
                         const clt_argument *arguments)
{
    clt_kernel *kernel = clt_define_kernel(s, source, name);
    clt_status status = clt_launch(s, kernel, global, local, count, arguments);
    clt_kernel_release(kernel);
    return status;
}

/* Reverses `x` too, so a kernel that read what it has written would show. */
static void scale(clt_scope *s, clt_tensor *out, clt_tensor *x, double factor)
{
    launch(s, "scale", CLT_DIMS(clt_size_of(x)), CLT_DIMS(1),
           ARGUMENTS(clt_arg_out(out), clt_arg_in(x), clt_arg_float(factor)));
}

static void bump(clt_scope *s, clt_tensor *x, int by)
{
    launch(s, "bump", CLT_DIMS(clt_size_of(x) / 4), CLT_DIMS(1),
           ARGUMENTS(clt_arg_inout(x), clt_arg_in(VECTOR(s, CLT_I32, by))));
}

TEST_SCOPE(a_kernel_on_whole_tensors_is_one_launch_and_copies_nothing)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3, 4), *y = clt_empty(s, CLT_F32, CLT_DIMS(2, 2));
    scale(s, y, x, 0.5);
    bump(s, y, 10);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 2);
    ck_assert_uint_eq(clt_counter(s, CLT_WRITTEN_BYTES), 32);
    ASSERT_TENSOR(s, y, CLT_F32, CLT_DIMS(2, 2), 12, 11.5, 11, 10.5);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), 1);
}

TEST_SCOPE(operations_called_earlier_see_the_old_elements_and_views_the_new)
{
    clt_tensor *x = clt_negative(s, VECTOR(s, CLT_F32, 1, 2, 3, 4)), *view = clt_flip(s, x, CLT_DIMS(0));
    clt_tensor *first = clt_negative(s, x);
    bump(s, x, 10);
    clt_tensor *second = clt_negative(s, x);
    scale(s, x, x, 2);
    ASSERT_VALUES(s, view, 18, 16, 14, 12);
    ASSERT_VALUES(s, second, -9, -8, -7, -6);
    ASSERT_VALUES(s, first, 1, 2, 3, 4);
}

TEST_SCOPE(views_that_are_not_contiguous_are_read_and_written_in_row_major_order)
{
    clt_tensor *m = counting(s, CLT_F32, CLT_DIMS(4, 3), 0), *before = clt_negative(s, m);
    scale(s, clt_select(s, m, 1, 0), clt_select(s, m, 1, 2), 10);
    bump(s, clt_select(s, m, 1, 1), 100);
    ASSERT_VALUES(s, m, 110, 101, 2, 80, 104, 5, 50, 107, 8, 20, 110, 11);
    launch(s, "swap", CLT_DIMS(3), CLT_NO_DIMS,
           ARGUMENTS(clt_arg_inout(clt_select(s, m, 0, 0)), clt_arg_inout(clt_select(s, m, 0, 3))));
    ASSERT_VALUES(s, m, 20, 110, 11, 80, 104, 5, 50, 107, 8, 110, 101, 2);
    scale(s, clt_matrix_transpose(s, m), clt_broadcast_to(s, VECTOR(s, CLT_F32, 1, 2, 3, 4), CLT_DIMS(3, 4)),
          1);
    ASSERT_VALUES(s, m, 4, 4, 4, 3, 3, 3, 2, 2, 2, 1, 1, 1);
    ASSERT_VALUES(s, before, 0, -1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11);
}

TEST_SCOPE(writing_a_row_of_a_large_tensor_costs_about_a_row)
{
    enum {
        ROWS = 100,
        COLUMNS = 400
    };
    clt_tensor *m = counting(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS), 0), *before = clt_negative(s, m);
    bump(s, clt_select(s, m, 0, 7), 1);
    ck_assert_uint_le(clt_counter(s, CLT_WRITTEN_BYTES), 4 * sizeof(float) * COLUMNS);
    ck_assert_double_eq(clt_item(s, clt_select(s, clt_select(s, m, 0, 7), 0, 1)), 7 * COLUMNS + 2);
    ck_assert_double_eq(clt_item(s, clt_select(s, clt_select(s, before, 0, 7), 0, 1)), -7 * COLUMNS - 1);
}

/* The second has an address that no float4 may have. */
TEST_LOOP(writes_land_in_wrapped_memory, 2)
{
    _Alignas(16) float memory[5] = {1, 2, 3, 4, 5};
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *x =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(4), CLT_NO_DIMS, memory + _i, CLT_READ_WRITE, NULL, NULL);
    bump(s, x, 10);
    clt_tensor *between = clt_negative(s, x);
    scale(s, x, x, 2);
    clt_sync(s, x);
    ck_assert_float_eq(memory[_i], 28 + 2 * _i);
    ck_assert_float_eq(memory[_i + 3], 22 + 2 * _i);
    ASSERT_VALUES(s, between, -11 - _i, -12 - _i, -13 - _i, -14 - _i);
    close_scope(s);
}

TEST_SCOPE(work_groups_on_two_axes_share_local_memory)
{
    clt_tensor *sums = clt_empty(s, CLT_I32, CLT_DIMS(2, 2));
    launch(s, "group_sums", CLT_DIMS(6, 4), CLT_DIMS(3, 2),
           ARGUMENTS(clt_arg_out(sums), clt_arg_in(counting(s, CLT_I32, CLT_DIMS(4, 6), 0)),
                     clt_arg_local(6 * sizeof(int))));
    ASSERT_VALUES(s, sums, 24, 42, 96, 114);
}

static const int32_t three[4] = {1, 2, 3};
static const struct {
    int32_t a;
    float b;
} pair = {4, 5};

/* Sound arguments for `echo`, except that number `at` is `odd`. */
static clt_tensor *echo(clt_scope *s, int at, clt_argument odd)
{
    clt_tensor *out = clt_empty(s, CLT_I64, CLT_DIMS(8));
    clt_argument arguments[] = {clt_arg_out(out),
                                clt_arg_int(-128),
                                clt_arg_uint(65535),
                                clt_arg_uint(UINT64_MAX),
                                clt_arg_bytes(three, sizeof three),
                                clt_arg_bytes(&pair, sizeof pair),
                                clt_arg_in(clt_zeros(s, CLT_C64, CLT_DIMS(0)))};
    arguments[at] = odd;
    launch(s, "echo", CLT_DIMS(1, 1, 2), CLT_NO_DIMS, COUNT_OF(arguments), arguments);
    return out;
}

TEST_SCOPE(numbers_take_their_parameters_types_and_an_empty_tensor_is_null)
{
    ASSERT_ELEMENTS(s, echo(s, 1, clt_arg_int(-128)), int64_t, -128, 65535, -1, 3, 4, 5, 1, 2);
    clt_tensor *y = clt_empty(s, CLT_F32, CLT_NO_DIMS);
    launch(s, "widen", CLT_DIMS(1), CLT_NO_DIMS,
           ARGUMENTS(clt_arg_out(y), clt_arg_in(VECTOR(s, CLT_F16, 1.5))));
    launch(s, "scale", CLT_DIMS(1), CLT_DIMS(1), ARGUMENTS(clt_arg_out(y), clt_arg_in(y), clt_arg_int(3)));
    launch(s, "scale", CLT_DIMS(0), CLT_DIMS(1), ARGUMENTS(clt_arg_out(y), clt_arg_in(y), clt_arg_int(0)));
    launch(s, "nothing", CLT_DIMS(1), CLT_NO_DIMS, 0, NULL);
    launch(s, "idle", CLT_DIMS(1), CLT_NO_DIMS, 0, NULL);
    ASSERT_VALUES(s, y, 4.5);
}

TEST_SCOPE(a_bad_index_behind_any_input_fails_all_that_the_kernel_writes)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *y = VECTOR(s, CLT_F32, 3, 4);
    clt_tensor *bad = clt_take(s, x, VECTOR(s, CLT_I32, 0, 9), 0);
    launch(s, "swap", CLT_DIMS(2), CLT_NO_DIMS, ARGUMENTS(clt_arg_inout(y), clt_arg_inout(bad)));
    ASSERT_OK(s);
    clt_to_host(s, y);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 9");
    scale(s, y, x, 1);
    ASSERT_VALUES(s, y, 2, 1);
}

TEST_SCOPE(a_replay_runs_a_kernel_on_its_inputs_as_they_are)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3, 4), *state = VECTOR(s, CLT_F32, 0, 0, 0, 0);
    clt_tensor *outside = clt_empty(s, CLT_F32, CLT_DIMS(4));
    clt_begin_capture(s);
    clt_tensor *y = clt_empty(s, CLT_F32, CLT_DIMS(4));
    scale(s, y, x, 2);
    scale(s, outside, y, 1);
    bump(s, state, 1);
    clt_graph *graph = clt_end_capture(s, 1, &y);
    clt_write(s, x, (float[]){5, 6, 7, 8}, 4 * sizeof(float));
    clt_replay(s, graph);
    clt_replay(s, graph);
    ASSERT_VALUES(s, y, 16, 14, 12, 10);
    ASSERT_VALUES(s, outside, 10, 12, 14, 16);
    ASSERT_VALUES(s, state, 3, 3, 3, 3);
    clt_graph_release(graph);
}

TEST_SCOPE(a_replay_keeps_local_memory_and_copies_of_views_and_fused_functions)
{
    clt_function *twice = clt_define_function(s, "int twice(int n)", "2 * n");
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(2, 6), 0), *table = VECTOR(s, CLT_I32, 0, 0, 0, 0);
    clt_begin_capture(s);
    launch(s, "group_sums", CLT_DIMS(6, 2), CLT_DIMS(3, 2),
           ARGUMENTS(clt_arg_out(clt_slice(s, table, 0, 1, 4, 2)), clt_arg_in(clt_apply(s, twice, 1, &x)),
                     clt_arg_local(6 * sizeof(int))));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    clt_function_release(twice);
    ASSERT_VALUES(s, table, 0, 48, 0, 84);
    clt_assign(s, x, counting(s, CLT_I32, CLT_DIMS(2, 6), 1));
    clt_replay(s, graph);
    ASSERT_VALUES(s, table, 0, 60, 0, 96);
    clt_graph_release(graph);
}

TEST_SCOPE(a_bad_argument_is_refused_with_its_parameter_and_cause)
{
    clt_scope *other = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *longs = clt_zeros(s, CLT_I64, CLT_DIMS(8));
    int64_t memory[8] = {0};
    const struct {
        int at;
        clt_status status;
        clt_argument argument;
        const char *part;
    } cases[] = {
        {0, CLT_TYPE_ERROR, clt_arg_int(1), "clt_launch: argument 1 of echo (long* out) must be a tensor"},
        {0, CLT_TYPE_ERROR, {0}, "must be a tensor"},
        {0, CLT_VALUE_ERROR, clt_arg_out(NULL), "is NULL"},
        {0, CLT_VALUE_ERROR, clt_arg_out(clt_zeros(other, CLT_I64, CLT_DIMS(8))), "another context"},
        {0, CLT_TYPE_ERROR, clt_arg_out(clt_zeros(s, CLT_I32, CLT_DIMS(16))), "cannot point to int32"},
        {0, CLT_VALUE_ERROR, clt_arg_out(clt_broadcast_to(s, longs, CLT_DIMS(2, 8))), "broadcast"},
        {0, CLT_VALUE_ERROR,
         clt_arg_inout(clt_wrap_host(s, CLT_I64, CLT_DIMS(8), CLT_NO_DIMS, memory, CLT_READ, NULL, NULL)),
         "read-only"},
        {1, CLT_TYPE_ERROR, clt_arg_in(longs), "(char a) is no pointer"},
        {1, CLT_TYPE_ERROR, clt_arg_local(1), "is no pointer"},
        {1, CLT_VALUE_ERROR, clt_arg_int(-129), "cannot hold -129"},
        {1, CLT_TYPE_ERROR, clt_arg_float(1.5), "not the float 1.5"},
        {2, CLT_VALUE_ERROR, clt_arg_int(65536), "cannot hold 65536"},
        {3, CLT_VALUE_ERROR, clt_arg_int(-1), "cannot hold -1"},
        {4, CLT_TYPE_ERROR, clt_arg_int(1), "pass its bytes"},
        {4, CLT_VALUE_ERROR, clt_arg_bytes(three, 12), "(int3 d) takes 16 bytes, not 12"},
        {5, CLT_VALUE_ERROR, clt_arg_bytes(NULL, 8), "is NULL"},
        {5, CLT_VALUE_ERROR, clt_arg_bytes(&pair, 4), "(Pair e) takes 8 bytes, not 4"},
        {5, CLT_VALUE_ERROR, clt_arg_bytes(&pair, SIZE_MAX), "takes 8 bytes"},
        {6, CLT_VALUE_ERROR, clt_arg_inout(longs), "its pointer is const"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        echo(s, cases[i].at, cases[i].argument);
        ASSERT_ERROR(s, cases[i].status, cases[i].part);
    }
    launch(s, "swap", CLT_DIMS(1), CLT_NO_DIMS, ARGUMENTS(clt_arg_in(longs)));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "swap takes 2 arguments, not 1");
    launch(s, "swap", CLT_DIMS(1), CLT_NO_DIMS, 2, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "arguments is NULL");
    launch(s, "nothing", CLT_DIMS(1), CLT_NO_DIMS, -1, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "takes 0 arguments, not -1");
    clt_launch(s, NULL, CLT_DIMS(1), CLT_NO_DIMS, 0, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the kernel is NULL");
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 0);
    clt_clear(s);
    close_scope(other);
}

TEST_SCOPE(sizes_past_the_kernels_or_the_devices_limits_are_refused)
{
    int64_t group = (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_LARGEST_GROUP);
    size_t room = clt_device_number(clt_device_of(s), CLT_DEVICE_LOCAL_MEMORY);
    const struct {
        clt_dims global, local;
        size_t local_bytes;
        clt_status status;
        const char *part;
    } cases[] = {
        {CLT_NO_DIMS, CLT_NO_DIMS, 4, CLT_SHAPE_ERROR, "has 0 axes, not 1, 2 or 3"},
        {CLT_DIMS(1, 1, 1, 1), CLT_NO_DIMS, 4, CLT_SHAPE_ERROR, "has 4 axes"},
        {CLT_DIMS(4), CLT_DIMS(2, 2), 4, CLT_SHAPE_ERROR, "the local size has 2 axes"},
        {CLT_DIMS(4), CLT_ALL_AXES, 4, CLT_SHAPE_ERROR, "the local size has -1 axes"},
        {CLT_DIMS(-4), CLT_NO_DIMS, 4, CLT_SHAPE_ERROR, "(-4,) is negative"},
        {CLT_DIMS(4), CLT_DIMS(0), 4, CLT_SHAPE_ERROR, "(0,) is not positive"},
        {CLT_DIMS(4, 10), CLT_DIMS(2, 4), 4, CLT_SHAPE_ERROR,
         "(2, 4) does not divide the global size (4, 10)"},
        {CLT_DIMS(group, 2), CLT_DIMS(group, 2), 4, CLT_UNSUPPORTED_ERROR,
         "runs group_sums in groups of at most"},
        {CLT_DIMS(INT64_MAX, INT64_MAX), CLT_NO_DIMS, 4, CLT_UNSUPPORTED_ERROR,
         "more than 2147483647 work-groups"},
        {CLT_DIMS(1), CLT_NO_DIMS, 0, CLT_VALUE_ERROR, "(int* room) has no bytes"},
        {CLT_DIMS(1), CLT_NO_DIMS, room + 1, CLT_UNSUPPORTED_ERROR, "bytes of local memory"},
        {CLT_DIMS(1), CLT_NO_DIMS, SIZE_MAX, CLT_UNSUPPORTED_ERROR, "bytes of local memory"},
    };
    clt_tensor *x = VECTOR(s, CLT_I32, 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        launch(s, "group_sums", cases[i].global, cases[i].local,
               ARGUMENTS(clt_arg_out(x), clt_arg_in(x), clt_arg_local(cases[i].local_bytes)));
        ASSERT_ERROR(s, cases[i].status, cases[i].part);
    }
    ASSERT_VALUES(s, x, 1);

    clt_argument arguments[] = {clt_arg_out(clt_empty(s, CLT_I64, CLT_DIMS(8))),
                                clt_arg_int(0),
                                clt_arg_int(0),
                                clt_arg_int(0),
                                clt_arg_bytes(three, sizeof three),
                                clt_arg_bytes(&pair, sizeof pair),
                                clt_arg_in(x)};
    launch(s, "echo", CLT_DIMS(2, 2, 2), CLT_DIMS(2, 1, 1), COUNT_OF(arguments), arguments);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "echo requires work-groups of (1, 1, 2), not (2, 1, 1)");
    launch(s, "echo", CLT_DIMS(2), CLT_NO_DIMS, COUNT_OF(arguments), arguments);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "so the global size needs 3 axes");
    launch(s, "bump", CLT_DIMS(1), CLT_NO_DIMS,
           ARGUMENTS(clt_arg_inout(clt_zeros(s, CLT_F32, CLT_DIMS(4))),
                     clt_arg_in(clt_zeros(s, CLT_I32, CLT_DIMS((int64_t)1 << 40)))));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "the device's constant memory");
}

TEST_SCOPE(a_bad_definition_is_refused_with_its_cause)
{
    ck_assert_ptr_null(clt_define_kernel(s, source, "scales"));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the source has no kernel called \"scales\"");
    clt_define_kernel(s, NULL, "scale");
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the source is NULL");
    clt_define_kernel(s, source, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the name is NULL");
    clt_define_kernel(s, source, "caf\xe9");
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "a kernel's name is made of ASCII letters");
    clt_define_kernel(s, "kernel void f(void) { caf\xe9; } /* In Latin-1, which is not UTF-8 */", "f");
    ASSERT_ERROR(s, CLT_COMPILE_ERROR, "does not compile");
    clt_define_kernel(s, source, source);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "at most 126 characters");
    clt_define_kernel(s, "// #include <a>\n#include <b>", "f");
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "line 2 has #include");
    clt_kernel_release(NULL);
}

TEST_SCOPE(a_compile_error_has_the_whole_log_with_the_callers_lines)
{
    /* Long names, since compilers stop after some twenty errors. */
    char text[8192] = "\xef\xbb\xbfkernel void f(global int *x) {\n";
    for (int line = 2; line <= 12; line++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "*x = missing_%0600d;\n%s", line,
                 line == 12 ? "}" : "");
    ck_assert_ptr_null(clt_define_kernel(s, text, "f"));
    const char *message = clt_error_message(s);
    ck_assert_msg(strstr(message, "source:2:6") && strstr(message, "source:12:6") &&
                      strstr(message, "00012'"),
                  "%.1000s", message);
    ASSERT_ERROR(s, CLT_COMPILE_ERROR, "clt_define_kernel: the source does not compile:\n");
    clt_fail(s, CLT_IO_ERROR, "next");
    ck_assert_str_eq(clt_error_message(s), "next");
    clt_clear_error(s);
}

TEST(a_log_that_ignores_line_directives_is_made_to_follow_them)
{
    struct text text = {0};
    clt__append_build_log(
        &text,
        "<kernel>:4:3: error: a\ncl_kernel.h:7152:22: note: b\n<kernel>:6:1: c\ninput.cl:8:2: d\nf:1:1: e",
        "#pragma x\n#line 1 \"f\"\n\nx\n # line 40\n\"y\"\n#line 7 \"g.cl\"\nz");
    ck_assert_str_eq(text.data,
                     "f:2:3: error: a\ncl_kernel.h:7152:22: note: b\nf:40:1: c\ng.cl:7:2: d\nf:1:1: e");
    clt__text_free(&text);
}

TEST(a_second_context_loads_a_kernel_and_its_parameters_from_the_disk)
{
    if (!has_binaries())
        return;
    char setting[sizeof(struct path) + 16];
    snprintf(setting, sizeof setting, "cache_dir=%s", scratch_path("cache").text);
    clt_scope *first = OPEN_SCOPE(MODE_DEFAULT, setting), *second = OPEN_SCOPE(MODE_DEFAULT, setting);
    clt_kernel *kernel =
        clt_define_kernel(first, "kernel void set(global int *x, short n) { *x = n; }", "set");
    ck_assert_uint_eq(clt_counter(first, CLT_COMPILES), 1);
    close_scope(first);

    clt_tensor *x = clt_empty(second, CLT_I32, CLT_NO_DIMS);
    clt_launch(second, kernel, CLT_DIMS(1), CLT_NO_DIMS, ARGUMENTS(clt_arg_out(x), clt_arg_int(40000)));
    ASSERT_ERROR(second, CLT_VALUE_ERROR, "(short n) cannot hold 40000");
    clt_launch(second, kernel, CLT_DIMS(1), CLT_NO_DIMS, ARGUMENTS(clt_arg_out(x), clt_arg_int(-7)));
    ASSERT_VALUES(second, x, -7);
    ck_assert_uint_eq(clt_counter(second, CLT_COMPILES), 0);
    ck_assert_uint_eq(clt_counter(second, CLT_DISK_HITS), 1);
    clt_kernel_release(kernel);
    close_scope(second);
}
