/* The table of a context's programs, and their kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache/table.h"
#include "device/program.h"

#define MOST_PROGRAMS 1024

void clt__release_module(struct programs *programs, struct module *module)
{
    if (!module || --module->users)
        return;
    DL_DELETE(programs->modules, module);
    programs->unsaved -= module->unsaved;
    clt__program_release(module->handle);
    free(module);
}

void clt__end_order(struct order *order, enum state state)
{
    order->program->state = state;
    order->program->order = NULL;
    clt__text_free(&order->source);
    free(order);
}

void clt__drop_program(struct programs *programs, struct program *program)
{
    if (program->state == ORDERED) {
        DL_DELETE(programs->orders, program->order);
        clt__end_order(program->order, ABSENT);
    }
    HASH_DEL(programs->table, program);
    DL_DELETE(programs->by_use, program);
    while (program->entries) {
        struct entry *entry = program->entries;
        program->entries = entry->next;
        clt__kernel_release(entry->kernel);
        free(entry);
    }
    clt__release_module(programs, program->module);
    free(program->parameters.at);
    free(program);
}

static struct program *look_up(const struct programs *programs, const struct program_request *request)
{
    struct program *found;
    HASH_FIND(hh, programs->table, request->key, request->key_bytes, found);
    return found;
}

static struct program *add_program(struct programs *programs, const struct program_request *request)
{
    struct program *oldest = programs->by_use;
    while (oldest && oldest->state == BUILDING)
        oldest = oldest->next;
    if (oldest && HASH_COUNT(programs->table) >= MOST_PROGRAMS)
        clt__drop_program(programs, oldest);

    struct program *program = calloc(1, sizeof *program + request->key_bytes);
    if (!program)
        return NULL;
    memcpy(program->key, request->key, request->key_bytes);
    HASH_ADD_KEYPTR(hh, programs->table, program->key, request->key_bytes, program);
    if (!program->hh.tbl) {
        free(program);
        return NULL;
    }
    DL_APPEND(programs->by_use, program);
    return program;
}

/* Enters the program into the table if it is new, and orders it. NULL without memory. */
static struct order *place_order(struct programs *programs, const struct program_request *request)
{
    struct order *order = calloc(1, sizeof *order);
    struct program *program = look_up(programs, request);
    if (!order || !(program || (program = add_program(programs, request)))) {
        free(order);
        return NULL;
    }
    order->program = program;
    order->request = *request;
    order->request.key = program->key;
    order->request.data = request->bundle ? program->key : request->data;
    order->has_primer = request->prime && request->prime(&order->primer, request->data);
    program->state = ORDERED;
    program->order = order;
    DL_APPEND(programs->orders, order);
    return order;
}

static enum lookup build(struct programs *programs, const struct program_request *request,
                         struct order *order, enum effort effort, struct error *error)
{
    if (!order && !(order = place_order(programs, request))) {
        clt__out_of_host_memory(error);
        return PROGRAM_FAILED;
    }
    order->request.optional = request->optional;
    return clt__build_order(programs, order, effort, error) ? PROGRAM_AGAIN : PROGRAM_FAILED;
}

static enum lookup use(struct programs *programs, struct program *found, struct program **program)
{
    if (programs->news.length)
        clt__tell_news(programs);
    if (!found || (found->state != READY && found->state != REFUSED))
        return PROGRAM_ABSENT;
    DL_DELETE(programs->by_use, found);
    DL_APPEND(programs->by_use, found);
    *program = found;
    return found->state == READY ? PROGRAM_READY : PROGRAM_REFUSED;
}

enum lookup clt__find_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error)
{
    if (request->optional && request->rewrite && request->rewrite == programs->useless)
        return PROGRAM_REFUSED;
    struct program *found = look_up(programs, request);
    if (found && found->state == BUILDING) {
        found->order->awaited = true;
        pthread_cond_wait(&programs->built, programs->lock);
        return PROGRAM_AGAIN;
    }
    if (found && (found->state == READY || (found->state == REFUSED && request->optional)))
        return use(programs, found, program);
    return build(programs, request, found ? found->order : NULL, BUILD_FOR_CALLER, error);
}

