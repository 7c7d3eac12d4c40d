/* Matrices that LAPACK works on, in the memory of tensors on the host. */
#include "linalg/on_host.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "linalg/lapack.h"
#include "scope/rule.h"

/* A CPU's kernels for small matrices win by giving each of a vector's lanes a matrix. */
#define SMALL_SIDE 16
#define BATCHED_SIDE 32
#define FULL_BATCH 8

/* LAPACK works out the sizes of its work arrays in ints, and does not notice an overflow. They have up to
 * this many times the elements of a square, and this many more for each column or right side. */
#define WORK_SQUARES 8
#define WORK_PER_COLUMN 80

static bool fits_ints(const struct stack *stack, int64_t sides)
{
    int64_t shorter = smaller(stack->rows, stack->columns), longer = larger(stack->rows, stack->columns);
    int64_t work = WORK_SQUARES * shorter * shorter + WORK_PER_COLUMN * larger(stack->columns, sides);
    return longer * larger(shorter, sides) + work <= INT_MAX;
}

bool clt__suits_lapack(clt_scope *s, const struct stack *stack, int64_t sides)
{
    const struct target *target = clt__target(s);
    int64_t longest = larger(larger(stack->rows, stack->columns), sides);
    return target->device.cpu && !target->gpu_schedule && !clt__is_capturing(s) &&
           longest > (stack->count < FULL_BATCH ? SMALL_SIDE : BATCHED_SIDE) && fits_ints(stack, sides) &&
           clt__has_lapack(s);
}

/* A column-major matrix for each member of a stack. */
struct array {
    clt_tensor *tensor; /* (count, columns, rows) */
    char *data;
    size_t bytes; /* of one matrix */
};

static struct array new_array(clt_scope *s, clt_dtype dtype, int64_t count, int64_t rows, int64_t columns)
{
    void *data = NULL;
    clt_tensor *tensor = clt__host_tensor(s, dtype, CLT_DIMS(count, columns, rows), &data);
    return (struct array){tensor, data, (size_t)(rows * columns * clt__dtypes[dtype].size)};
}

/* All operands come this way. No tape sees what LAPACK does, so a call that has begun no rule fails here. */
static struct array array_of(clt_scope *s, clt_tensor *x)
{
    struct array array =
        new_array(s, x ? x->dtype : CLT_F32, clt_length_of(x, 0), clt_length_of(x, 1), clt_length_of(x, 2));
    if (array.tensor && clt__refuse_watched(s, x))
        clt_read(s, turned(s, x), array.data, array.bytes * (size_t)clt_length_of(x, 0));
    return array;
}

static void *member(struct array array, int64_t i)
{
    return array.data + (size_t)i * array.bytes;
}

static clt_tensor *matrices_of(clt_scope *s, struct array array)
{
    return turned(s, array.tensor);
}

static clt_tensor *vectors_of(clt_scope *s, struct array array)
{
    return clt_select(s, array.tensor, 1, 0);
}

/* The work on a stack ends at its first failure. */
struct progress {
    clt_scope *s;
    const struct stack *stack;
    int64_t at;
    enum fault_kind fault;
};

#define FOR_MATRICES(progress)                                                                       \
    for (; (progress).at < (progress).stack->count && !clt_error((progress).s) && !(progress).fault; \
         (progress).at++)

static void mark(const struct progress *progress, struct array array)
{
    if (progress->fault && array.tensor)
        clt__mark_failed_matrix(progress->s, array.tensor, progress->fault, progress->at - 1,
                                progress->stack->count);
}

/* For `count` elements that follow each other. */
static bool are_finite(clt_dtype dtype, const void *elements, int64_t count)
{
    bool is_single = clt__dtypes[dtype].real == CLT_F32, finite = true;
    count *= has_kind(dtype, KIND_COMPLEX) ? 2 : 1;
    for (int64_t i = 0; is_single && i < count; i++)
        finite &= isfinite(((const float *)elements)[i]);
    for (int64_t i = 0; !is_single && i < count; i++)
        finite &= isfinite(((const double *)elements)[i]);
    return finite;
}

