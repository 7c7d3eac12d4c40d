/* How real GPUs are described, chosen and planned for. The idle driver poses as each. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "idle/idle.h"
#include "scope/scope.h"

__attribute__((constructor)) static void take_real_devices(void)
{
    enlarge_idle_devices();
    add_vendors_devices();
}

/* The log, the sources and the build options since the last scope was opened. */
static struct text seen;

static void see(const char *text)
{
    clt__append(&seen, "%s\n", text);
}

static void see_logged(void *user UNUSED, const char *text)
{
    see(text);
}

static bool was_seen(const char *text)
{
    return seen.data && strstr(seen.data, text);
}

static clt_scope *open_pose(enum idle_device device, const char *setting)
{
    char selector[32];
    snprintf(selector, sizeof selector, "device=%d", device);
    clt_scope *s = clt_open((const char *[]){selector, "cache_dir=", "matmul=", "schedule=", "portable=0",
                                             "compile=always", "log=1", setting, NULL});
    ASSERT_OK(s);
    clt_log_to(s, see_logged, NULL);
    observe_sources(see);
    observe_builds(see);
    seen.length = 0;
    see("");
    return s;
}

static clt_tensor *stored(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns)
{
    clt_tensor *x = clt_zeros(s, dtype, CLT_DIMS(rows, columns));
    clt_eval(s, x);
    return x;
}

static uint64_t launches_of(clt_scope *s, clt_tensor *x)
{
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    clt_eval(s, x);
    ASSERT_OK(s);
    return clt_counter(s, CLT_LAUNCHES) - before;
}

/* From the makers' data sheets. RDNA's cores are its work-group processors. */
static const struct {
    enum idle_device device;
    int reported, cores, shaders;
} chips[] = {
    {IDLE_RTX_4080, 76, 76, 9728},        {IDLE_NVIDIA, 108, 108, 6912}, {IDLE_RX_6800, 30, 30, 3840},
    {IDLE_RX_6800_RUSTICL, 60, 30, 3840}, {IDLE_MI210, 104, 104, 6656},  {IDLE_ARC_A380, 128, 8, 1024},
    {IDLE_ARC_A770, 512, 32, 4096},       {IDLE_TIGER_LAKE, 96, 6, 768},
};

TEST_LOOP(plans_count_cores_and_callers_see_the_drivers_units, COUNT_OF(chips))
{
    const clt_device *device = clt_device_at(chips[_i].device);
    ck_assert_int_eq(device->properties.compute_units, chips[_i].cores);
    ck_assert_int_eq(device->lanes, chips[_i].shaders);
    ck_assert_int_eq(clt_device_number(device, CLT_DEVICE_COMPUTE_UNITS), chips[_i].reported);
}

TEST(the_faster_card_is_chosen_and_its_own_driver)
{
    static const enum idle_device ranking[] = {
        IDLE_RTX_4080, IDLE_MI210,      IDLE_ARC_A770, IDLE_RX_6800, IDLE_RX_6800_RUSTICL,
        IDLE_ARC_A380, IDLE_TIGER_LAKE, IDLE_MALI,     IDLE_CPU};
    for (int i = 1; i < COUNT_OF(ranking); i++)
        ck_assert_int_gt(clt__merit(clt_device_at(ranking[i - 1])), clt__merit(clt_device_at(ranking[i])));
    ck_assert_ptr_eq(clt_find_device((const char *[]){"device=", NULL}), clt_device_at(IDLE_RTX_4080));
    ck_assert_ptr_eq(clt_find_device((const char *[]){"device=amd", NULL}), clt_device_at(IDLE_MI210));
}

TEST_LOOP(a_product_is_split_only_if_it_leaves_cores_idle, COUNT_OF(chips))
{
    clt_scope *s = open_pose(chips[_i].device, NULL);
    clt_tensor *square = stored(s, CLT_F32, 1024, 1024), *wide = stored(s, CLT_F32, 64, 1 << 16);
    if (chips[_i].cores <= 32)
        ck_assert_uint_eq(launches_of(s, clt_matmul(s, square, square)), 1);
    ck_assert_uint_eq(launches_of(s, clt_matmul(s, wide, clt_matrix_transpose(s, wide))), 2);
    ck_assert(was_seen("of matmul/gpu.cl"));
    close_scope(s);
}

TEST(one_card_has_one_plan_under_both_of_its_drivers)
{
    size_t work_items[2];
    for (int i = 0; i < 2; i++) {
        clt_scope *s = open_pose(i ? IDLE_RX_6800 : IDLE_RX_6800_RUSTICL, NULL);
        clt_tensor *x = stored(s, CLT_F32, 1 << 16, 256);
        idle_record.work_items = 0;
        clt_eval(s, clt_sum(s, x, CLT_DIMS(0), false));
        clt_eval(s, clt_matmul(s, clt_matrix_transpose(s, x), x));
        work_items[i] = idle_record.work_items;
        close_scope(s);
    }
    ck_assert_uint_eq(work_items[0], work_items[1]);
}

