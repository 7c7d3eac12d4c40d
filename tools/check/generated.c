/* Checks of generated kernels. No size is a multiple of a vector or a tile. */
#include "families.h"

#define ROWS 301
#define COLUMNS 1027
#define ALL ((int64_t)ROWS * COLUMNS)
#define MATRIX CLT_DIMS(ROWS, COLUMNS)

static void check_types(clt_scope *s)
{
    static const clt_dtype dtypes[] = {CLT_F32, CLT_F64, CLT_F16, CLT_BF16, CLT_I64, CLT_U8};
    for (int d = 0; d < COUNT_OF(dtypes); d++) {
        if (!has_type(s, dtypes[d]))
            continue;
        struct array x = sample(s, dtypes[d], MATRIX, 0, 15, 1);
        clt_tensor *y = clt_add(s, clt_multiply(s, x.tensor, clt_select(s, x.tensor, 0, 1)), x.tensor);
        EXPECT(s, "x * row + x", y, ALL, 0, x.at[i] * x.at[COLUMNS + i % COLUMNS] + x.at[i]);
    }
    struct array z = sample(s, CLT_C64, CLT_DIMS(5003), -9, 9, 1);
    EXPECT(s, "z * z", clt_multiply(s, z.tensor, z.tensor), 10006, 0,
           i % 2 ? 2 * z.at[i - 1] * z.at[i] : z.at[i] * z.at[i] - z.at[i + 1] * z.at[i + 1]);
}

void check_maps(clt_scope *s)
{
    check_types(s);
    struct array x = sample(s, CLT_F32, MATRIX, -999, 999, 1),
                 rows = sample(s, CLT_I64, CLT_DIMS(50), 0, ROWS - 1, 1);
    clt_tensor *flat = clt_ravel(s, x.tensor);
    EXPECT(s, "differences of neighbours", clt_diff(s, flat, 0, 1, NULL, NULL), ALL - 1, 0,
           x.at[i + 1] - x.at[i]);
    EXPECT(s, "transposed copy", clt_copy(s, clt_matrix_transpose(s, x.tensor)), ALL, 0,
           x.at[i % ROWS * COLUMNS + i / ROWS]);
    EXPECT(s, "roll", clt_roll(s, flat, CLT_DIMS(-5), CLT_DIMS(0)), ALL, 0, x.at[(i + 5) % ALL]);
    EXPECT(s, "gather of rows", clt_take(s, x.tensor, rows.tensor, 0), 50 * COLUMNS, 0,
           x.at[(int64_t)rows.at[i / COLUMNS] * COLUMNS + i % COLUMNS]);
    EXPECT(s, "a small map", clt_negative(s, clt_slice(s, flat, 0, 0, 300, 3)), 100, 0, -x.at[3 * i]);
    begin_step("a write to a slice");
    clt_fill(s, clt_slice(s, x.tensor, 1, 3, 700, 1), 0.5);
    EXPECT(s, "a write to a slice", x.tensor, ALL, 0, i % COLUMNS >= 3 && i % COLUMNS < 700 ? 0.5 : x.at[i]);
}

/* The tolerances are just above OpenCL's widest bound, of 16 units in the last place. */
void check_functions(clt_scope *s)
{
    static const struct {
        const char *name;
        clt_tensor *(*on_device)(clt_scope *, clt_tensor *);
        double (*on_host)(double);
    } functions[] = {{"exp", clt_exp, exp},    {"log", clt_log, log},    {"sin", clt_sin, sin},
                     {"sqrt", clt_sqrt, sqrt}, {"tanh", clt_tanh, tanh}, {"erf", clt_erf, erf}};
    for (clt_dtype dtype = CLT_F32; dtype <= CLT_F64 && has_type(s, dtype); dtype++) {
        double tolerance = dtype == CLT_F32 ? 2e-6 : 4e-15;
        struct array x = sample(s, dtype, CLT_DIMS(5003), 1, 9999, 1.0 / 1024);
        for (int f = 0; f < (dtype == CLT_F32 ? COUNT_OF(functions) : 3); f++)
            EXPECT(s, functions[f].name, functions[f].on_device(s, x.tensor), 5003, tolerance,
                   functions[f].on_host(x.at[i]));
        EXPECT(s, "pow(x, x) / x", clt_divide(s, clt_pow(s, x.tensor, x.tensor), x.tensor), 5003,
               2 * tolerance, pow(x.at[i], x.at[i]) / x.at[i]);
    }
    struct array n = sample(s, CLT_I64, CLT_DIMS(5003), -99999, 99999, 1);
    EXPECT(s, "floor_divide", clt_floor_divide(s, n.tensor, clt_int(s, 7)), 5003, 0, floor(n.at[i] / 7));
}