/* LAPACK's iterations need not end on other numbers. */
static bool check_finite(struct progress *progress, const void *elements, int64_t count)
{
    if (!are_finite(progress->stack->dtype, elements, count))
        progress->fault = FAULT_NOT_FINITE;
    return !progress->fault;
}

static void note_info(struct progress *progress, int info, enum fault_kind fault)
{
    progress->fault = info ? fault : progress->fault;
}

/* A row-major lower triangle is a column-major upper one, of the conjugate. OpenBLAS passes a NaN. */
clt_tensor *clt__cholesky_on_host(clt_scope *s, const struct stack *stack)
{
    int64_t n = stack->rows, size = clt__dtypes[stack->dtype].size;
    struct array a = array_of(s, turned(s, stack->matrices));
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        char *diagonal = member(a, progress.at);
        int info = clt__call_lapack(s, stack->dtype, "potrf", "cipi", 'U', n, diagonal, n);
        for (int64_t i = 0; i < n; i++, diagonal += (n + 1) * size) {
            memset(diagonal + size, 0, (size_t)((n - 1 - i) * size));
            note_info(&progress, info || !are_finite(stack->dtype, diagonal, 1), FAULT_INDEFINITE);
        }
    }
    mark(&progress, a);
    return a.tensor;
}

clt_tensor *clt__solve_on_host(clt_scope *s, const struct stack *left, const struct stack *right,
                               struct system system)
{
    int64_t n = left->rows, k = right->columns;
    bool general = system.kind == GENERAL_SYSTEM;
    struct array a = array_of(s, general ? left->matrices : turned(s, left->matrices));
    struct array b = array_of(s, right->matrices), pivots = new_array(s, CLT_I32, 1, n, 1);
    struct progress progress = {s, left, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        void *matrix = member(a, progress.at), *sides = member(b, progress.at);
        int info = general ? clt__call_lapack(s, left->dtype, "getrf", "iipip", n, n, matrix, n, pivots.data)
                           : clt__call_lapack(s, left->dtype, "trtrs", "ccciipipi",
                                              system.kind == LOWER_SYSTEM ? 'U' : 'L', 'T',
                                              system.unit ? 'U' : 'N', n, k, matrix, n, sides, n);
        if (general)
            clt__call_lapack(s, left->dtype, "getrs", "ciipippi", 'N', n, k, matrix, n, pivots.data, sides,
                             n);
        note_info(&progress, info && !system.tolerant, FAULT_SINGULAR);
    }
    mark(&progress, b);
    return matrices_of(s, b);
}

void clt__lu_on_host(clt_scope *s, const struct stack *stack, clt_tensor **results)
{
    int64_t m = stack->rows, n = stack->columns;
    struct array a = array_of(s, stack->matrices), pivots = new_array(s, CLT_I32, 1, m, 1);
    struct array orders = new_array(s, CLT_I32, stack->count, m, 1),
                 signs = new_array(s, CLT_I32, stack->count, 1, 1);
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        int32_t *pivot = member(pivots, 0), *order = member(orders, progress.at),
                *sign = member(signs, progress.at);
        clt__call_lapack(s, stack->dtype, "getrf", "iipip", m, n, member(a, progress.at), m, pivot);
        for (int32_t i = 0; i < m; i++)
            order[i] = i;
        *sign = 1;
        for (int32_t i = 0; i < smaller(m, n) && !clt_error(s); i++) {
            int32_t displaced = order[i];
            order[i] = order[pivot[i] - 1];
            order[pivot[i] - 1] = displaced;
            *sign = pivot[i] - 1 == i ? *sign : -*sign;
        }
    }
    results[0] = matrices_of(s, a);
    results[1] = vectors_of(s, orders);
    results[2] = clt__convert(s, clt_ravel(s, signs.tensor), stack->real);
}

