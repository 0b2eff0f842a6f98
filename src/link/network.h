/* A network's outcomes, held as the user's matrix or as a list of links.
 *
 * Rows are the nodes that a pair comes from and columns those it goes to.
 * Both are addressed by their position in spatial order. NaN is an unobserved
 * pair, and in a one-mode network so is a node paired with itself. An observed
 * pair may have a positive weight w, its precision; otherwise w = 1. The weight
 * of an unobserved pair is ignored, whatever it holds.
 *
 * A dense matrix is never copied or rearranged. Links are sorted into blocks,
 * by the cells (aligned runs of positions) of their two ends, so that those
 * between two windows can be found without looking at the rest. An undirected
 * link is held once. An indexed network may be shared by threads. */
#ifndef LINKSMOOTH_NETWORK_H
#define LINKSMOOTH_NETWORK_H

#include <math.h>

#include "../search/tree.h"

typedef enum { FROM, TO } End;

/* One set of nodes. A one-mode network has the same set at both ends. */
typedef struct {
  Tree tree;
  Kernel kernel;
  const int32_t *order;    /* the node at each position */
  const int32_t *position; /* the position of each node */
} Nodes;

/* A matrix by columns; one of the two pointers is NULL. */
typedef struct {
  int64_t rows, columns;
  const double *real;
  const int32_t *integer;
} Matrix;

/* Links as they arrive: nodes numbered from 1, and no values for presence. */
typedef struct {
  int64_t count;
  const int32_t *node[2];
  const double *value, *weight;
} LinkList;

enum { MOST_CELLS = 1024 };
typedef struct {
  int cell_bits[2];
  int64_t cells[2];
  const int64_t *start; /* of each block, from-cell by to-cell */
  int32_t *node[2];
  double *value, *weight;
  int sorted; /* are the links of crowded blocks in order? */
} LinkBlocks;

typedef struct {
  Nodes nodes[2];
  int dense, symmetric, bipartite;
  int absent_is_zero; /* is a pair that no link lists observed? */
  int weighted;
  int complete;  /* are all pairs observed, with weight 1? */
  double centre; /* subtracted from every outcome */
  Matrix matrix, weights;
  LinkBlocks links;
} Network;

/* The functions of a pair that are summed over windows. */
typedef enum {
  VALUE,     /* w y */
  WEIGHT,    /* w */
  COUNT,     /* 1 */
  SQUARE,    /* w y^2 */
  ASYMMETRY, /* see source_value() */
  SAME_NODE  /* the identity matrix */
} Source;

/* The full base is the sum over all pairs of distinct nodes with weight 1,
 * which is a product of sums over each end. Are WEIGHT and COUNT found from it,
 * by adding what the listed pairs differ by? */
static inline int has_full_base(const Network *network) {
  return network->dense ? network->complete : network->absent_is_zero;
}

static inline int is_in_base(Source source) {
  return source == WEIGHT || source == COUNT;
}

static inline double matrix_entry(const Matrix *matrix, int64_t row,
                                  int64_t column) {
  const int64_t at = column * matrix->rows + row;
  if (matrix->real != NULL) {
    return matrix->real[at];
  }
  return matrix->integer[at] == INT32_MIN ? NAN : (double)matrix->integer[at];
}

/* A source's value at weight 1, for outcome `y` whose mirror has `mirror`.
 * ASYMMETRY shares (y - mirror)^2 between those of the two that are not zero,
 * so that it is as sparse as the network. */
static inline double source_value(Source source, double y, double mirror) {
  if (isnan(y)) {
    return 0;
  }
  if (source == ASYMMETRY) {
    return y == 0 || isnan(mirror)
               ? 0
               : (y - mirror) * (y - mirror) * (mirror == 0 ? 1 : 0.5);
  }
  return source == VALUE ? y : source == SQUARE ? y * y : 1;
}

/* That value at weight `w`. A difference of mirrors has the harmonic mean of
 * their weights as its own. */
static inline double weigh_source(Source source, double value, double w,
                                  double mirror_w) {
  if (value == 0 || source == COUNT) {
    return value;
  }
  return value * (source == ASYMMETRY ? 2 / (1 / w + 1 / mirror_w) : w);
}

Nodes nodes_build(Host *host, Metric metric, Kernel kernel,
                  const Points *points);

/* Sorts `list` into `network->links`. The nodes must be built. */
void network_index_links(Host *host, Network *network, const LinkList *list);

/* Where the link between positions i and j is held, or -1. Links between
 * similar nodes crowd into few blocks, so sort those before looking for many.
 */
int64_t links_find(const LinkBlocks *links, int64_t i, int64_t j);
void links_sort(Host *host, LinkBlocks *links);

static inline double link_outcome(const Network *network, int64_t at) {
  return network->links.value != NULL ? network->links.value[at]
                                      : 1 - network->centre;
}

/* The centred outcome of the pair at positions (i, j), or NaN. */
double network_outcome(const Network *network, int64_t i, int64_t j);

/* The same for `count` positions at one `end`, each with the node at `other`.
 */
void network_outcomes(const Network *network, End end, const int32_t *node,
                      int64_t count, int64_t other, double *y);

/* The weights of those same pairs. The second is for weighted networks only. */
double network_weight(const Network *network, int64_t i, int64_t j);
void network_weights(const Network *network, End end, const int32_t *node,
                     int64_t count, int64_t other, double *w);

/* Some nodes at one end: the leaves that hold them, in order, and a weight for
 * every position, zero for nodes that are not among them. */
typedef struct {
  int64_t leaves;
  int32_t *leaf;
  double *weight;
} Window;

/* Listed pairs, handed over a batch at a time. */
enum { BATCH = 512 };
typedef struct {
  int64_t count;
  int32_t node[2][BATCH];
  double y[BATCH];
  double w[BATCH]; /* in a weighted network only */
} Batch;
typedef void (*BatchUser)(void *context, const Batch *batch);

/* Hands `use` the pairs between two windows, where NULL stands for all nodes.
 * It gets the listed links, or with `every` (and always from a matrix) all
 * ordered pairs of distinct nodes. */
void network_pairs(const Network *network, const Window *const window[2],
                   int every, BatchUser use, void *context);

/* The values of `source` for a batch from network_pairs(), less what the full
 * base has counted if `on_base`. */
void batch_source(const Network *network, const Batch *batch, Source source,
                  int on_base, double *value);

#endif
