/* A file that 0.2's `cltensor tune` saved is found by its name, and all of it is taken. */
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "../expect.h"

static const char parameters[] =
    "gpu.vector_bytes = 4\ngpu.group = 32\ngpu.threads_per_unit = 256\n"
    "gpu.steps_per_member = 1\ngpu.columns = 8\ngpu.tile = 16\n"
    "cpu.vector_bytes = 16\ncpu.items_per_unit = 1\ncpu.strip = 2\ncpu.streams = 1\n"
    "cpu.tile = 16\ncpu.product_rows = 24\ncpu.product_columns = 64\n"
    "f32.tile = 32x32x16/4x4\nf64.tile = 32x32x16/4x4\nf32.matmul = gpu\nf64.matmul = clblast\n";

static void save(const clt_device *device)
{
    const char *names[] = {"platform", "device", "driver", "schedule", "portable"};
    const char *values[] = {clt_device_text(device, CLT_DEVICE_PLATFORM),
                            clt_device_text(device, CLT_DEVICE_NAME),
                            clt_device_text(device, CLT_DEVICE_DRIVER), "gpu", "1"};
    uint64_t hash = 0;
    for (int i = 0; i < 5; i++)
        hash = XXH3_64bits_withSeed(values[i], strlen(values[i]), hash);

    /* The first 40 letters of the device's words, joined by hyphens. */
    char name[41] = "", path[100];
    int length = 0;
    for (const char *at = values[1]; *at && length < 40; at++)
        if (isalnum(*at) || (length && name[length - 1] != '-'))
            name[length++] = isalnum(*at) ? (char)tolower(*at) : '-';
    snprintf(path, sizeof path, "tunings/%s%s%08" PRIx32 ".tuning", name, name[length - 1] == '-' ? "" : "-",
             (uint32_t)hash);

    mkdir("tunings", 0700);
    FILE *file = fopen(path, "w");
    if (!HOLDS(file))
        return;
    fprintf(file, "# A comment\nversion = 1\n");
    for (int i = 0; i < 5; i++)
        fprintf(file, "%s = %s\n", names[i], values[i]);
    fprintf(file, "\n%send\n", parameters);
    fclose(file);
}

int main(void)
{
    clt_scope *first = s = clt_open(NULL);
    save(clt_device_of(first));

    /* A context logs this as it opens, before a callback can be set. */
    int errors = dup(STDERR_FILENO);
    FILE *log = tmpfile();
    dup2(fileno(log), STDERR_FILENO);
    s = clt_open(SETTINGS("tuning_dir=tunings", "schedule=gpu", "portable=1", "log=1"));
    dup2(errors, STDERR_FILENO);
    char text[4000] = "";
    holds(__LINE__, pread(fileno(log), text, sizeof text - 1, 0) > 0 && strstr(text, "tuned by tunings/"),
          text);
    fclose(log);
    clt_close(first);
    return finish();
}
