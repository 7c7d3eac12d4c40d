/* The process's malloc: the C library's, or a sanitizer's, with failures and a list of what is not freed. */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* A sanitizer allocates before it can check. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

#define SLOTS (1 << 16)

/* Filling more than the start of a large block would take most of a run's time. */
#define MOST_FILLED (128 << 10)

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): their names for their functions */
#define UNDERLYING(type, name, parameters) \
    type __libc_##name parameters;         \
    type __interceptor_##name parameters __attribute__((weak))

UNDERLYING(void *, malloc, (size_t bytes));
UNDERLYING(void *, calloc, (size_t count, size_t bytes));
UNDERLYING(void *, realloc, (void *memory, size_t bytes));
UNDERLYING(void *, memalign, (size_t alignment, size_t bytes));
UNDERLYING(void, free, (void *memory));

void __lsan_ignore_object(const void *memory) __attribute__((weak));

#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

size_t shim_largest_allocation;

/* The counted blocks, in a table with linear probing. */
static struct block {
    void *memory;
    size_t bytes;
} blocks[SLOTS];
static atomic_int block_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A library's code. */
struct span {
    const char *name;
    uintptr_t start, length;
};

/* What C++ allocates is CLBlast's, whose caches last as long as the process. */
static struct span cpp = {.name = "libstdc++"}, libzip = {.name = "libzip"};

static int find_span(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct span *span = data;
    for (int i = 0; strstr(library->dlpi_name, span->name) && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            *span = (struct span){span->name, library->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    }
    return 0;
}

__attribute__((constructor)) static void set_up(void)
{
    /* Or the C library would keep a new copy of the zone's name at each of libzip's time stamps. */
    setenv("TZ", "UTC0", 1);
    dl_iterate_phdr(find_span, &cpp);
    dl_iterate_phdr(find_span, &libzip);
}

#define CALLED_FROM(span) ((uintptr_t)__builtin_return_address(0) - (span).start < (span).length)
#define IS_COUNTED (shim_thread.counting && !shim_thread.depth && !CALLED_FROM(cpp))
#define IS_REFUSED(bytes) is_refused(CALLED_FROM(libzip) ? libzip.name : __func__, bytes)

static bool is_refused(const char *name, size_t bytes)
{
    bool refused = shim_strikes(FAIL_ALLOCATION, name) || shim_strikes(FAIL_ALLOCATIONS, name) ||
                   (shim_largest_allocation && bytes > shim_largest_allocation);
    if (refused)
        errno = ENOMEM;
    return refused;
}

static size_t slot_of(const void *memory)
{
    size_t slot = (uintptr_t)memory * 0x9e3779b97f4a7c15 >> 48;
    while (blocks[slot].memory && blocks[slot].memory != memory)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void *enter(void *memory, size_t bytes)
{
    pthread_mutex_lock(&lock);
    if (memory && block_count < SLOTS / 2) {
        blocks[slot_of(memory)] = (struct block){memory, bytes};
        block_count++;
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

/* Returns its size if it was counted. The blocks after it are placed again, so that no search ends early. */
static size_t strike_off(void *memory)
{
    pthread_mutex_lock(&lock);
    size_t slot = slot_of(memory), bytes = blocks[slot].bytes;
    if (blocks[slot].memory) {
        block_count--;
        blocks[slot] = (struct block){0};
        while (blocks[slot = (slot + 1) % SLOTS].memory) {
            struct block moved = blocks[slot];
            blocks[slot] = (struct block){0};
            blocks[slot_of(moved.memory)] = moved;
        }
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

static void *filled(void *memory, size_t bytes)
{
    if (memory)
        memset(memory, shim_pose.idle ? 0 : RUBBISH,
               shim_pose.idle || bytes < MOST_FILLED ? bytes : MOST_FILLED);
    return memory;
}

size_t shim_close_books(void)
{
    shim_relent();
    shim_thread.counting = false;
    size_t bytes = 0;
    pthread_mutex_lock(&lock);
    for (size_t slot = 0; block_count && slot < SLOTS; slot++) {
        block_count -= blocks[slot].memory != NULL;
        bytes += blocks[slot].bytes;
        if (blocks[slot].memory && __lsan_ignore_object)
            __lsan_ignore_object(blocks[slot].memory);
        blocks[slot] = (struct block){0};
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

UNCHECKED EXPORTED void *malloc(size_t bytes)
{
    if (!IS_COUNTED)
        return NEXT(malloc)(bytes);
    return IS_REFUSED(bytes) ? NULL : enter(filled(NEXT(malloc)(bytes), bytes), bytes);
}

UNCHECKED EXPORTED void *calloc(size_t count, size_t bytes)
{
    if (!IS_COUNTED)
        return NEXT(calloc)(count, bytes);
    return IS_REFUSED(count * bytes) ? NULL : enter(NEXT(calloc)(count, bytes), count * bytes);
}

UNCHECKED EXPORTED int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    bool counted = IS_COUNTED;
    void *memory = counted && IS_REFUSED(bytes) ? NULL : NEXT(memalign)(alignment, bytes);
    if (!memory)
        return ENOMEM;
    *out = counted ? enter(filled(memory, bytes), bytes) : memory;
    return 0;
}

UNCHECKED EXPORTED void *realloc(void *memory, size_t bytes)
{
    bool counted = IS_COUNTED;
    if (counted && IS_REFUSED(bytes))
        return NULL;
    if (memory && block_count)
        strike_off(memory);
    void *grown = NEXT(realloc)(memory, bytes);
    return counted ? enter(grown, bytes) : grown;
}

/* A transfer that still reads the memory then gives a wrong answer. */
UNCHECKED EXPORTED void free(void *memory)
{
    if (memory && block_count)
        filled(memory, strike_off(memory));
    NEXT(free)(memory);
}
