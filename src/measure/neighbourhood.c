#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "../search/loops.h"
#include "neighbourhood.h"

enum { LARGE_GROUP = 32 };

static inline void add_entry(Neighbourhood *rows, int64_t point, int64_t place,
                             double weight, double unit, double distance) {
  const int64_t at = rows->count++;
  if (at < rows->capacity) {
    rows->point[at] = (int32_t)point;
    rows->place[at] = (int32_t)place;
    rows->weight[at] = weight;
    rows->unit[at] = unit;
    rows->distance[at] = distance;
  }
}

int finds_omitted(const Neighbourhood *rows, const Candidates *found) {
  return rows->omitted >= 0 &&
         simd->find(found->point, (int32_t)rows->omitted_point, found->count) <
             found->count;
}

void omit_place(Neighbourhood *rows, int64_t place) {
  const Index *const index = &rows->sample->index;
  rows->omitted = rows->omitted_point = place;
  if (index->start != NULL && place >= 0) {
    rows->omitted_point = 0;
    for (int64_t n = index->tree.n; n > 1; n -= n / 2) {
      rows->omitted_point +=
          (index->start[rows->omitted_point + n / 2] <= place) * (n / 2);
    }
  }
}

/* Adds a point's rows with the same weight each, or the first `most`. */
static void add_point(Neighbourhood *rows, int64_t point, double unit,
                      double distance, int64_t most) {
  const int64_t first = first_place(&rows->sample->index, point);
  const int64_t size = point_rows(&rows->sample->index, point);
  if (size > LARGE_GROUP && size <= most && rows->compact) {
    const double half = unit * (double)size / 2;
    add_entry(rows, point, STAND_IN_HIGH, half, unit, distance);
    add_entry(rows, point, STAND_IN_LOW, half, unit, distance);
    if (point == rows->omitted_point) {
      add_entry(rows, point, rows->omitted, -unit, unit, distance);
    }
    return;
  }
  for (int64_t place = first; place < first + size && most > 0; place++) {
    if (place != rows->omitted) {
      add_entry(rows, point, place, unit, unit, distance);
      most--;
    }
  }
}

static int finish(Neighbourhood *rows) {
  if (rows->count > rows->capacity) {
    return 0;
  }
  rows->n_eff = rows->count > 0
                    ? 1 / simd->dot(rows->weight, rows->unit, rows->count)
                    : 0;
  return 1;
}

/* Of the entries from `first` on, keeps the `wanted` lowest rows. */
static void keep_lowest_rows(Neighbourhood *rows, int64_t first,
                             int64_t wanted) {
  const int64_t tied = rows->count - first;
  double *const row = scratch_array(rows, 0);
  for (int64_t i = 0; i < tied; i++) {
    row[i] = rows->sample->index.row[rows->place[first + i]];
  }
  const double last = select_value(row, NULL, tied, (double)wanted);
  rows->count = first;
  for (int64_t i = 0; i < tied && rows->count < first + wanted; i++) {
    if (row[i] <= last) {
      add_entry(rows, rows->point[first + i], rows->place[first + i],
                rows->weight[first + i], rows->unit[first + i],
                rows->distance[first + i]);
    }
  }
}

/* The usual case: k distinct rows, and no choice to make among them. */
static int take_all(Neighbourhood *rows, const Candidates *found, int64_t k) {
  const size_t count = (size_t)found->count;
  memcpy(rows->point, found->point, count * sizeof(int32_t));
  memcpy(rows->distance, found->distance, count * sizeof(double));
  if (found->count > k) {
    const int64_t own = simd->find(rows->point, (int32_t)rows->omitted, k);
    rows->point[own] = rows->point[k];
    rows->distance[own] = rows->distance[k];
  }
  memcpy(rows->place, rows->point, count * sizeof(int32_t));
  simd->fill(rows->weight, 1 / (double)k, k);
  simd->fill(rows->unit, 1 / (double)k, k);
  rows->count = k;
  rows->n_eff = (double)k;
  return 1;
}

int nearest_rows(Neighbourhood *rows, const Candidates *found, int64_t k) {
  const Index *const index = &rows->sample->index;
  if (k == 0) {
    rows->count = 0;
    return finish(rows);
  }
  if (index->start == NULL && found->count == found->rows) {
    return take_all(rows, found, k);
  }
  const double inside = found->kth * (1 - TIE_TOLERANCE), unit = 1 / (double)k;
  int64_t left = k, tied = 0;
  rows->count = 0;
  for (int64_t i = 0; i < found->count; i++) {
    const int64_t point = found->point[i];
    const int64_t size =
        point_rows(index, point) - (point == rows->omitted_point);
    if (found->distance[i] >= inside) {
      tied += size;
      continue;
    }
    left -= size;
    if (size == 1 && point != rows->omitted_point) {
      add_entry(rows, point, first_place(index, point), unit, unit,
                found->distance[i]);
    } else {
      add_point(rows, point, unit, found->distance[i], INT64_MAX);
    }
  }
  const int64_t nearer = rows->count;
  const int choose = rows->first_ties && tied > left, compact = rows->compact;
  const double share = choose ? unit : unit * ((double)left / (double)tied);
  rows->compact = compact && !choose;
  for (int64_t i = 0; i < found->count; i++) {
    if (found->distance[i] >= inside) {
      add_point(rows, found->point[i], share, found->distance[i],
                choose ? left : INT64_MAX);
    }
  }
  rows->compact = compact;
  if (choose && rows->count <= rows->capacity) {
    keep_lowest_rows(rows, nearer, left);
  }
  if (!finish(rows)) {
    return 0;
  }
  rows->n_eff = choose || tied == left ? (double)k : rows->n_eff;
  return 1;
}

