/* Parses the subscripts of clt_einsum. */
#include "ops/products/subscripts.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* One operand's or the result's part of the text. */
struct term {
    struct labels named;
    int dots; /* how many letters precede the "..."; -1 if there is none */
};

/* Reads up to a comma, an arrow or the end. */
static bool read_term(clt_scope *s, const char **cursor, struct term *term)
{
    *term = (struct term){.dots = -1};
    for (const char *at = *cursor;; at++) {
        if (!*at || *at == ',' || !strncmp(at, "->", 2)) {
            *cursor = at;
            return true;
        }
        const char *letter = strchr(letters, *at);
        if (letter) {
            if (term->named.count == CLT_MAX_RANK)
                return clt__fail(s, CLT_SHAPE_ERROR, "a term has more than %d subscripts", CLT_MAX_RANK);
            term->named.at[term->named.count++] = (unsigned char)(CLT_MAX_RANK + letter - letters);
        } else if (!strncmp(at, "...", 3)) {
            if (term->dots >= 0)
                return clt__fail(s, CLT_VALUE_ERROR, "a term has more than one \"...\"");
            term->dots = term->named.count;
            at += 2;
        } else if (*at != ' ') {
            return *at > ' ' && *at <= '~'
                       ? clt__fail(s, CLT_VALUE_ERROR, "subscripts are letters, not '%c'", *at)
                       : clt__fail(s, CLT_VALUE_ERROR, "subscripts are letters, not byte %d", *at & 255);
        }
    }
}

/* The term's labels, with `unnamed` axes for its "...". Those are aligned at their end, to broadcast. */
static struct labels expanded(const struct term *term, int unnamed)
{
    struct labels labels = {0};
    for (int i = 0; i <= term->named.count; i++) {
        for (int j = 0; i == term->dots && j < unnamed; j++)
            labels.at[labels.count++] = (unsigned char)(CLT_MAX_RANK - unnamed + j);
        if (i < term->named.count)
            labels.at[labels.count++] = term->named.at[i];
    }
    return labels;
}

static bool note_sizes(clt_scope *s, struct subscripts *subscripts, int operand, const clt_tensor *x)
{
    const struct labels *labels = &subscripts->operands[operand];
    for (int i = 0; i < x->rank; i++) {
        int label = labels->at[i];
        int64_t size = x->axes[i].size, *known = &subscripts->sizes[label];
        for (int j = 0; j < i; j++)
            if (labels->at[j] == label && x->axes[j].size != size)
                return clt__fail(s, CLT_SHAPE_ERROR, "the diagonal '%c' of shape %s has two lengths",
                                 letters[label - CLT_MAX_RANK], SHAPE_TEXT(x));
        if (*known == -1 || *known == 1)
            *known = size;
        else if (size != 1 && size != *known)
            return clt__fail(s, CLT_SHAPE_ERROR,
                             "axis %d of operand %d, of shape %s, does not broadcast with length %" PRId64, i,
                             operand, SHAPE_TEXT(x), *known);
    }
    return true;
}

/* The result when the text names none. */
static bool implicit_result(clt_scope *s, const int *uses, struct term *term)
{
    *term = (struct term){.dots = 0};
    for (int label = CLT_MAX_RANK; label < LABEL_COUNT; label++) {
        if (uses[label] != 1)
            continue;
        if (term->named.count == CLT_MAX_RANK)
            return clt__fail(s, CLT_SHAPE_ERROR, "the result has more than %d axes", CLT_MAX_RANK);
        term->named.at[term->named.count++] = (unsigned char)label;
    }
    return true;
}

static bool explicit_result(clt_scope *s, const char *text, const int *uses, struct term *term)
{
    if (!read_term(s, &text, term))
        return false;
    if (*text)
        return clt__fail(s, CLT_VALUE_ERROR, "only one term may follow \"->\"");
    for (int i = 0; i < term->named.count; i++) {
        int label = term->named.at[i];
        if (!uses[label] || memchr(term->named.at, label, (size_t)i))
            return clt__fail(s, CLT_VALUE_ERROR, "the result's subscript '%c' %s",
                             letters[label - CLT_MAX_RANK], uses[label] ? "is repeated" : "is in no operand");
    }
    return true;
}

bool clt__parse_subscripts(clt_scope *s, const char *text, int count, clt_tensor *const *operands,
                           struct subscripts *subscripts)
{
    int uses[LABEL_COUNT] = {0}, most_unnamed = 0;
    for (int label = 0; label < LABEL_COUNT; label++)
        subscripts->sizes[label] = -1;

    struct term term;
    for (int i = 0; i < count; i++) {
        if (!read_term(s, &text, &term))
            return false;
        if ((*text == ',') != (i < count - 1))
            return clt__fail(s, CLT_VALUE_ERROR, "the subscripts are for %s operands than the %d given",
                             *text == ',' ? "more" : "fewer", count);
        text += *text == ',';

        int unnamed = operands[i]->rank - term.named.count;
        if (unnamed < 0 || (unnamed && term.dots < 0))
            return clt__fail(s, CLT_SHAPE_ERROR, "operand %d has shape %s but %d subscripts", i,
                             SHAPE_TEXT(operands[i]), term.named.count);
        most_unnamed = (int)larger(most_unnamed, unnamed);
        for (int j = 0; j < term.named.count; j++)
            uses[term.named.at[j]]++;
        subscripts->operands[i] = expanded(&term, unnamed);
        if (!note_sizes(s, subscripts, i, operands[i]))
            return false;
    }

    if (!(*text ? explicit_result(s, text + 2, uses, &term) : implicit_result(s, uses, &term)))
        return false;
    if (most_unnamed && term.dots < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the result needs a \"...\" for the operands' unnamed axes");
    if (most_unnamed + term.named.count > CLT_MAX_RANK)
        return clt__fail(s, CLT_SHAPE_ERROR, "the result has more than %d axes", CLT_MAX_RANK);
    subscripts->result = expanded(&term, most_unnamed);
    return true;
}
