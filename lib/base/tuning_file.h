/* A device's tuning file: its name, and its text. docs/tuning.md has the format. */
#ifndef CLT_BASE_TUNING_FILE_H
#define CLT_BASE_TUNING_FILE_H

#include <limits.h>

#include "base/properties.h"
#include "base/text.h"

/* What a tuning was measured on, and alone holds for. */
struct tuning_owner {
    const char *platform, *device, *driver;
    bool gpu_schedule, portable;
};

struct tuning_path {
    char text[PATH_MAX]; /* empty if it would be too long */
};

struct tuning_path clt__tuning_path(const char *directory, const struct tuning_owner *owner);

/* Returns whether there is a file that holds. If not, the tuning is all zeros, and `flaw` says why the file
 * is ignored; or has no status, if there is none. Allocates nothing. */
bool clt__read_tuning(const char *path, const struct tuning_owner *owner, const struct properties *device,
                      struct tuning *tuning, struct error *flaw);

/* Appends the file's text. */
void clt__write_tuning(struct text *text, const struct tuning_owner *owner, const struct tuning *tuning);

#endif
