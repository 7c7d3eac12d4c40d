/* Adding up the gradient of a version, from the views through which entries have read it.
 *
 * A version's `sum` is NULL for zeros, or has any shape: its elements in row-major order stand for the
 * storage. It is built by ordinary operations, so it fuses, and an outer tape follows it. */
#ifndef CLT_GRAD_SUMS_H
#define CLT_GRAD_SUMS_H

#include "scope/tape.h"

/* One reading of a tape, from its end to its start. */
struct pass {
    clt_scope *s;
    const struct tape_entry *entry;

    /* Since sums were last computed: the parameters that have got a term, and the others that got a further
     * one. */
    struct version *changed;
};

void clt__view_of_edge(const struct edge *edge, struct view *view);

/* The sum as the edge sees it, or NULL if it is zero. */
clt_tensor *clt__gradient_at(struct pass *pass, const struct edge *edge);

/* Adds a gradient, of a shape that the edge broadcasts to. Converts it, and ignores NULL. */
void clt__add_gradient(struct pass *pass, const struct edge *edge, clt_tensor *gradient);

/* The same through another view of the edge's storage, which has the gradient's shape. */
void clt__add_through(struct pass *pass, const struct edge *edge, const struct view *view,
                      clt_tensor *gradient);

/* The same where `offsets` moves that view, as in a gather. */
void clt__add_scattered(struct pass *pass, const struct edge *edge, const struct view *view,
                        clt_tensor *offsets, clt_tensor *gradient);

/* Takes the part of a sum that a write's region shows, and leaves zeros there unless the write adds. */
clt_tensor *clt__take_region(struct pass *pass, const struct edge *edge, const struct region_use *use,
                             clt_tensor *offsets);

/* Moves what is left of a sum to the version before the write, which may be NULL. */
void clt__hand_back(struct pass *pass, struct version *from, struct version *to);

void clt__drop_sum(struct version *version);

#endif
