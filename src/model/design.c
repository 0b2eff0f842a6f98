#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "design.h"
#include "loops.h"

static int64_t ordinates_of(const Term *term) {
  switch (term->source) {
  case ENDS:
    return term->visits[0] + term->visits[1];
  case PRODUCTS:
    return term->visits[0] * term->features[1];
  default:
    return term->knot != NULL ? term->knots : term->width;
  }
}

enum { BUCKETS = 2048 };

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

static void read_values(const Term *term, int64_t count, Place *place) {
  const int32_t *const from = place->visit[0], *const to = place->visit[1];
  const double *const a = term->value[0], *const b = term->value[1];
  if (term->source == OWN) {
    memcpy(place->along, a + place->first, (size_t)count * sizeof(double));
  }
  for (int64_t i = 0; i < count && term->source == GAP; i++) {
    place->along[i] = fabs(a[from[i] - 1] - b[to[i] - 1]);
  }
  for (int64_t i = 0; i < count && term->source == SAME; i++) {
    place->along[i] = a[from[i] - 1] == b[to[i] - 1];
  }
  if (term->source == ENDS && term->scale == NULL) {
    simd->fill(place->along, 1, count);
  } else if (term->source == ENDS) {
    memcpy(place->along, term->scale + place->first,
           (size_t)count * sizeof(double));
  }
}

/* The searches of a run go in step, with no branch to mispredict. */
static void find_pieces(const Term *term, int64_t count, Place *place) {
  const double *const knot = term->knot, *const rate = term->rate;
  if (term->knots == 2) {
    memset(place->at, 0, sizeof place->at);
    simd->rescale(place->along, knot[0], rate[0], count);
    model_loops()->clamp_to_unit(place->along, count);
    return;
  }
  model_loops()->find_buckets(place->along, knot[0], 1 / bucket_width(term),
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
  model_loops()->clamp_to_unit(place->along, count);
}

void design_locate(const Design *design, const Rows *rows, int64_t first,
                   int64_t count, Place *place) {
  for (int64_t t = 0; t < design->terms; t++, place++) {
    place->first = first;
    for (int end = 0; end < 2 && rows->visit[end] != NULL; end++) {
      place->visit[end] = rows->visit[end] + first;
    }
    read_values(design->term + t, count, place);
    if (design->term[t].knot != NULL) {
      find_pieces(design->term + t, count, place);
    }
  }
}

/* The numbers whose product with a term's coefficients is ordinate `at`, or
 * NULL if that is one of the coefficients. Not for PRODUCTS. */
static const double *loadings(const Term *term, int64_t at) {
  if (term->source == ENDS) {
    const int end = at >= term->visits[0];
    return term->value[end] + (at - end * term->visits[0]) * term->width;
  }
  return term->knot != NULL ? term->table + at * term->width : NULL;
}

void design_curves(const Design *design, const double *coefficient,
                   double *ordinate) {
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    const double *const own = coefficient + term->column;
    double *const curve = ordinate + term->ordinate;
    if (term->source == PRODUCTS) {
      model_loops()->mix_products(term, own, curve);
      continue;
    }
    for (int64_t at = 0; at < ordinates_of(term); at++) {
      const double *const row = loadings(term, at);
      curve[at] = row == NULL ? own[at] : simd->dot(row, own, term->width);
    }
  }
}

void design_gather(const Design *design, const double *ordinate,
                   double *coefficient) {
  simd->fill(coefficient, 0, design->width);
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    const double *const curve = ordinate + term->ordinate;
    double *const own = coefficient + term->column;
    if (term->source == PRODUCTS) {
      model_loops()->unmix_products(term, curve, own);
      continue;
    }
    for (int64_t at = 0; at < ordinates_of(term); at++) {
      const double *const row = loadings(term, at);
      if (row == NULL) {
        own[at] = curve[at];
      } else {
        simd->add_multiple(own, curve[at], row, term->width);
      }
    }
  }
}

static void add_term(const Term *term, const Place *place, int64_t count,
                     const double *curve, double *sum) {
  if (term->source == PRODUCTS) {
    model_loops()->add_products(term, place, count, curve, sum);
  } else if (term->source == ENDS) {
    const double *const second = curve + term->visits[0];
    for (int64_t i = 0; i < count; i++) {
      sum[i] += place->along[i] * (curve[place->visit[0][i] - 1] +
                                   second[place->visit[1][i] - 1]);
    }
  } else if (term->source == COLUMNS) {
    const double *const x = term->value[0] + place->first * term->width;
    for (int64_t i = 0; i < count; i++) {
      sum[i] += simd->dot(x + i * term->width, curve, term->width);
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

void design_add(const Design *design, const Place *place, int64_t count,
                const double *ordinate, double *sum) {
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    add_term(term, place + t, count, ordinate + term->ordinate, sum);
  }
}

static void tally_term(const Term *term, const Place *place, int64_t count,
                       const double *weight, double *curve) {
  if (term->source == PRODUCTS) {
    model_loops()->scatter(place->visit[0], weight, count, term->value[1],
                           place->visit[1], term->features[1],
                           term->features[1], curve);
  } else if (term->source == ENDS) {
    double *const second = curve + term->visits[0];
    for (int64_t i = 0; i < count; i++) {
      curve[place->visit[0][i] - 1] += weight[i] * place->along[i];
      second[place->visit[1][i] - 1] += weight[i] * place->along[i];
    }
  } else if (term->source == COLUMNS) {
    simd->add_combination(curve, weight,
                          term->value[0] + place->first * term->width,
                          term->width, count, term->width);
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

void design_tally(const Design *design, const Place *place, int64_t count,
                  const double *weight, double *ordinate) {
  for (int64_t t = 0; t < design->terms; t++) {
    const Term *const term = design->term + t;
    tally_term(term, place + t, count, weight, ordinate + term->ordinate);
  }
}

void design_fill(const Design *design, const Place *place, int64_t count,
                 int64_t stride, double *x) {
  for (int64_t t = 0; t < design->terms; t++, place++) {
    const Term *const term = design->term + t;
    double *const out = x + term->column;
    if (term->source == PRODUCTS) {
      model_loops()->fill_products(term, place, count, stride, out);
    } else if (term->source == ENDS) {
      model_loops()->fill_ends(term, place, count, stride, out);
    } else if (term->source == COLUMNS) {
      for (int64_t i = 0; i < count; i++) {
        memcpy(out + i * stride,
               term->value[0] + (place->first + i) * term->width,
               (size_t)term->width * sizeof(double));
      }
    } else if (term->knot == NULL) {
      for (int64_t i = 0; i < count; i++) {
        out[i * stride] = place->along[i];
      }
    } else {
      model_loops()->interpolate(term, place, count, stride, out);
    }
  }
}
