/* The conditional distribution function and its inverse. */
#include <math.h>

#include "../simd/simd.h"
#include "moving.h"

enum { FEW_VALUES = 48 };

/* Which of `count` equally weighted values is their p-quantile, from 1. */
static double quantile_rank(double p, int64_t count) {
  return clamp(ceil(p * (1 - ROUNDING) * (double)count), 1, (double)count);
}

/* The share of the `weight` on responses up to each of `at`. */
static void fill_cdf(const Request *request, const Neighbourhood *rows,
                     const double *y, const double *weight, double *out) {
  const double *const at = request_at(request, rows);
  if (request->values <= FEW_VALUES) {
    for (int64_t v = 0; v < request->values; v++) {
      const Cut cut = simd->cut(y, weight, rows->count, at[v]);
      out[v] = cut.above == INFINITY ? 1 : lesser(cut.mass, 1);
    }
    return;
  }
  const Item *const sorted = sort_rows(rows, y, 0);
  double mass = 0;
  for (int64_t v = 0, i = 0; v < request->values; v++) {
    if (v > 0 && !(at[v] >= at[v - 1])) {
      i = 0;
      mass = 0;
    }
    for (; i < rows->count && sorted[i].key <= at[v]; i++) {
      mass += weight[sorted[i].id];
    }
    out[v] = i == rows->count ? 1 : lesser(mass, 1);
  }
}

void local_cdf(const Request *request, Neighbourhood *rows, double *out) {
  double *const y = scratch_array(rows, 0);
  rows->n_eff = local_responses(request, rows, &y, 1);
  fill_cdf(request, rows, y, rows->weight, out);
}

/* The same under the weights for noise, from which a sandwich follows. */
void squared_cdf(const Request *request, Neighbourhood *rows, double *out) {
  double *const y = scratch_array(rows, 0);
  local_responses(request, rows, &y, 1);
  fill_cdf(request, rows, y, rows->noise_weight, out);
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
      out[v] = equal ? select_value(y, NULL, rows->count,
                                    quantile_rank(at[v], rows->count))
                     : select_value(y, rows->weight, rows->count,
                                    at[v] * (1 - ROUNDING));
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

/* Twins' responses in order, of which one is left out. At degree 1 their plane
 * is flat, so the rest are only stretched about their mean. */
typedef struct {
  const Request *request;
  const Item *sorted;
  int64_t others, omitted;
  double mean;
} Rest;

static Rest rest_make(const Request *request, const Neighbourhood *twins) {
  double *const y = scratch_array(twins, 0);
  gather_response(twins, 0, y);
  const Item *const sorted = sort_rows(twins, y, 0);
  return (Rest){request, sorted, twins->count - 1, 0,
                simd->centre(y, twins->weight, twins->count)};
}

static double rest_value(const Rest *rest, int64_t rank) {
  const double y = rest->sorted[rank + (rank >= rest->omitted)].key;
  /* A robust plane would stretch a large group by next to nothing. */
  if (rest->request->degree == 0 || rest->request->masses.fences != NULL) {
    return y;
  }
  const double others = (double)rest->others;
  const double level =
      rest->mean + (rest->mean - rest->sorted[rest->omitted].key) / others;
  return clamp(y + (y - level) / (others - 1), rest->request->low[0],
               rest->request->high[0]);
}

static double rest_cdf(const Rest *rest, double at) {
  int64_t first = 0;
  for (int64_t n = rest->others; n > 1; n -= n / 2) {
    first += (rest_value(rest, first + n / 2 - 1) <= at) * (n / 2);
  }
  first += rest_value(rest, first) <= at;
  return (double)first / (double)rest->others;
}

static double rest_quantile(const Rest *rest, double p) {
  return rest_value(rest, (int64_t)quantile_rank(p, rest->others) - 1);
}

static void each_rest(const Request *request, const Neighbourhood *twins,
                      double *const *result,
                      double (*read)(const Rest *rest, double at)) {
  Rest rest = rest_make(request, twins);
  const double *const at = request_at(request, twins);
  for (; rest.omitted < twins->count; rest.omitted++) {
    double *const out = result[rest.sorted[rest.omitted].id];
    for (int64_t v = 0; out != NULL && v < request->values; v++) {
      out[v] = read(&rest, at[v]);
    }
  }
}

void cdf_without(const Request *request, Neighbourhood *twins,
                 double *const *result) {
  each_rest(request, twins, result, rest_cdf);
}

void quantile_without(const Request *request, Neighbourhood *twins,
                      double *const *result) {
  each_rest(request, twins, result, rest_quantile);
}
