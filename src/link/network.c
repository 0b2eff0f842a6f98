#include "network.h"

/* Cells are sized for about this many links in a block. */
enum { LINKS_PER_BLOCK = 16, MOST_CELLS = 1024 };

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

static int64_t block_of(const LinkBlocks *links, int64_t i, int64_t j) {
  return (i >> links->cell_bits[FROM]) * links->cells[TO] +
         (j >> links->cell_bits[TO]);
}

typedef struct {
  const Network *network;
  const LinkList *list;
  int64_t parts, blocks;
  int64_t *next; /* parts x blocks: counts, then where to write */
  int32_t *node[2];
  double *value;
} Sorter;

/* Counts a part of the list by block, or places it once `node` is there. An
 * undirected link is turned to run up the order. */
static void sort_part(void *context, int64_t part, int thread) {
  const Sorter *const job = context;
  const LinkList *const list = job->list;
  const Network *const network = job->network;
  int64_t *const next = job->next + part * job->blocks;
  const int64_t end = list->count * (part + 1) / job->parts;
  (void)thread;
  for (int64_t at = list->count * part / job->parts; at < end; at++) {
    const int32_t a = network->nodes[FROM].position[list->node[FROM][at] - 1];
    const int32_t b = network->nodes[TO].position[list->node[TO][at] - 1];
    const int32_t i = network->symmetric ? (int32_t)min_count(a, b) : a;
    const int32_t j = a ^ b ^ i;
    const int64_t slot = next[block_of(&network->links, i, j)]++;
    if (job->node[FROM] != NULL) {
      job->node[FROM][slot] = i;
      job->node[TO][slot] = j;
      if (job->value != NULL) {
        job->value[slot] = list->value[at] - network->centre;
      }
    }
  }
}

void network_index_links(Host *host, Network *network, const LinkList *list) {
  LinkBlocks *const links = &network->links;
  const double cells =
      clamp(sqrt((double)list->count / LINKS_PER_BLOCK), 1, MOST_CELLS);
  for (int end = FROM; end <= TO; end++) {
    links->cell_bits[end] = LEAF_BITS - 1;
    do {
      links->cells[end] = groups_of((int64_t)1 << ++links->cell_bits[end],
                                    network->nodes[end].tree.n);
    } while ((double)links->cells[end] > cells);
  }
  Sorter job = {.network = network, .list = list, .parts = host->threads};
  job.blocks = links->cells[FROM] * links->cells[TO];
  job.next = ALLOCATE(host, job.parts * job.blocks, int64_t);
  const double work = 10.0 * (double)list->count;
  parallel_for(host, job.parts, work, sort_part, &job);

  int64_t *const start = ALLOCATE(host, job.blocks + 1, int64_t);
  for (int64_t block = 0; block < job.blocks; block++) {
    start[block + 1] = start[block];
    for (int64_t part = 0; part < job.parts; part++) {
      const int64_t count = job.next[part * job.blocks + block];
      job.next[part * job.blocks + block] = start[block + 1];
      start[block + 1] += count;
    }
  }
  links->start = start;
  links->node[FROM] = job.node[FROM] = ALLOCATE(host, list->count, int32_t);
  links->node[TO] = job.node[TO] = ALLOCATE(host, list->count, int32_t);
  links->value = job.value =
      list->value != NULL ? ALLOCATE(host, list->count, double) : NULL;
  parallel_for(host, job.parts, work, sort_part, &job);
}

static double link_outcome(const Network *network, int64_t at) {
  return network->links.value != NULL ? network->links.value[at]
                                      : 1 - network->centre;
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
  const LinkBlocks *const links = &network->links;
  const int64_t from = network->symmetric ? min_count(i, j) : i;
  const int64_t to = i + j - from, block = block_of(links, from, to);
  for (int64_t at = links->start[block]; at < links->start[block + 1]; at++) {
    if (links->node[FROM][at] == from && links->node[TO][at] == to) {
      return link_outcome(network, at);
    }
  }
  return network->absent_is_zero ? -network->centre : NAN;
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
  const double base = source == OBSERVED && on_base;
  for (int64_t at = 0; at < batch->count; at++) {
    const double mirror = source == ASYMMETRY
                              ? network_outcome(network, batch->node[TO][at],
                                                batch->node[FROM][at])
                              : 0;
    value[at] = source_value(source, batch->y[at], mirror) - base;
  }
}
