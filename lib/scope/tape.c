/* Adding entries to tapes, and the marks that tell which tapes follow a storage. */
#include "scope/tape.h"

#include <stdlib.h>
#include <string.h>

#define FEW_SAVED 8

static struct mark *mark_of(const clt_tape *tape, const struct storage *storage)
{
    struct mark *mark = storage->marks;
    while (mark && mark->tape != tape)
        mark = mark->next;
    return mark;
}

static struct version *version_of(const clt_tape *tape, const clt_tensor *x)
{
    const struct mark *mark = x ? mark_of(tape, x->storage) : NULL;
    return mark ? mark->version : NULL;
}

static void unmark(struct mark *mark)
{
    struct mark *before = mark->storage->marks;
    if (before == mark) {
        mark->storage->marks = mark->next;
    } else {
        while (before->next != mark)
            before = before->next;
        before->next = mark->next;
    }
    mark->storage = NULL;
}

static void set_version(clt_tape *tape, struct tape_entry *entry, struct storage *storage,
                        struct version *version)
{
    struct mark *mark = mark_of(tape, storage);
    if (!mark) {
        mark = &entry->marks[entry->mark_count++];
        *mark = (struct mark){.tape = tape, .storage = storage, .next = storage->marks};
        storage->marks = mark;
    }
    mark->version = version;
}

/* An entry in the making, and what is left of its allocation. */
struct builder {
    clt_tape *tape;
    struct tape_entry *entry;
    struct version *versions;
    int version_count;
    struct axis *axes;
};

static size_t ranks_of(struct tensors tensors)
{
    size_t ranks = 0;
    for (int i = 0; i < tensors.count; i++)
        ranks += (size_t)clt_rank_of(tensors.at[i]);
    return ranks;
}

static bool allocate(struct builder *builder, const struct rule_use *use, int marked_snapshots)
{
    size_t edges = (size_t)use->inputs.count + (size_t)use->outputs.count;
    size_t versions = (size_t)use->outputs.count + (size_t)marked_snapshots;
    size_t axes = ranks_of(use->inputs) + ranks_of(use->outputs);
    struct tape_entry *entry = calloc(1, sizeof *entry + edges * sizeof(struct edge) +
                                             versions * (sizeof(struct version) + sizeof(struct mark)) +
                                             (size_t)use->saved.count * sizeof(clt_tensor *) +
                                             axes * sizeof(struct axis) + use->parameter_bytes);
    if (!entry)
        return false;
    entry->inputs = (struct edge *)(entry + 1);
    entry->outputs = entry->inputs + use->inputs.count;
    builder->versions = (struct version *)(entry->inputs + edges);
    builder->axes = (struct axis *)(builder->versions + versions);
    entry->parameters = builder->axes + axes;
    entry->marks = (struct mark *)((char *)entry->parameters + use->parameter_bytes);
    entry->saved = (clt_tensor **)(entry->marks + versions);
    builder->entry = entry;
    return true;
}

static void set_edge(struct builder *builder, struct edge *edge, const clt_tensor *x, struct version *version)
{
    if (!x)
        return;
    *edge = (struct edge){version, x->dtype, x->rank, x->offset, builder->axes};
    memcpy(edge->axes, x->axes, (size_t)x->rank * sizeof(struct axis));
    builder->axes += x->rank;
}

static struct version *new_version(struct builder *builder, struct storage *storage)
{
    struct version *version = &builder->versions[builder->version_count++];
    *version = (struct version){.dtype = storage->dtype, .size = storage->size};
    set_version(builder->tape, builder->entry, storage, version);
    return version;
}

static void add_edges(struct builder *builder, const struct rule_use *use)
{
    struct tape_entry *entry = builder->entry;
    for (int i = 0; i < use->inputs.count; i++) {
        struct version *version = version_of(builder->tape, use->inputs.at[i]);
        if (version)
            version->is_read = true;
        set_edge(builder, &entry->inputs[i], use->inputs.at[i], version);
    }
    for (int i = 0; i < use->outputs.count; i++) {
        clt_tensor *y = use->outputs.at[i];
        struct version *version = version_of(builder->tape, y);
        bool is_new = version && (uintptr_t)version - (uintptr_t)builder->versions <
                                     (size_t)builder->version_count * sizeof *version;
        if (y && !is_new && (has_kind(y->dtype, KIND_INEXACT) || has_kind(y->storage->dtype, KIND_INEXACT)))
            version = new_version(builder, y->storage);
        set_edge(builder, &entry->outputs[i], y, version);
    }
}

/* What another tape's rule does with a snapshot depends on what its original does. */
static void mark_snapshots(struct builder *builder, const struct rule_use *use, clt_tensor *const *snapshots,
                           enum saving saving)
{
    for (int i = 0; i < use->saved.count; i++) {
        const clt_tensor *original = use->saved.at[i];
        if (!original || snapshots[i] == original || mark_of(builder->tape, snapshots[i]->storage))
            continue;
        struct version *version = version_of(builder->tape, original);
        if (version)
            set_version(builder->tape, builder->entry, snapshots[i]->storage, version);
        else if (saving == SAVES_HIDDEN && has_kind(original->dtype, KIND_INEXACT) &&
                 !is_among(original->storage, use->inputs))
            new_version(builder, snapshots[i]->storage)->hidden_by = builder->entry->call;
    }
}

