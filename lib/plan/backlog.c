/* Cutting a pending graph that grows without being evaluated.
 *
 * The value that happens to be the deepest is in the middle of some statement. So it is not stored itself:
 * the cut goes where an evaluation of it would have one, and the loop needs no program that it would not
 * have. */
#include "plan/backlog.h"

#include "graph/cone.h"

#define MOST_VARIABLES 8

/* Makes the estimates of all that is pending behind `top` exact. */
static bool measure(struct graph *graph, struct value *top, struct error *error)
{
    struct value_list cone = {0};
    bool sound = list_push(&cone, top, error) && clt__add_cone(graph, &cone, false, error);
    for (size_t i = cone.count; sound && i--;)
        clt__value_estimate(cone.at[i]);
    free(cone.at);
    return sound;
}

/* Drafts the loop's other variables along with `top`: the few latest values that are made from its turns,
 * such as a count of the turns that each element has taken. They then need no kernels of their own. */
static bool add_other_variables(struct draft *draft, struct value *top, struct origin origin,
                                struct error *error)
{
    struct value_list reached = {0};
    bool sound = true;
    clt__find_survivors(draft, NULL);
    for (int at = 1; sound && at < draft->fusion_count; at++)
        if (has_outer_readers(&draft->fusions[at]))
            sound = list_push(&reached, draft->fusions[at].value, error);
    sound = sound && clt__add_readers(draft->graph, &reached, NULL, 2 * (size_t)MAX_NODES, error);
    struct value *roots[MOST_VARIABLES + 1] = {top};
    int count = 1;
    for (size_t i = 0; sound && i < reached.count && count <= MOST_VARIABLES; i++) {
        struct value *value = reached.at[i];
        if (value != top && !value->readers && value->size == top->size && comes_from(value, origin) &&
            value_is(value, TRAIT_ELEMENTWISE))
            roots[count++] = value;
    }
    if (count > 1 && count <= MOST_VARIABLES && 2 * count + MAX_ARITY <= most_buffers(draft->target))
        clt__draft_values(draft, count, roots);
    free(reached.at);
    return sound;
}

/* The need that most of the backlog is behind, or NULL if most of it would be fused. */
static struct value *deep_need(const struct draft *draft, const struct value *root)
{
    struct value *deepest = NULL;
    for (int i = 0; i < draft->need_count; i++)
        if (!deepest || draft->needs[i].value->depth > deepest->depth)
            deepest = draft->needs[i].value;
    return deepest && !draft->full && 2 * deepest->depth >= root->depth ? deepest : NULL;
}

bool clt__cut_backlog(struct draft *draft, struct value *top, struct origin origin, struct value_list *groups,
                      struct error *error)
{
    if (!measure(draft->graph, top, error))
        return false;
    if (!may_need_cut(top))
        return true;
    /* The first needs may be only some of the loop's variables. Theirs in turn are all of them. */
    struct value *root = top;
    for (int level = 0;; level++) {
        clt__draft_group(draft, 1, &root);

        struct value *need = deep_need(draft, root);
        if (!need)
            break;
        /* What a routine reads is best left to the walk, which may give it a copy. */
        if (level >= 1 && !(draft->product && is_inflated(need)))
            return clt__list_needs(draft, groups, error);
        root = need;
    }
    size_t before = groups->count;
    if (draft->root_count && !add_other_variables(draft, root, origin, error))
        return false;
    return clt__cut_draft(draft, CUT_BACKLOG, groups, error) &&
           (groups->count > before || clt__list_needs(draft, groups, error));
}
