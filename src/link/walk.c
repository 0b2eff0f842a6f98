/* Handing over the pairs between two windows, a batch at a time. */
#include "network.h"

typedef struct {
  const Network *network;
  const Window *const *window;
  BatchUser use;
  void *context;
  Batch batch;
} Walk;

static void flush(Walk *walk) {
  if (walk->batch.count > 0) {
    walk->use(walk->context, &walk->batch);
  }
  walk->batch.count = 0;
}

static int holds(const Window *window, int64_t position) {
  return window == NULL || window->weight[position] != 0;
}

/* Adds a block's links that join the windows; `turned` reads them backwards. */
static void walk_block(Walk *walk, int64_t block, int turned) {
  const LinkBlocks *const links = &walk->network->links;
  const Window *const from = walk->window[FROM], *const to = walk->window[TO];
  const int32_t *const i = links->node[turned], *const j = links->node[!turned];
  const double *const a = from != NULL ? from->weight : NULL;
  const double *const b = to != NULL ? to->weight : NULL;
  Batch *const batch = &walk->batch;
  const int64_t end = links->start[block + 1];
  for (int64_t at = links->start[block]; at < end;) {
    int64_t kept[BATCH], count = 0;
    for (const int64_t stop = min_count(end, at + BATCH - batch->count);
         at < stop; at++) {
      kept[count] = at;
      count += (a == NULL || a[i[at]] > 0) & (b == NULL || b[j[at]] > 0);
    }
    for (int64_t k = 0; k < count; k++) {
      /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.*): set just above */
      batch->node[FROM][batch->count + k] = i[kept[k]];
      batch->node[TO][batch->count + k] = j[kept[k]];
      batch->y[batch->count + k] = link_outcome(walk->network, kept[k]);
    }
    for (int64_t k = 0; k < count && links->weight != NULL; k++) {
      batch->w[batch->count + k] = links->weight[kept[k]];
    }
    batch->count += count;
    if (batch->count > BATCH - LEAF) {
      flush(walk);
    }
  }
}

static int64_t leaf_count(const Walk *walk, End end) {
  return walk->window[end] != NULL ? walk->window[end]->leaves
                                   : walk->network->nodes[end].tree.leaves;
}

static int64_t leaf_at(const Walk *walk, End end, int64_t at) {
  return walk->window[end] != NULL ? walk->window[end]->leaf[at] : at;
}

static int64_t list_cells(const Walk *walk, End end, int32_t *cell) {
  const int bits = walk->network->links.cell_bits[end] - LEAF_BITS;
  int64_t count = 0;
  for (int64_t at = 0; at < leaf_count(walk, end); at++) {
    cell[count] = (int32_t)(leaf_at(walk, end, at) >> bits);
    count += count == 0 || cell[count] != cell[count - 1];
  }
  return count;
}

static void walk_links(Walk *walk) {
  int32_t from[MOST_CELLS + 1], to[MOST_CELLS + 1];
  const int64_t rows = list_cells(walk, FROM, from);
  const int64_t columns = list_cells(walk, TO, to);
  const int64_t stride = walk->network->links.cells[TO];
  const int symmetric = walk->network->symmetric;
  for (int64_t r = 0; r < rows; r++) {
    for (int64_t c = 0; c < columns; c++) {
      if (!symmetric || from[r] <= to[c]) {
        walk_block(walk, from[r] * stride + to[c], 0);
      }
    }
  }
  for (int64_t c = 0; c < columns && symmetric; c++) {
    for (int64_t r = 0; r < rows; r++) {
      if (from[r] >= to[c]) {
        walk_block(walk, to[c] * stride + from[r], 1);
      }
    }
  }
}

/* Lists about half a batch of a window's nodes, from its `*leaf`th leaf on. */
static int64_t list_nodes(const Walk *walk, End end, int64_t *leaf,
                          int32_t *node) {
  int64_t count = 0;
  for (; *leaf < leaf_count(walk, end) && count <= BATCH / 2 - LEAF; ++*leaf) {
    const int64_t first = leaf_at(walk, end, *leaf) * LEAF;
    const int64_t last =
        min_count(first + LEAF, walk->network->nodes[end].tree.n);
    for (int64_t i = first; i < last; i++) {
      node[count] = (int32_t)i;
      count += holds(walk->window[end], i);
    }
  }
  return count;
}

/* Adds the pairs of `count` nodes at one `end` with the node at `other`. */
static void walk_line(Walk *walk, End end, const int32_t *node, int64_t count,
                      int32_t other) {
  Batch *const batch = &walk->batch;
  if (batch->count + count > BATCH) {
    flush(walk);
  }
  for (int64_t at = 0; at < count; at++) {
    batch->node[end][batch->count + at] = node[at];
    batch->node[!end][batch->count + at] = other;
  }
  network_outcomes(walk->network, end, node, count, other,
                   batch->y + batch->count);
  if (walk->network->weighted) {
    network_weights(walk->network, end, node, count, other,
                    batch->w + batch->count);
  }
  batch->count += count;
}

/* Goes down the columns, unless there is just one row. */
static void walk_every_pair(Walk *walk) {
  int32_t node[2][BATCH / 2];
  for (int64_t to = 0; to < leaf_count(walk, TO);) {
    int64_t count[2] = {0, list_nodes(walk, TO, &to, node[TO])};
    for (int64_t from = 0; from < leaf_count(walk, FROM);) {
      count[FROM] = list_nodes(walk, FROM, &from, node[FROM]);
      const End end = count[FROM] == 1 ? TO : FROM;
      for (int64_t at = 0; at < count[!end]; at++) {
        walk_line(walk, end, node[end], count[end], node[!end][at]);
      }
    }
  }
}

void network_pairs(const Network *network, const Window *const window[2],
                   int every, BatchUser use, void *context) {
  Walk walk;
  walk.network = network;
  walk.window = window;
  walk.use = use;
  walk.context = context;
  walk.batch.count = 0;
  if (every || network->dense) {
    walk_every_pair(&walk);
  } else {
    walk_links(&walk);
  }
  flush(&walk);
}

void batch_source(const Network *network, const Batch *batch, Source source,
                  int on_base, double *value) {
  const double base = is_in_base(source) && on_base;
  const double taken_first = network->weighted ? 0 : base;
  const int32_t *const i = batch->node[FROM], *const j = batch->node[TO];
  for (int64_t at = 0; at < batch->count; at++) {
    const double mirror =
        source == ASYMMETRY ? network_outcome(network, j[at], i[at]) : 0;
    value[at] = source_value(source, batch->y[at], mirror) - taken_first;
  }
  if (!network->weighted) {
    return;
  }
  for (int64_t at = 0; at < batch->count; at++) {
    const double mirror_w =
        source == ASYMMETRY ? network_weight(network, j[at], i[at]) : 1;
    value[at] = weigh_source(source, value[at], batch->w[at], mirror_w) - base;
  }
}
