/* Opening scopes, their errors, and the lifetimes of scopes and tensors. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

static clt_tensor *mismatch(clt_scope *s)
{
    return clt_add(s, clt_zeros(s, CLT_F32, CLT_DIMS(2, 3)), clt_zeros(s, CLT_F32, CLT_DIMS(4)));
}

/* A tensor that holds device memory. */
static clt_tensor *stored(clt_scope *s)
{
    clt_tensor *x = clt_arange(s, CLT_F32, 0, 3, 1);
    clt_eval(s, x);
    return x;
}

static uint64_t device_bytes(clt_scope *s)
{
    clt_wait(s);
    return clt_counter(s, CLT_DEVICE_BYTES);
}

/* ---- Opening */

TEST(each_device_opens_by_its_index_and_by_its_name)
{
    ck_assert_int_ge(clt_device_count(), 1);
    for (int i = 0; i < clt_device_count(); i++) {
        const clt_device *device = clt_device_at(i);
        const char *name = clt_device_text(device, CLT_DEVICE_NAME);
        ck_assert_uint_eq(clt_device_number(device, CLT_DEVICE_INDEX), i);
        ck_assert(clt_device_supports(device, CLT_F16) && !clt_device_supports(device, CLT_AUTO));

        char setting[512];
        snprintf(setting, sizeof setting, "device=%d", i);
        clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, setting);
        ck_assert_ptr_eq(clt_device_of(s), device);
        close_scope(s);
        snprintf(setting, sizeof setting, "device=%s", name + 1);
        s = OPEN_SCOPE(MODE_DEFAULT, setting);
        ck_assert_str_eq(clt_device_text(clt_device_of(s), CLT_DEVICE_NAME), name);
        close_scope(s);
    }
    ck_assert(!clt_device_at(-1) && !clt_device_at(clt_device_count()));
}

static const struct {
    const char *setting, *message;
    clt_status status;
} bad_settings[] = {
    {"devise=cpu", "\"devise\"", CLT_VALUE_ERROR},
    {"device=no such thing", "no such thing", CLT_DEVICE_ERROR},
    {"device=9999", "9999", CLT_DEVICE_ERROR},
};

TEST_LOOP(a_failure_to_open_is_a_lasting_error_of_the_scope_and_its_children, COUNT_OF(bad_settings))
{
    clt_scope *s = clt_open((const char *[]){bad_settings[_i].setting, NULL});
    clt_scope *family[] = {s, clt_nest(s), clt_stream(s)};
    for (int i = 0; i < COUNT_OF(family); i++) {
        ASSERT_ERROR(family[i], bad_settings[_i].status, bad_settings[_i].message);
        ck_assert_ptr_null(clt_zeros(family[i], CLT_F32, CLT_DIMS(1)));
        ck_assert_int_eq(clt_wait(family[i]), bad_settings[_i].status);
        ck_assert_ptr_null(clt_device_of(family[i]));
        ck_assert_uint_eq(clt_counter(family[i], CLT_LAUNCHES), 0);
        clt_log_to(family[i], NULL, NULL);
        clt_clear(family[i]);
        clt_close(family[i]);
    }
}

/* ---- Errors */

TEST_SCOPE(the_first_error_stays_and_stops_later_calls_until_it_is_cleared)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2);
    ck_assert_str_eq(clt_error_message(s), "");
    ck_assert_ptr_null(mismatch(s));
    ck_assert_ptr_null(clt_negative(s, x));
    ck_assert_int_eq(clt_fill(s, x, 0), CLT_SHAPE_ERROR);
    clt_fail(s, CLT_IO_ERROR, "later");
    ck_assert_str_eq(clt_error_message(s), "clt_add: shapes (2, 3) and (4,) do not broadcast");
    ck_assert_int_eq(clt_size_of(x), 2);
    clt_clear_error(s);
    ck_assert_str_eq(clt_error_message(s), "");
    ASSERT_VALUES(s, x, 1, 2);
}