static bool add_entry(clt_scope *s, struct builder *builder, enum operation op, const struct rule_use *use,
                      clt_tensor *const *snapshots, int marked_snapshots)
{
    struct rule_use padded = *use;
    padded.parameter_bytes = (use->parameter_bytes + 7) / 8 * 8;
    if (!allocate(builder, &padded, marked_snapshots)) {
        builder->tape->is_broken = true;
        return clt__out_of_host_memory(&worker_of(s)->error);
    }
    struct tape_entry *entry = builder->entry;
    entry->older = builder->tape->newest;
    builder->tape->newest = entry;
    entry->rule = use->rule;
    entry->op = op;
    entry->is_of_gradient = s->family->pulled_back;
    entry->call = entry->is_of_gradient ? s->family->pulled_back : worker_of(s)->error.call;
    entry->input_count = use->inputs.count;
    entry->output_count = use->outputs.count;
    entry->saved_count = use->saved.count;
    for (int i = 0; i < use->saved.count; i++)
        entry->saved[i] = clt_retain(snapshots[i]);
    if (use->parameter_bytes)
        memcpy(entry->parameters, use->parameters, use->parameter_bytes);
    if (use->rule && use->rule->retain)
        use->rule->retain(entry->parameters);
    add_edges(builder, use);
    return true;
}

struct tape_entry *clt__add_bare_entry(clt_scope *s, clt_tape *tape, struct tensors inputs,
                                       struct tensors outputs)
{
    struct builder builder = {.tape = tape};
    add_entry(s, &builder, OP_CONSTANT,
              &(struct rule_use){.inputs = inputs, .outputs = outputs, .saved = inputs}, inputs.at, 0);
    return builder.entry;
}

static void add_storage(clt_scope *s, struct storages *set, struct storage *storage)
{
    if (has_storage(set, storage))
        return;
    if (set->count == set->capacity) {
        int capacity = 2 * set->capacity + 8;
        struct storage **grown = realloc(set->at, (size_t)capacity * sizeof(struct storage *));
        if (!grown) {
            clt__out_of_host_memory(&worker_of(s)->error);
            return;
        }
        set->at = grown;
        set->capacity = capacity;
    }
    storage->references++;
    set->at[set->count++] = storage;
}

void clt__note_operands(clt_scope *s, int count, clt_tensor *const *operands)
{
    lock_context(context_of(s));
    for (struct scout *scout = context_of(s)->scouts; scout; scout = scout->next)
        for (int i = 0; i < count; i++)
            if (is_outside(scout, operands[i]->storage))
                add_storage(s, &scout->operands, operands[i]->storage);
    unlock_context(context_of(s));
}

void clt__note_write(clt_scope *s, const clt_tensor *x)
{
    for (struct scout *scout = context_of(s)->scouts; scout; scout = scout->next)
        if (is_outside(scout, x->storage)) {
            scout->has_written_outside |= has_kind(x->dtype, KIND_INEXACT);
            add_storage(s, &scout->written, x->storage);
        }
}

/* Lists the tapes that are to record an operation on these inputs. */
static clt_tape *find_tapes(clt_scope *s, const struct rule_use *use)
{
    struct context *context = context_of(s);
    struct scout *scout = present_scout(context);
    clt_tape *tapes = NULL;
    uint64_t visit = ++context->graph.marks;
    for (int i = 0; i < use->inputs.count; i++) {
        struct storage *storage = use->inputs.at[i] ? use->inputs.at[i]->storage : NULL;
        for (const struct mark *mark = storage ? storage->marks : NULL; mark; mark = mark->next) {
            if (scout && mark->tape->serial < scout->serial) {
                add_storage(s, &scout->captured, storage);
                if (is_among(storage, use->outputs)) {
                    mark->tape->is_broken = true;
                    clt__fail(s, CLT_UNSUPPORTED_ERROR,
                              "a checkpoint's function has written a watched tensor that is not its input");
                }
            } else if (mark->tape->visit != visit) {
                mark->tape->visit = visit;
                mark->tape->next_visited = tapes;
                tapes = mark->tape;
            }
        }
    }
    return tapes;
}

void clt__record_entry(clt_scope *s, enum operation op, const struct rule_use *use, enum saving saving)
{
    clt_tensor *few[FEW_SAVED], **snapshots = few;
    if (use->saved.count > FEW_SAVED && !(snapshots = calloc((size_t)use->saved.count, sizeof(clt_tensor *))))
        clt__fail_to_allocate(s);
    for (int i = 0; snapshots && i < use->saved.count; i++) {
        clt_tensor *x = use->saved.at[i];
        snapshots[i] = x ? clt__snapshot(s, x, !is_among(x->storage, use->outputs)) : NULL;
    }

    lock_context(context_of(s));
    clt_tape *tapes = find_tapes(s, use);
    int marked_snapshots = tapes && tapes->next_visited ? use->saved.count : 0;
    for (clt_tape *tape = tapes; tape; tape = tape->next_visited) {
        struct builder builder = {.tape = tape};
        if (!snapshots || has_failed(s))
            tape->is_broken |= op == OP_WRITE || op == OP_ROUTINE;
        else if (add_entry(s, &builder, op, use, snapshots, marked_snapshots) && marked_snapshots)
            mark_snapshots(&builder, use, snapshots, saving);
    }
    unlock_context(context_of(s));
    if (snapshots != few)
        free(snapshots);
}

void clt__stop_tape(clt_tape *tape)
{
    if (!tape->is_recording)
        return;
    lock_context(tape->context);
    for (struct tape_entry *entry = tape->newest; entry; entry = entry->older)
        for (int i = 0; i < entry->mark_count; i++)
            if (entry->marks[i].storage)
                unmark(&entry->marks[i]);
    tape->is_recording = false;
    unlock_context(tape->context);
}

void clt__drop_saved(struct tape_entry *entry)
{
    while (entry->saved_count)
        clt_release(entry->saved[--entry->saved_count]);
    if (entry->rule && entry->rule->release)
        entry->rule->release(entry->parameters);
    entry->rule = NULL;
}

bool clt_is_watched(const clt_tensor *x)
{
    return x && x->context && is_marked(x);
}
