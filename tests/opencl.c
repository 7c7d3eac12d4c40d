/* <cltensor/opencl.h>: the caller's queues, buffers and events. */
#include "queues.h"

#include <clblast_c.h>

#define COUNT 100

static cl_mem buffer_of(cl_context context, cl_mem_flags flags, int64_t count)
{
    int32_t *data = malloc((size_t)count * sizeof *data);
    for (int64_t i = 0; i < count; i++)
        data[i] = (int32_t)i;
    cl_int status;
    cl_mem memory =
        clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, (size_t)count * sizeof *data, data, &status);
    ASSERT_CL(status);
    free(data);
    return memory;
}

static clt_tensor *wrap(clt_scope *s, cl_mem memory, int64_t count, clt_access access)
{
    return clt_cl_wrap(s, CLT_I32, CLT_DIMS(count), CLT_NO_DIMS, memory, 0, access, NULL, NULL);
}

static void fetch(cl_command_queue queue, cl_mem memory, int32_t *out, int64_t count)
{
    ASSERT_CL(
        clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, (size_t)count * sizeof *out, out, 0, NULL, NULL));
}

static void overwrite(cl_command_queue queue, cl_mem memory, int32_t value, int64_t count, cl_event *event)
{
    ASSERT_CL(clEnqueueFillBuffer(queue, memory, &value, sizeof value, 0, (size_t)count * sizeof value, 0,
                                  NULL, event));
}

static void assert_ramp(clt_scope *s, clt_tensor *x, int first, int step)
{
    int64_t count = clt_size_of(x);
    int32_t *out = malloc((size_t)count * sizeof *out);
    clt_read(s, x, out, (size_t)count * sizeof *out);
    ASSERT_OK(s);
    ck_assert(is_ramp(out, count, first, step));
    free(out);
}

/* ---- Opening */

static cl_command_queue new_queue(cl_device_id *devices, cl_uint count,
                                  cl_command_queue_properties properties)
{
    cl_int status;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    ASSERT_CL(status);
    cl_command_queue queue = clCreateCommandQueue(context, devices[count - 1], properties, &status);
    ASSERT_CL(status);
    return queue;
}

/* And its context. */
static void release_queue(cl_command_queue queue)
{
    cl_context context;
    ASSERT_CL(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

TEST_SCOPE(a_scope_works_in_the_order_of_the_callers_queue)
{
    cl_device_id device = clt_cl_device(s);
    cl_command_queue queue = new_queue(&device, 1, 0);
    clt_scope *own = clt_cl_open((const char *[]){"device=no such thing", NULL}, queue);
    ASSERT_OK(own);
    release_queue(queue);
    ck_assert(clt_cl_queue(own) == queue && clt_cl_device(own) == device);
    ck_assert(clt_cl_context(own) != clt_cl_context(s) && clt_device_of(own) == clt_device_of(s));

    int32_t out[COUNT];
    cl_mem memory = buffer_of(clt_cl_context(own), 0, COUNT);
    clt_tensor *x = wrap(own, memory, COUNT, CLT_READ_WRITE);
    overwrite(queue, memory, 4, COUNT, NULL);
    clt_assign(own, x, clt_add(own, x, x));
    ck_assert(clt_cl_export(own, x, CLT_READ, NULL) == memory);
    fetch(queue, memory, out, COUNT);
    ck_assert(is_ramp(out, COUNT, 8, 0));

    wrap(s, memory, COUNT, CLT_READ);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "another cl_context");
    cl_event event = clt_cl_event(own, NULL);
    clt_cl_wait_for(s, 1, &event);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "another cl_context");
    clReleaseEvent(event);
    clReleaseMemObject(memory);

    /* The caller's queue is not passed on to a later stream. */
    clt_scope *stream = clt_stream(own);
    close_scope(own);
    clt_scope *later = clt_stream(stream);
    ck_assert(clt_cl_queue(later) != queue);
    close_scope(later);
    close_scope(stream);
}

