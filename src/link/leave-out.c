#include <string.h>

#include "../simd/simd.h"
#include "loops.h"
#include "leave-out.h"
#include "pair.h"

typedef struct {
  PairWork *work;
  const Queries *queries;
  End end;
  double *sums;
} OwnJob;

/* Sums the terms over the pairs of a query's own node with the nodes in its
 * window. The other end's window is that one node, with weight 1. Its query is
 * put at the node's coordinates less 1, so that every z there is 1 and only
 * this end's factors remain. */
static void own_sum(void *context, int64_t row, int thread) {
  const OwnJob *const job = context;
  PairWork *const work = job->work + thread;
  const Nodes *const nodes = work->model->network.nodes;
  const int64_t self = nodes->position[job->queries->self[row] - 1];
  const int64_t terms = work->plan->overlap;
  View *const other = work->view + !job->end;
  view_move(work->view + job->end, nodes, job->queries, row, work->packet);
  for (int k = 0; k < nodes->tree.metric.d; k++) {
    other->query[k] = work->view[job->end].query[k] - 1;
  }
  other->window.leaves = 1;
  other->window.leaf[0] = (int32_t)(self / LEAF);
  other->window.weight[self] = 1;
  pair_sum_terms(work, 1);
  other->window.weight[self] = 0;
  memcpy(job->sums + row * terms, work->cell.row,
         (size_t)terms * sizeof(double));
}

const double *own_sums(Host *host, const Model *model, const Plan *plan,
                       const Queries *queries, End end) {
  const int64_t count = queries->points.n;
  OwnJob job = {pair_work_make(host, model, plan), queries, end,
                ALLOCATE(host, count * plan->overlap, double)};
  parallel_for(host, count,
               10.0 * (double)(count * model->network.nodes->tree.n), own_sum,
               &job);
  return job.sums;
}

/* Fills `row` with the weight times z_k z_l of a factor at the other query,
 * which lies at `sign` * (x - x'). */
static void weigh_other(const Plan *plan, const Cells *cells, Factor factor,
                        double sign, double *row) {
  const int index[2] = {factor.k, factor.l};
  const double *const weight = cells_row(cells, plan->left_out + SAME_NODE);
  simd->fill(row, 0, BLOCK_CELLS);
  simd->add_multiple(row, factor.k > 0 && factor.l == 0 ? sign : 1, weight,
                     BLOCK_CELLS);
  if (factor.squared) {
    simd->multiply(row, weight, BLOCK_CELLS);
  }
  for (int at = 0; at < 2 && index[at] > 0; at++) {
    simd->multiply(row, cells_row(cells, plan->offset + index[at] - 1),
                   BLOCK_CELLS);
  }
}

void leave_out_sums(const Plan *plan, const double *own[2][STRIP],
                    const Cells *cells) {
  static const double none[STRIP];
  double a[BLOCK_CELLS], b[BLOCK_CELLS], part[BLOCK_CELLS], lanes[2][STRIP];
  for (int t = 0; t < plan->overlap; t++) {
    const Term *const term = plan->term + t;
    for (int lane = 0; lane < STRIP; lane++) {
      lanes[FROM][lane] = own[FROM][lane][t];
      lanes[TO][lane] = own[TO][lane % PACKET][t];
    }
    weigh_other(plan, cells, term->factor[FROM], -1, a);
    weigh_other(plan, cells, term->factor[TO], 1, b);
    link_loops()->outer_sum(lanes[FROM], 0, none, part);
    simd->add_product(cells_row(cells, t), -1, b, part, BLOCK_CELLS);
    link_loops()->outer_sum(none, 1, lanes[TO], part);
    simd->add_product(part, -1, b,
                      cells_row(cells, plan->left_out + (int)term->source),
                      BLOCK_CELLS);
    simd->add_product(cells_row(cells, t), -1, a, part, BLOCK_CELLS);
  }
  for (End end = FROM; end <= TO && plan->errors; end++) {
    for (int f = 0; f < plan->factors[end]; f++) {
      weigh_other(plan, cells, plan->factor[end][f], end == FROM ? -1 : 1, a);
      simd->add_multiple(cells_row(cells, plan->margin[end] + f), -1, a,
                         BLOCK_CELLS);
    }
  }
}

/* Takes from a view's sums, at one `leaf` of the other end, what the node at
 * `gone` gave them. */
static void subtract_node(const Network *network, End end, const View *view,
                          int64_t leaf, int64_t gone, View *copy) {
  const End other = end == FROM ? TO : FROM;
  const int64_t first = leaf * LEAF,
                count = tree_leaf_size(&network->nodes->tree, leaf);
  int32_t node[LEAF];
  double y[LEAF], w[LEAF], given[LEAF];
  const Outcomes pairs = {y, network->weighted ? w : NULL};
  for (int64_t at = 0; at < LEAF; at++) {
    node[at] = (int32_t)(first + at);
  }
  network_outcomes(network, other, node, count, gone, y);
  if (network->weighted) {
    network_weights(network, other, node, count, gone, w);
  }
  for (Source source = VALUE; source <= COUNT && view->sum[source] != NULL;
       source++) {
    simd->fill(given, is_in_base(source) && has_full_base(network) ? -1 : 0,
               LEAF);
    if (gone / LEAF == leaf) {
      given[gone % LEAF] = 0; /* the base pairs no node with itself */
    }
    link_loops()->add_source(given, source, &pairs, &pairs, count);
    memcpy(copy->sum[source] + first, view->sum[source] + first, sizeof given);
    simd->add_multiple(copy->sum[source] + first, -view->window.weight[gone],
                       given, count);
  }
}

void leave_out_views(const Network *network, const View *const view[2],
                     const int64_t self[2], View copy[2]) {
  for (End end = FROM; end <= TO; end++) {
    const Window *const window = &view[end]->window;
    Window *const kept = &copy[end].window;
    clear_leaves(kept, kept->weight);
    kept->leaves = window->leaves;
    for (int64_t at = 0; at < window->leaves; at++) {
      const int64_t first = (int64_t)(kept->leaf[at] = window->leaf[at]) * LEAF;
      memcpy(kept->weight + first, window->weight + first,
             LEAF * sizeof(double));
    }
    kept->weight[self[!end]] = 0;
    memcpy(copy[end].query, view[end]->query,
           sizeof(double) * network->nodes->tree.metric.p);
    const Window *const others = &view[!end]->window;
    for (int64_t at = 0; at < others->leaves; at++) {
      subtract_node(network, end, view[end], others->leaf[at], self[!end],
                    copy + end);
    }
  }
}
