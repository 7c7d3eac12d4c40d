/* Reduces rows in the order of any compiled kernel, so that both give the same bits. It follows generic/map.cl.
 *
 * A row is made of runs of RUN elements, and a *step* takes WIDTH neighbours of a run. Each part of a row has
 * PART steps, which the TEAM members take in turn. A *chain* is one lane of one member. It takes its steps in
 * order, with a carry after each BLOCK of them; the HEAD and TAIL steps of the row come last. A tree then joins
 * the chains: first the lanes, then the members of each WARP, then the warps. */

enum { SUM, PRODUCT, GREATEST, LEAST, PLACE_OF_GREATEST, PLACE_OF_LEAST };

typedef struct {
    T value;
    long place;
} Chain;

INLINE void join(Chain *chain, int operation, T value, long place)
{
    if (operation == SUM)
        chain->value = FN(add)(chain->value, value);
    else if (operation == PRODUCT)
        chain->value = FN(multiply)(chain->value, value);
#if IS_ORDERED
    else if (operation == GREATEST)
        chain->value = FN(maximum)(chain->value, value);
    else if (operation == LEAST)
        chain->value = FN(minimum)(chain->value, value);
    else
        FN(challenge)(&chain->value, &chain->place, value, place, operation == PLACE_OF_GREATEST, false);
#endif
}

/* One part of one row. */
typedef struct {
    int operation, width, team, block, head, edges, edge_member;
    long offset, stride, run, run_steps, steps;
    long skews; /* where the addresses are that the runs' vectors are aligned by; or -1 */
    long begin, end; /* its steps, but for the edges */
    T identity;
} Part;

/* Lanes beyond the end of a run repeat its last element, or add nothing. */
INLINE void take_step(Chain *chain, const Part *part, global const S *array, global const long *scratch,
                      long step, int lane)
{
    const long run = step < part->run_steps ? 0 : step / part->run_steps;
    const long skew = part->skews < 0 ? 0 : scratch[part->skews + run] & (part->width - 1);
    const long start = (step - run * part->run_steps) * part->width - skew;
    const long first = max(start, 0L), limit = min(start + part->width, part->run);
    if (first >= limit)
        return;
    const long place = run * part->run + min(first + lane, limit - 1);
    T value = FN(load)(array, part->offset + place * part->stride);
    if (first + lane >= limit && part->operation <= PRODUCT)
        value = part->identity;
    join(chain, part->operation, value, place);
}

APART Chain run_chain(const Part *part, global const S *array, global const long *scratch, int member, int lane)
{
    Chain chain = {part->identity, 0};
    T total = part->identity;
    int left = part->block, edge = part->begin ? part->edges : (member - part->edge_member) & (part->team - 1);
    long step = max(part->begin, (long)part->head) + member;
    PLAIN_LOOP for (; step < part->end || edge < part->edges; step += part->team) {
        const bool inside = step < part->end;
        const long edge_step = edge < part->head ? 0 : part->steps - part->edges + edge;
        take_step(&chain, part, array, scratch, inside ? step : edge_step, lane);
        edge += inside ? 0 : part->team;
#if IS_INEXACT
        if (part->block && inside && (--left == 0 || step + part->team >= part->end)) {
            FN(carry)(&total, &chain.value);
            left = part->block;
        }
#endif
    }
    if (part->block)
        chain.value = FN(add)(chain.value, total);
    return chain;
}

/* The chains of a part wait in scratch memory. Only a search for a place keeps `places`. */
typedef struct {
    global S *values;
    global long *places;
} Chains;

INLINE Chain chain_at(Chains chains, int operation, long at)
{
    return (Chain){FN(load)(chains.values, at), operation >= PLACE_OF_GREATEST ? chains.places[at] : 0};
}

INLINE void keep_chain(Chains chains, int operation, long at, Chain chain)
{
    FN(store)(chains.values, at, chain.value);
    if (operation >= PLACE_OF_GREATEST)
        chains.places[at] = chain.place;
}

#if BLOCK == 1
#define SYNC barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define SYNC
#endif

/* The work-items of a group that share a part's chains have one *seat*. */
kernel void reduce(GENERIC_PARAMETERS)
{
    const long parts = WORD(REDUCE_PARTS), units = WORD(REDUCE_ROWS) * parts;
    const int operation = WORD(REDUCE_OPERATION), team = WORD(REDUCE_TEAM), count = WORD(REDUCE_WIDTH) * team;
    const int sharers = clamp(count, 1, (int)get_local_size(0)), seats = get_local_size(0) / sharers;
    const int sharer = get_local_id(0) % sharers, seat = get_local_id(0) / sharers;
    const int team_bits = 31 - clz(team), warp_bits = 31 - clz((int)WORD(REDUCE_WARP));
    const long own = ((long)get_group_id(0) * seats + seat) * count;
    const Chains chains = {(global S *)(b0 + WORD(REDUCE_CHAINS)), (global long *)(b0 + WORD(REDUCE_PLACES))};
    union { long words[2]; T value; } identity = {{WORD(REDUCE_IDENTITY), WORD(REDUCE_IDENTITY + 1)}};

    const long turns = (units + get_num_groups(0) * seats - 1) / (get_num_groups(0) * seats);
    PLAIN_LOOP for (long turn = 0; turn < turns; turn++) {
        const long unit = (get_group_id(0) * turns + turn) * seats + seat;
        const long row = parts == 1 ? unit : unit / parts, begin = (unit - row * parts) * WORD(REDUCE_PART);
        Part part = {operation, WORD(REDUCE_WIDTH), team, WORD(REDUCE_BLOCK), WORD(REDUCE_HEAD),
                     WORD(REDUCE_HEAD) + WORD(REDUCE_TAIL), WORD(REDUCE_EDGE_MEMBER),
                     WORD(REDUCE_OFFSET) + row * WORD(REDUCE_ROW_STRIDE), WORD(REDUCE_STRIDE), WORD(REDUCE_RUN),
                     WORD(REDUCE_RUN_STEPS), WORD(REDUCE_STEPS), WORD(REDUCE_SKEWS), begin,
                     min(begin + WORD(REDUCE_PART), WORD(REDUCE_STEPS) - WORD(REDUCE_TAIL)), identity.value};
        if (part.skews >= 0)
            part.skews += row * (part.steps / part.run_steps);

        /* A chain's number has the bits of its lane, of its place in its warp, and of its warp. Halving then
         * joins them in that order. */
        PLAIN_LOOP for (int at = sharer; at < count && unit < units; at += sharers) {
            const int rank = at & (team - 1), member = (rank << warp_bits | rank >> (team_bits - warp_bits)) & (team - 1);
            keep_chain(chains, operation, own + at,
                       run_chain(&part, (global const S *)b1, (global const long *)b0, member, at >> team_bits));
        }
        PLAIN_LOOP for (int gap = count / 2; gap; gap /= 2) {
            SYNC;
            PLAIN_LOOP for (int at = sharer; at < gap && unit < units; at += sharers) {
                Chain chain = chain_at(chains, operation, own + at), other = chain_at(chains, operation, own + at + gap);
                join(&chain, operation, other.value, other.place);
                keep_chain(chains, operation, own + at, chain);
            }
        }
        if (sharer == 0 && unit < units) {
            const Chain chain = chain_at(chains, operation, own);
            if (operation >= PLACE_OF_GREATEST)
                ((global long *)b0)[WORD(REDUCE_RESULTS) + unit] = chain.place;
            else
                FN(store)((global S *)b0, WORD(REDUCE_RESULTS) + unit, chain.value);
        }
        SYNC;
    }
}
