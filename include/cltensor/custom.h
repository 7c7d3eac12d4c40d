/* Your own OpenCL C: elementwise functions that fuse, and whole kernels.
 *
 * Both go through the program caches. A definition belongs to its caller, not to a scope or a context: it
 * never changes, and serves any scope on any thread. The text is OpenCL C 1.2, and may not #include.
 *
 * Text that does not compile is a CLT_COMPILE_ERROR. The message ends with the whole build log, whose line
 * numbers are those of the text. */
#ifndef CLTENSOR_CUSTOM_H
#define CLTENSOR_CUSTOM_H

#include <cltensor/types.h>

typedef struct clt_function clt_function;
typedef struct clt_kernel clt_kernel;

/* Defines an elementwise function of 1 to 8 parameters, by its signature and its code for one element:
 *
 *     clt_define_function(s, "float softplus(float x, float beta)", "log1p(exp(beta * x)) / beta");
 *     clt_define_function(s, "T gcd(T a, T b)", "{ while (b) { T r = a % b; a = b; b = r; } return a; }");
 *
 * `code` is an expression, or statements in braces. It may not #define or #undef. The types are OpenCL's
 * scalars from bool to double, float2 for c64, double2 for c128, and T. T is the real type that the operands
 * of type T promote to; for f16 and bf16 it is float, and the result is rounded once.
 *
 * A function without T is compiled here, and one with T when it is first applied to each type. Copies both
 * texts. Returns a definition for clt_function_release, or NULL. */
CLT_API clt_function *clt_define_function(clt_scope *s, const char *signature, const char *code);

/* Records the function of `count` operands, which fuses as a built-in one does. They broadcast, and are
 * converted to their parameters' types as by clt_astype, except that a complex one for a real parameter is an
 * error. Code that does not compile fails this call, and never a later one. */
CLT_API clt_tensor *clt_apply(clt_scope *s, const clt_function *function, int count,
                              clt_tensor *const *operands);

/* Results that are still pending stay valid. NULL is ignored. */
CLT_API void clt_function_release(clt_function *function);

/* Compiles `source`, and defines its kernel called `name`; the kernels of one source share a program. Copies
 * both texts. Returns a definition for clt_kernel_release, or NULL. */
CLT_API clt_kernel *clt_define_kernel(clt_scope *s, const char *source, const char *name);

/* Launches that have started go on. NULL is ignored. */
CLT_API void clt_kernel_release(clt_kernel *kernel);

/* An argument of a kernel, as the clt_arg functions make it. It holds no reference and copies no memory. Its
 * members are private. */
typedef struct clt_argument {
    int kind;
    union {
        clt_tensor *tensor;
        const void *data;
        int64_t integer;
        uint64_t natural;
        double real;
    } as;
    size_t bytes;
} clt_argument;

/* A tensor for a global or constant pointer, which the kernel only reads (in), writes all of and does not
 * read (out), or may read and write (inout). The pointer leads to the tensor's elements in row-major order,
 * and is NULL if there are none. It points to their type, a vector of that, void or a type of your own: bool
 * is uchar, f16 is half or ushort, bf16 is ushort, and a complex number is two of its parts. A view that is
 * only part of its storage, or is not row-major, may go through a copy. */
CLT_API clt_argument clt_arg_in(clt_tensor *x);
CLT_API clt_argument clt_arg_out(clt_tensor *x);
CLT_API clt_argument clt_arg_inout(clt_tensor *x);

/* A number for a parameter of one of OpenCL's scalar types, to which it is converted. An integer that does
 * not fit, and a float for an integer parameter, are errors. */
CLT_API clt_argument clt_arg_int(int64_t value);
CLT_API clt_argument clt_arg_uint(uint64_t value);
CLT_API clt_argument clt_arg_float(double value);

/* The very bytes of a parameter that is passed by value: a vector, a struct or a typedef. */
CLT_API clt_argument clt_arg_bytes(const void *data, size_t bytes);

/* Memory of each work-group, for a local pointer. */
CLT_API clt_argument clt_arg_local(size_t bytes);

/* Starts the kernel on `global` work-items, along 1 to 3 axes, and does not wait. `local` is the size of a
 * work-group, which must divide `global`; CLT_NO_DIMS leaves it to the kernel's reqd_work_group_size, or else
 * to the driver. With no work-items nothing runs.
 *
 *     clt_launch(s, scale, CLT_DIMS(n), CLT_NO_DIMS, 3,
 *                (clt_argument[]){clt_arg_out(y), clt_arg_in(x), clt_arg_float(0.5)});
 *
 * Its writes act as those of clt_assign: they show through every view, while operations called earlier, and
 * the kernel's other arguments, see the old elements. Where two written views overlap, either may win.
 * Arguments and sizes are checked against the kernel's parameters and the device's limits before anything
 * runs. What the kernel does with its pointers is not checked. */
CLT_API clt_status clt_launch(clt_scope *s, const clt_kernel *kernel, clt_dims global, clt_dims local,
                              int count, const clt_argument *arguments);

#endif
