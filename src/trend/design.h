/* A design matrix that is never stored.
 *
 * Its rows are nodes or pairs of nodes, and its columns come in terms. A term
 * takes one number for each row from its Source. It is then either that number,
 * or a table of `width` functions of it, which are straight between the `knots`
 * and level beyond them. A linear predictor therefore costs one look-up for
 * each term, however wide.
 *
 * All that is here is thread-safe, and works on at most RUN rows at a time. */
#ifndef LINKSMOOTH_DESIGN_H
#define LINKSMOOTH_DESIGN_H

#include "../core/host.h"

enum { RUN = 128 };

/* For pairs, the nodes at the two ends, each counted from 1 among its own kind.
 * Effects are in one list, in which those of the second end start at `shift`.
 * Terms read a node's values at its `visit`, one of so many `visits` at that
 * end. A visit is the node itself, or in a panel the node at one time. */
typedef struct {
  int64_t count;
  const int32_t *node[2];
  int64_t shift, effects;
  const int32_t *visit[2];
  int64_t visits[2];
} Rows;

typedef enum {
  OWN,  /* value[0] of the row */
  GAP,  /* |value[0] of the first node - value[1] of the second| */
  SAME, /* 1 if those are equal */
  TILT, /* their sum, times the row's `scale` */
  /* These two give several numbers, and have no table. */
  COLUMNS,  /* value[0] is the columns themselves, width x rows */
  PRODUCTS, /* of a feature of each node; value[end] is features x nodes */
  SOURCES
} Source;

typedef struct {
  Source source;
  const double *value[2], *scale;
  int64_t width, knots;
  const double *knot;  /* increasing; NULL for the number itself */
  const double *rate;  /* 1 / the length of each piece */
  const double *table; /* width x knots */

  /* The knots' range is cut into equal buckets. A search starts at the `first`
   * piece of a value's bucket, and covers as many as any bucket has. */
  const int32_t *first;
  int64_t pieces;

  /* Each product's feature at the two ends, counted from 1. If `symmetric`, the
   * product with the two features exchanged is added. */
  const int32_t *feature[2];
  int64_t features[2];
  int symmetric;

  int64_t column;   /* where it starts among the design's columns */
  int64_t ordinate; /* and among its ordinates: see design_curves() */
} Term;

typedef struct {
  int64_t terms, width, ordinates;
  const Term *term;
} Design;

/* Where a run of rows falls on one term: `along` the piece after knot `at`. A
 * term of several numbers has them in `numbers`, width x rows. */
typedef struct {
  int32_t at[RUN];
  double along[RUN];
  const double *numbers;
  double *room;
} Place;

/* Fills in the fields that follow from the others. */
Design design_make(Host *host, Term *term, int64_t terms);

/* A Place for each term, and their filling. */
Place *design_places(Host *host, const Design *design);
void design_locate(const Design *design, const Rows *rows, int64_t first,
                   int64_t count, Place *place);

/* Turns coefficients into ordinates: each table's curve at its knots, and the
 * coefficients of the other terms. design_gather() is the transpose. */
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
