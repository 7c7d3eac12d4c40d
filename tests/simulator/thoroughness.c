/* Checks the checks: Oclgrind notices each kind of mistake, and no portable kernel has been left out. The
 * linker takes this file last, so its tests run last. */
#include "watch.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/library.h"
#include "device/program.h"
#include "scope/scope.h"

static const struct {
    const char *statement, *report;
} mistakes[] = {
    {"out[0] = get_global_id(0)", "data race"},
    {"local int unset[2]; out[get_global_id(0)] = unset[get_global_id(0)]", "Uninitialized value"},
    {"out[get_global_id(0) + 1] = 0", "Invalid write"},
};

TEST_LOOP(a_mistake_in_a_kernel_is_reported, COUNT_OF(mistakes))
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    struct worker *worker = worker_of(s);
    struct driver *driver = &worker->context->driver;
    char source[256];
    snprintf(source, sizeof source, "kernel void wrong(global int *out) { %s; }", mistakes[_i].statement);
    cl_program program = clt__build_source(driver, source, &worker->error);
    cl_kernel kernel = clCreateKernel(program, "wrong", NULL);
    cl_mem out = clCreateBuffer(driver->handle, CL_MEM_READ_WRITE, 2 * sizeof(int), NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueNDRangeKernel(worker->queue->handle, kernel, 1, NULL, &(size_t){2}, &(size_t){2}, 0, NULL, NULL);
    clFinish(worker->queue->handle);
    clReleaseMemObject(out);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    close_scope(s);

    char *report = simulator_report();
    ck_assert_msg(strstr(report, mistakes[_i].report), "Oclgrind reports only:\n%.700s", report);
    free(report);
}

/* A launch is logged under its program's file, which may have the kernel from one that it includes. */
static bool has_run(const char *kernel, const struct embedded_file *home)
{
    char inclusion[128];
    snprintf(inclusion, sizeof inclusion, "#include \"%s\"", home->name);
    for (const struct embedded_file *file = clt__kernel_files; file->name; file++)
        if ((file == home || strstr(file->text, inclusion)) && was_ever_launched(kernel, file->name))
            return true;
    return false;
}

TEST(every_portable_kernel_has_run)
{
    regex_t header;
    ck_assert_int_eq(regcomp(&header, "\n(KERNEL|kernel [^\n]*void)[ \n]([a-z_0-9]+)\\(", REG_EXTENDED), 0);
    int count = 0;
    struct text missing = {0};
    for (const struct embedded_file *file = clt__kernel_files; file->name; file++) {
        if (strstr(file->name, "nvidia") || strstr(file->name, "mma.cl"))
            continue;
        regmatch_t match[3];
        for (const char *at = file->text; regexec(&header, at, 3, match, 0) == 0; at += match[0].rm_eo) {
            char name[64];
            snprintf(name, sizeof name, "%.*s", match[2].rm_eo - match[2].rm_so, at + match[2].rm_so);
            if (!has_run(name, file))
                clt__append(&missing, " %s of %s", name, file->name);
            count++;
        }
    }
    regfree(&header);
    ck_assert_msg(!missing.data, "no test runs%s", missing.data);
    ck_assert_int_ge(count, 20);
}
