/* Quantiles of a kernel's window mixed with all the rows but an omitted one. */
#include <math.h>

#include "moving.h"

/* The window has `share` of the weight in all, and the other rows have `each`
 * times their sampling weights. The omitted row has the response `own`, and
 * would have had the sampling weight `own_weight`. */
typedef struct {
  const Request *request;
  int64_t rows;
  double own, own_weight, each, share;
} Blend;

static double overall_mass(const Blend *blend, double at) {
  const Request *const request = blend->request;
  const int64_t count =
      count_through(request->overall, sizeof(double), blend->rows, at);
  return blend->each *
         (request->running[count] - (blend->own <= at) * blend->own_weight);
}

/* The least of all the rows' responses with a mass of at least `wanted`. */
static double overall_quantile(const Blend *blend, double wanted) {
  const double *const overall = blend->request->overall;
  const double all = overall_mass(blend, INFINITY) * (1 - ROUNDING);
  int64_t low = 0;
  for (int64_t high = blend->rows - 1; low < high;) {
    const int64_t middle = (low + high) / 2;
    const double mass = overall_mass(blend, overall[middle]);
    if (mass >= clamp(wanted, all * ROUNDING, all)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return overall[low];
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
  if (low < count && lacking > overall_mass(blend, sorted[low].key)) {
    return sorted[low].key;
  }
  const double value = overall_quantile(blend, lacking);
  return low == count ? value : lesser(value, sorted[low].key);
}

void blended_quantile(const Request *request, Neighbourhood *rows,
                      double *out) {
  const Sample *const sample = rows->sample;
  const int64_t count = rows->count;
  Blend blend = {.request = request, .rows = sample->index.rows};
  if (rows->omitted >= 0) {
    blend.own = sample->y[rows->omitted];
    blend.own_weight = sample->weight ? sample->weight[rows->omitted] : 1;
  }
  const double prior = request->prior - request->lambda * blend.own_weight;
  blend.share = rows->kernel_mass / (rows->kernel_mass + prior);
  blend.each = prior / (rows->kernel_mass + prior) /
               (request->running[blend.rows] - blend.own_weight);
  double *const y = scratch_array(rows, 0);
  double *const below = scratch_array(rows, 1);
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
