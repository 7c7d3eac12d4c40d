/* Whether a value is fused into its reader's kernel or stored, by the cost model of plan/cost.h. */
#include <math.h>

#include "base/numbers.h"
#include "plan/draft.h"

/* Up to this, a value is computed about once for each element, as the edges of a slice allow. */
#define ONCE 1.25

/* A write that takes at least one in this many results of a long reduction stores them all. */
#define PART_OF_WHOLE 4

/* What the kernel asks of a value. */
struct demand {
    const struct term *term; /* if it has only one */
    int copies;              /* of its code */
    double repeats;          /* how often each element would be computed */
    bool guarded, on_several_sides;
    int earlier; /* how many kernels have computed it, other than along with a reader */
};

static struct demand demand_for(const struct draft *draft, const struct fusion *open)
{
    const struct value *value = open->value;
    struct demand demand = {.earlier = is_computed_apart(draft, open) ? value->computed : 0};
    for (int t = value->newest_term; t != NO_TERM; t = draft->terms[t].next) {
        const struct term *term = &draft->terms[t];
        demand.term = demand.copies++ ? NULL : term;
        demand.repeats += clt__evaluations(draft, term) / (double)value->size;
        demand.guarded |= term->branch.side != 0;
        demand.on_several_sides |= term->branch.several;
    }
    return demand;
}

static bool has_reduction(const struct survey *survey)
{
    for (int i = 0; i < survey->source_count; i++)
        if (value_is(survey->sources[i].value, TRAIT_REDUCES))
            return true;
    return false;
}

/* The one reduction or product whose kernel could finish the surveyed value, or NULL. */
static struct value *epilogue_source(const struct survey *survey)
{
    struct value *found = NULL;
    for (int i = 0; i < survey->source_count; i++) {
        const struct finding *source = &survey->sources[i];
        if (!found && (source->path & PATH_EPILOGUE))
            found = source->value;
        else if ((source->path & PATH_EXCLUSIVE) && value_is(source->value, TRAIT_REDUCES))
            return NULL;
    }
    return found;
}

/* Where a reduction or a product needs a kernel of its own, that kernel should finish the work on its results
 * too, such as a bias and a residual sum. Else each later reader would do that again. */
static const char *reason_to_end_epilogue(const struct draft *draft, const struct term *term)
{
    bool writes = draft->root_count == 0;
    if (term->value->links > LONGEST_EPILOGUE ||
        !(writes || draft->has_rows || draft->product || term->branch.side))
        return NULL;
    struct survey survey;
    clt__find_sources(draft->graph, term->value, PATH_EPILOGUE | PATH_EXCLUSIVE, &survey);
    struct value *source = epilogue_source(&survey);
    if (!source)
        return NULL;
    bool reduces = value_is(source, TRAIT_REDUCES);
    double part = clt__evaluations(draft, term) / (double)source->size;
    /* A write runs at once, before the readers of the other parts are recorded. */
    if (writes && reduces && source->recipe->extent > SHORT_LOOP && part < 1 && part * PART_OF_WHOLE >= 1)
        return "a write takes a large part of it";
    bool fuses = reduces ? clt__place_reduction(draft, term, source) != PLACE_NOWHERE
                         : clt__takes_epilogue(draft, term, source);
    return source == term->value || fuses ? NULL : "it ends the work of a reduction or product";
}

/* If anything is stored, it should be the narrow input. */
static bool only_widens(const struct value *value)
{
    const struct input *input = &value->recipe->inputs[0];
    return value->recipe->op == OP_CAST && input->value->size == value->size &&
           value_bytes(input->value) < value_bytes(value) && is_read_in_order(input);
}

/* How much code a kernel may have that an earlier one has had already. In a loop that reads in each turn,
 * every turn that this lets through makes one more program. An inflated value is worth a few, and one that
 * the kernel can store on its way makes none. */
static int code_worth_repeating(const struct draft *draft, const struct value *value, const struct term *term)
{
    bool is_last_time = term && clt__can_store_too(draft, term);
    return is_last_time || is_inflated(value) || value->evaluation == draft->graph->evaluation ? SHALLOW_CODE
                                                                                               : TRIVIAL_CODE;
}

