/* What each of four ranks does for tests/ranks.c. It needs only MPI and the two installed libraries.
 *
 *     rank SUBJECT...    of: values errors lists training devices pieces huge */
#include <cltensor/mpi.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define RANKS 4

static int rank;
static clt_scope *s;

static void expect(int line, bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: not %s. The scope says: %s\n", rank, line, what, clt_error_message(s));
    MPI_Abort(WORLD, 1);
}

#define EXPECT(condition) expect(__LINE__, condition, #condition)

/* The call has failed with this status and these words. Clears the error. */
#define EXPECT_ERROR(call, status, part) \
    (EXPECT(!(call) && clt_error(s) == (status) && strstr(clt_error_message(s), part)), clt_clear_error(s))

static bool holds(clt_tensor *x, clt_dtype dtype, clt_dims shape, const void *expected)
{
    clt_dims own = clt_shape_of(x);
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(dtype);
    char *data = malloc(bytes + 1);
    bool same = clt_dtype_of(x) == dtype && own.count == shape.count &&
                memcmp(own.at, shape.at, (size_t)own.count * sizeof *own.at) == 0 &&
                clt_read(s, x, data, bytes) == CLT_OK && memcmp(data, expected, bytes) == 0;
    free(data);
    return same;
}

/* Stores a whole number, which every float type holds exactly. Integers wrap. */
static void put(clt_dtype dtype, void *data, int index, int64_t number)
{
    size_t size = clt_dtype_size(dtype);
    float single = (float)number;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    union {
        int64_t integer;
        float single[2];
        double wide[2];
    } element = {.wide = {0, 0}};
    if (dtype == CLT_F32 || dtype == CLT_C64)
        element.single[0] = single;
    else if (dtype == CLT_F64 || dtype == CLT_C128)
        element.wide[0] = (double)number;
    else if (dtype == CLT_F16)
        element.integer = number ? (bits >> 16 & 0x8000) | ((bits & 0x7fffffff) - (112U << 23)) >> 13 : 0;
    else
        element.integer = dtype == CLT_BF16 ? bits >> 16 : dtype == CLT_BOOL ? number != 0 : number;
    memcpy((char *)data + (size_t)index * size, &element, size);
}

/* Long enough for the vector loops of MPI's own operations. */
#define LENGTH 200

/* Integers are large enough to wrap, and of both signs, which is above half the range for unsigned types. */
static int64_t number_of(clt_dtype dtype, int owner, int index)
{
    int64_t small = (int64_t[]){1, -2, 3, -1, 2}[(index + owner * (index / 5)) % 5];
    if (dtype == CLT_BOOL)
        return index >> owner & 1;
    return clt_isdtype(dtype, CLT_KIND_INTEGRAL) ? small * (dtype == CLT_I8 || dtype == CLT_U8 ? 41 : 10007)
                                                 : small;
}

static int64_t combined(clt_dtype dtype, MPI_Op operation, int index)
{
    int64_t result = number_of(dtype, 0, index);
    for (int owner = 1; owner < RANKS; owner++) {
        int64_t next = number_of(dtype, owner, index);
        bool above =
            clt_isdtype(dtype, CLT_KIND_UNSIGNED_INTEGER) ? (uint64_t)next > (uint64_t)result : next > result;
        if (operation == MPI_SUM || operation == MPI_PROD)
            result = operation == MPI_SUM ? result + next : result * next;
        else if (above == (operation == MPI_MAX))
            result = next;
    }
    return result;
}

