/* Cross-entropy. Its rule saves the logits and two numbers for each row, and gives the gradient in one pass.
 */
#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "routines/long_rows.h"
#include "scope/rule.h"

#define DEFAULT_IGNORE_INDEX (-100)

/* Tensor cores read only rows that start on so many bytes. A product copies an operand that has others. */
#define ROW_ALIGNMENT 16

/* Padding may add up to one part in so many to a gradient. */
#define MOST_PADDING 8

/* Here the classes are the last axis of the logits. What belongs to a row keeps that axis, with size 1. */
enum input {
    LOGITS,
    WEIGHTS,
    INPUTS
};

/* The logarithm of a probability is logit - PEAK - LOG_TOTAL. As one number, those two would lose the digits
 * that matter if the logits are large. They are outputs so that the gradient has a gradient, in which PEAK is
 * constant. */
enum output_role {
    OF_LABEL, /* -log(probability of the label) */
    OF_ALL,   /* the weighted sum of that over all classes, or NULL without smoothing */
    PEAK,
    LOG_TOTAL,
    OUTPUTS
};

struct saved {
    clt_tensor *logits, *weights, *classes, *peak, *log_total;
};

static clt_tensor *log_probabilities(clt_scope *s, clt_tensor *logits, const struct saved *saved)
{
    return clt_subtract(s, clt_subtract(s, clt__widen(s, logits), saved->peak), saved->log_total);
}

static clt_tensor *sum_rows(clt_scope *s, clt_tensor *x)
{
    return clt_sum(s, x, CLT_DIMS(-1), true);
}

static clt_tensor *weighted(clt_scope *s, clt_tensor *x, clt_tensor *weights)
{
    return weights ? clt_multiply(s, x, weights) : x;
}

/* A sum of terms, of which NULL stands for zeros. */
static clt_tensor *plus(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return a && b ? clt_add(s, a, b) : a ? a : b;
}

/* How many elements after each row of the gradient spare the products that read it a copy. */
static int64_t padding_for(clt_scope *s, const clt_tensor *logits)
{
    struct axis classes = logits->axes[logits->rank - 1];
    int64_t unit = ROW_ALIGNMENT / clt__dtypes[logits->dtype].size;
    int64_t padding = divide_up(classes.size, unit) * unit - classes.size;
    return clt__target(s)->gpu_schedule && classes.stride == 1 && padding <= classes.size / MOST_PADDING
               ? padding
               : 0;
}

static clt_tensor *padded(clt_scope *s, clt_tensor *x, int64_t padding)
{
    if (!x || !padding)
        return x;
    clt_dims before = {.count = x->rank}, after = before;
    after.at[x->rank - 1] = padding;
    return clt_pad(s, x, before, after, CLT_PAD_CONSTANT, NULL);
}

static clt_tensor *gradient_of_logits(clt_scope *s, const struct saved *saved, clt_tensor *const *seeds)
{
    clt_tensor *weights = saved->weights;
    int64_t count = clt_length_of(saved->logits, -1), padding = padding_for(s, saved->logits);
    clt_tensor *share = plus(s, seeds[OF_LABEL], seeds[LOG_TOTAL]);
    if (seeds[OF_ALL])
        share = plus(s, share,
                     clt_multiply(s, seeds[OF_ALL], weights ? sum_rows(s, weights) : clt_int(s, count)));
    if (!share)
        return NULL;

    clt_tensor *gradient =
        clt_multiply(s, clt_exp(s, log_probabilities(s, padded(s, saved->logits, padding), saved)), share);
    if (seeds[OF_LABEL]) {
        clt_tensor *classes = clt__convert(s, clt__iota(s, CLT_DIMS(count + padding)), saved->classes->dtype);
        gradient = clt_where(s, clt_equal(s, classes, saved->classes),
                             clt_subtract(s, gradient, seeds[OF_LABEL]), gradient);
    }
    if (seeds[OF_ALL])
        gradient = clt_subtract(s, gradient, weighted(s, seeds[OF_ALL], padded(s, weights, padding)));
    return clt_slice(s, clt__convert(s, gradient, saved->logits->dtype), -1, 0, count, 1);
}

static void pull_back(clt_scope *s, const struct pullback *p)
{
    struct saved saved = {p->saved[0], p->saved[1], p->saved[2], p->saved[3], p->saved[4]};
    /* If the loss is still pending, the gradient's kernel would go over each row for these, and so would it.
     */
    clt_eval_many(s, 2, (clt_tensor *[]){saved.peak, saved.log_total});
    if (p->wanted[LOGITS])
        p->gradients[LOGITS] = gradient_of_logits(s, &saved, p->seeds);
    if (p->wanted[WEIGHTS] && p->seeds[OF_ALL])
        p->gradients[WEIGHTS] =
            clt_multiply(s, clt_negative(s, p->seeds[OF_ALL]), log_probabilities(s, saved.logits, &saved));
}

