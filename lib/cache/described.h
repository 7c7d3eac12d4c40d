/* Building a caller's source into a program whose kernels' parameters are known, through the disk cache. */
#ifndef CLT_CACHE_DESCRIBED_H
#define CLT_CACHE_DESCRIBED_H

#include "base/settings.h"
#include "base/text.h"
#include "cache/disk.h"
#include "device/parameters.h"

/* NULL on a miss. The caller frees `parameters`, here and below, whatever the outcome. */
cl_program clt__load_described(const struct driver *driver, const struct settings *settings,
                               struct disk_key key, struct parameters *parameters);

/* Saves the program at once, since it may never run. If the compiler refuses the source, that is a
 * CLT_COMPILE_ERROR, and `log` gets the whole build log. */
cl_program clt__compile_described(const struct driver *driver, const struct settings *settings,
                                  struct disk_key key, const char *source, struct parameters *parameters,
                                  struct text *log, struct error *error);

#endif
