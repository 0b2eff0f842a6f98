/* The penalised regression, from R: see model/fit.h and R/model-fit.R. */
#include <float.h>
#include <string.h>

#include "model/errors.h"
#include "r-design.h"

enum { MOST_WIDTH = 100000, MOST_TURNS = 100000 };

/* The rows and all the columns, which is what a prediction needs. */
static Model read_layout(Host *host, SEXP arguments) {
  SEXP sides = field(arguments, "sides");
  require(TYPEOF(sides) == VECSXP && XLENGTH(sides) <= MOST_INDEXES, "sides");
  Side *const side = ALLOCATE(host, XLENGTH(sides), Side);
  Model model = {.rows = read_rows(arguments),
                 .width =
                     (int64_t)number_field(arguments, "width", 1, MOST_WIDTH),
                 .sides = XLENGTH(sides),
                 .side = side};
  model.design = read_design(host, arguments, &model.rows);
  int64_t effects = 0;
  for (int64_t k = 0; k < model.sides; k++) {
    SEXP list = VECTOR_ELT(sides, k);
    side[k].rows = read_rows(list);
    side[k].design = read_design(host, list, &side[k].rows);
    side[k].column =
        positions_field(list, "columns", side[k].design.width, model.width);
    require(side[k].column != NULL && side[k].design.width > 0, "sides");
    effects += side[k].rows.count;
  }
  require(effects == model.rows.effects && model.design.width <= model.width,
          "sides");
  return model;
}

static Model read_model(Host *host, SEXP arguments) {
  Model model = read_layout(host, arguments);
  const int64_t count = model.rows.count;
  const int64_t blocks = Rf_xlength(field(arguments, "variance"));
  model.outcomes = read_outcomes(arguments, count);
  model.offset = optional_reals(arguments, "offset", count);
  model.blocks = blocks;
  model.block = positions_field(arguments, "block", model.width, blocks);
  require(model.block != NULL, "block");
  model.learnt = integers_field(arguments, "learnt", blocks);
  model.centre = reals_field(arguments, "centre", blocks);
  model.pooling = reals_field(arguments, "pooling", blocks * blocks);
  model.observed = number_field(arguments, "observed", 0, DBL_MAX);
  model.least_dispersion = number_field(arguments, "least", 0, DBL_MAX);
  model.certain = flag_field(arguments, "certain");
  model.series = positions_field(arguments, "series", count, count);
  model.serieses = model.series != NULL ? count : 0;
  SEXP control = field(arguments, "control");
  model.prior_levels = number_field(control, "prior_levels", 0, DBL_MAX);
  model.tails = number_field(control, "tails", 1, INFINITY);
  model.most_stretch = number_field(control, "most_stretch", 1, INFINITY);
  model.control =
      (Control){(int64_t)number_field(control, "rounds", 0, MOST_TURNS),
                (int64_t)number_field(control, "updates", 0, MOST_TURNS),
                (int64_t)number_field(control, "steps", 0, MOST_TURNS),
                number_field(control, "tolerance", 0, DBL_MAX),
                number_field(control, "precision", 0, DBL_MAX),
                number_field(control, "drift", 0, DBL_MAX)};
  return model;
}

/* Each side is a set, unless the first two are `twins`. `spread` has a variance
 * for each side, which is Inf for fixed effects, and then the twins'
 * covariance. */
static void read_start(Host *host, SEXP arguments, Fit *fit) {
  double *const stretch = RESERVE(host, fit->model->rows.effects, double);
  simd->fill(stretch, 1, fit->model->rows.effects);
  const Model *const model = fit->model;
  const int twins = flag_field(arguments, "twins");
  const double *const spread =
      reals_field(arguments, "spread", model->sides + twins);
  require(!twins || (model->sides > 1 &&
                     model->side[0].rows.count == model->side[1].rows.count),
          "twins");
  for (int64_t k = 0, first = 0; k < model->sides; fit->sets++) {
    Set *const set = fit->set + fit->sets;
    *set = (Set){.first = first,
                 .levels = model->side[k].rows.count,
                 .stretch = stretch + first,
                 .twins = twins && k == 0,
                 .fixed = spread[k] == INFINITY};
    set->spread = (Couple){spread[k], spread[k + set->twins],
                           spread[model->sides - 1 + twins]};
    set_variance(set, set->spread);
    first += set->levels * (1 + set->twins);
    k += 1 + set->twins;
  }
  memcpy(fit->value, reals_field(arguments, "coefficients", model->width),
         (size_t)model->width * sizeof(double));
  simd->add_multiple(fit->value + fit->stride, 1,
                     reals_field(arguments, "effects", model->rows.effects),
                     model->rows.effects);
  simd->fill(fit->variance, 0, model->blocks);
  simd->add_multiple(fit->variance, 1,
                     reals_field(arguments, "variance", model->blocks),
                     model->blocks);
  fit->dispersion = number_field(arguments, "dispersion", 0, INFINITY);
  fit->used = number_field(arguments, "used", 0, DBL_MAX);
}

