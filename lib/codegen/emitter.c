/* Writing lines of source, and what the generator knows of each node. */
#include "codegen/emitter.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SPARE_PHRASE_BYTES 32768

static void study_address(const struct description *description, const struct node *node, struct facts *facts)
{
    uint64_t rows = (((uint64_t)1 << description->row_rank) - 1) << description->outer_rank;
    facts->vector = node->layout != LAYOUT_UNIFORM;
    facts->on_rows = (node->moves & rows) || (facts->vector && description->lanes_on_rows);
    for (int serial = 1; serial <= description->serial_count; serial++)
        if (node->moves >> serial_axis(description, serial) & 1)
            facts->serial = (uint8_t)serial;
}

void clt__study(struct emitter *e)
{
    const struct description *description = e->description;
    for (int n = 0; n < description->node_count; n++) {
        const struct node *node = node_at(e, n);
        struct facts *facts = &e->facts[n];
        *facts = (struct facts){0};
        study_address(description, node, facts);
        for (int i = 0; i < node->input_count; i++) {
            const struct facts *input = &e->facts[node->inputs[i]];
            facts->vector |= input->vector;
            facts->on_rows |= input->on_rows;
            facts->serial = input->serial ? input->serial : facts->serial;
            facts->pass = input->pass > facts->pass ? input->pass : facts->pass;
        }
        facts->vector |= node->op == OP_ROUTINE;
        if (is_reduction((enum operation)node->op))
            facts->serial = 0;
        if (is_row_reduction(node)) {
            facts->vector &= !description->lanes_on_rows;
            facts->on_rows = false;
            facts->pass++;
        }
        e->pass_count = facts->pass > e->pass_count ? facts->pass : e->pass_count;
    }
}

struct phrases {
    struct phrases *older;
    size_t used, capacity;
    char text[];
};

const char *clt__phrase(struct emitter *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (!e->phrases || e->phrases->used + bytes > e->phrases->capacity) {
        struct phrases *more = malloc(sizeof *more + bytes + SPARE_PHRASE_BYTES);
        if (!more) {
            e->body.failed = true;
            return "";
        }
        *more = (struct phrases){e->phrases, 0, bytes + SPARE_PHRASE_BYTES};
        e->phrases = more;
    }
    char *phrase = e->phrases->text + e->phrases->used;
    e->phrases->used += bytes;
    va_start(arguments, format);
    vsnprintf(phrase, bytes, format, arguments);
    va_end(arguments);
    return phrase;
}

void clt__free_phrases(struct emitter *e)
{
    while (e->phrases) {
        struct phrases *older = e->phrases->older;
        free(e->phrases);
        e->phrases = older;
    }
}

void clt__line(struct emitter *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clt__append(&e->body, "%*s", 4 * e->depth, "");
    clt__vappend(&e->body, format, arguments);
    clt__append(&e->body, "\n");
    va_end(arguments);
}

void clt__open(struct emitter *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clt__append(&e->body, "%*s", 4 * e->depth++, "");
    clt__vappend(&e->body, format, arguments);
    clt__append(&e->body, " {\n");
    va_end(arguments);
}

void clt__close(struct emitter *e)
{
    for (int n = 0; n < e->description->node_count; n++)
        if (e->facts[n].depth == e->depth)
            e->facts[n].depth = 0;
    e->depth--;
    clt__line(e, "}");
}

const char *clt__splat(struct emitter *e, clt_dtype dtype, int width, const char *lane)
{
    if (width == 1)
        return lane;
    if (!has_kind(dtype, KIND_COMPLEX))
        return clt__phrase(e, "(%s)(%s)", TYPE(e, dtype, width), lane);
    struct name part = clt__library_type(e->library, clt__dtypes[dtype].real, width);
    return clt__phrase(e, "(%s){(%s)(%s.re), (%s)(%s.im)}", TYPE(e, dtype, width), part.text, lane, part.text,
                       lane);
}

/* Only for zero and the identities of reductions: infinities and small whole numbers if they are floats. */
const char *clt__literal(struct emitter *e, struct scalar scalar, int width)
{
    clt_dtype dtype = scalar.dtype;
    struct name part = clt__library_type(e->library, clt__dtypes[dtype].real, width);
    const char *lane = clt__dtypes[dtype].computed_as;
    if (!has_kind(dtype, KIND_INEXACT))
        return clt__phrase(e, "(%s)((%s)0x%" PRIx64 "ul)", part.text, lane, scalar.u64);
    double real = clt__scalar_convert(scalar, CLT_F64).f64;
    const char *value = isinf(real) ? clt__phrase(e, "(%s)(%sINFINITY)", part.text, real < 0 ? "-" : "")
                                    : clt__phrase(e, "(%s)(%d)", part.text, (int)real);
    if (!has_kind(dtype, KIND_COMPLEX))
        return value;
    return clt__phrase(e, "(%s){%s, (%s)(0)}", TYPE(e, dtype, width), value, part.text);
}

const char *clt__operand(struct emitter *e, int n, int width)
{
    return clt__splat(e, (clt_dtype)node_at(e, n)->dtype, e->facts[n].vector ? 1 : width,
                      clt__phrase(e, "v%d", n));
}
