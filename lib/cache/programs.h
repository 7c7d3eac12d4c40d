/* A context's programs, by key: in memory, else from the disk cache, else from the compiler.
 *
 * Callers hold the context's lock. A background thread builds the programs that no one waits for, and saves
 * all that are new. */
#ifndef CLT_CACHE_PROGRAMS_H
#define CLT_CACHE_PROGRAMS_H

#include "base/log.h"
#include "base/settings.h"
#include "codegen/library.h"
#include "device/parameters.h"
#include "device/primer.h"
#include "device/queue.h"

#define ACCOUNTS 4096

/* Edits a compiler's binary, and returns the new one from malloc. NULL with a CLT_DEVICE_ERROR says that this
 * compiler's binaries will not do, so the context compiles nothing more for the function. */
typedef unsigned char *rewriter(const unsigned char *binary, size_t *size, struct error *error);

struct programs {
    struct driver *driver;
    const struct properties *device; /* that sources are written for */
    const struct settings *settings;
    const struct log *log;
    pthread_mutex_t *lock; /* the context's */
    pthread_cond_t built;
    struct program *table, *by_use;
    struct module *modules;
    uint64_t made; /* programs that have been built or loaded; several may count as one compile */
    unsigned entries_made;
    rewriter *useless; /* the last that has turned this compiler down */

    /* cache/background.c */
    struct order *orders; /* that no thread has taken, oldest first */
    pthread_t thread;
    bool has_thread, is_working, is_closing;
    int unsaved;
    int awaiters;     /* callers that wait for the thread to end */
    struct text news; /* lines for the log, which only callers' threads may write to */

    /* cache/heat.c: the seconds that have been lost for want of a program, by the hash of its key */
    float accounts[ACCOUNTS];
    double lost; /* by all of them */
};

struct program_request {
    const void *key;
    size_t key_bytes;
    void (*write)(struct library *library, const void *data); /* the source */
    const void *data;
    rewriter *rewrite; /* or NULL */
    bool optional;     /* a compiler's refusal is logged and remembered, and is no failure */

    /* If not 0, `data` is the key, and requests with the same number can be compiled in one piece. Each then
     * appends its library's `member` to the names of its kernels, unless that is 0. */
    int bundle;

    /* If not NULL, says how the kernels can be launched to no effect; or returns false. */
    bool (*prime)(struct primer *primer, const void *data);

    /* Instead of `write`: a caller's source, and where the log goes if that is a CLT_COMPILE_ERROR. */
    const char *source;
    struct text *build_log;
};

enum lookup {
    PROGRAM_READY,
    PROGRAM_ABSENT,  /* only from the calls that say so */
    PROGRAM_DUE,     /* likewise: it is absent, and worth waiting for */
    PROGRAM_REFUSED, /* only if it is optional */
    PROGRAM_FAILED,
    PROGRAM_AGAIN /* the lock was released to build it, so the caller's plans are stale: ask again */
};

/* Builds the program if need be, together with those that have been foreseen. A program that is ready stays
 * valid while the lock is held. */
enum lookup clt__find_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error);

/* The same, but the program is absent unless it is in memory; or in memory or in a disk cache. */
enum lookup clt__peek_program(struct programs *programs, const struct program_request *request,
                              struct program **program);
enum lookup clt__load_program(struct programs *programs, const struct program_request *request,
                              struct program **program, struct error *error);

/* Notes that a program with a `bundle` will soon be asked for. False if it is there or under way. */
bool clt__foresee_program(struct programs *programs, const struct program_request *request);

/* Whether as many have been foreseen as one build takes. */
bool clt__has_full_bundle(const struct programs *programs);

bool clt__build_foreseen(struct programs *programs, struct error *error);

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

void clt__free_programs(struct programs *programs);

/* cache/heat.c: when work that a generic kernel can do gets a program of its own. */

/* Roughly the seconds that a small program takes to compile. */
double clt__compile_time(const struct programs *programs);

/* For a program that is not in memory, and for want of which `lost` more seconds are about to go to a generic
 * kernel: loads it if that is worth it, or else says whether it is absent or due. */
enum lookup clt__find_hot_program(struct programs *programs, const struct program_request *request,
                                  double lost, struct program **program, struct error *error);

/* Notes that they have gone, and orders the program from the background thread if that makes it hot. */
void clt__charge_program(struct programs *programs, const struct program_request *request, double lost);

/* cache/background.c */

/* Has the new programs written to the disk cache, in the background, once their binaries are complete. */
void clt__save_programs(struct programs *programs);

/* Builds all that has been foreseen or ordered, and writes every new program to the disk cache. The lock is
 * released meanwhile. */
bool clt__flush_programs(struct programs *programs, struct error *error);

/* Writes every program that is in memory, and in no disk cache, to the user's. Returns whether all are in one
 * then. A caller's own sources are left out. The lock is released meanwhile. */
bool clt__restock_disk(struct programs *programs);

/* Drops the orders, waits for the build under way, and with `saves` writes what is new. */
void clt__stop_building(struct programs *programs, bool saves);

#endif
