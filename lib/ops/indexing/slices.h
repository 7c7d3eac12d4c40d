/* A scatter as a list of slices, each with a key: where in a span of the storage it starts. */
#ifndef CLT_OPS_SLICES_H
#define CLT_OPS_SLICES_H

#include "scope/record.h"

struct slices {
    const struct view *view; /* the scatter's, in the terms of clt__gather */
    clt_tensor *offsets;     /* in the shape of `view` */
    int64_t start, span;     /* the elements of the storage that the scatter may reach */

    int64_t count, width;
    clt_dims axes;     /* of `view`: those that count slices, then those within one */
    int outer_rank;    /* the number of the former */
    struct view inner; /* (count, the axes within a slice), at `start` */
    bool contiguous;   /* a slice's elements follow each other in the storage */
};

/* Given the first four fields, fills in the others. A slice is a single element, unless `widest`. Then it
 * takes in each axis along which the offsets are broadcast and the view moves. */
void clt__cut_slices(struct slices *slices, bool widest);

/* A vector of i64, in row-major order. The key of a slice that reaches nothing is negative. */
clt_tensor *clt__slice_keys(clt_scope *s, const struct slices *slices);

/* Keys in 32 bits, for a span that has no more. */
clt_tensor *clt__narrow_keys(clt_scope *s, clt_tensor *keys);

/* Contiguous slices do not overlap, so they are told apart by their keys divided by their width. These give
 * such smaller numbers where they can, negative ones for negative keys, and what the numbers are below. */
clt_tensor *clt__slice_numbers(clt_scope *s, const struct slices *slices, clt_tensor *keys);
int64_t clt__slice_number_limit(const struct slices *slices);

/* Those numbers as the unsigned keys of a sort, with the limit in place of a negative one. */
clt_tensor *clt__sort_keys(clt_scope *s, const struct slices *slices, clt_tensor *keys);

/* The positions of the slices in the order of such keys, with equal ones in their original order. */
clt_tensor *clt__slice_order(clt_scope *s, const struct slices *slices, clt_tensor *sort_keys);

/* `values`, which have the shape of `view`, in `shape`, which counts the slices on its first axis. */
clt_tensor *clt__slice_values(clt_scope *s, const struct slices *slices, clt_tensor *values, clt_dims shape);

/* A vector with an entry for each slice, in a shape that broadcasts to `inner`. */
clt_tensor *clt__per_slice(clt_scope *s, const struct slices *slices, clt_tensor *vector);

#endif
