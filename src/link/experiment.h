/* One query's estimate at several bandwidths, on many simulated networks.
 *
 * Nodes beyond the widest window count only through the overall mean, so the
 * smoother is given the others and that mean. Networks are shared out among the
 * threads, and each has a seed of its own. */
#ifndef LINKSMOOTH_EXPERIMENT_H
#define LINKSMOOTH_EXPERIMENT_H

#include "model.h"

typedef struct {
  int64_t n, replicates, bandwidths;
  int d;
  const double *x;     /* n x d for each replicate */
  const double *query; /* d coordinates for each end */
  const double *h;
  Shape shape;
  double lambda;                 /* beside kernels of height h^-d */
  int means;                     /* smooth the outcomes' means as well? */
  const double *seed;            /* for draw_links() */
  const double *drawn[2], *sums; /* or one network's outcomes and means */
} Experiment;

/* `out` is 2 x bandwidths x replicates: estimates, and conditional means. */
void run_experiment(Host *host, const Experiment *experiment, double *out);

#endif
