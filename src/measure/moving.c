/* Moving the neighbours' responses along the local plane to the query. */
#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "moving.h"

/* A row far from the others is moved no more than one with this leverage. */
static const double MOST_LEVERAGE = 0.9;

/* A robust plane sees no residual of more than this many times their mean size,
 * which is about 2 standard deviations of normal noise. */
static const double MOST_RESIDUAL = 2.5;

/* Holds each `x` within bounds, and adds what that takes off to `beyond`. */
static void hold_within(double *x, double low, double high, double *beyond,
                        int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    const double held = clamp(x[i], low, high);
    beyond[i] += x[i] - held;
    x[i] = held;
  }
}

/* As plane_fit(), with one step toward Huber's fit. The parts of the residuals
 * that the plane did not see are put `beyond`. */
static double fit_robustly(const Plane *plane, const double fences[2],
                           double *y, double *beyond) {
  const int64_t count = plane->rows->count;
  hold_within(y, fences[0], fences[1], beyond, count);
  const double level = plane_fit(plane, y);
  for (int64_t i = 0; i < count; i++) {
    plane->work[i] = fabs(y[i]);
  }
  const double most =
      MOST_RESIDUAL * simd->dot(plane->rows->weight, plane->work, count);
  hold_within(y, -most, most, beyond, count);
  return level + plane_fit(plane, y);
}

double local_responses(const Request *request, const Neighbourhood *rows,
                       double *const *y, int count) {
  for (int column = 0; column < count; column++) {
    gather_response(rows, column, y[column]);
  }
  if (request->degree == 0) {
    return rows->n_eff;
  }
  const Request own = *request; /* a copy, which no store can change */
  const Plane plane = plane_make(rows, &own.plane);
  const int64_t size = rows->count;
  double *const reach = plane.work + rows->capacity;
  double *const residual = scratch_array(rows, SCRATCH_ARRAYS - 1);
  double *const beyond = scratch_array(rows, SCRATCH_ARRAYS - 2);
  plane_reach(&plane, reach);
  for (int column = 0; column < count; column++) {
    double *const value = y[column];
    memcpy(residual, value, (size_t)size * sizeof(double));
    simd->fill(beyond, 0, size);
    const double level =
        own.masses.fences != NULL
            ? fit_robustly(&plane, own.masses.fences, residual, beyond)
            : plane_fit(&plane, residual);
    leave_each_out(&plane, reach, MOST_LEVERAGE, residual);
    for (int64_t i = 0; i < size; i++) {
      value[i] = moved_response(&own, column, value[i],
                                level + residual[i] + beyond[i]);
    }
  }
  return own.errors ? 1 / plane_level_variance(&plane) : rows->n_eff;
}
