/* Computing small values on the host, during a stint. */
#include <string.h>

#include "exec/elements.h"
#include "exec/faults.h"
#include "exec/small_work.h"

/* An element of an operation that has no loop takes the time of this many bytes in one that has. */
#define SLOW_ELEMENT_BYTES 256

/* A backlog is cut before it is this deep. */
#define MOST_DEPTH 256

static bool is_own(const struct worker *worker, struct moment moment)
{
    return !moment.queue || moment.queue == worker->queue;
}

/* The worker's queue is idle, so a transfer takes no time. What another stream uses is left to kernels, since
 * the host would have to wait for that stream. */
bool clt__take_in_hand(struct worker *worker, struct buffer *buffer, bool will_write)
{
    struct driver *driver = &worker->context->driver;
    if (will_write ? is_hosts_turn(buffer) : is_at_hand(buffer))
        return true;
    const struct usage *usage = buffer->block ? &buffer->block->usage : &(struct usage){0};
    bool is_free =
        is_own(worker, usage->write) && is_own(worker, usage->reads[0]) && is_own(worker, usage->reads[1]);
    bool is_near = buffer->bytes <= SMALL_COPY_BYTES || clt__lives_on_host(driver, buffer->bytes);
    if (!is_free || !is_near || buffer->exported || (buffer->doubts && !clt__settle_doubts(worker)) ||
        buffer->fault.found || !clt__buffer_to_host(worker->queue, buffer, NULL, &worker->error))
        return false;
    clt__buffer_in_hand(driver, buffer);
    buffer->hosts_turn = buffer->command;
    return true;
}

static bool compute(struct worker *worker, struct value *value, int depth);

/* What was recorded during the stint and is still pending has been declined already.
 * NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep */
static bool make_available(struct worker *worker, struct value *value, int depth)
{
    if (value->buffer)
        return clt__take_in_hand(worker, value->buffer, false);
    bool is_declined = value->serial > worker->stint.since && value->recipe->input_count;
    return is_constant(value) || (!is_declined && compute(worker, value, depth));
}

/* `room` is for a copy, if the elements do not lie in order or if `must_copy`. */
static struct run_of_elements run_of(const struct operand *operand, void *room, bool must_copy)
{
    const struct value *value = operand->value;
    const struct view *view = &operand->view;
    if (is_constant(value))
        return (struct run_of_elements){value->recipe->constant.bytes, true};
    size_t size = (size_t)clt__dtypes[value->dtype].size;
    const char *first = (const char *)value->buffer->host + (size_t)view->offset * size;
    bool repeats = true;
    for (int axis = 0; axis < view->rank; axis++)
        repeats &= !view->axes[axis].stride;
    if (!must_copy && (repeats || clt__is_contiguous(view)))
        return (struct run_of_elements){first, repeats};
    clt__copy_view(room, value->buffer->host, view, size);
    return (struct run_of_elements){room, false};
}

static struct run_of_elements run_of_input(const struct input *input, void *room, bool must_copy)
{
    struct operand operand;
    clt__input_operand(input, &operand);
    return run_of(&operand, room, must_copy);
}

bool clt__elements_on_host(struct worker *worker, const struct operand *operand,
                           const struct buffer *changing, struct run_of_elements *elements)
{
    if (!make_available(worker, operand->value, 0))
        return false;
    *elements = run_of(operand, worker->stint.scratch, operand->value->buffer == changing);
    return true;
}

/* ---- The forms of work. Each fills `out` with the value's elements. */

static void copy_all(const struct value *value, void *out)
{
    const struct value *source = is_constant(value) ? value : value->recipe->inputs->value;
    if (is_constant(source))
        clt__scalar_fill(out, &source->recipe->constant, value->size);
    else
        run_of_input(value->recipe->inputs, out, true);
}

static void map_all(struct worker *worker, const struct value *value, host_loop *loop, void *out)
{
    const struct recipe *recipe = value->recipe;
    struct run_of_elements a = run_of_input(recipe->inputs, out, false);
    loop(value->size, out, a,
         recipe->input_count > 1 ? run_of_input(&recipe->inputs[1], worker->stint.scratch, false) : a);
}

