/* The overall mean and the prior, without the nodes of a pair. */
#include "totals.h"
#include "../simd/simd.h"
#include "loops.h"

typedef struct {
  const Network *network;
  NodeTotals *totals;
} Tally;

static void tally_batch(void *context, const Batch *batch) {
  const Tally *const tally = context;
  double value[BATCH], observed[BATCH];
  batch_source(tally->network, batch, VALUE, 0, value);
  batch_source(tally->network, batch, OBSERVED, has_full_base(tally->network),
               observed);
  for (End end = FROM; end <= TO; end++) {
    for (int64_t at = 0; at < batch->count; at++) {
      tally->totals[end].sum[batch->node[end][at]] += value[at];
      tally->totals[end].pairs[batch->node[end][at]] += observed[at];
    }
  }
}

static void tally_links(const Network *network, NodeTotals *totals) {
  for (End end = FROM; end <= TO && has_full_base(network); end++) {
    const int64_t partners = network->nodes[!end].tree.n - !network->bipartite;
    simd->rescale(totals[end].pairs, -(double)partners, 1,
                  network->nodes[end].tree.n);
  }
  Tally tally = {network, totals};
  const Window *const all[2] = {NULL, NULL};
  network_pairs(network, all, 0, tally_batch, &tally);
}

static NodeTotals totals_make(Host *host, const Nodes *nodes) {
  return (NodeTotals){ALLOCATE(host, nodes->tree.leaves * LEAF, double),
                      ALLOCATE(host, nodes->tree.leaves * LEAF, double)};
}

static void tally_matrix(Host *host, const Network *network,
                         NodeTotals *totals) {
  NodeTotals rows = totals_make(host, network->nodes + FROM);
  for (int64_t column = 0; column < network->matrix.columns; column++) {
    const int32_t at = network->nodes[TO].position[column];
    link_loops()->add_column_totals(network, column, &rows,
                                    totals[TO].pairs + at, totals[TO].sum + at);
    if (column % 1024 == 1023) {
      host->poll();
    }
  }
  for (int64_t row = 0; row < network->matrix.rows; row++) {
    const int32_t at = network->nodes[FROM].position[row];
    totals[FROM].pairs[at] += rows.pairs[row];
    totals[FROM].sum[at] += rows.sum[row];
  }
}

const NodeTotals *node_totals(Host *host, const Network *network) {
  NodeTotals *const totals = ALLOCATE(host, 2, NodeTotals);
  totals[FROM] = totals_make(host, network->nodes + FROM);
  totals[TO] = network->bipartite ? totals_make(host, network->nodes + TO)
                                  : totals[FROM];
  if (network->dense) {
    tally_matrix(host, network, totals);
  } else {
    tally_links(network, totals);
  }
  return totals;
}

void leave_out_priors(const Model *model, const Plan *plan,
                      const NodeTotals *totals, const int32_t *const self[2],
                      int64_t rows, const Cells *cells) {
  const Network *const network = &model->network;
  const int64_t count = cells->count;
  double *const pairs = cells_row(cells, plan->prior);
  double *const sum = cells_row(cells, plan->mean);
  double y[BLOCK_CELLS], turned[BLOCK_CELLS];
  for (int64_t t = 0, first = 0; first < count; t++, first += rows) {
    const int32_t j = self[TO][t];
    for (int64_t s = 0; s < rows; s++) {
      const int32_t i = self[FROM][s];
      const double apart = network->bipartite || i != j;
      pairs[first + s] =
          model->pairs - totals[FROM].pairs[i] - apart * totals[TO].pairs[j];
      sum[first + s] =
          model->sum - totals[FROM].sum[i] - apart * totals[TO].sum[j];
    }
    network_outcomes(network, FROM, self[FROM], rows, j, y + first);
    if (!network->bipartite && !network->symmetric) {
      network_outcomes(network, TO, self[FROM], rows, j, turned + first);
    }
  }
  /* Both nodes' totals held the pairs between them. */
  link_loops()->add_source(pairs, OBSERVED, y, y, count);
  link_loops()->add_source(sum, VALUE, y, y, count);
  if (!network->bipartite) {
    const double *const mirror = network->symmetric ? y : turned;
    link_loops()->add_source(pairs, OBSERVED, mirror, y, count);
    link_loops()->add_source(sum, VALUE, mirror, y, count);
    simd->fill(cells_row(cells, plan->left_out), 0, SAME_NODE * count);
    for (Source source = VALUE; source < SAME_NODE; source++) {
      link_loops()->add_source(cells_row(cells, plan->left_out + (int)source),
                               source, mirror, y, count);
    }
  }
  link_loops()->priors_from_totals(model, pairs, sum, count);
}
