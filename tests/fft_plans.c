/* The transforms that compile for one length: the kernel for rows, and VkFFT with its plans.
 *
 * A CPU takes seconds to build each program. So there the sweeps are short, unless TEST_SCALE is set. */
#include "spectra.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "device/vkfft.h"

#define BACKWARD CLT_FFT_BACKWARD

/* ---- Watching VkFFT's scripts, and spoiling them */

static int scripts_written;
static enum {
    SOUND,
    NO_SCRIPT,
    NO_KERNEL,
    WRONG_INPUT,
    WRONG_TABLE
} spoiling;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(clt__write_vkfft_script) __real_clt__write_vkfft_script, __wrap_clt__write_vkfft_script;

cl_int __wrap_clt__write_vkfft_script(const struct clt_device *device, const struct vkfft_problem *problem,
                                      struct script *script)
{
    scripts_written++;
    if (spoiling == NO_SCRIPT)
        return CL_INVALID_OPERATION;
    ck_assert_int_eq(__real_clt__write_vkfft_script(device, problem, script), CL_SUCCESS);
    struct script_launch *last = &script->launches[script->launch_count - 1];
    if (spoiling == NO_KERNEL)
        script->programs[last->program].source[0] = '@';
    if (spoiling == WRONG_INPUT)
        last->memories[0] = SCRIPT_OUTPUT;
    if (spoiling == WRONG_TABLE)
        ((float *)script->memories[last->memories[last->count - 1]].contents)[1000] += 0.125F;
    return CL_SUCCESS;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static struct text log_text;

static void keep_line(void *user UNUSED, const char *line)
{
    clt__append(&log_text, "%s\n", line);
}

static clt_scope *open_logged(const char *way, const char *setting)
{
    clt_scope *s = OPEN_SCOPE(MODE_GPU, way, "compile=never", "log=1", setting);
    clt__text_free(&log_text);
    clt_log_to(s, keep_line, NULL);
    scripts_written = 0;
    spoiling = SOUND;
    return s;
}

/* Since the last call. */
static bool has_logged(const char *part)
{
    bool found = log_text.data && strstr(log_text.data, part);
    clt__text_free(&log_text);
    return found;
}

/* A plan that is turned down gives right results too, so each case asks who did the work. */
#define ASSERT_BY(words, s, ...)                                              \
    do {                                                                      \
        ASSERT_TRANSFORM(s, __VA_ARGS__);                                     \
        ck_assert_msg(has_logged(words), "there was no launch of %s", words); \
    } while (0)
#define ASSERT_BY_VKFFT(s, ...) ASSERT_BY("VkFFT_main", s, __VA_ARGS__)
#define ASSERT_BY_ROWS(s, ...) ASSERT_BY("transform_rows", s, __VA_ARGS__)

static uint64_t programs_of(clt_scope *s)
{
    return clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS);
}

/* ---- Rows */

TEST(one_program_for_rows_serves_any_count_padding_and_view)
{
    clt_scope *s = open_logged("fft=auto", NULL);
    ASSERT_BY_ROWS(s, RFFT, 1000, .layout = OFFSET_LAYOUT);
    uint64_t programs = programs_of(s);
    for (enum layout layout = 0; layout < LAYOUTS; layout++)
        for (int64_t given = 997; given <= 1002; given++)
            ASSERT_BY_ROWS(s, RFFT, 1000, .outer = given - 996, .given = given, .layout = layout);
    ck_assert_uint_eq(programs_of(s), programs);
    close_scope(s);
}

