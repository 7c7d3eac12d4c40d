/* What the kernels for batches of small matrices share. Sizes are arguments, so each serves all of them.
 *
 * Each matrix has a *room* in local memory, whose rows are `pitch` apart, and a team of work-items. On a GPU a
 * work-group has one team or many. On a CPU it is a single work-item, whose WIDTH lanes are as many matrices. So
 * no code branches on one matrix's elements: it selects by masks, and at most skips what no lane needs.
 *
 * A team never adds across its members. Each works out for itself what all must know, such as a pivot. */
#include "linalg/numbers.cl"
#include "report.cl"

/* Mirrors lib/routines/linalg/small.c. */
struct batch {
    long count;
    int rows, columns, pitch, room;
    int team, span; /* powers of two. A team's members spread over `span` rows, and then over columns */
    int run, unused; /* how many times over a work-group fills its rooms */
};

struct team {
    local T *rooms, *a; /* of the work-group, and its own */
    long first;         /* the matrix of the work-group's first room */
    int member;
};

#define SMALL_PARAMETERS struct batch batch, local T *rooms, REPORT_PARAMETERS
#define AT(i, j) team.a[(i) * batch.pitch + (j)]

/* A place in the matrices of one of the work-group's rooms. */
struct cell {
    local T *a;
    long matrix;
    int i, j;
};

#define IN_ROOM(cell, i, j) (cell).a[(i) * batch.pitch + (j)]

#if GROUP == 1

#define FOR_TEAMS(number)                                                                               \
    for (struct team team = {rooms, rooms, (long)(number) * batch.run * WIDTH, 0};                      \
         team.first < min(((long)(number) + 1) * batch.run * WIDTH, batch.count); team.first += WIDTH)
#define SHARE(i, from, to) for (int i = from; i < (to); i++)
#define SHARE_ROWS SHARE
#define SHARE_COLUMNS SHARE
#define RANK 0
#define RANKS 1
#define SYNC()
#define OWN_MATRIX team.first

#define FOR_CELLS(cell, height, width)                                           \
    for (struct cell cell = {team.a, team.first, 0, 0}; cell.i < (height); cell.i++) \
        for (cell.j = 0; cell.j < (width); cell.j++)

#define IN_GROUP(flag, truth) (truth)

#else

#define FOR_TEAMS(number)                                                                     \
    const struct team team = {rooms, rooms + get_local_id(0) / batch.team * batch.room,      \
                              (long)(number) * (GROUP / batch.team), get_local_id(0) & (batch.team - 1)};
#define SHARE(i, from, to) for (int i = (from) + team.member; i < (to); i += batch.team)
#define SHARE_ROWS(i, from, to) for (int i = (from) + (team.member & (batch.span - 1)); i < (to); i += batch.span)
#define SHARE_COLUMNS(j, from, to) _Pragma("unroll 4") for (int j = (from) + RANK; j < (to); j += RANKS)

/* Which of the members that have the same rows this is, and how many they are. */
#define RANK (team.member >> (31 - clz(batch.span)))
#define RANKS (batch.team >> (31 - clz(batch.span)))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define OWN_MATRIX (team.first + (int)get_local_id(0) / batch.team)

/* Neighbouring work-items take neighbouring elements, whichever team's they are. The reciprocals are exact
 * enough for the few thousand that fit local memory. */
INLINE struct cell cell_at(const struct batch *batch, const struct team *team, int index, int height, int width)
{
    const int line = (index + 0.5f) * (1.0f / width), room = (line + 0.5f) * (1.0f / height);
    return (struct cell){team->rooms + room * batch->room, team->first + room, line - room * height,
                         index - line * width};
}

#define FOR_CELLS(cell, height, width)                                                                    \
    _Pragma("unroll 4") for (int index = get_local_id(0); index < GROUP / batch.team * (height) * (width); \
                             index += GROUP)                                                              \
        for (struct cell cell = cell_at(&batch, &team, index, height, width), *once = &cell; once; once = 0)

/* Whether it is true for any work-item of the group. All must ask. */
#define IN_GROUP(flag, truth) is_true_in_group(&flag, truth)

INLINE bool is_true_in_group(local int *flag, bool truth)
{
    SYNC();
    if (get_local_id(0) == 0)
        *flag = 0;
    SYNC();
    if (truth)
        atomic_or(flag, 1);
    SYNC();
    return *flag;
}

#endif

/* Rooms and lanes beyond the batch repeat its last matrix, and store nothing. */
INLINE T fetch(global const S *array, const struct strides *at, const struct batch *batch, struct cell cell)
{
    const long matrix = min(cell.matrix, batch->count - 1);
    const long start = at->offset + matrix * at->batch + cell.i * at->row + cell.j * at->column;
    if (WIDTH > 1 && matrix + WIDTH <= batch->count)
        return FN(load_strided)(array, start, at->batch, WIDTH);
    return FN(load_strided)(array, start, at->batch, WIDTH > 1 ? batch->count - matrix : 1);
}

#define FOR_LANES(lane, matrix)                                         \
    UNROLL for (int lane = 0; lane < WIDTH; lane++)                     \
        if ((matrix) + lane < batch->count)

/* Each lane's value goes to `start` plus its own `shift`, in its own one of arrays with `size` elements. */
INLINE void put_real(global E *array, const struct batch *batch, long matrix, long size, long start, I shift, R value)
{
    BY_LANE(E) values = {value};
    BY_LANE(BY_BITS(int, long)) shifts = {shift};
    FOR_LANES(lane, matrix)
        array[(matrix + lane) * size + start + shifts.lane[lane]] = values.lane[lane];
}

INLINE void put_shifted(global E *array, const struct batch *batch, long matrix, long size, long start, I shift,
                        T value)
{
#if COMPLEX
    put_real(array, batch, matrix, 2 * size, 2 * start, 2 * shift, value.re);
    put_real(array, batch, matrix, 2 * size, 2 * start + 1, 2 * shift, value.im);
#else
    put_real(array, batch, matrix, size, start, shift, value);
#endif
}

/* To a row-major result. */
INLINE void put(global E *array, const struct batch *batch, struct cell cell, int height, int width, T value)
{
    put_shifted(array, batch, cell.matrix, height * width, cell.i * width + cell.j, (I)0, value);
}

#define REPORT_WHERE(mask, kind) report_lanes(reports + report, &batch, OWN_MATRIX, team.member, mask, kind)

INLINE void report_lanes(global struct fault *fault, const struct batch *batch, long matrix, int member, I mask,
                         int kind)
{
    if (member > 0 || !anywhere(mask))
        return;
    BY_LANE(BY_BITS(int, long)) failed = {mask};
    int first = 0;
    UNROLL for (int lane = WIDTH - 1; lane >= 0; lane--)
        first = failed.lane[lane] ? lane : first;
    if (matrix + first < batch->count)
        report_matrix(fault, kind, matrix + first, batch->count);
}
