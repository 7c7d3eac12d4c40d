/* cltensor devices: describes each device, runs a kernel on it, and says which is the default. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "drivers.h"
#include "tool.h"

static const char *yes_or_no(bool fact)
{
    return fact ? "yes" : "no";
}

void describe_device(const clt_device *device)
{
    printf("%" PRIu64 ": %s\n", clt_device_number(device, CLT_DEVICE_INDEX),
           clt_device_text(device, CLT_DEVICE_NAME));
    printf("   kind      %s by %s, %" PRIu64 " compute units, groups of up to %" PRIu64 "\n",
           clt_device_text(device, CLT_DEVICE_KIND), clt_device_text(device, CLT_DEVICE_VENDOR),
           clt_device_number(device, CLT_DEVICE_COMPUTE_UNITS),
           clt_device_number(device, CLT_DEVICE_LARGEST_GROUP));
    printf("   driver    %s %s, %s\n", clt_device_text(device, CLT_DEVICE_PLATFORM),
           clt_device_text(device, CLT_DEVICE_DRIVER), clt_device_text(device, CLT_DEVICE_OPENCL));
    printf("   memory    %s%s, largest buffer %s, local %s\n",
           size_text(clt_device_number(device, CLT_DEVICE_MEMORY)).text,
           clt_device_number(device, CLT_DEVICE_SHARES_MEMORY) ? " shared with the host" : "",
           size_text(clt_device_number(device, CLT_DEVICE_LARGEST_BUFFER)).text,
           size_text(clt_device_number(device, CLT_DEVICE_LOCAL_MEMORY)).text);
    printf("   floats    float64 %s, exact division %s, subnormals %s\n",
           yes_or_no(clt_device_supports(device, CLT_F64)),
           yes_or_no(clt_device_number(device, CLT_DEVICE_EXACT_DIVISION)),
           yes_or_no(clt_device_number(device, CLT_DEVICE_SUBNORMALS)));
    fflush(stdout); /* the driver may crash next */
}

/* With no disk cache, so that the driver's compiler is tried too. */
static bool try_device(int index)
{
    char setting[32];
    snprintf(setting, sizeof setting, "device=%d", index);
    clt_scope *s = clt_open((const char *[]){setting, "cache_dir=", NULL});
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(3), (float[]){1, 2, 3});
    if (clt_item(s, clt_sum(s, clt_square(s, x), CLT_ALL_AXES, false)) != 14)
        clt_fail(s, CLT_DEVICE_ERROR, "a kernel gave a wrong sum");
    bool works = clt_error(s) == CLT_OK;
    printf("   test      %s%s\n\n", works ? "passed" : "FAILED: ", clt_error_message(s));
    clt_close(s);
    return works;
}

static bool is_gpu(const clt_device *device)
{
    return strcmp(clt_device_text(device, CLT_DEVICE_KIND), "gpu") == 0;
}

static void explain_default(const clt_device *device)
{
    int gpus = 0;
    for (int i = 0; i < clt_device_count(); i++)
        gpus += is_gpu(clt_device_at(i));
    printf("The default is device %" PRIu64 ", because ", clt_device_number(device, CLT_DEVICE_INDEX));
    const char *choice = getenv("CLTENSOR_DEVICE");
    if (choice && *choice)
        printf("CLTENSOR_DEVICE is \"%s\".\n", choice);
    else if (gpus > 1)
        printf("it ranks first among %d GPUs.\n", gpus);
    else
        puts(gpus ? "it is the only GPU." : "there is no GPU.");
}

int run_devices(int count, char **arguments)
{
    (void)count, (void)arguments;
    clt_scope *s = clt_open(NULL);
    for (int i = 0; i < clt_device_count(); i++) {
        describe_device(clt_device_at(i));
        if (!try_device(i) && clt_device_at(i) == clt_device_of(s))
            clt_fail(s, CLT_DEVICE_ERROR, "the default device fails its test");
    }
    diagnose_drivers();
    if (clt_device_of(s))
        explain_default(clt_device_of(s));
    return finish(s);
}
