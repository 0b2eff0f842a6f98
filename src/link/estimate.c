/* From sums to estimates. Every step runs across all the cells at once, so
 * the many small systems are solved with vector instructions. */
#include <string.h>

#include "../simd/simd.h"
#include "loops.h"
#include "model.h"

/* A slope is dropped when this little of its sum of squares is its own. */
static const double COLLINEAR = 1e-9;

/* Each pseudo-pair steadies the slopes like a pair half a bandwidth away. */
static const double PRIOR_SPREAD = 0.25;

static void add_product(const Cells *cells, int to, double sign, int a, int b) {
  simd->add_product(cells_row(cells, to), sign, cells_row(cells, a),
                    cells_row(cells, b), cells->count);
}

static void subtract_row(const Cells *cells, int to, int row) {
  simd->add_multiple(cells_row(cells, to), -1, cells_row(cells, row),
                     cells->count);
}

static void copy_rows(const Cells *cells, int to, int from, int64_t rows) {
  memcpy(cells_row(cells, to), cells_row(cells, from),
         (size_t)(rows * cells->count) * sizeof(double));
}

/* Takes the pairs of a node with itself out of term t. The overlap rows hold
 * their sums in powers of X - x only, so a term that has X - x' is expanded
 * with X - x' = (X - x) + (x - x'). */
static void subtract_overlap(const Plan *plan, const Cells *cells, int t) {
  const Term *const term = plan->term + t;
  const int d = plan->slopes[FROM], spare = plan->fit;
  if (term->factor[FROM].squared) {
    subtract_row(cells, t, plan->overlap + plan->factors[FROM] - 1);
    return;
  }
  const int k = term->r > d ? term->r - d : term->r;
  const int l = term->c > d ? term->c - d : term->c;
  subtract_row(cells, t, plan->overlap + packed(k, l));
  if (term->r > d) {
    copy_rows(cells, spare, plan->overlap + packed(l, 0), 1);
    if (term->c > d) {
      add_product(cells, spare, 1, plan->offset + l - 1, plan->overlap);
      add_product(cells, t, -1, plan->offset + l - 1,
                  plan->overlap + packed(k, 0));
    }
    add_product(cells, t, -1, plan->offset + k - 1, spare);
  }
}

void cells_add_base(const Model *model, const Plan *plan, const Cells *cells) {
  for (int t = 0; t < plan->overlap; t++) {
    const Term *const term = plan->term + t;
    if (!is_in_base(term->source)) {
      continue;
    }
    add_product(cells, t, 1,
                plan->margin[FROM] +
                    factor_index(plan, FROM, term->factor[FROM]),
                plan->margin[TO] + factor_index(plan, TO, term->factor[TO]));
    if (!model->network.bipartite) {
      subtract_overlap(plan, cells, t);
    }
  }
  memset(cells_row(cells, plan->gross), 0,
         (size_t)cells->count * sizeof(double));
  add_product(cells, plan->gross, 1, plan->margin[FROM], plan->margin[TO]);
  /* Heavy links can outweigh the base. */
  double *const gross = cells_row(cells, plan->gross);
  for (int64_t at = 0; at < cells->count && model->network.weighted; at++) {
    gross[at] = greater(gross[at], cells->row[at]);
  }
}

void cells_set_prior(const Model *model, const Plan *plan, const Cells *cells) {
  simd->fill(cells_row(cells, plan->prior),
             model->lambda * model->mass + model->pseudo_pairs, cells->count);
  simd->fill(cells_row(cells, plan->mean), model->sum / model->mass,
             cells->count);
}

/* Eliminates below the diagonal of the penalised Gram matrix. Column c is left
 * unscaled, with the reciprocal of its pivot on the diagonal. */