TEST_SCOPE(events_tie_a_scope_to_an_out_of_order_queue)
{
    cl_command_queue queue = clCreateCommandQueue(clt_cl_context(s), clt_cl_device(s),
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    SKIP_UNLESS(queue, "the device has no out-of-order queues");
    clt_scope *own = clt_cl_open(NULL, queue);
    ck_assert(clt_cl_queue(own) != queue && clt_cl_context(own) == clt_cl_context(s));
    cl_mem memory = buffer_of(clt_cl_context(own), 0, COUNT);
    cl_event gate = clCreateUserEvent(clt_cl_context(own), NULL), filled;
    ASSERT_CL(
        clEnqueueFillBuffer(queue, memory, &(int32_t){3}, 4, 0, COUNT * sizeof(int32_t), 1, &gate, &filled));
    clFlush(queue);

    clt_cl_wait_for(own, 1, &filled);
    clt_tensor *x = wrap(own, memory, COUNT, CLT_READ), *y = clt_add(own, x, x);
    cl_mem result = clt_cl_export(own, y, CLT_READ, NULL);
    cl_event computed = clt_cl_event(own, y);
    open_gate(gate);
    int32_t out[COUNT];
    ASSERT_CL(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof out, out, 1, &computed, NULL));
    ck_assert(is_ramp(out, COUNT, 6, 0));
    clReleaseEvent(filled);
    clReleaseEvent(computed);
    clReleaseMemObject(memory);
    close_scope(own);
    clReleaseCommandQueue(queue);
}

TEST(the_trial_of_clblast_waits_for_no_event_of_the_callers)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "matmul=clblast");
    cl_event gate = close_gate(s);
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(2, 2), 1), *product = clt_matmul(s, x, x);
    clt_eval(s, product);
    open_gate(gate);
    ASSERT_VALUES(s, product, 7, 10, 15, 22);
    close_scope(s);
}

TEST_SCOPE(the_second_device_of_a_context_computes_and_fills_the_disk_cache)
{
    if (!has_binaries())
        return;
    cl_device_id parts[2];
    const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                   CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    SKIP_UNLESS(clCreateSubDevices(clt_cl_device(s), halves, 2, parts, NULL) == CL_SUCCESS,
                "the device cannot be split in two");
    cl_command_queue queue = new_queue(parts, 2, 0);
    char cache[5000];
    snprintf(cache, sizeof cache, "cache_dir=%s", scratch_path("cache").text);
    for (int run = 0; run < 2; run++) {
        clt_scope *own = clt_cl_open((const char *[]){cache, NULL}, queue);
        assert_ramp(own, stored_ramp(own, 3, COUNT), 3, 1);
        ck_assert(clt_cl_device(own) == parts[1] && clt_device_of(own) == clt_device_of(s));
        ck_assert_uint_eq(clt_counter(own, CLT_DISK_HITS), run);
        close_scope(own);
    }
    release_queue(queue);
    clReleaseDevice(parts[0]);
    clReleaseDevice(parts[1]);
}

TEST_SCOPE(opening_without_a_fit_queue_is_the_scopes_error)
{
    char trace[5000];
    snprintf(trace, sizeof trace, "trace=%s", scratch_path("trace.json").text);
    clt_scope *failed[] = {clt_cl_open(NULL, NULL),
                           clt_cl_open((const char *[]){trace, NULL}, clt_cl_queue(s))};
    ck_assert_str_eq(clt_error_message(failed[0]), "clt_cl_open: the queue is NULL");
    ck_assert_str_eq(clt_error_message(failed[1]),
                     "clt_cl_open: a trace needs a queue with CL_QUEUE_PROFILING_ENABLE");
    for (int i = 0; i < COUNT_OF(failed); i++) {
        ck_assert(!clt_cl_queue(failed[i]) && !clt_cl_context(failed[i]) && !clt_cl_device(failed[i]));
        ck_assert_ptr_null(clt_cl_event(failed[i], NULL));
        clt_close(failed[i]);
    }
}

/* ---- Wrapping */

TEST_SCOPE(writes_land_at_the_offset_and_strides_and_nowhere_else)
{
    cl_mem memory = buffer_of(clt_cl_context(s), 0, 10);
    clt_tensor *x =
        clt_cl_wrap(s, CLT_I32, CLT_DIMS(2, 2), CLT_DIMS(-4, 2), memory, 5, CLT_READ_WRITE, NULL, NULL);
    clt_tensor *before = clt_copy(s, x);
    ASSERT_VALUES(s, x, 5, 7, 1, 3);
    clt_assign(s, x, clt_negative(s, x));
    clt_sync(s, x);
    ASSERT_VALUES(s, wrap(s, memory, 10, CLT_READ), 0, -1, 2, -3, 4, -5, 6, -7, 8, 9);
    ASSERT_VALUES(s, before, 5, 7, 1, 3);
    int64_t offset;
    ck_assert(clt_cl_export(s, x, CLT_READ, &offset) == memory && offset == 5);
    clReleaseMemObject(memory);
}

