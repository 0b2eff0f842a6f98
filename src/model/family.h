/* The families of outcome. Each has its canonical link, so a row's score is its
 * residual and its working weight is its variance.
 *
 * Cox's model is Poisson's, with the log of each row's cumulative baseline
 * hazard added to its predictor. That hazard is Breslow's, found anew for each
 * predictor, which makes the loss the partial likelihood. */
#ifndef LINKSMOOTH_FAMILY_H
#define LINKSMOOTH_FAMILY_H

#include "loops.h"

typedef struct Family Family;

/* For Cox's model `y` marks the events. The distinct times of events are
 * numbered from 1 to `times`, and a row is at risk from its `entry` up to but
 * not including its `exit`. Strata are separate runs of those numbers. */
typedef struct {
  const Family *family;
  const double *y, *weight;
  int64_t listed; /* a later row is a sample, and stands for `weight` rows */
  int64_t times;
  const int32_t *entry, *exit;
} Outcomes;

struct Family {
  Link link;
  /* The most that the log of a working weight changes with the predictor. */
  double steepness;
  /* NULL but for Cox's. Adds the baseline to `count` predictors, and returns
   * what that takes off the loss. Gives each row its weighted relative `risk`.
   */
  double (*add_baseline)(Host *host, const Outcomes *outcomes, int64_t count,
                         double *eta, double *risk);
};

enum { FAMILIES = 4 };
extern const Family families[FAMILIES]; /* Gaussian, binomial, Poisson, Cox */

/* `sums` has a row of `width` numbers for each time and one more, to which each
 * row's values were added at its entry and from which they were taken at its
 * exit. This turns them into sums over the rows at risk. */
void sum_risk_sets(double *sums, int64_t times, int64_t width);

/* Returns the weight of the events at each time, and finds the `total` risk
 * then. Both have room for one more. */
double *count_events(Host *host, const Outcomes *outcomes, int64_t count,
                     const double *risk, double **total);

#endif
