/* Selection and sorting of finite numbers. Thread-safe. */
#ifndef LINKSMOOTH_ORDER_H
#define LINKSMOOTH_ORDER_H

#include <stddef.h>
#include <stdint.h>

/* The smallest value with at least `wanted` mass at or below it, or the
 * largest if there is less in all. NULL gives each value a mass of 1. */
double select_value(const double *value, const double *mass, int64_t n,
                    double wanted);

typedef struct {
  double key;
  int64_t id;
} Item;

/* A stable sort by key. `spare` has room for n items and `tally` for n + 1. */
void sort_items(Item *item, int64_t n, Item *spare, int32_t *tally);

/* How many of `n` records of `size` bytes, each starting with a key and in
 * order of it, have a key of at most `at`. The halving has no branch to
 * mispredict. */
static inline int64_t count_through(const void *records, size_t size, int64_t n,
                                    double at) {
  int64_t first = 0;
  for (; n > 0; n /= 2) {
    const void *const key = (const char *)records + (first + n / 2) * size;
    first += (*(const double *)key <= at) * (n - n / 2);
  }
  return first;
}

#endif
