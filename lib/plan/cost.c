/* The cost model: a device's rates, and the one walk that measures what is pending behind a value. */
#include "plan/cost.h"

#include <math.h>

#include "base/numbers.h"

/* Per second and compute unit, for f32. */
static const struct rates {
    double launches, bytes, instructions;
} gpu = {2e5, 2e10, 2e11}, cpu = {2e5, 1e10, 3e10};

/* A kernel is also a program to compile. This is that time, shared among the runs that a program may expect.
 */
#define PROGRAM_TIME 1e-5

/* A stored value that is larger than its sources takes memory that the program never seemed to ask for. Its
 * bytes count that many times over, up to this. */
#define MOST_INFLATION 64

#define MOST_GENERIC_SCRATCH (64 << 20)
#define GENERIC_SCRATCH_SHARE 16 /* of the memory limit */

/* The values that a survey looks at. */
#define SURVEY_REACH 64

static const struct rates *rates_of(const struct target *target)
{
    return target->gpu_schedule ? &gpu : &cpu;
}

double clt__launch_time(const struct target *target)
{
    return 1 / rates_of(target)->launches;
}

double clt__kernel_time(const struct target *target)
{
    return clt__launch_time(target) + PROGRAM_TIME;
}

double clt__memory_time(const struct target *target, double bytes)
{
    return bytes / (rates_of(target)->bytes * target->device.compute_units);
}

double clt__arithmetic_time(const struct target *target, double instructions)
{
    return instructions / (rates_of(target)->instructions * target->device.compute_units);
}

double clt__storing_time(const struct target *target, const struct value *value)
{
    double bytes = (double)value_bytes(value);
    double inflation = fmin(fmax(1, bytes / (double)value->source_bytes), MOST_INFLATION);
    return clt__kernel_time(target) + clt__memory_time(target, 2 * bytes * inflation);
}

bool clt__may_store(const struct target *target, const struct value *value)
{
    /* Whatever reads it needs room as well. */
    return value_bytes(value) <= target->device.largest_buffer &&
           (uint64_t)value_bytes(value) <= target->memory_limit / (is_inflated(value) ? 4 : 2);
}

int64_t clt__most_generic_scratch(const struct target *target)
{
    return smaller(smaller(MOST_GENERIC_SCRATCH, target->device.largest_buffer),
                   (int64_t)(target->memory_limit / GENERIC_SCRATCH_SHARE));
}

int clt__code_of(const struct value *value)
{
    int cost = cost_of(value->recipe);
    if (cost <= CHEAP_CODE)
        return value->recipe->input_count ? (int)larger(1, cost) : 0;
    /* The functions of f64 have longer polynomials, and complex ones call several real ones. */
    const struct dtype_info *type = &clt__dtypes[value->dtype];
    return cost * (type->real == CLT_F64 ? 2 : 1) * (type->kind == KIND_COMPLEX ? 3 : 1);
}

bool clt__covers_in_order(int rank, const int64_t *sizes, const int64_t *strides, const struct value *value)
{
    int64_t dense = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (strides[axis] != dense)
            return false;
        dense *= sizes[axis];
    }
    return dense == value->size;
}

/* A value that the survey has come to. */
struct stop {
    struct value *value;
    double elements; /* how many times one of them is asked for */
    unsigned path;
    int links;
};

static unsigned path_to(const struct stop *from, const struct input *input, int64_t least_bytes)
{
    const struct value *value = input->value;
    unsigned path = value_is(from->value, TRAIT_ELEMENTWISE) ? from->path : 0;
    if (value->size != from->value->size)
        path &= ~(unsigned)(PATH_SAME_SIZE | PATH_EPILOGUE);
    if (value->readers > 1)
        path &= ~(unsigned)(PATH_EXCLUSIVE | PATH_EPILOGUE);
    /* Widening usually starts the next step of a model. */
    if ((path & PATH_EPILOGUE) && (from->links == LONGEST_EPILOGUE || value->computed ||
                                   value_bytes(value) < least_bytes || !is_read_in_order(input)))
        path &= ~(unsigned)PATH_EPILOGUE;
    return path;
}

