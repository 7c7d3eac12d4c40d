/* A caller's elementwise function as OpenCL C. */
#ifndef CLT_CODEGEN_FUNCTION_H
#define CLT_CODEGEN_FUNCTION_H

#include "codegen/definition.h"
#include "codegen/library.h"

/* Fills in all but the text, with `generic` for T. */
void clt__specialise(struct function *function, const struct clt_function *definition, clt_dtype generic);

/* The function for one element, which needs nothing before it. */
void clt__write_function(struct text *text, const struct function *function,
                         const struct clt_function *definition, clt_dtype generic, bool fp64);

/* A kernel that calls the function, so that building it finds all that is wrong with that. */
void clt__write_trial(struct text *text, const struct function *function);

/* Adds the function to a program, for the library's types of `width` lanes. */
struct name clt__library_custom(struct library *library, const struct function *function, int width);

#endif
