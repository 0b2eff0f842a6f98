/* The conditional distribution function and its inverse. */
#include <math.h>

#include "../simd/simd.h"
#include "plane.h"

enum { FEW_VALUES = 48 };

/* Which of `count` equally weighted values is their p-quantile, from 1. */
static double quantile_rank(double p, int64_t count) {
  return clamp(ceil(p * (1 - ROUNDING) * (double)count), 1, (double)count);
}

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

/* A kernel's window mixed with all the rows but an omitted one. Each of those
 * has the weight `each`, and the window has `share` in all. */
typedef struct {
  const double *overall;
  int64_t others, omitted;
  double each, share;
} Blend;

static double overall_value(const Blend *blend, int64_t rank) {
  return blend->overall[rank + (rank >= blend->omitted)];
}

static double overall_mass(const Blend *blend, double at) {
  const int64_t rows = blend->others + (blend->omitted < INT64_MAX);
  const int64_t count = count_through(blend->overall, sizeof(double), rows, at);
  return blend->each * (double)(count - (count > blend->omitted));
}

/* The answer is a value of the window, or a lower one of all the rows at which
 * their mass makes up what the window's lacks. */
static double blend_at(const Blend *blend, const Item *sorted,
                       const double *below, int64_t count, double p) {
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    const int64_t middle = (low + high) / 2;
    const double own = blend->share * below[middle + 1];
    if (own >= p || (own + (1 - blend->share) >= p &&
                     own + overall_mass(blend, sorted[middle].key) >= p)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  const double lacking = p - blend->share * below[low];
  const double rank = lacking > 0 ? ceil(lacking / blend->each) : 1;
  const double value =
      overall_value(blend, (int64_t)clamp(rank, 1, (double)blend->others) - 1);
  return low == count                   ? value
         : rank > (double)blend->others ? sorted[low].key
                                        : lesser(value, sorted[low].key);
}

/* local_quantile(), for a kernel smoother with a prior. */
void blended_quantile(const Request *request, Neighbourhood *rows,
                      double *out) {
  const int64_t all = rows->sample->index.rows, count = rows->count;
  const double mass = rows->kernel_mass + request->prior;
  Blend blend = {request->overall, all, INT64_MAX, 0, rows->kernel_mass / mass};
  if (rows->omitted >= 0) {
    const double own = rows->sample->y[rows->omitted];
    blend.omitted =
        count_through(request->overall, sizeof(double), all, own) - 1;
    blend.others--;
  }
  blend.each = request->prior / mass / (double)blend.others;
  double *const y = scratch_array(rows, 0), *const below =
                                                scratch_array(rows, 1);
  if (count > 0) {
    rows->n_eff = local_responses(request, rows, &y, 1);
  }
  const Item *const sorted = sort_rows(rows, y, 0);
  below[0] = 0;
  for (int64_t i = 0; i < count; i++) {
    below[i + 1] = below[i] + rows->weight[sorted[i].id];
  }
  for (int64_t v = 0; v < request->values; v++) {
    out[v] = blend_at(&blend, sorted, below, count,
                      request_at(request, rows)[v] * (1 - ROUNDING));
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
  const double first = y[0];
  simd->rescale(y, first, 1, twins->count);
  return (Rest){request, sorted, twins->count - 1, 0,
                first + simd->dot(twins->weight, y, twins->count)};
}

static double rest_value(const Rest *rest, int64_t rank) {
  const double y = rest->sorted[rank + (rank >= rest->omitted)].key;
  if (rest->request->degree == 0) {
    return y;
  }
  const double others = (double)rest->others;
  const double level =
      rest->mean + (rest->mean - rest->sorted[rest->omitted].key) / others;
  return clamp(level + (y - level) / (1 - 1 / others), rest->request->low[0],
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
