/* Who refers to a value, and its end. */
#include "graph/value.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/numbers.h"
#include "graph/alias.h"

static void become_orphan(struct graph *graph, struct value *value)
{
    DL_APPEND(graph->orphans, value);
    graph->orphan_bytes += value_bytes(value);
    graph->largest_orphan = larger(graph->largest_orphan, value_bytes(value));
}

static void cease_to_be_orphan(struct graph *graph, struct value *value)
{
    if (!value->prev)
        return;
    DL_DELETE(graph->orphans, value);
    value->prev = NULL;
    graph->orphan_bytes -= value_bytes(value);
    graph->excused_bytes = smaller(graph->excused_bytes, graph->orphan_bytes);
    graph->largest_orphan = smaller(graph->largest_orphan, graph->orphan_bytes);
}

void clt__value_hold(struct graph *graph, struct value *value)
{
    if (value->holders++)
        return;
    cease_to_be_orphan(graph, value);
    value->charge = value->buffer ? value_bytes(value) : smaller(value_bytes(value), value->source_bytes);
    /* What could never be stored would only swamp the sum. */
    value->charge = smaller(value->charge, (int64_t)1 << 40);
    graph->held_bytes += (double)value->charge;
}

void clt__value_let_go(struct graph *graph, struct value *value)
{
    if (--value->holders)
        return;
    graph->held_bytes -= (double)value->charge;
    if (value->buffer && value->references > 1)
        become_orphan(graph, value);
}

void clt__link_input(struct input *input, struct value *reader, struct value *value)
{
    input->reader = reader;
    input->value = value;
    if (!value)
        return;
    value_retain(value)->readers++;
    DL_APPEND(value->uses, input);
}

/* Leaves the caller the input's reference. */
static struct value *unlink_input(struct input *input)
{
    struct value *value = input->value;
    if (value) {
        value->readers--;
        DL_DELETE(value->uses, input);
    }
    return value;
}

void clt__replace_input(struct graph *graph, struct input *input, struct value *other)
{
    struct value *old = unlink_input(input);
    clt__link_input(input, input->reader, other);
    other->references--;
    clt__value_release(graph, old);
}

void clt__interpose(struct graph *graph, struct input *input, struct value *between)
{
    between->serial = input->reader->serial - 1;
    clt__replace_input(graph, input, between);
}

/* Adds a value that loses its last reference to the list `*dead`. NULL is ignored. */
static void drop_reference(struct value *value, struct value **dead)
{
    if (value && --value->references == 0) {
        value->link = *dead;
        *dead = value;
    }
}

static void drop_recipe(struct value *value, struct value **dead)
{
    for (int i = 0; value->recipe && i < value->recipe->input_count; i++)
        drop_reference(unlink_input(&value->recipe->inputs[i]), dead);
    clt__free_recipe(value);
}

static void free_values(struct graph *graph, struct value *dead)
{
    while (dead) {
        struct value *value = dead;
        dead = value->link;
        drop_recipe(value, &dead);
        if (value->original)
            drop_reference(clt__unlink_alias(value), &dead);
        cease_to_be_orphan(graph, value);
        clt__buffer_release(graph->driver, value->buffer);
        free(value);
    }
}

void clt__value_store(struct graph *graph, struct value *value, struct buffer *buffer)
{
    struct value *dead = NULL;
    value->buffer = buffer;
    drop_recipe(value, &dead);
    free_values(graph, dead);
    if (!value->holders)
        become_orphan(graph, value);
}

void clt__value_redefine(struct graph *graph, struct value *value, struct value *other)
{
    struct value *dead = NULL;
    drop_recipe(value, &dead);
    free_values(graph, dead);
    value->recipe = other->recipe;
    for (int i = 0; i < value->recipe->input_count; i++)
        value->recipe->inputs[i].reader = value;
    value->computed = 0;
    clt__value_estimate(value);
}

void clt__value_release(struct graph *graph, struct value *value)
{
    if (!value || --value->references)
        return;
    value->link = NULL;
    free_values(graph, value);
}
