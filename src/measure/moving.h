/* The responses that a neighbourhood's distribution is made of. */
#ifndef LINKSMOOTH_MOVING_H
#define LINKSMOOTH_MOVING_H

#include "plane.h"

/* Fills y[c] with response c of the neighbours, for `count` responses. At
 * degree 1 each is moved along the plane to the query, by way of its
 * leave-one-out residual. Returns the effective size for the level. */
double local_responses(const Request *request, const Neighbourhood *rows,
                       double *const *y, int count);

/* Where a response goes that the plane would take `from` one value `to`
 * another. */
static inline double moved_response(const Request *request, int column,
                                    double from, double to) {
  const Masses *const masses = &request->masses;
  if (masses->count == 0) {
    return clamp(to, request->low[column], request->high[column]);
  }
  const int64_t gap =
      count_through(masses->value, sizeof(double), masses->count, from);
  return gap > 0 && masses->value[gap - 1] == from
             ? from
             : clamp(to, masses->floor[gap], masses->ceiling[gap]);
}

#endif
