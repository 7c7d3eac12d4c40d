/* Tells gains from noise. */
#include "verdict.h"

#include <math.h>

/* A gain of less than this is not worth leaving parameters that were chosen on many more shapes. */
#define MARGIN 0.03

/* No noise excuses a greater loss, and greater noise is too much to go by. */
#define MOST_EXCUSED 0.3

void add_time(struct times *times, double seconds)
{
    int place = times->count < KEPT_TIMES ? times->count : KEPT_TIMES;
    for (; place > 0 && times->least[place - 1] > seconds; place--)
        if (place < KEPT_TIMES)
            times->least[place] = times->least[place - 1];
    if (place < KEPT_TIMES)
        times->least[place] = seconds;
    times->count++;
}

static double spread_of(const struct times *times)
{
    return times->count < KEPT_TIMES ? INFINITY : times->least[KEPT_TIMES - 1] / times->least[0] - 1;
}

double noise_of(const struct heat *heat)
{
    double a = heat->holder.least[0], b = heat->twin.least[0];
    return fmax(fmax(fmax(a, b) / fmin(a, b) - 1, spread_of(&heat->challenger)),
                fmin(spread_of(&heat->holder), spread_of(&heat->twin)));
}

bool is_too_noisy(const struct heat *heat)
{
    return noise_of(heat) > MOST_EXCUSED;
}

double speedup_of(const struct heat *heat)
{
    return fmin(heat->holder.least[0], heat->twin.least[0]) / heat->challenger.least[0];
}

double sure_speedup(int count, const struct heat *heats)
{
    double product = 1, plain = 1;
    for (const struct heat *heat = heats; heat < heats + count; heat++) {
        double speedup = speedup_of(heat), noise = noise_of(heat);
        if (speedup > 1 + noise + MARGIN || 1 / speedup > 1 + fmin(noise, MOST_EXCUSED))
            product *= speedup;
        plain *= speedup;
    }
    return count ? pow(fmin(product, plain), 1.0 / count) : 1;
}
