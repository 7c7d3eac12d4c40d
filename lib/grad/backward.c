/* Reading a tape from its end to its start. */
#include "grad/backward.h"

#include <stdlib.h>

/* For an entry with a rule of its own, which takes a gradient at each output and gives one for each input. */
static void apply_rule(struct pass *pass)
{
    const struct tape_entry *entry = pass->entry;
    size_t inputs = (size_t)entry->input_count, outputs = (size_t)entry->output_count;
    clt_tensor **seeds = calloc(1, (outputs + inputs) * sizeof(clt_tensor *) + inputs * sizeof(bool));
    if (!seeds) {
        clt__fail_to_allocate(pass->s);
        return;
    }
    clt_tensor **gradients = seeds + outputs;
    bool *wanted = (bool *)(gradients + inputs);
    for (size_t i = 0; i < outputs; i++)
        seeds[i] = clt__gradient_at(pass, &entry->outputs[i]);
    for (size_t i = 0; i < inputs; i++)
        wanted[i] = entry->inputs[i].version && has_kind(entry->inputs[i].dtype, KIND_INEXACT);
    if (!has_failed(pass->s))
        entry->rule->pull_back(pass->s, &(struct pullback){entry->parameters, entry->saved, seeds, wanted,
                                                           gradients, entry->input_count, entry->output_count,
                                                           entry->saved_count});
    for (size_t i = 0; i < inputs && !has_failed(pass->s); i++)
        clt__add_gradient(pass, &entry->inputs[i], gradients[i]);
    free(seeds);
}

static bool is_reached(const struct tape_entry *entry)
{
    for (int i = 0; i < entry->output_count; i++)
        if (entry->outputs[i].version && entry->outputs[i].version->sum)
            return true;
    return false;
}

static void drop_sums(const struct tape_entry *entry)
{
    for (int i = 0; i < entry->output_count; i++)
        if (entry->outputs[i].version)
            clt__drop_sum(entry->outputs[i].version);
}

/* The sums that have changed are computed together, up to this many at a time. */
#define LONGEST_GROUP 64

/* A write of this many elements takes longer than its launch. */
#define LARGE_WRITE 16384

static struct version *next_changed(struct pass *pass)
{
    struct version *version = pass->changed;
    if (version) {
        pass->changed = version->next_changed;
        version->has_changed = false;
    }
    return version;
}

/* Whether a pending sum is much larger than what it is made of, as the differences of all pairs are. It may
 * then be far too large to store. */
static bool is_broadcast_work(clt_scope *s, const clt_tensor *sum)
{
    lock_context(context_of(s));
    bool is = is_expanded(sum->storage->value);
    unlock_context(context_of(s));
    return is;
}

/* While a sum is pending, it keeps the gradients and the saved values that it is made of. */
static void compute_changed(struct pass *pass, int first_group)
{
    clt_tensor *group[LONGEST_GROUP];
    for (int room = first_group; pass->changed; room = LONGEST_GROUP) {
        int count = 0;
        for (const struct version *version; count < room && (version = next_changed(pass));)
            if (version->sum && (version->is_parameter || !is_broadcast_work(pass->s, version->sum)))
                group[count++] = version->sum;
        clt_eval_many(pass->s, count, group);
    }
}

/* A loss that is still pending would keep its part of the forward pass to the end, and then compute that
 * again. One that only the tape holds is just let go. */
static void compute_losses(clt_scope *s, struct tape_entry *results)
{
    for (int i = 0; i < results->saved_count; i++) {
        clt_tensor *y = results->saved[i];
        if (y->size == 1 && (y->references > 1 || y->storage->references > 1))
            clt_eval(s, y);
    }
    clt__drop_saved(results);
}

/* A large write to part of a storage took a launch in the forward pass. If the backward pass computes its
 * sums at the same place, each turn of a loop takes the same kernels, and frees what it has saved. */
static bool is_large_patch(const struct tape_entry *entry)
{
    if (entry->op != OP_WRITE)
        return false;
    int64_t size = clt__view_size(&((const struct region_use *)entry->parameters)->view);
    return size >= LARGE_WRITE && size < entry->outputs->version->size;
}

static void read_entries(struct pass *pass, clt_tape *tape, bool keep)
{
    clt_scope *s = pass->s;
    const char *outer = s->family->pulled_back;
    for (struct tape_entry *entry = tape->results->older; entry != tape->first; entry = entry->older) {
        size_t mark = s->count;
        bool runs = is_reached(entry) && !has_failed(s), is_costly = entry->rule && entry->rule->is_costly;
        if (runs && (is_costly || is_large_patch(entry)))
            compute_losses(s, tape->results);
        pass->entry = entry;
        s->family->pulled_back = entry->call;
        if (runs && is_large_patch(entry))
            compute_changed(pass, LONGEST_GROUP);
        if (runs)
            (entry->rule ? apply_rule : clt__pull_back_primitive)(pass);
        drop_sums(entry);
        clt__release_from(s, mark);
        if (!keep)
            clt__drop_saved(entry);
        /* The sum that changed last, such as a weight's, is computed alone. That stores the product's seed,
         * which the sum for a bias then only reads. */
        if (runs && is_costly)
            compute_changed(pass, 1);
    }
    s->family->pulled_back = outer;
    clt__drop_saved(tape->results);
}

/* Whether the caller could write it and change nothing else. */
static bool stands_alone(const clt_tensor *x)
{
    struct view view;
    clt__view_of(x, &view);
    return x->references == 1 && x->storage->references == 1 && !x->storage->read_only &&
           x->dtype == x->storage->dtype && may_replace_value(x->storage, &view);
}

static void give_gradients(struct pass *pass, const struct tape_entry *first, clt_tensor **gradients)
{
    clt_scope *s = pass->s;
    size_t mark = s->count;
    for (int i = 0; i < first->output_count; i++) {
        struct view view;
        clt__view_of_edge(&first->outputs[i], &view);
        clt_tensor *gradient = has_failed(s) ? NULL : clt__gradient_at(pass, &first->outputs[i]);
        gradients[i] =
            clt_retain(gradient ? gradient : clt_zeros(s, first->outputs[i].dtype, clt__view_shape(&view)));
    }
    drop_sums(first);
    clt__release_from(s, mark);
    for (int i = 0; i < first->output_count; i++) {
        clt_tensor *held = gradients[i] ? clt__hold(s, gradients[i]) : NULL;
        gradients[i] = !held || stands_alone(held) ? held : clt_copy(s, held);
    }
}

void clt__pull_back(clt_scope *s, clt_tape *tape, clt_tensor *const *seeds, bool keep, clt_tensor **gradients)
{
    struct pass pass = {.s = s, .entry = tape->results};
    size_t mark = s->count;
    for (int i = 0; i < tape->results->input_count; i++) {
        struct view view;
        clt__view_of_edge(&tape->results->inputs[i], &view);
        if (!seeds[i] || has_failed(s))
            continue;
        clt_tensor *seed = clt__assignable(s, seeds[i], tape->results->inputs[i].dtype);
        clt__add_gradient(&pass, &tape->results->inputs[i], clt__broadcast(s, seed, clt__view_shape(&view)));
    }
    clt__release_from(s, mark);
    read_entries(&pass, tape, keep);
    tape->is_spent = !keep;
    give_gradients(&pass, tape->first, gradients);
    while (pass.changed)
        next_changed(&pass);
}
