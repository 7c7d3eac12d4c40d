/* What a script costs on a device of the idle driver. */
#ifndef CLT_TESTS_IDLE_COSTS_H
#define CLT_TESTS_IDLE_COSTS_H

#include "../scripts/script.h"
#include "idle.h"

#define MB INT64_C(1000000)
#define MIB (INT64_C(1) << 20)

/* Each counts from the script's call of measure(). */
enum cost {
    LAUNCHES,
    WRITTEN,     /* bytes */
    DEVICE_PEAK, /* bytes, over those in use at the start */
    MEMORY,      /* the same for the host and the device together, after any statement, less the pool */
    PROGRAMS,
    CODE,             /* bytes of generated source */
    COSTLY_CALLS,     /* in that source: of sin, exp and random_normal, which take long to compile */
    ROUTINE_LAUNCHES, /* of hand-written kernels, such as a product's; only in a trial that `explains` */
    COST_COUNT
};

extern const char *const cost_names[COST_COUNT];

struct costs {
    int64_t of[COST_COUNT];
};

struct trial {
    enum idle_device device;
    const char *setting; /* or NULL */
    bool explains;       /* asserts that each evaluation of one tensor launches what clt_explain has listed */
};

/* Runs the script in a new context. Sets its callbacks. */
struct costs costs_of(struct script script, struct trial trial);

/* Whether the text of clt_explain lists the `launches`, which are the log's lines without their first word.
 */
bool explains_launches(const char *explanation, const char *launches);

#endif
