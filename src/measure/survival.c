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

/* A curve itself, or its limit at `shift` standard errors. That is Wilson's if
 * the variance has an `inflation`, and otherwise is on the log scale. */
typedef struct {
  const Curve *curve;
  double shift, inflation;
} Limit;

/* Has the limit fallen by `p`, where the curve is at `survival` and its log has
 * the variance `greenwood`? Wilson's limits are the levels that a score test
 * just rejects, on as many trials as would give that variance. */
static int has_fallen(Limit limit, double survival, double greenwood,
                      double p) {
  const double shift = limit.shift;
  if (limit.inflation == 0) {
    return 1 - survival * (shift != 0 ? exp(shift * sqrt(greenwood)) : 1) >= p;
  }
  const double spread = survival * greenwood, gap = survival - (1 - p);
  const double trials =
      spread > 0 && survival < 1 ? (1 - survival) / spread : limit.curve->n_eff;
  return gap * fabs(gap) * trials <=
         -shift * fabs(shift) * limit.inflation * greater(p * (1 - p), 0);
}

/* The first step from `low`, and before `end`, at which the limit has fallen by
 * `p`. An upper limit can rise again, so it is searched with the least error
 * that is still to come, until that settles. Wilson's limits of an irregular
 * curve can turn at any step, so each is tried. */
static int64_t first_fallen(Limit limit, int64_t low, int64_t end, double p) {
  const int each = limit.inflation > 0 && limit.curve->irregular;
  const int settles = limit.shift > 0 && !each;
  for (int64_t from = -1; from < low && low < end && (from < 0 || settles);) {
    from = low;
    const double least = step_at(limit.curve, from).greenwood[0];
    for (int64_t high = end; low < high;) {
      const int64_t middle = each ? low : (low + high) / 2;
      const Step step = step_at(limit.curve, middle);
      if (has_fallen(limit, step.survival, settles ? least : step.greenwood[0],
                     p)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }
  return low;
}

/* When the limit first falls by `p`. Where it rests exactly there, the middle
 * of that stretch. Wilson's lower limit may start below, and the log scale has
 * no limits once the curve is zero. */
static double crossing(Limit limit, double p) {
  const Curve *const curve = limit.curve;
  if (has_fallen(limit, 1, 0, p)) {
    return 0;
  }
  const int64_t end =
      curve->steps - (limit.shift != 0 && limit.inflation == 0 &&
                      step_at(curve, curve->steps - 1).survival == 0);
  const int64_t reached = first_fallen(limit, 0, end, p - FLAT);
  const int64_t passed = first_fallen(limit, reached, end, p + FLAT);
  if (reached == end) {
    return NOT_AVAILABLE;
  }
  return (step_at(curve, reached).time +
          (passed < end ? step_at(curve, passed).time : curve->last_time)) /
         2;
}

/* The first `count` quantiles, then for errors their lower and upper limits. */
static void read_crossings(const Request *request, const Curve *curve,
                           int64_t count, double inflation, double *out) {
  const Limit limit[3] = {{curve, 0, 0},
                          {curve, -request->critical, inflation},
                          {curve, request->critical, inflation}};
  for (int part = 0; part <= 2 * request->errors; part++) {
    for (int64_t v = 0; v < count; v++) {
      out[part * count + v] = crossing(limit[part], curve->at[v]);
    }
  }
}

static void read_quantile(const Request *request, const Curve *curve,
                          double *out) {
  read_crossings(request, curve, request->values, 0, out);
}

/* The last of `at` is the variance that the query adds to the neighbours' own,
 * which is 1 / n_eff. */
static void read_wilson(const Request *request, const Curve *curve,
                        double *out) {
  const int64_t count = request->values - 1;
  if (count > 0) {
    read_crossings(request, curve, count, 1 + curve->n_eff * curve->at[count],
                   out);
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
CURVE_STATISTIC(wilson_quantile, read_wilson)