TEST(rows_of_each_kind_are_right)
{
    clt_scope *s = open_logged("fft=auto", NULL);
    ASSERT_BY_ROWS(s, IRFFT, 1024, .outer = 5, .given = 400);
    ASSERT_BY_ROWS(s, IFFT, 2 * 7 * 13, .outer = 11);
    ASSERT_BY_ROWS(s, FFT_OF_REALS, 24, .outer = 33, .wide = has_dtype(s, CLT_F64));
    ASSERT_BY_ROWS(s, IRFFT, 45, .outer = 15, .layout = REVERSED_LAYOUT);
    for (uint64_t seed = first_seed(); seed < first_seed() + 4 * (uint64_t)(test_scale() - 1); seed++) {
        uint64_t state = seed;
        int64_t length = 1;
        for (int64_t least = random_between(&state, 2, 50); length < least;)
            length *= random_between(&state, 2, 19);
        ASSERT_BY_ROWS(s, (enum transform_kind)(seed % TRANSFORM_KINDS), length,
                       .outer = random_between(&state, 1, 70),
                       .wide = seed % 3 == 0 && has_dtype(s, CLT_F64));
    }
    close_scope(s);
}

TEST(rows_with_a_large_prime_factor_share_a_program_for_their_convolution)
{
    clt_scope *s = open_logged("fft=auto", NULL);
    ASSERT_BY_ROWS(s, RFFT, 97, .outer = 9);
    uint64_t programs = programs_of(s);
    ASSERT_BY_ROWS(s, RFFT, 2 * 61, .outer = 3, .given = 70, .layout = TRANSPOSED_LAYOUT);
    ASSERT_BY_ROWS(s, RFFT, 127, .layout = OFFSET_LAYOUT);
    ck_assert_uint_eq(programs_of(s), programs);
    ASSERT_BY_ROWS(s, IRFFT, 2 * 23, .outer = 17);
    close_scope(s);
}

TEST_LOOP(a_nan_in_one_real_row_does_not_reach_the_next, 2)
{
    clt_scope *s = open_logged(_i ? "fft=vkfft" : "fft=auto", NULL);
    int64_t length = _i ? 1009 : 1000;
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(2, length));
    clt_fill(s, clt_select(s, x, 0, 0), NAN);
    double *next = read_doubles(s, clt_select(s, clt_rfft(s, x, CLT_NONE, -1, BACKWARD), 0, 1));
    for (int64_t i = 0; i < 2 * (length / 2 + 1); i++)
        ck_assert_double_eq(next[i], 0);
    ck_assert(has_logged(_i ? "VkFFT_main" : "transform_rows"));
    free(next);
    close_scope(s);
}

/* ---- VkFFT */

TEST(a_real_transform_of_a_prime_length_is_right_twice_with_one_plan_for_each_axis)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    double expected[3 * 505 * 2] = {3 * 1009};
    clt_tensor *ones = clt_ones(s, CLT_F32, CLT_DIMS(3, 1009));
    for (int turn = 0; turn < 2; turn++) {
        ASSERT_ARRAY_AT_SCALE(s, clt_rfftn(s, ones, CLT_NO_DIMS, CLT_ALL_AXES, BACKWARD), 1e-6, expected[0],
                              COUNT_OF(expected), expected);
        ck_assert(!has_logged("doing without"));
        ck_assert_int_eq(scripts_written, 2);
    }
    close_scope(s);
}

TEST(one_plan_serves_any_count_of_rows_and_any_view)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        ASSERT_BY_VKFFT(s, FFT, 1009, .outer = 4 + layout, .layout = layout);
        ASSERT_BY_VKFFT(s, RFFT, 2018, .outer = 7, .given = 1500 + layout, .layout = layout);
    }
    ck_assert_int_eq(scripts_written, 1);
    close_scope(s);
}

TEST(vkfft_is_right_in_several_passes_and_down_columns)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    ASSERT_BY_VKFFT(s, IFFT, 30000, .outer = 3);
    ASSERT_BY_VKFFT(s, IRFFT, 24, .outer = 3, .inner = 5, .wide = has_dtype(s, CLT_F64));
    for (uint64_t seed = first_seed(); seed < first_seed() + 4 * (uint64_t)(test_scale() - 1); seed++) {
        uint64_t state = seed;
        struct transform_case c = {.kind = (enum transform_kind)(seed % TRANSFORM_KINDS)};
        c.length = random_between(&state, 4, 40) * random_between(&state, 1, (int64_t)1 << seed % 12);
        c.inner = seed % 2 ? 1 : random_between(&state, 2, 9);
        c.outer = random_between(&state, 1, 3);
        c.norm = (clt_fft_norm)random_between(&state, 0, 2);
        c.wide = seed % 3 == 0 && has_dtype(s, CLT_F64);
        assert_transform(HERE, s, c);
        ck_assert_msg(has_logged("VkFFT_main"), "seed %d does without VkFFT", (int)seed);
    }
    close_scope(s);
}

