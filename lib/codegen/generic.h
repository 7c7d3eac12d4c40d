/* The source of the generic kernels' programs, as plan/instructions.h shares them out. */
#ifndef CLT_CODEGEN_GENERIC_H
#define CLT_CODEGEN_GENERIC_H

#include "codegen/library.h"

#define MAP_ENTRY "map"
#define REDUCE_ENTRY "reduce"

void clt__generate_generic(struct library *library, int program, bool gpu);

#endif
