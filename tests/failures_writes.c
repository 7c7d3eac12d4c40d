/* Every failure in turn, while writing in place, joining pieces, and freeing what only pending work keeps. */
#include "trial.h"

#include <string.h>

#define NO_CACHE "cache_dir="

static void negate_in_place(clt_scope *s, clt_tensor *x)
{
    clt_assign(s, x, clt_negative(s, x));
}

WORKLOAD(a_write_that_fails_has_not_happened, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(8, 8)), *before;
    STEP(s, negate_in_place(s, clt_select(s, x, 0, 1)));
    STEP(s, before = clt_negative(s, x));
    STEP(s, negate_in_place(s, x));
    STEP(s, clt_fill(s, clt_select(s, x, 0, 2), 7));
    EXPECT(s, x, i / 8 == 2 ? 7 : i / 8 == 1 ? ramp(i) : -ramp(i));
    EXPECT(s, before, i / 8 == 1 ? ramp(i) : -ramp(i));
}

WORKLOAD(a_write_stores_a_small_reader_first, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(16, 512)), *before;
    STEP(s, before = clt_copy(s, clt_slice(s, x, 0, 0, 4, 1)));
    STEP(s, negate_in_place(s, clt_select(s, x, 0, 1)));
    EXPECT(s, before, ramp(i));
    EXPECT(s, x, i / 512 == 1 ? -ramp(i) : ramp(i));
}

WORKLOAD(a_piece_that_reads_its_region_outlives_the_write, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(4, 8)), *row, *piece;
    STEP(s, row = clt_select(s, x, 0, 0));
    STEP(s, piece = clt_negative(s, row));
    STEP(s, clt_assign(s, row, piece));
    STEP(s, clt_assign(s, row, clt_flip(s, row, CLT_DIMS(0))));
    EXPECT(s, piece, -ramp(i));
    EXPECT(s, x, i < 8 ? -ramp(7 - i) : ramp(i));
}

WORKLOAD(regions_are_saved_and_restored_in_a_chain, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(128, 128)), *before;
    STEP(s, before = clt_negative(s, x));
    for (int row = 0; row < 2; row++)
        STEP(s, negate_in_place(s, clt_select(s, x, 0, row)));
    char text[1024] = "";
    LOOK(s, clt_explain(s, before, text, sizeof text));
    REQUIRE(strstr(text, "restore"));
    EXPECT(s, before, -ramp(i));
    EXPECT(s, x, i < 256 ? -ramp(i) : ramp(i));
}

WORKLOAD(a_write_that_brings_indices_leaves_a_backup_whole, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 8)), *table = RAMP(s, CLT_DIMS(8)), *backup, *by;
    STEP(s, backup = clt_copy(s, x));
    STEP(s, by = clt_from_host(s, CLT_I32, CLT_DIMS(1), (int32_t[]){3}));
    STEP(s, clt_assign(s, clt_select(s, x, 0, 1), clt_take(s, table, by, 0)));
    EXPECT(s, backup, ramp(i));
    EXPECT(s, x, ramp(i < 8 ? i : 3));
}

WORKLOAD(a_storage_is_read_and_written_in_other_types, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(8)), *z, *before, *w, *imag;
    STEP(s, z = clt_view(s, x, CLT_C64));
    STEP(s, before = clt_imag(s, z));
    STEP(s, negate_in_place(s, clt_select(s, z, 0, 1)));
    STEP(s, w = clt_negative(s, z));
    STEP(s, imag = clt_copy(s, clt_select(s, clt_view_as_real(s, w), 1, 1)));
    EXPECT(s, before, ramp(2 * i + 1));
    EXPECT(s, imag, i == 1 ? ramp(3) : -ramp(2 * i + 1));
    EXPECT(s, clt_view(s, w, CLT_F32), i / 2 == 1 ? ramp(i) : -ramp(i));
    EXPECT(s, x, i / 2 == 1 ? -ramp(i) : ramp(i));
}

WORKLOAD(pads_and_rolls, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 3)), *rolled;
    STEP(s, rolled = clt_roll(s, x, CLT_DIMS(1, -1), CLT_DIMS(0, 1)));
    EXPECT(s, clt_pad(s, rolled, CLT_DIMS(0, 0), CLT_DIMS(1, 0), CLT_PAD_CONSTANT, NULL),
           i < 6 ? ramp((i < 3 ? 3 : 0) + (i + 1) % 3) : 0);
    EXPECT(s, clt_pad(s, x, CLT_DIMS(0, 0), CLT_DIMS(4, 0), CLT_PAD_WRAP, NULL), ramp(i % 6));
}

/* Without fusion each piece is written into the whole by a kernel of its own. */
WORKLOAD(a_join_that_is_assembled_in_parts, NO_CACHE, "fusion=0")
{
    clt_tensor *x = RAMP(s, CLT_DIMS(4)), *joined;
    STEP(s, joined = clt_concat(s, 3, (clt_tensor *[]){x, x, x}, 0));
    EXPECT(s, joined, ramp(i % 4));
}

/* The batches are a quarter of the memory limit before the last is released. */
WORKLOAD(a_sum_is_stored_to_free_the_batches_that_it_keeps, NO_CACHE, "memory_limit=16K")
{
    clt_tensor *total = RAMP(s, CLT_NO_DIMS);
    for (int step = 0; step < 4; step++) {
        clt_tensor *batch = RAMP(s, CLT_DIMS(17 * INT64_C(32))), *next;
        STEP(s, next = clt_add(s, total, clt_sum(s, batch, CLT_ALL_AXES, false)));
        total = next;
        clt_clear_except(s, 1, &total);
    }
    REQUIRE(shim_victim() || clt_counter(s, CLT_LAUNCHES) > 0);
    EXPECT(s, total, 4 * 32 * 136);
}

WORKLOAD(single_elements_move_between_the_host_and_the_device, NO_CACHE)
{
    clt_tensor *x, *total;
    STEP(s, x = clt_ones(s, CLT_F32, CLT_DIMS(20000)));
    STEP(s, total = clt_zeros(s, CLT_F32, CLT_DIMS(2)));
    for (int i = 0; i < 3; i++) {
        double item;
        STEP(s, clt_fill(s, clt_select(s, x, 0, i), 2 + i));
        STEP(s, item = clt_item(s, clt_negative(s, clt_select(s, x, 0, i))));
        REQUIRE(item == -2 - i);
        STEP(s, clt_add_at(s, total, CLT_SUBSCRIPTS(CLT_AT(1)), clt_select(s, x, 0, i)));
    }
    EXPECT(s, clt_negative(s, x), i < 3 ? -2 - i : -1);
    EXPECT(s, total, 9 * i);
}

WORKLOAD(small_work_moves_between_the_host_and_the_device, NO_CACHE, "small_work=host")
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 17)), *first, *second;
    STEP(s, first = clt_select(s, x, 0, 0));
    STEP(s, second = clt_select(s, x, 0, 1));
    STEP(s, clt_assign(s, first, clt_add(s, first, clt_sum(s, second, CLT_ALL_AXES, false))));
    STEP(s, clt_assign(s, second, clt_exp(s, clt_subtract(s, second, second))));
    STEP(s, clt_assign(s, first, clt_subtract(s, first, second)));
    EXPECT(s, x, i < 17 ? ramp(i) + 135 : 1);
}
