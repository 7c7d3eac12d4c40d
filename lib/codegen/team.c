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

static const char *exchanged(struct emitter *e, char variable, int n, const char *gap)
{
    clt_dtype dtype = variable == 's' ? clt__accumulator_dtype(e, n) : index_dtype(e);
    return clt__phrase(e, "%s(%c%d, %s)", FUNCTION(e, "exchange", dtype, 1), variable, n, gap);
}

static void join_by_exchanges(struct emitter *e, int pass, const char *first_gap)
{
    clt__open(e, "for (int gap = %s; gap; gap /= 2)", first_gap);
    FOR_REDUCTIONS(e, n, pass) {
        const char *value = exchanged(e, 's', n, "gap");
        clt__emit_join(e, n, TOTALLED, value, exchanged(e, 'y', n, "gap"), false);
    }
    clt__close(e);
}

static void join_in_warp(struct emitter *e, int pass, int members)
{
    clt__line(e, "#pragma unroll");
    join_by_exchanges(e, pass, clt__phrase(e, "%d", members / 2));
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

/* One level of the tree, in which the first `gap` members take in the next. */
static void fold(struct emitter *e, int pass)
{
    int distance = pitch(e->description);
    clt__open(e, "if (member < gap)");
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_join(e, n, TOTALLED, clt__phrase(e, "shared_s%d[id + gap * %d]", n, distance),
                       clt__phrase(e, "shared_y%d[id + gap * %d]", n, distance), false);
    share(e, pass, "id");
    clt__close(e);
}

static void join_by_tree(struct emitter *e, int pass)
{
    share(e, pass, "id");
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
    clt__open(e, "for (int gap = %d; gap; gap /= 2)", e->description->team / 2);
    fold(e, pass);
    clt__line(e, "barrier(CLK_LOCAL_MEM_FENCE);");
    clt__close(e);
    take(e, pass, clt__phrase(e, "id - member * %d", pitch(e->description)));
}

/* The same tree, so the same bits. Its levels within a subgroup hold up no other, and exchange registers if
 * they can. Each member then has its operands in another order, so all take the result of the first. */
static void join_in_subgroups(struct emitter *e, int pass)
{
    int team = e->description->team;
    if (clt__library_claim(e->library, &(struct name){"subgroups"}))
        clt__library_file(e->library, "group/subgroups.cl", CLT_U32, 1);
    const char *near = clt__phrase(e, "NEIGHBOURS(%d)", team), *place = clt__phrase(e, "member %% %s", near);
    clt__open(e, "if (%s < %d)", near, team);
    share(e, pass, "id");
    clt__line(e, "sync_among(%d);", team);
    clt__open(e, "for (int gap = %d; gap >= %s; gap /= 2)", team / 2, near);
    fold(e, pass);
    clt__line(e, "sync_among(gap > %s ? gap : %d);", near, team);
    clt__close(e);
    take(e, pass, clt__phrase(e, "id - member + %s", place));
    clt__close(e);
    join_by_exchanges(e, pass, clt__phrase(e, "%s / 2", near));
    FOR_REDUCTIONS(e, n, pass) {
        clt__line(e, "s%d = %s;", n, exchanged(e, 's', n, place));
        if (has_index(e, n))
            clt__line(e, "y%d = %s;", n, exchanged(e, 'y', n, place));
    }
}

void clt__emit_team_join(struct emitter *e, int pass)
{
    if (e->description->team == 1)
        return;
    if (uses_warps(e))
        join_by_warps(e, pass);
    else if (e->library->device.subgroups && e->description->lanes_on_rows)
        join_in_subgroups(e, pass);
    else
        join_by_tree(e, pass);
}
