/* What leaving nodes out takes from the whole network. */
#include "loops-matrix.h"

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

LOOP void add_source(double *sum, Source source, const double *y,
                     const double *mirror, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    store_some(sum + i, n - i,
               load_some(sum + i, n - i, 0) +
                   source_values(source, load_some(y + i, n - i, NAN),
                                 load_some(mirror + i, n - i, NAN)));
  }
}

LOOP void priors_from_totals(const Model *model, double *pairs, double *sum,
                             int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector count = load_some(pairs + i, n - i, 0);
    const Vector prior = model->lambda * count + model->pseudo_pairs;
    store_some(pairs + i, n - i, where((Mask)(count > 0), prior));
    store_some(sum + i, n - i,
               load_some(sum + i, n - i, 0) / upper(count, spread(1)));
  }
}
