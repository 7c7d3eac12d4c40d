/* The kernels of sparse products, at the edges of their tiles. */
#include "watch.h"

#include "../sparse_model.h"
#include "routines/sparse.h"

TEST_TUNED(sparse_products)
{
    FOR_SIZES_AROUND(past, 0)
    {
        const struct band *bands = BANDS({1, 0}, {1, SPARSE_TILE + (int)past}, {1, 300}, {70, 2}, {1, 0});
        ASSERT_SPARSE_PRODUCT(s, CLT_F32, bands, 0, DENSE_SHIFTED, 1);
        ASSERT_LAUNCHED(pose.gpu ? "multiply of sparse/vector_gpu.cl" : "multiply of sparse/vector_cpu.cl");
        ASSERT_SPARSE_PRODUCT(s, CLT_F32, bands, 4, DENSE_ROWS, 0);
        ASSERT_SPARSE_PRODUCT(s, CLT_F32, BANDS({3, 5}, {1, 0}), 3, DENSE_ROWS, 1);
        ASSERT_LAUNCHED(pose.gpu ? "multiply of sparse/matrix_gpu.cl" : "multiply of sparse/matrix_cpu.cl");
    }
}