static void reduce_all(struct worker *worker, const struct value *value, host_loop *loop, void *out)
{
    const struct recipe *recipe = value->recipe;
    size_t size = (size_t)clt__dtypes[value->dtype].size;
    char *row = worker->stint.scratch;
    if (run_of_input(recipe->inputs, row, true).repeats)
        clt__scalar_fill(row, &recipe->inputs->value->recipe->constant, value->size * recipe->extent);
    struct scalar identity = clt__identity(recipe->op, value->dtype);
    for (int64_t i = 0; i < value->size; i++, row += (size_t)recipe->extent * size) {
        clt__fold_run(loop, row, recipe->extent, &identity);
        memcpy((char *)out + (size_t)i * size, row, size);
    }
}

static bool compute_one_by_one(struct worker *worker, struct value *value, void *out)
{
    size_t size = (size_t)clt__dtypes[value->dtype].size;
    struct operand operand;
    operand.value = value;
    for (operand.view.offset = 0; operand.view.offset < value->size; operand.view.offset++) {
        struct scalar element;
        if (!clt__element_at_hand(worker, &operand, &element))
            return false;
        memcpy((char *)out + (size_t)operand.view.offset * size, element.bytes, size);
    }
    return true;
}

enum way {
    BY_KERNEL,
    BY_COPY,
    BY_MAP,
    BY_FOLDS,
    ONE_BY_ONE
};

static enum way choose_way(const struct worker *worker, const struct value *value, host_loop **loop)
{
    const struct recipe *recipe = value->recipe;
    bool reduces = is_reduction(recipe->op), is_few = value->size <= SMALL_WORK_BYTES / SLOW_ELEMENT_BYTES;
    if (value->size > SMALL_WORK_BYTES || value_bytes(value) > SMALL_WORK_BYTES || value->origin.capture ||
        is_arg_reduction(recipe->op))
        return BY_KERNEL;
    *loop = clt__host_loop(&worker->context->target.device,
                           reduces ? clt__operations[recipe->op].combine : recipe->op, value->dtype);
    if (reduces)
        return *loop && is_few && recipe->extent <= SMALL_WORK_BYTES / value_bytes(value) ? BY_FOLDS
                                                                                          : BY_KERNEL;
    if (*loop && recipe->inputs[0].value->dtype == value->dtype &&
        recipe->inputs[recipe->input_count - 1].value->dtype == value->dtype)
        return BY_MAP;
    if (is_constant(value) || (recipe->op == OP_CAST && recipe->inputs->value->dtype == value->dtype &&
                               is_copied_bytewise(value->dtype)))
        return BY_COPY;
    return is_few && value_is(value, TRAIT_ELEMENTWISE | TRAIT_GATHERS) ? ONE_BY_ONE : BY_KERNEL;
}

static bool store(struct worker *worker, struct value *value, enum way way, host_loop *loop)
{
    struct context *context = worker->context;
    struct buffer *buffer = clt__buffer_on_host(&context->driver, (size_t)value_bytes(value), &worker->error);
    if (!buffer || (way == ONE_BY_ONE && !compute_one_by_one(worker, value, buffer->host))) {
        clt__buffer_release(&context->driver, buffer);
        return false;
    }
    if (way == BY_COPY)
        copy_all(value, buffer->host);
    else if (way == BY_MAP)
        map_all(worker, value, loop, buffer->host);
    else if (way == BY_FOLDS)
        reduce_all(worker, value, loop, buffer->host);
    clt__value_store(&context->graph, value, buffer);
    worker->stint.operations++;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep */
static bool compute(struct worker *worker, struct value *value, int depth)
{
    host_loop *loop = NULL;
    enum way way = depth < MOST_DEPTH ? choose_way(worker, value, &loop) : BY_KERNEL;
    if (way == BY_KERNEL)
        return false;
    for (int i = 0; i < value->recipe->input_count; i++)
        if (!make_available(worker, value->recipe->inputs[i].value, depth + 1))
            return false;
    return store(worker, value, way, loop);
}

bool clt__compute_on_host(struct worker *worker, struct value *value)
{
    return compute(worker, value, 0);
}
