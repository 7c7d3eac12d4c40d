/* What is tuned together, and on which workloads. */
#ifndef CLT_TOOLS_TUNE_GROUPS_H
#define CLT_TOOLS_TUNE_GROUPS_H

#include "base/tuning.h"

/* Parameters that are saved together or not at all. A tile is timed on its own back end, and comes before the
 * choice among back ends. */
struct group {
    const char *title, *setting;
    bool on_gpu, on_cpu; /* the schedules that have it */
    enum tunable_id first, last;
    int weight; /* in the sharing of time */
};

#define GROUP_COUNT 7

extern const struct group groups[GROUP_COUNT];

/* For each parameter, a bit for every workload whose time depends on it. */
extern const unsigned affected[TUNABLE_COUNT];

#endif
