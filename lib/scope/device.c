/* The public facts about the library and its devices. */
#include "scope/scope.h"

const char *clt_version(void)
{
    return PACKAGE_VERSION;
}

int clt_device_count(void)
{
    int count;
    clt__devices(&count);
    return count;
}

const clt_device *clt_device_at(int index)
{
    int count;
    const clt_device *devices = clt__devices(&count);
    return index >= 0 && index < count ? &devices[index] : NULL;
}

const clt_device *clt_find_device(const char *const *settings)
{
    struct settings parsed;
    struct error error = {0};
    const clt_device *device =
        clt__settings_parse(&parsed, settings, &error) ? clt__choose_device(parsed.device, &error) : NULL;
    clt__settings_free(&parsed);
    return device;
}

const clt_device *clt_device_of(const clt_scope *s)
{
    return s && context_of(s) ? clt_device_at(context_of(s)->driver.device->index) : NULL;
}

const char *clt_device_text(const clt_device *device, clt_device_text_id id)
{
    return device && (unsigned)id < DEVICE_TEXT_COUNT ? device->texts[id] : "";
}

uint64_t clt_device_number(const clt_device *device, clt_device_number_id id)
{
    if (!device)
        return 0;
    const struct properties *properties = &device->properties;
    const int64_t numbers[] = {
        [CLT_DEVICE_INDEX] = device->index,
        [CLT_DEVICE_COMPUTE_UNITS] = device->reported_units,
        [CLT_DEVICE_MEMORY] = properties->memory,
        [CLT_DEVICE_LARGEST_BUFFER] = properties->largest_buffer,
        [CLT_DEVICE_LOCAL_MEMORY] = properties->local_memory,
        [CLT_DEVICE_LARGEST_GROUP] = properties->largest_group,
        [CLT_DEVICE_SHARES_MEMORY] = properties->shares_memory,
        [CLT_DEVICE_EXACT_DIVISION] = properties->exact_division,
        [CLT_DEVICE_SUBNORMALS] = properties->subnormals,
    };
    return (unsigned)id < COUNT_OF(numbers) ? (uint64_t)numbers[id] : 0;
}

bool clt_device_supports(const clt_device *device, clt_dtype dtype)
{
    return device && is_dtype(dtype) && (device->properties.fp64 || !needs_fp64(dtype));
}
