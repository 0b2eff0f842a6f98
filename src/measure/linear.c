/* The local plane itself. */
#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "plane.h"

/* A row of greater leverage has no residual but rounding. */
static const double WHOLE_LEVERAGE = 1 - 1e-7;

/* sum_i l_ri l_ci s_i^2, where coefficient r is sum_i l_ri y_i and row i has
 * the `noise` s_i. */
static void coefficient_covariance(const Plane *plane, const double *noise,
                                   double *out) {
  const Neighbourhood *const rows = plane->rows;
  const int64_t q = plane->q, size = q + 1;
  double *const factor =
      scratch_array(rows, SCRATCH_ARRAYS) + plane_scratch(q, rows->capacity);
  for (int64_t r = 0; r < size; r++) {
    double *const own = factor + r * rows->capacity;
    for (int64_t k = 0; k < q; k++) {
      plane->moment[k] = r == 0 ? plane->query[k] : k == r - 1;
    }
    plane_project(plane, plane->moment, own);
    simd->rescale(own, r == 0 ? -1 : 0, 1, rows->count);
    simd->multiply(own, noise, rows->count);
    memcpy(plane->work, own, (size_t)rows->count * sizeof(double));
    simd->multiply(plane->work, rows->unit, rows->count);
    for (int64_t c = 0; c <= r; c++) {
      const int known = (r == 0 || plane->identified[r - 1] != 0) &&
                        (c == 0 || plane->identified[c - 1] != 0);
      out[r * size + c] = out[c * size + r] =
          known ? simd->dot3(rows->weight, plane->work,
                             factor + c * rows->capacity, rows->count)
                : NOT_AVAILABLE;
    }
  }
}

/* The level and the slopes. Then the residual variance, and each slope's
 * variance under noise of variance 1, were the weights equal. For errors, then
 * the degrees of freedom and the covariance: HC3 if `robust`, and otherwise per
 * unit of residual variance. */
void local_linear(const Request *request, Neighbourhood *rows, double *out) {
  const Plane plane = plane_make(rows, &request->plane);
  const int64_t q = plane.q, size = q + 1;
  double *const y = scratch_array(rows, 0);
  gather_response(rows, 0, y);
  out[0] = plane_fit(&plane, y);
  out[size] = plane_noise(&plane, y);
  for (int64_t k = 0; k < q; k++) {
    const int known = plane.identified[k] != 0;
    out[1 + k] = known ? plane.slope[k] : NOT_AVAILABLE;
    out[size + 1 + k] =
        known ? plane.inverse[k * q + k] / rows->n_eff : INFINITY;
  }
  if (!request->errors) {
    return;
  }
  if (request->robust) {
    double *const reach = scratch_array(rows, 1);
    plane_reach(&plane, reach);
    leave_each_out(&plane, reach, WHOLE_LEVERAGE, y);
  } else {
    simd->fill(y, 1, rows->count);
  }
  out[2 * size] = rows->n_eff - 1 - plane.rank;
  coefficient_covariance(&plane, y, out + 2 * size + 1);
}

/* For learning a metric: each column's squared slopes, summed over the
 * responses, then what noise alone would give. NaN where it does not vary. */
void local_slopes(const Request *request, Neighbourhood *rows, double *out) {
  const Plane plane = plane_make(rows, &request->plane);
  const int64_t q = plane.q;
  double *const y = scratch_array(rows, 0);
  for (int64_t k = 0; k < q; k++) {
    out[k] = out[q + k] = plane.identified[k] != 0 ? 0 : NOT_AVAILABLE;
  }
  for (int column = 0; column < request->responses; column++) {
    gather_response(rows, column, y);
    plane_fit(&plane, y);
    const double noise = plane_noise(&plane, y) / rows->n_eff;
    for (int64_t k = 0; k < q; k++) {
      out[k] += plane.slope[k] * plane.slope[k];
      out[q + k] += noise * plane.inverse[k * q + k];
    }
  }
}
