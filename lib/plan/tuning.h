/* The parameters of the two schedules. */
#ifndef CLT_PLAN_TUNING_H
#define CLT_PLAN_TUNING_H

/* Up to this many points, compiling a tuned kernel would cost more than it ever saves. */
#define SMALL_KERNEL 2048

static const struct {
    int group, largest_team;
    int vector_bytes;
    int steps_per_member; /* what an inner reduction aims at */
    int most_kept;        /* elements of a row that a work-item keeps in registers */
    int columns;          /* neighbouring items in a group of an outer reduction */
    int threads_per_unit; /* that keep a compute unit busy */
    int waves;            /* of groups that a split reduction aims at */
    int light_cost;       /* per element: up to this, a reduction waits for memory */
    int tile, tile_bytes;
    int serial_bound;
    int short_axis;
    int small_window; /* in elements */
    int paced_run;    /* in vectors: the least that is worth a short head and tail */
    int narrow_group, narrow_bytes, narrow_steps; /* an outer reduction in narrow columns; steps per member */
    int spread_steps;                             /* per member, of a row that has a compute unit to itself */
} gpu = {
    .group = 256,
    .largest_team = 1024,
    .vector_bytes = 16,
    .steps_per_member = 4,
    .most_kept = 32,
    .columns = 32,
    .threads_per_unit = 2048,
    .waves = 2,
    .light_cost = 16,
    .tile = 64,
    .tile_bytes = 40 << 10,
    .serial_bound = 64,
    .short_axis = 4,
    .small_window = 49,
    .paced_run = 32,
    .narrow_group = 512,
    .narrow_bytes = 32,
    .narrow_steps = 16,
    .spread_steps = 8,
};

static const struct {
    int vector_bytes;
    int items_per_unit; /* work-items, so that cores which start late still share the work */
    int least_work;     /* elements that are worth a work-item */
    int kept_steps;
    int strip;
    int streams, streamed_bytes, streamed_steps; /* rows side by side; the least operand and row for that */
    int shortest_run;                            /* in vectors; below it, a ragged run is mostly its tail */
    int tile, tile_bytes;
    int serial_bound;
} cpu = {
    .vector_bytes = 64,
    .items_per_unit = 16,
    .least_work = 16384,
    .kept_steps = 1024,
    .strip = 64,
    .streams = 4,
    .streamed_bytes = 4 << 20,
    .streamed_steps = 8,
    .shortest_run = 4,
    .tile = 64,
    .tile_bytes = 128 << 10,
    .serial_bound = 256,
};

#define SHORTEST_TILE_SIDE 16

#endif
