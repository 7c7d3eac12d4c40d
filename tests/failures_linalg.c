/* Every failure in turn, in linear algebra: several outputs, reports, long routines and LAPACK. */
#include "trial.h"

#define SETTINGS "cache_dir=", "compile=never"

/* Element (i, j) is min(i, j) + 1, so its Cholesky factor is a triangle of ones. */
static clt_tensor *staircase(clt_scope *s, int64_t n)
{
    static float elements[66 * 66];
    for (int64_t i = 0; i < n * n; i++)
        elements[i] = (float)(1 + (i / n < i % n ? i / n : i % n));
    clt_tensor *x;
    STEP(s, x = clt_from_host(s, CLT_F32, CLT_DIMS(n, n), elements));
    return x;
}

WORKLOAD(siblings_are_stored_together_or_not_at_all, SETTINGS)
{
    clt_tensor *a, *q, *r;
    STEP(s, a = clt_from_host(s, CLT_F32, CLT_DIMS(2, 2), (float[]){0, 3, 2, 0}));
    STEP(s, clt_qr(s, a, false, &q, &r));
    EXPECT(s, r, i == 0 ? -2 : i == 3 ? -3 : 0);
    EXPECT(s, q, i == 1 || i == 2 ? -1 : 0);
}

WORKLOAD(a_singular_matrix_stays_reported_and_a_regular_one_does_not_become_so, SETTINGS)
{
    clt_tensor *a = staircase(s, 2), *zeros, *good, *bad;
    STEP(s, zeros = clt_from_host(s, CLT_F32, CLT_DIMS(2, 2), (float[4]){0}));
    STEP(s, clt_eval(s, bad = clt_solve(s, zeros, a)));
    STEP(s, clt_eval(s, good = clt_solve(s, a, a)));
    EXPECT(s, good, i % 3 == 0);
    clt_status status;
    LOOK(s, {
        status = clt_to_host(s, bad);
        if (status == CLT_LINALG_ERROR)
            clt_clear_error(s);
    });
    REQUIRE(status != CLT_OK);
}

WORKLOAD(a_blocked_factorization_starts_again, SETTINGS, "schedule=gpu")
{
    clt_tensor *a = staircase(s, 66), *factor;
    STEP(s, factor = clt_cholesky(s, a, true));
    EXPECT(s, factor, i / 66 <= i % 66);
}

/* The library's own start is not ours to fail. */
TEST(lapack_is_loaded)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    ASSERT_VALUES(s, clt_eigvals(s, clt_ones(s, CLT_F32, CLT_DIMS(1, 1))), 1, 0);
    close_scope(s);
}

WORKLOAD(lapack_gets_its_work_arrays_or_the_call_fails, SETTINGS)
{
    clt_tensor *a, *values;
    STEP(s, a = clt_from_host(s, CLT_C64, CLT_DIMS(2, 2), (float[]){3, 0, 1, 0, 0, 0, 4, 0}));
    STEP(s, values = clt_eigvals(s, a));
    EXPECT(s, clt_real(s, values), 3 + i);
}
