/* Neither routine moves values about by comparisons, whose outcomes a processor
 * cannot predict. Selection narrows a bracket by counting, which vectorises,
 * and sorting deals the values into buckets by interpolation, which leaves
 * insertion next to nothing to do. */
#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "host.h"
#include "order.h"

enum { FEW_ITEMS = 24 };

/* The middle of two numbers by their places among all doubles, so that no
 * spacing of the values can need more than 64 halvings. */
static double middle_double(double low, double high) {
  if (low < 0 && high >= 0) {
    return -0x1p-1074;
  }
  const double ends[2] = {fabs(low), fabs(high)};
  uint64_t bits[2];
  double middle = 0;
  memcpy(bits, ends, sizeof bits);
  bits[0] = (bits[0] + bits[1] + (low < 0)) / 2;
  memcpy(&middle, bits, sizeof middle);
  return low < 0 ? -middle : middle;
}

double select_value(const double *value, const double *mass, int64_t n,
                    double wanted) {
  double low = 0, high = 0, mass_below = 0;
  double mass_to_high = simd->extent(value, mass, n, &low, &high);
  const double half = mass_to_high / (double)(2 * n);
  double low_pull = 1, high_pull = 1;
  /* The answer is in [low, high], and both are among the values. */
  for (int pass = 0; low < high; pass++) {
    const double short_by = greater(wanted - mass_below - half, 0) * low_pull;
    const double over_by = (mass_to_high - wanted + half) * high_pull;
    double guess = low + (high - low) * short_by / (short_by + over_by);
    if (pass > 8 && pass % 2 == 1) {
      guess = middle_double(low, high);
    }
    const Cut cut =
        simd->cut(value, mass, n, guess >= low && guess < high ? guess : low);
    if (cut.mass >= wanted) {
      high = cut.below;
      mass_to_high = cut.mass;
      low_pull *= high_pull == 1 && pass > 0 ? 0.5 : 1;
      high_pull = 1;
      low = mass == NULL && cut.mass - 1 < wanted ? high : low;
    } else {
      low = cut.above;
      mass_below = cut.mass;
      high_pull *= low_pull == 1 && pass > 0 ? 0.5 : 1;
      low_pull = 1;
      high = mass == NULL && cut.mass + 1 >= wanted ? low : high;
    }
  }
  return high;
}

static void insertion_sort(Item *item, int64_t n) {
  for (int64_t i = 1; i < n; i++) {
    const Item moving = item[i];
    int64_t at = i;
    for (; at > 0 && item[at - 1].key > moving.key; at--) {
      item[at] = item[at - 1];
    }
    item[at] = moving;
  }
}

/* In range whatever the key, which a damaged fit could make NaN. */
static int64_t bucket_of(double key, double low, double scale, int64_t n) {
  return (int64_t)lesser(greater((0.5 * key - 0.5 * low) * scale, 0),
                         (double)(n - 1));
}

/* Leaves every item within FEW_ITEMS places of its own. */
/* NOLINTNEXTLINE(misc-no-recursion): each level narrows the range n-fold */
static void deal(Item *item, int64_t n, Item *spare, int32_t *tally) {
  double low = INFINITY, high = -INFINITY;
  for (int64_t i = 0; i < n; i++) {
    low = lesser(low, item[i].key);
    high = greater(high, item[i].key);
  }
  const double scale = (double)(n - 1) / (0.5 * high - 0.5 * low);
  if (!isfinite(scale)) {
    return;
  }
  memset(tally, 0, (size_t)(n + 1) * sizeof *tally);
  for (int64_t i = 0; i < n; i++) {
    tally[bucket_of(item[i].key, low, scale, n) + 1]++;
    spare[i] = item[i];
  }
  int64_t fullest = 0;
  for (int64_t bucket = 0; bucket < n; bucket++) {
    fullest = max_count(fullest, tally[bucket + 1]);
    tally[bucket + 1] += tally[bucket];
  }
  for (int64_t i = 0; i < n; i++) {
    item[tally[bucket_of(spare[i].key, low, scale, n)]++] = spare[i];
  }
  for (int64_t first = 0, end = 0; first < n && fullest > FEW_ITEMS;
       first = end) {
    const int64_t bucket = bucket_of(item[first].key, low, scale, n);
    while (end < n && bucket_of(item[end].key, low, scale, n) == bucket) {
      end++;
    }
    if (end - first > FEW_ITEMS && end - first < n) {
      deal(item + first, end - first, spare, tally);
    }
  }
}

/* Orders every other two neighbours, without a branch. */
static void exchange(Item *item, int64_t n) {
  for (int64_t i = 0; i + 1 < n; i += 2) {
    const int64_t turned = item[i].key > item[i + 1].key;
    const Item low = item[i + turned], high = item[i + 1 - turned];
    item[i] = low;
    item[i + 1] = high;
  }
}

void sort_items(Item *item, int64_t n, Item *spare, int32_t *tally) {
  if (n > FEW_ITEMS / 4) {
    deal(item, n, spare, tally);
    for (int pass = 0; pass < 4; pass++) {
      exchange(item + pass % 2, n - pass % 2);
    }
  }
  insertion_sort(item, n);
}
