/* Reading a surface between the anchors at which it is known.
 *
 * A query is a weighted sum of a few anchors, and a pair of queries is
 *
 *   sum_k sum_l weight_k weight'_l surface[index_k, index'_l] */
#ifndef LINKSMOOTH_INTERPOLATE_H
#define LINKSMOOTH_INTERPOLATE_H

#include "../core/host.h"

/* The queries at one end. `index` and `weight` are count x queries, and `query`
 * is that of each pair. Indices and queries are counted from 1. */
typedef struct {
  int64_t count;
  const int32_t *index, *query;
  const double *weight;
} Anchors;

/* `surface` is a matrix by columns, with `rows` anchors at the first end. */
void interpolate_pairs(Host *host, const double *surface, int64_t rows,
                       const Anchors anchors[2], int64_t pairs, double *fit);

#endif
