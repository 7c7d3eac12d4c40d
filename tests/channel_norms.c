/* Batch and group normalization, against plain loops. */
#include "harness.h"

#include <string.h>

#define ITEMS 3
#define CHANNELS 6
#define PLACES 10
#define COUNT ((size_t)ITEMS * CHANNELS * PLACES)
#define EPSILON 0.25

static const double weights[CHANNELS] = {1, -2, 0.5, 3, 0, 1.5}, biases[CHANNELS] = {0, 1, -1, 2, 4, 0.25};
static const double means[CHANNELS] = {1, 0, -3, 2, 8, 5}, variances[CHANNELS] = {1, 2, 0, 9, 4, 0.5};

struct sample {
    bool channels_last;
    clt_dtype dtype;
    double values[COUNT];
};

static int channel_of(const struct sample *sample, size_t i)
{
    return (int)(sample->channels_last ? i : i / PLACES) % CHANNELS;
}

static clt_tensor *draw(clt_scope *s, struct sample *sample, int variant)
{
    uint64_t random = (uint64_t)variant;
    sample->channels_last = variant % 2;
    sample->dtype = variant / 2 ? CLT_F16 : CLT_F32;
    for (size_t i = 0; i < COUNT; i++)
        sample->values[i] = (double)random_between(&random, -8, 8) + channel_of(sample, i);
    clt_dims shape =
        sample->channels_last ? CLT_DIMS(ITEMS, 2, 5, CHANNELS) : CLT_DIMS(ITEMS, CHANNELS, 2, 5);
    return tensor_of(s, sample->dtype, shape, COUNT, sample->values);
}

static clt_tensor *vector(clt_scope *s, const double *values)
{
    return tensor_of(s, CLT_F32, CLT_ALL_AXES, CHANNELS, values);
}

struct moments {
    double mean, variance;
};

/* Of the elements that are normalized with element i: its channel's, or with `groups` its item's group's. */
static struct moments moments_at(const struct sample *sample, size_t i, int groups)
{
    int together = groups ? CHANNELS / groups : 1;
    double count = 0, sum = 0, squares = 0;
    for (size_t j = 0; j < COUNT; j++)
        if (channel_of(sample, j) / together == channel_of(sample, i) / together &&
            (!groups || j / (COUNT / ITEMS) == i / (COUNT / ITEMS))) {
            count++;
            sum += sample->values[j];
            squares += sample->values[j] * sample->values[j];
        }
    return (struct moments){sum / count, squares / count - sum * sum / (count * count)};
}

#define RUNNING (-1)

static void check_result(clt_scope *s, const struct sample *sample, clt_tensor *y, int groups)
{
    double expected[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        int c = channel_of(sample, i);
        struct moments of =
            groups == RUNNING ? (struct moments){means[c], variances[c]} : moments_at(sample, i, groups);
        expected[i] = (sample->values[i] - of.mean) / sqrt(of.variance + EPSILON) * weights[c] + biases[c];
    }
    ASSERT_ARRAY_AT_SCALE(s, y, sample->dtype == CLT_F16 ? 0x1p-11 : 1e-6, 4, COUNT, expected);
    ck_assert_int_eq(clt_dtype_of(y), sample->dtype);
}

static void check_training(clt_scope *s, const struct sample *sample, clt_tensor *x)
{
    clt_tensor *mean = vector(s, means), *variance = vector(s, variances);
    check_result(s, sample,
                 clt_batch_norm_training(s, x, mean, variance, vector(s, weights), vector(s, biases), 0.25,
                                         EPSILON, sample->channels_last),
                 0);
    double new_means[CHANNELS], new_variances[CHANNELS], count = ITEMS * PLACES;
    for (size_t c = 0; c < CHANNELS; c++) {
        struct moments of = moments_at(sample, sample->channels_last ? c : c * PLACES, 0);
        new_means[c] = 0.75 * means[c] + 0.25 * of.mean;
        new_variances[c] = 0.75 * variances[c] + 0.25 * of.variance * count / (count - 1);
    }
    ASSERT_ARRAY_AT_SCALE(s, mean, 1e-6, 1, CHANNELS, new_means);
    ASSERT_ARRAY(s, variance, 1e-6, CHANNELS, new_variances);
}

