/* Choosing the values of a row that stay in private arrays, and loading them early. */
#include "codegen/kept.h"

#include <string.h>

#include "base/numbers.h"

#define MOST_EARLY_LOADS 2

/* Marks the values along the row that one pass computes and a later one needs, and declares their arrays.
 * Also those that are loaded `early`, before the first pass. */
static void choose_kept(struct emitter *e, bool *early)
{
    const struct description *description = e->description;
    bool computed[MAX_NODES] = {0};
    /* Where each step has branches, a GPU would wait for its loads before it started those of the next. */
    int early_room =
        description->gpu && description->ragged && description->lanes_on_rows ? MOST_EARLY_LOADS : 0;
    for (int pass = 0; pass <= e->pass_count; pass++) {
        bool wanted[MAX_NODES] = {0};
        for (int n = description->node_count - 1; n >= 0; n--) {
            const struct node *node = node_at(e, n);
            struct facts *facts = &e->facts[n];
            if (!is_sink(e, n, pass) && !(wanted[n] && facts->on_rows))
                continue;
            /* A CPU reads a row again from its cache as fast as from an array. */
            bool reloads = !description->gpu && node->op == NODE_LOAD && node->layout != LAYOUT_STRIDED;
            facts->kept |= computed[n] && !facts->serial && !reloads;
            computed[n] = true;
            if (pass == 0 && node->op == NODE_LOAD && !facts->serial && early_room-- > 0)
                early[n] = true;
            for (int i = 0; i < node->input_count && !facts->kept; i++)
                wanted[node->inputs[i]] = true;
        }
    }
    for (int n = 0; n < description->node_count; n++) {
        e->facts[n].kept |= early[n];
        if (e->facts[n].kept)
            clt__line(e, "%s k%d[%d];", TYPE(e, node_at(e, n)->dtype, width_of(e, n)), n,
                      description->step_bound);
    }
}

static void open_slots(struct emitter *e, int first, int end)
{
    clt__line(e, "#pragma unroll");
    clt__open(e, "for (int slot = %d; slot < %d; slot++)", first, end);
}

static void close_slots(struct emitter *e)
{
    clt__close(e);
    clt__close(e);
}

/* The last members take the edges in their last slot, so that all other slots have whole vectors. A GPU would
 * wait for the `loads` in each branch in turn. So there every slot first gets a whole vector, the row's last
 * if it has no other, and only the edges are loaded in a branch. */
static void emit_paced_slots(struct emitter *e, step_emitter *emit, const void *data, bool loads)
{
    int team = e->description->team, last = e->description->step_bound - 1,
        count = e->description->node_count;
    bool filled[MAX_NODES];
    for (int n = 0; n < count; n++)
        filled[n] = e->facts[n].in_array;
    e->interior = true;
    open_slots(e, 0, last + loads);
    clt__line(e, "const INDEX next = slot * %d + member + 1, step = min(next, end - %d);", team, PACED_EDGES);
    clt__open(e, "if (slot < %d || next == step)", loads ? last + 1 : (int)power_of_two_up(last + 1) / 2 - 1);
    emit(e, data, true);
    close_slots(e);
    e->interior = false;

    for (int n = 0; n < count; n++)
        e->facts[n].in_array = filled[n];
    open_slots(e, last, last + 1);
    clt__line(e, "const INDEX next = slot * %d + member + 1, edge = member - %d;", team, team - PACED_EDGES);
    clt__line(e, "const INDEX step = edge < 0 ? next : edge == 0 ? 0 : end - %d + edge;", PACED_EDGES);
    clt__open(e, "if (edge >= 0%s)", loads ? "" : clt__phrase(e, " || next <= end - %d", PACED_EDGES));
    emit(e, data, false);
    close_slots(e);
}

static void emit_slots(struct emitter *e, step_emitter *emit, const void *data, bool loads)
{
    const struct description *description = e->description;
    if (edges_of(description) == EDGES_IN_LAST_SLOT) {
        emit_paced_slots(e, emit, data, loads);
        return;
    }
    open_slots(e, 0, description->step_bound);
    clt__line(e, "const INDEX step = slot * %d + member;", description->team);
    /* The bound is at most the least power of two, so the first half of that many steps are all there. */
    clt__open(e, "if (slot < %d || step < end)", (int)power_of_two_up(description->step_bound) / 2);
    emit(e, data, true);
    close_slots(e);
}

void clt__emit_slots(struct emitter *e, step_emitter *emit, const void *data)
{
    emit_slots(e, emit, data, false);
}

static void emit_early_loads(struct emitter *e, const void *data, bool ordered)
{
    const struct description *description = e->description;
    const bool *early = data;
    int first = description->outer_rank;
    (void)ordered;
    clt__emit_coordinates(e, first, first + description->row_rank, "step", description->lanes_on_rows);
    for (int n = 0; n < description->node_count; n++) {
        if (early[n])
            clt__need(e, n);
        e->facts[n].in_array |= early[n];
    }
}

void clt__keep_values(struct emitter *e)
{
    bool early[MAX_NODES] = {0};
    choose_kept(e, early);
    if (memchr(early, true, sizeof early))
        emit_slots(e, emit_early_loads, early, true);
}
