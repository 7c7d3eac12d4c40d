/* What a generated kernel does and how, with none of its sizes. Its bytes are the key of the program cache,
 * so it has no padding, and fields that do not apply are zero.
 *
 * The kernel has outer axes, then row axes, then one axis per serial loop. An *item* is a point of the outer
 * axes and a *step* a point of the row axes, except that `width` neighbours along the last axis of one of the
 * two groups, the *lanes*, make one vector. */
#ifndef CLT_PLAN_DESCRIPTION_H
#define CLT_PLAN_DESCRIPTION_H

#include "graph/function.h"

#define MAX_AXES 48
#define MAX_SERIAL 8
#define MAX_NODES 512
#define MAX_BUFFERS 96

/* What a node may do besides an enum operation. */
enum node_op {
    NODE_LOAD = OPERATION_COUNT,
    NODE_STORE /* (value[, offsets]) */
};

/* How a node's address changes from lane to lane. */
enum layout {
    LAYOUT_UNIFORM,
    LAYOUT_CONTIGUOUS,
    LAYOUT_ALIGNED, /* contiguous, from a multiple of the width */
    LAYOUT_STRIDED,
    LAYOUT_STAGED /* strided, but contiguous along the axis before: read through a transposed tile */
};

struct node {
    uint64_t moves; /* the axes whose strides its address has; a contiguous one leaves out the lanes' axes */
    const struct function *function; /* of OP_CUSTOM */
    uint16_t inputs[MAX_ARITY];
    uint16_t place; /* of its offset and strides among the numbers, or of a constant among the words */
    uint8_t op, dtype, input_count;
    uint8_t buffer, layout;
    uint8_t serial : 6;  /* of a serial reduction: its loop, counted from 1 */
    uint8_t clamped : 1; /* a load that may reach beyond its buffer, whose size follows its strides */
    uint8_t whole : 1;   /* of such a load on a GPU: each vector lies wholly inside, or wholly outside */
};

enum form {
    FORM_MAP,
    FORM_TILED,
    FORM_ROWS,
    FORM_EPILOGUE /* functions that a routine's kernel calls with its results */
};

struct description {
    uint8_t form;
    bool gpu;
    bool wide; /* indices have 64 bits */
    uint8_t outer_rank, row_rank, serial_count;

    uint8_t width;
    bool lanes_on_rows;
    bool flat;   /* the lanes run on across all axes of their group */
    bool ragged; /* a vector at an end of a run may be short */

    bool split;  /* rows are cut into parts, whose results a second kernel joins */
    bool checks; /* it checks indices */
    bool parameters_in_buffer;
    uint8_t buffer_count;
    uint8_t tile;  /* the side of a tile */
    uint8_t strip; /* how many items go down their rows together, if more than one */

    uint16_t
        pacer; /* if not 0: one more than the node whose alignment decides where the vectors of a run start */
    uint16_t group;
    uint16_t team;       /* the work-items that share an item */
    uint16_t step_bound; /* if not 0, none of them has more steps, and it can keep values from pass to pass */
    uint16_t number_count, word_count, node_count;
    uint16_t serial_bounds[MAX_SERIAL]; /* powers of two; 0 for a loop that is not bounded */
    uint16_t serial_exact;              /* a bit for each loop that is as long as its bound */

    struct node nodes[MAX_NODES]; /* inputs first */
};

_Static_assert(offsetof(struct description, nodes) == 48, "the description has no padding");

static inline size_t description_bytes(const struct description *description)
{
    return offsetof(struct description, nodes) + description->node_count * sizeof(struct node);
}

/* A kernel's parameters are a struct of `number_count` indices, then `word_count` 32-bit words. */
static inline size_t parameter_bytes(const struct description *description)
{
    return description->number_count * (description->wide ? sizeof(int64_t) : sizeof(int32_t)) +
           description->word_count * sizeof(uint32_t);
}

enum number {
    NUMBER_ITEMS,
    NUMBER_STEPS,
    NUMBER_UNITS,  /* work-groups (GPU) or items or strips (CPU) in one part */
    NUMBER_PARTS,  /* that each row is cut into */
    NUMBER_PART,   /* steps in one */
    NUMBER_LENGTH, /* of a run of lanes, in elements */
    NUMBER_ACROSS, /* the length of a tile's other axis */
    NUMBER_AXES /* per axis: its length in vectors or tiles, and the multiplier and shift that divide by it */
};

static inline int axis_number(int axis)
{
    return NUMBER_AXES + 3 * axis;
}

/* Each reduction's partial results start at a multiple of this many, which keeps them aligned. */
#define PARTIALS_ALIGNMENT 128

/* Whether several elements of a type share one of a GPU's words in memory. */
static inline bool is_smaller_than_word(clt_dtype dtype)
{
    return clt__dtypes[dtype].size < 4;
}

/* The bytes of one lane of a type inside a kernel. */
static inline int computed_size(clt_dtype dtype)
{
    return clt__dtypes[clt__dtypes[dtype].computed].size;
}

#endif
