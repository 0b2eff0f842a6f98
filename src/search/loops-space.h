/* Distances and kernels, a leaf or a packet at a time. */
#include "../simd/vector.h"
#include "loops.h"

/* A point on the edge must not get the weight of a rounding error. */
#define KERNEL_EDGE (1 - 1e-13)

enum { LEAF_VECTORS = LEAF / WIDTH };

/* From a leaf to `count` queries, which share the reading of its points. */
INLINE void numeric_distances(int d, const double *leaf,
                              const double *const *query, int count,
                              Vector (*distance)[LEAF_VECTORS]) {
  UNROLLED
  for (int at = 0; at < count * LEAF_VECTORS; at++) {
    distance[at / LEAF_VECTORS][at % LEAF_VECTORS] = spread(0);
  }
  for (int64_t k = 0; k < d; k++) {
    UNROLLED
    for (int64_t v = 0; v < LEAF_VECTORS; v++) {
      const Vector x = load(leaf + k * LEAF + v * WIDTH);
      UNROLLED
      for (int q = 0; q < count; q++) {
        const Vector z = x - query[q][k];
        distance[q][v] += z * z;
      }
    }
  }
}

INLINE Mask differs(const double *leaf, const double *query, int64_t k,
                    int64_t v) {
  return (Mask)(load(leaf + k * LEAF + v * WIDTH) != query[k]);
}

INLINE Vector kernel_profile(Shape shape, Vector distance) {
  if (shape == GAUSSIAN) {
    return where((Mask)(distance <= GAUSSIAN_REACH),
                 exponential(-0.5 * lower(distance, spread(GAUSSIAN_REACH))));
  }
  if (shape == BOXCAR) {
    const Kernel boxcar = {BOXCAR, NULL};
    return where((Mask)(distance <= kernel_reach(&boxcar)), spread(1));
  }
  const Vector height = where((Mask)(distance < KERNEL_EDGE), 1 - distance);
  return shape == BIWEIGHT ? height * height : height;
}

LOOP void leaf_weights(const Tree *tree, const Kernel *kernel, int64_t leaf,
                       const double *query, double *weight) {
  const Metric *const metric = &tree->metric;
  const double *const x = tree_leaf(tree, leaf);
  Vector distance[LEAF_VECTORS];
  numeric_distances(metric->d, x, &query, 1, &distance);
  UNROLLED
  for (int64_t v = 0; v < LEAF_VECTORS; v++) {
    Vector w = kernel_profile(kernel->shape, distance[v]);
    for (int k = metric->d; k < metric->p; k++) {
      w = choose(differs(x, query, k, v), w * kernel->mismatch[k - metric->d],
                 w);
    }
    store(weight + v * WIDTH, w);
  }
  for (int64_t i = tree_leaf_size(tree, leaf); i < LEAF; i++) {
    weight[i] = 0;
  }
}

INLINE Vector outside_by(const double *low, int64_t p, const double *queries) {
  const Vector query = load(queries);
  return query - lower(upper(query, spread(low[0])), spread(low[p]));
}

LOOP void box_gaps(const Metric *metric, const double *box,
                   const double *packet, double *gap) {
  for (int64_t lane = 0; lane < PACKET; lane += WIDTH) {
    Vector sum = spread(0);
    for (int64_t k = 0; k < metric->d; k++) {
      const Vector z =
          outside_by(box + k, metric->p, packet + k * PACKET + lane);
      sum += z * z;
    }
    for (int64_t k = metric->d; k < metric->p; k++) {
      const Vector z =
          outside_by(box + k, metric->p, packet + k * PACKET + lane);
      sum += where((Mask)(z != 0), spread(metric->penalty[k - metric->d]));
    }
    store(gap + lane, sum);
  }
}
