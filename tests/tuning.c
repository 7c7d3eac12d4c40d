/* Tuning files: which of them hold, and that results are right under those that do. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/tuning_file.h"
#include "scope/scope.h"

static const struct tuning_owner owner = {"Some Platform", " Radeon(TM) 780M\n", "3.1 (LC)", true, false};
static const struct properties roomy = {.fp64 = true, .largest_group = 1024, .local_memory = 48 << 10};
static const struct properties cramped = {.largest_group = 128, .local_memory = 16 << 10};

#define OWNER \
    "platform = Some Platform\ndevice = Radeon(TM) 780M\ndriver = 3.1 (LC)\nschedule = gpu\nportable = 0\n"
#define HEADING "version = 1\n" OWNER

static struct tuning found;
static struct error flaw;

static bool holds_at(const char *path, const struct properties *device)
{
    flaw = (struct error){0};
    memset(&found, 1, sizeof found);
    bool holds = clt__read_tuning(path, &owner, device, &found, &flaw);
    ck_assert(holds || memcmp(&found, &(struct tuning){0}, sizeof found) == 0);
    return holds;
}

static bool holds(const char *text, size_t size, const struct properties *device)
{
    struct path path = scratch_path("a.tuning");
    write_file(path.text, text, size);
    return holds_at(path.text, device);
}

static const char sound[] = "# A comment\r\n" HEADING "\n  gpu.group=128 \r\nf32.tile = 64x64x8/4x4\n"
                            "f64.matmul = clblast\ngpu.tile = auto\nend";

TEST(a_file_sets_what_it_lists)
{
    ck_assert_msg(holds(sound, strlen(sound), &roomy), "%s", flaw.message);
    ck_assert_int_eq(tuned(&found, TUNE_GPU_GROUP), 128);
    ck_assert_int_eq(tuned(&found, TUNE_GPU_TILE), 64);
    ck_assert_int_eq(tuned(&found, TUNE_GPU_VECTOR_BYTES), 16);
    ck_assert_str_eq(clt__choice_text(TUNE_F32_TILE, found.values[TUNE_F32_TILE]).text, "64x64x8/4x4");
    ck_assert_str_eq(clt__choice_text(TUNE_F64_BACKEND, found.values[TUNE_F64_BACKEND]).text, "clblast");
}

TEST(every_choice_is_read_as_it_was_written)
{
    for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++) {
        for (const int *choice = clt__tunables[id].choices; *choice; choice++) {
            struct tuning tuning = {0};
            struct text text = {0};
            tuning.values[id] = *choice;
            clt__write_tuning(&text, &owner, &tuning);
            ck_assert_msg(holds(text.data, text.length, &roomy), "%s", flaw.message);
            ck_assert_int_eq(tuned(&found, id), *choice);
            clt__text_free(&text);
        }
    }
}

static const char *const flawed[][2] = {
    {"", "should give the version"},
    {"version = 2\n" OWNER "end\n", "its version is not \"1\""},
    {"version = 1\nplatform = Some Platform\ndevice = Radeon(TM) 680M\n", "its device is not"},
    {"version = 1\nplatform = Some Platform\ndevice = Radeon(TM) 780M\ndriver = 3.2\n", "its driver is not"},
    {HEADING "gpu.group = 64\n", "lacks its last line"},
    {HEADING "end\ngpu.group = 64\n", "line 8 comes after the end"},
    {HEADING "gpu.groups = 64\nend\n", "line 7 names no parameter"},
    {HEADING "gpu.group = 64\ngpu.group = 64\nend\n", "line 8 repeats a parameter"},
    {HEADING "gpu.group\nend\n", "gpu.group a value that the kernels cannot take"},
    {HEADING "gpu.group = 96\nend\n", "gpu.group a value that the kernels cannot take"},
    {HEADING "gpu.group = 0\nend\n", "gpu.group a value that the kernels cannot take"},
    {HEADING "f32.tile = 1\nend\n", "f32.tile a value that the kernels cannot take"},
    {HEADING "gpu.tile = 16\ngpu.group = 512\nend\n", "gpu.group a value that the device cannot take"},
    {HEADING "f32.tile = 64x64x8/4x4\nend\n", "f32.tile a value that the device cannot take"},
    {HEADING "f32.tile = 64x128x16/8x8\nend\n", "f32.tile a value that the device cannot take"},
    {HEADING "f64.matmul = gpu\nend\n", "f64.matmul a value that the device cannot take"},
};

TEST_LOOP(a_flaw_is_named_and_voids_the_whole_file, COUNT_OF(flawed))
{
    ck_assert(!holds(flawed[_i][0], strlen(flawed[_i][0]), &cramped));
    ck_assert_msg(strstr(flaw.message, flawed[_i][1]), "%s", flaw.message);
}

TEST(no_part_of_a_file_holds_and_no_damage_gives_a_value_that_is_no_choice)
{
    for (size_t at = 0; at < strlen(sound); at++) {
        ck_assert(!holds(sound, at, &roomy) && flaw.status != CLT_OK);
        for (int bit = 0; bit < 8; bit++) {
            char damaged[sizeof sound];
            memcpy(damaged, sound, sizeof sound);
            damaged[at] = (char)(damaged[at] ^ (1 << bit));
            ck_assert(holds(damaged, strlen(sound), &roomy) == (flaw.status == CLT_OK));
            for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++) {
                const int *choice = clt__tunables[id].choices;
                while (*choice && *choice != found.values[id])
                    choice++;
                ck_assert_int_eq(found.values[id], *choice);
            }
        }
    }
}

TEST(only_a_missing_file_is_passed_over_in_silence)
{
    struct path fifo = scratch_path("fifo"), folder = scratch_path("folder");
    ck_assert(!holds_at(fifo.text, &roomy) && flaw.status == CLT_OK);
    ck_assert(mkfifo(fifo.text, 0600) == 0 && mkdir(folder.text, 0700) == 0);
    ck_assert(!holds_at(fifo.text, &roomy) && strstr(flaw.message, "not a plain file"));
    ck_assert(!holds_at(folder.text, &roomy) && strstr(flaw.message, "not a plain file"));
    static char large[1 << 16] = HEADING "end\n";
    ck_assert(!holds(large, sizeof large, &roomy) && strstr(flaw.message, "at most"));
    ck_assert(!holds(large, 1000, &roomy) && strstr(flaw.message, "not text"));
}

TEST(each_device_driver_and_kind_of_kernels_has_a_file_of_its_own)
{
    struct tuning_owner others[] = {owner, owner, owner, owner, owner};
    others[0].platform = "rusticl";
    others[1].device = "Radeon(TM)/780M";
    others[2].driver = "3.2 (LC)";
    others[3].gpu_schedule = false;
    others[4].portable = true;
    struct tuning_path own = clt__tuning_path("/t", &owner);
    for (int i = 0; i < COUNT_OF(others); i++) {
        struct tuning_path other = clt__tuning_path("/t", &others[i]);
        ck_assert_str_ne(other.text, own.text);
        ck_assert_mem_eq(other.text, "/t/radeon-tm-780m-", 18);
    }
}

/* ---- Under a tuning */

