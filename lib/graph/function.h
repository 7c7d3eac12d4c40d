/* A caller's elementwise function, for one choice of types. A context has one of these for each text that it
 * has seen compile, and keeps it to its end. So recipes need no reference, and in a key the address stands
 * for the text. */
#ifndef CLT_GRAPH_FUNCTION_H
#define CLT_GRAPH_FUNCTION_H

#include "graph/operation.h"

#define LONGEST_FUNCTION_NAME 47

struct function {
    char name[LONGEST_FUNCTION_NAME + 1]; /* the caller's */
    char symbol[48];                      /* in `text`; a hash, so no other function has it */
    int cost;                             /* as in the table of operations */
    int arity;
    clt_dtype result, parameters[MAX_ARITY];
    char *text; /* the OpenCL C for one element */
    struct function *next;
};

#endif