TEST_LOOP(after_a_handover_the_callers_writes_reach_only_later_operations, 4)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    cl_mem memory = buffer_of(clt_cl_context(s), 0, COUNT);
    clt_tensor *x = wrap(s, memory, COUNT, _i & 1 ? CLT_READ : CLT_READ_WRITE), *pending = clt_add(s, x, x);
    clReleaseMemObject(memory);
    clt_to_host(s, x);
    if (_i & 2)
        clt_sync(s, x);
    else
        clt_cl_export(s, x, CLT_READ_WRITE, NULL);
    overwrite(clt_cl_queue(s), memory, 9, COUNT, NULL);
    assert_ramp(s, x, 9, 0);
    assert_ramp(s, pending, 0, 2);
    close_scope(s);
}

TEST_SCOPE(syncing_a_mapped_buffer_uploads_nothing_over_it)
{
    cl_mem memory = buffer_of(clt_cl_context(s), 0, COUNT);
    clt_tensor *x = clt_cl_wrap(s, CLT_I32, CLT_DIMS(4), CLT_NO_DIMS, memory, 4, CLT_READ, NULL, NULL);
    clt_map(s, x, CLT_READ);
    clt_sync(s, x);
    clt_unmap(s, x);
    overwrite(clt_cl_queue(s), memory, 99, 1, NULL);
    clt_prefetch(s, x);
    int32_t first;
    fetch(clt_cl_queue(s), memory, &first, 1);
    ck_assert_int_eq(first, 99);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 0);
    clReleaseMemObject(memory);
}

TEST_SCOPE(a_sub_buffer_counts_from_its_own_start_and_has_its_own_end)
{
    cl_mem whole = buffer_of(clt_cl_context(s), 0, 4096);
    cl_int status;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){4096, COUNT * sizeof(int32_t)}, &status);
    ASSERT_CL(status);
    clt_tensor *x = wrap(s, part, COUNT, CLT_READ);
    assert_ramp(s, clt_add(s, x, x), 2048, 2);
    wrap(s, part, COUNT + 1, CLT_READ);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "reach to byte 404 of a buffer of 400");
    clReleaseMemObject(part);
    clReleaseMemObject(whole);
}

TEST_SCHEDULES(vector_kernels_take_a_buffer_over_unaligned_host_memory)
{
    static _Alignas(128) int32_t data[4097];
    for (int i = 0; i < COUNT_OF(data); i++)
        data[i] = i;
    cl_int status;
    cl_mem memory =
        clCreateBuffer(clt_cl_context(s), CL_MEM_USE_HOST_PTR, 4096 * sizeof *data, data + 1, &status);
    ASSERT_CL(status);
    clt_tensor *x = wrap(s, memory, 4096, CLT_READ_WRITE);
    clt_assign(s, x, clt_add(s, x, x));
    assert_ramp(s, x, 2, 2);
    clt_cl_wrap(s, CLT_I64, CLT_DIMS(1), CLT_NO_DIMS, memory, 0, CLT_READ, NULL, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "not aligned as int64 needs");
    clReleaseMemObject(memory);
}

TEST_SCOPE(a_buffers_flags_are_respected)
{
    cl_context context = clt_cl_context(s);
    cl_mem memory[] = {buffer_of(context, CL_MEM_READ_ONLY, COUNT),
                       buffer_of(context, CL_MEM_WRITE_ONLY, COUNT),
                       buffer_of(context, CL_MEM_HOST_NO_ACCESS, COUNT)};
    wrap(s, memory[0], COUNT, CLT_READ_WRITE);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "CL_MEM_READ_ONLY");
    clt_fill(s, wrap(s, memory[0], COUNT, CLT_READ), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the target is read-only");
    wrap(s, memory[1], COUNT, CLT_READ);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "CL_MEM_WRITE_ONLY");

    clt_tensor *hidden = wrap(s, memory[2], COUNT, CLT_READ_WRITE);
    assert_ramp(s, clt_slice(s, hidden, 0, 7, 20, 1), 7, 1);
    ck_assert(is_ramp(clt_map(s, hidden, CLT_READ), COUNT, 0, 1));
    clt_unmap(s, hidden);
    clt_map(s, hidden, CLT_READ_WRITE);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "for reading only");
    for (int i = 0; i < COUNT_OF(memory); i++)
        clReleaseMemObject(memory[i]);
}

