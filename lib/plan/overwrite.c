/* What must happen before a write can go into the buffer of a value that others still read.
 *
 * A reader of other elements stays as it is, and so does one that the write's own kernel finishes, element by
 * element, before it stores. Any other is computed first, as it would be without laziness, or gets a copy of
 * what it reads; unless one copy of the whole value is cheaper than all that.
 *
 * Where either would write far more than the region, the write is made undoable instead. Many such readers
 * are temporaries that end before anything wants them. */
#include "plan/overwrite.h"

#include "base/numbers.h"
#include "base/overlap.h"

/* Every write looks at every reader, so beyond this many the oldest have to go. */
#define MOST_BYSTANDERS 64

#define FEW_RESCUES 3

/* How far to follow a reader's readers for a smaller value to store. */
#define LONGEST_LOOK_AHEAD 16

/* Undoing is put off until the regions, each with this much for its launches, are this share of the
 * alternative. */
#define UNDO_OVERHEAD_BYTES 4096
#define UNDO_SHARE 4

/* Temporaries end with their statement. Readers that outlast this many writes are there to stay, and so will
 * be their like at the storage's later writes. */
#define MOST_UNDOS 3

void clt__drop_repeats(struct view *view)
{
    for (int axis = 0; axis < view->rank; axis++)
        view->axes[axis].size = view->axes[axis].stride ? view->axes[axis].size : 1;
}

static const struct term *store_of(const struct draft *draft)
{
    return &draft->terms[draft->stores[0]];
}

/* The input's view is not all that is read. */
static bool reads_anywhere(const struct input *use)
{
    return value_is(use->reader, TRAIT_GATHERS | TRAIT_PATCHES) && use == use->reader->recipe->inputs;
}

bool clt__may_read_region(const struct input *use, const struct view *region)
{
    if (reads_anywhere(use))
        return true;
    struct operand read;
    clt__input_operand(use, &read);
    return clt__may_overlap(region, &read.view);
}

bool clt__may_meet_region(const struct value *patch, const struct input *use)
{
    struct operand region;
    clt__input_operand(patch->recipe->inputs, &region);
    return patch->recipe->input_count > 2 || clt__may_read_region(use, &region.view);
}

/* Whether the buffer may fail for a bad index after the write, and would not before. Its other readers must
 * not.
 */
static bool brings_faults(const struct draft *draft)
{
    const struct buffer *own = draft->base->buffer;
    for (int t = 0; t < draft->term_count; t++) {
        const struct term *term = &draft->terms[t];
        const struct buffer *read = term->memory ? term->memory->buffer : NULL;
        if (has_trait(term->op, TRAIT_CHECKS) ||
            (read && ((read->doubts & ~own->doubts) || (read->fault.found && !own->fault.found))))
            return true;
    }
    return false;
}

/* Whether all of a term's loads of the old value are by the work-item that then stores that element. */
static bool loads_in_place(const struct draft *draft, const struct term *term)
{
    bool in_place = term->memory != draft->base && store_of(draft)->input_count == 1;
    for (int i = 0; in_place && i < term->input_count; i++) {
        const struct term *input = &draft->terms[term->inputs[i]];
        in_place = input->memory != draft->base ||
                   (input->op == NODE_LOAD && input->reduction == NO_TERM &&
                    clt__same_access(draft, &input->access, &store_of(draft)->access));
    }
    return in_place;
}

static bool ends_in_place(const struct draft *draft, const struct value *reader)
{
    if (reader == store_of(draft)->value)
        return loads_in_place(draft, store_of(draft));
    int at = fusion_of(draft, reader);
    bool ends = at != NOT_FUSED && !draft->fusions[at].survives;
    for (int t = ends ? reader->newest_term : NO_TERM; ends && t != NO_TERM; t = draft->terms[t].next)
        ends = loads_in_place(draft, &draft->terms[t]);
    return ends;
}

/* Whether the reader is gone after the write, which then need not keep faults from it. */
static bool ends(const struct draft *draft, const struct value *reader)
{
    int at = fusion_of(draft, reader);
    return reader == store_of(draft)->value || (at != NOT_FUSED && !draft->fusions[at].survives);
}

