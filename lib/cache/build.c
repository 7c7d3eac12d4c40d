/* One build: from orders to programs that are ready. */
#include <stdlib.h>

#include "base/clock.h"
#include "cache/described.h"
#include "cache/table.h"
#include "device/exit.h"
#include "device/program.h"

/* A driver may run its compiler to give a binary, and that compiler's own exit handlers destroy it. */
static pthread_once_t watching = PTHREAD_ONCE_INIT;

struct build {
    struct programs *programs;
    enum effort effort;
    int count;
    struct order *orders[LARGEST_BUNDLE];

    /* Of the orders that were not on disk. */
    int missing_count;
    struct order *missing[LARGEST_BUNDLE];
    struct module *module;
    bool saved, primed;
    bool turned_down; /* by the request's `rewrite` */
    struct error error;
};

static bool write_together(const struct programs *programs, int count, struct order *const *orders,
                           struct text *source, struct error *error)
{
    struct library library;
    clt__library_start(&library, programs->device, error);
    for (; library.member < count; library.member++)
        orders[library.member]->request.write(&library, orders[library.member]->request.data);
    if (library.source.failed)
        clt__out_of_host_memory(error);
    *source = library.source;
    library.source = (struct text){0};
    clt__library_free(&library);
    return error->status == CLT_OK;
}

bool clt__write_source(const struct programs *programs, struct order *order, struct error *error)
{
    return order->source.data || write_together(programs, 1, &order, &order->source, error);
}

/* ---- Without the lock */

static void keep_module(struct build *build, cl_program handle, struct disk_key key)
{
    build->module = clt__add_module(build->programs, handle, key);
    if (handle && !build->module)
        clt__out_of_host_memory(&build->error);
}

static void build_described(struct build *build, struct order *order)
{
    const struct programs *programs = build->programs;
    const struct program_request *request = &order->request;
    struct disk_key key = clt__key_of_source(programs->driver->device, request->source);
    cl_program handle = clt__load_described(programs->driver, programs->settings, key, &order->parameters);
    if (!handle) {
        build->missing[build->missing_count++] = order;
        handle = clt__compile_described(programs->driver, programs->settings, key, request->source,
                                        &order->parameters, request->build_log, &build->error);
    }
    keep_module(build, handle, key);
    order->module = build->module;
    build->saved = true;
}

static cl_program rewrite_binary(struct build *build, const struct order *order, cl_program plain_handle)
{
    const struct programs *programs = build->programs;
    size_t size;
    unsigned char *plain = clt__program_binary(plain_handle, &size);
    unsigned char *binary = plain ? order->request.rewrite(plain, &size, &build->error) : NULL;
    build->turned_down = build->error.status == CLT_DEVICE_ERROR;
    clt__program_release(plain_handle);
    cl_program handle = binary ? clt__build_binary(programs->driver, binary, size, &build->error) : NULL;
    if (handle)
        clt__disk_store(programs->settings->cache_dir, programs->settings->cache_size, order->disk_key,
                        binary, size);
    else
        clt__error(&build->error, CLT_DEVICE_ERROR, "the driver gives no binary to edit");
    build->saved = true;
    free(plain);
    free(binary);
    return handle;
}

static void compile_missing(struct build *build)
{
    const struct driver *driver = build->programs->driver;
    const struct order *first = build->missing[0];
    struct text bundle = {0};
    if (build->missing_count == 1 ||
        write_together(build->programs, build->missing_count, build->missing, &bundle, &build->error)) {
        const char *source = bundle.data ? bundle.data : first->source.data;
        cl_program handle = clt__build_source(driver, source, &build->error);
        if (handle && first->request.rewrite)
            handle = rewrite_binary(build, first, handle);
        keep_module(build, handle, clt__key_of_source(driver->device, source));
    }
    clt__text_free(&bundle);

    /* A caller's own launch serves as well, unless the binary is wanted before that. */
    build->primed = build->effort == BUILD_IN_BACKGROUND || build->programs->settings->cache_dir;
    for (int member = 0; build->module && member < build->missing_count; member++) {
        struct order *order = build->missing[member];
        order->module = build->module;
        order->member = member;
        if (driver->device->pocl && build->primed)
            build->primed =
                order->has_primer && clt__prime(driver, build->module->handle, member, &order->primer);
    }
}

static void run_build(struct build *build)
{
    for (int i = 0; i < build->count; i++) {
        struct order *order = build->orders[i];
        if (!clt__write_source(build->programs, order, &build->error))
            return;
        order->disk_key = clt__key_of_source(build->programs->driver->device, order->source.data);
        order->module = clt__load_module(build->programs, order->disk_key, &order->member);
        if (!order->module)
            build->missing[build->missing_count++] = order;
    }
    if (build->missing_count && build->effort != ONLY_LOAD)
        compile_missing(build);
}

