/* Coordinates, addresses, loads and stores. */
#include <string.h>

#include "codegen/emitter.h"

#define ALL_AXES UINT64_MAX

void clt__emit_lanes(struct emitter *e)
{
    static const char lane_numbers[] = "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15";
    int length = e->width == 16 ? (int)strlen(lane_numbers) : 3 * e->width - 2;
    struct name type = clt__library_type(e->library, index_dtype(e), e->width);
    clt__line(e, "const %s lane_numbers = (%s)(%.*s);", type.text, type.text, length, lane_numbers);
    if (is_ragged(e)) {
        if (e->description->pacer)
            clt__line(e, "const int count = (int)(limit - first);");
        else
            clt__line(e, "const int count = (int)min((INDEX)%d, N(%d) - first);", e->width, NUMBER_LENGTH);
        clt__line(e, "const %s lanes = min(lane_numbers, (%s)(count - 1));", type.text, type.text);
    } else {
        clt__line(e, "const int count = %d;", e->width);
        clt__line(e, "const %s lanes = lane_numbers;", type.text);
    }
}

/* Declares the coordinates on [first, end) by dividing. `ra` is what is left for the axes before a. */
static void emit_divisions(struct emitter *e, int first, int end, const char *index, int width,
                           const char *last_name)
{
    struct name type = clt__library_type(e->library, index_dtype(e), width);
    const char *rest = index;
    for (int axis = end - 1; axis >= first; axis--) {
        const char *name = axis == end - 1 && last_name ? last_name : clt__phrase(e, "i%d", axis);
        if (axis == first) {
            clt__line(e, "const %s %s = %s;", type.text, name, rest);
            break;
        }
        int number = axis_number(axis);
        clt__line(e, "const %s r%d = %s(%s, N(%d), N(%d)), %s = %s - r%d * N(%d);", type.text, axis,
                  FUNCTION(e, "quotient", index_dtype(e), width), rest, number + 1, number + 2, name, rest,
                  axis, number);
        rest = clt__phrase(e, "r%d", axis);
    }
}

/* Declares `first`, and the `limit` of this vector. A run gets one spare vector, in case it starts unaligned.
 * If it does not, that vector is empty. */
static void emit_paced_start(struct emitter *e)
{
    const struct node *pacer = node_at(e, e->description->pacer - 1);
    clt__line(e, "const INDEX start = vector * %d - ((%s) & %d);", e->width, clt__address(e, pacer, ALL_AXES),
              e->width - 1);
    if (e->interior) {
        clt__line(e, "const INDEX first = start;");
        return;
    }
    clt__line(e, "const INDEX first = max(start, (INDEX)0), limit = min(start + %d, N(%d));", e->width,
              NUMBER_LENGTH);
    clt__line(e, "if (first >= limit) %s;", e->description->form == FORM_MAP ? "return" : "continue");
}

void clt__emit_coordinates(struct emitter *e, int first, int end, const char *index, bool has_lanes)
{
    /* An epilogue is told an element's index, where a kernel counts vectors. */
    int scale = e->description->form == FORM_EPILOGUE ? 1 : e->width;
    if (!has_lanes) {
        emit_divisions(e, first, end, index, 1, NULL);
    } else if (e->description->flat) {
        clt__line(e, "const INDEX first = %s * %d;", index, scale);
        clt__emit_lanes(e);
        emit_divisions(e, first, end, "(first + lanes)", e->width, NULL);
    } else {
        emit_divisions(e, first, end, index, 1, "vector");
        if (e->description->pacer)
            emit_paced_start(e);
        else
            clt__line(e, "const INDEX first = vector * %d;", scale);
        clt__emit_lanes(e);
        clt__line(e, "const %s i%d = first + lanes;", TYPE(e, index_dtype(e), e->width), end - 1);
    }
}

const char *clt__address(struct emitter *e, const struct node *node, uint64_t axes)
{
    const char *sum = clt__phrase(e, "N(%d)", node->place);
    for (int axis = 0; axis < MAX_AXES; axis++)
        if ((node->moves & axes) >> axis & 1)
            sum = clt__phrase(e, "%s + i%d * N(%d)", sum, axis, stride_number(node, axis));
    return sum;
}

static bool is_contiguous(const struct node *node)
{
    return node->layout == LAYOUT_CONTIGUOUS || node->layout == LAYOUT_ALIGNED;
}

const char *clt__start_of(struct emitter *e, const struct node *node)
{
    return clt__phrase(e, "%s%s", clt__address(e, node, ALL_AXES), is_contiguous(node) ? " + first" : "");
}

/* Every lane's address as i64, plus the offsets that the node may have for its last input. */
static const char *places_of(struct emitter *e, int n, int offset_input)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n);
    struct name type = clt__library_type(e->library, CLT_I64, width);
    const char *places = node->layout == LAYOUT_UNIFORM
                             ? clt__phrase(e, "(%s)(%s)", type.text, clt__start_of(e, node))
                             : clt__phrase(e, "convert_%s(%s%s)", type.text, clt__start_of(e, node),
                                           is_contiguous(node) ? " + lanes" : "");
    if (offset_input >= node->input_count)
        return places;
    return clt__phrase(e, "%s + %s", places, clt__operand(e, node->inputs[offset_input], width));
}