TEST_SCOPE(elements_outside_the_buffer_are_refused_and_nothing_is_retained)
{
    cl_mem memory = buffer_of(clt_cl_context(s), 0, 10);
    const struct {
        int64_t stride, offset;
        clt_status status;
    } mistakes[] = {{1, 8, CLT_INDEX_ERROR},         {1, -1, CLT_INDEX_ERROR},
                    {-1, 1, CLT_INDEX_ERROR},        {5, 0, CLT_INDEX_ERROR},
                    {1, INT64_MAX, CLT_INDEX_ERROR}, {1, INT64_MIN, CLT_INDEX_ERROR},
                    {INT64_MAX, 0, CLT_SHAPE_ERROR}};
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        clt_cl_wrap(s, CLT_I32, CLT_DIMS(3), CLT_DIMS(mistakes[i].stride), memory, mistakes[i].offset,
                    CLT_READ, NULL, NULL);
        ASSERT_ERROR(s, mistakes[i].status, "clt_cl_wrap: ");
    }
    wrap(s, NULL, 3, CLT_READ);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_to_host(s, wrap(s, memory, 0, CLT_READ));
    clt_clear(s);
    cl_uint references;
    ASSERT_CL(clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof references, &references, NULL));
    ck_assert_uint_eq(references, 1);
    ck_assert_uint_eq(clt_counter(s, CLT_DEVICE_BYTES) + clt_counter(s, CLT_POOL_BYTES), 0);
    clReleaseMemObject(memory);
}

static void count_release(void *count)
{
    ++*(int *)count;
}

TEST_SCOPE(a_buffer_is_given_back_once_after_its_last_use)
{
    int releases = 0;
    cl_mem memory = buffer_of(clt_cl_context(s), 0, COUNT);
    clt_tensor *x =
        clt_cl_wrap(s, CLT_I32, CLT_DIMS(COUNT), CLT_NO_DIMS, memory, 0, CLT_READ, count_release, &releases);
    clt_tensor *y = clt_add(s, x, x);
    clt_clear_except(s, 1, &y);
    ck_assert_int_eq(releases, 0);
    assert_ramp(s, y, 0, 2);
    ck_assert_int_eq(releases, 1);
    clReleaseMemObject(memory);
}

/* ---- Exporting */

TEST_SCOPE(clblast_works_on_a_row_and_a_column_of_our_tensors)
{
    if (!device_has(s, CLT_DEVICE_LARGEST_GROUP, USUAL_GROUP, "CLBlast"))
        return;
    clt_tensor *a = counting(s, CLT_F32, CLT_DIMS(3, 3), 0), *b = clt_ones(s, CLT_F32, CLT_DIMS(3, 2));
    clt_tensor *row = clt_select(s, a, 0, 1), *column = clt_select(s, b, 1, 1), *before = clt_copy(s, b);
    int64_t x_offset, y_offset;
    cl_mem x = clt_cl_export(s, row, CLT_READ, &x_offset),
           y = clt_cl_export(s, column, CLT_READ_WRITE, &y_offset);
    cl_command_queue queue = clt_cl_queue(s);
    ASSERT_CL(CLBlastSaxpy(3, 10, x, (size_t)x_offset, (size_t)clt_strides_of(row).at[0], y, (size_t)y_offset,
                           (size_t)clt_strides_of(column).at[0], &queue, NULL));
    ASSERT_VALUES(s, b, 1, 31, 1, 41, 1, 51);
    ASSERT_VALUES(s, before, 1, 1, 1, 1, 1, 1);
    CLBlastClearCache();
}

/* Large enough to live in host memory where the device shares that. */
TEST_LOOP(an_exported_buffer_is_never_swapped_evicted_or_pooled, 2)
{
    enum {
        LARGE = 1 << 16
    };
    static int32_t out[LARGE];
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=1M");
    if (_i)
        with_own_memory(s);
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(LARGE), 0);
    cl_mem memory = clt_cl_export(s, x, CLT_READ, NULL);
    clt_assign(s, x, clt_add(s, x, x));
    int32_t *mapped = clt_map(s, x, CLT_READ_WRITE);
    mapped[0] = -5;
    clt_unmap(s, x);
    for (int i = 0; i < 8; i++)
        stored_ramp(s, i, LARGE);
    ck_assert(clt_cl_export(s, x, CLT_READ, NULL) == memory);

    clRetainMemObject(memory);
    clt_clear(s);
    for (int i = 0; i < 8; i++)
        stored_ramp(s, i, LARGE);
    fetch(clt_cl_queue(s), memory, out, LARGE);
    ck_assert(out[0] == -5 && is_ramp(out + 1, LARGE - 1, 2, 2));
    close_scope(s);
    clReleaseMemObject(memory);
}

