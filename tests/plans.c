/* A corpus of programs with no eval in their loops, and what their plans may cost.
 *
 * Each runs on a CPU, a poor GPU and an NVIDIA GPU of the idle driver, with its tensors held as in Python and
 * as in C. Each evaluation of one tensor must also launch just what clt_explain has listed. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "idle/costs.h"

#define PLAN(name) TEST_LOOP(name, 2 * (IDLE_NVIDIA + 1))

/* Within a PLAN: the costs of a text, as written or with an eval after each statement. */
#define LAZY(...) run(_i, (struct script){.text = __VA_ARGS__}, NULL)
#define EAGER(...) run(_i, (struct script){.is_eager = true, .text = __VA_ARGS__}, NULL)

#define ASSERT_AT_MOST(costs, cost, most)                                                                 \
    do {                                                                                                  \
        int64_t actual = (costs).of[cost], limit = (most);                                                \
        ck_assert_msg(actual <= limit, "%s: %" PRId64 ", but at most %" PRId64, cost_names[cost], actual, \
                      limit);                                                                             \
    } while (0)

static enum holding holding_of(int way)
{
    return way % 2 ? AS_IN_C : AS_IN_PYTHON;
}

static struct costs run(int way, struct script script, const char *setting)
{
    if (script.holding != IN_ONE_SCOPE)
        script.holding = holding_of(way);
    return costs_of(script, (struct trial){.device = way / 2, .setting = setting, .explains = true});
}

/* The plan is one kernel, which writes only the result. */
#define ASSERT_ONE_KERNEL(text, result_bytes)            \
    do {                                                 \
        struct costs one = LAZY(text);                   \
        ck_assert_int_eq(one.of[LAUNCHES], 1);           \
        ck_assert_int_eq(one.of[WRITTEN], result_bytes); \
    } while (0)

/* ---- Loops and the compiler. PoCL takes about 0.4 s for a program, as long again for each draw of normal
 * numbers in it, and half of that for each sine in f64. The counts here keep a first run within 4 s. */

PLAN(a_random_walk_compiles_few_draws)
{
    struct costs costs = LAZY("x = zeros(f32, 100000)\n"
                              "for i in range(200): x = x + normal(f32, 100000)\n"
                              "read(x)\n");
    ASSERT_AT_MOST(costs, PROGRAMS, 3);
    ASSERT_AT_MOST(costs, COSTLY_CALLS, 7);
}

#define SINE_STEPS(count) "y = y0\nfor i in range(" #count "): y = y + .01 * sin(y)\nread(y)\n"

PLAN(a_loop_of_sines_compiles_few_of_them)
{
    struct costs costs = LAZY("y0 = stored(double, 100000)\nmeasure()\n" SINE_STEPS(100));
    ASSERT_AT_MOST(costs, PROGRAMS, 3);
    ASSERT_AT_MOST(costs, COSTLY_CALLS, 14);
}

PLAN(other_numbers_of_steps_need_at_most_one_more_program)
{
    struct costs costs =
        LAZY("y0 = stored(double, 100000)\n" SINE_STEPS(100) "measure()\n" SINE_STEPS(101) SINE_STEPS(250));
    ASSERT_AT_MOST(costs, PROGRAMS, 1);
}

PLAN(gray_scott_stores_each_field_once_in_a_step)
{
    struct costs costs =
        LAZY("u = stored(double, 512, 512)\n"
             "v = stored(double, 512, 512)\n"
             "measure()\n"
             "for i in range(200):\n"
             "    lu = roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u\n"
             "    lv = roll(v, 1, 0) + roll(v, -1, 0) + roll(v, 1, 1) + roll(v, -1, 1) - 4 * v\n"
             "    uvv = u * v * v\n"
             "    u = u + (.16 * lu - uvv + .035 * (1 - u))\n"
             "    v = v + (.08 * lv + uvv - .1 * v)\n"
             "eval(u, v)\n");
    ASSERT_AT_MOST(costs, PROGRAMS, 3);
    ASSERT_AT_MOST(costs, WRITTEN, 900 * MB);
}

PLAN(discounted_returns_stacked_newest_first_need_few_programs)
{
    struct costs costs = LAZY("r = stored(f32, 100, n)\n"
                              "g = zeros(f32, n)\n"
                              "returns = []\n"
                              "measure()\n"
                              "for i in range(100):\n"
                              "    g = r[99 - i] + .99 * g\n"
                              "    returns.append(g)\n"
                              "read(stack(reversed(returns)))\n",
                              .n = 4096);
    ASSERT_AT_MOST(costs, PROGRAMS, 10);
}

