#include <string.h>

#include "../simd/simd.h"
#include "pair.h"

typedef struct {
  const Network *network;
  NodeTotals *totals;
  int on_base;
} Tally;

static void tally_batch(void *context, const Batch *batch) {
  const Tally *const tally = context;
  double value[BATCH], observed[BATCH];
  batch_source(tally->network, batch, VALUE, 0, value);
  batch_source(tally->network, batch, OBSERVED, tally->on_base, observed);
  for (End end = FROM; end <= TO; end++) {
    for (int64_t at = 0; at < batch->count; at++) {
      tally->totals->sum[end][batch->node[end][at]] += value[at];
      tally->totals->pairs[end][batch->node[end][at]] += observed[at];
    }
  }
}

const NodeTotals *node_totals(Host *host, const Model *model) {
  const Network *const network = &model->network;
  Tally tally = {network, ALLOCATE(host, 1, NodeTotals),
                 has_full_base(network) && !network->dense};
  for (End end = FROM; end <= TO; end++) {
    const int64_t n = network->nodes[end].tree.n;
    const int64_t partners = network->nodes[!end].tree.n - !network->bipartite;
    tally.totals->sum[end] = ALLOCATE(host, n, double);
    tally.totals->pairs[end] = ALLOCATE(host, n, double);
    for (int64_t i = 0; i < n && tally.on_base; i++) {
      tally.totals->pairs[end][i] = (double)partners;
    }
  }
  const Window *const all[2] = {NULL, NULL};
  network_pairs(network, all, 0, tally_batch, &tally);
  return tally.totals;
}

double leave_out_prior(const Model *model, const Plan *plan,
                       const NodeTotals *totals, const int64_t self[2],
                       const Cells *cells, int64_t at) {
  const Network *const network = &model->network;
  const double y = network_outcome(network, self[FROM], self[TO]);
  const int mirrored = !network->bipartite && self[FROM] != self[TO];
  const double mirror = !mirrored ? NAN
                        : network->symmetric
                            ? y
                            : network_outcome(network, self[TO], self[FROM]);
  double pairs = model->pairs + !isnan(y) + !isnan(mirror);
  double sum =
      model->sum + source_value(VALUE, y, 0) + source_value(VALUE, mirror, 0);
  for (End end = FROM; end <= TO; end++) {
    pairs -= totals->pairs[end][self[end]];
    sum -= totals->sum[end][self[end]];
    if (mirrored) {
      pairs -= totals->pairs[end][self[!end]];
      sum -= totals->sum[end][self[!end]];
    }
  }
  cells_row(cells, plan->prior)[at] =
      pairs > 0 ? model->lambda * pairs + model->pseudo_pairs : 0;
  cells_row(cells, plan->mean)[at] = pairs > 0 ? sum / pairs : 0;
  return mirror;
}

typedef struct {
  PairWork *work;
  const Queries *queries;
  End end;
  double *sums;
} OwnJob;

/* The other end's window is the query's own node, with weight 1 and seen from
 * one unit below it, so that this end's factors are all that remain. */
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
      lanes[TO][lane] = own[TO][lane][t];
    }
    weigh_other(plan, cells, term->factor[FROM], -1, a);
    weigh_other(plan, cells, term->factor[TO], 1, b);
    simd->outer_sum(lanes[FROM], 0, none, part);
    simd->add_product(cells_row(cells, t), -1, b, part, BLOCK_CELLS);
    simd->outer_sum(none, 1, lanes[TO], part);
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

/* Takes from a view's sums what the node at `gone` gave them. */
static void subtract_node(const Network *network, End end, const View *view,
                          const Window *others, int64_t gone, View *copy) {
  const double weight = view->window.weight[gone];
  for (int64_t at = 0; at < others->leaves * LEAF; at++) {
    const int64_t i = (int64_t)others->leaf[at / LEAF] * LEAF + at % LEAF;
    const int paired = i < network->nodes->tree.n && i != gone;
    const double y = !paired       ? NAN
                     : end == FROM ? network_outcome(network, gone, i)
                                   : network_outcome(network, i, gone);
    copy->value[i] = view->value[i] - weight * source_value(VALUE, y, 0);
    if (!network->complete) {
      copy->observed[i] =
          view->observed[i] - weight * (source_value(OBSERVED, y, 0) -
                                        (paired && has_full_base(network)));
    }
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
    subtract_node(network, end, view[end], &view[!end]->window, self[!end],
                  copy + end);
  }
}
