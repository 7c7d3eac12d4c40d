/* The end of the process, at which drivers and CLBlast destroy themselves in exit handlers of their own. */
#ifndef CLT_DEVICE_EXIT_H
#define CLT_DEVICE_EXIT_H

#include <pthread.h>
#include <stdbool.h>

/* Registers the library's handler again, once for each `watch`. Handlers run in reverse order, so call this
 * when those that it must precede have been registered. */
void clt__watch_for_exit(pthread_once_t *watch);

/* Whether that handler has run. The program's own may still close a scope. */
bool clt__is_exiting(void);

/* The handler waits, for ten seconds at most, until each delay has been ended. */
void clt__delay_exit(void);
void clt__end_delay(void);

/* A chore runs a driver's compiler on one of the library's threads. The process does not end before it has,
 * and none begins once the process is ending. */
bool clt__begin_chore(void);
void clt__end_chore(void);
bool clt__is_ending(void);

#endif
