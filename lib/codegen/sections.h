/* Reading the sources in kernels/: their sections, their includes, and the functions that they mention. */
#ifndef CLT_CODEGEN_SECTIONS_H
#define CLT_CODEGEN_SECTIONS_H

#include "codegen/library.h"

/* A stretch of an embedded file. */
struct section {
    const struct embedded_file *file;
    const char *start, *end;
};

/* The section that serves best; its file is NULL if none does. */
struct section clt__find_section(const struct library *library, const char *function,
                                 struct instance instance);

/* The whole file; its `file` is NULL after recording that there is none. */
struct section clt__find_file(struct library *library, const char *name);

/* Takes the text before the first #include line, or all of it, off the front of `rest`, and that line too.
 * `included` becomes the file that the line names; its `file` is NULL if there is none. */
struct section clt__split_at_include(struct library *library, struct section *rest, struct section *included);

/* Moves the start of `rest` past its next FN(name), REAL(name) or OF(tag, name), and gives what that means in
 * a section for the type `own`. False if there is none. */
bool clt__next_mention(struct section *rest, clt_dtype own, clt_dtype *dtype, struct name *function);

#endif
