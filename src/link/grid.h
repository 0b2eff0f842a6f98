/* The state shared by grid.c, which cuts a grid into parts that fit in memory,
 * and block.c, which finishes one block of a part. */
#ifndef LINKSMOOTH_GRID_H
#define LINKSMOOTH_GRID_H

#include "../core/order.h"
#include "leave-out.h"
#include "pair.h"
#include "product.h"

typedef struct {
  Cells cells;
  int64_t empty;
  char apart[64]; /* keeps the threads' counts on different cache lines */
} BlockWork;

typedef struct {
  const Model *model;
  const Plan *plan;
  const Queries *queries;
  int half; /* is the result symmetric? */
  Panels panels[2];
  int64_t first[2], end[2]; /* the packets of this part */
  Products products;
  int *product_of; /* for each term, or -1 if it is zero */
  View *view[2];   /* for errors, from the first query of the part */

  const NodeTotals *totals; /* for leaving nodes out */
  const double *own[2];
  int kernel_product;

  /* If only some pairs are wanted: each one's number, in order of its
   * cell_key(). */
  const Item *listed;
  int64_t listed_count;

  BlockWork *block_work;
  PairWork *pair_work;
  double *const *out; /* rows in spatial order, columns in the user's */
} Grid;

/* Numbers the cells block by block, from the places of their two queries. */
static inline int64_t cell_key(const Grid *grid, int64_t from, int64_t to) {
  const int64_t block = from / STRIP * grid->panels[TO].packets + to / PACKET;
  return block * BLOCK_CELLS + to % PACKET * STRIP + from % STRIP;
}

/* Finishes the from-strip that starts at packet `from`, by packet `to`. */
void grid_block(const Grid *grid, int64_t from, int64_t to, int thread);

#endif
