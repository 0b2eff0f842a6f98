/* What leaving nodes out takes from the whole network. */
#include "matrix.h"

LOOP void add_column_totals(const Network *network, int64_t column,
                            NodeTotals *rows, double *pairs, double *sum) {
  const Matrix matrix = network->matrix;
  const double own = network->bipartite ? -1 : (double)column;
  Vector all_pairs = spread(0), all_sum = spread(0);
  for (int64_t row = 0; row < matrix.rows; row += WIDTH) {
    const Vector y = load_cells(&matrix, row, column) - network->centre;
    const Mask seen =
        is_observed(y) &
        (Mask)(__builtin_convertvector(counting_from(row), Vector) != own);
    const Vector one = where(seen, spread(1)), value = where(seen, y);
    store(rows->pairs + row, load(rows->pairs + row) + one);
    store(rows->sum + row, load(rows->sum + row) + value);
    all_pairs += one;
    all_sum += value;
  }
  *pairs = total(all_pairs);
  *sum = total(all_sum);
}

LOOP void leave_out_priors(const Model *model, const Plan *plan,
                           const Cells *cells, const double *outcomes,
                           const double *mirrors) {
  double *const prior = cells_row(cells, plan->prior);
  double *const mean = cells_row(cells, plan->mean);
  for (int64_t i = 0, n = cells->count; i < n; i += WIDTH) {
    const Vector y = load_some(outcomes + i, n - i, NAN);
    const Vector mirror = load_some(mirrors + i, n - i, NAN);
    for (int source = VALUE; source < SAME_NODE; source++) {
      store_some(cells_row(cells, plan->left_out + source) + i, n - i,
                 source_values((Source)source, mirror, y));
    }
    /* The two nodes' totals both hold the pairs between them. */
    const Vector pairs = model->pairs - load_some(prior + i, n - i, 0) +
                         source_values(OBSERVED, y, y) +
                         source_values(OBSERVED, mirror, y);
    const Vector sum = model->sum - load_some(mean + i, n - i, 0) +
                       source_values(VALUE, y, y) +
                       source_values(VALUE, mirror, y);
    const Mask some = (Mask)(pairs > 0);
    store_some(prior + i, n - i,
               where(some, model->lambda * pairs + model->pseudo_pairs));
    store_some(mean + i, n - i, where(some, sum / pairs));
  }
}