static clt_tensor *tensor_of(clt_dtype dtype, int owner, clt_dims shape)
{
    double complex data[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        put(dtype, data, i, number_of(dtype, owner, i));
    return clt_from_host(s, dtype, shape, data);
}

static void each_collective_takes(clt_dtype dtype)
{
    double complex expected[LENGTH];
    const MPI_Op operations[] = {MPI_SUM, MPI_MAX, MPI_MIN, MPI_PROD};
    for (int i = 0; i < (clt_isdtype(dtype, CLT_KIND_COMPLEX_FLOATING) ? 1 : 4); i++) {
        for (int at = 0; at < LENGTH; at++)
            put(dtype, expected, at, combined(dtype, operations[i], at));
        clt_tensor *x =
            clt_mpi_all_reduce(s, tensor_of(dtype, rank, CLT_DIMS(2, LENGTH / 2)), operations[i], WORLD);
        EXPECT(holds(x, dtype, CLT_DIMS(2, LENGTH / 2), expected));
    }

    for (int at = 0; at < LENGTH; at++)
        put(dtype, expected, at, number_of(dtype, 2, at));
    clt_tensor *x = clt_mpi_broadcast(s, rank ? tensor_of(dtype, rank, CLT_DIMS(rank, 7)) : NULL, 2, WORLD);
    EXPECT(holds(x, dtype, CLT_DIMS(2, 7), expected));

    for (int owner = 0, at = 0; owner < RANKS; owner++)
        for (int i = 0; i < 3 * owner; i++)
            put(dtype, expected, at++, number_of(dtype, owner, i));
    EXPECT(holds(clt_mpi_all_gather(s, tensor_of(dtype, rank, CLT_DIMS(rank, 3)), WORLD), dtype,
                 CLT_DIMS(6, 3), expected));
}

static void special_values_combine_as_in_the_library(void)
{
    float own[] = {rank == 0 ? NAN : 1, rank == 3 ? NAN : 1, rank == 1 ? 0.0F : -0.0F};
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(3), own);
    EXPECT(holds(clt_mpi_all_reduce(s, x, MPI_MAX, WORLD), CLT_F32, CLT_DIMS(3), (float[]){NAN, NAN, 0.0F}));
    EXPECT(holds(clt_mpi_all_reduce(s, x, MPI_MIN, WORLD), CLT_F32, CLT_DIMS(3), (float[]){NAN, NAN, -0.0F}));

    /* (1 + i)(2 + i)(3 + i)(4 + i) */
    x = clt_mpi_all_reduce(s, clt_complex(s, rank + 1, 1), MPI_PROD, WORLD);
    EXPECT(holds(x, CLT_C64, CLT_NO_DIMS, (float[]){-10, 40}));

    /* In f16, 2048 + 1 is 2048. */
    uint16_t half[2];
    put(CLT_F16, half, 0, (int64_t[]){2048, 1, -2048, 1}[rank]);
    put(CLT_F16, half, 1, 2);
    x = clt_from_host(s, CLT_F16, CLT_DIMS(1), half);
    EXPECT(holds(clt_mpi_all_reduce(s, x, MPI_SUM, WORLD), CLT_F16, CLT_DIMS(1), &half[1]));
}

static void values(void)
{
    for (clt_dtype dtype = CLT_BOOL; dtype <= CLT_C128; dtype++)
        if (clt_device_supports(clt_device_of(s), dtype))
            each_collective_takes(dtype);
    special_values_combine_as_in_the_library();

    EXPECT(holds(clt_mpi_all_gather(s, clt_int(s, 10L * rank), WORLD), CLT_I64, CLT_DIMS(4),
                 (int64_t[]){0, 10, 20, 30}));
    clt_tensor *x =
        clt_matrix_transpose(s, clt_from_host(s, CLT_I32, CLT_DIMS(2, 2), (int32_t[]){rank, 1, 2, 3}));
    EXPECT(
        holds(clt_mpi_all_reduce(s, x, MPI_SUM, WORLD), CLT_I32, CLT_DIMS(2, 2), (int32_t[]){6, 8, 4, 12}));
    EXPECT(holds(x, CLT_I32, CLT_DIMS(2, 2), (int32_t[]){rank, 2, 1, 3}));

    clt_tensor *empty = clt_zeros(s, CLT_F32, CLT_DIMS(2, 0));
    EXPECT(holds(clt_mpi_all_reduce(s, empty, MPI_MIN, WORLD), CLT_F32, CLT_DIMS(2, 0), ""));
    EXPECT(holds(clt_mpi_broadcast(s, empty, 3, WORLD), CLT_F32, CLT_DIMS(2, 0), ""));
    EXPECT(holds(clt_mpi_all_gather(s, empty, WORLD), CLT_F32, CLT_DIMS(8, 0), ""));

    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank % 2, rank, &pair);
    EXPECT(clt_item(s, clt_mpi_all_reduce(s, clt_int(s, rank), MPI_SUM, pair)) == (rank % 2 ? 4 : 2));
    MPI_Comm_free(&pair);
}

static clt_tensor *collective(int which, clt_scope *scope, clt_tensor *x, int root)
{
    return which == 0   ? clt_mpi_all_reduce(scope, x, MPI_SUM, WORLD)
           : which == 1 ? clt_mpi_all_gather(scope, x, WORLD)
                        : clt_mpi_broadcast(scope, x, root, WORLD);
}

