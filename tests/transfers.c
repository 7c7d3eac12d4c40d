/* Pinned memory, staged transfers and memory pressure. An odd `_i` gives the device memory of its own. */
#include "queues.h"

#include <stdio.h>

static clt_scope *open_for(int i, const char *setting)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, setting);
    return i & 1 ? with_own_memory(s) : s;
}

static void write_ramp(int32_t *data, int64_t count, int first)
{
    for (int64_t i = 0; i < count; i++)
        data[i] = (int32_t)(first + i);
}

static clt_tensor *wrap(clt_scope *s, int32_t *data, int64_t count)
{
    return clt_wrap_host(s, CLT_I32, CLT_DIMS(count), CLT_NO_DIMS, data, CLT_READ_WRITE, NULL, NULL);
}

/* From one chunk to more than the ring has, and not whole ones. */
TEST_LOOP(transfers_of_any_length_arrive_whole, 2)
{
    clt_scope *s = open_for(_i, NULL);
    const int64_t counts[] = {20001, 1 << 18, (1 << 18) + 1, 2 << 20, (2 << 20) + 3, (17 << 20) + 5};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int64_t count = counts[i];
        int32_t *data = malloc((size_t)(count + 1) * sizeof *data);
        write_ramp(data, count, i);
        clt_tensor *x = clt_from_host(s, CLT_I32, CLT_DIMS(count), data), *y = clt_add(s, x, x);
        clt_eval(s, y);
        data[count] = -1;
        clt_read(s, clt_slice(s, y, 0, 1, CLT_NONE, 1), data + 1, (size_t)(count - 1) * sizeof *data);
        ck_assert(data[0] == i && is_ramp(data + 1, count - 1, 2 * i + 2, 2) && data[count] == -1);
        ck_assert(is_ramp(clt_map(s, y, CLT_READ), count, 2 * i, 2));
        clt_unmap(s, y);
        ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), i + 1);
        ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), 2 * i + 2);
        free(data);
        clt_clear(s);
    }
    ck_assert(!_i || context_of(s)->driver.stages);
    close_scope(s);
}

TEST_LOOP(pinned_memory_carries_transfers_without_a_stage, 2)
{
    enum {
        COUNT = 1 << 20
    };
    clt_scope *s = open_for(_i, NULL);
    int32_t *in = clt_allocate_pinned(s, COUNT * sizeof *in),
            *out = clt_allocate_pinned(s, COUNT * sizeof *in);
    ASSERT_OK(s);
    ck_assert_uint_eq((uintptr_t)in % 4096, 0);
    clt_tensor *x =
        clt_wrap_host(s, CLT_I32, CLT_DIMS(COUNT), CLT_NO_DIMS, in, CLT_READ, clt_free_pinned, in);
    for (int round = 0; round < 3; round++) {
        clt_sync(s, x);
        write_ramp(in, COUNT, round);
        clt_read(s, clt_add(s, x, x), out, COUNT * sizeof *out);
        ck_assert(is_ramp(out, COUNT, 2 * round, 2));
    }
    ck_assert_ptr_null(context_of(s)->driver.stages);
    close_scope(s);
    ck_assert(is_ramp(out, COUNT, 4, 2));
    clt_free_pinned(out);
}

TEST_LOOP(pinning_nothing_works_and_too_much_is_refused, 2)
{
    clt_scope *s = open_for(_i, NULL);
    void *memory = clt_allocate_pinned(s, 0);
    ck_assert_ptr_nonnull(memory);
    clt_free_pinned(memory);
    clt_free_pinned(NULL);
    ck_assert_ptr_null(clt_allocate_pinned(NULL, 1));
    ck_assert_ptr_null(clt_allocate_pinned(s, SIZE_MAX));
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "clt_allocate_pinned: the device pins at most");
    close_scope(s);
}

#define SHARED_COUNT (3 << 20)

struct traffic {
    clt_scope *s;
    clt_tensor *shared;
    int number;
    bool sound;
};

static void *carry(void *argument)
{
    struct traffic *traffic = argument;
    clt_scope *s = traffic->s;
    int32_t *data = malloc(SHARED_COUNT * sizeof *data);
    const int32_t *mapped = clt_map(s, traffic->shared, CLT_READ);
    traffic->sound = mapped && is_ramp(mapped, SHARED_COUNT, 9, 1);
    clt_unmap(s, traffic->shared);
    write_ramp(data, SHARED_COUNT, traffic->number);
    clt_tensor *x = clt_from_host(s, CLT_I32, CLT_DIMS(SHARED_COUNT), data);
    clt_read(s, clt_add(s, x, traffic->shared), data, SHARED_COUNT * sizeof *data);
    traffic->sound &= is_ramp(data, SHARED_COUNT, traffic->number + 9, 2);
    free(data);
    return NULL;
}

