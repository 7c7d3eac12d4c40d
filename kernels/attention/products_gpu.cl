/* The tiles of attention and of its gradient on any GPU, with WIDTH 4.
 *
 * A work-item has four rows, one in each lane, and shares them with a team of TEAM. It scores every TEAM-th
 * column, and sums every TEAM-th vector of features. Operands pass through local memory in chunks: DEPTH vectors
 * of each row and column for the scores, and for the sums as many whole lines as fit in the columns' place. */

#define TEAM (GROUP * WIDTH / ROWS)
#define TEAMS (GROUP / TEAM)
#define OWN_COLUMNS (COLUMNS / TEAM)
#define OWN_PARTS(size) DIVIDE_UP(size, TEAM * WIDTH)

/* An odd pitch keeps neighbouring lines in different banks. */
#define PITCH (DEPTH + 1)
#define WEIGHT_PITCH (TEAMS + 1)

/* The work-item's number. What follows from it would be computed before the loop over tiles and held in
 * registers, unless it seems to depend on a count or a place in that loop. Those are below 2^30. */
#if FEW_REGISTERS
#define ITEM_AT(varying) ((int)get_local_id(0) + ((varying) >> 30))
#else
#define ITEM_AT(varying) get_local_id(0)
#endif

INLINE E lane_of(T x, int lane)
{
    return lane == 0 ? x.s0 : lane == 1 ? x.s1 : lane == 2 ? x.s2 : x.s3;
}

/* A barrier must have followed the last use of `exchange`. */
INLINE T team_sum(T part, local T *exchange)
{
    exchange[get_local_id(0)] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    T sum = 0;
    UNROLL for (int i = 0; i < TEAM; i++)
        sum += exchange[get_local_id(0) / TEAM * TEAM + i];
    return sum;
}

INLINE void add_dots(T *scores, local const T *rows, local const T *columns)
{
    for (int i = 0; i < DEPTH; i++) {
        const T a = rows[i], b = rows[PITCH + i], c = rows[2 * PITCH + i], d = rows[3 * PITCH + i];
        UNROLL for (int j = 0; j < OWN_COLUMNS; j++) {
            const T y = columns[j * TEAM * PITCH + i];
#define ADD_DOT(sum, x) sum = x.s3 * y.s3 + (x.s2 * y.s2 + (x.s1 * y.s1 + (x.s0 * y.s0 + sum)))
            ADD_DOT(scores[j].s0, a);
            ADD_DOT(scores[j].s1, b);
            ADD_DOT(scores[j].s2, c);
            ADD_DOT(scores[j].s3, d);
        }
    }
}

/* The dot products of the rows' lines, times `factor`, with the columns'. Row i starts at places[i] * row_stride.
 * The columns after the first `count` repeat the last. */
INLINE void score_tile(T *scores, local T *row_chunk, local T *chunk, global const S *rows, local const long *places,
                       long row_stride, E factor, global const S *columns, long stride, int count, int size)
{
    const int item = ITEM_AT(count), part = item % DEPTH;
    UNROLL for (int j = 0; j < OWN_COLUMNS; j++)
        scores[j] = 0;
    for (int first = 0; first < size; first += DEPTH * WIDTH) {
        const int feature = first + part * WIDTH;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < ROWS * DEPTH / GROUP; i++) {
            const int row = (item + i * GROUP) / DEPTH;
            row_chunk[row * PITCH + part] = features(rows + places[row] * row_stride, feature, size) * factor;
        }
        UNROLL for (int i = 0; i < COLUMNS * DEPTH / GROUP; i++) {
            const int line = (item + i * GROUP) / DEPTH;
            chunk[line * PITCH + part] = features(columns + min(line, count - 1) * stride, feature, size);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_dots(scores, row_chunk + item / TEAM * WIDTH * PITCH, chunk + item % TEAM * PITCH);
    }
}

/* What `visible` does, for the row in lane `r` of the tile that starts at `column`. */
INLINE void hide_in_row(T *scores, int r, int2 seen, global const uchar *mask, long mask_row, long stride, int column)
{
    UNROLL for (int j = 0; j < OWN_COLUMNS; j++) {
        BY_LANE(E) each = {scores[j]};
        each.lane[r] = visible(each.lane[r], seen, mask, mask_row, stride, column + j * TEAM + get_local_id(0) % TEAM);
        scores[j] = each.all;
    }
}

/* Where the work-item puts the weights of its j-th column, for sum_tile. */
INLINE int own_weight(int j)
{
    return (j * TEAM + get_local_id(0) % TEAM) * WEIGHT_PITCH + get_local_id(0) / TEAM;
}

INLINE void clear_sums(T sums[][WIDTH], int size)
{
    FOR_EACH(j, OWN_PARTS, size)
        UNROLL for (int r = 0; r < WIDTH; r++)
            sums[j][r] = 0;
}

INLINE void add_lines(T sums[][WIDTH], local const T *weights, local const T *lines, int count, int size)
{
    _Pragma("unroll 2") for (int i = 0; i < count; i++) {
        const T weight = weights[i * WEIGHT_PITCH];
        FOR_EACH(j, OWN_PARTS, size) {
            const T part = lines[(i * OWN_PARTS(size) + j) * TEAM];
            sums[j][0] += weight.s0 * part;
            sums[j][1] += weight.s1 * part;
            sums[j][2] += weight.s2 * part;
            sums[j][3] += weight.s3 * part;
        }
    }
}

/* Adds the lines of `count` columns to each row's sums, by its weights. */
INLINE void sum_tile(T sums[][WIDTH], local const T *weights, local T *chunk, global const S *columns, long stride,
                     int count, int size)
{
    const int item = ITEM_AT(count), parts = TEAM * OWN_PARTS(size), at_once = COLUMNS * PITCH / parts;
    for (int first = 0; first < count; first += at_once) {
        const int lines = min(at_once, count - first);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int turn = 0; turn < DIVIDE_UP(COLUMNS * PITCH, GROUP); turn++) {
            const int i = item + turn * GROUP;
            if (i < lines * parts)
                chunk[i] = features(columns + (first + i / parts) * stride, i % parts * WIDTH, size);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_lines(sums, weights + first * WEIGHT_PITCH + item / TEAM, chunk + item % TEAM, lines, size);
    }
}
