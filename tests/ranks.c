/* libcltensor-mpi and its example, on four ranks. What the ranks check is in tests/mpi/rank.c. */
#include "programs.h"

#define LAUNCH (program_path("tests/mpi/launch").text)
#define RANK (program_path("tests/mpi/rank").text)
#define KMEANS (program_path("examples/kmeans_mpi").text)

/* For LeakSanitizer, whose quick way to unwind stops short of the names in driver-leaks.txt. */
__attribute__((constructor)) static void ask_for_whole_stacks(void)
{
    const char *given = getenv("ASAN_OPTIONS");
    char options[1024];
    snprintf(options, sizeof options, "%s:fast_unwind_on_malloc=0", given ? given : "");
    setenv("ASAN_OPTIONS", options, 1);
}

TEST(collectives_take_every_type_and_an_error_on_one_rank_fails_all)
{
    ASSERT_EXITS(RUN(LAUNCH, RANK, "values", "errors", "pieces"), 0);
    ASSERT_SAYS("values passed\n");
    ASSERT_SAYS("errors passed\npieces passed\n");
}

TEST(four_ranks_that_sum_their_gradients_have_the_losses_of_one)
{
    ASSERT_EXITS(RUN(LAUNCH, RANK, "lists", "training"), 0);
    ASSERT_SAYS("lists passed\ntraining passed\n");
}

/* It takes 13 GB of memory. */
TEST(collectives_take_more_than_2_to_the_31_elements)
{
    SKIP_UNLESS(test_scale() > 1, "it needs a TEST_SCALE of 2 or more");
    ASSERT_EXITS(RUN(LAUNCH, RANK, "huge"), 0);
    ASSERT_SAYS("huge passed");
}

TEST(the_ranks_of_a_machine_take_its_devices_in_turn)
{
    const clt_device *pocl = clt_find_device((const char *[]){"device=Portable Computing Language", NULL});
    SKIP_UNLESS(pocl, "only PoCL makes as many devices as a test asks for");
    int first = (int)clt_device_number(pocl, CLT_DEVICE_INDEX);
    char expected[64];
    snprintf(expected, sizeof expected, "devices [%d %d %d %d]", first, first + 1, first + 2, first);
    const char *three = strstr(clt_device_text(pocl, CLT_DEVICE_NAME), "pthread")
                            ? "POCL_DEVICES=pthread pthread pthread"
                            : "POCL_DEVICES=cpu cpu cpu";
    ASSERT_EXITS(RUN(three, "CLTENSOR_DEVICE=Portable Computing Language", LAUNCH, RANK, "devices"), 0);
    ASSERT_SAYS(expected);
}

/* Whole numbers, as the digits are, whose sums are exact in any order. The ranks' shares differ in length. */
static struct path generate_points(void)
{
    enum {
        POINTS = 1797,
        FEATURES = 64
    };
    static float points[POINTS][FEATURES];
    uint64_t state = 7;
    for (int i = 0; i < POINTS; i++)
        for (int j = 0; j < FEATURES; j++)
            points[i][j] = (float)((i % 13 * j) % 5 + random_between(&state, 0, 11));
    struct path path = scratch_path("points.npy");
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    clt_save(s, path.text, clt_from_host(s, CLT_F32, CLT_DIMS(POINTS, FEATURES), points));
    close_scope(s);
    return path;
}

TEST(kmeans_on_four_ranks_gives_the_result_of_one_process)
{
    struct path points;
    if (!shared_path(&points, "data/digits.npy"))
        points = generate_points();
    ASSERT_EXITS(RUN(program_path("examples/kmeans").text, points.text), 0);
    double iterations = figure_after("iterations"), inertia = figure_after("inertia");
    const char *line = strstr(output, "sizes");
    char *sizes = strndup(line, strcspn(line, "]"));
    ck_assert_double_gt(iterations, 2);

    ASSERT_EXITS(RUN(LAUNCH, KMEANS, points.text), 0);
    ck_assert_double_eq(figure_after("iterations"), iterations);
    ck_assert_double_eq_tol(figure_after("inertia"), inertia, 2e-6 * inertia);
    ASSERT_SAYS(sizes);
    free(sizes);
}

TEST(kmeans_ends_on_all_ranks_when_the_first_cannot_read_its_file)
{
    ASSERT_EXITS(RUN(LAUNCH, KMEANS, scratch_path("absent.npy").text), 1);
    ASSERT_SAYS("absent.npy: No such file");
}
