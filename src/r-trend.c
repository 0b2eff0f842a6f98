/* The trend's passes, from R. Every request has `rows` and most have `terms`.
 */
#include <float.h>
#include <string.h>

#include "r-call.h"
#include "trend/factors.h"

/* A list's `from` and `to`, which are positions up to its two `size`s. */
static void read_ends(SEXP list, int64_t count, const int32_t *end[2],
                      int64_t size[2]) {
  const char *const names[2] = {"from", "to"};
  const int32_t *const sizes = integers_field(list, "size", 2);
  for (int at = 0; at < 2; at++) {
    size[at] = sizes[at];
    end[at] = positions_field(list, names[at], count, size[at]);
    require(end[at] != NULL && size[at] >= 0, "rows");
  }
}

/* Rows are pairs if they have `from` and `to`. The ends share their effects
 * unless they are `apart`. A panel also has `visits`. */
static Rows read_rows(SEXP arguments) {
  SEXP list = field(arguments, "rows");
  if (Rf_isNull(field(list, "from"))) {
    return (Rows){.count = (int64_t)number_field(list, "count", 0, 0x1p52)};
  }
  Rows rows = {.count = Rf_xlength(field(list, "from"))};
  int64_t size[2];
  read_ends(list, rows.count, rows.node, size);
  const int apart = flag_field(list, "apart");
  require(apart || size[0] == size[1], "rows");
  rows.shift = apart ? size[0] : 0;
  rows.effects = rows.shift + size[1];
  for (int end = 0; end < 2; end++) {
    rows.visit[end] = rows.node[end];
    rows.visits[end] = size[end];
  }
  if (!Rf_isNull(field(list, "visits"))) {
    read_ends(field(list, "visits"), rows.count, rows.visit, rows.visits);
  }
  return rows;
}

static Rows read_pairs(SEXP arguments) {
  const Rows rows = read_rows(arguments);
  require(rows.node[0] != NULL, "rows");
  return rows;
}

/* The values of the nodes at both ends, of which products have several each. */
static void read_node_values(SEXP list, const Rows *rows, Term *term) {
  const char *const names[2] = {"values", "partners"};
  require(rows->node[0] != NULL, "source");
  for (int end = 0; end < 2; end++) {
    term->features[end] =
        term->source == PRODUCTS ? Rf_nrows(field(list, names[end])) : 1;
    term->value[end] =
        reals_field(list, names[end], term->features[end] * rows->visits[end]);
  }
}

static void read_products(SEXP list, Term *term) {
  term->width = Rf_xlength(field(list, "first"));
  term->symmetric = flag_field(list, "symmetric");
  term->feature[0] =
      positions_field(list, "first", term->width, term->features[0]);
  term->feature[1] =
      positions_field(list, "second", term->width, term->features[1]);
  require(term->width > 0 && term->feature[1] != NULL &&
              (term->features[0] == term->features[1] || !term->symmetric),
          "products");
}

static Term read_term(SEXP list, const Rows *rows) {
  Term term = {.source = (Source)(number_field(list, "source", 1, SOURCES) - 1),
               .width = 1,
               .knots = Rf_xlength(field(list, "knots"))};
  require(term.source < COLUMNS || term.knots == 0, "knots");
  if (term.source == COLUMNS) {
    term.width = Rf_nrows(field(list, "values"));
  }
  if (term.source == OWN || term.source == COLUMNS) {
    term.value[0] = reals_field(list, "values", term.width * rows->count);
  } else {
    read_node_values(list, rows, &term);
  }
  if (term.source == TILT) {
    term.scale = reals_field(list, "scale", rows->count);
  }
  if (term.source == PRODUCTS) {
    read_products(list, &term);
  }
  if (term.knots > 0) {
    require(term.knots > 1, "knots");
    term.width = Rf_xlength(field(list, "table")) / term.knots;
    term.knot = reals_field(list, "knots", term.knots);
    term.table = reals_field(list, "table", term.width * term.knots);
  }
  return term;
}

