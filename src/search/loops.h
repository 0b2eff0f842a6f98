/* The vector loops of the tree and the search. See simd/simd.h. */
#ifndef LINKSMOOTH_SEARCH_LOOPS_H
#define LINKSMOOTH_SEARCH_LOOPS_H

#include "../simd/simd.h"
#include "nearest.h"

typedef struct {
  /* loops-space.h: a leaf's kernel weights; a box's distance from PACKET
   * queries. */
  void (*leaf_weights)(const Tree *tree, const Kernel *kernel, int64_t leaf,
                       const double *query, double *weight);
  void (*box_gaps)(const Metric *metric, const double *box,
                   const double *packet, double *gap);

  /* loops-scan.h. The first adds a leaf's points within each `wanted` query's
   * radius to its candidates, and the next two return how many points they
   * kept. All three may touch LEAF places past the last. */
  void (*scan_leaf)(const Tree *tree, int64_t leaf, const double *queries,
                    unsigned wanted, const double *radius, Candidates *found);
  int64_t (*keep_within)(double *distances, int32_t *points, int64_t n,
                         double radius);
  int64_t (*keep_positive)(const double *leaf_weight, int32_t first,
                           double *weight, int32_t *points);
} SearchLoops;

SIMD_TABLES(SearchLoops, search_loops)

#endif
