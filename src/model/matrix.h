/* Dense linear algebra on one vector loop, since the reference BLAS that many
 * users have is ten times slower. Matrices are held by rows, and all their
 * sizes are multiples of TILE. Thread-safe. */
#ifndef LINKSMOOTH_MATRIX_H
#define LINKSMOOTH_MATRIX_H

#include "loops.h"

/* Adds x' diag(weight) x to the upper triangle of `sum`, for `count` rows of
 * `size` numbers. `count` is any number, and a NULL `weight` is 1. */
void add_cross(const double *x, int64_t size, const double *weight,
               int64_t count, double *sum);

/* Copies the upper triangle to the lower. */
void symmetrise(double *a, int64_t size);

void transpose(double *a, int64_t size);

/* Which entries of a matrix may be other than zero. */
typedef enum { FULL, UPPER, LOWER } Triangle;

typedef struct {
  const double *x;
  int64_t rows, columns, stride;
  Triangle triangle;
} Matrix;

static inline Matrix square(const double *x, int64_t size, Triangle triangle) {
  return (Matrix){x, size, size, size, triangle};
}

/* product = a b, for `count` rows of `a` that are `stride` apart. Both have
 * room for padded(count) rows. */
void multiply(const double *a, int64_t stride, int64_t count, Matrix b,
              double *product);

/* Replaces a symmetric matrix, given by its upper triangle, by the upper
 * triangular U with U'U = a. A tiny ridge lets columns be collinear or zero. */
void cholesky(double *a, int64_t size);

/* Finds the upper triangular `root` with root root' = a^-1, and destroys a. */
void inverse_root(double *a, int64_t size, double *root);

/* x = root root' x. `work` has room for `size`. */
void times_inverse(const double *root, int64_t size, double *x, double *work);

#endif
