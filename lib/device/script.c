/* Pruning a script, and trying it before it serves. */
#include "device/script.h"

#include <stdlib.h>
#include <string.h>

void clt__prune_script(struct script *script)
{
    bool uses_memory[MOST_SCRIPT_ITEMS] = {0}, uses_program[MOST_SCRIPT_ITEMS] = {0};
    for (int i = script->launch_count - 1; i >= 0; i--) {
        struct script_launch *launch = &script->launches[i];
        int written = launch->memories[WRITTEN_ARGUMENT];
        if (i < script->set_up_count && !uses_memory[written]) {
            memmove(launch, launch + 1, (size_t)(--script->launch_count - i) * sizeof *launch);
            script->set_up_count--;
            continue;
        }
        uses_program[launch->program] = true;
        for (int k = 0; k < launch->count; k++)
            uses_memory[launch->memories[k]] = true;
    }
    for (int i = 0; i < MOST_SCRIPT_ITEMS; i++) {
        if (i < script->memory_count && !uses_memory[i]) {
            free(script->memories[i].contents);
            script->memories[i] = (struct script_memory){0};
        }
        if (i < script->program_count && !uses_program[i]) {
            free(script->programs[i].source);
            script->programs[i].source = NULL;
        }
    }
}

void clt__free_script(struct script *script)
{
    for (int i = 0; i < script->memory_count; i++)
        free(script->memories[i].contents);
    for (int i = 0; i < script->program_count; i++)
        free(script->programs[i].source);
    script->memory_count = script->program_count = script->launch_count = script->set_up_count = 0;
}

/* After a failure, each function here does nothing. */
struct trial_run {
    struct driver *driver;
    cl_command_queue queue;
    cl_mem memories[MOST_SCRIPT_ITEMS], wrong;
    cl_int status;
};

/* A command that fails here casts the same doubt on the context as any other. */
static void await(struct trial_run *run, cl_event event)
{
    if (run->status != CL_SUCCESS)
        return;
    run->status = clWaitForEvents(1, &event);
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    clReleaseEvent(event);
    if (state < CL_COMPLETE || run->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        clt__lose(run->driver, run->status = state < CL_COMPLETE ? state : run->status);
}

static cl_mem new_memory(struct trial_run *run, size_t bytes, void *contents)
{
    if (run->status != CL_SUCCESS || bytes == 0)
        return NULL;
    return clCreateBuffer(run->driver->handle, contents ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE, bytes,
                          contents, &run->status);
}

static void set_argument(struct trial_run *run, cl_kernel kernel, int index, struct argument argument)
{
    if (run->status == CL_SUCCESS)
        run->status = clt__set_argument(kernel, index, &argument);
}

static void launch(struct trial_run *run, cl_kernel kernel, const struct range *range)
{
    cl_event event = NULL;
    if (run->status == CL_SUCCESS)
        run->status = clt__enqueue_kernel(run->queue, kernel, range, &event);
    await(run, event);
}

static void read_memory(struct trial_run *run, cl_mem memory, size_t bytes, void *to)
{
    cl_event event = NULL;
    if (run->status == CL_SUCCESS)
        run->status = clEnqueueReadBuffer(run->queue, memory, CL_FALSE, 0, bytes, to, 0, NULL, &event);
    await(run, event);
}

static void call_judge(struct trial_run *run, const struct judge *judge, bool is_after)
{
    struct argument own[] = {PASSES(cl_mem, run->memories[SCRIPT_INPUT]),
                             PASSES(cl_mem, run->memories[SCRIPT_OUTPUT]), PASSES(cl_mem, run->wrong),
                             PASSES(int32_t, is_after)};
    for (int i = 0; i < COUNT_OF(own) + judge->count; i++)
        set_argument(run, judge->kernel, i, i < COUNT_OF(own) ? own[i] : judge->arguments[i - COUNT_OF(own)]);
    launch(run, judge->kernel, &judge->range);
}

static void play(struct trial_run *run, const struct script *script, const cl_kernel *kernels, int batches)
{
    for (int i = 0; i < script->launch_count; i++) {
        const struct script_launch *step = &script->launches[i];
        for (int k = 0; k < step->count; k++)
            set_argument(run, kernels[step->program], k, PASSES(cl_mem, run->memories[step->memories[k]]));
        struct range range = step->range;
        range.global[2] *= i < script->set_up_count ? 1 : (size_t)batches;
        launch(run, kernels[step->program], &range);
    }
}

static void fetch_tables(struct trial_run *run, struct script *script)
{
    for (int i = 0; i < script->set_up_count && run->status == CL_SUCCESS; i++) {
        int written = script->launches[i].memories[WRITTEN_ARGUMENT];
        struct script_memory *table = &script->memories[written];
        if (!is_table(script, written))
            continue;
        if (!table->contents && !(table->contents = calloc(table->bytes, 1)))
            run->status = CL_OUT_OF_HOST_MEMORY;
        read_memory(run, run->memories[written], table->bytes, table->contents);
    }
}

cl_int clt__try_script(struct driver *driver, struct script *script, const cl_kernel *kernels, int batches,
                       const struct judge *judge, bool *passed)
{
    struct trial_run run = {.driver = driver};
    run.queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, &run.status);
    for (int i = 0; i < script->memory_count; i++) {
        const struct script_memory *memory = &script->memories[i];
        run.memories[i] =
            new_memory(&run, memory->bytes * (is_table(script, i) ? 1 : (size_t)batches), memory->contents);
    }
    int32_t wrong = true;
    run.wrong = new_memory(&run, sizeof wrong, NULL);

    call_judge(&run, judge, false);
    play(&run, script, kernels, batches);
    call_judge(&run, judge, true);
    read_memory(&run, run.wrong, sizeof wrong, &wrong);
    if (run.status == CL_SUCCESS && !wrong)
        fetch_tables(&run, script);
    if (run.queue) {
        clFinish(run.queue);
        clReleaseCommandQueue(run.queue);
    }
    *passed = run.status == CL_SUCCESS && !wrong;

    for (int i = 0; i < script->memory_count; i++)
        if (run.memories[i])
            clReleaseMemObject(run.memories[i]);
    if (run.wrong)
        clReleaseMemObject(run.wrong);
    return run.status;
}
