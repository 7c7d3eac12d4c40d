/* The OpenCL objects that have passed through the shim, and the health of their contexts. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "parts.h"

/* The health of so many recent contexts is kept. */
#define LIVES 1024

struct entry {
    void *handle;
    struct object object;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static long lives;
static _Atomic(enum health) healths[LIVES];
static char complaint[256];
static bool complained;

static struct entry *find(void *handle)
{
    struct entry *entry;
    HASH_FIND_PTR(entries, &handle, entry);
    return entry;
}

struct object *shim_object(void *handle)
{
    static _Thread_local struct object blank;
    blank = (struct object){0};
    pthread_mutex_lock(&lock);
    struct entry *entry = find(handle);
    pthread_mutex_unlock(&lock);
    return entry ? &entry->object : &blank;
}

void shim_add_object(void *handle, void *parent)
{
    long life = shim_object(parent)->life;
    pthread_mutex_lock(&lock);
    struct entry *entry = find(handle);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        entry->handle = handle;
        HASH_ADD_PTR(entries, handle, entry);
    }
    if (!parent) {
        life = ++lives;
        healths[life % LIVES] = HEALTHY;
    }
    free(entry->object.arguments);
    /* One that is remembered may have references already. */
    entry->object = (struct object){.references = entry->object.references + 1, .life = life};
    pthread_mutex_unlock(&lock);
}

void shim_add_reference(void *handle)
{
    struct object *object = shim_object(handle);
    pthread_mutex_lock(&lock);
    object->references++;
    pthread_mutex_unlock(&lock);
}

static bool use(const char *name, void *handle, int dropped)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(handle);
    bool held = !entry || entry->object.references > 0;
    if (entry && held)
        entry->object.references -= dropped;
    pthread_mutex_unlock(&lock);
    if (!held)
        shim_complain(CL_INVALID_VALUE, name, "an object that was released");
    return held;
}

bool shim_drop_reference(const char *name, void *handle)
{
    return use(name, handle, 1);
}

bool shim_is_held(const char *name, void *handle)
{
    return use(name, handle, 0);
}

enum health shim_health(void *handle)
{
    long life = shim_object(handle)->life;
    return life ? healths[life % LIVES] : HEALTHY;
}

void shim_harm(void *handle, enum health health)
{
    healths[shim_object(handle)->life % LIVES] = health;
}

struct totals {
    long references;
    size_t bytes, resident_bytes;
};

static struct totals add_up(void)
{
    struct totals totals = {0};
    pthread_mutex_lock(&lock);
    for (const struct entry *entry = entries; entry; entry = entry->hh.next) {
        const struct object *object = &entry->object;
        totals.references += object->references;
        totals.bytes += object->references ? object->bytes : 0;
        totals.resident_bytes += object->references && object->resident ? object->bytes : 0;
    }
    pthread_mutex_unlock(&lock);
    return totals;
}

long shim_references(void)
{
    return add_up().references;
}

size_t shim_buffer_bytes(void)
{
    return add_up().bytes;
}

size_t shim_ledger_bytes(void)
{
    pthread_mutex_lock(&lock);
    size_t bytes = entries ? entries->hh.tbl->num_buckets * sizeof(UT_hash_bucket) : 0;
    for (struct entry *entry = entries; entry; entry = entry->hh.next)
        bytes += malloc_usable_size(entry) + sizeof(size_t);
    pthread_mutex_unlock(&lock);
    return bytes;
}

size_t shim_resident_bytes(void)
{
    return add_up().resident_bytes;
}

cl_int shim_complain(cl_int status, const char *name, const char *breach)
{
    pthread_mutex_lock(&lock);
    if (!complained)
        snprintf(complaint, sizeof complaint, "%s was given %s", name, breach);
    complained = true;
    pthread_mutex_unlock(&lock);
    return status;
}

const char *shim_complaint(void)
{
    pthread_mutex_lock(&lock);
    const char *text = complained ? complaint : NULL;
    complained = false;
    pthread_mutex_unlock(&lock);
    return text;
}
