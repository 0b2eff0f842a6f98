/* A design matrix that is never stored.
 *
 * Its rows are nodes, pairs of nodes or the rows of a table, and its columns
 * come in terms. Most terms take one number for each row from their Source, and
 * are then either that number or a table of `width` functions of it, which are
 * straight between the `knots` and level beyond them. A linear predictor
 * therefore costs one look-up for each term, however wide.
 *
 * All that is here is thread-safe, and works on at most RUN rows at a time. */
#ifndef LINKSMOOTH_DESIGN_H
#define LINKSMOOTH_DESIGN_H

#include "../core/host.h"

enum { RUN = 64, MOST_INDEXES = 8 };

/* Each row has one effect from each of some `indexes`, which count from 1. All
 * the `effects` are in one list, in which those of an index begin at its
 * `start`. The first two indexes of a pair are its nodes, and in an undirected
 * network they share their effects.
 *
 * Terms read a node's values at its `visit`, one of so many `visits` at that
 * end. A visit is the node itself, or in a panel the node at one time. */
typedef struct {
  int64_t count;
  int indexes;
  const int32_t *index[MOST_INDEXES];
  int64_t start[MOST_INDEXES], effects;
  const int32_t *visit[2];
  int64_t visits[2];
} Rows;

static inline int64_t effect_at(const Rows *rows, int index, int64_t row) {
  return rows->start[index] + rows->index[index][row] - 1;
}

/* Below, a and b are the values of a pair's first and second node. */
typedef enum {
  OWN,  /* value[0] of the row */
  GAP,  /* |a - b| */
  SAME, /* 1 if a = b */
  /* These give several numbers, and have no table. Each value is a column. */
  COLUMNS,  /* value[0] of the row */
  ENDS,     /* a + b, times the row's `scale` if there is one */
  PRODUCTS, /* a_k b_l + mirror a_l b_k: see products_with() */
  SOURCES
} Source;

typedef struct {
  Source source;
  const double *value[2], *scale;
  int64_t features[2], visits[2]; /* the rows and columns of each `value` */
  int mirror;

  int64_t width, knots;
  const double *knot;  /* increasing; NULL for the number itself */
  const double *rate;  /* 1 / the length of each piece */
  const double *table; /* width x knots */

  /* The knots' range is cut into equal buckets. A search starts at the `first`
   * piece of a value's bucket, and covers as many as any bucket has. */
  const int32_t *first;
  int64_t pieces;

  int64_t column;   /* where it starts among the design's columns */
  int64_t ordinate; /* and among its ordinates: see design_curves() */
} Term;

/* Feature k has products with so many leading features l: all if `mirror` is 0,
 * those up to k if it is 1, and those before k if it is -1. */
static inline int64_t products_with(const Term *term, int64_t k) {
  return term->mirror == 0 ? term->features[1] : k + (term->mirror > 0);
}

typedef struct {
  int64_t terms, width, ordinates;
  const Term *term;
} Design;

/* Where a run of rows falls on one term: `along` the piece after knot `at`. The
 * run begins at row `first`, and has the nodes `visit`. */
typedef struct {
  int32_t at[RUN];
  double along[RUN];
  int64_t first;
  const int32_t *visit[2];
} Place;

/* Fills in the fields that follow from the others. */
Design design_make(Host *host, Term *term, int64_t terms);

/* Fills a Place for each term. */
void design_locate(const Design *design, const Rows *rows, int64_t first,
                   int64_t count, Place *place);

/* Turns coefficients into ordinates, from which a row's predictor is quickly
 * had: a table's curve at its knots, each node's sum over its features, or else
 * the coefficients. design_gather() is the transpose. */
void design_curves(const Design *design, const double *coefficient,
                   double *ordinate);
void design_gather(const Design *design, const double *ordinate,
                   double *coefficient);

/* Adds the curves to `sum`. design_tally() is the transpose. */
void design_add(const Design *design, const Place *place, int64_t count,
                const double *ordinate, double *sum);
void design_tally(const Design *design, const Place *place, int64_t count,
                  const double *weight, double *ordinate);

/* Writes the rows themselves, `stride` apart. */
void design_fill(const Design *design, const Place *place, int64_t count,
                 int64_t stride, double *x);

#endif
