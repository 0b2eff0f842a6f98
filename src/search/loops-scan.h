/* The inner loops of the search: filtering by distance, and selection. */
#include "loops-space.h"

/* How many queries' distances from a leaf fit in the registers. */
enum { TOGETHER = WIDTH == 8 ? 4 : 1 };

/* Appends the distances within `radius`, and their points, without a branch. */
INLINE int64_t append_within(Vector distance, Integers point, double radius,
                             double *distances, int32_t *points) {
#if WIDTH == 8
  const __mmask8 keep =
      _mm512_cmp_pd_mask(distance, spread(radius), _CMP_LE_OQ);
  const __m256i kept = _mm256_maskz_compress_epi32(keep, (__m256i)point);
  store(distances, _mm512_maskz_compress_pd(keep, distance));
  memcpy(points, &kept, sizeof kept);
  return __builtin_popcount(keep);
#else
  int64_t count = 0;
  UNROLLED
  for (int i = 0; i < WIDTH; i++) {
    distances[count] = distance[i];
    points[count] = point[i];
    count += distance[i] <= radius;
  }
  return count;
#endif
}

INLINE void collect(const Tree *tree, int64_t leaf, const double *query,
                    Vector *distance, double radius, Candidates *found) {
  const Metric metric = tree->metric;
  Vector nearest = spread(INFINITY);
  for (int k = metric.d; k < metric.p; k++) {
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++) {
      distance[v] += where(differs(tree_leaf(tree, leaf), query, k, v),
                           spread(metric.penalty[k - metric.d]));
    }
  }
  UNROLLED
  for (int v = 0; v < LEAF_VECTORS; v++) {
    nearest = lower(distance[v], nearest);
  }
  if (WIDTH < 8 && lowest(nearest) > radius) {
    return;
  }
  double *const distances = found->distance;
  int32_t *const points = found->point;
  int64_t count = found->count;
  UNROLLED
  for (int64_t v = 0; v < LEAF_VECTORS; v++) {
    count += append_within(distance[v], counting_from(leaf * LEAF + v * WIDTH),
                           radius, distances + count, points + count);
  }
  while (leaf == tree->leaves - 1 && count > 0 &&
         points[count - 1] >= tree->n) {
    count--;
  }
  found->count = count;
}

/* Scans for the lowest `count` of the wanted queries, and returns the rest. */
INLINE unsigned scan_together(const Tree *tree, int64_t leaf,
                              const double *queries, unsigned wanted, int count,
                              const double *radius, Candidates *found) {
  Vector distance[TOGETHER][LEAF_VECTORS];
  const double *query[TOGETHER];
  int64_t lane[TOGETHER];
  UNROLLED
  for (int q = 0; q < count; q++) {
    lane[q] = __builtin_ctz(wanted);
    query[q] = queries + lane[q] * tree->metric.p;
    wanted &= wanted - 1;
  }
  numeric_distances(tree->metric.d, tree_leaf(tree, leaf), query, count,
                    distance);
  UNROLLED
  for (int q = 0; q < count; q++) {
    collect(tree, leaf, query[q], distance[q], radius[lane[q]],
            found + lane[q]);
  }
  return wanted;
}

LOOP void scan_leaf(const Tree *tree, int64_t leaf, const double *queries,
                    unsigned wanted, const double *radius, Candidates *found) {
  while (TOGETHER > 1 && __builtin_popcount(wanted) >= TOGETHER) {
    wanted =
        scan_together(tree, leaf, queries, wanted, TOGETHER, radius, found);
  }
  while (wanted != 0) {
    wanted = scan_together(tree, leaf, queries, wanted, 1, radius, found);
  }
}

LOOP int64_t keep_within(double *distances, int32_t *points, int64_t n,
                         double radius) {
  int64_t count = 0;
  for (int64_t i = 0; i < n; i += WIDTH) {
    Integers point;
    memcpy(&point, points + i, sizeof point);
    count += append_within(load_some(distances + i, n - i, NAN), point, radius,
                           distances + count, points + count);
  }
  return count;
}

LOOP int64_t keep_positive(const double *leaf_weight, int32_t first,
                           double *weight, int32_t *points) {
  int64_t count = 0;
  UNROLLED
  for (int64_t i = 0; i < LEAF; i += WIDTH) {
    const Vector w = load(leaf_weight + i);
    count += append_within(choose((Mask)(w > 0), w, spread(NAN)),
                           counting_from(first + i), INFINITY, weight + count,
                           points + count);
  }
  return count;
}
