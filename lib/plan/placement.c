/* Where in a kernel a reduction or a product can be computed. */
#include "base/numbers.h"
#include "plan/draft.h"

/* Reductions over all pairs of two operands that become a loop inside one work-item: with enough results to
 * fill a device, and with fewer. */
#define PAIRS_LOOP 1024
#define PAIRS_LOOP_ALONE 128
#define PAIRS_POINTS 4096

/* Up to this many elements, one work-group goes over a row several times sooner than several kernels do. */
#define SHORT_ROW 32768

/* A GPU goes over this many points per compute unit, in rows up to this long, in about the time of a launch.
 */
#define BRIEF_POINTS 32768
#define BRIEF_ROW 4096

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

static bool is_brief(const struct draft *draft)
{
    int64_t extent = clt__role_size(draft, ROLE_ROW);
    return draft->target->gpu_schedule && draft->has_rows && !draft->serial_count && extent <= BRIEF_ROW &&
           clt__role_size(draft, ROLE_OUTER) <= draft->target->device.compute_units * BRIEF_POINTS / extent;
}

/* Either the axes that the term is broadcast along can become the rows, as in softmax. Or the kernel is
 * brief, and every team can normalize the row that it shares with others, such as the vector of a
 * matrix-vector product, sooner than a kernel of its own would start. */
bool clt__reduces_in_passing(const struct draft *draft, const struct term *term, const struct survey *survey)
{
    int64_t repeats = clt__repeats(draft, &term->access, ROLE_OUTER);
    for (int i = 0; i < survey->source_count && !draft->product && !term->branch.side; i++) {
        const struct finding *source = &survey->sources[i];
        if (!value_is(source->value, TRAIT_REDUCES))
            continue;
        int64_t extent = source->value->recipe->extent;
        if (!draft->has_rows && (source->path & PATH_SAME_SIZE) && extent == repeats &&
            suits_passes(draft, source->value))
            return true;
        if (is_brief(draft) && extent == clt__role_size(draft, ROLE_ROW) &&
            source->value->size == clt__role_size(draft, ROLE_OUTER) / repeats)
            return true;
    }
    return false;
}

static bool fits_serial_loop(const struct draft *draft, const struct value *reduction)
{
    struct value *input = reduction->recipe->inputs[0].value;
    int64_t longest = !input->buffer && is_expanded(input)
                          ? (reduction->size >= PAIRS_POINTS ? PAIRS_LOOP : PAIRS_LOOP_ALONE)
                          : SHORT_LOOP;
    if (draft->serial_count == MAX_SERIAL || reduction->recipe->extent > longest)
        return false;
    if (input->buffer || input->links == FAR)
        return true;
    /* Serial loops do not nest, and of two nested reductions the outer has less to store. */
    struct survey survey;
    clt__find_sources(draft->graph, input, PATH_ELEMENTWISE, &survey);
    for (int i = 0; i < survey.source_count; i++)
        if (value_is(survey.sources[i].value, TRAIT_REDUCES) && survey.sources[i].value->size >= input->size)
            return false;
    return true;
}

enum placement clt__place_reduction(const struct draft *draft, const struct term *term,
                                    struct value *reduction)
{
    const struct access *access = &term->access;
    int64_t extent = reduction->recipe->extent, repeats = clt__repeats(draft, access, ROLE_OUTER);
    if (draft->product || term->branch.side || clt__moves_on(draft, access, ROLE_SERIAL) ||
        draft->axis_count >= MAX_AXES - 8)
        return PLACE_NOWHERE;
    if (!draft->has_rows) {
        if (repeats == 1)
            return PLACE_NEW_ROWS;
        if (repeats == extent && suits_passes(draft, reduction))
            return PLACE_BROADCAST_ROWS;
    } else if ((repeats == 1 || is_brief(draft)) && extent == clt__role_size(draft, ROLE_ROW) &&
               !clt__moves_on(draft, access, ROLE_ROW)) {
        if (term->reduction == NO_TERM || suits_passes(draft, reduction))
            return PLACE_SAME_ROWS;
    }
    bool repeated = clt__evaluations(draft, term) > SERIAL_REPEATS * (double)reduction->size;
    return !repeated && fits_serial_loop(draft, reduction) ? PLACE_SERIAL : PLACE_NOWHERE;
}

bool clt__takes_epilogue(const struct draft *draft, const struct term *term, const struct value *routine)
{
    if (draft->root_count == 1 && draft->roots[0] == routine)
        return true;
    if (!routine->recipe->call->routine->takes_epilogue || !draft->target->fusion || draft->product ||
        draft->has_rows || draft->serial_count || draft->root_count == 0 || term->next != NO_TERM ||
        term->branch.side || term->access.offset != 0 || routine->computed)
        return false;
    return clt__covers_in_order(draft->axis_count, draft->sizes, term->access.strides, routine);
}

/* Which way the neighbours in memory of a reduction's large loads lie. */
enum grain {
    GRAIN_ALONG_ROWS = 1,
    GRAIN_ACROSS_ROWS = 2,
    GRAIN_KNOWN = 4
};

static unsigned grain_of_load(const struct draft *draft, const struct term *term)
{
    const int64_t *strides = term->access.strides;
    if (!clt__moves_on(draft, &term->access, ROLE_OUTER) || !clt__moves_on(draft, &term->access, ROLE_ROW) ||
        clt__memory_time(draft->target, (double)value_bytes(term->value)) < clt__kernel_time(draft->target))
        return 0;
    int fastest = 0;
    for (int axis = 1; axis < draft->axis_count; axis++)
        if ((uint64_t)magnitude(strides[axis]) - 1 < (uint64_t)magnitude(strides[fastest]) - 1)
            fastest = axis;
    return draft->roles[fastest] == ROLE_OUTER ? GRAIN_ACROSS_ROWS : GRAIN_ALONG_ROWS;
}

static unsigned grain_of(const struct draft *draft, int t, uint8_t *grains)
{
    const struct term *term = &draft->terms[t];
    if (!grains[t]) {
        grains[t] = (uint8_t)(GRAIN_KNOWN | (term->op == NODE_LOAD ? grain_of_load(draft, term) : 0));
        for (int i = 0; i < term->input_count; i++)
            grains[t] |= (uint8_t)grain_of(draft, term->inputs[i], grains);
    }
    return grains[t] & ~(unsigned)GRAIN_KNOWN;
}

/* A kernel's vectors lie one way, so the other reductions would use one element of each cache line. The
 * newest decides, since it may be the newest root. */
void clt__part_crossed_reductions(struct draft *draft)
{
    uint8_t grains[MAX_NODES] = {0};
    unsigned kept = 0;
    for (int at = 0; at < draft->fusion_count && draft->need_count < MAX_BUFFERS; at++) {
        struct value *value = draft->fusions[at].value;
        if (!value_is(value, TRAIT_REDUCES) || draft->terms[value->newest_term].serial)
            continue;
        unsigned grain = grain_of(draft, value->newest_term, grains);
        if (kept && grain && !(grain & kept))
            clt__add_need(draft, value,
                          "it goes through memory in another direction than a reduction beside it");
        kept = kept ? kept : grain;
    }
}