/* A window, which is a gather at one offset, is a load. That offset is fused or stored on its own merits. */
static bool is_loaded(const struct value *value)
{
    return !value->recipe || value_is(value, TRAIT_OWN_KERNEL) ||
           (value_is(value, TRAIT_GATHERS) && value->recipe->inputs[1].value->size == 1);
}

/* Returns how many times the operation runs, or 0 if the survey ends at this value. */
static double count(struct survey *survey, const struct stop *stop)
{
    struct value *value = stop->value;
    bool reduces = value_is(value, TRAIT_REDUCES);
    bool is_product =
        value->recipe && value->recipe->op == OP_ROUTINE && value->recipe->call->routine->takes_epilogue;
    if ((reduces || is_product) && stop->path && survey->source_count < MOST_SOURCES)
        survey->sources[survey->source_count++] = (struct finding){value, stop->path};
    if (is_loaded(value)) {
        survey->code += LOAD_COST;
        survey->footprint += (double)value_bytes(value);
        survey->instructions += LOAD_COST * stop->elements;
        survey->bytes += fmin(stop->elements, (double)value->size) * clt__dtypes[value->dtype].size;
        return 0;
    }
    int code = clt__code_of(value);
    double runs = stop->elements * (reduces ? (double)value->recipe->extent : 1);
    survey->code += code;
    survey->seen_code += reduces ? REDUCTION_CODE : value_is(value, TRAIT_GUARDS) ? BRANCH_CODE : 0;
    survey->instructions += code * runs;
    return runs;
}

/* With `paths`, it ends as soon as it can meet no more values by a path that has one of those flags. */
static void walk(struct graph *graph, struct value *value, uint64_t since, unsigned paths,
                 struct survey *survey)
{
    uint64_t mark = ++graph->marks;
    struct stop stops[SURVEY_REACH];
    stops[0] = (struct stop){value, (double)value->size,
                             PATH_ELEMENTWISE | PATH_SAME_SIZE | PATH_EXCLUSIVE | PATH_EPILOGUE, 0};
    survey->instructions = survey->bytes = survey->footprint = 0;
    survey->code = survey->seen_code = survey->source_count = 0;
    survey->shares = value->mark > since;
    value->mark = mark;
    bool is_complete = true;
    /* Breadth first, so that what it has no room for is the farthest. */
    for (int next = 0, end = !survey->shares, wanted = end; next < wanted; next++) {
        const struct stop *stop = &stops[next];
        double runs = count(survey, stop);
        const struct recipe *recipe = runs > 0 ? stop->value->recipe : NULL;
        for (int i = 0; recipe && i < recipe->input_count; i++) {
            const struct input *input = &recipe->inputs[i];
            struct value *reached = input->value;
            if (!reached || (reached->recipe && !reached->recipe->input_count))
                continue;
            if (reached->mark == mark) {
                /* It is probably read at another place. Of a guard's places, only one is read. */
                int again = value_is(stop->value, TRAIT_GUARDS) || !is_loaded(reached) ? 0 : LOAD_COST;
                survey->code += again;
                survey->instructions += again * runs;
                continue;
            }
            if (reached->mark > since) {
                survey->shares |= reached->size >= value->size;
            } else if (end == SURVEY_REACH) {
                is_complete = false;
            } else {
                unsigned path = path_to(stop, input, value_bytes(value));
                stops[end++] = (struct stop){reached, runs, path, stop->links + 1};
                wanted = !paths || (path & paths) ? end : wanted;
            }
            reached->mark = mark;
        }
    }
    survey->seen_code += survey->code;
    survey->code = is_complete ? survey->code : MOST_CODE;
}

void clt__survey(struct graph *graph, struct value *value, uint64_t since, struct survey *survey)
{
    walk(graph, value, since, 0, survey);
}

void clt__find_sources(struct graph *graph, struct value *value, unsigned paths, struct survey *survey)
{
    walk(graph, value, NO_EARLIER_SURVEYS, paths, survey);
}