static void put_reals(SEXP list, int at, const double *x, int64_t count) {
  double *const values = new_reals(list, at, count);
  for (int64_t i = 0; i < count; i++) {
    values[i] = x[i];
  }
}

/* The first `width` numbers in each of some rows become a column. */
static void put_matrix(SEXP list, int at, const double *x, int64_t stride,
                       int64_t width, int64_t rows) {
  double *const values = new_matrix(list, at, REALSXP, width, rows);
  for (int64_t r = 0; r < rows && width > 0; r++) {
    memcpy(values + r * width, x + r * stride, (size_t)width * sizeof(double));
  }
}

enum {
  COEFFICIENTS,
  EFFECTS,
  VARIANCE,
  SPREAD,
  USED,
  CONVERGED,
  DISPERSION,
  NOISE,
  FREEDOM,
  EXCESS,
  COVARIANCE,
  WITHIN,
  OWN_NOISE,
  ETA,
  HELD_OUT,
  SHARES,
  SCORES,
  RESIDUAL,
  WEIGHT,
  INFORMATION,
  BY_EFFECT
};

static void put_estimates(SEXP result, const Fit *fit) {
  const Model *const model = fit->model;
  const int twins = fit->sets > 0 && fit->set[0].twins;
  put_reals(result, COEFFICIENTS, fit->value, model->width);
  put_reals(result, EFFECTS, fit->value + fit->stride, model->rows.effects);
  put_reals(result, VARIANCE, fit->variance, model->blocks);
  double *spread = new_reals(result, SPREAD, model->sides + twins);
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    *spread++ = set->spread.a;
    if (set->twins) {
      spread[model->sides - 1] = set->spread.ab;
      *spread++ = set->spread.b;
    }
  }
  SET_VECTOR_ELT(result, DISPERSION, Rf_ScalarReal(fit->dispersion));
  SET_VECTOR_ELT(result, USED, Rf_ScalarReal(fit->used));
  SET_VECTOR_ELT(result, CONVERGED, Rf_ScalarLogical(fit->converged));
}

/* The predictor with no effects, and for `held_out` with its levels left out.
 */
static void put_predictors(Host *host, SEXP result, const Fit *fit,
                           const double *covariance, int held_out) {
  const Model *const model = fit->model;
  const int64_t count = model->rows.count;
  double *const effect = RESERVE(host, model->rows.effects, double);
  double *const eta = new_reals(result, ETA, count);
  side_effects(fit, effect);
  pass_predict(host,
               &(Predictor){&model->rows, &model->design, model->offset, effect,
                            fit->value},
               eta);
  if (held_out) {
    put_reals(result, HELD_OUT, eta, count);
    add_held_out(host, fit, covariance, REAL(VECTOR_ELT(result, HELD_OUT)));
  }
}

static void put_errors(Host *host, SEXP result, Fit *fit, int held_out) {
  const Model *const model = fit->model;
  const int64_t stride = fit->stride, width = model->width;
  double *const matrix = RESERVE(host, stride * stride, double);
  examine_fit(host, fit);
  SET_VECTOR_ELT(result, DISPERSION, Rf_ScalarReal(fit->dispersion));
  SET_VECTOR_ELT(result, NOISE, Rf_ScalarReal(fit->noise));
  double *const freedom = new_reals(result, FREEDOM, width);
  for (int64_t c = 0; c < width; c++) {
    freedom[c] = column_freedom(fit, c);
  }
  put_reals(result, EXCESS, fit->excess, model->blocks);
  find_covariance(host, fit, matrix);
  put_predictors(host, result, fit, matrix, held_out);
  if (model->tails < INFINITY) {
    assume_normal(host, fit);
    find_covariance(host, fit, matrix);
  }
  for (int64_t k = 0; k < model->sides * model->sides; k++) {
    matrix[(model->side[k / model->sides].column[0] - 1) * stride +
           model->side[k % model->sides].column[0] - 1] -= counted_twice(fit);
  }
  put_matrix(result, COVARIANCE, matrix, stride, width, width);
  simd->fill(matrix, 0, stride * stride);
  add_within(fit, matrix);
  put_matrix(result, WITHIN, matrix, stride, model->design.width,
             model->design.width);
  add_between(host, fit, level_noise, matrix);
  symmetrise(matrix, stride);
  put_matrix(result, OWN_NOISE, matrix, stride, width, width);
}

