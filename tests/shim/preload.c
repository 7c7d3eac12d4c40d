/* Takes the pose from TEST_POSE, and a fault of the compiler from TEST_FAULT, for any program that has the
 * shim preloaded. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

/* The shim defines every other function that it calls. Naming one that it lacks keeps the OpenCL loader
 * behind it, also in a program such as Python that loads the library later. */
__attribute__((used)) static __typeof__(clUnloadPlatformCompiler) *const loader = clUnloadPlatformCompiler;

static bool take_fault(const char *fault)
{
    static const char *const kinds[] = {[COMPILER_ERRS] = "wrong", "refuse", "crash", "hang"};
    static char copy[256];
    snprintf(copy, sizeof copy, "%s", fault);
    char *rest = copy, *name = strsep(&rest, ":"), *text = strsep(&rest, ":");
    for (enum compiler_fault kind = COMPILER_ERRS; kind <= COMPILER_HANGS; kind++)
        if (strcmp(name, kinds[kind]) == 0)
            shim_pose.fault = kind;
    shim_pose.fault_at = text;
    shim_pose.fault_with = rest;
    return shim_pose.fault && text && *text &&
           (shim_pose.fault == COMPILER_ERRS ? rest && strlen(rest) == strlen(text) : !rest);
}

__attribute__((constructor)) static void take_pose(void)
{
    const char *name = getenv("TEST_POSE"), *fault = getenv("TEST_FAULT");
    if (name && strcmp(name, "poor") == 0) {
        shim_pose = shim_poor_device;
    } else if (name && strcmp(name, "separate") == 0) {
        shim_pose.separate_memory = true;
    } else if (name && strcmp(name, "idle") == 0) {
        shim_pose.idle = shim_pose.remembers = true;
    } else if (name || !fault) {
        fputs("TEST_POSE must be poor, separate or idle\n", stderr);
        exit(EXIT_FAILURE);
    }
    if (fault && !take_fault(fault)) {
        fputs("TEST_FAULT must be wrong:TEXT:OTHER, refuse:TEXT, crash:TEXT or hang:TEXT\n", stderr);
        exit(EXIT_FAILURE);
    }
}
