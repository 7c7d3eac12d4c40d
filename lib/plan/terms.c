/* Adding terms to a draft, and turning a term that loads its value into one that computes it. */
#include "base/numbers.h"
#include "plan/draft.h"

/* The side of a term that is wanted everywhere, and yet is out of range: a guard above it has been stored. */
#define OUT_OF_RANGE (-1)

double clt__footprint(const struct value *value)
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
    term->next = term->reduction = NO_TERM;
    term->branch = EVERYWHERE;
    term->access.offset = access->offset;
    for (int axis = 0; axis < draft->axis_count; axis++)
        term->access.strides[axis] = access->strides[axis];
    return draft->term_count++;
}

struct term *clt__add_store(struct draft *draft, struct value *value, const struct access *access)
{
    draft->buffer_count++;
    draft->bytes += (double)value_bytes(value);
    draft->stores[draft->store_count] = add_term(draft, value, NODE_STORE, access);
    return &draft->terms[draft->stores[draft->store_count++]];
}

void clt__add_need(struct draft *draft, struct value *value, const char *reason)
{
    value = leader_of(value);
    for (int i = 0; i < draft->need_count; i++)
        if (draft->needs[i].value == value)
            return;
    if (value->buffer)
        return;
    draft->needs[draft->need_count++] = (struct need){value, reason};
    double bytes = value->holders ? 0 : (double)value_bytes(value);
    draft->need_bytes += bytes;
    draft->largest_need = bytes > draft->largest_need ? bytes : draft->largest_need;
}

/* As much as the program's own arrays is no sign of a backlog: one turn of a loop may read them all. Orphans
 * draw on the same allowance. */
bool clt__has_many_needs(const struct draft *draft, int spared)
{
    const struct graph *graph = draft->graph;
    double orphans = (double)(graph->orphan_bytes - graph->excused_bytes);
    double bytes = draft->need_bytes - spared * draft->largest_need;
    return bytes > (double)draft->target->memory_limit / 4 ||
           (bytes > SMALL_BYTES && bytes >= LAGGING_ARRAYS * draft->largest_need &&
            bytes + orphans > graph->held_bytes);
}

bool clt__list_needs(const struct draft *draft, struct value_list *groups, struct error *error)
{
    bool sound = !draft->need_count || list_push(groups, NULL, error);
    for (int i = 0; sound && i < draft->need_count; i++) {
        draft->needs[i].value->reason = draft->needs[i].reason;
        sound = list_push(groups, draft->needs[i].value, error);
    }
    return sound;
}

static void meet(struct draft *draft, struct value *value, bool loaded)
{
    value->visit = draft->visit;
    value->newest_term = NO_TERM;
    value->fusion = NOT_FUSED;
    draft->buffer_count += loaded;
    draft->bytes += clt__footprint(value);
    if (loaded && !value->buffer)
        draft->open[draft->open_count++] = (struct fusion){.value = value, .opener = NOT_FUSED};
}

static void join_branches(struct branch *branch, struct branch other)
{
    branch->several |= other.several || branch->side != other.side;
    if (branch->side != other.side)
        branch->share = branch->share + other.share < 1 ? branch->share + other.share : 1;
    branch->side = branch->side ? branch->side : other.side;
}

int clt__use_value(struct draft *draft, struct value *value, const struct access *access,
                   struct branch branch)
{
    int op = value->buffer || value->recipe->input_count ? NODE_LOAD : (int)value->recipe->op;
    if (value->visit != draft->visit)
        meet(draft, value, op == NODE_LOAD);
    if (draft->has_guards && !branch.side && clt__is_out_of_range(draft, access, value))
        branch.side = OUT_OF_RANGE;
    for (int t = value->newest_term; t != NO_TERM; t = draft->terms[t].next) {
        struct term *term = &draft->terms[t];
        if (term->op == op && (op == OP_CONSTANT || clt__same_access(draft, &term->access, access))) {
            join_branches(&term->branch, branch);
            return t;
        }
    }
    int index = add_term(draft, value, op, access);
    draft->terms[index].branch = branch;
    draft->terms[index].next = value->newest_term;
    value->newest_term = index;
    draft->code += value->buffer ? LOAD_COST : 0;
    return index;
}

