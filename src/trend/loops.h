/* The vector loops of the trend. All are thread-safe. */
#ifndef LINKSMOOTH_TREND_LOOPS_H
#define LINKSMOOTH_TREND_LOOPS_H

#include "../simd/simd.h"
#include "design.h"

/* Rows of a design are padded to a multiple of TILE columns. */
enum { TILE = 8 };

/* Each has its canonical link. */
typedef enum { GAUSSIAN_FAMILY, BINOMIAL, POISSON, FAMILIES } Family;

typedef struct {
  void (*clamp_to_unit)(double *x, int64_t n);
  /* The whole part of (x - low) * rate, within 0 to `last`, and 0 for NaN.
   * `bucket` has room for RUN. */
  void (*find_buckets)(const double *x, double low, double rate, double last,
                       int64_t n, int32_t *bucket);
  /* Writes a term's columns for a run of rows. */
  void (*interpolate)(const Term *term, const Place *place, int64_t count,
                      int64_t stride, double *x);
  /* sum[node[i] - 1, ] += weight[i] x[row[i] - 1, ] for `width` columns, where
   * NULL rows count from 1. The rows of `x` are `stride` apart. */
  void (*scatter)(const int32_t *node, const double *weight, int64_t count,
                  const double *x, const int32_t *row, int64_t stride,
                  int64_t width, double *sum);
  /* Both take rows of `x` that are `stride` long, a multiple of TILE. The first
   * adds to each `eta` its row's first number, puts 1 in its place, and adds
   * the row's product with `own`. The second adds up the rows by `weight`. */
  void (*add_latent)(const double *own, double *x, int64_t stride,
                     int64_t count, double *eta);
  void (*add_rows)(const double *x, int64_t stride, const double *weight,
                   int64_t count, double *sum);
  /* sum += a' diag(weight) b, by rows. `stride` is for a and for b, and the
   * second also for `sum`. If a is b, the upper triangle is incomplete. */
  void (*add_cross)(const double *a, const double *b, const int64_t stride[2],
                    const double *weight, int64_t count, double *sum);
  /* |a + b + columns z|^2, where `columns` is n x width. */
  double (*squared_length)(const double *a, const double *b,
                           const double *columns, const double *z,
                           int64_t width, int64_t n);
  /* From linear predictors to weight (y - mean) and weight V(mean). Returns
   * minus the weighted log likelihood, less what depends on y alone. */
  double (*respond)(Family family, const double *eta, const double *y,
                    const double *weight, int64_t n, double *residual,
                    double *variance);
} TrendLoops;

SIMD_TABLES(TrendLoops, trend_loops)

#endif
