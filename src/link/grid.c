/* Every term of a grid is (A M) B'. The to-queries' panels B are built once,
 * as many as memory allows. The from-queries then pass in runs whose panels
 * stay in cache while the network streams by. */
#include <string.h>

#include "grid.h"

enum { PACKETS = STRIP / PACKET, PACKETS_PER_TASK = 8 * PACKETS };

/* The memory for the to-queries of a part, and for a run of from-queries. */
static const double TO_BYTES = 0x1p28, FROM_BYTES = 0x1p26;

static int find_product(Product *list, int *count, Product wanted) {
  for (int which = 0; which < *count; which++) {
    const Factor factor = list[which].factor;
    if (list[which].source == wanted.source && factor.k == wanted.factor.k &&
        factor.l == wanted.factor.l &&
        factor.squared == wanted.factor.squared) {
      return which;
    }
  }
  list[*count] = wanted;
  return (*count)++;
}

/* The products that a View is read from, which come first in every list. */
static int list_view_products(const Plan *plan, Product *list) {
  for (int source = 0; source < plan->node_sums; source++) {
    list[source] = (Product){(Source)source, {0, 0, 0}};
  }
  return plan->node_sums;
}

static int list_products(Grid *grid, Product *list) {
  const Network *const network = &grid->model->network;
  int count = list_view_products(grid->plan, list);
  for (int t = 0; t < grid->plan->terms; t++) {
    const Term *const term = grid->plan->term + t;
    grid->product_of[t] =
        term->source == WEIGHT && network->complete
            ? -1
            : find_product(list, &count,
                           (Product){term->source, term->factor[FROM]});
  }
  if (grid->totals != NULL && !network->bipartite) {
    grid->kernel_product =
        find_product(list, &count, (Product){SAME_NODE, {0, 0, 0}});
  }
  return count;
}

typedef struct {
  const Grid *grid;
  const Products *products;
  View *view;
} ViewJob;

static void fill_views(void *context, int64_t held, int thread) {
  const ViewJob *const job = context;
  const Products *const products = job->products;
  const Panels *const panels = products->panels;
  View *const view = job->view + held * PACKET;
  for (int lane = 0; lane < PACKET; lane++) {
    view_move(view + lane, panels->nodes, panels->queries,
              query_at(panels, (products->first + held) * PACKET + lane),
              job->grid->pair_work[thread].packet);
  }
  for (int which = 0; which < panels->plan->node_sums; which++) {
    const double *const lanes = product_strip(products, held / PACKETS, which) +
                                held % PACKETS * PACKET;
    for (int lane = 0; lane < PACKET; lane++) {
      double *const sums = view[lane].sum[which];
      for (int64_t row = 0; row < products->rows; row++) {
        sums[row] = lanes[row * STRIP + lane];
      }
    }
  }
}

static View *make_views(Host *host, const Grid *grid,
                        const Products *products) {
  const int64_t packets = products->end - products->first;
  ViewJob job = {grid, products, ALLOCATE(host, packets * PACKET, View)};
  for (int64_t at = 0; at < packets * PACKET; at++) {
    job.view[at] = view_make(host, products->network, products->panels->end,
                             grid->plan->node_sums);
  }
  parallel_for(host, packets, 4.0 * (double)(packets * PACKET * products->rows),
               fill_views, &job);
  return job.view;
}

static double view_bytes(const Grid *grid, End end) {
  /* A window, and each sum both as a product and in the View. */
  const int arrays = grid->plan->errors * (1 + 2 * grid->plan->node_sums);
  return product_bytes(&grid->model->network, end, arrays);
}

static void run_blocks(void *context, int64_t item, int thread) {
  const Grid *const grid = context;
  const int64_t strips =
      groups_of(PACKETS, grid->end[FROM] - grid->first[FROM]);
  const int64_t from = grid->first[FROM] + item % strips * PACKETS;
  const int64_t first = grid->first[TO] + item / strips * PACKETS_PER_TASK;
  const int64_t end = min_count(first + PACKETS_PER_TASK, grid->end[TO]);
  for (int64_t to = grid->half ? max_count(first, from) : first; to < end;
       to++) {
    grid_block(grid, from, to, thread);
  }
}

/* Where the run of from-queries that starts at `first` ends. A matrix is read
 * once for each run, but links gain nothing from a long one. */
static int64_t run_end(const Host *host, const Grid *grid, int products,
                       int64_t first) {
  const Network *const network = &grid->model->network;
  return panels_fitting(
      grid->panels + FROM, first, PACKETS * groups_of(products, host->threads),
      product_bytes(network, FROM, products) + view_bytes(grid, FROM),
      network->dense ? FROM_BYTES : FROM_BYTES / 8);
}

static void run_from_queries(Host *host, Grid *grid) {
  const int64_t last = grid->half ? grid->end[TO] : grid->panels[FROM].packets;
  for (int64_t first = 0; first < last; first = grid->end[FROM]) {
    const Block *const mark = host->blocks;
    grid->first[FROM] = first;
    grid->end[FROM] = run_end(host, grid, grid->products.count, first);
    panels_build(host, grid->panels + FROM, first, grid->end[FROM]);
    products_fill(host, &grid->products, first, grid->end[FROM]);
    if (grid->plan->errors) {
      grid->view[FROM] = make_views(host, grid, &grid->products);
    }
    const int64_t strips = groups_of(PACKETS, grid->end[FROM] - first);
    const int64_t packets = grid->end[TO] - grid->first[TO];
    parallel_for(host, strips * groups_of(PACKETS_PER_TASK, packets),
                 (double)(strips * packets * grid->plan->terms * STRIP *
                          (grid->panels[TO].largest + BLOCK_CELLS)) /
                     PACKET,
                 run_blocks, grid);
    host_release(host, mark);
  }
}

