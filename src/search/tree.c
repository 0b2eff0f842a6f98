/* The tree is built a level at a time. Each aligned run is split along its
 * widest coordinate by selection, and the boxes are then made from the leaves
 * up, so that no pass but the last reads every coordinate. */
#include <math.h>

#include "../simd/simd.h"
#include "../core/order.h"
#include "loops.h"
#include "tree.h"

enum { SPREAD_SAMPLE = 24, SMALL_RUN = 4096 };

typedef struct {
  Metric metric;
  const Points *points;
  int64_t n, run, smallest_run;
  int32_t *order, *spare;
  double *key;
} Splitter;

static int widest_column(const Splitter *job, const int32_t *rows, int64_t n) {
  const int64_t step = 1 + (n - 1) / SPREAD_SAMPLE;
  int widest = 0;
  double most = -1;
  for (int k = 0; k < job->metric.p && job->metric.p > 1; k++) {
    const double *const column = job->points->x + k * job->points->n;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < n; i += step) {
      low = lesser(low, column[rows[i]]);
      high = greater(high, column[rows[i]]);
    }
    const double spread = k < job->metric.d ? (high - low) * (high - low)
                          : high > low
                              ? 4 * job->metric.penalty[k - job->metric.d]
                              : 0;
    if (spread > most) {
      most = spread;
      widest = k;
    }
  }
  return widest;
}

/* Moves the rows with the smallest keys into the first half of a run. */
static void split(const Splitter *job, int64_t first, int64_t run) {
  const int64_t n = min_count(run, job->n - first), half = run / 2;
  if (n <= half) {
    return;
  }
  int32_t *const rows = job->order + first, *const spare = job->spare + first;
  double *const key = job->key + first;
  const double *const column =
      job->points->x + widest_column(job, rows, n) * job->points->n;
  for (int64_t i = 0; i < n; i++) {
    key[i] = column[rows[i]];
    spare[i] = rows[i];
  }
  const double median = select_value(key, NULL, n, (double)half);
  int64_t extra = (int64_t)simd->cut(key, NULL, n, median).mass - half;
  for (int64_t i = 0; extra > 0; i++) {
    if (key[i] == median) {
      key[i] = INFINITY;
      extra--;
    }
  }
  for (int64_t i = 0, left = 0; i < n; i++) {
    const int64_t goes_left = key[i] <= median;
    const int64_t right = half + i - left;
    rows[right + ((left - right) & -goes_left)] = spare[i];
    left += goes_left;
  }
}

/* Splits one run; and a small one all the way down, while it is in cache. */
static void split_run(void *context, int64_t item, int thread) {
  const Splitter *const job = context;
  const int64_t first = item * job->run,
                end = min_count(first + job->run, job->n);
  const int64_t last = job->run > SMALL_RUN ? job->run / 2 : job->smallest_run;
  (void)thread;
  for (int64_t run = job->run; run > last; run /= 2) {
    for (int64_t at = first; at < end; at += run) {
      split(job, at, run);
    }
  }
}

static void arrange(Host *host, Metric metric, const Points *points,
                    int32_t *order, int64_t n, int64_t smallest_run) {
  const Block *const mark = host->blocks;
  Splitter job = {metric,
                  points,
                  n,
                  smallest_run,
                  smallest_run,
                  order,
                  ALLOCATE(host, n, int32_t),
                  ALLOCATE(host, n, double)};
  while (job.run < n && metric.p > 0) {
    job.run *= 2;
  }
  for (; job.run > smallest_run;
       job.run = job.run > SMALL_RUN ? job.run / 2 : 0) {
    parallel_for(host, groups_of(job.run, n), 20.0 * (double)n, split_run,
                 &job);
  }
  host_release(host, mark);
}

Tree tree_shape(Metric metric, int64_t n) {
  Tree tree = {metric, n, groups_of(LEAF, n), 0, NULL, NULL};
  while (((int64_t)1 << tree.depth) < tree.leaves) {
    tree.depth++;
  }
  return tree;
}

