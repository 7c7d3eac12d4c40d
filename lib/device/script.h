/* A script: another library's kernels and launches as plain data, written down from its OpenCL calls. */
#ifndef CLT_DEVICE_SCRIPT_H
#define CLT_DEVICE_SCRIPT_H

#include "device/command.h"

#define MOST_SCRIPT_ITEMS 48
#define MOST_SCRIPT_ARGUMENTS 12

/* The first two memories. */
enum {
    SCRIPT_INPUT,
    SCRIPT_OUTPUT
};

struct script_memory {
    size_t bytes;    /* of the input, the output and scratch memory: for one batch */
    bool is_scratch; /* or else it is a table, which only the set-up may write */
    void *contents;  /* of a table; NULL until the set-up has made them */
};

struct script_program {
    char *source;
    char entry[32];
};

/* Every argument is a memory, and only the second is written. */
struct script_launch {
    int program;
    struct range range; /* after the set-up: for one batch, and batches follow in the third dimension */
    int count;
    int memories[MOST_SCRIPT_ARGUMENTS];
};

#define WRITTEN_ARGUMENT 1

struct script {
    int memory_count, program_count, launch_count;
    int set_up_count; /* the first launches, which run once and complete the tables */
    struct script_memory memories[MOST_SCRIPT_ITEMS];
    struct script_program programs[MOST_SCRIPT_ITEMS];
    struct script_launch launches[MOST_SCRIPT_ITEMS];
};

static inline bool is_table(const struct script *script, int memory)
{
    return memory > SCRIPT_OUTPUT && !script->memories[memory].is_scratch;
}

/* Drops the launches of the set-up that the rest does not depend on. What is then unused has no bytes and no
 * source. */
void clt__prune_script(struct script *script);

/* Leaves it empty. */
void clt__free_script(struct script *script);

/* A launch that judges a script. Its first arguments are the input, the output, an int that it sets if the
 * output is wrong, and an int that says whether the script has run yet. Its own `arguments` follow. */
struct judge {
    cl_kernel kernel;
    struct range range;
    int count;
    const struct argument *arguments;
};

/* Runs the set-up, and then the rest on `batches` batches, between two launches of the judge. `kernels` has
 * one for each program. If that passes, every table has its contents. It has a queue and memory of its own,
 * since any others may be waiting for an event that the caller has yet to set. */
cl_int clt__try_script(struct driver *driver, struct script *script, const cl_kernel *kernels, int batches,
                       const struct judge *judge, bool *passed);

#endif
