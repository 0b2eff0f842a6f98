#include "loops.h"
#include "../simd/vector.h"

#include "loops-design.h"
#include "loops-matrix.h"

/* exp() is finite, and sums of it too, within this distance of zero. */
#define LARGEST_EXPONENT 600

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

/* Returns the link's cumulant function, and finds its two derivatives. */
INLINE Vector cumulant(Link link, Vector eta, Vector *mean, Vector *variance) {
  const Vector limit = spread(LARGEST_EXPONENT);
  if (link == LOG) {
    return *mean = *variance = exponential(lower(upper(eta, -limit), limit));
  }
  const Vector odds = exponential(-lower(upper(eta, -eta), limit));
  const Vector likelier = 1 / (1 + odds);
  *mean = choose((Mask)(eta > 0), likelier, odds * likelier);
  *variance = odds * likelier * likelier;
  return upper(eta, spread(0)) + logarithm(1 + odds);
}

LOOP double respond(Link link, const double *eta, const double *y,
                    const double *weight, int64_t n, double *residual,
                    double *variance) {
  Vector sum = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector linear = load_some(eta + i, n - i, 0);
    const Vector outcome = load_some(y + i, n - i, 0);
    const Vector w = load_some(weight + i, n - i, 0);
    Vector mean = linear, unit = spread(1);
    sum += w * (link == IDENTITY
                    ? (outcome - mean) * (outcome - mean) / 2
                    : cumulant(link, linear, &mean, &unit) - outcome * linear);
    store_some(residual + i, n - i, w * (outcome - mean));
    store_some(variance + i, n - i, w * unit);
  }
  return total(sum);
}

const ModelLoops TABLE(model_loops) = {
    .clamp_to_unit = clamp_to_unit,
    .find_buckets = find_buckets,
    .interpolate = interpolate,
    .fill_ends = fill_ends,
    .fill_products = fill_products,
    .mix_products = mix_products,
    .unmix_products = unmix_products,
    .add_products = add_products,
    .scatter = scatter,
    .add_gathered = add_gathered,
    .dot_gathered = dot_gathered,
    .add_band = add_band,
    .add_latent = add_latent,
    .add_rows = add_rows,
    .respond = respond,
};
