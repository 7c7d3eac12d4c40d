/* The table of the parameters that can be tuned. */
#include "base/tuning.h"

#include <stdio.h>

#include "base/properties.h"

#define TILE_WORD(m, n, k, item_m, item_n) #m "x" #n "x" #k "/" #item_m "x" #item_n,
#define TILE_NEEDS(m, n, k, item_m, item_n) {(m) / (item_m) * (n) / (item_n), 2 * (k) * ((m) + (n) + 8)},

static const char *const tile_words[] = {TUNABLE_TILES(TILE_WORD)};
static const char *const backend_words[] = {"gpu", "clblast"};

static const struct {
    int group;
    int64_t local_elements;
} tile_needs[] = {TUNABLE_TILES(TILE_NEEDS)};

const struct tunable clt__tunables[TUNABLE_COUNT] = {
    [TUNE_GPU_VECTOR_BYTES] = {"gpu.vector_bytes", 16, {4, 8, 16, 32}, NULL},
    [TUNE_GPU_GROUP] = {"gpu.group", 256, {32, 64, 128, 256, 512}, NULL},
    [TUNE_GPU_THREADS_PER_UNIT] = {"gpu.threads_per_unit", 2048, {256, 1024, 2048, 4096}, NULL},
    [TUNE_GPU_STEPS_PER_MEMBER] = {"gpu.steps_per_member", 4, {1, 2, 4, 8}, NULL},
    [TUNE_GPU_COLUMNS] = {"gpu.columns", 32, {8, 16, 32, 64}, NULL},
    [TUNE_GPU_TILE] = {"gpu.tile", 64, {16, 32, 64}, NULL},
    [TUNE_CPU_VECTOR_BYTES] = {"cpu.vector_bytes", 64, {16, 32, 64}, NULL},
    [TUNE_CPU_ITEMS_PER_UNIT] = {"cpu.items_per_unit", 16, {1, 4, 16, 64}, NULL},
    [TUNE_CPU_STRIP] = {"cpu.strip", 64, {2, 16, 64, 128}, NULL},
    [TUNE_CPU_STREAMS] = {"cpu.streams", 2, {1, 2, 4, 8}, NULL},
    [TUNE_CPU_TILE] = {"cpu.tile", 64, {16, 32, 64, 128}, NULL},
    [TUNE_CPU_PRODUCT_ROWS] = {"cpu.product_rows", 516, {24, 132, 258, 516, 1032}, NULL},
    [TUNE_CPU_PRODUCT_COLUMNS] = {"cpu.product_columns", 1024, {64, 256, 512, 1024}, NULL},
    [TUNE_F32_TILE] = {"f32.tile", 0, {1, 2, 3, 4, 5, 6, 7}, tile_words},
    [TUNE_F32_BACKEND] = {"f32.matmul", 0, {1, 2}, backend_words},
    [TUNE_F64_TILE] = {"f64.tile", 0, {1, 2, 3, 4}, tile_words},
    [TUNE_F64_BACKEND] = {"f64.matmul", 0, {1, 2}, backend_words},
};

struct choice_text clt__choice_text(enum tunable_id id, int value)
{
    struct choice_text choice = {"auto"};
    if (value && clt__tunables[id].words)
        snprintf(choice.text, sizeof choice.text, "%s", clt__tunables[id].words[value - 1]);
    else if (value)
        snprintf(choice.text, sizeof choice.text, "%d", value);
    return choice;
}

bool clt__choice_fits(enum tunable_id id, int value, const struct properties *device)
{
    if (value == clt__tunables[id].own)
        return true;
    if ((id == TUNE_F64_TILE || id == TUNE_F64_BACKEND) && !device->fp64)
        return false;
    if (id == TUNE_F32_TILE || id == TUNE_F64_TILE)
        return tile_needs[value - 1].group <= device->largest_group &&
               tile_needs[value - 1].local_elements * (id == TUNE_F64_TILE ? 8 : 4) <= device->local_memory;
    return id != TUNE_GPU_GROUP || value <= device->largest_group;
}
