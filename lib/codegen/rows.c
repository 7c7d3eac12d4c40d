/* Kernels with reductions: passes along each item's row, shared by a team and perhaps cut into parts. */
#include "codegen/kept.h"

#define READ_AHEAD_BYTES 1536

static void emit_item_coordinates(struct emitter *e)
{
    clt__emit_coordinates(e, 0, e->description->outer_rank, "item", !e->description->lanes_on_rows);
}

static void hoist_pass(struct emitter *e, int pass)
{
    for (int n = 0; n < e->description->node_count; n++)
        for (int i = 0; is_sink(e, n, pass) && i < node_at(e, n)->input_count; i++)
            clt__hoist(e, node_at(e, n)->inputs[i], 0);
}

/* The row-major position in the row of each lane. */
static const char *position(struct emitter *e, int width)
{
    const struct description *description = e->description;
    if (!description->lanes_on_rows || width == 1)
        return clt__splat(e, index_dtype(e), width, "step");
    if (description->flat || description->row_rank == 1)
        return "first + lanes";
    return clt__phrase(e, "r%d * N(%d) + first + lanes", lane_axis(description), NUMBER_LENGTH);
}

static void emit_accumulation(struct emitter *e, int n, bool ordered)
{
    const struct node *node = node_at(e, n);
    clt_dtype dtype = clt__accumulator_dtype(e, n);
    int width = clt__accumulator_width(e, n);
    const char *value = clt__operand(e, node->inputs[0], width);
    /* Lanes that repeat the last one change no maximum, but they would change a sum. */
    if (e->description->lanes_on_rows && is_ragged(e) && (node->op == OP_SUM || node->op == OP_PROD))
        value =
            clt__phrase(e, "count == %d ? %s : %s(convert_uchar%d(lane_numbers < count) & (uchar)1, %s, %s)",
                        e->width, value, FUNCTION(e, "where", dtype, e->width), e->width, value,
                        clt__literal(e, clt__identity((enum operation)node->op, dtype), e->width));
    clt__emit_join(e, n, RUNNING, value, position(e, width), ordered);
}

/* A core that works along one row has too few reads under way to keep its memory busy. */
static void emit_read_ahead(struct emitter *e)
{
    for (int n = 0; n < e->description->node_count; n++) {
        const struct node *node = node_at(e, n);
        if (node->op == NODE_LOAD && node->layout == LAYOUT_CONTIGUOUS && !e->facts[n].serial)
            clt__line(e, "READ_SOON((global const char *)b%d + (long)(%s + first) * %d + %d);", node->buffer,
                      clt__address(e, node, UINT64_MAX), clt__dtypes[node->dtype].size, READ_AHEAD_BYTES);
    }
}

/* If `ordered`, the step comes after all that this work-item has taken. */
static void emit_step(struct emitter *e, int pass, bool ordered)
{
    const struct description *description = e->description;
    int first = description->outer_rank;
    clt__emit_coordinates(e, first, first + description->row_rank, "step", description->lanes_on_rows);
    if (pass == 0 && !description->gpu && description->lanes_on_rows && !description->strip)
        emit_read_ahead(e);
    if (pass == e->pass_count)
        clt__emit_stores(e, true);
    FOR_REDUCTIONS(e, n, pass)
        clt__need(e, node_at(e, n)->inputs[0]);
    FOR_REDUCTIONS(e, n, pass)
        emit_accumulation(e, n, ordered);
    for (int n = 0; n < description->node_count; n++)
        e->facts[n].in_array |= e->facts[n].kept && e->facts[n].depth;
}

/* Wide vectors of narrow elements fill the registers, so a reduction down such columns has few work-items at
 * a time, and each needs more loads under way. */
static int unrolling(const struct description *description)
{
    if (description->serial_count)
        return 1;
    return !description->lanes_on_rows && !description->ragged && description->width >= 8 ? 8 : 4;
}

