#include <string.h>

#include "index.h"

enum { LOOK_AHEAD = 16 };

static uint64_t hash_row(const Points *points, int p, int64_t row) {
  uint64_t hash = 0;
  for (int k = 0; k < p; k++) {
    const double value = points->x[k * points->n + row] + 0.0; /* no -0 */
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29;
  }
  return hash * 0xbf58476d1ce4e5b9U;
}

static int same_row(const Points *points, int p, int64_t a, int64_t b) {
  for (int k = 0; k < p; k++) {
    if (points->x[k * points->n + a] != points->x[k * points->n + b]) {
      return 0;
    }
  }
  return 1;
}

int64_t group_rows(Host *host, const Points *points, int p, int32_t *leader,
                   int32_t *distinct) {
  const Block *const mark = host->blocks;
  const int64_t n = points->n;
  int bits = 1;
  while (((int64_t)1 << bits) < 3 * n) {
    bits++;
  }
  const uint64_t slots = (uint64_t)1 << bits;
  int32_t *const table = ALLOCATE(host, (int64_t)slots, int32_t);
  int64_t count = 0;
  for (int64_t row = 0; row < n; row++) {
    const int64_t soon = min_count(row + LOOK_AHEAD, n - 1);
    __builtin_prefetch(table + (hash_row(points, p, soon) >> (64 - bits)));
    uint64_t slot = hash_row(points, p, row) >> (64 - bits);
    while (table[slot] != 0 && !same_row(points, p, table[slot] - 1, row)) {
      slot = (slot + 1) & (slots - 1);
    }
    if (table[slot] == 0) {
      table[slot] = (int32_t)(row + 1);
      distinct[count++] = (int32_t)row;
    }
    leader[row] = table[slot] - 1;
  }
  host_release(host, mark);
  return count;
}

void list_rows(Host *host, const Index *index, const int32_t *leader,
               const int32_t *order, int32_t *row, int32_t *start) {
  if (start == NULL) {
    for (int64_t place = 0; place < index->rows; place++) {
      row[place] = order[place] + 1;
    }
    return;
  }
  int32_t *const next = ALLOCATE(host, index->rows, int32_t);
  for (int64_t i = 0; i < index->rows; i++) {
    next[leader[i]]++;
  }
  start[0] = 0;
  for (int64_t point = 0; point < index->tree.n; point++) {
    start[point + 1] = start[point] + next[order[point]];
    next[order[point]] = start[point];
  }
  for (int64_t i = 0; i < index->rows; i++) {
    row[next[leader[i]]++] = (int32_t)(i + 1);
  }
}
