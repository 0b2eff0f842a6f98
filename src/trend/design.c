#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "design.h"
#include "loops.h"

static int64_t ordinates_of(const Term *term) {
  return term->knot != NULL ? term->knots : term->width;
}

enum { BUCKETS = 256 };

static double bucket_width(const Term *term) {
  return (term->knot[term->knots - 1] - term->knot[0]) / BUCKETS;
}

static void index_knots(Host *host, Term *term) {
  double *const rate = RESERVE(host, term->knots, double);
  int32_t *const first = RESERVE(host, BUCKETS + 2, int32_t);
  const int64_t pieces = term->knots - 1;
  for (int64_t at = 0; at < pieces; at++) {
    rate[at] = 1 / (term->knot[at + 1] - term->knot[at]);
  }
  term->pieces = 1;
  for (int32_t bucket = 0, at = 0; bucket <= BUCKETS + 1; bucket++) {
    const double edge = term->knot[0] + bucket * bucket_width(term);
    while (at + 1 < pieces && term->knot[at + 1] <= edge) {
      at++;
    }
    first[bucket] = at;
    term->pieces =
        max_count(term->pieces, at + 1 - first[bucket - (bucket > 0)]);
  }
  for (int64_t bucket = 0; bucket <= BUCKETS; bucket++) {
    first[bucket] = (int32_t)min_count(first[bucket], pieces - term->pieces);
  }
  term->rate = rate;
  term->first = first;
}

Design design_make(Host *host, Term *term, int64_t terms) {
  Design design = {terms, 0, 0, term};
  for (Term *own = term; own < term + terms; own++) {
    if (own->knot != NULL) {
      index_knots(host, own);
    }
    own->column = design.width;
    own->ordinate = design.ordinates;
    design.width += own->width;
    design.ordinates += ordinates_of(own);
  }
  return design;
}

static void read_values(const Term *term, const Rows *rows, int64_t first,
                        int64_t count, double *value) {
  if (term->source == OWN) {
    memcpy(value, term->value[0] + first, (size_t)count * sizeof(double));
    return;
  }
  const int32_t *const from = rows->visit[0] + first;
  const int32_t *const to = rows->visit[1] + first;
  const double *const a = term->value[0], *const b = term->value[1];
  for (int64_t i = 0; i < count && term->source == GAP; i++) {
    value[i] = fabs(a[from[i] - 1] - b[to[i] - 1]);
  }
  for (int64_t i = 0; i < count && term->source == SAME; i++) {
    value[i] = a[from[i] - 1] == b[to[i] - 1];
  }
  for (int64_t i = 0; i < count && term->source == TILT; i++) {
    value[i] = (a[from[i] - 1] + b[to[i] - 1]) * term->scale[first + i];
  }
}

static void multiply_features(const Term *term, const Rows *rows, int64_t first,
                              int64_t count, double *out) {
  const int32_t *const k = term->feature[0], *const l = term->feature[1];
  for (int64_t row = first; row < first + count; row++, out += term->width) {
    const double *const a =
        term->value[0] + (rows->visit[0][row] - 1) * term->features[0];
    const double *const b =
        term->value[1] + (rows->visit[1][row] - 1) * term->features[1];
    for (int64_t c = 0; c < term->width; c++) {
      out[c] = a[k[c] - 1] * b[l[c] - 1] +
               (term->symmetric ? a[l[c] - 1] * b[k[c] - 1] : 0);
    }
  }
}

/* The searches of a run go in step, with no branch to mispredict. */
static void find_pieces(const Term *term, int64_t count, Place *place) {
  const double *const knot = term->knot, *const rate = term->rate;
  if (term->knots == 2) {
    memset(place->at, 0, sizeof place->at);
    simd->rescale(place->along, knot[0], rate[0], count);
    trend_loops()->clamp_to_unit(place->along, count);
    return;
  }
  trend_loops()->find_buckets(place->along, knot[0], 1 / bucket_width(term),
                              BUCKETS, count, place->at);
  for (int64_t i = 0; i < count; i++) {
    place->at[i] = term->first[place->at[i]];
  }
  for (int64_t left = term->pieces; left > 1; left -= left / 2) {
    const int32_t half = (int32_t)(left / 2);
    for (int64_t i = 0; i < count; i++) {
      place->at[i] += -(knot[place->at[i] + half] <= place->along[i]) & half;
    }
  }
  for (int64_t i = 0; i < count; i++) {
    const int32_t at = place->at[i];
    place->along[i] = (place->along[i] - knot[at]) * rate[at];
  }
  trend_loops()->clamp_to_unit(place->along, count);
}

