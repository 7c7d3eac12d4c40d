/* The operators of a tensor. */
#include "operators.h"

#include "numbers.h"

typedef clt_tensor *unary_function(clt_scope *s, clt_tensor *x);
typedef clt_tensor *binary_function(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* An operation that the fast path has taken on. */
struct work {
    struct loan loan;
    const struct plan *plan;
    int count;
    struct operand operands[2];
};

/* If it is DONE, the caller gives back the work's loan. */
static enum outcome prepare(struct operation *operation, int count, PyObject *const *objects,
                            struct work *work)
{
    int operand_kinds[2];
    struct lender *device = NULL;
    for (int i = count - 1; i >= 0; i--) {
        enum outcome outcome = read_operand(operation->dialect, objects[i], &work->operands[i]);
        if (outcome != DONE)
            return outcome;
        operand_kinds[i] = work->operands[i].kind;
        if (work->operands[i].tensor)
            device = work->operands[i].tensor->device;
    }
    if (!device)
        return DECLINED;
    work->count = count;
    work->plan = find_plan(operation, count, operand_kinds);
    if (work->plan && !work->plan->function)
        return DECLINED;
    return work->plan && borrow(device, &work->loan) ? DONE : FAILED;
}

/* Without the GIL. The scope holds the result. */
static clt_tensor *record(const struct work *work)
{
    clt_scope *s = work->loan.scope;
    clt_tensor *inputs[2] = {NULL, NULL};
    for (int i = 0; i < work->count; i++) {
        const struct operand *operand = &work->operands[i];
        clt_dtype cast = work->plan->casts[i];
        if (cast == CLT_AUTO && operand->kind < DTYPE_COUNT)
            cast = operand->kind;
        inputs[i] = handle_of(s, operand);
        if (cast != CLT_AUTO && !(operand->tensor && cast == operand->kind))
            inputs[i] = library.clt_astype(s, inputs[i], cast);
    }
    if (work->count == 1)
        return ((unary_function *)work->plan->function)(s, inputs[0]);
    return ((binary_function *)work->plan->function)(s, inputs[0], inputs[1]);
}

enum outcome operate(struct operation *operation, int count, PyObject *const *objects, PyObject **result)
{
    struct work work;
    enum outcome outcome = prepare(operation, count, objects, &work);
    if (outcome != DONE)
        return outcome;
    clt_tensor *handle;
    WITHOUT_GIL(handle = library.clt_detach(work.loan.scope, record(&work)));
    outcome = give_back_or_decline(&work.loan);
    if (outcome != DONE)
        return outcome;
    *result = new_result(operation->dialect, work.loan.lender, handle);
    return *result ? DONE : FAILED;
}

/* Every dialect allows a result of the target's shape and kind to be written in place. */
static bool fits(const clt_tensor *target, const clt_tensor *result)
{
    int rank = library.clt_rank_of(target);
    bool same = result && library.clt_rank_of(result) == rank &&
                kinds[library.clt_dtype_of(result)] == kinds[library.clt_dtype_of(target)];
    for (int axis = 0; same && axis < rank; axis++)
        same = library.clt_length_of(result, axis) == library.clt_length_of(target, axis);
    return same;
}

/* Without the GIL. */
static void record_in_place(const struct work *work)
{
    clt_scope *s = work->loan.scope;
    clt_tensor *target = work->operands[0].tensor->handle;
    /* The planner stores what a tensor still holds, so the converted operands go before the write. */
    clt_tensor *result = library.clt_detach(s, record(work));
    if (fits(target, result))
        library.clt_assign(s, target, result);
    else
        library.clt_fail(s, CLT_VALUE_ERROR, "the result does not fit the target");
    library.clt_release(result);
}

/* ---- The slots */

#define GENERALS(slot, method, function) {GENERAL(method), GENERAL(r##method), GENERAL(i##method)},
static struct {
    struct general plain, reflected, in_place;
} generals[] = {OPERATORS(GENERALS)};

static PyObject *unary(enum operator_id id, PyObject *x)
{
    PyObject *result = NULL;
    if (operate(&((struct tensor *)x)->dialect->operators[id], 1, &x, &result) != DECLINED)
        return result;
    return require_general(x, &generals[id].plain, NULL, NULL);
}

/* Python calls a slot that both operands share only once, so this also asks the second one. */
static PyObject *binary(enum operator_id id, PyObject *a, PyObject *b)
{
    struct tensor *first = as_tensor(a);
    struct dialect *dialect = (first ? first : (struct tensor *)b)->dialect;
    PyObject *result = NULL;
    if (operate(&dialect->operators[id], 2, (PyObject *[]){a, b}, &result) != DECLINED)
        return result;
    if (first) {
        result = call_general(a, &generals[id].plain, b, NULL);
        if (result != Py_NotImplemented || !as_tensor(b))
            return result;
        Py_DECREF(result);
    }
    return call_general(b, &generals[id].reflected, a, NULL);
}

static PyObject *in_place(enum operator_id id, PyObject *a, PyObject *b)
{
    struct tensor *target = (struct tensor *)a;
    struct work work;
    enum outcome outcome = target->writeable
                               ? prepare(&target->dialect->operators[id], 2, (PyObject *[]){a, b}, &work)
                               : DECLINED;
    if (outcome == DONE) {
        WITHOUT_GIL(record_in_place(&work));
        outcome = give_back_or_decline(&work.loan);
    }
    if (outcome == DECLINED)
        return call_general(a, &generals[id].in_place, b, NULL);
    return outcome == DONE ? Py_NewRef(a) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it takes these pointers for products. */
#define DEFINE_ARITHMETIC(slot, method, function)        \
    PyObject *tensor_##method(PyObject *a, PyObject *b)  \
    {                                                    \
        return binary(OPERATOR_##method, a, b);          \
    }                                                    \
    PyObject *tensor_i##method(PyObject *a, PyObject *b) \
    {                                                    \
        return in_place(OPERATOR_##method, a, b);        \
    }
#define DEFINE_UNARY(slot, method, function) \
    PyObject *tensor_##method(PyObject *x)   \
    {                                        \
        return unary(OPERATOR_##method, x);  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ARITHMETIC(DEFINE_ARITHMETIC)
UNARY(DEFINE_UNARY)

PyObject *tensor_pow(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? binary(OPERATOR_pow, a, b) : Py_NewRef(Py_NotImplemented);
}

PyObject *tensor_ipow(PyObject *a, PyObject *b, PyObject *Py_UNUSED(modulus))
{
    return in_place(OPERATOR_pow, a, b);
}

PyObject *tensor_compare(PyObject *a, PyObject *b, int comparison)
{
    _Static_assert(OPERATOR_lt == Py_LT && OPERATOR_ge == Py_GE, "the comparisons are in Python's order");
    PyObject *result = NULL;
    if (operate(&((struct tensor *)a)->dialect->operators[comparison], 2, (PyObject *[]){a, b}, &result) !=
        DECLINED)
        return result;
    return call_general(a, &generals[comparison].plain, b, NULL);
}
