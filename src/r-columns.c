/* Two passes over covariates that R would make in a dozen, with copies. */
#include <math.h>

#include "r-call.h"
#include "simd/simd.h"

enum { RUN = 1024 };

/* The values are shrunk to [-1, 1] first, so that no square overflows. */
static double standard_deviation(const double *x, int64_t n, double low,
                                 double high) {
  const double width = high - low;
  double centre = low + width / 2, sum = 0, squares = 0;
  for (int pass = 0; pass < 2 && width > 0; pass++) {
    centre += width * sum / (double)n;
    sum = squares = 0;
    for (int64_t first = 0; first < n; first += RUN) {
      const int64_t count = min_count(RUN, n - first);
      double z[RUN], least = 0, most = 0;
      simd->fill(z, -centre, count);
      simd->add_multiple(z, 1, x + first, count);
      simd->rescale(z, 0, 1 / width, count);
      sum += simd->extent(z, z, count, &least, &most);
      squares += simd->dot(z, z, count);
    }
  }
  return width * sqrt(squares / (double)max_count(n - 1, 1));
}

/* Each column's least and greatest value, ignoring NA, and if asked its
 * standard deviation. */
SEXP column_summary(Host *host, SEXP arguments) {
  const char *names[] = {"low", "high", "sd", ""};
  SEXP values = field(arguments, "x");
  const int64_t p = Rf_isMatrix(values) ? Rf_ncols(values) : 1;
  const int64_t n = Rf_xlength(values) / max_count(p, 1);
  const double *const x = reals_field(arguments, "x", n * p);
  const int wants_sd = flag_field(arguments, "sd");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *out[3];
  (void)host;
  for (int at = 0; at < 3; at++) {
    out[at] = REAL(SET_VECTOR_ELT(result, at, Rf_allocVector(REALSXP, p)));
  }
  for (int64_t k = 0; k < p; k++) {
    simd->extent(x + k * n, NULL, n, out[0] + k, out[1] + k);
    out[2][k] =
        wants_sd ? standard_deviation(x + k * n, n, out[0][k], out[1][k]) : NAN;
  }
  UNPROTECT(1);
  return result;
}

/* The chosen `columns` of `x`, each less its `centre` and times its `factor`.
 */
SEXP rescale_columns(Host *host, SEXP arguments) {
  const char *names[] = {"x", ""};
  const int64_t n = Rf_nrows(field(arguments, "x")),
                p = Rf_ncols(field(arguments, "x"));
  const int64_t count = Rf_xlength(field(arguments, "columns"));
  const double *const x = reals_field(arguments, "x", n * p);
  const int32_t *const column = positions_field(arguments, "columns", count, p);
  const double *const centre = reals_field(arguments, "centre", count);
  const double *const factor = reals_field(arguments, "factor", count);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *const out = new_matrix(result, 0, REALSXP, n, count);
  (void)host;
  for (int64_t k = 0; k < count; k++) {
    const double *const from = x + (column[k] - 1) * n;
    for (int64_t i = 0; i < n; i++) {
      out[k * n + i] = (from[i] - centre[k]) * factor[k];
    }
  }
  UNPROTECT(1);
  return result;
}
