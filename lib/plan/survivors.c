/* The values that a kernel computes on its way and that outlive it, and which of those it stores as well. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "device/pressure.h"
#include "plan/draft.h"
#include "plan/orphans.h"

/* One in this many survivors is taken to be wanted later. */
#define WANTED_LATER 4

static void count_reader(struct draft *draft, const struct value *reader, bool ends)
{
    for (int i = 0; i < reader->recipe->input_count; i++) {
        int at = fusion_of(draft, reader->recipe->inputs[i].value);
        if (at != NOT_FUSED) {
            draft->fusions[at].inner_readers++;
            draft->fusions[at].ending_readers += ends;
        }
    }
}

void clt__find_survivors(struct draft *draft, const struct value *redefined)
{
    for (int at = 0; at < draft->fusion_count; at++)
        draft->fusions[at].inner_readers = draft->fusions[at].ending_readers = 0;
    if (!draft->root_count)
        count_reader(draft, draft->terms[draft->stores[0]].value, true);
    for (int at = 0; at < draft->fusion_count; at++) {
        struct fusion *fusion = &draft->fusions[at];
        const struct value *value = fusion->value;
        fusion->survives =
            value->references > fusion->ending_readers && value != redefined && !is_root(draft, value);
        count_reader(draft, value, !fusion->survives);
    }
}

static bool is_needed(const struct draft *draft, const struct value *value, int64_t size)
{
    for (int i = 0; i < draft->need_count; i++)
        if (draft->needs[i].value == value)
            return value->size == size;
    return false;
}

/* Coupled variables are the case in point. A stencil in one needs that one's last value, and would compute
 * the other's on the way, half a turn out of step. Stored, that shares the first one's kernel. */
bool clt__mark_shared_work(struct draft *draft)
{
    bool found = false;
    if (!draft->fusion_count || draft->full)
        return false;
    clt__find_survivors(draft, NULL);
    /* Of each fusion, the code between it and the needs of its size; 0 if it is made from none. */
    int codes[MAX_NODES];
    for (int at = draft->fusion_count - 1; at >= 0; at--) {
        const struct fusion *fusion = &draft->fusions[at];
        struct value *value = fusion->value;
        int code = 0;
        for (int i = 0; i < value->recipe->input_count; i++) {
            const struct value *input = value->recipe->inputs[i].value;
            int behind = fusion_of(draft, input);
            if (behind == NOT_FUSED)
                code += input && is_needed(draft, input, value->size) ? LOAD_COST : 0;
            else if (input->size == value->size)
                code += codes[behind];
        }
        codes[at] = code ? (int)smaller(MOST_CODE, code + clt__code_of(value)) : 0;
        if (codes[at] > 2 * CHEAP_CODE && has_outer_readers(fusion) && !is_root(draft, value) &&
            !is_inflated(value) && clt__may_store(draft->target, value)) {
            value->shared = draft->graph->evaluation;
            found = true;
            codes[at] = LOAD_COST;
        }
    }
    return found;
}

static bool depends_on_order(const struct value *value)
{
    enum operation op = value->recipe->op;
    return (op == OP_SUM || op == OP_PROD) && has_kind(value->dtype, KIND_INEXACT) &&
           value->recipe->extent > 2;
}

/* Programs compare elements with their maximum, and so does its gradient. That finds none if the sums behind
 * them are added up a second time, in another order. A C scope holds all its temporaries, so there an
 * inflated sum stays fused unless a tape wants it. */
bool clt__mark_ranked_sums(struct draft *draft)
{
    enum {
        UNRANKED,
        RANKED,
        RANKED_AND_WANTED
    };
    char ranks[MAX_NODES];
    memset(ranks, UNRANKED, (size_t)draft->fusion_count);
    bool knows_survivors = false, found = false;
    for (int at = 0; at < draft->fusion_count; at++) {
        struct value *value = draft->fusions[at].value;
        char rank = ranks[at] && (value->need || draft->graph->has_binding) ? RANKED_AND_WANTED : ranks[at];
        if (rank && depends_on_order(value) && !value->is_ranked &&
            (rank == RANKED_AND_WANTED || !is_inflated(value))) {
            if (!knows_survivors)
                clt__find_survivors(draft, NULL);
            knows_survivors = true;
            value->is_ranked =
                draft->fusions[at].survives || draft->terms[value->newest_term].next != NO_TERM;
            found |= value->is_ranked;
        }
        if (!rank && (value->recipe->op == OP_MAX || value->recipe->op == OP_MIN) &&
            has_kind(value->dtype, KIND_FLOAT))
            rank = RANKED;
        for (int i = 0; rank && i < value->recipe->input_count; i++) {
            int input = fusion_of(draft, value->recipe->inputs[i].value);
            if (input != NOT_FUSED && ranks[input] < rank)
                ranks[input] = rank;
        }
    }
    return found;
}

/* A bit for each of the checks that a term depends on, as long as there are at most 64. */
struct checks {
    int count;
    bool known[MAX_NODES];
    uint64_t bits[MAX_NODES];
};

static uint64_t checks_of(const struct draft *draft, int t, struct checks *checks)
{
    const struct term *term = &draft->terms[t];
    if (!checks->known[t]) {
        checks->known[t] = true;
        checks->bits[t] = has_trait(term->op, TRAIT_CHECKS) ? (uint64_t)1 << checks->count++ % 64 : 0;
        for (int i = 0; i < term->input_count; i++)
            checks->bits[t] |= checks_of(draft, term->inputs[i], checks);
    }
    return checks->bits[t];
}