TEST_SCOPE(a_failed_read_gives_zeros_so_that_loops_end)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 2);
    int32_t out[3] = {7, 7, 7};
    ck_assert_int_ne(clt_read(s, x, out, sizeof out), CLT_OK);
    ck_assert(out[0] == 0 && out[1] == 0 && out[2] == 0);
    out[0] = out[2] = 7;
    ck_assert_int_ne(clt_read(s, x, out, 2 * sizeof *out), CLT_OK);
    ck_assert(out[0] == 0 && out[2] == 7);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_read: ");
    ck_assert(isnan(clt_item(s, x)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_item: ");
}

TEST_SCOPE(a_composition_fails_under_its_own_name)
{
    clt_var(s, VECTOR(s, CLT_F32, 1, 2), CLT_DIMS(1), 0, false);
    ck_assert_int_eq(strncmp(clt_error_message(s), "clt_var: ", 9), 0);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 1");
}

TEST_SCOPE(a_users_own_error_is_copied_and_is_no_format)
{
    char message[] = "100%s mine";
    clt_fail(s, CLT_IO_ERROR, message);
    message[0] = '\0';
    ck_assert_str_eq(clt_error_message(s), "100%s mine");
    ASSERT_ERROR(s, CLT_IO_ERROR, "mine");
}

TEST_SCOPE(a_nested_scope_shares_the_error_and_a_stream_has_its_own)
{
    clt_scope *nested = clt_nest(s), *stream = clt_stream(s);
    mismatch(nested);
    ASSERT_OK(stream);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_add");
    ASSERT_OK(nested);
    mismatch(stream);
    ASSERT_OK(s);
    clt_close(nested);
    clt_close(stream);
}

TEST_SCOPE(a_failed_value_fails_every_read_of_all_that_depends_on_it)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3);
    clt_tensor *bad = clt_take(s, x, clt_add(s, VECTOR(s, CLT_I64, 40), clt_int(s, 2)), 0);
    clt_eval(s, bad);
    for (int i = 0; i < 2; i++) {
        ck_assert(isnan(clt_item(s, bad)));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "42");
        ck_assert(isnan(clt_item(s, clt_negative(s, bad))));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "42");
    }
    ASSERT_VALUES(s, x, 1, 2, 3);
}

TEST_SCOPE(null_and_foreign_operands_are_errors)
{
    clt_scope *other = open_scope(mode, NULL);
    clt_tensor *x = VECTOR(s, CLT_F32, 1), *foreign = VECTOR(other, CLT_F32, 1);
    clt_add(s, x, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_add(s, x, foreign);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "context");
    clt_eval_many(s, 1, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_eval_many(s, -1, &x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_eval_many");
    clt_read(s, x, NULL, sizeof(float));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_from_host(s, CLT_F32, CLT_DIMS(1), NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_from_host(s, (clt_dtype)99, CLT_DIMS(1), "");
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "99");
    clt_from_host(s, CLT_U8, (clt_dims){.count = CLT_MAX_RANK + 1}, "");
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_from_host");
    close_scope(other);
}

TEST_SCOPE(keeping_what_another_stream_failed_to_make_is_an_error)
{
    clt_scope *stream = clt_stream(s);
    ck_assert_ptr_null(clt_keep(s, clt_zeros(stream, CLT_F32, CLT_DIMS(-1))));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_keep: the tensor is NULL");
    clt_close(stream);
}

TEST(null_handles_crash_nothing)
{
    ck_assert_ptr_null(clt_zeros(NULL, CLT_F32, CLT_DIMS(1)));
    ck_assert_int_ne(clt_error(NULL), CLT_OK);
    ck_assert_int_ne(clt_wait(NULL), CLT_OK);
    ck_assert_ptr_nonnull(clt_error_message(NULL));
    ck_assert(isnan(clt_item(NULL, NULL)));
    ck_assert(!clt_retain(NULL) && !clt_keep(NULL, NULL) && !clt_device_of(NULL));
    ck_assert(clt_dtype_of(NULL) == CLT_AUTO && !clt_rank_of(NULL) && !clt_size_of(NULL));
    ck_assert(!clt_shape_of(NULL).count && !clt_length_of(NULL, 0) && !clt_residency(NULL));
    ck_assert_uint_eq(clt_counter(NULL, CLT_LAUNCHES), 0);
    ck_assert_str_eq(clt_device_text(NULL, CLT_DEVICE_NAME), "");
    clt_scope *orphans[] = {clt_nest(NULL), clt_stream(NULL), NULL};
    for (int i = 0; i < COUNT_OF(orphans); i++) {
        clt_clear_error(orphans[i]);
        ck_assert_int_ne(clt_error(orphans[i]), CLT_OK);
        clt_fail(orphans[i], CLT_IO_ERROR, NULL);
        clt_clear_except(orphans[i], 1, NULL);
        clt_close(orphans[i]);
    }
    clt_release(NULL);
}

TEST(past_the_memory_limit_is_an_error_that_loses_nothing)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=1M");
    clt_tensor *x = stored(s);
    clt_eval(s, clt_arange(s, CLT_F32, 0, 1 << 20, 1));
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "clt_eval: ");
    ASSERT_VALUES(s, x, 0, 1, 2);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), 1 << 20);
    close_scope(s);
}

