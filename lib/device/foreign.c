/* The caller's own OpenCL objects, and ours in the caller's hands. */
#include "device/foreign.h"

#include <stdlib.h>

/* A driver that is short of something may fail a question about an object that is sound. */
static bool is_known(cl_int status, const char *what, struct error *error)
{
    if (status == CL_SUCCESS || is_shortage(status))
        return clt__check_status(status, "describe an object of the caller's", error);
    return clt__error(error, CLT_VALUE_ERROR, "the driver does not know the %s", what);
}

#define QUEUE_INFO(queue, name, type, out) \
    is_known(clGetCommandQueueInfo(queue, name, sizeof(type), out, NULL), "queue", error)
#define MEMORY_INFO(memory, name, type, out) \
    is_known(clGetMemObjectInfo(memory, name, sizeof(type), out, NULL), "cl_mem", error)

/* A sub-device has properties of its own, and the index of the device that it is part of. */
static bool describe(cl_device_id handle, struct clt_device *device, struct error *error)
{
    cl_device_id root = handle, parent;
    while (clGetDeviceInfo(root, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL) ==
               CL_SUCCESS &&
           parent)
        root = parent;
    int count;
    const struct clt_device *listed = clt__devices(&count);
    for (int i = 0; i < count; i++)
        if (listed[i].handle == root) {
            *device = listed[i];
            device->handle = handle;
            return root == handle ||
                   clt__check_status(clt__describe_device(device), "describe a device", error);
        }
    return clt__error(error, CLT_UNSUPPORTED_ERROR,
                      "the queue's device is not among those that `cltensor devices` lists");
}

const struct clt_device *clt__adopt_context(struct driver *driver, cl_command_queue queue, bool profiled,
                                            struct error *error)
{
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    if (!QUEUE_INFO(queue, CL_QUEUE_CONTEXT, cl_context, &context) ||
        !QUEUE_INFO(queue, CL_QUEUE_DEVICE, cl_device_id, &device) ||
        !QUEUE_INFO(queue, CL_QUEUE_PROPERTIES, cl_command_queue_properties, &properties))
        return NULL;
    bool in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (in_order && profiled && !(properties & CL_QUEUE_PROFILING_ENABLE)) {
        clt__error(error, CLT_VALUE_ERROR, "a trace needs a queue with CL_QUEUE_PROFILING_ENABLE");
        return NULL;
    }
    if (!describe(device, &driver->callers_device, error) ||
        !clt__check_status(clRetainContext(context), "retain the context", error))
        return NULL;
    driver->handle = context;
    driver->device = &driver->callers_device;
    return !in_order || clt__adopt_queue(driver, queue, error) ? driver->device : NULL;
}

struct memory_facts {
    cl_mem_object_type type;
    cl_context context;
    cl_mem_flags flags;
    size_t bytes;
    void *host;
};

static bool check_memory(const struct driver *driver, cl_mem memory, size_t bytes, bool writable,
                         struct memory_facts *facts, struct error *error)
{
    if (!MEMORY_INFO(memory, CL_MEM_TYPE, cl_mem_object_type, &facts->type) ||
        !MEMORY_INFO(memory, CL_MEM_CONTEXT, cl_context, &facts->context) ||
        !MEMORY_INFO(memory, CL_MEM_FLAGS, cl_mem_flags, &facts->flags) ||
        !MEMORY_INFO(memory, CL_MEM_SIZE, size_t, &facts->bytes) ||
        !MEMORY_INFO(memory, CL_MEM_HOST_PTR, void *, &facts->host))
        return false;
    if (facts->type != CL_MEM_OBJECT_BUFFER)
        return clt__error(error, CLT_VALUE_ERROR, "the cl_mem is not a buffer");
    if (facts->context != driver->handle)
        return clt__error(error, CLT_VALUE_ERROR,
                          "the buffer belongs to another cl_context; clt_cl_open opens a scope on that one");
    if (facts->flags & CL_MEM_WRITE_ONLY)
        return clt__error(error, CLT_VALUE_ERROR,
                          "the buffer is CL_MEM_WRITE_ONLY, and kernels must read it");
    if (writable && (facts->flags & CL_MEM_READ_ONLY))
        return clt__error(error, CLT_VALUE_ERROR, "the buffer is CL_MEM_READ_ONLY, so it needs CLT_READ");
    return bytes <= facts->bytes ||
           clt__error(error, CLT_INDEX_ERROR, "the elements reach to byte %zu of a buffer of %zu", bytes,
                      facts->bytes);
}

