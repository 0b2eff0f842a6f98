#include <float.h>

#include "link/draw.h"
#include "link/experiment.h"
#include "r-call.h"

SEXP link_draw(Host *host, SEXP arguments) {
  const char *names[] = {"y", ""};
  const int d = (int)number_field(arguments, "d", 1, INT16_MAX);
  const Points points = points_field(arguments, "x", d);
  const uint64_t seed = (uint64_t)number_field(arguments, "seed", 0, 0x1p53);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double sums[2];
  draw_links(host, &points, d, points.n, seed,
             new_matrix(result, 0, REALSXP, points.n, points.n), NULL, sums);
  UNPROTECT(1);
  return result;
}

SEXP link_replicates(Host *host, SEXP arguments) {
  const char *names[] = {"values", ""};
  const int64_t n = (int64_t)number_field(arguments, "n", 2, INT32_MAX);
  const int d = (int)number_field(arguments, "d", 1, INT16_MAX);
  const int64_t replicates = Rf_xlength(field(arguments, "x")) / (n * d);
  const int64_t bandwidths = Rf_xlength(field(arguments, "h"));
  Experiment experiment = {
      .n = n,
      .replicates = replicates,
      .bandwidths = bandwidths,
      .d = d,
      .x = reals_field(arguments, "x", replicates * n * d),
      .query = reals_field(arguments, "query", (int64_t)2 * d),
      .h = reals_field(arguments, "h", bandwidths),
      .shape = (Shape)(number_field(arguments, "shape", 1, SHAPES) - 1),
      .lambda = number_field(arguments, "lambda", 0, DBL_MAX),
      .means = flag_field(arguments, "means")};
  if (Rf_isNull(field(arguments, "y"))) {
    experiment.seed = reals_field(arguments, "seed", replicates);
  } else {
    experiment.drawn[0] = reals_field(arguments, "y", n * n);
    experiment.drawn[1] =
        reals_field(arguments, "mean", experiment.means * n * n);
    experiment.sums = reals_field(arguments, "sums", 2);
  }
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  run_experiment(host, &experiment,
                 new_matrix(result, 0, REALSXP, 2, bandwidths * replicates));
  UNPROTECT(1);
  return result;
}
