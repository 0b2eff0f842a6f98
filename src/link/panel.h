/* The kernel matrix of a set of queries, in the form that products want.
 *
 * Queries are put in spatial order and taken PACKET at a time. A packet's Panel
 * lists the nodes that any of its queries reaches, with their weights, so the
 * zeros outside the kernel's support cost nothing. */
#ifndef LINKSMOOTH_PANEL_H
#define LINKSMOOTH_PANEL_H

#include "model.h"

typedef struct {
  int64_t count;
  int32_t *node;  /* positions, ascending */
  double *weight; /* count x PACKET, by rows */
  double *packet; /* the queries, p x PACKET */
  double *margin; /* each factor's sum, factors x PACKET */
} Panel;

/* The queries at one end. */
typedef struct {
  const Nodes *nodes;
  const Plan *plan;
  End end;
  const Queries *queries;
  const int32_t *order; /* the query at each place */
  int64_t packets;
  int64_t *capacity; /* a bound on each panel's count */
  int64_t largest;   /* of those bounds */
  Panel *panel;
  int32_t **leaves; /* scratch for each thread */
  double **scratch;
} Panels;

/* Orders the queries and sizes the panels, but builds none. */
Panels panels_plan(Host *host, const Model *model, const Plan *plan,
                   const Queries *queries, End end);

/* Where to stop so that the panels from `first`, at `extra` more bytes each,
 * take about `bytes`. Whole strips are taken, and at least `fewest` packets. */
int64_t panels_fitting(const Panels *panels, int64_t first, int64_t fewest,
                       double extra, double bytes);

void panels_build(Host *host, const Panels *panels, int64_t first, int64_t end);

/* Rows `first` to `end` of a panel's weights times a factor: the panel's own
 * memory, or `thread`'s scratch. */
const double *panel_weights(const Panels *panels, int64_t packet, Factor factor,
                            int64_t first, int64_t end, int thread);

/* The query at `place`; places past the last repeat it. */
static inline int64_t query_at(const Panels *panels, int64_t place) {
  return panels->order[min_count(place, panels->queries->points.n - 1)];
}

#endif
