/* Views in another type: clt_view and clt_view_as_real. */
#include <string.h>

#include "harness.h"

static clt_tensor *part(clt_scope *s, clt_tensor *z, int which)
{
    return clt_select(s, clt_view_as_real(s, z), -1, which);
}

static clt_tensor *numbers(clt_scope *s)
{
    return VECTOR(s, CLT_C64, 1, 2, 3, 4, 5, 6);
}

TEST_SCOPE(a_view_shows_the_same_bytes)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, -2, 0.5, 0);
    ASSERT_ELEMENTS(s, clt_view(s, x, CLT_U32), uint32_t, 0x3f800000, 0xc0000000, 0x3f000000, 0);
    ASSERT_SHAPE(clt_view(s, x, CLT_U8), CLT_DIMS(2, 8));
    ASSERT_TENSOR(s, clt_view(s, x, CLT_C64), CLT_C64, CLT_DIMS(2, 1), 1, -2, 0.5, 0);
    ASSERT_VALUES(s, clt_view(s, clt_view(s, clt_flip(s, x, CLT_DIMS(0)), CLT_I16), CLT_F32), 0.5, 0, 1, -2);
    ASSERT_VALUES(s, clt_view(s, clt_matrix_transpose(s, x), CLT_U32), 0x3f800000, 0x3f000000, 0xc0000000, 0);
    ASSERT_SHAPE(clt_view(s, clt_slice(s, x, 1, 1, 1, 1), CLT_I64), CLT_DIMS(2, 0));
    ASSERT_TENSOR(s, clt_view_as_real(s, clt_flip(s, numbers(s), CLT_DIMS(0))), CLT_F32, CLT_DIMS(3, 2), 5, 6,
                  3, 4, 1, 2);
    ASSERT_VALUES(s, clt_sum(s, clt_view(s, VECTOR(s, CLT_U8, 0, 2, 255), CLT_BOOL), CLT_ALL_AXES, false), 2);
}

TEST_SCOPE(a_view_refuses_bytes_that_make_no_elements)
{
    clt_tensor *x = counting(s, CLT_U8, CLT_DIMS(3, 6), 0);
    clt_view(s, x, CLT_U32);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "no whole number of uint32");
    clt_view(s, clt_slice(s, x, 1, 0, 6, 3), CLT_U16);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "must be contiguous");
    clt_view(s, clt_slice(s, x, 1, 1, 5, 1), CLT_U16);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "multiples of 2 bytes");
    clt_view(s, clt_slice(s, x, 1, 0, 4, 1), CLT_U32);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "multiples of 4 bytes");
    clt_view(s, clt_zeros(s, CLT_F32, CLT_NO_DIMS), CLT_U8);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "rank 0");
    clt_view_as_real(s, x);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex");
    clt_tensor *words = clt_view(s, clt_slice(s, clt_ravel(s, x), 0, 0, 16, 1), CLT_U32);
    clt_as_strided(s, words, CLT_DIMS(5), CLT_DIMS(1), 0);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "storage");
    static _Alignas(4) char bytes[8];
    clt_view(s, clt_wrap_host(s, CLT_U8, CLT_DIMS(4), CLT_NO_DIMS, bytes + 1, CLT_READ, NULL, NULL), CLT_F32);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "not aligned to 4 bytes");
}

TEST_SCOPE(the_parts_of_a_pending_number_fuse)
{
    clt_tensor *z = clt_square(s, numbers(s));
    clt_tensor *difference = clt_subtract(s, part(s, z, 1), part(s, z, 0));
    clt_tensor *total = clt_sum(s, clt_view_as_real(s, clt_conj(s, numbers(s))), CLT_ALL_AXES, false);
    ck_assert_int_eq(clt_counter(s, CLT_LAUNCHES), 0);
    ASSERT_VALUES(s, difference, 7, 31, 71);
    ck_assert_int_eq(clt_counter(s, CLT_LAUNCHES), 1);
    ASSERT_VALUES(s, total, -3);
    ck_assert_int_le(clt_counter(s, CLT_LAUNCHES), 2);
}

TEST_FUSION_ON_AND_OFF(writes_show_through_and_spare_earlier_readers)
{
    clt_tensor *z = clt_negative(s, numbers(s)), *real = part(s, z, 0), *imag = part(s, z, 1);
    clt_tensor *old_z = clt_copy(s, z), *old_imag = clt_copy(s, imag);
    clt_assign(s, imag, real);
    clt_tensor *old_real = clt_copy(s, real);
    clt_assign(s, z, clt_negative(s, z));
    ASSERT_VALUES(s, imag, 1, 3, 5);
    ASSERT_VALUES(s, old_z, -1, -2, -3, -4, -5, -6);
    ASSERT_VALUES(s, old_imag, -2, -4, -6);
    ASSERT_VALUES(s, old_real, -1, -3, -5);
}

