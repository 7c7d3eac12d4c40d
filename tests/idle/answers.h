/* What the two halves of the idle driver share. */
#ifndef CLT_TESTS_IDLE_ANSWERS_H
#define CLT_TESTS_IDLE_ANSWERS_H

#include <CL/cl.h>
#include <string.h>

/* Of each device. */
size_t idle_memory(void);

static inline cl_int answer(const void *value, size_t bytes, size_t room, void *out, size_t *size)
{
    if (size)
        *size = bytes;
    if (out && room < bytes)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, bytes);
    return CL_SUCCESS;
}

#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, out, size)

#endif
