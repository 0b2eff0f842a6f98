/* A statistic takes a neighbourhood and writes one row of results.
 *
 * It runs on any thread, so it may write only to `out` and to the
 * neighbourhood's scratch, and it is never given an empty neighbourhood. To add
 * one, write it in a file of its own and list it in statistic.c. */
#ifndef LINKSMOOTH_STATISTIC_H
#define LINKSMOOTH_STATISTIC_H

#include "neighbourhood.h"

/* The local plane, on the first `columns` columns of the points; or, if
 * `carried`, on the last, which are numbers that take no part in distances.
 * Each slope is penalised by (ridge * trace(S) + own_ridge * S_kk) / n_eff,
 * where S is the neighbours' covariance. */
typedef struct {
  int columns, carried;
  double ridge, own_ridge;
} PlaneSettings;

typedef struct {
  int degree, errors;
  int responses;
  PlaneSettings plane;
  const double *low, *high; /* each response's range */
  int64_t k;

  /* Where to evaluate: the same for all queries, or `values` for each. */
  const double *at;
  int64_t values, at_stride;
  double critical; /* standard errors to either side of a survival curve */

  /* Where "entries" writes each query's rows and weights. */
  const double *offset;
  int32_t *entry_row;
  double *entry_weight;
} Request;

static inline const double *request_at(const Request *request,
                                       const Neighbourhood *rows) {
  return request->at + rows->query_row * request->at_stride;
}

/* A statistic may lower `rows->n_eff` to allow for estimated slopes. */
typedef void Compute(const Request *request, Neighbourhood *rows, double *out);

enum {
  COMPACT = 1,     /* takes compact neighbourhoods */
  USES_QUERY = 2,  /* depends on more than the rows and weights */
  TWO_COLUMNS = 4, /* needs two responses */
};

typedef struct {
  const char *name;
  Compute *compute;
  int64_t (*width)(const Request *request);
  int traits;
} Statistic;

/* NULL for an unknown name. */
const Statistic *find_statistic(const char *name);

/* Scratch arrays that a statistic may use; the plane's come after them. */
enum { SCRATCH_ARRAYS = 10 };

Compute local_mean, local_moments, local_cdf, local_quantile, local_linear,
    local_slopes, local_survival, local_cumhaz, local_rmst,
    local_survival_quantile, local_tau, local_rho, local_copula,
    list_neighbours, count_entries, list_entries;

#endif
