/* Predicting a pair of training nodes (i, j) as if neither had been seen.
 *
 * Each query's window already lacks its own node. In a one-mode network node j
 * must also leave a, and node i must leave b. For a term a'Mb that makes
 *
 *   a'Mb - a_j (M b)_j - b_i (a'M)_i + a_j b_i M_ji
 *
 * in which (M b)_j depends on j alone and (a'M)_i on i alone. The overall mean
 * and the count of pairs lose the two nodes as well. */
#ifndef LINKSMOOTH_LEAVE_OUT_H
#define LINKSMOOTH_LEAVE_OUT_H

#include "variance.h"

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

/* (a'M)_i or (M b)_j for each query at one end: queries x terms, by rows. */
const double *own_sums(Host *host, const Model *model, const Plan *plan,
                       const Queries *queries, End end);

/* Applies the formula above to a block, whose rows from `plan->left_out` hold
 * M_ji for each Source, with a_j = b_i in the place of SAME_NODE.
 * own[end][lane] are a query's own sums. */
void leave_out_sums(const Plan *plan, const double *own[2][STRIP],
                    const Cells *cells);

/* Copies two queries' views, less the nodes at positions `self`. */
void leave_out_views(const Network *network, const View *const view[2],
                     const int64_t self[2], View copy[2]);

#endif