TEST(more_threads_than_stages_transfer_at_once)
{
    clt_scope *s = open_for(1, NULL);
    clt_tensor *shared = stored_ramp(s, 9, SHARED_COUNT);
    struct traffic traffic[6];
    pthread_t threads[COUNT_OF(traffic)];
    for (int i = 0; i < COUNT_OF(traffic); i++) {
        traffic[i] = (struct traffic){clt_stream(s), shared, i, false};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, carry, &traffic[i]), 0);
    }
    for (int i = 0; i < COUNT_OF(traffic); i++) {
        pthread_join(threads[i], NULL);
        close_scope(traffic[i].s);
        ck_assert(traffic[i].sound);
    }
    close_scope(s);
}

/* ---- Memory pressure */

#define TENSORS 20

/* The mean over all the tensors, subtracted from some, which are thus needed twice. Tensor i counts from
 * i * step. */
static void assert_centred(clt_scope *s, clt_tensor **tensors, int64_t count, int step)
{
    clt_tensor *total = tensors[0];
    for (int i = 1; i < TENSORS; i++)
        total = clt_add(s, total, tensors[i]);
    clt_tensor *mean = clt_floor_divide(s, total, clt_int(s, TENSORS));
    clt_eval(s, mean);
    for (int i = 0; i < TENSORS; i += 9) {
        clt_tensor *sum = clt_sum(s, clt_subtract(s, tensors[i], mean), CLT_ALL_AXES, false);
        ASSERT_ELEMENTS(s, sum, int64_t, count * (i * step - (TENSORS - 1) * step / 2));
    }
}

TEST_LOOP(twenty_tensors_of_64_mib_compute_under_a_limit_of_256, 2)
{
    clt_scope *s = open_for(_i, "memory_limit=256M");
    clt_tensor *tensors[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        tensors[i] = stored_ramp(s, 2 * i, 16 << 20);
    assert_centred(s, tensors, 16 << 20, 2);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), 256 << 20);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_BYTES) + clt_counter(s, CLT_POOL_BYTES), 256 << 20);
    close_scope(s);
}

static clt_tensor *small_part(clt_scope *s, clt_tensor *x, int way)
{
    clt_tensor *head = clt_slice(s, x, 0, 0, 4, 1);
    switch (way) {
    case 0:
        return x;
    case 1:
        return clt_take(s, x, clt_arange_int(s, CLT_I64, 0, 4, 1), 0);
    default:
        return clt_add(s, head, clt_expand_dims(s, head, CLT_DIMS(1)));
    }
}

/* However little a kernel reads of a tensor, all of it must be on the device. */
TEST_LOOP(a_kernel_takes_no_more_tensors_than_fit, 3)
{
    enum {
        COUNT = 1 << 16
    };
    clt_scope *s = open_for(0, "memory_limit=1M");
    clt_tensor *sums[TENSORS], *total = clt_zeros(s, CLT_I64, CLT_NO_DIMS);
    for (int i = 0; i < TENSORS; i++) {
        clt_tensor *part = small_part(s, counting(s, CLT_I32, CLT_DIMS(COUNT), i), _i);
        sums[i] = _i ? part : clt_sum(s, part, CLT_ALL_AXES, false);
        total = clt_add(s, total, sums[i]);
    }
    if (_i == 0)
        clt_eval_many(s, TENSORS, sums);
    const int64_t expected[] = {COUNT * (10L * (COUNT - 1) + 190), 20 * 6 + 4 * 190, 20 * 48 + 32 * 190};
    ASSERT_ELEMENTS(s, clt_sum(s, total, CLT_ALL_AXES, false), int64_t, expected[_i]);
    close_scope(s);
}

/* As the tensors of a large file are. */
TEST_LOOP(wrapped_memory_gives_up_its_device_copy_and_keeps_its_writes, 2)
{
    enum {
        COUNT = 1 << 16
    };
    static int32_t data[TENSORS][COUNT];
    clt_scope *s = open_for(_i, "memory_limit=1M");
    clt_tensor *tensors[TENSORS];
    for (int i = 0; i < TENSORS; i++) {
        write_ramp(data[i], COUNT, i);
        tensors[i] = wrap(s, data[i], COUNT);
        clt_assign(s, tensors[i], clt_add(s, tensors[i], clt_int(s, i)));
    }
    assert_centred(s, tensors, COUNT, 2);
    close_scope(s);
    for (int i = 0; i < TENSORS; i++)
        ck_assert(is_ramp(data[i], COUNT, 2 * i, 1));
}

