/* Chooses how to compute a batch of matrix products. */
#include "routines/matmul.h"

bool clt__matmul_suits(const struct settings *settings, clt_dtype dtype, struct matmul_sizes sizes)
{
    (void)settings, (void)dtype, (void)sizes;
    return false;
}

const struct routine clt__matmul_routine = {.name = "matmul", .run = NULL};
