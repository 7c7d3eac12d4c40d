/* A kernel cache that 0.1 has filled is either used or ignored. Entries suit only one device and driver, so
 * this writes one for the device at hand, byte for byte as 0.1 does. */
#include <cltensor/opencl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "../expect.h"

#define SOURCE "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"

struct entry {
    char magic[8];
    uint64_t key[2], size;
    XXH128_hash_t checksum; /* of the `size` bytes that follow */
    uint64_t parameter_count;
    struct {
        char kernel[128], name[44];
        uint32_t bytes;
        char type[46];
        uint8_t space, read_only;
    } parameters[2];
    unsigned char binary[];
};

static XXH128_hash_t key_of(const char *source, const char *options)
{
    const clt_device *device = clt_device_of(s);
    const char *parts[] = {source,
                           options,
                           clt_device_text(device, CLT_DEVICE_PLATFORM),
                           clt_device_text(device, CLT_DEVICE_NAME),
                           clt_device_text(device, CLT_DEVICE_DRIVER),
                           clt_device_text(device, CLT_DEVICE_OPENCL)};
    XXH128_hash_t chain[2] = {{1, 0}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        chain[1] = XXH3_128bits(parts[i], strlen(parts[i]));
        chain[0] = XXH3_128bits(chain, sizeof chain);
    }
    return chain[0];
}

static void store(XXH128_hash_t key, cl_program program, size_t bytes)
{
    struct entry *entry = malloc(sizeof *entry + bytes);
    *entry =
        (struct entry){.magic = {'c', 'l', 't', 'c', 'a', 'c', 'h', 'e'},
                       .key = {key.high64, key.low64},
                       .size = sizeof *entry - offsetof(struct entry, parameter_count) + bytes,
                       .parameter_count = 2,
                       .parameters = {{"scale", "x", 0, "float*", 1, 0}, {"scale", "by", 0, "float", 0, 0}}};
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &(void *){entry->binary}, NULL);
    entry->checksum = XXH3_128bits(&entry->parameter_count, entry->size);

    char path[100];
    snprintf(path, sizeof path, "cache/%016" PRIx64 "%016" PRIx64 ".clt", entry->key[0], entry->key[1]);
    umask(077);
    mkdir("cache", 0700);
    FILE *file = fopen(path, "wb");
    HOLDS(file && fwrite(entry, sizeof *entry + bytes, 1, file) && fclose(file) == 0);
    free(entry);
}

int main(void)
{
    s = clt_open(SETTINGS("cache_dir=cache"));
    const char *source = "#line 1 \"source\"\n" SOURCE;
    const char *options = clt_device_number(clt_device_of(s), CLT_DEVICE_EXACT_DIVISION)
                              ? "-w -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-w -cl-std=CL1.2";
    cl_program program = clCreateProgramWithSource(clt_cl_context(s), 1, &source, NULL, NULL);
    HOLDS(clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS);
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    if (bytes)
        store(key_of(source, options), program, bytes);
    clReleaseProgram(program);
    if (!bytes && !failures) {
        puts("the device gives no binaries");
        finish();
        return EXIT_SKIPPED;
    }

    clt_kernel *kernel = clt_define_kernel(s, SOURCE, "scale");
    /* Set this variable with 0.1 itself, to see that the entry is one of its own. */
    HOLDS(!getenv("TEST_EXPECT_HIT") || clt_counter(s, CLT_DISK_HITS) == 1);
    clt_tensor *x = FLOATS(1, 2);
    clt_launch(s, kernel, CLT_DIMS(2), CLT_NO_DIMS, LIST(clt_argument, clt_arg_inout(x), clt_arg_int(3)));
    IS(x, "float32 2", 3, 6);
    clt_kernel_release(kernel);
    return finish();
}