static void one_rank_fails_all(int which, int culprit)
{
    bool guilty = rank == culprit;
    clt_tensor *x = clt_ones(s, CLT_F32, CLT_DIMS(2, 3));
    if (guilty)
        clt_fail(s, CLT_IO_ERROR, "no disk");
    char message[64];
    snprintf(message, sizeof message, "rank %d failed: no disk", culprit);
    EXPECT_ERROR(collective(which, s, x, 1), CLT_IO_ERROR, guilty ? "no disk" : message);
    EXPECT_ERROR(collective(which, s, guilty ? NULL : x, culprit), CLT_VALUE_ERROR, "the tensor is NULL");

    EXPECT(!collective(which, guilty ? NULL : s, x, 1));
    EXPECT(guilty || strstr(clt_error_message(s), "the scope is NULL"));
    clt_clear_error(s);

    /* These two show only once the ranks have agreed to start. */
    clt_tensor *vast = clt_broadcast_to(s, x, CLT_DIMS((int64_t)1 << 55, 2, 3));
    if (which)
        EXPECT_ERROR(collective(which, s, guilty ? vast : clt_expand_dims(s, x, CLT_DIMS(0)), culprit),
                     CLT_MEMORY_ERROR, "no room");
    clt_tensor *indices = clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){0, guilty ? 7 : 1});
    EXPECT_ERROR(collective(which, s, clt_take(s, x, indices, 0), culprit), CLT_INDEX_ERROR, "index 7");

    if (which < 2) {
        EXPECT_ERROR(collective(which, s, guilty ? clt_ones(s, CLT_F32, CLT_DIMS(3, 2)) : x, 0),
                     CLT_SHAPE_ERROR,
                     culprit ? "shape (3, 2), and rank 0 has (2, 3)" : "shape (2, 3), and rank 0 has (3, 2)");
        EXPECT_ERROR(collective(which, s, guilty ? clt_ones(s, CLT_I32, CLT_DIMS(2, 3)) : x, 0),
                     CLT_TYPE_ERROR, "int32");
    }
    EXPECT_ERROR(collective((which + guilty) % 3, s, x, 0), CLT_VALUE_ERROR, "while rank 0 calls clt_mpi_");
    EXPECT(clt_size_of(collective(which, s, x, 0)) == (which == 1 ? 24 : 6));
}

static void errors(void)
{
    for (int which = 0; which < 3; which++) {
        one_rank_fails_all(which, 0);
        one_rank_fails_all(which, 2);
    }
    clt_tensor *x = clt_float(s, 1);
    EXPECT_ERROR(clt_mpi_all_reduce(s, x, rank == 3 ? MPI_MAX : MPI_SUM, WORLD), CLT_VALUE_ERROR,
                 "rank 3 asks for MPI_MAX, and rank 0 for MPI_SUM");
    EXPECT_ERROR(clt_mpi_all_reduce(s, x, rank == 1 ? MPI_BXOR : MPI_SUM, WORLD), CLT_VALUE_ERROR,
                 "is not MPI_SUM");
    EXPECT_ERROR(clt_mpi_all_reduce(s, clt_complex(s, 1, 1), MPI_MAX, WORLD), CLT_TYPE_ERROR,
                 "does not take complex64");
    EXPECT_ERROR(clt_mpi_broadcast(s, x, rank == 1, WORLD), CLT_VALUE_ERROR, "rank 1 names the root 1");
    EXPECT_ERROR(clt_mpi_broadcast(s, x, rank == 1 ? 4 : 0, WORLD), CLT_INDEX_ERROR,
                 "root 4 is out of range");
    EXPECT_ERROR(clt_mpi_all_gather(s, x, MPI_COMM_NULL), CLT_VALUE_ERROR, "MPI_COMM_NULL");

    EXPECT(clt_mpi_check(s, WORLD) == CLT_OK);
    if (rank == 3)
        clt_fail(s, CLT_MEMORY_ERROR, "full");
    EXPECT_ERROR(clt_mpi_check(s, WORLD) == CLT_OK, CLT_MEMORY_ERROR, "full");

    clt_scope *other = clt_mpi_open((const char *[]){rank == 1 ? "device=absent" : "fusion=1", NULL}, WORLD);
    EXPECT(clt_error(other) == CLT_DEVICE_ERROR && strstr(clt_error_message(other), "device=absent"));
    clt_close(other);
}

