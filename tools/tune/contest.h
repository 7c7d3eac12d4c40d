/* Several tunings run the same workloads in turns, in a process of their own. */
#ifndef CLT_TOOLS_TUNE_CONTEST_H
#define CLT_TOOLS_TUNE_CONTEST_H

#include "../subject.h"
#include "../workloads.h"
#include "verdict.h"

/* The places of the tuning to beat, of its twin, and of the first of the others. */
enum {
    HOLDER,
    TWIN,
    CHALLENGERS
};

struct contender {
    struct tuning tuning;
    struct outcome failure; /* ENDING_PASSED while it takes part */
    struct times times[WORKLOAD_COUNT];
};

struct contest {
    const struct subject *subject;
    const char *setting; /* for all contexts */
    unsigned workloads;  /* a bit for each */
    double patience;     /* seconds after which a workload's turns end, however noisy they are */
    int count;
    struct contender contenders[CHALLENGERS + MOST_CHOICES];
    int running; /* the contender that a crash is blamed on */
};

/* Starts with the holder and its twin. */
void start_contest(struct contest *contest, const struct subject *subject, const struct tuning *holder);
struct contender *add_contender(struct contest *contest, const struct tuning *tuning);

/* A challenger that fails is left out, and the others run again. The outcome is a failure if the holder's is,
 * or if seconds() passes the deadline. */
struct outcome hold_contest(struct contest *contest, double deadline);

struct heat heat_of(const struct contest *contest, int challenger, enum workload_id id);

/* The sure speedup over all the workloads, or 0 for a challenger that has failed. */
double score_of(const struct contest *contest, int challenger);

/* Replaces the file atomically. */
bool save_tuning(const char *path, const struct subject *subject, const struct tuning *tuning,
                 struct error *error);

#endif
