/* Checks of convolution and attention, and of gradients. */
#include "families.h"

/* ---- 3 x 3 convolutions that keep the size of square images */

#define BATCH 3
#define SIDE 19

struct images {
    int channels, filters, groups;
    bool channels_last;
};

static int64_t place_of(struct images images, int count, int64_t image, int64_t channel, int64_t pixel)
{
    return images.channels_last ? (image * SIDE * SIDE + pixel) * count + channel
                                : (image * count + channel) * SIDE * SIDE + pixel;
}

static double convolved(struct images images, const double *x, const double *w, int64_t i)
{
    int64_t image = i / (images.filters * SIDE * SIDE), each = images.channels / images.groups;
    int64_t filter = (images.channels_last ? i : i / (SIDE * SIDE)) % images.filters;
    int64_t pixel = (images.channels_last ? i / images.filters : i) % (SIDE * SIDE);
    int64_t first = filter / (images.filters / images.groups) * each;
    double sum = 0;
    for (int64_t tap = 0; tap < each * 9; tap++) {
        int64_t row = pixel / SIDE + tap % 9 / 3 - 1, column = pixel % SIDE + tap % 3 - 1;
        if (row >= 0 && row < SIDE && column >= 0 && column < SIDE)
            sum += w[filter * each * 9 + tap] *
                   x[place_of(images, images.channels, image, first + tap / 9, row * SIDE + column)];
    }
    return sum;
}

static clt_tensor *convolve(clt_scope *s, clt_dtype dtype, struct images images, struct array *operands,
                            clt_tape **tape)
{
    int channels = images.channels;
    operands[0] = sample(s, dtype,
                         images.channels_last ? CLT_DIMS(BATCH, SIDE, SIDE, channels)
                                              : CLT_DIMS(BATCH, channels, SIDE, SIDE),
                         -1, 1, 1);
    operands[1] = sample(s, dtype, CLT_DIMS(images.filters, channels / images.groups, 3, 3), -1, 1, 1);
    if (tape)
        *tape = clt_begin_tape(s, 2, (clt_tensor *[]){operands[0].tensor, operands[1].tensor});
    clt_conv_options options = {
        .padding = CLT_DIMS(1), .groups = images.groups, .channels_last = images.channels_last};
    return clt_conv(s, operands[0].tensor, operands[1].tensor, NULL, &options);
}

static void check_convolution(clt_scope *s, const char *name, clt_dtype dtype, struct images images)
{
    struct array operands[2];
    clt_tensor *result = convolve(s, dtype, images, operands, NULL);
    EXPECT(s, name, result, BATCH * images.filters * SIDE * SIDE, 0,
           convolved(images, operands[0].at, operands[1].at, i));
}

void check_convolutions(clt_scope *s)
{
    check_convolution(s, "a convolution", CLT_F32, (struct images){13, 40, 1, false});
    check_convolution(s, "a convolution with channels last", CLT_F16, (struct images){64, 64, 1, true});
    check_convolution(s, "a depthwise convolution", CLT_F32, (struct images){24, 24, 24, false});
}

/* ---- Causal attention */

#define HEADS 2
#define FEATURES 64

struct sequences {
    int64_t queries, keys;
};

static double *attended(struct sequences lengths, const double *q, const double *k, const double *v)
{
    double *result = new_numbers(HEADS * lengths.queries * FEATURES);
    for (int64_t query = 0; query < HEADS * lengths.queries; query++) {
        int64_t first = query / lengths.queries * lengths.keys;
        int64_t last = first + lengths.keys - lengths.queries + query % lengths.queries;
        double total = 0, *row = result + query * FEATURES;
        for (int64_t key = first; key <= last; key++) {
            double weight =
                exp(dot(q + query * FEATURES, 1, k + key * FEATURES, 1, FEATURES) / sqrt(FEATURES));
            total += weight;
            for (int i = 0; i < FEATURES; i++)
                row[i] += weight * v[key * FEATURES + i];
        }
        for (int i = 0; i < FEATURES; i++)
            row[i] /= total;
    }
    return result;
}

static clt_tensor *attend(clt_scope *s, clt_dtype dtype, struct sequences lengths, struct array *operands,
                          clt_tape **tape)
{
    clt_tensor *tensors[3];
    for (int i = 0; i < 3; i++) {
        operands[i] =
            sample(s, dtype, CLT_DIMS(HEADS, i ? lengths.keys : lengths.queries, FEATURES), -16, 16, 1.0 / 8);
        tensors[i] = operands[i].tensor;
    }
    if (tape)
        *tape = clt_begin_tape(s, 3, tensors);
    return clt_attention(s, tensors[0], tensors[1], tensors[2], &(clt_attention_options){.causal = true});
}