/* The steps of one block, and the carries after them. */
static void emit_block(struct emitter *e, int pass, int block, const char *end)
{
    const struct description *description = e->description;
    clt__line(e, "const INDEX stop = min(%s, block + %d);", end, block * description->team);
    if (description->gpu)
        clt__line(e, "#pragma unroll %d", unrolling(description));
    clt__open(e, "for (INDEX step = block; step < stop; step += %d)", description->team);
    if (description->step_bound)
        clt__line(e, "const INDEX slot = step;");
    emit_step(e, pass, true);
    clt__close(e);
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_carry(e, n);
}

static void emit_loop(struct emitter *e, int pass, const char *begin, const char *end)
{
    clt__open(e, "for (INDEX block = %s + member; block < %s; block += %d)", begin, end,
              ROW_BLOCK * e->description->team);
    emit_block(e, pass, ROW_BLOCK, end);
    clt__close(e);
}

/* A branch in the loop would keep a GPU from starting several loads at once. So the vectors that may be
 * short, the last one or under a pacer the first and the last two, come afterwards. */
static void emit_peeled_loop(struct emitter *e, int pass)
{
    int head = head_steps(e->description), tail = head + 1;
    e->interior = true;
    emit_loop(e, pass, clt__phrase(e, "max(begin, (INDEX)%d)", head),
              clt__phrase(e, "min(end, N(%d) - %d)", NUMBER_STEPS, tail));
    e->interior = false;
    clt__open(e, "for (int edge = member; edge < %d && begin == 0; edge += %d)", head + tail,
              e->description->team);
    clt__line(e, "const INDEX step = edge < %d ? 0 : N(%d) - %d + edge;", head, NUMBER_STEPS, head + tail);
    emit_step(e, pass, false);
    clt__close(e);
}

/* The same for a CPU that goes over a row several times, and would test for its end in each step of each. */
static void emit_peeled_row(struct emitter *e, int pass)
{
    int count = e->description->node_count;
    bool filled[MAX_NODES];
    for (int n = 0; n < count; n++)
        filled[n] = e->facts[n].in_array;
    e->interior = true;
    emit_loop(e, pass, "begin", "end - 1");
    e->interior = false;

    /* The arrays that the loop fills still lack their last entry. */
    for (int n = 0; n < count; n++)
        e->facts[n].in_array = filled[n];
    clt__open(e, "%s", "");
    clt__line(e, "const INDEX step = end - 1, slot = step;");
    emit_step(e, pass, true);
    clt__close(e);
}

static void emit_slot(struct emitter *e, const void *pass, bool ordered)
{
    emit_step(e, *(const int *)pass, ordered);
}

static void emit_pass(struct emitter *e, int pass)
{
    const struct description *description = e->description;
    hoist_pass(e, pass);
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_accumulator(e, n);
    if (description->gpu && description->step_bound)
        clt__emit_slots(e, emit_slot, &pass);
    else if (edges_of(description) == EDGES_IN_TURN)
        emit_loop(e, pass, "begin", "end");
    else if (description->gpu)
        emit_peeled_loop(e, pass);
    else
        emit_peeled_row(e, pass);
}

/* Writes each reduction's result for this part, or joins that of part `part`. Each has an array of its own.
 */
static void emit_partials(struct emitter *e, bool writes)
{
    clt__line(e, "const long at = (long)part * N(%d) + item;", NUMBER_ITEMS);
    clt__line(e, "const long length = ((long)N(%d) * N(%d) + %d) & -%d;", NUMBER_PARTS, NUMBER_ITEMS,
              PARTIALS_ALIGNMENT - 1, PARTIALS_ALIGNMENT);
    int bytes = 0;
    FOR_REDUCTIONS(e, n, 0) {
        clt_dtype dtypes[2] = {clt__accumulator_dtype(e, n), index_dtype(e)};
        const char *places[2] = {"", ""};
        for (int i = 0; i <= has_index(e, n); i++) {
            places[i] = clt__phrase(e, "((global %s *)(partials + length * %d))[at]",
                                    TYPE(e, dtypes[i], width_of(e, n)), bytes);
            bytes += computed_size(dtypes[i]) * width_of(e, n);
            if (writes)
                clt__line(e, "%s = %c%d;", places[i], "sy"[i], n);
        }
        if (!writes)
            clt__emit_join(e, n, RUNNING, places[0], places[1], false);
    }
}

