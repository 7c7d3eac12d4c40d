/* All-reduce, the sums of a list, broadcast and all-gather. Each reads into the host's memory, lets MPI work
 * there, and makes a tensor of that. An agreement follows each step that can fail on one rank alone. */
#include <stdio.h>
#include <stdlib.h>

#include "agree.h"
#include "combine.h"

/* The most that one call of MPI moves: its counts are ints, and its reductions take as much memory again. */
#define PIECE_BYTES ((size_t)16 << 20)

/* A tensor's elements on the host. */
struct elements {
    clt_dtype dtype;
    clt_dims shape;
    size_t bytes;
    char *data;
};

static size_t bytes_of(const clt_tensor *x)
{
    return (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
}

static struct elements describe(const clt_tensor *x)
{
    return (struct elements){clt_dtype_of(x), clt_shape_of(x), bytes_of(x), NULL};
}

static void *allocate(const struct collective *call, size_t bytes)
{
    void *data = bytes < PTRDIFF_MAX ? malloc(bytes + 1) : NULL;
    if (!data)
        clt__mpi_fail(call, CLT_MEMORY_ERROR, "the host has no room for %zu bytes", bytes);
    return data;
}

static void check_tensor(const struct collective *call, const clt_tensor *x)
{
    if (!x)
        clt__mpi_fail(call, CLT_VALUE_ERROR, "the tensor is NULL");
    else if (clt_is_watched(x))
        clt__mpi_fail(call, CLT_UNSUPPORTED_ERROR,
                      "this has no gradient, and a tape follows the tensor; use clt_stop_gradient first");
}

/* Frees the elements. `dtype` is the result's. */
static clt_tensor *finish(const struct collective *call, struct elements *elements, clt_dtype dtype,
                          bool agreed)
{
    clt_scope *inner = clt_nest(call->s);
    clt_tensor *x = clt_from_host(inner, elements->dtype, elements->shape, elements->data);
    x = clt_keep(call->s, dtype == elements->dtype ? x : clt_astype(inner, x, dtype));
    clt_close(inner);
    free(elements->data);
    return agreed && clt__mpi_agree(call) ? x : NULL;
}

static size_t next_piece(size_t done, size_t bytes)
{
    return bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES;
}

static void reduce_pieces(const struct collective *call, struct elements *elements, MPI_Datatype datatype,
                          MPI_Op operation)
{
    for (size_t done = 0; done < elements->bytes; done += PIECE_BYTES) {
        int count = (int)(next_piece(done, elements->bytes) / clt_dtype_size(elements->dtype));
        clt__mpi_done(call, MPI_Allreduce(MPI_IN_PLACE, elements->data + done, count, datatype, operation,
                                          call->communicator));
    }
}

static struct combination check_operation(const struct collective *call, MPI_Op operation, clt_dtype dtype)
{
    struct combination combination = clt__mpi_combination(operation, dtype);
    if (!combination.name)
        clt__mpi_fail(call, CLT_VALUE_ERROR, "the operation is not MPI_SUM, MPI_PROD, MPI_MAX or MPI_MIN");
    else if (combination.datatype == MPI_DATATYPE_NULL)
        clt__mpi_fail(call, CLT_TYPE_ERROR, "%s does not take %s", combination.name, clt_dtype_name(dtype));
    return combination;
}

/* The type that elements are combined in. */
static clt_dtype widened(clt_dtype dtype)
{
    return dtype == CLT_F16 || dtype == CLT_BF16 ? CLT_F32 : dtype;
}

/* An operation of our own must be made known to MPI, and freed. */
static bool make_operation(const struct collective *call, struct combination combination, MPI_Op *operation)
{
    return combination.function && clt__mpi_done(call, MPI_Op_create(combination.function, 1, operation));
}

clt_tensor *clt_mpi_all_reduce(clt_scope *s, clt_tensor *x, MPI_Op operation, MPI_Comm communicator)
{
    struct collective call;
    if (!clt__mpi_begin(&call, __func__, s, communicator))
        return NULL;
    check_tensor(&call, x);
    struct intent intent = {.dtype = clt_dtype_of(x), .shape = clt_shape_of(x)};
    bool widens = widened(intent.dtype) != intent.dtype;
    struct combination combination = check_operation(&call, operation, widens || !x ? CLT_F32 : intent.dtype);
    (void)snprintf(intent.operation, sizeof intent.operation, "%s", combination.name ? combination.name : "");

    clt_scope *inner = clt_nest(s);
    clt_tensor *wide = widens ? clt_astype(inner, x, CLT_F32) : x;
    struct elements elements = describe(wide);
    if (clt_error(s) == CLT_OK && (elements.data = allocate(&call, elements.bytes)))
        clt_read(s, wide, elements.data, elements.bytes);
    clt_close(inner);

    bool creates = make_operation(&call, combination, &operation);
    bool agreed = clt__mpi_agree_on(&call, &intent);
    if (agreed)
        reduce_pieces(&call, &elements, combination.datatype, operation);
    if (creates)
        MPI_Op_free(&operation);
    return finish(&call, &elements, intent.dtype, agreed);
}

/* The elements of a list's tensors that are combined in one type, one after another. */
struct pack {
    struct elements elements;
    size_t done;
    MPI_Op operation;
    bool owns_operation;
};

#define PACKS (CLT_C128 + 1)

static size_t widened_bytes(const clt_tensor *x)
{
    return (size_t)clt_size_of(x) * clt_dtype_size(widened(clt_dtype_of(x)));
}

/* FNV-1a, by words. */
static uint64_t digest_of(uint64_t digest, const clt_tensor *x)
{
    clt_dims shape = clt_shape_of(x);
    for (int i = -2; i < shape.count; i++)
        digest = (digest ^ (uint64_t)(i >= 0    ? shape.at[i]
                                      : i == -1 ? shape.count
                                                : (int)clt_dtype_of(x))) *
                 0x100000001b3;
    return digest;
}

static void measure_list(const struct collective *call, int count, clt_tensor *const *tensors,
                         struct pack *packs, struct intent *intent)
{
    for (int i = 0; i < count && clt_error(call->s) == CLT_OK; i++) {
        check_tensor(call, tensors[i]);
        if (clt_error(call->s) != CLT_OK)
            return;
        size_t *bytes = &packs[widened(clt_dtype_of(tensors[i]))].elements.bytes;
        if (__builtin_add_overflow(*bytes, widened_bytes(tensors[i]), bytes))
            *bytes = SIZE_MAX;
        intent->digest = digest_of(intent->digest + 1, tensors[i]);
    }
}

static void fill_packs(const struct collective *call, int count, clt_tensor *const *tensors,
                       struct pack *packs)
{
    for (clt_dtype dtype = 0; dtype < PACKS; dtype++) {
        struct pack *pack = &packs[dtype];
        pack->elements.dtype = dtype;
        pack->operation = MPI_SUM;
        if (clt_error(call->s) == CLT_OK && pack->elements.bytes) {
            pack->elements.data = allocate(call, pack->elements.bytes);
            pack->owns_operation =
                make_operation(call, clt__mpi_combination(MPI_SUM, dtype), &pack->operation);
        }
    }
    clt_eval_many(call->s, count, tensors);
    for (int i = 0; i < count && clt_error(call->s) == CLT_OK; i++) {
        struct pack *pack = &packs[widened(clt_dtype_of(tensors[i]))];
        size_t bytes = widened_bytes(tensors[i]);
        if (!bytes)
            continue;
        clt_scope *inner = clt_nest(call->s);
        bool widens = pack->elements.dtype != clt_dtype_of(tensors[i]);
        clt_read(inner, widens ? clt_astype(inner, tensors[i], CLT_F32) : tensors[i],
                 pack->elements.data + pack->done, bytes);
        clt_close(inner);
        pack->done += bytes;
    }
}

/* The next elements of a pack, as a tensor like `x`. */
static clt_tensor *unpack(clt_scope *s, struct pack *pack, const clt_tensor *x)
{
    clt_scope *inner = clt_nest(s);
    clt_tensor *sum = clt_from_host(inner, pack->elements.dtype, clt_shape_of(x),
                                    pack->elements.data ? pack->elements.data + pack->done : "");
    sum =
        clt_keep(s, pack->elements.dtype == clt_dtype_of(x) ? sum : clt_astype(inner, sum, clt_dtype_of(x)));
    clt_close(inner);
    pack->done += widened_bytes(x);
    return sum;
}

clt_status clt_mpi_sum_many(clt_scope *s, int count, clt_tensor *const *tensors, clt_tensor **sums,
                            MPI_Comm communicator)
{
    struct collective call;
    struct pack packs[PACKS] = {0};
    struct intent intent = {0};
    bool agreed = clt__mpi_begin(&call, __func__, s, communicator);
    if (agreed) {
        if (count < 0 || (count && (!tensors || !sums)))
            clt__mpi_fail(&call, CLT_VALUE_ERROR, "a list of %d tensors is NULL or impossible", count);
        else
            measure_list(&call, count, tensors, packs, &intent);
        if (tensors)
            fill_packs(&call, count, tensors, packs);
        agreed = clt__mpi_agree_on(&call, &intent);
    }
    for (struct pack *pack = packs; agreed && pack < packs + PACKS; pack++) {
        reduce_pieces(&call, &pack->elements, clt__mpi_combination(MPI_SUM, pack->elements.dtype).datatype,
                      pack->operation);
        pack->done = 0;
    }
    for (int i = 0; agreed && tensors && sums && i < count; i++)
        sums[i] = unpack(s, &packs[widened(clt_dtype_of(tensors[i]))], tensors[i]);
    for (struct pack *pack = packs; pack < packs + PACKS; pack++) {
        free(pack->elements.data);
        if (pack->owns_operation)
            MPI_Op_free(&pack->operation);
    }
    agreed = agreed && clt__mpi_agree(&call);
    for (int i = 0; !agreed && sums && i < count; i++)
        sums[i] = NULL;
    return clt_error(s);
}

static void broadcast_pieces(const struct collective *call, char *data, size_t bytes, int root)
{
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        clt__mpi_done(
            call, MPI_Bcast(data + done, (int)next_piece(done, bytes), MPI_BYTE, root, call->communicator));
}

clt_tensor *clt_mpi_broadcast(clt_scope *s, clt_tensor *x, int root, MPI_Comm communicator)
{
    struct collective call;
    if (!clt__mpi_begin(&call, __func__, s, communicator))
        return NULL;
    if (root < 0 || root >= call.size)
        clt__mpi_fail(&call, CLT_INDEX_ERROR, "the root %d is out of range for %d ranks", root, call.size);
    if (call.rank == root)
        check_tensor(&call, x);
    if (!clt__mpi_agree_on(&call, &(struct intent){.root = root}))
        return NULL;

    struct elements elements = describe(call.rank == root ? x : NULL);
    clt__mpi_done(&call, MPI_Bcast(&elements, offsetof(struct elements, data), MPI_BYTE, root, communicator));
    elements.data = allocate(&call, elements.bytes);
    if (elements.data && call.rank == root)
        clt_read(s, x, elements.data, elements.bytes);
    bool agreed = clt__mpi_agree(&call);
    if (agreed)
        broadcast_pieces(&call, elements.data, elements.bytes, root);
    return finish(&call, &elements, elements.dtype, agreed);
}

/* What one rank gives to a gather. */
struct share {
    uint64_t length, bytes;
};

/* Gives the elements the length and the room of all shares, and reads this rank's into its place. */
static void place_own_share(const struct collective *call, clt_tensor *x, const struct share *shares,
                            struct elements *elements)
{
    size_t start = 0;
    bool overflows = false;
    elements->bytes = 0;
    elements->shape.at[0] = 0;
    for (int rank = 0; rank < call->size; rank++) {
        start = rank == call->rank ? elements->bytes : start;
        overflows |=
            __builtin_add_overflow(elements->bytes, shares[rank].bytes, &elements->bytes) ||
            __builtin_add_overflow(elements->shape.at[0], shares[rank].length, &elements->shape.at[0]);
    }
    if (overflows)
        clt__mpi_fail(call, CLT_SHAPE_ERROR, "the result has too many elements to count");
    else if ((elements->data = allocate(call, elements->bytes)))
        clt_read(call->s, x, elements->data + start, bytes_of(x));
}

/* `numbers` has room for two ints for each rank. */
static void gather_shares(const struct collective *call, const struct share *shares, int *numbers,
                          struct elements *elements)
{
    bool at_once = elements->bytes <= PIECE_BYTES;
    int *counts = numbers, *starts = numbers + call->size;
    size_t start = 0;
    for (int rank = 0; rank < call->size; start += shares[rank++].bytes) {
        if (at_once) {
            counts[rank] = (int)shares[rank].bytes;
            starts[rank] = (int)start;
        } else {
            broadcast_pieces(call, elements->data + start, shares[rank].bytes, rank);
        }
    }
    if (at_once)
        clt__mpi_done(call, MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, elements->data, counts, starts,
                                           MPI_BYTE, call->communicator));
}