enum lookup clt__peek_program(struct programs *programs, const struct program_request *request,
                              struct program **program)
{
    enum lookup lookup = use(programs, look_up(programs, request), program);
    return lookup == PROGRAM_REFUSED && !request->optional ? PROGRAM_ABSENT : lookup;
}

enum lookup clt__load_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error)
{
    if (!look_up(programs, request) && (programs->settings->cache_dir || programs->settings->shipped_cache))
        return build(programs, request, NULL, ONLY_LOAD, error);
    return clt__peek_program(programs, request, program);
}

bool clt__foresee_program(struct programs *programs, const struct program_request *request)
{
    struct program *found = look_up(programs, request);
    struct order *order = !found || found->state == ABSENT ? place_order(programs, request)
                          : found->state == ORDERED        ? found->order
                                                           : NULL;
    if (order)
        order->foreseen = true;
    return order;
}

bool clt__has_full_bundle(const struct programs *programs)
{
    int count = 0;
    for (const struct order *order = programs->orders; order; order = order->next)
        count += order->foreseen;
    return count >= LARGEST_BUNDLE;
}

bool clt__build_foreseen(struct programs *programs, struct error *error)
{
    for (;;) {
        struct order *order;
        DL_SEARCH_SCALAR(programs->orders, order, foreseen, true);
        if (!order)
            return true;
        if (!clt__build_order(programs, order, BUILD_FOR_CALLER, error))
            return false;
    }
}

void clt__order_program(struct programs *programs, const struct program_request *request)
{
    struct program *found = look_up(programs, request);
    struct order *order = !found || found->state == ABSENT ? place_order(programs, request) : NULL;
    struct error unheard = {0};
    /* Only a key outlasts the request. */
    if (order &&
        !((request->bundle || clt__write_source(programs, order, &unheard)) && clt__wake_builder(programs)))
        clt__drop_program(programs, order->program);
}

static bool describe_entry(const struct programs *programs, const struct program *program,
                           struct entry *entry, struct error *error)
{
    for (size_t i = 0; i < program->parameters.count; i++)
        if (strcmp(program->parameters.at[i].kernel, entry->name) == 0 && entry->parameters.count++ == 0)
            entry->parameters.at = &program->parameters.at[i];
    return clt__launch_limits(programs->driver, entry->kernel, &entry->limits, error);
}

static struct entry *find_entry(struct programs *programs, struct program *program, const char *name,
                                struct error *error)
{
    for (struct entry *entry = program->entries; entry; entry = entry->next)
        if (strcmp(entry->name, name) == 0)
            return entry;
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    entry->class = (uint64_t)1 << programs->entries_made++ % KERNEL_CLASSES;
    entry->kernel = clt__kernel_create(programs->driver, program->module->handle, name, program->member,
                                       &entry->largest_group, error);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    if (!entry->kernel || (program->described && !describe_entry(programs, program, entry, error))) {
        if (entry->kernel)
            clt__kernel_release(entry->kernel);
        free(entry);
        return NULL;
    }
    LL_PREPEND(program->entries, entry);
    return entry;
}

struct entry *clt__program_entry(struct programs *programs, struct program *program, const char *name,
                                 struct queue *queue, struct error *error)
{
    struct entry *entry = find_entry(programs, program, name, error);
    if (entry && queue && !entry->launched) {
        entry->launched = true;
        program->module->run = (struct moment){queue, queue->clock + 1};
    }
    return entry;
}

void clt__free_programs(struct programs *programs)
{
    while (programs->by_use)
        clt__drop_program(programs, programs->by_use);
    clt__text_free(&programs->news);
}
