/* What each node adds to the whole network's totals, so that the overall mean
 * and the prior can do without the two nodes of a pair. */
#ifndef LINKSMOOTH_TOTALS_H
#define LINKSMOOTH_TOTALS_H

#include "model.h"

/* For each position at one end, the observed pairs that the node there is part
 * of, and their outcomes' sum. */
typedef struct {
  double *pairs, *sum;
} NodeTotals;

/* The totals of both ends. */
const NodeTotals *node_totals(Host *host, const Network *network);

/* Sets the prior and mean of cells that pair `rows` nodes with some others, all
 * given by position, and their rows of M_ji for each Source. */
void leave_out_priors(const Model *model, const Plan *plan,
                      const NodeTotals *totals, const int32_t *const self[2],
                      int64_t rows, const Cells *cells);

#endif
