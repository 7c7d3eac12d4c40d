/* Loops with no clt_eval run in linear time and bounded memory, with a handful of programs. Work is counted
 * rather than timed. Every loop's values are compared, bit for bit, with the same loop in C. */
#include "harness.h"

#include <malloc.h>

#define SIZE 67
#define MOST_PROGRAMS 10

struct tensors {
    clt_tensor *x, *y, *a, *b;
};

struct arrays {
    float x[SIZE], y[SIZE], a[SIZE], b[SIZE];
};

struct loop {
    int steps;
    int operations; /* per step */
    void (*step)(clt_scope *s, struct tensors *t, int operations);
    void (*reference)(struct arrays *v, int operations);
    bool reads; /* sum(x), in each step */
};

static void alternate(clt_scope *s, struct tensors *t, int operations)
{
    for (int i = 0; i < operations; i++)
        t->x = i % 2 ? clt_add(s, t->x, t->b) : clt_multiply(s, t->x, t->a);
}

static void alternate_in_c(struct arrays *v, int operations)
{
    for (int i = 0; i < operations; i++)
        for (int j = 0; j < SIZE; j++)
            v->x[j] = i % 2 ? v->x[j] + v->b[j] : v->x[j] * v->a[j];
}

/* An oscillator, which never settles. */
static void couple(clt_scope *s, struct tensors *t, int operations UNUSED)
{
    t->x = clt_add(s, t->x, clt_multiply(s, t->y, t->b));
    t->y = clt_subtract(s, t->y, clt_multiply(s, t->x, t->b));
}

static void couple_in_c(struct arrays *v, int operations UNUSED)
{
    for (int j = 0; j < SIZE; j++) {
        v->x[j] += v->y[j] * v->b[j];
        v->y[j] -= v->x[j] * v->b[j];
    }
}

static clt_tensor *shifted(clt_scope *s, clt_tensor *x, int64_t shift)
{
    return clt_slice(s, x, 0, 1 + shift, SIZE - 1 + shift, 1);
}

static clt_tensor *smoothed(clt_scope *s, const struct tensors *t)
{
    clt_tensor *neighbours = clt_add(s, shifted(s, t->x, -1), shifted(s, t->x, 1));
    return clt_add(s, clt_multiply(s, neighbours, clt_float(s, 0.5)), shifted(s, t->b, 0));
}

static void stencil_in_place(clt_scope *s, struct tensors *t, int operations UNUSED)
{
    clt_assign(s, shifted(s, t->x, 0), smoothed(s, t));
}

static void stencil_anew(clt_scope *s, struct tensors *t, int operations UNUSED)
{
    clt_tensor *edge = clt_zeros(s, CLT_F32, CLT_DIMS(1));
    t->x = clt_concat(s, 3, (clt_tensor *[]){edge, smoothed(s, t), edge}, 0);
}

static void stencil_in_c(struct arrays *v, int operations UNUSED)
{
    struct arrays old = *v;
    for (int j = 1; j < SIZE - 1; j++)
        v->x[j] = (old.x[j - 1] + old.x[j + 1]) * 0.5F + v->b[j];
}

/* Each element depends on two, so inlining the steps would double the work at each. */
static void mirror(clt_scope *s, struct tensors *t, int operations UNUSED)
{
    clt_tensor *both = clt_add(s, t->x, clt_flip(s, t->x, CLT_DIMS(0)));
    t->x = clt_add(s, clt_multiply(s, both, clt_float(s, 0.5)), t->b);
}

static void mirror_in_c(struct arrays *v, int operations UNUSED)
{
    struct arrays old = *v;
    for (int j = 0; j < SIZE; j++)
        v->x[j] = (old.x[j] + old.x[SIZE - 1 - j]) * 0.5F + v->b[j];
}

static size_t host_bytes(void)
{
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void check_sum(clt_scope *s, clt_tensor *x, const float *values)
{
    double expected = 0;
    for (int j = 0; j < SIZE; j++)
        expected += values[j];
    ASSERT_CLOSE(s, clt_sum(s, x, CLT_ALL_AXES, false), 1e-6, expected);
}

static void run(clt_scope *s, enum mode mode, struct loop loop)
{
    bool fused = mode < MODE_CPU_UNFUSED;
    int steps = fused ? loop.steps : 300;
    struct arrays v = {0};
    for (int j = 0; j < SIZE; j++) {
        v.y[j] = 1;
        v.a[j] = 1 - (float)j * 0x1p-22F;
        v.b[j] = (float)(j + 1) / 100;
    }
    struct tensors t = {clt_zeros(s, CLT_F32, CLT_DIMS(SIZE)), clt_ones(s, CLT_F32, CLT_DIMS(SIZE)),
                        clt_from_host(s, CLT_F32, CLT_DIMS(SIZE), v.a),
                        clt_from_host(s, CLT_F32, CLT_DIMS(SIZE), v.b)};
    size_t early_bytes = 0;
    for (int step = 0; step < steps; step++) {
        loop.step(s, &t, loop.operations);
        loop.reference(&v, loop.operations);
        if (loop.reads)
            check_sum(s, t.x, v.x);
        clt_clear_except(s, 4, (clt_tensor *[]){t.x, t.y, t.a, t.b});
        if (step == steps / 4)
            early_bytes = host_bytes();
    }
    ck_assert_uint_le(host_bytes(), early_bytes + (4 << 20));

    ASSERT_BYTES(s, t.x, v.x, sizeof v.x);
    ASSERT_BYTES(s, t.y, v.y, sizeof v.y);
    ck_assert_uint_le(clt_counter(s, CLT_COMPILES) + clt_counter(s, CLT_DISK_HITS), MOST_PROGRAMS);
    ck_assert_uint_le(clt_counter(s, CLT_LAUNCHES), (uint64_t)(steps + 1) * (loop.operations + 4));
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK) + clt_counter(s, CLT_POOL_BYTES), 4 << 20);
}

TEST_ALL_MODES(a_body_of_2_operations)
{
    run(s, mode, (struct loop){100000, 2, alternate, alternate_in_c, false});
}

TEST_FUSION_ON_AND_OFF(a_body_of_7_operations)
{
    run(s, mode, (struct loop){100000, 7, alternate, alternate_in_c, false});
}

TEST_FUSION_ON_AND_OFF(a_body_of_50_operations)
{
    run(s, mode, (struct loop){100000, 50, alternate, alternate_in_c, false});
}

TEST_FUSION_ON_AND_OFF(two_coupled_variables)
{
    run(s, mode, (struct loop){100000, 4, couple, couple_in_c, false});
}

TEST_FUSION_ON_AND_OFF(a_stencil_written_in_place)
{
    run(s, mode, (struct loop){100000, 3, stencil_in_place, stencil_in_c, false});
}

TEST_SCOPE(a_stencil_into_a_new_tensor)
{
    run(s, mode, (struct loop){10000, 3, stencil_anew, stencil_in_c, false});
}

TEST_SCOPE(a_body_that_reads_two_views_of_the_last_step)
{
    run(s, mode, (struct loop){10000, 3, mirror, mirror_in_c, false});
}

TEST_ALL_MODES(a_read_in_each_step)
{
    run(s, mode, (struct loop){2000, 2, alternate, alternate_in_c, true});
}