/* For each effect: its entries of C and of M, on the diagonal and with its
 * twin, and G^-1 u. */
enum { LEVEL_FIELDS = 5 };

static void put_details(SEXP result, const Fit *fit) {
  const Model *const model = fit->model;
  const int64_t effects = model->rows.effects;
  put_matrix(result, SHARES, fit->shares, fit->stride, model->width, effects);
  put_matrix(result, SCORES, fit->scores, fit->inner, model->design.width,
             fit->sets > 0 && fit->set[0].twins ? fit->set[0].levels : effects);
  put_reals(result, RESIDUAL, fit->score.residual, model->rows.count);
  put_reals(result, WEIGHT, fit->score.variance, model->rows.count);
  put_reals(result, INFORMATION, fit->information, effects);
  double *const out =
      new_matrix(result, BY_EFFECT, REALSXP, effects, LEVEL_FIELDS);
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    for (int64_t level = 0; level < set->levels; level++) {
      const Level known = level_at(set, fit->information, level);
      const Couple c = level_posterior(known), m = level_weight(known);
      const Twins fields[LEVEL_FIELDS] = {
          {c.a, c.b},
          {c.ab, c.ab},
          {m.a, m.b},
          {m.ab, m.ab},
          level_pull(set, fit->value + fit->stride, level)};
      for (int64_t k = 0; k < LEVEL_FIELDS; k++) {
        put_twins(set, out + k * effects, level, fields[k]);
      }
    }
  }
}

/* What is returned grows with `wanted`: 0 for the estimates, 1 for their errors
 * too, and 2 for what tests need besides. */
SEXP model_fit(Host *host, SEXP arguments) {
  const char *names[] = {
      "coefficients", "effects",   "variance",   "spread",
      "used",         "converged", "dispersion", "noise",
      "freedom",      "excess",    "covariance", "within",
      "own_noise",    "eta",       "held_out",   "shares",
      "scores",       "residual",  "weight",     "information",
      "levels",       ""};
  const Model model = read_model(host, arguments);
  const double wanted = number_field(arguments, "wanted", 0, 2);
  Fit fit = fit_make(host, &model);
  read_start(host, arguments, &fit);
  fit_model(host, &fit, flag_field(arguments, "cold"));
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  put_estimates(result, &fit);
  if (wanted > 0) {
    put_errors(host, result, &fit, flag_field(arguments, "held_out"));
  }
  if (wanted > 1) {
    put_details(result, &fit);
  }
  UNPROTECT(1);
  return result;
}

/* The field `name`, a square matrix of some `size`, padded to `stride` rows. */
static double *padded_square(Host *host, SEXP arguments, const char *name,
                             int64_t size, int64_t stride) {
  const double *const x = reals_field(arguments, name, size * size);
  double *const wide = ALLOCATE(host, stride * stride, double);
  for (int64_t r = 0; r < size; r++) {
    memcpy(wide + r * stride, x + r * size, (size_t)size * sizeof(double));
  }
  return wide;
}

/* The `meat` may be that of the first columns alone. */
SEXP model_variances(Host *host, SEXP arguments) {
  const Model model = read_layout(host, arguments);
  const int64_t stride = padded(model.width);
  const int64_t first =
      (int64_t)number_field(arguments, "first", 0, (double)model.width);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, model.rows.count));
  predictor_variances(
      host, &model,
      padded_square(host, arguments, "bread", model.width, stride),
      padded_square(host, arguments, "meat", first, stride),
      flag_field(arguments, "plus"), REAL(result));
  UNPROTECT(1);
  return result;
}
