/* Scans, sorts and selections of more than 2^31 elements. Only a large GPU runs them. */
#include "harness.h"

#include <string.h>

#define SIZE (((int64_t)1 << 31) + (1 << 20))

static bool is_large_gpu(clt_scope *s)
{
    const clt_device *device = clt_device_of(s);
    bool large = strcmp(clt_device_text(device, CLT_DEVICE_KIND), "gpu") == 0 &&
                 clt_device_number(device, CLT_DEVICE_LARGEST_BUFFER) >= 8 * SIZE;
    if (!large)
        skip("it needs a GPU with buffers of 17 GiB");
    return large;
}

/* Whether each position is a multiple of `period`. */
static clt_tensor *multiples(clt_scope *s, int64_t period)
{
    clt_tensor *positions = clt_arange_int(s, CLT_I64, 0, SIZE, 1);
    return clt_equal(s, clt_remainder(s, positions, clt_int(s, period)), clt_int(s, 0));
}

static void assert_equal(clt_scope *s, clt_tensor *actual, clt_tensor *expected)
{
    ASSERT_VALUES(s, clt_count_nonzero(s, clt_not_equal(s, actual, expected), CLT_ALL_AXES, false), 0);
}

TEST_SCOPE(a_huge_vector_is_summed)
{
    if (is_large_gpu(s))
        assert_equal(s, clt_cumulative_sum(s, multiples(s, 1), 0, false),
                     clt_arange_int(s, CLT_I64, 1, SIZE + 1, 1));
}

TEST_SCOPE(a_huge_mask_is_compacted)
{
    if (is_large_gpu(s))
        assert_equal(s, clt_flatnonzero(s, multiples(s, 1000)), clt_arange_int(s, CLT_I64, 0, SIZE, 1000));
}

TEST_SCOPE(a_huge_matrix_is_sorted)
{
    if (!is_large_gpu(s))
        return;
    for (int64_t length = 16; length <= 1 << 20; length *= 256) {
        clt_tensor *x = clt_reshape(s, multiples(s, 2), CLT_DIMS(-1, length));
        clt_tensor *columns = clt_arange_int(s, CLT_I64, 0, length, 1);
        assert_equal(s, clt_sort(s, x, 1, false), clt_greater_equal(s, columns, clt_int(s, length / 2)));
        clt_clear(s);
    }
}
