#include <string.h>

#include "../search/loops.h"
#include "view.h"

View view_make(Host *host, const Network *network, End end, int node_sums) {
  const Tree *const tree = &network->nodes[end].tree;
  const int64_t others = network->nodes[!end].tree.leaves * LEAF;
  View view = {.query = ALLOCATE(host, tree->metric.p, double)};
  view.window.leaf = ALLOCATE(host, tree->leaves + 1, int32_t);
  view.window.weight = ALLOCATE(host, tree->leaves * LEAF, double);
  for (int source = 0; source < node_sums; source++) {
    view.sum[source] = ALLOCATE(host, others, double);
  }
  return view;
}

void clear_leaves(const Window *window, double *values) {
  for (int64_t at = 0; at < window->leaves; at++) {
    memset(values + (int64_t)window->leaf[at] * LEAF, 0, LEAF * sizeof(double));
  }
}

void view_move(View *view, const Nodes *nodes, const Queries *queries,
               int64_t row, double *packet) {
  Window *const window = &view->window;
  const Tree *const tree = &nodes->tree;
  clear_leaves(window, window->weight);
  copy_point(&queries->points, tree->metric.p, row, view->query);
  fill_packet(view->query, 1, tree->metric.p, packet);
  window->leaves = tree_leaves_near(tree, packet, 1,
                                    kernel_reach(&nodes->kernel), window->leaf);
  for (int64_t at = 0; at < window->leaves; at++) {
    const int64_t leaf = window->leaf[at];
    search_loops()->leaf_weights(tree, &nodes->kernel, leaf, view->query,
                                 window->weight + leaf * LEAF);
  }
  if (queries->self != NULL) {
    window->weight[nodes->position[queries->self[row] - 1]] = 0;
  }
}