static clt_scope *open_tuned(enum mode mode, const struct tuning *tuning, const char *compile)
{
    clt_scope *s = open_scope(mode, NULL);
    struct tuning_owner own = clt__tuning_owner(context_of(s));
    struct path folder = scratch_path("");
    struct text text = {0}, setting = {0};
    clt__write_tuning(&text, &own, tuning);
    write_file(clt__tuning_path(folder.text, &own).text, text.data, text.length);
    close_scope(s);
    clt__append(&setting, "tuning_dir=%s", folder.text);
    s = OPEN_SCOPE(mode, setting.data, compile, "log=2");
    clt__text_free(&text);
    clt__text_free(&setting);
    return s;
}

static void keep_line(void *log, const char *line)
{
    clt__append(log, "%s\n", line);
}

static double element(int64_t i)
{
    return (double)(float)sin((double)i);
}

static clt_tensor *matrix(clt_scope *s, int rows, int columns)
{
    size_t count = (size_t)rows * (size_t)columns;
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = element((int64_t)i);
    clt_tensor *x = tensor_of(s, CLT_F32, CLT_DIMS(rows, columns), count, values);
    free(values);
    return x;
}

static void assert_same_bits(clt_scope *const *scopes, clt_tensor *own, clt_tensor *generic)
{
    size_t bytes = (size_t)clt_size_of(own) * clt_dtype_size(clt_dtype_of(own));
    char *expected = malloc(bytes);
    clt_read(scopes[0], own, expected, bytes);
    ASSERT_BYTES(scopes[1], generic, expected, bytes);
    free(expected);
}

static const char *const forms[] = {"compile=always", "compile=never"};

#define ROWS 203
#define COLUMNS 1100

