/* What leaving nodes out takes from the whole network. */
#include "loops-matrix.h"

LOOP void add_column_totals(const Network *network, int64_t column,
                            NodeTotals *rows, double *mass, double *sum) {
  const Matrix matrix = network->matrix;
  const double own = network->bipartite ? -1 : (double)column;
  Vector all_mass = spread(0), all_sum = spread(0);
  for (int64_t row = 0; row < matrix.rows; row += WIDTH) {
    const Vector y = load_cells(&matrix, row, column) - network->centre;
    const Mask seen =
        is_observed(y) &
        (Mask)(__builtin_convertvector(counting_from(row), Vector) != own);
    const Vector w = network->weighted
                         ? load_cells(&network->weights, row, column)
                         : spread(1);
    const Vector weight = where(seen, w), value = where(seen, w * y);
    store(rows->mass + row, load(rows->mass + row) + weight);
    store(rows->sum + row, load(rows->sum + row) + value);
    all_mass += weight;
    all_sum += value;
  }
  *mass = total(all_mass);
  *sum = total(all_sum);
}

LOOP void add_source(double *sum, Source source, const Outcomes *own,
                     const Outcomes *mirror, int64_t n) {
  const Outcomes a = *own, b = *mirror;
  for (int64_t i = 0; i < n; i += WIDTH) {
    Vector value = source_values(source, load_some(a.y + i, n - i, NAN),
                                 load_some(b.y + i, n - i, NAN));
    if (a.w != NULL) {
      value = weigh_sources(source, value, load_some(a.w + i, n - i, 1),
                            load_some(b.w + i, n - i, 1));
    }
    store_some(sum + i, n - i, load_some(sum + i, n - i, 0) + value);
  }
}

LOOP void priors_from_totals(const Model *model, double *mass, double *sum,
                             int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector left = load_some(mass + i, n - i, 0);
    const Mask any = (Mask)(left > EMPTY_SHARE * model->mass);
    store_some(mass + i, n - i,
               where(any, model->lambda * left + model->pseudo_pairs));
    store_some(sum + i, n - i, where(any, load_some(sum + i, n - i, 0) / left));
  }
}
