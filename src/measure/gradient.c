/* How a local mean changes with the log of each coordinate's weight in the
 * distance, for tuning those weights all at once.
 *
 * A row whose weight grows pulls the level by its residual. Stretching a
 * coordinate lowers the taper of the rows that differ along it, while the k-th
 * distance grows by that coordinate's share of the outer rows' distances. It
 * also eases the ridge on that coordinate's slope. */
#include "../simd/simd.h"
#include "plane.h"

enum { SHIFT, OUTER, DIFFERENCE };

/* Turns each response's residuals into its level's derivatives by the rows'
 * squared distances, and writes the levels and the ridge's part. */
static void fill_pulls(const Request *request, const Plane *plane,
                       double *pulls, double *out) {
  const Neighbourhood *const rows = plane->rows;
  const int64_t count = request->responses;
  double *const shift = scratch_array(rows, SHIFT);
  plane_level_factors(plane, shift);
  for (int64_t i = 0; i < rows->count; i++) {
    shift[i] *= -2 * rows->taper * rows->weight[i] /
                (1 - rows->taper * rows->distance[i]);
  }
  for (int64_t r = 0; r < count; r++) {
    double *const pull = pulls + r * rows->capacity;
    gather_response(rows, (int)r, pull);
    out[r] = plane_fit(plane, pull);
    simd->multiply(pull, shift, rows->count);
    const double all = simd->dot(plane->spare, plane->slope, plane->q);
    for (int k = 0; k < plane->q; k++) {
      out[request->plane.column[k] * count + r] =
          2 * plane->ridge *
          (plane->spare[k] * plane->slope[k] - plane->share[k] * all);
    }
  }
}

/* Each response's mean, then their derivatives for each coordinate in turn. */
void mean_gradient(const Request *request, Neighbourhood *rows, double *out) {
  const Metric *const metric = &rows->sample->index.tree.metric;
  const Plane plane = plane_of_degree(request, rows);
  const int64_t count = request->responses, n = rows->count;
  double *const pulls = scratch_array(rows, SCRATCH_ARRAYS) +
                        plane_scratch(plane.q, rows->capacity);
  double *const outer = scratch_array(rows, OUTER);
  double *const z = scratch_array(rows, DIFFERENCE);
  simd->fill(out, 0, count * (1 + metric->p));
  fill_pulls(request, &plane, pulls, out);
  locate_rows(rows);
  simd->fill(outer, 0, n);
  simd->add_product(outer, 1, rows->weight, rows->distance, n);
  simd->multiply(outer, rows->distance, n);
  const double whole = simd->dot(outer, rows->distance, n);
  for (int k = 0; k < metric->p - request->plane.carried && whole > 0; k++) {
    gather_differences(rows, k, k < metric->d, z);
    simd->multiply(z, z, n);
    simd->add_multiple(z, -simd->dot(outer, z, n) / whole, rows->distance, n);
    for (int64_t r = 0; r < count; r++) {
      out[(k + 1) * count + r] +=
          2 * simd->dot(pulls + r * rows->capacity, z, n);
    }
  }
}
