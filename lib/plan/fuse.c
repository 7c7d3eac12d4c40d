/* Growing a kernel backwards from what it stores.
 *
 * Open values are taken newest first, so all of a value's uses are known when its turn comes. */
#include <string.h>

#include "base/numbers.h"
#include "plan/draft.h"

static void start(struct draft *draft)
{
    draft->visit = ++draft->graph->marks;
    draft->axis_count = draft->serial_count = draft->term_count = draft->fusion_count = 0;
    draft->has_rows = draft->has_guards = draft->has_checks = draft->feeds_back = draft->full = false;
    draft->product = NULL;
    draft->store_count = draft->root_computed = 0;
    draft->open_count = draft->need_count = draft->buffer_count = 0;
    draft->cost = draft->code = draft->guarded_code = 0;
    draft->bytes = draft->need_bytes = draft->largest_need = 0;
}

static bool has_room(const struct draft *draft, const struct value *value)
{
    const struct recipe *recipe = value->recipe;
    int terms = 0, buffers = value_is(value, TRAIT_GATHERS | TRAIT_OWN_KERNEL) ? 0 : recipe->input_count;
    for (int t = value->newest_term; t != NO_TERM; t = draft->terms[t].next) {
        terms += recipe->input_count;
        buffers += value_is(value, TRAIT_GATHERS | TRAIT_OWN_KERNEL) ? recipe->input_count : 0;
    }
    return draft->term_count + terms <= MAX_NODES &&
           draft->buffer_count + buffers <= most_buffers(draft->target) && draft->code <= MOST_CODE;
}

static bool is_within_limit(const struct draft *draft, double more)
{
    return with_rounding(draft->bytes + more) <= (double)draft->target->memory_limit;
}

/* Whether the value's inputs fit beside the kernel's other buffers, or storing it would not help. */
static bool has_memory(const struct draft *draft, struct value *value)
{
    double more = -clt__footprint(value);
    for (int i = 0; i < value->recipe->input_count; i++) {
        const struct value *input = value->recipe->inputs[i].value;
        more += input && input->visit != draft->visit ? clt__footprint(input) : 0;
    }
    if (more <= 0 || (is_expanded(value) && more <= (double)value_bytes(value)) ||
        is_within_limit(draft, more) || value_bytes(value) > draft->target->device.largest_buffer)
        return true;
    if (!value_is(value, TRAIT_ELEMENTWISE | TRAIT_REDUCES | TRAIT_GUARDS))
        return false;
    /* An input that is generated, or widened from a narrow type, takes far less than its own size. */
    struct survey survey;
    clt__survey(draft->graph, value, NO_EARLIER_SURVEYS, &survey);
    more = survey.footprint - clt__footprint(value);

    /* Each guard of a tree counts as large as the whole, though all together may read no more than that. */
    bool reads_no_more = value_is(value, TRAIT_GUARDS) && more <= 0;
    return survey.code < MOST_CODE && (reads_no_more || is_within_limit(draft, more));
}

static const char *fuse_routine(struct draft *draft, struct value *value)
{
    struct term *term = &draft->terms[value->newest_term];
    const struct recipe *recipe = value->recipe;
    if (recipe->op == OP_SIBLING || !clt__takes_epilogue(draft, term, value))
        return "it has kernels of its own";
    draft->product = value;
    draft->buffer_count += recipe->input_count;
    term->op = OP_ROUTINE;
    term->memory = NULL;
    for (int i = 0; i < recipe->input_count; i++) {
        draft->bytes += clt__footprint(recipe->inputs[i].value);
        clt__add_need(draft, recipe->inputs[i].value, "hand-written kernels read it");
    }
    return NULL;
}

/* Returns why the value must be stored instead, or NULL. The newest root is fused whatever that takes, or
 * the evaluation would never end. */
static const char *fuse_value(struct draft *draft, const struct fusion *open, bool is_newest_root)
{
    struct value *value = open->value;
    if (value_is(value, TRAIT_PATCHES))
        return "it is written in parts";
    if (!is_newest_root && !has_room(draft, value)) {
        draft->full = true;
        return "its reader's kernel is full";
    }
    if (!is_newest_root && !has_memory(draft, value))
        return "its reader's buffers would pass the memory limit";
    if (value_is(value, TRAIT_OWN_KERNEL))
        return fuse_routine(draft, value);
    const char *reason = is_newest_root ? NULL : clt__reason_to_store(draft, open);
    for (int t = value->newest_term; t != NO_TERM && !reason; t = draft->terms[t].next)
        reason = clt__fuse_term(draft, t);
    draft->buffer_count -= !reason;
    draft->bytes -= reason ? 0 : clt__footprint(value);
    return reason;
}

