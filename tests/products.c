/* What matmul, tensordot, vecdot and einsum compute and refuse. tests/matmul.c has the back ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static clt_tensor *zeros(clt_scope *s, clt_dims shape)
{
    return clt_zeros(s, CLT_F32, shape);
}

#define EINSUM(s, text, ...) \
    clt_einsum(s, text, COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), (clt_tensor *[]){__VA_ARGS__})

TEST_FUSED(matmul_takes_vectors_on_either_side)
{
    clt_tensor *matrix = counting(s, CLT_F32, CLT_DIMS(2, 3), 1);
    clt_tensor *two = VECTOR(s, CLT_F32, 1, -2), *three = VECTOR(s, CLT_F32, 1, 0, 2);
    ASSERT_TENSOR(s, clt_matmul(s, matrix, three), CLT_F32, CLT_DIMS(2), 7, 16);
    ASSERT_TENSOR(s, clt_matmul(s, two, matrix), CLT_F32, CLT_DIMS(3), -7, -8, -9);
    ASSERT_TENSOR(s, clt_matmul(s, three, three), CLT_F32, CLT_NO_DIMS, 5);
}

TEST_SCOPE(matmul_broadcasts_into_a_row_major_result)
{
    clt_tensor *product = clt_matmul(s, zeros(s, CLT_DIMS(5, 1, 20, 30)), zeros(s, CLT_DIMS(4, 30, 10)));
    ASSERT_SHAPE(product, CLT_DIMS(5, 4, 20, 10));
    ASSERT_DIMS(clt_strides_of(product), CLT_DIMS(800, 200, 10, 1));
    ASSERT_SHAPE(clt_matmul(s, zeros(s, CLT_DIMS(3)), zeros(s, CLT_DIMS(5, 3, 2))), CLT_DIMS(5, 2));

    clt_dims deepest = {.count = CLT_MAX_RANK};
    for (int i = 0; i < CLT_MAX_RANK; i++)
        deepest.at[i] = i < CLT_MAX_RANK - 2 ? 1 : 2;
    clt_tensor *deep = counting(s, CLT_F32, deepest, 1);
    ASSERT_TENSOR(s, clt_matmul(s, deep, deep), CLT_F32, deepest, 7, 10, 15, 22);
}

TEST_SCOPE(an_empty_inner_axis_gives_zeros)
{
    ASSERT_TENSOR(s, clt_matmul(s, zeros(s, CLT_DIMS(2, 0)), zeros(s, CLT_DIMS(0, 2))), CLT_F32,
                  CLT_DIMS(2, 2), 0, 0, 0, 0);
    ASSERT_SHAPE(clt_matmul(s, zeros(s, CLT_DIMS(0, 20, 30)), zeros(s, CLT_DIMS(30, 10))),
                 CLT_DIMS(0, 20, 10));
    ASSERT_TENSOR(s, EINSUM(s, "ij,k->i", zeros(s, CLT_DIMS(2, 0)), VECTOR(s, CLT_F32, 1, 2)), CLT_F32,
                  CLT_DIMS(2), 0, 0);
}

TEST_SCOPE(integers_wrap_bools_are_logical_and_types_promote)
{
    clt_tensor *bytes = VECTOR(s, CLT_I8, 100, 100);
    ASSERT_TENSOR(s, clt_matmul(s, bytes, VECTOR(s, CLT_I8, 2, 1)), CLT_I8, CLT_NO_DIMS, 44);
    ASSERT_TENSOR(s, clt_matmul(s, bytes, VECTOR(s, CLT_F32, 2, 0.5)), CLT_F32, CLT_NO_DIMS, 250);
    clt_tensor *links = TENSOR(s, CLT_BOOL, CLT_DIMS(2, 2), 1, 1, 0, 1);
    ASSERT_ELEMENTS(s, clt_matmul(s, links, links), uint8_t, 1, 1, 0, 1);
}

TEST_SCOPE(half_types_neither_round_nor_overflow_on_the_way)
{
    clt_tensor *a = VECTOR(s, CLT_F16, 300, 1, 300), *b = VECTOR(s, CLT_F16, 300, 1, -300);
    ASSERT_TENSOR(s, clt_matmul(s, a, b), CLT_F16, CLT_NO_DIMS, 1);
}

TEST_SCOPE(matmul_names_what_does_not_fit)
{
    ck_assert_ptr_null(clt_matmul(s, zeros(s, CLT_DIMS(2, 3)), zeros(s, CLT_DIMS(1, 2))));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_matmul: axis 1 of shape (2, 3) and axis 0 of shape (1, 2) differ");
    clt_matmul(s, zeros(s, CLT_DIMS(2, 3, 3)), zeros(s, CLT_DIMS(4, 3, 3)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "do not broadcast");
    clt_matmul(s, clt_float(s, 1), zeros(s, CLT_DIMS(1)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "at least one axis");
    clt_matmul(s, zeros(s, CLT_DIMS(INT64_C(1) << 40, 1)), zeros(s, CLT_DIMS(1, INT64_C(1) << 40)));
    ck_assert_int_ne(clt_error(s), CLT_OK);
    clt_clear_error(s);
    clt_matmul(s, NULL, zeros(s, CLT_DIMS(1)));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_matmul");
}

TEST_SCOPE(tensordot_sums_over_paired_axes)
{
    clt_tensor *a = counting(s, CLT_F32, CLT_DIMS(2, 3), 1), *b = counting(s, CLT_F32, CLT_DIMS(3, 2, 2), 0);
    ASSERT_TENSOR(s, clt_tensordot(s, a, b, CLT_DIMS(-1, 0), CLT_DIMS(0, 1)), CLT_F32, CLT_DIMS(2), 130, 151);
    ASSERT_TENSOR(
        s, clt_tensordot(s, VECTOR(s, CLT_F32, 1, 2), VECTOR(s, CLT_F32, 3, 4), CLT_NO_DIMS, CLT_NO_DIMS),
        CLT_F32, CLT_DIMS(2, 2), 3, 4, 6, 8);
    clt_tensordot(s, a, b, CLT_DIMS(1), CLT_DIMS(0, 1));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "counts 1 and 2");
    clt_tensordot(s, a, b, CLT_DIMS(2), CLT_DIMS(0));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_tensordot");
    clt_tensordot(s, a, b, CLT_DIMS(0), CLT_DIMS(0));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "differ in length");
}

TEST_SCOPE(vecdot_conjugates_its_first_operand_and_broadcasts)
{
    clt_tensor *z = VECTOR(s, CLT_C64, 1, 2, 0, 1), *w = VECTOR(s, CLT_C64, 3, 4, 1, 0);
    ASSERT_TENSOR(s, clt_vecdot(s, z, w, -1), CLT_C64, CLT_NO_DIMS, 11, -3);
    clt_tensor *matrix = counting(s, CLT_F32, CLT_DIMS(2, 3), 1);
    ASSERT_TENSOR(s, clt_vecdot(s, matrix, TENSOR(s, CLT_F32, CLT_DIMS(2, 1), 1, -2), -2), CLT_F32,
                  CLT_DIMS(3), -7, -8, -9);
    clt_vecdot(s, matrix, VECTOR(s, CLT_F32, 1), -1);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "differ in length");
    clt_vecdot(s, matrix, z, -2);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_vecdot");
}

/* Einstein summation by its definition, for explicit subscripts in the letters a to g. */
static void assert_einsum(clt_scope *s, const char *text, const int64_t sizes[7])
{
    char terms[5][8] = {{0}};
    int count = 0;
    for (const char *at = text; *at; at += strspn(at, ",->")) {
        size_t length = strcspn(at, ",-");
        memcpy(terms[count++], at, length);
        at += length;
    }
    count -= text[strlen(text) - 1] != '>';

    uint64_t seed = 1;
    double *values[5];
    clt_tensor *tensors[5];
    int64_t total = 1;
    for (int i = 0; i <= count; i++) {
        clt_dims shape = {.count = (int)strlen(terms[i])};
        size_t size = 1;
        for (int j = 0; j < shape.count; j++)
            size *= (size_t)(shape.at[j] = sizes[terms[i][j] - 'a']);
        values[i] = calloc(size, sizeof(double));
        for (size_t j = 0; i < count && j < size; j++)
            values[i][j] = (double)random_between(&seed, -3, 3);
        tensors[i] = tensor_of(s, CLT_F32, shape, size, values[i]);
    }
    for (int letter = 0; letter < 7; letter++)
        total *= strchr(text, 'a' + letter) ? sizes[letter] : 1;

    for (int64_t point = 0; point < total; point++) {
        int64_t index[7] = {0}, rest = point;
        for (int letter = 0; letter < 7; letter++) {
            if (strchr(text, 'a' + letter)) {
                index[letter] = rest % sizes[letter];
                rest /= sizes[letter];
            }
        }
        double term = 1;
        for (int i = 0; i <= count; i++) {
            int64_t flat = 0;
            for (const char *letter = terms[i]; *letter; letter++)
                flat = flat * sizes[*letter - 'a'] + index[*letter - 'a'];
            if (i < count)
                term *= values[i][flat];
            else
                values[i][flat] += term;
        }
    }
    clt_tensor *result = clt_einsum(s, text, count, tensors);
    ASSERT_SHAPE(result, clt_shape_of(tensors[count]));
    ASSERT_ARRAY(s, result, 0, (size_t)clt_size_of(result), values[count]);
    for (int i = 0; i <= count; i++)
        free(values[i]);
}

