/* The instructions of the generic kernels, and which of their programs has which.
 *
 * A generic kernel takes SLOTS buffers, the reports of index checks, and CODE_WORDS words. The first buffer
 * is scratch memory. A *map* runs the instructions in those words on a block of points at a time, with
 * registers in the scratch memory that hold elements as a tensor does. So where one program lacks an
 * instruction, another launch can go on with the same registers. */
#ifndef CLT_PLAN_INSTRUCTIONS_H
#define CLT_PLAN_INSTRUCTIONS_H

#include "base/properties.h"
#include "graph/operation.h"

#define SLOTS 12
#define CODE_WORDS 112
#define GENERIC_ARGUMENT_BYTES (8 * (SLOTS + 1 + CODE_WORDS))

/* The kernels get these lists as enums too. */

/* The start of a map's words. Work-item i takes the points from FIRST + i * SPACING on, in blocks that start
 * STEP apart, for REACH points and up to END. Its register r is at REGISTERS + i * ITEM_PITCH + r * PITCH. */
/* clang-format off */
#define MAP_WORDS(X) \
    X(MAP_FIRST) X(MAP_END) X(MAP_SPACING) X(MAP_STEP) X(MAP_REACH) X(MAP_REGISTERS) X(MAP_ITEM_PITCH) \
    X(MAP_PITCH) X(MAP_REPORT) X(MAP_LENGTH) X(MAP_CODE)
/* clang-format on */

/* An instruction is one word: an opcode, the register that it sets, and three more fields for its operands'.
 *
 * A *move* has the register of a gather's or a scatter's offsets, then slot + 16 * (element size), then a
 * rank. After it come an offset, the last element of the buffer, and a size and a stride for each axis,
 * innermost first. A store reads its register. A fill has that size too, and two more words that repeat a
 * constant's bytes. */
#define MOVES(X) \
    X(MOVE_IOTA) X(MOVE_LOAD) X(MOVE_GATHER) X(MOVE_STORE) X(MOVE_SCATTER) X(FILL) X(FIRST_OPCODE)
#define OPCODE_BITS 16
#define FIELD_BITS 12
#define IS_COMPLEX_MOVE 1024 /* added to the second operand: the size is that of a part */

/* The words of a *reduce*, which joins the elements of each row in the very order of a compiled kernel. The
 * terms are those of plan/description.h, and kernels/generic/reduce.cl tells how they are used. */
/* clang-format off */
#define REDUCE_WORDS(X) \
    X(REDUCE_OPERATION) X(REDUCE_ROWS) X(REDUCE_OFFSET) X(REDUCE_ROW_STRIDE) X(REDUCE_STRIDE) X(REDUCE_RUN) \
    X(REDUCE_RUN_STEPS) X(REDUCE_STEPS) X(REDUCE_SKEWS) X(REDUCE_PARTS) X(REDUCE_PART) X(REDUCE_WIDTH) \
    X(REDUCE_TEAM) X(REDUCE_WARP) X(REDUCE_BLOCK) X(REDUCE_HEAD) X(REDUCE_TAIL) X(REDUCE_EDGE_MEMBER) \
    X(REDUCE_CHAINS) X(REDUCE_PLACES) X(REDUCE_RESULTS) X(REDUCE_IDENTITY)
/* clang-format on */

#define LISTED(name) name,
enum map_word {
    MAP_WORDS(LISTED)
};
enum move {
    MOVES(LISTED)
};
enum reduce_word {
    REDUCE_WORDS(LISTED)
};
#undef LISTED

/* On a CPU, a work-item runs an instruction on this many points, in vectors. On a GPU it has one point. */
#define CPU_BLOCK 512
#define CPU_LANES 8

/* An elementwise operation in a type, which is that of its function in kernels/. */
struct typed_operation {
    enum operation op;
    clt_dtype dtype;
    clt_dtype from; /* of a cast; otherwise `dtype` */
};

static inline int opcode_of(struct typed_operation operation)
{
    int row = operation.op == OP_CAST ? OPERATION_COUNT + (int)operation.from : (int)operation.op;
    return FIRST_OPCODE + row * DTYPE_COUNT + (int)operation.dtype;
}

clt_dtype clt__operand_dtype(struct typed_operation operation, int operand);
clt_dtype clt__result_dtype(struct typed_operation operation);

/* Programs are numbered, and a set of them has a bit for each. Program number `dtype` has the arithmetic and
 * the reductions of that type. Every program has all the moves. */
#define GENERIC_PROGRAMS 25
#define ALL_PROGRAMS ((1u << GENERIC_PROGRAMS) - 1)

/* None if the operation does not exist. Functions of half types are done in f32, between casts. */
uint32_t clt__programs_with(struct typed_operation operation);

bool clt__device_has_program(const struct properties *device, int program);

static inline bool has_reduce(int program)
{
    return program < DTYPE_COUNT && !is_half((clt_dtype)program);
}

#endif