static Design read_design(Host *host, SEXP arguments, const char *name,
                          const Rows *rows) {
  SEXP list = field(arguments, name);
  require(TYPEOF(list) == VECSXP, name);
  Term *const term = ALLOCATE(host, XLENGTH(list), Term);
  for (R_xlen_t t = 0; t < XLENGTH(list); t++) {
    term[t] = read_term(VECTOR_ELT(list, t), rows);
  }
  return design_make(host, term, XLENGTH(list));
}

static const double *optional_reals(SEXP list, const char *name,
                                    int64_t length) {
  return Rf_isNull(field(list, name)) ? NULL : reals_field(list, name, length);
}

static Predictor read_predictor(Host *host, SEXP arguments, Rows rows) {
  const Design design = read_design(host, arguments, "terms", &rows);
  const double *const effect =
      optional_reals(arguments, "effects", rows.effects);
  require(effect == NULL || rows.node[0] != NULL, "effects");
  return (Predictor){rows, design,
                     optional_reals(arguments, "offset", rows.count), effect,
                     reals_field(arguments, "coefficients", design.width)};
}

static double *new_reals(SEXP list, int at, int64_t length) {
  SEXP x = SET_VECTOR_ELT(list, at, Rf_allocVector(REALSXP, length));
  expect_full_use(REAL(x), (size_t)length * sizeof(double));
  return REAL(x);
}

/* Unwraps a protected list of one result. */
static SEXP only_result(SEXP list) {
  UNPROTECT(1);
  return VECTOR_ELT(list, 0);
}

SEXP trend_predict(Host *host, SEXP arguments) {
  const Predictor predictor =
      read_predictor(host, arguments, read_rows(arguments));
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_predict(host, &predictor, new_reals(result, 0, predictor.rows.count));
  return only_result(result);
}

SEXP trend_folds(Host *host, SEXP arguments) {
  const Rows rows = read_pairs(arguments);
  const Design design = read_design(host, arguments, "terms", &rows);
  const int64_t folds = Rf_nrows(field(arguments, "effects"));
  const Predictor predictor = {
      rows, design, NULL,
      reals_field(arguments, "effects", folds * rows.effects),
      reals_field(arguments, "coefficients", folds * design.width)};
  const int32_t *const fold =
      positions_field(arguments, "fold", rows.effects, folds);
  require(fold != NULL, "fold");
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_folds(host, &predictor, folds, fold, new_reals(result, 0, rows.count));
  return only_result(result);
}

static Outcomes read_outcomes(SEXP list, int64_t count) {
  return (Outcomes){(Family)(number_field(list, "family", 1, FAMILIES) - 1),
                    reals_field(list, "y", count),
                    reals_field(list, "weight", count),
                    (int64_t)number_field(list, "listed", 0, (double)count)};
}

SEXP trend_score(Host *host, SEXP arguments) {
  const char *names[] = {"totals",   "effects",  "coefficients",
                         "residual", "variance", "information",
                         ""};
  const Rows rows = read_pairs(arguments);
  const Predictor predictor = read_predictor(host, arguments, rows);
  const Outcomes outcomes = read_outcomes(arguments, rows.count);
  const int keep = flag_field(arguments, "keep");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const Score score = {new_reals(result, 0, SCORE_TOTALS),
                       new_reals(result, 1, rows.effects),
                       new_reals(result, 2, predictor.design.width),
                       keep ? new_reals(result, 3, rows.count) : NULL,
                       keep ? new_reals(result, 4, rows.count) : NULL,
                       keep ? new_reals(result, 5, rows.effects) : NULL};
  pass_score(host, &predictor, &outcomes, &score);
  UNPROTECT(1);
  return result;
}

SEXP trend_totals(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const Design design = read_design(host, arguments, "terms", &rows);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_totals(host, &rows, &design,
              reals_field(arguments, "weight", rows.count),
              new_reals(result, 0, design.width));
  return only_result(result);
}

