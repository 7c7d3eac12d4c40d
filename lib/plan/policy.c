/* What is fused and what is stored. Costs are those of the operation table, per element. */
#include "base/numbers.h"
#include "plan/draft.h"

#define LOAD_COST 2

/* One operation on one stored value: storing it saves nothing. */
#define TRIVIAL 3

/* Computing it again costs about as much as reading it. */
#define CHEAP 7

/* An expanded value is dearer to store, since it is larger than what it is computed from. */
#define SHALLOW 32
#define EXPANDED_REPEATS 8

/* Within one evaluation, a value is stored only once this many kernels have computed it. */
#define KERNELS_PER_EVALUATION 3

/* Reductions that become a loop inside one work-item: any, and those over all pairs of two operands. */
#define SHORT_LOOP 16
#define PAIRS_LOOP 1024
#define PAIRS_LOOP_ALONE 128
#define PAIRS_POINTS 4096

/* Up to this many elements, one work-group goes over a row several times sooner than several kernels do. */
#define SHORT_ROW 32768

/* How many elementwise operations may lie between a reduction and the value that is stored in its stead. */
#define LONGEST_EPILOGUE 8

/* A write that takes at least one in this many results of a long reduction stores them all. */
#define PART_OF_WHOLE 4

/* A GPU goes over this many points per compute unit, in rows up to this long, in about the time of a launch.
 */
#define BRIEF_POINTS 32768
#define BRIEF_ROW 4096

/* The budget less the cost of one element of a value; negative once it is spent. A reduction counts its input
 * once unless `whole`. */
static int spend(const struct draft *draft, const struct value *value, int budget, bool whole)
{
    if (counts_as_stored(draft, value))
        return budget - LOAD_COST;
    const struct recipe *recipe = value->recipe;
    if (recipe->op == OP_PATCH || recipe->op == OP_ROUTINE)
        return budget - LOAD_COST;
    /* A window is a load from one offset, which is fused or stored on its own merits. */
    if (recipe->op == OP_GATHER && recipe->inputs[1].value->size == 1)
        return budget - LOAD_COST;
    if (whole && is_reduction(recipe->op))
        return -1;
    if (recipe->input_count)
        budget -= (int)larger(1, cost_of(recipe));
    for (int i = 0; i < recipe->input_count && budget >= 0; i++)
        budget = spend(draft, recipe->inputs[i].value, budget, whole);
    return budget;
}

static bool costs_at_most(const struct draft *draft, const struct value *value, int budget, bool whole)
{
    return spend(draft, value, budget, whole) >= 0;
}

/* How often the kernel would compute the term. */
static double evaluations(const struct draft *draft, const struct access *access)
{
    double count = (double)clt__role_size(draft, ROLE_OUTER);
    if (clt__moves_on(draft, access, ROLE_ROW) || clt__moves_on(draft, access, ROLE_SERIAL))
        count *= (double)clt__role_size(draft, ROLE_ROW);
    for (int axis = 0; axis < draft->axis_count; axis++)
        if (draft->roles[axis] == ROLE_SERIAL && access->strides[axis])
            count *= (double)draft->sizes[axis];
    return count;
}

/* Whether it pays to go over the rows of a reduction more than once in one kernel. */
static bool suits_passes(const struct draft *draft, const struct value *reduction)
{
    const struct recipe *recipe = reduction->recipe;
    if (recipe->extent <= SHORT_ROW / reduction->size)
        return true;
    const int64_t *strides = recipe->inputs[0].strides;
    for (int axis = 0; axis < recipe->rank - 1; axis++)
        if (strides[axis] && magnitude(strides[axis]) < magnitude(strides[recipe->rank - 1]))
            return false;
    return recipe->extent <= SHORT_ROW || reduction->size >= 2 * (int64_t)draft->target->device.compute_units;
}

/* Whether a short elementwise chain leads back to a reduction that could run along rows of `extent`. */
static bool comes_from_rows(const struct draft *draft, const struct value *value, int64_t extent, int *budget)
{
    if (counts_as_stored(draft, value) || --*budget < 0)
        return false;
    const struct recipe *recipe = value->recipe;
    if (is_reduction(recipe->op))
        return recipe->extent == extent && suits_passes(draft, value);
    if (!is_elementwise(value))
        return false;
    for (int i = 0; i < recipe->input_count; i++) {
        const struct value *input = recipe->inputs[i].value;
        if (input->size == value->size && comes_from_rows(draft, input, extent, budget))
            return true;
    }
    return false;
}

