/* The scribe stands in for OpenCL and for the allocator while a header-only library makes its plan, and
 * writes a script of what it is asked. Nothing fails in the library's sight: the scribe jumps out of it, and
 * frees what it had allocated. So none of the library's own ways to clean up is relied on. */
#ifndef CLT_DEVICE_SCRIBE_H
#define CLT_DEVICE_SCRIBE_H

#include "device/script.h"

/* What the library is told of the device. */
struct posed_device {
    cl_uint vendor;
    size_t largest_group, largest_sides[3];
    cl_ulong local_memory;
};

/* Calls `work`, in the C locale, which makes the calls below and returns whether it has succeeded. Returns
 * CL_INVALID_OPERATION if it has not, or if it asks for what no script can hold. */
cl_int clt__take_dictation(struct script *script, const struct posed_device *device,
                           bool (*work)(struct script *script, const void *data), const void *data);

void *clt__scribe_allocate(size_t bytes); /* zeroed */
void clt__scribe_free(void *memory);

/* Each of these takes what matters of the arguments of an OpenCL call. */
cl_int clt__scribe_device_info(cl_device_info name, size_t size, void *value);
cl_mem clt__scribe_buffer(size_t bytes, const void *contents, cl_int *status);
cl_int clt__scribe_write(cl_mem buffer, size_t bytes, const void *contents);
cl_program clt__scribe_program(const char *source, cl_int *status);
cl_kernel clt__scribe_kernel(cl_program program, const char *name, cl_int *status);
cl_int clt__scribe_argument(cl_uint index, size_t size, const void *value);
cl_int clt__scribe_launch(cl_kernel kernel, const size_t *global, const size_t *local);

/* For a call that a script cannot stand for. */
_Noreturn void clt__scribe_refuse(void);

#endif
