/* Guards: a value that is one input where its position is negative, and the other elsewhere.
 *
 * Most vectors lie wholly on one side, and compute only that. One that lies across the boundary computes
 * both, in all of its lanes, and then chooses lane by lane. `pn` is the position; `beforen` and `aftern` tell
 * whether any lane is on that side. No vector lies across an aligned boundary. */
#include "codegen/emitter.h"

static void emit_sides(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    const char *position = clt__start_of(e, node);
    if (node->layout == LAYOUT_STRIDED) {
        struct name lanes = clt__library_type(e->library, index_dtype(e), e->width);
        struct name any = clt__library_function(e->library, "any_lane", index_dtype(e), e->width);
        clt__line(e, "const %s p%d = %s;", lanes.text, n, position);
        clt__line(e, "const bool before%d = %s(p%d < 0), after%d = %s(p%d >= 0);", n, any.text, n, n,
                  any.text, n);
        return;
    }
    clt__line(e, "const INDEX p%d = %s;", n, position);
    clt__line(e, "const bool before%d = p%d < 0, after%d = p%d%s >= 0;", n, n, n, n,
              node->layout == LAYOUT_CONTIGUOUS ? " + count - 1" : "");
}

/* Whether it is one load that needs no branch, padded with `fill` by guards that choose whole vectors. */
static bool is_padded_load(const struct emitter *e, int n, int fill)
{
    const struct node *node = node_at(e, n);
    if (node->op == NODE_LOAD)
        return node->whole;
    return has_trait(node->op, TRAIT_GUARDS) &&
           (node->layout == LAYOUT_UNIFORM || node->layout == LAYOUT_ALIGNED || e->width == 1) &&
           (node->inputs[0] == fill || node->inputs[1] == fill) &&
           is_padded_load(e, node->inputs[node->inputs[0] == fill], fill);
}

/* A GPU starts no load beyond a branch, so the taps of a padded window would each wait for the one before. */
static void emit_padded_load(struct emitter *e, int n, int fill)
{
    int width = width_of(e, n), inner = n;
    const char *is_fill = "false";
    while (node_at(e, inner)->op != NODE_LOAD) {
        const struct node *guard = node_at(e, inner);
        bool fills_before = guard->inputs[0] == fill;
        is_fill =
            clt__phrase(e, "%s | (%s %s 0)", is_fill, clt__start_of(e, guard), fills_before ? "<" : ">=");
        inner = guard->inputs[fills_before];
    }
    clt__need(e, fill);
    clt__need(e, inner);
    clt__line(e, "const %s v%d = %s ? %s : %s;", TYPE(e, node_at(e, n)->dtype, width), n, is_fill,
              clt__operand(e, fill, width), clt__operand(e, inner, width));
    e->facts[n].depth = (int16_t)e->depth;
}

void clt__emit_guard(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n), fill = node->inputs[node_at(e, node->inputs[0])->op != OP_CONSTANT];
    if (node_at(e, fill)->op == OP_CONSTANT && is_padded_load(e, n, fill)) {
        emit_padded_load(e, n, fill);
        return;
    }
    emit_sides(e, n);
    clt__line(e, "%s v%d = %s;", TYPE(e, node->dtype, width), n,
              clt__literal(e, scalar_of((clt_dtype)node->dtype, 0), width));
    clt__open(e, "if (before%d)", n);
    clt__need(e, node->inputs[0]);
    clt__line(e, "v%d = %s;", n, clt__operand(e, node->inputs[0], width));
    clt__close(e);
    clt__open(e, "if (after%d)", n);
    clt__need(e, node->inputs[1]);
    const char *after = clt__operand(e, node->inputs[1], width);
    if (node->layout == LAYOUT_UNIFORM || node->layout == LAYOUT_ALIGNED || width == 1)
        clt__line(e, "v%d = %s;", n, after);
    else
        clt__line(e, "v%d = before%d ? %s(convert_uchar%d(p%d%s < 0) & (uchar)1, v%d, %s) : %s;", n, n,
                  FUNCTION(e, "where", node->dtype, width), width, n,
                  node->layout == LAYOUT_STRIDED ? "" : " + lanes", n, after, after);
    clt__close(e);
    e->facts[n].depth = (int16_t)e->depth;
}
