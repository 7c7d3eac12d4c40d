/* A generated program as a whole: its parameters, its entries, and the plain map. */
#include <stdlib.h>

#include "codegen/emitter.h"

void clt__open_units(struct emitter *e, const char *count)
{
    if (e->description->gpu) {
        clt__line(e, "const int id = get_local_id(0);");
        clt__line(e, "const INDEX unit = get_group_id(0);");
        clt__open(e, "/* one unit per group */");
        return;
    }
    clt__line(e, "const int id = 0;");
    clt__line(e, "const long share = ((long)(%s) + workers - 1) / workers;", count);
    clt__line(e, "const long from = min(share * worker, (long)(%s));", count);
    clt__open(e, "for (INDEX unit = from, last = min(from + share, (long)(%s)); unit < last; unit++)", count);
}

static void emit_map(struct emitter *e)
{
    const struct description *description = e->description;
    clt__open_units(e, clt__phrase(e, "N(%d)", NUMBER_UNITS));
    clt__line(e, "const INDEX item = unit * %d + id;", description->group);
    if (description->gpu)
        clt__line(e, "if (item >= N(%d)) return;", NUMBER_ITEMS);
    clt__emit_coordinates(e, 0, description->outer_rank, "item", true);
    clt__emit_stores(e, false);
    clt__close(e);
}

/* Defines a macro for the list of the kernel's parameters, with or without their types. */
static void define_parameters(struct emitter *e, const char *macro, bool typed)
{
    const struct description *description = e->description;
    /* Oclgrind cannot run a function with restrict parameters once it is inlined. */
    const char *restricted = description->form == FORM_EPILOGUE ? "" : "restrict ";
    struct text *body = &e->body;
    clt__append(body, "#define %s ", macro);
    for (int buffer = 0; buffer < description->buffer_count; buffer++) {
        /* A write in place also loads from the buffer, and its store is the later node. */
        const struct node *node = &description->nodes[description->node_count - 1];
        while (!((node->op == NODE_LOAD || node->op == NODE_STORE || has_trait(node->op, TRAIT_GATHERS)) &&
                 node->buffer == buffer))
            node--;
        if (typed)
            clt__append(body, "global %s%s *%s", node->op == NODE_STORE ? "" : "const ",
                        clt__dtypes[node->dtype].stored_as, restricted);
        clt__append(body, "b%d, ", buffer);
    }
    if (description->checks)
        clt__append(body, "%s, ", typed ? "global long *reports, const int report" : "reports, report");
    if (description->split)
        clt__append(body, "%spartials, ", typed ? "global char *" : "");
    if (typed)
        clt__append(body,
                    description->parameters_in_buffer ? "global const Parameters%.0d *"
                                                      : "const Parameters%.0d ",
                    e->library->member);
    clt__append(body, "parameters\n");
}

static void emit_entry(struct emitter *e, const char *name, void (*emit_body)(struct emitter *e))
{
    const struct properties *device = &e->library->device;
    int member = e->library->member;
    bool apart = !e->description->gpu && device->cpu && !device->oclgrind;
    clt__study(e);
    if (apart) {
        clt__open(e, "APART void %s%.0d_body(PARAMETERS, long worker, long workers)", name, member);
        emit_body(e);
        clt__close(e);
    }
    clt__line(e, "kernel __attribute__((reqd_work_group_size(%d, 1, 1)))", e->description->group);
    clt__open(e, "void %s%.0d(PARAMETERS)", name, member);
    if (!e->description->gpu)
        clt__line(e, "const long worker = get_global_id(0), workers = get_global_size(0);");
    if (apart)
        clt__line(e, "%s%.0d_body(ARGUMENTS, worker, workers);", name, member);
    else
        emit_body(e);
    clt__close(e);
}

static void emit_epilogue(struct emitter *e, const char *macro, int width)
{
    const struct node *product = e->description->nodes;
    while (product->op != OP_ROUTINE)
        product++;
    e->width = width;
    clt__study(e);
    clt__line(e, "#define %s(index, results) %s_body(index, results, ARGUMENTS)", macro, macro);
    clt__open(e, "INLINE void %s_body(INDEX element, %s results, EPILOGUE_PARAMETERS)", macro,
              TYPE(e, product->dtype, width));
    clt__emit_coordinates(e, 0, e->description->outer_rank, "element", true);
    clt__emit_stores(e, false);
    clt__close(e);
}

static void emit_program(struct emitter *e)
{
    const struct description *description = e->description;
    clt__line(e, "typedef struct { INDEX numbers[%d]; uint words[%d]; } Parameters%.0d;",
              description->number_count, description->word_count, e->library->member);
    const char *member = description->parameters_in_buffer ? "->" : ".";
    clt__line(e, "#define N(place) parameters%snumbers[place]", member);
    clt__line(e, "#define WORD(place) parameters%swords[place]", member);
    define_parameters(e, "ARGUMENTS", false);
    if (description->form == FORM_EPILOGUE) {
        define_parameters(e, "EPILOGUE_PARAMETERS", true);
        emit_epilogue(e, "EPILOGUE", description->width);
        emit_epilogue(e, "EPILOGUE_ONE", 1);
        clt__line(e, "#undef N\n#undef WORD");
        return;
    }
    define_parameters(e, "PARAMETERS", true);
    if (description->form == FORM_ROWS)
        emit_entry(e, MAIN_ENTRY, clt__emit_rows);
    else
        emit_entry(e, MAIN_ENTRY, description->form == FORM_TILED ? clt__emit_tiles : emit_map);
    if (description->split)
        emit_entry(e, FINISH_ENTRY, clt__emit_finish);
    clt__line(e, "#undef N\n#undef WORD\n#undef PARAMETERS\n#undef ARGUMENTS");
}

void clt__generate(struct library *library, const struct description *description)
{
    struct emitter *e = calloc(1, sizeof *e);
    if (!e) {
        clt__out_of_host_memory(library->error);
        return;
    }
    e->description = description;
    e->library = library;
    e->width = description->width;
    clt__append(&library->source, "#define INDEX %s\n#define TILE_SPACE %s\n",
                description->wide ? "long" : "int", description->gpu ? "local" : "private");
    emit_program(e);
    clt__append(&library->source, "#line 1 \"generated\"\n");
    clt__append_bytes(&library->source, e->body.data, e->body.length);
    library->source.failed |= e->body.failed;
    clt__text_free(&e->body);
    clt__free_phrases(e);
    free(e);
}
