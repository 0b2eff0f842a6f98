/* The passes over nodes and pairs that fitting a trend takes.
 *
 * The linear predictor of pair (i, j) is
 *
 *   offset + effect_i + effect_j + z_ij' coefficient
 *
 * with z a row of a Design. A matrix with a column for each effect is held by
 * columns. The rows are shared out in a way that depends only on their number,
 * so no sum depends on the threads. */
#ifndef LINKSMOOTH_PASSES_H
#define LINKSMOOTH_PASSES_H

#include "loops.h"

/* `offset` and `effect` may be NULL. */
typedef struct {
  Rows rows;
  Design design;
  const double *offset, *effect, *coefficient;
} Predictor;

void pass_predict(Host *host, const Predictor *predictor, double *eta);

/* The same with a predictor for each of some `folds`: effects are folds x
 * effects, and coefficients width x folds. A pair gets the sum of the
 * predictors of its two nodes' `fold`s, counted from 1, or one if they are the
 * same. */
void pass_folds(Host *host, const Predictor *predictor, int64_t folds,
                const int32_t *fold, double *eta);

typedef struct {
  Family family;
  const double *y, *weight;
  int64_t listed; /* a later pair is a sample, and stands for `weight` pairs */
} Outcomes;

/* Sums over all pairs, for which the listed and sampled ones stand: minus the
 * log likelihood, the squared scores, and their expectation at dispersion 1. */
enum { LOSS, SQUARES, EXPECTED_SQUARES, SCORE_TOTALS };

/* Those, and the slopes of the log likelihood. Each pair's weighted residual
 * and variance, and each effect's sum of the variances, are kept unless NULL.
 */
typedef struct {
  double *totals, *by_effect, *by_coefficient;
  double *residual, *variance, *information;
} Score;

void pass_score(Host *host, const Predictor *predictor,
                const Outcomes *outcomes, const Score *score);

/* sum = Z' weight. */
void pass_totals(Host *host, const Rows *rows, const Design *design,
                 const double *weight, double *sum);

/* cross = Z[1]' diag(weight) Z[0], where both may be the same Design. And
 * by_effect = the sum of weight z[0] over each effect's pairs. Either may be
 * NULL. */
void pass_moments(Host *host, const Rows *rows, const Design *const design[2],
                  const double *weight, double *cross, double *by_effect);

/* For each effect, the sum over its pairs of weight x[, the other effect]. */
void pass_partners(Host *host, const Rows *rows, const double *weight,
                   const double *x, int64_t width, double *sum);

/* The design as a matrix with a column for each row. */
void pass_columns(Host *host, const Rows *rows, const Design *design,
                  double *x);

/* A square root of the coefficients' covariance, applied to each effect's
 * covariates and to each column of the pairs: `rank` numbers for each. */
typedef struct {
  int64_t rank;
  const double *of_effects, *of_columns;
} Root;

/* The variance of each pair's linear predictor. */
void pass_squares(Host *host, const Rows *rows, const Design *design,
                  const Root *root, double *squares);

#endif
