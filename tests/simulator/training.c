/* The kernels of the optimizers and of the norm, just past a vector and a chunk. */
#include "watch.h"

/* AdamW's first step moves each weight by the rate, against the sign of its gradient. */
TEST_TUNED(a_clipped_step_of_adamw_with_masters)
{
    const int64_t sizes[] = {1, pose.gpu ? 2049 : 17};
    clt_tensor *parameters[2], *gradients[2];
    for (int i = 0; i < 2; i++) {
        parameters[i] = matrix_of(s, CLT_BF16, DENSE(1, sizes[i]));
        gradients[i] = clt_full(s, CLT_BF16, CLT_DIMS(1, sizes[i]), clt_int(s, 64));
    }
    clt_optimizer *optimizer =
        clt_adamw(s, 2, parameters,
                  &(clt_adamw_options){.eps = CLT_ZERO, .weight_decay = CLT_ZERO, .max_grad_norm = 100});
    clt_optimizer_step(s, optimizer, 2, gradients, clt_float(s, 100));
    double *expected = room_for(sizes[1]);
    for (int64_t i = 0; i < sizes[1]; i++)
        expected[i] = element_at(DENSE(1, sizes[1]), 0, i) - 100;
    ASSERT_RESULT(s, parameters[1], expected);
    ASSERT_LAUNCHED("update of training/optimizers.cl");
    clt_optimizer_release(optimizer);
}

/* Equal logits give the logarithm of their number. */
TEST_TUNED(long_rows_that_start_unaligned)
{
    const int64_t rows = pose.compute_units + 1, length = 32769;
    clt_tensor *logits = clt_ones(s, CLT_BF16, CLT_DIMS(rows, length));
    ASSERT_CLOSE(s, clt_cross_entropy(s, logits, clt_zeros(s, CLT_I64, CLT_DIMS(rows)), NULL), 1e-6,
                 log((double)length));
    ASSERT_LAUNCHED(pose.gpu ? "measure_rows of training/long_rows.cl" : "exp sum");
}
