/* What is read off a survival curve. Results are the values at `at`, and then
 * their errors. */
#include <math.h>

#include "curve.h"

/* How near the curve must come to a level for a quantile to count as flat. */
static const double FLAT = 1.4901161193847656e-8;

static void read_survival(const Request *request, const Curve *curve,
                          double *out) {
  for (int64_t v = 0; v < request->values; v++) {
    const Step step = step_until(curve, request->at[v]);
    out[v] = step.survival;
    if (request->errors) {
      out[request->values + v] =
          out[v] > 0 ? out[v] * sqrt(step.greenwood[0]) : NOT_AVAILABLE;
    }
  }
}

static void read_cumhaz(const Request *request, const Curve *curve,
                        double *out) {
  for (int64_t v = 0; v < request->values; v++) {
    const Step step = step_until(curve, request->at[v]);
    out[v] = step.hazard;
    if (request->errors) {
      out[request->values + v] = sqrt(step.hazard_variance);
    }
  }
}

/* The area A under the curve from 0. Its variance is the sum over steps of
 * (A - area before the step)^2 times Greenwood's increment. */
static void read_rmst(const Request *request, const Curve *curve, double *out) {
  for (int64_t v = 0; v < request->values; v++) {
    const Step step = step_until(curve, request->at[v]);
    out[v] = area_until(&step, request->at[v]);
    if (request->errors) {
      out[request->values + v] = sqrt(step_variance(&step, out[v]));
    }
  }
}

void local_incidence(const Request *request, Neighbourhood *rows, double *out) {
  const Curve curve = curve_make(request, rows, 1);
  for (int64_t v = 0; v < request->values; v++) {
    const Step step = step_until(&curve, request->at[v]);
    out[v] = lesser(step.area, 1);
    if (request->errors) {
      out[request->values + v] = sqrt(step_variance(&step, step.area));
    }
  }
}

/* The first step before `end` at which the curve, moved `shift` standard errors
 * on the log scale, has fallen by `p`. An upper limit can rise again, so it is
 * searched with the least error that is still to come, until that settles. */
static int64_t first_fallen(const Curve *curve, int64_t end, double p,
                            double shift) {
  int64_t low = 0;
  for (int64_t from = -1; from < low && low < end && (from < 0 || shift > 0);) {
    from = low;
    const double least = step_at(curve, from).greenwood[0];
    for (int64_t high = end; low < high;) {
      const int64_t middle = (low + high) / 2;
      const Step step = step_at(curve, middle);
      const double error = sqrt(shift > 0 ? least : step.greenwood[0]);
      if (1 - step.survival * (shift != 0 ? exp(shift * error) : 1) >= p) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }
  return low;
}

/* When that curve first falls by `p`. Where it rests exactly there, the middle
 * of that stretch. A curve has no limits once it is zero. */
static double crossing(const Curve *curve, double p, double shift) {
  const int64_t end =
      curve->steps -
      (shift != 0 && step_at(curve, curve->steps - 1).survival == 0);
  const int64_t reached = first_fallen(curve, end, p - FLAT, shift);
  const int64_t passed = first_fallen(curve, end, p + FLAT, shift);
  if (reached == end) {
    return NOT_AVAILABLE;
  }
  return (step_at(curve, reached).time +
          (passed < end ? step_at(curve, passed).time : curve->last_time)) /
         2;
}

/* The quantiles, then for errors their lower and upper limits. */
static void read_quantile(const Request *request, const Curve *curve,
                          double *out) {
  const double shift[3] = {0, -request->critical, request->critical};
  for (int part = 0; part <= 2 * request->errors; part++) {
    for (int64_t v = 0; v < request->values; v++) {
      out[part * request->values + v] =
          request->at[v] > 0 ? crossing(curve, request->at[v], shift[part]) : 0;
    }
  }
}

/* Defines local_NAME() and NAME_without() from a function that reads a curve.
 */
#define CURVE_STATISTIC(name, read)                                            \
  void local_##name(const Request *request, Neighbourhood *rows,               \
                    double *out) {                                             \
    const Curve curve = curve_make(request, rows, 0);                          \
    read(request, &curve, out);                                                \
  }                                                                            \
  void name##_without(const Request *request, Neighbourhood *twins,            \
                      double *const *result) {                                 \
    read_without(request, twins, result, read);                                \
  }

CURVE_STATISTIC(survival, read_survival)
CURVE_STATISTIC(cumhaz, read_cumhaz)
CURVE_STATISTIC(rmst, read_rmst)
CURVE_STATISTIC(survival_quantile, read_quantile)
