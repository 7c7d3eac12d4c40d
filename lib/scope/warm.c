/* The primitives of clt_warm. */
#include "scope/warm.h"

#include <errno.h>
#include <stdlib.h>

#include "cache/disk.h"
#include "exec/generic.h"
#include "scope/scope.h"

bool clt__check_may_warm(clt_scope *s)
{
    const struct settings *settings = clt__settings(s);
    if (worker_of(s)->recording)
        return clt__fail(s, CLT_VALUE_ERROR, "a capture is under way");
    if (!settings->cache_dir)
        return clt__fail(s, CLT_IO_ERROR,
                         "there is no disk cache to fill: cache_dir is empty, or HOME is not set");
    if (!settings->cache_size)
        return clt__fail(s, CLT_IO_ERROR, "there is no disk cache to fill: cache_size is 0");
    size_t count;
    struct disk_file *files = clt__disk_list(settings->cache_dir, DISK_OWN, &count);
    bool distrusted = !files && errno == EPERM;
    free(files);
    return !distrusted || clt__fail(s, CLT_IO_ERROR,
                                    "the disk cache %s is not used: another user owns it or may write to it",
                                    settings->cache_dir);
}

int clt__interpreter_steps(void)
{
    return clt__generic_count();
}

void clt__warm_interpreter(clt_scope *s, int step)
{
    lock_context(context_of(s));
    clt__warm_generic(worker_of(s), step);
    unlock_context(context_of(s));
}

void clt__set_warming(clt_scope *s, bool warming)
{
    worker_of(s)->is_warming = warming;
}

void clt__store_programs(clt_scope *s, bool verifies)
{
    if (has_failed(s))
        return;
    struct context *context = context_of(s);
    lock_context(context);
    bool lacks = clt__flush_programs(&context->programs, &worker_of(s)->error) && verifies &&
                 !clt__restock_disk(&context->programs);
    unlock_context(context);
    if (lacks)
        clt__fail(s, CLT_IO_ERROR,
                  "the disk cache %s does not keep the kernels: it cannot be written, the disk is full, "
                  "cache_size is too small, or the driver gives no binaries",
                  context->settings.cache_dir);
}