void point_alone(Neighbourhood *rows, int64_t point) {
  const int64_t size = point_rows(&rows->sample->index, point);
  rows->count = 0;
  omit_place(rows, -1);
  add_point(rows, point, 1 / (double)size, 0, size);
  rows->n_eff = (double)size;
}

/* Returns the mean of the `factor`, which is overwritten. */
static double reweigh(Neighbourhood *rows, double *factor) {
  const double mean = simd->dot(factor, rows->weight, rows->count);
  simd->rescale(factor, 0, 1 / mean, rows->count);
  simd->multiply(rows->weight, factor, rows->count);
  simd->multiply(rows->unit, factor, rows->count);
  finish(rows);
  return mean;
}

void taper_rows(Neighbourhood *rows) {
  double *const factor = scratch_array(rows, 0);
  simd->fill(factor, 1, rows->count);
  simd->add_multiple(factor, -rows->taper, rows->distance, rows->count);
  simd->multiply(factor, factor, rows->count);
  reweigh(rows, factor);
}

void weigh_rows(Neighbourhood *rows) {
  double *const factor = scratch_array(rows, 0);
  for (int64_t i = 0; i < rows->count; i++) {
    factor[i] = rows->sample->weight[rows->place[i]];
  }
  rows->kernel_mass *= reweigh(rows, factor);
  simd->fill(rows->noise_weight, 0, rows->count);
  simd->add_product(rows->noise_weight, rows->n_eff, rows->weight, rows->weight,
                    rows->count);
}

/* Adds a leaf's rows that have weight. */
static void add_kernel_leaf(Neighbourhood *rows, const Kernel *kernel,
                            int32_t leaf) {
  const Index *const index = &rows->sample->index;
  const int32_t first = leaf * LEAF;
  double weight[LEAF];
  search_loops()->leaf_weights(&index->tree, kernel, leaf, rows->query, weight);
  if (index->start != NULL) {
    for (int64_t i = 0; i < LEAF; i++) {
      if (weight[i] > 0) {
        add_point(rows, first + i, weight[i], 0, INT64_MAX);
      }
    }
    return;
  }
  if (rows->omitted >= first && rows->omitted < first + LEAF) {
    weight[rows->omitted - first] = 0;
  }
  rows->count += search_loops()->keep_positive(
      weight, first, rows->weight + rows->count, rows->point + rows->count);
}

int kernel_rows(Neighbourhood *rows, const Kernel *kernel, double *packet,
                int32_t *leaves) {
  const Index *const index = &rows->sample->index;
  fill_packet(rows->query, 1, index->tree.metric.p, packet);
  const int64_t count =
      tree_leaves_near(&index->tree, packet, 1, kernel_reach(kernel), leaves);
  rows->count = 0;
  for (int64_t at = 0; at < count && rows->count <= rows->capacity; at++) {
    add_kernel_leaf(rows, kernel, leaves[at]);
  }
  if (rows->count > rows->capacity) {
    return 0;
  }
  if (index->start == NULL) {
    memcpy(rows->place, rows->point, (size_t)rows->count * sizeof(int32_t));
    memcpy(rows->unit, rows->weight, (size_t)rows->count * sizeof(double));
  }
  double low = 0, high = 0;
  rows->kernel_mass =
      simd->extent(rows->weight, rows->weight, rows->count, &low, &high);
  simd->rescale(rows->weight, 0, 1 / rows->kernel_mass, rows->count);
  simd->rescale(rows->unit, 0, 1 / rows->kernel_mass, rows->count);
  return finish(rows);
}

static const GroupMoments *group_moments(const Neighbourhood *rows,
                                         int64_t point, int column) {
  const Sample *const sample = rows->sample;
  const int64_t key = point * sample->columns + column + 1;
  GroupMoments *const moments = rows->moments + key % REMEMBERED_GROUPS;
  if (moments->key != key) {
    const int64_t size = point_rows(&sample->index, point);
    const double *const y = sample->y + column * sample->index.rows +
                            first_place(&sample->index, point);
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < size; i++) {
      sum += y[i] - y[0];
      squares += (y[i] - y[0]) * (y[i] - y[0]);
    }
    const double shift = sum / (double)size;
    *moments = (GroupMoments){
        key, y[0] + shift,
        sqrt(greater(squares / (double)size - shift * shift, 0))};
  }
  return moments;
}

void gather_response(const Neighbourhood *rows, int column, double *y) {
  const double *const all = rows->sample->y + column * rows->sample->index.rows;
  const int32_t *const place = rows->place;
  if (!rows->compact || rows->sample->index.start == NULL) {
    for (int64_t i = 0, count = rows->count; i < count; i++) {
      y[i] = all[place[i]];
    }
    return;
  }
  for (int64_t i = 0, count = rows->count; i < count; i++) {
    if (place[i] >= 0) {
      y[i] = all[place[i]];
    } else {
      const GroupMoments *const group =
          group_moments(rows, rows->point[i], column);
      y[i] = group->mean +
             (place[i] == STAND_IN_HIGH ? group->spread : -group->spread);
    }
  }
}

Item *sort_rows(const Neighbourhood *rows, const double *key, int list) {
  Item *const items = rows->items + list * rows->capacity;
  for (int64_t i = 0; i < rows->count; i++) {
    items[i] = (Item){key[i], i};
  }
  sort_items(items, rows->count, rows->items + 2 * rows->capacity, rows->tally);
  return items;
}
