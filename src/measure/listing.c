/* The neighbourhood itself, as a result. */
#include <math.h>

#include "statistic.h"

/* The k rows, nearest first and tied ones by row; then their distances. */
void list_neighbours(const Request *request, Neighbourhood *rows, double *out) {
  const int64_t k = min_count(request->k, rows->count);
  const int32_t *const row = rows->sample->index.row;
  Item *const sorted = sort_rows(rows, rows->distance, 0);
  for (int64_t first = 0, end = 0; first < k; first = end) {
    const double reach = sorted[first].key * (1 + TIE_TOLERANCE);
    do {
      out[request->k + end] = sqrt(sorted[end].key);
      sorted[end].key = row[rows->place[sorted[end].id]];
    } while (++end < k && sorted[end].key <= reach);
    if (end - first > 1) {
      sort_items(sorted + first, end - first, rows->items + rows->capacity,
                 rows->tally);
    }
  }
  for (int64_t i = 0; i < k; i++) {
    out[i] = sorted[i].key;
  }
}

void count_entries(const Request *request, Neighbourhood *rows, double *out) {
  (void)request;
  out[0] = (double)rows->count;
}

/* Writes the rows, in order, and their weights, to where
 * count_entries() made room for them. */
void list_entries(const Request *request, Neighbourhood *rows, double *out) {
  const int64_t first = (int64_t)request->offset[rows->query_row];
  const int64_t room = (int64_t)request->offset[rows->query_row + 1] - first;
  double *const row = scratch_array(rows, 0);
  for (int64_t i = 0; i < rows->count; i++) {
    row[i] = rows->sample->index.row[rows->place[i]];
  }
  const Item *const sorted = sort_rows(rows, row, 0);
  for (int64_t i = 0; i < min_count(room, rows->count); i++) {
    request->entry_row[first + i] = (int32_t)sorted[i].key;
    request->entry_weight[first + i] = rows->weight[sorted[i].id];
  }
  out[0] = (double)rows->count;
}

void count_without(const Request *request, Neighbourhood *twins,
                   double *const *result) {
  (void)request;
  for (int64_t row = 0; row < twins->count; row++) {
    double *const out = result[row];
    if (out != NULL) {
      out[0] = (double)(twins->count - 1);
    }
  }
}
