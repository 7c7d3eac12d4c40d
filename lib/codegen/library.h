/* The sources in kernels/, instantiated for a type and a vector width. kernels/prelude.cl gives the rules. */
#ifndef CLT_CODEGEN_LIBRARY_H
#define CLT_CODEGEN_LIBRARY_H

#include "base/dtype.h"
#include "base/properties.h"
#include "base/text.h"

struct embedded_file {
    const char *name; /* below kernels/: "prelude.cl" */
    const char *text;
};

/* Written by the build. Ends with a NULL name. */
extern const struct embedded_file clt__kernel_files[];

/* The start of a program: the prelude, then each function that has been asked for, once. */
struct library {
    struct text source;
    struct text present; /* the names of the instances in `source` */
    struct error *error;
    struct properties device;
    int member; /* of a program that has several generated kernels: the number of the one being added */
    struct instance {
        clt_dtype dtype, from; /* `from` is CLT_AUTO except in a cast */
        int width;
    } macros; /* what the macros at the end of `source` describe */
};

struct name {
    char text[64];
};

void clt__library_start(struct library *library, const struct properties *device, struct error *error);
void clt__library_free(struct library *library);

/* Whether `name` is new to the program. From now on it is not. */
bool clt__library_claim(struct library *library, const struct name *name);

/* Each of these adds what it names, and all that this needs, to the source. `width` is 1, 2, 4, 8 or 16.
 * A function that kernels/ lacks for the type, or a lack of memory, is recorded in the library's error. */

/* The type that holds `width` elements in a kernel: "float4" for f16, a struct for complex types. */
struct name clt__library_type(struct library *library, clt_dtype dtype, int width);

/* "add_f32x4" */
struct name clt__library_function(struct library *library, const char *function, clt_dtype dtype, int width);

/* The function that converts between two different types, rounding once to `to`. */
struct name clt__library_cast(struct library *library, clt_dtype from, clt_dtype to, int width);

/* Adds a whole file of hand-written kernels, under the macros of a type and a width, which stay defined.
 * A line `#include "name"` stands for that file of kernels/.
 * The file may mention functions that the type lacks, in branches that the preprocessor drops. */
void clt__library_file(struct library *library, const char *file, clt_dtype dtype, int width);

#endif
