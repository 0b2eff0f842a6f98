/* The steps of estimate.c that are not plain arithmetic. */
#include "../simd/vector.h"
#include "loops.h"

/* Sums found by subtraction carry rounding errors of the size of the gross
 * weight, so this share of it counts towards a pivot's scale. */
#define GROSS_SHARE 1e-4

LOOP void invert_above(double *x, double tolerance, const double *own,
                       const double *gross, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector value = load_some(x + i, n - i, 1);
    const Vector least =
        tolerance * (load_some(own + i, n - i, 0) +
                     GROSS_SHARE * load_some(gross + i, n - i, 0));
    store_some(x + i, n - i, where((Mask)(value > least), 1 / value));
  }
}

LOOP void shrunken_means(double *fit, const double *sum, const double *weight,
                         const double *prior, const double *mean, double low,
                         double high, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector pull = load_some(prior + i, n - i, 0);
    const Vector all = load_some(weight + i, n - i, 1) + pull;
    const Vector ratio =
        (load_some(sum + i, n - i, 0) + pull * load_some(mean + i, n - i, 0)) /
        all;
    store_some(fit + i, n - i,
               choose((Mask)(all > 0),
                      lower(upper(ratio, spread(low)), spread(high)),
                      spread(NOT_AVAILABLE)));
  }
}
