/* What the parts of the program cache share. */
#ifndef CLT_CACHE_TABLE_H
#define CLT_CACHE_TABLE_H

#include <utlist.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)XXH3_64bits(key, bytes))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "cache/disk.h"
#include "cache/programs.h"

/* The programs that one build may have. More would save little, and keep the first of them waiting. */
#define LARGEST_BUNDLE 16

/* What one build has made: the kernels of one program, or of a *bundle* of several. */
struct module {
    cl_program handle;
    int users; /* programs, and a thread that saves it */
    struct disk_key key;
    bool unsaved;
    bool complete;     /* its binary has all that the driver compiles at a kernel's first launch */
    struct moment run; /* the first of its newest kernel */
    int member_count;  /* of a bundle that is new: the keys that its programs would have had alone */
    struct disk_key members[LARGEST_BUNDLE];
    struct module *prev, *next;
};

enum state {
    ABSENT, /* the disk caches do not have it either */
    ORDERED,
    BUILDING,
    READY,
    REFUSED,
    GIVEN_UP /* by the background thread. Its account leads to a build for a caller, who is told the cause */
};

struct program {
    UT_hash_handle hh;
    struct program *prev, *next; /* least recently used first */
    enum state state;
    struct order *order; /* while it is ordered or building */
    struct module *module;
    int member;
    bool described;
    struct parameters parameters;
    struct entry *entries;
    _Alignas(8) unsigned char key[];
};

/* A program that is to be built. The request is a copy, which needs nothing of its maker's. */
struct order {
    struct program *program;
    struct program_request request;
    struct text source; /* as a program of its own, once that has been written */
    struct primer primer;
    bool has_primer;
    bool foreseen; /* a caller is about to wait for it, so it is not for the background thread */
    bool awaited;  /* a caller has waited while the background thread built it */
    struct order *prev, *next;

    /* cache/build.c */
    struct disk_key disk_key;
    struct module *module;
    int member;
    struct parameters parameters;
};

/* cache/programs.c */

/* Orders a program from the background thread, unless it is there or under way. A failure only leaves it out.
 */
void clt__order_program(struct programs *programs, const struct program_request *request);

/* Forgets an order that is on no list. Its program stays, in the state that it is given. */
void clt__end_order(struct order *order, enum state state);

void clt__drop_program(struct programs *programs, struct program *program);
void clt__release_module(struct programs *programs, struct module *module);

/* cache/build.c */

/* Writes the order's `source`, unless it has one. */
bool clt__write_source(const struct programs *programs, struct order *order, struct error *error);

enum effort {
    ONLY_LOAD,
    BUILD_FOR_CALLER,
    BUILD_IN_BACKGROUND
};

/* Carries out an order, and those that can share its build, with the lock released meanwhile. */
bool clt__build_order(struct programs *programs, struct order *order, enum effort effort,
                      struct error *error);

/* cache/modules.c: modules on disk. These are called without the lock. */

struct disk_key clt__key_of_source(const struct clt_device *device, const char *source);

/* With one user, and on the context's list. It takes over the handle, and releases it on failure. */
struct module *clt__add_module(struct programs *programs, cl_program handle, struct disk_key key);

/* The module that the disk caches have for a program's key, with a new user, and the program's place in it.
 */
struct module *clt__load_module(struct programs *programs, struct disk_key key, int *member);

void clt__store_module(const struct programs *programs, const struct module *module);

/* cache/heat.c */

void clt__close_account(struct programs *programs, const struct program_request *request);

/* cache/background.c */

/* Sees to it that the background thread is at work. False if it cannot be. */
bool clt__wake_builder(struct programs *programs);

/* Leaves a line for the log, and writes out those that have been left. */
void clt__add_news(struct programs *programs, const char *format, ...) PRINTF_LIKE(2);
void clt__tell_news(struct programs *programs);

#endif
