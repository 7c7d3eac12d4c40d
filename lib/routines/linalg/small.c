/* Launches the kernels for batches of small matrices: kernels/linalg/small.cl. */
#include "routines/linalg/kernels.h"

/* Beyond this side one team takes longer than the launches of a blocked routine. */
#define LARGEST_SIDE 64

#define GPU_GROUP 128
#define GPU_LOCAL_BYTES (47 << 10)
#define CPU_LOCAL_BYTES (512 << 10)
#define FLAG_BYTES 256 /* for what a kernel declares itself */
#define CPU_VECTOR_BYTES 64
#define BANKS 32

/* A matrix with no more elements than this is too little to share. */
#define LONE_ELEMENTS 32

/* A work-group solves for this many right sides at most, and at least this many must fit. */
#define MOST_SIDES 64
#define FEWEST_SIDES 4

/* Work-groups for each compute unit of a GPU, below which teams grow instead of sharing a group. */
#define BUSY_GROUPS 2

/* Both mirror kernels/linalg/. */
struct batch {
    int64_t count;
    int32_t rows, columns, pitch, room;
    int32_t team, span;
    int32_t run, unused;
};

struct small_system {
    int64_t sides;
    int32_t chunk, chunks, eliminates, unit, flips, tolerant;
};

/* The local memory that a matrix takes, in elements. An odd pitch puts a column's elements in different
 * banks. */
struct room {
    int64_t lines, pitch;
};

/* `more` counts right sides, the columns of Q, or the rows of Jacobi's vectors. */
static struct room room_for(enum small_task task, int64_t rows, int64_t columns, int64_t more)
{
    if (task == SMALL_CHOLESKY)
        return (struct room){1, rows * (rows + 3) / 2};
    if (task == SMALL_JACOBI)
        return (struct room){rows + rows % 2 + 1 + more, (columns + columns % 2) | 1};
    return (struct room){rows + (task == SMALL_QR ? 4 : 0), (columns + (task == SMALL_LU ? 1 : more)) | 1};
}

static int lanes_for(const struct target *target, clt_dtype dtype)
{
    return target->gpu_schedule ? 1 : CPU_VECTOR_BYTES / clt__dtypes[clt__dtypes[dtype].real].size;
}

/* The elements, or vectors of them, that a work-group may have. */
static int64_t capacity(const struct target *target, clt_dtype dtype)
{
    int64_t bytes =
        smaller(target->device.local_memory, target->gpu_schedule ? GPU_LOCAL_BYTES : CPU_LOCAL_BYTES);
    return (bytes - FLAG_BYTES) / clt__dtypes[dtype].size / lanes_for(target, dtype);
}

bool clt__is_small(const struct target *target, enum small_task task, clt_dtype dtype, int64_t rows,
                   int64_t columns, int64_t more)
{
    more = task == SMALL_SOLVE ? FEWEST_SIDES : task == SMALL_JACOBI ? columns : more;
    struct room room = room_for(task, rows, columns, more);
    return smaller(rows, columns) <= LARGEST_SIDE &&
           room.lines * room.pitch + BANKS <= capacity(target, dtype);
}

struct small_launch {
    const char *file, *entry, *variant;
    int is_variant;
    struct room room;
    int64_t parallel; /* how many members have work at most steps */
    int64_t chunks;   /* work-groups for the same matrices */
};

/* Teams that share a warp start in different banks. */
static int64_t padded_room(struct room room, int64_t team)
{
    int64_t elements = room.lines * room.pitch;
    return team < BANKS ? elements + ((team - elements) & (2 * team - 1)) : elements;
}

static int64_t team_size(const struct work *work, const struct small_launch *launch, int group)
{
    const struct target *target = work->job->target;
    int64_t elements = launch->room.lines * launch->room.pitch;
    int64_t team = elements <= LONE_ELEMENTS ? 1 : smaller(power_of_two_up(launch->parallel), group);
    while (team < group && (group / team * padded_room(launch->room, team) > capacity(target, work->dtype) ||
                            work->count * launch->chunks * team <
                                (int64_t)BUSY_GROUPS * group * target->device.compute_units))
        team *= 2;
    return team;
}

/* The kernel's SMALL_PARAMETERS follow the arguments, and the first input precedes them. */
static void launch_small(struct job *job, const struct small_launch *launch, struct submatrix matrices,
                         int count, const struct argument *own)
{
    struct work work = work_of(job);
    int group = job->target->gpu_schedule ? clt__linalg_group(job, GPU_GROUP) : 1;
    int lanes = lanes_for(job->target, work.dtype);
    int64_t team = team_size(&work, launch, group), fillings = divide_up(work.count, group / team * lanes);
    struct batch batch = {
        .count = work.count,
        .rows = (int32_t)matrices.rows,
        .columns = (int32_t)matrices.columns,
        .pitch = (int32_t)launch->room.pitch,
        .room = (int32_t)padded_room(launch->room, team),
        .team = (int32_t)team,
        .span = (int32_t)smaller(team, power_of_two_up(launch->parallel)),
        .run = group > 1 || !job->target->device.cpu ? 1 : (int32_t)divide_up(fillings, cpu_workers(job))};
    struct linalg_kernel small;
    clt__linalg_kernel(&small, &work, launch->file, group, launch->variant, launch->is_variant);
    small.kernel.entry = launch->entry;
    small.kernel.width = lanes;
    small.kernel.reports = true;

    struct argument arguments[12] = {MATRICES(matrices)};
    for (int i = 0; i < count; i++)
        arguments[2 + i] = own[i];
    arguments[2 + count] = PASSES(struct batch, batch);
    arguments[3 + count] =
        (struct argument){.size = (size_t)(group / team * batch.room * lanes * element_bytes(&work))};
    clt__job_launch(job, &small.kernel, divide_up(fillings, batch.run) * launch->chunks, count + 4,
                    arguments);
}

