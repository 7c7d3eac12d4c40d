/* The ICD loader skips a broken driver in silence. This retraces its steps, and says where each one stops. */
#include "drivers.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define MOST_PLATFORMS 64

struct platform {
    char name[256];
    cl_int status;
    cl_uint count;
};

/* False past the last platform. */
static bool platform_at(cl_uint index, struct platform *platform)
{
    cl_platform_id ids[MOST_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, ids, &count) != CL_SUCCESS || index >= count ||
        index >= MOST_PLATFORMS)
        return false;
    *platform = (struct platform){0};
    clGetPlatformInfo(ids[index], CL_PLATFORM_NAME, sizeof platform->name - 1, platform->name, NULL);
    platform->status = clGetDeviceIDs(ids[index], CL_DEVICE_TYPE_ALL, 0, NULL, &platform->count);
    return true;
}

/* An .icd file's first line names the driver's library. */
static void check_registration(const char *path)
{
    char library[PATH_MAX] = "";
    FILE *file = fopen(path, "r");
    bool read = file && fgets(library, sizeof library, file);
    if (file)
        fclose(file);
    library[strcspn(library, "\r\n")] = '\0';
    if (!read || !*library)
        printf("Problem: %s is empty or unreadable.\n", path);
    else if (!dlopen(library, RTLD_LAZY | RTLD_LOCAL))
        printf("Problem: the driver in %s does not load: %s\n", path, dlerror());
}

static void check_registrations(void)
{
    const char *folder = getenv("OCL_ICD_VENDORS");
    struct stat status;
    if (!folder || !*folder)
        folder = "/etc/OpenCL/vendors";
    else if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return (void)printf("Note: OCL_ICD_VENDORS allows only the driver %s.\n", folder);

    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.icd", folder);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        printf("Problem: no OpenCL driver is registered in %s.\n", folder);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_registration(found.gl_pathv[i]);
    globfree(&found);
}

static const char *advice_for(const char *platform)
{
    static const char *const advice[][2] = {
        {"Portable Computing Language", "It needs a writable HOME, XDG_CACHE_HOME or POCL_CACHE_DIR."},
        {"rusticl", "RUSTICL_ENABLE must name the GPU's Mesa driver, such as radeonsi or iris."},
    };
    for (int i = 0; i < COUNT_OF(advice); i++)
        if (strstr(platform, advice[i][0]))
            return advice[i][1];
    return "Its hardware may be absent, or its files in /dev closed to this user.";
}

void diagnose_drivers(void)
{
    check_registrations();
    bool has_nvidia = false;
    struct platform platform;
    for (cl_uint i = 0; platform_at(i, &platform); i++) {
        has_nvidia |= strstr(platform.name, "NVIDIA") != NULL;
        if (platform.count == 0)
            printf("Problem: the platform \"%s\" has no device (OpenCL status %d). %s\n", platform.name,
                   platform.status, advice_for(platform.name));
    }
    if (!has_nvidia && access("/dev/nvidiactl", F_OK) == 0)
        puts(
            "Problem: NVIDIA's kernel driver is loaded, but its OpenCL platform is missing. It needs a file\n"
            "/etc/OpenCL/vendors/nvidia.icd that names libnvidia-opencl.so.1 (Debian: nvidia-opencl-icd).");
}
