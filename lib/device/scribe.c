/* The scribe's handles are addresses within its own lists, and its memory is one list of blocks. */
#include "device/scribe.h"

#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct allocation {
    struct allocation *next;
    max_align_t data[];
};

struct scribe {
    struct script *script;
    const struct posed_device *device;
    jmp_buf way_out;
    cl_int status;
    struct allocation *allocations;
    struct script_launch next;

    /* The memory that each cl_mem stands for. A write gives it a new one, so a script needs no writes. */
    int buffers[MOST_SCRIPT_ITEMS];
    int buffer_count;
};

/* The calls that it replaces have no argument to carry it. */
static _Thread_local struct scribe *scribe;

static _Noreturn void give_up(cl_int status)
{
    scribe->status = status;
    longjmp(scribe->way_out, 1);
}

void clt__scribe_refuse(void)
{
    give_up(CL_INVALID_OPERATION);
}

static void require(bool condition)
{
    if (!condition)
        clt__scribe_refuse();
}

static void *allocated(void *memory)
{
    if (!memory)
        give_up(CL_OUT_OF_HOST_MEMORY);
    return memory;
}

void *clt__scribe_allocate(size_t bytes)
{
    struct allocation *allocation = allocated(calloc(1, sizeof *allocation + bytes));
    LL_PREPEND(scribe->allocations, allocation);
    return allocation->data;
}

void clt__scribe_free(void *memory)
{
    struct allocation **link = &scribe->allocations;
    while (*link && (*link)->data != memory)
        link = &(*link)->next;
    struct allocation *found = *link;
    if (found)
        *link = found->next;
    free(found);
}

cl_int clt__scribe_device_info(cl_device_info name, size_t size, void *value)
{
    const struct posed_device *device = scribe->device;
    static const cl_uint dimensions = 3;
    const void *answer = name == CL_DEVICE_VENDOR_ID                  ? (const void *)&device->vendor
                         : name == CL_DEVICE_MAX_WORK_GROUP_SIZE      ? (const void *)&device->largest_group
                         : name == CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS ? (const void *)&dimensions
                         : name == CL_DEVICE_MAX_WORK_ITEM_SIZES      ? (const void *)device->largest_sides
                         : name == CL_DEVICE_LOCAL_MEM_SIZE           ? (const void *)&device->local_memory
                                                                      : NULL;
    if (!answer)
        clt__scribe_refuse();
    memcpy(value, answer, size);
    return CL_SUCCESS;
}

static int add_memory(size_t bytes, const void *contents)
{
    struct script *script = scribe->script;
    require(script->memory_count < MOST_SCRIPT_ITEMS && bytes > 0);
    void *copy = contents ? memcpy(allocated(malloc(bytes)), contents, bytes) : NULL;
    script->memories[script->memory_count] = (struct script_memory){.bytes = bytes, .contents = copy};
    return script->memory_count++;
}

cl_mem clt__scribe_buffer(size_t bytes, const void *contents, cl_int *status)
{
    int memory = add_memory(bytes, contents);
    scribe->buffers[scribe->buffer_count] = memory;
    *status = CL_SUCCESS;
    return (cl_mem)&scribe->buffers[scribe->buffer_count++];
}

static int *memory_of(cl_mem buffer)
{
    int i = 0;
    while (i < scribe->buffer_count && (cl_mem)&scribe->buffers[i] != buffer)
        i++;
    require(i < scribe->buffer_count);
    return &scribe->buffers[i];
}

cl_int clt__scribe_write(cl_mem buffer, size_t bytes, const void *contents)
{
    int *memory = memory_of(buffer);
    require(bytes == scribe->script->memories[*memory].bytes);
    *memory = add_memory(bytes, contents);
    return CL_SUCCESS;
}

cl_program clt__scribe_program(const char *source, cl_int *status)
{
    struct script *script = scribe->script;
    require(script->program_count < MOST_SCRIPT_ITEMS);
    script->programs[script->program_count] = (struct script_program){.source = allocated(strdup(source))};
    *status = CL_SUCCESS;
    return (cl_program)&script->programs[script->program_count++];
}

cl_kernel clt__scribe_kernel(cl_program program, const char *name, cl_int *status)
{
    struct script_program *written = (struct script_program *)program;
    require(snprintf(written->entry, sizeof written->entry, "%s", name) < (int)sizeof written->entry);
    *status = CL_SUCCESS;
    return (cl_kernel)program;
}

cl_int clt__scribe_argument(cl_uint index, size_t size, const void *value)
{
    struct script_launch *next = &scribe->next;
    require(index == (cl_uint)next->count && index < MOST_SCRIPT_ARGUMENTS && size == sizeof(cl_mem) &&
            value);
    cl_mem buffer;
    memcpy(&buffer, value, size);
    next->memories[next->count++] = *memory_of(buffer);
    return CL_SUCCESS;
}

cl_int clt__scribe_launch(cl_kernel kernel, const size_t *global, const size_t *local)
{
    struct script *script = scribe->script;
    struct script_launch *next = &scribe->next;
    require(script->launch_count < MOST_SCRIPT_ITEMS && next->count > WRITTEN_ARGUMENT && kernel);
    next->program = (int)((struct script_program *)kernel - script->programs);
    next->range = (struct range){3, {global[0], global[1], global[2]}, {local[0], local[1], local[2]}, 0};
    script->launches[script->launch_count++] = *next;
    next->count = 0;
    return CL_SUCCESS;
}

/* Apart, so that the jump finds none of its caller's variables in a register. */
__attribute__((noinline)) static void listen(bool (*work)(struct script *script, const void *data),
                                             const void *data)
{
    if (setjmp(scribe->way_out) == 0)
        require(work(scribe->script, data));
}

cl_int clt__take_dictation(struct script *script, const struct posed_device *device,
                           bool (*work)(struct script *script, const void *data), const void *data)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return CL_OUT_OF_HOST_MEMORY;
    locale_t callers = uselocale(plain);
    struct scribe own = {.script = script, .device = device};
    scribe = &own;
    listen(work, data);
    while (own.allocations)
        clt__scribe_free(own.allocations->data);
    scribe = NULL;
    uselocale(callers);
    freelocale(plain);
    if (own.status != CL_SUCCESS)
        clt__free_script(script);
    return own.status;
}
