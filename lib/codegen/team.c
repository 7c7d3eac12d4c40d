/* Joining the accumulators of the work-items that share a row. */
#include "codegen/emitter.h"

static bool uses_warps(const struct emitter *e)
{
    return joins_in_warps(e->description, &e->library->device);
}

/* How far apart in the group a team's members are. */
static int pitch(const struct description *description)
{
    return description->lanes_on_rows ? 1 : description->group / description->team;
}

void clt__emit_team_arrays(struct emitter *e)
{
    const struct description *description = e->description;
    if (description->team <= (uses_warps(e) ? WARP : 1))
        return;
    int length = description->group / (uses_warps(e) ? WARP : 1);
    for (int n = 0; n < description->node_count; n++) {
        if (!is_row_reduction(node_at(e, n)))
            continue;
        clt__line(e, "local %s shared_s%d[%d];", TYPE(e, clt__accumulator_dtype(e, n), width_of(e, n)), n,
                  length);
        if (has_index(e, n))
            clt__line(e, "local %s shared_y%d[%d];", TYPE(e, index_dtype(e), width_of(e, n)), n, length);
    }
}

static void share(struct emitter *e, int pass, const char *place)
{
    FOR_REDUCTIONS(e, n, pass) {
        clt__line(e, "shared_s%d[%s] = s%d;", n, place, n);
        if (has_index(e, n))
            clt__line(e, "shared_y%d[%s] = y%d;", n, place, n);
    }
}

static void take(struct emitter *e, int pass, const char *place)
{
    FOR_REDUCTIONS(e, n, pass) {
        clt__line(e, "s%d = shared_s%d[%s];", n, n, place);
        if (has_index(e, n))
            clt__line(e, "y%d = shared_y%d[%s];", n, n, place);
    }
}

static void join_in_warp(struct emitter *e, int pass, int members)
{
    clt__line(e, "#pragma unroll");
    clt__open(e, "for (int gap = %d; gap; gap /= 2)", members / 2);
    FOR_REDUCTIONS(e, n, pass) {
        const char *value =
            clt__phrase(e, "%s(s%d, gap)", FUNCTION(e, "exchange", clt__accumulator_dtype(e, n), 1), n);
        const char *index = clt__phrase(e, "%s(y%d, gap)", FUNCTION(e, "exchange", index_dtype(e), 1), n);
        clt__emit_join(e, n, TOTALLED, value, index, false);
    }
    clt__close(e);
}

static void join_by_warps(struct emitter *e, int pass)
{
    int team = e->description->team, warps = team / WARP;
    join_in_warp(e, pass, warps ? WARP : team);
    if (warps < 2)
        return;
    clt__open(e, "if (id %% %d == 0)", WARP);
    share(e, pass, clt__phrase(e, "id / %d", WARP));
    clt__close(e);
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
    take(e, pass, clt__phrase(e, "id / %d * %d + id %% %d", team, warps, warps));
    join_in_warp(e, pass, warps);
}

static void join_by_tree(struct emitter *e, int pass)
{
    int distance = pitch(e->description);
    share(e, pass, "id");
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
    clt__open(e, "for (int gap = %d; gap; gap /= 2)", e->description->team / 2);
    clt__open(e, "if (member < gap)");
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_join(e, n, TOTALLED, clt__phrase(e, "shared_s%d[id + gap * %d]", n, distance),
                       clt__phrase(e, "shared_y%d[id + gap * %d]", n, distance), false);
    share(e, pass, "id");
    clt__close(e);
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
    clt__close(e);
    take(e, pass, clt__phrase(e, "id - member * %d", distance));
}

void clt__emit_team_join(struct emitter *e, int pass)
{
    if (e->description->team == 1)
        return;
    if (uses_warps(e))
        join_by_warps(e, pass);
    else
        join_by_tree(e, pass);
}
