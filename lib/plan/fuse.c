/* Growing a kernel backwards from what it stores.
 *
 * Pending values are taken newest first, so all of a value's uses are known when its turn comes. */
#include <string.h>

#include "base/numbers.h"
#include "plan/draft.h"

/* Beyond this, compiling costs more than a pass over memory saves. */
#define MAX_COST 4000

/* In operations, when memory is short. */
#define LONGEST_LOOK_AHEAD 32

static void start(struct draft *draft)
{
    draft->visit = ++draft->graph->visit;
    draft->axis_count = draft->serial_count = draft->term_count = 0;
    draft->has_rows = draft->feeds_back = false;
    draft->product = NULL;
    draft->root_count = draft->store_count = draft->root_computed = 0;
    draft->open_count = draft->need_count = draft->buffer_count = draft->cost = 0;
    draft->bytes = 0;
}

/* What reading a value takes. One that is expanded will be fused, and stands for what it is computed from. */
static double footprint(const struct value *value)
{
    if (!value->buffer && value->recipe->input_count == 0)
        return 0;
    return (double)(value->buffer ? value->size : smaller(value->size, value->source_size)) *
           clt__dtypes[value->dtype].size;
}

static int add_term(struct draft *draft, struct value *value, int op, const struct access *access)
{
    struct term *term = &draft->terms[draft->term_count];
    term->value = value;
    term->memory = op == NODE_LOAD || op == NODE_STORE ? value : NULL;
    term->op = op;
    term->input_count = term->serial = 0;
    term->next = NO_TERM;
    term->in_row = false;
    term->access.offset = access->offset;
    for (int axis = 0; axis < draft->axis_count; axis++)
        term->access.strides[axis] = access->strides[axis];
    return draft->term_count++;
}

static bool same_access(const struct draft *draft, const struct access *a, const struct access *b)
{
    return a->offset == b->offset &&
           memcmp(a->strides, b->strides, (size_t)draft->axis_count * sizeof(int64_t)) == 0;
}

/* The term for a value at an access. A value's `note` is its newest term. */
static int use(struct draft *draft, struct value *value, struct access *access)
{
    value = clt__look_through_writes(draft, value, access);
    bool stored = counts_as_stored(draft, value);
    int op = stored || value->recipe->input_count ? NODE_LOAD : (int)value->recipe->op;
    if (value->visit != draft->visit) {
        value->visit = draft->visit;
        value->note = NO_TERM;
        draft->buffer_count += op == NODE_LOAD;
        draft->bytes += footprint(value);
        if (op == NODE_LOAD && !stored)
            draft->open[draft->open_count++] = value;
    }
    for (int t = value->note; t != NO_TERM; t = draft->terms[t].next)
        if (draft->terms[t].op == op &&
            (op == OP_CONSTANT || same_access(draft, &draft->terms[t].access, access)))
            return t;
    int term = add_term(draft, value, op, access);
    draft->terms[term].next = value->note;
    value->note = term;
    return term;
}

static void need(struct draft *draft, struct value *value, const char *reason)
{
    for (int i = 0; i < draft->need_count; i++)
        if (draft->needs[i].value == value)
            return;
    if (!counts_as_stored(draft, value))
        draft->needs[draft->need_count++] = (struct need){value, reason};
}

/* Gives the reduction its axes, and turns `domain` from an index into its results into one into its input. */
static bool open_reduction(struct draft *draft, struct term *term, struct access *domain)
{
    enum placement placement = clt__place_reduction(draft, term);
    int64_t extent = term->value->recipe->extent;
    if (placement == PLACE_NOWHERE)
        return false;
    domain->offset *= extent;
    for (int axis = 0; axis < draft->axis_count; axis++) {
        domain->strides[axis] *= extent;
        if (placement == PLACE_BROADCAST_ROWS && draft->roles[axis] == ROLE_OUTER && !domain->strides[axis])
            draft->roles[axis] = ROLE_ROW;
    }
    if (placement == PLACE_SERIAL) {
        domain->strides[clt__add_axis(draft, extent, ROLE_SERIAL)] = 1;
        term->serial = ++draft->serial_count;
        return true;
    }
    if (placement == PLACE_NEW_ROWS)
        clt__add_axis(draft, extent, ROLE_ROW);
    draft->has_rows = true;
    draft->feeds_back |= placement == PLACE_BROADCAST_ROWS || term->in_row;
    int64_t stride = 1;
    for (int axis = draft->axis_count - 1; axis >= 0; axis--) {
        if (draft->roles[axis] == ROLE_ROW) {
            domain->strides[axis] = stride;
            stride *= draft->sizes[axis];
        }
    }
    return true;
}