const char *clt__iota_lanes(struct emitter *e, int n)
{
    return places_of(e, n, 0);
}

static const char *load_run(struct emitter *e, int n, const char *start)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n);
    const char *whole =
        clt__phrase(e, "%s(b%d, %s)",
                    FUNCTION(e, node->layout == LAYOUT_ALIGNED ? "load_aligned" : "load", node->dtype, width),
                    node->buffer, start);
    if (width == 1 || !is_ragged(e))
        return whole;
    const char *some = clt__phrase(e, "%s(b%d, %s, 1, count)",
                                   FUNCTION(e, "load_strided", node->dtype, width), node->buffer, start);
    /* A GPU loads an unaligned vector lane by lane in any case, unless several lanes share a word. */
    if (e->description->gpu && node->layout != LAYOUT_ALIGNED &&
        !is_smaller_than_word((clt_dtype)node->dtype))
        return some;
    return clt__phrase(e, "(count == %d ? %s : %s)", width, whole, some);
}

static const char *load_strided(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int axis = lane_axis(e->description), stride = stride_number(node, axis);
    struct name load = clt__library_function(e->library, "load_strided", (clt_dtype)node->dtype, e->width);
    return clt__phrase(e, "%s(b%d, %s + first * N(%d), N(%d), count)", load.text, node->buffer,
                       clt__address(e, node, ~((uint64_t)1 << axis)), stride, stride);
}

/* Lanes beyond the buffer take its nearest element, which a guard then throws away. */
static const char *load_clamped(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n), size = stride_number(node, MAX_AXES);
    if (node->layout == LAYOUT_STRIDED)
        return clt__phrase(e, "%s(b%d, %s, N(%d))", FUNCTION(e, "gather_clamped", node->dtype, width),
                           node->buffer, places_of(e, n, 0), size);
    if (node->whole)
        return load_run(
            e, n, clt__phrase(e, "clamp(%s, (INDEX)0, N(%d) - %d)", clt__start_of(e, node), size, width));
    return clt__phrase(e, "%s(b%d, %s, %s, N(%d), %d)", FUNCTION(e, "load_clamped", node->dtype, width),
                       node->buffer, clt__start_of(e, node), width > 1 ? "count" : "1", size,
                       node->layout == LAYOUT_ALIGNED);
}

const char *clt__load(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n);
    bool gathers = has_trait(node->op, TRAIT_GATHERS);
    if (node->layout == LAYOUT_STAGED)
        return clt__phrase(e, "%s(tile%d, cell)", FUNCTION(e, "load_staged", node->dtype, width), n);
    if (node->clamped)
        return load_clamped(e, n);
    if (!gathers && node->layout != LAYOUT_STRIDED)
        return load_run(e, n, clt__start_of(e, node));
    if (!gathers && !e->description->flat)
        return load_strided(e, n);
    /* An offset that the lanes share, as when whole rows are taken, leaves them contiguous. */
    if (gathers && is_contiguous(node) && !e->facts[node->inputs[0]].vector) {
        const char *start = clt__phrase(e, "%s + v%d", clt__start_of(e, node), node->inputs[0]);
        return clt__phrase(e, "%s < 0 ? %s : %s", start,
                           clt__literal(e, scalar_of((clt_dtype)node->dtype, 0), width),
                           load_run(e, n, start));
    }
    return clt__phrase(e, "%s(b%d, %s, %d)", FUNCTION(e, "gather", node->dtype, width), node->buffer,
                       places_of(e, n, 0), gathers);
}

void clt__emit_store(struct emitter *e, int n)
{
    const struct node *node = node_at(e, n);
    int width = width_of(e, n);
    bool has_offsets = node->input_count > 1;
    bool in_one = !has_offsets && (width == 1 || is_contiguous(node));
    bool in_lanes = !in_one || (width > 1 && is_ragged(e));
    const char *value = clt__operand(e, node->inputs[0], width);
    /* An offset that the lanes share, as when whole rows are written, leaves them contiguous. */
    if (has_offsets && width > 1 && is_contiguous(node) && !e->facts[node->inputs[1]].vector) {
        const char *start = clt__phrase(e, "%s + v%d", clt__start_of(e, node), node->inputs[1]);
        clt__line(e, "if (%s < 0) {}", start);
        clt__line(e, "else if (count == %d) %s(b%d, %s, %s);", width,
                  FUNCTION(e, "store_wherever", node->dtype, width), node->buffer, start, value);
        clt__line(e, "else");
    }
    if (in_one)
        clt__line(e, "%s%s(b%d, %s, %s);", in_lanes ? clt__phrase(e, "if (count == %d) ", width) : "",
                  FUNCTION(e, node->layout == LAYOUT_ALIGNED ? "store_aligned" : "store", node->dtype, width),
                  node->buffer, clt__start_of(e, node), value);
    if (in_lanes)
        clt__line(e, "%s%s(b%d, %s, %s, %s, %d);", in_one ? "else " : "",
                  FUNCTION(e, "scatter", node->dtype, width), node->buffer, places_of(e, n, 1), value,
                  width > 1 ? "count" : "1", has_offsets);
}
