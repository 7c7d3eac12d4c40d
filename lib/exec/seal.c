/* Making a finished recording ready to replay: which steps stay, and which slots share memory. */
#include <utlist.h>

#include "exec/recording.h"

/* A kernel that writes no buffer must be there for something else, such as its printf. */
static bool is_needed(const struct step *step)
{
    bool writes = false;
    for (int i = 0; i < step->command.count; i++) {
        const struct slot *slot = step->links[i].slot;
        if (slot && step->arguments[i].written && slot->kind != SLOT_REPORTS) {
            if (slot->live)
                return true;
            writes = true;
        }
    }
    return !writes;
}

/* Most of what goes has saved elements from a write, for readers that were never evaluated. Steps count from
 * the end. */
static void drop_unneeded_steps(struct recording *recording)
{
    for (struct port *port = recording->ports; port; port = port->hh.next)
        port->after->live = true;
    size_t from_end = 0;
    for (struct step *step = recording->steps ? recording->steps->prev : NULL, *earlier; step;
         step = earlier) {
        earlier = step == recording->steps ? NULL : step->prev;
        if (!is_needed(step)) {
            DL_DELETE(recording->steps, step);
            clt__free_step(step);
            continue;
        }
        from_end++;
        for (int i = 0; i < step->command.count; i++) {
            struct slot *slot = step->links[i].slot;
            if (!slot)
                continue;
            slot->steps_left = slot->live ? slot->steps_left : from_end;
            slot->live = true;
            slot->written |= step->arguments[i].written;
            slot->always_written |= step->arguments[i].written && !step->arguments[i].conditional;
        }
        recording->command.classes |= step->command.classes;
    }
    recording->command.more_launches = (int)from_end - 1;
}

/* The scratch slots that have memory. Each lends it to later ones, and takes on their size and their end. */
struct lenders {
    struct slot **at;
    size_t count;
};

/* The smallest idle one that is large enough; else the largest, which will grow. */
static struct slot *best_lender(const struct lenders *lenders, size_t bytes, size_t steps_left)
{
    struct slot *best = NULL;
    for (size_t i = 0; i < lenders->count; i++) {
        struct slot *slot = lenders->at[i];
        if (slot->steps_left > steps_left &&
            (!best || (best->bytes < bytes ? slot->bytes > best->bytes
                                           : slot->bytes >= bytes && slot->bytes < best->bytes)))
            best = slot;
    }
    return best;
}

static void place_slot(struct recording *recording, struct lenders *lenders, struct slot *slot,
                       size_t steps_left)
{
    struct slot *lender = slot->kind == SLOT_SCRATCH ? best_lender(lenders, slot->bytes, steps_left) : NULL;
    if (lender) {
        lender->bytes = lender->bytes > slot->bytes ? lender->bytes : slot->bytes;
        lender->steps_left = slot->steps_left;
        slot->place = lender->place;
        return;
    }
    if (slot->kind == SLOT_SCRATCH)
        lenders->at[lenders->count++] = slot;
    slot->place = &recording->arguments[recording->command.count++];
    *slot->place = (struct argument){
        .buffer = slot->buffer, .written = slot->written, .conditional = !slot->always_written};
    /* An input that is written in place is listed again as read, so that its faults reach the results. */
    recording->command.count += slot->kind == SLOT_INPUT && slot->written;
    if (slot->kind == SLOT_REPORTS)
        recording->reports = slot->place;
}

static bool allocate(struct worker *worker, struct recording *recording, const struct lenders *lenders)
{
    struct driver *driver = &worker->context->driver;
    driver->command++;
    for (size_t i = 0; i < lenders->count; i++) {
        struct slot *slot = lenders->at[i];
        slot->place->buffer = slot->buffer = clt__buffer_new(driver, slot->bytes, &worker->error);
        if (!slot->buffer || !clt__buffer_to_device(worker->queue, slot->buffer, &worker->error))
            return false;
    }
    for (struct port *port = recording->ports; port; port = port->hh.next)
        if (is_swapped(port) && !(clt__prepare_spare(worker, port) &&
                                  clt__buffer_to_device(worker->queue, port->spare->buffer, &worker->error)))
            return false;
    return true;
}

bool clt__seal_recording(struct worker *worker, struct recording *recording)
{
    drop_unneeded_steps(recording);
    size_t slots = HASH_COUNT(recording->slots) + 1;
    recording->arguments = calloc(2 * slots, sizeof *recording->arguments);
    struct lenders lenders = {malloc(slots * sizeof(struct slot *)), 0};
    bool sound = recording->arguments && lenders.at;
    if (sound) {
        size_t steps_left = (size_t)recording->command.more_launches + 1;
        for (const struct step *step = recording->steps; step; step = step->next, steps_left--)
            for (int i = 0; i < step->command.count; i++)
                if (step->links[i].slot && !step->links[i].slot->place)
                    place_slot(recording, &lenders, step->links[i].slot, steps_left);
    }
    sound = sound ? allocate(worker, recording, &lenders) : clt__out_of_host_memory(&worker->error);
    free(lenders.at);
    return sound;
}
