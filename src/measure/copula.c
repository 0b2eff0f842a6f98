/* The dependence between two responses: their copula, Kendall's tau-b and
 * Spearman's rho. Errors are plug-in, from each row's influence, and allow for
 * the margins being estimated. */
#include <math.h>

#include "../simd/simd.h"
#include "plane.h"

/* One response. `below` and `through` are the weight of the rows with a smaller
 * value, and with one no greater. */
typedef struct {
  const Item *sorted;
  double *below, *through;
} Margin;

enum { FIRST_FREE_ARRAY = 6 };

static int64_t end_of_ties(const Item *sorted, int64_t first, int64_t count) {
  int64_t end = first + 1;
  while (end < count && sorted[end].key == sorted[first].key) {
    end++;
  }
  return end;
}

/* Cumulates weight * value (or weight alone) in the margin's order. */
static void cumulate(const Neighbourhood *rows, const Item *sorted,
                     const double *value, double *below, double *through) {
  double sum = 0;
  for (int64_t first = 0, end = 0; first < rows->count; first = end) {
    const double before = sum;
    end = end_of_ties(sorted, first, rows->count);
    for (int64_t at = first; at < end; at++) {
      sum += rows->weight[sorted[at].id] * (value ? value[sorted[at].id] : 1);
    }
    for (int64_t at = first; at < end; at++) {
      below[sorted[at].id] = before;
      through[sorted[at].id] = sum;
    }
  }
}

static void find_margins(const Request *request, const Neighbourhood *rows,
                         Margin margin[2]) {
  double *const y[2] = {scratch_array(rows, 0), scratch_array(rows, 1)};
  local_responses(request, rows, y, 2);
  for (int m = 0; m < 2; m++) {
    margin[m] = (Margin){sort_rows(rows, y[m], m), scratch_array(rows, 2 + m),
                         scratch_array(rows, 4 + m)};
    cumulate(rows, margin[m].sorted, NULL, margin[m].below, margin[m].through);
  }
}

static int is_constant(const Neighbourhood *rows, const Margin *margin) {
  return margin->sorted[0].key == margin->sorted[rows->count - 1].key;
}

static double mean_of(const Neighbourhood *rows, const double *x) {
  return simd->dot(rows->weight, x, rows->count);
}

static double standard_error(const Neighbourhood *rows, double *influence) {
  simd->rescale(influence, mean_of(rows, influence), 1, rows->count);
  return rows->n_eff > 1 ? sqrt(simd->dot3(rows->weight, influence, influence,
                                           rows->count) /
                                (rows->n_eff - 1))
                         : NOT_AVAILABLE;
}

/* Writes mean(x) / sqrt(mean(a) mean(b)) and its error, when a row's influence
 * on each of those means is `order` times its value. */
static void correlation(const Request *request, const Neighbourhood *rows,
                        double *x, double *const own[2], double order,
                        double *out) {
  const double means[2] = {mean_of(rows, own[0]), mean_of(rows, own[1])};
  const double scale = 1 / sqrt(means[0] * means[1]);
  out[0] = clamp(mean_of(rows, x) * scale, -1, 1);
  if (request->errors) {
    simd->rescale(x, 0, scale, rows->count);
    for (int m = 0; m < 2; m++) {
      simd->add_multiple(x, -out[0] / (2 * means[m]), own[m], rows->count);
    }
    out[1] = order * standard_error(rows, x);
  }
}

/* Sums by rank in two levels: an update rewrites one run of each, which is a
 * few vector instructions, and a lookup is two reads. Beyond RUN^2 ranks the
 * same is repeated on further levels, so the cost is logarithmic. */
enum { RUN_BITS = 4, RUN = 1 << RUN_BITS };

/* sum_j weight_j sign(rank - rank_j), over the rows added so far. */
static double signed_weight(const double *sums, int64_t ranks, int64_t rank) {
  double sum = sums[rank];
  while (ranks > RUN) {
    sums += groups_of(RUN, ranks) * RUN;
    ranks = groups_of(RUN, ranks);
    rank >>= RUN_BITS;
    sum += sums[rank];
  }
  return sum;
}

static void add_rank(double *sums, int64_t ranks, int64_t rank, double weight) {
  static const double sign[2 * RUN - 1] = {
      -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0,
      1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1};
  for (;; rank >>= RUN_BITS) {
    simd->add_multiple(sums + rank - rank % RUN, weight,
                       sign + RUN - 1 - rank % RUN, RUN);
    if (ranks <= RUN) {
      return;
    }
    sums += groups_of(RUN, ranks) * RUN;
    ranks = groups_of(RUN, ranks);
  }
}

/* h_i = sum_j w_j sign(x_i - x_j) sign(y_i - y_j), in k log k steps. With the
 * rows taken in order of x, it is the signed weight before i's ties join, plus
 * that after, less that of all rows. */
