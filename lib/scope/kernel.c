/* Whole kernels that callers define, and launching them in program order.
 *
 * A kernel gets a stored value for each tensor. One that it writes is nobody else's: a new value, a copy of
 * the view, or the storage's own value if nothing else reads that. All but the last are then written to the
 * storage, so the kernel never changes what another value sees. */
#include <string.h>

#include "exec/custom.h"
#include "exec/evaluate.h"
#include "exec/launch.h"
#include "scope/arguments.h"
#include "scope/record.h"
#include "scope/retyped.h"
#include "scope/tape.h"

static clt_kernel *define(clt_scope *s, const char *source, const char *name)
{
    if (!source || !name)
        return clt__fail(s, CLT_VALUE_ERROR, "the %s is NULL", source ? "name" : "source");
    if (strlen(name) > LONGEST_KERNEL_NAME)
        return clt__fail(s, CLT_UNSUPPORTED_ERROR, "a kernel's name has at most %d characters",
                         LONGEST_KERNEL_NAME);
    clt_kernel *kernel = clt__read_kernel(source, name, &worker_of(s)->error);
    if (!kernel)
        return NULL;
    bool waited;
    lock_context(context_of(s));
    bool found = clt__entry_for(worker_of(s), kernel, &waited);
    unlock_context(context_of(s));
    if (found)
        return kernel;
    free(kernel);
    return NULL;
}

clt_kernel *clt_define_kernel(clt_scope *s, const char *source, const char *name)
{
    clt_kernel *kernel = NULL;
    BARE_COMMAND(s, kernel = define(s, source, name));
    return kernel;
}

void clt_kernel_release(clt_kernel *kernel)
{
    free(kernel);
}

/* What a launch keeps for one argument. */
struct slot {
    clt_tensor *x;       /* NULL unless it is a tensor with elements */
    struct value *value; /* a reference to what the kernel gets */
    bool written;
    bool in_place; /* the kernel writes the storage's own value */
    struct scalar number;
};

struct launch {
    struct worker *worker;
    struct graph *graph;
    int count;
    struct slot *slots;
    struct argument *arguments;
    struct value **values; /* room to list those of the slots */
};

static struct value *copy_of(struct launch *launch, struct value *value, const clt_tensor *x)
{
    struct operand operand = {.value = value};
    clt__view_of(x, &operand.view);
    return clt__value_copy(launch->graph, &operand, &launch->worker->error);
}

static bool take_value(struct launch *launch, struct slot *slot, int kind, int64_t alignment)
{
    const clt_tensor *x = slot->x;
    struct value *value = x->storage->value;
    struct view view;
    clt__view_of(x, &view);
    bool direct = !x->offset && clt__is_contiguous(&view) && buffer_alignment(value->buffer) >= alignment;
    slot->written = kind != ARGUMENT_IN;
    slot->in_place = slot->written && direct && x->size == x->storage->size &&
                     (kind == ARGUMENT_INOUT || is_external_storage(x->storage));
    if (slot->in_place || (direct && !slot->written)) {
        slot->value = value_retain(value);
    } else if (kind == ARGUMENT_OUT) {
        struct error *error = &launch->worker->error;
        size_t bytes = (size_t)x->size * clt_dtype_size(x->dtype);
        slot->value = clt__value_stored(launch->graph, x->dtype, x->size,
                                        clt__buffer_new(launch->graph->driver, bytes, error), error);
    } else {
        slot->value = copy_of(launch, value, x);
    }
    return slot->value;
}

static bool take_arguments(struct launch *launch, const struct entry *entry, const clt_argument *arguments)
{
    for (int i = 0; i < launch->count; i++) {
        struct slot *slot = &launch->slots[i];
        const struct parameter *parameter = &entry->parameters.at[i];
        if (!is_tensor_argument(&arguments[i])) {
            launch->arguments[i] = clt__plain_argument(parameter, &arguments[i], &slot->number);
        } else if (arguments[i].as.tensor->size) {
            slot->x = arguments[i].as.tensor;
            if (!take_value(launch, slot, arguments[i].kind, clt__pointer_alignment(parameter)))
                return false;
        }
    }
    return true;
}

/* Turns to a copy wherever more than the storage and the slot refer to a value that would be written in
 * place. Returns how many values are pending, which it lists, or -1 on failure. */
static int list_pending(struct launch *launch)
{
    int count = 0;
    for (struct slot *slot = launch->slots; slot < launch->slots + launch->count; slot++) {
        struct value *value = slot->value;
        if (slot->in_place && (slot->x->storage->value != value || !may_be_overwritten(value, 2))) {
            slot->in_place = false;
            slot->value = copy_of(launch, value, slot->x);
            clt__value_release(launch->graph, value);
            if (!slot->value)
                return -1;
        }
        if (slot->value && !slot->value->buffer)
            launch->values[count++] = slot->value;
    }
    return count;
}

/* Evaluating and compiling let other threads in, so this ends only on a turn that has needed neither. */
static const struct entry *make_ready(struct launch *launch, const clt_kernel *kernel)
{
    for (;;) {
        int pending = list_pending(launch);
        if (pending < 0 || !clt__evaluate(launch->worker, (size_t)pending, launch->values))
            return NULL;
        bool waited = pending;
        const struct entry *entry = clt__entry_for(launch->worker, kernel, &waited);
        if (!entry || !waited)
            return entry;
    }
}

/* A command passes on the bad indices of what it only reads. These buffers are read and written. */
static void share_faults(struct launch *launch)
{
    uint64_t doubts = 0;
    struct fault fault = {0};
    bool checked = false;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < launch->count; i++) {
            struct buffer *buffer = launch->arguments[i].buffer;
            if (!launch->slots[i].written)
                continue;
            clt__doubt(launch->graph->driver, buffer, doubts);
            doubts = buffer->doubts;
            checked = buffer->checked |= checked;
            fault = buffer->fault = buffer->fault.found ? buffer->fault : fault;
        }
    }
}