static int64_t place_of_largest(const double *first, int64_t count)
{
    int64_t place = 0;
    for (int64_t i = 1; i < count; i++)
        place = first[i] > first[place] ? i : place;
    return place;
}

void check_reductions(clt_scope *s)
{
    struct array x = sample(s, CLT_F32, MATRIX, -99, 99, 1.0 / 16),
                 triples = sample(s, CLT_I64, CLT_DIMS(5003, 3), -999, 999, 1);
    EXPECT(s, "sum of all", clt_sum(s, x.tensor, CLT_ALL_AXES, false), 1, 0, sum_of(x.at, 1, ALL));
    EXPECT(s, "sum of each row", clt_sum(s, x.tensor, CLT_DIMS(1), false), ROWS, 0,
           sum_of(x.at + i * COLUMNS, 1, COLUMNS));
    EXPECT(s, "sum of each column", clt_sum(s, x.tensor, CLT_DIMS(0), false), COLUMNS, 0,
           sum_of(x.at + i, COLUMNS, ROWS));
    EXPECT(s, "sum of short rows", clt_sum(s, triples.tensor, CLT_DIMS(1), false), 5003, 0,
           sum_of(triples.at + 3 * i, 1, 3));
    EXPECT(s, "sum of long columns", clt_sum(s, triples.tensor, CLT_DIMS(0), false), 3, 0,
           sum_of(triples.at + i, 3, 5003));
    struct array z = sample(s, CLT_C64, MATRIX, -99, 99, 1);
    EXPECT(s, "complex sum of each column", clt_sum(s, z.tensor, CLT_DIMS(0), false), 2 * COLUMNS, 0,
           sum_of(z.at + i, 2 * COLUMNS, ROWS));
    EXPECT(s, "a small sum", clt_sum(s, clt_select(s, x.tensor, 0, 0), CLT_ALL_AXES, false), 1, 0,
           sum_of(x.at, 1, COLUMNS));
    EXPECT(s, "argmax of each row", clt_argmax(s, x.tensor, CLT_DIMS(1), false), ROWS, 0,
           place_of_largest(x.at + i * COLUMNS, COLUMNS));

    double *weights = new_numbers(ROWS);
    for (int64_t i = 0; i < ALL; i++)
        weights[i / COLUMNS] += exp(x.at[i]);
    EXPECT(s, "log_softmax", clt_log_softmax(s, x.tensor, 1), ALL, 1e-5, x.at[i] - log(weights[i / COLUMNS]));
}

/* Word `i` of the stream that <cltensor/random.h> describes, for a draw of 0. */
static uint32_t philox(uint32_t seed, int64_t i)
{
    uint32_t words[4] = {(uint32_t)(i / 4)}, key[2] = {seed, 0};
    for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
        uint64_t first = (uint64_t)0xd2511f53 * words[0], second = (uint64_t)0xcd9e8d57 * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ key[0];
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ key[1];
        words[3] = (uint32_t)first;
    }
    return words[i % 4];
}

/* The moments are held to about six standard errors. */
void check_random_numbers(clt_scope *s)
{
    EXPECT(s, "random bits", clt_random_bits(s, 7, 0, CLT_U32, MATRIX), ALL, 0, philox(7, i));
    const double *normal =
        fetch(s, "moments of normal numbers", clt_random_normal(s, 7, 1, CLT_F32, MATRIX, 0, 1), ALL);
    require_close(0, sum_of(normal, 1, ALL) / ALL, 0, 0.011);
    require_close(1, dot(normal, 1, normal, 1, ALL) / ALL, 1, 0.016);
}

/* One context stores a program in the user's cache, and a second loads it. The other checks have no cache. */
void check_binaries(clt_scope *s)
{
    (void)s;
    for (int turn = 0; turn < 2; turn++) {
        begin_step(turn ? "opening a second context" : "opening a context with a disk cache");
        clt_scope *cached = clt_open((const char *[]){"compile=always", NULL});
        struct array x = sample(cached, CLT_F32, MATRIX, -9, 9, 1);
        EXPECT(cached, turn ? "a loaded program" : "a program to store",
               clt_sum(cached, clt_square(cached, x.tensor), CLT_DIMS(1), false), ROWS, 0,
               dot(x.at + i * COLUMNS, 1, x.at + i * COLUMNS, 1, COLUMNS));
        if (turn && !clt_counter(cached, CLT_DISK_HITS))
            puts("no binary was loaded: the cache is off or cannot be written, or the driver gives none");
        clt_close(cached);
    }
}