TEST_SCOPE(updating_a_few_parts_does_not_copy_the_rest)
{
    clt_tensor *z = counting(s, CLT_C64, CLT_DIMS(4096), 0), *real = part(s, z, 0);
    for (int i = 0; i < 4; i++) {
        clt_tensor *some = clt_slice(s, real, 0, i, i + 2, 1);
        clt_assign(s, some, clt_negative(s, some));
    }
    ASSERT_VALUES(s, clt_slice(s, real, 0, 0, 6, 1), 0, 2, 4, 6, -8, 10);
    ck_assert_int_lt(clt_counter(s, CLT_WRITTEN_BYTES), 4096);
}

TEST_SCOPE(indices_joins_and_routines_take_views)
{
    clt_tensor *z = numbers(s), *imag = part(s, z, 1), *by = VECTOR(s, CLT_I64, 2, 0, 2);
    ASSERT_VALUES(s, clt_take(s, imag, clt_view(s, by, CLT_U64), 0), 6, 2, 6);
    ASSERT_VALUES(s, clt_concat(s, 2, (clt_tensor *[]){imag, part(s, z, 0)}, 0), 2, 4, 6, 1, 3, 5);
    ASSERT_VALUES(s, clt_pad(s, imag, CLT_DIMS(1), CLT_DIMS(0), CLT_PAD_CONSTANT, clt_select(s, imag, 0, 1)),
                  4, 2, 4, 6);
    ASSERT_VALUES(s, clt_cumulative_sum(s, imag, 0, false), 2, 6, 12);
    clt_scatter_add(s, imag, by, part(s, z, 0), 0);
    ASSERT_VALUES(s, z, 1, 5, 3, 4, 5, 12);
    clt_put_along_axis(s, imag, by, VECTOR(s, CLT_F32, 7, 8, 9), 0);
    ASSERT_VALUES(s, z, 1, 8, 3, 4, 5, 9);
    clt_write(s, clt_view(s, z, CLT_F32), (float[]){0, 1, 0, 0, 2, 0}, 6 * sizeof(float));
    ASSERT_VALUES(s, z, 0, 1, 0, 0, 2, 0);

    clt_tensor *halves = VECTOR(s, CLT_U16, 0, 256), *bytes = clt_view(s, halves, CLT_U8);
    ASSERT_VALUES(s, clt_flatnonzero(s, halves), 1);
    ASSERT_SHAPE(clt_flatnonzero(s, clt_slice(s, bytes, 0, 0, 2, 1)), CLT_DIMS(0));
}

TEST_SCOPE(a_copy_for_earlier_readers_keeps_bits_that_the_type_would_not)
{
    clt_tensor *flags = clt_zeros(s, CLT_BOOL, CLT_DIMS(2)), *bytes = clt_view(s, flags, CLT_U8);
    clt_fill(s, bytes, 7);
    clt_tensor *halves = clt_zeros(s, CLT_F16, CLT_DIMS(2)), *bits = clt_view(s, halves, CLT_U16);
    clt_fill(s, bits, 0x7c01);
    clt_tensor *old_bytes = clt_copy(s, bytes), *old_bits = clt_copy(s, bits);
    clt_fill(s, clt_select(s, flags, 0, 0), 0);
    clt_fill(s, clt_select(s, halves, 0, 0), 0);
    ASSERT_VALUES(s, old_bytes, 7, 7);
    ASSERT_VALUES(s, old_bits, 0x7c01, 0x7c01);
    ASSERT_VALUES(s, bits, 0, 0x7c01);
}

TEST_SCOPE(shared_memory_is_read_and_written_in_place)
{
    float memory[] = {1, 2, 3, 4};
    clt_tensor *z = clt_wrap_host(s, CLT_C64, CLT_DIMS(2), CLT_NO_DIMS, memory, CLT_READ_WRITE, NULL, NULL);
    clt_tensor *bits = clt_view(s, z, CLT_U32);
    clt_fill(s, part(s, z, 1), 0);
    clt_tensor *before = clt_copy(s, bits);
    clt_sync(s, bits);
    ck_assert(memory[0] == 1 && memory[1] == 0 && memory[3] == 0);
    memory[0] = 0;
    ASSERT_VALUES(s, before, 0x3f800000, 0, 0x40400000, 0);
    ck_assert_ptr_eq(clt_map(s, clt_select(s, bits, 0, 3), CLT_READ), memory + 3);
    clt_unmap(s, bits);
    clt_clear(s);
}