static bool submit(struct launch *launch, const struct entry *entry, const struct range *range)
{
    struct worker *worker = launch->worker;
    uint64_t bytes = 0;
    for (int i = 0; i < launch->count; i++) {
        const struct slot *slot = &launch->slots[i];
        if (slot->value)
            launch->arguments[i] = (struct argument){.buffer = slot->value->buffer, .written = slot->written};
        bytes += slot->written ? (uint64_t)value_bytes(slot->value) : 0;
    }
    clt__log(&worker->context->log, LOG_DECISIONS, "launch %s", entry->name);
    struct command command = {.name = entry->name,
                              .count = (int)entry->parameters.count,
                              .arguments = launch->arguments,
                              .kernel = entry->kernel,
                              .range = *range,
                              .classes = entry->class};
    if (!clt__worker_submit(worker, &command))
        return false;
    worker->context->driver.counters[CLT_WRITTEN_BYTES] += bytes;
    share_faults(launch);
    return true;
}

static bool write_back(struct launch *launch, const clt_tensor *x, struct value *value)
{
    struct view region;
    clt__view_of(x, &region);
    if (may_replace_value(x->storage, &region)) {
        clt__set_value(launch->graph, x->storage, value_retain(value));
        return true;
    }
    struct operand piece = {.value = value};
    clt__row_major(&piece.view, region.rank, clt__view_shape(&region).at);
    return clt__write(launch->worker, x->storage, &region, &piece, NULL);
}

/* Releases the values. Those that were only read go first, or the writes would have to preserve them. */
static bool finish(struct launch *launch, bool launched)
{
    for (struct slot *slot = launch->slots; slot < launch->slots + launch->count; slot++) {
        if (!slot->written || slot->in_place) {
            clt__value_release(launch->graph, slot->value);
            slot->value = NULL;
        }
    }
    for (struct slot *slot = launch->slots; slot < launch->slots + launch->count; slot++) {
        if (slot->value && launched)
            launched = write_back(launch, slot->x, slot->value);
        clt__value_release(launch->graph, slot->value);
    }
    return launched;
}

static void run(clt_scope *s, const clt_kernel *kernel, const clt_dims *global, const clt_dims *local,
                int count, const clt_argument *arguments)
{
    struct worker *worker = worker_of(s);
    bool waited;
    struct range range;
    const struct entry *entry = clt__entry_for(worker, kernel, &waited);
    if (!entry || !clt__check_arguments(s, entry, count, arguments) ||
        !clt__check_range(s, entry, global, local, &range) || !range.dimensions)
        return;

    size_t room = (size_t)count + 1; /* with a null pointer for a STAND_IN_PARAMETER */
    struct launch launch = {worker,
                            &worker->context->graph,
                            count,
                            calloc(room, sizeof(struct slot)),
                            calloc(room, sizeof(struct argument)),
                            calloc(room, sizeof(struct value *))};
    if (launch.slots && launch.arguments && launch.values) {
        entry = take_arguments(&launch, entry, arguments) ? make_ready(&launch, kernel) : NULL;
        if (finish(&launch, entry && submit(&launch, entry, &range)))
            clt__worker_pace(worker);
    } else {
        clt__out_of_host_memory(&worker->error);
    }
    free(launch.slots);
    free(launch.arguments);
    free(launch.values);
}

/* That is how a capture finds its inputs. A bad tensor is left to a check that can name its parameter. */
static bool show_to_capture(clt_scope *s, int count, const clt_argument *arguments)
{
    for (int i = 0; worker_of(s)->recording && arguments && i < count; i++) {
        clt_tensor *x = is_tensor_argument(&arguments[i]) ? arguments[i].as.tensor : NULL;
        if (x && x->context == context_of(s) && !clt__check_operands(s, 1, &x))
            return false;
    }
    return true;
}

/* What the kernel has written depends on all of its tensors, in a way that only its caller knows. */
static void show_to_tapes(clt_scope *s, int count, const clt_argument *arguments)
{
    for (int in = 0; in < count; in++) {
        if (!is_tensor_argument(&arguments[in]) || !is_taped(s, 1, &arguments[in].as.tensor))
            continue;
        for (int out = 0; out < count; out++)
            if (arguments[out].kind == ARGUMENT_OUT || arguments[out].kind == ARGUMENT_INOUT)
                clt__tape_without_rule(s, tensors_of(1, &arguments[in].as.tensor),
                                       tensors_of(1, &arguments[out].as.tensor));
    }
}

static void launch(clt_scope *s, const clt_kernel *kernel, clt_dims global, clt_dims local, int count,
                   const clt_argument *arguments)
{
    clt_argument *copies = clt__copy_retyped(s, count, arguments);
    if (!kernel)
        clt__fail(s, CLT_VALUE_ERROR, "the kernel is NULL");
    else if (!has_failed(s) && show_to_capture(s, count, arguments)) {
        lock_context(context_of(s));
        run(s, kernel, &global, &local, count, copies ? copies : arguments);
        unlock_context(context_of(s));
        clt__flush(worker_of(s)->queue);
    }
    clt__write_back_retyped(s, count, arguments, copies);
    if (!has_failed(s))
        show_to_tapes(s, count, arguments);
}

clt_status clt_launch(clt_scope *s, const clt_kernel *kernel, clt_dims global, clt_dims local, int count,
                      const clt_argument *arguments)
{
    return BARE_COMMAND(s, launch(s, kernel, global, local, count, arguments));
}