static void end_pass(struct emitter *e, int pass, bool partial)
{
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_total(e, n);
    clt__emit_team_join(e, pass);
    if (partial) {
        clt__open(e, "if (live && member == 0)");
        emit_partials(e, true);
        clt__close(e);
        return;
    }
    FOR_REDUCTIONS(e, n, pass)
        clt__emit_result(e, n);
}

static bool stores_on_rows(const struct emitter *e)
{
    /* The last node is a store, and a kernel's stores all have one shape. */
    return e->facts[e->description->node_count - 1].on_rows;
}

/* Opens the unit of work, and declares `part`, its steps [begin, end), and its number among the part's. */
static void open_part(struct emitter *e)
{
    if (e->description->split) {
        clt__open_units(e, clt__phrase(e, "N(%d) * N(%d)", NUMBER_UNITS, NUMBER_PARTS));
        clt__line(e, "const INDEX part = unit / N(%d), piece = unit - part * N(%d);", NUMBER_UNITS,
                  NUMBER_UNITS);
        clt__line(e, "const INDEX begin = part * N(%d), end = min(begin + N(%d), N(%d));", NUMBER_PART,
                  NUMBER_PART, NUMBER_STEPS);
    } else {
        clt__open_units(e, clt__phrase(e, "N(%d)", NUMBER_UNITS));
        clt__line(e, "const INDEX piece = unit, begin = 0, end = N(%d);", NUMBER_STEPS);
    }
}

/* Declares this work-item's `item`, and its place in the team. */
static void emit_seat(struct emitter *e, const char *piece)
{
    const struct description *description = e->description;
    int teams = description->group / description->team;
    if (description->team == 1) /* so that the compiler knows the steps to be those of the whole group */
        clt__line(e, "const int member = 0, seat = id;");
    else if (description->lanes_on_rows)
        clt__line(e, "const int member = id %% %d, seat = id / %d;", description->team, description->team);
    else
        clt__line(e, "const int member = id / %d, seat = id %% %d;", teams, teams);
    clt__line(e, "const bool live = %s * %d + seat < N(%d);", piece, teams, NUMBER_ITEMS);
    clt__line(e, "const INDEX item = min(%s * %d + seat, N(%d) - 1);", piece, teams, NUMBER_ITEMS);
    emit_item_coordinates(e);
}

static bool has_variable(const struct emitter *e, int n, char letter)
{
    return letter == 'a' || (letter == 't' ? clt__carries(e, n) : has_index(e, n));
}

enum strip_action {
    STRIP_DECLARE,
    STRIP_LOAD,
    STRIP_SAVE
};

static void emit_strip_variables(struct emitter *e, enum strip_action action)
{
    FOR_REDUCTIONS(e, n, 0) {
        for (const char *letter = "atx"; *letter; letter++) {
            if (!has_variable(e, n, *letter))
                continue;
            struct name type =
                clt__library_type(e->library, *letter == 'x' ? index_dtype(e) : clt__accumulator_dtype(e, n),
                                  clt__accumulator_width(e, n));
            if (action == STRIP_DECLARE)
                clt__line(e, "%s strip_%c%d[%d];", type.text, *letter, n, e->description->strip);
            else if (action == STRIP_LOAD)
                clt__line(e, "%s %c%d = strip_%c%d[place];", type.text, *letter, n, *letter, n);
            else
                clt__line(e, "strip_%c%d[place] = %c%d;", *letter, n, *letter, n);
        }
    }
}

