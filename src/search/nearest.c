#include <math.h>
#include <string.h>

#include "../core/order.h"
#include "loops.h"
#include "nearest.h"

/* Above this dimension, neighbouring queries say little about the radius. */
enum { LOW_DIMENSION = 5, DEEPEST = 34 };

/* Greater than any squared distance but that between strata. */
static const double WHOLE_STRATUM = 1e307;

Searcher searcher_make(Host *host, const Index *index, int64_t needed,
                       int64_t capacity) {
  const int64_t p = index->tree.metric.p, room = capacity + LEAF + LEAF;
  Searcher searcher = {.index = index,
                       .needed = needed,
                       .capacity = capacity,
                       .mass = ALLOCATE(host, room, double),
                       .packet = ALLOCATE(host, p * PACKET, double),

                       .last_query = ALLOCATE(host, p, double)};
  for (int lane = 0; lane < PACKET; lane++) {
    searcher.found[lane].distance = ALLOCATE(host, room, double);
    searcher.found[lane].point = ALLOCATE(host, room, int32_t);
  }
  return searcher;
}

void searcher_restart(Searcher *searcher) {
  searcher->last_kth = searcher->usual_kth = INFINITY;
}

static double with_ties(double distance) {
  return distance * (1 + TIE_TOLERANCE);
}

int narrow_candidates(const Searcher *searcher, Candidates *found,
                      int64_t needed) {
  const Index *const index = searcher->index;
  double *const mass = index->start != NULL ? searcher->mass : NULL;
  int64_t rows = mass != NULL ? 0 : found->count;
  for (int64_t i = 0; mass != NULL && i < found->count; i++) {
    const int64_t here = point_rows(index, found->point[i]);
    mass[i] = (double)here;
    rows += here;
  }
  found->rows = min_count(rows, needed);
  if (rows < needed) {
    return 0;
  }
  found->kth = rows > 0 ? select_value(found->distance, mass, found->count,
                                       (double)needed)
                        : 0;
  found->count = search_loops()->keep_within(
      found->distance, found->point, found->count, with_ties(found->kth));
  return 1;
}

/* Scans a leaf for the `wanted` queries. Returns 0 if a buffer is too small. */
static int visit_leaf(Searcher *searcher, int64_t leaf, const double *queries,
                      unsigned wanted, double *radius) {
  search_loops()->scan_leaf(&searcher->index->tree, leaf, queries, wanted,
                            radius, searcher->found);
  for (; wanted != 0; wanted &= wanted - 1) {
    const int64_t lane = __builtin_ctz(wanted);
    Candidates *const found = searcher->found + lane;
    if (found->count >= found->limit) {
      if (narrow_candidates(searcher, found, searcher->needed)) {
        radius[lane] = lesser(radius[lane], with_ties(found->kth));
      }
      found->limit = 2 * found->count + PACKET;
    }
    if (found->count > searcher->capacity) {
      return 0;
    }
  }
  return 1;
}

typedef struct {
  int64_t node;
  int height;
  double gap[PACKET];
} Pending;

static double fill_pending(const Searcher *searcher, int64_t node, int height,
                           Pending *pending) {
  const Tree *const tree = &searcher->index->tree;
  double sum = 0;
  pending->node = node;
  pending->height = height;
  search_loops()->box_gaps(&tree->metric, tree_box(tree, node),
                           searcher->packet, pending->gap);
  for (int lane = 0; lane < PACKET; lane++) {
    sum += pending->gap[lane];
  }
  return sum;
}

/* Collects the points within each query's radius, nearer branches first. A
 * negative radius leaves a query out. Boxes are pruned with a margin, because
 * their gaps are not rounded as the distances are. */
static int walk(Searcher *searcher, const double *queries, double *radius) {
  const Tree *const tree = &searcher->index->tree;
  Pending stack[DEEPEST];
  fill_pending(searcher, 1, tree->depth, stack);
  for (int top = 0; top >= 0;) {
    const int64_t node = stack[top].node;
    const int height = stack[top].height;
    const int64_t leaf = tree_first_leaf(tree, node, height);
    unsigned wanted = 0;
    for (int lane = 0; lane < PACKET; lane++) {
      wanted |= (unsigned)(stack[top].gap[lane] <= with_ties(radius[lane]))
                << lane;
    }
    if (wanted == 0 || leaf >= tree->leaves) {
      top--;
    } else if (height > 0) {
      const double right =
          fill_pending(searcher, 2 * node + 1, height - 1, stack + top);
      if (fill_pending(searcher, 2 * node, height - 1, stack + ++top) > right) {
        const Pending nearer = stack[top - 1];
        stack[top - 1] = stack[top];
        stack[top] = nearer;
      }
    } else {
      top--;
      if (!visit_leaf(searcher, leaf, queries, wanted, radius)) {
        return 0;
      }
    }
  }
  return 1;
}

/* A radius that must suffice, by the triangle inequality. */
static double safe_radius(const Searcher *searcher, const double *query) {
  const Metric *const metric = &searcher->index->tree.metric;
  double apart = 0;
  for (int k = 0; k < metric->p; k++) {
    const double z = query[k] - searcher->last_query[k];
    apart += k < metric->d ? z * z
             : z != 0      ? metric->penalty[k - metric->d]
                           : 0;
  }
  const double reach = sqrt(searcher->last_kth) + sqrt(apart);
  return with_ties(with_ties(reach * reach));
}

static void remember(Searcher *searcher, const double *queries, int count) {
  const int64_t p = searcher->index->tree.metric.p;
  searcher->usual_kth = 0;
  for (int lane = 0; lane < count; lane++) {
    searcher->usual_kth += searcher->found[lane].kth / count;
  }
  searcher->last_kth = searcher->found[count - 1].kth;
  memcpy(searcher->last_query, queries + (count - 1) * p,
         (size_t)p * sizeof(double));
}

int search_packet(Searcher *searcher, const double *queries, int count) {
  const int64_t p = searcher->index->tree.metric.p;
  const double slack = 1.2 + 4 / sqrt((double)searcher->needed);
  const double hoped =
      p <= LOW_DIMENSION ? searcher->usual_kth * slack : INFINITY;
  unsigned open = (1U << count) - 1;
  fill_packet(queries, count, (int)p, searcher->packet);
  /* A hopeful radius is tried first, then a safe one, then none. */
  for (int attempt = 0; open != 0 && attempt < 3; attempt++) {
    double radius[PACKET];
    for (int lane = 0; lane < PACKET; lane++) {
      radius[lane] = -1;
      if (open >> lane & 1) {
        radius[lane] = lesser(
            attempt < 2 ? safe_radius(searcher, queries + lane * p) : INFINITY,
            attempt < 1 ? lesser(hoped, WHOLE_STRATUM) : WHOLE_STRATUM);
        searcher->found[lane].count = 0;
        searcher->found[lane].limit = 2 * searcher->needed + PACKET;
      }
    }
    if (!walk(searcher, queries, radius)) {
      return 0;
    }
    for (int lane = 0; lane < count; lane++) {
      Candidates *const found = searcher->found + lane;
      if ((open >> lane & 1) &&
          narrow_candidates(searcher, found, searcher->needed) &&
          with_ties(found->kth) <= radius[lane]) {
        open &= ~(1U << lane);
      }
    }
  }
  for (; open != 0; open &= open - 1) {
    Candidates *const found = searcher->found + __builtin_ctz(open);
    narrow_candidates(searcher, found, found->rows); /* all of a stratum */
  }
  remember(searcher, queries, count);
  return 1;
}
