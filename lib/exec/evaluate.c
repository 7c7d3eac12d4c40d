/* Turning pending values into stored ones.
 *
 * The worker's stack holds references to what must be stored, in groups with NULL between them: each group is
 * what the one below needs first. A kernel whose draft has needs is drafted again once they are stored. */
#include "exec/evaluate.h"

#include "exec/launch.h"
#include "plan/backlog.h"

/* How far into a group to look for values that can share a kernel. */
#define BATCH_REACH 256

#define MOST_POINTS 0x1p56

static bool prepare(struct worker *worker, uint64_t assumed)
{
    if (!worker->draft)
        worker->draft = malloc(2 * sizeof *worker->draft);
    if (!worker->plan)
        worker->plan = malloc(sizeof *worker->plan);
    if (!worker->draft || !worker->plan)
        return clt__out_of_host_memory(&worker->error);
    for (int i = 0; i < 2; i++) {
        worker->draft[i].target = &worker->context->target;
        worker->draft[i].graph = &worker->context->graph;
        worker->draft[i].assumed = assumed;
    }
    worker->context->graph.evaluation++;
    return true;
}

static bool push(struct worker *worker, struct value *value)
{
    if (!list_push(&worker->stack, value, &worker->error))
        return false;
    if (value)
        value_retain(value);
    return true;
}

static void pop(struct worker *worker)
{
    clt__value_release(&worker->context->graph, worker->stack.at[--worker->stack.count]);
}

/* The top pending value, after dropping what is done; NULL when all is. */
static struct value *next_value(struct worker *worker)
{
    for (struct value_list *stack = &worker->stack; stack->count; pop(worker)) {
        struct value *top = stack->at[stack->count - 1];
        if (top && !counts_as_stored(worker->draft, top))
            return top;
    }
    return NULL;
}

static bool stands_alone(const struct value *value)
{
    return value->recipe->op == OP_PATCH || value->recipe->op == OP_ROUTINE;
}

/* Drafts the top value, together with the others of its size in its group. */
static void draft_top(struct worker *worker, struct value *top)
{
    struct value *roots[MAX_ROOTS] = {top};
    int count = 1;
    const struct value_list *stack = &worker->stack;
    bool shares = worker->context->target.fusion && !stands_alone(top);
    for (size_t back = 2; shares && back <= stack->count && back <= BATCH_REACH && count < MAX_ROOTS;
         back++) {
        struct value *other = stack->at[stack->count - back];
        if (!other)
            break;
        bool fits =
            other->size == top->size && !counts_as_stored(worker->draft, other) && !stands_alone(other);
        /* Outputs take at most a quarter of the memory. */
        fits &=
            (uint64_t)value_bytes(other) <= worker->context->target.memory_limit / 4 / (uint64_t)(count + 1);
        for (int i = 0; fits && i < count; i++)
            fits = roots[i] != other;
        if (fits)
            roots[count++] = other;
    }
    if (top->recipe->op == OP_PATCH)
        clt__draft_patch(worker->draft, top);
    else
        clt__draft_values(worker->draft, count, roots);
}

static bool push_needs(struct worker *worker, struct text *reasons)
{
    const struct draft *draft = worker->draft;
    bool pushed = push(worker, NULL);
    for (int i = 0; pushed && i < draft->need_count; i++) {
        pushed = push(worker, draft->needs[i].value);
        if (reasons) {
            clt__append(reasons, "cut at ");
            clt__name_value(draft->needs[i].value, reasons);
            clt__append(reasons, ": %s\n", draft->needs[i].reason);
        }
    }
    return pushed;
}

static bool push_logged_needs(struct worker *worker)
{
    struct text reasons = {0};
    bool pushed = push_needs(worker, worker->context->log.level ? &reasons : NULL);
    if (reasons.length)
        clt__log(&worker->context->log, LOG_DECISIONS, "%.*s", (int)reasons.length - 1, reasons.data);
    clt__text_free(&reasons);
    return pushed;
}

static void note_computed(const struct draft *draft)
{
    for (int t = 0; t < draft->term_count; t++) {
        const struct term *term = &draft->terms[t];
        if (term->op < OPERATION_COUNT && term->next == NO_TERM) {
            term->value->computed++;
            term->value->evaluation = draft->graph->evaluation;
        }
    }
}

/* A copy of a patch that undoes a write, which can then be applied in place without storing the original. */
static struct value *clone_patch(struct worker *worker, const struct value *patch)
{
    struct operand operands[MAX_ARITY];
    for (int i = 0; i < patch->recipe->input_count; i++)
        clt__input_operand(patch->recipe, i, &operands[i]);
    struct value *clone = clt__value_new(&worker->context->graph, OP_PATCH, patch->dtype, patch->size,
                                         patch->recipe->input_count, operands, &worker->error);
    if (clone)
        clone->recipe->restores = true;
    return clone;
}

/* A patch writes over its base, so that must be stored and no one else's. Sets `*ready` once it is. */
static bool prepare_base(struct worker *worker, struct value *patch, bool *ready)
{
    struct value *base = patch->recipe->inputs[0].value, *own = base;
    *ready = !own ||
             (own->buffer && own->references == 1 && !(patch->recipe->restores && is_external(own->buffer)));
    if (*ready)
        return true;
    if (own->buffer) {
        struct operand whole;
        clt__whole_operand(own, &whole);
        own = clt__value_copy(&worker->context->graph, &whole, &worker->error);
    } else if (own->references > 1 && own->recipe->op == OP_PATCH && own->recipe->restores) {
        own = clone_patch(worker, own);
    }
    if (own && own != base)
        clt__value_replace_input(&worker->context->graph, patch, 0, own);
    return own && push(worker, NULL) && push(worker, own);
}

