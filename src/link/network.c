#include "network.h"

Nodes nodes_build(Host *host, Metric metric, Kernel kernel,
                  const Points *points) {
  int32_t *order = NULL;
  const Tree tree = tree_build(host, metric, points, &order);
  int32_t *const position = ALLOCATE(host, points->n, int32_t);
  for (int64_t i = 0; i < points->n; i++) {
    position[order[i]] = (int32_t)i;
  }
  return (Nodes){tree, kernel, order, position};
}

double network_outcome(const Network *network, int64_t i, int64_t j) {
  if (i == j && !network->bipartite) {
    return NAN;
  }
  if (network->dense) {
    return matrix_entry(&network->matrix, network->nodes[FROM].order[i],
                        network->nodes[TO].order[j]) -
           network->centre;
  }
  const int64_t from = network->symmetric ? min_count(i, j) : i;
  const int64_t at = links_find(&network->links, from, i + j - from);
  return at >= 0                   ? link_outcome(network, at)
         : network->absent_is_zero ? -network->centre
                                   : NAN;
}

void network_outcomes(const Network *network, End end, const int32_t *node,
                      int64_t count, int64_t other, double *y) {
  const Matrix *const matrix = &network->matrix;
  if (matrix->real == NULL) {
    for (int64_t at = 0; at < count; at++) {
      y[at] = end == FROM ? network_outcome(network, node[at], other)
                          : network_outcome(network, other, node[at]);
    }
    return;
  }
  const int32_t *const order = network->nodes[end].order;
  const int64_t stride[2] = {1, matrix->rows}, step = stride[end];
  const int64_t loop = network->bipartite ? -1 : other;
  const double *const line =
      matrix->real + network->nodes[!end].order[other] * stride[!end];
  const double centre = network->centre;
  for (int64_t at = 0; at < count; at++) {
    y[at] = node[at] == loop ? NAN : line[order[node[at]] * step] - centre;
  }
}
