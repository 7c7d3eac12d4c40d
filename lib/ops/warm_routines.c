/* Runs each routine on zeros, in the types and sizes that launch every kernel which small work can need.
 *
 * A program is saved after the step that builds it, and PoCL's binary is complete only for the kernels that
 * have run by then. So the first step to use a program launches all of its kernels. */
#include "ops/warm_routines.h"

#include <stdlib.h>

#include "routines/count.h"
#include "routines/fft.h"
#include "routines/linalg.h"
#include "routines/matmul.h"
#include "routines/scan.h"
#include "routines/scatter.h"
#include "routines/search.h"
#include "routines/sort.h"
#include "routines/sparse.h"
#include "scope/record.h"

/* Each is beyond what the routine's kernels for less can take, on any device. */
enum {
    LONG_SCAN = 17000,
    SHORT_SORT = 200,
    LONG_SORT = 66000,
    MANY_PLACES = 12000,
    DEEP_PRODUCT = 8193 /* and odd, so that lines are not aligned */
};

/* On the host, so that it takes no kernel. */
static clt_tensor *zeros(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    void *data = calloc((size_t)clt__checked_size(s, dtype, shape), clt_dtype_size(dtype));
    clt_tensor *x = data ? clt_from_host(s, dtype, shape, data) : clt__fail_to_allocate(s);
    free(data);
    return x;
}

static clt_tensor *zero(clt_scope *s, clt_dtype dtype)
{
    return zeros(s, dtype, CLT_DIMS(1));
}

static void run(clt_scope *s, const struct routine *routine, clt_dtype dtype, clt_dims shape,
                const void *parameters, size_t parameter_bytes, int count, clt_tensor *const *inputs)
{
    if (clt_error(s) == CLT_OK)
        clt_eval(s, clt__routine(s, routine, dtype, shape, count, inputs, parameters, parameter_bytes));
}

#define INPUTS(...) COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), ((clt_tensor *[]){__VA_ARGS__})
#define PARAMETERS(value) &(value), sizeof(value)
#define NO_PARAMETERS NULL, 0

static void scans(clt_scope *s, clt_dtype dtype)
{
    static const struct scan shapes[] = {
        {.length = 2, .inner = 1}, {.length = LONG_SCAN, .inner = 1}, {.length = LONG_SCAN, .inner = 2}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        clt_dims shape = CLT_DIMS(shapes[i].length, shapes[i].inner);
        clt_tensor *x = zeros(s, dtype, shape);
        for (int product = 0; product < 2; product++) {
            struct scan scan = {1, shapes[i].length, shapes[i].inner, product, false};
            run(s, &clt__scan_routine, dtype, shape, PARAMETERS(scan), INPUTS(x));
        }
    }
}

static void sort_row(clt_scope *s, clt_dtype dtype, int64_t length, bool indexed)
{
    struct sort sort = {.bits = 8, .indexed = indexed};
    run(s, &clt__sort_routine, indexed ? CLT_I64 : dtype, CLT_DIMS(length), PARAMETERS(sort),
        INPUTS(zeros(s, dtype, CLT_DIMS(length))));
}

/* Between them, puts and a sort of bytes take all of kernels/any_type/moves.cl. */
static void moves(clt_scope *s, clt_dtype dtype)
{
    clt_dtype dtypes[] = {dtype, CLT_U32};
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        run(s, &clt__put_routine, dtypes[i], CLT_DIMS(1), NO_PARAMETERS,
            INPUTS(zero(s, CLT_I32), zero(s, dtypes[i]), zero(s, dtypes[i])));
    sort_row(s, dtype, 2, false);
}

static void sorts(clt_scope *s, clt_dtype dtype)
{
    sort_row(s, dtype, SHORT_SORT, true);
    sort_row(s, dtype, LONG_SORT, true);
}

static void searches(clt_scope *s, clt_dtype dtype)
{
    clt_side side = CLT_SIDE_LEFT;
    run(s, &clt__search_routine, CLT_I64, CLT_DIMS(1), PARAMETERS(side),
        INPUTS(zero(s, dtype), zero(s, dtype)));
}

static void compactions(clt_scope *s, clt_dtype dtype)
{
    clt_tensor *mask = zero(s, dtype);
    run(s, &clt__count_true_routine, CLT_I64, CLT_DIMS(1), NO_PARAMETERS, INPUTS(mask));
    run(s, &clt__list_true_routine, CLT_I64, CLT_DIMS(1), NO_PARAMETERS,
        INPUTS(mask, zeros(s, CLT_I64, CLT_DIMS(2))));
}

static void counts(clt_scope *s, clt_dtype dtype)
{
    for (int64_t bins = 1; bins <= MANY_PLACES; bins *= MANY_PLACES)
        run(s, &clt__histogram_routine, CLT_U32, CLT_DIMS(1, bins), NO_PARAMETERS, INPUTS(zero(s, dtype)));
}

static void histograms(clt_scope *s, clt_dtype dtype)
{
    for (int64_t bins = 1; bins <= MANY_PLACES; bins *= MANY_PLACES) {
        clt_tensor *x = zero(s, dtype), *edges = zeros(s, dtype, CLT_DIMS(bins + 1));
        run(s, &clt__histogram_routine, CLT_U32, CLT_DIMS(1, bins), NO_PARAMETERS, INPUTS(x, edges));
        run(s, &clt__bins_routine, CLT_I32, CLT_DIMS(1), NO_PARAMETERS, INPUTS(x, edges));
    }
}

