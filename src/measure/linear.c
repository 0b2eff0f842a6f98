/* The local plane itself. */
#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "plane.h"

/* sum_i l_ri l_ci, where coefficient r is sum_i l_ri y_i. It is G^+ for equal
 * weights, and the sandwich when ties are shared or there is a ridge. */
static void coefficient_covariance(const Plane *plane, double *out) {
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

/* The level and the slopes; for errors, then their covariance per unit of
 * residual variance, that variance, and its degrees of freedom. */
void local_linear(const Request *request, Neighbourhood *rows, double *out) {
  const Plane plane = plane_make(rows, &request->plane);
  const int64_t size = plane.q + 1;
  double *const y = scratch_array(rows, 0);
  gather_response(rows, 0, y);
  out[0] = plane_fit(&plane, y);
  for (int k = 0; k < plane.q; k++) {
    out[1 + k] = plane.identified[k] != 0 ? plane.slope[k] : NOT_AVAILABLE;
  }
  if (request->errors) {
    coefficient_covariance(&plane, out + size);
    out[size + size * size] = plane_noise(&plane, y);
    out[size + size * size + 1] = rows->n_eff - 1 - plane.rank;
  }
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
