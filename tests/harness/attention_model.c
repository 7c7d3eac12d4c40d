/* Attention and its gradients by their definitions, one query at a time, in double. */
#include "attention_model.h"

#include <stdlib.h>

struct model {
    const struct attention_case *c;
    uint64_t state;
    double *q, *k, *v, *mask;
    int64_t *lengths;
    double *seeds[2];     /* of the result and the log-sum-exp */
    double *gradients[4]; /* of q, k, v and the mask */
    double *weights;      /* of the present query */
    double *squares;      /* for each key, the sum of the squares of its weights */
};

static double *zeros(int64_t count)
{
    double *elements = calloc((size_t)count, sizeof *elements);
    ck_assert_ptr_nonnull(elements);
    return elements;
}

/* Sixteenths up to 2, which every type holds exactly. */
static double *random_elements(struct model *model, int count)
{
    double *elements = zeros(count);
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

/* A query, and where its keys start among all. */
struct row {
    int64_t number, item, head, query, first_key;
};

static struct row row_at(const struct attention_case *c, int64_t number)
{
    int64_t heads = (int64_t)c->key_heads * c->sharing, head = number / c->queries % heads;
    int64_t item = number / c->queries / heads;
    return (struct row){number, item, head, number % c->queries,
                        (item * c->key_heads + head / c->sharing) * c->keys};
}

static int64_t mask_index(const struct attention_case *c, struct row row, int64_t key)
{
    return c->mask == F32_BY_KEY
               ? key
               : ((c->mask == BOOLS_BY_ITEM ? row.item : row.head) * c->queries + row.query) * c->keys + key;
}

static double bias_of(const struct model *model, struct row row, int64_t key)
{
    const struct attention_case *c = model->c;
    int64_t place = row.query + model->lengths[row.item] - c->queries;
    if (((c->causal || c->window) && key > place) || (c->window && key <= place - c->window))
        return -INFINITY;
    double element = c->mask ? model->mask[mask_index(c, row, key)] : 0;
    return c->mask != BOOLS_BY_ITEM ? element : element != 0 ? 0 : -INFINITY;
}

static double scale_of(const struct attention_case *c)
{
    return c->scale != 0 ? c->scale : 1 / sqrt(c->size);
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_multiple(double *to, double factor, const double *from, int count)
{
    for (int i = 0; i < count && factor != 0; i++)
        to[i] += factor * from[i];
}

/* Adds a row's result to zeros, and returns its log-sum-exp. No score can overflow a double's exp. */
static double attend(const struct model *model, struct row row, double *result)
{
    const struct attention_case *c = model->c;
    double total = 0, *weights = model->weights;
    for (int64_t key = 0; key < model->lengths[row.item]; key++) {
        const double *q = model->q + row.number * c->size, *k = model->k + (row.first_key + key) * c->size;
        double bias = bias_of(model, row, key);
        total += weights[key] = isinf(bias) ? 0 : exp(scale_of(c) * dot(q, k, c->size) + bias);
    }
    for (int64_t key = 0; key < model->lengths[row.item] && total > 0; key++) {
        weights[key] /= total;
        add_multiple(result, weights[key], model->v + (row.first_key + key) * c->value_size, c->value_size);
    }
    return log(total);
}

/* A score moves the result by its weight times (value - result), and the log-sum-exp by its weight. */
static void pull_back(const struct model *model, struct row row, const double *result)
{
    const struct attention_case *c = model->c;
    const double *seed = model->seeds[0] + row.number * c->value_size;
    double common = model->seeds[1][row.number] - dot(seed, result, c->value_size);
    for (int64_t key = 0; key < model->lengths[row.item]; key++) {
        int64_t line = row.first_key + key, q = row.number * c->size, k = line * c->size,
                v = line * c->value_size;
        double weight = model->weights[key];
        if (weight == 0)
            continue;
        double of_score = weight * (dot(seed, model->v + v, c->value_size) + common);
        add_multiple(model->gradients[0] + q, of_score * scale_of(c), model->k + k, c->size);
        add_multiple(model->gradients[1] + k, of_score * scale_of(c), model->q + q, c->size);
        add_multiple(model->gradients[2] + v, weight, seed, c->value_size);
        if (model->gradients[3])
            model->gradients[3][mask_index(c, row, key)] += of_score;
        model->squares[line] += weight * weight;
    }
}

/* Takes the seeds, in the layout of the operands. */
static void start_gradients(clt_scope *s, struct model *model, clt_tensor *const *inputs, clt_tensor **seeds)
{
    const struct attention_case *c = model->c;
    int heads = c->key_heads * c->sharing, rows = c->batch * heads * c->queries;
    model->seeds[0] = c->seeds & SEEDED_RESULT ? random_elements(model, rows * c->value_size)
                                               : zeros((int64_t)rows * c->value_size);
    model->seeds[1] = c->seeds & SEEDED_LOGSUMEXP ? random_elements(model, rows) : zeros(rows);
    if (c->seeds & SEEDED_RESULT)
        seeds[0] = operand(s, c, model->seeds[0], heads, c->queries, c->value_size);
    if (c->seeds & SEEDED_LOGSUMEXP)
        seeds[1] = tensor_of(s, c->dtype == CLT_F64 ? CLT_F64 : CLT_F32,
                             CLT_DIMS(c->batch, heads, c->queries), (size_t)rows, model->seeds[1]);
    for (int i = 0; i < 3 + c->watches_mask; i++)
        model->gradients[i] = zeros(clt_size_of(inputs[i]));
    model->squares = zeros((int64_t)c->batch * c->key_heads * c->keys);
}

/* Elements are up to 2, and a seed's product with a value is about twice the root of their size. A key's
 * rounding errors add up at random, by its weights. */
static void assert_gradients(struct place place, clt_scope *s, const struct model *model,
                             clt_tensor *const *found, double tolerance)
{
    const struct attention_case *c = model->c;
    double squares = 1, slope = 2 * sqrt(c->value_size), of_line = 2 * slope * fabs(scale_of(c));
    for (int64_t i = 0; i < (int64_t)c->batch * c->key_heads * c->keys; i++)
        squares = fmax(squares, model->squares[i]);
    const double sizes[] = {of_line, of_line * sqrt(squares), 2 * sqrt(squares), slope * sqrt(squares)};
    for (int i = 0; i < 3 + c->watches_mask; i++)
        assert_at_scale(place, s, found[i], tolerance, sizes[i], (size_t)clt_size_of(found[i]),
                        model->gradients[i]);
}

static void free_model(struct model *model)
{
    void *arrays[] = {model->q,        model->k,        model->v,       model->mask,   model->lengths,
                      model->seeds[0], model->seeds[1], model->weights, model->squares};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    for (int i = 0; i < COUNT_OF(model->gradients); i++)
        free(model->gradients[i]);
}

void assert_attention(struct place place, clt_scope *s, const struct attention_case *c)
{
    int heads = c->key_heads * c->sharing, rows = c->batch * heads * c->queries;
    struct model model = {.c = c,
                          .state = c->seed,
                          .lengths = calloc((size_t)c->batch, sizeof(int64_t)),
                          .weights = zeros(c->keys)};
    model.q = random_elements(&model, rows * c->size);
    model.k = random_elements(&model, c->batch * c->key_heads * c->keys * c->size);
    model.v = random_elements(&model, c->batch * c->key_heads * c->keys * c->value_size);
    size_t count = (size_t)rows * (size_t)c->value_size;
    double *expected = zeros((int64_t)count + rows);
    ck_assert_ptr_nonnull(model.lengths);
    draw_lengths(&model);

    clt_attention_options options = {.scale = c->scale, .causal = c->causal, .window = c->window};
    options.mask = c->mask ? make_mask(s, &model) : NULL;
    options.key_length = c->has_lengths ? clt_from_host(s, CLT_I64, CLT_DIMS(c->batch), model.lengths) : NULL;
    clt_tensor *inputs[] = {operand(s, c, model.q, heads, c->queries, c->size),
                            operand(s, c, model.k, c->key_heads, c->keys, c->size),
                            operand(s, c, model.v, c->key_heads, c->keys, c->value_size), options.mask};
    clt_tensor *results[2], *seeds[2] = {NULL}, *gradients[4] = {NULL};
    clt_tape *tape = c->seeds ? clt_begin_tape(s, 3 + c->watches_mask, inputs) : NULL;
    results[0] = clt_attention_with_logsumexp(s, inputs[0], inputs[1], inputs[2], &options, &results[1]);
    if (c->seeds) {
        clt_end_tape(s, tape, 2, results);
        start_gradients(s, &model, inputs, seeds);
        clt_pull_back(s, tape, 2, seeds, false, gradients);
        clt_tape_release(tape);
    }
    for (int64_t row = 0; row < rows; row++) {
        expected[count + (size_t)row] = attend(&model, row_at(c, row), expected + row * c->value_size);
        if (model.seeds[1])
            pull_back(&model, row_at(c, row), expected + row * c->value_size);
    }

    /* Values are up to 2. A half type rounds the result, and tensor cores round the weights too. */
    double computed = c->dtype == CLT_F64 ? 1e-13 : 4e-6;
    double stored = c->dtype == CLT_F16 ? 0x1p-10 : c->dtype == CLT_BF16 ? 0x1p-7 : computed;
    assert_at_scale(place, s, results[0], stored, 2, count, expected);
    assert_at_scale(place, s, results[1], computed, 2, (size_t)rows, expected + count);
    assert_dims(place, clt_shape_of(results[0]), CLT_DIMS(c->batch, heads, c->queries, c->value_size));
    ck_assert_int_eq(clt_dtype_of(results[0]), c->dtype);
    if (c->seeds)
        assert_gradients(place, s, &model, gradients, stored);
    free_model(&model);
    free(expected);
}
