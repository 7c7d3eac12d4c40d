/* clt_while_waiting. A closed gate stands for a device that is busy for ever. */
#include "queues.h"

#define SMALL 100
#define LARGE (3 << 20)

struct watcher {
    clt_scope *s;
    int calls_left;
    cl_event gate;
};

static void give_up(void *user)
{
    struct watcher *watcher = user;
    if (--watcher->calls_left == 0)
        clt_fail(watcher->s, CLT_IO_ERROR, "out of patience");
}

static void assert_given_up(clt_scope *s)
{
    ck_assert_int_eq(clt_error(s), CLT_IO_ERROR);
    ck_assert_ptr_nonnull(strstr(clt_error_message(s), "out of patience"));
    clt_clear_error(s);
}

static int32_t out[LARGE];

static void wait_for_all(clt_scope *s, clt_tensor *x UNUSED)
{
    clt_wait(s);
}

static void read_all(clt_scope *s, clt_tensor *x)
{
    clt_read(s, x, out, (size_t)clt_size_of(x) * sizeof *out);
}

static void bring_to_host(clt_scope *s, clt_tensor *x)
{
    clt_to_host(s, x);
}

static void synchronize(clt_scope *s, clt_tensor *x)
{
    clt_sync(s, x);
}

static void wait_for_a_read(clt_scope *s, clt_tensor *x)
{
    static int32_t background[LARGE];
    clt_event_release(clt_read_async(s, x, background, (size_t)clt_size_of(x) * sizeof *out));
    clt_wait(s);
}

/* The host waits once it is too far ahead. */
static void run_ahead(clt_scope *s, clt_tensor *x UNUSED)
{
    while (clt_error(s) == CLT_OK)
        stored_ramp(s, 0, SMALL);
}

static void (*const waits[])(clt_scope *, clt_tensor *) = {wait_for_all, read_all,        bring_to_host,
                                                           synchronize,  wait_for_a_read, run_ahead};

static void interrupt(clt_scope *s, void (*wait)(clt_scope *, clt_tensor *), int64_t count)
{
    struct watcher watcher = {s, 3, close_gate(s)};
    clt_tensor *x = stored_ramp(s, 5, count);
    clt_while_waiting(s, give_up, &watcher);
    wait(s, x);
    assert_given_up(s);
    clt_while_waiting(s, NULL, NULL);

    /* The call has ended, so nothing may write to its output any more. */
    memset(out, 1, sizeof out);
    open_gate(watcher.gate);
    clt_wait(s);
    ck_assert(is_ramp(out, count, 0x01010101, 0));
    read_all(s, x);
    ASSERT_OK(s);
    ck_assert(is_ramp(out, count, 5, 1));
}

TEST_LOOP(each_wait_can_be_given_up_and_loses_nothing, COUNT_OF(waits))
{
    for (int own_memory = 0; own_memory < 2; own_memory++) {
        clt_scope *s = open_scope(MODE_DEFAULT, NULL);
        if (own_memory)
            with_own_memory(s);
        /* The first transfer of each size pins its memory, which waits. */
        read_all(s, stored_ramp(s, 0, SMALL));
        read_all(s, stored_ramp(s, 0, LARGE));
        interrupt(s, waits[_i], SMALL);
        interrupt(s, waits[_i], LARGE);
        close_scope(s);
    }
}

static void work_and_open_the_gate(void *user)
{
    struct watcher *watcher = user;
    /* No kernel, since one that the gate holds back on another stream may have to go first. */
    clt_tensor *x = clt_from_host(watcher->s, CLT_I32, CLT_NO_DIMS, (int32_t[]){6});
    ck_assert_int_eq(clt_wait(watcher->s), CLT_OK);
    ck_assert_double_eq(clt_item(watcher->s, x), 6);
    if (--watcher->calls_left == 0)
        open_gate(watcher->gate);
}

TEST_SCOPE(the_callback_may_use_other_scopes_and_the_wait_goes_on)
{
    struct watcher watcher = {clt_stream(s), 2, close_gate(s)};
    clt_tensor *x = stored_ramp(s, 5, LARGE);
    clt_while_waiting(s, work_and_open_the_gate, &watcher);
    read_all(s, x);
    ASSERT_OK(s);
    ck_assert(is_ramp(out, LARGE, 5, 1));
    ck_assert_int_le(watcher.calls_left, 0);
    clt_while_waiting(s, NULL, NULL);
    close_scope(watcher.s);
}

TEST_SCOPE(a_wait_that_spins_can_be_given_up_too)
{
    static struct clt_device device;
    const struct clt_device *real = context_of(s)->driver.device;
    struct watcher watcher = {s, 3, close_gate(s)};
    clt_tensor *x = stored_ramp(s, 5, SMALL);
    device = *real;
    device.properties.nvidia = 90;
    context_of(s)->driver.device = &device;
    clt_while_waiting(s, give_up, &watcher);
    clt_wait(s);
    assert_given_up(s);
    open_gate(watcher.gate);
    clt_wait(s);
    context_of(s)->driver.device = real;
    read_all(s, x);
    ASSERT_OK(s);
    ck_assert(is_ramp(out, SMALL, 5, 1));
}
