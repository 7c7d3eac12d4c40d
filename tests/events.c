/* Reads in the background, and their events. Only the main thread asserts. */
#include "queues.h"

#include <semaphore.h>
#include <string.h>

#define COUNT 100

TEST_SCOPE(a_read_returns_before_its_kernel_runs)
{
    int32_t out[COUNT] = {0};
    clt_tensor *x = stored_ramp(s, 0, COUNT);
    cl_event gate = close_gate(s);
    clt_event *event = clt_read_async(s, clt_add(s, x, x), out, sizeof out);
    ck_assert(!clt_event_done(event));
    open_gate(gate);
    ck_assert_int_eq(clt_event_wait(s, event), CLT_OK);
    ck_assert(clt_event_done(event) && is_ramp(out, COUNT, 0, 2));
    ck_assert_int_eq(clt_event_wait(s, event), CLT_OK);
    clt_event_release(event);
}

/* The indices are on the device, so only the kernel can check them. */
static clt_tensor *picked(clt_scope *s, clt_tensor *x, int64_t first)
{
    clt_tensor *y = clt_take(s, x, stored_ramp(s, first, 2), 0);
    clt_eval(s, y);
    return y;
}

TEST_SCOPE(a_read_does_not_wait_for_later_work)
{
    int32_t out[2];
    clt_tensor *x = stored_ramp(s, 10, COUNT), *y = picked(s, x, 5);
    cl_event first = close_gate(s);
    clt_event *event = clt_read_async(s, y, out, sizeof out);
    cl_event second = close_gate(s);
    picked(s, x, 7);
    clt_eval(s, clt_add(s, y, y));
    open_gate(first);
    ck_assert_int_eq(clt_event_wait(s, event), CLT_OK);
    open_gate(second);
    ck_assert(is_ramp(out, 2, 15, 1));
    clt_event_release(event);
}

TEST_SCOPE(a_stream_that_is_held_up_does_not_delay_the_reads_of_another)
{
    int32_t late[COUNT], early[COUNT];
    clt_scope *other = clt_stream(s);
    clt_tensor *x = stored_ramp(s, 0, COUNT), *y = stored_ramp(other, 5, COUNT);
    cl_event gate = close_gate(s);
    clt_event_release(clt_read_async(s, clt_add(s, x, x), late, sizeof late));
    clt_event_release(clt_read_async(other, y, early, sizeof early));
    close_scope(other);
    ck_assert(is_ramp(early, COUNT, 5, 1));
    open_gate(gate);
    clt_wait(s);
    ck_assert(is_ramp(late, COUNT, 0, 2));
}

TEST_LOOP(a_read_sees_the_tensor_as_it_was_at_the_call, 4)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    if (_i & 1)
        with_own_memory(s);
    int64_t count = _i & 2 ? 11 << 20 : COUNT;
    int32_t *out = malloc((size_t)count * sizeof *out);
    for (int round = 0; round < 4; round++) {
        clt_tensor *x = stored_ramp(s, round, count);
        clt_event *event = clt_read_async(s, x, out, (size_t)count * sizeof *out);
        /* Later each round, so that some write overtakes a transfer that is under way. */
        nanosleep(&(struct timespec){0, round * 4000000L}, NULL);
        clt_fill(s, clt_slice(s, x, 0, -7, CLT_NONE, 1), -1);
        clt_clear(s);
        clt_event_wait(s, event);
        clt_event_release(event);
        ck_assert(is_ramp(out, count, round, 1));
    }
    free(out);
    close_scope(s);
}

TEST_SCOPE(every_kind_of_tensor_can_be_read)
{
    int32_t strided[COUNT / 2], on_host[COUNT], constant[3];
    clt_tensor *sources[] = {clt_slice(s, stored_ramp(s, 0, COUNT), 0, CLT_NONE, CLT_NONE, -2),
                             clt_flip(s, counting(s, CLT_I32, CLT_DIMS(COUNT), 0), CLT_DIMS(0)),
                             clt_full(s, CLT_I32, CLT_DIMS(3), clt_int(s, 7))};
    clt_event *events[] = {clt_read_async(s, sources[0], strided, sizeof strided),
                           clt_read_async(s, sources[1], on_host, sizeof on_host),
                           clt_read_async(s, sources[2], constant, sizeof constant),
                           clt_read_async(s, clt_zeros(s, CLT_I32, CLT_DIMS(0, 3)), NULL, 0)};
    clt_event_wait(s, events[3]);
    for (int i = 0; i < COUNT_OF(events); i++) {
        ck_assert(events[i] && clt_event_done(events[i]));
        clt_event_release(events[i]);
    }
    ck_assert(is_ramp(strided, COUNT / 2, COUNT - 1, -2));
    ck_assert(is_ramp(on_host, COUNT, COUNT - 1, -1));
    ck_assert(is_ramp(constant, 3, 7, 0));
}

struct outcome {
    int calls;
    clt_status status;
    char message[200];
    pthread_t thread;
};

static void note_outcome(void *user, clt_status status, const char *message)
{
    struct outcome *outcome = user;
    outcome->calls++;
    outcome->status = status;
    outcome->thread = pthread_self();
    snprintf(outcome->message, sizeof outcome->message, "%s", message);
}

