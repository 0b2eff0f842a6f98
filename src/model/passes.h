/* Passes over the rows of a design. The linear predictor of a row is
 *
 *   offset + the sum of its effects + z' coefficient
 *
 * with z its row of a Design. The rows are shared out in a way that depends
 * only on their number, so no sum depends on the threads. */
#ifndef LINKSMOOTH_PASSES_H
#define LINKSMOOTH_PASSES_H

#include "family.h"

/* A run of rows, where they fall on each term, and the scratch `room` and the
 * `sum`s of the part that has it. Both start at zero. */
typedef struct {
  int64_t first, count;
  const Place *place;
  double *room, *sum;
} Run;

/* `design` may be NULL. `work` is roughly the nanoseconds that a row takes. */
typedef struct {
  const Rows *rows;
  const Design *design;
  void (*take)(const void *job, const Run *run);
  const void *job;
  int64_t room, sums;
  double work;
} Pass;

/* Gives every run to `take`, and adds the parts' sums to `sum`. */
void run_pass(Host *host, const Pass *pass, double *sum);

/* `offset` and `effect` may be NULL. */
typedef struct {
  const Rows *rows;
  const Design *design;
  const double *offset, *effect, *coefficient;
} Predictor;

void pass_predict(Host *host, const Predictor *predictor, double *eta);

/* Each row's weighted residual and variance, the sums of those for each effect,
 * and the slope of the log likelihood in each coefficient. */
typedef struct {
  double *residual, *variance, *by_effect, *information, *by_coefficient;
} Score;

/* Returns minus the log likelihood at dispersion 1. */
double pass_score(Host *host, const Predictor *predictor,
                  const Outcomes *outcomes, const Score *score);

/* The constant to add to `eta` so that the residuals sum to zero. `level` is
 * the link of the mean outcome. */
double matching_shift(Host *host, int64_t count, const double *eta,
                      const Outcomes *outcomes, double level);

/* sum = Z' weight. */
void pass_totals(Host *host, const Rows *rows, const Design *design,
                 const double *weight, double *sum);

/* Adds to each effect's row of `sum`, for each of its rows, weight times the
 * other effects' rows of `x`. Both are effects x width. */
void pass_partners(Host *host, const Rows *rows, const double *weight,
                   const double *x, int64_t width, double *sum);

/* Writes the design's rows `stride` apart. Its columns go to the places
 * `column`, counted from 1, or if that is NULL to the first. */
void pass_columns(Host *host, const Rows *rows, const Design *design,
                  const int32_t *column, int64_t stride, double *x);

#endif