/* The piece, if the region will hold all of its elements, in order. */
static struct value *absorbable_piece(const struct draft *draft)
{
    const struct recipe *write = store_of(draft)->value->recipe;
    struct value *piece = write->inputs[1].value;
    bool absorbs = write->input_count == 2 && fusion_of(draft, piece) != NOT_FUSED && piece->references > 1 &&
                   is_read_in_order(&write->inputs[1]);
    return absorbs ? piece : NULL;
}

/* Work on more elements than memory has bytes could hold a write up for minutes, where a copy would not. */
static bool may_store_unasked(const struct target *target, const struct value *value, struct origin origin)
{
    return comes_from(value, origin) && clt__may_store(target, value) && is_within_reach(target, value) &&
           (uint64_t)value->largest_size <= target->memory_limit;
}

/* The smallest among the reader and the values that it ends with; the latest of those, as it spares a kernel.
 */
static struct value *best_to_store(const struct draft *draft, struct value *value, struct origin origin)
{
    struct value *best = NULL;
    for (int links = 0; links < LONGEST_LOOK_AHEAD && !value_is(value, TRAIT_PATCHES); links++) {
        if (may_store_unasked(draft->target, value, origin) &&
            (!best || value_bytes(value) <= value_bytes(best)))
            best = value;
        if (value->references != 1 || value->readers != 1 || value_is(value->uses->reader, TRAIT_OWN_KERNEL))
            break;
        value = value->uses->reader;
    }
    return best;
}

/* Returns the bytes that the rescue writes, or -1 if there is none. */
static int64_t choose_rescue(const struct draft *draft, struct input *use, struct origin origin,
                             struct rescue *rescue)
{
    struct value *value = best_to_store(draft, use->reader, origin);
    int64_t copied = INT64_MAX;
    if (use->strides && !reads_anywhere(use) && !value_is(use->reader, TRAIT_GUARDS)) {
        struct operand read;
        clt__input_operand(use, &read);
        clt__drop_repeats(&read.view);
        copied = clt__view_size(&read.view) * clt__dtypes[read.value->dtype].size;
    }
    bool stores = value && value_bytes(value) <= copied;
    *rescue = stores ? (struct rescue){.value = value} : (struct rescue){.use = use};
    return stores ? value_bytes(value) : copied < INT64_MAX ? copied : -1;
}

static bool is_planned(const struct overwrite *overwrite, const struct value *value)
{
    for (int i = 0; value && i < overwrite->rescue_count; i++)
        if (overwrite->rescues[i].value == value)
            return true;
    return false;
}

static double copy_time(const struct target *target, int64_t bytes)
{
    return clt__launch_time(target) + clt__memory_time(target, 2 * (double)bytes);
}

static bool is_small_beside(int64_t bytes, int64_t other_bytes)
{
    return bytes <= other_bytes / 16;
}

/* What the readers that are in the write's way have in common. */
struct conflicts {
    double time;
    int64_t bytes;   /* that their rescues write */
    bool too_many;   /* or one has no rescue */
    bool undoable;   /* all would do with a restored value */
    bool feed_piece; /* the write's own kernel computes some */
    int undos;       /* the most that one of them stands for */
};

static void add_conflict(const struct draft *draft, struct input *use, struct origin origin,
                         struct conflicts *conflicts, struct overwrite *overwrite)
{
    const struct value *reader = use->reader;
    bool restores = reader->recipe->op == OP_RESTORE;
    /* A plain copy of much of it is a backup, which someone means to read. */
    bool is_backup = reader->recipe->op == OP_CAST && reader->holders &&
                     reader->dtype == draft->base->dtype &&
                     !is_small_beside(value_bytes(reader), value_bytes(draft->base));
    conflicts->undoable &= comes_from(reader, origin) && !is_backup;
    conflicts->feed_piece |= reader == store_of(draft)->value || fusion_of(draft, reader) != NOT_FUSED;
    conflicts->undos = (int)larger(conflicts->undos, restores ? reader->recipe->undos : 0);
    struct rescue rescue;
    int64_t bytes = choose_rescue(draft, use, origin, &rescue);
    conflicts->too_many |= bytes < 0 || overwrite->rescue_count == MOST_RESCUES;
    if (conflicts->too_many || is_planned(overwrite, rescue.value))
        return;
    conflicts->bytes += bytes;
    /* A value that is stored now is as likely as not to spare its launch later. */
    conflicts->time +=
        copy_time(draft->target, bytes) - (rescue.value ? clt__launch_time(draft->target) / 2 : 0);
    rescue.bytes = bytes;
    overwrite->rescues[overwrite->rescue_count++] = rescue;
}

