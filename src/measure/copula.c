/* The copula of two responses. `at` holds pairs (u, v). */
#include <math.h>

#include "margins.h"

/* The weight of the rows whose margins' distribution functions are at most u
 * and v. */
static double copula_at(const Neighbourhood *rows, const Margin margin[2],
                        double u, double v, double *inside) {
  const double *const x = margin[0].through, *const y = margin[1].through;
  for (int64_t i = 0; i < rows->count; i++) {
    inside[i] = (x[i] <= u * (1 + ROUNDING)) & (y[i] <= v * (1 + ROUNDING));
  }
  return lesser(mean_of(rows, inside), 1);
}

/* The margins' effect on the error goes through the copula's partial
 * derivatives, taken as differences over n_eff^(-1/2). */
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

/* Omitting a row that is within one rank of u, or lower, lets in that rank. So
 * there are four answers, by whether it does so on each margin. */
void copula_without(const Request *request, Neighbourhood *twins,
                    double *const *result) {
  const double size = (double)twins->count;
  Margin margin[2];
  find_margins(request, twins, margin);
  for (int64_t point = 0; point < request->values / 2; point++) {
    double edge[2][2], share[2][2];
    for (int m = 0; m < 2; m++) {
      const double rank =
          floor(request->at[2 * point + m] * (size - 1) * (1 + ROUNDING));
      edge[m][0] = (rank + 0.5) / size;
      edge[m][1] = (rank + 1.5) / size;
    }
    for (int a = 0; a < 2; a++) {
      for (int b = 0; b < 2; b++) {
        const double all = copula_at(twins, margin, edge[0][a], edge[1][b],
                                     scratch_array(twins, 0));
        share[a][b] = (round(all * size) - (a && b)) / (size - 1);
      }
    }
    for (int64_t row = 0; row < twins->count; row++) {
      double *const out = result[row];
      if (out != NULL) {
        out[point] = share[margin[0].through[row] <= edge[0][1]]
                          [margin[1].through[row] <= edge[1][1]];
      }
    }
  }
}
