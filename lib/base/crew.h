/* Threads that help to copy host memory and cached files. One core is much slower than a GPU's bus. */
#ifndef CLT_BASE_CREW_H
#define CLT_BASE_CREW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A shorter copy is over before a thread has woken. */
#define SMALLEST_CREW_COPY (1 << 20)

/* With as many threads as help and could be started; NULL if there is no memory. */
struct crew *clt__crew_new(void);

/* No copy may be under way. NULL is ignored. */
void clt__crew_free(struct crew *crew);

/* memcpy, with the help of `crew` unless that is NULL. Any number of threads may call it at once. */
void clt__crew_copy(struct crew *crew, void *to, const void *from, size_t bytes);

/* Likewise clt__read_at. */
bool clt__crew_read(struct crew *crew, int descriptor, void *to, size_t bytes, uint64_t offset);

#endif
