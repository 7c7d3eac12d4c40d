/* Cross-entropy and dropout against their formulas, and whole steps of training. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define ROWS 5
#define CLASSES 37

struct problem {
    double logits[ROWS][CLASSES], weights[CLASSES], labels[ROWS];
    double smoothing;
    double losses[ROWS], gradient[ROWS][CLASSES], total_weight; /* the gradient is that of the sum */
};

/* Every float type holds these logits. A row with the label `ignored` counts for nothing. */
static void pose_problem(struct problem *p, bool weighted, double smoothing, double ignored)
{
    *p = (struct problem){.labels = {0, CLASSES - 1, ignored, 7, 7}, .smoothing = smoothing};
    for (int c = 0; c < CLASSES; c++)
        p->weights[c] = weighted ? 0.5 + c % 4 : 1;
    for (int row = 0; row < ROWS; row++) {
        double total = 0, mass = 0, targets[CLASSES];
        for (int c = 0; c < CLASSES; c++) {
            p->logits[row][c] = ((row * 11 + c * 7) % 23 - 11) / 4.0;
            total += exp(p->logits[row][c]);
            targets[c] = p->weights[c] * ((c == p->labels[row]) * (1 - smoothing) + smoothing / CLASSES);
            mass += targets[c];
        }
        for (int c = 0; c < CLASSES && p->labels[row] != ignored; c++) {
            p->losses[row] -= targets[c] * (p->logits[row][c] - log(total));
            p->gradient[row][c] = mass * exp(p->logits[row][c]) / total - targets[c];
            p->total_weight += c == p->labels[row] ? p->weights[c] : 0;
        }
    }
}

static clt_tensor *logits_of(clt_scope *s, const struct problem *p, clt_dtype dtype)
{
    return tensor_of(s, dtype, CLT_DIMS(ROWS, CLASSES), (size_t)ROWS * CLASSES, &p->logits[0][0]);
}

static clt_tensor *labels_of(clt_scope *s, const struct problem *p)
{
    return tensor_of(s, CLT_I64, CLT_DIMS(ROWS), ROWS, p->labels);
}

static double sum_of_losses(const struct problem *p)
{
    double sum = 0;
    for (int row = 0; row < ROWS; row++)
        sum += p->losses[row];
    return sum;
}

static void assert_gradient(clt_scope *s, clt_tensor *gradient, const struct problem *p, double tolerance)
{
    ASSERT_ARRAY_AT_SCALE(s, gradient, tolerance, 0.1, (size_t)ROWS * CLASSES, &p->gradient[0][0]);
}

/* A GPU pads the gradient's rows, since 37 halves are no multiple of 16 bytes. */
TEST_SCHEDULES(half_logits_give_an_f32_loss_and_a_half_gradient)
{
    struct problem p;
    pose_problem(&p, false, 0, -100);
    clt_tensor *logits = logits_of(s, &p, CLT_BF16), *gradient;
    clt_tape *tape = clt_begin_tape(s, 1, &logits);
    clt_tensor *loss = clt_cross_entropy(s, logits, labels_of(s, &p), NULL);
    clt_gradients(s, tape, loss, clt_int(s, ROWS - 1), &gradient);
    ck_assert_int_eq(clt_dtype_of(loss), CLT_F32);
    ck_assert_int_eq(clt_dtype_of(gradient), CLT_BF16);
    ASSERT_CLOSE(s, loss, 1e-6, sum_of_losses(&p) / (ROWS - 1));
    assert_gradient(s, gradient, &p, 4e-3);
}

#define LONG_ROW 32771

/* The logits rise along a row, so that a running maximum changes, and those of the first half are minus
 * infinity in the first row. The rows start at every alignment. */
static double long_logit(int64_t row, int64_t at)
{
    return row == 0 && at < LONG_ROW / 2 ? -INFINITY
                                         : floor((double)at / 4096) + (double)((row + at) % 5) / 4;
}