static void note_fusion(struct draft *draft, struct fusion fusion)
{
    struct value *value = fusion.value;
    uint64_t kind =
        ((uint64_t)value->size << 16 | value->recipe->op << 8 | value->dtype) * 0x9e3779b97f4a7c15;
    value->kind = fusion.kind = (uint32_t)(kind >> 32);
    fusion.code = draft->code;
    value->fusion = draft->fusion_count++;
    draft->fusions[value->fusion] = fusion;
    for (int at = 0; at < draft->open_count; at++)
        for (int i = 0; draft->open[at].opener == NOT_FUSED && i < value->recipe->input_count; i++)
            if (value->recipe->inputs[i].value == draft->open[at].value)
                draft->open[at].opener = value->fusion;
}

static void fuse_open_values(struct draft *draft)
{
    for (bool first = true; draft->open_count; first = false) {
        int newest = 0;
        for (int i = 1; i < draft->open_count; i++)
            if (draft->open[i].value->serial > draft->open[newest].value->serial)
                newest = i;
        struct fusion fusion = draft->open[newest];
        draft->open[newest] = draft->open[--draft->open_count];
        const char *reason = fuse_value(draft, &fusion, first && draft->root_count);
        if (reason)
            clt__add_need(draft, fusion.value, reason);
        else
            note_fusion(draft, fusion);
    }
    if (draft->has_rows)
        clt__part_crossed_reductions(draft);
}

static void start_with_roots(struct draft *draft)
{
    /* The space starts flat, and is split only where some input's strides call for it. */
    struct access whole;
    whole.offset = 0;
    whole.strides[0] = 1;
    if (draft->roots[0]->size > 1)
        clt__add_axis(draft, draft->roots[0]->size, ROLE_OUTER);
    for (int i = 0; i < draft->root_count; i++) {
        struct value *root = draft->roots[i];
        draft->root_computed = (int)larger(draft->root_computed, root->computed);
        struct term *store = clt__add_store(draft, root, &whole);
        store->inputs[store->input_count++] = clt__use_value(draft, root, &whole, EVERYWHERE);
    }
}

static void start_with_patch(struct draft *draft, struct value *patch)
{
    const struct recipe *recipe = patch->recipe;
    for (int axis = 0; axis < recipe->rank; axis++)
        clt__add_axis(draft, recipe->shape[axis], ROLE_OUTER);
    struct term *store = NULL;
    for (int i = 0; i < recipe->input_count; i++) {
        struct access access;
        access.offset = recipe->inputs[i].offset;
        memcpy(access.strides, recipe->inputs[i].strides, (size_t)recipe->rank * sizeof(int64_t));
        if (i == 0)
            store = clt__add_store(draft, patch, &access);
        else
            store->inputs[store->input_count++] =
                clt__use_value(draft, recipe->inputs[i].value, &access, EVERYWHERE);
    }
}

/* Some cuts can be judged only once a draft is whole, or shows all its needs. If there are any such, it
 * starts again. */
static void grow(struct draft *draft, struct value *patch)
{
    for (draft->is_revised = false;; draft->is_revised = true) {
        do {
            start(draft);
            if (patch)
                start_with_patch(draft, patch);
            else
                start_with_roots(draft);
            fuse_open_values(draft);
        } while (clt__mark_ranked_sums(draft));
        if (draft->is_revised || !draft->need_count ||
            !(clt__mark_shared_work(draft) || clt__has_many_needs(draft, 1)))
            return;
    }
}

void clt__draft_values(struct draft *draft, int count, struct value *const *roots)
{
    draft->base = NULL;
    draft->root_count = count;
    memcpy(draft->roots, roots, (size_t)count * sizeof(struct value *));
    grow(draft, NULL);
}

void clt__draft_patch(struct draft *draft, struct value *patch, struct value *base)
{
    draft->base = base;
    draft->root_count = 0;
    if (base && !base->buffer) {
        start(draft);
        clt__add_need(draft, base, "more is written into it");
    } else {
        grow(draft, patch);
    }
}
