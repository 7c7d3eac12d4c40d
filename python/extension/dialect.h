/* A dialect: the classes of one namespace, such as cltensor or cltensor.numpy, and its rules of promotion.
 *
 * The fast paths serve every dialect. They learn its rules from a Python function, which is asked once for
 * each operation and kinds of operands. */
#ifndef CLT_EXTENSION_DIALECT_H
#define CLT_EXTENSION_DIALECT_H

#include "module.h"

/* The kind of an operand is its clt_dtype, or one of these for a Python number. */
enum {
    WEAK_BOOL = DTYPE_COUNT,
    WEAK_INT,
    WEAK_FLOAT,
    WEAK_COMPLEX,
    KIND_COUNT
};

/* Converts the operands, unless a cast is CLT_AUTO, and calls a function of one or two tensors. */
struct plan {
    any_function *function; /* NULL if there is no fast path */
    clt_dtype casts[2];
    bool known;
};

struct operation {
    struct dialect *dialect;
    const char *name;
    struct plan *plans[2]; /* for one operand and for two, by their kinds; NULL until needed */
};

/* Each is X(slot of the type, name of the method, name of the function). */
#define ARITHMETIC(X)                       \
    X(add, add, add)                        \
    X(subtract, sub, subtract)              \
    X(multiply, mul, multiply)              \
    X(true_divide, truediv, divide)         \
    X(floor_divide, floordiv, floor_divide) \
    X(remainder, mod, remainder)            \
    X(matrix_multiply, matmul, matmul)      \
    X(and, and, bitwise_and)                \
    X(or, or, bitwise_or)                   \
    X(xor, xor, bitwise_xor)                \
    X(lshift, lshift, bitwise_left_shift)   \
    X(rshift, rshift, bitwise_right_shift)
#define UNARY(X)               \
    X(negative, neg, negative) \
    X(positive, pos, positive) \
    X(absolute, abs, abs)      \
    X(invert, invert, bitwise_invert)

/* The comparisons come first, in the order of Py_LT to Py_GE. */
#define OPERATORS(X)       \
    X(, lt, less)          \
    X(, le, less_equal)    \
    X(, eq, equal)         \
    X(, ne, not_equal)     \
    X(, gt, greater)       \
    X(, ge, greater_equal) \
    X(power, pow, pow)     \
    ARITHMETIC(X) UNARY(X)

#define OPERATOR_ID(slot, method, function) OPERATOR_##method,
enum operator_id {
    OPERATORS(OPERATOR_ID) OPERATOR_COUNT
};

/* Never freed. */
struct dialect {
    PyObject ob_base;
    PyTypeObject *array;
    PyObject *scalars; /* a tuple of classes by clt_dtype, or NULL if results of rank 0 are arrays too */
    PyObject *dtypes;  /* a tuple of what the attribute `dtype` gives */
    PyObject *numbers; /* a dict from another library's scalar classes to their types */
    PyObject *plan;
    struct operation operators[OPERATOR_COUNT];
};

/* That of cltensor.Array, which is the first to be made. */
extern struct dialect *native_dialect;

/* NULL after an exception. */
const struct plan *find_plan(struct operation *operation, int count, const int *operand_kinds);

/* The type of `object` if it is one of the dialect's `numbers`, else CLT_AUTO. */
clt_dtype number_dtype(const struct dialect *dialect, PyObject *object);

#endif