TEST(a_gpu_reads_long_rows_once_and_stores_only_their_gradient)
{
    clt_scope *s = open_scope(MODE_GPU, NULL);
    int64_t rows = 8 + (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_COMPUTE_UNITS);
    double *values = calloc((size_t)(rows * LONG_ROW), sizeof *values),
           *losses = calloc((size_t)rows, sizeof *losses);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t at = 0; at < LONG_ROW; at++)
            losses[row] += exp(values[row * LONG_ROW + at] = long_logit(row, at));
        losses[row] = log(losses[row]) - long_logit(row, LONG_ROW - 1);
    }
    clt_tensor *logits = tensor_of(s, CLT_BF16, CLT_DIMS(rows, LONG_ROW), (size_t)(rows * LONG_ROW), values),
               *gradient;
    clt_tensor *labels = clt_full(s, CLT_I64, CLT_DIMS(rows), clt_int(s, LONG_ROW - 1));
    clt_eval(s, labels);
    uint64_t written = clt_counter(s, CLT_WRITTEN_BYTES);

    clt_tape *tape = clt_begin_tape(s, 1, &logits);
    clt_tensor *loss =
        clt_cross_entropy(s, logits, labels, &(clt_cross_entropy_options){.reduction = CLT_REDUCTION_NONE});
    char plan[4096];
    clt_explain(s, loss, plan, sizeof plan);
    ck_assert_ptr_nonnull(strstr(plan, "long rows"));
    ASSERT_ARRAY(s, loss, 1e-6, (size_t)rows, losses);
    clt_gradients(s, tape, loss, clt_int(s, 1), &gradient);
    clt_eval(s, gradient);
    ck_assert_uint_le(clt_counter(s, CLT_WRITTEN_BYTES) - written, (uint64_t)rows * (2 * LONG_ROW + 64));
    ASSERT_CLOSE(s, clt_select(s, clt_select(s, gradient, 0, -1), 0, -1), 4e-3, exp(-losses[rows - 1]) - 1);
    free(values);
    free(losses);
    close_scope(s);
}

TEST_SCOPE(weights_smoothing_and_an_ignored_class_follow_the_formula)
{
    for (int choice = 1; choice < 4; choice++) {
        struct problem p;
        pose_problem(&p, choice & 1, choice & 2 ? 0.25 : 0, 0);
        clt_tensor *logits = logits_of(s, &p, CLT_F32), *labels = labels_of(s, &p), *gradient;
        clt_cross_entropy_options options = {
            .weight = choice & 1 ? tensor_of(s, CLT_F32, CLT_DIMS(CLASSES), CLASSES, p.weights) : NULL,
            .ignore_index = clt_int(s, 0),
            .label_smoothing = p.smoothing};
        ASSERT_CLOSE(s, clt_cross_entropy(s, logits, labels, &options), 1e-6,
                     sum_of_losses(&p) / p.total_weight);
        options.reduction = CLT_REDUCTION_NONE;
        ASSERT_ARRAY(s, clt_cross_entropy(s, logits, labels, &options), 1e-6, ROWS, p.losses);
        options.reduction = CLT_REDUCTION_SUM;
        clt_tape *tape = clt_begin_tape(s, 1, &logits);
        clt_gradients(s, tape, clt_cross_entropy(s, logits, labels, &options), NULL, &gradient);
        assert_gradient(s, gradient, &p, 1e-5);
    }
}

TEST_SCOPE(the_classes_are_the_second_axis_or_the_last)
{
    struct problem p;
    pose_problem(&p, false, 0, -100);
    clt_tensor *last = clt_expand_dims(s, logits_of(s, &p, CLT_F32), CLT_DIMS(0)), *gradient;
    clt_tensor *second = clt_copy(s, clt_swapaxes(s, last, 1, 2)),
               *labels = clt_reshape(s, labels_of(s, &p), CLT_DIMS(1, ROWS));
    clt_cross_entropy_options options = {.reduction = CLT_REDUCTION_NONE};
    clt_tape *tape = clt_begin_tape(s, 1, &second);
    clt_tensor *losses = clt_cross_entropy(s, second, labels, &options);
    clt_gradients(s, tape, losses, clt_int(s, 1), &gradient);
    ASSERT_SHAPE(losses, CLT_DIMS(1, ROWS));
    ASSERT_ARRAY(s, losses, 1e-6, ROWS, p.losses);
    assert_gradient(s, clt_swapaxes(s, gradient, 1, 2), &p, 1e-5);
    options.channels_last = true;
    ASSERT_ARRAY(s, clt_cross_entropy(s, last, labels, &options), 1e-6, ROWS, p.losses);
}

