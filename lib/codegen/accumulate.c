/* The accumulator of one reduction. */
#include "codegen/emitter.h"

int clt__accumulator_width(const struct emitter *e, int n)
{
    return node_at(e, n)->serial || !e->description->lanes_on_rows ? width_of(e, n) : e->width;
}

clt_dtype clt__accumulator_dtype(const struct emitter *e, int n)
{
    return (clt_dtype)node_at(e, node_at(e, n)->inputs[0])->dtype;
}

bool clt__carries(const struct emitter *e, int n)
{
    return sums_in_blocks(e->description, node_at(e, n));
}

void clt__emit_accumulator(struct emitter *e, int n)
{
    clt_dtype dtype = clt__accumulator_dtype(e, n);
    int width = clt__accumulator_width(e, n);
    clt__line(e, "%s a%d = %s;", TYPE(e, dtype, width), n,
              clt__literal(e, clt__identity((enum operation)node_at(e, n)->op, dtype), width));
    if (clt__carries(e, n))
        clt__line(e, "%s t%d = a%d;", TYPE(e, dtype, width), n, n);
    /* If nothing beats the identity, the first element equals it. */
    if (has_index(e, n))
        clt__line(e, "%s x%d = 0;", TYPE(e, index_dtype(e), width), n);
}

void clt__emit_join(struct emitter *e, int n, enum stage stage, const char *value, const char *index,
                    bool ordered)
{
    const struct node *node = node_at(e, n);
    clt_dtype dtype = clt__accumulator_dtype(e, n);
    int width = stage == RUNNING ? clt__accumulator_width(e, n) : width_of(e, n);
    char letter = stage == RUNNING ? 'a' : 's';
    const char *combine = clt__operations[clt__operations[node->op].combine].name;
    if (has_index(e, n))
        clt__line(e, "%s(&%c%d, &%c%d, %s, %s, %d, %d);", FUNCTION(e, "challenge", dtype, width), letter, n,
                  stage == RUNNING ? 'x' : 'y', n, value, index, node->op == OP_ARGMAX, ordered);
    else
        clt__line(e, "%c%d = %s(%c%d, %s);", letter, n, FUNCTION(e, combine, dtype, width), letter, n, value);
}

void clt__emit_carry(struct emitter *e, int n)
{
    if (clt__carries(e, n))
        clt__line(e, "%s(&t%d, &a%d);",
                  FUNCTION(e, "carry", node_at(e, n)->dtype, clt__accumulator_width(e, n)), n, n);
}

/* Variable `letter`n with each lane swapped for the one whose number differs by `gap`; lane 0 if that is 0.
 */
static const char *swizzled(struct emitter *e, char letter, int n, clt_dtype dtype, int gap)
{
    if (gap && e->library->device.oclgrind)
        return clt__phrase(e, "%s(%c%d, %d)", FUNCTION(e, "partners", dtype, e->width), letter, n, gap);
    char lanes[17] = "0";
    for (int lane = 0; gap && lane < e->width; lane++)
        lanes[lane] = "0123456789abcdef"[lane ^ gap];
    if (!has_kind(dtype, KIND_COMPLEX))
        return clt__phrase(e, "%c%d.s%s", letter, n, lanes);
    return clt__phrase(e, "(%s){%c%d.re.s%s, %c%d.im.s%s}", TYPE(e, dtype, gap ? e->width : 1), letter, n,
                       lanes, letter, n, lanes);
}

void clt__emit_total(struct emitter *e, int n)
{
    clt_dtype dtype = clt__accumulator_dtype(e, n), index = index_dtype(e);
    int width = clt__accumulator_width(e, n);
    bool folds = width != width_of(e, n);
    if (clt__carries(e, n))
        clt__emit_join(e, n, RUNNING, clt__phrase(e, "t%d", n), "", true);
    for (int gap = width / 2; folds && gap; gap /= 2)
        clt__emit_join(e, n, RUNNING, swizzled(e, 'a', n, dtype, gap), swizzled(e, 'x', n, index, gap),
                       false);
    clt__line(e, "%s s%d = %s;", TYPE(e, dtype, width_of(e, n)), n,
              (folds ? swizzled(e, 'a', n, dtype, 0) : clt__phrase(e, "a%d", n)));
    if (has_index(e, n))
        clt__line(e, "%s y%d = x%d%s;", TYPE(e, index, width_of(e, n)), n, n, folds ? ".s0" : "");
}

void clt__emit_result(struct emitter *e, int n)
{
    struct name type = clt__library_type(e->library, (clt_dtype)node_at(e, n)->dtype, width_of(e, n));
    if (has_index(e, n))
        clt__line(e, "const %s v%d = convert_%s(y%d);", type.text, n, type.text, n);
    else
        clt__line(e, "const %s v%d = s%d;", type.text, n, n);
    e->facts[n].depth = (int16_t)e->depth;
}
