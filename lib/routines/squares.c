/* Sums of squares of several arrays in one launch. */
#include "routines/squares.h"

#include "routines/slots.h"

#define DEFINES DEFINE_AS(CHUNK, SQUARES_PER_SUM) "#define HALVES 0\n"

_Static_assert(MAX_ROUTINE_INPUTS <= ARRAY_SLOTS, "each input has a slot");

/* kernels/training/squares.cl mirrors this. */
struct batch {
    struct {
        int64_t first_group, size, offset;
    } slots[ARRAY_SLOTS];
};

static void run_squares(struct job *job)
{
    struct batch batch = {0};
    struct argument arguments[ARRAY_SLOTS + 2] = {0};
    int64_t groups = 0;
    bool aligned = true;
    for (int i = 0; i < ARRAY_SLOTS; i++) {
        batch.slots[i].first_group = i < job->input_count ? groups : UNUSED_SLOT;
        if (i >= job->input_count)
            continue;
        struct job_array x = contiguous_input(job, i);
        batch.slots[i].size = clt__view_size(&x.view);
        batch.slots[i].offset = x.view.offset;
        aligned &= starts_aligned(job, x.buffer, x.dtype, x.view.offset);
        arguments[i] = READS(x.buffer);
        groups += divide_up(batch.slots[i].size, SQUARES_PER_SUM);
    }
    arguments[ARRAY_SLOTS] = WRITES(job->output.buffer);
    arguments[ARRAY_SLOTS + 1] = (struct argument){.data = &batch, .size = sizeof batch};
    struct job_kernel kernel = slot_kernel(job, "training/squares.cl", "sum_squares", job->inputs[0].dtype);
    kernel.defines = aligned ? DEFINES "#define ALIGNED 1\n" : DEFINES "#define ALIGNED 0\n";
    clt__job_launch(job, &kernel, groups, COUNT_OF(arguments), arguments);
}

const struct routine clt__squares_routine = {.name = "squares", .run = run_squares};
