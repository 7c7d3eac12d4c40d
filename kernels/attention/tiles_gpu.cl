/* Attention of many queries on any GPU, with WIDTH 4.
 *
 * A work-item has four rows, one in each lane, and shares them with a team of TEAM. It scores every TEAM-th
 * key, and sums every TEAM-th vector of the values' features. Operands pass through local memory in chunks:
 * DEPTH vectors of each query and key, then as many whole values as fit in the keys' place. */
#include "attention/task.cl"

#define TEAM 8
#define TEAMS (GROUP / TEAM)
#define OWN_KEYS (KEYS / TEAM)
#define OWN_PARTS DIVIDE_UP(VALUE_SIZE, TEAM * WIDTH)
#define VALUE_PARTS (TEAM * OWN_PARTS)

/* An odd pitch keeps neighbouring lines in different banks. */
#define PITCH (DEPTH + 1)
#define WEIGHT_PITCH (TEAMS + 1)
#define VALUES_AT_ONCE (KEYS * PITCH / VALUE_PARTS)

INLINE void add_dots(T *scores, local const T *queries, local const T *keys)
{
    for (int i = 0; i < DEPTH; i++) {
        const T a = queries[i], b = queries[PITCH + i], c = queries[2 * PITCH + i], d = queries[3 * PITCH + i];
        UNROLL for (int j = 0; j < OWN_KEYS; j++) {
            const T key = keys[j * TEAM * PITCH + i];
#define ADD_DOT(sum, x) sum = x.s3 * key.s3 + (x.s2 * key.s2 + (x.s1 * key.s1 + (x.s0 * key.s0 + sum)))
            ADD_DOT(scores[j].s0, a);
            ADD_DOT(scores[j].s1, b);
            ADD_DOT(scores[j].s2, c);
            ADD_DOT(scores[j].s3, d);
        }
    }
}

INLINE void add_values(T sums[WIDTH][OWN_PARTS], local const T *weights, local const T *values, int count)
{
    _Pragma("unroll 2") for (int i = 0; i < count; i++) {
        const T weight = weights[i * WEIGHT_PITCH];
        UNROLL for (int j = 0; j < OWN_PARTS; j++) {
            const T value = values[i * VALUE_PARTS + j * TEAM];
            sums[0][j] += weight.s0 * value;
            sums[1][j] += weight.s1 * value;
            sums[2][j] += weight.s2 * value;
            sums[3][j] += weight.s3 * value;
        }
    }
}

INLINE E lane_of(T x, int lane)
{
    return lane == 0 ? x.s0 : lane == 1 ? x.s1 : lane == 2 ? x.s2 : x.s3;
}

INLINE void hide(T *scores, const struct geometry *g, const struct task *task, global const uchar *mask, int key)
{
    UNROLL for (int r = 0; r < WIDTH; r++) {
        const int row = get_local_id(0) / TEAM * WIDTH + r;
        const int2 seen = seen_by(g, task, row);
        const long mask_row = row_at(&g->mask, g, task, row);
        UNROLL for (int j = 0; j < OWN_KEYS; j++) {
            BY_LANE(E) each = {scores[j]};
            each.lane[r] = visible(each.lane[r], g, seen, mask, mask_row, key + j * TEAM);
            scores[j] = each.all;
        }
    }
}

KERNEL attend(PARAMETERS)
{
    local T queries[ROWS * PITCH], chunk[KEYS * PITCH], weights[KEYS * WEIGHT_PITCH], exchange[GROUP];
    local long query_starts[ROWS];
    const struct task task = task_at(&g, lengths, get_group_id(0));
    const int item = get_local_id(0), team = item / TEAM, member = item % TEAM;
    k += head_at(&g.k, &task);
    v += head_at(&g.v, &task);
    if (item < ROWS)
        query_starts[item] = row_at(&g.q, &g, &task, item);
    T peak = -INFINITY, total = 0, sums[WIDTH][OWN_PARTS];
    UNROLL for (int r = 0; r < WIDTH; r++)
        UNROLL for (int j = 0; j < OWN_PARTS; j++)
            sums[r][j] = 0;

    for (int key = task.begin; key < task.end; key += KEYS) {
        const int count = min(KEYS, task.end - key);
        T scores[OWN_KEYS];
        UNROLL for (int j = 0; j < OWN_KEYS; j++)
            scores[j] = 0;
        for (int first = 0; first < SIZE; first += DEPTH * WIDTH) {
            const int part = item % DEPTH, feature = first + part * WIDTH;
            barrier(CLK_LOCAL_MEM_FENCE);
            UNROLL for (int i = 0; i < ROWS * DEPTH / GROUP; i++) {
                const int row = (item + i * GROUP) / DEPTH;
                queries[row * PITCH + part] = features(q + query_starts[row], feature, SIZE) * scale;
            }
            UNROLL for (int i = 0; i < KEYS * DEPTH / GROUP; i++) {
                const int line = (item + i * GROUP) / DEPTH;
                chunk[line * PITCH + part] = features(k + (key + min(line, count - 1)) * g.k.line, feature, SIZE);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            add_dots(scores, queries + team * WIDTH * PITCH, chunk + member * PITCH);
        }
        if (MASK != NO_MASK || is_edge(&task, key))
            hide(scores, &g, &task, mask, key + member);

        T highest = peak;
        UNROLL for (int j = 0; j < OWN_KEYS; j++)
            highest = fmax(highest, scores[j]);
        exchange[item] = highest;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < TEAM; i++)
            highest = fmax(highest, exchange[team * TEAM + i]);
        const T shift = SHIFT(T, highest), factor = FN(exp)(peak - shift);
        peak = highest;
        total *= factor;
        UNROLL for (int j = 0; j < OWN_KEYS; j++)
            total += weights[(j * TEAM + member) * WEIGHT_PITCH + team] = FN(exp)(scores[j] - shift);
        UNROLL for (int r = 0; r < WIDTH; r++)
            UNROLL for (int j = 0; j < OWN_PARTS; j++)
                sums[r][j] *= lane_of(factor, r);

        for (int first = 0; first < count; first += VALUES_AT_ONCE) {
            const int values = min(VALUES_AT_ONCE, count - first);
            barrier(CLK_LOCAL_MEM_FENCE);
            UNROLL for (int turn = 0; turn < DIVIDE_UP(KEYS * PITCH, GROUP); turn++) {
                const int i = item + turn * GROUP;
                if (i < values * VALUE_PARTS)
                    chunk[i] =
                        features(v + (key + first + i / VALUE_PARTS) * g.v.line, i % VALUE_PARTS * WIDTH, VALUE_SIZE);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            add_values(sums, weights + first * WEIGHT_PITCH + team, chunk + member, values);
        }
    }

    exchange[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0;
    UNROLL for (int i = 0; i < TEAM; i++)
        total += exchange[team * TEAM + i];
    UNROLL for (int r = 0; r < WIDTH; r++) {
        if (team * WIDTH + r < task.rows) {
            const struct outlet to = OUTLET(task, team * WIDTH + r);
            if (member == 0)
                emit_total(&to, lane_of(peak, r), lane_of(total, r));
            UNROLL for (int j = 0; j < OWN_PARTS; j++)
                emit_sums(&to, (j * TEAM + member) * WIDTH, sums[r][j], lane_of(total, r));
        }
    }
}
