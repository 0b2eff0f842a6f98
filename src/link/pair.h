/* One pair of queries at a time, from the pairs between their windows.
 *
 * A sparse network costs the links between the windows and a matrix their
 * product. Each thread needs its own PairWork. */
#ifndef LINKSMOOTH_PAIR_H
#define LINKSMOOTH_PAIR_H

#include "totals.h"
#include "variance.h"

typedef struct {
  const Model *model;
  const Plan *plan;
  View view[2];
  Cells cell;
  double *basis; /* p x BATCH */
  double *packet;
  int on_base;
} PairWork;

/* One PairWork for each of the host's threads. */
PairWork *pair_work_make(Host *host, const Model *model, const Plan *plan);

/* Sums each term over the pairs between the two views into `work->cell`: over
 * every pair, or over the links on top of the full base. */
void pair_sum_terms(PairWork *work, int every);

/* Fills `out` for rows row[FROM] and row[TO], and says whether the window was
 * empty. With `every`, no sum is found by subtraction. */
int pair_predict(PairWork *work, const NodeTotals *totals,
                 const Queries queries[2], const int64_t row[2], int every,
                 double *out);

#endif
