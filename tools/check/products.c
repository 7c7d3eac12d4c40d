/* Checks of matrix products, on whichever back end the settings choose. The sums are exact. */
#include "families.h"

struct shape {
    int64_t m, n, k;
    bool is_linear; /* B is transposed, and a bias is added */
};

static void check_product(clt_scope *s, const char *name, clt_dtype dtype, struct shape shape)
{
    if (!has_type(s, dtype))
        return;
    int64_t m = shape.m, n = shape.n, k = shape.k;
    int most = clt_dtype_size(dtype) == 2 ? 1 : 3; /* so that a half type holds the result */
    struct array a = sample(s, dtype, CLT_DIMS(m, k), -most, most, 1);
    struct array b = sample(s, dtype, shape.is_linear ? CLT_DIMS(n, k) : CLT_DIMS(k, n), -most, most, 1);
    if (shape.is_linear) {
        struct array bias = sample(s, dtype, CLT_DIMS(n), -most, most, 1);
        EXPECT(s, name, clt_linear(s, a.tensor, b.tensor, bias.tensor), m * n, 0,
               dot(a.at + i / n * k, 1, b.at + i % n * k, 1, k) + bias.at[i % n]);
    } else {
        EXPECT(s, name, clt_matmul(s, a.tensor, b.tensor), m * n, 0,
               dot(a.at + i / n * k, 1, b.at + i % n, n, k));
    }
}

/* By default these are generated reductions. */
void check_thin_products(clt_scope *s)
{
    check_product(s, "a matrix times a vector", CLT_F32, (struct shape){1, 301, 1027, true});
    check_product(s, "a vector times a matrix", CLT_F32, (struct shape){1, 1027, 301, false});
    check_product(s, "a product of integers", CLT_I64, (struct shape){37, 71, 53, false});
}

void check_products(clt_scope *s)
{
    check_product(s, "a ragged product", CLT_F32, (struct shape){131, 67, 203, false});
    check_product(s, "a linear layer", CLT_F32, (struct shape){520, 264, 136, true});
    check_product(s, "a deep product", CLT_F32, (struct shape){24, 40, 20000, false});
    check_product(s, "a product", CLT_F64, (struct shape){264, 136, 200, false});
}

void check_half_products(clt_scope *s)
{
    check_product(s, "a product", CLT_F16, (struct shape){264, 136, 200, false});
    check_product(s, "a linear layer", CLT_BF16, (struct shape){520, 264, 136, true});
}
