/* Okuno and Yano's simulated network: an undirected pair is linked with the
 * mean of its coordinates' products as the probability. */
#ifndef LINKSMOOTH_DRAW_H
#define LINKSMOOTH_DRAW_H

#include "../core/host.h"
#include "../core/space.h"

/* Draws every pair, but returns the outcomes `y` and their `mean` (unless NULL)
 * only among the first `kept` nodes. `sums` gets those of both over all pairs.
 */
void draw_links(Host *host, const Points *points, int d, int64_t kept,
                uint64_t seed, double *y, double *mean, double sums[2]);

#endif
