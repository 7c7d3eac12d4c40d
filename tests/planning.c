/* Plans for devices that are not here, from their properties alone. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "plan/plan.h"

static const struct properties poor = {.compute_units = 4,
                                       .largest_group = 64,
                                       .argument_bytes = 1024,
                                       .local_memory = 16 << 10,
                                       .largest_buffer = 128 << 20};
static const struct properties large = {.compute_units = 132,
                                        .largest_group = 1024,
                                        .argument_bytes = 32 << 10,
                                        .local_memory = 48 << 10,
                                        .largest_buffer = INT64_C(20) << 30};

static struct driver driver = {.memory_limit = UINT64_MAX};
static struct graph graph = {.driver = &driver};
static struct target target = {.gpu_schedule = true, .fusion = true, .memory_limit = UINT64_MAX};
static struct draft draft = {.target = &target, .graph = &graph};
static struct plan plan;

static struct value *stored(clt_dtype dtype, int64_t size)
{
    return clt__value_stored(&graph, dtype, size, clt__buffer_new(&driver, 0, IGNORED_ERROR), IGNORED_ERROR);
}

/* These take over the references to their operands. */
static struct value *apply(enum operation op, int64_t size, int count, const struct operand *operands)
{
    struct value *value =
        clt__value_new(&graph, op, operands[0].value->dtype, size, count, operands, IGNORED_ERROR);
    for (int i = 0; i < count; i++)
        clt__value_release(&graph, operands[i].value);
    return value;
}

static struct operand matrix(struct value *value, int64_t rows, int64_t columns, int64_t down, int64_t across)
{
    return (struct operand){value, {.rank = 2, .axes = {{rows, down}, {columns, across}}}};
}

static struct value *sum(struct operand operand)
{
    struct value *value = apply(OP_SUM, operand.view.axes[0].size, 1, &operand);
    value->recipe->extent = operand.view.axes[1].size;
    return value;
}

static struct value *add(struct value *a, struct value *b)
{
    return apply(OP_ADD, a->size, 2,
                 (struct operand[]){matrix(a, 1, a->size, 0, 1), matrix(b, 1, a->size, 0, b->size > 1)});
}

static const struct description *describe(const struct properties *device, struct value *value)
{
    target.device = *device;
    clt__draft_values(&draft, 1, &value);
    ck_assert_int_eq(draft.need_count, 0);
    clt__plan(&plan, &draft, device->largest_group, 0);
    clt__value_release(&graph, value);
    return &plan.description;
}

TEST(a_long_sum_is_cut_into_enough_parts_to_fill_the_device)
{
    const int64_t size = 1 << 28;
    ck_assert(describe(&large, sum(matrix(stored(CLT_F32, size), 1, size, 0, 1)))->split);
    ck_assert_int_ge(plan.groups, (int64_t)8 * large.compute_units);
    ck_assert_int_eq(plan.description.width, 4);
    ck_assert(!describe(&large, sum(matrix(stored(CLT_F32, size), 1 << 14, 1 << 14, 1 << 14, 1)))->split);
}

static struct value *column_sums(int64_t rows, int64_t columns)
{
    return sum(matrix(stored(CLT_F32, rows * columns), columns, rows, 1, columns));
}

TEST(few_columns_get_narrow_groups_if_they_are_short_and_parts_if_they_are_long)
{
    ck_assert(!describe(&large, column_sums(2000, 1000))->split);
    ck_assert_int_ge(plan.groups, large.compute_units / 2);
    ck_assert(describe(&large, column_sums(100000, 1000))->split);
}

/* Each row less its sum. */
static struct value *centred(int64_t rows, int64_t length)
{
    struct value *x = stored(CLT_F32, rows * length);
    struct value *sums = sum(matrix(value_retain(x), rows, length, length, 1));
    return apply(OP_SUBTRACT, rows * length, 2,
                 (struct operand[]){matrix(x, rows, length, length, 1), matrix(sums, rows, length, 1, 0)});
}

TEST_LOOP(a_small_reduction_that_grows_changes_its_description_only_past_a_power_of_two, 2)
{
    static struct description last;
    for (int64_t length = 200; length <= 4096; length++) {
        const struct description *next =
            describe(&large, _i ? centred(16, length) : column_sums(length, 512));
        if (length > 200 && power_of_two_up(length) == power_of_two_up(length - 1))
            ck_assert_mem_eq(&last, next, description_bytes(next));
        last = *next;
    }
}

TEST(indices_have_64_bits_only_when_they_must)
{
    ck_assert(!describe(&large, add(stored(CLT_U8, 1 << 30), stored(CLT_U8, 1)))->wide);
    ck_assert(describe(&large, add(stored(CLT_U8, INT64_C(1) << 31), stored(CLT_U8, 1)))->wide);
}

TEST(sizes_do_not_change_a_description)
{
    static struct description first;
    first = *describe(&large, add(stored(CLT_F32, 40000), stored(CLT_F32, 40000)));
    const struct description *second =
        describe(&large, add(stored(CLT_F32, 123456), stored(CLT_F32, 123456)));
    ck_assert_mem_eq(&first, second, description_bytes(second));
}

TEST(tiles_and_groups_fit_a_poor_device)
{
    const struct description *tiled =
        describe(&poor, apply(OP_CAST, 1 << 20, 1,
                              (struct operand[]){matrix(stored(CLT_C64, 1 << 20), 1024, 1024, 1, 1024)}));
    ck_assert_int_eq(tiled->form, FORM_TILED);
    ck_assert_int_le(tiled->group, poor.largest_group);
    ck_assert_int_le((int64_t)tiled->tile * (tiled->tile + 1) * 8, poor.local_memory);
    ck_assert_int_le(describe(&poor, sum(matrix(stored(CLT_C64, 1 << 20), 1024, 1024, 1, 1024)))->group,
                     poor.largest_group);
}

TEST(the_cpu_schedule_keeps_its_private_arrays_short_on_a_gpu)
{
    target.gpu_schedule = false;
    int strip = describe(&large, sum(matrix(stored(CLT_F32, 1 << 24), 4096, 4096, 1, 4096)))->strip;
    target.gpu_schedule = true;
    ck_assert_int_eq(strip, 16);
}

TEST(scalars_past_the_argument_limit_go_in_a_buffer)
{
    struct value *x = stored(CLT_C128, 10000);
    for (int i = 0; i < 100; i++) {
        struct value *scalar = clt__value_new(&graph, OP_CONSTANT, CLT_C128, 1, 0, NULL, IGNORED_ERROR);
        scalar->recipe->constant = scalar_of(CLT_C128, i);
        x = add(x, scalar);
    }
    ck_assert(!describe(&large, value_retain(x))->parameters_in_buffer);
    ck_assert(describe(&poor, x)->parameters_in_buffer);
}

TEST(a_million_pending_values_are_drafted_in_part_and_freed_without_recursion)
{
    struct value *x = stored(CLT_F32, 10000);
    struct buffer *first = x->buffer;
    first->references++;
    for (int i = 0; i < 1000000; i++)
        x = add(x, value_retain(x));
    target.device = large;
    clt__draft_values(&draft, 1, &x);
    clt__value_release(&graph, x);
    ck_assert_int_eq(draft.need_count, 1);
    ck_assert_int_le(draft.term_count, MAX_NODES);
    ck_assert_int_eq(first->references, 1);
    clt__buffer_release(&driver, first);
}
