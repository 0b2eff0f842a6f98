#include <math.h>

#include "../core/squares.h"
#include "../simd/simd.h"
#include "plane.h"

/* A column is dropped when this little of its variance is its own. */
static const double COLLINEAR = 1e-11;

static double *regressor(const Plane *plane, int64_t k) {
  return plane->z + k * plane->rows->capacity;
}

static Regressors regressors(const Plane *plane) {
  return (Regressors){plane->z, plane->rows->count, plane->q,
                      plane->rows->capacity};
}

void gather_differences(const Neighbourhood *rows, int column, int is_number,
                        double *z) {
  const Tree *const tree = &rows->sample->index.tree;
  const double *const x = tree->x + (int64_t)column * LEAF;
  const int64_t *const offset = rows->offset;
  const double origin = rows->query[column];
  for (int64_t i = 0, count = rows->count; i < count; i++) {
    z[i] = x[offset[i]] - origin;
  }
  if (!is_number) {
    simd->indicate(z, sqrt(tree->metric.penalty[column - tree->metric.d]),
                   rows->count);
  }
}

void locate_rows(const Neighbourhood *rows) {
  const Tree *const tree = &rows->sample->index.tree;
  const int64_t leaf_length = (int64_t)tree->metric.p * LEAF;
  for (int64_t i = 0, count = rows->count; i < count; i++) {
    const int64_t point = rows->point[i];
    rows->offset[i] = (point >> LEAF_BITS) * leaf_length + (point & (LEAF - 1));
  }
}

static void gather_regressors(const Plane *plane,
                              const PlaneSettings *settings) {
  const Metric *const metric = &plane->rows->sample->index.tree.metric;
  if (plane->q > 0) {
    locate_rows(plane->rows);
  }
  for (int k = 0; k < plane->q; k++) {
    const int column = settings->column[k] - 1;
    gather_differences(plane->rows, column,
                       column < metric->d ||
                           column >= metric->p - settings->carried,
                       regressor(plane, k));
    plane->query[k] = -simd->centre(regressor(plane, k), plane->rows->weight,
                                    plane->rows->count);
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
  const Regressors z = regressors(plane);
  cross_products(&z, rows->weight, plane->work, a);
  for (int64_t k = 0; k < q; k++) {
    trace += variance[k] = a[k * q + k];
  }
  plane->ridge = settings->ridge * trace / rows->n_eff;
  for (int64_t k = 0; k < q; k++) {
    plane->share[k] = trace > 0 ? variance[k] / trace : 0;
    a[k * q + k] +=
        plane->ridge + settings->own_ridge * variance[k] / rows->n_eff;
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
  plane.share = plane.moment + q;
  gather_regressors(&plane, settings);
  invert_covariance(&plane, settings);
  return plane;
}

Plane plane_of_degree(const Request *request, const Neighbourhood *rows) {
  const PlaneSettings flat = {0, 0, NULL, 0, 0};
  return plane_make(rows, request->degree == 1 ? &request->plane : &flat);
}

/* Adds `sign` times z_i'S^-1 u to each row's `sum`, and fills `solved` with
 * S^-1 u. */
static void add_solved(const Plane *plane, const double *u, double sign,
                       double *solved, double *sum) {
  const int64_t q = plane->q;
  simd->dots(u, plane->inverse, q, q, q, solved);
  simd->rescale(solved, 0, sign, q);
  simd->add_combination(sum, solved, plane->z, plane->rows->capacity, q,
                        plane->rows->count);
  simd->rescale(solved, 0, sign, q);
}

double plane_fit(const Plane *plane, double *y) {
  const Neighbourhood *const rows = plane->rows;
  const double mean = simd->centre(y, rows->weight, rows->count);
  if (plane->q == 0) {
    return mean;
  }
  simd->fill(plane->work, 0, rows->count);
  simd->add_product(plane->work, 1, rows->weight, y, rows->count);
  simd->dots(plane->work, plane->z, rows->capacity, plane->q, rows->count,
             plane->moment);
  add_solved(plane, plane->moment, -1, plane->slope, y);
  return mean + simd->dot(plane->slope, plane->query, plane->q);
}

void plane_project(const Plane *plane, const double *u, double *factor) {
  simd->fill(factor, 0, plane->rows->count);
  add_solved(plane, u, 1, plane->spare, factor);
}

void plane_level_factors(const Plane *plane, double *factor) {
  plane_project(plane, plane->query, factor);
  simd->rescale(factor, -1, 1, plane->rows->count);
}

double plane_level_variance(const Plane *plane) {
  const Neighbourhood *const rows = plane->rows;
  if (plane->rank == 0) {
    return 1 / rows->n_eff;
  }
  double *const factor = plane->work;
  plane_level_factors(plane, factor);
  simd->multiply(factor, factor, rows->count);
  return simd->dot3(rows->weight, rows->unit, factor, rows->count);
}

double plane_noise(const Plane *plane, const double *residual) {
  const Neighbourhood *const rows = plane->rows;
  const double freedom = rows->n_eff - 1 - plane->rank;
  const double squares = greater(
      simd->dot3(rows->noise_weight, residual, residual, rows->count), 0);
  return freedom > 1e-9 ? squares * rows->n_eff / freedom : NOT_AVAILABLE;
}

void plane_reach(const Plane *plane, double *reach) {
  const Regressors z = regressors(plane);
  simd->fill(reach, 1, z.rows);
  add_quadratic_forms(&z, plane->inverse, plane->work, reach);
}

void leave_each_out(const Plane *plane, const double *reach, double most,
                    double *residual) {
  simd->inflate(residual, plane->rows->unit, reach, most, plane->rows->count);
}