TEST_SCOPE(einsum_agrees_with_its_definition)
{
    static const char *const cases[] = {"aa->",         "aab->ba",        "abc->ca",    "ab,ab->ab",
                                        "a,b->ba",      "ab,bc->ca",      "abg,gb->ag", "ab,cd->ad",
                                        "ab,bc,cd->ad", "ab,ab,ab->",     ",a->a",      "aba,bc->c",
                                        "ab,bc,ca->b",  "ab,cd,bc,de->ea"};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_einsum(s, cases[i], (int64_t[]){2, 3, 4, 3, 2, 2, 1});
}

TEST_SCOPE(einsum_finds_matrices_among_any_axes)
{
    static const char *const cases[] = {"dae,dbe->dab",  "adc,cbd->ba",        "daec,dbec->deab",
                                        "adc,ecb->adeb", "dfeac,edfcb->fedab", "dca,bce->adeb",
                                        "ac,dbc->dab"};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_einsum(s, cases[i], (int64_t[]){9, 11, 7, 3, 5, 2, 1});
}

TEST_SCOPE(einsum_has_numpys_defaults_and_broadcasting)
{
    clt_tensor *x = zeros(s, CLT_DIMS(5, 1, 2, 3)), *y = zeros(s, CLT_DIMS(4, 3, 6));
    ASSERT_SHAPE(EINSUM(s, "...ij, ...jk", x, y), CLT_DIMS(5, 4, 2, 6));
    ASSERT_SHAPE(EINSUM(s, "b...A", x), CLT_DIMS(1, 2, 3, 5));
    ASSERT_SHAPE(EINSUM(s, "abcd,bde->e...cb", x, y), CLT_DIMS(6, 2, 4));
    ASSERT_VALUES(s, EINSUM(s, "i,i", VECTOR(s, CLT_F32, 2), VECTOR(s, CLT_F32, 1, 2, 3)), 12);
}