/* The time that computing all of a value once takes, beyond that of reading it from memory. */
static double excess_time(const struct draft *draft, const struct value *value, const struct survey *survey,
                          bool from_cache)
{
    /* The lanes of a vector share a scalar's arithmetic. */
    double hidden = (double)value->size * (value->size == 1 ? SHALLOW_CODE : CHEAP_CODE);
    double bytes = from_cache ? 0 : survey->bytes - (double)value_bytes(value);
    return fmax(0, fmax(clt__arithmetic_time(draft->target, survey->instructions - hidden),
                        clt__memory_time(draft->target, bytes)));
}

/* No one knows how often a value will be wanted. Storing it once computing it again has cost as much as that
 * would, is never more than twice as dear as the best choice. */
static const char *weigh(const struct draft *draft, struct value *value, const struct demand *demand)
{
    struct survey survey;
    clt__survey(draft->graph, value, NO_EARLIER_SURVEYS, &survey);
    double storing = clt__storing_time(draft->target, value);
    if (demand->earlier && (survey.code > code_worth_repeating(draft, value, demand->term) ||
                            demand->earlier * excess_time(draft, value, &survey, false) > storing))
        return "it has been computed before";
    if (only_widens(value))
        return NULL;

    bool repeated = demand->repeats > ONCE;
    /* Most of the copies of a guard take one side only, and have no branch. */
    int code = value_is(value, TRAIT_GUARDS) ? survey.code : (int)larger(survey.code, survey.seen_code);
    if ((demand->copies - 1) * (code - CHEAP_CODE) >
        (repeated && !is_expanded(value) ? SHALLOW_CODE - CHEAP_CODE : PROGRAM_CODE))
        return "it is read at several places";
    if (!repeated || (demand->term && clt__reduces_in_passing(draft, demand->term, &survey)))
        return NULL;
    /* Any other reduction needs a kernel, which can store this value at no further cost. */
    bool needs_kernel = has_reduction(&survey) && !(is_expanded(value) && demand->repeats <= SERIAL_REPEATS);
    if (needs_kernel || (demand->repeats - 1) * excess_time(draft, value, &survey, true) > storing)
        return demand->term ? "it is costly and broadcast" : "it is read at several places";
    return NULL;
}

/* A guard's sides are branches of the source, so each has its own copy of the code that it needs. */
static const char *reason_under_guard(const struct draft *draft, struct value *value,
                                      const struct demand *demand)
{
    if (!value_is(value, TRAIT_TOTAL))
        return "it cannot be computed for only a piece of its reader";
    bool guards = value_is(value, TRAIT_GUARDS);
    if (!guards && draft->guarded_code > PROGRAM_CODE && clt__may_store(draft->target, value))
        return "its reader has much code in other pieces";
    if (!demand->on_several_sides)
        return NULL;
    struct survey survey;
    clt__survey(draft->graph, value, NO_EARLIER_SURVEYS, &survey);
    return guards || survey.code > TRIVIAL_CODE ? "several pieces read it" : NULL;
}

/* All of a kernel's needs are stored before any is freed, so a sum over the turns of a loop would keep every
 * turn. What is older than the first few has to go ahead. */
static bool waits_for_many(const struct draft *draft, const struct value *value)
{
    return clt__has_many_needs(draft, 0) && value->depth > 1 &&
           (double)value_bytes(value) <= draft->largest_need && !is_inflated(value) &&
           !value_is(value, TRAIT_GUARDS);
}

const char *clt__reason_to_store(const struct draft *draft, const struct fusion *open)
{
    struct value *value = open->value;
    struct demand demand = demand_for(draft, open);
    if (demand.term && is_root(draft, value) && !demand.guarded)
        return reason_to_end_epilogue(draft, demand.term);
    if (!draft->target->fusion)
        return "fusion is off";
    const char *reason = demand.guarded ? reason_under_guard(draft, value, &demand) : NULL;
    if (reason || !clt__may_store(draft->target, value))
        return reason;
    if (value->is_ranked)
        return "a maximum or a minimum reads it, and another kernel could round it differently";
    if (draft->is_revised && value->shared == draft->graph->evaluation)
        return "other kernels read it too";
    if (draft->is_revised && waits_for_many(draft, value))
        return "its reader waits for too many arrays already";
    reason = demand.term ? reason_to_end_epilogue(draft, demand.term) : NULL;
    if (reason || (demand.term && demand.repeats <= ONCE && !demand.earlier))
        return reason;
    return weigh(draft, value, &demand);
}
