/* Finding a watched tensor that a caller's rule would leave without its gradient. */
#include "grad/callbacks.h"

/* A walk from a value back to the inputs. These are the `visit` of the versions at which it stops, and of
 * those whose entries it has yet to meet. */
struct search {
    uint64_t stop, open;
    int open_count;
};

static void open_version(struct search *search, struct version *version)
{
    if (!version || version->visit == search->stop || version->visit == search->open)
        return;
    version->visit = search->open;
    search->open_count++;
}

/* Returns whether it was open. */
static bool close_version(struct search *search, struct version *version)
{
    if (!version || version->visit != search->open)
        return false;
    version->visit = search->stop;
    search->open_count--;
    return true;
}

/* Under the lock: whether a marked value depends on a parameter other than by way of the inputs. */
static bool bypasses_inputs(struct graph *graph, const struct mark *value, struct tensors inputs)
{
    struct search search = {.stop = ++graph->marks};
    search.open = ++graph->marks;
    for (int i = 0; i < inputs.count; i++)
        for (const struct mark *mark = inputs.at[i]->storage->marks; mark; mark = mark->next)
            mark->version->visit = search.stop;
    open_version(&search, value->version);
    const clt_tape *tape = value->tape;
    for (const struct tape_entry *entry = tape->newest; search.open_count && entry != tape->first;
         entry = entry->older) {
        /* An input may be a copy, taken because the computation writes the original. */
        if (entry->op == OP_CAST && entry->outputs->version->visit == search.stop)
            close_version(&search, entry->inputs->version);
        bool is_reached = false;
        for (int i = 0; i < entry->output_count; i++)
            is_reached |= close_version(&search, entry->outputs[i].version);
        for (int i = 0; is_reached && i < entry->input_count; i++)
            open_version(&search, entry->inputs[i].version);
    }
    return search.open_count;
}

bool clt__check_dependence(clt_scope *s, struct tensors inputs, struct tensors values)
{
    struct context *context = context_of(s);
    bool bypasses = false;
    lock_context(context);
    /* The tapes that a checkpoint hides its first run from are checked in its second. */
    const struct scout *scout = present_scout(context);
    for (int i = 0; i < values.count; i++)
        for (const struct mark *mark = values.at[i]->storage->marks; mark && !bypasses; mark = mark->next)
            bypasses = (!scout || mark->tape->serial > scout->serial) &&
                       bypasses_inputs(&context->graph, mark, inputs);
    unlock_context(context);
    return !bypasses ||
           clt__fail(s, CLT_UNSUPPORTED_ERROR,
                     "a value depends on a watched tensor that is not among the inputs, and would "
                     "give it no gradient; make it an input, or use stop_gradient");
}