/* The element of each row of `x` in its class, which is NOWHERE for a bad label. Rows broadcast. */
static clt_tensor *pick(clt_scope *s, clt_tensor *x, clt_tensor *classes)
{
    clt_dims shape = clt_shape_of(classes);
    int64_t stride = x->axes[x->rank - 1].stride;
    clt_tensor *first = clt__broadcast(s, clt_slice(s, x, -1, 0, 1, 1), shape);
    if (!first)
        return NULL;
    struct view view;
    clt__view_of(first, &view);
    if (stride != 1)
        classes = clt_where(s, clt_less(s, classes, clt_int(s, 0)), classes,
                            clt_multiply(s, classes, clt_int(s, stride)));
    return classes ? clt__gather(s, x, &view, classes) : NULL;
}

/* Sets the peak and the total, if the rows are those of a matrix that suits the routine. */
static bool measure_long_rows(clt_scope *s, struct saved *saved)
{
    struct view view;
    struct axis rows;
    clt__view_of(saved->logits, &view);
    struct axis classes = view.axes[view.rank - 1];
    if (classes.stride != 1 || !clt__merge_axes(&view, 0, view.rank - 1, &rows) ||
        !clt__suits_long_rows(clt__target(s), rows.size, classes.size))
        return false;
    clt_tensor *matrix = clt__view(s, saved->logits, &(struct view){2, view.offset, {rows, classes}}),
               *results[2];
    struct output output = {clt__dtypes[saved->logits->dtype].computed, clt_shape_of(saved->classes)};
    struct routine_use use = {&clt__long_rows_routine,           1,    &matrix, 2,
                              (struct output[]){output, output}, NULL, 0};
    if (matrix && clt__routine_results(s, &use, results)) {
        saved->peak = results[0];
        saved->log_total = results[1];
    }
    return true;
}

static void measure_rows(clt_scope *s, clt_tensor *logits, clt_tensor *weights, clt_tensor *classes,
                         bool smooths, clt_tensor **outputs)
{
    static const struct rule rule = {.pull_back = pull_back};
    clt_tensor *inputs[INPUTS] = {logits, smooths ? weights : NULL};
    bool taped = clt__begin_rule(s, INPUTS, inputs);
    struct saved saved = {logits, inputs[WEIGHTS], classes, NULL, NULL};
    clt_tensor *shifted = NULL;
    if (smooths || !measure_long_rows(s, &saved)) {
        saved.peak = clt_max(s, clt__widen(s, logits), CLT_DIMS(-1), true);
        shifted = clt_subtract(s, clt__widen(s, logits), saved.peak);
        saved.log_total = clt_log(s, sum_rows(s, clt_exp(s, shifted)));
    }
    outputs[PEAK] = saved.peak;
    outputs[LOG_TOTAL] = saved.log_total;
    outputs[OF_LABEL] = clt_subtract(s, saved.log_total,
                                     clt_subtract(s, clt__widen(s, pick(s, logits, classes)), saved.peak));
    if (smooths) {
        /* This sum need not wait for LOG_TOTAL, so it shares that one's pass. */
        clt_tensor *whole = weights ? sum_rows(s, weights) : clt_int(s, clt_length_of(logits, -1));
        outputs[OF_ALL] = clt_subtract(s, clt_multiply(s, saved.log_total, whole),
                                       sum_rows(s, weighted(s, shifted, weights)));
    }
    if (!taped)
        return;
    /* A GPU compares narrow integers in half the time. A bad label stays out of range. */
    if (clt_length_of(logits, -1) <= INT32_MAX - ROW_ALIGNMENT)
        classes = clt__convert(s, clt_maximum(s, classes, clt_int(s, -1)), CLT_I32);
    clt_tensor *kept[] = {logits, saved.weights, classes, clt__keep_when_computed(s, saved.peak),
                          clt__keep_when_computed(s, saved.log_total)};
    clt__end_rule(
        s, &(struct rule_use){&rule, {INPUTS, inputs}, {OUTPUTS, outputs}, {COUNT_OF(kept), kept}, NULL, 0});
}