/* To compile within 3 s: few programs, which together have the code of a few vectors' updates, not of 60. */
PLAN(adam_on_sixty_vectors_compiles_little_more_than_on_one)
{
    const char *text = "p = []\nm = []\nv = []\ng = []\n"
                       "for j in range(n):\n"
                       "    p.append(stored(f32, 10000))\n"
                       "    m.append(stored(f32, 10000))\n"
                       "    v.append(stored(f32, 10000))\n"
                       "    g.append(stored(f32, 10000))\n"
                       "measure()\n"
                       "for i in range(3):\n"
                       "    for j in range(n):\n"
                       "        m[j] = .9 * m[j] + .1 * g[j]\n"
                       "        v[j] = .999 * v[j] + .001 * g[j] * g[j]\n"
                       "        p[j] = p[j] - .001 * (m[j] / .1) / (sqrt(v[j] / .001) + 1e-8)\n"
                       "    eval(p, m, v)\n";
    struct costs sixty = LAZY(text, .n = 60), one = LAZY(text, .n = 1);
    ASSERT_AT_MOST(sixty, PROGRAMS, 3);
    ASSERT_AT_MOST(sixty, CODE, 8 * one.of[CODE]);
    ASSERT_AT_MOST(sixty, LAUNCHES, 60 * one.of[LAUNCHES]);
}

/* ---- Loops and memory */

#define MEANS_AFTER(write)               \
    "buf = stored(f32, 1000, 250)\n"     \
    "h = stored(f32, 250, 1000)\n"       \
    "row = stored(f32, 250)\n"           \
    "rows = integers(1000, 4)\n"         \
    "eval(rows)\n"                       \
    "means = []\n"                       \
    "measure()\n"                        \
    "for i in range(1000):\n" write "\n" \
    "read(stack(means))\n"

static struct costs assert_as_cheap_as_eager(int _i, const char *text)
{
    struct costs lazy = LAZY(text), eager = EAGER(text);
    ASSERT_AT_MOST(lazy, LAUNCHES, eager.of[LAUNCHES]);
    ASSERT_AT_MOST(lazy, WRITTEN, 3 * eager.of[WRITTEN] + 4 * MIB);
    ASSERT_AT_MOST(lazy, DEVICE_PEAK, eager.of[DEVICE_PEAK] + 4 * MIB);
    ASSERT_AT_MOST(lazy, MEMORY, eager.of[MEMORY] + 4 * MIB);
    return lazy;
}

PLAN(pending_means_of_a_buffer_whose_rows_are_written_cost_what_eager_ones_do)
{
    struct costs costs =
        assert_as_cheap_as_eager(_i, MEANS_AFTER("    buf[i] = row\n    means.append(mean(buf))"));
    ASSERT_AT_MOST(costs, LAUNCHES, 4001);
}

PLAN(pending_means_of_a_buffer_whose_columns_are_written_cost_what_eager_ones_do)
{
    assert_as_cheap_as_eager(_i, MEANS_AFTER("    h[:, i] = row\n    means.append(mean(h))"));
}

PLAN(pending_means_of_a_buffer_that_is_added_to_through_indices_cost_what_eager_ones_do)
{
    struct costs costs =
        assert_as_cheap_as_eager(_i, MEANS_AFTER("    add_at(buf, rows, row)\n    means.append(mean(buf))"));
    ASSERT_AT_MOST(costs, WRITTEN, 12 * MIB);
}

/* The arrays have 2 MiB. A limit on the device's memory must not push them to the host instead. */
static void assert_keeps_eight_arrays(int way, const char *text)
{
    static const char *const limits[] = {"memory_limit=0", "memory_limit=32M"};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        struct costs costs = run(way, (struct script){.text = text}, limits[i]);
        ASSERT_AT_MOST(costs, DEVICE_PEAK, 8 * (2 * MIB));
        ASSERT_AT_MOST(costs, MEMORY, 8 * (2 * MIB));
    }
}

/* The first transfer allocates its staging memory, which is not the loop's. */
PLAN(a_running_total_keeps_few_of_its_batches)
{
    assert_keeps_eight_arrays(_i, "total = sum(host(f32, 1024, 512))\n"
                                  "read(total)\n"
                                  "measure()\n"
                                  "for i in range(100): total = total + sum(host(f32, 1024, 512))\n"
                                  "read(total)\n");
}

