/* Indexing a list of links, and finding one among them. */
#include "../core/order.h"
#include "network.h"

/* Cells are sized for about this many links in a block. */
enum { LINKS_PER_BLOCK = 16, FEW_LINKS = 4 * LINKS_PER_BLOCK };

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
  double *value, *weight;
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
      if (job->weight != NULL) {
        job->weight[slot] = list->weight[at];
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
  links->weight = job.weight =
      list->weight != NULL ? ALLOCATE(host, list->count, double) : NULL;
  parallel_for(host, job.parts, work, sort_part, &job);
}

/* A pair's place in its block, by rows. */
static int64_t key_of(const LinkBlocks *links, int64_t i, int64_t j) {
  const int64_t rows = (int64_t)1 << links->cell_bits[FROM];
  const int64_t columns = (int64_t)1 << links->cell_bits[TO];
  return (i & (rows - 1)) * columns + (j & (columns - 1));
}

static int64_t key_at(const LinkBlocks *links, int64_t at) {
  return key_of(links, links->node[FROM][at], links->node[TO][at]);
}

typedef struct {
  const LinkBlocks *links;
  int64_t largest;
  Item *items;    /* two lists for each thread */
  int32_t *tally; /* and one of these */
} Crowded;

static void sort_block(void *context, int64_t block, int thread) {
  const Crowded *const job = context;
  const LinkBlocks *const links = job->links;
  const int64_t first = links->start[block],
                n = links->start[block + 1] - first;
  if (n <= FEW_LINKS) {
    return;
  }
  Item *const item = job->items + 2 * job->largest * thread, *const old =
                                                                 item + n;
  for (int64_t at = 0; at < n; at++) {
    item[at] = (Item){(double)key_at(links, first + at), at};
  }
  sort_items(item, n, old, job->tally + (job->largest + 1) * thread);
  for (int64_t at = 0; at < n; at++) {
    old[at] = (Item){links->value != NULL ? links->value[first + at] : 0,
                     (int64_t)links->node[FROM][first + at] << 32 |
                         links->node[TO][first + at]};
  }
  for (int64_t at = 0; at < n; at++) {
    const Item link = old[item[at].id];
    links->node[FROM][first + at] = (int32_t)(link.id >> 32);
    links->node[TO][first + at] = (int32_t)(link.id & INT32_MAX);
    if (links->value != NULL) {
      links->value[first + at] = link.key;
    }
  }
  if (links->weight != NULL) {
    for (int64_t at = 0; at < n; at++) {
      old[at].key = links->weight[first + at];
    }
    for (int64_t at = 0; at < n; at++) {
      links->weight[first + at] = old[item[at].id].key;
    }
  }
}

void links_sort(Host *host, LinkBlocks *links) {
  const Block *const mark = host->blocks;
  const int64_t blocks = links->cells[FROM] * links->cells[TO];
  Crowded job = {links, 0, NULL, NULL};
  for (int64_t block = 0; block < blocks; block++) {
    job.largest =
        max_count(job.largest, links->start[block + 1] - links->start[block]);
  }
  job.items = RESERVE(host, 2 * job.largest * host->threads, Item);
  job.tally = RESERVE(host, (job.largest + 1) * host->threads, int32_t);
  parallel_for(host, blocks, 20.0 * (double)links->start[blocks], sort_block,
               &job);
  links->sorted = 1;
  host_release(host, mark);
}

int64_t links_find(const LinkBlocks *links, int64_t i, int64_t j) {
  const int64_t block = block_of(links, i, j), key = key_of(links, i, j);
  int64_t first = links->start[block], end = links->start[block + 1];
  while (links->sorted && end - first > FEW_LINKS) {
    const int64_t middle = (first + end) / 2;
    if (key_at(links, middle) <= key) {
      first = middle;
    } else {
      end = middle;
    }
  }
  for (; first < end; first++) {
    if (links->node[FROM][first] == i && links->node[TO][first] == j) {
      return first;
    }
  }
  return -1;
}
