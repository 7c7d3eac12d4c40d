/* Threads that help to copy host memory and cached files.
 *
 * A copy is cut into pieces, which its caller takes like any helper. So it never waits for a thread to wake,
 * only for pieces that are under way. */
#include "base/crew.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/numbers.h"
#include "base/thread.h"

#define MOST_COPIERS 8
#define PIECE_BYTES (256 << 10)

/* A file is read into new memory. Threads that first touch one huge page together would each clear one. */
#define HUGE_PAGE_BYTES (2 << 20)

/* A helper stays awake this long, which bridges the gap between the chunks of one transfer. */
#define LINGER_NANOSECONDS 200000

struct copy {
    char *to;
    const char *from; /* NULL: from the file */
    int descriptor;
    uint64_t offset;
    size_t bytes, piece_bytes, taken;
    atomic_size_t copied;
    atomic_int failure; /* the errno of a read */
    struct copy *next;
};

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t called;
    struct copy *copies; /* that have pieces left */
    atomic_uint calls;
    bool dismissed;
    int size;
    pthread_t threads[];
};

/* Releases the lock meanwhile. The copy may be gone afterwards. */
static void copy_piece(struct crew *crew, struct copy *copy)
{
    size_t start = copy->taken,
           bytes = (size_t)smaller((int64_t)copy->piece_bytes, (int64_t)(copy->bytes - start));
    copy->taken += bytes;
    if (copy->taken == copy->bytes)
        LL_DELETE(crew->copies, copy);
    pthread_mutex_unlock(&crew->lock);
    if (copy->from)
        memcpy(copy->to + start, copy->from + start, bytes);
    else if (!copy->failure && !clt__read_at(copy->descriptor, copy->to + start, bytes, copy->offset + start))
        copy->failure = errno;
    copy->copied += bytes;
    pthread_mutex_lock(&crew->lock);
}

static void await_call(struct crew *crew)
{
    unsigned calls = crew->calls;
    pthread_mutex_unlock(&crew->lock);
    for (int64_t end = nanoseconds(CLOCK_MONOTONIC) + LINGER_NANOSECONDS;
         crew->calls == calls && nanoseconds(CLOCK_MONOTONIC) < end;)
        sched_yield();
    pthread_mutex_lock(&crew->lock);
    while (crew->calls == calls)
        pthread_cond_wait(&crew->called, &crew->lock);
}

static void *help(void *argument)
{
    struct crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    while (!crew->dismissed) {
        if (crew->copies)
            copy_piece(crew, crew->copies);
        else
            await_call(crew);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void call(struct crew *crew)
{
    crew->calls++;
    pthread_cond_broadcast(&crew->called);
}

struct crew *clt__crew_new(void)
{
    cpu_set_t cores;
    int64_t copiers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MOST_COPIERS;
    int64_t helpers = smaller(copiers, MOST_COPIERS) - 1;
    struct crew *crew = calloc(1, sizeof *crew + (size_t)helpers * sizeof(pthread_t));
    if (!crew)
        return NULL;
    /* The lock is held for moments, and sleeping on it costs as much as a piece. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(&crew->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_cond_init(&crew->called, NULL);
    while (crew->size < helpers && clt__start_thread(&crew->threads[crew->size], help, crew))
        crew->size++;
    return crew;
}

void clt__crew_free(struct crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->dismissed = true;
    call(crew);
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < crew->size; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->called);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static void share_out(struct crew *crew, struct copy *copy)
{
    pthread_mutex_lock(&crew->lock);
    LL_APPEND(crew->copies, copy);
    call(crew);
    while (copy->taken < copy->bytes)
        copy_piece(crew, copy);
    pthread_mutex_unlock(&crew->lock);
    while (copy->copied < copy->bytes)
        sched_yield();
}

void clt__crew_copy(struct crew *crew, void *to, const void *from, size_t bytes)
{
    if (!crew || bytes < SMALLEST_CREW_COPY)
        memcpy(to, from, bytes);
    else
        share_out(crew, &(struct copy){.to = to, .from = from, .bytes = bytes, .piece_bytes = PIECE_BYTES});
}

bool clt__crew_read(struct crew *crew, int descriptor, void *to, size_t bytes, uint64_t offset)
{
    if (!crew || bytes < SMALLEST_CREW_COPY)
        return clt__read_at(descriptor, to, bytes, offset);
    struct copy copy = {.to = to,
                        .descriptor = descriptor,
                        .offset = offset,
                        .bytes = bytes,
                        .piece_bytes = bytes / 2 >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PIECE_BYTES};
    share_out(crew, &copy);
    if (copy.failure)
        errno = copy.failure;
    return !copy.failure;
}