TEST_LOOP(groups_wait_for_each_other_only_where_they_keep_running, 2)
{
    clt_scope *s = open_pose(_i ? IDLE_ARC_A770 : IDLE_MALI, NULL);
    clt_eval(s, clt_cumulative_sum(s, stored(s, CLT_F32, 2, 1 << 20), 1, false));
    ck_assert_int_eq(was_seen("launch scan_in_one_pass"), _i);
    close_scope(s);
}

TEST(only_gpus_of_other_makers_prefer_clblast)
{
    for (int i = 0; i < COUNT_OF(chips); i++)
        ck_assert(!clt_device_at(chips[i].device)->properties.prefers_clblast);
    ck_assert(clt_device_at(IDLE_MALI)->properties.prefers_clblast);
}

TEST_LOOP(no_launch_on_rocm_has_more_work_items_than_32_bits_count, 2)
{
    clt_scope *s = open_pose(_i ? IDLE_MI210 : IDLE_NVIDIA, NULL);
    clt_tensor *x = stored(s, CLT_F32, 1 << 16, 3 << 16);
    idle_record = (struct idle_record){0};
    ck_assert_uint_eq(launches_of(s, clt_sort(s, clt_reshape(s, x, CLT_DIMS(-1, 3)), 1, false)), 1);
    ck_assert_uint_eq(idle_record.work_items, (size_t)3 << 32);
    ck_assert_uint_eq(idle_record.last_end, (size_t)3 << 32);
    ck_assert_uint_eq(idle_record.launches, _i ? 4 : 1);
    ck_assert_int_eq(idle_record.largest_launch <= UINT32_MAX, _i);
    close_scope(s);
}

TEST_LOOP(a_gpu_that_shares_memory_uses_the_hosts_only_for_the_hosts_elements, 2)
{
    static float elements[1 << 16];
    clt_scope *s = open_pose(_i ? IDLE_TIGER_LAKE : IDLE_MALI, NULL);
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(COUNT_OF(elements)), elements);
    idle_record.buffers_on_host = 0;
    x = clt_cumulative_sum(s, clt_exp(s, x), 0, false);
    clt_eval(s, x);
    ck_assert_uint_eq(idle_record.buffers_on_host, 1);

    /* Nor does a later result inherit that memory through the pool. */
    clt_clear(s);
    for (int i = 0; i < 4; i++)
        ck_assert_ptr_null(stored(s, CLT_F32, 1, COUNT_OF(elements))->storage->value->buffer->block->host);
    close_scope(s);
}

static void run_each_family(clt_scope *s)
{
    clt_tensor *x = stored(s, CLT_F32, 64, 1 << 16), *half = stored(s, CLT_F16, 2048, 2048);
    clt_tensor *heads = clt_reshape(s, half, CLT_DIMS(1, 32, 2048, 64));
    clt_eval(s, clt_sum(s, x, CLT_DIMS(1), false));
    clt_eval(s, clt_cumulative_sum(s, x, 1, false));
    clt_eval(s, clt_sort(s, x, 1, false));
    clt_eval(s, clt_exp(s, half));
    clt_eval(s, clt_matmul(s, half, half));
    clt_eval(s, clt_attention(s, heads, heads, heads, NULL));
}

TEST_LOOP(the_portable_setting_turns_off_all_that_is_nvidias, 2)
{
    clt_scope *s = open_pose(IDLE_RTX_4080, _i ? "portable=1" : NULL);
    run_each_family(s);
    static const char *const own[] = {"#define NVIDIA 89", "shfl.sync.bfly",    "cvt.rn.f16.f32",
                                      "#define VOTES 1",   "\"matmul/mma.cl\"", "\"attention/mma.cl\""};
    for (int i = 0; i < COUNT_OF(own); i++)
        ck_assert_msg(was_seen(own[i]) != _i, "%s", own[i]);
    close_scope(s);
}

TEST(the_portable_setting_is_named_when_it_hides_a_back_end)
{
    clt_scope *s = clt_open((const char *[]){"device=4080", "portable=1", "matmul=mma", "cache_dir=", NULL});
    clt_tensor *x = stored(s, CLT_F16, 64, 64);
    clt_matmul(s, x, x);
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "portable=1 turns off");
    close_scope(s);
}

static const struct {
    const char *setting;
    enum idle_device device;
    bool uses_subgroups, newer_language;
} languages[] = {
    {NULL, IDLE_ARC_A770, true, false},         {NULL, IDLE_RX_6800, true, true},
    {"portable=1", IDLE_RX_6800, false, false}, {"portable=1", IDLE_ARC_A770, false, false},
    {NULL, IDLE_RX_6800_RUSTICL, false, false}, {NULL, IDLE_MALI, false, false},
};

TEST_LOOP(reductions_use_the_subgroups_that_the_compiler_offers, COUNT_OF(languages))
{
    clt_scope *s = open_pose(languages[_i].device, languages[_i].setting);
    clt_tensor *x = stored(s, CLT_F32, 4096, 4096);
    ck_assert(!was_seen("-cl-std=CL2.0"));
    clt_eval(s, clt_softmax(s, x, 1));
    ck_assert_int_eq(was_seen("sync_among("), languages[_i].uses_subgroups);
    ck_assert_int_eq(was_seen("-cl-std=CL2.0"), languages[_i].newer_language);
    close_scope(s);
}