clt_tensor *clt_mpi_all_gather(clt_scope *s, clt_tensor *x, MPI_Comm communicator)
{
    struct collective call;
    if (!clt__mpi_begin(&call, __func__, s, communicator))
        return NULL;
    check_tensor(&call, x);
    struct elements elements = describe(x);
    if (elements.shape.count == 0)
        elements.shape = CLT_DIMS(1);
    struct share own = {(uint64_t)elements.shape.at[0], elements.bytes};
    struct share *shares = allocate(&call, (size_t)call.size * sizeof *shares);
    int *numbers = allocate(&call, 2 * (size_t)call.size * sizeof *numbers);

    struct intent intent = {.dtype = elements.dtype, .shape = elements.shape, .any_length = true};
    bool agreed = clt__mpi_agree_on(&call, &intent) && shares && numbers;
    if (agreed &&
        clt__mpi_done(&call, MPI_Allgather(&own, 2, MPI_UINT64_T, shares, 2, MPI_UINT64_T, communicator)))
        place_own_share(&call, x, shares, &elements);
    agreed = agreed && clt__mpi_agree(&call);
    if (agreed)
        gather_shares(&call, shares, numbers, &elements);
    free(shares);
    free(numbers);
    return finish(&call, &elements, elements.dtype, agreed);
}
