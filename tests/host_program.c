/* The library as a guest in someone else's process: its locale, its exit, its small stacks and its long life.
 */
#include "trial.h"

#include <jansson.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/disk.h"

/* Compiles a locale, since few machines that run tests have one installed. */
static bool use_decimal_comma(void)
{
    static const char characters[] = "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n";
    static const char numbers[] =
        "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n";
    struct path charmap = scratch_path("charmap"), source = scratch_path("source"),
                locale = scratch_path("comma");
    write_file(charmap.text, characters, strlen(characters));
    write_file(source.text, numbers, strlen(numbers));
    char *output;
    run_program((const char *[]){"localedef", "-c", "-f", charmap.text, "-i", source.text, locale.text, NULL},
                &output);
    free(output);
    setenv("LOCPATH", scratch_path("").text, 1);
    bool found = setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    return found && *localeconv()->decimal_point == ',';
}

TEST(a_decimal_comma_changes_no_kernel_no_text_and_no_file)
{
    struct path trace = scratch_path("trace.json"), saved = scratch_path("x.npy");
    char setting[sizeof trace.text + 8], text[64], message[128];
    snprintf(setting, sizeof setting, "trace=%s", trace.text);
    ck_assert(use_decimal_comma());
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "cache_dir=", "memory_limit=64M", setting);
    clt_tensor *x = clt_multiply(s, counting(s, CLT_F32, CLT_DIMS(1500), 1), clt_float(s, 0.25));
    clt_save(s, saved.text, x);
    clt_format(s, clt_load(s, saved.text), NULL, text, sizeof text);
    clt_quantile(s, x, 1.5, CLT_ALL_AXES, false);
    snprintf(message, sizeof message, "%s", clt_error_message(s));
    clt_close(s);
    bool kept = *localeconv()->decimal_point == ',';
    setlocale(LC_NUMERIC, "C");

    ck_assert(kept);
    ck_assert_str_eq(text, "[2.5000e-01 5.0000e-01 7.5000e-01 ... 3.7450e+02 3.7475e+02 3.7");
    ck_assert_str_eq(message, "clt_quantile: the fraction 1.5 is not 0 to 1");
    json_t *slices = json_load_file(trace.text, 0, NULL);
    ck_assert(json_is_real(json_object_get(json_array_get(slices, 0), "dur")));
    json_decref(slices);
}

static const char *const ways_out[] = {"exit-when-idle",        "exit-when-busy",
                                       "close-in-exit-handler", "unload-and-reload",
                                       "unload-when-busy",      "fork-and-exit-during-a-build"};

TEST_LOOP(a_program_may_exit_or_unload_the_library_with_scopes_open, COUNT_OF(ways_out))
{
    struct path guest = program_path("tests/guest"), library = program_path(".libs/libcltensor.so");
    SKIP_UNLESS(access(library.text, R_OK) == 0, "there is no shared library");
    if (strstr(ways_out[_i], "build") && !has_binaries())
        return;
    char *output;
    struct path cache = scratch_path("cache");
    int status =
        run_program((const char *[]){guest.text, library.text, ways_out[_i], cache.text, NULL}, &output);
    ck_assert_msg(status == 0 && strcmp(output, "done\n") == 0, "%s: status %d: %.2000s", ways_out[_i],
                  status, output);
    free(output);

    /* The generic program, and the one that was under way. */
    size_t entries = 0;
    free(clt__disk_list(cache.text, DISK_OWN, &entries));
    if (strstr(ways_out[_i], "build"))
        ck_assert_uint_eq(entries, 2);
}

/* ---- Small stacks */

#define NODES (1 << 20)
#define BRANCH (1 << 14)

struct outcome {
    double chain, tree, pieces;
    char message[256];
};

static void *work_on_large_graphs(void *data)
{
    struct outcome *outcome = data;
    clt_scope *s = clt_open((const char *[]){"cache_dir=", NULL});
    clt_tensor *one = clt_from_host(s, CLT_I32, CLT_DIMS(1), (int32_t[]){1}), *chain = one;
    for (int i = 1; i < NODES; i++)
        chain = clt_add(s, chain, one);
    outcome->chain = clt_item(s, chain);
    clt_clear_except(s, 1, &one);

    /* A tree is too shallow to be cut as it is recorded, so all of it is pending at once. */
    clt_tensor **level = calloc(NODES / 2, sizeof(clt_tensor *));
    for (int i = 0; i < NODES / 2; i++)
        level[i] = clt_add(s, one, one);
    outcome->pieces = clt_item(s, clt_sum(s, clt_concat(s, BRANCH / 2, level, 0), CLT_ALL_AXES, false));
    clt_tensor *root = NULL;
    for (int count = NODES / 4; count; count /= 2) {
        for (ptrdiff_t i = 0; i < count; i++)
            level[i] = clt_add(s, level[2 * i], level[2 * i + 1]);
        root = count == NODES / BRANCH ? level[0] : root;
    }
    /* Computing all of it takes many seconds, so a quick run only frees it, and computes a branch. */
    root = test_scale() > 1 ? level[0] : root;
    free(level);
    clt_clear_except(s, 1, &root);
    outcome->tree = clt_item(s, root);
    snprintf(outcome->message, sizeof outcome->message, "%s", clt_error_message(s));
    clt_close(s);
    return NULL;
}