PLAN(probes_keep_few_of_the_fields_that_they_are_from)
{
    assert_keeps_eight_arrays(_i, "u = stored(f32, 1024, 512)\n"
                                  "probes = []\n"
                                  "measure()\n"
                                  "for i in range(200):\n"
                                  "    u = .5 * (roll(u, 1, 0) + roll(u, -1, 1))\n"
                                  "    probes.append(copy(u[5, 5]))\n"
                                  "read(stack(probes))\n");
}

PLAN(an_accumulator_keeps_few_of_its_terms)
{
    assert_keeps_eight_arrays(_i, "p = stored(f32, 1024, 512)\n"
                                  "acc = zeros(f32, 1024, 512)\n"
                                  "measure()\n"
                                  "for i in range(200):\n"
                                  "    p = .5 * (roll(p, 1, 0) + roll(p, -1, 1))\n"
                                  "    acc += p\n"
                                  "    read(max(p))\n"
                                  "read(acc)\n");
}

PLAN(layers_in_one_scope_do_not_keep_their_windows)
{
    struct costs costs = LAZY("x = stored(f32, 128, 128, 32)\n"
                              "w = stored(f32, 288, 32)\n"
                              "for i in range(20):\n"
                              "    windows = sliding_window_view(pad(x, constant, 1, 1, 0), 3, 0, 1)\n"
                              "    x = reshape(relu(reshape(windows, -1, 288) @ w), 128, 128, 32)\n"
                              "read(x)\n",
                              .holding = IN_ONE_SCOPE);
    ASSERT_AT_MOST(costs, DEVICE_PEAK, 120 * MB);
}

/* ---- Writes */

#define VECTORS "a = stored(f32, 1000000)\nb = stored(f32, 1000000)\nmeasure()\n"
#define MATRICES "a = stored(f32, 1000, 1000)\nb = stored(f32, 1000, 1000)\nmeasure()\n"

PLAN(adding_to_a_slice_writes_only_the_slice)
{
    ASSERT_ONE_KERNEL(VECTORS "a[:1000] += b[:1000]\nread(a)\n", 4000);
}

PLAN(a_row_that_is_made_from_its_neighbour_is_written_in_place)
{
    ASSERT_ONE_KERNEL(MATRICES "a[5] = 2 * a[4] + b[5]\nread(a)\n", 4000);
    ASSERT_ONE_KERNEL(VECTORS "a[5] = 2 * a[4] + b[5]\nread(a)\n", 4);
}

PLAN(adding_to_an_element_writes_only_the_element)
{
    ASSERT_ONE_KERNEL(MATRICES "a[3, 4] += 1\nread(a)\n", 4);
}

/* ---- Values that are used twice */

#define MATRIX_AND_VECTOR "A = stored(f32, 5500, 5500)\ny = stored(f32, 5500)\nmeasure()\n"

/* One kernel would read the matrix against its grain for one of the two. */
PLAN(products_from_both_sides_of_a_matrix_keep_their_own_kernels)
{
    struct costs together = LAZY(MATRIX_AND_VECTOR "eval(A @ y, y @ A)\n");
    struct costs apart = LAZY(MATRIX_AND_VECTOR "eval(A @ y)\neval(y @ A)\n");
    ck_assert_int_eq(together.of[LAUNCHES], apart.of[LAUNCHES]);
    /* In one program, the names of the second kernel have a number. */
    ck_assert_int_le(llabs(together.of[CODE] - apart.of[CODE]), 64);
}

#define LAYER "x = stored(f32, 512, 512)\nw = stored(f32, 512, 512)\nb = stored(f32, 512)\nmeasure()\n"

PLAN(a_product_that_is_used_again_after_its_activation_runs_once)
{
    struct costs once = LAZY(LAYER "eval(x @ w)\n");
    struct costs costs = LAZY(LAYER "z = x @ w + b\neval(relu(z))\neval(z > 0)\n");
    ck_assert_int_gt(once.of[ROUTINE_LAUNCHES], 0);
    ck_assert_int_eq(costs.of[ROUTINE_LAUNCHES], once.of[ROUTINE_LAUNCHES]);
}

PLAN(scaled_bytes_are_fused_at_every_use)
{
    struct costs costs = LAZY("q = stored(i8, 4096, 4096)\n"
                              "scale = stored(f32, 4096, 1)\n"
                              "x = stored(f32, 4096)\n"
                              "measure()\n"
                              "w = q * scale\n"
                              "for i in range(5): read(w @ x)\n");
    ASSERT_AT_MOST(costs, WRITTEN, 5 * 4096 * 4);
    ASSERT_AT_MOST(costs, DEVICE_PEAK, MIB);
}

