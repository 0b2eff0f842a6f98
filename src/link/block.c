#include <string.h>

#include "../simd/simd.h"
#include "loops.h"
#include "grid.h"

/* A block, as places in the spatial order. Cell t * STRIP + s is the pair of
 * places (first[FROM] + s, first[TO] + t). */
typedef struct {
  const Grid *grid;
  const Cells *cells;
  int64_t first[2], size[2], strip;
  int thread;
} Here;

static int64_t first_at_least(const Panel *panel, int64_t node) {
  int64_t low = 0, high = panel->count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (panel->node[middle] < node) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void sum_terms(const Here *here) {
  const Grid *const grid = here->grid;
  const Products *const products = &grid->products;
  const int64_t packet = here->first[TO] / PACKET;
  const Panel *const panel = grid->panels[TO].panel + packet;
  for (int t = 0; t < grid->plan->terms; t++) {
    const int which = grid->product_of[t];
    double *const sums = cells_row(here->cells, t);
    if (which < 0) {
      memset(sums, 0, BLOCK_CELLS * sizeof(double));
      continue;
    }
    const Span span = products->span[here->strip * products->count + which];
    const int64_t first = first_at_least(panel, span.first);
    const int64_t end = max_count(first, first_at_least(panel, span.end));
    link_loops()->panel_times_strip(
        panel_weights(grid->panels + TO, packet, grid->plan->term[t].factor[TO],
                      first, end, here->thread),
        panel->node + first, end - first,
        product_strip(products, here->strip, which), sums);
  }
}

/* Row `row` of the from-panels' margins or queries, across the strip. */
static void from_lanes(const Here *here, int margin, int64_t row,
                       double *lanes) {
  const Panels *const panels = here->grid->panels + FROM;
  for (int64_t s = 0; s < STRIP; s += PACKET) {
    const Panel *const panel =
        panels->panel +
        min_count((here->first[FROM] + s) / PACKET, panels->packets - 1);
    memcpy(lanes + s, (margin ? panel->margin : panel->packet) + row * PACKET,
           PACKET * sizeof(double));
  }
}

static void spread_margins(const Here *here) {
  static const double none[STRIP];
  const Plan *const plan = here->grid->plan;
  const Panel *const to =
      here->grid->panels[TO].panel + here->first[TO] / PACKET;
  double lanes[STRIP];
  for (int f = 0; f < plan->factors[FROM]; f++) {
    from_lanes(here, 1, f, lanes);
    link_loops()->outer_sum(lanes, 0, none,
                            cells_row(here->cells, plan->margin[FROM] + f));
  }
  for (int64_t f = 0; f < plan->factors[TO]; f++) {
    link_loops()->outer_sum(none, 1, to->margin + f * PACKET,
                            cells_row(here->cells, plan->margin[TO] + f));
  }
  for (int64_t k = 0;
       k < plan->slopes[FROM] && !here->grid->model->network.bipartite; k++) {
    from_lanes(here, 0, k, lanes);
    link_loops()->outer_sum(lanes, -1, to->packet + k * PACKET,
                            cells_row(here->cells, plan->offset + k));
  }
}

/* The position of the training node that the query at `place` is. */
static int32_t own_node(const Grid *grid, End end, int64_t place) {
  const int32_t node =
      grid->queries[end].self[query_at(grid->panels + end, place)];
  return grid->model->network.nodes[end].position[node - 1];
}

static void leave_nodes_out(const Here *here) {
  const Grid *const grid = here->grid;
  const Plan *const plan = grid->plan;
  const int64_t lanes[2] = {STRIP, PACKET};
  int32_t node[2][STRIP];
  for (End end = FROM; end <= TO; end++) {
    for (int64_t at = 0; at < lanes[end]; at++) {
      node[end][at] = own_node(grid, end, here->first[end] + at);
    }
  }
  const int32_t *const self[2] = {node[FROM], node[TO]};
  leave_out_priors(grid->model, plan, grid->totals, self, STRIP, here->cells);
  if (grid->model->network.bipartite) {
    return;
  }
  const double *const kernel =
      product_strip(&grid->products, here->strip, grid->kernel_product);
  double *const weight = cells_row(here->cells, plan->left_out + SAME_NODE);
  for (int64_t t = 0; t < PACKET; t++) {
    memcpy(weight + t * STRIP, kernel + (int64_t)node[TO][t] * STRIP,
           STRIP * sizeof(double));
  }
  double least = 0, most = 0;
  simd->extent(weight, NULL, BLOCK_CELLS, &least, &most);
  if (most > 0) {
    const double *own[2][STRIP];
    for (End end = FROM; end <= TO; end++) {
      for (int64_t at = 0; at < lanes[end]; at++) {
        own[end][at] =
            grid->own[end] +
            query_at(grid->panels + end, here->first[end] + at) * plan->overlap;
      }
    }
    leave_out_sums(plan, own, here->cells);
  }
}

/* Fills `result` for one cell, with its errors or a fresh sum if it needs them.
 * Says whether its window is empty. */
static int finish_cell(const Here *here, int64_t s, int64_t t, double *result) {
  const Grid *const grid = here->grid;
  const int64_t at = t * STRIP + s;
  const int64_t place[2] = {here->first[FROM] + s, here->first[TO] + t};
  result[FIT] =
      cells_row(here->cells, grid->plan->fit)[at] + grid->model->network.centre;
  int empty = cell_empty(grid->plan, here->cells, at);
  if (cell_cancelled(grid->plan, here->cells, at)) {
    const int64_t row[2] = {query_at(grid->panels + FROM, place[FROM]),
                            query_at(grid->panels + TO, place[TO])};
    empty = pair_predict(grid->pair_work + here->thread, grid->totals,
                         grid->queries, row, 1, result);
  } else if (grid->plan->errors) {
    const View *views[2] = {
        grid->view[FROM] + (place[FROM] - grid->first[FROM] * PACKET),
        grid->view[TO] + (place[TO] - grid->first[TO] * PACKET)};
    if (cells_row(here->cells, grid->plan->left_out + SAME_NODE)[at] != 0) {
      const int64_t self[2] = {own_node(grid, FROM, place[FROM]),
                               own_node(grid, TO, place[TO])};
      View *const copy = grid->pair_work[here->thread].view;
      leave_out_views(&grid->model->network, views, self, copy);
      views[FROM] = copy + FROM;
      views[TO] = copy + TO;
    }
    cell_variance(grid->model, grid->plan, here->cells, at, views, result);
  }
  return empty;
}

/* In a symmetric result, the cells of row t that are this block's to write. */
static int64_t row_length(const Here *here, int64_t t) {
  return here->grid->half
             ? min_count(here->size[FROM],
                         here->first[TO] + t - here->first[FROM] + 1)
             : here->size[FROM];
}

static void write_block(const Here *here, const double *block, double *out) {
  const Grid *const grid = here->grid;
  const int64_t rows = grid->queries[FROM].points.n;
  for (int64_t t = 0; t < here->size[TO]; t++) {
    memcpy(out + query_at(grid->panels + TO, here->first[TO] + t) * rows +
               here->first[FROM],
           block + t * STRIP, (size_t)row_length(here, t) * sizeof(double));
  }
  for (int64_t s = 0; s < here->size[FROM] && grid->half; s++) {
    double *const column =
        out + query_at(grid->panels + FROM, here->first[FROM] + s) * rows +
        here->first[TO];
    for (int64_t t = max_count(0, here->first[FROM] + s - here->first[TO]);
         t < here->size[TO]; t++) {
      column[t] = block[t * STRIP + s];
    }
  }
}

static int64_t copies(const Here *here, End end, int64_t at) {
  const int32_t *const count = here->grid->queries[end].copies;
  return count != NULL
             ? count[query_at(here->grid->panels + end, here->first[end] + at)]
             : 1;
}

static void finish_block(const Here *here) {
  const Grid *const grid = here->grid;
  const Plan *const plan = grid->plan;
  double out[OUTPUTS][BLOCK_CELLS];
  memcpy(out[FIT], cells_row(here->cells, plan->fit), sizeof out[FIT]);
  simd->rescale(out[FIT], -grid->model->network.centre, 1, BLOCK_CELLS);
  if (plan->errors ||
      simd->any_below(here->cells->row, CANCELLATION,
                      cells_row(here->cells, plan->gross), BLOCK_CELLS)) {
    for (int64_t t = 0; t < here->size[TO]; t++) {
      for (int64_t s = 0; s < row_length(here, t); s++) {
        const int twice =
            grid->half && here->first[FROM] + s != here->first[TO] + t;
        double result[OUTPUTS] = {0};
        if (finish_cell(here, s, t, result)) {
          grid->block_work[here->thread].empty +=
              (copies(here, FROM, s) * copies(here, TO, t)) << twice;
        }
        for (int o = 0; o < plan_outputs(plan); o++) {
          out[o][t * STRIP + s] = result[o];
        }
      }
    }
  }
  for (int o = 0; o < plan_outputs(plan); o++) {
    write_block(here, out[o], grid->out[o]);
  }
}

static void finish_listed(const Here *here, const Item *pair, const Item *end) {
  const Grid *const grid = here->grid;
  for (; pair < end; pair++) {
    const int64_t at = (int64_t)pair->key % BLOCK_CELLS;
    double result[OUTPUTS] = {0};
    grid->block_work[here->thread].empty +=
        finish_cell(here, at % STRIP, at / STRIP, result);
    for (int o = 0; o < plan_outputs(grid->plan); o++) {
      grid->out[o][pair->id] = result[o];
    }
  }
}

void grid_block(const Grid *grid, int64_t from, int64_t to, int thread) {
  const Model *const model = grid->model;
  const Cells *const cells = &grid->block_work[thread].cells;
  const Here here = {
      grid,
      cells,
      {from * PACKET, to * PACKET},
      {min_count(STRIP, grid->queries[FROM].points.n - from * PACKET),
       min_count(PACKET, grid->queries[TO].points.n - to * PACKET)},
      (from - grid->first[FROM]) * PACKET / STRIP,
      thread};
  const Item *listed[2] = {NULL, NULL};
  if (grid->listed != NULL) {
    const double key = (double)cell_key(grid, here.first[FROM], here.first[TO]);
    for (int end = 0; end < 2; end++) {
      listed[end] = grid->listed + count_through(grid->listed, sizeof(Item),
                                                 grid->listed_count,
                                                 key + end * BLOCK_CELLS - 1);
    }
    if (listed[0] == listed[1]) {
      return;
    }
  }
  sum_terms(&here);
  spread_margins(&here);
  if (has_full_base(&model->network)) {
    cells_add_base(model, grid->plan, cells);
  } else {
    memcpy(cells_row(cells, grid->plan->gross), cells->row,
           BLOCK_CELLS * sizeof(double));
  }
  if (grid->totals != NULL) {
    leave_nodes_out(&here);
  }
  cells_estimate(model, grid->plan, cells);
  if (grid->listed != NULL) {
    finish_listed(&here, listed[0], listed[1]);
  } else {
    finish_block(&here);
  }
}