/* The buffer that a store goes to, with a reference. */
static struct buffer *output_for(struct worker *worker, const struct value *value)
{
    const struct value *base = value->recipe->op == OP_PATCH ? value->recipe->inputs[0].value : NULL;
    if (!base)
        return clt__buffer_new(&worker->context->driver, (size_t)value_bytes(value), &worker->error);
    base->buffer->references++;
    return base->buffer;
}

static int64_t written_bytes(const struct value *value)
{
    if (value->recipe->op != OP_PATCH)
        return value_bytes(value);
    int64_t bytes = clt__dtypes[value->dtype].size;
    for (int axis = 0; axis < value->recipe->rank; axis++)
        bytes *= value->recipe->shape[axis];
    return bytes;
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

/* Refuses what could not be stored before it is compiled. */
static bool can_run(struct worker *worker)
{
    const struct draft *draft = worker->draft;
    for (int i = 0; i < draft->store_count; i++) {
        size_t bytes = (size_t)value_bytes(draft->terms[draft->stores[i]].value);
        if (!clt__fits_one_buffer(&worker->context->driver, bytes, &worker->error))
            return false;
    }
    return can_be_planned(worker);
}

static bool run_draft(struct worker *worker)
{
    struct context *context = worker->context;
    const struct draft *draft = worker->draft;
    struct buffer *outputs[MAX_ROOTS];
    int count = 0;
    while (count < draft->store_count &&
           (outputs[count] = output_for(worker, draft->terms[draft->stores[count]].value)))
        count++;
    enum run run = RUN_FAILED;
    if (count == draft->store_count)
        run = draft->product ? clt__run_routine(worker, draft, outputs)
                             : clt__run_draft(worker, draft, outputs);
    if (run == RUN_DONE)
        note_computed(draft);
    for (int i = 0; i < count; i++) {
        if (run == RUN_DONE) {
            struct value *value = draft->terms[draft->stores[i]].value;
            context->driver.counters[CLT_WRITTEN_BYTES] += (uint64_t)written_bytes(value);
            clt__value_store(&context->graph, value, outputs[i]);
        } else {
            clt__buffer_release(&context->driver, outputs[i]);
        }
    }
    return run != RUN_FAILED && clt__worker_pace(worker);
}

static bool step(struct worker *worker, struct value *top)
{
    bool ready = true;
    if (top->recipe->op == OP_PATCH && !prepare_base(worker, top, &ready))
        return false;
    if (!ready)
        return true;
    draft_top(worker, top);
    return worker->draft->need_count ? push_logged_needs(worker) : can_run(worker) && run_draft(worker);
}

static bool all_stored(size_t count, struct value *const *values)
{
    for (size_t i = 0; i < count; i++)
        if (!values[i]->buffer)
            return false;
    return true;
}

bool clt__evaluate(struct worker *worker, size_t count, struct value *const *values)
{
    bool sound = true;
    /* Again only if another thread has overwritten one of them meanwhile. */
    while (sound && !all_stored(count, values)) {
        sound = prepare(worker, 0);
        for (size_t i = count; sound && i--;)
            sound = push(worker, values[i]);
        for (struct value *top; sound && (top = next_value(worker));)
            sound = step(worker, top);
        while (worker->stack.count)
            pop(worker);
    }
    return sound;
}

static void describe_kernel(struct worker *worker, int number, struct text *text)
{
    const struct draft *draft = worker->draft;
    clt__append(text, "kernel %d: ", number);
    if (draft->product) {
        clt__name_value(draft->product, text);
        clt__append(text, draft->roots[0] == draft->product ? "" : " with ");
    }
    if (!draft->product || draft->roots[0] != draft->product) {
        clt__plan(worker->plan, draft, draft->target->device.largest_group, 1);
        clt__summarise(worker->plan, text);
    }
    clt__append(text, "\n");
    for (int i = 0; i < draft->store_count; i++)
        draft->terms[draft->stores[i]].value->assumed = draft->assumed;
}

bool clt__describe_evaluation(struct worker *worker, struct value *value, struct text *text)
{
    bool sound = prepare(worker, ++worker->context->graph.visit) && push(worker, value);
    int kernels = 0;
    for (struct value *top; sound && (top = next_value(worker));) {
        struct value *base = top->recipe->op == OP_PATCH ? top->recipe->inputs[0].value : NULL;
        if (base && !counts_as_stored(worker->draft, base)) {
            sound = push(worker, NULL) && push(worker, base);
            continue;
        }
        draft_top(worker, top);
        if (worker->draft->need_count)
            sound = push_needs(worker, text);
        else if (can_be_planned(worker))
            describe_kernel(worker, ++kernels, text);
        else
            sound = false;
    }
    while (worker->stack.count)
        pop(worker);
    if (!kernels)
        clt__append(text, "stored: no kernel is needed\n");
    return sound && (!text->failed || clt__out_of_host_memory(&worker->error));
}

bool clt__trim_backlog(struct worker *worker, struct value *value)
{
    struct graph *graph = &worker->context->graph;
    bool sound = true;
    while (sound && !value->buffer && may_need_cut(value, graph->driver->memory_limit)) {
        struct value_list cut = {0};
        sound = clt__choose_cut(graph, value, &cut, &worker->error);
        for (size_t i = 0; i < cut.count; i++)
            value_retain(cut.at[i]);
        sound = sound && clt__evaluate(worker, cut.count, cut.at);
        for (size_t i = 0; i < cut.count; i++)
            clt__value_release(graph, cut.at[i]);
        free(cut.at);
        if (!cut.count)
            break;
    }
    return sound;
}
