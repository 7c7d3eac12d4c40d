/* The new settings and counters, compiling ahead, and the new views. */
#include "../expect.h"

static clt_status reopen(const char *setting)
{
    clt_close(s);
    return clt_error(s = clt_open(SETTINGS(setting)));
}

static void settings(void)
{
    const char *accepted[] = {"compile=auto",
                              "compile=always",
                              "compile=never",
                              "small_work=auto",
                              "small_work=device",
                              "small_work=host",
                              "fft=generic",
                              "fft=vkfft",
                              "portable=0",
                              "portable=1",
                              "lapack=none",
                              "default_float=f32",
                              "shipped_cache=kernels",
                              "tuning_dir=",
                              "tuning_dir=tunings",
                              "cache_size=1.5GiB",
                              "memory_limit=2GB"};
    for (size_t i = 0; i < sizeof accepted / sizeof *accepted; i++)
        holds(__LINE__, reopen(accepted[i]) == CLT_OK, accepted[i]);
    if (clt_device_supports(clt_device_of(s), CLT_F64))
        HOLDS(!reopen("default_float=f64") && clt_dtype_of(clt_float(s, 0)) == CLT_F64);
    reopen("lapack=none");
    FAILS(clt_eigvals(s, MATRIX(1, 1)), CLT_UNSUPPORTED_ERROR);
}

static bool stop_at_once(void *calls, int done, int total)
{
    *(int *)calls += done == 0 && total > 0;
    return false;
}

static void do_nothing(void *user)
{
    (void)user;
}

static void compiling(void)
{
    int calls = 0;
    reopen("cache_dir=cache");
    HOLDS(clt_warm(s, stop_at_once, &calls) == CLT_OK && calls == 1);
    reopen("compile=always");
    clt_while_waiting(s, do_nothing, NULL);
    clt_tensor *x = clt_negative(s, FLOATS(1, 2));
    HOLDS(clt_precompile(s, 1, &x) == CLT_OK && clt_counter(s, CLT_LAUNCHES) == 0);
    uint64_t awaited = clt_counter(s, CLT_COMPILES_AWAITED);
    IS(x, "float32 2", -1, -2);
    HOLDS(clt_counter(s, CLT_COMPILES_AWAITED) == awaited && clt_counter(s, CLT_GENERIC_LAUNCHES) == 0);
}

int main(void)
{
    /* While it is open the others share its cl_context, which is slow to make. */
    clt_scope *first = clt_open(NULL);
    settings();
    compiling();
    reopen("compile=auto");
    clt_tensor *x = FLOATS(1, 3, 2, 4), *indices;
    IS(clt_view(s, FLOATS(1), CLT_I32), "int32 1", 0x3f800000);
    IS(clt_view_as_real(s, clt_view(s, x, CLT_C64)), "float32 2 2", 1, 3, 2, 4);
    IS(clt_sliding_window_view_with(s, x, CLT_DIMS(1), CLT_DIMS(0), CLT_DIMS(2)), "float32 2 1", 1, 2);
    IS(clt_sort_with_indices(s, x, 0, true, &indices), "float32 4", 4, 3, 2, 1);
    IS(indices, "int64 4", 3, 1, 2, 0);
    clt_save(s, "x.npy", x);
    clt_file *file = clt_file_open(s, "x.npy");
    IS(clt_file_read(s, file, clt_file_name(file, 0)), "float32 4", 1, 3, 2, 4);
    clt_file_close(file);
    clt_close(first);
    return finish();
}
