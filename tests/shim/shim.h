/* A layer between the library and any OpenCL driver. It poses as another device, fails a chosen call, and
 * keeps count of what is not yet released.
 *
 * It defines the OpenCL functions itself, so a program that links it, or has it preloaded, sends it the calls
 * of CLBlast too. Failures strike the thread that asked for them, and the threads that the library starts for
 * it. */
#ifndef CLT_TESTS_SHIM_H
#define CLT_TESTS_SHIM_H

#include <stdbool.h>
#include <stddef.h>

/* ---- Posing. Each limit is both reported and enforced; 0 leaves the device's own. */

/* Hopper or another of NVIDIA's chips, as far as products of f32 and f64 go, and attention in bf16. Tiles
 * count their results. */
struct nvidia_pose {
    int capability;               /* times ten */
    const char *ptx;              /* the version: "8.5" */
    int refuses_from, wrong_from; /* the smallest tile that does not compile, or gets one result wrong */
    bool wrong_if_fused;
    const char *wrong_attention; /* a condition on GIVES and WGMMA: which kernels get one result wrong */
    size_t largest_launch;       /* larger groups lack resources, and nothing tells that before */
};

enum compiler_fault {
    COMPILER_IS_SOUND,
    COMPILER_ERRS,    /* it takes that text for `fault_with`, which is as long */
    COMPILER_REFUSES, /* the build fails */
    COMPILER_CRASHES,
    COMPILER_HANGS
};

struct pose {
    bool no_fp64, no_exact_division, no_binaries, no_vendor_features;
    bool separate_memory;
    bool rounds_to_zero;         /* it only says so */
    bool too_old;                /* for the library: it only says that it is of OpenCL 1.1 */
    const void *unusable_memory; /* no buffer can be made over this address */
    size_t largest_group, local_memory, argument_bytes, largest_buffer;

    /* These two show only later: when a kernel is asked, and when a command first needs a buffer. */
    size_t largest_kernel_group, room;

    /* Contexts and programs are made once and handed out again, so that thousands of runs take seconds. */
    bool remembers;

    /* No kernel is compiled or run, and new buffers hold zeros: for work of any size at no cost. */
    bool idle;

    struct nvidia_pose nvidia;

    /* What the compiler does with each source that has the text `fault_at`. */
    enum compiler_fault fault;
    const char *fault_at, *fault_with;
};

/* A source with this in it is compiled even in the idle pose, for its kernels' parameters. */
#define SHIM_COMPILED "/* compiled */"

/* The library reads a device's properties once, so set this before its first call. */
extern struct pose shim_pose;

/* No fp64, groups of 64, 16 KiB of local memory, 1,024 bytes of arguments, buffers of 128 MiB, inexact
 * division, no binaries, and memory of its own. */
extern const struct pose shim_poor_device;

/* ---- Failing */

enum failure {
    FAIL_NOTHING,
    FAIL_ALLOCATION,   /* one of the host's: not the driver's own or CLBlast's */
    FAIL_ALLOCATIONS,  /* it, and each after it */
    FAIL_FOR_MEMORY,   /* an OpenCL call returns CL_OUT_OF_HOST_MEMORY, and has done nothing */
    FAIL_FOR_RESOURCE, /* the same with CL_OUT_OF_RESOURCES */
    FAIL_ROOM,         /* from one buffer on, the first command that needs it is refused the memory */
    FAIL_COMMAND,      /* a command is enqueued and then fails, which only its own event tells */
    FAIL_COMMANDS,     /* so do all later ones of its context, and clFinish tells too */
    FAIL_DEVICE,       /* from one call on, all calls on the context fail */
    FAILURE_COUNT
};

/* Lets `spared` occasions for that failure pass, and takes the next. Until shim_close_books, also counts the
 * thread's allocations and fills new and freed memory with rubbish. */
void shim_fail(enum failure failure, long spared);

/* The function that the failure has struck, or NULL if none so far. */
const char *shim_victim(void);

/* While this is on, the thread's calls are neither failed nor counted. */
void shim_spare(bool on);

/* Nothing more fails, but a lost context stays lost. */
void shim_relent(void);

/* ---- Counting */

/* References to OpenCL objects that the process holds. */
long shim_references(void);

/* The kernels that anyone has launched. */
long shim_launches(void);

/* The bytes of the OpenCL buffers that it holds. */
size_t shim_buffer_bytes(void);

/* What the shim itself takes of the heap, for each address at which it has ever seen an object. */
size_t shim_ledger_bytes(void);

/* Relents, and returns how many bytes the thread has allocated since shim_fail and no one has freed. */
size_t shim_close_books(void);

/* The first breach of OpenCL's rules or the pose's limits since the last call of this, or NULL. */
const char *shim_complaint(void);

/* Larger allocations fail while they are counted. 0 is no limit. */
extern size_t shim_largest_allocation;

#endif
