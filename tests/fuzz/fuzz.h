/* What the libFuzzer targets are written with. Each defines `write_seeds` and `try_input`. They run on the
 * devices of the idle driver, which compile and compute nothing, so all their time goes to the host's code.
 */
#ifndef CLT_TESTS_FUZZ_FUZZ_H
#define CLT_TESTS_FUZZ_FUZZ_H

#include <cltensor.h>

#include "../idle/idle.h"
#include "base/error.h"

/* What is left of an input. Past its end all bytes are 0. */
struct input {
    const uint8_t *data;
    size_t size;
};

/* Runs once, and calls `add_seed` for each input that the search starts from. */
void write_seeds(void);
void try_input(struct input *input);

void add_seed(const void *data, size_t size);
#define ADD_SEED(literal) add_seed(literal, sizeof(literal) - 1)

/* One byte, as a number below `count`. */
int take_choice(struct input *input, int count);

/* Up to the next `end` or NUL, which is dropped. The caller frees it. */
char *take_text(struct input *input, char end);

/* Ends the process, so that libFuzzer saves the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_requirement(__FILE__, __LINE__, #condition))
_Noreturn void fail_requirement(const char *file, int line, const char *condition);

/* A call gives a result or else an error that names it. Clears the error, and returns `has_result`. */
bool check_outcome(clt_scope *s, bool has_result);

/* A scope on one of the driver's first three devices, with no disk cache. Closing it requires that no OpenCL
 * object is left. */
#define DEVICE_COUNT (IDLE_NVIDIA + 1)
clt_scope *open_idle_scope(int device, const char *setting);
void close_idle_scope(clt_scope *s);

/* A name in a private directory, valid until the next call. */
const char *private_path(const char *name);

void write_parts(const char *path, int count, const struct input *parts);

/* Opens a file and loads all that it lists. Returns the bytes loaded, or -1 if it is refused. */
int64_t load_everything(const char *path);

#endif
