/* The exact search for the points that hold a query's nearest rows.
 *
 * PACKET nearby queries walk the tree together, so a box is tested against all
 * of them in one step and a leaf is read from memory once. Where the boxes
 * prune nothing, in high dimension, that is blocked brute force.
 *
 * There is no heap. Points within the current radius are appended to a buffer,
 * and when that holds twice what is needed, selection shrinks the radius. The
 * first radius is carried over from the last packet. Each thread needs its own
 * Searcher. */
#ifndef LINKSMOOTH_NEAREST_H
#define LINKSMOOTH_NEAREST_H

#include "index.h"

/* The points within the tie tolerance of the `kth` squared distance, which
 * is that of the nearest `rows`: those needed, or all that a stratum has. */
typedef struct {
  int64_t count, limit, rows;
  double *distance;
  int32_t *point;
  double kth;
} Candidates;

typedef struct {
  const Index *index;
  int64_t needed; /* rows */
  int64_t capacity;
  Candidates found[PACKET];
  double *mass, *packet;
  double *last_query, last_kth, usual_kth;
} Searcher;

Searcher searcher_make(Host *host, const Index *index, int64_t needed,
                       int64_t capacity);

/* Forgets the last packet, so that results do not depend on what came before.
 */
void searcher_restart(Searcher *searcher);

/* Searches for `count` queries of p coordinates each. Returns 0 if ties need
 * more than the capacity. */
int search_packet(Searcher *searcher, const double *queries, int count);

/* Keeps only what the nearest `needed` rows require. Returns 0, and keeps
 * all, if there are fewer. */
int narrow_candidates(const Searcher *searcher, Candidates *found,
                      int64_t needed);

#endif
