/* Of each row of a matrix: its largest element, and the logarithm of the sum of exp(element - largest).
 *
 * A work-group reads its row once. Each work-item keeps a sum that is relative to the largest element it has seen,
 * and scales that sum down when it meets a larger one. */

/* So many loads are under way at once. */
#define DEPTH 4

struct tally {
    E peak;
    T sums;
};

INLINE E largest_lane(T x)
{
    BY_LANE(E) lanes = {x};
#pragma unroll
    for (int i = 1; i < WIDTH; i++)
        lanes.lane[0] = fmax(lanes.lane[0], lanes.lane[i]);
    return lanes.lane[0];
}

/* Minus infinity less itself would be NaN. A NaN among the elements reaches the sums, and not the peak. */
INLINE E shift_for(E peak) { return peak == -INFINITY ? 0 : peak; }

/* The loops' bounds are constants, since a compiler may unroll before it inlines. */
INLINE void take_in(struct tally *tally, const T *vectors, int count)
{
    T most = tally->peak;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        if (i < count)
            most = fmax(most, vectors[i]);
    const E peak = largest_lane(most), shift = shift_for(peak);
    tally->sums *= exp(tally->peak - shift);
    tally->peak = peak;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        if (i < count)
            tally->sums += FN(exp)(vectors[i] - shift);
}

/* `count` elements, at most WIDTH, at any address. */
INLINE T load_part(global const S *from, long count)
{
    BY_LANE(S) stored;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        stored.lane[i] = i < count ? from[i] : 0;
    BY_LANE(E) lanes = {FN(decode)(stored.all)};
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        lanes.lane[i] = i < count ? lanes.lane[i] : -INFINITY;
    return lanes.all;
}

/* Leaves the result in room[0]. */
#define JOIN(room, own, combine)                                    \
    room[item] = own;                                               \
    for (int distance = GROUP / 2; distance; distance /= 2) {       \
        barrier(CLK_LOCAL_MEM_FENCE);                               \
        if (item < distance)                                        \
            room[item] = combine(room[item], room[item + distance]); \
    }                                                               \
    barrier(CLK_LOCAL_MEM_FENCE)
#define PLUS(a, b) ((a) + (b))

/* A row has at least WIDTH elements. The buffer starts at a multiple of a vector's size. */
kernel void measure_rows(global const S *matrix, long offset, long stride, long length, global E *peaks,
                         global E *log_totals)
{
    local E room_for_peaks[GROUP], room_for_sums[GROUP];
    const int item = get_local_id(0);
    const long row = get_group_id(0), start = offset + row * stride;
    const long head = -start & (WIDTH - 1), vectors = (length - head) / WIDTH, tail = (length - head) % WIDTH;
    global const S *body = matrix + start + head;

    struct tally tally = {-INFINITY, (T)0};
    if (item == GROUP - 1) {
        const T ends[] = {load_part(body - head, head), load_part(body + vectors * WIDTH, tail)};
        take_in(&tally, ends, 2);
    }
    for (long first = item; first < vectors; first += DEPTH * GROUP) {
        T x[DEPTH];
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            x[i] = FN(load_aligned)(body, min(first + i * GROUP, vectors - 1) * WIDTH);
#pragma unroll
        for (int i = 1; i < DEPTH; i++)
            if (first + i * GROUP >= vectors)
                x[i] = -INFINITY;
        take_in(&tally, x, DEPTH);
    }

    JOIN(room_for_peaks, tally.peak, fmax);
    const E peak = room_for_peaks[0];
    BY_LANE(E) lanes = {tally.sums};
#pragma unroll
    for (int i = 1; i < WIDTH; i++)
        lanes.lane[0] += lanes.lane[i];
    JOIN(room_for_sums, lanes.lane[0] * exp(tally.peak - shift_for(peak)), PLUS);
    if (item == 0) {
        peaks[row] = peak;
        log_totals[row] = log(room_for_sums[0]);
    }
}
