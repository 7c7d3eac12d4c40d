/* The tables of the groups, and of each parameter's workloads. */
#include "groups.h"

#include "../workloads.h"

#define BIT(id) (1u << (id))
#define SUMS (BIT(WORK_SUM) | BIT(WORK_ROW_SUMS) | BIT(WORK_COLUMN_SUMS))
#define GENERATED (BIT(WORK_MAP) | BIT(WORK_TRANSPOSE) | SUMS | BIT(WORK_SOFTMAX))
#define F32_PRODUCTS (BIT(WORK_F32_SQUARE) | BIT(WORK_F32_LINEAR))
#define F64_PRODUCTS (BIT(WORK_F64_SQUARE) | BIT(WORK_F64_LINEAR))

const unsigned affected[TUNABLE_COUNT] = {
    [TUNE_GPU_VECTOR_BYTES] = GENERATED,
    [TUNE_GPU_GROUP] = GENERATED,
    [TUNE_GPU_THREADS_PER_UNIT] = BIT(WORK_SUM) | BIT(WORK_COLUMN_SUMS),
    [TUNE_GPU_STEPS_PER_MEMBER] = BIT(WORK_SUM) | BIT(WORK_ROW_SUMS) | BIT(WORK_SOFTMAX),
    [TUNE_GPU_COLUMNS] = BIT(WORK_COLUMN_SUMS),
    [TUNE_GPU_TILE] = BIT(WORK_TRANSPOSE),
    [TUNE_CPU_VECTOR_BYTES] = GENERATED,
    [TUNE_CPU_ITEMS_PER_UNIT] = BIT(WORK_MAP) | SUMS,
    [TUNE_CPU_STRIP] = BIT(WORK_COLUMN_SUMS),
    [TUNE_CPU_STREAMS] = BIT(WORK_ROW_SUMS),
    [TUNE_CPU_TILE] = BIT(WORK_TRANSPOSE),
    [TUNE_CPU_PRODUCT_ROWS] = F32_PRODUCTS,
    [TUNE_CPU_PRODUCT_COLUMNS] = F32_PRODUCTS,
    [TUNE_F32_TILE] = F32_PRODUCTS,
    [TUNE_F32_BACKEND] = F32_PRODUCTS,
    [TUNE_F64_TILE] = F64_PRODUCTS,
    [TUNE_F64_BACKEND] = F64_PRODUCTS,
};

const struct group groups[GROUP_COUNT] = {
    {"Generated kernels", NULL, true, false, TUNE_GPU_VECTOR_BYTES, TUNE_GPU_TILE, 8},
    {"Generated kernels", NULL, false, true, TUNE_CPU_VECTOR_BYTES, TUNE_CPU_TILE, 8},
    {"Tiles of products", "matmul=cpu", false, true, TUNE_CPU_PRODUCT_ROWS, TUNE_CPU_PRODUCT_COLUMNS, 2},
    {"Tiles of float32 products", "matmul=gpu", true, false, TUNE_F32_TILE, TUNE_F32_TILE, 2},
    {"Back ends of float32 products", "matmul=", true, true, TUNE_F32_BACKEND, TUNE_F32_BACKEND, 3},
    {"Tiles of float64 products", "matmul=gpu", true, false, TUNE_F64_TILE, TUNE_F64_TILE, 1},
    {"Back ends of float64 products", "matmul=", true, true, TUNE_F64_BACKEND, TUNE_F64_BACKEND, 2},
};
