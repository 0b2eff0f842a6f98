/* The loops that read a design's terms. Only loops.c includes this. */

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
  const int64_t width = term->width;
  const double *const table = term->table;
  for (int64_t k = 0; k < width; k += WIDTH) {
    for (int64_t i = 0; i < count; i++) {
      const double *const knot = table + place->at[i] * width + k;
      const Vector low = load_some(knot, width - k, 0);
      const Vector high = load_some(knot + width, width - k, 0);
      store_some(x + i * stride + k, width - k,
                 low + place->along[i] * (high - low));
    }
  }
}

/* The features of the node at one end of a run's pair `i`. */
INLINE const double *features_at(const Term *term, const Place *place, int end,
                                 int64_t i) {
  return term->value[end] + (place->visit[end][i] - 1) * term->features[end];
}

LOOP void fill_ends(const Term *term, const Place *place, int64_t count,
                    int64_t stride, double *x) {
  for (int64_t k = 0; k < term->width; k += WIDTH) {
    const int64_t n = term->width - k;
    for (int64_t i = 0; i < count; i++) {
      const Vector a = load_some(features_at(term, place, 0, i) + k, n, 0);
      const Vector b = load_some(features_at(term, place, 1, i) + k, n, 0);
      store_some(x + i * stride + k, n, place->along[i] * (a + b));
    }
  }
}

LOOP void fill_products(const Term *given, const Place *place, int64_t count,
                        int64_t stride, double *x) {
  const Term own = *given, *const term = &own; /* which no store can change */
  const int64_t size = term->features[1];
  const double mirror = term->mirror;
  for (int64_t l = 0; l < size; l += WIDTH) {
    for (int64_t i = 0; i < count; i++) {
      const double *const a = features_at(term, place, 0, i);
      const double *const b = features_at(term, place, 1, i);
      const Vector second = load_some(b + l, size - l, 0);
      const Vector first =
          mirror != 0 ? mirror * load_some(a + l, size - l, 0) : spread(0);
      double *out = x + i * stride + l;
      for (int64_t k = 0; k < term->features[0]; k++) {
        const int64_t products = products_with(term, k);
        if (products > l) {
          store_some(out, products - l,
                     a[k] * second + (mirror != 0 ? b[k] : 0) * first);
        }
        out += products;
      }
    }
  }
}

/* sum += factor x, for a few numbers. */
INLINE void add_few(double *sum, double factor, const double *x, int64_t n) {
  for (; n >= WIDTH; n -= WIDTH, sum += WIDTH, x += WIDTH) {
    store(sum, load(sum) + factor * load(x));
  }
  if (n > 0) {
    store_some(sum, n, load_some(sum, n, 0) + factor * load_some(x, n, 0));
  }
}

INLINE double dot_few(const double *a, const double *b, int64_t n) {
  Vector sum = spread(0);
  for (; n > WIDTH; n -= WIDTH, a += WIDTH, b += WIDTH) {
    sum += load(a) * load(b);
  }
  return total(sum + load_some(a, n, 0) * load_some(b, n, 0));
}

/* Asks the cache for `width` numbers of the row that comes a little later. */
INLINE void fetch_ahead(const double *x, const int32_t *level, int64_t left,
                        int64_t stride, int64_t width) {
  enum { AHEAD = 12 };
  for (int64_t k = 0; k < width && left > AHEAD; k += TILE) {
    __builtin_prefetch(x + (level[AHEAD] - 1) * stride + k);
  }
}

LOOP void mix_products(const Term *term, const double *coefficient,
                       double *mixed) {
  const int64_t size = term->features[1];
  double matrix[MOST_FEATURES][MOST_FEATURES] = {{0}};
  for (int64_t k = 0; k < term->features[0]; k++) {
    for (int64_t l = 0; l < products_with(term, k); l++, coefficient++) {
      matrix[k][l] += *coefficient;
      matrix[l][k] += term->mirror * *coefficient;
    }
  }
  for (int64_t node = 0; node < term->visits[0]; node++) {
    const double *const a = term->value[0] + node * term->features[0];
    for (int64_t l = 0; l < size; l += WIDTH) {
      Vector sum = spread(0);
      for (int64_t k = 0; k < term->features[0]; k++) {
        sum += a[k] * load(matrix[k] + l);
      }
      store_some(mixed + node * size + l, size - l, sum);
    }
  }
}

LOOP void unmix_products(const Term *term, const double *mixed,
                         double *coefficient) {
  const int64_t size = term->features[1];
  double matrix[MOST_FEATURES][MOST_FEATURES] = {{0}};
  for (int64_t node = 0; node < term->visits[0]; node++) {
    const double *const a = term->value[0] + node * term->features[0];
    for (int64_t l = 0; l < size; l += WIDTH) {
      const Vector own = load_some(mixed + node * size + l, size - l, 0);
      for (int64_t k = 0; k < term->features[0]; k++) {
        store(matrix[k] + l, load(matrix[k] + l) + a[k] * own);
      }
    }
  }
  for (int64_t k = 0; k < term->features[0]; k++) {
    for (int64_t l = 0; l < products_with(term, k); l++) {
      *coefficient++ = matrix[k][l] + term->mirror * matrix[l][k];
    }
  }
}

LOOP void add_products(const Term *term, const Place *place, int64_t count,
                       const double *mixed, double *sum) {
  const int64_t size = term->features[1];
  for (int64_t i = 0; i < count; i++) {
    sum[i] += dot_few(mixed + (place->visit[0][i] - 1) * size,
                      features_at(term, place, 1, i), size);
  }
}

LOOP void scatter(const int32_t *level, const double *weight, int64_t count,
                  const double *x, const int32_t *row, int64_t stride,
                  int64_t width, double *sum) {
  for (int64_t i = 0; i < count; i++) {
    fetch_ahead(sum, level + i, count - i, width, width);
    add_few(sum + (level[i] - 1) * width, weight[i],
            x + (row != NULL ? row[i] - 1 : i) * stride, width);
  }
}

LOOP void add_gathered(const Gather *gather, double factor, double *x,
                       int64_t stride) {
  const Gather own = *gather; /* which no store below can change */
  for (int64_t i = 0; i < own.count; i++) {
    fetch_ahead(own.x, own.level + i, own.count - i, own.stride, own.width);
    add_few(x + i * stride, factor, own.x + (own.level[i] - 1) * own.stride,
            own.width);
  }
}

LOOP void dot_gathered(const Gather *gather, const double *x, double *sum) {
  for (int64_t i = 0; i < gather->count; i++) {
    sum[i] += dot_few(x + i * gather->width,
                      gather->x + (gather->level[i] - 1) * gather->stride,
                      gather->width);
  }
}
