/* Linear algebra on a matrix whose answers are known: element (i, j) is min(i, j) + 1. */
#ifndef CLT_TESTS_STAIRCASE_H
#define CLT_TESTS_STAIRCASE_H

#include "harness.h"

/* A stack of `count` on the host, in f32. Member k is multiplied by (k + 1)^2. */
clt_tensor *staircases(clt_scope *s, int64_t count, int64_t n);

/* Each runs some of the factorizations on such a stack in `dtype`, and asserts their results. */
void check_eliminations(clt_scope *s, clt_dtype dtype, int64_t count, int64_t n);
void check_spectra(clt_scope *s, clt_dtype dtype, int64_t count, int64_t n);

/* QR of `copies` of the matrix, one above the other. */
void check_reflections(clt_scope *s, clt_dtype dtype, int64_t copies, int64_t n);

#endif
