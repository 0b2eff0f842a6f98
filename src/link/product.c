#include <string.h>

#include "loops.h"
#include "product.h"

enum { PACKETS = STRIP / PACKET };

Products products_make(Host *host, const Network *network, const Panels *panels,
                       const Product *product, int count, int64_t packets) {
  const Tree *const tree = &panels->nodes->tree;
  Products made = {.network = network,
                   .panels = panels,
                   .count = count,
                   .product = product,
                   .rows = network->nodes[!panels->end].tree.n,
                   .strips = groups_of(PACKETS, packets)};
  made.value = ALLOCATE(host, made.strips * count * made.rows * STRIP, double);
  made.span = ALLOCATE(host, made.strips * count, Span);
  made.packed = ALLOCATE(host, host->threads, double *);
  made.window = ALLOCATE(host, host->threads, Window);
  made.slot = ALLOCATE(host, host->threads, int32_t *);
  for (int thread = 0; thread < host->threads; thread++) {
    if (network->dense) {
      made.packed[thread] = ALLOCATE(host, tree->n * STRIP, double);
    } else {
      made.window[thread].leaf = ALLOCATE(host, tree->leaves + 1, int32_t);
      made.window[thread].weight = ALLOCATE(host, tree->leaves * LEAF, double);
      made.slot[thread] = ALLOCATE(host, tree->n, int32_t);
    }
  }
  return made;
}

/* A packet's lanes in row 0 of its strip. */
static double *packet_lanes(const Products *products, int64_t packet,
                            int which) {
  const int64_t held = packet - products->first;
  return product_strip(products, held / PACKETS, which) +
         held % PACKETS * PACKET;
}

/* Multiplies the panels by STRIP columns of a matrix, in the user's order. */
static void multiply_columns(void *context, int64_t item, int thread) {
  const Products *const products = context;
  const Panels *const panels = products->panels;
  const int32_t *const position =
      products->network->nodes[!panels->end].position + item * STRIP;
  const int64_t width = min_count(STRIP, products->rows - item * STRIP);
  double block[PACKET][STRIP];
  for (Source source = VALUE; source < SAME_NODE; source++) {
    int ready = 0;
    for (int which = 0; which < products->count; which++) {
      if (products->product[which].source != source) {
        continue;
      }
      if (!ready++) {
        link_loops()->pack_columns(products->network, panels->end, source,
                                   item * STRIP, width,
                                   products->packed[thread]);
      }
      for (int64_t packet = products->first; packet < products->end; packet++) {
        const Panel *const panel = panels->panel + packet;
        link_loops()->panel_times_strip(
            panel_weights(panels, packet, products->product[which].factor, 0,
                          panel->count, thread),
            panel->node, panel->count, products->packed[thread], block[0]);
        double *const lanes = packet_lanes(products, packet, which);
        for (int64_t column = 0; column < width; column++) {
          for (int lane = 0; lane < PACKET; lane++) {
            lanes[(int64_t)position[column] * STRIP + lane] =
                block[lane][column];
          }
        }
      }
    }
  }
}

typedef struct {
  const Network *network;
  End end;
  Source source;
  const int32_t *slot;
  const double *weight;
  double *lanes;
} Push;

static void push_batch(void *context, const Batch *batch) {
  const Push *const push = context;
  double value[BATCH];
  batch_source(push->network, batch, push->source, has_full_base(push->network),
               value);
  link_loops()->push_links(batch, push->end, value, push->slot, push->weight,
                           push->lanes);
}

/* Adds the links of a panel's nodes to their partners' rows. */
static void push_links(const Products *products, const Panel *panel, Push *push,
                       int thread) {
  Window *const window = products->window + thread;
  window->leaves = 0;
  for (int64_t at = 0; at < panel->count; at++) {
    const int32_t node = panel->node[at];
    products->slot[thread][node] = (int32_t)at;
    window->weight[node] = 1;
    window->leaf[window->leaves] = node / LEAF;
    window->leaves += at == 0 || node / LEAF != panel->node[at - 1] / LEAF;
  }
  const Window *windows[2] = {NULL, NULL};
  windows[push->end] = window;
  network_pairs(products->network, windows, 0, push_batch, push);
  for (int64_t at = 0; at < panel->count; at++) {
    window->weight[panel->node[at]] = 0;
  }
}

/* Fills one strip of a product that is the panels themselves, or from links. */
static void scatter_strip(void *context, int64_t item, int thread) {
  const Products *const products = context;
  const Panels *const panels = products->panels;
  const int which = (int)(item % products->count);
  const int64_t strip = item / products->count;
  const int64_t first = products->first + strip * PACKETS;
  const Product product = products->product[which];
  Span *const span = products->span + item;
  if (product.source == SAME_NODE || !products->network->dense) {
    memset(product_strip(products, strip, which) + span->first * STRIP, 0,
           (size_t)max_count(span->end - span->first, 0) * STRIP *
               sizeof(double));
  }
  *span = product.source == SAME_NODE ? (Span){products->rows, 0}
                                      : (Span){0, products->rows};
  if (product.source != SAME_NODE && products->network->dense) {
    return;
  }
  for (int64_t packet = first;
       packet < min_count(first + PACKETS, products->end); packet++) {
    const Panel *const panel = panels->panel + packet;
    Push push = {
        products->network,
        panels->end,
        product.source,
        products->slot[thread],
        panel_weights(panels, packet, product.factor, 0, panel->count, thread),
        packet_lanes(products, packet, which)};
    if (product.source != SAME_NODE) {
      push_links(products, panel, &push, thread);
      continue;
    }
    for (int64_t at = 0; at < panel->count; at++) {
      memcpy(push.lanes + (int64_t)panel->node[at] * STRIP,
             push.weight + at * PACKET, PACKET * sizeof(double));
      span->first = min_count(span->first, panel->node[at]);
      span->end = max_count(span->end, panel->node[at] + 1);
    }
  }
}

void products_fill(Host *host, Products *products, int64_t first, int64_t end) {
  const int64_t items = groups_of(PACKETS, end - first) * products->count;
  const double size = (double)(items * products->rows * STRIP);
  products->first = first;
  products->end = end;
  parallel_for(host, items, size, scatter_strip, products);
  if (products->network->dense) {
    parallel_for(host, groups_of(STRIP, products->rows),
                 size * (double)products->panels->largest / PACKET,
                 multiply_columns, products);
  }
}
