/* The loops of the block-sparse products. */
#include "../simd/vector.h"
#include "loops.h"

/* The block of sums that stays in registers: 32 of them with AVX-512, and 16
 * otherwise. Every sum runs over the nodes in the same order regardless. */
enum { BLOCK_LANES = WIDTH == 8 ? 8 : 4, BLOCK_VECTORS = 3 };

INLINE void multiply_in_registers(const double *weight, const int32_t *node,
                                  int64_t count, const double *strip,
                                  double *block) {
  Vector sum[BLOCK_LANES][BLOCK_VECTORS];
  UNROLLED
  for (int lane = 0; lane < BLOCK_LANES; lane++) {
    sum[lane][0] = sum[lane][1] = sum[lane][2] = spread(0);
  }
  for (int64_t at = 0; at < count; at++) {
    const double *const row = strip + (int64_t)node[at] * STRIP;
    const Vector y0 = load(row), y1 = load(row + WIDTH),
                 y2 = load(row + WIDTH + WIDTH);
    UNROLLED
    for (int lane = 0; lane < BLOCK_LANES; lane++) {
      const Vector w = spread(weight[at * PACKET + lane]);
      sum[lane][0] += w * y0;
      sum[lane][1] += w * y1;
      sum[lane][2] += w * y2;
    }
  }
  UNROLLED
  for (int64_t lane = 0; lane < BLOCK_LANES; lane++) {
    UNROLLED
    for (int64_t v = 0; v < BLOCK_VECTORS; v++) {
      store(block + lane * STRIP + v * WIDTH, sum[lane][v]);
    }
  }
}

LOOP void panel_times_strip(const double *weight, const int32_t *node,
                            int64_t count, const double *strip, double *block) {
  for (int64_t lane = 0; lane < PACKET; lane += BLOCK_LANES) {
    for (int column = 0; column < STRIP; column += BLOCK_VECTORS * WIDTH) {
      multiply_in_registers(weight + lane, node, count, strip + column,
                            block + lane * STRIP + column);
    }
  }
}

LOOP int64_t keep_weighted(const double *by_lane, int32_t first, int32_t *node,
                           double *weight) {
  double any[LEAF];
  for (int64_t i = 0; i < LEAF; i += WIDTH) {
    Vector sum = spread(0);
    UNROLLED
    for (int64_t lane = 0; lane < PACKET; lane++) {
      sum += load(by_lane + lane * LEAF + i);
    }
    store(any + i, sum);
  }
  int64_t kept = 0;
  for (int32_t i = 0; i < LEAF; i++) {
    node[kept] = first + i;
    kept += any[i] != 0;
  }
  for (int64_t at = 0; at < kept; at++) {
    const double *const from = by_lane + (node[at] - first);
    UNROLLED
    for (int64_t lane = 0; lane < PACKET; lane++) {
      weight[at * PACKET + lane] = from[lane * LEAF];
    }
  }
  return kept;
}

LOOP void lane_sums(const double *weight, int64_t count, double *sums) {
  for (int64_t lane = 0; lane < PACKET; lane += WIDTH) {
    Vector sum = spread(0);
    for (int64_t at = 0; at < count; at++) {
      sum += load(weight + at * PACKET + lane);
    }
    store(sums + lane, sum);
  }
}

LOOP void apply_factor(const Tree *shared, const Panel *panel, Factor factor,
                       double *out) {
  const Tree tree = *shared;
  const Panel part = *panel;
  const int64_t k = factor.k - 1, l = factor.l - 1;
  for (int64_t at = 0; at < part.count; at++) {
    UNROLLED
    for (int64_t lane = 0; lane < PACKET; lane += WIDTH) {
      Vector w = load(part.weight + at * PACKET + lane);
      w *= factor.squared ? w
                          : tree_coordinate(&tree, part.node[at], k) -
                                load(part.packet + k * PACKET + lane);
      if (l >= 0) {
        w *= tree_coordinate(&tree, part.node[at], l) -
             load(part.packet + l * PACKET + lane);
      }
      store(out + at * PACKET + lane, w);
    }
  }
}

LOOP void push_links(const Batch *batch, End end, const double *value,
                     const int32_t *slot, const double *weight, double *lanes) {
  const int32_t *const own = batch->node[end], *const other = batch->node[!end];
  for (int64_t at = 0, count = batch->count; at < count; at++) {
    const double *const from = weight + (int64_t)slot[own[at]] * PACKET;
    double *const to = lanes + (int64_t)other[at] * STRIP;
    UNROLLED
    for (int lane = 0; lane < PACKET; lane += WIDTH) {
      store(to + lane, load(to + lane) + value[at] * load(from + lane));
    }
  }
}

LOOP void outer_sum(const double *from, double sign, const double *to,
                    double *block) {
  for (int64_t t = 0; t < PACKET; t++) {
    UNROLLED
    for (int64_t s = 0; s < STRIP; s += WIDTH) {
      store(block + t * STRIP + s, load(from + s) + sign * to[t]);
    }
  }
}
