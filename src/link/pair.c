#include <string.h>

#include "../simd/simd.h"
#include "loops.h"
#include "pair.h"

PairWork *pair_work_make(Host *host, const Model *model, const Plan *plan) {
  const Network *const network = &model->network;
  const int64_t columns = max_count(network->nodes[FROM].tree.metric.p,
                                    network->nodes[TO].tree.metric.p);
  PairWork *const work = ALLOCATE(host, host->threads, PairWork);
  for (int thread = 0; thread < host->threads; thread++) {
    work[thread] =
        (PairWork){.model = model,
                   .plan = plan,
                   .view = {view_make(host, network, FROM, plan->node_sums),
                            view_make(host, network, TO, plan->node_sums)},
                   .cell = {1, ALLOCATE(host, plan->rows, double)},
                   .basis = ALLOCATE(host, (int64_t)plan->p * BATCH, double),
                   .packet = ALLOCATE(host, columns * PACKET, double)};
  }
  return work;
}

static void fill_basis(const PairWork *work, const Batch *batch) {
  double *column = work->basis;
  for (int64_t at = 0; at < batch->count; at++) {
    column[at] = 1;
  }
  for (End end = FROM; end <= TO; end++) {
    const Tree *const tree = &work->model->network.nodes[end].tree;
    for (int k = 0; k < work->plan->slopes[end]; k++) {
      column += BATCH;
      for (int64_t at = 0; at < batch->count; at++) {
        column[at] = tree_coordinate(tree, batch->node[end][at], k) -
                     work->view[end].query[k];
      }
    }
  }
}

static void add_node_sums(const PairWork *work, const Batch *batch,
                          Source source, const double *value) {
  for (End end = FROM; end <= TO; end++) {
    const View *const view = work->view + end;
    double *const sum = view->sum[source];
    for (int64_t at = 0; at < batch->count; at++) {
      sum[batch->node[!end][at]] +=
          value[at] * view->window.weight[batch->node[end][at]];
    }
  }
}

static void add_batch(void *context, const Batch *batch) {
  const PairWork *const work = context;
  const Network *const network = &work->model->network;
  const Plan *const plan = work->plan;
  double weight[BATCH], value[BATCH];
  for (int64_t at = 0; at < batch->count; at++) {
    weight[at] = work->view[FROM].window.weight[batch->node[FROM][at]] *
                 work->view[TO].window.weight[batch->node[TO][at]];
  }
  fill_basis(work, batch);
  for (Source source = VALUE; source < SAME_NODE; source++) {
    int ready = 0;
    for (int t = 0; t < plan->overlap; t++) {
      const Term *const term = plan->term + t;
      if (term->source != source ||
          (source == WEIGHT && network->complete && work->on_base)) {
        continue;
      }
      if (!ready++) {
        batch_source(network, batch, source, work->on_base, value);
        if ((int)source < plan->node_sums) {
          add_node_sums(work, batch, source, value);
        }
        simd->multiply(value, weight, batch->count);
      }
      work->cell.row[t] += simd->dot3(
          value,
          term->factor[FROM].squared ? weight
                                     : work->basis + (int64_t)term->r * BATCH,
          work->basis + (int64_t)term->c * BATCH, batch->count);
    }
  }
}

void pair_sum_terms(PairWork *work, int every) {
  const Network *const network = &work->model->network;
  const Window *const windows[2] = {&work->view[FROM].window,
                                    &work->view[TO].window};
  memset(work->cell.row, 0, (size_t)work->plan->overlap * sizeof(double));
  for (End end = FROM; end <= TO; end++) {
    for (int source = 0; source < work->plan->node_sums; source++) {
      clear_leaves(windows[!end], work->view[end].sum[source]);
    }
  }
  work->on_base = has_full_base(network) && !every && !network->dense;
  network_pairs(network, windows, every, add_batch, work);
}

static void sum_margins(const PairWork *work) {
  const Network *const network = &work->model->network;
  const Plan *const plan = work->plan;
  const View *const view = work->view;
  double *const cell = work->cell.row;
  for (End end = FROM; end <= TO; end++) {
    for (int f = 0; f < plan->factors[end]; f++) {
      cell[plan->margin[end] + f] =
          link_loops()->window_sum(&network->nodes[end].tree, &view[end].window,
                                   NULL, view[end].query, plan->factor[end][f]);
    }
  }
  double distance = 0;
  for (int k = 0; !network->bipartite && k < network->nodes[FROM].tree.metric.d;
       k++) {
    const double offset = view[FROM].query[k] - view[TO].query[k];
    distance += offset * offset;
    if (k < plan->slopes[FROM]) {
      cell[plan->offset + k] = offset;
    }
  }
  /* Windows more than two radii apart share no node. */
  const int apart = distance > 4 * kernel_reach(&network->nodes[FROM].kernel);
  for (int t = plan->overlap; t < plan->terms; t++) {
    cell[t] = apart ? 0
                    : link_loops()->window_sum(
                          &network->nodes[FROM].tree, &view[FROM].window,
                          view[TO].window.weight, view[FROM].query,
                          plan->term[t].factor[FROM]);
  }
}

/* cell_variance() adds the full base to each node's observed pairs, so sums
 * that were taken over every pair must have it subtracted first. */
static void subtract_base(const PairWork *work, Source source) {
  for (End end = FROM; end <= TO; end++) {
    const View *const view = work->view + end;
    const Window *const others = &work->view[!end].window;
    const double base = work->cell.row[work->plan->margin[end]];
    for (int64_t at = 0; at < others->leaves * LEAF; at++) {
      const int64_t i = (int64_t)others->leaf[at / LEAF] * LEAF + at % LEAF;
      view->sum[source][i] -=
          base - (work->model->network.bipartite ? 0 : view->window.weight[i]);
    }
  }
}

int pair_predict(PairWork *work, const NodeTotals *totals,
                 const Queries queries[2], const int64_t row[2], int every,
                 double *out) {
  const Model *const model = work->model;
  const Network *const network = &model->network;
  const Plan *const plan = work->plan;
  const Cells *const cell = &work->cell;
  int32_t self[2] = {0, 0};
  for (End end = FROM; end <= TO; end++) {
    view_move(work->view + end, network->nodes + end, queries + end, row[end],
              work->packet);
    if (totals != NULL) {
      self[end] = network->nodes[end].position[queries[end].self[row[end]] - 1];
    }
  }
  cells_set_prior(model, plan, cell);
  if (totals != NULL) {
    const int32_t *const nodes[2] = {self + FROM, self + TO};
    leave_out_priors(model, plan, totals, nodes, 1, cell);
    if (!network->bipartite) {
      work->view[FROM].window.weight[self[TO]] = 0;
      work->view[TO].window.weight[self[FROM]] = 0;
    }
  }
  sum_margins(work);
  pair_sum_terms(work, every);
  if (work->on_base) {
    cells_add_base(model, plan, cell);
    if (cell_cancelled(plan, cell, 0)) {
      pair_sum_terms(work, 1);
    }
  }
  if (!work->on_base) {
    cell->row[plan->gross] = cell->row[0];
    for (int source = WEIGHT;
         source < plan->node_sums && has_full_base(network); source++) {
      subtract_base(work, (Source)source);
    }
  }
  cells_estimate(model, plan, cell);
  out[FIT] = cell->row[plan->fit] + network->centre;
  if (plan->errors) {
    const View *const views[2] = {work->view + FROM, work->view + TO};
    cell_variance(model, plan, cell, 0, views, out);
  }
  return cell_empty(plan, cell, 0);
}
