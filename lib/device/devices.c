/* Finding the devices of all platforms, and choosing one. */
#include "device/devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "device/driver.h"

#define MAX_PLATFORMS 16

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static struct clt_device devices[MAX_DEVICES];
static atomic_int device_count;

/* What a search found besides the devices, for when there are none. */
struct search {
    cl_uint platform_count;
    int count;
    struct error obstacle;
};

bool clt__forked;

static void note_fork(void)
{
    clt__forked = true;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

/* One driver's failure must not hide the others' devices, so it is only noted. */
static bool succeeds(struct search *search, cl_int status)
{
    if (is_shortage(status))
        clt__check_status(status, "list its devices", &search->obstacle);
    return status == CL_SUCCESS;
}

static void add_device(struct search *search, cl_platform_id platform, cl_device_id handle)
{
    struct clt_device device = {.platform = platform, .handle = handle, .index = search->count};
    if (search->count == MAX_DEVICES || !succeeds(search, clt__describe_device(&device)))
        return;
    if (device.unfit)
        clt__error(&search->obstacle, CLT_DEVICE_ERROR, "the OpenCL device %s cannot be used: %s",
                   device.texts[CLT_DEVICE_NAME], device.unfit);
    else
        devices[search->count++] = device;
}

/* The loader that comes with CUDA cuts OCL_ICD_FILENAMES at its colons, in the environment itself. Child
 * processes would then see only the first driver, so the colons are put back. */
static void list_platforms(struct search *search, cl_platform_id *platforms)
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    size_t length = drivers ? strlen(drivers) : 0;
    if (!succeeds(search, clGetPlatformIDs(MAX_PLATFORMS, platforms, &search->platform_count)))
        search->platform_count = 0;
    for (size_t i = 0; i < length; i++)
        if (!drivers[i])
            drivers[i] = ':';
}

static void list_devices(struct search *search)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    list_platforms(search, platforms);
    for (cl_uint p = 0; p < search->platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id handles[MAX_DEVICES];
        cl_uint count = 0;
        if (!succeeds(search, clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, handles, &count)))
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++)
            add_device(search, platforms[p], handles[d]);
    }
}

static int count_devices(struct search *search)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    if (device_count || clt__forked)
        return device_count;
    pthread_mutex_lock(&listing);
    if (!device_count) {
        list_devices(search);
        device_count = search->count;
    }
    pthread_mutex_unlock(&listing);
    return device_count;
}

const struct clt_device *clt__devices(int *count)
{
    *count = device_count ? device_count : count_devices(&(struct search){0});
    return devices;
}

/* As strcasestr, for which "i" is not the small "I" in a Turkish locale. */
static bool contains(const char *text, const char *part)
{
    for (; *text; text++) {
        size_t i = 0;
        while (part[i] && in_lower_case(text[i]) == in_lower_case(part[i]))
            i++;
        if (!part[i])
            return true;
    }
    return false;
}

static bool matches(const struct clt_device *device, const char *wanted)
{
    if (!wanted)
        return true;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return strcasecmp(wanted, device->texts[CLT_DEVICE_KIND]) == 0;
    /* A number past any index, such as 4090, is part of a name. */
    char *end;
    long index = strtol(wanted, &end, 10);
    if (!*end && index < MAX_DEVICES)
        return index == device->index;
    return contains(device->texts[CLT_DEVICE_NAME], wanted) ||
           contains(device->texts[CLT_DEVICE_PLATFORM], wanted);
}

/* A GPU with its own memory, then one without, then a CPU; among equals, the most lanes. Those
 * count three quarters under a driver of second choice, so that a card's own driver wins. */
int64_t clt__merit(const struct clt_device *device)
{
    int kind = device->gpu ? 3 - device->properties.shares_memory : device->properties.cpu;
    return ((int64_t)kind << 48) + device->lanes * (device->second_choice ? 3 : 4);
}

static void report_no_match(const char *wanted, struct error *error)
{
    struct text names = {0};
    for (int i = 0; i < device_count; i++)
        clt__append(&names, "%s%d (%s) %s", i ? "; " : "", i, devices[i].texts[CLT_DEVICE_KIND],
                    devices[i].texts[CLT_DEVICE_NAME]);
    clt__error(error, CLT_DEVICE_ERROR, "no OpenCL device matches device=%s; the devices are: %s", wanted,
               names.data ? names.data : "");
    clt__text_free(&names);
}

const struct clt_device *clt__choose_device(const char *wanted, struct error *error)
{
    struct search search = {0};
    int count = count_devices(&search);
    const struct clt_device *best = NULL;
    for (int i = 0; i < count; i++)
        if (matches(&devices[i], wanted) && (!best || clt__merit(&devices[i]) > clt__merit(best)))
            best = &devices[i];
    if (count == 0 && search.obstacle.status != CLT_OK)
        clt__error(error, search.obstacle.status, "%s", search.obstacle.message);
    else if (count == 0)
        clt__error(error, CLT_DEVICE_ERROR,
                   "no OpenCL device: %s. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
                   "(on Debian and Ubuntu: apt install pocl-opencl-icd)",
                   search.platform_count
                       ? "the installed drivers offer none (PoCL needs HOME, XDG_CACHE_HOME or "
                         "POCL_CACHE_DIR to be writable)"
                       : "no driver is installed");
    else if (!best)
        report_no_match(wanted, error);
    return best;
}
