/* As released in 0.2.0. Never edit it. */
#ifndef CLTENSOR_OPENCL_H
#define CLTENSOR_OPENCL_H
#include <CL/cl.h>
#include <cltensor.h>
CLT_API clt_scope *clt_cl_open(const char *const *settings, cl_command_queue queue);
CLT_API cl_command_queue clt_cl_queue(const clt_scope *s);
CLT_API cl_context clt_cl_context(const clt_scope *s);
CLT_API cl_device_id clt_cl_device(const clt_scope *s);
CLT_API clt_tensor *clt_cl_wrap(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides,
                                cl_mem memory, int64_t offset, clt_access access,
                                clt_release_callback *release, void *user);
CLT_API cl_mem clt_cl_export(clt_scope *s, clt_tensor *x, clt_access access, int64_t *offset);
CLT_API clt_status clt_cl_wait_for(clt_scope *s, int count, const cl_event *events);
CLT_API cl_event clt_cl_event(clt_scope *s, clt_tensor *x);
#endif
