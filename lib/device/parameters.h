/* What a caller's kernel takes, and the limits on launching it. None of this needs a lock. */
#ifndef CLT_DEVICE_PARAMETERS_H
#define CLT_DEVICE_PARAMETERS_H

#include "device/driver.h"

#define LONGEST_KERNEL_NAME 126

enum space {
    SPACE_VALUE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_OPAQUE /* an image or a sampler */
};

/* Plain data, for the disk cache: a driver need not describe a program that it loads from a binary. Longer
 * names are cut short, which leaves a kernel's too long to ask for. */
struct parameter {
    char kernel[LONGEST_KERNEL_NAME + 2];
    char name[44];
    uint32_t bytes; /* of a value of the caller's own type, if that is known; else 0 */
    char type[46];  /* "float4*" */
    uint8_t space;
    bool read_only;
};

/* The parameters of a program's kernels. Those of one kernel are together, and in order. */
struct parameters {
    struct parameter *at;
    size_t count;
};

/* Appends to the list, which the caller frees also after a failure. */
bool clt__list_parameters(cl_program program, struct parameters *list, struct error *error);

struct launch_limits {
    size_t required[3]; /* its reqd_work_group_size, or zeros */
    size_t group_sizes[3];
    cl_ulong local_bytes; /* what it declares itself */
    cl_ulong constant_bytes;
};

/* Before any argument of the kernel is set. */
bool clt__launch_limits(const struct driver *driver, cl_kernel kernel, struct launch_limits *limits,
                        struct error *error);

#endif