/* Both layouts, in f32 and in f16 with parameters of f32. */
TEST_LOOP(normalizations_agree_with_plain_loops, 2 * 4)
{
    clt_scope *s = OPEN_SCOPE(_i / 4 ? MODE_GPU : MODE_CPU, "compile=never");
    struct sample sample;
    clt_tensor *x = draw(s, &sample, _i % 4), *w = vector(s, weights), *b = vector(s, biases);
    bool last = sample.channels_last;
    check_result(s, &sample,
                 clt_batch_norm(s, x, vector(s, means), vector(s, variances), w, b, EPSILON, last), RUNNING);
    check_training(s, &sample, x);
    for (int groups = 1; groups <= CHANNELS; groups++)
        if (CHANNELS % groups == 0)
            check_result(s, &sample, clt_group_norm(s, x, groups, w, b, EPSILON, last), groups);
    close_scope(s);
}

TEST_SCOPE(a_matrix_is_a_batch_and_needs_no_weights)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 1, 10, 3, 18);
    ASSERT_CLOSE(s, clt_batch_norm_training(s, x, NULL, NULL, NULL, NULL, 0.1, 0, false), 1e-6, -1, -1, 1, 1);
    ASSERT_CLOSE(s, clt_group_norm(s, x, 1, NULL, NULL, 0, false), 1e-6, -1, 1, -1, 1);
}

TEST_SCOPE(an_empty_batch_leaves_the_running_statistics)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(0, 2, 3)), *mean = VECTOR(s, CLT_F32, 1, 2);
    ASSERT_SHAPE(clt_batch_norm_training(s, x, mean, NULL, NULL, NULL, 0.1, 0, false), CLT_DIMS(0, 2, 3));
    ASSERT_VALUES(s, mean, 1, 2);
}

TEST_SCHEDULES(a_batch_norm_with_its_residual_and_activation_is_the_epilogue_of_a_convolution)
{
    for (int last = 0; last < 2; last++) {
        clt_tensor *x = clt_random_normal(s, 0, 0, CLT_F16, CLT_DIMS(8, 64, 64, 64), 0, 1);
        clt_tensor *w = counting(s, CLT_F16, CLT_DIMS(64, 64, 3, 3), 0),
                   *v = counting(s, CLT_F16, CLT_DIMS(64), 0);
        clt_tensor *y =
            clt_conv(s, x, w, NULL, &(clt_conv_options){.padding = CLT_DIMS(1), .channels_last = last});
        y = clt_relu(s, clt_add(s, clt_batch_norm(s, y, v, v, v, v, 1e-5, last), x));
        clt_clear_except(s, 1, &y);
        char text[4096];
        clt_explain(s, y, text, sizeof text);
        const char *epilogue = strstr(text, "its epilogue [");
        ck_assert_msg(epilogue && strstr(epilogue, "stores relu") && !strstr(epilogue, "\nkernel"), "%s",
                      text);
    }
}

TEST_SCOPE(a_normalization_names_what_is_wrong)
{
    clt_tensor *x = clt_ones(s, CLT_F32, CLT_DIMS(1, CHANNELS, 1)), *v = vector(s, variances);
    clt_batch_norm(s, x, v, v, NULL, NULL, 0, true);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "the mean has shape (6,), not (1,)");
    clt_batch_norm(s, x, v, v, NULL, NULL, -1, false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "epsilon is -1");
    clt_batch_norm(s, clt_astype(s, x, CLT_I32), v, v, NULL, NULL, 0, false);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "int32");
    clt_batch_norm_training(s, x, v, v, NULL, NULL, 0.1, 0, false);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "one element for each channel");
    clt_batch_norm_training(s, x, v, v, NULL, NULL, 2, 0, false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "the momentum is 2");
    clt_group_norm(s, x, 4, NULL, NULL, 0, false);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "6 channels do not divide into 4 groups");
}
