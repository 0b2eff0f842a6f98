/* The conditional distribution function and its inverse. */
#include "../simd/simd.h"
#include "plane.h"

/* Sums of weights carry rounding errors: 7 x 0.01 must reach 0.07. */
static const double ROUNDING = 1e-11;

enum { FEW_VALUES = 48 };

/* `at` is in increasing order. */
void local_cdf(const Request *request, Neighbourhood *rows, double *out) {
  const double *const at = request_at(request, rows);
  double *const y = scratch_array(rows, 0);
  rows->n_eff = local_responses(request, rows, &y, 1);
  if (request->values <= FEW_VALUES) {
    for (int64_t v = 0; v < request->values; v++) {
      const Cut cut = simd->cut(y, rows->weight, rows->count, at[v]);
      out[v] = cut.above == INFINITY ? 1 : lesser(cut.mass, 1);
    }
    return;
  }
  const Item *const sorted = sort_rows(rows, y, 0);
  double mass = 0;
  for (int64_t v = 0, i = 0; v < request->values; v++) {
    for (; i < rows->count && sorted[i].key <= at[v]; i++) {
      mass += rows->weight[sorted[i].id];
    }
    out[v] = i == rows->count ? 1 : lesser(mass, 1);
  }
}

/* The smallest y with F(y) >= p, for each p in `at`. */
void local_quantile(const Request *request, Neighbourhood *rows, double *out) {
  const double *const at = request_at(request, rows);
  const int equal =
      rows->n_eff == (double)rows->count && rows->kernel_mass == 0;
  double *const y = scratch_array(rows, 0);
  rows->n_eff = local_responses(request, rows, &y, 1);
  if (request->values <= FEW_VALUES / 4) {
    for (int64_t v = 0; v < request->values; v++) {
      const double p = at[v] * (1 - ROUNDING);
      out[v] = equal ? select_value(y, NULL, rows->count,
                                    greater(ceil(p * (double)rows->count), 1))
                     : select_value(y, rows->weight, rows->count, p);
    }
    return;
  }
  const Item *const sorted = sort_rows(rows, y, 0);
  double mass = 0;
  for (int64_t v = 0, i = 0; v < request->values; v++) {
    if (v == 0 || !(at[v] >= at[v - 1])) {
      i = 0;
      mass = rows->weight[sorted[0].id];
    }
    while (i + 1 < rows->count && mass < at[v] * (1 - ROUNDING)) {
      mass += rows->weight[sorted[++i].id];
    }
    out[v] = sorted[i].key;
  }
}