Place *design_places(Host *host, const Design *design) {
  Place *const place = ALLOCATE(host, design->terms, Place);
  for (int64_t t = 0; t < design->terms; t++) {
    if (design->term[t].source == PRODUCTS) {
      place[t].numbers = place[t].room =
          RESERVE(host, RUN * design->term[t].width, double);
    }
  }
  return place;
}

void design_locate(const Design *design, const Rows *rows, int64_t first,
                   int64_t count, Place *place) {
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    if (term->source == COLUMNS) {
      place[t].numbers = term->value[0] + first * term->width;
    } else if (term->source == PRODUCTS) {
      multiply_features(term, rows, first, count, place[t].room);
    } else {
      read_values(term, rows, first, count, place[t].along);
    }
    if (term->knot != NULL) {
      find_pieces(term, count, place + t);
    }
  }
}

void design_curves(const Design *design, const double *coefficient,
                   double *ordinate) {
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    for (int64_t at = 0; at < ordinates_of(term); at++) {
      ordinate[term->ordinate + at] =
          term->knot == NULL
              ? coefficient[term->column + at]
              : simd->dot(term->table + at * term->width,
                          coefficient + term->column, term->width);
    }
  }
}

void design_gather(const Design *design, const double *ordinate,
                   double *coefficient) {
  simd->fill(coefficient, 0, design->width);
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    for (int64_t at = 0; at < ordinates_of(term); at++) {
      if (term->knot == NULL) {
        coefficient[term->column + at] = ordinate[term->ordinate + at];
      } else {
        simd->add_multiple(coefficient + term->column,
                           ordinate[term->ordinate + at],
                           term->table + at * term->width, term->width);
      }
    }
  }
}

void design_add(const Design *design, const Place *place, int64_t count,
                const double *ordinate, double *sum) {
  for (int64_t t = 0; t < design->terms; t++, place++) {
    const Term *const term = design->term + t;
    const double *const curve = ordinate + term->ordinate;
    if (place->numbers != NULL) {
      for (int64_t c = 0; c < term->width; c++) {
        for (int64_t i = 0; i < count; i++) {
          sum[i] += curve[c] * place->numbers[i * term->width + c];
        }
      }
    } else if (term->knot == NULL) {
      simd->add_multiple(sum, curve[0], place->along, count);
    } else if (term->knots == 2) {
      simd->add_multiple(sum, curve[1] - curve[0], place->along, count);
      simd->rescale(sum, -curve[0], 1, count);
    } else {
      for (int64_t i = 0; i < count; i++) {
        const double *const end = curve + place->at[i];
        sum[i] += end[0] + place->along[i] * (end[1] - end[0]);
      }
    }
  }
}

void design_tally(const Design *design, const Place *place, int64_t count,
                  const double *weight, double *ordinate) {
  for (int64_t t = 0; t < design->terms; t++, place++) {
    const Term *const term = design->term + t;
    double *const curve = ordinate + term->ordinate;
    if (place->numbers != NULL) {
      for (int64_t i = 0; i < count; i++) {
        for (int64_t c = 0; c < term->width; c++) {
          curve[c] += weight[i] * place->numbers[i * term->width + c];
        }
      }
    } else if (term->knot == NULL) {
      curve[0] += simd->dot(weight, place->along, count);
    } else if (term->knots == 2) {
      double low = 0, high = 0;
      const double upper = simd->dot(weight, place->along, count);
      curve[0] += simd->extent(weight, weight, count, &low, &high) - upper;
      curve[1] += upper;
    } else {
      for (int64_t i = 0; i < count; i++) {
        const double upper = weight[i] * place->along[i];
        curve[place->at[i]] += weight[i] - upper;
        curve[place->at[i] + 1] += upper;
      }
    }
  }
}

void design_fill(const Design *design, const Place *place, int64_t count,
                 int64_t stride, double *x) {
  for (int64_t t = 0; t < design->terms; t++, place++) {
    const Term *const term = design->term + t;
    double *const out = x + term->column;
    if (place->numbers != NULL) {
      for (int64_t i = 0; i < count; i++) {
        memcpy(out + i * stride, place->numbers + i * term->width,
               (size_t)term->width * sizeof(double));
      }
    } else if (term->knot == NULL) {
      for (int64_t i = 0; i < count; i++) {
        out[i * stride] = place->along[i];
      }
    } else {
      trend_loops()->interpolate(term, place, count, stride, out);
    }
  }
}
