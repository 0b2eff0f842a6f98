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

LOOP double centre(double *x, const double *weight, int64_t n) {
  const double first = x[0];
  Vector even = spread(0), odd = spread(0);
  int64_t i = 0;
  for (; i + WIDTH + WIDTH <= n; i += WIDTH + WIDTH) {
    even += (load(x + i) - first) * load(weight + i);
    odd += (load(x + i + WIDTH) - first) * load(weight + i + WIDTH);
  }
  double rest = total(even + odd);
  for (; i < n; i++) {
    rest += (x[i] - first) * weight[i];
  }
  SIMD_LOOP
  for (int64_t j = 0; j < n; j++) {
    x[j] = x[j] - first - rest;
  }
  return first + rest;
}

LOOP void indicate(double *x, double step, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Mask differs = (Mask)(load_some(x + i, n - i, 0) != 0);
    store_some(x + i, n - i, where(differs, spread(step)));
  }
}

LOOP void hold_within(double *x, double low, double high, double *beyond,
                      int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector v = load_some(x + i, n - i, 0);
    const Vector held = lower(upper(v, spread(low)), spread(high));
    store_some(beyond + i, n - i, load_some(beyond + i, n - i, 0) + (v - held));
    store_some(x + i, n - i, held);
  }
}

LOOP void move_within_gaps(double *x, const double *to, const double *mark,
                           const double *low, const double *high, int64_t count,
                           int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector from = load_some(x + i, n - i, 0);
    Vector least = spread(low[0]), most = spread(high[0]);
    for (int64_t m = 0; m < count; m++) {
      const Mask past = (Mask)(from > mark[m]), on = (Mask)(from == mark[m]);
      least = choose(on, from, choose(past, spread(low[m + 1]), least));
      most = choose(on, from, choose(past, spread(high[m + 1]), most));
    }
    store_some(x + i, n - i,
               lower(upper(load_some(to + i, n - i, 0), least), most));
  }
}

LOOP void inflate(double *x, const double *a, const double *b, double most,
                  int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector share =
        load_some(a + i, n - i, 0) * load_some(b + i, n - i, 0);
    store_some(x + i, n - i,
               load_some(x + i, n - i, 0) / (1 - lower(share, spread(most))));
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

LOOP double dot_sizes(const double *a, const double *b, int64_t n) {
  Vector sum = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector v = load_some(b + i, n - i, 0);
    sum += load_some(a + i, n - i, 0) * upper(v, -v);
  }
  return total(sum);
}

__attribute__((nonnull)) LOOP double dot3(const double *a, const double *b,
                                          const double *c, int64_t n) {
  return sum_of_products(a, b, c, n);
}

/* This many arrays share each reading or writing of another. */
enum { BUNCH = 8 };

INLINE void bunch_dots(const double *a, const double *arrays, int64_t stride,
                       int count, int64_t n, double *products) {
  const int64_t whole = n - n % WIDTH;
  Vector sum[BUNCH] = {{0}};
  for (int64_t i = 0; i < whole; i += WIDTH) {
    const Vector x = load(a + i);
    UNROLLED
    for (int k = 0; k < count; k++) {
      sum[k] += x * load(arrays + k * stride + i);
    }
  }
  UNROLLED
  for (int k = 0; k < count; k++) {
    products[k] = total(sum[k]);
    for (int64_t i = whole; i < n; i++) {
      products[k] += a[i] * arrays[k * stride + i];
    }
  }
}

LOOP void dots(const double *a, const double *arrays, int64_t stride,
               int64_t count, int64_t n, double *products) {
  int64_t k = 0;
  for (; k + BUNCH <= count; k += BUNCH) {
    bunch_dots(a, arrays + k * stride, stride, BUNCH, n, products + k);
  }
  for (; k + BUNCH / 2 <= count; k += BUNCH / 2) {
    bunch_dots(a, arrays + k * stride, stride, BUNCH / 2, n, products + k);
  }
  for (; k < count; k++) {
    products[k] = dot(a, arrays + k * stride, n);
  }
}

LOOP void add_combination(double *sum, const double *factor,
                          const double *arrays, int64_t stride, int64_t count,
                          int64_t n) {
  int64_t k = 0;
  for (; k + 4 <= count; k += 4) {
    const double *const a = arrays + k * stride;
    const double f[4] = {factor[k], factor[k + 1], factor[k + 2],
                         factor[k + 3]};
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++) {
      sum[i] = sum[i] + f[0] * a[i] + f[1] * a[stride + i] +
               f[2] * a[2 * stride + i] + f[3] * a[3 * stride + i];
    }
  }
  for (; k < count; k++) {
    add_multiple(sum, factor[k], arrays + k * stride, n);
  }
}

LOOP int64_t find(const int32_t *x, int32_t value, int64_t n) {
  enum { RUN = 64 };
  int64_t i = 0;
  for (; i + RUN <= n; i += RUN) {
    int32_t matches = 0;
    for (int64_t j = 0; j < RUN; j++) {
      matches += x[i + j] == value;
    }
    if (matches > 0) {
      break;
    }
  }
  while (i < n && x[i] != value) {
    i++;
  }
  return i;
}

LOOP int any_below(const double *a, double factor, const double *b, int64_t n) {
  Vector found = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    found += where((Mask)(load(a + i) <= factor * load(b + i)), spread(1));
  }
  return total(found) > 0;
}

LOOP double extent(const double *value, const double *mass, int64_t n,
                   double *low, double *high) {
  Vector least = spread(INFINITY), most = -least, sum = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector v = load_some(value + i, n - i, NAN);
    least = lower(v, least);
    most = upper(v, most);
    if (mass != NULL) {
      sum += load_some(mass + i, n - i, 0);
    }
  }
  *low = lowest(least);
  *high = highest(most);
  return mass != NULL ? total(sum) : (double)n;
}

INLINE void cut_step(Vector v, Vector mass, double at, Vector *state) {
  const Mask inside = (Mask)(v <= at);
  state[0] += where(inside, mass);
  state[1] = upper(choose(inside, v, spread(-INFINITY)), state[1]);
  state[2] = lower(choose(inside, spread(INFINITY), v), state[2]);
}

LOOP Cut cut(const double *value, const double *mass, int64_t n, double at) {
  Vector even[3] = {spread(0), spread(-INFINITY), spread(INFINITY)};
  Vector odd[3] = {even[0], even[1], even[2]};
  int64_t i = 0;
  for (; i + WIDTH + WIDTH <= n; i += WIDTH + WIDTH) {
    cut_step(load(value + i), mass ? load(mass + i) : spread(1), at, even);
    cut_step(load(value + i + WIDTH), mass ? load(mass + i + WIDTH) : spread(1),
             at, odd);
  }
  for (; i < n; i += WIDTH) {
    cut_step(load_some(value + i, n - i, NAN),
             mass ? load_some(mass + i, n - i, 0) : spread(1), at, even);
  }
  return (Cut){total(even[0] + odd[0]), highest(upper(even[1], odd[1])),
               lowest(lower(even[2], odd[2]))};
}

const ArrayLoops TABLE(array_loops) = {
    .add_product = add_product,
    .add_multiple = add_multiple,
    .multiply = multiply,
    .fill = fill,
    .rescale = rescale,
    .centre = centre,
    .indicate = indicate,
    .hold_within = hold_within,
    .move_within_gaps = move_within_gaps,
    .inflate = inflate,
    .dot = dot,
    .dot_sizes = dot_sizes,
    .dot3 = dot3,
    .dots = dots,
    .add_combination = add_combination,
    .find = find,
    .any_below = any_below,
    .extent = extent,
    .cut = cut,
};
