/* The one walk over an evaluation. */
#include "exec/walk.h"

#define MOST_POINTS 0x1p56

bool clt__start_walk(struct walk *walk)
{
    struct worker *worker = walk->worker;
    if (!worker->draft)
        worker->draft = malloc(DRAFTS * sizeof *worker->draft);
    if (!worker->plan)
        worker->plan = malloc(sizeof *worker->plan);
    if (!worker->draft || !worker->plan)
        return clt__out_of_host_memory(&worker->error);
    for (int i = 0; i < DRAFTS; i++) {
        worker->draft[i].target = &worker->context->target;
        worker->draft[i].graph = walk->graph;
    }
    walk->graph->evaluation++;
    walk->since = walk->graph->marks;
    return true;
}

/* Stands in an entry of the stack that has been taken out. It counts as stored, and nothing writes to it. */
static struct buffer no_buffer;
static struct value taken_out = {.buffer = &no_buffer};

/* An entry far down the stack would keep a value's memory long after its last use. */
static void take_out(struct walk *walk, struct value *value)
{
    struct value_list *stack = &walk->worker->stack;
    if (value->slot < stack->count && stack->at[value->slot] == value) {
        stack->at[value->slot] = &taken_out;
        clt__value_release(walk->graph, value);
    }
}

bool clt__push_group(struct walk *walk, size_t count, struct value *const *values)
{
    struct value_list *stack = &walk->worker->stack;
    if (!list_push(stack, NULL, &walk->worker->error))
        return false;
    size_t first = stack->count;
    uint64_t group = ++walk->graph->marks;
    for (size_t i = 0; i < count; i++) {
        if (values[i]->buffer || values[i]->group == group)
            continue;
        if (!list_push(stack, values[i], &walk->worker->error))
            return false;
        value_retain(values[i])->group = group;
        if (values[i]->slot < first)
            take_out(walk, values[i]);
    }
    sort_newest_first(stack, first);
    for (size_t slot = first; slot < stack->count; slot++)
        stack->at[slot]->slot = slot;
    return true;
}

bool clt__push_groups(struct walk *walk, const struct value_list *groups)
{
    for (size_t first = 0, end = 0; first < groups->count; first = ++end) {
        while (end < groups->count && groups->at[end])
            end++;
        if (end > first && !clt__push_group(walk, end - first, groups->at + first))
            return false;
    }
    return true;
}

/* Makes an input read a pending copy of all of its value. Returns the copy, or NULL. */
static struct value *interpose_copy(struct walk *walk, struct input *use)
{
    struct operand whole;
    clt__whole_operand(use->value, &whole);
    struct value *copy = clt__value_copy(walk->graph, &whole, &walk->worker->error);
    if (copy) {
        copy->label = whole.value->label;
        clt__interpose(walk->graph, use, copy);
    }
    return copy;
}

/* A routine reads only stored values. One that is larger than its sources, such as the windows of a
 * convolution, and that a tensor holds but nothing has wanted yet, stays pending: the routine gets a copy,
 * which ends with it. */
static bool lend_copies(struct walk *walk, struct draft *draft)
{
    for (int i = 0; i < draft->need_count; i++) {
        struct value *value = draft->needs[i].value;
        if (!value->holders || value->readers != 1 || value->uses->reader != draft->product ||
            value->computed || value->group > walk->since || !is_inflated(value) || value->links != FAR ||
            !draft->target->fusion)
            continue;
        if (!(draft->needs[i].value = interpose_copy(walk, value->uses)))
            return false;
    }
    return true;
}

bool clt__push_needs(struct walk *walk, bool *waits)
{
    struct worker *worker = walk->worker;
    struct draft *draft = worker->draft;
    worker->groups.count = 0;
    if (!clt__cut_draft(draft, CUT_IF_IT_PAYS, &worker->groups, &worker->error))
        return false;
    *waits = worker->groups.count || draft->need_count;
    if (!worker->groups.count && draft->need_count &&
        !((!draft->product || lend_copies(walk, draft)) &&
          clt__list_needs(draft, &worker->groups, &worker->error)))
        return false;
    return clt__push_groups(walk, &worker->groups);
}

/* A larger kernel would never end. Below this, planning can round sizes up with no fear of overflow. */
static bool can_be_planned(struct worker *worker)
{
    double points = 1;
    for (int axis = 0; axis < worker->draft->axis_count; axis++)
        points *= (double)worker->draft->sizes[axis];
    return points <= MOST_POINTS ||
           clt__error(&worker->error, CLT_UNSUPPORTED_ERROR,
                      "a kernel would run over %.3g elements, and the limit is 2^56", points);
}

/* The buffer that a store goes to, with a reference. A new one has no memory yet. */
static struct buffer *output_for(struct walk *walk, const struct draft *draft, const struct value *value)
{
    if (!draft->base)
        return clt__buffer_new(walk->graph->driver, (size_t)value_bytes(value), &walk->worker->error);
    draft->base->buffer->references++;
    return draft->base->buffer;
}

