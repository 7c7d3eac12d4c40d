/* The fixed parameters of the two schedules. Those that can be tuned are in base/tuning.h. */
#ifndef CLT_PLAN_TUNING_H
#define CLT_PLAN_TUNING_H

/* Up to this many points, compiling a tuned kernel would cost more than it ever saves. */
#define SMALL_KERNEL 2048

static const struct {
    int largest_team;
    int most_kept;  /* elements of a row that a work-item keeps in registers */
    int waves;      /* of groups that a split reduction aims at */
    int light_cost; /* per element: up to this, a reduction waits for memory */
    int tile_bytes;
    int serial_bound;
    int short_axis;
    int small_window; /* in elements */
    int paced_run;    /* in vectors: the least that is worth a short head and tail */
    int long_run;     /* in vectors: most of its warps have no short one */
    int narrow_group, narrow_bytes, narrow_steps; /* an outer reduction in narrow columns; steps per member */
    int spread_steps;                             /* per member, of a row that has a compute unit to itself */
} gpu = {
    .largest_team = 1024,
    .most_kept = 32,
    .waves = 2,
    .light_cost = 16,
    .tile_bytes = 40 << 10,
    .serial_bound = 64,
    .short_axis = 4,
    .small_window = 49,
    .paced_run = 32,
    .long_run = 128,
    .narrow_group = 512,
    .narrow_bytes = 32,
    .narrow_steps = 16,
    .spread_steps = 8,
};

static const struct {
    int least_work; /* elements that are worth a work-item */
    int kept_steps;
    int streamed_bytes, streamed_steps; /* the least operand and row for reading rows side by side */
    int shortest_run;                   /* in vectors; below it, a ragged run is mostly its tail */
    int tile_bytes;
    int serial_bound;
} cpu = {
    .least_work = 16384,
    .kept_steps = 1024,
    .streamed_bytes = 4 << 20,
    .streamed_steps = 8,
    .shortest_run = 4,
    .tile_bytes = 128 << 10,
    .serial_bound = 256,
};

#define SHORTEST_TILE_SIDE 16

#endif
