/* Kaplan-Meier and Nelson-Aalen estimates on a neighbourhood. The responses
 * are time and status, and a row counts as weight * n_eff subjects. Results are
 * the values at `at`, which is in increasing order, and then their errors. */
#include <math.h>

#include "statistic.h"

/* How near the curve must come to a level for a quantile to count as flat. */
static const double FLAT = 1.4901161193847656e-8;

/* One step for each time with an event. */
typedef struct {
  int64_t steps;
  double last_time;
  double *time, *survival, *greenwood, *hazard, *hazard_variance;
} Curve;

static Curve fit_curve(const Neighbourhood *rows) {
  double *const time = scratch_array(rows, 0);
  double *const status = scratch_array(rows, 1);
  double *const at_risk = scratch_array(rows, 2);
  gather_response(rows, 0, time);
  gather_response(rows, 1, status);
  const Item *const sorted = sort_rows(rows, time, 0);
  Curve curve = {0,
                 sorted[rows->count - 1].key,
                 scratch_array(rows, 3),
                 scratch_array(rows, 4),
                 scratch_array(rows, 5),
                 scratch_array(rows, 6),
                 scratch_array(rows, 7)};
  double later = 0;
  for (int64_t i = rows->count - 1; i >= 0; i--) {
    at_risk[i] = later += rows->weight[sorted[i].id];
  }
  double survival = 1, greenwood = 0, hazard = 0, variance = 0;
  for (int64_t first = 0, end = 0; first < rows->count; first = end) {
    double events = 0, spared = 0;
    do {
      const int64_t i = sorted[end].id;
      events += rows->weight[i] * status[i];
      spared += rows->weight[i] * (1 - status[i]);
    } while (++end < rows->count && sorted[end].key == sorted[first].key);
    spared += end < rows->count ? at_risk[end] : 0;
    const double per_risk = 1 / (spared + events), rate = events * per_risk;
    const int64_t step = curve.steps;
    curve.time[step] = sorted[first].key;
    curve.survival[step] = survival *= events > 0 ? spared * per_risk : 1;
    curve.greenwood[step] = greenwood += rate / (spared * rows->n_eff);
    curve.hazard[step] = hazard += rate;
    curve.hazard_variance[step] = variance += rate * per_risk / rows->n_eff;
    curve.steps += events > 0;
  }
  return curve;
}

static int64_t steps_until(const Curve *curve, int64_t steps, double time) {
  while (steps < curve->steps && curve->time[steps] <= time) {
    steps++;
  }
  return steps;
}

void local_survival(const Request *request, Neighbourhood *rows, double *out) {
  const Curve curve = fit_curve(rows);
  for (int64_t v = 0, steps = 0; v < request->values; v++) {
    steps = steps_until(&curve, steps, request->at[v]);
    out[v] = steps > 0 ? curve.survival[steps - 1] : 1;
    if (request->errors) {
      out[request->values + v] =
          steps > 0 ? out[v] * sqrt(curve.greenwood[steps - 1]) : 0;
    }
  }
}

void local_cumhaz(const Request *request, Neighbourhood *rows, double *out) {
  const Curve curve = fit_curve(rows);
  for (int64_t v = 0, steps = 0; v < request->values; v++) {
    steps = steps_until(&curve, steps, request->at[v]);
    out[v] = steps > 0 ? curve.hazard[steps - 1] : 0;
    if (request->errors) {
      out[request->values + v] =
          steps > 0 ? sqrt(curve.hazard_variance[steps - 1]) : 0;
    }
  }
}

/* The area A under the curve from 0. Its variance is the sum over steps of
 * (A - area before the step)^2 times Greenwood's increment, kept as three
 * running sums so that many horizons cost one pass. */
void local_rmst(const Request *request, Neighbourhood *rows, double *out) {
  const Curve curve = fit_curve(rows);
  double time = 0, level = 1, area = 0, sums[3] = {0, 0, 0};
  for (int64_t v = 0, step = 0; v < request->values; v++) {
    for (const int64_t end = steps_until(&curve, step, request->at[v]);
         step < end; step++) {
      area += level * (curve.time[step] - time);
      time = curve.time[step];
      level = curve.survival[step];
      const double increment = level > 0 ? curve.greenwood[step] - sums[0] : 0;
      sums[0] += increment;
      sums[1] += increment * area;
      sums[2] += increment * area * area;
    }
    out[v] = area + (level > 0 ? level * (request->at[v] - time) : 0);
    if (request->errors) {
      out[request->values + v] =
          sqrt(greater((out[v] * sums[0] - 2 * sums[1]) * out[v] + sums[2], 0));
    }
  }
}

/* When the curve, moved `shift` standard errors on the log scale, first falls
 * to 1 - p. Where it rests exactly there, the middle of that stretch. */
static double crossing(const Curve *curve, double p, double shift) {
  double reached = NOT_AVAILABLE;
  for (int64_t step = 0; step < curve->steps; step++) {
    const double fallen =
        1 - curve->survival[step] *
                (shift != 0 ? exp(shift * sqrt(curve->greenwood[step])) : 1);
    if (shift != 0 && curve->survival[step] == 0) {
      break;
    }
    if (isnan(reached) && fallen >= p - FLAT) {
      reached = curve->time[step];
    }
    if (fallen >= p + FLAT) {
      return (reached + curve->time[step]) / 2;
    }
  }
  return (reached + curve->last_time) / 2;
}

/* The quantiles, then for errors their lower and upper limits. */
void local_survival_quantile(const Request *request, Neighbourhood *rows,
                             double *out) {
  const Curve curve = fit_curve(rows);
  const double shift[3] = {0, -request->critical, request->critical};
  for (int part = 0; part <= 2 * request->errors; part++) {
    for (int64_t v = 0; v < request->values; v++) {
      out[part * request->values + v] =
          request->at[v] > 0 ? crossing(&curve, request->at[v], shift[part])
                             : 0;
    }
  }
}