TEST(graphs_of_a_million_nodes_need_no_more_than_256_kb_of_stack)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    struct outcome outcome;
    ck_assert_int_eq(pthread_create(&thread, &attributes, work_on_large_graphs, &outcome), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    ck_assert_str_eq(outcome.message, "");
    ck_assert_double_eq(outcome.chain, NODES);
    ck_assert_double_eq(outcome.tree, test_scale() > 1 ? NODES : BRANCH);
    ck_assert_double_eq(outcome.pieces, BRANCH);
}

/* ---- A long life */

struct footprint {
    size_t host, device;
    long objects;
};

static struct footprint footprint_of(clt_scope *s)
{
    clt_wait(s);
    struct mallinfo2 usage = mallinfo2();
    /* A sanitizer's allocator reports nothing here. */
    size_t heap = usage.uordblks + usage.hblkhd;
    return (struct footprint){heap ? heap - shim_ledger_bytes() : 0, shim_buffer_bytes(), shim_references()};
}

#define WIDTH 16

/* Adds 1 to each counter, in one of eight ways. `table` holds 0, 1, 2, ... */
static clt_tensor *take_step(clt_scope *s, int step, clt_tensor *counters, clt_tensor *table)
{
    static int32_t lent[WIDTH];
    clt_tensor *one = clt_select(s, table, 0, 1);
    switch (step % 8) {
    case 0:
        clt_assign(s, clt_slice(s, table, 0, 2, 3, 1), clt_add(s, one, one));
        break;
    case 1:
        one = clt_take(s, table, one, 0);
        break;
    case 2:
        one =
            clt_select(s, clt_cumulative_sum(s, clt_slice(s, table, 0, 0, 2 + step % 50, 1), 0, false), 0, 1);
        one = clt_astype(s, one, CLT_I32);
        break;
    case 3:
        one = clt_int(s,
                      (int64_t)clt_item(s, clt_max(s, clt_slice(s, table, 0, 0, 2, 1), CLT_ALL_AXES, false)));
        break;
    case 4:
        one = clt_add(s, one,
                      clt_wrap_host(s, CLT_I32, CLT_DIMS(WIDTH), CLT_NO_DIMS, lent, CLT_READ, NULL, NULL));
        break;
    case 5:
        clt_add(s, counters, table);
        ASSERT_ERROR(s, CLT_SHAPE_ERROR, "do not broadcast");
        break;
    case 6: {
        clt_scope *stream = clt_stream(s);
        clt_event *event = clt_read_async(stream, counters, (int32_t[WIDTH]){0}, sizeof lent);
        clt_event_wait(s, event);
        clt_event_release(event);
        clt_close(stream);
        break;
    }
    default:
        one = clt_from_host(s, CLT_I32, CLT_NO_DIMS, &(int32_t){1});
    }
    counters = clt_add(s, counters, one);
    clt_eval(s, counters);
    return counters;
}

/* TEST_SCALE=250 makes it a million steps. */
TEST(a_long_mixed_loop_keeps_host_and_device_memory_flat)
{
    int steps = 4000 * test_scale();
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *counters = counting(s, CLT_I32, CLT_DIMS(WIDTH), 0),
               *table = counting(s, CLT_I32, CLT_DIMS(8192), 0);
    struct footprint early = {0};
    for (int step = 0; step < steps; step++) {
        counters = take_step(s, step, counters, table);
        clt_clear_except(s, 2, (clt_tensor *[]){counters, table});
        if (step == 1999)
            early = footprint_of(s);
    }
    struct footprint late = footprint_of(s);
    printf("# from step 2000 to %d: host %zu to %zu bytes, device %zu to %zu, OpenCL references %ld to %ld\n",
           steps, early.host, late.host, early.device, late.device, early.objects, late.objects);
    ck_assert_uint_le(late.host, early.host + (64 << 10));
    ck_assert_uint_le(late.device, early.device);
    ck_assert_int_le(late.objects, early.objects);
    ASSERT_VALUES(s, clt_select(s, counters, 0, 5), steps + 5);
    close_scope(s);
}
