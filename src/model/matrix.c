#include <math.h>
#include <string.h>

#include "matrix.h"

/* Keeps collinear columns from a singular matrix, relative to their own size,
 * and the least pivot, whose inverse can still be squared. */
static const double COLLINEAR_RIDGE = 1e-12, LEAST_PIVOT = 1e-150;

/* Triangular products go in steps of so many columns. */
enum { STEP = 2 * TILE };

void add_cross(const double *x, int64_t size, const double *weight,
               int64_t count, double *sum) {
  Band band = {.weight = weight,
               .scale = 1,
               .a_row = 1,
               .a_depth = size,
               .b_depth = size,
               .depth = count,
               .stride = size};
  for (int64_t r = 0; r < size; r += TILE) {
    band.a = band.b = x + r;
    band.columns = size - r;
    band.sum = sum + r * size + r;
    model_loops()->add_band(&band);
  }
}

void symmetrise(double *a, int64_t size) {
  for (int64_t r = 0; r < size; r++) {
    for (int64_t c = 0; c < r; c++) {
      a[r * size + c] = a[c * size + r];
    }
  }
}

void transpose(double *a, int64_t size) {
  for (int64_t r = 0; r < size; r++) {
    for (int64_t c = 0; c < r; c++) {
      const double lower = a[r * size + c];
      a[r * size + c] = a[c * size + r];
      a[c * size + r] = lower;
    }
  }
}

/* Adds `scale` times the product of TILE rows of `a` with b to `sum`. */
static void add_rows_times(const double *a, int64_t stride, Matrix b,
                           double scale, double *sum, int64_t sum_stride) {
  Band band = {.scale = scale,
               .a_row = stride,
               .a_depth = 1,
               .b_depth = b.stride,
               .stride = sum_stride};
  for (int64_t c = 0; c < b.columns; c += STEP) {
    const int64_t first = b.triangle == LOWER ? c : 0;
    const int64_t end = b.triangle == UPPER ? c + STEP : b.rows;
    band.a = a + first;
    band.b = b.x + first * b.stride + c;
    band.depth = min_count(end, b.rows) - first;
    band.columns = min_count(STEP, b.columns - c);
    band.sum = sum + c;
    model_loops()->add_band(&band);
  }
}

void multiply(const double *a, int64_t stride, int64_t count, Matrix b,
              double *product) {
  simd->fill(product, 0, padded(count) * b.columns);
  for (int64_t r = 0; r < count; r += TILE) {
    add_rows_times(a + r * stride, stride, b, 1, product + r * b.columns,
                   b.columns);
  }
}

/* Each band of rows first loses what the bands above it account for. */
void cholesky(double *a, int64_t size) {
  for (int64_t r = 0; r < size; r += TILE) {
    double ridge[TILE];
    for (int64_t i = r; i < r + TILE; i++) {
      ridge[i - r] = COLLINEAR_RIDGE * fabs(a[i * size + i]) + LEAST_PIVOT;
    }
    const Band band = {
        a + r, a + r,           NULL, -1, 1, size, size, r, size - r,
        size,  a + r * size + r};
    model_loops()->add_band(&band);
    for (int64_t i = r; i < r + TILE; i++) {
      double *const row = a + i * size;
      simd->fill(row, 0, i);
      row[i] = fabs(row[i]) + ridge[i - r];
      simd->rescale(row + r, 0, 1 / sqrt(row[i]), size - r);
      for (int64_t j = i + 1; j < r + TILE; j++) {
        simd->add_multiple(a + j * size + r, -row[j], row + r, size - r);
      }
    }
  }
}

/* Solves U root = I, from the last band of rows up. */
void inverse_root(double *a, int64_t size, double *root) {
  cholesky(a, size);
  simd->fill(root, 0, size * size);
  for (int64_t next = size; next > 0; next -= TILE) {
    const int64_t r = next - TILE, left = size - next;
    if (left > 0) {
      const Matrix done = {root + next * size + next, left, left, size, UPPER};
      add_rows_times(a + r * size + next, size, done, -1,
                     root + r * size + next, size);
    }
    for (int64_t i = next - 1; i >= r; i--) {
      double *const row = root + i * size;
      row[i] = 1;
      for (int64_t j = i + 1; j < next; j++) {
        simd->add_multiple(row + r, -a[i * size + j], root + j * size + r,
                           size - r);
      }
      simd->rescale(row + r, 0, 1 / a[i * size + i], size - r);
    }
  }
}

void times_inverse(const double *root, int64_t size, double *x, double *work) {
  simd->fill(work, 0, size);
  simd->add_combination(work, x, root, size, size, size);
  simd->dots(work, root, size, size, size, x);
}
