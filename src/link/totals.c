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
  double value[BATCH], weight[BATCH];
  batch_source(tally->network, batch, VALUE, 0, value);
  batch_source(tally->network, batch, WEIGHT, has_full_base(tally->network),
               weight);
  for (End end = FROM; end <= TO; end++) {
    for (int64_t at = 0; at < batch->count; at++) {
      tally->totals[end].sum[batch->node[end][at]] += value[at];
      tally->totals[end].mass[batch->node[end][at]] += weight[at];
    }
  }
}

static void tally_links(const Network *network, NodeTotals *totals) {
  for (End end = FROM; end <= TO && has_full_base(network); end++) {
    const int64_t partners = network->nodes[!end].tree.n - !network->bipartite;
    simd->rescale(totals[end].mass, -(double)partners, 1,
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
                                    totals[TO].mass + at, totals[TO].sum + at);
    if (column % 1024 == 1023) {
      host->poll();
    }
  }
  for (int64_t row = 0; row < network->matrix.rows; row++) {
    const int32_t at = network->nodes[FROM].position[row];
    totals[FROM].mass[at] += rows.mass[row];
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

/* Reads the pairs of `rows` nodes at `end` with each of the others. */
static void read_outcomes(const Network *network, End end,
                          const int32_t *const self[2], int64_t rows,
                          int64_t count, const Outcomes *out) {
  for (int64_t t = 0, first = 0; first < count; t++, first += rows) {
    network_outcomes(network, end, self[FROM], rows, self[TO][t],
                     out->y + first);
    if (out->w != NULL) {
      network_weights(network, end, self[FROM], rows, self[TO][t],
                      out->w + first);
    }
  }
}

void leave_out_priors(const Model *model, const Plan *plan,
                      const NodeTotals *totals, const int32_t *const self[2],
                      int64_t rows, const Cells *cells) {
  const Network *const network = &model->network;
  const LinkLoops *const loops = link_loops();
  const int64_t count = cells->count;
  double *const mass = cells_row(cells, plan->prior);
  double *const sum = cells_row(cells, plan->mean);
  for (int64_t t = 0, first = 0; first < count; t++, first += rows) {
    const int32_t j = self[TO][t];
    for (int64_t s = 0; s < rows; s++) {
      const int32_t i = self[FROM][s];
      const double apart = network->bipartite || i != j;
      mass[first + s] =
          model->mass - totals[FROM].mass[i] - apart * totals[TO].mass[j];
      sum[first + s] =
          model->sum - totals[FROM].sum[i] - apart * totals[TO].sum[j];
    }
  }
  /* The pairs between the two nodes were in both totals, so add them back. */
  double y[2][BLOCK_CELLS], w[2][BLOCK_CELLS];
  const Outcomes own = {y[0], network->weighted ? w[0] : NULL};
  const Outcomes turned = {y[1], network->weighted ? w[1] : NULL};
  read_outcomes(network, FROM, self, rows, count, &own);
  loops->add_source(mass, WEIGHT, &own, &own, count);
  loops->add_source(sum, VALUE, &own, &own, count);
  if (!network->bipartite) {
    const Outcomes *const mirror = network->symmetric ? &own : &turned;
    if (!network->symmetric) {
      read_outcomes(network, TO, self, rows, count, &turned);
    }
    loops->add_source(mass, WEIGHT, mirror, &own, count);
    loops->add_source(sum, VALUE, mirror, &own, count);
    for (Source source = VALUE; source < SAME_NODE; source++) {
      if (plan->sources >> source & 1) {
        double *const row = cells_row(cells, plan->left_out + (int)source);
        simd->fill(row, 0, count);
        loops->add_source(row, source, mirror, &own, count);
      }
    }
  }
  loops->priors_from_totals(model, mass, sum, count);
}
