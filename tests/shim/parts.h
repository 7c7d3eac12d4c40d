/* What the shim's files share. */
#ifndef CLT_TESTS_SHIM_PARTS_H
#define CLT_TESTS_SHIM_PARTS_H

#include <CL/cl.h>
#include <dlfcn.h>

#include "shim.h"

#define EXPORTED __attribute__((visibility("default")))
#define RUBBISH 0x5a

/* The function that the shim stands in front of. */
#define REAL(name)                                              \
    __extension__({                                             \
        static _Atomic(__typeof__(name) *) real;                \
        if (!real)                                              \
            real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
        (__typeof__(name) *)real;                               \
    })

/* ---- failures.c */

struct thread {
    bool counting; /* and so exposed to failures */
    int depth;     /* of calls into the shim: what happens in there is the driver's business */
};

extern _Thread_local struct thread shim_thread;

/* Whether the chosen failure is this one, and strikes now. */
bool shim_strikes(enum failure failure, const char *name);

/* Bracket each call. The first gives the status that the call must fail with, if any. `subject` is the object
 * that it works on, or NULL. */
cl_int shim_enter(const char *name, void *subject);
cl_int shim_leave(cl_int status);

/* Ends a call that makes an object from `parent`. */
void *shim_made(void *handle, void *parent, cl_int status, cl_int *out);

/* ---- ledger.c */

#define MOST_ARGUMENTS 256

/* Of a context and all that is made from it. */
enum health {
    HEALTHY,
    COMMAND_FAILED,
    COMMANDS_FAIL,
    LOST
};

struct object {
    long references;
    long life; /* tells a context from those that had its handle before */

    size_t bytes;  /* of a buffer */
    bool resident; /* a command has used the buffer */
    bool failed;   /* the event's command has */
    struct kernel_argument {
        size_t bytes;
        cl_mem buffer;
    } * arguments; /* MOST_ARGUMENTS of them, for a kernel */
};

/* Blank for NULL or an unknown handle. An entry stays at its address for good. */
struct object *shim_object(void *handle);

void shim_add_object(void *handle, void *parent);
void shim_add_reference(void *handle);

/* False, with a complaint, if the object has none left. */
bool shim_drop_reference(const char *name, void *handle);

/* Complains unless the object is unknown or still held. */
bool shim_is_held(const char *name, void *handle);

enum health shim_health(void *handle);
void shim_harm(void *handle, enum health health);

size_t shim_resident_bytes(void);

/* Returns `status`. */
cl_int shim_complain(cl_int status, const char *name, const char *breach);

/* ---- nvidia.c */

/* Replaces a source from malloc, if it is for tensor cores. */
void shim_stand_in(char **source, size_t *length);
void shim_stand_in_for_attention(char **source, size_t *length);
#define STAND_IN "/* a stand-in */"

/* The binary of such a program is its source behind the head of a PTX file. The first gives that, from
 * malloc, and the second takes it apart. Both give NULL for any other. */
char *shim_posed_ptx(cl_program program);
const char *shim_source_in_ptx(const unsigned char *binary, size_t size);

/* ---- pose.c */

/* The status of a launch under the pose's limits. */
cl_int shim_check_launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *local);

#endif
