/* The ranks of two responses in a neighbourhood, for copulas and correlations.
 * Their errors are plug-in, from each row's influence, and allow for the
 * margins being estimated. */
#ifndef LINKSMOOTH_MARGINS_H
#define LINKSMOOTH_MARGINS_H

#include "../simd/simd.h"
#include "statistic.h"

/* One response. `below` and `through` are the weight of the rows with a smaller
 * value, and with one no greater. */
typedef struct {
  const Item *sorted;
  double *below, *through;
} Margin;

/* Margins hold scratch arrays 2 to 5, and concordance() uses two more. */
enum { CONCORDANCE_ARRAY = 6, FIRST_FREE_ARRAY = 8 };

void find_margins(const Request *request, const Neighbourhood *rows,
                  Margin margin[2]);

/* Cumulates weight * value (or weight alone) in a margin's order. */
void cumulate(const Neighbourhood *rows, const Item *sorted,
              const double *value, double *below, double *through);

/* h_i = sum_j w_j sign(x_i - x_j) sign(y_i - y_j), in k log k steps. */
void concordance(const Neighbourhood *rows, const Margin margin[2], double *h);

/* Of a mean whose rows have this `influence`, which is centred in place. */
double standard_error(const Neighbourhood *rows, double *influence);

static inline double mean_of(const Neighbourhood *rows, const double *x) {
  return simd->dot(rows->weight, x, rows->count);
}

#endif
