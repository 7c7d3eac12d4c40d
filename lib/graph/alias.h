/* Aliases: stored values that show the bytes of another, their *original*, in their own type.
 *
 * An alias shares the original's buffer, and has a reference to the original that is no recipe's. So a write
 * takes it for a reader that may want any element, and leaves it a copy of the whole. */
#ifndef CLT_GRAPH_ALIAS_H
#define CLT_GRAPH_ALIAS_H

#include "graph/value.h"

/* A value with as many elements as fit in the buffer. Nothing protects it from writes to that buffer. */
struct value *clt__value_on_buffer(struct graph *graph, struct buffer *buffer, clt_dtype dtype,
                                   struct error *error);

/* A reference to the alias of that type of a stored value, which is no alias itself. */
struct value *clt__alias(struct graph *graph, struct value *original, clt_dtype dtype, struct error *error);

/* At the end of an alias. Leaves the caller its reference to the original, which it returns. */
struct value *clt__unlink_alias(struct value *alias);

/* After a value has been given another buffer: gives its aliases that one too. */
void clt__move_aliases(struct graph *graph, struct value *original);

/* A pending copy of a stored value. Kernels normalise bools and the NaNs of half types, which an alias would
 * notice, so the copy may be of the unsigned type of that size. */
struct value *clt__copy_bits(struct graph *graph, struct value *original, struct error *error);

#endif