/* Gives the reduction its axes, and turns `domain` from an index into its results into one into its input. */
static bool open_reduction(struct draft *draft, struct term *term, struct access *domain)
{
    enum placement placement = clt__place_reduction(draft, term, term->value);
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
    draft->feeds_back |= placement == PLACE_BROADCAST_ROWS || term->reduction != NO_TERM;
    int64_t stride = 1;
    for (int axis = draft->axis_count - 1; axis >= 0; axis--) {
        if (draft->roles[axis] == ROLE_ROW) {
            domain->strides[axis] = stride;
            stride *= draft->sizes[axis];
        }
    }
    return true;
}

static void add_input(struct draft *draft, int index, int which, const struct access *access,
                      struct branch branch)
{
    struct term *term = &draft->terms[index];
    int input = clt__use_value(draft, term->value->recipe->inputs[which].value, access, branch);
    if (draft->terms[input].reduction == NO_TERM)
        draft->terms[input].reduction =
            has_trait(term->op, TRAIT_REDUCES) && !term->serial ? index : term->reduction;
    term->inputs[term->input_count++] = input;
}

/* A guard that takes one side at every point, as most do under a stencil, is only a copy of that side. */
static void add_sides(struct draft *draft, int index, const struct access *inputs)
{
    struct term *term = &draft->terms[index];
    struct span positions = clt__access_span(draft, &inputs[2]);
    draft->has_guards = true;
    if (positions.last < 0 || positions.first >= 0) {
        term->op = OP_CAST;
        add_input(draft, index, positions.first >= 0, &inputs[positions.first >= 0], term->branch);
        return;
    }
    term->access = inputs[2];
    draft->code += BRANCH_CODE;
    float before = (float)-positions.first / ((float)positions.last - (float)positions.first + 1);
    for (int side = 0; side < 2; side++)
        add_input(draft, index, side, &inputs[side],
                  (struct branch){2 * index + side + 1, term->branch.several,
                                  term->branch.share * (side ? 1 - before : before)});
}

const char *clt__fuse_term(struct draft *draft, int index)
{
    struct term *term = &draft->terms[index];
    struct value *value = term->value;
    const struct recipe *recipe = value->recipe;
    struct access domain, inputs[MAX_ARITY];
    domain.offset = term->access.offset;
    for (int axis = 0; axis < draft->axis_count; axis++)
        domain.strides[axis] = term->access.strides[axis];
    if (value_is(value, TRAIT_REDUCES) && !open_reduction(draft, term, &domain))
        return "it reduces other axes than its reader";
    if (!clt__access_inputs(draft, recipe, &domain, inputs))
        return "it is read in a shape that its inputs' strides cannot follow";

    term->op = (int)recipe->op;
    term->memory = NULL;
    draft->cost += cost_of(recipe);
    draft->code += clt__code_of(value) + (value_is(value, TRAIT_REDUCES) ? REDUCTION_CODE : 0);
    draft->has_checks |= value_is(value, TRAIT_CHECKS);
    if (value_is(value, TRAIT_GUARDS)) {
        add_sides(draft, index, inputs);
        return NULL;
    }
    draft->guarded_code += term->branch.side ? clt__code_of(value) : 0;
    bool gathers = value_is(value, TRAIT_GATHERS);
    if (gathers) {
        term->memory = recipe->inputs[0].value;
        term->access = inputs[0];
        draft->buffer_count++;
        draft->bytes += clt__footprint(term->memory);
        clt__add_need(draft, term->memory, "it is indexed by a tensor");
    }
    for (int i = gathers; i < recipe->input_count; i++)
        add_input(draft, index, i, &inputs[i], term->branch);
    return NULL;
}
