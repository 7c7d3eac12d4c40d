/* Launching a generated kernel. */
#include "exec/launch.h"

#include <string.h>

#include "codegen/generate.h"
#include "exec/faults.h"
#include "exec/recording.h"

bool clt__worker_submit(struct worker *worker, const struct command *command)
{
    return worker->recording ? clt__record_command(worker, command)
                             : clt__submit(worker->queue, command, &worker->error);
}

bool clt__launch(struct worker *worker, const struct entry *entry, const char *name, int64_t groups,
                 int group, int count, const struct argument *arguments)
{
    struct range range = {1, {(size_t)groups * (size_t)group}, {(size_t)group}};
    return clt__worker_submit(worker, &(struct command){.name = name,
                                                        .count = count,
                                                        .arguments = arguments,
                                                        .kernel = entry->kernel,
                                                        .range = range,
                                                        .classes = entry->class});
}

static void add_argument(struct binding *binding, struct argument argument)
{
    binding->arguments[binding->count++] = argument;
}

bool clt__bind(struct worker *worker, struct plan *plan, struct buffer *const *outputs,
               struct binding *binding)
{
    const struct description *description = &plan->description;
    struct context *context = worker->context;
    binding->count = 0;
    binding->report = -1;
    binding->partials = binding->parameters = NULL;
    for (int i = 0; i < description->buffer_count; i++)
        add_argument(binding,
                     i < plan->draft->store_count ? WRITES(outputs[i]) : READS(plan->buffers[i]->buffer));
    if (description->checks) {
        binding->report = clt__claim_report(worker);
        if (binding->report < 0)
            return false;
        add_argument(binding, WRITES(context->reports));
        add_argument(binding,
                     (struct argument){.is_report = true, .data = &binding->report, .size = sizeof(int)});
    }
    if (description->split) {
        binding->partials = clt__buffer_new(&context->driver, (size_t)plan->partial_bytes, &worker->error);
        add_argument(binding, WRITES(binding->partials));
    }
    if (description->parameters_in_buffer) {
        binding->parameters = clt__buffer_on_host(&context->driver, plan->parameter_bytes, &worker->error);
        if (binding->parameters)
            memcpy(binding->parameters->host, &plan->parameters, plan->parameter_bytes);
        add_argument(binding, READS(binding->parameters));
    } else {
        add_argument(binding, (struct argument){.data = &plan->parameters, .size = plan->parameter_bytes});
    }
    return (binding->partials || !description->split) &&
           (binding->parameters || !description->parameters_in_buffer);
}

void clt__unbind(struct worker *worker, struct binding *binding)
{
    clt__buffer_release(&worker->context->driver, binding->partials);
    clt__buffer_release(&worker->context->driver, binding->parameters);
}

static void write_source(struct library *library, const void *description)
{
    clt__generate(library, description);
}

static bool launch(struct worker *worker, const struct entry *run, const struct entry *finish,
                   struct buffer *const *outputs)
{
    struct context *context = worker->context;
    struct plan *plan = worker->plan;
    struct text summary = {0};
    if (context->log.level || context->driver.trace)
        clt__summarise(plan, &summary);
    const char *name = summary.data ? summary.data : "";
    clt__log(&context->log, LOG_DECISIONS, "launch %s", name);

    struct binding binding;
    int group = plan->description.group;
    bool done = clt__bind(worker, plan, outputs, &binding) &&
                clt__launch(worker, run, name, plan->groups, group, binding.count, binding.arguments) &&
                (!finish || clt__launch(worker, finish, "join the parts", plan->finish_groups, group,
                                        binding.count, binding.arguments));
    if (done)
        clt__pass_on_faults(plan, outputs, binding.report);
    clt__unbind(worker, &binding);
    clt__text_free(&summary);
    return done;
}

enum run clt__run_draft(struct worker *worker, const struct draft *draft, struct buffer *const *outputs)
{
    struct programs *programs = &worker->context->programs;
    const struct description *description = &worker->plan->description;
    for (int largest_group = draft->target->device.largest_group; largest_group;
         largest_group = description->group / 2) {
        clt__plan(worker->plan, draft, largest_group, 0);
        struct program_request request = {.key = description,
                                          .key_bytes = description_bytes(description),
                                          .write = write_source,
                                          .data = description};
        struct program *program;
        enum lookup lookup = clt__find_program(programs, &request, &program, &worker->error);
        if (lookup != PROGRAM_READY)
            return lookup == PROGRAM_AGAIN ? RUN_STALE : RUN_FAILED;

        struct queue *queue = outputs ? worker->queue : NULL;
        const struct entry *run = clt__program_entry(programs, program, MAIN_ENTRY, queue, &worker->error);
        const struct entry *finish =
            run && description->split
                ? clt__program_entry(programs, program, FINISH_ENTRY, queue, &worker->error)
                : NULL;
        if (!run || (description->split && !finish))
            return RUN_FAILED;
        if (description->group <= run->largest_group &&
            (!finish || description->group <= finish->largest_group))
            return !outputs || launch(worker, run, finish, outputs) ? RUN_DONE : RUN_FAILED;
    }
    clt__error(&worker->error, CLT_DEVICE_ERROR, "the device cannot run a kernel in work-groups of any size");
    return RUN_FAILED;
}
