/* A context's settings, from clt_open's list and the environment. <cltensor/scope.h> describes each. */
#ifndef CLT_BASE_SETTINGS_H
#define CLT_BASE_SETTINGS_H

#include "base/error.h"

enum schedule_setting {
    SCHEDULE_AUTO,
    SCHEDULE_GPU,
    SCHEDULE_CPU
};

enum compile_setting {
    COMPILE_AUTO,
    COMPILE_ALWAYS,
    COMPILE_NEVER
};

enum small_work_setting {
    SMALL_WORK_AUTO,
    SMALL_WORK_DEVICE,
    SMALL_WORK_HOST
};

enum fft_setting {
    FFT_AUTO,
    FFT_GENERIC,
    FFT_VKFFT
};

struct settings {
    char *device;        /* NULL: the best one */
    char *cache_dir;     /* with the default applied; NULL: no disk cache */
    char *shipped_cache; /* a second cache, which is only read; or NULL */
    char *tuning_dir;    /* with the default applied; NULL: no tuning */
    char *trace;         /* NULL: no timeline */
    char *matmul;        /* the back end for matrix products; NULL: choose */
    char *lapack;        /* its library, or "none"; NULL: the system's */
    uint64_t cache_size;
    uint64_t memory_limit; /* 0: the device's memory */
    bool fusion;
    bool portable; /* kernels are plain OpenCL C 1.2 */
    bool tf32;     /* f32 products may round their operands to tf32 */
    bool default_f64;
    enum schedule_setting schedule;
    enum compile_setting compile;       /* with the default applied */
    enum small_work_setting small_work; /* likewise */
    enum fft_setting fft;
    int log;
};

static inline bool takes_gpu_schedule(const struct settings *settings, bool device_is_cpu)
{
    return settings->schedule == SCHEDULE_AUTO ? !device_is_cpu : settings->schedule == SCHEDULE_GPU;
}

/* `list` is NULL or ends with NULL. Free the settings whether or not this succeeds. */
bool clt__settings_parse(struct settings *settings, const char *const *list, struct error *error);
void clt__settings_free(struct settings *settings);

#endif
