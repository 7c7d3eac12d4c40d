/* How `cltensor tune` tells a gain from noise. */
#include "harness.h"

#include "../tools/tune/verdict.h"

static struct times times_of(size_t count, const double *samples)
{
    struct times times = {0};
    for (size_t i = 0; i < count; i++)
        add_time(&times, samples[i]);
    return times;
}

#define TIMES(...) times_of(DOUBLES(__VA_ARGS__))
#define STEADY(time) TIMES(time, time, time)

static bool wins(struct times holder, struct times twin, struct times challenger)
{
    return sure_speedup(1, &(struct heat){holder, twin, challenger}) > 1;
}

TEST(a_steady_gain_wins_unless_it_is_slight)
{
    ck_assert(wins(STEADY(100), STEADY(100), STEADY(95)));
    ck_assert(!wins(STEADY(100), STEADY(100), STEADY(98)));
}

TEST(turns_that_something_else_slowed_do_not_count)
{
    ck_assert(wins(TIMES(300, 100, 900, 101, 100), STEADY(100), TIMES(90, 500, 400, 91, 90, 700)));
    ck_assert(!wins(TIMES(300, 100, 900, 101, 100, 800), STEADY(100), STEADY(100)));
}

TEST(a_gain_within_the_noise_does_not_win)
{
    ck_assert(!wins(STEADY(100), STEADY(112), STEADY(90)));
    ck_assert(!wins(STEADY(100), STEADY(100), TIMES(100, 80, 100, 100)));
    ck_assert(!wins(STEADY(100), STEADY(100), TIMES(50, 50)));
    ck_assert(wins(STEADY(100), STEADY(112), STEADY(70)));
}

TEST(no_gain_makes_up_for_twins_that_are_far_apart)
{
    ck_assert(is_too_noisy(&(struct heat){STEADY(100), STEADY(335), STEADY(10)}));
    ck_assert(!is_too_noisy(&(struct heat){STEADY(100), STEADY(112), STEADY(70)}));
}

TEST(a_loss_in_one_workload_weighs_against_a_gain_in_another)
{
    struct heat heats[] = {{STEADY(100), STEADY(100), STEADY(80)}, {STEADY(100), STEADY(100), STEADY(110)}};
    ck_assert(sure_speedup(2, heats) > 1);
    heats[1].challenger = TIMES(150, 400, 900);
    ck_assert(sure_speedup(2, heats) < 1);
    heats[1].challenger = TIMES(128, 400, 900); /* which may be noise, but may also be all of the gain */
    ck_assert(sure_speedup(2, heats) < 1);
}

/* All three take the same time, of which other work adds up to `load` times as much again to each turn. */
TEST_LOOP(noise_alone_seldom_wins, 3)
{
    double load = (double[]){0.05, 0.5, 5}[_i];
    uint64_t state = 1;
    int won = 0;
    for (int trial = 0; trial < 1000; trial++) {
        struct times all[3] = {{0}};
        for (int turn = 0; turn < 3 * 9; turn++)
            add_time(&all[turn % 3], 1 + load * (double)random_between(&state, 0, 1000) / 1000);
        won += wins(all[0], all[1], all[2]);
    }
    ck_assert_int_le(won, 30);
}