static bool is_brief(const struct draft *draft)
{
    int64_t extent = clt__role_size(draft, ROLE_ROW);
    return draft->target->gpu_schedule && draft->has_rows && !draft->serial_count && extent <= BRIEF_ROW &&
           clt__role_size(draft, ROLE_OUTER) <= draft->target->device.compute_units * BRIEF_POINTS / extent;
}

/* Whether a short elementwise chain leads back to a reduction of `count` of the kernel's rows. */
static bool normalizes_rows(const struct draft *draft, const struct value *value, int64_t count, int *budget)
{
    if (counts_as_stored(draft, value) || --*budget < 0)
        return false;
    const struct recipe *recipe = value->recipe;
    if (is_reduction(recipe->op))
        return value->size == count && recipe->extent == clt__role_size(draft, ROLE_ROW);
    /* What scales a row is usually the last operand. */
    for (int i = recipe->input_count - 1; i >= 0 && is_elementwise(value); i--)
        if (normalizes_rows(draft, recipe->inputs[i].value, count, budget))
            return true;
    return false;
}

/* In a brief kernel, every team can normalize the row that it shares with others, such as the vector of a
 * matrix-vector product, sooner than a kernel of its own would start. */
static bool is_prologue(const struct draft *draft, const struct term *term)
{
    if (!is_brief(draft))
        return false;
    int budget = SHALLOW;
    int64_t count = clt__role_size(draft, ROLE_OUTER) / clt__repeats(draft, &term->access, ROLE_OUTER);
    return normalizes_rows(draft, term->value, count, &budget);
}

static bool is_computed_again(const struct draft *draft, const struct value *value)
{
    /* What was computed along with a root is no reason to cut that root's kernel. */
    if (value->computed <= draft->root_computed)
        return false;
    if (value->evaluation == draft->graph->evaluation && value->computed < KERNELS_PER_EVALUATION)
        return false;
    return !costs_at_most(draft, value, is_expanded(value) ? SHALLOW : TRIVIAL, false);
}

/* Whether the strides go over all of the value in row-major order. */
static bool covers_in_order(int rank, const int64_t *sizes, const int64_t *strides, const struct value *value)
{
    int64_t dense = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (strides[axis] != dense)
            return false;
        dense *= sizes[axis];
    }
    return dense == value->size;
}

static bool is_read_in_order(const struct recipe *recipe, int input)
{
    return covers_in_order(recipe->rank, recipe->shape, recipe->inputs[input].strides,
                           recipe->inputs[input].value);
}

/* The reduction or routine that the value is an epilogue of, or NULL: a short elementwise chain leads to it,
 * whose links nothing else reads. None has fewer `bytes`, since widening usually starts the next step. */
static struct value *epilogue_source(const struct draft *draft, struct value *value, int64_t bytes, int links)
{
    const struct recipe *recipe = value->recipe;
    if (is_reduction(recipe->op) || (recipe->op == OP_ROUTINE && recipe->call->routine->takes_epilogue))
        return value;
    if (!links || !is_elementwise(value))
        return NULL;
    struct value *source = NULL;
    for (int i = 0; i < recipe->input_count; i++) {
        struct value *input = recipe->inputs[i].value;
        if (counts_as_stored(draft, input) || input->readers > 1)
            continue;
        bool links_on = !source && !input->computed && input->size == value->size &&
                        value_bytes(input) >= bytes && is_read_in_order(recipe, i);
        struct value *found = links_on ? epilogue_source(draft, input, bytes, links - 1) : NULL;
        if (found)
            source = found;
        else if (!costs_at_most(draft, input, SHALLOW, true))
            return NULL;
    }
    return source;
}

/* Where a reduction or a product needs a kernel of its own, that kernel should finish the work on its results
 * too, such as a bias and a residual sum. Else each later reader would do that again. */
const char *clt__reason_to_store_epilogue(const struct draft *draft, const struct term *term)
{
    bool writes = draft->root_count == 0;
    struct value *source =
        writes || draft->has_rows || draft->product
            ? epilogue_source(draft, term->value, value_bytes(term->value), LONGEST_EPILOGUE)
            : NULL;
    if (!source)
        return NULL;
    bool reduces = is_reduction(source->recipe->op);
    double part = evaluations(draft, &term->access) / (double)source->size;
    /* A write runs at once, before the readers of the other parts are recorded. */
    if (writes && reduces && source->recipe->extent > SHORT_LOOP && part < 1 && part * PART_OF_WHOLE >= 1)
        return "a write takes a large part of it";
    if (source == term->value)
        return NULL;
    struct term reached = *term;
    reached.value = source;
    if (reduces ? clt__place_reduction(draft, &reached) != PLACE_NOWHERE
                : clt__takes_epilogue(draft, &reached))
        return NULL;
    return "it ends the work of another kernel";
}

