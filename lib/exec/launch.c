/* Launching a generated kernel. */
#include "exec/launch.h"

#include <string.h>

#include "codegen/generate.h"
#include "exec/faults.h"
#include "exec/generic.h"
#include "exec/recording.h"
#include "exec/small_work.h"

bool clt__worker_submit(struct worker *worker, const struct command *command)
{
    clt__end_stint(worker);
    return worker->recording ? clt__record_command(worker, command)
                             : clt__submit(worker->queue, command, &worker->error);
}

bool clt__launch(struct worker *worker, const struct entry *entry, const char *name, int64_t groups,
                 int group, int count, const struct argument *arguments)
{
    struct range range = range_of_groups(&worker->context->target.device, groups, group);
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

void clt__list_buffers(const struct plan *plan, struct buffer *const *outputs, struct argument *arguments)
{
    for (int i = 0; i < plan->description.buffer_count; i++)
        arguments[i] = i < plan->draft->store_count ? WRITES(outputs[i]) : READS(plan->buffers[i]->buffer);
}

bool clt__bind(struct worker *worker, struct plan *plan, struct buffer *const *outputs,
               struct binding *binding)
{
    const struct description *description = &plan->description;
    struct context *context = worker->context;
    binding->count = description->buffer_count;
    binding->report = -1;
    binding->partials = binding->parameters = NULL;
    clt__list_buffers(plan, outputs, binding->arguments);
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

/* With no units of work, a kernel of the CPU schedule does nothing. */
static bool prime(struct primer *primer, const void *data)
{
    const struct description *description = data;
    *primer = (struct primer){.entries = {MAIN_ENTRY, description->split ? FINISH_ENTRY : NULL}, .group = 1};
    clt__prime_parameters(primer, description);
    return !description->gpu && !description->parameters_in_buffer;
}

void clt__prime_parameters(struct primer *primer, const struct description *description)
{
    primer->count += description->buffer_count + description->checks;
    if (description->checks)
        primer->sizes[primer->count++] = sizeof(int);
    primer->count += description->split;
    primer->sizes[primer->count++] =
        description->parameters_in_buffer ? 0 : (uint16_t)parameter_bytes(description);
}

/* The kernels of a program have one type of index. */
static struct program_request request_for(const struct description *description)
{
    return (struct program_request){.key = description,
                                    .key_bytes = description_bytes(description),
                                    .write = write_source,
                                    .data = description,
                                    .bundle = 1 + description->wide,
                                    .prime = prime};
}

/* Logs the launch of the worker's plan, and returns its name in a timeline, which lies in `summary`. */
static const char *announce(struct worker *worker, struct text *summary)
{
    struct context *context = worker->context;
    if (context->log.level || context->driver.trace)
        clt__summarise(worker->plan, summary);
    const char *name = summary->data ? summary->data : "";
    clt__log(&context->log, LOG_DECISIONS, "launch %s", name);
    return name;
}

static bool launch(struct worker *worker, const struct entry *run, const struct entry *finish,
                   struct buffer *const *outputs)
{
    struct plan *plan = worker->plan;
    struct text summary = {0};
    const char *name = announce(worker, &summary);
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

static enum run launch_generic(struct worker *worker, const struct program_request *own,
                               struct buffer *const *outputs)
{
    clt__charge_sequence(worker, own);
    struct text summary = {0};
    enum run run = clt__run_sequence(worker, outputs, NULL, announce(worker, &summary));
    clt__text_free(&summary);
    return run;
}

static enum lookup await_program(struct worker *worker, const struct program_request *request,
                                 struct program **program, bool looks_ahead)
{
    struct programs *programs = &worker->context->programs;
    if (!looks_ahead || !clt__foresee_program(programs, request))
        return clt__find_program(programs, request, program, &worker->error);
    clt__look_ahead(worker);
    return clt__build_foreseen(programs, &worker->error) ? PROGRAM_AGAIN : PROGRAM_FAILED;
}

void clt__foresee_draft(struct worker *worker, const struct draft *draft)
{
    clt__plan(worker->plan, draft, draft->target->device.largest_group, 0);
    struct program_request request = request_for(&worker->plan->description);
    if (!clt__expects_generic(worker))
        clt__foresee_program(&worker->context->programs, &request);
}

enum run clt__run_draft(struct worker *worker, const struct draft *draft, struct buffer *const *outputs,
                        bool looks_ahead)
{
    struct programs *programs = &worker->context->programs;
    const struct description *description = &worker->plan->description;
    for (int largest_group = draft->target->device.largest_group; largest_group;
         largest_group = description->group / 2) {
        clt__plan(worker->plan, draft, largest_group, 0);
        struct program_request request = request_for(description);
        struct program *program;
        enum lookup lookup = clt__choose_form(worker, &request, &program);
        if (lookup == PROGRAM_ABSENT)
            return outputs ? launch_generic(worker, &request, outputs) : RUN_DONE;
        if (lookup == PROGRAM_DUE)
            lookup = await_program(worker, &request, &program, looks_ahead);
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
