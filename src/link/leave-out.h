/* Predicting a pair of training nodes (i, j) as if neither had been seen.
 *
 * Each query's window already lacks its own node. In a one-mode network node j
 * must also leave a, and node i must leave b. For a term a'Mb that makes
 *
 *   a'Mb - a_j (M b)_j - b_i (a'M)_i + a_j b_i M_ji
 *
 * in which (M b)_j depends on j alone and (a'M)_i on i alone. totals.h takes
 * the two nodes out of the overall mean and the prior. */
#ifndef LINKSMOOTH_LEAVE_OUT_H
#define LINKSMOOTH_LEAVE_OUT_H

#include "view.h"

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
