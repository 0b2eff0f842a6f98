/* Kaplan-Meier and Nelson-Aalen estimates on a neighbourhood. The responses are
 * time and status, and a row counts as weight * n_eff subjects.
 *
 * Leaving out a row whose time is t takes one subject from each risk set before
 * t, changes the step at t, and leaves the later steps' factors and increments
 * as they were. Each such curve is therefore spliced from two shared tables. */
#ifndef LINKSMOOTH_CURVE_H
#define LINKSMOOTH_CURVE_H

#include "statistic.h"

/* The state just after a time with an event. greenwood[j] sums Greenwood's
 * increments times area^j. */
typedef struct {
  double time, survival, area, greenwood[3], hazard, hazard_variance;
} Step;

static inline double area_until(const Step *last, double time) {
  return last->area + last->survival * (time - last->time);
}

/* Three scratch arrays hold the risk sets, and this many each table. */
enum { STEP_ARRAYS = sizeof(Step) / sizeof(double) };

/* The first `heads` steps are the `head`'s. A spliced curve reaches `joint` at
 * the omitted row's time, which is a step if it `falls` there. It then goes on
 * as the `tail` does from tail[-1]. A table's step -1 is the start. */
typedef struct {
  int64_t steps, heads, falls;
  const Step *head, *tail;
  Step joint;
  double last_time;
} Curve;

Curve curve_make(const Neighbourhood *rows);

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