/* NVIDIA's grids have at most 65,535 groups in the dimension of the batches. */
TEST(vkfft_takes_any_number_of_batches)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    ASSERT_BY_VKFFT(s, FFT, 3, .outer = 70000, .inner = 2);
    close_scope(s);
}

TEST_LOOP(a_plan_that_is_wrong_or_does_not_build_is_not_used_and_not_made_again, WRONG_TABLE)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    spoiling = NO_SCRIPT + _i;
    ASSERT_BY("doing without VkFFT for length 1009", s, FFT, 1009, .outer = 4);
    ASSERT_TRANSFORM(s, FFT, 1009, .outer = 4);
    ck_assert(!has_logged("VkFFT"));
    ck_assert_int_eq(scripts_written, 1);
    close_scope(s);
}

TEST(a_context_keeps_its_64_most_recently_used_plans)
{
    clt_scope *s = open_logged("fft=vkfft", NULL);
    spoiling = NO_SCRIPT;
    for (int64_t inner = 2; inner < 2 + 64; inner++)
        ASSERT_TRANSFORM(s, FFT, 2, .inner = inner);
    ASSERT_TRANSFORM(s, FFT, 2, .inner = 2);
    ASSERT_TRANSFORM(s, FFT, 2, .inner = 100);
    ASSERT_TRANSFORM(s, FFT, 2, .inner = 2);
    ck_assert_int_eq(scripts_written, 65);
    ASSERT_TRANSFORM(s, FFT, 2, .inner = 3);
    ck_assert_int_eq(scripts_written, 66);
    close_scope(s);
}

/* With this little memory, a plan for one batch and a plan for several push each other's tables out. */
TEST(a_captured_transform_replays_after_its_plan_has_gone)
{
    clt_scope *s = open_logged("fft=vkfft", "memory_limit=512K");
    clt_tensor *x = clt_zeros(s, CLT_C64, CLT_DIMS(4, 1009));
    clt_begin_capture(s);
    clt_tensor *spectra = clt_fft(s, x, CLT_NONE, -1, BACKWARD);
    clt_graph *graph = clt_end_capture(s, 1, &spectra);
    ck_assert(has_logged("VkFFT_main"));
    ASSERT_BY_VKFFT(s, FFT, 1009);

    clt_fill(s, clt_select(s, x, 0, 3), 2);
    clt_replay(s, graph);
    double expected[4 * 1009 * 2] = {[3 * 1009 * 2] = 2018};
    ASSERT_ARRAY_AT_SCALE(s, spectra, 1e-6, 2018, COUNT_OF(expected), expected);
    clt_graph_release(graph);
    ASSERT_BY_VKFFT(s, FFT, 1009, .outer = 4);
    ck_assert_int_eq(scripts_written, 3);
    close_scope(s);
}

TEST(a_second_context_takes_vkffts_programs_from_the_disk_cache)
{
    if (!has_binaries())
        return;
    struct text setting = {0};
    clt__append(&setting, "cache_dir=%s", scratch_path("cache").text);
    for (int turn = 0; turn < 2; turn++) {
        clt_scope *s = open_logged("fft=vkfft", setting.data);
        ASSERT_BY_VKFFT(s, FFT, 3, .inner = 505);
        ck_assert_uint_eq(clt_counter(s, turn ? CLT_DISK_HITS : CLT_COMPILES), 2);
        ck_assert_uint_eq(programs_of(s), 2);
        close_scope(s);
    }
    clt__text_free(&setting);
}