TEST_SCOPE(a_kernel_of_the_caller_takes_views)
{
    clt_kernel *add = clt_define_kernel(s,
                                        "kernel void add(global float *y, global const float *x) { "
                                        "y[get_global_id(0)] += x[get_global_id(0)]; }",
                                        "add");
    clt_tensor *z = numbers(s);
    clt_launch(s, add, CLT_DIMS(3), CLT_NO_DIMS, 2,
               (clt_argument[]){clt_arg_inout(part(s, z, 1)), clt_arg_in(part(s, z, 0))});
    ASSERT_VALUES(s, z, 1, 3, 3, 7, 5, 11);
    clt_kernel_release(add);
}

TEST_SCOPE(a_replay_reads_and_writes_through_views)
{
    clt_tensor *z = numbers(s), *real = part(s, z, 0), *bits = clt_view(s, z, CLT_U32);
    clt_begin_capture(s);
    clt_tensor *signs = clt_bitwise_right_shift(s, bits, clt_int(s, 31));
    clt_assign(s, real, clt_negative(s, real));
    clt_tensor *w = clt_add(s, z, z);
    clt_assign(s, part(s, w, 1), real);
    clt_graph *graph = clt_end_capture(s, 2, (clt_tensor *[]){signs, w});
    ASSERT_VALUES(s, w, -2, -1, -6, -3, -10, -5);
    clt_tensor *before = clt_bitwise_right_shift(s, bits, clt_int(s, 31));
    clt_replay(s, graph);
    ASSERT_VALUES(s, signs, 1, 0, 1, 0, 1, 0);
    ASSERT_VALUES(s, before, 1, 0, 1, 0, 1, 0);
    ASSERT_VALUES(s, z, 1, 2, 3, 4, 5, 6);
    ASSERT_VALUES(s, part(s, w, 1), 1, 3, 5);
    clt_assign(s, z, clt_add(s, z, z));
    clt_replay(s, graph);
    ASSERT_VALUES(s, signs, 0, 0, 0, 0, 0, 0);
    ASSERT_VALUES(s, w, -4, -2, -12, -6, -20, -10);
    clt_graph_release(graph);
}

/* ---- Random copies among views of one storage, against a block of bytes */

#define BYTES 64
#define STEPS 24

struct stretch_of_bytes {
    clt_tensor *tensor;
    size_t start;
};

static struct stretch_of_bytes random_stretch(clt_scope *s, uint64_t *state, clt_tensor *z, clt_dtype dtype,
                                              int64_t bytes)
{
    int64_t size = (int64_t)clt_dtype_size(dtype), first = random_between(state, 0, (BYTES - bytes) / size);
    return (struct stretch_of_bytes){clt_slice(s, clt_view(s, z, dtype), 0, first, first + bytes / size, 1),
                                     (size_t)(first * size)};
}

TEST_SCOPE(random_copies_keep_program_order)
{
    static const clt_dtype dtypes[] = {CLT_C64, CLT_F32, CLT_U8};
    for (uint64_t seed = first_seed(); seed < first_seed() + 20 * (uint64_t)test_scale(); seed++) {
        uint64_t state = seed;
        unsigned char model[BYTES], expected[STEPS][BYTES];
        for (int i = 0; i < BYTES; i++)
            model[i] = (unsigned char)(i + 1);
        clt_dtype own = dtypes[seed % 3];
        clt_tensor *z =
            clt_copy(s, clt_from_host(s, own, CLT_DIMS(BYTES / (int64_t)clt_dtype_size(own)), model));
        clt_tensor *copies[STEPS];
        for (int step = 0; step < STEPS; step++) {
            clt_dtype dtype = dtypes[random_between(&state, 0, 2)];
            int64_t bytes = 8 << random_between(&state, 0, 3);
            struct stretch_of_bytes from = random_stretch(s, &state, z, dtype, bytes),
                                    to = random_stretch(s, &state, z, dtype, bytes);
            copies[step] = clt_copy(s, from.tensor);
            memcpy(expected[step], model + from.start, (size_t)bytes);
            if (random_between(&state, 0, 3) == 0)
                continue;
            clt_assign(s, to.tensor, random_between(&state, 0, 1) ? from.tensor : copies[step]);
            memmove(model + to.start, model + from.start, (size_t)bytes);
        }
        ASSERT_BYTES(s, z, model, BYTES);
        for (int step = 0; step < STEPS; step++)
            ASSERT_BYTES(s, copies[step], expected[step],
                         (size_t)clt_size_of(copies[step]) * clt_dtype_size(clt_dtype_of(copies[step])));
        clt_clear(s);
    }
}
