#include "panel.h"
#include "../search/loops.h"
#include "loops.h"

static int64_t find_leaves(const Panels *panels, int64_t packet, int thread) {
  return tree_leaves_near(&panels->nodes->tree, panels->panel[packet].packet,
                          PACKET, kernel_reach(&panels->nodes->kernel),
                          panels->leaves[thread]);
}

static void size_panel(void *context, int64_t packet, int thread) {
  const Panels *const panels = context;
  const Points *const points = &panels->queries->points;
  for (int64_t k = 0; k < panels->nodes->tree.metric.p; k++) {
    for (int lane = 0; lane < PACKET; lane++) {
      panels->panel[packet].packet[k * PACKET + lane] =
          points->x[k * points->n + query_at(panels, packet * PACKET + lane)];
    }
  }
  panels->capacity[packet] = find_leaves(panels, packet, thread) * LEAF;
}

Panels panels_plan(Host *host, const Model *model, const Plan *plan,
                   const Queries *queries, End end) {
  const Tree *const tree = &model->network.nodes[end].tree;
  Panels panels = {.nodes = model->network.nodes + end,
                   .plan = plan,
                   .end = end,
                   .queries = queries,
                   .order = spatial_order(host, tree->metric, &queries->points),
                   .packets = groups_of(PACKET, queries->points.n)};
  const int64_t each = (int64_t)(tree->metric.p + plan->factors[end]) * PACKET;
  double *const memory = ALLOCATE(host, panels.packets * each, double);
  panels.capacity = ALLOCATE(host, panels.packets, int64_t);
  panels.panel = ALLOCATE(host, panels.packets, Panel);
  for (int64_t packet = 0; packet < panels.packets; packet++) {
    panels.panel[packet].packet = memory + packet * each;
    panels.panel[packet].margin =
        memory + packet * each + (int64_t)tree->metric.p * PACKET;
  }
  panels.leaves = ALLOCATE(host, host->threads, int32_t *);
  panels.scratch = ALLOCATE(host, host->threads, double *);
  for (int thread = 0; thread < host->threads; thread++) {
    panels.leaves[thread] = ALLOCATE(host, tree->leaves + 1, int32_t);
  }
  parallel_for(host, panels.packets, (double)(panels.packets * tree->n),
               size_panel, &panels);
  for (int64_t packet = 0; packet < panels.packets; packet++) {
    panels.largest = max_count(panels.largest, panels.capacity[packet]);
  }
  for (int thread = 0; thread < host->threads; thread++) {
    panels.scratch[thread] =
        ALLOCATE(host, (panels.largest + tree->metric.p) * PACKET, double);
  }
  return panels;
}

int64_t panels_fitting(const Panels *panels, int64_t first, int64_t fewest,
                       double extra, double bytes) {
  int64_t end = first;
  while (end < panels->packets &&
         (bytes > 0 || end - first < fewest || end % (STRIP / PACKET) != 0)) {
    bytes -= extra + (double)panels->capacity[end++] * PACKET * sizeof(double);
  }
  return end;
}

/* Appends the nodes of a leaf that have weight for some query. */
static void add_leaf(const Panels *panels, int64_t packet, int64_t leaf,
                     const double *queries) {
  const Nodes *const nodes = panels->nodes;
  const int32_t *const self = panels->queries->self;
  Panel *const panel = panels->panel + packet;
  double weight[PACKET][LEAF];
  for (int64_t lane = 0; lane < PACKET; lane++) {
    search_loops()->leaf_weights(&nodes->tree, &nodes->kernel, leaf,
                                 queries + lane * nodes->tree.metric.p,
                                 weight[lane]);
    if (self != NULL) {
      const int64_t own =
          nodes->position[self[query_at(panels, packet * PACKET + lane)] - 1];
      if (own / LEAF == leaf) {
        weight[lane][own % LEAF] = 0;
      }
    }
  }
  panel->count += link_loops()->keep_weighted(
      weight[0], (int32_t)(leaf * LEAF), panel->node + panel->count,
      panel->weight + panel->count * PACKET);
}

typedef struct {
  const Panels *panels;
  int64_t first;
} PanelJob;

static void build_panel(void *context, int64_t item, int thread) {
  const PanelJob *const job = context;
  const Panels *const panels = job->panels;
  const int64_t packet = job->first + item, p = panels->nodes->tree.metric.p;
  Panel *const panel = panels->panel + packet;
  double *const queries = panels->scratch[thread];
  for (int64_t at = 0; at < p * PACKET; at++) {
    queries[at] = panel->packet[at % p * PACKET + at / p];
  }
  const int64_t leaves = find_leaves(panels, packet, thread);
  panel->count = 0;
  for (int64_t at = 0; at < leaves; at++) {
    add_leaf(panels, packet, panels->leaves[thread][at], queries);
  }
  for (int64_t f = 0; f < panels->plan->factors[panels->end]; f++) {
    const Factor factor = panels->plan->factor[panels->end][f];
    link_loops()->lane_sums(
        panel_weights(panels, packet, factor, 0, panel->count, thread),
        panel->count, panel->margin + f * PACKET);
  }
}

void panels_build(Host *host, const Panels *panels, int64_t first,
                  int64_t end) {
  int64_t total = 0;
  for (int64_t packet = first; packet < end; packet++) {
    total += panels->capacity[packet];
  }
  int32_t *node = ALLOCATE(host, total, int32_t);
  double *weight = ALLOCATE(host, total * PACKET, double);
  for (int64_t packet = first; packet < end; packet++) {
    panels->panel[packet].node = node;
    panels->panel[packet].weight = weight;
    node += panels->capacity[packet];
    weight += panels->capacity[packet] * PACKET;
  }
  PanelJob job = {panels, first};
  parallel_for(host, end - first, 30.0 * (double)total, build_panel, &job);
}

const double *panel_weights(const Panels *panels, int64_t packet, Factor factor,
                            int64_t first, int64_t end, int thread) {
  const Panel *const panel = panels->panel + packet;
  if (factor.k == 0 && !factor.squared) {
    return panel->weight + first * PACKET;
  }
  const Panel part = {end - first, panel->node + first,
                      panel->weight + first * PACKET, panel->packet, NULL};
  link_loops()->apply_factor(&panels->nodes->tree, &part, factor,
                             panels->scratch[thread]);
  return panels->scratch[thread];
}
