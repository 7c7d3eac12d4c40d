/* Calls of LAPACK, which is loaded at its first use. */
#ifndef CLT_LINALG_LAPACK_H
#define CLT_LINALG_LAPACK_H

#include "scope/call.h"

/* Whether there is a LAPACK to call. The first fails the scope if the settings name one that does not serve,
 * and the second also if there is none. */
bool clt__has_lapack(clt_scope *s);
bool clt__require_lapack(clt_scope *s);

/* Calls the function for `dtype` whose name for doubles is "d" and `name`, and returns its INFO. On failure
 * fails the scope and returns 0. The letters of `signature` stand for its parameters before INFO:
 *
 *     c  a char            i  an int64_t, which fits an int      p  a pointer
 *     e  a pointer that only the real function takes             z  one that only the complex function takes
 *
 * The capitals take no argument. They stand for work arrays, whose sizes the function is asked for first:
 *
 *     W  WORK and LWORK    R  RWORK and LRWORK, if complex       I  IWORK and LIWORK
 *                          S  RWORK alone, if complex            J  IWORK alone */
int clt__call_lapack(clt_scope *s, clt_dtype dtype, const char *name, const char *signature, ...);

#endif
