/* Latent factors and best partners, from R. */
#include <float.h>
#include <string.h>

#include "model/factors.h"
#include "r-design.h"

/* Returns the factors of both ends, and then their information. */
SEXP model_factors(Host *host, SEXP arguments) {
  const char *const names[2] = {"first", "second"};
  const Rows rows = read_rows(arguments);
  const Outcomes outcomes = read_outcomes(arguments, rows.count);
  const double *const prior = reals_field(arguments, "prior", 2);
  Factors factors = {.size = Rf_nrows(field(arguments, names[0])),
                     .prior = {prior[0], prior[1]},
                     .ridge = number_field(arguments, "ridge", 0, DBL_MAX),
                     .longest_step =
                         number_field(arguments, "longest_step", 0, DBL_MAX)};
  require(factors.size > 0 && factors.size <= MOST_FACTORS, names[0]);
  require(rows.visit[0] != NULL && rows.visit[0] == rows.index[0], "rows");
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

SEXP model_highest(Host *host, SEXP arguments) {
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
