/* Takes the pose from TEST_POSE, for any program that has the shim preloaded. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

/* The shim defines every other function that it calls. Naming one that it lacks keeps the OpenCL loader
 * behind it, also in a program such as Python that loads the library later. */
__attribute__((used)) static __typeof__(clUnloadPlatformCompiler) *const loader = clUnloadPlatformCompiler;

__attribute__((constructor)) static void take_pose(void)
{
    const char *name = getenv("TEST_POSE");
    if (name && strcmp(name, "poor") == 0) {
        shim_pose = shim_poor_device;
    } else if (name && strcmp(name, "separate") == 0) {
        shim_pose.separate_memory = true;
    } else if (name && strcmp(name, "idle") == 0) {
        shim_pose.idle = shim_pose.remembers = true;
    } else {
        fputs("TEST_POSE must be poor, separate or idle\n", stderr);
        exit(EXIT_FAILURE);
    }
}
