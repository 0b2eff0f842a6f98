/* The first half of a grid: a'M for a run of queries.
 *
 * Products are held by strips of STRIP queries. A strip has one row of STRIP
 * values for each position at the other end, which is the layout that the
 * second half, (a'M) b, multiplies by a Panel. */
#ifndef LINKSMOOTH_PRODUCT_H
#define LINKSMOOTH_PRODUCT_H

#include "panel.h"

typedef struct {
  Source source;
  Factor factor;
} Product;

/* The rows of a strip outside which it is zero. */
typedef struct {
  int64_t first, end;
} Span;

typedef struct {
  const Network *network;
  const Panels *panels;
  int count;
  const Product *product;
  int64_t rows, strips; /* the room that there is */
  double *value;        /* strips x count x rows x STRIP */
  Span *span;           /* strips x count */
  int64_t first, end;   /* the packets now held */
  double **packed;      /* scratch for each thread */
  Window *window;
  int32_t **slot;
} Products;

/* Bytes for each packet of queries. */
static inline double product_bytes(const Network *network, End end, int count) {
  return (double)(network->nodes[!end].tree.n * count * PACKET) *
         sizeof(double);
}

Products products_make(Host *host, const Network *network, const Panels *panels,
                       const Product *product, int count, int64_t packets);

/* Computes packets `first` (the start of a strip) to `end`, already built. */
void products_fill(Host *host, Products *products, int64_t first, int64_t end);

/* `strip` counts from the first that is held. */
static inline double *product_strip(const Products *products, int64_t strip,
                                    int which) {
  return products->value +
         (strip * products->count + which) * products->rows * STRIP;
}

#endif