/* Each schedule with the least of every parameter, with the most, and with the two in turns. */
TEST_LOOP(both_forms_are_right_and_agree_bit_for_bit_under_extreme_tunings, 6)
{
    struct tuning tuning = {0};
    const struct properties *device = &clt_find_device(NULL)->properties;
    for (enum tunable_id id = 0; id <= TUNE_CPU_TILE; id++)
        for (const int *choice = clt__tunables[id].choices; *choice; choice++)
            if (!tuning.values[id] || ((_i < 4 ? _i / 2 : id == TUNE_GPU_GROUP || id == TUNE_CPU_TILE) &&
                                       clt__choice_fits(id, *choice, device)))
                tuning.values[id] = *choice;

    clt_scope *scopes[2];
    clt_tensor *results[2][5];
    struct text log = {0};
    for (int form = 0; form < 2; form++) {
        clt_scope *s = scopes[form] = open_tuned(_i % 2 ? MODE_GPU : MODE_CPU, &tuning, forms[form]);
        clt_log_to(s, keep_line, &log);
        for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++)
            ck_assert_int_eq(tuned(&context_of(s)->target.tuning, id), tuned(&tuning, id));
        clt_tensor *x = matrix(s, ROWS, COLUMNS);
        results[form][0] = clt_sum(s, x, CLT_DIMS(1), false);
        results[form][1] = clt_sum(s, x, CLT_DIMS(0), false);
        results[form][2] = clt_copy(s, clt_matrix_transpose(s, x));
        results[form][3] = clt_sum(s, x, CLT_ALL_AXES, false);
        results[form][4] = clt_softmax(s, x, 1);
        clt_eval_many(s, COUNT_OF(results[form]), results[form]);
    }
    for (int i = 0; i < COUNT_OF(results[0]); i++)
        assert_same_bits(scopes, results[0][i], results[1][i]);
    ck_assert(_i > 1 || strstr(log.data, _i ? "reqd_work_group_size(32," : "CPU schedule, width 4"));

    static double transposed[ROWS * COLUMNS], softmax[ROWS * COLUMNS];
    double rows[ROWS] = {0}, columns[COLUMNS] = {0}, weights[ROWS] = {0}, all = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        rows[i / COLUMNS] += element(i);
        columns[i % COLUMNS] += element(i);
        all += element(i);
        transposed[i % COLUMNS * ROWS + i / COLUMNS] = element(i);
        weights[i / COLUMNS] += exp(element(i));
    }
    for (int i = 0; i < ROWS * COLUMNS; i++)
        softmax[i] = exp(element(i)) / weights[i / COLUMNS];
    ASSERT_ARRAY_AT_SCALE(scopes[0], results[0][0], 1e-7, COLUMNS, ROWS, rows);
    ASSERT_ARRAY_AT_SCALE(scopes[0], results[0][1], 1e-7, ROWS, COLUMNS, columns);
    ASSERT_ARRAY(scopes[0], results[0][2], 0, COUNT_OF(transposed), transposed);
    ASSERT_CLOSE_AT_SCALE(scopes[0], results[0][3], 1e-7, ROWS * COLUMNS, all);
    ASSERT_ARRAY(scopes[0], results[0][4], 2e-6, COUNT_OF(softmax), softmax);
    close_scope(scopes[0]);
    close_scope(scopes[1]);
    clt__text_free(&log);
}

/* A tile that only a tuning reaches, and the smallest of a CPU. TEST_SCALE=2 takes every tile. */
TEST_LOOP(a_product_takes_the_tuned_tile_and_agrees_with_its_stand_in, 2)
{
    const struct properties *device = &clt_find_device(NULL)->properties;
    int m = 128 * device->compute_units + 5, n = 133, k = 37;
    for (const int *tile = clt__tunables[TUNE_F32_TILE].choices; *tile; tile++) {
        if (tile[1] && (test_scale() == 1 || !_i))
            continue;
        SKIP_UNLESS(clt__choice_fits(TUNE_F32_TILE, *tile, device), "the device is too small for a tile");
        struct tuning tuning = {{[TUNE_F32_TILE] = *tile,
                                 [TUNE_F32_BACKEND] = _i,
                                 [TUNE_CPU_PRODUCT_ROWS] = 24,
                                 [TUNE_CPU_PRODUCT_COLUMNS] = 64}};
        clt_scope *scopes[2];
        clt_tensor *results[2];
        struct text log = {0};
        for (int form = 0; form < 2; form++) {
            clt_scope *s = scopes[form] = open_tuned(MODE_CPU, &tuning, forms[form]);
            clt_log_to(s, keep_line, &log);
            results[form] = clt_matmul(s, matrix(s, m, k), matrix(s, k, n));
        }
        assert_same_bits(scopes, results[0], results[1]);
        ck_assert(strstr(log.data, _i ? "matmul/gpu.cl" : "matmul/cpu.cl"));
        ck_assert(!_i || tile[1] || strstr(log.data, "#define TILE_M 128\n#define TILE_N 128\n"));

        double *expected = calloc((size_t)m * (size_t)n, sizeof *expected);
        for (int i = 0; i < m * n; i++)
            for (int inner = 0; inner < k; inner++)
                expected[i] += element(i / n * k + inner) * element(inner * n + i % n);
        ASSERT_ARRAY_AT_SCALE(scopes[0], results[0], 2e-7, k, (size_t)(m * n), expected);
        free(expected);
        close_scope(scopes[0]);
        close_scope(scopes[1]);
        clt__text_free(&log);
    }
}
