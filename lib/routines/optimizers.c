/* A step of an optimizer: one launch that decides it, and one for every few parameters of one kind. */
#include "routines/optimizers.h"

#include <math.h>
#include <stdio.h>

#include "exec/conditions.h"
#include "routines/slots.h"

#define GPU_CHUNK 2048
#define CPU_CHUNK 32768

/* kernels/training/optimizers.cl mirrors these. The numbers are floats or doubles, side by side. */
#define FACTORS 6
#define SHARED_NUMBERS 5

struct batch {
    struct {
        int64_t first_group, size, parameter_offset, gradient_offset;
    } slots[ARRAY_SLOTS];
    union {
        float f32[ARRAY_SLOTS + SHARED_NUMBERS];
        double f64[ARRAY_SLOTS + SHARED_NUMBERS];
    } numbers;
};

/* The parameters that share a program have one type, and so have their gradients. */
struct types {
    clt_dtype parameter, gradient;
};

/* The next launch. */
struct launch {
    struct job *job;
    const struct conditional_write *write;
    const struct optimizer_step *step;
    struct buffer *factors;
    struct buffer *steps; /* until a launch has counted the step */
    struct job_kernel kernel;
    bool is_aligned;
    char defines[256];
    int64_t chunk, groups;
    int count;
    uint64_t bytes;
    struct batch batch;
    struct argument arguments[ARRAY_SLOTS * ROLES + 3];
};

static const struct extent *extent_at(const struct launch *launch, int number)
{
    static const struct extent none;
    return number == NO_EXTENT ? &none : &launch->write->extents[number];
}

static struct types types_of(const struct launch *launch, const struct trainee *trainee)
{
    return (struct types){extent_at(launch, trainee->extents[ROLE_PARAMETER])->dtype,
                          extent_at(launch, trainee->extents[ROLE_GRADIENT])->dtype};
}

static bool are_all_aligned(const struct job *job, const struct conditional_write *write,
                            const struct optimizer_step *step)
{
    bool aligned = true;
    for (int i = 0; i < write->count; i++) {
        const struct extent *extent = &write->extents[i];
        aligned &= i == step->rate || starts_aligned(job, extent->buffer, extent->dtype, extent->offset);
    }
    return aligned;
}

static void choose_kernel(struct launch *launch, struct types types, const char *entry)
{
    const struct method *method = &launch->step->method;
    launch->kernel = slot_kernel(launch->job, "training/optimizers.cl", entry, types.parameter);
    launch->kernel.defines = launch->defines;
    (void)snprintf(launch->defines, sizeof launch->defines,
                   "#define CHUNK %d\n#define HALVES %d\n#define WIDE_GRADIENTS %d\n#define FACTOR %s\n"
                   "#define ADAMW %d\n#define MOMENTUM %d\n#define NESTEROV %d\n#define ALIGNED %d\n",
                   (int)launch->chunk, is_half(types.parameter), types.gradient != types.parameter,
                   clt__dtypes[extent_at(launch, launch->step->rate)->dtype].computed_as, method->is_adamw,
                   !method->is_adamw && method->decays[0] != 0, method->nesterov, launch->is_aligned);
}

/* Any of the step's programs has this kernel. */
static void decide(struct launch *launch)
{
    const struct optimizer_step *step = launch->step;
    const struct extent *rate = extent_at(launch, step->rate);
    struct scalar most_norm = scalar_of(rate->dtype, step->method.most_norm),
                  first = scalar_of(rate->dtype, log(step->method.decays[0])),
                  second = scalar_of(rate->dtype, log(step->method.decays[1]));
    launch->steps = extent_at(launch, step->steps)->buffer;
    launch->factors = clt__job_scratch(launch->job, FACTORS * sizeof(double));
    choose_kernel(launch, types_of(launch, step->trainees), "decide");
    LAUNCH(launch->job, &launch->kernel, 1, WRITES(launch->factors), READS(launch->steps),
           READS(rate->buffer), PASSES(int64_t, rate->offset), READS(extent_at(launch, step->norm)->buffer),
           scalar_argument(&most_norm), scalar_argument(&first), scalar_argument(&second),
           launch->write->reports, launch->write->condition);
}

static void set_number(struct launch *launch, int place, double number)
{
    if (launch->kernel.dtype == CLT_F64)
        launch->batch.numbers.f64[place] = number;
    else
        launch->batch.numbers.f32[place] = (float)number;
}