PLAN(all_pairs_that_pass_the_memory_limit_are_fused_at_every_use)
{
    const char *text = "p = stored(f32, 20000, 3)\n"
                       "measure()\n"
                       "d = exp(0 - sqrt(sum(square(p[:, None] - p[None]), -1)))\n"
                       "read(sum(d, 1))\n"
                       "read(max(d, 1))\n"
                       "read(argmin(d, 1))\n";
    ASSERT_AT_MOST(run(_i, (struct script){.text = text}, "memory_limit=256M"), DEVICE_PEAK, 4 * MIB);
}

PLAN(an_exponential_under_six_reductions_runs_as_it_is_explained)
{
    const char *text =
        VECTORS "e = exp(a)\n"
                "read(sum(e) + sum(e[1:]) + sum(e[2:]) + sum(e[3:]) + sum(e[4:]) + sum(e[5:]))\n";
    ASSERT_AT_MOST(LAZY(text), LAUNCHES, EAGER(text).of[LAUNCHES]);
}

/* ---- Joins, pads and gathers */

PLAN(six_joined_pieces_fuse_with_their_reader)
{
    ASSERT_ONE_KERNEL("pieces = []\n"
                      "for i in range(6): pieces.append(stored(f32, 10000 + 2000 * i))\n"
                      "measure()\n"
                      "read(concat(pieces, 0) + 1)\n",
                      90000 * 4);
}

PLAN(a_stencil_over_a_pad_is_one_kernel_in_every_mode)
{
    static const char *const modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
    for (int i = 0; i < COUNT_OF(modes); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 MATRICES "p = pad(a, %s, 1)\n"
                          "read(p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * a)\n",
                 modes[i]);
        printf("# mode %s\n", modes[i]);
        ASSERT_ONE_KERNEL(text, 4 * MB);
    }
}

PLAN(a_stencil_of_rolls_is_one_kernel)
{
    ASSERT_ONE_KERNEL(MATRICES "read(roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1))\n",
                      4 * MB);
    ASSERT_ONE_KERNEL(MATRICES "read(roll(a * b, 3, 0, 1) + roll(a, 7, 1))\n", 4 * MB);
}

PLAN(stacking_a_thousand_pieces_takes_at_most_forty_launches)
{
    static const int lengths[] = {1, 100, 10000};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        struct costs costs = LAZY("pieces = []\n"
                                  "for i in range(1000): pieces.append(stored(f32, n))\n"
                                  "measure()\n"
                                  "read(stack(pieces))\n",
                                  .n = lengths[i]);
        ASSERT_AT_MOST(costs, LAUNCHES, 40);
        ASSERT_AT_MOST(costs, WRITTEN, 2 * 1000 * lengths[i] * 4);
    }
}

PLAN(a_gather_of_elementwise_work_computes_only_what_it_gathers)
{
    ASSERT_ONE_KERNEL("rows = integers(1000, 10)\neval(rows)\n" MATRICES "read(exp(a + b)[rows])\n",
                      10 * 4000);
}

/* ---- Well-known fusions */

#define ROWS "x = stored(f32, 4096, 1024)\nw = stored(f32, 1024)\nb = stored(f32, 1024)\nmeasure()\n"

PLAN(softmax_is_one_kernel)
{
    ASSERT_ONE_KERNEL(ROWS "read(softmax(x * .125 + b))\n", 16 * MIB);
    ASSERT_ONE_KERNEL(ROWS "e = exp(x - max(x, 1)[:, None])\nread(e / sum(e, 1)[:, None])\n", 16 * MIB);
}

PLAN(layer_norm_is_one_kernel)
{
    ASSERT_ONE_KERNEL(ROWS "read(layer_norm(x, w, b))\n", 16 * MIB);
    ASSERT_ONE_KERNEL(ROWS "d = x - mean(x, 1)[:, None]\n"
                           "read(d * rsqrt(mean(d * d, 1)[:, None] + 1e-5) * w + b)\n",
                      16 * MIB);
}

PLAN(the_nearest_centroid_is_one_kernel)
{
    ASSERT_ONE_KERNEL("points = stored(f32, 100000, 16)\n"
                      "centroids = stored(f32, 64, 16)\n"
                      "measure()\n"
                      "read(argmin(sum(square(points[:, None] - centroids), -1), 1))\n",
                      100000 * 8);
}

