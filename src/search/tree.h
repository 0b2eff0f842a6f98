/* A k-d tree in flat arrays: the spatial order that both families use.
 *
 * Every leaf but the last holds LEAF points, stored coordinate by coordinate.
 * Node 1 is the root, node i has children 2i and 2i + 1, and leaf l is node
 * 2^depth + l, so a node's points are an aligned run of positions. Each node
 * has a tight box: p lower bounds, then p upper bounds.
 *
 * A built tree is read-only and may be shared by threads. */
#ifndef LINKSMOOTH_TREE_H
#define LINKSMOOTH_TREE_H

#include "../core/host.h"
#include "../core/space.h"

enum { LEAF_BITS = 5, LEAF = 1 << LEAF_BITS };

/* Queries walk the tree together, PACKET at a time. */
enum { PACKET = 8 };

typedef struct {
  Metric metric;
  int64_t n, leaves;
  int depth;
  const double *x;   /* leaves x p x LEAF; the last point fills the last leaf */
  const double *box; /* 2^(depth + 1) x 2p */
} Tree;

/* A tree of `n` points with no arrays yet, and the lengths they need. */
Tree tree_shape(Metric metric, int64_t n);
int64_t tree_x_length(const Tree *tree);
int64_t tree_box_length(const Tree *tree);

/* Fills `x` and `box`. `order` lists the rows of `points` to hold, and is
 * rearranged so that position i holds row order[i]. */
void tree_fill(Host *host, Tree *tree, const Points *points, int32_t *order,
               double *x, double *box);

/* The numbers from 0 to n - 1. */
int32_t *all_rows(Host *host, int64_t n);

/* A tree of all the points in the host's memory. `*order` as above. */
Tree tree_build(Host *host, Metric metric, const Points *points,
                int32_t **order);

/* The rows of `points` arranged so that each aligned PACKET is compact. */
int32_t *spatial_order(Host *host, Metric metric, const Points *points);

/* Lists in order the leaves within squared distance `reach` of any of the
 * first `count` queries of `packet` (p x PACKET). Returns how many. */
int64_t tree_leaves_near(const Tree *tree, const double *packet, int count,
                         double reach, int32_t *leaves);

static inline const double *tree_leaf(const Tree *tree, int64_t leaf) {
  return tree->x + leaf * tree->metric.p * LEAF;
}

static inline int64_t tree_leaf_size(const Tree *tree, int64_t leaf) {
  return min_count(LEAF, tree->n - leaf * LEAF);
}

static inline double tree_coordinate(const Tree *tree, int64_t position,
                                     int64_t k) {
  return tree_leaf(tree,
                   position >> LEAF_BITS)[k * LEAF + (position & (LEAF - 1))];
}

static inline const double *tree_box(const Tree *tree, int64_t node) {
  return tree->box + node * 2 * tree->metric.p;
}

/* The first leaf under `node`, which is `height` levels above the leaves. */
static inline int64_t tree_first_leaf(const Tree *tree, int64_t node,
                                      int height) {
  return (node << height) - ((int64_t)1 << tree->depth);
}

/* Lays `count` points of p coordinates across a packet, repeating the last. */
static inline void fill_packet(const double *points, int count, int p,
                               double *packet) {
  for (int lane = 0; lane < PACKET; lane++) {
    for (int k = 0; k < p; k++) {
      packet[k * PACKET + lane] = points[min_count(lane, count - 1) * p + k];
    }
  }
}

#endif