static int reductions;

/* MPI's profiling interface lets a program stand between the library and MPI. */
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype datatype, MPI_Op operation,
                  MPI_Comm communicator)
{
    reductions++;
    return PMPI_Allreduce(from, to, count, datatype, operation, communicator);
}

static void a_list_takes_one_message_for_each_type(void)
{
    enum {
        COUNT = 30
    };
    const clt_dtype dtypes[] = {CLT_F32, CLT_BF16, CLT_U8};
    clt_tensor *list[COUNT];
    for (int i = 0; i < COUNT; i++)
        list[i] = tensor_of(dtypes[i % 3], rank, CLT_DIMS(i / 2, 2));
    reductions = 0;
    EXPECT(clt_mpi_sum_many(s, COUNT, list, list, WORLD) == CLT_OK);
    /* Two are the agreements, before and after. */
    EXPECT(reductions == 4);
    for (int i = 0; i < COUNT; i++) {
        double complex expected[LENGTH];
        for (int at = 0; at < COUNT; at++)
            put(dtypes[i % 3], expected, at, combined(dtypes[i % 3], MPI_SUM, at));
        EXPECT(holds(list[i], dtypes[i % 3], CLT_DIMS(i / 2, 2), expected));
    }
}

static void lists(void)
{
    a_list_takes_one_message_for_each_type();
    EXPECT(clt_mpi_sum_many(s, 0, NULL, NULL, WORLD) == CLT_OK);

    clt_tensor *x = clt_ones(s, CLT_F32, CLT_DIMS(2, 3)), *sums[2];
    clt_tensor *list[] = {x, rank == 2 ? clt_matrix_transpose(s, x) : x};
    EXPECT_ERROR(clt_mpi_sum_many(s, 2, list, sums, WORLD) == CLT_OK, CLT_SHAPE_ERROR,
                 "lists of rank 2 and rank 0");
    EXPECT(!sums[0] && !sums[1]);
    list[1] = clt_cross_entropy(s, x, clt_full(s, CLT_I32, CLT_DIMS(2), clt_int(s, rank)), NULL);
    EXPECT_ERROR(clt_mpi_sum_many(s, 2, list, sums, WORLD) == CLT_OK, CLT_INDEX_ERROR, "index 3");

    clt_tape *tape = rank == 1 ? clt_begin_tape(s, 1, &x) : NULL;
    for (int which = 0; which < 3; which++)
        EXPECT_ERROR(collective(which, s, clt_negative(s, x), 1), CLT_UNSUPPORTED_ERROR, "a tape follows");
    EXPECT_ERROR(clt_mpi_sum_many(s, 1, &x, sums, WORLD) == CLT_OK, CLT_UNSUPPORTED_ERROR,
                 "clt_mpi_sum_many: this has no gradient");
    clt_tape_release(tape);
}

#define SAMPLES 32
#define STEPS 8

/* A perceptron learns random labels, with each rank of the communicator on its share of the samples. */
static void train(MPI_Comm communicator, double *losses)
{
    int own, ranks;
    MPI_Comm_rank(communicator, &own);
    MPI_Comm_size(communicator, &ranks);
    int64_t first = own * SAMPLES / ranks, end = (own + 1) * SAMPLES / ranks;
    clt_tensor *x =
        clt_slice(s, clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(SAMPLES, 6), 0, 1), 0, first, end, 1);
    clt_tensor *labels =
        clt_slice(s, clt_random_integers(s, 1, 1, CLT_I64, CLT_DIMS(SAMPLES), 0, 3), 0, first, end, 1);
    clt_tensor *weights[] = {clt_random_normal(s, 1, 2, CLT_F32, CLT_DIMS(6, 16), 0, 0.5),
                             clt_random_normal(s, 1, 3, CLT_F32, CLT_DIMS(16, 3), 0, 0.5)};
    clt_optimizer *optimizer = clt_adamw(s, 2, weights, NULL);
    for (int step = 0; step < STEPS; step++) {
        clt_tape *tape = clt_begin_tape(s, 2, weights);
        clt_tensor *logits = clt_matmul(s, clt_relu(s, clt_matmul(s, x, weights[0])), weights[1]);
        clt_tensor *shares[3] = {
            [2] = clt_divide(s, clt_cross_entropy(s, logits, labels, NULL), clt_int(s, ranks))};
        clt_gradients(s, tape, shares[2], NULL, shares);
        clt_mpi_sum_many(s, 3, shares, shares, communicator);
        clt_optimizer_step(s, optimizer, 2, shares, clt_float(s, 0.05));
        losses[step] = clt_item(s, shares[2]);
    }
    clt_optimizer_release(optimizer);
}

