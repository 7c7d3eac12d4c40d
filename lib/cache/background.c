/* The thread that builds hot programs and saves new ones. It runs only while it has work.
 *
 * It never calls the log's callback, which may need a lock that a caller holds while it waits for ours. */
#include <string.h>
#include <time.h>

#include "base/thread.h"
#include "cache/table.h"
#include "device/exit.h"

/* To give a binary, PoCL compiles its kernels once more, and runs no others meanwhile. So there the thread
 * saves only once nothing has been launched for some naps, or once it has had many. A device
 * that is still busy then gets a pause after each binary, or a backlog would stop it for seconds. */
#define NAP_NANOSECONDS 10000000
#define QUIET_NAPS 25
#define MOST_NAPS 6000
#define PAUSE_NAPS 300

void clt__add_news(struct programs *programs, const char *format, ...)
{
    if (!programs->log->level)
        return;
    va_list arguments;
    va_start(arguments, format);
    clt__vappend(&programs->news, format, arguments);
    va_end(arguments);
    clt__append_bytes(&programs->news, "", 1);
}

void clt__tell_news(struct programs *programs)
{
    struct text *news = &programs->news;
    for (size_t at = 0; at < news->length; at += strlen(news->data + at) + 1)
        clt__log(programs->log, LOG_DECISIONS, "%s", news->data + at);
    clt__text_free(news);
}

/* PoCL finishes compiling a kernel at its first launch, and the binary has that work only from then on. */
static bool is_ripe(const struct module *module)
{
    return module->complete || (module->run.queue && is_past(module->run));
}

static struct module *next_to_save(const struct programs *programs, bool only_ripe)
{
    for (struct module *module = programs->modules; module && programs->unsaved; module = module->next)
        if (module->unsaved && (!only_ripe || is_ripe(module)))
            return module;
    return NULL;
}

static void save(struct programs *programs, struct module *module)
{
    module->unsaved = false;
    programs->unsaved--;
    module->users++;
    pthread_mutex_unlock(programs->lock);
    clt__store_module(programs, module);
    pthread_mutex_lock(programs->lock);
    clt__release_module(programs, module);
}

static void save_all(struct programs *programs, bool only_ripe)
{
    for (struct module *module; !clt__is_exiting() && (module = next_to_save(programs, only_ripe));)
        save(programs, module);
}

static struct order *next_to_build(const struct programs *programs)
{
    struct order *order = programs->is_closing || clt__is_ending() ? NULL : programs->orders;
    while (order && order->foreseen)
        order = order->next;
    return order;
}

struct naps {
    uint64_t command;
    int quiet, all;
};

/* Takes a nap unless it is time to save, and says whether it did. */
static bool naps_first(struct programs *programs, struct naps *naps)
{
    const struct driver *driver = programs->driver;
    if (!driver->device->pocl || programs->awaiters || clt__is_ending())
        return false;
    if (naps->all >= MOST_NAPS) {
        naps->all -= PAUSE_NAPS;
        return false;
    }
    bool is_quiet = naps->command == driver->command;
    for (const struct program *program = programs->by_use; program && is_quiet; program = program->next)
        is_quiet = program->state != BUILDING;
    naps->command = driver->command;
    naps->quiet = is_quiet ? naps->quiet + 1 : 0;
    if (naps->quiet > QUIET_NAPS)
        return false;
    naps->all++;
    pthread_mutex_unlock(programs->lock);
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    pthread_mutex_lock(programs->lock);
    return true;
}

static void *work(void *data)
{
    struct programs *programs = data;
    struct naps naps = {0};
    pthread_mutex_lock(programs->lock);
    for (;;) {
        struct order *order = next_to_build(programs);
        struct module *module = order ? NULL : next_to_save(programs, true);
        if (order)
            clt__build_order(programs, order, BUILD_IN_BACKGROUND, IGNORED_ERROR);
        else if (!module)
            break;
        else if (!naps_first(programs, &naps))
            save(programs, module);
    }
    programs->is_working = false;
    pthread_cond_broadcast(&programs->built);
    pthread_mutex_unlock(programs->lock);
    clt__end_chore();
    return NULL;
}

/* A thread that is no longer working needs the lock no more. */
static void join_idle_thread(struct programs *programs)
{
    if (programs->has_thread)
        pthread_join(programs->thread, NULL);
    programs->has_thread = false;
}

bool clt__wake_builder(struct programs *programs)
{
    if (programs->is_working)
        return true;
    join_idle_thread(programs);
    if (!clt__begin_chore())
        return false;
    programs->is_working = programs->has_thread = clt__start_thread(&programs->thread, work, programs);
    if (!programs->is_working)
        clt__end_chore();
    return programs->is_working;
}

void clt__save_programs(struct programs *programs)
{
    if (next_to_save(programs, true) && !clt__wake_builder(programs))
        save_all(programs, true);
}

static void await_builder(struct programs *programs)
{
    programs->awaiters++;
    while (programs->is_working)
        pthread_cond_wait(&programs->built, programs->lock);
    programs->awaiters--;
    join_idle_thread(programs);
    clt__tell_news(programs);
}

bool clt__flush_programs(struct programs *programs, struct error *error)
{
    for (struct order *order = programs->orders; order; order = order->next)
        order->foreseen = true;
    if (!clt__build_foreseen(programs, error))
        return false;
    save_all(programs, false);
    await_builder(programs);
    return true;
}

/* Returns how many modules the disk caches lack, which are unsaved from then on. */
static int note_lost_modules(struct programs *programs)
{
    int lost = 0;
    for (struct program *program = programs->by_use; program; program = program->next) {
        struct module *module = program->described ? NULL : program->module;
        if (module && !module->unsaved && !clt__disk_has(programs->settings, module->key)) {
            module->unsaved = true;
            programs->unsaved++;
            lost++;
        }
    }
    return lost;
}

bool clt__restock_disk(struct programs *programs)
{
    if (!note_lost_modules(programs))
        return true;
    save_all(programs, false);
    await_builder(programs);
    return !note_lost_modules(programs);
}

void clt__stop_building(struct programs *programs, bool saves)
{
    programs->is_closing = true;
    await_builder(programs);
    if (saves)
        save_all(programs, false);
}