static void note_computed(const struct draft *draft)
{
    for (int at = 0; at < draft->fusion_count; at++) {
        draft->fusions[at].value->computed++;
        draft->fusions[at].value->evaluation = draft->graph->evaluation;
    }
}

/* Lists the values that the draft's kernels store, and returns how many. Siblings that have ended are NULL.
 */
static int list_stores(const struct draft *draft, struct value **values)
{
    for (int i = 0; i < draft->store_count; i++)
        values[i] = draft->terms[draft->stores[i]].value;
    int count = draft->product ? draft->product->recipe->call->output_count : 1;
    if (count == 1)
        return draft->store_count;
    for (const struct input *use = draft->product->uses; use; use = use->next)
        if (use->reader->recipe->op == OP_SIBLING)
            values[use->reader->recipe->place] = use->reader;
    return count;
}

enum run clt__visit_draft(struct walk *walk)
{
    struct draft *draft = walk->worker->draft;
    if (!can_be_planned(walk->worker))
        return RUN_FAILED;
    clt__keep_survivors(draft, walk->since);
    struct buffer *outputs[MAX_ROOTS];
    struct value *values[MAX_ROOTS] = {NULL};
    int count = list_stores(draft, values), made = 0;
    for (; made < count; made++)
        if (!(outputs[made] = values[made] ? output_for(walk, draft, values[made]) : NULL) && values[made])
            break;
    enum run run = made == count ? walk->visit(walk, draft, outputs) : RUN_FAILED;
    if (run != RUN_DONE) {
        while (made)
            clt__buffer_release(walk->graph->driver, outputs[--made]);
        return run;
    }
    note_computed(draft);
    walk->kernels++;
    /* Storing one may drop the last reference to another. */
    for (int i = 0; i < count; i++)
        if (values[i])
            value_retain(values[i]);
    for (int i = 0; i < count; i++)
        if (values[i])
            clt__value_store(walk->graph, values[i], outputs[i]);
    for (int i = 0; i < count; i++) {
        if (values[i])
            take_out(walk, values[i]);
        clt__value_release(walk->graph, values[i]);
    }
    return RUN_DONE;
}

static void pop(struct walk *walk)
{
    struct value_list *stack = &walk->worker->stack;
    struct value *top = stack->at[--stack->count];
    clt__value_release(walk->graph, top == &taken_out ? NULL : top);
}

/* Drops what is done from the top of the stack, and says whether anything is left. */
static bool has_work(struct walk *walk)
{
    const struct value_list *stack = &walk->worker->stack;
    while (stack->count && (!stack->at[stack->count - 1] || stack->at[stack->count - 1]->buffer))
        pop(walk);
    return stack->count;
}

bool clt__push_heirs(struct walk *walk, enum occasion occasion)
{
    struct worker *worker = walk->worker;
    worker->groups.count = 0;
    bool sound =
        clt__choose_heirs(walk->graph, clt__origin(worker), occasion, &worker->groups, &worker->error);
    /* Which of them come up together is chance, so they share no kernel. */
    for (size_t i = worker->groups.count; sound && i--;)
        sound = !is_within_reach(&worker->context->target, worker->groups.at[i]) ||
                clt__push_group(walk, 1, &worker->groups.at[i]);
    return sound;
}

/* A restore writes over its base, which may be a storage's value or have other readers. Then it gets a copy.
 */
static bool own_base(struct walk *walk, struct value *restore)
{
    struct input *base = restore->recipe->inputs;
    base->value->has_lasting_readers = true;
    const struct value *value = base->value;
    /* One that is pending may be on a stack as well. It is judged again once it is stored. */
    bool is_own =
        value->buffer ? may_be_overwritten(value, 1) && !is_external(value->buffer) : value->readers == 1;
    return is_own || interpose_copy(walk, base);
}

static bool step(struct walk *walk)
{
    const struct value_list *stack = &walk->worker->stack;
    struct value *top = stack->at[stack->count - 1];
    if (top->recipe->op == OP_RESTORE && !own_base(walk, top))
        return false;
    size_t first = stack->count;
    while (stack->at[first - 1] && stack->count - first < GROUP_REACH)
        first--;
    clt__draft_group(walk->worker->draft, stack->count - first, stack->at + first);
    bool waits;
    if (!clt__push_needs(walk, &waits))
        return false;
    if (waits)
        return true;
    if (clt__visit_draft(walk) == RUN_FAILED)
        return false;
    bool launches = walk->graph == &walk->worker->context->graph;
    return (!launches || clt__worker_pace(walk->worker)) &&
           (!has_work(walk) || !has_many_orphans(walk->graph) || clt__push_heirs(walk, BETWEEN_KERNELS));
}

bool clt__finish_walk(struct walk *walk, bool sound)
{
    while (sound && has_work(walk))
        sound = step(walk);
    while (walk->worker->stack.count)
        pop(walk);
    return sound;
}
