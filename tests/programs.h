/* Running a program, and checking its status and its output. */
#ifndef CLT_TESTS_PROGRAMS_H
#define CLT_TESTS_PROGRAMS_H

#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* Of the last program. */
static char *output;

/* Through env(1), so that a command may start with variables. */
#define RUN(...) (free(output), run_program((const char *[]){"env", __VA_ARGS__, NULL}, &output))

#define ASSERT_SAYS(part) ck_assert_msg(strstr(output, part), "no \"%s\" in: %.2000s", part, output)
#define ASSERT_EXITS(command, status) \
    ck_assert_msg((command) == (status), "wrong status after: %.2000s", output)

static inline double figure_after(const char *label)
{
    ASSERT_SAYS(label);
    return strtod(strstr(output, label) + strlen(label), NULL);
}

#endif
