/* Sets of effects, and what their prior makes of the data on each level.
 *
 * A set's effects are fixed, or independent normals with one variance times the
 * level's own stretch. Stretches of 1 make a normal prior, and learnt ones
 * Student's t. In a directed network a level is a node with two effects, its
 * `twins`, whose variance is a 2 x 2 matrix. A set without twins is the same
 * with an idle second effect. With G a level's prior variance and D the data's
 * information on it,
 *
 *   posterior  C = (D + G^-1)^-1
 *   weight     M = (G + D^-1)^-1 = G^-1 C D
 *
 * M is the level's weight in a regression between levels. All is thread-safe.
 */
#ifndef LINKSMOOTH_EFFECTS_H
#define LINKSMOOTH_EFFECTS_H

#include <math.h>

#include "../core/host.h"

typedef struct {
  double a, b;
} Twins;

/* A symmetric 2 x 2 matrix. */
typedef struct {
  double a, b, ab;
} Couple;

/* The effects begin at `first`, and the second twins `levels` later. Their
 * `spread` is the variance that they show, whatever the shape of their prior.
 */
typedef struct {
  int64_t first, levels;
  int twins, fixed;
  Couple variance, precision, spread;
  double *stretch;
} Set;

static inline Couple plus_couple(Couple x, double factor, Couple y) {
  return (Couple){x.a + factor * y.a, x.b + factor * y.b, x.ab + factor * y.ab};
}

static inline Twins times_twins(Couple x, Twins v) {
  return (Twins){x.a * v.a + x.ab * v.b, x.ab * v.a + x.b * v.b};
}

static inline double determinant(Couple x) {
  return x.a * x.b - x.ab * x.ab;
}

static inline Couple inverse_couple(Couple x) {
  const double scale = 1 / determinant(x);
  return (Couple){x.b * scale, x.a * scale, -x.ab * scale};
}

static inline Couple root_couple(Couple x) {
  const double volume = sqrt(greater(determinant(x), 0));
  const double scale = 1 / sqrt(greater(x.a + x.b + 2 * volume, 1e-300));
  return (Couple){(x.a + volume) * scale, (x.b + volume) * scale, x.ab * scale};
}

/* bread meat bread. */
static inline Couple sandwich(Couple bread, Couple meat) {
  const Twins a = times_twins(meat, (Twins){bread.a, bread.ab});
  const Twins b = times_twins(meat, (Twins){bread.ab, bread.b});
  return (Couple){times_twins(bread, a).a, times_twins(bread, b).b,
                  times_twins(bread, a).b};
}

static inline Couple outer_twins(Twins v) {
  return (Couple){v.a * v.a, v.b * v.b, v.a * v.b};
}

static inline double trace(Couple x) {
  return x.a + x.b;
}

static inline double largest_eigenvalue(Couple x) {
  return trace(x) / 2 + hypot((x.a - x.b) / 2, x.ab);
}

static inline void set_variance(Set *set, Couple variance) {
  set->variance = set->twins ? variance : (Couple){variance.a, 1, 0};
  set->precision =
      set->fixed ? (Couple){0, !set->twins, 0} : inverse_couple(set->variance);
}

/* A level's values in a vector over all effects. */
static inline Twins twins_at(const Set *set, const double *x, int64_t level) {
  x += set->first + level;
  return (Twins){x[0], set->twins ? x[set->levels] : 0};
}

static inline void put_twins(const Set *set, double *x, int64_t level,
                             Twins value) {
  x[set->first + level] = value.a;
  if (set->twins) {
    x[set->first + set->levels + level] = value.b;
  }
}

static inline Couple diagonal(Twins x) {
  return (Couple){x.a, x.b, 0};
}

/* G^-1 and D for one level. A fixed level that no row informs has a large
 * variance, and no score. */
typedef struct {
  Couple prior;
  Twins information;
} Level;

static inline Level level_at(const Set *set, const double *information,
                             int64_t level) {
  const Twins own = twins_at(set, information, level);
  return (Level){
      plus_couple((Couple){0}, 1 / set->stretch[level], set->precision),
      {greater(own.a, 1e-100), greater(own.b, 1e-100)}};
}

static inline Couple level_posterior(Level level) {
  return inverse_couple(
      plus_couple(level.prior, 1, diagonal(level.information)));
}

static inline Couple level_weight(Level level) {
  const Couple c = level_posterior(level);
  const Twins a = times_twins(level.prior, (Twins){c.a, c.ab});
  const Twins b = times_twins(level.prior, (Twins){c.ab, c.b});
  return (Couple){a.a * level.information.a, b.b * level.information.b,
                  a.b * level.information.a};
}

/* M D^-1 M: the part of that weight which is the rows' own noise. */
static inline Couple level_noise(Level level) {
  return sandwich(level.prior, sandwich(level_posterior(level),
                                        diagonal(level.information)));
}

/* G^-1 u. */
static inline Twins level_pull(const Set *set, const double *effect,
                               int64_t level) {
  const Twins pull = times_twins(set->precision, twins_at(set, effect, level));
  return (Twins){pull.a / set->stretch[level], pull.b / set->stretch[level]};
}

#endif
