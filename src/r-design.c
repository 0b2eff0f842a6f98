/* Designs from R, and single passes over them. */
#include <math.h>

#include "model/kernel.h"
#include "r-design.h"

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
 * unless they are `apart`. A panel also has `visits`. Any rows may have further
 * `groups`, each an index with so many `levels`. */
Rows read_rows(SEXP arguments) {
  SEXP list = field(arguments, "rows");
  Rows rows = {.count = Rf_xlength(field(list, "from"))};
  if (Rf_isNull(field(list, "from"))) {
    rows.count = (int64_t)number_field(list, "count", 0, 0x1p52);
  } else {
    read_ends(list, rows.count, rows.index, rows.visits);
    const int apart = flag_field(list, "apart");
    require(apart || rows.visits[0] == rows.visits[1], "rows");
    rows.indexes = 2;
    rows.start[1] = apart ? rows.visits[0] : 0;
    rows.effects = rows.start[1] + rows.visits[1];
    const int timed = !Rf_isNull(field(list, "visits"));
    read_ends(timed ? field(list, "visits") : list, rows.count, rows.visit,
              rows.visits);
  }
  SEXP groups = field(list, "groups");
  for (R_xlen_t k = 0; k < Rf_xlength(groups); k++, rows.indexes++) {
    require(TYPEOF(groups) == VECSXP && rows.indexes < MOST_INDEXES, "groups");
    SEXP group = VECTOR_ELT(groups, k);
    const int64_t levels = (int64_t)number_field(group, "levels", 1, INT32_MAX);
    rows.index[rows.indexes] =
        positions_field(group, "index", rows.count, levels);
    require(rows.index[rows.indexes] != NULL, "groups");
    rows.start[rows.indexes] = rows.effects;
    rows.effects += levels;
  }
  return rows;
}

/* The values of the nodes at both ends, which may have several each. */
static void read_node_values(SEXP list, const Rows *rows, Term *term) {
  const char *const names[2] = {"values", "partners"};
  require(rows->visit[0] != NULL, "source");
  for (int end = 0; end < 2; end++) {
    term->visits[end] = rows->visits[end];
    require(TYPEOF(field(list, names[end])) == REALSXP, names[end]);
    term->features[end] =
        term->source > COLUMNS ? Rf_nrows(field(list, names[end])) : 1;
    term->value[end] =
        reals_field(list, names[end], term->features[end] * rows->visits[end]);
  }
  const int alike = term->features[0] == term->features[1];
  if (term->source == ENDS) {
    require(alike, "partners");
    term->width = term->features[0];
    term->scale = optional_reals(list, "scale", rows->count);
  } else if (term->source == PRODUCTS) {
    term->mirror = (int)number_field(list, "mirror", -1, 1);
    require(max_count(term->features[0], term->features[1]) <= MOST_FEATURES &&
                (alike || term->mirror == 0),
            "partners");
    term->width = 0;
    for (int64_t k = 0; k < term->features[0]; k++) {
      term->width += products_with(term, k);
    }
  }
}

static Term read_term(SEXP list, const Rows *rows) {
  Term term = {.source = (Source)(number_field(list, "source", 1, SOURCES) - 1),
               .width = 1,
               .knots = Rf_xlength(field(list, "knots"))};
  require(term.source < COLUMNS || term.knots == 0, "knots");
  if (term.source == COLUMNS) {
    require(TYPEOF(field(list, "values")) == REALSXP, "values");
    term.width = Rf_nrows(field(list, "values"));
  }
  if (term.source == OWN || term.source == COLUMNS) {
    term.value[0] = reals_field(list, "values", term.width * rows->count);
  } else {
    read_node_values(list, rows, &term);
  }
  if (term.knots > 0) {
    require(term.knots > 1, "knots");
    term.width = Rf_xlength(field(list, "table")) / term.knots;
    term.knot = reals_field(list, "knots", term.knots);
    term.table = reals_field(list, "table", term.width * term.knots);
  }
  return term;
}

