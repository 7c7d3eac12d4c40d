/* Writes the programs that a real GPU would be given, for its maker's compiler to build.
 *
 *     corpus DEVICE FOLDER [all]
 *
 * DEVICE is part of the name of an idle device. Each program becomes FOLDER/CASE.N.cl, and a line of the
 * output: that path, `hot` or `cold`, and its build options. `all` adds the cases that CI has no time for. */
#include <cltensor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compilers/cases.h"
#include "idle/idle.h"

/* The driver's observers have no argument to find this by. */
static struct {
    const char *folder;
    const struct work *work; /* NULL while the operands are made */
    int count;
    int cold; /* the traits that mean so on this device */
} dump;

static void write_source(const char *source)
{
    if (!dump.work)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%d.cl", dump.folder, dump.work->name, dump.count++);
    FILE *file = fopen(path, "w");
    if (!file || fputs(source, file) < 0 || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    printf("%s %s ", path, dump.work->traits & dump.cold ? "cold" : "hot");
}

static void write_options(const char *options)
{
    if (dump.work)
        puts(options);
}

clt_tensor *stored(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    const struct work *work = dump.work;
    dump.work = work->traits & GENERIC ? work : NULL;
    clt_tensor *x = clt_zeros(s, dtype, shape);
    clt_eval(s, x);
    dump.work = work;
    return x;
}

static bool write_case(clt_scope *s, const struct work *work)
{
    if (!clt_device_supports(clt_device_of(s), work->dtype))
        return true;
    bool intel = strstr(clt_device_text(clt_device_of(s), CLT_DEVICE_NAME), "Intel");
    dump.cold = COLD | (intel ? COLD_ON_INTEL : 0);
    dump.work = work;
    dump.count = 0;
    clt_tensor *result = work->make(s, work);
    if (result)
        clt_eval(s, result);
    dump.work = NULL;
    if (clt_error(s) != CLT_OK)
        fprintf(stderr, "%s: %s\n", work->name, clt_error_message(s));
    clt_clear(s);
    return clt_error(s) == CLT_OK;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fputs("usage: corpus DEVICE FOLDER [all]\n", stderr);
        return 2;
    }
    enlarge_idle_devices();
    add_vendors_devices();
    observe_sources(write_source);
    observe_builds(write_options);
    dump.folder = argv[2];

    /* A context builds a program once, so none is written twice. */
    char device[256], cache[4096];
    snprintf(device, sizeof device, "device=%s", argv[1]);
    snprintf(cache, sizeof cache, "cache_dir=%s/cache", dump.folder); /* which clt_warm needs */
    clt_scope *compiled = clt_open((const char *[]){device, "cache_dir=", "compile=always", NULL});
    clt_scope *generic = clt_open((const char *[]){device, cache, "compile=never", NULL});
    bool sound = clt_error(compiled) == CLT_OK;
    if (!sound)
        fprintf(stderr, "%s\n", clt_error_message(compiled));
    for (const struct work *work = works; sound && work->name; work++)
        if (argc == 4 || !(work->traits & SLOW))
            sound = write_case(work->traits & GENERIC ? generic : compiled, work);
    clt_close(generic);
    clt_close(compiled);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
