/* Declaring nodes' values, each in the outermost block that can have it. */
#include "codegen/emitter.h"
#include "codegen/function.h"
#include "device/buffer.h"

/* Serial loops up to this bound are unrolled on a CPU; a GPU unrolls all that have one, for its registers. */
#define CPU_UNROLLED 8
#define MOST_HOISTED_ARRAYS 4

static const char *constant_part(struct emitter *e, clt_dtype dtype, int place)
{
    const char *type = clt__dtypes[dtype].computed_as;
    if (computed_size(dtype) == 8)
        return clt__phrase(e, "as_%s((uint2)(WORD(%d), WORD(%d)))", type, place, place + 1);
    return clt__phrase(e, computed_size(dtype) == 4 ? "as_%s(WORD(%d))" : "(%s)WORD(%d)", type, place);
}

static const char *constant(struct emitter *e, const struct node *node)
{
    clt_dtype part = clt__dtypes[node->dtype].real;
    if (part == node->dtype)
        return constant_part(e, part, node->place);
    return clt__phrase(e, "(%s){%s, %s}", TYPE(e, node->dtype, 1), constant_part(e, part, node->place),
                       constant_part(e, part, node->place + clt__dtypes[part].size / 4));
}

static const char *rounded(struct emitter *e, int n, const char *value)
{
    clt_dtype dtype = (clt_dtype)node_at(e, n)->dtype;
    return is_half(dtype) ? clt__phrase(e, "%s(%s)", FUNCTION(e, "narrow", dtype, width_of(e, n)), value)
                          : value;
}

static const char *cast(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    clt_dtype from = (clt_dtype)node_at(e, node->inputs[0])->dtype;

    return clt__phrase(e, "%s(v%d)",
                       clt__library_cast(e->library, from, (clt_dtype)node->dtype, width_of(e, n)).text,
                       node->inputs[0]);
}

static const char *call(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    const struct operation_info *info = &clt__operations[node->op];
    int width = width_of(e, n);
    int dtype =
        info->rule == RULE_BOOL || info->rule == RULE_REAL ? node_at(e, node->inputs[0])->dtype : node->dtype;
    const char *text =
        clt__phrase(e, "%s(",
                    node->function ? clt__library_custom(e->library, node->function, width).text
                                   : FUNCTION(e, info->name, dtype, width));
    for (int i = 0; i < node->input_count; i++)
        text = clt__phrase(e, "%s%s%s", text, i ? ", " : "", clt__operand(e, node->inputs[i], width));
    text = has_trait(node->op, TRAIT_CHECKS)
               ? clt__phrase(e, "%s, reports + %zu * report)", text, sizeof(struct fault) / sizeof(int64_t))
               : clt__phrase(e, "%s)", text);
    return info->cost ? rounded(e, n, text) : text;
}

static const char *expression(struct emitter *e, int n)
{
    const struct facts *facts = &e->facts[n];
    if (facts->in_array && facts->serial)
        return clt__phrase(e, "k%d[i%d]", n, serial_axis(e->description, facts->serial));
    if (facts->in_array)
        return clt__phrase(e, "k%d[slot]", n);
    switch (node_at(e, n)->op) {
    case OP_CONSTANT:
        return constant(e, node_at(e, n));
    case OP_IOTA:
        return clt__iota_lanes(e, n);
    case OP_CAST:
        return cast(e, n);
    case OP_ROUTINE:
        return rounded(e, n, "results");
    case OP_GATHER:
    case NODE_LOAD:
        return clt__load(e, n);
    default:
        return call(e, n);
    }
}

static void declare(struct emitter *e, int n)
{
    clt__line(e, "const %s v%d = %s;", TYPE(e, node_at(e, n)->dtype, width_of(e, n)), n, expression(e, n));
    e->facts[n].depth = (int16_t)e->depth;
}

static void open_serial_loop(struct emitter *e, int serial)
{
    const struct description *description = e->description;
    int axis = serial_axis(description, serial), bound = description->serial_bounds[serial - 1];
    if (!bound || (!description->gpu && bound > CPU_UNROLLED)) {
        clt__open(e, "for (INDEX i%d = 0; i%d < N(%d); i%d++)", axis, axis, axis_number(axis), axis);
        return;
    }
    clt__line(e, "#pragma unroll");
    if (description->serial_exact >> (serial - 1) & 1)
        clt__open(e, "for (INDEX i%d = 0; i%d < %d; i%d++)", axis, axis, bound, axis);
    else
        clt__open(e, "for (INDEX i%d = 0; i%d < %d; i%d++) if (i%d <= %d || i%d < N(%d))", axis, axis, bound,
                  axis, axis, bound / 2, axis, axis_number(axis));
}