static bool is_worth_undoing(const struct draft *draft, const struct conflicts *conflicts,
                             int64_t bytes_otherwise)
{
    int64_t region_bytes = clt__region_size(store_of(draft)->value) * clt__dtypes[draft->base->dtype].size;
    return conflicts->undoable && conflicts->undos < MOST_UNDOS &&
           region_bytes + UNDO_OVERHEAD_BYTES <= bytes_otherwise / UNDO_SHARE / (conflicts->undos + 1);
}

static void plan_undo(const struct draft *draft, const struct conflicts *conflicts, int64_t bytes_otherwise,
                      struct overwrite *overwrite)
{
    overwrite->copies_whole = false;
    overwrite->undos = conflicts->undos + 1;
    /* A small result, such as a sum, is likely to be wanted, and would then have all of the old value
     * restored. */
    int count = 0;
    for (int i = 0; i < overwrite->rescue_count; i++)
        if (overwrite->rescues[i].value && is_small_beside(overwrite->rescues[i].bytes, bytes_otherwise))
            overwrite->rescues[count++] = overwrite->rescues[i];
    /* The piece cannot be made of what is restored from the write's result. */
    if (!count && conflicts->feed_piece)
        overwrite->rescues[count++] = (struct rescue){.use = &store_of(draft)->value->recipe->inputs[1]};
    overwrite->rescue_count = count;
}

void clt__plan_overwrite(struct draft *draft, struct origin origin, struct overwrite *overwrite)
{
    struct value *old = draft->base, *write = store_of(draft)->value, *piece = absorbable_piece(draft);
    overwrite->rescue_count = overwrite->undos = 0;
    overwrite->absorbed = NULL;
    write->has_lasting_readers |= old->has_lasting_readers;
    /* What is no recipe, such as a read in the background, may want any element at any time. */
    overwrite->copies_whole = !may_be_overwritten(old, old->readers + 1);
    if (!old->readers || overwrite->copies_whole)
        return;

    clt__find_survivors(draft, piece);
    bool taints = brings_faults(draft);
    int surplus = old->readers - MOST_BYSTANDERS;
    struct conflicts conflicts = {.undoable = !taints && surplus <= 0 && !old->has_lasting_readers};
    for (struct input *use = old->uses; use; use = use->next) {
        bool meets = clt__may_meet_region(write, use), gone = ends(draft, use->reader);
        if (meets ? ends_in_place(draft, use->reader) : gone || (!taints && surplus <= 0)) {
            overwrite->absorbed = gone && meets ? piece : overwrite->absorbed;
        } else {
            add_conflict(draft, use, origin, &conflicts, overwrite);
            surplus--;
        }
    }
    /* A few launches are not worth a copy that multiplies the bytes, even where it would be a little quicker.
     */
    bool are_slight =
        overwrite->rescue_count <= FEW_RESCUES && is_small_beside(conflicts.bytes, value_bytes(old));
    overwrite->copies_whole =
        conflicts.too_many || (!are_slight && conflicts.time > copy_time(draft->target, value_bytes(old)));
    write->has_lasting_readers |= conflicts.undos == MOST_UNDOS;
    int64_t bytes_otherwise = overwrite->copies_whole ? value_bytes(old) : conflicts.bytes;
    if (is_worth_undoing(draft, &conflicts, bytes_otherwise))
        plan_undo(draft, &conflicts, bytes_otherwise, overwrite);
}
