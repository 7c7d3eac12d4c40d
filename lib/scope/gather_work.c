/* Gathering from pending elementwise work without computing all of it: f(a, b)[i] is f(a[i], b[i]).
 *
 * The work is first listed as steps, under the lock. Each sees its value in the shape of the tensor that is
 * indexed, so the same subscripts apply to all. Then the steps are recorded again, on gathered operands. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "scope/irregular.h"
#include "scope/retyped.h"
#include "scope/tape.h"

#define MOST_STEPS 48

/* What memory delivers for a read at a random place, however little of it is wanted. */
#define LINE_BYTES 64

/* Widening takes a cast, a scale and perhaps an offset, each with its operand. */
#define LONGEST_WIDENING 8

enum treatment {
    AS_COMPUTED,
    AS_CONSTANT,
    AS_POSITION, /* an iota, whose elements are their own addresses */
    AS_SCALAR,   /* one element, which is broadcast */
    AS_GATHERED
};

/* What a step needs of a recipe is copied, since that may be gone once the lock is released. */
struct step {
    enum treatment treatment;
    struct operand operand;
    enum operation op;
    struct scalar constant;
    const struct function *function;
    int input_count, inputs[MAX_ARITY];
    clt_tensor *gathered; /* once it is recorded */
};

/* The first step is the result. The one after the last holds an operand that is being looked at. */
struct work {
    int count;
    struct step steps[MOST_STEPS + 1];
};

/* A check of indices is not taken apart, so that it still sees all of them. */
static bool can_take_apart(const struct value *value)
{
    return value_is(value, TRAIT_ELEMENTWISE) && !value_is(value, TRAIT_CHECKS);
}

/* The row-major `index` as a coordinate on each axis of the domain. The first takes any excess. */
static void split_index(const struct view *domain, int64_t index, int64_t *coordinates)
{
    for (int axis = domain->rank - 1; axis >= 0; axis--) {
        coordinates[axis] = axis ? index % domain->axes[axis].size : index;
        index /= domain->axes[axis].size;
    }
}

/* What `view` of a value shows of one input of its recipe. False if strides cannot tell that, because a step
 * along some axis would carry from one axis of the recipe into another. */
static bool see_input(const struct recipe *recipe, int input, const struct view *view, struct view *seen)
{
    struct view domain = {.rank = recipe->rank};
    for (int axis = 0; axis < recipe->rank; axis++)
        domain.axes[axis] = (struct axis){recipe->shape[axis], recipe->inputs[input].strides[axis]};
    clt__collapse_view(&domain);

    int64_t least[CLT_MAX_RANK], most[CLT_MAX_RANK], moves[CLT_MAX_RANK];
    split_index(&domain, view->offset, least);
    *seen = *view;
    seen->offset = recipe->inputs[input].offset;
    for (int d = 0; d < domain.rank; d++) {
        most[d] = least[d];
        seen->offset += least[d] * domain.axes[d].stride;
    }
    for (int axis = 0; axis < view->rank; axis++) {
        struct axis own = view->axes[axis];
        split_index(&domain, own.size > 1 ? own.stride : 0, moves);
        seen->axes[axis].stride = 0;
        for (int d = 0; d < domain.rank; d++) {
            (own.stride < 0 ? least : most)[d] += moves[d] * (own.size - 1);
            seen->axes[axis].stride += moves[d] * domain.axes[d].stride;
        }
    }
    for (int d = 0; d < domain.rank; d++)
        if (least[d] < 0 || most[d] >= domain.axes[d].size)
            return false;
    return true;
}

static bool is_one_element(const struct view *view)
{
    for (int axis = 0; axis < view->rank; axis++)
        if (view->axes[axis].size > 1 && view->axes[axis].stride)
            return false;
    return true;
}

/* A value that has been computed before, in whole or by a gather, is left to be stored. So a table that a
 * loop updates and gathers from does not pile up its updates, in a longer kernel for each step. */
static enum treatment treatment_of(const struct operand *operand, bool is_root)
{
    const struct value *value = operand->value;
    if (!value->buffer && value->recipe->op == OP_CONSTANT)
        return AS_CONSTANT;
    if (is_one_element(&operand->view))
        return AS_SCALAR;
    if (!value->buffer && value->recipe->op == OP_IOTA)
        return AS_POSITION;
    if (!can_take_apart(value) || (value->computed && !is_root))
        return AS_GATHERED;
    struct view seen;
    for (int i = 0; i < value->recipe->input_count; i++)
        if (!see_input(value->recipe, i, &operand->view, &seen))
            return AS_GATHERED;
    return AS_COMPUTED;
}

/* Both have the shape of the tensor that is indexed. */
static bool is_same(const struct operand *a, const struct operand *b)
{
    return a->value == b->value && a->view.offset == b->view.offset &&
           memcmp(a->view.axes, b->view.axes, (size_t)a->view.rank * sizeof(struct axis)) == 0;
}

/* Lists the operand that is being looked at, and its inputs. Returns its step, or -1 if the work is too long.
 */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep */
static int list_step(struct work *work)
{
    struct step *step = &work->steps[work->count];
    for (int i = 0; i < work->count; i++)
        if (is_same(&work->steps[i].operand, &step->operand))
            return i;
    if (work->count == MOST_STEPS)
        return -1;
    int number = work->count++;
    const struct recipe *recipe = step->operand.value->recipe;
    step->treatment = treatment_of(&step->operand, number == 0);
    step->gathered = NULL;
    if (step->treatment == AS_CONSTANT)
        step->constant = recipe->constant;
    if (step->treatment != AS_COMPUTED)
        return number;

    step->op = recipe->op;
    step->function = recipe->op == OP_CUSTOM ? recipe->function : NULL;
    step->input_count = recipe->input_count;
    for (int i = 0; i < step->input_count; i++) {
        struct operand *input = &work->steps[work->count].operand;
        input->value = recipe->inputs[i].value;
        see_input(recipe, i, &step->operand.view, &input->view);
        step->inputs[i] = list_step(work);
        if (step->inputs[i] < 0)
            return -1;
    }
    return number;
}

