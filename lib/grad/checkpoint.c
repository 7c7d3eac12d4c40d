/* Checkpoints: work that the tapes do not record, and that runs again on a tape of its own when they are
 * read.
 *
 * The entry's inputs are the caller's and then the *captured* storages: the other watched ones that the
 * function has read. It saves them all. Its outputs are the copies of the inputs that the function has
 * written, and then the function's, up to the last that it has set.
 *
 * The second run reads the function's other operands as they are then. So a snapshot of each is kept, to tell
 * whether it has been written. */
#include <stdlib.h>

#include "grad/callbacks.h"
#include "ops/lists.h"
#include "scope/conditional.h"

struct checkpoint {
    /* Holds a tensor on each captured storage, and then pairs of an operand's storage and its snapshot. */
    struct closure *closure;
    int captured_count, output_count;
};

/* Any write gives a storage another value, while a snapshot shares the present one. */
static bool has_changed(clt_scope *s, const clt_tensor *x, const clt_tensor *snapshot)
{
    lock_context(context_of(s));
    bool changed = x->storage->value != snapshot->storage->value;
    unlock_context(context_of(s));
    return changed;
}

static void check_unchanged(clt_scope *s, const struct checkpoint *checkpoint)
{
    const struct closure *closure = checkpoint->closure;
    for (int i = checkpoint->captured_count; i < closure->count; i += 2)
        if (closure->tensors[i] && has_changed(s, closure->tensors[i], closure->tensors[i + 1]))
            clt__fail(s, CLT_VALUE_ERROR,
                      "a tensor that a checkpoint's function reads, of type %s and size %lld, has been "
                      "written since; pass it as an input",
                      clt_dtype_name(closure->tensors[i]->dtype), (long long)closure->tensors[i]->size);
}

/* Lists of the second run. */
struct rerun {
    clt_tensor **watched, **gradients; /* as many as the entry has inputs */
    clt_tensor **results, **seeds;     /* and as it could have outputs */
};

/* A function that now reads other tensors, as one may that closes over a loop's variable, would give wrong
 * gradients. The captured storages are the last parameters of the second run's tape. */
static void check_reads(clt_scope *s, const struct pullback *p, const clt_tape *tape, struct tensors outputs)
{
    const struct checkpoint *checkpoint = p->parameters;
    const struct closure *closure = checkpoint->closure;
    const bool *wanted = p->wanted + p->input_count - checkpoint->captured_count;
    const struct edge *edge = tape->first->outputs + tape->first->output_count;
    for (int i = checkpoint->captured_count; i--;)
        if (wanted[i] && !(--edge)->version->is_read && !is_among(closure->tensors[i]->storage, outputs))
            clt__fail(s, CLT_VALUE_ERROR,
                      "a checkpoint's function has read a watched tensor in its first run, and not in its "
                      "second; pass it as an input");
}

static void rerun(clt_scope *s, const struct pullback *p, const struct rerun *lists)
{
    const struct checkpoint *checkpoint = p->parameters;
    const struct closure *closure = checkpoint->closure;
    int given = p->input_count - checkpoint->captured_count, watched = 0, reached = 0;
    clt_tensor **copies = lists->results;
    check_unchanged(s, checkpoint);
    for (int i = 0; i < p->input_count; i++) {
        clt_tensor *x = i < given ? copies[i] = clt_copy(s, p->saved[i]) : closure->tensors[i - given];
        if (p->wanted[i])
            lists->watched[watched++] = x;
    }
    clt_tape *tape = clt_begin_tape(s, watched, lists->watched);
    struct tensors outputs = tensors_of(checkpoint->output_count, copies + given);
    if (clt__call_back(s, closure->call, closure->user, tensors_of(given, copies), outputs))
        check_reads(s, p, tape, outputs);
    for (int i = 0; i < p->output_count; i++) {
        lists->seeds[reached] = p->seeds[i];
        lists->results[reached] = lists->results[i];
        reached += p->seeds[i] != NULL;
    }
    clt_end_tape(s, tape, reached, lists->results);
    clt_pull_back(s, tape, reached, lists->seeds, false, lists->gradients);
    clt_tape_release(tape);
    /* While they are pending, they keep all that the second run has saved. */
    clt_eval_many(s, watched, lists->gradients);
    for (int i = p->input_count; i--;)
        if (p->wanted[i])
            p->gradients[i] = lists->gradients[--watched];
}

static void pull_back_checkpoint(clt_scope *s, const struct pullback *p)
{
    size_t inputs = (size_t)p->input_count;
    size_t outputs = inputs + (size_t)((const struct checkpoint *)p->parameters)->output_count;
    clt_tensor **room = clt__new_list(s, 2 * (inputs + outputs));
    if (room)
        rerun(s, p, &(struct rerun){room, room + inputs, room + 2 * inputs, room + 2 * inputs + outputs});
    free(room);
}

static const struct rule checkpoint_rule = {pull_back_checkpoint, true, clt__retain_closure,
                                            clt__release_closure};

static clt_tensor *whole_of(clt_scope *s, struct storage *storage)
{
    return clt_retain(clt__tensor_on(s, storage, storage->dtype, &(struct view){1, 0, {{storage->size, 1}}}));
}

