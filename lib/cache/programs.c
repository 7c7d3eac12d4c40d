/* A context's programs. */
#include "cache/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utlist.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)XXH3_64bits(key, bytes))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "cache/described.h"
#include "device/exit.h"
#include "device/program.h"

#define MOST_PROGRAMS 1024

struct program {
    UT_hash_handle hh;
    struct program *prev, *next; /* least recently used first */
    bool building, saving, unsaved;
    bool described;
    struct parameters parameters;
    cl_program handle; /* NULL if it was refused */
    struct entry *entries;
    struct disk_key disk_key;
    struct moment run; /* the first of its newest kernel */
    unsigned char key[];
};

/* A driver may run its compiler to give a binary, and that compiler's own exit handlers destroy it. */
static pthread_once_t watching = PTHREAD_ONCE_INIT;

static void free_program(struct programs *programs, struct program *program)
{
    HASH_DEL(programs->table, program);
    DL_DELETE(programs->by_use, program);
    programs->unsaved -= program->unsaved;
    while (program->entries) {
        struct entry *entry = program->entries;
        program->entries = entry->next;
        clt__kernel_release(entry->kernel);
        free(entry);
    }
    clt__program_release(program->handle);
    free(program->parameters.at);
    free(program);
}

static struct program *add_program(struct programs *programs, const struct program_request *request)
{
    struct program *oldest = programs->by_use;
    while (oldest && (oldest->building || oldest->saving))
        oldest = oldest->next;
    if (oldest && HASH_COUNT(programs->table) >= MOST_PROGRAMS)
        free_program(programs, oldest);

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

/* What one build makes, while the lock is released. */
struct build {
    struct library library;
    struct disk_key disk_key;
    cl_program handle;
    struct parameters parameters;
    bool from_disk, saved;
    bool turned_down; /* by the request's `rewrite` */
};

static struct disk_key disk_key_of(const struct clt_device *device, const char *source)
{
    const char *parts[] = {source,
                           clt__build_options(device),
                           device->texts[CLT_DEVICE_PLATFORM],
                           device->texts[CLT_DEVICE_NAME],
                           device->texts[CLT_DEVICE_DRIVER],
                           device->texts[CLT_DEVICE_OPENCL]};
    return clt__disk_key(COUNT_OF(parts), parts);
}

static void build_described(const struct programs *programs, const struct program_request *request,
                            struct build *build, struct error *error)
{
    struct disk_key key = disk_key_of(programs->driver->device, request->source);
    build->handle = clt__load_described(programs->driver, programs->settings, key, &build->parameters);
    build->from_disk = build->handle;
    build->saved = true;
    if (!build->handle)
        build->handle = clt__compile_described(programs->driver, programs->settings, key, request->source,
                                               &build->parameters, request->build_log, error);
}

static void rewrite_binary(const struct programs *programs, const struct program_request *request,
                           struct build *build, struct error *error)
{
    size_t size;
    unsigned char *plain = clt__program_binary(build->handle, &size);
    unsigned char *binary = plain ? request->rewrite(plain, &size, error) : NULL;
    build->turned_down = error->status == CLT_DEVICE_ERROR;
    clt__program_release(build->handle);
    build->handle = binary ? clt__build_binary(programs->driver, binary, size, error) : NULL;
    if (build->handle)
        clt__disk_store(programs->settings->cache_dir, programs->settings->cache_size, build->disk_key,
                        binary, size);
    else
        clt__error(error, CLT_DEVICE_ERROR, "the driver gives no binary to edit");
    build->saved = true;
    free(plain);
    free(binary);
}

static void run_build(const struct programs *programs, const struct program_request *request,
                      struct build *build, struct error *error)
{
    const struct clt_device *device = programs->driver->device;
    clt__library_start(&build->library, &device->properties, error);
    request->write(&build->library, request->data);
    if (build->library.source.failed)
        clt__out_of_host_memory(error);
    if (error->status != CLT_OK)
        return;

