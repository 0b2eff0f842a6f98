#include "loops.h"
#include "../simd/vector.h"

/* exp() is finite, and sums of it too, within this distance of zero. */
#define LARGEST_EXPONENT 600

LOOP void clamp_to_unit(double *x, int64_t n) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector v = load_some(x + i, n - i, 0);
    store_some(x + i, n - i, lower(spread(1), upper(spread(0), v)));
  }
}

LOOP void find_buckets(const double *x, double low, double rate, double last,
                       int64_t n, int32_t *bucket) {
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector along = (load_some(x + i, n - i, low) - low) * rate;
    const Integers whole = __builtin_convertvector(
        lower(upper(along, spread(0)), spread(last)), Integers);
    memcpy(bucket + i, &whole, sizeof whole);
  }
}

LOOP void interpolate(const Term *term, const Place *place, int64_t count,
                      int64_t stride, double *x) {
  const int64_t width = term->width, whole = width - width % WIDTH;
  for (int64_t i = 0; i < count; i++, x += stride) {
    const double *const low = term->table + place->at[i] * width;
    const double *const high = low + width, along = place->along[i];
    for (int64_t k = 0; k < whole; k += WIDTH) {
      store(x + k, load(low + k) + along * (load(high + k) - load(low + k)));
    }
    for (int64_t k = whole; k < width; k++) {
      x[k] = low[k] + along * (high[k] - low[k]);
    }
  }
}

LOOP void scatter(const int32_t *node, const double *weight, int64_t count,
                  const double *x, const int32_t *row, int64_t stride,
                  int64_t width, double *sum) {
  const int64_t whole = width - width % WIDTH;
  for (int64_t i = 0; i < count; i++) {
    const double *const from = x + (row != NULL ? row[i] - 1 : i) * stride;
    double *const to = sum + (node[i] - 1) * width;
    const double w = weight[i];
    for (int64_t k = 0; k < whole; k += WIDTH) {
      store(to + k, load(to + k) + w * load(from + k));
    }
    for (int64_t k = whole; k < width; k++) {
      to[k] += w * from[k];
    }
  }
}

LOOP void add_latent(const double *own, double *x, int64_t stride,
                     int64_t count, double *eta) {
  const Vector one = {1};
  const Mask first = (Mask)(one > 0);
  for (int64_t i = 0; i < count; i++, x += stride) {
    const Vector head = choose(first, one, load(x));
    Vector sum = where(first, load(x)) + head * load(own);
    store(x, head);
    for (int64_t k = WIDTH; k < stride; k += WIDTH) {
      sum += load(x + k) * load(own + k);
    }
    eta[i] += total(sum);
  }
}

LOOP void add_rows(const double *x, int64_t stride, const double *weight,
                   int64_t count, double *sum) {
  for (int64_t k = 0; k < stride; k += WIDTH) {
    Vector part = load(sum + k);
    for (int64_t i = 0; i < count; i++) {
      part += weight[i] * load(x + i * stride + k);
    }
    store(sum + k, part);
  }
}

/* TILE rows by WIDTH columns of the sum, which stay in registers. */
INLINE void add_tile(const double *a, const double *b, const int64_t stride[2],
                     const double *weight, int64_t count, double *sum) {
  Vector tile[TILE];
  UNROLLED
  for (int64_t r = 0; r < TILE; r++) {
    tile[r] = load(sum + r * stride[1]);
  }
  for (int64_t i = 0; i < count; i++) {
    const Vector row = weight[i] * load(b + i * stride[1]);
    UNROLLED
    for (int64_t r = 0; r < TILE; r++) {
      tile[r] += a[i * stride[0] + r] * row;
    }
  }
  UNROLLED
  for (int64_t r = 0; r < TILE; r++) {
    store(sum + r * stride[1], tile[r]);
  }
}

LOOP void add_cross(const double *a, const double *b, const int64_t stride[2],
                    const double *weight, int64_t count, double *sum) {
  for (int64_t r = 0; r < stride[0]; r += TILE) {
    for (int64_t c = 0; c < (a == b ? r + TILE : stride[1]); c += WIDTH) {
      add_tile(a + r, b + c, stride, weight, count, sum + r * stride[1] + c);
    }
  }
}

LOOP double squared_length(const double *a, const double *b,
                           const double *columns, const double *z,
                           int64_t width, int64_t n) {
  Vector sum = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    Vector v = load_some(a + i, n - i, 0) + load_some(b + i, n - i, 0);
    for (int64_t c = 0; c < width; c++) {
      v += z[c] * load_some(columns + c * n + i, n - i, 0);
    }
    sum += v * v;
  }
  return total(sum);
}

/* Returns the family's cumulant function, and finds its two derivatives. */
INLINE Vector cumulant(Family family, Vector eta, Vector *mean,
                       Vector *variance) {
  const Vector limit = spread(LARGEST_EXPONENT);
  if (family == POISSON) {
    return *mean = *variance = exponential(lower(upper(eta, -limit), limit));
  }
  const Vector odds = exponential(-lower(upper(eta, -eta), limit));
  const Vector likelier = 1 / (1 + odds);
  *mean = choose((Mask)(eta > 0), likelier, odds * likelier);
  *variance = odds * likelier * likelier;
  return upper(eta, spread(0)) + logarithm(1 + odds);
}

LOOP double respond(Family family, const double *eta, const double *y,
                    const double *weight, int64_t n, double *residual,
                    double *variance) {
  Vector sum = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector linear = load_some(eta + i, n - i, 0);
    const Vector outcome = load_some(y + i, n - i, 0);
    const Vector w = load_some(weight + i, n - i, 0);
    Vector mean = linear, unit = spread(1);
    sum +=
        w * (family == GAUSSIAN_FAMILY
                 ? (outcome - mean) * (outcome - mean) / 2
                 : cumulant(family, linear, &mean, &unit) - outcome * linear);
    store_some(residual + i, n - i, w * (outcome - mean));
    store_some(variance + i, n - i, w * unit);
  }
  return total(sum);
}

const TrendLoops TABLE(trend_loops) = {
    .clamp_to_unit = clamp_to_unit,
    .find_buckets = find_buckets,
    .interpolate = interpolate,
    .scatter = scatter,
    .add_latent = add_latent,
    .add_rows = add_rows,
    .add_cross = add_cross,
    .squared_length = squared_length,
    .respond = respond,
};
