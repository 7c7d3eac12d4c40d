/* Failures in turn, around attention. */
#include "trial.h"

__attribute__((constructor)) static void take_a_sample(void)
{
    trial_stride = 5;
}

/* Long enough to be split. Only the first key is left, so each result is its value. */
#define KEYS 2048

WORKLOAD(attention_with_split_keys, "cache_dir=", "compile=never", "small_work=host")
{
    clt_tensor *q = RAMP(s, CLT_DIMS(1, 4)), *k = RAMP(s, CLT_DIMS(KEYS, 4)), *length, *logsumexp;
    STEP(s, length = clt_from_host(s, CLT_I64, CLT_NO_DIMS, &(int64_t){1}));
    EXPECT(
        s,
        clt_attention_with_logsumexp(s, q, k, k, &(clt_attention_options){.key_length = length}, &logsumexp),
        ramp(i));
}

/* The only key has all the weight of each of 12 queries. */
WORKLOAD(the_gradient_of_attention, "cache_dir=", "compile=never", "small_work=host")
{
    clt_tensor *operands[] = {NULL, RAMP(s, CLT_DIMS(1, 4)), RAMP(s, CLT_DIMS(1, 4))}, *gradients[3];
    STEP(s, operands[0] = clt_zeros(s, CLT_F32, CLT_DIMS(12, 4)));
    STEP(s, {
        clt_tape *tape = clt_begin_tape(s, 3, operands);
        clt_tensor *result = clt_attention(s, operands[0], operands[1], operands[2], NULL);
        clt_gradients(s, tape, result, clt_float(s, 1), gradients);
    });
    EXPECT(s, gradients[2], 12);
}
