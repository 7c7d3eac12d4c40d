/* The parameters that a tuning file may change, and the values that the kernels can take for each. */
#ifndef CLT_BASE_TUNING_H
#define CLT_BASE_TUNING_H

#include <stdbool.h>

enum tunable_id {
    TUNE_GPU_VECTOR_BYTES,
    TUNE_GPU_GROUP,
    TUNE_GPU_THREADS_PER_UNIT, /* that keep a compute unit busy */
    TUNE_GPU_STEPS_PER_MEMBER, /* what an inner reduction aims at */
    TUNE_GPU_COLUMNS,          /* neighbouring items in a group of an outer reduction */
    TUNE_GPU_TILE,
    TUNE_CPU_VECTOR_BYTES,
    TUNE_CPU_ITEMS_PER_UNIT, /* work-items, so that cores which start late still share the work */
    TUNE_CPU_STRIP,          /* vectors that go down their columns together */
    TUNE_CPU_STREAMS,        /* rows that are read side by side */
    TUNE_CPU_TILE,
    TUNE_CPU_PRODUCT_ROWS, /* the limits of a tile, which keep a core's scratch memory to a few MiB */
    TUNE_CPU_PRODUCT_COLUMNS,
    TUNE_F32_TILE, /* of the `gpu` back end, also for c64 and the half types */
    TUNE_F32_BACKEND,
    TUNE_F64_TILE,
    TUNE_F64_BACKEND,
    TUNABLE_COUNT
};

#define MOST_CHOICES 8

struct tunable {
    const char *name;
    int own;                       /* the library's value; or 0 if it decides case by case */
    int choices[MOST_CHOICES + 1]; /* they end with 0 */
    const char *const *words;      /* how the choices 1, 2, ... are written, if not as numbers */
};

extern const struct tunable clt__tunables[TUNABLE_COUNT];

/* Zero leaves a parameter as the library has it. */
struct tuning {
    int values[TUNABLE_COUNT];
};

static inline int tuned(const struct tuning *tuning, enum tunable_id id)
{
    return tuning->values[id] ? tuning->values[id] : clt__tunables[id].own;
}

/* The choices of tile, in order: its m, n and k, and a work-item's share of the first two. */
#define TUNABLE_TILES(X) \
    X(32, 32, 16, 4, 4)  \
    X(64, 64, 8, 4, 4)   \
    X(64, 64, 16, 4, 8) X(64, 64, 8, 8, 8) X(64, 128, 16, 4, 8) X(64, 128, 16, 8, 8) X(128, 128, 8, 8, 8)

struct choice_text {
    char text[24];
};

/* A value as a file has it. */
struct choice_text clt__choice_text(enum tunable_id id, int value);

struct properties;

/* Whether a device can take one of the parameter's choices. */
bool clt__choice_fits(enum tunable_id id, int value, const struct properties *device);

#endif
