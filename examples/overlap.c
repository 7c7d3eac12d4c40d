/* A pipeline: while the device works on one batch, the next is uploaded and the last result comes back.
 *
 *     cc overlap.c -o overlap $(pkg-config --cflags --libs cltensor)
 *     CLTENSOR_TRACE=overlap.json ./overlap
 *
 * In the trace, the uploads and the kernels are on rows of their own. */
#include <cltensor.h>
#include <stdio.h>

#define BATCHES 6
#define LENGTH (1 << 22)

static void report(void *total, clt_status status, const char *message)
{
    if (status == CLT_OK)
        printf("%.0f\n", *(float *)total);
    else
        fprintf(stderr, "%s\n", message);
}

int main(void)
{
    clt_scope *s = clt_open(NULL), *uploads = clt_stream(s);
    float *memory[2], totals[BATCHES];
    clt_tensor *inputs[2];
    for (int i = 0; i < 2; i++) {
        memory[i] = clt_allocate_pinned(uploads, LENGTH * sizeof(float));
        inputs[i] = clt_wrap_host(uploads, CLT_F32, CLT_DIMS(LENGTH), CLT_NO_DIMS, memory[i], CLT_READ,
                                  clt_free_pinned, memory[i]);
    }

    /* clt_sync waits for the batch before last, which had the same memory. */
    for (int batch = 0; batch < BATCHES && clt_sync(uploads, inputs[batch % 2]) == CLT_OK; batch++) {
        for (int i = 0; i < LENGTH; i++)
            memory[batch % 2][i] = (float)batch;
        clt_prefetch(uploads, inputs[batch % 2]);

        clt_tensor *total = clt_sum(s, clt_square(s, inputs[batch % 2]), CLT_ALL_AXES, false);
        clt_event *event = clt_read_async(s, total, &totals[batch], sizeof(float));
        clt_event_notify(s, event, report, &totals[batch]);
        clt_event_release(event);
        clt_clear(s);
    }

    clt_fail(s, clt_error(uploads), clt_error_message(uploads));
    clt_status status = clt_wait(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(uploads);
    clt_close(s);
    return status != CLT_OK;
}