static void concordance(const Neighbourhood *rows, const Margin margin[2],
                        double *h) {
  const Item *const by_x = margin[0].sorted, *const by_y = margin[1].sorted;
  double *const sums = scratch_array(rows, FIRST_FREE_ARRAY + 1);
  int32_t *const rank = rows->tally;
  int32_t ranks = 0;
  for (int64_t at = 0; at < rows->count; at++) {
    ranks += at == 0 || by_y[at].key != by_y[at - 1].key;
    rank[by_y[at].id] = ranks - 1;
  }
  simd->fill(sums, 0, min_count(2 * rows->capacity, 2 * ranks + 8 * RUN));
  for (int64_t first = 0, end = 0; first < rows->count; first = end) {
    end = end_of_ties(by_x, first, rows->count);
    for (int64_t at = first; at < end; at++) {
      const int64_t i = by_x[at].id;
      h[i] = (end - first > 1 ? 1 : 2) * signed_weight(sums, ranks, rank[i]) -
             (margin[1].below[i] + margin[1].through[i] - 1);
    }
    for (int64_t at = first; at < end; at++) {
      add_rank(sums, ranks, rank[by_x[at].id], rows->weight[by_x[at].id]);
    }
    for (int64_t at = first; at < end && end - first > 1; at++) {
      h[by_x[at].id] += signed_weight(sums, ranks, rank[by_x[at].id]);
    }
  }
}

static int undefined(const Request *request, const Neighbourhood *rows,
                     const Margin margin[2], double *out) {
  out[0] = out[request->errors] = NOT_AVAILABLE;
  return is_constant(rows, margin) || is_constant(rows, margin + 1);
}

void local_tau(const Request *request, Neighbourhood *rows, double *out) {
  Margin margin[2];
  find_margins(request, rows, margin);
  if (undefined(request, rows, margin, out)) {
    return;
  }
  double *const h = scratch_array(rows, FIRST_FREE_ARRAY);
  double *const untied[2] = {scratch_array(rows, 0), scratch_array(rows, 1)};
  concordance(rows, margin, h);
  for (int m = 0; m < 2; m++) {
    for (int64_t i = 0; i < rows->count; i++) {
      untied[m][i] = 1 - (margin[m].through[i] - margin[m].below[i]);
    }
  }
  correlation(request, rows, h, untied, 2, out);
}

/* Adds `factor` times the influence that a row has on mean(rank * value) by
 * moving the other rows' ranks. `value` has mean zero. */
static void add_rank_influence(const Neighbourhood *rows, const Margin *margin,
                               const double *value, double factor, double *x) {
  cumulate(rows, margin->sorted, value, margin->below, margin->through);
  simd->add_multiple(x, -factor / 2, margin->below, rows->count);
  simd->add_multiple(x, -factor / 2, margin->through, rows->count);
}

void local_rho(const Request *request, Neighbourhood *rows, double *out) {
  Margin margin[2];
  find_margins(request, rows, margin);
  if (undefined(request, rows, margin, out)) {
    return;
  }
  double *const rank[2] = {scratch_array(rows, 0), scratch_array(rows, 1)};
  double *const product = scratch_array(rows, FIRST_FREE_ARRAY);
  double *const square[2] = {product + rows->capacity,
                             product + 2 * rows->capacity};
  for (int64_t i = 0; i < rows->count; i++) {
    for (int m = 0; m < 2; m++) {
      rank[m][i] = (margin[m].below[i] + margin[m].through[i] - 1) / 2;
      square[m][i] = rank[m][i] * rank[m][i];
    }
    product[i] = rank[0][i] * rank[1][i];
  }
  /* Each influence has the mean of its product, so all three means triple. */
  for (int m = 0; m < 2 && request->errors; m++) {
    add_rank_influence(rows, margin + m, rank[!m], 1, product);
    add_rank_influence(rows, margin + m, rank[m], 2, square[m]);
  }
  correlation(request, rows, product, square, request->errors ? 3 : 1, out);
}

/* The weight of the rows whose margins' distribution functions are at most u
 * and v. */
static double copula_at(const Neighbourhood *rows, const Margin margin[2],
                        double u, double v, double *inside) {
  const double *const x = margin[0].through, *const y = margin[1].through;
  for (int64_t i = 0; i < rows->count; i++) {
    inside[i] = (x[i] <= u * (1 + 1e-11)) & (y[i] <= v * (1 + 1e-11));
  }
  return lesser(mean_of(rows, inside), 1);
}

/* `at` holds pairs (u, v). The margins' effect on the error goes through the
 * copula's partial derivatives, taken as differences over n_eff^(-1/2). */
void local_copula(const Request *request, Neighbourhood *rows, double *out) {
  const int64_t points = request->values / 2;
  const double step = 1 / sqrt(rows->n_eff);
  double *const influence = scratch_array(rows, 0);
  double *const inside = scratch_array(rows, 1);
  Margin margin[2];
  find_margins(request, rows, margin);
  for (int64_t point = 0; point < points; point++) {
    const double *const u = request->at + 2 * point;
    out[point] = copula_at(rows, margin, u[0], u[1], influence);
    for (int m = 0; m < 2 && request->errors; m++) {
      const double low = greater(u[m] - step, 0), high = lesser(u[m] + step, 1);
      const double rise =
          copula_at(rows, margin, m ? u[0] : high, m ? high : u[1], inside) -
          copula_at(rows, margin, m ? u[0] : low, m ? low : u[1], inside);
      copula_at(rows, margin, m ? 2 : u[0], m ? u[1] : 2, inside);
      simd->add_multiple(influence, -clamp(rise / (high - low), 0, 1), inside,
                         rows->count);
    }
    if (request->errors) {
      out[points + point] = standard_error(rows, influence);
    }
  }
}
