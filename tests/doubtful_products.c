/* Matrix products where a vendor's library, compiler or driver is at fault. The shim plays NVIDIA's. */
#include "trial.h"

#include <clblast_c.h>
#include <cltensor/opencl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "queues.h"

static struct text log_text;

static void keep_line(void *user UNUSED, const char *line)
{
    clt__append(&log_text, "%s\n", line);
}

static clt_scope *open_logged(const char *backend)
{
    clt_scope *s = OPEN_SCOPE(MODE_GPU, backend, "tf32=1", "log=2", "cache_dir=");
    clt__text_free(&log_text);
    clt_log_to(s, keep_line, NULL);
    return s;
}

static void close_logged(clt_scope *s)
{
    close_scope(s);
    clt__text_free(&log_text);
    const char *complaint = shim_complaint();
    ck_assert_msg(!complaint, "%s", complaint);
}

static int times_logged(const char *part)
{
    int count = 0;
    for (const char *at = log_text.data; at && (at = strstr(at, part)); at++)
        count++;
    return count;
}

static clt_tensor *ramp_matrix(clt_scope *s, int64_t rows, int64_t columns)
{
    double *values = malloc((size_t)(rows * columns) * sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = ramp(i);
    clt_tensor *x = tensor_of(s, CLT_F32, CLT_DIMS(rows, columns), (size_t)(rows * columns), values);
    free(values);
    return x;
}

/* Both operands run along k. A `shift` other than 0 is added in the product's kernel. */
static void assert_right_product(clt_scope *s, int64_t m, int64_t n, int64_t k, int shift)
{
    clt_tensor *x = clt_matmul(s, ramp_matrix(s, m, k), clt_matrix_transpose(s, ramp_matrix(s, n, k)));
    double *expected = malloc((size_t)(m * n) * sizeof *expected);
    for (int64_t i = 0; i < m * n; i++) {
        expected[i] = shift;
        for (int64_t j = 0; j < k; j++)
            expected[i] += ramp(i / n * k + j) * ramp(i % n * k + j);
    }
    if (shift) {
        x = clt_add(s, x, clt_int(s, shift));
        clt_clear_except(s, 1, &x);
    }
    ASSERT_ARRAY(s, x, 0, (size_t)(m * n), expected);
    free(expected);
    clt_clear(s);
}

/* ---- CLBlast. Its parameters belong to the process, and these last until it ends. */

/* Its large kernel then serves from 32 by 32 by 32. */
static void tune_clblast(clt_scope *s, size_t kernel, size_t tile_m, size_t tile_n)
{
    const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                           "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    const size_t values[] = {kernel, kernel ? 4 : 1, 1, 1, 4, 4, tile_m, 16, 16, tile_n, 0, 0, 0, 0, 1, 1};
    cl_device_id device = clt_cl_device(s);
    ASSERT_CL(
        CLBlastOverrideParameters(device, "Xgemm", CLBlastPrecisionSingle, COUNT_OF(names), names, values));
    ASSERT_CL(CLBlastOverrideParameters(device, "GemmRoutine", CLBlastPrecisionSingle, 1,
                                        (const char *[]){"XGEMM_MIN_INDIRECT_SIZE"}, (size_t[]){32}));
}

#define CLBLAST_IS_MENDED \
    (100 * (100 * CLBLAST_VERSION_MAJOR + CLBLAST_VERSION_MINOR) + CLBLAST_VERSION_PATCH >= 10603)

static const struct {
    size_t kernel, tile_m, tile_n;
    bool serves;
} tunings[] = {
    {1, 16, 64, CLBLAST_IS_MENDED}, {1, 64, 16, CLBLAST_IS_MENDED}, {1, 32, 32, true}, {0, 16, 64, true}};

/* The first has the tile of an Arc A770. A trial would write out of bounds as well, so the launches count. */
TEST_LOOP(clblast_runs_no_kernel_that_would_write_out_of_bounds, COUNT_OF(tunings))
{
    take_pose((struct pose){.no_vendor_features = true});
    clt_scope *s = open_logged("matmul=clblast");
    if (device_has(s, CLT_DEVICE_LARGEST_GROUP, USUAL_GROUP, "CLBlast")) {
        tune_clblast(s, tunings[_i].kernel, tunings[_i].tile_m, tunings[_i].tile_n);
        long before = shim_launches();
        assert_right_product(s, 72, 72, 40, 0);
        ck_assert_int_eq(times_logged("launch CLBlast"), tunings[_i].serves);
        if (!tunings[_i].serves)
            ck_assert_int_eq(shim_launches() - before, (long)clt_counter(s, CLT_LAUNCHES));
    }
    close_logged(s);
}

/* ---- Tensor cores */

static const char *const backends[] = {"matmul=wgmma", "matmul=mma"};
static const char *const launches[] = {"launch multiply of matmul/wgmma.cl",
                                       "launch multiply of matmul/mma.cl"};

#define SMALLEST_TILE (64 * 64)

static clt_scope *open_hopper(int backend, struct nvidia_pose pose)
{
    pose.capability = 90;
    pose.ptx = pose.ptx ? pose.ptx : "8.5";
    take_pose((struct pose){.nvidia = pose});
    return open_logged(backends[backend]);
}

/* Large enough that the first choice is not the smallest tile, on a device of any size. */
static void assert_right_large_product(clt_scope *s, int shift)
{
    assert_right_product(s, 128 * (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_COMPUTE_UNITS), 512,
                         128, shift);
}

/* The sides of the tile in the last source that was compiled. */
static long last_tile(void)
{
    long results = 0;
    for (const char *at = log_text.data; (at = strstr(at, "#define TILE_M ")); at++)
        results = strtol(at + strlen("#define TILE_M "), NULL, 10) *
                  strtol(strstr(at, "#define TILE_N ") + strlen("#define TILE_N "), NULL, 10);
    return results;
}

TEST_LOOP(a_kernel_is_tried_once_and_then_serves, 2)
{
    clt_scope *s = open_hopper(_i, (struct nvidia_pose){0});
    long before = shim_launches();
    for (int i = 0; i < 3; i++)
        assert_right_large_product(s, 0);
    ck_assert_int_eq(times_logged("passes its trial"), 1);
    ck_assert_int_eq(times_logged(launches[_i]), 3);
    ck_assert_int_eq(shim_launches() - before, 4);
    ck_assert_int_gt(last_tile(), SMALLEST_TILE);
    close_logged(s);
}

TEST(below_ptx_8_5_wgmma_never_runs_and_is_compiled_only_once)
{
    clt_scope *s = open_hopper(0, (struct nvidia_pose){.ptx = "8.4"});
    assert_right_large_product(s, 0);
    assert_right_large_product(s, 1);
    ck_assert_int_eq(times_logged("needs PTX 8.5"), 1);
    ck_assert_int_eq(times_logged("from matmul/wgmma.cl") + times_logged(launches[0]), 0);
    ck_assert_int_eq(times_logged(launches[1]), 2);
    close_logged(s);
}

TEST_LOOP(after_a_tile_that_fails_a_smaller_one_serves, 5)
{
    static const struct {
        int backend;
        struct nvidia_pose pose;
        const char *logged;
    } faults[] = {{0, {.refuses_from = 2 * SMALLEST_TILE + 1}, "too large a tile\n"},
                  {1, {.refuses_from = SMALLEST_TILE + 1}, "too large a tile\n"},
                  {0, {.largest_launch = 160}, "is refused at its launch"},
                  {0, {.wrong_from = 2 * SMALLEST_TILE + 1}, "gets its trial wrong"},
                  {1, {.wrong_from = SMALLEST_TILE + 1}, "gets its trial wrong"}};
    clt_scope *s = open_hopper(faults[_i].backend, faults[_i].pose);
    assert_right_large_product(s, 0);
    ck_assert_int_gt(times_logged(faults[_i].logged), 0);
    ck_assert_int_le(last_tile(), 2L * SMALLEST_TILE);

    clt__text_free(&log_text);
    assert_right_large_product(s, 0);
    ck_assert_int_eq(times_logged(launches[faults[_i].backend]), 1);
    ck_assert_int_eq(times_logged("a program") + times_logged("a kernel from"), 0);
    close_logged(s);
}

/* A compiler's fault may show only beside some other code. */
TEST(a_kernel_that_is_wrong_only_with_its_epilogue_gives_way_to_the_portable_one)
{
    clt_scope *s = open_hopper(0, (struct nvidia_pose){.wrong_if_fused = true});
    assert_right_product(s, 40, 48, 32, 0);
    assert_right_product(s, 40, 48, 32, 3);
    ck_assert_int_eq(times_logged(launches[0]), 1);
    ck_assert_int_eq(times_logged(launches[1]), 0);
    ck_assert_int_eq(times_logged("launch multiply of matmul/gpu.cl"), 1);
    close_logged(s);
}

/* On real tensor cores if there are any, since a driver's own locks count too. */
TEST_LOOP(a_trial_waits_for_no_event_of_the_callers, 2)
{
    take_pose((struct pose){0});
    clt_scope *s = open_logged(backends[_i]);
    if (clt_device_of(s)->properties.nvidia != 90) {
        close_logged(s);
        s = open_hopper(_i, (struct nvidia_pose){0});
    }
    clt_tensor *x = ramp_matrix(s, 16, 16);
    clt_prefetch(s, x);
    cl_event gate = close_gate(s);
    clt_eval(s, clt_matmul(s, x, clt_matrix_transpose(s, x)));
    open_gate(gate);
    ck_assert_int_eq(times_logged("passes its trial"), 1);
    close_logged(s);
}

/* A step must succeed once it is tried again, and nothing may be left over. */
static void a_product_on_tensor_cores(clt_scope *s)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(16, 8)), *product;
    STEP(s, product = clt_matmul(s, x, clt_matrix_transpose(s, x)));
    double expected[16][16] = {0};
    for (int i = 0; i < 16 * 16 * 8; i++)
        expected[i / 128][i / 8 % 16] += ramp(i / 128 * 8 + i % 8) * ramp(i % 128);
    EXPECT(s, product, expected[i / 16][i % 16]);
}

TEST(any_call_of_a_trial_may_fail)
{
    take_pose((struct pose){.nvidia = {.capability = 90, .ptx = "8.5"}});
    try_failures(a_product_on_tensor_cores,
                 (const char *[]){"cache_dir=", "schedule=gpu", "tf32=1", "matmul=wgmma", NULL}, false);
}
