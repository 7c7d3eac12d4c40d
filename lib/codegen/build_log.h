/* A compiler's messages in the caller's line numbers, also where it ignores #line, as NVIDIA's and Oclgrind's
 * do. */
#ifndef CLT_CODEGEN_BUILD_LOG_H
#define CLT_CODEGEN_BUILD_LOG_H

#include "base/text.h"

/* Appends the log of building `source`. */
void clt__append_build_log(struct text *text, const char *log, const char *source);

#endif