void clt__qr_on_host(clt_scope *s, const struct stack *stack, struct qr_form form, clt_tensor **results)
{
    int64_t m = stack->rows, n = stack->columns, k = smaller(m, n), size = clt__dtypes[stack->dtype].size;
    struct array a = array_of(s, stack->matrices), taus = new_array(s, stack->dtype, 1, k, 1);
    struct array r = new_array(s, stack->dtype, stack->count, form.r_rows, n);
    struct array q = form.q_columns == n ? a : new_array(s, stack->dtype, stack->count, m, form.q_columns);
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        char *matrix = member(a, progress.at), *column = form.r_rows ? member(r, progress.at) : NULL;
        clt__call_lapack(s, stack->dtype, "geqrf", "iipipW", m, n, matrix, m, taus.data);
        for (int64_t j = 0; column && j < n; j++, column += form.r_rows * size) {
            int64_t kept = smaller(j + 1, k);
            memcpy(column, matrix + j * m * size, (size_t)(kept * size));
            memset(column + kept * size, 0, (size_t)((form.r_rows - kept) * size));
        }
        if (form.q_columns && q.data != a.data)
            memcpy(member(q, progress.at), matrix, (size_t)(m * k * size));
        if (form.q_columns)
            clt__call_lapack(s, stack->dtype, "orgqr", "iiipipW", m, form.q_columns, k,
                             member(q, progress.at), m, taus.data);
    }
    results[0] = matrices_of(s, q);
    results[1] = matrices_of(s, r);
}

void clt__eigh_on_host(clt_scope *s, const struct stack *stack, bool with_vectors, clt_tensor **results)
{
    int64_t n = stack->rows, size = clt__dtypes[stack->dtype].size;
    struct array a = array_of(s, stack->matrices), values = new_array(s, stack->real, stack->count, n, 1);
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        char *matrix = member(a, progress.at);
        for (int64_t j = 0; j < n; j++)
            check_finite(&progress, matrix + j * (n + 1) * size, n - j);
        if (!progress.fault)
            note_info(&progress,
                      clt__call_lapack(s, stack->dtype, "syevd", "ccipipWRI", with_vectors ? 'V' : 'N', 'L',
                                       n, matrix, n, member(values, progress.at)),
                      FAULT_UNCONVERGED);
    }
    mark(&progress, values);
    mark(&progress, a);
    results[0] = vectors_of(s, values);
    results[1] = matrices_of(s, a);
}

void clt__svd_on_host(clt_scope *s, const struct stack *stack, enum svd_form form, clt_tensor **results)
{
    int64_t m = stack->rows, n = stack->columns, k = smaller(m, n), count = stack->count;
    int64_t across = form == FULL_SVD ? m : form == THIN_SVD ? k : 1, down = form == FULL_SVD ? n : across;
    struct array a = array_of(s, stack->matrices), values = new_array(s, stack->real, count, k, 1);
    struct array u = new_array(s, stack->dtype, count, m, across),
                 vh = new_array(s, stack->dtype, count, down, n);
    struct array integers = new_array(s, CLT_I32, 1, 8, k);
    int64_t reals = form == SINGULAR_VALUES ? 7 : larger(5 * k + 7, 2 * larger(m, n) + 2 * k + 1);
    struct array real_work = new_array(s, stack->real, 1, k, stack->real == stack->dtype ? 0 : reals);
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        int64_t i = progress.at;
        if (check_finite(&progress, member(a, i), m * n))
            note_info(&progress,
                      clt__call_lapack(s, stack->dtype, "gesdd", "ciipippipiWzp", "NSA"[form], m, n,
                                       member(a, i), m, member(values, i), member(u, i), m, member(vh, i),
                                       down, real_work.data, integers.data),
                      FAULT_UNCONVERGED);
    }
    mark(&progress, u);
    mark(&progress, values);
    mark(&progress, vh);
    results[0] = matrices_of(s, u);
    results[1] = clt_abs(s, vectors_of(s, values)); /* LAPACK may leave a zero negative */
    results[2] = matrices_of(s, vh);
}

/* The real function gives a conjugate pair's first vector as two columns: its real part, and then its
 * imaginary part. */
static clt_tensor *unpack_pairs(clt_scope *s, clt_tensor *packed, clt_tensor *imaginary_values)
{
    clt_tensor *zero = clt_int(s, 0), *parts = clt_expand_dims(s, imaginary_values, CLT_DIMS(1));
    clt_tensor *is_first = clt_greater(s, parts, zero), *is_second = clt_less(s, parts, zero);
    clt_tensor *real = clt_where(s, is_second, clt_roll(s, packed, CLT_DIMS(1), CLT_DIMS(2)), packed);
    clt_tensor *imaginary = clt_where(s, is_first, clt_roll(s, packed, CLT_DIMS(-1), CLT_DIMS(2)),
                                      clt_where(s, is_second, clt_negative(s, packed), zero));
    return clt_add(s, real, clt_multiply(s, imaginary, clt_complex(s, 0, 1)));
}

