/* A planned kernel as launches of generic kernels, which give the same bits as its compiled form.
 *
 * Each reduction is a *stage* that maps its input into scratch memory, and a reduce. The stores are the last
 * stage. A stage computes all that it needs anew, from loads and from the results of earlier reductions. */
#ifndef CLT_PLAN_SEQUENCE_H
#define CLT_PLAN_SEQUENCE_H

#include "plan/instructions.h"
#include "plan/plan.h"

/* What a slot may hold besides one of the plan's buffers. */
enum {
    SCRATCH_BUFFER = MAX_BUFFERS,
    PRODUCT_BUFFER /* the results of the routine whose epilogue the plan is */
};

/* One launch, for each chunk of its stage. */
struct segment {
    uint32_t programs; /* that can run it */
    int program;       /* the one of them that is likeliest to be needed anyway */
    bool reduces;
    bool continues; /* it goes on with the registers of the one before */
    int slot_count;
    uint8_t slots[SLOTS];
    int64_t groups;
    int64_t points,
        chunk; /* of a map. All segments of a stage run on one chunk before any runs on the next */
    int64_t words[CODE_WORDS];
};

/* Start from {0}. */
struct sequence {
    int count, capacity;
    struct segment *segments;
    int group;
    int64_t scratch_bytes;
    double time; /* roughly, in seconds */
    struct stage *stage;
};

/* plan/stages.c */

/* False if the kernel has no generic form: it has a caller's function, it would take too much scratch memory,
 * or the host's memory has run out. */
bool clt__write_sequence(struct sequence *sequence, const struct plan *plan);

void clt__free_sequence(struct sequence *sequence);

/* The size of the generic kernels' work-groups. */
int clt__generic_group(const struct target *target);

#endif