struct buffer *clt__buffer_adopt(struct queue *queue, cl_mem memory, size_t bytes, bool writable,
                                 struct error *error)
{
    struct driver *driver = queue->driver;
    struct memory_facts facts = {0};
    if (!check_memory(driver, memory, bytes, writable, &facts, error))
        return NULL;
    struct block *block = malloc(sizeof *block);
    struct retired *owner = calloc(1, sizeof *owner);
    struct buffer *buffer = block && owner ? clt__buffer_new(driver, bytes, error) : NULL;
    if (!buffer || !clt__check_status(clRetainMemObject(memory), "retain the buffer", error)) {
        clt__out_of_host_memory(error);
        clt__buffer_release(driver, buffer);
        free(owner);
        free(block);
        return NULL;
    }
    *block = (struct block){.handle = memory,
                            .borrowed = true,
                            .hidden = facts.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)};
    buffer->block = block;
    buffer->owner = owner;
    buffer->residency = CLT_ON_DEVICE;
    buffer->callers_address = (uintptr_t)facts.host;
    buffer->exported = buffer->lent_for_writing = true;
    buffer->lent_to = queue;
    return buffer;
}

static void CL_CALLBACK free_home(cl_mem memory, void *host)
{
    (void)memory;
    free(host);
}

/* The caller may retain the cl_mem, so the host memory that it lives in must last as long as it does. */
static bool leave_pool(struct block *block, struct error *error)
{
    if (!block->borrowed && block->host &&
        !clt__check_status(clSetMemObjectDestructorCallback(block->handle, free_home, block->host),
                           "export a buffer", error))
        return false;
    block->borrowed = true;
    return true;
}

bool clt__buffer_lend(struct queue *queue, struct buffer *buffer, bool writes, struct error *error)
{
    queue->driver->command++;
    if (!clt__take_back(buffer, true, error) || !clt__buffer_to_device(queue, buffer, error) ||
        !leave_pool(buffer->block, error))
        return false;
    buffer->exported = true;
    if (!clt__use_unseen(queue, &buffer->block->usage, writes, error))
        return false;
    if (writes)
        clt__buffer_written_on_device(queue->driver, buffer);
    buffer->lent_to = queue;
    buffer->lent_for_writing = writes;
    return true;
}

bool clt__wait_for_events(struct queue *queue, int count, const cl_event *events, struct error *error)
{
    for (int i = 0; i < count; i++) {
        cl_context context;
        if (!events[i])
            return clt__error(error, CLT_VALUE_ERROR, "event %d is NULL", i + 1);
        if (!is_known(clGetEventInfo(events[i], CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL),
                      "event", error))
            return false;
        if (context != queue->driver->handle)
            return clt__error(error, CLT_VALUE_ERROR, "event %d belongs to another cl_context", i + 1);
    }
    return !count || clt__enqueued(queue,
                                   clEnqueueBarrierWithWaitList(queue->handle, (cl_uint)count, events,
                                                                clt__next_event(queue, false)),
                                   "wait for events", error);
}

cl_event clt__hand_out_event(struct queue *queue, struct error *error)
{
    cl_event event;
    if (!clt__check_status(clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &event), "make an event",
                           error))
        return NULL;
    clt__flush(queue);
    return event;
}