static bool check_options(clt_scope *s, const clt_cross_entropy_options *options, int64_t count)
{
    clt_tensor *weight = options->weight, *ignored = options->ignore_index;
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)) ||
        (weight &&
         !(clt__check_operands(s, 1, &weight) && clt__require_kind(s, weight->dtype, KIND_FLOAT))) ||
        (ignored && !clt__check_operands(s, 1, &ignored)))
        return false;
    if (weight && (weight->rank != 1 || weight->size != count))
        return clt__fail(s, CLT_SHAPE_ERROR, "weights of shape %s do not fit %" PRId64 " classes",
                         SHAPE_TEXT(weight), count);
    if (ignored && (ignored->rank || !has_kind(ignored->dtype, KIND_INTEGER)))
        return clt__fail(s, CLT_VALUE_ERROR, "ignore_index is an integer of rank 0");
    if (!(options->label_smoothing >= 0 && options->label_smoothing <= 1))
        return clt__fail(s, CLT_VALUE_ERROR, "label_smoothing is %g, not 0 to 1", options->label_smoothing);
    return (unsigned)options->reduction <= CLT_REDUCTION_NONE ||
           clt__fail(s, CLT_VALUE_ERROR, "%d is no reduction", (int)options->reduction);
}

static bool check_shapes(clt_scope *s, const clt_tensor *logits, const clt_tensor *labels, int axis)
{
    if (!clt__require_kind(s, logits->dtype, KIND_FLOAT))
        return false;
    if (!has_kind(labels->dtype, KIND_INTEGER))
        return clt__fail(s, CLT_TYPE_ERROR, "labels are integers, not %s", clt_dtype_name(labels->dtype));
    bool fit = labels->rank + 1 == logits->rank && logits->axes[axis].size > 0;
    for (int i = 0; fit && i < labels->rank; i++)
        fit = labels->axes[i].size == logits->axes[i + (i >= axis)].size;
    return fit ||
           clt__fail(
               s, CLT_SHAPE_ERROR,
               "labels of shape %s do not fit logits of shape %s, with one or more classes on axis %d%s",
               SHAPE_TEXT(labels), SHAPE_TEXT(logits), axis,
               axis < logits->rank - 1 ? "; for the last axis, set channels_last" : "");
}

static clt_tensor *reduce(clt_scope *s, clt_tensor *losses, clt_tensor *counted, clt_reduction_mode reduction)
{
    if (reduction == CLT_REDUCTION_NONE)
        return clt_squeeze(s, losses, CLT_DIMS(-1));
    clt_tensor *total = clt_sum(s, losses, CLT_ALL_AXES, false);
    return reduction == CLT_REDUCTION_SUM ? total
                                          : clt_divide(s, total, clt_sum(s, counted, CLT_ALL_AXES, false));
}

static clt_tensor *cross_entropy(clt_scope *s, clt_tensor *logits, clt_tensor *labels,
                                 const clt_cross_entropy_options *options)
{
    int axis = (int)(options->channels_last || logits->rank < 2 ? larger(logits->rank - 1, 0) : 1);
    if (!check_shapes(s, logits, labels, axis) || !check_options(s, options, logits->axes[axis].size))
        return NULL;
    int64_t count = logits->axes[axis].size;
    clt_dtype wide = clt__dtypes[logits->dtype].computed;
    logits = clt_moveaxis(s, logits, CLT_DIMS(axis), CLT_DIMS(-1));
    labels = clt_expand_dims(s, clt__convert(s, labels, CLT_I64), CLT_DIMS(-1));
    clt_tensor *weights = options->weight ? clt__convert(s, options->weight, wide) : NULL;
    clt_tensor *is_ignored = clt_equal(
        s, labels,
        clt__convert(s, options->ignore_index ? options->ignore_index : clt_int(s, DEFAULT_IGNORE_INDEX),
                     CLT_I64));
    /* As unsigned indices, negative labels do not count from the end. */
    clt_tensor *classes =
        clt__index_offsets(s, clt__convert(s, clt_where(s, is_ignored, clt_int(s, 0), labels), CLT_U64),
                           (struct axis){count, 1});
    if (!classes)
        return NULL;

    double smoothing = options->label_smoothing;
    clt_tensor *outputs[OUTPUTS] = {NULL}, *weight = weights ? pick(s, weights, classes) : NULL;
    measure_rows(s, logits, weights, classes, smoothing > 0, outputs);
    clt_tensor *losses = weighted(s, outputs[OF_LABEL], weight), *zero = clt__number(s, wide, 0);
    if (smoothing > 0)
        losses = clt_add(s, clt_multiply(s, losses, clt_float(s, 1 - smoothing)),
                         clt_multiply(s, outputs[OF_ALL], clt_float(s, smoothing / (double)count)));
    return reduce(s, clt_where(s, is_ignored, zero, losses),
                  clt_where(s, is_ignored, zero, weight ? weight : clt_int(s, 1)), options->reduction);
}

clt_tensor *clt_cross_entropy(clt_scope *s, clt_tensor *logits, clt_tensor *labels,
                              const clt_cross_entropy_options *options)
{
    return OPERATION(s, cross_entropy(s, logits, labels, options ? options : &(clt_cross_entropy_options){0}),
                     logits, labels);
}
