/* The order in which a kernel joins the elements of a reduction. Its compiled and its generic form must agree
 * on that, or their sums would differ. */
#ifndef CLT_PLAN_ORDER_H
#define CLT_PLAN_ORDER_H

#include "base/properties.h"
#include "plan/description.h"

/* The steps between two carries of a sum. In a strip they are also an item's turn: of columns, the rows that
 * are read side by side. */
#define ROW_BLOCK 16
#define SERIAL_BLOCK 32
#define COLUMN_TURN 8
#define ROW_TURN 4

/* A sum of this many terms needs no blocks. */
#define SHORT_SUM 32

#define WARP 32

/* Under a pacer, the first vector of a row and its last two may be short. */
#define PACED_EDGES 3

/* Whether a reduction carries each block's rounding error into the next. */
static inline bool sums_in_blocks(const struct description *description, const struct node *node)
{
    int bound = node->serial ? description->serial_bounds[node->serial - 1] : description->step_bound;
    return node->op == OP_SUM && has_kind((clt_dtype)node->dtype, KIND_INEXACT) &&
           (!bound || bound > SHORT_SUM);
}

static inline int block_steps(const struct description *description)
{
    return !description->strip ? ROW_BLOCK : description->lanes_on_rows ? ROW_TURN : COLUMN_TURN;
}

/* On NVIDIA, neighbours in a warp exchange registers, which needs no barrier. The warps are joined next. */
static inline bool joins_in_warps(const struct description *description, const struct properties *device)
{
    return device->nvidia && description->lanes_on_rows && description->group >= WARP;
}

/* When the steps at the ends of a row are taken, whose vectors may be short. */
enum edges {
    EDGES_IN_TURN,
    EDGES_AFTERWARDS,  /* by the first members of the team, with no carry */
    EDGES_IN_LAST_SLOT /* by its last members */
};

static inline enum edges edges_of(const struct description *description)
{
    if (!description->ragged || !description->lanes_on_rows || description->row_rank > 1)
        return EDGES_IN_TURN;
    if (description->gpu && description->step_bound)
        return description->pacer && description->team >= PACED_EDGES ? EDGES_IN_LAST_SLOT : EDGES_IN_TURN;
    return description->gpu || description->step_bound ? EDGES_AFTERWARDS : EDGES_IN_TURN;
}

/* The edges at the start of a row. Its end has one more. */
static inline int head_steps(const struct description *description)
{
    return description->pacer ? 1 : 0;
}

#endif