TEST_SCOPE(huge_and_infinite_logits_lose_nothing)
{
    clt_tensor *logits = VECTOR(s, CLT_F32, 1e30, -INFINITY, 1e30), *gradient;
    clt_tape *tape = clt_begin_tape(s, 1, &logits);
    clt_tensor *loss = clt_cross_entropy(s, logits, clt_int(s, 2), NULL);
    clt_gradients(s, tape, loss, NULL, &gradient);
    ASSERT_CLOSE(s, loss, 1e-6, log(2));
    ASSERT_CLOSE(s, gradient, 1e-6, 0.5, 0, -0.5);

    /* The mean of no labels is NaN, and no logit can change that. */
    tape = clt_begin_tape(s, 1, &logits);
    loss = clt_cross_entropy(s, logits, clt_int(s, -100), NULL);
    clt_gradients(s, tape, loss, NULL, &gradient);
    ASSERT_VALUES(s, loss, NAN);
    ASSERT_VALUES(s, gradient, 0, 0, 0);
}

/* The Hessian is diag(p) - p p^T, and here p is (1/4, 3/4). */
TEST_SCOPE(the_gradient_has_a_gradient)
{
    clt_tensor *logits = VECTOR(s, CLT_F32, 5, 5 + log(3)), *first, *second;
    clt_tape *outer = clt_begin_tape(s, 1, &logits), *inner = clt_begin_tape(s, 1, &logits);
    clt_gradients(s, inner, clt_cross_entropy(s, logits, clt_int(s, 0), NULL), NULL, &first);
    clt_gradients(s, outer, first, VECTOR(s, CLT_F32, 1, 0), &second);
    ASSERT_CLOSE(s, second, 1e-5, 3.0 / 16, -3.0 / 16);
}

TEST_SCOPE(a_bad_label_fails_the_loss_and_the_gradient)
{
    const double labels[] = {3, -1};
    const char *messages[] = {"index 3 is out of range for an axis of size 3", "it is -1"};
    for (int i = 0; i < 2; i++) {
        clt_tensor *logits = counting(s, CLT_F32, CLT_DIMS(2, 3), 0), *gradient;
        clt_tape *tape = clt_begin_tape(s, 1, &logits);
        clt_tensor *loss = clt_cross_entropy(s, logits, VECTOR(s, CLT_I64, 0, labels[i]), NULL);
        ck_assert_int_eq(clt_gradients(s, tape, loss, NULL, &gradient), CLT_OK);
        clt_to_host(s, gradient);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, messages[i]);
        clt_to_host(s, loss);
        ASSERT_ERROR(s, CLT_INDEX_ERROR, messages[i]);
    }
}

TEST_SCOPE(bad_arguments_are_named)
{
    clt_tensor *logits = counting(s, CLT_F32, CLT_DIMS(2, 3), 0), *labels = VECTOR(s, CLT_U8, 0, 1);
    clt_cross_entropy(s, logits, VECTOR(s, CLT_U8, 0, 1, 2), NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "labels of shape (3,) do not fit logits of shape (2, 3)");
    clt_cross_entropy(s, clt_expand_dims(s, logits, CLT_DIMS(0)), clt_expand_dims(s, labels, CLT_DIMS(0)),
                      NULL);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "set channels_last");
    clt_cross_entropy(s, logits, logits, NULL);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "labels are integers");
    clt_cross_entropy(s, logits, labels, &(clt_cross_entropy_options){.weight = logits});
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "do not fit 3 classes");
    clt_cross_entropy(s, logits, labels, &(clt_cross_entropy_options){.label_smoothing = 2});
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "label_smoothing is 2");
    clt_dropout(s, logits, -0.5, 0, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "probability -0.5");
    clt_dropout(s, labels, 0.5, 0, 0);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "uint8");
}

/* ---- Dropout */

TEST_SCOPE(dropout_and_its_gradient_follow_the_stream_and_store_no_mask)
{
    enum {
        SIZE = 40000
    };
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(SIZE), 1), *gradient;
    clt_tensor *draw = TENSOR(s, CLT_I64, CLT_NO_DIMS, 9);
    uint64_t written = clt_counter(s, CLT_WRITTEN_BYTES);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *y = clt_dropout_at(s, x, 0.75, 5, draw);
    double *results = read_doubles(s, y);
    clt_assign(s, draw, clt_int(s, 10));
    clt_gradients(s, tape, y, clt_int(s, 1), &gradient);
    double *slopes = read_doubles(s, gradient);
    ck_assert_uint_le(clt_counter(s, CLT_WRITTEN_BYTES) - written, 2 * sizeof(float) * SIZE + 64);

    double *chances = read_doubles(s, clt_random_uniform(s, 5, 9, CLT_F32, CLT_DIMS(SIZE), 0, 1));
    int kept = 0, wrong = 0;
    for (int i = 0; i < SIZE; i++) {
        double slope = chances[i] < 0.75 ? 0 : 4;
        kept += slope != 0;
        wrong += results[i] != slope * (i + 1) || slopes[i] != slope;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_lt(abs(kept - SIZE / 4), 400);
    ASSERT_ARRAY(s, clt_dropout(s, x, 0.75, 5, 9), 0, SIZE, results);
    ASSERT_VALUES(s, clt_dropout(s, VECTOR(s, CLT_F32, 1, INFINITY), 1, 0, 0), 0, 0);
    ASSERT_VALUES(s, clt_dropout(s, VECTOR(s, CLT_F32, 1, 2), 0, 0, 0), 1, 2);
    free(results);
    free(slopes);
    free(chances);
}

