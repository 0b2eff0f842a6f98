/* Points, the distance between them, and kernels of that distance.
 *
 * A point has `d` numeric coordinates, already scaled, followed by category
 * codes, `p` columns in all. The squared distance is
 *
 *   sum over numbers (x_k - q_k)^2 + sum over categories penalty_k [x_k != q_k]
 *
 * An infinite penalty makes strata, between which no point is a neighbour.
 *
 * A kernel is 1 at the centre. It is a function of the numeric part, times
 * `mismatch_k` for each category that differs. */
#ifndef LINKSMOOTH_SPACE_H
#define LINKSMOOTH_SPACE_H

#include <stdint.h>

/* Squared distances this close, relatively, are tied. */
#define TIE_TOLERANCE 1.5e-8

/* The Gaussian kernel underflows beyond this squared distance. */
#define GAUSSIAN_REACH 1416.0

typedef struct {
  int d, p;
  const double *penalty; /* p - d values */
} Metric;

typedef enum { BOXCAR, EPANECHNIKOV, BIWEIGHT, GAUSSIAN, SHAPES } Shape;

typedef struct {
  Shape shape;
  const double *mismatch; /* p - d values in [0, 1] */
} Kernel;

/* `n` points as an n x p matrix, by columns. */
typedef struct {
  int64_t n;
  const double *x;
} Points;

/* The squared distance beyond which a kernel is zero. */
static inline double kernel_reach(const Kernel *kernel) {
  return kernel->shape == GAUSSIAN ? GAUSSIAN_REACH
                                   : (1 + TIE_TOLERANCE) * (1 + TIE_TOLERANCE);
}

static inline void copy_point(const Points *points, int p, int64_t row,
                              double *point) {
  for (int k = 0; k < p; k++) {
    point[k] = points->x[k * points->n + row];
  }
}

#endif
