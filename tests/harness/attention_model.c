/* Attention by its definition, one query at a time, in double. */
#include "attention_model.h"

#include <stdlib.h>

struct model {
    const struct attention_case *c;
    uint64_t state;
    double *q, *k, *v, *mask;
    int64_t *lengths;
};

/* Sixteenths up to 2, which every type holds exactly. */
static double *random_elements(struct model *model, int count)
{
    double *elements = calloc((size_t)count, sizeof *elements);
    ck_assert_ptr_nonnull(elements);
    for (int i = 0; i < count; i++)
        elements[i] = (double)random_between(&model->state, -32, 32) / 16;
    return elements;
}

/* The host lays the elements out, so that no other kernel has a part in the test. */
static clt_tensor *operand(clt_scope *s, const struct attention_case *c, const double *elements, int heads,
                           int lines, int size)
{
    int64_t odd = (size + 1) | 1, item = (int64_t)heads * lines * odd, at = 0;
    const clt_dims layouts[] = {CLT_DIMS((int64_t)heads * lines * size, (int64_t)lines * size, size, 1),
                                CLT_DIMS((int64_t)heads * lines * size, size, (int64_t)heads * size, 1),
                                CLT_DIMS(item, lines * odd, odd, 1), CLT_DIMS(item, lines * odd, 1, lines)};
    const int64_t *strides = layouts[c->layout].at;
    int64_t offset = c->layout == UNALIGNED;
    double *storage = calloc((size_t)(c->batch * item + 1), sizeof *storage);
    ck_assert_ptr_nonnull(storage);
    for (int64_t i = 0; i < (int64_t)c->batch * heads * lines * size; i++) {
        at = offset + i / size / lines / heads * strides[0] + i / size / lines % heads * strides[1] +
             i / size % lines * strides[2] + i % size * strides[3];
        storage[at] = elements[i];
    }
    clt_tensor *flat = tensor_of(s, c->dtype, CLT_DIMS(at + 1), (size_t)at + 1, storage);
    free(storage);
    return clt_as_strided(s, flat, CLT_DIMS(c->batch, heads, lines, size), layouts[c->layout], offset);
}

static clt_tensor *make_mask(clt_scope *s, struct model *model)
{
    const struct attention_case *c = model->c;
    int matrices = c->mask == BOOLS_BY_ITEM ? c->batch : c->key_heads * c->sharing;
    int count = c->mask == F32_BY_KEY ? c->keys : matrices * c->queries * c->keys;
    double *mask = model->mask = random_elements(model, count);
    for (int i = 0; i < count; i++)
        mask[i] = c->mask == BOOLS_BY_ITEM ? mask[i] > -1 : mask[i] > -1 ? mask[i] : -INFINITY;
    if (c->mask == BOOLS_BY_ITEM)
        return tensor_of(s, CLT_BOOL, CLT_DIMS(matrices, 1, c->queries, c->keys), (size_t)count, mask);
    if (c->mask == FLOATS_BY_HEAD)
        return tensor_of(s, c->dtype, CLT_DIMS(matrices, c->queries, c->keys), (size_t)count, mask);
    return tensor_of(s, CLT_F32, CLT_DIMS(c->keys), (size_t)count, mask);
}

static void draw_lengths(struct model *model)
{
    const struct attention_case *c = model->c;
    for (int64_t item = 0; item < c->batch; item++) {
        int64_t length =
            c->has_lengths ? random_between(&model->state, item ? 0 : c->keys / 2, c->keys) : c->keys;
        model->lengths[item] = length;
        for (int64_t head = item * c->key_heads; head < (item + 1) * c->key_heads; head++) {
            for (int64_t i = length * c->size; i < (int64_t)c->keys * c->size; i++)
                model->k[head * c->keys * c->size + i] = NAN;
            for (int64_t i = length * c->value_size; i < (int64_t)c->keys * c->value_size; i++)
                model->v[head * c->keys * c->value_size + i] = NAN;
        }
    }
}