static void open_places(struct emitter *e)
{
    clt__open(e, "for (int place = 0; place < places; place++)");
    if (e->description->lanes_on_rows)
        clt__line(e, "const INDEX item = piece + place * N(%d);", NUMBER_UNITS);
    else
        clt__line(e, "const INDEX item = piece * %d + place;", e->description->strip);
    emit_item_coordinates(e);
}

/* A CPU takes several items along their rows in turns, so that it reads a few long runs side by side. Columns
 * are neighbours. Rows lie as far apart as they can, so that each place's run goes on in the next strip. */
static void emit_strip(struct emitter *e)
{
    int strip = e->description->strip, turn = block_steps(e->description);
    clt__line(e, "const int member = 0, live = 1;");
    if (e->description->lanes_on_rows)
        clt__line(e, "const int places = (int)((N(%d) - 1 - piece) / N(%d)) + 1;", NUMBER_ITEMS,
                  NUMBER_UNITS);
    else
        clt__line(e, "const int places = (int)min((INDEX)%d, N(%d) - piece * %d);", strip, NUMBER_ITEMS,
                  strip);
    emit_strip_variables(e, STRIP_DECLARE);
    open_places(e);
    FOR_REDUCTIONS(e, n, 0)
        clt__emit_accumulator(e, n);
    emit_strip_variables(e, STRIP_SAVE);
    clt__close(e);

    clt__open(e, "for (INDEX block = begin; block < end; block += %d)", turn);
    open_places(e);
    hoist_pass(e, 0);
    emit_strip_variables(e, STRIP_LOAD);
    emit_block(e, 0, turn, "end");
    emit_strip_variables(e, STRIP_SAVE);
    clt__close(e);
    clt__close(e);

    open_places(e);
    emit_strip_variables(e, STRIP_LOAD);
    end_pass(e, 0, e->description->split);
    if (!e->description->split)
        clt__emit_stores(e, false);
    clt__close(e);
}

void clt__emit_rows(struct emitter *e)
{
    const struct description *description = e->description;
    clt__emit_team_arrays(e);
    open_part(e);
    if (description->strip) {
        emit_strip(e);
        clt__close(e);
        return;
    }
    emit_seat(e, "piece");
    if (description->step_bound)
        clt__keep_values(e);
    for (int pass = 0; pass < e->pass_count; pass++) {
        emit_pass(e, pass);
        end_pass(e, pass, description->split);
    }
    if (stores_on_rows(e))
        emit_pass(e, e->pass_count);
    else if (!description->split)
        clt__emit_stores(e, false);
    clt__close(e);
}

void clt__emit_finish(struct emitter *e)
{
    const struct description *description = e->description;
    /* The partial results of lanes along the row are single ones. */
    if (description->lanes_on_rows)
        e->width = 1;
    clt__emit_team_arrays(e);
    clt__open_units(e, clt__phrase(e, "N(%d)", NUMBER_ITEMS));
    emit_seat(e, "unit");
    FOR_REDUCTIONS(e, n, 0)
        clt__emit_accumulator(e, n);
    clt__open(e, "for (INDEX block = member; block < N(%d); block += %d)", NUMBER_PARTS,
              ROW_BLOCK * description->team);
    clt__line(e, "const INDEX stop = min(N(%d), block + %d);", NUMBER_PARTS, ROW_BLOCK * description->team);
    if (description->gpu)
        clt__line(e, "#pragma unroll 4");
    clt__open(e, "for (INDEX part = block; part < stop; part += %d)", description->team);
    emit_partials(e, false);
    clt__close(e);
    FOR_REDUCTIONS(e, n, 0)
        clt__emit_carry(e, n);
    clt__close(e);
    end_pass(e, 0, false);
    clt__emit_stores(e, false);
    clt__close(e);
}