static struct closure *close_over(clt_scope *s, const struct closure *given, const struct scout *scout)
{
    struct closure *closure = clt__new_closure(s, given->call, given->release, given->user,
                                               scout->captured.count + 2 * scout->operands.count);
    if (!closure)
        return NULL;
    clt_tensor **next = closure->tensors;
    for (int i = 0; i < scout->captured.count; i++)
        *next++ = whole_of(s, scout->captured.at[i]);
    /* What the function writes itself, such as a generator's draw, is for its caller to rewind. */
    for (int i = 0; i < scout->operands.count; i++, next += 2)
        if (!has_storage(&scout->written, scout->operands.at[i])) {
            next[0] = whole_of(s, scout->operands.at[i]);
            next[1] = clt_retain(clt__snapshot(s, next[0], false));
        }
    return closure;
}

static void release_storages(struct context *context, const struct storages *set)
{
    for (int i = 0; i < set->count; i++)
        clt__release_storage(context, set->at[i]);
    free(set->at);
}

/* Runs the function unrecorded. */
static struct checkpoint scout(clt_scope *s, const struct closure *given, struct tensors copies,
                               struct tensors outputs, bool *has_written_outside)
{
    struct context *context = context_of(s);
    lock_context(context);
    struct scout scout = {.next = context->scouts,
                          .thread = pthread_self(),
                          .serial = ++context->graph.marks,
                          .inputs = copies};
    context->scouts = &scout;
    unlock_context(context);

    clt__call_back(s, given->call, given->user, copies, outputs);
    /* An output may be a view of an input or of a captured storage. */
    for (int i = 0; i < outputs.count; i++)
        outputs.at[i] = outputs.at[i] ? clt_copy(s, outputs.at[i]) : NULL;

    lock_context(context);
    struct scout *_Atomic *link = &context->scouts;
    while (*link != &scout)
        link = &(*link)->next;
    *link = scout.next;
    *has_written_outside = scout.has_written_outside;
    unlock_context(context);

    struct checkpoint checkpoint = {close_over(s, given, &scout), scout.captured.count, outputs.count};
    release_storages(context, &scout.captured);
    release_storages(context, &scout.operands);
    release_storages(context, &scout.written);
    return checkpoint;
}

static void record(clt_scope *s, struct checkpoint *checkpoint, struct tensors inputs, clt_tensor **results)
{
    const struct closure *closure = checkpoint->closure;
    int count = inputs.count + checkpoint->captured_count, set = inputs.count + checkpoint->output_count;
    while (set && !results[set - 1])
        set--;
    clt_tensor **all = clt__new_list(s, (size_t)count);
    for (int i = 0; all && i < count; i++)
        all[i] = i < inputs.count ? inputs.at[i] : closure->tensors[i - inputs.count];
    if (all && is_taped(s, count, all))
        clt__record_entry(s, OP_CUSTOM,
                          &(struct rule_use){&checkpoint_rule, tensors_of(count, all),
                                             tensors_of(set, results), tensors_of(count, all), checkpoint,
                                             sizeof *checkpoint},
                          SAVES_TRACED);
    free(all);
}

/* The function had a copy of each input, so it has not seen in one what it wrote to another. */
static void check_apart(clt_scope *s, struct tensors inputs, int written)
{
    for (int i = 0; i < inputs.count; i++)
        if (i != written && clt__may_alias(inputs.at[i], inputs.at[written]))
            clt__fail(s, CLT_VALUE_ERROR,
                      "a checkpoint's function has written input %d, which shares elements with input %d; "
                      "pass one tensor that holds both",
                      written + 1, i + 1);
}

static void checkpoint(clt_scope *s, struct closure **closure, const struct closure *given,
                       struct tensors inputs, struct tensors outputs)
{
    if (!given->call)
        clt__fail(s, CLT_VALUE_ERROR, "`function` is NULL");
    clt_tensor **copies = clt__new_list(s, (size_t)outputs.count + 2 * (size_t)inputs.count);
    if (!copies)
        return;
    clt_tensor **results = copies + inputs.count, **before = results + outputs.count;
    for (int i = 0; i < inputs.count; i++) {
        copies[i] = clt_stop_gradient(s, inputs.at[i]);
        before[i] = clt__snapshot(s, copies[i], false);
    }
    bool has_written_outside;
    struct checkpoint found = scout(s, given, tensors_of(inputs.count, copies),
                                    tensors_of(outputs.count, results), &has_written_outside);
    *closure = found.closure;
    /* No tape has seen that write, and the second run would repeat it. */
    if (has_written_outside && (found.captured_count || is_taped(s, inputs.count, inputs.at)))
        clt__fail(s, CLT_UNSUPPORTED_ERROR,
                  "a checkpoint's function has written floats that it has not made; pass them as an input");
    for (int i = 0; i < inputs.count && !has_failed(s); i++) {
        if (has_changed(s, copies[i], before[i]))
            check_apart(s, inputs, i);
        else
            copies[i] = NULL;
    }
    if (*closure && !has_failed(s))
        record(s, &found, inputs, copies);
    for (int i = 0; i < inputs.count; i++)
        if (copies[i])
            clt_assign(s, inputs.at[i], copies[i]);
    for (int i = 0; i < outputs.count; i++)
        outputs.at[i] = results[i];
    free(copies);
}

clt_status clt_checkpoint(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                          clt_tensor **outputs, clt_tensors_callback *function, clt_release_callback *release,
                          void *user)
{
    struct closure *closure = NULL, given = {.call = function, .release = release, .user = user};
    clt_status status = SEVERAL(
        s,
        checkpoint(s, &closure, &given, tensors_of(input_count, inputs), tensors_of(output_count, outputs)),
        output_count, outputs, input_count, inputs);
    clt__end_lending(closure, &given);
    return status;
}
