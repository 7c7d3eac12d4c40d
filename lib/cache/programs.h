/* A context's programs, by key: in memory, else from the disk cache, else from the compiler. */
#ifndef CLT_CACHE_PROGRAMS_H
#define CLT_CACHE_PROGRAMS_H

#include "base/log.h"
#include "base/settings.h"
#include "codegen/library.h"
#include "device/parameters.h"
#include "device/queue.h"

/* Edits a compiler's binary, and returns the new one from malloc. NULL with a CLT_DEVICE_ERROR says that this
 * compiler's binaries will not do, so the context compiles nothing more for the function. */
typedef unsigned char *rewriter(const unsigned char *binary, size_t *size, struct error *error);

struct programs {
    struct driver *driver;
    const struct settings *settings;
    const struct log *log;
    pthread_mutex_t *lock; /* the context's, which callers hold */
    pthread_cond_t built;
    struct program *table, *by_use;
    int unsaved;
    unsigned entries_made;
    rewriter *useless; /* the last that has turned this compiler down */
};

struct program_request {
    const void *key;
    size_t key_bytes;
    void (*write)(struct library *library, const void *data); /* the source */
    const void *data;
    rewriter *rewrite; /* or NULL */
    bool optional;     /* a compiler's refusal is logged and remembered, and is no failure */

    /* Instead of `write`: a caller's source, and where the log goes if that is a CLT_COMPILE_ERROR. */
    const char *source;
    struct text *build_log;
};

enum lookup {
    PROGRAM_READY,
    PROGRAM_REFUSED, /* only if it is optional */
    PROGRAM_FAILED,
    PROGRAM_AGAIN /* the lock was released to build it, so the caller's plans are stale: ask again */
};

/* A program that is ready stays valid while the lock is held. */
enum lookup clt__find_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error);

/* Of a kernel that must pass a trial: exec/job.h. */
enum verdict {
    UNTRIED,
    TRUSTED,
    REJECTED
};

struct entry {
    char name[LONGEST_KERNEL_NAME + 1];
    cl_kernel kernel;
    uint64_t class; /* one bit. Entries get them in turn, so that streams seldom wait for another kernel */
    int largest_group;
    bool launched;
    enum verdict verdict;
    struct entry *next;

    /* Only of a caller's source. */
    struct parameters parameters;
    struct launch_limits limits;
};

/* A kernel of the program, which the queue is about to run unless it is NULL. */
struct entry *clt__program_entry(struct programs *programs, struct program *program, const char *name,
                                 struct queue *queue, struct error *error);

/* Writes the new programs that have run to the disk cache, with the lock released meanwhile. A driver may
 * finish compiling only at the first run, and the binary has that work from then on. */
void clt__save_programs(struct programs *programs);

void clt__free_programs(struct programs *programs);

#endif
