/* From a kernel's description to OpenCL C. */
#ifndef CLT_CODEGEN_GENERATE_H
#define CLT_CODEGEN_GENERATE_H

#include "codegen/library.h"
#include "plan/description.h"

/* A generated kernel takes its buffers, the reports of index checks and the number of its own if it makes
 * any, the partial results if it is split, and its parameters. A split one has a second entry with the same
 * arguments. */
#define MAIN_ENTRY "run"
#define FINISH_ENTRY "finish"

/* Adds the kernel to the library's source. An epilogue is no kernel, but the macros that exec/job.h names. */
void clt__generate(struct library *library, const struct description *description);

#endif
