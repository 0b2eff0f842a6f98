/* Distances and kernels, a leaf or a packet at a time. */
#include "vector.h"

enum { LEAF_VECTORS = LEAF / WIDTH };

INLINE void numeric_distances(int d, const double *leaf, const double *query,
                              Vector *distance) {
  UNROLLED
  for (int v = 0; v < LEAF_VECTORS; v++) {
    distance[v] = spread(0);
  }
  for (int64_t k = 0; k < d; k++) {
    const Vector centre = spread(query[k]);
    UNROLLED
    for (int64_t v = 0; v < LEAF_VECTORS; v++) {
      const Vector z = load(leaf + k * LEAF + v * WIDTH) - centre;
      distance[v] += z * z;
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
  /* A point on the edge must not get the weight of a rounding error. */
  const Vector height = where((Mask)(distance < 1 - 1e-13), 1 - distance);
  return shape == BIWEIGHT ? height * height : height;
}

LOOP void leaf_weights(const Tree *tree, const Kernel *kernel, int64_t leaf,
                       const double *query, double *weight) {
  const Metric *const metric = &tree->metric;
  const double *const x = tree_leaf(tree, leaf);
  Vector distance[LEAF_VECTORS];
  numeric_distances(metric->d, x, query, distance);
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

LOOP void box_gaps(const Metric *metric, const double *box,
                   const double *packet, double *gap) {
  for (int64_t lane = 0; lane < PACKET; lane += WIDTH) {
    Vector sum = spread(0);
    for (int64_t k = 0; k < metric->p; k++) {
      const Vector query = load(packet + k * PACKET + lane);
      const Vector z =
          upper(upper(box[k] - query, query - box[metric->p + k]), spread(0));
      sum += k < metric->d
                 ? z * z
                 : where((Mask)(z > 0), spread(metric->penalty[k - metric->d]));
    }
    store(gap + lane, sum);
  }
}
