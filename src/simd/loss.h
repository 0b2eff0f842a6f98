/* The loss that tuning minimises. */
#include "matrix.h"

/* Keeps a certain prediction that is wrong from an infinite loss. */
#define LEAST_CHANCE 1e-15

LOOP double add_losses(const double *outcomes, const double *fit, int64_t n,
                       int binary, double *sums) {
  Vector all = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector y = load_some(outcomes + i, n - i, NAN);
    const Vector p = load_some(fit + i, n - i, 0);
    const Vector loss = where(
        is_observed(y), binary ? (y - 1) * logarithm(1 + LEAST_CHANCE - p) -
                                     y * logarithm(p + LEAST_CHANCE)
                               : (p - y) * (p - y));
    store_some(sums + i, n - i, load_some(sums + i, n - i, 0) + loss);
    all += loss;
  }
  return total(all);
}
