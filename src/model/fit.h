/* The one penalised regression:
 *
 *   link(mean) = offset + X beta + Z u
 *
 * The columns of X come in blocks, and block b has the prior N(0, tau_b I). Z
 * picks each row's effects u from some sets: see effects.h. The fit is the mode
 * of beta and u, at variances that maximise the restricted likelihood of the
 * working linear model times their own priors.
 *
 * The exact Hessian couples every two effects that share a row. We write
 * X = R + Z P, where R is what fixed effects would leave. With the effects
 * integrated out, the information on beta is then
 *
 *   R'WR + P'MP
 *
 * which is a part within levels and a regression between them. That takes Z'WZ
 * as diagonal. But for Cox's model it is exact for one set and for fixed sets,
 * and otherwise neglects only which levels meet in a row. Quasi-Newton steps
 * make the mode exact in any case.
 *
 * X is never stored. Its first columns are the `design` at the rows. The rest
 * are functions of one level, so their P is known and their R is zero.
 * Matrices are held by rows. Nothing here is thread-safe. */
#ifndef LINKSMOOTH_FIT_H
#define LINKSMOOTH_FIT_H

#include "effects.h"
#include "matrix.h"
#include "passes.h"

/* The columns that are functions of a run of effects, such as the senders'. The
 * sides follow one another through all the effects. The `design` has a row for
 * each effect, and its places in X are `column`, counted from 1. The first is a
 * constant of that side alone. */
typedef struct {
  Rows rows;
  Design design;
  const int32_t *column;
} Side;

/* Each round takes some `updates` of the variances, and then Newton `steps`
 * until the next is below `precision`. Rounds stop when one moves the estimates
 * by less than `tolerance`. Both are mean squares, in standard errors. R'WR is
 * found again once the log weights have moved by `drift`. */
typedef struct {
  int64_t rounds, updates, steps;
  double tolerance, precision, drift;
} Control;

typedef struct {
  Rows rows;
  Design design;
  Outcomes outcomes;
  const double *offset;
  int64_t width, sides;
  const Side *side;

  /* Each column's block, counted from 1. The log variances of the blocks that
   * are `learnt` are normal, with a `centre` and the precision `pooling`. A
   * set's variance has a prior worth `prior_levels` levels that are all noise,
   * and its effects are Student's with `tails` degrees of freedom, but
   * with no stretch above `most_stretch`. */
  int64_t blocks;
  const int32_t *block, *learnt;
  const double *centre, *pooling;
  double prior_levels, tails, most_stretch;

  /* The dispersion is estimated from so many `observed` rows, unless the
   * outcomes are `certain` to have the family's own variance. Rows of one
   * `series`, counted from 1 up to `serieses`, may be dependent. */
  double observed, least_dispersion;
  int certain;
  const int32_t *series;
  int64_t serieses;

  Control control;
} Model;

typedef struct {
  const Model *model;
  int64_t stride, inner; /* the padded widths of X and of the design */

  /* The estimates. `value` is beta, padded, and then u. */
  double *value, *variance;
  Set set[MOST_INDEXES];
  int sets;
  /* `dispersion` is one row's `noise`, times the `dependence` within series. */
  double dispersion, noise, dependence, used;
  double drift; /* of the log weights, since R'WR was found */
  int converged;

  /* At `value` and dispersion 1. `slope` is laid out as `value` is. */
  double loss, *slope, *risk, *by_series;
  Score score;

  /* The split, at dispersion 1: P, R'WR, and the sums of residual R for each
   * effect. `excess` is how much more a block's sums vary than R'WR says. */
  double *shares, *within, *scores, *excess;

  /* The curvature: D, each column's prior precision, and the upper triangular
   * root of beta's covariance. */
  double *information, *precision, *root, *work;
} Fit;

/* Allocates a fit whose `value`, `variance` and sets the caller then fills. */
Fit fit_make(Host *host, const Model *model);

/* From a `cold` start, the first round leaves the variances as they are. */
void fit_model(Host *host, Fit *fit, int cold);

/* Finds the dispersion, the split and the curvature at the estimates. */
void examine_fit(Host *host, Fit *fit);

/* Gives each set the normal prior with its spread, and finds the curvature.
 * Errors come from that, since a level that is far out still moves the mean. */
void assume_normal(Host *host, Fit *fit);

/* fit.c: what the sides' columns add to each effect; and the loss and the score
 * at `value`. */
void side_effects(const Fit *fit, double *effect);
void evaluate(Host *host, Fit *fit);

/* split.c: refines P and finds R'WR; and finds the scores. */
void split_design(Host *host, Fit *fit);
void score_levels(Host *host, Fit *fit);

/* curvature.c. add_between() adds P' weight P to an upper triangle, and
 * add_within() R'WR over the dispersion. */
typedef Couple (*LevelWeight)(Level level);
void add_between(Host *host, const Fit *fit, LevelWeight weight, double *sum);
void add_within(const Fit *fit, double *sum);
void find_curvature(Host *host, Fit *fit);
void find_covariance(Host *host, const Fit *fit, double *covariance);
/* The sides' constants each see every row, so their sum seems less certain than
 * it is. This is what each of their covariances must lose. */
double counted_twice(const Fit *fit);
/* A column's degrees of freedom. */
double column_freedom(const Fit *fit, int64_t column);

/* newton.c. penalised_slope() returns the penalised loss. newton_step() returns
 * the part of its squared length, in standard errors, that is beta's. descend()
 * returns its first step's mean square in standard errors. */
double penalised_slope(const Fit *fit, double *slope);
double newton_step(Host *host, const Fit *fit, const double *slope,
                   double *step);
double descend(Host *host, Fit *fit);

/* variances.c. The first needs the curvature, and finds `used` too. */
void update_variances(Host *host, Fit *fit);
void update_dispersion(Host *host, Fit *fit);

/* held-out.c: adds to each row's `eta` the change when its levels are left out.
 */
void add_held_out(Host *host, const Fit *fit, const double *covariance,
                  double *eta);

/* Writes the sides' columns for all their effects, `stride` apart. */
void fill_sides(Host *host, const Side *side, int64_t sides, int64_t stride,
                double *x);

/* A level's row of a matrix over effects, for its first or second `twin`. */
static inline int64_t twin_row(const Set *set, int twin, int64_t level) {
  return set->first + twin * set->levels + level;
}

#endif
