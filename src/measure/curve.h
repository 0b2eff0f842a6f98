/* Kaplan-Meier and Nelson-Aalen estimates on a neighbourhood. A row counts as
 * weight * n_eff subjects.
 *
 * Leaving out a row whose time is t takes one subject from each risk set before
 * t, changes the step at t, and leaves the later steps' factors and increments
 * as they were. Each such curve is therefore spliced from two shared tables. */
#ifndef LINKSMOOTH_CURVE_H
#define LINKSMOOTH_CURVE_H

#include "risk.h"

/* The state just after a time with an event. The `hazard` is that of the cause
 * wanted. greenwood[j] sums Greenwood's increments times area^j, so that
 * step_variance() is that of the area. */
typedef struct {
  double time, survival, area, greenwood[3], hazard, hazard_variance;
} Step;

static inline double area_until(const Step *last, double time) {
  return last->area + last->survival * (time - last->time);
}

static inline double step_variance(const Step *step, double area) {
  const double *const sums = step->greenwood;
  return greater((area * sums[0] - 2 * sums[1]) * area + sums[2], 0);
}

/* The scratch arrays that each table takes, after those of the risk sets. */
enum { STEP_ARRAYS = sizeof(Step) / sizeof(double) };

/* The first `heads` steps are the `head`'s. A spliced curve reaches `joint` at
 * the omitted row's time, which is a step if it `falls` there. It then goes on
 * as the `tail` does from tail[-1]. A table's step -1 is the start. A curve is
 * `irregular` if it has late entries or sampling weights, and `at` is the
 * request's for its query. */
typedef struct {
  int64_t steps, heads, falls;
  const Step *head, *tail;
  Step joint;
  double last_time, n_eff;
  int irregular;
  const double *at;
} Curve;

/* With `incidence`, each step's `area` is the cumulative incidence of the cause
 * wanted. */
Curve curve_make(const Request *request, const Neighbourhood *rows,
                 int incidence);

/* Replaces Greenwood's variances in a `table` by the infinitesimal jackknife's,
 * which hold for sampling weights and for an incidence. */
void use_influences(const Risk *risk, int incidence, Step *table);

/* Step `number`, or for -1 the start; and the last step no later than `time`.
 */
Step step_at(const Curve *curve, int64_t number);
Step step_until(const Curve *curve, double time);

/* Hands `read` the curve of the twins without each omitted row. */
typedef void CurveReader(const Request *request, const Curve *curve,
                         double *out);
void read_without(const Request *request, Neighbourhood *twins,
                  double *const *result, CurveReader *read);

#endif
