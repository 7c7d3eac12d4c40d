/* Scripts: programs for the library, written in a small part of Python. One text can be run with or without
 * evals, and can hold its tensors as C does or as Python does.
 *
 *     x = stored(f32, 512, 512)
 *     means = []
 *     for i in range(n):
 *         x[i % 512] += sin(x[0])
 *         if i % 10 == 0: means.append(mean(x))
 *     read(stack(means))
 *
 * There are numbers, tensors and lists, with Python's operators and subscripts, and the functions of
 * functions.c. Statements are assignments, calls, `del`, `for` over a range, `if`, and these two:
 *
 *     with graph:          captures its block the first time, and replays it from then on
 *     with index_error:    asserts that its block fails so
 *
 * Any other error, of the script or of the library, fails the running test. */
#ifndef CLT_TESTS_SCRIPTS_SCRIPT_H
#define CLT_TESTS_SCRIPTS_SCRIPT_H

#include "../harness.h"

/* How long a temporary tensor lives. */
enum holding {
    AS_IN_PYTHON, /* until it has been used */
    AS_IN_C,      /* until the end of an outermost statement, or of a turn of an outermost loop */
    IN_ONE_SCOPE  /* until the end */
};

struct script {
    const char *text;
    int64_t n; /* the script's variable of that name */
    enum holding holding;
    bool is_eager; /* evaluates what each statement assigns, and captures nothing */

    /* What the script calls, and `user` is for. Any may be NULL. */
    void (*read)(const struct script *script, clt_scope *s, clt_tensor *x); /* else it is evaluated */
    void (*eval)(const struct script *script, clt_scope *s, int count, clt_tensor *const *tensors);
    void (*measure)(const struct script *script, clt_scope *s); /* for measure(), which ends a setup */
    void (*after_statement)(const struct script *script, clt_scope *s);
    void *user;
};

/* Leaves no tensor behind. */
void run_script(clt_scope *s, const struct script *script);

/* To stdout, as comments. */
void print_script(const struct script *script);

#endif