/* Makes a term compute its value instead of loading it. Returns why it cannot, or NULL. A draft that has
 * needs never runs, so a failure may leave axes behind. */
static const char *fuse_term(struct draft *draft, struct term *term)
{
    const struct recipe *recipe = term->value->recipe;
    struct access domain, inputs[MAX_ARITY];
    domain.offset = term->access.offset;
    for (int axis = 0; axis < draft->axis_count; axis++)
        domain.strides[axis] = term->access.strides[axis];
    if (is_reduction(recipe->op) && !open_reduction(draft, term, &domain))
        return "it reduces other axes than the kernel";
    if (!clt__access_inputs(draft, recipe, &domain, inputs))
        return "it is read in a shape that its inputs' strides cannot follow";

    term->op = (int)recipe->op;
    term->memory = NULL;
    bool gathers = recipe->op == OP_GATHER;
    if (gathers) {
        term->memory = recipe->inputs[0].value;
        term->access = inputs[0];
        draft->buffer_count++;
        draft->bytes += footprint(term->memory);
        need(draft, term->memory, "it is indexed by a tensor");
    }
    for (int i = gathers; i < recipe->input_count; i++) {
        int input = use(draft, recipe->inputs[i].value, &inputs[i]);
        draft->terms[input].in_row |= term->in_row || (is_reduction(recipe->op) && !term->serial);
        term->inputs[term->input_count++] = input;
    }
    draft->cost += cost_of(recipe);
    return NULL;
}

static bool is_root(const struct draft *draft, const struct value *value)
{
    for (int i = 0; i < draft->root_count; i++)
        if (draft->roots[i] == value)
            return true;
    return false;
}

static bool has_room(const struct draft *draft, const struct value *value)
{
    int inputs = 0;
    for (int t = value->note; t != NO_TERM; t = draft->terms[t].next)
        inputs += value->recipe->input_count;
    /* Each pointer takes 8 bytes; the rest is for the parameters' pointer, index checks and partial results.
     */
    int64_t buffers = smaller(MAX_BUFFERS, draft->target->device.argument_bytes / 8 - 16);
    return draft->term_count + inputs <= MAX_NODES && draft->buffer_count + inputs <= buffers &&
           draft->cost <= MAX_COST;
}

static bool is_newest_root(const struct draft *draft, const struct value *value)
{
    for (int i = 0; i < draft->root_count; i++)
        if (draft->roots[i]->serial > value->serial)
            return false;
    return is_root(draft, value);
}

/* What the kernel would newly read if the short elementwise chains behind the value were fused too. */
static double fused_footprint(const struct draft *draft, const struct value *value, int *budget)
{
    double bytes = 0;
    for (int i = 0; i < value->recipe->input_count; i++) {
        const struct value *input = value->recipe->inputs[i].value;
        if (input->visit == draft->visit)
            continue;
        bool fuses = !counts_as_stored(draft, input) && is_elementwise(input) && --*budget >= 0;
        bytes += fuses ? fused_footprint(draft, input, budget) : footprint(input);
    }
    return bytes;
}

static bool is_within_limit(const struct draft *draft, double more)
{
    /* The pool rounds sizes up by as much as an eighth. */
    return (draft->bytes + more) * 1.125 <= (double)draft->target->memory_limit;
}

/* Whether the value's inputs fit beside the kernel's other buffers, or storing it would not help. */
static bool has_memory(const struct draft *draft, const struct value *value)
{
    double more = -footprint(value);
    for (int i = 0; i < value->recipe->input_count; i++)
        if (value->recipe->inputs[i].value->visit != draft->visit)
            more += footprint(value->recipe->inputs[i].value);
    if (more <= 0 || (is_expanded(value) && more <= (double)value_bytes(value)) ||
        is_newest_root(draft, value) || is_within_limit(draft, more))
        return true;
    /* An input that is generated, or widened from a narrow type, takes far less than its own size. */
    int budget = LONGEST_LOOK_AHEAD;
    return is_within_limit(draft, fused_footprint(draft, value, &budget) - footprint(value));
}

