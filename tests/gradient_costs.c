/* What a backward pass launches, writes and keeps, on a CPU, a poor GPU and an NVIDIA GPU of the idle driver.
 */
#include "harness.h"

#include <stdio.h>
#include <string.h>

#include "idle/idle.h"

#define COSTS(name) TEST_LOOP(name, IDLE_NVIDIA + 1)
#define TOTAL(x) clt_sum(s, x, CLT_ALL_AXES, false)

static int products;

__attribute__((constructor)) static void prepare_devices(void)
{
    enlarge_idle_devices();
}

static void note_launch(void *user UNUSED, const char *text)
{
    if (strncmp(text, "launch ", strlen("launch ")) != 0)
        return;
    products += strstr(text, "launch multiply") != NULL;
}

static clt_scope *open_idle(int device)
{
    char setting[32];
    snprintf(setting, sizeof setting, "device=%d", device);
    clt_scope *s = clt_open((const char *[]){setting, "matmul=", "log=1", "cache_dir=", "fusion=1",
                                             "schedule=", "memory_limit=0", "compile=always", NULL});
    clt_log_to(s, note_launch, NULL);
    return s;
}

/* Stored on the device, and held by the caller for the rest of the scope's life. */
static clt_tensor *stored(clt_scope *keeper, clt_dims shape)
{
    clt_scope *s = clt_nest(keeper);
    clt_tensor *x = clt_keep(keeper, clt_astype(s, clt_random_bits(s, 1, 0, CLT_U32, shape), CLT_F32));
    clt_close(s);
    clt_eval(keeper, x);
    return x;
}

struct counts {
    int64_t launches, written, in_use;
};

static struct counts counts_of(clt_scope *s)
{
    clt_wait(s);
    products = 0;
    return (struct counts){(int64_t)clt_counter(s, CLT_LAUNCHES), (int64_t)clt_counter(s, CLT_WRITTEN_BYTES),
                           (int64_t)clt_counter(s, CLT_DEVICE_BYTES)};
}

#define LAUNCHES_SINCE(start) ((int64_t)clt_counter(s, CLT_LAUNCHES) - (start).launches)
#define WRITTEN_SINCE(start) ((int64_t)clt_counter(s, CLT_WRITTEN_BYTES) - (start).written)
#define PEAK_OVER(start) ((int64_t)clt_counter(s, CLT_DEVICE_PEAK) - (start).in_use)

COSTS(softmax_goes_backward_in_one_kernel)
{
    clt_scope *s = open_idle(_i);
    clt_tensor *x = stored(s, CLT_DIMS(4096, 1024)), *seed = stored(s, CLT_DIMS(4096, 1024)), *gradient;
    for (int logarithm = 0; logarithm < 2; logarithm++) {
        clt_tape *tape = clt_begin_tape(s, 1, &x);
        clt_tensor *y = (logarithm ? clt_log_softmax : clt_softmax)(s, x, -1);
        clt_eval(s, y);
        struct counts start = counts_of(s);
        clt_gradients(s, tape, y, seed, &gradient);
        clt_eval(s, gradient);
        ck_assert_int_eq(LAUNCHES_SINCE(start), 1);
        ck_assert_int_eq(WRITTEN_SINCE(start), 4 * clt_size_of(x));
    }
    close_scope(s);
}

COSTS(layer_norm_goes_backward_in_one_kernel_and_its_parameters_sums)
{
    clt_scope *s = open_idle(_i);
    clt_tensor *parameters[] = {stored(s, CLT_DIMS(8192, 768)), stored(s, CLT_DIMS(768)),
                                stored(s, CLT_DIMS(768))};
    clt_tensor *seed = stored(s, CLT_DIMS(8192, 768)), *gradients[3];
    for (int count = 1; count <= 3; count += 2) {
        clt_tape *tape = clt_begin_tape(s, count, parameters);
        clt_tensor *y = clt_layer_norm(s, parameters[0], CLT_DIMS(-1), parameters[1], parameters[2], 1e-5);
        clt_eval(s, y);
        struct counts start = counts_of(s);
        clt_gradients(s, tape, y, seed, gradients);
        clt_eval_many(s, count, gradients);
        /* The sums of long columns are split, and a second kernel joins the parts. */
        ck_assert_int_le(LAUNCHES_SINCE(start), count);
    }
    close_scope(s);
}

#define LAYERS 12
#define BATCH 4096
#define WIDTH 512
#define ACTIVATION_BYTES ((int64_t)4 * BATCH * WIDTH)

static clt_tensor *perceptron(clt_scope *s, clt_tensor *x, clt_tensor *const *parameters)
{
    for (int layer = 0; layer < LAYERS; layer++, parameters += 2)
        x = clt_gelu(s, clt_linear(s, x, parameters[0], parameters[1]));
    return TOTAL(clt_square(s, x));
}

