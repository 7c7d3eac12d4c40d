/* A context, and the workers that use it. */
#include "exec/context.h"

#include "device/foreign.h"
#include "device/patience.h"
#include "exec/reader.h"
#include "exec/recording.h"
#include "exec/vkfft.h"

/* Commands that may be outstanding, and host memory that may be waiting for them. */
#define MOST_OUTSTANDING 1024
#define MOST_RETIRED_BYTES (256 << 20)

/* From this much on, the host looks after each launch whether it can free some. */
#define WATCHED_RETIRED_BYTES (8 << 20)

static void destroy(struct context *context)
{
    lock_context(context);
    clt__finish_queues(&context->driver);
    clt__stop_building(&context->programs, !context->driver.lost);
    pthread_mutex_unlock(&context->lock);
    clt__free_programs(&context->programs);
    while (context->functions) {
        struct function *function = context->functions;
        context->functions = function->next;
        free(function->text);
        free(function);
    }
    clt__free_vkfft_plans(context);
    clt__buffer_release(&context->driver, context->reports);
    clt__driver_close(&context->driver);
    clt__settings_free(&context->settings);
    pthread_cond_destroy(&context->programs.built);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

struct tuning_owner clt__tuning_owner(const struct context *context)
{
    const struct clt_device *device = context->driver.device;
    return (struct tuning_owner){device->texts[CLT_DEVICE_PLATFORM], device->texts[CLT_DEVICE_NAME],
                                 device->texts[CLT_DEVICE_DRIVER], context->target.gpu_schedule,
                                 context->settings.portable};
}

static void take_tuning(struct context *context)
{
    struct target *target = &context->target;
    struct tuning_owner owner = clt__tuning_owner(context);
    struct tuning_path path = clt__tuning_path(context->settings.tuning_dir, &owner);
    struct error flaw = {0};
    if (clt__read_tuning(path.text, &owner, &target->device, &target->tuning, &flaw))
        clt__log(&context->log, LOG_DECISIONS, "tuned by %s", path.text);
    else if (flaw.status != CLT_OK)
        clt__log(&context->log, LOG_DECISIONS, "ignoring %s: %s", path.text, flaw.message);
}

static bool set_up(struct context *context, const char *const *list, cl_command_queue queue,
                   struct error *error)
{
    struct settings *settings = &context->settings;
    if (!clt__settings_parse(settings, list, error))
        return false;
    const struct clt_device *device =
        queue ? clt__adopt_context(&context->driver, queue, settings->trace, error)
              : clt__choose_device(settings->device, error);
    if (!device ||
        !clt__driver_open(&context->driver, device, settings->memory_limit, settings->trace, error))
        return false;
    if (settings->default_f64 && !device->properties.fp64)
        return clt__error(error, CLT_UNSUPPORTED_ERROR,
                          "the device has no fp64, which default_float=f64 needs");
    context->target = (struct target){
        .device = device->properties,
        .gpu_schedule = takes_gpu_schedule(settings, device->properties.cpu),
        .always_tuned = settings->schedule != SCHEDULE_AUTO,
        .fusion = settings->fusion,
        .memory_limit = context->driver.memory_limit,
    };
    if (settings->portable) {
        context->target.device.nvidia = 0;
        context->target.device.subgroups = false;
    }
    context->log.level = settings->log;
    if (settings->tuning_dir)
        take_tuning(context);
    return true;
}

struct context *clt__context_open(const char *const *settings, cl_command_queue queue, struct error *error)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context) {
        clt__out_of_host_memory(error);
        return NULL;
    }
    pthread_mutex_init(&context->lock, NULL);
    context->references = 1;
    context->graph = (struct graph){.driver = &context->driver, .serial = FIRST_SERIAL};
    context->programs = (struct programs){.driver = &context->driver,
                                          .device = &context->target.device,
                                          .settings = &context->settings,
                                          .log = &context->log,
                                          .lock = &context->lock};
    pthread_cond_init(&context->programs.built, NULL);
    if (!set_up(context, settings, queue, error)) {
        destroy(context);
        return NULL;
    }
    lock_context(context);
    return context;
}

void clt__context_leave(struct context *context)
{
    clt__return_borrowed(&context->driver, &context->lock);
    bool last = --context->references == 0;
    pthread_mutex_unlock(&context->lock);
    if (last)
        destroy(context);
}

bool clt__worker_start(struct worker *worker, struct context *context, struct queue *queue)
{
    worker->queue = queue ? queue : clt__spare_queue(&context->driver, QUEUE_OF_STREAM, &worker->error);
    if (!worker->queue)
        return false;
    worker->queue->users++;
    worker->context = context;
    worker->stint.is_due = context->settings.small_work == SMALL_WORK_HOST;
    context->references++;
    return true;
}

void clt__worker_end(struct worker *worker)
{
    free(worker->draft);
    free(worker->plan);
    free(worker->stint.scratch);
    clt__free_sequence(&worker->sequence);
    free(worker->stack.at);
    free(worker->groups.at);
    clt__text_free(&worker->key);
    clt__text_free(&worker->steps);
    clt__text_free(&worker->long_message);
    if (!worker->context || clt__forked)
        return;
    lock_context(worker->context);
    clt__flush(worker->queue);
    clt__leave_reader(worker);
    worker->queue->users--;
    clt__context_leave(worker->context);
}

struct origin clt__origin(const struct worker *worker)
{
    const struct recording *recording = worker->recording;
    return (struct origin){worker->queue, recording && !recording->paused ? recording->number : 0};
}

bool clt__worker_wait(struct worker *worker, struct moment moment)
{
    struct context *context = worker->context;
    if (!clt__await_patiently(moment, &context->lock, &worker->error))
        return false;
    clt__free_retired(&context->driver);
    clt__save_programs(&context->programs);
    return true;
}

bool clt__worker_pace(struct worker *worker)
{
    struct queue *queue = worker->queue;
    struct driver *driver = queue->driver;
    if (driver->retired_bytes > WATCHED_RETIRED_BYTES) {
        clt__free_retired(driver);
        if (!clt__mark(queue_now(queue), &worker->error))
            return false;
    }
    if (driver->retired_bytes > MOST_RETIRED_BYTES || driver->retired_bytes > driver->memory_limit)
        return clt__worker_wait(worker, queue_now(queue));
    if (queue->clock - queue->done > MOST_OUTSTANDING)
        return clt__worker_wait(worker, (struct moment){queue, queue->clock - MOST_OUTSTANDING / 2});
    return clt__keep_going(&worker->context->lock, &worker->error);
}