/* ---- With the lock */

/* A caller builds only what it is about to need, and leaves the rest to the background thread. */
static void take_orders(struct build *build, struct order *first)
{
    struct programs *programs = build->programs;
    build->orders[build->count++] = first;
    for (struct order *order = programs->orders; order && build->count < LARGEST_BUNDLE; order = order->next)
        if (order != first && first->request.bundle && order->request.bundle == first->request.bundle &&
            build->effort == (order->foreseen ? BUILD_FOR_CALLER : BUILD_IN_BACKGROUND))
            build->orders[build->count++] = order;
    for (int i = 0; i < build->count; i++) {
        DL_DELETE(programs->orders, build->orders[i]);
        build->orders[i]->program->state = BUILDING;
    }
}

static void publish_compiled(struct build *build, int time)
{
    struct programs *programs = build->programs;
    struct module *module = build->module;
    bool awaited = build->effort == BUILD_FOR_CALLER;
    for (int member = 0; member < build->missing_count; member++) {
        module->members[member] = build->missing[member]->disk_key;
        awaited |= build->missing[member]->awaited;
    }
    module->member_count = build->missing_count > 1 ? build->missing_count : 0;
    module->users += build->missing_count - 1;
    module->complete = build->primed;
    module->unsaved = !build->saved && programs->settings->cache_dir;
    programs->unsaved += module->unsaved;
    if (module->unsaved)
        clt__watch_for_exit(&watching);
    programs->driver->counters[CLT_COMPILES]++;
    programs->driver->counters[CLT_COMPILES_AWAITED] += awaited;
    clt__add_news(programs, "compiled a program%s%.0d%s in %d ms%s", module->member_count ? " of " : "",
                  module->member_count, module->member_count ? " kernels" : "", time,
                  awaited ? "" : ", in the background");
}

static void publish(struct build *build, struct order *order, int time)
{
    struct programs *programs = build->programs;
    struct program *program = order->program;
    const char *source = order->request.source ? order->request.source : order->source.data;
    bool is_new = build->missing_count && order->module == build->module;
    if (source && (order->module || build->effort != ONLY_LOAD) && programs->log->level >= LOG_SOURCE)
        clt__add_news(programs, "source:\n%s", source);
    program->described = order->request.source;
    program->parameters = order->parameters;
    program->module = order->module;
    program->member = order->member;
    programs->made += order->module != NULL;
    if (order->module && !is_new) {
        programs->driver->counters[CLT_DISK_HITS]++;
        clt__add_news(programs, "loaded a program in %d ms", time);
    }
    bool failed = !order->module && build->error.status != CLT_OK;
    bool refused = failed && build->error.status == CLT_DEVICE_ERROR && order->request.optional;
    if (order->module)
        clt__close_account(programs, &order->request);
    if (refused)
        clt__add_news(programs, "doing without a program: %s", build->error.message);
    enum state without = refused                                          ? REFUSED
                         : failed && build->effort == BUILD_IN_BACKGROUND ? GIVEN_UP
                                                                          : ABSENT;
    clt__end_order(order, order->module ? READY : without);
    if (failed && without == ABSENT)
        clt__drop_program(programs, program);
}

bool clt__build_order(struct programs *programs, struct order *order, enum effort effort, struct error *error)
{
    struct build build = {.programs = programs, .effort = effort};
    take_orders(&build, order);
    pthread_mutex_unlock(programs->lock);
    int64_t start = nanoseconds(CLOCK_MONOTONIC);
    if (order->request.source)
        build_described(&build, order);
    else
        run_build(&build);
    int time = (int)((nanoseconds(CLOCK_MONOTONIC) - start) / MILLISECOND);
    pthread_mutex_lock(programs->lock);
    pthread_cond_broadcast(&programs->built);

    if (build.turned_down)
        programs->useless = order->request.rewrite;
    bool is_sound =
        build.error.status == CLT_OK || (build.error.status == CLT_DEVICE_ERROR && order->request.optional);
    bool compiled = build.module && build.missing_count;
    if (compiled)
        publish_compiled(&build, time);
    for (int i = 0; i < build.count; i++)
        publish(&build, build.orders[i], time);
    if (effort != BUILD_IN_BACKGROUND)
        clt__tell_news(programs);
    return is_sound || clt__error(error, build.error.status, "%s", build.error.message);
}
