/* The one loop over queries: find a neighbourhood, hand it to a statistic, and
 * forget it. Memory is the data, the result and a little for each thread. */
#ifndef LINKSMOOTH_ENGINE_H
#define LINKSMOOTH_ENGINE_H

#include "statistic.h"

typedef struct {
  Sample sample;
  const Kernel *kernel; /* for a kernel smoother; otherwise NULL */
  int sizes;
  const int32_t *k; /* decreasing: one search serves them all */
  int first_ties;
  double taper; /* at the k-th distance; see taper_rows() */

  const Statistic *statistic;
  Request request;
  Points queries;
  const int32_t *omitted; /* for each query a place, from 1; or NULL */
  int moved;              /* are queries away from the rows that they omit? */
} Job;

/* Matrices with a row for each query, and for each k in turn: */
typedef struct {
  int32_t *whole; /* the statistic's first `whole_columns`, as integers */
  int64_t whole_columns;
  double *value;       /* its other columns; NaN for an empty neighbourhood */
  double *n_eff;       /* one column */
  double *kernel_mass; /* one column, for a kernel smoother */
} Results;

void run_job(Host *host, const Job *job, const Results *results);

#endif