void clt__eig_on_host(clt_scope *s, const struct stack *stack, bool with_vectors, clt_tensor **results)
{
    int64_t n = stack->rows;
    if (!fits_ints(stack, 0))
        clt__fail(s, CLT_UNSUPPORTED_ERROR, "LAPACK cannot count the elements of shape %s",
                  SHAPE_TEXT(stack->matrices));
    if (clt_error(s) || !clt__require_lapack(s))
        return;
    struct array a = array_of(s, stack->matrices), values = new_array(s, stack->dtype, stack->count, n, 1);
    struct array parts = new_array(s, stack->real, stack->count, n, 1),
                 real_work = new_array(s, stack->real, 1, n, 2);
    struct array vectors = new_array(s, stack->dtype, stack->count, n, with_vectors ? n : 1);
    struct progress progress = {s, stack, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        int64_t i = progress.at;
        if (check_finite(&progress, member(a, i), n * n))
            note_info(&progress,
                      clt__call_lapack(s, stack->dtype, "geev", "ccipipepipiWz", 'N',
                                       with_vectors ? 'V' : 'N', n, member(a, i), n, member(values, i),
                                       member(parts, i), member(vectors, i), n, member(vectors, i), n,
                                       real_work.data),
                      FAULT_UNCONVERGED);
    }
    mark(&progress, values);
    mark(&progress, vectors);
    results[0] = vectors_of(s, values);
    results[1] = matrices_of(s, vectors);
    if (stack->dtype == stack->real) {
        results[0] = clt_add(s, results[0], clt_multiply(s, vectors_of(s, parts), clt_complex(s, 0, 1)));
        results[1] = with_vectors ? unpack_pairs(s, results[1], vectors_of(s, parts)) : NULL;
    }
}

/* LAPACK divides all right sides by their largest element if that is huge, so one infinity would spoil them
 * all. Its column becomes NaN instead, which is a number with every bit set. */
static void replace_infinities(clt_dtype dtype, char *column, int64_t height, int64_t columns)
{
    size_t bytes = (size_t)(height * clt__dtypes[dtype].size);
    for (; columns > 0; columns--, column += bytes)
        if (!are_finite(dtype, column, height))
            memset(column, 0xff, bytes);
}

/* The solutions overwrite the right sides, so those need room for either. */
void clt__lstsq_on_host(clt_scope *s, const struct stack *left, const struct stack *right, double rtol,
                        clt_tensor **results)
{
    int64_t m = left->rows, n = left->columns, height = larger(m, n);
    struct array a = array_of(s, left->matrices);
    struct array b = array_of(s, m == height ? right->matrices
                                             : clt_pad(s, right->matrices, CLT_DIMS(0),
                                                       CLT_DIMS(0, height - m, 0), CLT_PAD_CONSTANT, NULL));
    struct array values = new_array(s, left->real, left->count, smaller(m, n), 1);
    struct array ranks = new_array(s, CLT_I32, left->count, 1, 1);
    struct scalar cutoff = scalar_of(left->real, rtol);
    struct progress progress = {s, left, 0, NO_FAULT};
    FOR_MATRICES(progress)
    {
        int64_t i = progress.at;
        replace_infinities(left->dtype, member(b, i), height, right->columns);
        if (check_finite(&progress, member(a, i), m * n))
            note_info(&progress,
                      clt__call_lapack(s, left->dtype, "gelsd", "iiipipipppWSJ", m, n, right->columns,
                                       member(a, i), m, member(b, i), height, member(values, i), cutoff.bytes,
                                       member(ranks, i)),
                      FAULT_UNCONVERGED);
    }
    mark(&progress, b);
    mark(&progress, ranks);
    mark(&progress, values);
    results[0] = first_along(s, matrices_of(s, b), 1, n);
    results[1] = clt__convert(s, clt_ravel(s, ranks.tensor), CLT_I64);
    results[2] = vectors_of(s, values);
}
