/* Whether timings show that one contender beats another. */
#ifndef CLT_TOOLS_TUNE_VERDICT_H
#define CLT_TOOLS_TUNE_VERDICT_H

#include <stdbool.h>

#define KEPT_TIMES 3

/* A contender's least times for one workload, in ascending order. Whatever else runs on the machine can only
 * add to a time, so the least is the measure, and the others say how far it can be trusted. Start from {0}.
 */
struct times {
    int count; /* of all samples */
    double least[KEPT_TIMES];
};

void add_time(struct times *times, double seconds);

/* A workload as three contexts ran it. The twin has the holder's parameters, so that what tells those two
 * apart is noise, such as where their memory lies. */
struct heat {
    struct times holder, twin, challenger;
};

/* As a fraction of the time: the gap between the twins, or between the kept times of one of the three. */
double noise_of(const struct heat *heat);

/* Such noise can hide a loss or feign a gain of any size, as when turns are longer than the system's time
 * slices. */
bool is_too_noisy(const struct heat *heat);

/* How many times as fast as the better twin the challenger is. */
double speedup_of(const struct heat *heat);

/* The geometric mean of the speedups, in which a gain counts as none unless it passes the noise by a margin,
 * and a loss unless it passes the noise. It is at most the plain mean. So the challenger wins if this is
 * above 1. */
double sure_speedup(int count, const struct heat *heats);

#endif
