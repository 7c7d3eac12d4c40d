/* The device that `check` or `tune` works on, as their main process knows it without calling OpenCL. */
#ifndef CLT_TOOLS_SUBJECT_H
#define CLT_TOOLS_SUBJECT_H

#include "base/tuning_file.h"
#include "isolate.h"

struct subject {
    char platform[256], name[256], driver[256];
    struct properties device; /* as far as the public calls tell */
    bool gpu_schedule, portable;

    struct tuning_path path; /* empty if tuning is off */
    bool is_tuned;
    struct tuning tuning;
    struct error flaw; /* why its file is ignored */
};

/* Opens the default device in a child, whose output describes it. */
struct outcome find_subject(struct subject *subject, double limit);

struct tuning_owner owner_of(const struct subject *subject);

/* Ends a line with the parameters that are not the library's own. */
void print_tuning(const struct tuning *tuning);

#endif
