/* The layers by their definitions. Every case has three spatial axes here, of which the last may be absent.
 */
#include "layer_model.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "scope/record.h"

static bool pools(const struct layer_case *c)
{
    return c->layer == MAX_POOL || c->layer == AVG_POOL;
}

/* The windows are counted one by one, not by the library's formula. */
static int64_t count_outputs(const struct layer_case *c, struct layer_axis a)
{
    int64_t span = (a.kernel - 1) * a.dilation + 1, end = a.size + a.after, count = 0;
    if (c->layer == CONV_TRANSPOSE)
        return (a.size - 1) * a.stride + span + a.output_padding - a.before - a.after;
    int64_t start = -a.before;
    for (; start + span <= end; start += a.stride)
        count++;
    return count + (c->ceil_mode && start - a.stride + span < end && start < a.size);
}

struct layer_case random_layer_case(enum layer layer, clt_dtype dtype, uint64_t seed)
{
    static const int64_t channels[] = {1, 1, 2, 3, 5, 8, 16, 64}, longest[] = {40, 12, 5};
    struct layer_case c = {.layer = layer, .dtype = dtype, .inputs = 1, .outputs = 1, .seed = seed};
    uint64_t *r = &seed;
    c.rank = (int)random_between(r, 1, 3);
    c.batch = random_between(r, 1, 3);
    c.groups = random_between(r, 0, 1) && !pools(&c) ? 1 : random_between(r, 1, 5);
    c.channels_last = random_between(r, 0, 1);
    c.scrambled = !random_between(r, 0, 3);
    if (pools(&c)) {
        c.ceil_mode = random_between(r, 0, 1);
        c.exclude_padding = random_between(r, 0, 1);
    } else {
        c.has_bias = random_between(r, 0, 1);
        c.inputs = channels[random_between(r, 0, COUNT_OF(channels) - 1 - (c.groups > 1))];
        c.outputs = channels[random_between(r, 0, COUNT_OF(channels) - 1 - (c.groups > 1))];
    }
    for (struct layer_axis *a = c.axes; a < c.axes + c.rank; a++) {
        do {
            a->size = random_between(r, 1, longest[c.rank - 1]);
            a->kernel = random_between(r, 1, 6 - c.rank);
            a->stride = random_between(r, 0, 1) ? random_between(r, 1, 2) : random_between(r, 1, 6);
            a->dilation = random_between(r, 0, 1) ? 1 : random_between(r, 1, 4);
            int64_t most = pools(&c) ? (a->kernel - 1) * a->dilation : 4;
            a->before = random_between(r, 0, 2) ? random_between(r, 0, most) : 0;
            a->after = random_between(r, 0, 1) ? random_between(r, 0, most) : a->before;
            if (layer == CONV_TRANSPOSE)
                a->output_padding = random_between(r, 0, larger(a->stride, a->dilation) - 1);
        } while (count_outputs(&c, *a) < 1);
    }
    return c;
}

/* ---- Arrays on the host, as (first, channels, three spatial axes) */

struct array {
    int64_t first, channels, sizes[3], volume;
    double *at;
};

static struct array new_array(int64_t first, int64_t channels, const int64_t *sizes, uint64_t *random)
{
    struct array a = {first, channels, {sizes[0], sizes[1], sizes[2]}, sizes[0] * sizes[1] * sizes[2], NULL};
    a.at = calloc((size_t)larger(first * channels * a.volume, 1), sizeof(double));
    ck_assert_ptr_nonnull(a.at);
    for (int64_t i = 0; random && i < first * channels * a.volume; i++)
        a.at[i] = (double)random_between(random, -4, 4);
    return a;
}

static int64_t count_of(const struct array *a)
{
    return a->first * a->channels * a->volume;
}

static double *plane(const struct array *a, int64_t first, int64_t channel)
{
    return a->at + (first * a->channels + channel) * a->volume;
}

static clt_dims shape_of(const struct array *a, int rank, bool channels_last)
{
    clt_dims shape = {rank + 2, {a->first}};
    shape.at[channels_last ? rank + 1 : 1] = a->channels;
    for (int i = 0; i < rank; i++)
        shape.at[i + 2 - channels_last] = a->sizes[i];
    return shape;
}

/* The elements in a layout's order, rounded to a type. The caller frees them. */
static double *in_layout(const struct array *a, bool channels_last, clt_dtype dtype)
{
    double *values = calloc((size_t)larger(count_of(a), 1), sizeof(double));
    ck_assert_ptr_nonnull(values);
    for (int64_t n = 0; n < a->first; n++)
        for (int64_t c = 0; c < a->channels; c++)
            for (int64_t p = 0; p < a->volume; p++)
                values[channels_last ? (n * a->volume + p) * a->channels + c
                                     : (n * a->channels + c) * a->volume + p] =
                    nearest_in(dtype, plane(a, n, c)[p]);
    return values;
}

