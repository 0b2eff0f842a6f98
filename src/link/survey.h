/* One pass over a matrix that learns all that a fit must know of it. */
#ifndef LINKSMOOTH_SURVEY_H
#define LINKSMOOTH_SURVEY_H

#include "network.h"

/* Mirrors this close, relatively, are equal. */
#define MIRROR_TOLERANCE 1e-13

/* Counts are of cells. UPPER and LOWER are the two triangles; every cell of a
 * bipartite matrix counts as UPPER. */
enum {
  UPPER_OBSERVED,
  LOWER_OBSERVED,
  UPPER_NONZERO,
  LOWER_NONZERO,
  MUTUAL,    /* pairs of mirrors that are both observed */
  DIFFERING, /* and of those, unequal */
  NONBINARY,
  OUTCOME_SUM,
  OUTCOME_LOW,
  OUTCOME_HIGH,
  SURVEY_FIELDS
};

enum { SURVEY_TILE = 64 };

void survey_matrix(Host *host, const Matrix *matrix, int bipartite,
                   double *result);

/* A second pass, once the `range` and `mean` are known: how many cells are
 * strictly inside the range, and the sums of powers of their distances from the
 * mean, in units of the range. With `loops`, the diagonal is left out. */
enum { SHAPE_INSIDE, SHAPE_SQUARES, SHAPE_CUBES, SHAPE_FIELDS };

void survey_shape(const Matrix *matrix, int loops, const double range[2],
                  double mean, double *result);

#endif