static const char *fuse_routine(struct draft *draft, struct value *value)
{
    struct term *term = &draft->terms[value->note];
    const struct recipe *recipe = value->recipe;
    if (!clt__takes_epilogue(draft, term))
        return "it has kernels of its own";
    draft->product = value;
    draft->buffer_count += recipe->input_count;
    term->op = OP_ROUTINE;
    term->memory = NULL;
    for (int i = 0; i < recipe->input_count; i++) {
        draft->bytes += footprint(recipe->inputs[i].value);
        need(draft, recipe->inputs[i].value, "hand-written kernels read it");
    }
    return NULL;
}

static const char *fuse_value(struct draft *draft, struct value *value)
{
    if (value->recipe->op == OP_PATCH)
        return "it is written in parts";
    if (!has_room(draft, value))
        return "the kernel is full";
    if (!has_memory(draft, value))
        return "the kernel's buffers would pass the memory limit";
    if (value->recipe->op == OP_ROUTINE)
        return fuse_routine(draft, value);
    bool own_root = is_root(draft, value) && draft->terms[value->note].next == NO_TERM;
    const char *reason = own_root ? clt__reason_to_store_epilogue(draft, &draft->terms[value->note])
                                  : clt__reason_to_store(draft, value, value->note);
    for (int t = value->note; t != NO_TERM && !reason; t = draft->terms[t].next)
        reason = fuse_term(draft, &draft->terms[t]);
    draft->buffer_count -= !reason;
    draft->bytes -= reason ? 0 : footprint(value);
    return reason;
}

static void fuse_open_values(struct draft *draft)
{
    while (draft->open_count) {
        int newest = 0;
        for (int i = 1; i < draft->open_count; i++)
            if (draft->open[i]->serial > draft->open[newest]->serial)
                newest = i;
        struct value *value = draft->open[newest];
        draft->open[newest] = draft->open[--draft->open_count];
        const char *reason = fuse_value(draft, value);
        if (reason)
            need(draft, value, reason);
    }
}

static struct term *add_store(struct draft *draft, struct value *value, const struct access *access)
{
    draft->buffer_count++;
    draft->bytes += (double)value_bytes(value);
    draft->stores[draft->store_count] = add_term(draft, value, NODE_STORE, access);
    return &draft->terms[draft->stores[draft->store_count++]];
}

void clt__draft_values(struct draft *draft, int count, struct value *const *roots)
{
    start(draft);
    /* The space starts flat, and is split only where some input's strides call for it. */
    struct access whole;
    whole.offset = 0;
    whole.strides[0] = 1;
    if (roots[0]->size > 1)
        clt__add_axis(draft, roots[0]->size, ROLE_OUTER);
    for (int i = 0; i < count; i++) {
        draft->roots[draft->root_count++] = roots[i];
        draft->root_computed = (int)larger(draft->root_computed, roots[i]->computed);
        struct term *store = add_store(draft, roots[i], &whole);
        store->inputs[store->input_count++] = use(draft, roots[i], &whole);
    }
    fuse_open_values(draft);
}

void clt__draft_patch(struct draft *draft, struct value *patch)
{
    start(draft);
    const struct recipe *recipe = patch->recipe;
    for (int axis = 0; axis < recipe->rank; axis++)
        clt__add_axis(draft, recipe->shape[axis], ROLE_OUTER);
    struct term *store = NULL;
    for (int i = 0; i < recipe->input_count; i++) {
        struct access access;
        access.offset = recipe->inputs[i].offset;
        memcpy(access.strides, recipe->inputs[i].strides, (size_t)recipe->rank * sizeof(int64_t));
        if (i == 0)
            store = add_store(draft, patch, &access);
        else
            store->inputs[store->input_count++] = use(draft, recipe->inputs[i].value, &access);
    }
    fuse_open_values(draft);
}
