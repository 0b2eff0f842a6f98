/* Passes over covariates that R would make in a dozen, with copies. */
#include <math.h>
#include <string.h>

#include "r-call.h"
#include "search/index.h"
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
SEXP column_summary(SEXP values, SEXP with_sd) {
  const char *names[] = {"low", "high", "sd", ""};
  require(TYPEOF(values) == REALSXP, "x");
  const int64_t p = Rf_isMatrix(values) ? Rf_ncols(values) : 1;
  const int64_t n = Rf_xlength(values) / max_count(p, 1);
  const double *const x = REAL_RO(values);
  const int wants_sd = Rf_asLogical(with_sd);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *out[3];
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

/* Interpolates a table of `ranks` at increasing `knots`, clamped at its ends.
 * A run of searches goes in step, so that their reads of memory overlap. */
static void as_ranks(SEXP table, const double *x, int64_t n, double *out) {
  enum { TOGETHER = 16 };
  const int64_t size = Rf_xlength(field(table, "knots"));
  const double *const knot = reals_field(table, "knots", size);
  const double *const rank = reals_field(table, "ranks", size);
  require(size > 1, "knots");
  for (int64_t first = 0; first < n; first += TOGETHER) {
    const int64_t count = min_count(TOGETHER, n - first);
    int64_t at[TOGETHER] = {0};
    for (int64_t left = size - 1; left > 1; left -= left / 2) {
      for (int64_t i = 0; i < count; i++) {
        at[i] += (knot[at[i] + left / 2] <= x[first + i]) * (left / 2);
      }
    }
    for (int64_t i = 0; i < count; i++) {
      const double low = knot[at[i]], high = knot[at[i] + 1];
      const double along = clamp((x[first + i] - low) / (high - low), 0, 1);
      out[first + i] = (1 - along) * rank[at[i]] + along * rank[at[i] + 1];
    }
  }
}

/* The columns of `x` that a space has `used`. Its numbers, which come first,
 * are put on its `scale` and multiplied by their `factor`. NULL if one is then
 * beyond `limit`, or not a number. */
SEXP place_points(SEXP space, SEXP values, SEXP limit) {
  SEXP scale = field(space, "scale"), ranks = field(scale, "ranks");
  SEXP flags = field(space, "used");
  const int64_t p = Rf_xlength(flags), d = Rf_xlength(field(scale, "centre"));
  require(TYPEOF(values) == REALSXP && Rf_isMatrix(values) &&
              TYPEOF(flags) == LGLSXP && Rf_ncols(values) == p,
          "x");
  require(Rf_isNull(ranks) || (TYPEOF(ranks) == VECSXP && XLENGTH(ranks) == d),
          "ranks");
  const int *const used = LOGICAL_RO(flags);
  const double *const centre = reals_field(scale, "centre", d);
  const double *const spread = reals_field(scale, "spread", d);
  const double *const factor = reals_field(space, "factor", p);
  const int64_t n = Rf_nrows(values);
  int64_t count = 0;
  for (int64_t k = 0; k < p; k++) {
    count += used[k] != 0;
  }
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 1));
  double *const points = new_matrix(result, 0, REALSXP, n, count);
  for (int64_t k = 0, kept = 0; k < p && n > 0; kept += used[k++] != 0) {
    const double *const x = REAL_RO(values) + k * n;
    double *const out = points + kept * n;
    if (used[k] && k < Rf_xlength(ranks)) {
      as_ranks(VECTOR_ELT(ranks, k), x, n, out);
    } else if (used[k]) {
      memcpy(out, x, (size_t)n * sizeof(double));
    }
    if (used[k] && k < d) {
      simd->rescale(out, centre[k], factor[k] / spread[k], n);
    }
  }
  double low = 0, high = 0;
  const double sum = simd->extent(points, points, n * count, &low, &high);
  UNPROTECT(1);
  return isnan(sum) || greater(high, -low) > Rf_asReal(limit)
             ? R_NilValue
             : VECTOR_ELT(result, 0);
}

/* For each row of `x`, the number of the first that equals it. */
SEXP first_equal_rows(Host *host, SEXP arguments) {
  const int p = Rf_ncols(field(arguments, "x"));
  const Points points = points_field(arguments, "x", p);
  SEXP result = PROTECT(Rf_allocVector(INTSXP, points.n));
  int32_t *const leader = INTEGER(result);
  group_rows(host, &points, p, leader, RESERVE(host, points.n, int32_t));
  for (int64_t row = 0; row < points.n; row++) {
    leader[row]++;
  }
  UNPROTECT(1);
  return result;
}

/* The sum of `x` in each of the groups 1 to `groups`. */
SEXP group_sums(SEXP arguments) {
  const int64_t n = Rf_xlength(field(arguments, "x"));
  const int64_t groups =
      (int64_t)number_field(arguments, "groups", 0, INT32_MAX);
  const double *const x = reals_field(arguments, "x", n);
  const int32_t *const group = positions_field(arguments, "group", n, groups);
  require(group != NULL, "group");
  SEXP result = Rf_allocVector(REALSXP, groups);
  double *const sum = REAL(result);
  simd->fill(sum, 0, groups);
  for (int64_t i = 0; i < n; i++) {
    sum[group[i] - 1] += x[i];
  }
  return result;
}
