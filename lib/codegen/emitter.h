/* The state that the parts of the generator share.
 *
 * In the source, node n is `vn`, buffer k is `bk`, and the coordinate on axis a is `ia`. A reduction has an
 * accumulator `an`, and may have a carried total `tn` and an index `xn`; after its loop these become `sn` and
 * `yn`. The lanes start at `first`, and `count` of them are real: the others repeat the last real one, so
 * that they read only what may be read. */
#ifndef CLT_CODEGEN_EMITTER_H
#define CLT_CODEGEN_EMITTER_H

#include "codegen/generate.h"
#include "plan/order.h"

/* What a node's value changes with, and where the source has it. */
struct facts {
    bool vector;
    bool on_rows;
    uint8_t serial; /* the serial loop that it changes in, counted from 1 */
    uint8_t pass;   /* how many passes over the row come before it */
    bool kept;      /* a later pass reads it from the array `kn` */
    bool in_array;  /* `kn` is filled, by step or by the serial loop's coordinate */
    int16_t depth;  /* of the block that declares `vn`; 0 if none does */
    int stamp;
};

struct emitter {
    const struct description *description;
    struct library *library;
    struct text body;
    struct phrases *phrases; /* the memory of all that clt__phrase has returned */
    int width;               /* the description's, but for the single elements of an epilogue */
    bool interior;           /* in a loop that leaves out the short vectors at the ends of the row */
    int depth, stamp, pass_count, array_count;
    struct facts facts[MAX_NODES];
};

static inline const struct node *node_at(const struct emitter *e, int n)
{
    return &e->description->nodes[n];
}

static inline int width_of(const struct emitter *e, int n)
{
    return e->facts[n].vector ? e->width : 1;
}

static inline bool is_row_reduction(const struct node *node)
{
    return is_reduction((enum operation)node->op) && !node->serial;
}

static inline bool has_index(const struct emitter *e, int n)
{
    return is_arg_reduction((enum operation)node_at(e, n)->op);
}

/* Runs the next statement with n as each row reduction that the given pass computes. */
#define FOR_REDUCTIONS(e, n, number)                            \
    for (int(n) = 0; (n) < (e)->description->node_count; (n)++) \
        if (is_row_reduction(node_at(e, n)) && (e)->facts[n].pass == (number) + 1)

static inline clt_dtype index_dtype(const struct emitter *e)
{
    return e->description->wide ? CLT_I64 : CLT_I32;
}

static inline bool is_ragged(const struct emitter *e)
{
    return e->description->ragged && e->width > 1 && !e->interior;
}

/* The last axis of the group that the lanes run along. */
static inline int lane_axis(const struct description *description)
{
    return description->outer_rank + (description->lanes_on_rows ? description->row_rank : 0) - 1;
}

static inline int serial_axis(const struct description *description, int serial)
{
    return description->outer_rank + description->row_rank + serial - 1;
}

/* Where among the numbers the stride is that a node has on an axis. */
static inline int stride_number(const struct node *node, int axis)
{
    return node->place + 1 + __builtin_popcountll(node->moves & (((uint64_t)1 << axis) - 1));
}

#define TYPE(e, dtype, width) (clt__library_type((e)->library, (clt_dtype)(dtype), width).text)
#define FUNCTION(e, name, dtype, width) \
    (clt__library_function((e)->library, name, (clt_dtype)(dtype), width).text)

/* codegen/emitter.c */

void clt__study(struct emitter *e);

/* A piece of source of any length, which lasts until clt__free_phrases. Without memory it is empty, and the
 * body has failed. */
const char *clt__phrase(struct emitter *e, const char *format, ...) PRINTF_LIKE(2);
void clt__free_phrases(struct emitter *e);

void clt__line(struct emitter *e, const char *format, ...) PRINTF_LIKE(2);

/* A line that ends in a brace, and the end of that block, with which its nodes go out of reach. */
void clt__open(struct emitter *e, const char *format, ...) PRINTF_LIKE(2);
void clt__close(struct emitter *e);

/* An expression of one lane, repeated in `width`. */
const char *clt__splat(struct emitter *e, clt_dtype dtype, int width, const char *lane);
const char *clt__literal(struct emitter *e, struct scalar scalar, int width);

/* Node n at a width. */
const char *clt__operand(struct emitter *e, int n, int width);

/* codegen/address.c */

/* Declares the coordinates on axes [first, end) of the point that `index` counts to. */
void clt__emit_coordinates(struct emitter *e, int first, int end, const char *index, bool has_lanes);

/* Declares `count` and `lanes`, given `first`. */
void clt__emit_lanes(struct emitter *e);

/* The offset and the terms of the axes in `axes`. */
const char *clt__address(struct emitter *e, const struct node *node, uint64_t axes);

/* The address of the first lane, or of each lane if the node is strided. */
const char *clt__start_of(struct emitter *e, const struct node *node);

const char *clt__load(struct emitter *e, int n);
const char *clt__iota_lanes(struct emitter *e, int n);
void clt__emit_store(struct emitter *e, int n);

/* codegen/guards.c: declares a guard, with what each of its sides needs in a branch of its own. */
void clt__emit_guard(struct emitter *e, int n);

/* codegen/values.c */

/* Declares node n, and what it needs, unless they are in reach. */
void clt__need(struct emitter *e, int n);

/* Before a loop over the row (`serial` is 0) or a serial loop: declares what n needs that the loop leaves
 * unchanged. */
void clt__hoist(struct emitter *e, int n, int serial);

/* Computes and writes the stores that change along the row, or those that do not. */
void clt__emit_stores(struct emitter *e, bool on_rows);

/* codegen/accumulate.c */

int clt__accumulator_width(const struct emitter *e, int n);
clt_dtype clt__accumulator_dtype(const struct emitter *e, int n);

/* Whether reduction n sums in blocks, with clt__emit_carry after each. */
bool clt__carries(const struct emitter *e, int n);

void clt__emit_accumulator(struct emitter *e, int n);

enum stage {
    RUNNING, /* `an` and `xn` */
    TOTALLED /* `sn` and `yn` */
};

/* Joins a value, and for an arg reduction its index, to the accumulator. If `ordered`, the index is later
 * than any before. */
void clt__emit_join(struct emitter *e, int n, enum stage stage, const char *value, const char *index,
                    bool ordered);

void clt__emit_carry(struct emitter *e, int n);

/* Ends the loop's accumulation: declares `sn` and `yn`, at the node's own width. */
void clt__emit_total(struct emitter *e, int n);

/* Declares `vn` from the accumulator. */
void clt__emit_result(struct emitter *e, int n);

/* codegen/team.c */

void clt__emit_team_arrays(struct emitter *e);

/* Joins the accumulators of a pass across a team, so that every member has the results. */
void clt__emit_team_join(struct emitter *e, int pass);

/* codegen/rows.c and codegen/tiles.c: the bodies of kernels. */

void clt__emit_rows(struct emitter *e);
void clt__emit_finish(struct emitter *e);
void clt__emit_tiles(struct emitter *e);

/* codegen/generate.c */

/* Opens the block in which `unit` is each of the `count` units of work that fall to this group. */
void clt__open_units(struct emitter *e, const char *count);

#endif
