/* Building programs. None of this needs a lock. */
#ifndef CLT_DEVICE_PROGRAM_H
#define CLT_DEVICE_PROGRAM_H

#include "base/text.h"
#include "device/driver.h"

const char *clt__build_options(const struct clt_device *device);

/* NULL on failure, with the build log in the error. */
cl_program clt__build_source(const struct driver *driver, const char *source, struct error *error);
cl_program clt__build_binary(const struct driver *driver, const unsigned char *binary, size_t size,
                             struct error *error);

/* A program that can describe its kernels' parameters. If the compiler refuses the source, that is a
 * CLT_COMPILE_ERROR, and `log` gets the whole build log. */
cl_program clt__build_callers_source(const struct driver *driver, const char *source, struct text *log,
                                     struct error *error);

/* From malloc; NULL if the driver has none to give. */
unsigned char *clt__program_binary(cl_program program, size_t *size);

/* A `member` other than 0 is appended to the name. `*largest_group` is what this kernel can run, which may be
 * less than the device's. */
cl_kernel clt__kernel_create(const struct driver *driver, cl_program program, const char *name, int member,
                             int *largest_group, struct error *error);

/* Another kernel object of the same function, with no arguments set. */
cl_kernel clt__kernel_copy(cl_kernel kernel, struct error *error);

void clt__program_release(cl_program program);
void clt__kernel_release(cl_kernel kernel);

#endif
