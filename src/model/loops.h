/* The vector loops of the model. All are thread-safe. */
#ifndef LINKSMOOTH_MODEL_LOOPS_H
#define LINKSMOOTH_MODEL_LOOPS_H

#include "../simd/simd.h"
#include "design.h"

/* Matrices are held by rows, padded to a multiple of TILE columns. A term of
 * products has at most MOST_FEATURES at each end. */
enum { TILE = 8, MOST_FEATURES = 16 };

static inline int64_t padded(int64_t count) {
  return TILE * groups_of(TILE, count);
}

typedef enum { IDENTITY, LOGIT, LOG } Link;

/* TILE rows of a product: for r below TILE and c below `columns`,
 *
 *   sum[r stride + c] += sum_k a[r a_row + k a_depth] w_k b[k b_depth + c]
 *
 * over k below `depth`. w_k is weight[k], or `scale` if there is no `weight`.
 */
typedef struct {
  const double *a, *b, *weight;
  double scale;
  int64_t a_row, a_depth, b_depth, depth, columns, stride;
  double *sum;
} Band;

/* For each of `count` rows, the first `width` numbers in the row of `x` that
 * its `level` names, counted from 1. */
typedef struct {
  const int32_t *level;
  const double *x;
  int64_t count, stride, width;
} Gather;

typedef struct {
  void (*clamp_to_unit)(double *x, int64_t n);
  /* The whole part of (x - low) * rate, within 0 to `last`, and 0 for NaN.
   * `bucket` has room for RUN. */
  void (*find_buckets)(const double *x, double low, double rate, double last,
                       int64_t n, int32_t *bucket);
  /* Each writes one kind of term's columns for a run of rows. */
  void (*interpolate)(const Term *term, const Place *place, int64_t count,
                      int64_t stride, double *x);
  void (*fill_ends)(const Term *term, const Place *place, int64_t count,
                    int64_t stride, double *x);
  void (*fill_products)(const Term *term, const Place *place, int64_t count,
                        int64_t stride, double *x);
  /* A term of products is a' B b. These give B'a for each first node, the
   * transpose of that map, and the product with each row's b. */
  void (*mix_products)(const Term *term, const double *coefficient,
                       double *mixed);
  void (*unmix_products)(const Term *term, const double *mixed,
                         double *coefficient);
  void (*add_products)(const Term *term, const Place *place, int64_t count,
                       const double *mixed, double *sum);
  /* sum[level[i] - 1, ] += weight[i] x[row[i] - 1, ] for `width` columns, where
   * NULL rows count from 1. The rows of `x` are `stride` apart. */
  void (*scatter)(const int32_t *level, const double *weight, int64_t count,
                  const double *x, const int32_t *row, int64_t stride,
                  int64_t width, double *sum);
  /* Adds a multiple of the gathered rows to those of `x`, which are `stride`
   * apart; or their products with rows of `x` as wide as they are to `sum`. */
  void (*add_gathered)(const Gather *gather, double factor, double *x,
                       int64_t stride);
  void (*dot_gathered)(const Gather *gather, const double *x, double *sum);
  void (*add_band)(const Band *band);
  /* Both take rows of `x` that are `stride` long, a multiple of TILE. The first
   * adds to each `eta` its row's first number, puts 1 in its place, and adds
   * the row's product with `own`. The second adds up the rows by `weight`. */
  void (*add_latent)(const double *own, double *x, int64_t stride,
                     int64_t count, double *eta);
  void (*add_rows)(const double *x, int64_t stride, const double *weight,
                   int64_t count, double *sum);
  /* From linear predictors to weight (y - mean) and weight V(mean). Returns
   * minus the weighted log likelihood, less what depends on y alone. */
  double (*respond)(Link link, const double *eta, const double *y,
                    const double *weight, int64_t n, double *residual,
                    double *variance);
} ModelLoops;

SIMD_TABLES(ModelLoops, model_loops)

#endif