bool clt__stores_share_checks(const struct draft *draft, int extra)
{
    if (!draft->has_checks)
        return true;
    struct checks checks = {0};
    uint64_t shared = extra == NO_TERM ? 0 : checks_of(draft, extra, &checks);
    for (int i = 0; i < draft->store_count; i++) {
        uint64_t own = checks_of(draft, draft->stores[i], &checks);
        if (own && shared && (own != shared || checks.count > 64))
            return false;
        shared |= own;
    }
    return true;
}

bool clt__can_store_too(const struct draft *draft, const struct term *term)
{
    const struct term *store = &draft->terms[draft->stores[0]];
    return draft->root_count && term->value->size == store->value->size && !term->branch.side &&
           clt__same_access(draft, &term->access, &store->access) && draft->store_count < MAX_ROOTS &&
           draft->term_count < MAX_NODES && draft->buffer_count < most_buffers(draft->target) &&
           value_bytes(term->value) <= draft->target->device.largest_buffer &&
           clt__could_hold(draft->graph->driver, 2 * (draft->bytes + (double)value_bytes(term->value)));
}

static int storable_term(const struct draft *draft, const struct value *value)
{
    int t = value->newest_term;
    while (t != NO_TERM && !clt__can_store_too(draft, &draft->terms[t]))
        t = draft->terms[t].next;
    return t == NO_TERM || clt__stores_share_checks(draft, t) ? t : NO_TERM;
}

static bool is_trivial(const struct draft *draft, struct value *value)
{
    struct survey survey;
    clt__survey(draft->graph, value, NO_EARLIER_SURVEYS, &survey);
    return survey.code <= TRIVIAL_CODE;
}

/* Whether this is the second use of a value that an earlier evaluation computed, and not just of a part of
 * one. */
static bool is_used_again(const struct draft *draft, const struct fusion *fusion)
{
    struct value *value = fusion->value;
    if (!is_computed_apart(draft, fusion) || value->evaluation == draft->graph->evaluation)
        return value->computed > 1 && has_outer_readers(fusion);
    return !is_trivial(draft, value);
}

/* The time of a reduction or a product, which unlike that of a map is not bounded by the size of its result.
 */
static double own_time(const struct draft *draft, struct value *value)
{
    if (value == draft->product)
        return INFINITY;
    if (!value_is(value, TRAIT_REDUCES))
        return 0;
    struct survey survey;
    clt__survey(draft->graph, value, NO_EARLIER_SURVEYS, &survey);
    return fmax(clt__arithmetic_time(draft->target, survey.instructions),
                clt__memory_time(draft->target, survey.bytes));
}

/* Such as the windows of a convolution, which were stored only for its product. */
static bool keeps_larger_orphan(const struct value *value)
{
    for (int i = 0; i < value->recipe->input_count; i++) {
        const struct value *input = value->recipe->inputs[i].value;
        if (input && input->buffer && input->references == 1 && value_bytes(input) >= 2 * value_bytes(value))
            return true;
    }
    return false;
}

static const char *reason_to_keep(const struct draft *draft, const struct fusion *fusion, double time_again,
                                  uint64_t since)
{
    struct value *value = fusion->value;
    /* What the planner means to store later should not all take memory now. */
    if (value->group > since)
        return value->holders || draft->store_count <= LAGGING_ARRAYS ? "it is wanted next" : NULL;
    if (value->need == WILL_BE_WANTED)
        return "it is wanted later";
    if (is_inflated(value) && !(value->need && time_again == INFINITY))
        return NULL;
    /* Its other readers would compute it a second time, and the backward pass a third. */
    if (value->need && has_outer_readers(fusion) && !is_trivial(draft, value))
        return "a tape has saved it, and other kernels read it too";
    if (keeps_larger_orphan(value))
        return HEIR_REASON;
    /* A C program is given the benefit of the doubt in the kernels that it has asked for. */
    bool may_be_wanted =
        value->need || draft->graph->has_binding || has_outer_readers(fusion) || !draft->roots[0]->reason;
    if (may_be_wanted &&
        time_again > WANTED_LATER * clt__memory_time(draft->target, (double)value_bytes(value)))
        return "it may be wanted later, and would need a reduction or product again";
    return is_used_again(draft, fusion) ? "it has been computed before" : NULL;
}

static bool may_have_worthy_survivors(const struct draft *draft, uint64_t since)
{
    for (int at = 1; at < draft->fusion_count; at++) {
        const struct value *value = draft->fusions[at].value;
        if (value->group > since || value->links == 0 || value->computed || value->need)
            return true;
    }
    return false;
}

void clt__keep_survivors(struct draft *draft, uint64_t since)
{
    if (!draft->root_count || !may_have_worthy_survivors(draft, since))
        return;
    clt__find_survivors(draft, NULL);
    /* Oldest first: once a product is kept, what is made of it is quick to make again. */
    double times_again[MAX_NODES];
    for (int at = draft->fusion_count - 1; at >= 0; at--) {
        const struct fusion *fusion = &draft->fusions[at];
        struct value *value = fusion->value;
        times_again[at] = value->size == draft->roots[0]->size ? own_time(draft, value) : 0;
        for (int i = 0; i < value->recipe->input_count; i++) {
            int input = fusion_of(draft, value->recipe->inputs[i].value);
            times_again[at] = fmax(times_again[at], input > at ? times_again[input] : 0);
        }
        const char *reason = fusion->survives ? reason_to_keep(draft, fusion, times_again[at], since) : NULL;
        int t = reason ? storable_term(draft, value) : NO_TERM;
        if (t == NO_TERM)
            continue;
        struct term *store = clt__add_store(draft, value, &draft->terms[t].access);
        store->inputs[store->input_count++] = t;
        value->reason = value->group > since ? value->reason : reason;
        times_again[at] = 0;
    }
}
