#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "plane.h"

/* A column is dropped when this little of its variance is its own. */
static const double COLLINEAR = 1e-11;
static const double MOST_LEVERAGE = 0.9;

static double *regressor(const Plane *plane, int64_t k) {
  return plane->z + k * plane->rows->capacity;
}

/* Centres `x` and returns its mean. Equal values become exactly zero. */
static double centre(const Neighbourhood *rows, double *x) {
  const double first = x[0];
  simd->rescale(x, first, 1, rows->count);
  const double rest = simd->dot(rows->weight, x, rows->count);
  simd->rescale(x, rest, 1, rows->count);
  return first + rest;
}

static void gather_regressors(const Plane *plane, int carried) {
  const Neighbourhood *const rows = plane->rows;
  const Tree tree = rows->sample->index.tree;
  for (int k = 0; k < plane->q; k++) {
    double *const z = regressor(plane, k);
    const int column = carried ? tree.metric.p - plane->q + k : k;
    double origin = rows->query[column];
    for (int64_t i = 0, count = rows->count; i < count; i++) {
      z[i] = tree_coordinate(&tree, rows->point[i], column);
    }
    if (k >= tree.metric.d && !carried) {
      const double step = sqrt(tree.metric.penalty[k - tree.metric.d]);
      for (int64_t i = 0; i < rows->count; i++) {
        z[i] = z[i] != origin ? step : 0;
      }
      origin = 0;
    }
    plane->query[k] = origin - centre(rows, z);
  }
}

/* One step of Gauss-Jordan inversion in place. */
static void sweep(double *a, int64_t q, int64_t k) {
  double *const pivot_row = a + k * q;
  const double pivot = pivot_row[k];
  pivot_row[k] = 1;
  simd->rescale(pivot_row, 0, 1 / pivot, q);
  for (int64_t r = 0; r < q; r++) {
    const double factor = a[r * q + k];
    if (r != k && factor != 0) {
      a[r * q + k] = 0;
      simd->add_multiple(a + r * q, -factor, pivot_row, q);
    }
  }
}

/* Takes from x, of q values `stride` apart, its part along a unit vector. */
static void project_out(double *x, int64_t stride, const double *unit,
                        int64_t q) {
  double along = 0;
  for (int64_t k = 0; k < q; k++) {
    along += x[k * stride] * unit[k];
  }
  for (int64_t k = 0; k < q; k++) {
    x[k * stride] -= along * unit[k];
  }
}

/* After sweeping, a dropped column holds its regression on the others, which
 * is a null vector of S. Projecting those out of the swept part gives the
 * Moore-Penrose inverse, and shows which slopes cannot be told apart. */
static void remove_null_space(const Plane *plane, const double *variance,
                              const double *swept) {
  const int64_t q = plane->q;
  double *const a = plane->inverse;
  int64_t nulls = 0;
  for (int64_t c = 0; c < q; c++) {
    if (swept[c] != 0) {
      continue;
    }
    double *const null = plane->spare + nulls * q;
    for (int64_t k = 0; k < q; k++) {
      null[k] = k == c ? -1 : swept[k] * a[k * q + c];
      if (null[k] * null[k] * variance[k] > COLLINEAR * variance[c] || k == c) {
        plane->identified[k] = 0;
      }
      a[k * q + c] = a[c * q + k] = 0;
    }
    for (int64_t earlier = 0; earlier < nulls && variance[c] > 0; earlier++) {
      project_out(null, 1, plane->spare + earlier * q, q);
    }
    simd->rescale(null, 0, 1 / sqrt(simd->dot(null, null, q)), q);
    nulls += variance[c] > 0;
  }
  for (int64_t at = 0; at < nulls * 2 * q; at++) {
    const double *const null = plane->spare + at / (2 * q) * q;
    const int by_rows = at / q % 2 == 0;
    project_out(a + at % q * (by_rows ? q : 1), by_rows ? 1 : q, null, q);
  }
}

static void invert_covariance(Plane *plane, const PlaneSettings *settings) {
  const Neighbourhood *const rows = plane->rows;
  const int64_t q = plane->q;
  double *const a = plane->inverse;
  double *const variance = plane->slope, *const swept = plane->moment;
  double trace = 0;
  for (int64_t r = 0; r < q; r++) {
    memcpy(plane->work, regressor(plane, r),
           (size_t)rows->count * sizeof(double));
    simd->multiply(plane->work, rows->weight, rows->count);
    for (int64_t c = 0; c <= r; c++) {
      a[r * q + c] = a[c * q + r] =
          simd->dot(plane->work, regressor(plane, c), rows->count);
    }
    variance[r] = a[r * q + r];
    trace += variance[r];
  }
  for (int64_t k = 0; k < q; k++) {
    a[k * q + k] +=
        (settings->ridge * trace + settings->own_ridge * variance[k]) /
        rows->n_eff;
  }
  for (int64_t k = 0; k < q; k++) {
    plane->identified[k] = swept[k] =
        variance[k] > 0 && a[k * q + k] > COLLINEAR * variance[k];
    if (swept[k] != 0) {
      sweep(a, q, k);
      plane->rank++;
    }
  }
  if (plane->rank < q) {
    remove_null_space(plane, variance, swept);
  }
}