TEST_LOOP(the_callers_kernel_can_write_to_wrapped_host_memory, 2)
{
    static int32_t data[1 << 16];
    int64_t count = _i ? COUNT_OF(data) : COUNT;
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *x = clt_wrap_host(s, CLT_I32, CLT_DIMS(count), CLT_NO_DIMS, data, CLT_READ_WRITE, NULL, NULL);
    cl_mem memory = clt_cl_export(s, x, CLT_READ_WRITE, NULL);
    overwrite(clt_cl_queue(s), memory, 5, count, NULL);
    clt_sync(s, x);
    ck_assert(is_ramp(data, count, 5, 0));
    ck_assert(clt_cl_export(s, x, CLT_READ_WRITE, NULL) == memory);
    overwrite(clt_cl_queue(s), memory, 6, count, NULL);
    close_scope(s);
    ck_assert(is_ramp(data, count, 6, 0));
}

TEST_SCOPE(another_stream_waits_for_the_callers_commands)
{
    clt_scope *other = clt_stream(s);
    clt_tensor *x = stored_ramp(s, 0, COUNT);
    assert_ramp(other, clt_add(other, x, x), 0, 2);
    cl_mem memory = clt_cl_export(s, x, CLT_READ_WRITE, NULL);
    cl_event gate = clCreateUserEvent(clt_cl_context(s), NULL);
    ASSERT_CL(clEnqueueFillBuffer(clt_cl_queue(s), memory, &(int32_t){3}, 4, 0, COUNT * sizeof(int32_t), 1,
                                  &gate, NULL));
    clt_tensor *y = clt_add(other, x, x);
    clt_eval(other, y);
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    open_gate(gate);
    assert_ramp(other, y, 6, 0);
    close_scope(other);
}

TEST_SCOPE(waiting_covers_the_callers_commands)
{
    cl_mem memory = buffer_of(clt_cl_context(s), 0, 1 << 22);
    cl_event event;
    overwrite(clt_cl_queue(s), memory, 1, 1 << 22, &event);
    clt_wait(s);
    cl_int state;
    ASSERT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    ck_assert_int_eq(state, CL_COMPLETE);
    clReleaseEvent(event);
    clReleaseMemObject(memory);
}

TEST_SCOPE(what_cannot_be_exported_is_refused)
{
    clt_tensor *x = stored_ramp(s, 0, COUNT);
    clt_cl_export(s, clt_flip(s, x, CLT_DIMS(0)), CLT_READ, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "a view with offset 99 and strides (-1,)");
    clt_cl_export(s, clt_int(s, 1), CLT_READ_WRITE, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "read-only");
    ck_assert_ptr_null(clt_cl_export(s, clt_take(s, x, stored_ramp(s, COUNT, 2), 0), CLT_READ, NULL));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "out of range");
    ck_assert_ptr_nonnull(clt_cl_export(s, clt_zeros(s, CLT_I32, CLT_DIMS(0)), CLT_READ_WRITE, NULL));
    clt_cl_wait_for(s, 1, &(cl_event){NULL});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "event 1 is NULL");
    clt_cl_wait_for(s, -1, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the list of -1 events");
    ck_assert_int_eq(clt_cl_wait_for(s, 0, NULL), CLT_OK);
}

TEST_LOOP(a_capture_refuses_what_a_replay_could_not_repeat, 4)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_tensor *x = stored_ramp(s, 0, 1);
    int32_t out;
    clt_begin_capture(s);
    ck_assert(_i == 0   ? !clt_read_async(s, x, &out, sizeof out)
              : _i == 1 ? !clt_cl_export(s, x, CLT_READ, NULL)
              : _i == 2 ? !clt_cl_event(s, x)
                        : clt_cl_wait_for(s, 0, NULL) != CLT_OK);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "capture");
    clt_close(s);
}