static void launch_batch(struct launch *launch)
{
    const struct method *method = &launch->step->method;
    const double shared[SHARED_NUMBERS] = {method->decays[0], method->shares[0], method->decays[1],
                                           method->shares[1], method->epsilon};
    for (int i = 0; i < SHARED_NUMBERS; i++)
        set_number(launch, ARRAY_SLOTS + i, shared[i]);
    for (int slot = launch->count; slot < ARRAY_SLOTS; slot++) {
        launch->batch.slots[slot].first_group = UNUSED_SLOT;
        for (int role = 0; role < ROLES; role++)
            launch->arguments[slot * ROLES + role] = READS(NULL);
    }
    /* A struct with a long in it has a multiple of 8 bytes. */
    int64_t numbers = launch->kernel.dtype == CLT_F64 ? ARRAY_SLOTS + SHARED_NUMBERS
                                                      : divide_up(ARRAY_SLOTS + SHARED_NUMBERS, 2);
    struct argument *last = &launch->arguments[COUNT_OF(launch->arguments) - 3];
    last[0] = MAY_WRITE(launch->steps);
    last[1] = READS(launch->factors);
    last[2] =
        (struct argument){.data = &launch->batch, .size = sizeof launch->batch.slots + 8 * (size_t)numbers};
    clt__job_launch(launch->job, &launch->kernel, launch->groups, COUNT_OF(launch->arguments),
                    launch->arguments);
    launch->steps = NULL;
    launch->count = 0;
    launch->groups = 0;
    launch->bytes = 0;
}

/* All buffers of a launch are on the device at once, so near the memory limit it has fewer. */
static void add_to_batch(struct launch *launch, const struct trainee *trainee)
{
    const struct extent *extents[ROLES];
    uint64_t bytes = 0;
    for (int role = 0; role < ROLES; role++) {
        extents[role] = extent_at(launch, trainee->extents[role]);
        bytes += (uint64_t)extents[role]->size * clt__dtypes[extents[role]->dtype].size;
    }
    if (launch->count == ARRAY_SLOTS ||
        (launch->count && launch->bytes + bytes > launch->job->target->memory_limit / 2))
        launch_batch(launch);

    int slot = launch->count++;
    for (int role = 0; role < ROLES; role++)
        launch->arguments[slot * ROLES + role] =
            role == ROLE_GRADIENT ? READS(extents[role]->buffer) : MAY_WRITE(extents[role]->buffer);
    launch->batch.slots[slot].first_group = launch->groups;
    launch->batch.slots[slot].size = extents[ROLE_PARAMETER]->size;
    launch->batch.slots[slot].parameter_offset = extents[ROLE_PARAMETER]->offset;
    launch->batch.slots[slot].gradient_offset = extents[ROLE_GRADIENT]->offset;
    set_number(launch, slot, trainee->weight_decay);
    launch->groups += divide_up(extents[ROLE_PARAMETER]->size, launch->chunk);
    launch->bytes += bytes;
}

static void update(struct launch *launch, struct types types)
{
    const struct optimizer_step *step = launch->step;
    choose_kernel(launch, types, "update");
    for (const struct trainee *trainee = step->trainees; trainee < step->trainees + step->count; trainee++) {
        struct types own = types_of(launch, trainee);
        if (own.parameter == types.parameter && own.gradient == types.gradient)
            add_to_batch(launch, trainee);
    }
    if (launch->count)
        launch_batch(launch);
}

static void run_step(struct job *job)
{
    static const struct types all_types[] = {{CLT_F16, CLT_F16},  {CLT_F16, CLT_F32}, {CLT_BF16, CLT_BF16},
                                             {CLT_BF16, CLT_F32}, {CLT_F32, CLT_F32}, {CLT_F64, CLT_F64}};
    const struct conditional_write *write = job->parameters;
    struct launch launch = {.job = job,
                            .write = write,
                            .step = write->parameters,
                            .is_aligned = are_all_aligned(job, write, write->parameters),
                            .chunk = job->target->gpu_schedule ? GPU_CHUNK : CPU_CHUNK};
    decide(&launch);
    for (int i = 0; i < COUNT_OF(all_types); i++)
        update(&launch, all_types[i]);
}

const struct routine clt__optimizer_routine = {.name = "optimizer", .run = run_step};
