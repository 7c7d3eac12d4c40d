/* Laziness is never a trap: a random loop with no eval costs at most a small multiple of what it costs with
 * one after each statement, and needs no more programs for running longer. It runs on the idle driver.
 *
 * TEST_SCALE=N runs N times as many loops, and TEST_SEED=K starts at loop K. One that fails is shrunk and
 * printed. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "idle/costs.h"
#include "scripts/generator.h"

#define LOOPS 48
#define STEPS 80

/* A cost is at most `times` the eager one, plus `matrices` of the loop's matrices, plus `more`. */
static const struct bound {
    enum cost cost;
    int64_t times, matrices, more;
} bounds[] = {
    {LAUNCHES, 2, 0, 16},    {WRITTEN, 3, 8, MIB}, {DEVICE_PEAK, 2, 8, 4 * MIB},
    {MEMORY, 2, 8, 8 * MIB}, {PROGRAMS, 3, 0, 8},  {CODE, 6, 0, 64 << 10},
};

/* A longer run may end at another point between two cuts, and so need other programs for its last steps. */
#define MOST_NEW_PROGRAMS 4

struct loop {
    int side;
    enum holding holding;
    enum idle_device device;
    char complaint[256];
};

static struct costs run(const struct loop *loop, const char *text, int steps, bool is_eager)
{
    struct script script = {.text = text, .n = steps, .holding = loop->holding, .is_eager = is_eager};
    return costs_of(script, (struct trial){.device = loop->device});
}

static bool passes_a_bound(struct loop *loop, int steps, struct costs lazy, struct costs eager)
{
    int64_t matrix_bytes = (int64_t)sizeof(float) * loop->side * loop->side;
    for (const struct bound *bound = bounds; bound < bounds + COUNT_OF(bounds); bound++) {
        int64_t most = bound->times * eager.of[bound->cost] + bound->matrices * matrix_bytes + bound->more;
        if (lazy.of[bound->cost] > most) {
            snprintf(loop->complaint, sizeof loop->complaint,
                     "%s in %d steps: %" PRId64 ", against %" PRId64 " with evals; at most %" PRId64,
                     cost_names[bound->cost], steps, lazy.of[bound->cost], eager.of[bound->cost], most);
            return true;
        }
    }
    return false;
}

static bool is_a_trap(const char *text, void *user)
{
    struct loop *loop = user;
    struct costs lazy = run(loop, text, STEPS, false), eager = run(loop, text, STEPS, true);
    if (passes_a_bound(loop, STEPS, lazy, eager))
        return true;
    struct costs long_lazy = run(loop, text, 10 * STEPS, false),
                 long_eager = run(loop, text, 10 * STEPS, true);
    if (passes_a_bound(loop, 10 * STEPS, long_lazy, long_eager))
        return true;
    int64_t eager_growth = long_eager.of[PROGRAMS] - eager.of[PROGRAMS];
    if (long_lazy.of[PROGRAMS] - lazy.of[PROGRAMS] <=
        (eager_growth > 0 ? eager_growth : 0) + MOST_NEW_PROGRAMS)
        return false;
    snprintf(loop->complaint, sizeof loop->complaint,
             "programs grow from %" PRId64 " to %" PRId64 "; with evals from %" PRId64 " to %" PRId64,
             lazy.of[PROGRAMS], long_lazy.of[PROGRAMS], eager.of[PROGRAMS], long_eager.of[PROGRAMS]);
    return true;
}

TEST_LOOP(a_loop_with_no_eval_costs_a_small_multiple_of_one_with_them, LOOPS *test_scale())
{
    static const int sides[] = {8, 100, 512, 2048};
    uint64_t seed = first_seed() + (uint64_t)_i, random = ~seed;
    struct loop loop = {.side = sides[random_between(&random, 0, COUNT_OF(sides) - 1)]};
    loop.holding = random_between(&random, AS_IN_PYTHON, AS_IN_C);
    loop.device = random_between(&random, 0, IDLE_DEVICE_COUNT - 1);

    /* The host really copies its inputs, which takes too long for the largest. */
    char *text = random_loop(seed, loop.side, FLOATS | NEW_TENSORS | (loop.side <= 512 ? HOST_SQUARES : 0));
    bool fails = is_a_trap(text, &loop);
    if (fails) {
        text = shrink_loop(text, is_a_trap, &loop);
        printf("# loop %" PRIu64 ", on idle device %d: %s\n", seed, loop.device, loop.complaint);
        print_script(&(struct script){.text = text, .n = STEPS, .holding = loop.holding});
    }
    free(text);
    ck_assert_msg(!fails, "loop %" PRIu64 ": %s", seed, loop.complaint);
}
