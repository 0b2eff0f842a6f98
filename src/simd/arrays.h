/* Arithmetic along arrays. */
#include "vector.h"

LOOP void add_product(double *sum, double sign, const double *a,
                      const double *b, int64_t n) {
  SIMD_LOOP
  for (int64_t i = 0; i < n; i++) {
    sum[i] += sign * a[i] * b[i];
  }
}

LOOP void add_multiple(double *sum, double factor, const double *a, int64_t n) {
  SIMD_LOOP
  for (int64_t i = 0; i < n; i++) {
    sum[i] += factor * a[i];
  }
}

LOOP void multiply(double *product, const double *a, int64_t n) {
  SIMD_LOOP
  for (int64_t i = 0; i < n; i++) {
    product[i] *= a[i];
  }
}

LOOP void fill(double *x, double value, int64_t n) {
  SIMD_LOOP
  for (int64_t i = 0; i < n; i++) {
    x[i] = value;
  }
}

LOOP void rescale(double *x, double centre, double factor, int64_t n) {
  SIMD_LOOP
  for (int64_t i = 0; i < n; i++) {
    x[i] = (x[i] - centre) * factor;
  }
}

/* Sums the products of two arrays, or of three if `c` is given. Four partial
 * sums hide the time that an addition takes. */
INLINE double sum_of_products(const double *a, const double *b, const double *c,
                              int64_t n) {
  enum { PARTS = 4, STEP = PARTS * WIDTH };
  Vector sum[PARTS] = {{0}};
  int64_t i = 0;
  for (; i + STEP <= n; i += STEP) {
    UNROLLED
    for (int64_t part = 0; part < PARTS; part++) {
      const int64_t at = i + part * WIDTH;
      sum[part] +=
          load(a + at) * (c ? load(b + at) * load(c + at) : load(b + at));
    }
  }
  for (; i < n; i += WIDTH) {
    sum[0] += load_some(a + i, n - i, 0) * load_some(b + i, n - i, 0) *
              (c ? load_some(c + i, n - i, 0) : spread(1));
  }
  return total((sum[0] + sum[1]) + (sum[2] + sum[3]));
}

LOOP double dot(const double *a, const double *b, int64_t n) {
  return sum_of_products(a, b, NULL, n);
}

__attribute__((nonnull)) LOOP double dot3(const double *a, const double *b,
                                          const double *c, int64_t n) {
  return sum_of_products(a, b, c, n);
}

LOOP void invert_above(double *x, double tolerance, const double *own,
                       const double *gross, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector value = load_some(x + i, n - i, 1);
    const Vector least = tolerance * (load_some(own + i, n - i, 0) +
                                      1e-4 * load_some(gross + i, n - i, 0));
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

LOOP int any_below(const double *a, double factor, const double *b, int64_t n) {
  Vector found = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    found += where((Mask)(load(a + i) <= factor * load(b + i)), spread(1));
  }
  return total(found) > 0;
}