static clt_tensor *to_tensor(clt_scope *s, const struct layer_case *c, const struct array *a,
                             bool channels_last)
{
    double *values = in_layout(a, channels_last, c->dtype);
    clt_tensor *x = tensor_of(s, c->dtype, shape_of(a, c->rank, channels_last), (size_t)count_of(a), values);
    free(values);
    if (!c->scrambled)
        return x;
    clt_dims reversed = {.count = c->rank + 2};
    for (int i = 0; i < reversed.count; i++)
        reversed.at[i] = reversed.count - 1 - i;
    x = clt_copy(s, clt_permute_dims(s, x, reversed));
    clt_eval(s, x);
    return clt_permute_dims(s, x, reversed);
}

/* ---- The definitions */

#define IN_PADDING (-1)
#define BEYOND_PADDING (-2)

/* The place in `reached` of one tap of one window. */
static int64_t locate(const struct layer_case *c, const struct array *windows, const struct array *reached,
                      int64_t window, int64_t tap)
{
    int64_t place = 0, stride = 1, outside = 0;
    for (int i = 2; i >= 0; i--) {
        const struct layer_axis *a = &c->axes[i];
        int64_t position = window % windows->sizes[i] * a->stride + tap % a->kernel * a->dilation - a->before;
        if (position < 0 || position >= reached->sizes[i])
            outside = smaller(outside, position < a->size + a->after ? IN_PADDING : BEYOND_PADDING);
        place += position * stride;
        stride *= reached->sizes[i];
        window /= windows->sizes[i];
        tap /= a->kernel;
    }
    return outside ? outside : place;
}

/* Each tap of each window joins three elements. The one in `sums`, which is one of the arrays, gains the
 * product of the other two. That is a convolution for `windows`, its transpose for `reached`, and a gradient
 * for `w`. */
static void convolve(const struct layer_case *c, const struct array *windows, const struct array *w,
                     const struct array *reached, const struct array *sums)
{
    for (int64_t pair = 0; pair < windows->volume * w->volume; pair++) {
        int64_t window = pair / w->volume, tap = pair % w->volume;
        int64_t place = locate(c, windows, reached, window, tap);
        for (int64_t n = 0; place >= 0 && n < c->batch; n++)
            for (int64_t own = 0; own < w->first; own++) {
                int64_t first = own / (w->first / c->groups) * w->channels;
                for (int64_t other = 0; other < w->channels; other++) {
                    double *near = &plane(windows, n, own)[window];
                    double *far = &plane(reached, n, first + other)[place];
                    double *weight = &plane(w, own, other)[tap];
                    if (sums == w)
                        *weight += *near * *far;
                    else
                        *(sums == windows ? near : far) += *(sums == windows ? far : near) * *weight;
                }
            }
    }
}

/* The same for the layer's input and result. */
static void convolve_layer(const struct layer_case *c, const struct array *x, const struct array *w,
                           const struct array *y, const struct array *sums)
{
    convolve(c, c->layer == CONV ? y : x, w, c->layer == CONV ? x : y, sums);
}

/* Also adds to `gradient` what the `seed` of each window gives it. */
static void pool(const struct layer_case *c, const struct array *x, int64_t taps, const struct array *y,
                 const struct array *seed, const struct array *gradient)
{
    for (int64_t map = 0; map < c->batch * c->groups; map++)
        for (int64_t window = 0; window < y->volume; window++) {
            double largest = -INFINITY, sum = 0, count = 0;
            for (int64_t tap = 0; tap < taps; tap++) {
                int64_t place = locate(c, y, x, window, tap);
                count += place >= 0 || (place == IN_PADDING && !c->exclude_padding);
                if (place >= 0) {
                    largest = fmax(largest, plane(x, 0, map)[place]);
                    sum += plane(x, 0, map)[place];
                }
            }
            plane(y, 0, map)[window] = c->layer == MAX_POOL ? largest : sum / count;
            for (int64_t tap = 0; tap < taps; tap++) {
                int64_t place = locate(c, y, x, window, tap);
                if (place >= 0 && c->layer == AVG_POOL) {
                    plane(gradient, 0, map)[place] += plane(seed, 0, map)[window] / count;
                } else if (place >= 0 && plane(x, 0, map)[place] == largest) {
                    plane(gradient, 0, map)[place] += plane(seed, 0, map)[window];
                    break;
                }
            }
        }
}

/* ---- Comparing */

#define LIST(c, member) \
    ((clt_dims){(c)->rank, {(c)->axes[0].member, (c)->axes[1].member, (c)->axes[2].member}})
#define WINDOW_OPTIONS(c)                                                                 \
    .stride = LIST(c, stride), .dilation = LIST(c, dilation), .padding = LIST(c, before), \
    .padding_after = LIST(c, after), .channels_last = (c)->channels_last

enum {
    INPUT,
    WEIGHTS,
    BIAS,
    OPERANDS
};