/* What a gather reads: so many runs of neighbouring elements. */
struct demand {
    double runs, length;
};

static double gathered_bytes(struct demand demand, const struct value *value)
{
    double run = demand.length * clt__dtypes[value->dtype].size;
    return demand.runs * (run > LINE_BYTES ? run : LINE_BYTES);
}

/* Whether gathering each operand moves fewer bytes than storing the result and gathering that. A result is
 * taken apart once, unless storing it would inflate its operands, as with a table of small integers and
 * scales. */
static bool choose_to_take_apart(const struct work *work, struct demand demand)
{
    struct value *result = work->steps[0].operand.value;
    double read = 0, gathered = 0;
    bool is_indexed = false; /* else nothing would report a bad index */
    for (const struct step *step = work->steps; step < work->steps + work->count; step++) {
        is_indexed |= step->treatment == AS_GATHERED || step->treatment == AS_POSITION;
        if (step->treatment == AS_GATHERED) {
            read += (double)value_bytes(step->operand.value);
            gathered += gathered_bytes(demand, step->operand.value);
        }
    }
    double stored = (double)value_bytes(result);
    if (work->steps[0].treatment == AS_GATHERED || !is_indexed ||
        gathered > read + stored + gathered_bytes(demand, result))
        return false;
    if (read < stored && work->count <= LONGEST_WIDENING)
        return true;
    return result->computed++ == 0;
}

/* NULL if the source is better stored, or after a failure. Otherwise each step holds a reference to its
 * value. */
static struct work *list_work(clt_scope *s, const clt_tensor *x, struct demand demand)
{
    lock_context(context_of(s));
    struct value *source = x->storage->value;
    struct work *work = source->buffer ? NULL : malloc(sizeof *work);
    if (!source->buffer && !work)
        clt__out_of_host_memory(&worker_of(s)->error);
    if (work) {
        work->count = 0;
        work->steps[0].operand.value = source;
        clt__view_of(x, &work->steps[0].operand.view);
    }
    if (work && (list_step(work) < 0 || !choose_to_take_apart(work, demand))) {
        free(work);
        work = NULL;
    }
    for (int i = 0; work && i < work->count; i++)
        value_retain(work->steps[i].operand.value);
    unlock_context(context_of(s));
    return work;
}

static void free_work(clt_scope *s, struct work *work)
{
    lock_context(context_of(s));
    for (int i = 0; i < work->count; i++)
        clt__value_release(&context_of(s)->graph, work->steps[i].operand.value);
    unlock_context(context_of(s));
    free(work);
}

/* A tensor that is only read, and only within this call, so it may share its value with another storage. */
static clt_tensor *tensor_of_step(clt_scope *s, const struct step *step, const struct view *view)
{
    lock_context(context_of(s));
    return clt__tensor_of(s, value_retain(step->operand.value), view);
}

/* Not inlined, so that the frames of the recursion stay small. */
static __attribute__((noinline)) clt_tensor *record_operand(clt_scope *s, const struct step *step,
                                                            const struct locator *locator)
{
    if (step->treatment == AS_CONSTANT)
        return clt__constant(s, step->constant, CLT_NO_DIMS);
    if (step->treatment == AS_SCALAR)
        return tensor_of_step(s, step, &(struct view){.offset = step->operand.view.offset});
    struct view view;
    clt_tensor *source = tensor_of_step(s, step, &step->operand.view);
    clt_tensor *offsets = source ? locator->locate(s, source, locator->data, &view) : NULL;
    if (!offsets)
        return NULL;
    return step->treatment == AS_POSITION
               ? clt__elementwise(s, OP_ADD, CLT_I64, (clt_tensor *[]){clt__view(s, source, &view), offsets})
               : clt__gather(s, source, &view, offsets);
}

/* NULL after a failure. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep */
static clt_tensor *record_step(clt_scope *s, struct work *work, int number, const struct locator *locator)
{
    struct step *step = &work->steps[number];
    if (step->gathered)
        return step->gathered;
    if (step->treatment != AS_COMPUTED)
        return step->gathered = record_operand(s, step, locator);
    clt_tensor *inputs[MAX_ARITY];
    for (int i = 0; i < step->input_count; i++) {
        inputs[i] = record_step(s, work, step->inputs[i], locator);
        if (!inputs[i])
            return NULL;
    }
    return step->gathered = step->function
                                ? clt__custom(s, step->function, inputs)
                                : clt__elementwise(s, step->op, step->operand.value->dtype, inputs);
}

clt_tensor *clt__gather_work(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                             const struct locator *locator)
{
    int64_t size = has_failed(s) ? -1 : clt__checked_size(s, x->dtype, clt__view_shape(view));
    if (size <= 0 || size >= x->storage->size || is_retyped(x) || !clt__target(s)->fusion)
        return clt__gather(s, x, view, offsets);
    bool in_runs = view->rank && magnitude(view->axes[view->rank - 1].stride) == 1;
    double runs = (double)(in_runs ? offsets->size : size);
    struct work *work = list_work(s, x, (struct demand){runs, (double)size / runs});
    if (!work)
        return clt__gather(s, x, view, offsets);
    clt_tensor *result = record_step(s, work, 0, locator);
    free_work(s, work);
    /* The steps are on storages of their own, so no tape has seen them. */
    return is_taped(s, 1, &x) ? clt__tape_gather(s, x, view, offsets, result) : result;
}
