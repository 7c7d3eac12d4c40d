/* Programs whose kernels' parameters are known. An entry of the disk cache holds the number of parameters,
 * the parameters, and then the binary. */
#include "cache/described.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/definition.h"
#include "device/program.h"

cl_program clt__load_described(const struct driver *driver, const struct settings *settings,
                               struct disk_key key, struct parameters *parameters)
{
    size_t size = 0;
    uint64_t count = 0;
    unsigned char *entry = clt__disk_load(settings, key, &size);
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

static bool has_own_type(const struct parameter *parameter)
{
    return parameter->space == SPACE_VALUE &&
           !clt__number_type(parameter->type, strlen(parameter->type)).lanes;
}

static uint32_t measured_size(const struct driver *driver, cl_program probe, size_t index)
{
    char name[48];
    (void)snprintf(name, sizeof name, "clt_size_%zu", index);
    int largest_group;
    struct launch_limits limits;
    cl_kernel kernel = clt__kernel_create(driver, probe, name, 0, &largest_group, IGNORED_ERROR);
    if (!kernel)
        return 0;
    bool known = clt__launch_limits(driver, kernel, &limits, IGNORED_ERROR);
    clt__kernel_release(kernel);
    return known ? (uint32_t)limits.required[0] : 0;
}

/* OpenCL does not tell the size of a struct, and some drivers take any number of bytes for one. But a kernel
 * can require that size of its work-groups, which they do tell. After a failure the sizes stay unknown. */
static void measure_own_types(const struct driver *driver, const char *source, struct parameters *parameters)
{
    struct text text = {0};
    for (size_t i = 0; i < parameters->count; i++)
        if (has_own_type(&parameters->at[i]))
            clt__append(&text,
                        "%s\nkernel __attribute__((reqd_work_group_size(sizeof(%s), 1, 1))) void "
                        "clt_size_%zu(void) {}",
                        text.length ? "" : source, parameters->at[i].type, i);
    cl_program probe =
        text.length && !text.failed ? clt__build_source(driver, text.data, IGNORED_ERROR) : NULL;
    for (size_t i = 0; probe && i < parameters->count; i++)
        if (has_own_type(&parameters->at[i]))
            parameters->at[i].bytes = measured_size(driver, probe, i);
    clt__program_release(probe);
    clt__text_free(&text);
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
    if (program)
        measure_own_types(driver, source, parameters);
    if (program && settings->cache_dir)
        save(settings, key, program, parameters);
    return program;
}