static double bias_of(const struct model *model, int64_t item, int64_t head, int64_t query, int64_t key)
{
    const struct attention_case *c = model->c;
    int64_t place = query + model->lengths[item] - c->queries;
    if (((c->causal || c->window) && key > place) || (c->window && key <= place - c->window))
        return -INFINITY;
    if (c->mask == BOOLS_BY_ITEM)
        return model->mask[(item * c->queries + query) * c->keys + key] != 0 ? 0 : -INFINITY;
    if (c->mask == FLOATS_BY_HEAD)
        return model->mask[(head * c->queries + query) * c->keys + key];
    return c->mask == F32_BY_KEY ? model->mask[key] : 0;
}

/* Adds a row's result to zeros, and returns its log-sum-exp. No score can overflow a double's exp. */
static double attend(const struct model *model, int64_t row, double *result)
{
    const struct attention_case *c = model->c;
    int64_t heads = (int64_t)c->key_heads * c->sharing, head = row / c->queries % heads;
    int64_t item = row / c->queries / heads, first = (item * c->key_heads + head / c->sharing) * c->keys;
    double total = 0, scale = c->scale != 0 ? c->scale : 1 / sqrt(c->size);
    for (int64_t key = 0; key < model->lengths[item]; key++) {
        double bias = bias_of(model, item, head, row % c->queries, key), dot = 0;
        if (isinf(bias))
            continue;
        for (int i = 0; i < c->size; i++)
            dot += model->q[row * c->size + i] * model->k[(first + key) * c->size + i];
        double weight = exp(scale * dot + bias);
        total += weight;
        for (int i = 0; i < c->value_size; i++)
            result[i] += weight * model->v[(first + key) * c->value_size + i];
    }
    for (int i = 0; i < c->value_size && total > 0; i++)
        result[i] /= total;
    return log(total);
}

void assert_attention(struct place place, clt_scope *s, const struct attention_case *c)
{
    int heads = c->key_heads * c->sharing, rows = c->batch * heads * c->queries;
    struct model model = {.c = c, .state = c->seed, .lengths = calloc((size_t)c->batch, sizeof(int64_t))};
    model.q = random_elements(&model, rows * c->size);
    model.k = random_elements(&model, c->batch * c->key_heads * c->keys * c->size);
    model.v = random_elements(&model, c->batch * c->key_heads * c->keys * c->value_size);
    size_t count = (size_t)rows * (size_t)c->value_size;
    double *expected = calloc(count + (size_t)rows, sizeof *expected);
    ck_assert(model.lengths && expected);
    draw_lengths(&model);

    clt_attention_options options = {.scale = c->scale, .causal = c->causal, .window = c->window};
    options.mask = c->mask ? make_mask(s, &model) : NULL;
    options.key_length = c->has_lengths ? clt_from_host(s, CLT_I64, CLT_DIMS(c->batch), model.lengths) : NULL;
    clt_tensor *logsumexp,
        *result = clt_attention_with_logsumexp(s, operand(s, c, model.q, heads, c->queries, c->size),
                                               operand(s, c, model.k, c->key_heads, c->keys, c->size),
                                               operand(s, c, model.v, c->key_heads, c->keys, c->value_size),
                                               &options, &logsumexp);
    for (int64_t row = 0; row < rows; row++)
        expected[count + (size_t)row] = attend(&model, row, expected + row * c->value_size);

    /* Values are up to 2. A half type rounds the result, and tensor cores round the weights too. */
    double computed = c->dtype == CLT_F64 ? 1e-13 : 4e-6;
    double stored = c->dtype == CLT_F16 ? 0x1p-10 : c->dtype == CLT_BF16 ? 0x1p-7 : computed;
    assert_at_scale(place, s, result, stored, 2, count, expected);
    assert_at_scale(place, s, logsumexp, computed, 2, (size_t)rows, expected + count);
    assert_dims(place, clt_shape_of(result), CLT_DIMS(c->batch, heads, c->queries, c->value_size));
    ck_assert_int_eq(clt_dtype_of(result), c->dtype);
    void *arrays[] = {model.q, model.k, model.v, model.mask, model.lengths, expected};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}