#define LAUNCH_SMALL(job, launch, matrices, ...)                                      \
    launch_small(job, launch, matrices, COUNT_OF(((struct argument[]){__VA_ARGS__})), \
                 (struct argument[]){__VA_ARGS__})

static void run_cholesky(struct job *job)
{
    struct submatrix a = clt__input_matrices(job, 0);
    struct small_launch launch = {"linalg/small_cholesky.cl",
                                  "cholesky",
                                  "PLAIN",
                                  1,
                                  room_for(SMALL_CHOLESKY, a.rows, a.columns, 0),
                                  a.rows,
                                  1};
    LAUNCH_SMALL(job, &launch, a, WRITES(job->output.buffer));
}

static void run_lu(struct job *job)
{
    struct submatrix a = clt__input_matrices(job, 0);
    struct small_launch launch = {
        "linalg/small_lu.cl", "factor", "FACTORS", 1, room_for(SMALL_LU, a.rows, a.columns, 0), a.rows, 1};
    LAUNCH_SMALL(job, &launch, a, WRITES(job->outputs[0].buffer), WRITES(job->outputs[1].buffer),
                 WRITES(job->outputs[2].buffer));
}

/* A lower triangle is an upper one, seen from its other end. */
static void run_solve(struct job *job)
{
    const struct system *system = job->parameters;
    struct submatrix a = clt__input_matrices(job, 0), b = clt__input_matrices(job, 1);
    bool flips = system->kind == LOWER_SYSTEM;
    if (flips) {
        a = reversed(a);
        b = upside_down(b);
    }
    int64_t fitting = (capacity(job->target, job->output.dtype) - BANKS) / a.rows - a.rows - 1;
    int64_t chunks = divide_up(b.columns, larger(smaller(fitting, MOST_SIDES), FEWEST_SIDES));
    int64_t chunk = divide_up(b.columns, chunks);
    struct small_system own = {b.columns,
                               (int32_t)chunk,
                               (int32_t)divide_up(b.columns, chunk),
                               system->kind == GENERAL_SYSTEM,
                               system->unit,
                               flips,
                               system->tolerant};
    struct small_launch launch = {"linalg/small_lu.cl",
                                  "solve",
                                  "FACTORS",
                                  0,
                                  room_for(SMALL_SOLVE, a.rows, a.columns, chunk),
                                  a.rows,
                                  own.chunks};
    LAUNCH_SMALL(job, &launch, a, MATRICES(b), WRITES(job->output.buffer), PASSES(struct small_system, own));
}

static void run_qr(struct job *job)
{
    const struct qr_form *form = job->parameters;
    struct submatrix a = clt__input_matrices(job, 0);
    struct small_launch launch = {"linalg/small_qr.cl",
                                  "qr",
                                  "PLAIN",
                                  1,
                                  room_for(SMALL_QR, a.rows, a.columns, form->q_columns),
                                  larger(a.columns, form->q_columns),
                                  1};
    LAUNCH_SMALL(job, &launch, a, WRITES(form->q_columns ? job->output.buffer : NULL),
                 WRITES(job->outputs[form->q_columns > 0].buffer), PASSES(int32_t, form->q_columns),
                 PASSES(int32_t, form->r_rows), PASSES(int32_t, form->positive));
}

static void run_jacobi(struct job *job, bool hermitian)
{
    struct submatrix a = clt__input_matrices(job, 0);
    int64_t vector_rows = job->outputs[1].buffer ? a.columns : 0;
    struct small_launch launch = {"linalg/small_jacobi.cl",
                                  "diagonalise",
                                  "HERMITIAN",
                                  hermitian,
                                  room_for(SMALL_JACOBI, a.rows, a.columns, vector_rows),
                                  divide_up(a.columns, 2),
                                  1};
    LAUNCH_SMALL(job, &launch, a, WRITES(job->outputs[0].buffer), WRITES(job->outputs[1].buffer),
                 WRITES(job->outputs[2].buffer));
}

static void run_eigh(struct job *job)
{
    run_jacobi(job, true);
}

static void run_svd(struct job *job)
{
    run_jacobi(job, false);
}

const struct routine clt__small_cholesky_routine = {.name = "cholesky", .run = run_cholesky};
const struct routine clt__small_lu_routine = {.name = "lu", .run = run_lu};
const struct routine clt__small_solve_routine = {.name = "solve", .run = run_solve};
const struct routine clt__small_qr_routine = {.name = "qr", .run = run_qr};
const struct routine clt__small_eigh_routine = {.name = "eigh", .run = run_eigh};
const struct routine clt__small_svd_routine = {.name = "svd", .run = run_svd};