TEST_SCOPE(einsum_of_one_operand_without_a_sum_is_a_view)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, 2, 3, 4);
    clt_assign(s, EINSUM(s, "ii->i", x), clt_float(s, 0));
    ASSERT_VALUES(s, x, 0, 2, 3, 0);
}

TEST_SCOPE(einsum_multiplies_the_cheapest_pair_first)
{
    /* The first two alone would give 2^40 elements. */
    clt_tensor *column = clt_ones(s, CLT_F32, CLT_DIMS(1 << 20));
    ASSERT_VALUES(s, clt_select(s, EINSUM(s, "i,j,j->i", column, column, column), 0, 7), 1 << 20);
}

TEST_SCOPE(einsum_of_half_types_rounds_only_its_result)
{
    /* The first steps give 80,000, which is beyond f16, and 257, which bf16 rounds to 256. */
    clt_tensor *large = clt_full(s, CLT_F16, CLT_DIMS(2, 400), clt_int(s, 200));
    clt_tensor *small = clt_full(s, CLT_F16, CLT_DIMS(2), clt_float(s, 0x1p-10));
    ASSERT_TENSOR(s, EINSUM(s, "ij,i->i", large, small), CLT_F16, CLT_DIMS(2), 78.125, 78.125);
    clt_tensor *row = VECTOR(s, CLT_F16, 200, 200);
    ASSERT_TENSOR(s, EINSUM(s, "j,j,i->i", row, row, small), CLT_F16, CLT_DIMS(2), 78.125, 78.125);
    clt_tensor *terms = TENSOR(s, CLT_BF16, CLT_DIMS(2, 2), 256, 1, 256, 0);
    ASSERT_TENSOR(s, EINSUM(s, "ij,i->", terms, VECTOR(s, CLT_BF16, 1, -1)), CLT_BF16, CLT_NO_DIMS, 1);
    ASSERT_TENSOR(s, EINSUM(s, "ij->j", terms), CLT_BF16, CLT_DIMS(2), 512, 1);
}

TEST_SCOPE(einsum_names_what_is_wrong_with_its_subscripts)
{
    static const struct {
        const char *text;
        clt_status status;
        const char *message;
    } cases[] = {{"ij", CLT_VALUE_ERROR, "fewer operands than the 2 given"},
                 {"ij,jk,kl", CLT_VALUE_ERROR, "more operands than the 2 given"},
                 {"i1,jk", CLT_VALUE_ERROR, "not '1'"},
                 {"i\xc3,jk", CLT_VALUE_ERROR, "not byte 195"},
                 {"..j,jk", CLT_VALUE_ERROR, "not '.'"},
                 {"......,jk", CLT_VALUE_ERROR, "more than one"},
                 {"ij,jk->il", CLT_VALUE_ERROR, "'l' is in no operand"},
                 {"ij,jk->ii", CLT_VALUE_ERROR, "'i' is repeated"},
                 {"ij,jk->i->k", CLT_VALUE_ERROR, "only one term"},
                 {"...j,jk->k", CLT_VALUE_ERROR, "needs a \"...\""},
                 {"i,jk", CLT_SHAPE_ERROR, "operand 0 has shape (2, 3) but 1 subscripts"},
                 {"ii,jk", CLT_SHAPE_ERROR, "diagonal 'i'"},
                 {"ij,kj", CLT_SHAPE_ERROR, "does not broadcast with length 3"},
                 {"abcdefghijklmnopqrstuvwxyzABCDEFG,jk", CLT_SHAPE_ERROR, "more than 32"}};
    clt_tensor *operands[] = {zeros(s, CLT_DIMS(2, 3)), zeros(s, CLT_DIMS(3, 4))};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(clt_einsum(s, cases[i].text, 2, operands));
        ASSERT_ERROR(s, cases[i].status, cases[i].message);
    }
    clt_einsum(s, NULL, 2, operands);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
    clt_einsum(s, "", 0, operands);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "1 to 32 operands");
}
