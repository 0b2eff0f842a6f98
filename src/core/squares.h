/* The two costly steps of weighted least squares, on a matrix Z that is stored
 * by columns. Thread-safe. `work` has room for one column. */
#ifndef LINKSMOOTH_SQUARES_H
#define LINKSMOOTH_SQUARES_H

#include <stdint.h>

typedef struct {
  const double *z;
  int64_t rows, columns, stride;
} Regressors;

/* Fills the symmetric matrix Z'WZ. */
void cross_products(const Regressors *z, const double *weight, double *work,
                    double *products);

/* Adds z_i'A z_i to out[i] for each row z_i, where A is symmetric. */
void add_quadratic_forms(const Regressors *z, const double *a, double *work,
                         double *out);

#endif
