/* Running a script's statements and blocks. */
#include <stdio.h>
#include <string.h>

#include "parts.h"

static int length_of(const char *line)
{
    return (int)strcspn(line, "\n");
}

static const char *line_after(const char *line)
{
    line += length_of(line);
    return line + (*line != 0);
}

static size_t indent_of(const char *line)
{
    return strspn(line, " ");
}

void print_script(const struct script *script)
{
    static const char *const holdings[] = {"as in Python", "as in C", "in one scope"};
    printf("# n = %lld, %s, %s:\n", (long long)script->n, holdings[script->holding],
           script->is_eager ? "eager" : "lazy");
    for (const char *line = script->text; *line; line = line_after(line))
        printf("#     %.*s\n", length_of(line), line);
    fflush(stdout);
}

void reject(const struct interpreter *in, const char *why)
{
    print_script(in->script);
    ck_abort_msg("%s, in: %.*s", why, length_of(in->line), in->line);
    __builtin_unreachable();
}

struct object *variable(struct interpreter *in, struct name name, bool creates)
{
    for (int i = 0; i < in->variable_count; i++)
        if (strcmp(in->variables[i].name.text, name.text) == 0)
            return &in->variables[i].value;
    if (!creates)
        return NULL;
    if (in->variable_count == MOST_VARIABLES)
        reject(in, "too many variables");
    in->variables[in->variable_count].name = name;
    return &in->variables[in->variable_count++].value;
}

static void bind(struct interpreter *in, struct name name, struct object value)
{
    struct object *place = variable(in, name, true);
    drop(*place);
    *place = value;
}

void evaluate_if_eager(struct interpreter *in, struct object object)
{
    if (in->script->is_eager && object.kind == ARRAY)
        clt_eval(in->s, object.tensor);
}

/* Returns the operator of an assignment such as +=, '=' for a plain one, and 0 if none follows. */
static char accept_assignment(struct interpreter *in)
{
    static const char *const tokens[] = {"=", "+=", "-=", "*="};
    for (int i = 0; i < COUNT_OF(tokens); i++)
        if (accept(in, tokens[i]))
            return *tokens[i];
    return 0;
}

static void update(struct interpreter *in, struct object target, char symbol)
{
    struct object operand = take_expression(in);
    struct object result = operate(in, symbol, target, operand);
    clt_assign(in->s, as_tensor(in, target), as_tensor(in, result));
    drop(result);
    drop(operand);
}

/* Python runs x[key] += y as part = x[key]; part += y; x[key] = part. In C a view needs no last step. */
static void assign_part(struct interpreter *in, struct object whole)
{
    struct subscripts key;
    take_subscripts(in, &key);
    char symbol = accept_assignment(in);
    clt_tensor *x = as_tensor(in, whole);
    struct object part =
        symbol == '=' ? take_expression(in) : hold(in, clt_index(in->s, x, key.count, key.at));
    if (symbol != '=')
        update(in, part, symbol);
    bool puts = symbol == '=' || in->script->holding == AS_IN_PYTHON;
    for (int i = 0; i < key.count; i++)
        puts |= key.at[i].tensor != NULL;
    if (puts)
        clt_index_put(in->s, x, key.count, key.at, as_tensor(in, part));
    drop(part);
    drop_subscripts(&key);
    evaluate_if_eager(in, whole);
}

static void assign_item(struct interpreter *in, struct list *list)
{
    clt_tensor **place = take_item(in, list);
    expect(in, "=");
    struct object item = take_expression(in);
    clt_release(*place);
    *place = clt_retain(as_tensor(in, item));
    evaluate_if_eager(in, item);
    drop(item);
}

static void append_item(struct interpreter *in, struct list *list)
{
    struct object item = take_expression(in);
    expect(in, ")");
    append(list, as_tensor(in, item));
    evaluate_if_eager(in, item);
    drop(item);
}

