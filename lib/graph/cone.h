/* Walks over pending values: back to what they read, and forward to what reads them. */
#ifndef CLT_GRAPH_CONE_H
#define CLT_GRAPH_CONE_H

#include "graph/list.h"

/* Adds to a list of distinct values all that is pending behind them, and with `stored_too` the stored values
 * that this reads. Then sorts it, newest first. */
bool clt__add_cone(struct graph *graph, struct value_list *list, bool stored_too, struct error *error);

/* Adds to a list of distinct values their readers, and the readers of those that `goes_on` accepts, and so
 * on; with NULL, of all. Stops once the list has `most` entries. The added values have the graph's latest
 * mark. */
bool clt__add_readers(struct graph *graph, struct value_list *list, bool (*goes_on)(const struct value *),
                      size_t most, struct error *error);

#endif