static clt_tensor *run_layer(clt_scope *s, const struct layer_case *c, clt_tensor *const *operands)
{
    if (pools(c))
        return (c->layer == MAX_POOL ? clt_max_pool : clt_avg_pool)(
            s, operands[INPUT], LIST(c, kernel),
            &(clt_pool_options){WINDOW_OPTIONS(c), .ceil_mode = c->ceil_mode,
                                .exclude_padding = c->exclude_padding});
    return (c->layer == CONV ? clt_conv : clt_conv_transpose)(
        s, operands[INPUT], operands[WEIGHTS], c->has_bias ? operands[BIAS] : NULL,
        &(clt_conv_options){WINDOW_OPTIONS(c), .output_padding = LIST(c, output_padding),
                            .groups = c->groups});
}

/* `expected` has a pool's gradient already. The quotients of a mean are rounded before they cancel. */
static void assert_gradients(struct place place, clt_scope *s, const struct layer_case *c,
                             const struct array *arrays, const struct array *seed,
                             const struct array *expected, clt_tensor *const *gradients)
{
    if (!pools(c)) {
        convolve_layer(c, &expected[INPUT], &arrays[WEIGHTS], seed, &expected[INPUT]);
        convolve_layer(c, &arrays[INPUT], &expected[WEIGHTS], seed, &expected[WEIGHTS]);
    }
    for (int64_t i = 0; c->has_bias && i < count_of(seed); i++)
        expected[BIAS].at[i / seed->volume % seed->channels] += seed->at[i];
    double tolerance = c->layer != AVG_POOL ? 0 : c->dtype == CLT_F16 ? 0x1p-10 : 1e-6;
    for (int i = 0; i < OPERANDS; i++) {
        double *values = in_layout(&expected[i], i == INPUT && c->channels_last, c->dtype);
        assert_at_scale(place, s, gradients[i], tolerance, 1, (size_t)count_of(&expected[i]), values);
        free(values);
    }
}

void assert_layer(struct place place, clt_scope *s, struct layer_case c)
{
    int64_t sizes[3], kernel[3], outputs[3];
    for (int i = 0; i < 3; i++) {
        struct layer_axis *a = &c.axes[i];
        if (i >= c.rank)
            *a = (struct layer_axis){.size = 1, .kernel = 1};
        a->stride += !a->stride;
        a->dilation += !a->dilation;
        sizes[i] = a->size, kernel[i] = a->kernel, outputs[i] = count_outputs(&c, *a);
    }
    uint64_t random = c.seed;
    struct array x = new_array(c.batch, c.groups * c.inputs, sizes, &random);
    struct array w = c.layer == CONV ? new_array(c.groups * c.outputs, c.inputs, kernel, &random)
                                     : new_array(c.groups * c.inputs, c.outputs, kernel, &random);
    struct array y = new_array(c.batch, c.groups * c.outputs, outputs, NULL);
    struct array bias = new_array(1, y.channels, (int64_t[]){1, 1, 1}, &random);
    struct array seed = new_array(c.batch, y.channels, outputs, &random);
    struct array arrays[OPERANDS] = {x, w, bias}, slopes[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        slopes[i] = new_array(arrays[i].first, arrays[i].channels, arrays[i].sizes, NULL);
    if (pools(&c))
        pool(&c, &x, w.volume, &y, &seed, &slopes[INPUT]);
    else
        convolve_layer(&c, &x, &w, &y, &y);
    for (int64_t i = 0; c.has_bias && i < count_of(&y); i++)
        y.at[i] = nearest_in(c.dtype, y.at[i]) + bias.at[i / y.volume % y.channels];

    clt_scope *inner = clt_nest(s);
    clt_tensor *operands[OPERANDS] = {
        to_tensor(inner, &c, &x, c.channels_last), to_tensor(inner, &c, &w, false),
        tensor_of(inner, c.dtype, CLT_ALL_AXES, (size_t)bias.channels, bias.at)};
    clt_tape *tape = c.pulls_back ? clt_begin_tape(inner, OPERANDS, operands) : NULL;
    clt_tensor *result = run_layer(inner, &c, operands), *gradients[OPERANDS] = {0};
    if (c.pulls_back)
        clt_gradients(inner, tape, result, to_tensor(inner, &c, &seed, c.channels_last), gradients);
    double *expected = in_layout(&y, c.channels_last, c.dtype);
    char where[256];
    snprintf(where, sizeof where, "seed %llu, %s", (unsigned long long)c.seed, place.file);
    place.file = where;
    assert_values(place, inner, result, c.layer == AVG_POOL ? 4e-7 : 0, (size_t)count_of(&y), expected);
    assert_dims(place, clt_shape_of(result), shape_of(&y, c.rank, c.channels_last));
    struct view view;
    clt__view_of(result, &view);
    ck_assert(clt_dtype_of(result) == c.dtype && clt__is_contiguous(&view));
    if (c.pulls_back)
        assert_gradients(place, inner, &c, arrays, &seed, slopes, gradients);
    clt_close(inner);
    free(expected), free(y.at), free(seed.at);
    for (int i = 0; i < OPERANDS; i++)
        free(arrays[i].at), free(slopes[i].at);
}
