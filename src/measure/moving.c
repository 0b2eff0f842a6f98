/* Moving the neighbours' responses along the local plane to the query. */
#include <string.h>

#include "../simd/simd.h"
#include "moving.h"

/* A row far from the others is moved no more than one with this leverage. */
static const double MOST_LEVERAGE = 0.9;

/* A robust plane sees no residual of more than this many times their mean size,
 * which is about 2 standard deviations of normal noise. */
static const double MOST_RESIDUAL = 2.5;

/* The last of the scratch arrays, which callers leave alone. */
enum { FREE_VALUE = SCRATCH_ARRAYS - 4, FREE_WEIGHT, BEYOND, RESIDUAL };

/* Takes each `value` of a response to where the plane would move it, but off no
 * mass and out of no range. */
static void move_responses(const Request *request, int column, double *value,
                           const double *to, int64_t count) {
  const Masses *const masses = &request->masses;
  const int any = masses->count > 0;
  simd->move_within_gaps(
      value, to, masses->value, any ? masses->floor : request->low + column,
      any ? masses->ceiling : request->high + column, masses->count, count);
}

/* As plane_fit(), with one step toward Huber's fit. The parts of the residuals
 * that the plane did not see are put `beyond`. */
static double fit_robustly(const Plane *plane, const double fences[2],
                           double *y, double *beyond) {
  const int64_t count = plane->rows->count;
  simd->hold_within(y, fences[0], fences[1], beyond, count);
  const double level = plane_fit(plane, y);
  const double most =
      MOST_RESIDUAL * simd->dot_sizes(plane->rows->weight, y, count);
  simd->hold_within(y, -most, most, beyond, count);
  return level + plane_fit(plane, y);
}

/* Moves `count` responses `y` of the plane's rows. */
static void move_along_plane(const Request *request, const Plane *plane,
                             double *const *y, int count) {
  const Neighbourhood *const rows = plane->rows;
  const int64_t size = rows->count;
  double *const reach = plane->work + rows->capacity;
  double *const residual = scratch_array(rows, RESIDUAL);
  double *const beyond = scratch_array(rows, BEYOND);
  plane_reach(plane, reach);
  for (int column = 0; column < count; column++) {
    double *const value = y[column];
    memcpy(residual, value, (size_t)size * sizeof(double));
    simd->fill(beyond, 0, size);
    const double level =
        request->masses.fences != NULL
            ? fit_robustly(plane, request->masses.fences, residual, beyond)
            : plane_fit(plane, residual);
    leave_each_out(plane, reach, MOST_LEVERAGE, residual);
    simd->rescale(residual, -level, 1, size);
    simd->add_multiple(residual, 1, beyond, size);
    move_responses(request, column, value, residual, size);
  }
}

static int is_free(const Masses *masses, double y) {
  return (y != masses->value[0]) & (y != masses->value[masses->count - 1]);
}

/* The same for a response whose one or two masses are set apart. */
static void move_free_rows(const Request *request, const Neighbourhood *rows,
                           double *y) {
  double *const value = scratch_array(rows, FREE_VALUE);
  Neighbourhood others = *rows;
  others.point = rows->tally;
  others.weight = others.unit = scratch_array(rows, FREE_WEIGHT);
  others.count = 0;
  double share = 0;
  for (int64_t i = 0; i < rows->count; i++) {
    const int kept = is_free(&request->masses, y[i]);
    value[others.count] = y[i];
    others.point[others.count] = rows->point[i];
    others.weight[others.count] = rows->weight[i];
    share += kept * rows->weight[i];
    others.count += kept;
  }
  if (!(share > 0)) {
    return;
  }
  simd->rescale(others.weight, 0, 1 / share, others.count);
  others.n_eff = 1 / simd->dot(others.weight, others.weight, others.count);
  const Plane plane = plane_make(&others, &request->plane);
  move_along_plane(request, &plane, &value, 1);
  for (int64_t i = 0, at = 0; i < rows->count; i++) {
    const int kept = is_free(&request->masses, y[i]);
    y[i] = kept ? value[at] : y[i];
    at += kept;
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
  const int apart = count == 1 && request->masses.apart;
  if (apart) {
    move_free_rows(request, rows, y[0]);
  }
  if (apart && !request->errors) {
    return rows->n_eff;
  }
  const Plane plane = plane_make(rows, &request->plane);
  if (!apart) {
    move_along_plane(request, &plane, y, count);
  }
  return request->errors ? 1 / plane_level_variance(&plane) : rows->n_eff;
}
