/* One query's window, and the sums over it that errors need. */
#ifndef LINKSMOOTH_VIEW_H
#define LINKSMOOTH_VIEW_H

#include "model.h"

/* A query's window, with the network summed over it for each node at the other
 * end: for a from-query a'M for VALUE and for WEIGHT. `observed` is on top of
 * the full base, and is not read in a complete network. */
typedef struct {
  Window window;
  double *query;
  double *value, *observed;
} View;

View view_make(Host *host, const Network *network, End end, int node_sums);

/* Zeroes `values` at a window's leaves. */
void clear_leaves(const Window *window, double *values);

/* Empties the window, and fills it for row `row` of `queries`. `packet` is
 * scratch for PACKET points. */
void view_move(View *view, const Nodes *nodes, const Queries *queries,
               int64_t row, double *packet);

#endif