/* ---- Whole steps */

struct learner {
    clt_tensor *weights[2], *inputs, *labels, *draw;
    clt_optimizer *optimizer;
};

static struct learner new_learner(clt_scope *s)
{
    struct learner learner = {.weights = {clt_random_normal(s, 1, 0, CLT_F32, CLT_DIMS(5, 16), 0, 0.5),
                                          clt_random_normal(s, 1, 1, CLT_F32, CLT_DIMS(16, 3), 0, 0.5)},
                              .inputs = clt_random_normal(s, 1, 2, CLT_F32, CLT_DIMS(6, 5), 0, 1),
                              .labels = VECTOR(s, CLT_I64, 0, 1, 2, 2, 1, 0),
                              .draw = clt_zeros(s, CLT_I64, CLT_NO_DIMS)};
    learner.optimizer = clt_adamw(s, 2, learner.weights, &(clt_adamw_options){.max_grad_norm = 1});
    return learner;
}

static clt_tensor *learn(clt_scope *parent, const struct learner *learner)
{
    clt_scope *s = clt_nest(parent);
    clt_tensor *gradients[2];
    clt_tape *tape = clt_begin_tape(s, 2, learner->weights);
    clt_tensor *hidden = clt_relu(s, clt_matmul(s, learner->inputs, learner->weights[0]));
    hidden = clt_dropout_at(s, hidden, 0.125, 7, learner->draw);
    clt_assign(s, learner->draw, clt_add(s, learner->draw, clt_int(s, 1)));
    clt_tensor *loss = clt_keep(
        parent, clt_cross_entropy(s, clt_matmul(s, hidden, learner->weights[1]), learner->labels, NULL));
    clt_gradients(s, tape, loss, NULL, gradients);
    clt_optimizer_step(s, learner->optimizer, 2, gradients, clt_float(s, 0.1));
    clt_close(s);
    return loss;
}

TEST_SCOPE(replays_train_as_the_calls_do_and_both_outlive_a_bad_label)
{
    struct learner called = new_learner(s), replayed = new_learner(s);
    uint64_t downloads = clt_counter(s, CLT_DOWNLOADS);
    clt_begin_capture(s);
    clt_tensor *output = learn(s, &replayed);
    clt_graph *graph = clt_end_capture(s, 1, &output);
    clt_replay(s, graph);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);

    double first = clt_item(s, learn(s, &called)), last = 0;
    learn(s, &called);
    for (int step = 2; step < 12; step++) {
        bool is_bad = step == 4;
        clt_assign(s, clt_select(s, called.labels, 0, 5), clt_int(s, is_bad ? 3 : 0));
        clt_assign(s, replayed.labels, called.labels);
        clt_replay(s, graph);
        clt_tensor *losses[] = {learn(s, &called), output};
        for (int i = 0; is_bad && i < 2; i++) {
            clt_to_host(s, losses[i]);
            ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 3");
        }
        if (!is_bad) {
            last = clt_item(s, losses[0]);
            ASSERT_CLOSE_AT_SCALE(s, output, 1e-4, 1, last);
        }
    }
    ck_assert_double_lt(last, first / 4);
    ASSERT_VALUES(s, clt_optimizer_state(s, called.optimizer, 0), 11);
    ASSERT_VALUES(s, clt_optimizer_state(s, replayed.optimizer, 0), 11);
    ASSERT_VALUES(s, replayed.draw, 12);
    clt_graph_release(graph);
    clt_optimizer_release(called.optimizer);
    clt_optimizer_release(replayed.optimizer);
}
