/* The responses that a neighbourhood's distribution is made of. */
#ifndef LINKSMOOTH_MOVING_H
#define LINKSMOOTH_MOVING_H

#include "plane.h"

/* Fills y[c] with response c of the neighbours, for `count` responses. At
 * degree 1 each is moved along the plane to the query, by way of its
 * leave-one-out residual. Returns the effective size for the level. */
double local_responses(const Request *request, const Neighbourhood *rows,
                       double *const *y, int count);

#endif