Design read_design(Host *host, SEXP arguments, const Rows *rows) {
  SEXP list = field(arguments, "terms");
  require(TYPEOF(list) == VECSXP, "terms");
  Term *const term = ALLOCATE(host, XLENGTH(list), Term);
  for (R_xlen_t t = 0; t < XLENGTH(list); t++) {
    term[t] = read_term(VECTOR_ELT(list, t), rows);
  }
  return design_make(host, term, XLENGTH(list));
}

const double *optional_reals(SEXP list, const char *name, int64_t length) {
  return Rf_isNull(field(list, name)) ? NULL : reals_field(list, name, length);
}

double *new_reals(SEXP list, int at, int64_t length) {
  SEXP x = SET_VECTOR_ELT(list, at, Rf_allocVector(REALSXP, length));
  expect_full_use(REAL(x), (size_t)length * sizeof(double));
  return REAL(x);
}

Outcomes read_outcomes(SEXP arguments, int64_t count) {
  Outcomes outcomes = {
      .family =
          families + (int)number_field(arguments, "family", 1, FAMILIES) - 1,
      .y = reals_field(arguments, "y", count),
      .weight = reals_field(arguments, "weight", count),
      .listed = (int64_t)number_field(arguments, "listed", 0, (double)count)};
  if (outcomes.family->add_baseline != NULL) {
    outcomes.times = (int64_t)number_field(arguments, "times", 0, INT32_MAX);
    outcomes.entry =
        positions_field(arguments, "entry", count, outcomes.times + 1);
    outcomes.exit =
        positions_field(arguments, "exit", count, outcomes.times + 1);
    require(outcomes.entry != NULL && outcomes.exit != NULL, "times");
  }
  return outcomes;
}

/* Unwraps a protected list of one result. */
static SEXP only_result(SEXP list) {
  UNPROTECT(1);
  return VECTOR_ELT(list, 0);
}

SEXP model_predict(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const Design design = read_design(host, arguments, &rows);
  const Predictor predictor = {
      &rows, &design, optional_reals(arguments, "offset", rows.count),
      optional_reals(arguments, "effects", rows.effects),
      reals_field(arguments, "coefficients", design.width)};
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_predict(host, &predictor, new_reals(result, 0, rows.count));
  return only_result(result);
}

SEXP model_totals(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const Design design = read_design(host, arguments, &rows);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_totals(host, &rows, &design,
              reals_field(arguments, "weight", rows.count),
              new_reals(result, 0, design.width));
  return only_result(result);
}

SEXP model_partners(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const int64_t width =
      Rf_xlength(field(arguments, "x")) / max_count(rows.effects, 1);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  double *const sum = new_matrix(result, 0, REALSXP, width, rows.effects);
  simd->fill(sum, 0, width * rows.effects);
  pass_partners(host, &rows, reals_field(arguments, "weight", rows.count),
                reals_field(arguments, "x", width * rows.effects), width, sum);
  return only_result(result);
}

SEXP model_columns(Host *host, SEXP arguments) {
  const Rows rows = read_rows(arguments);
  const Design design = read_design(host, arguments, &rows);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  pass_columns(host, &rows, &design, NULL, design.width,
               new_matrix(result, 0, REALSXP, design.width, rows.count));
  return only_result(result);
}

SEXP model_shift(Host *host, SEXP arguments) {
  const int64_t count = Rf_xlength(field(arguments, "eta"));
  const Outcomes outcomes = read_outcomes(arguments, count);
  return Rf_ScalarReal(matching_shift(
      host, count, reals_field(arguments, "eta", count), &outcomes,
      number_field(arguments, "level", -INFINITY, INFINITY)));
}

SEXP model_kernel(Host *host, SEXP arguments) {
  const Metric metric = metric_fields(arguments);
  const Points points = points_field(arguments, "x", metric.p);
  const Points anchors = points_field(arguments, "anchors", metric.p);
  const int64_t functions =
      Rf_xlength(field(arguments, "weight")) / max_count(anchors.n, 1);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  kernel_sums(host, &metric, &points, &anchors,
              reals_field(arguments, "weight", functions * anchors.n),
              functions, new_matrix(result, 0, REALSXP, functions, points.n));
  return only_result(result);
}
