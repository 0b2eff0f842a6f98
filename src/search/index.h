/* Rows of data, ready to be searched.
 *
 * Identical rows are one point of the tree, so heavy ties cost no more than
 * distinct values. The rows are then listed point by point, each point's in
 * their original order. A row's `place` is its position in that list. */
#ifndef LINKSMOOTH_INDEX_H
#define LINKSMOOTH_INDEX_H

#include "tree.h"

typedef struct {
  Tree tree;
  int64_t rows;
  const int32_t *row;   /* at each place, counted from 1 */
  const int32_t *start; /* each point's first place; NULL if all differ */
} Index;

/* The first place of a point, or for tree.n the number of rows. Stored indexes
 * come back from users, so the result is forced into range. */
static inline int64_t first_place(const Index *index, int64_t point) {
  return index->start == NULL
             ? point
             : min_count(max_count(index->start[point], 0), index->rows);
}

static inline int64_t point_rows(const Index *index, int64_t point) {
  return max_count(first_place(index, point + 1) - first_place(index, point),
                   0);
}

/* Finds for each row the first that equals it, lists those first rows in
 * `distinct`, and returns how many there are. */
int64_t group_rows(Host *host, const Points *points, int p, int32_t *leader,
                   int32_t *distinct);

/* Fills `row` and `start`, given the leaders in the tree's order. */
void list_rows(Host *host, const Index *index, const int32_t *leader,
               const int32_t *order, int32_t *row, int32_t *start);

#endif
