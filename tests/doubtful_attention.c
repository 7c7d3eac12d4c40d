/* Attention where a kernel for tensor cores is at fault. The shim plays NVIDIA's driver. */
#include "trial.h"

#include <string.h>

#include "attention_model.h"
#include "base/text.h"

/* The launches and verdicts of attention's kernels, a line each. */
static void keep_line(void *text, const char *line)
{
    if (strstr(line, " attention/"))
        clt__append(text, "%s\n", line);
}

#define PASSES(file) "a kernel from attention/" file ".cl passes its trial\n"
#define FAILS(file) "a kernel from attention/" file ".cl gets its trial wrong\n"
#define FORWARD(file) "launch attend of attention/" file ".cl\n"
#define PASS(file) "launch differentiate of attention/" file ".cl\n"

static const struct {
    const char *wrong, *forward_trials, *forward, *backward_trials, *backward;
} faults[] = {
    {"0", PASSES("wgmma"), FORWARD("wgmma"), PASSES("wgmma") PASSES("wgmma"), PASS("wgmma") PASS("wgmma")},
    {"WGMMA && GIVES <= 1", FAILS("wgmma") PASSES("mma"), FORWARD("mma"),
     FAILS("wgmma") PASSES("mma") PASSES("mma"), PASS("mma") PASS("mma")},

    /* The first pass leaves its statistics in its own units, so it gives way along with the second. */
    {"GIVES != 1", FAILS("wgmma") FAILS("mma"), FORWARD("tiles_gpu"),
     PASSES("wgmma") FAILS("wgmma") PASSES("mma") FAILS("mma"), PASS("gradient_gpu") PASS("gradient_gpu")},
};

TEST_LOOP(a_kernel_is_tried_once_and_gives_way_if_it_gets_one_result_wrong, COUNT_OF(faults))
{
    take_pose((struct pose){.nvidia = {.capability = 90, .ptx = "8.5", .wrong_attention = faults[_i].wrong}});
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "log=1", "cache_dir=");
    struct text log = {0}, expected = {0};
    clt_log_to(s, keep_line, &log);
    for (int run = 0; run < 2; run++) {
        ASSERT_ATTENTION(s, CLT_BF16, 1, 2, 1, 70, 80, 8, 16, .causal = true, .seeds = SEEDED_BOTH);
        clt__append(&expected, "%s%s%s%s", run ? "" : faults[_i].forward_trials, faults[_i].forward,
                    run ? "" : faults[_i].backward_trials, faults[_i].backward);
    }
    ck_assert_str_eq(log.data, expected.data);
    close_scope(s);
    clt__text_free(&log);
    clt__text_free(&expected);
}