static void training(void)
{
    double together[STEPS], alone[STEPS];
    train(WORLD, together);
    if (rank)
        return;
    train(MPI_COMM_SELF, alone);
    for (int step = 0; step < STEPS; step++)
        EXPECT(fabs(together[step] - alone[step]) < 1e-5 * alone[step]);
    EXPECT(alone[STEPS - 1] < 0.6 * alone[0]);
}

static void devices(void)
{
    int64_t index = (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_INDEX);
    clt_tensor *all = clt_mpi_all_gather(s, clt_int(s, index), WORLD);
    if (rank == 0) {
        printf("devices ");
        clt_print(s, all, stdout);
    }
}

/* A prime period, so that a piece in the wrong place shows. */
static uint8_t byte_at(int64_t index, int owner)
{
    return (uint8_t)(index % 251 + owner);
}

/* Whether `x`, from `start` on, has `length` bytes of the pattern, added up over `owners` from `first` on. */
static bool has_pattern(clt_tensor *x, int64_t start, int64_t length, int first, int owners)
{
    const uint8_t *data = clt_map(s, x, CLT_READ);
    bool same = data && start + length <= clt_size_of(x);
    for (int64_t i = 0; same && i < length; i++)
        same = data[start + i] == (uint8_t)(owners * byte_at(i, first) + owners * (owners - 1) / 2);
    return clt_unmap(s, x) == CLT_OK && same;
}

/* Two of the ranks, for the memory that this takes. */
static void move_bytes(int64_t length)
{
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank < 2 ? 0 : MPI_UNDEFINED, rank, &pair);
    if (rank >= 2)
        return;
    uint8_t *data = malloc((size_t)length);
    for (int64_t i = 0; i < length; i++)
        data[i] = byte_at(i, rank);
    clt_tensor *x = clt_wrap_host(s, CLT_U8, CLT_DIMS(length), CLT_NO_DIMS, data, CLT_READ, free, data);
    EXPECT(has_pattern(clt_mpi_all_reduce(s, x, MPI_SUM, pair), 0, length, 0, 2));
    clt_clear_except(s, 1, &x);
    EXPECT(has_pattern(clt_mpi_broadcast(s, x, 1, pair), 0, length, 1, 1));
    clt_clear_except(s, 1, &x);
    clt_tensor *both = clt_mpi_all_gather(s, rank ? x : clt_slice(s, x, 0, 0, 5, 1), pair);
    EXPECT(clt_size_of(both) == length + 5 && has_pattern(both, 0, 5, 0, 1) &&
           has_pattern(both, 5, length, 1, 1));
    MPI_Comm_free(&pair);
}

static void pieces(void)
{
    move_bytes(((int64_t)32 << 20) + 3);
}

static void huge(void)
{
    move_bytes(((int64_t)1 << 31) + 3);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } subjects[] = {{"values", values},   {"errors", errors}, {"lists", lists}, {"training", training},
                    {"devices", devices}, {"pieces", pieces}, {"huge", huge}};

    clt_scope *early = clt_mpi_open((const char *[]){"device=absent", NULL}, WORLD);
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    EXPECT(provided >= MPI_THREAD_FUNNELED);
    EXPECT(clt_error(early) != CLT_OK);
    clt_close(early);

    s = clt_mpi_open(NULL, WORLD);
    for (int i = 1; i < argc; i++) {
        for (size_t at = 0; at < sizeof subjects / sizeof *subjects; at++) {
            if (strcmp(argv[i], subjects[at].name) != 0)
                continue;
            subjects[at].run();
            EXPECT(clt_mpi_check(s, WORLD) == CLT_OK);
            clt_clear(s);
            if (rank == 0)
                printf("%s passed\n", argv[i]);
        }
    }
    MPI_Finalize();
    bool refused =
        clt_mpi_check(s, WORLD) == CLT_VALUE_ERROR && strstr(clt_error_message(s), "after MPI_Finalize");
    clt_close(s);
    return !refused;
}