Plane plane_make(const Neighbourhood *rows, const PlaneSettings *settings) {
  const int64_t q = settings->columns;
  Plane plane = {.rows = rows, .q = settings->columns};
  plane.work = scratch_array(rows, SCRATCH_ARRAYS);
  plane.z = scratch_array(rows, SCRATCH_ARRAYS + 2);
  plane.inverse = regressor(&plane, q);
  plane.spare = plane.inverse + q * q;
  plane.query = plane.spare + q * q;
  plane.identified = plane.query + q;
  plane.slope = plane.identified + q;
  plane.moment = plane.slope + q;
  gather_regressors(&plane, settings->carried);
  invert_covariance(&plane, settings);
  return plane;
}

double plane_fit(const Plane *plane, double *y) {
  const Neighbourhood *const rows = plane->rows;
  const double mean = centre(rows, y);
  for (int k = 0; k < plane->q; k++) {
    plane->moment[k] =
        simd->dot3(rows->weight, regressor(plane, k), y, rows->count);
  }
  for (int64_t k = 0; k < plane->q; k++) {
    plane->slope[k] =
        simd->dot(plane->inverse + k * plane->q, plane->moment, plane->q);
    simd->add_multiple(y, -plane->slope[k], regressor(plane, k), rows->count);
  }
  return mean + simd->dot(plane->slope, plane->query, plane->q);
}

void plane_project(const Plane *plane, const double *u, double *factor) {
  simd->fill(factor, 0, plane->rows->count);
  for (int64_t k = 0; k < plane->q; k++) {
    simd->add_multiple(factor,
                       simd->dot(plane->inverse + k * plane->q, u, plane->q),
                       regressor(plane, k), plane->rows->count);
  }
}

double plane_level_variance(const Plane *plane) {
  const Neighbourhood *const rows = plane->rows;
  if (plane->rank == 0) {
    return 1 / rows->n_eff;
  }
  double *const factor = plane->work;
  plane_project(plane, plane->query, factor);
  simd->rescale(factor, -1, 1, rows->count);
  simd->multiply(factor, factor, rows->count);
  return simd->dot3(rows->weight, rows->unit, factor, rows->count);
}

double plane_noise(const Plane *plane, const double *residual) {
  const Neighbourhood *const rows = plane->rows;
  const double freedom = rows->n_eff - 1 - plane->rank;
  const double squares =
      greater(simd->dot3(rows->weight, residual, residual, rows->count), 0);
  return freedom > 1e-9 ? squares * rows->n_eff / freedom : NOT_AVAILABLE;
}

/* Fills `out` with 1 + z_i'S^-1 z_i; a row's leverage is its weight times it.
 */
static void mahalanobis(const Plane *plane, double *out) {
  const int64_t count = plane->rows->count, q = plane->q;
  simd->fill(out, 1, count);
  for (int64_t r = 0; r < q; r++) {
    simd->fill(plane->work, 0, count);
    for (int64_t c = 0; c <= r; c++) {
      simd->add_multiple(plane->work,
                         (c < r ? 2 : 1) * plane->inverse[r * q + c],
                         regressor(plane, c), count);
    }
    simd->add_product(out, 1, plane->work, regressor(plane, r), count);
  }
}

double local_responses(const Request *request, const Neighbourhood *rows,
                       double *const *y, int count) {
  for (int column = 0; column < count; column++) {
    gather_response(rows, column, y[column]);
  }
  if (request->degree == 0) {
    return rows->n_eff;
  }
  const Plane plane = plane_make(rows, &request->plane);
  double *const reach = plane.work + rows->capacity;
  mahalanobis(&plane, reach);
  for (int column = 0; column < count; column++) {
    double *const value = y[column];
    const double level = plane_fit(&plane, value);
    const double low = request->low[column], high = request->high[column];
    for (int64_t i = 0; i < rows->count; i++) {
      const double leverage = lesser(rows->unit[i] * reach[i], MOST_LEVERAGE);
      value[i] = clamp(level + value[i] / (1 - leverage), low, high);
    }
  }
  return request->errors ? 1 / plane_level_variance(&plane) : rows->n_eff;
}
