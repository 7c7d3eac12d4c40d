/* The library's own threads. */
#ifndef CLT_BASE_THREAD_H
#define CLT_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that receives none of the program's signals. */
bool clt__start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
