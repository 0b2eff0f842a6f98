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

static double dense_entry(const Network *network, const Matrix *matrix,
                          int64_t i, int64_t j) {
  return matrix_entry(matrix, network->nodes[FROM].order[i],
                      network->nodes[TO].order[j]);
}

static int64_t find_link(const Network *network, int64_t i, int64_t j) {
  const int64_t from = network->symmetric ? min_count(i, j) : i;
  return links_find(&network->links, from, i + j - from);
}

double network_outcome(const Network *network, int64_t i, int64_t j) {
  if (i == j && !network->bipartite) {
    return NAN;
  }
  if (network->dense) {
    return dense_entry(network, &network->matrix, i, j) - network->centre;
  }
  const int64_t at = find_link(network, i, j);
  return at >= 0                   ? link_outcome(network, at)
         : network->absent_is_zero ? -network->centre
                                   : NAN;
}

double network_weight(const Network *network, int64_t i, int64_t j) {
  if (!network->weighted) {
    return 1;
  }
  if (network->dense) {
    return dense_entry(network, &network->weights, i, j);
  }
  const int64_t at = find_link(network, i, j);
  return at >= 0 ? network->links.weight[at] : 1;
}

/* Reads part of one row or column of a matrix of doubles, less `centre`. */
static void read_line(const Network *network, const Matrix *matrix,
                      double centre, End end, const int32_t *node,
                      int64_t count, int64_t other, double *out) {
  const int32_t *const order = network->nodes[end].order;
  const int64_t stride[2] = {1, matrix->rows}, step = stride[end];
  const int64_t loop = network->bipartite ? -1 : other;
  const double *const line =
      matrix->real + network->nodes[!end].order[other] * stride[!end];
  for (int64_t at = 0; at < count; at++) {
    out[at] = node[at] == loop ? NAN : line[order[node[at]] * step] - centre;
  }
}

void network_outcomes(const Network *network, End end, const int32_t *node,
                      int64_t count, int64_t other, double *y) {
  if (network->matrix.real != NULL) {
    read_line(network, &network->matrix, network->centre, end, node, count,
              other, y);
    return;
  }
  for (int64_t at = 0; at < count; at++) {
    y[at] = end == FROM ? network_outcome(network, node[at], other)
                        : network_outcome(network, other, node[at]);
  }
}

void network_weights(const Network *network, End end, const int32_t *node,
                     int64_t count, int64_t other, double *w) {
  if (network->dense) {
    read_line(network, &network->weights, 0, end, node, count, other, w);
    return;
  }
  for (int64_t at = 0; at < count; at++) {
    w[at] = end == FROM ? network_weight(network, node[at], other)
                        : network_weight(network, other, node[at]);
  }
}
