/* The kernels of linear algebra: for small matrices, and blocked ones just past a panel. */
#include "watch.h"

#include "../staircase.h"
#include "routines/linalg.h"

/* The sizes at which blocks begin would take the simulator many minutes. */
static bool forces_blocks;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clt__is_small) __real_clt__is_small, __wrap_clt__is_small;

bool __wrap_clt__is_small(const struct target *target, enum small_task task, clt_dtype dtype, int64_t rows,
                          int64_t columns, int64_t more)
{
    return !forces_blocks && __real_clt__is_small(target, task, dtype, rows, columns, more);
}
// NOLINTEND(bugprone-reserved-identifier)

TEST_TUNED(small_matrices)
{
    int64_t count = pose.gpu ? 2 : 17;
    check_eliminations(s, CLT_F32, count, 3);
    check_reflections(s, CLT_F32, 2, 3);
    check_spectra(s, CLT_F32, count, 3);
    ASSERT_LAUNCHED("diagonalise");
    if (test_scale() > 1) {
        check_eliminations(s, CLT_C64, 200, 6);
        check_spectra(s, CLT_C64, 9, 6);
    }
}

/* Both schedules have the same blocked kernels, and differ in their products. So the quick form shares them
 * out. */
TEST_TUNED(matrices_in_blocks)
{
    bool is_thorough = test_scale() > 1;
    forces_blocks = true;
    if (pose.gpu || is_thorough) {
        check_eliminations(s, CLT_F32, 1, 33);
        ASSERT_LAUNCHED("swap_rows");
        check_reflections(s, CLT_F32, 129, 2);
    }
    if (!pose.gpu || is_thorough) {
        check_spectra(s, CLT_F32, 1, is_thorough ? 33 : 3);
        ASSERT_LAUNCHED("write_vectors");
    }
    forces_blocks = false;
}
