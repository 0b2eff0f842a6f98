/* The state shared by engine.c, which takes queries a round at a time, and the
 * two ways to answer them: answer.c and twins.c. */
#ifndef LINKSMOOTH_ROUND_H
#define LINKSMOOTH_ROUND_H

#include "engine.h"

/* A buffered row has, for each k, the statistic, n_eff and the kernel's mass.
 */
typedef struct {
  const Job *job;
  int64_t width, row_width; /* of a statistic, and of a buffered row */
  int64_t count;
  const int32_t *query; /* whose answer each row holds */
  double *buffer;
} Round;

/* Room for a neighbourhood of `capacity` rows, and for the job's statistic. */
Neighbourhood neighbourhood_make(Host *host, const Job *job, int64_t capacity);

/* Fills the buffer by searching for each query. */
void answer_round(Host *host, const Round *round);

/* A left-out row with more than k twins has just them as its neighbours, and
 * searching for each would be quadratic. This moves such queries to the end of
 * `query`, point by point, and returns how many there are. */
int64_t list_twins(Host *host, const Job *job, int32_t *query);

/* Fills the buffer for queries from that list. */
void answer_twins(Host *host, const Round *round);

#endif