static void factorise(const Model *model, const Plan *plan,
                      const Cells *cells) {
  const int base = plan->factorised, ratio = base + packed(plan->p, 0);
  const size_t row_bytes = (size_t)cells->count * sizeof(double);
  copy_rows(cells, base, 0, packed(plan->p, 0));
  for (int c = 0; c < plan->p; c++) {
    double *const pivot = cells_row(cells, base + packed(c, c));
    simd->add_multiple(pivot, c == 0 ? 1 : PRIOR_SPREAD,
                       cells_row(cells, plan->prior), cells->count);
    simd->add_multiple(pivot, c == 0 ? 0 : model->ridge, cells->row,
                       cells->count);
    link_loops()->invert_above(pivot, COLLINEAR, cells_row(cells, packed(c, c)),
                               cells_row(cells, plan->gross), cells->count);
    for (int r = c + 1; r < plan->p; r++) {
      memset(cells_row(cells, ratio), 0, row_bytes);
      add_product(cells, ratio, 1, base + packed(r, c), base + packed(c, c));
      for (int k = c + 1; k <= r; k++) {
        add_product(cells, base + packed(r, k), -1, ratio, base + packed(k, c));
      }
    }
  }
}

/* Solves in place for the right-hand side in the p rows from `x`. */
static void solve(const Plan *plan, const Cells *cells, int x) {
  const int base = plan->factorised, sum = base + packed(plan->p, 0);
  for (int r = 0; r < plan->p; r++) {
    for (int c = 0; c < r; c++) {
      add_product(cells, x + r, -1, base + packed(r, c), x + c);
    }
    simd->multiply(cells_row(cells, x + r),
                   cells_row(cells, base + packed(r, r)), cells->count);
  }
  for (int c = plan->p - 2; c >= 0; c--) {
    memset(cells_row(cells, sum), 0, (size_t)cells->count * sizeof(double));
    for (int r = c + 1; r < plan->p; r++) {
      add_product(cells, sum, 1, base + packed(r, c), x + r);
    }
    add_product(cells, x + c, -1, base + packed(c, c), sum);
  }
}

static void fit_plane(const Model *model, const Plan *plan,
                      const Cells *cells) {
  factorise(model, plan, cells);
  copy_rows(cells, plan->coefficient, plan->response, plan->p);
  add_product(cells, plan->coefficient, 1, plan->prior, plan->mean);
  solve(plan, cells, plan->coefficient);
  if (plan->errors && model->degree == 1) {
    double *const influence = cells_row(cells, plan->influence);
    for (int64_t at = 0; at < plan->p * cells->count; at++) {
      influence[at] = at < cells->count;
    }
    solve(plan, cells, plan->influence);
  }
}

/* Replaces each local constant in `fit` by the plane's level, within bounds. A
 * constant that is on a bound counts as far from it as one pair at the other
 * bound would move the overall mean. */
static void take_levels(const Model *model, const double *level, int64_t count,
                        double *fit) {
  const double least = model->high / model->pairs - model->low / model->pairs;
  const double *const share = model->keep_off;
  for (int64_t at = 0; at < count; at++) {
    const double low =
        model->low +
        (share[0] > 0 ? share[0] * greater(fit[at] - model->low, least) : 0);
    const double high =
        model->high -
        (share[1] > 0 ? share[1] * greater(model->high - fit[at], least) : 0);
    fit[at] = isnan(fit[at]) ? fit[at] : clamp(level[at], low, high);
  }
}

void cells_estimate(const Model *model, const Plan *plan, const Cells *cells) {
  double *const fit = cells_row(cells, plan->fit);
  link_loops()->shrunken_means(fit, cells_row(cells, plan->response),
                               cells->row, cells_row(cells, plan->prior),
                               cells_row(cells, plan->mean), model->low,
                               model->high, cells->count);
  if (needs_plane(model, plan->errors)) {
    fit_plane(model, plan, cells);
  }
  if (model->degree == 1) {
    take_levels(model, cells_row(cells, plan->coefficient), cells->count, fit);
  }
}
