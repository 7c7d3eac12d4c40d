/* Launching new kernels to no effect. */
#include "device/primer.h"

#include "device/command.h"
#include "device/program.h"

static bool launch(cl_command_queue queue, cl_kernel kernel, const struct primer *primer)
{
    static const char zeros[LARGEST_PRIMED_ARGUMENT];
    for (int i = 0; i < primer->count; i++)
        if (clt__set_argument(kernel, i, &(struct argument){.data = zeros, .size = primer->sizes[i]}) !=
            CL_SUCCESS)
            return false;
    struct range range = {1, {(size_t)primer->group}, {(size_t)primer->group}, 0};
    return clt__enqueue_kernel(queue, kernel, &range, NULL) == CL_SUCCESS && clFinish(queue) == CL_SUCCESS;
}

bool clt__prime(const struct driver *driver, cl_program program, int member, const struct primer *primer)
{
    cl_command_queue queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, NULL);
    bool sound = queue;
    for (int i = 0; sound && i < COUNT_OF(primer->entries) && primer->entries[i]; i++) {
        int largest_group;
        cl_kernel kernel =
            clt__kernel_create(driver, program, primer->entries[i], member, &largest_group, IGNORED_ERROR);
        sound = kernel && launch(queue, kernel, primer);
        if (kernel)
            clt__kernel_release(kernel);
    }
    if (queue)
        clReleaseCommandQueue(queue);
    return sound;
}