static void check_heads(clt_scope *s, const char *name, clt_dtype dtype, struct sequences lengths)
{
    struct array operands[3];
    clt_tensor *result = attend(s, dtype, lengths, operands, NULL);
    const double *expected = attended(lengths, operands[0].at, operands[1].at, operands[2].at);
    EXPECT(s, name, result, HEADS * lengths.queries * FEATURES, dtype == CLT_F32 ? 2e-5 : 3e-3, expected[i]);
}

void check_attention(clt_scope *s)
{
    check_heads(s, "attention", CLT_F32, (struct sequences){203, 301});
    check_heads(s, "attention", CLT_F16, (struct sequences){203, 301});
    check_heads(s, "attention of one query", CLT_F32, (struct sequences){1, 5003});
}

/* ---- Gradients, against the host's central differences along a random direction */

#define NUDGE 1e-5

typedef double *host_function(const struct array *operands);

static void check_gradient(clt_scope *s, const char *name, clt_tape *tape, clt_tensor *result, int count,
                           struct array *operands, host_function *function)
{
    struct array seed = sample(s, CLT_F32, clt_shape_of(result), -3, 3, 1);
    clt_tensor *gradients[3] = {NULL};
    begin_step("%s", name);
    clt_gradients(s, tape, result, seed.tensor, gradients);
    for (int which = 0; which < count; which++) {
        int64_t size = clt_size_of(operands[which].tensor);
        double *direction = sample(s, CLT_F32, CLT_DIMS(size), -3, 3, 1).at, *own = operands[which].at,
               sums[2];
        const double *gradient = fetch(s, name, gradients[which], size);
        operands[which].at = new_numbers(size);
        for (int side = 0; side < 2; side++) {
            for (int64_t i = 0; i < size; i++)
                operands[which].at[i] = own[i] + (side ? NUDGE : -NUDGE) * direction[i];
            sums[side] = dot(function(operands), 1, seed.at, 1, clt_size_of(result));
        }
        operands[which].at = own;

        /* Both are taken relative to the gradient's length, which is the size of such a sum. */
        double length = fmax(1, sqrt(dot(gradient, 1, gradient, 1, size)));
        require_close(which, dot(gradient, 1, direction, 1, size) / length,
                      (sums[1] - sums[0]) / (2 * NUDGE) / length, 1e-4);
    }
}

#define TOKENS 203
#define WORDS 50
#define WIDTH 67

static struct array tokens;
static const struct images taught_images = {13, 40, 1, false};
static const struct sequences taught_lengths = {131, 131};

static double *embedded(const struct array *operands)
{
    double *result = new_numbers(TOKENS * WIDTH);
    for (int i = 0; i < TOKENS * WIDTH; i++)
        result[i] = tanh(dot(operands[0].at + (int)tokens.at[i / WIDTH] * WIDTH, 1,
                             operands[1].at + i % WIDTH, WIDTH, WIDTH));
    return result;
}

static double *all_convolved(const struct array *operands)
{
    int64_t count = BATCH * taught_images.filters * SIDE * SIDE;
    double *result = new_numbers(count);
    for (int64_t i = 0; i < count; i++)
        result[i] = convolved(taught_images, operands[0].at, operands[1].at, i);
    return result;
}

static double *all_attended(const struct array *operands)
{
    return attended(taught_lengths, operands[0].at, operands[1].at, operands[2].at);
}

void check_gradients(clt_scope *s)
{
    struct array operands[3];
    tokens = sample(s, CLT_I64, CLT_DIMS(TOKENS), 0, WORDS - 1, 1);
    operands[0] = sample(s, CLT_F32, CLT_DIMS(WORDS, WIDTH), -4, 4, 1.0 / 8);
    operands[1] = sample(s, CLT_F32, CLT_DIMS(WIDTH, WIDTH), -4, 4, 1.0 / 8);
    clt_tape *tape = clt_begin_tape(s, 2, (clt_tensor *[]){operands[0].tensor, operands[1].tensor});
    clt_tensor *result =
        clt_tanh(s, clt_matmul(s, clt_take(s, operands[0].tensor, tokens.tensor, 0), operands[1].tensor));
    check_gradient(s, "gradients of an embedding and a layer", tape, result, 2, operands, embedded);

    result = convolve(s, CLT_F32, taught_images, operands, &tape);
    check_gradient(s, "gradients of a convolution", tape, result, 2, operands, all_convolved);
    result = attend(s, CLT_F32, taught_lengths, operands, &tape);
    check_gradient(s, "gradients of attention", tape, result, 3, operands, all_attended);
}