    build->disk_key = disk_key_of(device, build->library.source.data);
    size_t size;
    unsigned char *binary = clt__disk_load(programs->settings, build->disk_key, &size);
    if (binary)
        build->handle = clt__build_binary(programs->driver, binary, size, IGNORED_ERROR);
    free(binary);
    build->saved = build->from_disk = build->handle;
    if (!build->handle)
        build->handle = clt__build_source(programs->driver, build->library.source.data, error);
    if (build->handle && !build->from_disk && request->rewrite)
        rewrite_binary(programs, request, build, error);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static enum lookup build_program(struct programs *programs, const struct program_request *request,
                                 struct error *error)
{
    struct program *program = add_program(programs, request);
    if (!program) {
        clt__out_of_host_memory(error);
        return PROGRAM_FAILED;
    }
    struct build build = {0};
    struct error failure = {0};
    program->building = true;
    pthread_mutex_unlock(programs->lock);
    double start = milliseconds();
    (request->source ? build_described : run_build)(programs, request, &build, &failure);
    pthread_mutex_lock(programs->lock);
    program->building = false;
    pthread_cond_broadcast(&programs->built);

    const char *source = request->source ? request->source : build.library.source.data;
    if (source)
        clt__log(programs->log, LOG_SOURCE, "source:\n%s", source);
    clt__library_free(&build.library);
    if (build.turned_down)
        programs->useless = request->rewrite;
    program->described = request->source;
    program->parameters = build.parameters;
    if (build.handle) {
        program->handle = build.handle;
        program->disk_key = build.disk_key;
        program->unsaved = !build.saved && programs->settings->cache_dir;
        programs->unsaved += program->unsaved;
        if (program->unsaved)
            clt__watch_for_exit(&watching);
        programs->driver->counters[build.from_disk ? CLT_DISK_HITS : CLT_COMPILES]++;
        clt__log(programs->log, LOG_DECISIONS, "%s a program in %d ms",
                 build.from_disk ? "loaded" : "compiled", (int)(milliseconds() - start));
    } else if (request->optional && failure.status == CLT_DEVICE_ERROR) {
        clt__log(programs->log, LOG_DECISIONS, "doing without a program: %s", failure.message);
    } else {
        free_program(programs, program);
        clt__error(error, failure.status, "%s", failure.message);
        return PROGRAM_FAILED;
    }
    return PROGRAM_AGAIN;
}

enum lookup clt__find_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error)
{
    if (request->optional && request->rewrite && request->rewrite == programs->useless)
        return PROGRAM_REFUSED;
    struct program *found;
    HASH_FIND(hh, programs->table, request->key, request->key_bytes, found);
    if (!found)
        return build_program(programs, request, error);
    if (found->building) {
        pthread_cond_wait(&programs->built, programs->lock);
        return PROGRAM_AGAIN;
    }
    if (!found->handle && !request->optional) {
        free_program(programs, found);
        return PROGRAM_AGAIN;
    }
    DL_DELETE(programs->by_use, found);
    DL_APPEND(programs->by_use, found);
    *program = found;
    return found->handle ? PROGRAM_READY : PROGRAM_REFUSED;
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
    entry->kernel = clt__kernel_create(programs->driver, program->handle, name, &entry->largest_group, error);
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
        program->run = (struct moment){queue, queue->clock + 1};
    }
    return entry;
}

static struct program *next_to_save(const struct programs *programs)
{
    for (struct program *program = programs->by_use; program && programs->unsaved; program = program->next)
        if (program->unsaved && program->run.queue && is_past(program->run))
            return program;
    return NULL;
}

void clt__save_programs(struct programs *programs)
{
    for (struct program *program; !clt__is_exiting() && (program = next_to_save(programs));) {
        program->unsaved = false;
        programs->unsaved--;
        program->saving = true;
        pthread_mutex_unlock(programs->lock);
        size_t size;
        unsigned char *binary = clt__program_binary(program->handle, &size);
        if (binary)
            clt__disk_store(programs->settings->cache_dir, programs->settings->cache_size, program->disk_key,
                            binary, size);
        free(binary);
        pthread_mutex_lock(programs->lock);
        program->saving = false;
    }
}

void clt__free_programs(struct programs *programs)
{
    while (programs->by_use)
        free_program(programs, programs->by_use);
}