/* If anything is stored, it should be the narrow input. */
static bool only_widens(const struct value *value)
{
    const struct value *input = value->recipe->inputs[0].value;
    return value->recipe->op == OP_CAST && input->size == value->size &&
           value_bytes(input) < value_bytes(value) && is_read_in_order(value->recipe, 0);
}

const char *clt__reason_to_store(const struct draft *draft, const struct value *value, int first)
{
    if (!draft->target->fusion)
        return "fusion is off";
    if (value_bytes(value) > draft->target->device.largest_buffer)
        return NULL;
    if (is_computed_again(draft, value))
        return "it has been computed before";

    double count = 0;
    for (int t = first; t != NO_TERM; t = draft->terms[t].next)
        count += evaluations(draft, &draft->terms[t].access);
    double repeats = count / (double)value->size;
    bool alone = draft->terms[first].next == NO_TERM;
    const char *reason = alone ? clt__reason_to_store_epilogue(draft, &draft->terms[first]) : NULL;
    if (reason)
        return reason;
    if (repeats <= 1.25 || (is_expanded(value) && repeats <= EXPANDED_REPEATS) || only_widens(value) ||
        (alone && is_prologue(draft, &draft->terms[first])) ||
        costs_at_most(draft, value, is_expanded(value) || value->size == 1 ? SHALLOW : CHEAP, true))
        return NULL;

    int budget = SHALLOW;
    if (alone && !draft->has_rows && !draft->product &&
        comes_from_rows(draft, value, clt__repeats(draft, &draft->terms[first].access, ROLE_OUTER), &budget))
        return NULL;
    return alone ? "it is costly and broadcast" : "it is read at several places";
}

/* Whether a short elementwise chain leads back to a reduction with results of its own for each element. */
static bool holds_reduction(const struct draft *draft, const struct value *value, int *budget)
{
    if (counts_as_stored(draft, value) || --*budget < 0 || !is_elementwise(value))
        return !counts_as_stored(draft, value) && is_reduction(value->recipe->op);
    for (int i = 0; i < value->recipe->input_count; i++) {
        const struct value *input = value->recipe->inputs[i].value;
        if (input->size >= value->size && holds_reduction(draft, input, budget))
            return true;
    }
    return false;
}

static bool fits_serial_loop(const struct draft *draft, const struct term *term)
{
    const struct recipe *recipe = term->value->recipe;
    const struct value *input = recipe->inputs[0].value;
    /* Serial loops do not nest, and of two nested reductions the outer has less to store. */
    int budget = SHALLOW;
    if (draft->serial_count == MAX_SERIAL || holds_reduction(draft, input, &budget))
        return false;
    if (recipe->extent <= SHORT_LOOP)
        return true;
    return !counts_as_stored(draft, input) && is_expanded(input) &&
           recipe->extent <= (term->value->size >= PAIRS_POINTS ? PAIRS_LOOP : PAIRS_LOOP_ALONE);
}

enum placement clt__place_reduction(const struct draft *draft, const struct term *term)
{
    const struct access *access = &term->access;
    int64_t extent = term->value->recipe->extent, repeats = clt__repeats(draft, access, ROLE_OUTER);
    if (draft->product || clt__moves_on(draft, access, ROLE_SERIAL) || draft->axis_count >= MAX_AXES - 8)
        return PLACE_NOWHERE;
    if (!draft->has_rows) {
        if (repeats == 1)
            return PLACE_NEW_ROWS;
        if (repeats == extent && suits_passes(draft, term->value))
            return PLACE_BROADCAST_ROWS;
    } else if ((repeats == 1 || is_brief(draft)) && extent == clt__role_size(draft, ROLE_ROW) &&
               !clt__moves_on(draft, access, ROLE_ROW)) {
        if (!term->in_row || suits_passes(draft, term->value))
            return PLACE_SAME_ROWS;
    }
    bool repeated = evaluations(draft, access) > EXPANDED_REPEATS * (double)term->value->size;
    return !repeated && fits_serial_loop(draft, term) ? PLACE_SERIAL : PLACE_NOWHERE;
}

bool clt__takes_epilogue(const struct draft *draft, const struct term *term)
{
    const struct recipe *recipe = term->value->recipe;
    if (draft->root_count == 1 && draft->roots[0] == term->value)
        return true;
    if (!recipe->call->routine->takes_epilogue || !draft->target->fusion || draft->product ||
        draft->has_rows || draft->serial_count || draft->root_count == 0 || term->next != NO_TERM ||
        term->access.offset != 0 || term->value->computed)
        return false;
    return covers_in_order(draft->axis_count, draft->sizes, term->access.strides, term->value);
}