int64_t tree_x_length(const Tree *tree) {
  return tree->leaves * tree->metric.p * LEAF;
}

int64_t tree_box_length(const Tree *tree) {
  return ((int64_t)4 << tree->depth) * tree->metric.p;
}

typedef struct {
  const Tree *tree;
  const Points *points;
  const int32_t *order;
  double *x, *box;
} Filler;

static void fill_leaf(void *context, int64_t leaf, int thread) {
  const Filler *const job = context;
  const int64_t p = job->tree->metric.p;
  const int64_t size = tree_leaf_size(job->tree, leaf);
  double *const box =
      job->box + (((int64_t)1 << job->tree->depth) + leaf) * 2 * p;
  (void)thread;
  for (int64_t k = 0; k < p; k++) {
    const double *const column = job->points->x + k * job->points->n;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < LEAF && size > 0; i++) {
      const double value =
          column[job->order[leaf * LEAF + min_count(i, size - 1)]];
      job->x[(leaf * p + k) * LEAF + i] = value;
      low = lesser(low, value);
      high = greater(high, value);
    }
    box[k] = low;
    box[p + k] = high;
  }
}

void tree_fill(Host *host, Tree *tree, const Points *points, int32_t *order,
               double *x, double *box) {
  const int64_t p = tree->metric.p, width = (int64_t)1 << tree->depth;
  arrange(host, tree->metric, points, order, tree->n, LEAF);
  Filler job = {tree, points, order, x, box};
  parallel_for(host, width, 4.0 * (double)(tree->n * p), fill_leaf, &job);
  for (int64_t node = width - 1; node > 0; node--) {
    const double *const left = box + node * 4 * p, *const right = left + 2 * p;
    for (int64_t k = 0; k < p; k++) {
      box[node * 2 * p + k] = lesser(left[k], right[k]);
      box[node * 2 * p + p + k] = greater(left[p + k], right[p + k]);
    }
  }
  for (int64_t k = 0; k < 2 * p; k++) {
    box[k] = 0; /* there is no node 0 */
  }
  tree->x = x;
  tree->box = box;
}

int32_t *all_rows(Host *host, int64_t n) {
  int32_t *const rows = RESERVE(host, n, int32_t);
  for (int64_t i = 0; i < n; i++) {
    rows[i] = (int32_t)i;
  }
  return rows;
}

Tree tree_build(Host *host, Metric metric, const Points *points,
                int32_t **order) {
  Tree tree = tree_shape(metric, points->n);
  double *const x = ALLOCATE(host, tree_x_length(&tree), double);
  double *const box = ALLOCATE(host, tree_box_length(&tree), double);
  *order = all_rows(host, points->n);
  tree_fill(host, &tree, points, *order, x, box);
  return tree;
}

int32_t *spatial_order(Host *host, Metric metric, const Points *points) {
  int32_t *const order = all_rows(host, points->n);
  arrange(host, metric, points, order, points->n, PACKET);
  return order;
}

int64_t tree_leaves_near(const Tree *tree, const double *packet, int count,
                         double reach, int32_t *leaves) {
  int64_t found = 0, node = 1;
  for (int height = tree->depth; height <= tree->depth;) {
    const int64_t leaf = tree_first_leaf(tree, node, height);
    if (leaf >= tree->leaves) {
      break;
    }
    double gap[PACKET], nearest = INFINITY;
    search_loops()->box_gaps(&tree->metric, tree_box(tree, node), packet, gap);
    for (int lane = 0; lane < count; lane++) {
      nearest = lesser(nearest, gap[lane]);
    }
    if (nearest <= reach && height > 0) {
      node *= 2;
      height--;
      continue;
    }
    leaves[found] = (int32_t)leaf;
    found += nearest <= reach;
    for (; node % 2 == 1; node /= 2) {
      height++;
    }
    node++;
  }
  return found;
}
