/* Programs whose kernels' parameters are known. An entry of the disk cache holds the number of parameters,
 * the parameters, and then the binary. */
#include "cache/described.h"

#include <stdlib.h>
#include <string.h>

#include "device/program.h"

cl_program clt__load_described(const struct driver *driver, const struct settings *settings,
                               struct disk_key key, struct parameters *parameters)
{
    size_t size = 0;
    uint64_t count = 0;
    unsigned char *entry = clt__disk_load(settings->cache_dir, key, &size);
    if (entry && size > sizeof count)
        memcpy(&count, entry, sizeof count);
    cl_program program = NULL;
    if (entry && size > sizeof count && count <= (size - sizeof count) / sizeof(struct parameter)) {
        size_t bytes = count * sizeof(struct parameter), head = sizeof count + bytes;
        struct parameter *list = malloc(bytes + 1);
        program = list ? clt__build_binary(driver, entry + head, size - head, IGNORED_ERROR) : NULL;
        if (program)
            *parameters = (struct parameters){memcpy(list, entry + sizeof count, bytes), count};
        else
            free(list);
    }
    free(entry);
    return program;
}

static void save(const struct settings *settings, struct disk_key key, cl_program program,
                 const struct parameters *parameters)
{
    size_t size = 0;
    unsigned char *binary = clt__program_binary(program, &size);
    uint64_t count = parameters->count;
    struct text entry = {0};
    clt__append_bytes(&entry, (const char *)&count, sizeof count);
    clt__append_bytes(&entry, (const char *)parameters->at, count * sizeof(struct parameter));
    if (binary)
        clt__append_bytes(&entry, (const char *)binary, size);
    if (binary && !entry.failed)
        clt__disk_store(settings->cache_dir, settings->cache_size, key, (unsigned char *)entry.data,
                        entry.length);
    clt__text_free(&entry);
    free(binary);
}

cl_program clt__compile_described(const struct driver *driver, const struct settings *settings,
                                  struct disk_key key, const char *source, struct parameters *parameters,
                                  struct text *log, struct error *error)
{
    cl_program program = clt__build_callers_source(driver, source, log, error);
    if (program && !clt__list_parameters(program, parameters, error)) {
        clt__program_release(program);
        return NULL;
    }
    if (program && settings->cache_dir)
        save(settings, key, program, parameters);
    return program;
}