static void end_serial_reduction(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int axis = serial_axis(e->description, node->serial), width = width_of(e, n);
    clt__emit_join(e, n, RUNNING, clt__phrase(e, "v%d", node->inputs[0]),
                   clt__splat(e, index_dtype(e), width, clt__phrase(e, "i%d", axis)), true);
    if (clt__carries(e, n)) {
        clt__open(e, "if (i%d %% %d == %d)", axis, SERIAL_BLOCK, SERIAL_BLOCK - 1);
        clt__emit_carry(e, n);
        clt__close(e);
    }
    clt__close(e);
    clt__emit_total(e, n);
    clt__emit_result(e, n);
}

void clt__need(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    struct facts *facts = &e->facts[n];
    if (facts->depth)
        return;
    if (facts->in_array) {
        declare(e, n);
        return;
    }
    if (node->serial) {
        clt__hoist(e, node->inputs[0], node->serial);
        clt__emit_accumulator(e, n);
        open_serial_loop(e, node->serial);
        clt__need(e, node->inputs[0]);
        end_serial_reduction(e, n);
    } else if (has_trait(node->op, TRAIT_GUARDS)) {
        clt__emit_guard(e, n);
    } else {
        for (int i = 0; i < node->input_count; i++)
            clt__need(e, node->inputs[i]);
        declare(e, n);
    }
    if (facts->kept)
        clt__line(e, "k%d[slot] = v%d;", n, n);
}

/* A value that changes in a serial loop but not along the row is computed once, into an array. */
static void hoist_array(struct emitter *e, int n)
{
    int serial = e->facts[n].serial;
    clt__hoist(e, n, serial);
    clt__line(e, "%s k%d[%d];", TYPE(e, node_at(e, n)->dtype, width_of(e, n)), n,
              e->description->serial_bounds[serial - 1]);
    open_serial_loop(e, serial);
    clt__need(e, n);
    clt__line(e, "k%d[i%d] = v%d;", n, serial_axis(e->description, serial), n);
    clt__close(e);
    e->facts[n].in_array = true;
    e->array_count++;
}

static void hoist(struct emitter *e, int n, int serial, int stamp)
{
    struct facts *facts = &e->facts[n];
    if (facts->stamp == stamp || facts->depth || (facts->in_array && (facts->serial || !serial)))
        return;
    facts->stamp = stamp;
    bool changes = serial ? facts->serial == serial : facts->on_rows;
    if (!changes && !facts->serial) {
        clt__need(e, n);
    } else if (!changes && !serial && e->description->serial_bounds[facts->serial - 1] &&
               e->array_count < MOST_HOISTED_ARRAYS) {
        hoist_array(e, n);
    } else {
        for (int i = 0; i < node_at(e, n)->input_count; i++)
            hoist(e, node_at(e, n)->inputs[i], serial, stamp);
    }
}

void clt__hoist(struct emitter *e, int n, int serial)
{
    hoist(e, n, serial, ++e->stamp);
}

void clt__emit_stores(struct emitter *e, bool on_rows)
{
    /* Idle work-items have come this far to reach the barriers. They must not load what a write in place
     * stores. */
    const struct description *description = e->description;
    bool only_some = description->form == FORM_ROWS && description->gpu;
    if (only_some)
        clt__open(e, "if (live%s)", on_rows ? "" : " && member == 0");
    for (int n = 0; n < description->node_count; n++)
        if (node_at(e, n)->op == NODE_STORE && e->facts[n].on_rows == on_rows)
            for (int i = 0; i < node_at(e, n)->input_count; i++)
                clt__need(e, node_at(e, n)->inputs[i]);
    for (int n = 0; n < description->node_count; n++)
        if (node_at(e, n)->op == NODE_STORE && e->facts[n].on_rows == on_rows)
            clt__emit_store(e, n);
    if (only_some)
        clt__close(e);
}
