/* Weighted least squares on a neighbourhood (Portier, section 3.4).
 *
 * The regressors z are each numeric coordinate less the query's and, for a
 * category, whether it differs from the query's. They are centred on the
 * neighbours' mean before the covariance S is inverted, so a singular S never
 * pulls the level toward zero. Its inverse is then Moore and Penrose's. */
#ifndef LINKSMOOTH_PLANE_H
#define LINKSMOOTH_PLANE_H

#include "statistic.h"

typedef struct {
  const Neighbourhood *rows;
  int q, rank;
  double *z;          /* q arrays, centred */
  double *inverse;    /* q x q */
  double *spare;      /* q x q */
  double *query;      /* z at the query */
  double *identified; /* 1 or 0 for each slope */
  double *slope, *moment;
  double *share; /* each column's part of the trace of S */
  double ridge;  /* what the penalty on that trace adds to the diagonal */
  double *work;  /* two arrays */
} Plane;

static inline int64_t plane_scratch(int64_t q, int64_t capacity) {
  return (q + 2) * capacity + 2 * q * q + 6 * q;
}

Plane plane_make(const Neighbourhood *rows, const PlaneSettings *settings);

/* The request's plane, or at degree 0 one with no columns. */
Plane plane_of_degree(const Request *request, const Neighbourhood *rows);

/* Fills `z` with how far the neighbours are from the query along one column,
 * in the units of the distance. locate_rows() must come first. */
void locate_rows(const Neighbourhood *rows);
void gather_differences(const Neighbourhood *rows, int column, int is_number,
                        double *z);

/* Fits the slopes to `y`, leaves the residuals there, and returns the level at
 * the query. With no columns this only centres `y`. */
double plane_fit(const Plane *plane, double *y);

/* Fills `factor` with u'S^-1 z_i, for a vector u of q values, and leaves S^-1 u
 * in `spare`. */
void plane_project(const Plane *plane, const double *u, double *factor);

/* Fills `factor` with what multiplies each row's weight in the level. */
void plane_level_factors(const Plane *plane, double *factor);

/* Turns residuals into those of fits without each row. `reach` is filled once,
 * by plane_reach(), with each row's leverage over its weight. */
void plane_reach(const Plane *plane, double *reach);
void leave_each_out(const Plane *plane, const double *reach, double most,
                    double *residual);

/* The sum of the squared weights that the level gives to the rows. */
double plane_level_variance(const Plane *plane);

/* The residual variance on n_eff - 1 - rank degrees of freedom, or NaN. */
double plane_noise(const Plane *plane, const double *residual);

#endif