static void keyed_sums(clt_scope *s, clt_dtype dtype)
{
    for (int64_t places = 1; places <= MANY_PLACES; places *= MANY_PLACES)
        run(s, &clt__keyed_sums_routine, dtype, CLT_DIMS(1, places), NO_PARAMETERS,
            INPUTS(zero(s, CLT_I32), zero(s, dtype)));
}

static void run_sums(clt_scope *s, clt_dtype dtype)
{
    struct run_sums parameters = {0};
    run(s, &clt__run_sums_routine, dtype, CLT_DIMS(1), PARAMETERS(parameters),
        INPUTS(zero(s, CLT_I64), zero(s, CLT_I64), zeros(s, dtype, CLT_DIMS(1, 1))));
}

/* Tensor cores have a program for each layout of f64 operands. */
static void products(clt_scope *s, clt_dtype dtype)
{
    clt_tensor *layouts[] = {zeros(s, dtype, CLT_DIMS(1, 1, 3, DEEP_PRODUCT)),
                             clt_matrix_transpose(s, zeros(s, dtype, CLT_DIMS(1, 1, DEEP_PRODUCT, 3)))};
    for (int both = 0; both < (dtype == CLT_F64 ? 4 : 1); both++)
        run(s, &clt__warming_matmul_routine, dtype, CLT_DIMS(3, 3), NO_PARAMETERS,
            INPUTS(layouts[both % 2], layouts[both / 2]));
}

/* A tile of zeros has no rows. */
static void csr_products(clt_scope *s, clt_dtype dtype)
{
    struct tile_counts counts = {.tiles = 1};
    clt_tensor *integers = zeros(s, CLT_I32, CLT_DIMS(sizeof(struct sparse_tile) / sizeof(int32_t)));
    for (int64_t breadth = 1; breadth <= 2; breadth++)
        run(s, &clt__sparse_product_routine, dtype, CLT_DIMS(1, breadth), PARAMETERS(counts),
            INPUTS(integers, integers, integers, zero(s, dtype), zeros(s, dtype, CLT_DIMS(1, breadth))));
}

static void transforms(clt_scope *s, clt_dtype dtype)
{
    struct fft fft = {.length = 2};
    run(s, &clt__warming_fft_routine, dtype, CLT_DIMS(2), PARAMETERS(fft),
        INPUTS(zeros(s, dtype, CLT_DIMS(2))));
}

/* That these matrices fail is never read. */
static void small_matrices(clt_scope *s, clt_dtype dtype)
{
    clt_dims shape = CLT_DIMS(1, 1, 1);
    clt_tensor *x = zeros(s, dtype, shape), *factors[3];
    struct system system = {.kind = GENERAL_SYSTEM};
    struct qr_form form = {.q_columns = 1};
    run(s, &clt__small_cholesky_routine, dtype, shape, NO_PARAMETERS, INPUTS(x));
    run(s, &clt__small_solve_routine, dtype, shape, PARAMETERS(system), INPUTS(x, x));
    run(s, &clt__small_qr_routine, dtype, shape, PARAMETERS(form), INPUTS(x));
    run(s, &clt__small_eigh_routine, dtype, shape, NO_PARAMETERS, INPUTS(x));
    run(s, &clt__small_svd_routine, dtype, shape, NO_PARAMETERS, INPUTS(x));
    struct output outputs[] = {{dtype, shape}, {CLT_I32, shape}, {dtype, shape}};
    if (clt__routine_results(
            s, &(struct routine_use){&clt__small_lu_routine, 1, &x, 3, outputs, NO_PARAMETERS}, factors))
        clt_eval(s, factors[0]);
}

static const struct step {
    void (*work)(clt_scope *s, clt_dtype dtype);
    clt_dtype dtype;
} steps[] = {
    {moves, CLT_U8},           {compactions, CLT_BOOL}, {scans, CLT_U64},        {scans, CLT_F32},
    {scans, CLT_F64},          {scans, CLT_F16},        {scans, CLT_BF16},       {scans, CLT_C64},
    {scans, CLT_C128},         {sorts, CLT_U64},        {products, CLT_F32},     {products, CLT_F64},
    {products, CLT_F16},       {products, CLT_BF16},    {products, CLT_C64},     {products, CLT_C128},
    {searches, CLT_U64},       {searches, CLT_F32},     {searches, CLT_F64},     {counts, CLT_U64},
    {histograms, CLT_U64},     {histograms, CLT_F32},   {histograms, CLT_F64},   {keyed_sums, CLT_U8},
    {keyed_sums, CLT_U16},     {keyed_sums, CLT_U32},   {keyed_sums, CLT_U64},   {keyed_sums, CLT_F32},
    {keyed_sums, CLT_F64},     {run_sums, CLT_U64},     {run_sums, CLT_F32},     {run_sums, CLT_F64},
    {csr_products, CLT_I64},   {csr_products, CLT_F32}, {csr_products, CLT_F64}, {csr_products, CLT_C64},
    {csr_products, CLT_C128},  {transforms, CLT_C64},   {transforms, CLT_C128},  {small_matrices, CLT_F32},
    {small_matrices, CLT_F64},
};

int clt__routine_steps(void)
{
    return COUNT_OF(steps);
}

void clt__warm_routines(clt_scope *s, int step)
{
    if (clt_device_supports(clt_device_of(s), steps[step].dtype))
        steps[step].work(s, steps[step].dtype);
}
