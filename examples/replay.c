/* Fits a line by gradient descent on batches. One step is captured, and then replayed with a new batch and a
 * new learning rate each time. */
#include <cltensor.h>
#include <stdio.h>

enum {
    POINTS = 1024,
    BATCH = 64,
    STEPS = 400
};

static void descend(clt_scope *s, clt_tensor *line, clt_tensor *x, clt_tensor *y, clt_tensor *rate)
{
    clt_tensor *error = clt_subtract(s, clt_matmul(s, x, line), y);
    clt_tensor *gradient = clt_divide(s, clt_matmul(s, error, x), clt_int(s, BATCH));
    clt_assign(s, line, clt_subtract(s, line, clt_multiply(s, rate, gradient)));
}

int main(void)
{
    clt_scope *s = clt_open(NULL);
    clt_tensor *x = clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(POINTS, 2), 0, 1);
    clt_tensor *y = clt_matmul(s, x, clt_from_host(s, CLT_F32, CLT_DIMS(2), (float[]){3, -2}));

    /* What changes from step to step is a tensor. */
    clt_tensor *line = clt_zeros(s, CLT_F32, CLT_DIMS(2));
    clt_tensor *first = clt_zeros(s, CLT_I32, CLT_NO_DIMS);
    clt_tensor *rate = clt_zeros(s, CLT_F32, CLT_NO_DIMS);

    clt_scope *step = clt_nest(s);
    clt_begin_capture(step);
    descend(step, line, clt_index(step, x, CLT_SUBSCRIPTS(CLT_WINDOW(first, BATCH))),
            clt_index(step, y, CLT_SUBSCRIPTS(CLT_WINDOW(first, BATCH))), rate);
    clt_graph *graph = clt_end_capture(step, 0, NULL);
    clt_close(step);

    for (int i = 0; i < STEPS; i++) {
        clt_write(s, first, &(int32_t){i * BATCH % POINTS}, sizeof(int32_t));
        clt_write(s, rate, &(float){10.0F / (float)(50 + i)}, sizeof(float));
        clt_replay(s, graph);
    }
    printf("y = %.3f a %+.3f b\n", clt_item(s, clt_select(s, line, 0, 0)),
           clt_item(s, clt_select(s, line, 0, 1)));

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_graph_release(graph);
    clt_close(s);
    return status != CLT_OK;
}
