/* Failures that kernels find: indices out of range, and matrices that cannot be factored. */
#include "exec/faults.h"

#include <inttypes.h>
#include <string.h>

#include "device/command.h"

#define REPORT_COUNT 64

bool clt__settle_doubts(struct worker *worker)
{
    struct context *context = worker->context;
    struct buffer *reports = context->reports;
    if (!clt__buffer_to_host(worker->queue, reports, NULL, &worker->error))
        return false;
    const struct fault *found = reports->host;
    uint64_t bad = 0;
    for (int i = 0; i < context->checks; i++)
        bad |= (uint64_t)(found[i].found != 0) << i;
    for (struct buffer *buffer; (buffer = clt__next_doubted(&context->driver));) {
        if ((buffer->doubts & bad) && !buffer->fault.found)
            buffer->fault = found[__builtin_ctzll(buffer->doubts & bad)];
        buffer->doubts = 0;
    }
    context->checks = 0;
    if (bad) {
        memset(reports->host, 0, reports->bytes);
        clt__buffer_written_on_host(&context->driver, reports);
    }
    return true;
}

struct buffer *clt__reports(struct worker *worker)
{
    struct context *context = worker->context;
    if (!context->reports) {
        context->reports =
            clt__buffer_on_host(&context->driver, REPORT_COUNT * sizeof(struct fault), &worker->error);
        if (context->reports)
            memset(context->reports->host, 0, context->reports->bytes);
    }
    return context->reports;
}

int clt__claim_report(struct worker *worker)
{
    struct context *context = worker->context;
    if (!clt__reports(worker))
        return -1;
    return context->checks < REPORT_COUNT || clt__settle_doubts(worker) ? context->checks++ : -1;
}

/* What elements may be wrong for. */
struct taint {
    uint64_t doubts;
    const struct fault *fault;
    bool checked;
};

static void add_taint(struct taint *taint, struct taint other)
{
    taint->doubts |= other.doubts;
    taint->checked |= other.checked;
    taint->fault = taint->fault ? taint->fault : other.fault;
}

static struct taint taint_of(const struct buffer *buffer)
{
    return (struct taint){buffer->doubts, buffer->fault.found ? &buffer->fault : NULL, buffer->checked};
}

static struct taint own_taint(const struct plan *plan, const struct node *node, uint64_t report)
{
    bool checks = has_trait(node->op, TRAIT_CHECKS);
    struct taint taint = {checks ? report : 0, NULL, checks};
    if (node->op == NODE_LOAD || has_trait(node->op, TRAIT_GATHERS))
        add_taint(&taint, taint_of(plan->buffers[node->buffer]->buffer));
    for (int i = 0; node->op == OP_ROUTINE && i < plan->draft->product->recipe->input_count; i++)
        add_taint(&taint, taint_of(plan->draft->product->recipe->inputs[i].value->buffer));
    return taint;
}

/* Whether the kernel leaves some elements of its output as they were. A region without offsets has no element
 * twice, so its size tells. */
static bool writes_only_part(const struct draft *draft)
{
    const struct term *store = &draft->terms[draft->stores[0]];
    return draft->base && (store->input_count > 1 || clt__region_size(store->value) < draft->base->size);
}

/* The command has given each output the taints of all that it read, on top of those that it had. */
void clt__pass_on_faults(const struct plan *plan, struct buffer *const *outputs, int report)
{
    const struct description *description = &plan->description;
    uint64_t own = report < 0 ? 0 : (uint64_t)1 << report;
    struct driver *driver = plan->draft->graph->driver;
    clt__doubt(driver, outputs[0], own);
    outputs[0]->checked |= report >= 0;
    if ((!outputs[0]->doubts && !outputs[0]->fault.found && !outputs[0]->checked) ||
        writes_only_part(plan->draft))
        return;

    struct taint taints[MAX_NODES];
    for (int n = 0; n < description->node_count; n++) {
        const struct node *node = &description->nodes[n];
        taints[n] = own_taint(plan, node, own);
        for (int i = 0; i < node->input_count; i++)
            add_taint(&taints[n], taints[node->inputs[i]]);
        if (node->op == NODE_STORE) {
            outputs[node->buffer]->doubts = 0;
            clt__doubt(driver, outputs[node->buffer], taints[n].doubts);
            outputs[node->buffer]->fault = taints[n].fault ? *taints[n].fault : (struct fault){0};
            outputs[node->buffer]->checked = taints[n].checked;
        }
    }
}

void clt__mark_half_written(struct driver *driver, struct buffer *buffer)
{
    clt__buffer_written_on_device(driver, buffer);
    buffer->fault.found = FAULT_HALF_WRITTEN;
}

bool clt__report_bad_index(struct error *error, int64_t index, int64_t length)
{
    /* An unsigned index this close to 2^64 has been a negative number, such as a label. */
    if (length < 0 && index < 0 && index >= INT32_MIN)
        return clt__error(error, CLT_INDEX_ERROR,
                          "index %" PRIu64 " is out of range for an axis of size %" PRId64
                          "; with a sign, it is %" PRId64,
                          (uint64_t)index, -length, index);
    if (length < 0)
        return clt__error(error, CLT_INDEX_ERROR,
                          "index %" PRIu64 " is out of range for an axis of size %" PRId64, (uint64_t)index,
                          -length);
    return clt__error(error, CLT_INDEX_ERROR,
                      "index %" PRId64 " is out of range for an axis of size %" PRId64, index, length);
}

static bool report_matrix(struct error *error, const struct fault *fault)
{
    static const char *const troubles[] = {[FAULT_SINGULAR] = "is singular",
                                           [FAULT_INDEFINITE] = "is not positive definite",
                                           [FAULT_NOT_FINITE] = "has an element that is not finite",
                                           [FAULT_UNCONVERGED] = "did not converge"};
    if (fault->length == 1)
        return clt__error(error, CLT_LINALG_ERROR, "the matrix %s", troubles[fault->found]);
    return clt__error(error, CLT_LINALG_ERROR, "matrix %" PRIu32 " of the batch of %" PRId64 " %s",
                      ~fault->earliest, fault->length, troubles[fault->found]);
}

static bool report_fault(struct worker *worker, const struct fault *fault)
{
    if (fault->found == FAULT_HALF_WRITTEN)
        return clt__error(&worker->error, CLT_DEVICE_ERROR,
                          "the elements depend on a replay that failed part of the way, or on such a step");
    if (fault->found == FAULT_INDEX)
        return clt__report_bad_index(&worker->error, fault->index, fault->length);
    return !fault->found || report_matrix(&worker->error, fault);
}

bool clt__verify(struct worker *worker, const struct buffer *buffer)
{
    return (!buffer->doubts || clt__settle_doubts(worker)) && report_fault(worker, &buffer->fault);
}

bool clt__defer_check(struct worker *worker, const struct buffer *buffer, struct deferred_check *check)
{
    struct buffer *reports = worker->context->reports;
    *check = (struct deferred_check){buffer->doubts, buffer->fault, NULL};
    if (check->doubts)
        check->reports = clt__copy_on_device(worker->queue, reports, 0, reports->bytes, &worker->error);
    return !check->doubts || check->reports;
}

bool clt__finish_check(struct worker *worker, struct deferred_check *check)
{
    if (check->doubts &&
        !clt__buffer_to_host(worker->queue, check->reports, &worker->context->lock, &worker->error))
        return false;
    for (uint64_t left = check->doubts; left && !check->fault.found; left &= left - 1)
        check->fault = ((const struct fault *)check->reports->host)[__builtin_ctzll(left)];
    return report_fault(worker, &check->fault);
}