static void run_to_queries(Host *host, Grid *grid) {
  const Network *const network = &grid->model->network;
  Panels *const panels = grid->panels + TO;
  for (int64_t first = 0; first < panels->packets; first = grid->end[TO]) {
    const Block *const mark = host->blocks;
    grid->first[TO] = first;
    grid->end[TO] =
        panels_fitting(panels, first, 1, view_bytes(grid, TO), TO_BYTES);
    panels_build(host, panels, first, grid->end[TO]);
    if (grid->plan->errors) {
      Product list[COUNT + 1];
      Products products = products_make(host, network, panels, list,
                                        list_view_products(grid->plan, list),
                                        grid->end[TO] - first);
      products_fill(host, &products, first, grid->end[TO]);
      grid->view[TO] = make_views(host, grid, &products);
    }
    run_from_queries(host, grid);
    host_release(host, mark);
  }
}

typedef struct {
  const Grid *grid;
  double *scratch; /* a column for each thread */
} RowJob;

static void restore_row_order(void *context, int64_t item, int thread) {
  const RowJob *const job = context;
  const Grid *const grid = job->grid;
  const int64_t rows = grid->queries[FROM].points.n;
  const int64_t columns = grid->queries[TO].points.n;
  double *const column = grid->out[item / columns] + item % columns * rows;
  double *const scratch = job->scratch + thread * rows;
  memcpy(scratch, column, (size_t)rows * sizeof(double));
  for (int64_t place = 0; place < rows; place++) {
    column[grid->panels[FROM].order[place]] = scratch[place];
  }
}

static void prepare(Host *host, Grid *grid) {
  const Model *const model = grid->model;
  const Plan *const plan = grid->plan;
  if (grid->queries[FROM].self != NULL) {
    grid->totals = node_totals(host, &model->network);
  }
  for (End end = FROM; end <= TO; end++) {
    grid->panels[end] =
        panels_plan(host, model, plan, grid->queries + end, end);
    if (grid->totals != NULL && !model->network.bipartite) {
      grid->own[end] = own_sums(host, model, plan, grid->queries + end, end);
    }
  }
  Product *const list = ALLOCATE(host, plan->terms + 3, Product);
  grid->product_of = ALLOCATE(host, plan->terms, int);
  const int count = list_products(grid, list);
  int64_t longest = 0;
  for (int64_t first = 0, end = 0; first < grid->panels[FROM].packets;
       first = end) {
    end = run_end(host, grid, count, first);
    longest = max_count(longest, end - first);
  }
  grid->products = products_make(host, &model->network, grid->panels + FROM,
                                 list, count, longest);
  grid->pair_work = pair_work_make(host, model, plan);
  grid->block_work = ALLOCATE(host, host->threads, BlockWork);
  for (int thread = 0; thread < host->threads; thread++) {
    Cells *const cells = &grid->block_work[thread].cells;
    *cells = (Cells){BLOCK_CELLS,
                     ALLOCATE(host, (int64_t)plan->rows * BLOCK_CELLS, double)};
    cells_set_prior(model, plan, cells);
  }
}

static void list_cells(Host *host, Grid *grid, const PairList *listed) {
  Item *const cell = ALLOCATE(host, listed->count, Item);
  const Block *const mark = host->blocks;
  int32_t *place[2];
  for (End end = FROM; end <= TO; end++) {
    place[end] = ALLOCATE(host, grid->queries[end].points.n, int32_t);
    for (int32_t at = 0; at < grid->queries[end].points.n; at++) {
      place[end][grid->panels[end].order[at]] = at;
    }
  }
  for (int64_t pair = 0; pair < listed->count; pair++) {
    const int64_t key =
        cell_key(grid, place[FROM][listed->query[FROM][pair] - 1],
                 place[TO][listed->query[TO][pair] - 1]);
    cell[pair] = (Item){(double)key, pair};
  }
  sort_items(cell, listed->count, ALLOCATE(host, listed->count, Item),
             ALLOCATE(host, listed->count + 1, int32_t));
  host_release(host, mark);
  grid->listed = cell;
  grid->listed_count = listed->count;
}

int64_t predict_grid(Host *host, const Model *model, const Plan *plan,
                     const Queries queries[2], int same, const PairList *listed,
                     double *const out[OUTPUTS]) {
  Grid grid = {.model = model,
               .plan = plan,
               .queries = queries,
               .half = same && model->network.symmetric && listed == NULL,
               .out = out};
  prepare(host, &grid);
  if (listed != NULL) {
    list_cells(host, &grid, listed);
  }
  run_to_queries(host, &grid);
  if (listed == NULL) {
    const int64_t rows = queries[FROM].points.n;
    const int64_t columns = queries[TO].points.n * plan_outputs(plan);
    RowJob job = {&grid, ALLOCATE(host, rows * host->threads, double)};
    parallel_for(host, columns, (double)(rows * columns), restore_row_order,
                 &job);
  }
  int64_t empty = 0;
  for (int thread = 0; thread < host->threads; thread++) {
    empty += grid.block_work[thread].empty;
  }
  return empty;
}