static void run_simple_statement(struct interpreter *in)
{
    const char *start = in->next;
    struct name name = take_name(in);
    const struct object *target = variable(in, name, false);
    char symbol = accept_assignment(in);
    if (symbol == '=') {
        struct object value = take_expression(in);
        bind(in, name, value);
        evaluate_if_eager(in, value);
    } else if (target && symbol) {
        update(in, *target, symbol);
        evaluate_if_eager(in, *target);
    } else if (target && target->kind == LIST && accept(in, ".append(")) {
        append_item(in, target->list);
    } else if (target && target->kind == LIST && accept(in, "[")) {
        assign_item(in, target->list);
    } else if (target && accept(in, "[")) {
        assign_part(in, *target);
    } else {
        in->next = start;
        drop(take_expression(in));
    }
    if (length_of(in->next))
        reject(in, "bad syntax");
}

static void run_statement(struct interpreter *in, const char *line, const char *start);

/* Runs the statements from `line` on that have at least that indent. Each runs its own block. */
static void run_block(struct interpreter *in, const char *line, size_t least_indent)
{
    size_t indent = indent_of(line);
    for (; *line && indent_of(line) >= least_indent; line = line_after(line))
        if (indent_of(line) == indent)
            run_statement(in, line, line + indent);
}

/* The body is the rest of the line, or else the lines below. */
static void run_body(struct interpreter *in, const char *line, const char *rest)
{
    if (length_of(rest))
        run_statement(in, line, rest);
    else
        run_block(in, line_after(line), indent_of(line) + 1);
}

static void clear_temporaries(struct interpreter *in, int most_loops)
{
    enum holding holding = in->script->holding;
    if (holding == AS_IN_PYTHON || (holding == AS_IN_C && in->loops <= most_loops))
        clt_clear(in->s);
}

static void run_loop(struct interpreter *in, const char *line)
{
    struct name counter = take_name(in);
    expect(in, "in range(");
    int64_t turns = take_integer(in);
    expect(in, "):");
    const char *rest = in->next;
    in->loops++;
    for (int64_t turn = 0; turn < turns; turn++) {
        bind(in, counter, integer(turn));
        run_body(in, line, rest);
        clear_temporaries(in, 1);
    }
    in->loops--;
}

static void run_as_graph(struct interpreter *in, const char *line)
{
    if (in->script->is_eager) {
        run_body(in, line, in->next);
    } else if (in->graph) {
        clt_replay(in->s, in->graph);
    } else {
        clt_begin_capture(in->s);
        run_body(in, line, in->next);
        in->graph = clt_end_capture(in->s, 0, NULL);
    }
}

static void run_to_index_error(struct interpreter *in, const char *line)
{
    in->expects_error = true;
    run_body(in, line, in->next);
    in->expects_error = false;
    if (clt_error(in->s) == CLT_OK)
        reject(in, "no index error");
    if (clt_error(in->s) == CLT_INDEX_ERROR)
        clt_clear_error(in->s);
}

static void run_statement(struct interpreter *in, const char *line, const char *start)
{
    in->line = line;
    in->next = start;
    if (accept(in, "for ")) {
        run_loop(in, line);
    } else if (accept(in, "if ")) {
        bool holds = take_integer(in);
        expect(in, ":");
        if (holds)
            run_body(in, line, in->next);
    } else if (accept(in, "with graph:")) {
        run_as_graph(in, line);
    } else if (accept(in, "with index_error:")) {
        run_to_index_error(in, line);
    } else if (accept(in, "del ")) {
        bind(in, take_name(in), (struct object){0});
    } else {
        run_simple_statement(in);
    }
    if (clt_error(in->s) != CLT_OK && !in->expects_error)
        reject(in, clt_error_message(in->s));
    if (in->script->after_statement)
        in->script->after_statement(in->script, in->s);
    clear_temporaries(in, 0);
}

void run_script(clt_scope *s, const struct script *script)
{
    struct interpreter in = {.script = script, .s = clt_nest(s)};
    bind(&in, (struct name){"n"}, integer(script->n));
    run_block(&in, script->text, 0);
    for (int i = 0; i < in.variable_count; i++)
        drop(in.variables[i].value);
    clt_graph_release(in.graph);
    clt_close(in.s);
}