/* ---- Lifetimes */

/* Under a schedule, no generic kernel leaves its scratch memory in the pool. */
TEST_SCHEDULES(clearing_frees_device_memory_and_the_pool_reuses_it)
{
    stored(s);
    uint64_t one = device_bytes(s);
    ck_assert_uint_gt(one, 0);
    for (int i = 0; i < 10; i++) {
        clt_clear(s);
        ck_assert_uint_eq(device_bytes(s), 0);
        ck_assert_uint_eq(clt_counter(s, CLT_POOL_BYTES), one);
        stored(s);
    }
    ck_assert_uint_eq(clt_counter(s, CLT_DEVICE_PEAK), one);
}

TEST_SCOPE(clearing_except_keeps_exactly_the_listed_tensors)
{
    clt_scope *nested = clt_nest(s);
    clt_tensor *own = stored(s);
    uint64_t one = device_bytes(s);
    clt_tensor *adopted = stored(nested);
    stored(s);
    clt_clear_except(s, 4, (clt_tensor *[]){own, NULL, own, adopted});
    clt_close(nested);
    ck_assert_uint_eq(device_bytes(s), 2 * one);
    ASSERT_VALUES(s, own, 0, 1, 2);
    ASSERT_VALUES(s, adopted, 0, 1, 2);
    clt_clear_except(s, 0, NULL);
    ck_assert_uint_eq(device_bytes(s), 0);
}

TEST_SCOPE(keeping_and_retaining_outlast_the_scope_even_after_an_error)
{
    clt_scope *nested = clt_nest(s);
    clt_tensor *kept = clt_keep(s, clt_negative(nested, stored(nested)));
    clt_tensor *retained = clt_retain(clt_flip(nested, stored(nested), CLT_DIMS(0)));
    mismatch(nested);
    clt_close(nested);
    clt_clear_error(s);
    ASSERT_VALUES(s, kept, 0, -1, -2);
    clt_clear(s);
    ASSERT_VALUES(s, retained, 2, 1, 0);
    clt_release(retained);
    ck_assert_uint_eq(device_bytes(s), 0);
}

TEST_LOOP(scopes_and_tensors_may_be_released_in_any_order, 24)
{
    clt_scope *root = open_scope(MODE_DEFAULT, NULL);
    clt_scope *scopes[3] = {root, clt_nest(root), clt_stream(root)};
    clt_tensor *x = clt_retain(clt_negative(root, stored(root)));
    int left[] = {0, 1, 2, 3};
    for (int count = 4, code = _i; count > 0; code /= count--) {
        int chosen = left[code % count];
        left[code % count] = left[count - 1];
        if (chosen == 3) {
            clt_release(x);
            x = NULL;
        } else {
            close_scope(scopes[chosen]);
            scopes[chosen] = NULL;
        }
        for (int i = 0; x && i < 3; i++)
            if (scopes[i])
                ASSERT_VALUES(scopes[i], clt_negative(scopes[i], x), 0, 1, 2);
    }
}

TEST_SCOPE(a_handle_that_was_cleared_away_is_an_error_and_never_another_tensor)
{
    clt_tensor *kept = stored(s), *whole = clt_negative(s, kept), *view = clt_flip(s, kept, CLT_ALL_AXES);
    clt_scope *inner = clt_nest(s);
    clt_tensor *forgotten[] = {whole, view, clt_negative(inner, kept)};
    clt_close(inner);
    clt_clear_except(s, 1, &kept);
    for (int i = 0; i < COUNT_OF(forgotten); i++) {
        clt_add(s, clt_flip(s, clt_negative(s, kept), CLT_ALL_AXES), forgotten[i]);
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_add: tensor 2 was released when its scope was cleared");
        clt_clear_except(s, 2, (clt_tensor *[]){kept, forgotten[i]});
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_clear_except: tensor 2 was released");
        ck_assert_ptr_null(clt_keep(s, forgotten[i]));
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_keep: tensor 1 was released");
        clt_to_device(s, forgotten[i]);
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_to_device: tensor 1 was released");
        clt_unmap(s, forgotten[i]);
        ASSERT_ERROR(s, CLT_VALUE_ERROR, "not mapped");
        ck_assert_uint_eq(clt_residency(forgotten[i]), 0);
    }
    ASSERT_VALUES(s, kept, 0, 1, 2);
}
