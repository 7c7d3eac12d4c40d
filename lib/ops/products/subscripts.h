/* Einstein notation, parsed and checked against its operands. */
#ifndef CLT_OPS_SUBSCRIPTS_H
#define CLT_OPS_SUBSCRIPTS_H

#include "scope/call.h"

#define MAX_TERMS 32

/* A label names an axis: first those that "..." can stand for, then the letters in ASCII order. */
#define LABEL_COUNT (CLT_MAX_RANK + 52)

struct labels {
    int count;
    unsigned char at[CLT_MAX_RANK];
};

struct subscripts {
    struct labels operands[MAX_TERMS], result;
    int64_t sizes[LABEL_COUNT]; /* after broadcasting; -1 for a label that is not in use */
};

/* `count` is 1 to MAX_TERMS. */
bool clt__parse_subscripts(clt_scope *s, const char *text, int count, clt_tensor *const *operands,
                           struct subscripts *subscripts);

#endif
