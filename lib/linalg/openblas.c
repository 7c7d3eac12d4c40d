/* An OpenBLAS that is older than the processor, as Debian 12's is for Intel's from 2023 on, takes it for a
 * Pentium 4, and is three to five times slower. It can be told better only through its environment. */
#include "linalg/openblas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libopenblas.so.0"
#define VARIABLE "OPENBLAS_CORETYPE"

static char *better_core(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return VARIABLE "=SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return VARIABLE "=Haswell";
#endif
    return NULL;
}

/* setenv would free what another thread's getenv may be reading. So the choice is made under a longer copy of
 * the environment, which is kept. */
static void choose_again(void *library)
{
    static char **longer;
    char *(*core_name)(void), *entry = better_core();
    void (*quit)(void), (*start)(void);
    *(void **)&core_name = dlsym(library, "openblas_get_corename");
    *(void **)&quit = dlsym(library, "gotoblas_dynamic_quit");
    *(void **)&start = dlsym(library, "gotoblas_dynamic_init");
    if (!entry || !core_name || !quit || !start || getenv(VARIABLE) || strcmp(core_name(), "Prescott") != 0)
        return;
    char **own = environ;
    size_t count = 0;
    while (own && own[count])
        count++;
    if (!(longer = calloc(count + 2, sizeof *longer)))
        return;
    longer[0] = entry;
    for (size_t i = 0; i < count; i++)
        longer[i + 1] = own[i];
    environ = longer;
    quit();
    start();
    environ = environ == longer ? own : environ;
}

/* One that the program has loaded itself may be at work, and is left as it is. */
void *clt__open_openblas(int flags)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    void *library = dlopen(LIBRARY, flags | RTLD_NOLOAD);
    if (!library && (library = dlopen(LIBRARY, flags)))
        choose_again(library);
    pthread_mutex_unlock(&lock);
    return library;
}
