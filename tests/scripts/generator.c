/* The grammar of random loops, and shrinking one that fails. */
#include "generator.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* In a form, $M, $V and $S stand for a matrix, a vector and a scalar, $a for a variable that is a matrix, and
 * $x for the one such variable that the statement is about. $P is a mode of padding. */
struct form {
    const char *text;
    unsigned needs;
};

/* The first form of each kind of operand is its simplest. Only matrices are in bare parentheses, which is how
 * shrink_loop knows them. */
static const struct form matrices[] = {
    {"$a", 0},
    {"k", 0},
    {"($M + $M)", 0},
    {"($M - $M)", 0},
    {"($M * 3)", 0},
    {"($M + i)", 0},
    {"(where($a > 0, $M, $M))", 0},
    {"($M % 1009)", 0},
    {"(sin($M))", FLOATS},
    {"(exp($M))", FLOATS},
    {"(tanh($M) * $a)", FLOATS},
    {"(softmax($M))", FLOATS},
    {"($M + $V)", 0},
    {"($M * $V[:, None])", 0},
    {"($M - $S)", 0},
    {"(roll($M, 1, 0))", 0},
    {"(roll($M, -1, 1))", 0},
    {"(pad($M, $P, 1)[2:, :-2])", 0},
    {"(concat([$M[1:], $a[:1]], 0))", 0},
    {"(concat([$a[:, -2:], $M[:, :-2]], 1))", 0},
    {"(matrix_transpose($M))", 0},
    {"($M[::-1])", 0},
    {"($M[rows])", 0},
    {"($M @ k)", 0},
    {"(cumulative_sum($M, 1))", 0},
    {"(host(T, N, N))", HOST_SQUARES},
    {"(normal(T, N, N))", FLOATS | NEW_TENSORS},
    {"(astype(integers(9, N, N), T))", NEW_TENSORS},
};

static const struct form vectors[] = {
    {"v", 0},
    {"$a[i % N]", 0},
    {"$a[:, i % N]", 0},
    {"$M[1]", 0},
    {"sum($M, 0)", 0},
    {"max($M, 1)", 0},
    {"matmul($M, $V)", 0},
    {"maximum($V, $V)", 0},
    {"host(T, N)", NEW_TENSORS},
};

static const struct form scalars[] = {
    {"t", 0}, {"$a[2, 3]", 0}, {"$M[3, 2]", 0}, {"sum($M)", 0}, {"max($V)", 0}, {"matmul($V, v)", 0},
};

static const struct form variables[] = {{"a", 0}, {"b", 0}, {"c", 0}};

static const struct form pad_modes[] = {
    {"constant", 0}, {"edge", 0}, {"reflect", 0}, {"symmetric", 0}, {"wrap", 0}};

static const struct form statements[] = {
    {"$x = $x + $M", NEW_TENSORS},
    {"$x = $x * 3 - $M", NEW_TENSORS},
    {"$x = $M + $a", NEW_TENSORS},
    {"$x = $x + sin($M)", FLOATS | NEW_TENSORS},
    {"$x = roll($x, 1, 0) + roll($x, -1, 0) + roll($x, 1, 1) - $M", NEW_TENSORS},
    {"$x += $M", 0},
    {"$x[:] = $M", 0},
    {"$x[1:-1, 1:-1] = $x[2:, 1:-1] + $x[:-2, 1:-1] + $x[1:-1, 2:] - $M[1:-1, :-2]", 0},
    {"$x[1:] += $M[:-1]", 0},
    {"$x[::2] = $M[::-2]", 0},
    {"$x[i % N] = $V", 0},
    {"$x[:, i % N] += $V", 0},
    {"$x[i % N, 1] += $S", 0},
    {"$x[few] = $V", 0},
    {"add_at($x, few, $V)", 0},
    {"v = v + $V", NEW_TENSORS},
    {"v += $V", 0},
    {"t = t + $S", NEW_TENSORS},
    {"total += $M", 0},
    {"total = total + $M", NEW_TENSORS},
    {"matrices.append(copy($M))", NEW_TENSORS},
    {"if i % 10 == 0: matrices.append(copy($a))", NEW_TENSORS},
    {"vectors.append(copy($V))", NEW_TENSORS},
    {"scalars.append(copy($S))", NEW_TENSORS},
    {"read($S)", NEW_TENSORS},
    {"if i % 7 == 6: read($M)", NEW_TENSORS},
    {"if one_in(8, i): read($S)", NEW_TENSORS},
};

static const struct form failing_statements[] = {
    {"spoilt = spoilt + $M", 0},
    {"spoilt = $M[wrong] + $a", 0},
    {"spoilt += $a[wrong]", 0},
    {"spoilt[i % N] = sum($M[wrong], 0)", 0},
    {"if i % 5 == 1: with index_error: read(spoilt + $a)", 0},
    {"if i % 9 == 2: with index_error: $x[wrong] = $M", 0},
    {"if i % 9 == 4: with index_error: add_at($x, wrong, $V)", 0},
    {"if i % 6 == 3: eval(spoilt, $a)", 0},
};

static const struct form pending_statements[] = {
    {"matrices.append(copy($a))", 0},
    {"matrices.append(copy($M))", 0},
    {"vectors.append(copy($V))", 0},
    {"$x += $a", 0},
};

struct generator {
    uint64_t random;
    unsigned features;
    int variable_count;
    const char *subject; /* $x */
    struct text text;
};

