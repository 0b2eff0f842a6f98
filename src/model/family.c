#include <float.h>
#include <math.h>

#include "family.h"

void sum_risk_sets(double *sums, int64_t times, int64_t width) {
  /* Late risk sets are small, so they are summed from the end: each is minus
   * the sum of all later changes. */
  for (int64_t c = 0; c < width; c++) {
    double later = 0;
    for (int64_t time = times; time >= 0; time--) {
      const double change = sums[time * width + c];
      sums[time * width + c] = -later;
      later += change;
    }
  }
}

double *count_events(Host *host, const Outcomes *outcomes, int64_t count,
                     const double *risk, double **total) {
  double *const events = ALLOCATE(host, outcomes->times + 1, double);
  double *const sums = *total = ALLOCATE(host, outcomes->times + 1, double);
  for (int64_t i = 0; i < count; i++) {
    const int64_t entry = outcomes->entry[i] - 1, exit = outcomes->exit[i] - 1;
    sums[entry] += risk[i];
    sums[exit] -= risk[i];
    if (exit > entry) {
      events[exit - 1] += outcomes->weight[i] * outcomes->y[i];
    }
  }
  sum_risk_sets(sums, outcomes->times, 1);
  return events;
}

static double add_hazard(Host *host, const Outcomes *outcomes, int64_t count,
                         double *eta, double *risk) {
  const Block *const mark = host->blocks;
  for (int64_t i = 0; i < count; i++) {
    risk[i] = outcomes->weight[i] * exp(eta[i]);
  }
  double *total = NULL, loss = 0;
  const double *const events =
      count_events(host, outcomes, count, risk, &total);
  double *const hazard = ALLOCATE(host, outcomes->times + 1, double);
  for (int64_t time = 0; time < outcomes->times; time++) {
    const double at_risk = greater(total[time], DBL_MIN);
    hazard[time + 1] = hazard[time] + events[time] / at_risk;
    loss += events[time] * log(at_risk);
  }
  for (int64_t i = 0; i < count; i++) {
    const double own = log(hazard[outcomes->exit[i] - 1] -
                           hazard[outcomes->entry[i] - 1] + DBL_MIN);
    eta[i] += own;
    loss += outcomes->weight[i] * outcomes->y[i] * own;
  }
  host_release(host, mark);
  return loss;
}

const Family families[FAMILIES] = {{IDENTITY, 0, NULL},
                                   {LOGIT, 1, NULL},
                                   {LOG, 1, NULL},
                                   {LOG, 1, add_hazard}};