TEST_LOOP(what_cannot_move_fails_with_the_sizes_and_can_be_tried_again, 2)
{
    clt_scope *s = open_for(_i, "memory_limit=1M"), *holder = clt_nest(s);
    clt_cl_export(holder, stored_ramp(holder, 0, 3 << 16), CLT_READ, NULL);

    /* The rest is enough for a result, but not for a generic kernel's scratch memory too. */
    clt_scope *rest = clt_nest(s);
    ck_assert(clt_item(rest, clt_select(rest, stored_ramp(rest, 0, 1 << 16), 0, -1)) == (1 << 16) - 1);
    clt_close(rest);

    clt_tensor *x = stored_ramp(s, 0, 2 << 16);
    ASSERT_ERROR(s, CLT_MEMORY_ERROR,
                 "no room for 524288 bytes: 786432 are in use, and the limit is 1048576");
    clt_close(holder);
    clt_eval(s, x);
    ck_assert(clt_item(s, clt_select(s, x, 0, -1)) == (2 << 16) - 1);
    close_scope(s);
}

/* A context with `kibibytes` for its work, under that limit or else beside 32 MiB that cannot move. */
static clt_scope *open_with_room(int kibibytes, bool beside_export)
{
    char limit[32];
    (void)snprintf(limit, sizeof limit, "memory_limit=%dK", kibibytes + (beside_export ? 32768 : 0));
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, limit, "compile=never");
    if (beside_export)
        clt_cl_export(s, stored_ramp(s, 0, 8 << 20), CLT_READ, NULL);
    return s;
}

TEST(a_generic_kernel_leaves_room_for_the_rounding_of_its_result)
{
    clt_scope *s = open_with_room(576, false);
    ck_assert(clt_item(s, clt_select(s, stored_ramp(s, 0, (1 << 17) + 1), 0, -1)) == 1 << 17);
    close_scope(s);
}

TEST(a_sort_does_without_a_stand_in_whose_keys_do_not_fit)
{
    clt_scope *s = open_with_room(128, true);
    clt_tensor *sorted = clt_sort(s, counting(s, CLT_I32, CLT_DIMS(8192), 0), 0, true);
    ck_assert_int_eq(clt_eval(s, sorted), CLT_OK);
    ck_assert(is_ramp(clt_map(s, sorted, CLT_READ), 8192, 8191, -1));
    clt_unmap(s, sorted);
    close_scope(s);
}

/* Neither the product's own 4 MiB nor the scratch memory of several cores would fit beside the result. */
TEST(work_after_a_product_needs_no_room_for_the_product)
{
    clt_scope *s = open_with_room(5120, true);
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(1024, 8), 0);
    clt_tensor *product = clt_matmul(s, x, clt_permute_dims(s, x, CLT_ALL_AXES));
    clt_tensor *y = clt_equal(s, product, clt_float(s, 140));
    clt_eval(s, y);
    ck_assert(clt_item(s, clt_select(s, clt_select(s, y, 0, 0), 0, 0)) == 1);
    close_scope(s);
}

TEST_LOOP(pieces_that_do_not_all_fit_beside_their_join_take_turns, 2)
{
    enum {
        PIECES = 16,
        COUNT = 1 << 14
    };
    clt_scope *s = open_with_room(1664, _i);
    clt_tensor *pieces[PIECES];
    for (int i = 0; i < PIECES; i++)
        pieces[i] = counting(s, CLT_I32, CLT_DIMS(COUNT), i * COUNT);
    clt_tensor *joined = clt_concat(s, PIECES, pieces, 0);
    ck_assert_int_eq(clt_eval(s, joined), CLT_OK);
    ck_assert(is_ramp(clt_map(s, joined, CLT_READ), (int64_t)PIECES * COUNT, 0, 1));
    clt_unmap(s, joined);
    close_scope(s);
}

TEST(rolling_several_axes_takes_room_for_the_result_alone)
{
    clt_scope *s = open_with_room(512, false);
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(16, 64, 64), 0);
    clt_tensor *y = clt_roll(s, x, CLT_DIMS(1, 1, 1), CLT_DIMS(0, 1, 2));
    ck_assert_int_eq(clt_eval(s, y), CLT_OK);
    ck_assert(clt_item(s, clt_select(s, clt_reshape(s, y, CLT_DIMS(-1)), 0, 0)) == 16 * 64 * 64 - 1);
    close_scope(s);
}

/* An eviction leaves a host copy that can be read while a kernel still has the buffer. */
TEST(writing_an_element_does_not_wait_for_a_queue_that_is_held_back)
{
    clt_scope *s = open_for(0, "memory_limit=1M"), *inner = clt_nest(s);
    clt_tensor *x = stored_ramp(s, 0, 1 << 14), *first = clt_select(s, x, 0, 0);
    stored_ramp(inner, 0, 1 << 18);
    clt_close(inner);
    clt_prefetch(s, x);
    cl_event gate = close_gate(s);
    clt_tensor *twice = clt_add(s, x, x);
    clt_eval(s, twice);
    ck_assert(clt_item(s, first) == 0);
    clt_assign(s, first, clt_int(s, 7));
    open_gate(gate);
    ck_assert(clt_item(s, first) == 7 && clt_item(s, clt_select(s, twice, 0, 0)) == 0);
    close_scope(s);
}
