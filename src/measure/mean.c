/* Local means, and the covariance of Portier's Theorem 3. */
#include <math.h>

#include "../simd/simd.h"
#include "plane.h"

/* Each response's mean, then each one's standard error. */
void local_mean(const Request *request, Neighbourhood *rows, double *out) {
  const Plane plane = plane_of_degree(request, rows);
  const double variance = request->errors ? plane_level_variance(&plane) : 0;
  double *const y = scratch_array(rows, 0);
  for (int column = 0; column < request->responses; column++) {
    gather_response(rows, column, y);
    out[column] = clamp(plane_fit(&plane, y), request->low[column],
                        request->high[column]);
    if (request->errors) {
      out[request->responses + column] =
          sqrt(plane_noise(&plane, y) * variance);
    }
  }
  if (request->errors && plane.rank > 0) {
    rows->n_eff = 1 / variance;
  }
}

/* The means, then their covariance matrix. */
void local_moments(const Request *request, Neighbourhood *rows, double *out) {
  const int64_t p = request->responses;
  const Plane plane = plane_of_degree(request, rows);
  const double freedom = rows->n_eff - 1 - plane.rank;
  const double scale =
      freedom > 1e-9 ? plane_level_variance(&plane) * rows->n_eff / freedom
                     : NOT_AVAILABLE;
  double *const residuals = scratch_array(rows, SCRATCH_ARRAYS) +
                            plane_scratch(plane.q, rows->capacity);
  for (int r = 0; r < p; r++) {
    double *const y = residuals + r * rows->capacity;
    gather_response(rows, r, y);
    out[r] = clamp(plane_fit(&plane, y), request->low[r], request->high[r]);
    for (int c = 0; c <= r; c++) {
      out[p + r * p + c] = out[p + c * p + r] =
          scale * simd->dot3(rows->noise_weight, y,
                             residuals + c * rows->capacity, rows->count);
    }
  }
}
