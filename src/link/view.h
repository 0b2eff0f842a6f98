/* One query's window, and the sums over it that errors need. */
#ifndef LINKSMOOTH_VIEW_H
#define LINKSMOOTH_VIEW_H

#include "model.h"

/* A query's window, with the network summed over it for each node at the other
 * end: for a from-query a'M, where M is each of the first `plan->node_sums`
 * Sources. WEIGHT and COUNT are on top of the full base. The others are NULL.
 */
typedef struct {
  Window window;
  double *query;
  double *sum[COUNT + 1];
} View;

View view_make(Host *host, const Network *network, End end, int node_sums);

/* Zeroes `values` at a window's leaves. */
void clear_leaves(const Window *window, double *values);

/* Empties the window, and fills it for row `row` of `queries`. `packet` is
 * scratch for PACKET points. */
void view_move(View *view, const Nodes *nodes, const Queries *queries,
               int64_t row, double *packet);

#endif
