/* Kendall's tau-b and Spearman's rho. Each is mean(x) / sqrt(mean(a) mean(b)),
 * for three values of each row. */
#include <math.h>

#include "margins.h"

/* Those values, when a row's influence on each mean is `order` times its own.
 */
typedef struct {
  double *value[3];
  double order;
} Parts;

static Parts parts_from(const Neighbourhood *rows, int first, double order) {
  return (Parts){{scratch_array(rows, first), scratch_array(rows, first + 1),
                  scratch_array(rows, first + 2)},
                 order};
}

static Parts tau_parts(const Neighbourhood *rows, const Margin margin[2]) {
  const Parts parts = parts_from(rows, FIRST_FREE_ARRAY, 2);
  concordance(rows, margin, parts.value[0]);
  for (int m = 0; m < 2; m++) {
    for (int64_t i = 0; i < rows->count; i++) {
      parts.value[1 + m][i] = 1 - (margin[m].through[i] - margin[m].below[i]);
    }
  }
  return parts;
}

/* Adds `factor` times the influence that a row has on mean(rank * value) by
 * moving the other rows' ranks. `value` has mean zero. */
static void add_rank_influence(const Neighbourhood *rows, const Margin *margin,
                               const double *value, double factor, double *x) {
  cumulate(rows, margin->sorted, value, margin->below, margin->through);
  simd->add_multiple(x, -factor / 2, margin->below, rows->count);
  simd->add_multiple(x, -factor / 2, margin->through, rows->count);
}

/* With `influence`, the margins are overwritten. */
static Parts rho_parts(const Neighbourhood *rows, const Margin margin[2],
                       int influence) {
  const Parts parts = parts_from(rows, FIRST_FREE_ARRAY + 3, 1 + 2 * influence);
  double *const rank[2] = {scratch_array(rows, 0), scratch_array(rows, 1)};
  for (int64_t i = 0; i < rows->count; i++) {
    for (int m = 0; m < 2; m++) {
      rank[m][i] = (margin[m].below[i] + margin[m].through[i] - 1) / 2;
      parts.value[1 + m][i] = rank[m][i] * rank[m][i];
    }
    parts.value[0][i] = rank[0][i] * rank[1][i];
  }
  /* Each influence has the mean of its product, so all three means triple. */
  for (int m = 0; m < 2 && influence; m++) {
    add_rank_influence(rows, margin + m, rank[!m], 1, parts.value[0]);
    add_rank_influence(rows, margin + m, rank[m], 2, parts.value[1 + m]);
  }
  return parts;
}

/* Does each margin have two values, once the row `omitted` is gone? */
static int both_vary(const Neighbourhood *rows, const Margin margin[2],
                     int64_t omitted) {
  int vary = 1;
  for (int m = 0; m < 2; m++) {
    const Item *const low = margin[m].sorted, *const high =
                                                  low + rows->count - 1;
    vary &= low[low->id == omitted].key != high[-(high->id == omitted)].key;
  }
  return vary;
}

static void correlate(const Request *request, const Neighbourhood *rows,
                      const Margin margin[2], Parts parts, double *out) {
  if (!both_vary(rows, margin, -1)) {
    out[0] = out[request->errors] = NOT_AVAILABLE;
    return;
  }
  double *const x = parts.value[0];
  const double means[2] = {mean_of(rows, parts.value[1]),
                           mean_of(rows, parts.value[2])};
  const double scale = 1 / sqrt(means[0] * means[1]);
  out[0] = clamp(mean_of(rows, x) * scale, -1, 1);
  if (request->errors) {
    simd->rescale(x, 0, scale, rows->count);
    for (int m = 0; m < 2; m++) {
      simd->add_multiple(x, -out[0] / (2 * means[m]), parts.value[1 + m],
                         rows->count);
    }
    out[1] = parts.order * standard_error(rows, x);
  }
}

void local_tau(const Request *request, Neighbourhood *rows, double *out) {
  Margin margin[2];
  find_margins(request, rows, margin);
  correlate(request, rows, margin, tau_parts(rows, margin), out);
}

void local_rho(const Request *request, Neighbourhood *rows, double *out) {
  Margin margin[2];
  find_margins(request, rows, margin);
  correlate(request, rows, margin, rho_parts(rows, margin, request->errors),
            out);
}

/* Each sum loses the omitted row's influence, less `shared` times the row's
 * parts of tau, which that counts twice. */
static void correlate_without(const Neighbourhood *twins,
                              const Margin margin[2], Parts parts, Parts tau,
                              double shared, double *const *result) {
  for (int j = 0; j < 3; j++) {
    const double sum =
        (double)twins->count * mean_of(twins, parts.value[j]) / parts.order;
    simd->rescale(parts.value[j], sum, -1, twins->count);
    simd->add_multiple(parts.value[j], shared, tau.value[j], twins->count);
  }
  for (int64_t row = 0; row < twins->count; row++) {
    double *const out = result[row];
    if (out != NULL) {
      const double scale = sqrt(parts.value[1][row] * parts.value[2][row]);
      out[0] = both_vary(twins, margin, row)
                   ? clamp(parts.value[0][row] / scale, -1, 1)
                   : NOT_AVAILABLE;
    }
  }
}

void tau_without(const Request *request, Neighbourhood *twins,
                 double *const *result) {
  Margin margin[2];
  find_margins(request, twins, margin);
  const Parts tau = tau_parts(twins, margin);
  correlate_without(twins, margin, tau, tau, 0, result);
}

void rho_without(const Request *request, Neighbourhood *twins,
                 double *const *result) {
  Margin margin[2];
  find_margins(request, twins, margin);
  const Parts tau = tau_parts(twins, margin);
  correlate_without(twins, margin, rho_parts(twins, margin, 1), tau,
                    0.25 / (double)twins->count, result);
}
