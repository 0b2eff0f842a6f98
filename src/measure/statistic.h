/* A statistic takes a neighbourhood and writes one row of results.
 *
 * It runs on any thread, so it may write only to `out` and to the
 * neighbourhood's scratch. To add one, write it in a file of its own and list
 * it in statistic.c. */
#ifndef LINKSMOOTH_STATISTIC_H
#define LINKSMOOTH_STATISTIC_H

#include <string.h>

#include "neighbourhood.h"

/* The local plane, on some `column`s of the points, counted from 1. A category
 * enters by whether it differs from the query's. The last `carried` columns of
 * the points are numbers that take no part in distances. Each slope is
 * penalised by (ridge * trace(S) + own_ridge * S_kk) / n_eff, where S is the
 * neighbours' covariance. */
typedef struct {
  int columns, carried;
  const int32_t *column;
  double ridge, own_ridge;
} PlaneSettings;

/* Values that many rows share, in order. A plane moves no response off one.
 * `floor` and `ceiling` bound where it moves the responses below the first
 * mass, between each two, and above the last. If there are `fences`, the plane
 * is robust, and sees no response beyond them. If the masses are set `apart`,
 * it is fitted to the other rows alone. */
typedef struct {
  int64_t count;
  int apart;
  const double *value, *floor, *ceiling, *fences;
} Masses;

typedef struct {
  int degree, errors;
  int responses, coordinates;
  PlaneSettings plane;
  const double *low, *high; /* each response's range */
  Masses masses;
  int64_t k;
  int robust; /* are a plane's errors to allow for uneven noise? */
  int cause;  /* the status whose hazard and incidence are wanted; 0 for any */
  int grid;   /* if not 0, all times are whole numbers from 0 to this */

  /* Where to evaluate: the same for all queries, or `values` for each. */
  const double *at;
  int64_t values, at_stride;
  double critical; /* standard errors to either side of a survival curve */

  /* For "blended_quantile": the kernel weight that is spread over all the rows,
   * and its part that each takes away if left out; then their responses in
   * order, and the running sums of their weights. */
  double prior, lambda;
  const double *overall, *running;

  /* Where "entries" writes each query's rows and weights. */
  const double *offset;
  int32_t *entry_row;
  double *entry_weight;
} Request;

static inline const double *request_at(const Request *request,
                                       const Neighbourhood *rows) {
  return request->at + rows->query_row * request->at_stride;
}

/* Two queries can share an answer only if they ask at the same values. */
static inline int same_at(const Request *request, int64_t one, int64_t other) {
  const int64_t stride = request->at_stride;
  return stride == 0 ||
         memcmp(request->at + one * stride, request->at + other * stride,
                (size_t)stride * sizeof(double)) == 0;
}

/* A statistic may lower `rows->n_eff` to allow for estimated slopes. */
typedef void Compute(const Request *request, Neighbourhood *rows, double *out);

/* Optional: given all the rows at one point, equally weighted, leaves each out
 * in turn for less than it would cost to start again. The statistic of the
 * others goes to the row's `result`, unless that is NULL. */
typedef void Without(const Request *request, Neighbourhood *twins,
                     double *const *result);

enum {
  COMPACT = 1,       /* takes compact neighbourhoods */
  USES_QUERY = 2,    /* depends on more than the rows and weights */
  TWO_COLUMNS = 4,   /* needs two responses, or more */
  PLAIN_WITHOUT = 8, /* its `without` knows neither errors nor degree 1 */
  TAKES_EMPTY = 16,  /* has an answer where there are no rows */
};

typedef struct {
  const char *name;
  Compute *compute;
  Without *without;
  int64_t (*width)(const Request *request);
  int traits;
} Statistic;

/* NULL for an unknown name. */
const Statistic *find_statistic(const char *name);

/* Scratch arrays that a statistic may use; the plane's come after them. */
enum { SCRATCH_ARRAYS = 19 };

enum { LONGEST_GRID = 63 };

/* Sums of weights carry rounding errors: 7 x 0.01 must reach 0.07. */
#define ROUNDING 1e-11

Compute local_mean, mean_gradient, squared_cdf, local_incidence, local_moments,
    local_cdf, local_quantile, blended_quantile, local_linear, local_slopes,
    local_survival, local_cumhaz, local_rmst, local_survival_quantile,
    local_wilson_quantile, local_tau, local_rho, local_copula, list_neighbours,
    count_entries, list_entries;
Without cdf_without, quantile_without, survival_without, cumhaz_without,
    rmst_without, survival_quantile_without, wilson_quantile_without,
    tau_without, rho_without, copula_without, count_without;

#endif