PLAN(the_forces_between_all_bodies_are_one_kernel)
{
    ASSERT_ONE_KERNEL("p = stored(f32, 32768, 3)\n"
                      "m = stored(f32, 32768)\n"
                      "measure()\n"
                      "d = p[None] - p[:, None]\n"
                      "r = rsqrt(sum(d * d, -1) + .01)\n"
                      "read(sum(d * (m * r * r * r)[:, :, None], 1))\n",
                      32768 * 3 * 4);
}

#define NEIGHBOURS ".25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])"

PLAN(a_jacobi_sweep_between_two_grids_is_one_kernel)
{
    struct costs costs = LAZY(MATRICES "for i in range(100):\n"
                                       "    b[1:-1, 1:-1] = " NEIGHBOURS "\n"
                                       "    old = a\n"
                                       "    a = b\n"
                                       "    b = old\n"
                                       "read(a)\n");
    ASSERT_AT_MOST(costs, LAUNCHES, 100);
    ASSERT_AT_MOST(costs, WRITTEN, 100 * 998 * 998 * 4);
    ASSERT_AT_MOST(costs, PROGRAMS, 1);
}

PLAN(a_jacobi_sweep_of_one_grid_takes_at_most_one_copy)
{
    struct costs costs = LAZY(MATRICES "for i in range(100): a[1:-1, 1:-1] = " NEIGHBOURS "\nread(a)\n");
    ASSERT_AT_MOST(costs, LAUNCHES, 200);
    ASSERT_AT_MOST(costs, PROGRAMS, 2);
    ASSERT_AT_MOST(costs, DEVICE_PEAK, 5 * MB);
}

PLAN(black_scholes_prices_calls_and_puts_in_one_kernel)
{
    ASSERT_ONE_KERNEL("t = stored(f32, 1000000)\n" VECTORS "spread = .3 * sqrt(t)\n"
                      "d1 = (log(a / b) + .065 * t) / spread\n"
                      "n1 = .5 + .5 * erf(d1 * .7071)\n"
                      "n2 = .5 + .5 * erf((d1 - spread) * .7071)\n"
                      "strike = b * exp(-.02 * t)\n"
                      "eval(a * n1 - strike * n2, strike * (1 - n2) - a * (1 - n1))\n",
                      8 * MB);
}

PLAN(a_bias_and_an_activation_are_the_epilogue_of_their_product)
{
    struct costs bare = LAZY(LAYER "read(x @ w)\n");
    struct costs costs = LAZY(LAYER "read(gelu(x @ w + b))\n");
    ck_assert_int_eq(costs.of[LAUNCHES], bare.of[LAUNCHES]);
    /* A C scope still holds the sum, which is stored too so that a use of it would not repeat the product. */
    ASSERT_AT_MOST(costs, WRITTEN, (holding_of(_i) == AS_IN_C ? 2 : 1) * bare.of[WRITTEN]);
}

/* ---- A device with few arguments */

/* Lets the process grow by only 1 GiB, and returns the limit that it had. A planner that cuts for ever then
 * gets an error, and not all of the machine's memory. */
static struct rlimit limit_growth(void)
{
    char pages[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(pages, sizeof pages, file));
    fclose(file);
    struct rlimit old;
    getrlimit(RLIMIT_AS, &old);
    rlim_t bytes = strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + 1024 * MIB;
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes < old.rlim_cur ? bytes : old.rlim_cur, old.rlim_max});
    return old;
}

TEST_LOOP(many_tensors_of_one_size_are_evaluated_with_256_bytes_of_arguments, 4)
{
    struct script script = {.text = "inputs = []\n"
                                    "results = []\n"
                                    "for i in range(2 * n): inputs.append(stored(f32, 100000))\n"
                                    "measure()\n"
                                    "for i in range(n): results.append(inputs[i] * inputs[n + i])\n"
                                    "eval(results)\n",
                            .n = _i / 2 ? 40 : 8,
                            .holding = holding_of(_i)};
    struct rlimit old = limit_growth();
    struct costs costs = costs_of(script, (struct trial){.device = IDLE_FEW_ARGUMENTS});
    setrlimit(RLIMIT_AS, &old);
    ASSERT_AT_MOST(costs, LAUNCHES, script.n);
    ck_assert_int_eq(costs.of[WRITTEN], script.n * 100000 * 4);
}