TEST_SCOPE(a_bad_index_fails_only_its_own_event)
{
    int32_t bad[2] = {1, 1}, good[2];
    struct outcome outcome = {0};
    clt_tensor *x = stored_ramp(s, 0, COUNT);
    clt_event *failing = clt_read_async(s, picked(s, x, COUNT - 1), bad, sizeof bad);
    clt_event *sound = clt_read_async(s, picked(s, x, 3), good, sizeof good);
    clt_event_notify(s, failing, note_outcome, &outcome);
    ck_assert_int_eq(clt_wait(s), CLT_OK);
    ck_assert_int_eq(outcome.status, CLT_INDEX_ERROR);
    ck_assert_str_eq(outcome.message, "clt_read_async: index 100 is out of range for an axis of size 100");
    ck_assert(is_ramp(bad, 2, 0, 0) && is_ramp(good, 2, 3, 1));
    ck_assert_int_eq(clt_event_wait(s, sound), CLT_OK);
    ck_assert_int_eq(clt_event_wait(s, failing), CLT_INDEX_ERROR);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, outcome.message);
    clt_event_release(failing);
    clt_event_release(sound);
}

TEST_SCOPE(a_fault_that_is_already_known_fails_the_event_too)
{
    int32_t out[2];
    clt_tensor *y = picked(s, stored_ramp(s, 0, COUNT), COUNT);
    clt_to_host(s, y);
    clt_clear_error(s);
    clt_event *event = clt_read_async(s, y, out, sizeof out);
    ASSERT_OK(s);
    clt_event_wait(s, event);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "out of range");
    clt_event_release(event);
}

TEST_SCOPE(a_callback_runs_once_on_the_reading_thread_or_at_once_if_late)
{
    int32_t out[COUNT];
    struct outcome first = {0}, second = {0}, late = {0};
    cl_event gate = close_gate(s);
    clt_event *event = clt_read_async(s, stored_ramp(s, 0, COUNT), out, sizeof out);
    clt_event_notify(s, event, note_outcome, &first);
    clt_event_notify(s, event, note_outcome, &second);
    ck_assert_int_eq(first.calls, 0);
    open_gate(gate);
    clt_wait(s);
    ck_assert(first.calls == 1 && second.calls == 1 && first.status == CLT_OK && !first.message[0]);
    ck_assert(!pthread_equal(first.thread, pthread_self()));
    clt_event_notify(s, event, note_outcome, &late);
    ck_assert(late.calls == 1 && pthread_equal(late.thread, pthread_self()));
    clt_event_release(event);
}

struct errand {
    clt_scope *s;
    clt_event *own, *later;
    clt_status statuses[3];
    double item;
    atomic_bool finished;
};

static void use_library(void *user, clt_status status UNUSED, const char *message UNUSED)
{
    struct errand *errand = user;
    errand->item = clt_item(errand->s, stored_ramp(errand->s, 42, 1));
    errand->statuses[0] = clt_wait(errand->s);
    errand->statuses[1] = clt_event_wait(errand->s, errand->own);
    errand->statuses[2] = clt_event_wait(errand->s, errand->later);
    clt_close(errand->s);
    errand->finished = true;
}

/* The callback closes the last scope of its stream, and the read behind it still happens. */
TEST_SCOPE(a_callback_may_use_and_close_its_stream_but_not_wait_for_a_later_read)
{
    int32_t first[COUNT], second[COUNT];
    struct errand errand = {.s = clt_stream(s)};
    cl_event gate = close_gate(errand.s);
    clt_tensor *x = stored_ramp(errand.s, 0, COUNT);
    errand.own = clt_read_async(errand.s, x, first, sizeof first);
    errand.later = clt_read_async(errand.s, x, second, sizeof second);
    clt_event_notify(s, errand.own, use_library, &errand);
    open_gate(gate);
    clt_event_wait(s, errand.later);
    ck_assert(errand.finished && errand.item == 42 && is_ramp(second, COUNT, 0, 1));
    ck_assert(errand.statuses[0] == CLT_OK && errand.statuses[1] == CLT_OK);
    ck_assert_int_eq(errand.statuses[2], CLT_VALUE_ERROR);
    clt_event_release(errand.own);
    clt_event_release(errand.later);
}

/* Streams in a ring, each of whose callbacks waits for the next stream once all of them have begun. */
struct ring_link {
    pthread_barrier_t *begun;
    clt_scope *next_stream;
    clt_event *first, *later, *next_later;
    int32_t out[2][COUNT];
    bool by_event;
    clt_status status;
};

static void wait_for_the_next(void *user, clt_status status UNUSED, const char *message UNUSED)
{
    struct ring_link *link = user;
    pthread_barrier_wait(link->begun);
    link->status =
        link->by_event ? clt_event_wait(link->next_stream, link->next_later) : clt_wait(link->next_stream);
}

