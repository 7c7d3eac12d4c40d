/* Lays a tensor out in brackets and lines, as NumPy's str and repr do. */
#include <stdlib.h>
#include <string.h>

#include "io/words.h"
#include "scope/record.h"

#define LINE_WIDTH 75
#define MOST_IN_FULL 1000 /* elements; a larger tensor is abbreviated */
#define EDGE INT64_C(3)   /* elements at each end of an abbreviated axis */
#define MOST_SHOWN (1 << 20)

struct page {
    struct text *text;
    size_t line_start;
    const clt_tensor *x;
    const char *comma; /* "," in a repr, else "" */
    int margin;        /* the columns before the first bracket */
    int width;
    struct words words;
    int64_t next; /* among the elements shown */
};

static bool is_abbreviated(const clt_tensor *x, int axis)
{
    return x->size > MOST_IN_FULL && x->axes[axis].size > 2 * EDGE;
}

/* A view of the elements to show. An abbreviated axis becomes two: which end, and where in it. */
static clt_tensor *shown_part(clt_scope *s, clt_tensor *x)
{
    if (x->size <= MOST_IN_FULL)
        return x;
    struct view view = {.offset = x->offset};
    for (int i = 0; i < x->rank; i++) {
        struct axis axis = x->axes[i];
        if (is_abbreviated(x, i)) {
            view.axes[view.rank++] = (struct axis){2, (axis.size - EDGE) * axis.stride};
            axis.size = EDGE;
        }
        if (axis.size > 1)
            view.axes[view.rank++] = axis;
        if (clt__view_size(&view) > MOST_SHOWN)
            return clt__fail(s, CLT_UNSUPPORTED_ERROR, "shape %s would show more than %d elements",
                             SHAPE_TEXT(x), MOST_SHOWN);
    }
    return clt__view(s, x, &view);
}

static int column(const struct page *page)
{
    return (int)(page->text->length - page->line_start);
}

static void break_line(struct page *page, int count, int indent)
{
    struct text *text = page->text;
    while (text->length && text->data[text->length - 1] == ' ')
        text->length--;
    for (int i = 0; i < count; i++)
        clt__append(text, "\n");
    page->line_start = text->length;
    clt__append(text, "%*s", indent, "");
}

/* Each line keeps room for all the brackets that may close on it. */
static void place_word(struct page *page, bool ellipsis)
{
    struct text word = {0};
    if (ellipsis)
        clt__append(&word, "...");
    else
        clt__append_word(&word, &page->words, page->next++);
    int indent = page->margin + page->x->rank;
    if (column(page) > indent && column(page) + (int)word.length > page->width - page->x->rank)
        break_line(page, 1, indent);
    clt__append_bytes(page->text, word.data, word.length);
    page->text->failed |= word.failed;
    clt__text_free(&word);
}

static void lay_out_axis(struct page *page, int axis)
{
    int inner_axes = page->x->rank - 1 - axis;
    bool abbreviated = is_abbreviated(page->x, axis);
    int64_t items = abbreviated ? 2 * EDGE + 1 : page->x->axes[axis].size;
    clt__append(page->text, "[");
    for (int64_t item = 0; item < items; item++) {
        bool ellipsis = abbreviated && item == EDGE;
        if (item > 0)
            clt__append(page->text, "%s ", page->comma);
        if (item > 0 && inner_axes)
            break_line(page, inner_axes, page->margin + axis + 1);
        if (!inner_axes)
            place_word(page, ellipsis);
        else if (ellipsis)
            clt__append(page->text, "...");
        else
            lay_out_axis(page, axis + 1);
    }
    clt__append(page->text, "]");
}

/* Ends a repr with what its elements do not tell. */
static void finish_repr(struct page *page)
{
    const clt_tensor *x = page->x;
    bool implied = x->dtype == CLT_BOOL || x->dtype == CLT_I64 || x->dtype == CLT_F64 || x->dtype == CLT_C128;
    struct text extras = {0};
    if (x->size > MOST_IN_FULL || (x->size == 0 && x->rank > 1))
        clt__append(&extras, "shape=%s", SHAPE_TEXT(x));
    if (!implied || x->size == 0)
        clt__append(&extras, "%sdtype=%s", extras.length ? ", " : "", clt_dtype_name(x->dtype));
    if (extras.length) {
        clt__append(page->text, ", ");
        if (column(page) + (int)extras.length + 1 > LINE_WIDTH)
            break_line(page, 1, page->margin);
    }
    clt__append_bytes(page->text, extras.data, extras.length);
    clt__append(page->text, ")");
    page->text->failed |= extras.failed;
    clt__text_free(&extras);
}

static void lay_out(struct text *text, const clt_tensor *x, const char *name, const void *shown,
                    int64_t count)
{
    if (name)
        clt__append(text, "%s(", name);
    struct page page = {.text = text,
                        .x = x,
                        .comma = name ? "," : "",
                        .margin = (int)text->length,
                        .width = name ? LINE_WIDTH - 1 : LINE_WIDTH,
                        .words = clt__choose_words(x->dtype, shown, count)};
    if (x->size == 0)
        clt__append(text, "[]");
    else if (x->rank > 0)
        lay_out_axis(&page, 0);
    else if (name && x->dtype != CLT_BOOL)
        clt__append_word(text, &page.words, 0);
    else
        clt__append_scalar(text, x->dtype, shown);
    if (name)
        finish_repr(&page);
}

static bool format(clt_scope *s, clt_tensor *x, const char *name, struct text *text)
{
    clt_tensor *part = shown_part(s, x);
    if (!part)
        return false;
    size_t bytes = (size_t)part->size * clt_dtype_size(x->dtype);
    void *shown = malloc(bytes + 1);
    if (shown && clt_read(s, part, shown, bytes) == CLT_OK)
        lay_out(text, x, name, shown, part->size);
    if (!shown || text->failed)
        clt__fail_to_allocate(s);
    free(shown);
    return clt_error(s) == CLT_OK;
}

static void print(clt_scope *s, clt_tensor *x, FILE *stream)
{
    struct text text = {0};
    if (!stream)
        clt__fail(s, CLT_VALUE_ERROR, "the stream is NULL");
    else if (format(s, x, NULL, &text) && fprintf(stream, "%s\n", text.data) < 0)
        clt__fail(s, CLT_IO_ERROR, "cannot write to the stream: %m");
    clt__text_free(&text);
}

clt_status clt_print(clt_scope *s, clt_tensor *x, FILE *stream)
{
    return COMMAND(s, print(s, x, stream), x);
}

size_t clt_format(clt_scope *s, clt_tensor *x, const char *name, char *text, size_t capacity)
{
    struct text whole = {0};
    bool formatted = COMMAND(s, format(s, x, name, &whole), x) == CLT_OK;
    size_t length = formatted ? whole.length : 0;
    if (text && capacity)
        snprintf(text, capacity, "%s", formatted ? whole.data : "");
    clt__text_free(&whole);
    return length;
}