/* With and without a read of the loss, and with the scope cleared or not. */
TEST_LOOP(no_product_runs_twice_and_saved_values_are_freed_on_the_way, 4 * (IDLE_NVIDIA + 1))
{
    clt_scope *keeper = open_idle(_i / 4), *s = clt_nest(keeper);
    clt_tensor *x = stored(keeper, CLT_DIMS(BATCH, WIDTH)), *parameters[2 * LAYERS], *gradients[2 * LAYERS];
    for (int i = 0; i < 2 * LAYERS; i++)
        parameters[i] = stored(keeper, i % 2 ? CLT_DIMS(WIDTH) : CLT_DIMS(WIDTH, WIDTH));
    struct counts start = counts_of(s);
    clt_tape *tape = clt_begin_tape(s, 2 * LAYERS, parameters);
    clt_tensor *loss = perceptron(s, x, parameters);
    bool clears = _i & 1;
    if (clears)
        clt_clear_except(s, 1, &loss);
    if (_i & 2)
        clt_item(s, loss);
    clt_gradients(s, tape, loss, NULL, gradients);
    clt_eval_many(s, 2 * LAYERS, gradients);
    clt_eval(s, loss);
    ck_assert_int_eq(products, 3 * LAYERS - 1);
    /* Each layer saves what goes into its product and into its activation. */
    if (clears)
        ck_assert_int_le(PEAK_OVER(start), (2 * LAYERS + 3) * ACTIVATION_BYTES);
    clt_close(s);
    close_scope(keeper);
}

COSTS(the_differences_of_all_pairs_are_never_stored)
{
    clt_scope *s = open_idle(_i);
    clt_tensor *parameters[] = {stored(s, CLT_DIMS(8192, 1, 3)), stored(s, CLT_DIMS(3, 3))}, *gradients[2];
    struct counts start = counts_of(s);
    clt_tape *tape = clt_begin_tape(s, 2, parameters);
    clt_tensor *apart = clt_subtract(s, parameters[0], clt_swapaxes(s, parameters[0], 0, 1));
    clt_tensor *turned = TOTAL(clt_matmul(s, parameters[0], parameters[1]));
    clt_tensor *squares = clt_sum(s, clt_multiply(s, apart, apart), CLT_DIMS(2), false);
    clt_gradients(s, tape, clt_add(s, turned, TOTAL(clt_rsqrt(s, clt_add(s, squares, clt_int(s, 1))))), NULL,
                  gradients);
    clt_eval_many(s, 2, gradients);
    ck_assert_int_le(PEAK_OVER(start), 1 << 20);
    close_scope(s);
}

#define ROWS 300
#define ROW_BYTES ((int64_t)4 * 4096)

COSTS(a_loop_of_row_writes_costs_its_rows)
{
    clt_scope *keeper = open_idle(_i), *s = clt_nest(keeper);
    clt_tensor *x = stored(keeper, CLT_DIMS(ROWS, 4096)), *u = clt_copy(keeper, x), *gradient;
    struct counts start = counts_of(s);
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    for (int i = 1; i < ROWS; i++) {
        clt_tensor *before = clt_sin(s, clt_select(s, u, 0, i - 1));
        clt_assign(s, clt_select(s, u, 0, i), clt_multiply(s, before, clt_select(s, x, 0, i)));
        clt_clear(s);
    }
    clt_gradients(s, tape, TOTAL(u), NULL, &gradient);
    clt_eval(s, gradient);
    ck_assert_int_le(WRITTEN_SINCE(start), ROW_BYTES * ROWS * 16);
    ck_assert_int_le(PEAK_OVER(start), ROW_BYTES * ROWS * 7);
    ck_assert_int_le(LAUNCHES_SINCE(start), 8 * ROWS);
    clt_close(s);
    close_scope(keeper);
}

#define CELLS (1 << 20)
#define STRETCH 20

/* u[1:-1] += c * (u[2:] - 2 * u[1:-1] + u[:-2]) */
static void diffuse(clt_scope *s, int input_count UNUSED, clt_tensor *const *inputs, int output_count UNUSED,
                    clt_tensor **outputs UNUSED, void *user UNUSED)
{
    for (int step = 0; step < STRETCH; step++) {
        clt_tensor *u = inputs[0], *inner = clt_slice(s, u, 0, 1, -1, 1);
        clt_tensor *sides = clt_add(s, clt_slice(s, u, 0, 2, CLT_NONE, 1), clt_slice(s, u, 0, 0, -2, 1));
        clt_tensor *bend = clt_subtract(s, sides, clt_multiply(s, inner, clt_int(s, 2)));
        clt_assign(s, inner, clt_add(s, inner, clt_multiply(s, inputs[1], bend)));
        clt_clear(s);
    }
}

TEST_LOOP(a_checkpoint_bounds_a_long_simulation, 2 * (IDLE_NVIDIA + 1))
{
    clt_scope *keeper = open_idle(_i / 2), *s = clt_nest(keeper);
    clt_tensor *state[] = {stored(keeper, CLT_DIMS(CELLS)), stored(keeper, CLT_DIMS(CELLS - 2))}, *gradient;
    struct counts start = counts_of(s);
    clt_tape *tape = clt_begin_tape(s, 1, &state[1]);
    for (int i = 0; i < STRETCH; i++) {
        if (_i % 2)
            clt_checkpoint(s, 2, state, 0, NULL, diffuse, NULL, NULL);
        else
            diffuse(s, 2, state, 0, NULL, NULL);
    }
    clt_gradients(s, tape, TOTAL(state[0]), NULL, &gradient);
    clt_eval(s, gradient);
    int64_t states = _i % 2 ? 2 * STRETCH : STRETCH * STRETCH;
    ck_assert_int_le(PEAK_OVER(start), (states + 6) * 4 * CELLS);
    ck_assert_int_le(LAUNCHES_SINCE(start), 7 * STRETCH * STRETCH);
    ck_assert_int_le(clt_counter(s, CLT_COMPILES), 10);
    clt_close(s);
    close_scope(keeper);
}
