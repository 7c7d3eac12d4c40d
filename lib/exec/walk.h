/* The one walk over an evaluation: which kernels it has, and in which order. What is done with each kernel is
 * up to the caller, so an explanation cannot differ from the run.
 *
 * The worker's stack holds references to what must be stored, in *groups* with NULL between them. A group is
 * what the one below needs first, and has its oldest member on top. A kernel whose draft has needs is drafted
 * again once they are stored. */
#ifndef CLT_EXEC_WALK_H
#define CLT_EXEC_WALK_H

#include "exec/launch.h"
#include "plan/orphans.h"

struct walk {
    struct worker *worker;
    struct graph *graph; /* the context's, or a copy of part of it */

    /* Does something with a draft that has no needs. On RUN_DONE its stores count as stored in `outputs`. */
    enum run (*visit)(struct walk *walk, const struct draft *draft, struct buffer *const *outputs);
    struct text *text; /* for `visit` */
    int kernels;       /* how many it has visited */
    uint64_t since;    /* the graph's mark before the first group */
};

/* Makes the worker's drafts ready for the walk's graph. */
bool clt__start_walk(struct walk *walk);

/* Each puts something on the stack: values as one group; or groups as clt__cut_draft lists them. */
bool clt__push_group(struct walk *walk, size_t count, struct value *const *values);
bool clt__push_groups(struct walk *walk, const struct value_list *groups);

/* Pushes the values that would free orphans. */
bool clt__push_heirs(struct walk *walk, enum occasion occasion);

/* Pushes what the worker's draft must wait for, if anything, and says so in `*waits`. */
bool clt__push_needs(struct walk *walk, bool *waits);

/* Visits the worker's draft, which has no needs, and if that is done marks its stores as stored. */
enum run clt__visit_draft(struct walk *walk);

/* Stores all that is on the stack, unless `sound` is false or a kernel fails. Leaves the stack empty. */
bool clt__finish_walk(struct walk *walk, bool sound);

/* exec/dry_run.c: walks over a copy of the graph, for pending values that the caller holds, with NULL
 * between groups. Overwrites the list. */
bool clt__dry_run(struct walk *walk, size_t count, struct value **values);

#endif
