/* Modules in the disk caches. A bundle is stored once, and each of its programs has a small entry that points
 * to it. So a program is found by its own source, whichever others it was built with. */
#include <stdlib.h>
#include <string.h>

#include "cache/table.h"
#include "device/program.h"

#define POINTER_MARK "member:"

struct pointer {
    char mark[sizeof POINTER_MARK];
    struct disk_key bundle;
    int64_t member;
};

struct disk_key clt__key_of_source(const struct clt_device *device, const char *source)
{
    const char *parts[] = {source,
                           clt__build_options(device),
                           device->texts[CLT_DEVICE_PLATFORM],
                           device->texts[CLT_DEVICE_NAME],
                           device->texts[CLT_DEVICE_DRIVER],
                           device->texts[CLT_DEVICE_OPENCL]};
    return clt__disk_key(COUNT_OF(parts), parts);
}

struct module *clt__add_module(struct programs *programs, cl_program handle, struct disk_key key)
{
    struct module *module = handle ? malloc(sizeof *module) : NULL;
    if (!module) {
        clt__program_release(handle);
        return NULL;
    }
    *module = (struct module){.handle = handle, .users = 1, .key = key};
    pthread_mutex_lock(programs->lock);
    DL_APPEND(programs->modules, module);
    pthread_mutex_unlock(programs->lock);
    return module;
}

static struct module *share_module(struct programs *programs, struct disk_key key)
{
    pthread_mutex_lock(programs->lock);
    struct module *module = programs->modules;
    while (module && (module->key.high != key.high || module->key.low != key.low))
        module = module->next;
    if (module)
        module->users++;
    pthread_mutex_unlock(programs->lock);
    return module;
}

struct module *clt__load_module(struct programs *programs, struct disk_key key, int *member)
{
    size_t size;
    unsigned char *entry = clt__disk_load(programs->settings, key, &size);
    struct pointer pointer = {0};
    if (entry && size == sizeof pointer && memcmp(entry, POINTER_MARK, sizeof pointer.mark) == 0) {
        memcpy(&pointer, entry, size);
        free(entry);
        key = pointer.bundle;
        *member = (int)pointer.member;
        struct module *module = share_module(programs, key);
        if (module)
            return module;
        entry = clt__disk_load(programs->settings, key, &size);
    }
    cl_program handle = entry ? clt__build_binary(programs->driver, entry, size, IGNORED_ERROR) : NULL;
    free(entry);
    return clt__add_module(programs, handle, key);
}

void clt__store_module(const struct programs *programs, const struct module *module)
{
    const struct settings *settings = programs->settings;
    size_t size;
    unsigned char *binary = clt__program_binary(module->handle, &size);
    if (!binary)
        return;
    clt__disk_store(settings->cache_dir, settings->cache_size, module->key, binary, size);
    free(binary);
    for (int member = 0; member < module->member_count; member++) {
        struct pointer pointer = {POINTER_MARK, module->key, member};
        clt__disk_store(settings->cache_dir, settings->cache_size, module->members[member],
                        (const unsigned char *)&pointer, sizeof pointer);
    }
}
