#include "squares.h"
#include "../simd/simd.h"

void cross_products(const Regressors *z, const double *weight, double *work,
                    double *products) {
  const int64_t q = z->columns;
  for (int64_t r = 0; r < q; r++) {
    simd->fill(work, 0, z->rows);
    simd->add_product(work, 1, weight, z->z + r * z->stride, z->rows);
    simd->dots(work, z->z, z->stride, r + 1, z->rows, products + r * q);
    for (int64_t c = 0; c < r; c++) {
      products[c * q + r] = products[r * q + c];
    }
  }
}

void add_quadratic_forms(const Regressors *z, const double *a, double *work,
                         double *out) {
  const int64_t q = z->columns;
  for (int64_t r = 0; r < q; r++) {
    const double *const column = z->z + r * z->stride;
    simd->fill(work, 0, z->rows);
    simd->add_multiple(work, a[r * q + r] / 2, column, z->rows);
    simd->add_combination(work, a + r * q, z->z, z->stride, r, z->rows);
    simd->add_product(out, 2, work, column, z->rows);
  }
}