TEST_LOOP(callbacks_that_wait_for_each_others_streams_all_return, 4)
{
    int count = 2 + _i / 2, refused = 0;
    bool by_event = _i % 2;
    clt_scope *s = open_scope(MODE_DEFAULT, NULL), *streams[3];
    struct ring_link links[3];
    pthread_barrier_t begun;
    pthread_barrier_init(&begun, NULL, (unsigned)count);
    cl_event gate = close_gate(s);
    clt_tensor *x = stored_ramp(s, 0, COUNT);
    for (int i = 0; i < count; i++) {
        streams[i] = clt_stream(s);
        links[i] = (struct ring_link){.begun = &begun, .by_event = by_event};
        links[i].first = clt_read_async(streams[i], x, links[i].out[0], sizeof links[i].out[0]);
        links[i].later = clt_read_async(streams[i], x, links[i].out[1], sizeof links[i].out[1]);
    }
    for (int i = 0; i < count; i++) {
        links[i].next_stream = clt_branch(streams[(i + 1) % count]);
        links[i].next_later = links[(i + 1) % count].later;
        clt_event_notify(s, links[i].first, wait_for_the_next, &links[i]);
    }
    open_gate(gate);
    for (int i = 0; i < count; i++)
        clt_wait(streams[i]);
    for (int i = 0; i < count; i++) {
        ck_assert(is_ramp(links[i].out[1], COUNT, 0, 1));
        refused += links[i].status == CLT_VALUE_ERROR;
        clt_event_release(links[i].first);
        clt_event_release(links[i].later);
        clt_close(links[i].next_stream);
        close_scope(streams[i]);
    }
    /* Only the wait that would have closed the ring gives way. */
    ck_assert_int_eq(refused, by_event);
    pthread_barrier_destroy(&begun);
    close_scope(s);
}

struct farewell {
    clt_scope *s;
    pthread_key_t key;
    sem_t thread_ended;
};

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void close_and_report_the_end(void *user, clt_status status UNUSED, const char *message UNUSED)
{
    struct farewell *farewell = user;
    pthread_setspecific(farewell->key, &farewell->thread_ended);
    clt_close(farewell->s);
}

TEST_SCOPE(a_callback_may_close_the_last_scope_and_then_its_thread_ends)
{
    int32_t out[COUNT];
    struct farewell farewell = {.s = open_scope(mode, NULL)};
    pthread_key_create(&farewell.key, post);
    sem_init(&farewell.thread_ended, 0, 0);
    cl_event gate = close_gate(farewell.s);
    clt_event *event = clt_read_async(farewell.s, stored_ramp(farewell.s, 0, COUNT), out, sizeof out);
    clt_event_notify(s, event, close_and_report_the_end, &farewell);
    open_gate(gate);
    sem_wait(&farewell.thread_ended);
    ck_assert(clt_event_done(event) && is_ramp(out, COUNT, 0, 1));
    clt_event_release(event);
    pthread_key_delete(farewell.key);
    sem_destroy(&farewell.thread_ended);
}

TEST_SCOPE(closing_a_scope_ends_its_reads_and_events_outlive_the_context)
{
    int32_t out[50][COUNT];
    clt_scope *own = open_scope(mode, NULL), *branch = clt_branch(own);
    clt_event *event = NULL;
    for (int i = 0; i < COUNT_OF(out); i++) {
        clt_event_release(event);
        event = clt_read_async(branch, stored_ramp(branch, i, COUNT), out[i], sizeof out[i]);
    }
    close_scope(branch);
    for (int i = 0; i < COUNT_OF(out); i++)
        ck_assert(is_ramp(out[i], COUNT, i, 1));
    ck_assert_uint_eq(clt_counter(own, CLT_DEVICE_BYTES), 0);
    close_scope(own);
    ck_assert_int_eq(clt_event_wait(s, event), CLT_OK);
    clt_event_release(event);
}

TEST_SCOPE(a_scope_with_an_error_still_waits)
{
    int32_t out[COUNT];
    clt_event *event = clt_read_async(s, stored_ramp(s, 0, COUNT), out, sizeof out);
    clt_fail(s, CLT_IO_ERROR, "unrelated");
    ck_assert_int_eq(clt_event_wait(s, event), CLT_IO_ERROR);
    ck_assert(clt_event_done(event));
    ASSERT_ERROR(s, CLT_IO_ERROR, "unrelated");
    clt_event_release(event);
}

TEST_SCOPE(bad_arguments_fail_at_the_call)
{
    int32_t out[3] = {1, 1, 1};
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 2);
    ck_assert_ptr_null(clt_read_async(s, x, out, sizeof out));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "has 8 bytes, not 12");
    ck_assert(is_ramp(out, 3, 0, 0));
    clt_read_async(s, x, NULL, 8);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the output is NULL");
    clt_event_wait(s, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the event is NULL");
    clt_event *event = clt_read_async(s, x, out, 8);
    clt_event_notify(s, event, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the callback is NULL");
    ck_assert_int_eq(clt_event_wait(NULL, event), CLT_VALUE_ERROR);
    ck_assert(clt_event_done(NULL) && !clt_read_async(NULL, x, out, 8));
    clt_event_release(event);
    clt_event_release(NULL);
}
