/* A random loop over integers gives the same elements with no eval as it does with one after each statement
 * and a kernel for each operation.
 *
 * TEST_SCALE=N runs N times as many loops, and TEST_SEED=K starts at loop K. One that fails is printed. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "scripts/generator.h"

/* The elements of all reads. The second run compares its own with them. */
struct transcript {
    struct text elements;
    size_t compared;
    int reads;
    uint64_t seed;
};

static void read_and_compare(const struct script *script, clt_scope *s, clt_tensor *x)
{
    struct transcript *transcript = script->user;
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
    char *elements = malloc(bytes + 1);
    bool agrees = true;
    if (clt_read(s, x, elements, bytes) == CLT_OK && script->is_eager) {
        clt__append_bytes(&transcript->elements, elements, bytes);
    } else if (clt_error(s) == CLT_OK) {
        agrees = bytes <= transcript->elements.length - transcript->compared &&
                 memcmp(transcript->elements.data + transcript->compared, elements, bytes) == 0;
        transcript->compared += bytes;
        transcript->reads++;
    }
    free(elements);
    if (!agrees) {
        print_script(script);
        ck_abort_msg("loop %" PRIu64 ": read number %d differs", transcript->seed, transcript->reads);
    }
}

static void read_and_discard(const struct script *script UNUSED, clt_scope *s, clt_tensor *x)
{
    clt_to_host(s, x);
}

/* Few loops have matrices so large that the planner weighs their memory, since those take longer. */
static void compare_runs(int number, unsigned features)
{
    uint64_t seed = first_seed() + (uint64_t)number, random = ~seed;
    bool is_large = seed % 16 == 15;
    printf("# loop %" PRIu64 "\n", seed);
    char *text = random_loop(seed + ((uint64_t)features << 32), is_large ? 370 : 6, features);
    struct transcript transcript = {.seed = seed};
    struct script script = {.text = text, .read = read_and_compare, .user = &transcript};
    script.n = features & CAPTURED ? 4 : random_between(&random, 10, is_large ? 20 : 100);
    script.holding = random_between(&random, AS_IN_PYTHON, AS_IN_C);

    for (int is_eager = 1; is_eager >= 0; is_eager--) {
        enum mode mode = seed % 8 == 6 ? MODE_CPU : seed % 8 == 5 ? MODE_GPU : MODE_DEFAULT;
        clt_scope *s = is_eager ? OPEN_SCOPE(MODE_DEFAULT, "fusion=0") : open_scope(mode, NULL);
        script.is_eager = is_eager;
        run_script(s, &script);
        close_scope(s);
    }
    ck_assert_int_gt(transcript.reads, 0);
    ck_assert_uint_eq(transcript.compared, transcript.elements.length);
    clt__text_free(&transcript.elements);
    free(text);
}

TEST_LOOP(evals_do_not_change_the_elements, 4 * test_scale())
{
    compare_runs(_i, NEW_TENSORS | HOST_SQUARES);
}

TEST_LOOP(a_bad_index_fails_only_what_depends_on_it, 2 * test_scale())
{
    compare_runs(_i, NEW_TENSORS | BAD_INDICES);
}

TEST_SCOPE(a_good_gather_that_is_evaluated_with_a_bad_one_can_be_read)
{
    run_script(s, &(struct script){.text = "a = stored(i64, 6, 6)\n"
                                           "rows = integers(6, 6)\n"
                                           "good = a[rows] + 1\n"
                                           "bad = a[rows + 6] + 1\n"
                                           "eval(good, bad)\n"
                                           "read(good)\n"
                                           "with index_error: read(bad)\n",
                                   .read = read_and_discard});
}

TEST_LOOP(replays_leave_pending_copies_of_their_inputs_as_they_were, 2 * test_scale())
{
    compare_runs(_i, CAPTURED);
}
