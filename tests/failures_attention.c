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
