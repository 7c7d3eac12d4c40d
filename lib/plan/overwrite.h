/* What must happen before a write can go into the buffer of a value that others still read. */
#ifndef CLT_PLAN_OVERWRITE_H
#define CLT_PLAN_OVERWRITE_H

#include "plan/draft.h"

#define MOST_RESCUES 16

/* One way to take a reader out of the write's way. */
struct rescue {
    struct value *value; /* store this, after which the reader is stored or gone */
    struct input *use;   /* or else give this input a copy of what it reads */
    int64_t bytes;       /* that it writes */
};

struct overwrite {
    bool copies_whole; /* all readers go on with a copy of the old value; nothing below applies */
    int rescue_count;
    struct rescue rescues[MOST_RESCUES];

    /* With no rescues, the write can run. The readers that remain then do not read the region, but for these:
     */
    struct value *absorbed; /* the piece, if it must become a copy of the new region */
    int undos;              /* if not 0, the region must be saved, and those that read it get it restored */
};

/* `draft` is that of a write from `origin`, and has no needs. */
void clt__plan_overwrite(struct draft *draft, struct origin origin, struct overwrite *overwrite);

/* Whether an input may read some of a view of its value. */
bool clt__may_read_region(const struct input *use, const struct view *region);

/* Whether an input may read some of a patch's region. */
bool clt__may_meet_region(const struct value *patch, const struct input *use);

/* The view without the axes along which it repeats, which get size 1. */
void clt__drop_repeats(struct view *view);

#endif
