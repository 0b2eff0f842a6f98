/* What each node adds to the whole network's totals, so that the overall mean
 * and the prior can do without the two nodes of a pair. */
#ifndef LINKSMOOTH_TOTALS_H
#define LINKSMOOTH_TOTALS_H

#include "model.h"

/* For each position at one end, the sums of w and of w y over the observed
 * pairs that the node there is part of. */
typedef struct {
  double *mass, *sum;
} NodeTotals;

/* Some pairs' outcomes, and their weights or NULL. */
typedef struct {
  double *y, *w;
} Outcomes;

/* The totals of both ends. */
const NodeTotals *node_totals(Host *host, const Network *network);

/* Sets the prior and mean of cells that pair `rows` nodes with some others, all
 * given by position, and their rows of M_ji for each Source of the plan. */
void leave_out_priors(const Model *model, const Plan *plan,
                      const NodeTotals *totals, const int32_t *const self[2],
                      int64_t rows, const Cells *cells);

#endif
