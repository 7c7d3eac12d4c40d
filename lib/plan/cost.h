/* The cost model: what running, storing and compiling take. All of the planner's choices weigh these.
 *
 * Time is in seconds. Arithmetic is in the instructions of the operation table. Code is in those instructions
 * too, for one element, weighted by how long their type takes to compile. The figures are rough: a choice
 * that is close either way matters little. They depend on the device's properties alone, so that plans
 * repeat. */
#ifndef CLT_PLAN_COST_H
#define CLT_PLAN_COST_H

#include "base/properties.h"
#include "graph/value.h"

/* The arithmetic and the code of one load. */
#define LOAD_COST 2

/* Code that runs seldom: the loops and the join of a reduction, and the two ways through a guard. */
#define REDUCTION_CODE 20
#define BRANCH_CODE 8

/* Code, in steps that each have a meaning of their own. */
#define TRIVIAL_CODE 3   /* one operation on one stored value, which is no more than a copy */
#define CHEAP_CODE 7     /* what runs in the time that a load from memory takes */
#define SHALLOW_CODE 32  /* what compiles in a small part of the time that any program takes */
#define PROGRAM_CODE 224 /* what compiles in about that time, and so is worth a program of its own */
#define LARGE_CODE 512   /* the most that a program should have if much of it repeats */
#define MOST_CODE 4000   /* beyond this, compiling costs more than any pass over memory saves */

/* Where a program repeats some code, it does so a power of this many times, so that few such programs exist.
 */
#define REPEAT_STEP 4

static inline int step_up_to(int repeats)
{
    int step = 1;
    while (step * REPEAT_STEP <= repeats)
        step *= REPEAT_STEP;
    return step;
}

/* Memory of so little account that no launch is spent to free it. */
#define SMALL_BYTES (1 << 20)

/* How many arrays laziness may keep alive at once that a program without it would have freed in turn. */
#define LAGGING_ARRAYS 3

double clt__launch_time(const struct target *target);
double clt__kernel_time(const struct target *target); /* a launch, and its share of a compile */
double clt__memory_time(const struct target *target, double bytes);
double clt__arithmetic_time(const struct target *target, double instructions);

/* What it adds to give a value a kernel and a buffer of its own, and to read it back. */
double clt__storing_time(const struct target *target, const struct value *value);

/* Whether the planner may store a value that it could also fuse. */
bool clt__may_store(const struct target *target, const struct value *value);

/* The scratch memory that a generic kernel or a routine's stand-in may take, to spare a compile. */
int64_t clt__most_generic_scratch(const struct target *target);

/* Of a pending value's own operation. */
int clt__code_of(const struct value *value);

/* How a surveyed value leads back to another. */
enum path_flag {
    PATH_ELEMENTWISE = 1, /* through elementwise operations alone */
    PATH_SAME_SIZE = 2,   /* and with no broadcast */
    PATH_EXCLUSIVE = 4,   /* through values that have no other reader */
    PATH_EPILOGUE = 8     /* all that, and short, in order, and never narrower than the surveyed value */
};

#define MOST_SOURCES 8

/* What fusing all that is pending behind a value would take. */
struct survey {
    double instructions, bytes; /* to compute all of its elements once; the bytes that this reads */
    double footprint;           /* the whole of the buffers that it reads */
    int code;                   /* MOST_CODE if there was more than the survey looks at */
    int seen_code;              /* as much as it did look at, with the code that runs seldom */
    bool shares;                /* it meets an array that an earlier survey has met */

    /* The reductions, and the routines that take an epilogue, that elementwise operations lead back to. */
    int source_count;
    struct finding {
        struct value *value;
        unsigned path;
    } sources[MOST_SOURCES];
};

/* Surveys a pending value. What the surveys after the graph's mark `since` have met costs nothing again; with
 * NO_EARLIER_SURVEYS all counts. */
#define NO_EARLIER_SURVEYS UINT64_MAX
void clt__survey(struct graph *graph, struct value *value, uint64_t since, struct survey *survey);

/* As much of a survey as finds the sources whose paths have one of the flags in `paths`. Only they are valid.
 */
void clt__find_sources(struct graph *graph, struct value *value, unsigned paths, struct survey *survey);

/* How many elementwise operations may lie between a reduction or a product and the value that its kernel
 * stores in its stead. */
#define LONGEST_EPILOGUE 8

/* Whether the strides go over all of the value in row-major order. */
bool clt__covers_in_order(int rank, const int64_t *sizes, const int64_t *strides, const struct value *value);

static inline bool is_read_in_order(const struct input *input)
{
    const struct recipe *recipe = input->reader->recipe;
    return clt__covers_in_order(recipe->rank, recipe->shape, input->strides, input->value);
}

/* Whether a value that no one has asked for may be computed, without failing the call that does so. */
static inline bool is_within_reach(const struct target *target, const struct value *value)
{
    return value->needed_bytes <= target->device.largest_buffer &&
           (uint64_t)value->needed_bytes <= target->memory_limit / 2;
}

#endif
