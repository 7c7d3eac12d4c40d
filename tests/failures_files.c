/* Every failure in turn, around files: saving and loading, printing, the disk cache and the timeline. */
#include "trial.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/disk.h"
#include "scope/scope.h"

#define NO_CACHE "cache_dir="

/* jansson 2.14 takes no notice when it cannot grow the token that it is reading, to 32 or 64 bytes here. */
static void *allocate_for_jansson(size_t bytes)
{
    shim_spare(bytes == 32 || bytes == 64);
    void *memory = malloc(bytes);
    shim_spare(false);
    return memory;
}

__attribute__((constructor)) static void set_up(void)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
}

static struct path in_scratch(const char *name)
{
    shim_spare(true);
    struct path path = scratch_path(name);
    shim_spare(false);
    return path;
}

WORKLOAD(saving_and_loading_one_tensor, NO_CACHE)
{
    struct path path = in_scratch("x.npy");
    clt_tensor *x = RAMP(s, CLT_DIMS(4, 6));
    unlink(path.text);
    STEP(s, {
        clt_save(s, path.text, clt_negative(s, x));
        REQUIRE((access(path.text, F_OK) == 0) == (clt_error(s) == CLT_OK));
    });
    EXPECT(s, clt_load(s, path.text), -ramp(i));
}

static void check_round_trip(clt_scope *s, const char *name, clt_file_format format)
{
    struct path path = in_scratch(name);
    const char *names[] = {"first", "a second tensor with a long name"};
    const char *const *metadata =
        format >= CLT_FILE_SAFETENSORS ? (const char *[]){"key", "value\300\200", NULL} : NULL;
    clt_tensor *tensors[] = {RAMP(s, CLT_DIMS(4, 6)), RAMP(s, CLT_DIMS(5))};
    unlink(path.text);
    if (format == CLT_FILE_SHARDED)
        STEP(s, clt_save_sharded(s, path.text, 100, 2, names, tensors, metadata));
    else
        STEP(s, clt_save_many(s, path.text, format, 2, names, tensors, metadata));

    clt_file *file;
    STEP(s, file = clt_file_open(s, path.text));
    REQUIRE(clt_file_count(file) == 2);
    const char *const *found = clt_file_metadata(file);
    REQUIRE(!metadata || (found[0] && strcmp(found[0], "key") == 0 && strcmp(found[1], metadata[1]) == 0));
    EXPECT(s, clt_file_load(s, file, names[0]), ramp(i));
    EXPECT(s, clt_file_read(s, file, names[1]), ramp(i));
    clt_file_close(file);
}

HOST_WORKLOAD(an_npz_file, NO_CACHE)
{
    check_round_trip(s, "x.npz", CLT_FILE_NPZ);
}

HOST_WORKLOAD(a_compressed_npz_file, NO_CACHE)
{
    check_round_trip(s, "x.npz", CLT_FILE_NPZ_COMPRESSED);
}

HOST_WORKLOAD(a_safetensors_file, NO_CACHE)
{
    check_round_trip(s, "x.safetensors", CLT_FILE_SAFETENSORS);
}

HOST_WORKLOAD(safetensors_shards, NO_CACHE)
{
    check_round_trip(s, "x.safetensors.index.json", CLT_FILE_SHARDED);
}

WORKLOAD(printing, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(3));
    char text[64];
    STEP(s, clt_format(s, clt_negative(s, x), "array", text, sizeof text));
    REQUIRE(strcmp(text, "array([ -0.,  -5., -10.], dtype=float32)") == 0);
}

/* The first context compiles and stores, the second loads, and a tensor goes from one to the other. */
WORKLOAD(the_disk_cache_the_timeline_and_a_second_context, NO_CACHE)
{
    struct path cache = in_scratch("cache"), trace = in_scratch("trace.json");
    char settings[2][sizeof cache.text + 16];
    snprintf(settings[0], sizeof settings[0], "cache_dir=%s", cache.text);
    snprintf(settings[1], sizeof settings[1], "trace=%s", trace.text);
    clt_tensor *x = RAMP(s, CLT_DIMS(8));
    for (int turn = 0; turn < 2; turn++) {
        clt_scope *other;
        OPEN(other, clt_open((const char *[]){settings[0], turn ? settings[1] : NULL, NULL}));
        clt_tensor *y;
        STEP(other, clt_to_host(other, y = clt_negative(other, clt_to_device(other, x))));
        STEP(s, x = clt_to_device(s, y));
        clt_close(other);
    }
    EXPECT(s, x, ramp(i));
    shim_spare(true);
    clt__disk_clear(cache.text);
    shim_spare(false);
}

/* A context either fails to open, or has the file's parameters: it never goes on without them. */
HOST_WORKLOAD(a_tuning_file, NO_CACHE)
{
    if (!context_of(s)) /* the device was lost as it opened */
        return;
    struct path folder = in_scratch("");
    shim_spare(true);
    struct tuning_owner owner = clt__tuning_owner(context_of(s));
    struct tuning_path path = clt__tuning_path(folder.text, &owner);
    struct text text = {0};
    clt__write_tuning(&text, &owner, &(struct tuning){{[TUNE_CPU_STRIP] = 16}});
    write_file(path.text, text.data, text.length);
    clt__text_free(&text);
    shim_spare(false);

    char setting[sizeof folder.text + 16];
    snprintf(setting, sizeof setting, "tuning_dir=%s", folder.text);
    clt_scope *other;
    OPEN(other, clt_open((const char *[]){setting, NO_CACHE, NULL}));
    REQUIRE(!context_of(other) || tuned(&context_of(other)->target.tuning, TUNE_CPU_STRIP) == 16);
    clt_close(other);
}
