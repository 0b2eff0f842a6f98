#include <math.h>

#include "margins.h"
#include "moving.h"

static int64_t end_of_ties(const Item *sorted, int64_t first, int64_t count) {
  int64_t end = first + 1;
  while (end < count && sorted[end].key == sorted[first].key) {
    end++;
  }
  return end;
}

void cumulate(const Neighbourhood *rows, const Item *sorted,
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

void find_margins(const Request *request, const Neighbourhood *rows,
                  Margin margin[2]) {
  double *const y[2] = {scratch_array(rows, 0), scratch_array(rows, 1)};
  local_responses(request, rows, y, 2);
  for (int m = 0; m < 2; m++) {
    margin[m] = (Margin){sort_rows(rows, y[m], m), scratch_array(rows, 2 + m),
                         scratch_array(rows, 4 + m)};
    cumulate(rows, margin[m].sorted, NULL, margin[m].below, margin[m].through);
  }
}

double standard_error(const Neighbourhood *rows, double *influence) {
  simd->rescale(influence, mean_of(rows, influence), 1, rows->count);
  return rows->n_eff > 1 ? sqrt(simd->dot3(rows->noise_weight, influence,
                                           influence, rows->count) /
                                (rows->n_eff - 1))
                         : NOT_AVAILABLE;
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

/* With the rows taken in order of x, h_i is the signed weight before i's ties
 * join, plus that after, less that of all rows. */
void concordance(const Neighbourhood *rows, const Margin margin[2], double *h) {
  const Item *const by_x = margin[0].sorted, *const by_y = margin[1].sorted;
  double *const sums = scratch_array(rows, CONCORDANCE_ARRAY);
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