/* The cross product has a row for each column of the `others`, if given. */
SEXP trend_moments(Host *host, SEXP arguments) {
  const char *names[] = {"cross", "by_effect", ""};
  const Rows rows = read_rows(arguments);
  const Design own = read_design(host, arguments, "terms", &rows);
  const int same = Rf_isNull(field(arguments, "others"));
  const Design other =
      same ? own : read_design(host, arguments, "others", &rows);
  const Design *const design[2] = {&own, same ? &own : &other};
  const double *const weight = reals_field(arguments, "weight", rows.count);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *const cross =
      flag_field(arguments, "cross")
          ? new_matrix(result, 0, REALSXP, other.width, own.width)
          : NULL;
  double *const by_effect =
      rows.effects > 0 && flag_field(arguments, "by_effect")
          ? new_matrix(result, 1, REALSXP, own.width, rows.effects)
          : NULL;
  pass_moments(host, &rows, design, weight, cross, by_effect);
  UNPROTECT(1);
  return result;
}

SEXP trend_partners(Host *host, SEXP arguments) {
  const Rows rows = read_pairs(arguments);
  const int64_t width =
      Rf_xlength(field(arguments, "x")) / max_count(rows.effects, 1);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_partners(host, &rows, reals_field(arguments, "weight", rows.count),
                reals_field(arguments, "x", width * rows.effects), width,
                new_matrix(result, 0, REALSXP, width, rows.effects));
  return only_result(result);
}

SEXP trend_columns(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const Design design = read_design(host, arguments, "terms", &rows);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_columns(host, &rows, &design,
               new_matrix(result, 0, REALSXP, design.width, rows.count));
  return only_result(result);
}

SEXP trend_squares(Host *host, SEXP arguments) {
  const Rows rows = read_pairs(arguments);
  const Design design = read_design(host, arguments, "terms", &rows);
  const int64_t rank = Rf_nrows(field(arguments, "of_effects"));
  const Root root = {rank,
                     reals_field(arguments, "of_effects", rank * rows.effects),
                     reals_field(arguments, "of_columns", rank * design.width)};
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_squares(host, &rows, &design, &root, new_reals(result, 0, rows.count));
  return only_result(result);
}

/* Returns the factors of both ends, and then their information. */
SEXP trend_factors(Host *host, SEXP arguments) {
  const char *const names[2] = {"first", "second"};
  const Rows rows = read_pairs(arguments);
  const Outcomes outcomes = read_outcomes(arguments, rows.count);
  const double *const prior = reals_field(arguments, "prior", 2);
  Factors factors = {.size = Rf_nrows(field(arguments, names[0])),
                     .prior = {prior[0], prior[1]},
                     .ridge = number_field(arguments, "ridge", 0, DBL_MAX),
                     .longest_step =
                         number_field(arguments, "longest_step", 0, DBL_MAX)};
  require(factors.size > 0 && factors.size <= MOST_FACTORS, names[0]);
  require(rows.visit[0] == rows.node[0], "rows");
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 4));
  for (int end = 0; end < 2; end++) {
    const int64_t nodes = rows.visits[end], count = factors.size * nodes;
    factors.value[end] = new_matrix(result, end, REALSXP, factors.size, nodes);
    factors.information[end] =
        new_matrix(result, 2 + end, REALSXP, factors.size, nodes);
    memcpy(factors.value[end], reals_field(arguments, names[end], count),
           (size_t)count * sizeof(double));
  }
  fit_factors(host, &rows, reals_field(arguments, "offset", rows.count),
              &outcomes, (int64_t)number_field(arguments, "steps", 1, 1000),
              &factors);
  UNPROTECT(1);
  return result;
}

SEXP trend_highest(Host *host, SEXP arguments) {
  const char *names[] = {"bar", "above", ""};
  const int64_t size = Rf_nrows(field(arguments, "own"));
  const int64_t nodes = Rf_xlength(field(arguments, "rank"));
  const int64_t partners = Rf_nrows(field(arguments, "other"));
  const Contest contest = {nodes,
                           partners,
                           size,
                           reals_field(arguments, "own", size * nodes),
                           reals_field(arguments, "other", partners * size),
                           reals_field(arguments, "rest", partners * nodes),
                           positions_field(arguments, "rank", nodes, partners),
                           number_field(arguments, "slack", 0, DBL_MAX)};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  find_highest(host, &contest, new_reals(result, 0, nodes),
               new_matrix(result, 1, LGLSXP, partners, nodes));
  UNPROTECT(1);
  return result;
}