#define PICK(g, forms) pick(g, forms, COUNT_OF(forms))

static const char *pick(struct generator *g, const struct form *forms, int count)
{
    for (;;) {
        const struct form *form = &forms[random_between(&g->random, 0, count - 1)];
        if (!(form->needs & ~g->features))
            return form->text;
    }
}

/* The deeper an operand, the likelier it is the simplest. */
static const char *pick_for(struct generator *g, char symbol, int depth)
{
    bool is_simple = random_between(&g->random, 0, 3) <= depth;
    switch (symbol) {
    case 'M':
        return is_simple ? matrices->text : PICK(g, matrices);
    case 'V':
        return is_simple ? vectors->text : PICK(g, vectors);
    case 'S':
        return is_simple ? scalars->text : PICK(g, scalars);
    case 'P':
        return PICK(g, pad_modes);
    case 'a':
        return pick(g, variables, g->variable_count);
    default:
        return g->subject;
    }
}

static void expand(struct generator *g, const char *form, int depth)
{
    for (; *form; form++)
        if (*form == '$')
            expand(g, pick_for(g, *++form, depth), depth + 1);
        else
            clt__append_bytes(&g->text, form, 1);
}

static void add_statement(struct generator *g, int indent, const char *form)
{
    g->subject = pick(g, variables, g->variable_count);
    clt__append(&g->text, "%*s", indent, "");
    expand(g, form, 0);
    clt__append(&g->text, "\n");
}

static void add_step(struct generator *g)
{
    bool is_captured = g->features & CAPTURED;
    for (int i = 0; is_captured && i < 2; i++)
        add_statement(g, 4, PICK(g, pending_statements));
    if (is_captured)
        add_statement(g, 4, "with graph:");
    for (int64_t left = random_between(&g->random, 1, 5); left--;) {
        add_statement(g, is_captured ? 8 : 4, PICK(g, statements));
        if (g->features & BAD_INDICES)
            add_statement(g, 4, PICK(g, failing_statements));
    }
}

static void add_list_reading(struct generator *g, const char *list)
{
    int64_t way = random_between(&g->random, 0, 3);
    if (way == 0)
        clt__append(&g->text, "if len(%s): read(stack(%s))\n", list, list);
    else if (way == 1)
        clt__append(&g->text, "if len(%s): read(stack(reversed(%s)))\n", list, list);
    else
        clt__append(&g->text, "for j in range(len(%s)): read(%s[%s])\n", list, list,
                    way == 2 ? "j" : "-1 - j");
}

char *random_loop(uint64_t seed, int side, unsigned features)
{
    struct generator g = {.random = seed, .features = features};
    g.variable_count = (int)random_between(&g.random, 1, COUNT_OF(variables));
    clt__append(&g.text, "N = %d\nT = %s\n", side, features & FLOATS ? "f32" : "i64");
    for (int i = 0; i < g.variable_count; i++)
        clt__append(&g.text, "%s = stored(T, N, N)\n", variables[i].text);
    clt__append(&g.text,
                "k = stored(T, N, N)\ntotal = zeros(T, N, N)\nv = stored(T, N)\nt = stored(T)\n"
                "rows = integers(N, N)\nfew = integers(N, 3)\nmatrices = []\nvectors = []\nscalars = []\n");
    if (features & BAD_INDICES)
        clt__append(&g.text, "wrong = rows + N\nspoilt = k[wrong]\n");
    /* A replay repeats the numbers of its capture. */
    clt__append(&g.text, "i = 1\nmeasure()\nfor %s in range(n):\n", features & CAPTURED ? "j" : "i");
    add_step(&g);

    static const char *const results[] = {"matrices", "vectors", "scalars", "total", "v", "t", "a", "b", "c"};
    int count = COUNT_OF(results) - COUNT_OF(variables) + g.variable_count;
    int first = (int)random_between(&g.random, 0, count - 1);
    for (int i = 0; i < count; i++) {
        int at = (first + i) % count;
        if (at < 3)
            add_list_reading(&g, results[at]);
        else
            clt__append(&g.text, "read(%s)\n", results[at]);
    }
    if (features & BAD_INDICES)
        clt__append(&g.text, "with index_error: read(spoilt)\n");
    return g.text.data;
}

/* The length of the statement, or the matrix in parentheses, that starts at `at`; 0 if there is none. Sets
 * `*simpler` to what may take its place. */
static size_t reducible_length(const char *at, const char **simpler)
{
    size_t line = strcspn(at, "\n");
    *simpler = "";
    if (at[-1] == '\n')
        return at[line - 1] == ':' ? 0 : line + 1;
    if (*at != '(' || !strchr(" ([", at[-1]))
        return 0;
    size_t length = 1;
    for (int depth = 1; depth; length++)
        depth += (at[length] == '(') - (at[length] == ')');
    *simpler = "a";
    return length;
}

char *shrink_loop(char *text, bool (*fails)(const char *text, void *user), void *user)
{
    for (size_t at = (size_t)(strstr(text, "measure()") - text) + 1; text[at];) {
        const char *simpler;
        size_t length = reducible_length(text + at, &simpler);
        struct text shorter = {0};
        if (length)
            clt__append(&shorter, "%.*s%s%s", (int)at, text, simpler, text + at + length);
        if (length && fails(shorter.data, user)) {
            free(text);
            text = shorter.data;
        } else {
            clt__text_free(&shorter);
            at++;
        }
    }
    return text;
}
