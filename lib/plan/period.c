/* Finding the turns of a loop among a draft's fusions, and the best place in a turn for a cut. */
#include "plan/period.h"

#include "base/numbers.h"

/* How many operations before a place tell it from the others. */
#define SIGNATURE 32

/* The stretch with that period in which fusion `at` equals the one a period older. */
static struct loop stretch_around(const struct draft *draft, int at, int period)
{
    const struct fusion *fusions = draft->fusions;
    int first = at, last = at;
    while (last + period < draft->fusion_count && fusions[last].kind == fusions[last + period].kind)
        last++;
    while (last > at && first > 0 && fusions[first - 1].kind == fusions[first - 1 + period].kind)
        first--;
    return (struct loop){first, last + period, period, 0};
}

static void find_around(const struct draft *draft, int probe, struct loop *loop)
{
    int count = draft->fusion_count;
    for (int period = 1; 2 * period <= count && loop->end - loop->first < count; period++) {
        /* A multiple of the period covers no more. */
        if (loop->period && period % loop->period == 0 && probe >= loop->first && probe < loop->end &&
            2 * period <= loop->end - loop->first)
            continue;
        for (int at = probe; at >= 0 && at >= probe - period; at -= period) {
            if (at + period >= count)
                continue;
            struct loop found = stretch_around(draft, at, period);
            if (turns_of(&found) >= 2 && found.end - found.first > loop->end - loop->first)
                *loop = found;
        }
    }
}

/* Whether each value is as far from its newest reader as the one a period older. The newest turn lacks
 * readers. */
static bool are_read_alike(const struct draft *draft, const struct loop *loop, int period)
{
    for (int at = loop->first + period; at + period < loop->end; at++)
        if (draft->fusions[at + period].opener - draft->fusions[at].opener != period)
            return false;
    return true;
}

bool clt__find_loop(const struct draft *draft, struct loop *loop)
{
    *loop = (struct loop){0};
    find_around(draft, draft->fusion_count / 2, loop);
    if (loop->end <= draft->fusion_count * 7 / 8)
        find_around(draft, draft->fusion_count * 7 / 8, loop);
    /* A turn of three sums looks like three turns of one, until one looks at what reads what. */
    for (int period = loop->period; period && 3 * period <= loop->end - loop->first; period += loop->period) {
        if (are_read_alike(draft, loop, period)) {
            loop->period = period;
            break;
        }
    }
    for (int at = loop->first; at < loop->first + loop->period; at++)
        loop->hash += draft->fusions[at].kind;
    loop->hash |= 1;
    return loop->period;
}

bool clt__is_on_frontier(const struct draft *draft, int place, int at, int reach)
{
    int opener = draft->fusions[at].opener;
    return at >= place && opener != NOT_FUSED && opener < place && at - opener <= reach;
}

/* What a cut is judged by: that it has nothing unfit, then its bytes, then its readers. */
struct frontier {
    double bytes;
    int unfit;   /* values that should not be stored */
    int readers; /* the more there are, the likelier that its values would be stored in any case */
};

static void add_frontier(struct frontier *sum, struct frontier term, int sign)
{
    sum->unfit += sign * term.unfit;
    sum->bytes += sign * term.bytes;
    sum->readers += sign * term.readers;
}

static struct frontier frontier_of(const struct draft *draft, const struct value *value)
{
    /* A guard that only another guard reads has the size of the whole, and is right only in its piece. */
    bool is_piece = value_is(value, TRAIT_GUARDS) && value_is(value->uses->reader, TRAIT_GUARDS);
    bool fit = !is_piece && clt__may_store(draft->target, value);
    return (struct frontier){fit ? (double)value_bytes(value) : 0, !fit, value->readers};
}

static uint64_t signature(const struct draft *draft, int place, int length)
{
    uint64_t hash = 0;
    for (int at = place; at < place + length && at < draft->fusion_count; at++) {
        hash = (hash ^ draft->fusions[at].kind) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

int clt__best_place(const struct draft *draft, int first, int end, int reach, int preferred)
{
    /* A value joins the frontier after its newest reader, and leaves it after its own place. */
    struct frontier changes[MAX_NODES + 1], here = {0}, least = {0};
    for (int place = 0; place <= draft->fusion_count; place++)
        changes[place] = here;
    for (int at = 0; at < draft->fusion_count; at++) {
        if (!clt__is_on_frontier(draft, at, at, reach))
            continue;
        struct frontier own = frontier_of(draft, draft->fusions[at].value);
        add_frontier(&changes[draft->fusions[at].opener + 1], own, 1);
        add_frontier(&changes[at + 1], own, -1);
    }
    int best = 0, length = (int)smaller(SIGNATURE, end - first);
    for (int place = 0; place < end; place++) {
        add_frontier(&here, changes[place], 1);
        if (place < first || here.unfit)
            continue;
        /* Parts that have nothing in common need no cut. */
        if (!here.readers)
            return 0;
        bool ties = here.bytes == least.bytes && here.readers == least.readers;
        bool wins =
            ties ? place == preferred ||
                       (best != preferred && signature(draft, place, length) < signature(draft, best, length))
                 : here.bytes < least.bytes || (here.bytes == least.bytes && here.readers > least.readers);
        if (!best || wins) {
            best = place;
            least = here;
        }
    }
    return best;
}
