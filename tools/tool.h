/* The commands of the cltensor tool, and what they share. Each takes the arguments after its name and returns
 * the exit status. */
#ifndef CLT_TOOLS_TOOL_H
#define CLT_TOOLS_TOOL_H

#include <cltensor.h>
#include <stdio.h>

#include "base/error.h"

#define EXIT_USAGE 2

int run_bench(int count, char **arguments);
int run_cache(int count, char **arguments);
int run_check(int count, char **arguments);
int run_devices(int count, char **arguments);
int run_show(int count, char **arguments);
int run_tune(int count, char **arguments);
int run_warm(int count, char **arguments);

/* A file's text must not reach the terminal as control codes. Returns the columns used. */
int print_escaped(FILE *stream, const char *text);

/* The same for lines on stdout, of which all but the first are indented. Ends the last. */
void print_indented(const char *text, int indent);

/* A few lines on stdout. */
void describe_device(const clt_device *device);

bool is_cpu(const clt_device *device);

/* On a clock that only goes forwards. */
double seconds(void);

/* Prints a message to stderr, with each line escaped, and returns `status`. */
int complain(int status, const char *format, ...) PRINTF_LIKE(2);

/* Reports the scope's error if it has one, closes it, and returns the exit status. */
int finish(clt_scope *s);

/* Such as "1.5 GiB". */
struct size_text {
    char text[32];
};
struct size_text size_text(uint64_t bytes);

#endif
