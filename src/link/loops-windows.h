/* Sums over the nodes of windows. */
#include "../simd/vector.h"
#include "loops.h"

/* No node's residuals are scaled up by more than 1 / (1 - MOST_LEVERAGE). */
#define MOST_LEVERAGE 0.8

LOOP double window_sum(const Tree *tree, const Window *window,
                       const double *other, const double *query,
                       Factor factor) {
  const int64_t k = factor.k - 1, l = factor.l - 1;
  Vector sum[2] = {{0}};
  for (int64_t at = 0; at < window->leaves; at++) {
    const int64_t first = (int64_t)window->leaf[at] * LEAF;
    const double *const x = tree_leaf(tree, window->leaf[at]);
    UNROLLED
    for (int64_t i = 0; i < LEAF; i += WIDTH) {
      Vector w = load(window->weight + first + i);
      w *= other != NULL ? load(other + first + i) : spread(1);
      w *= factor.squared ? w
           : k >= 0       ? load(x + k * LEAF + i) - query[k]
                          : spread(1);
      w *= l >= 0 ? load(x + l * LEAF + i) - query[l] : spread(1);
      sum[i / WIDTH % 2] += w;
    }
  }
  return total(sum[0] + sum[1]);
}

/* Adds one end's part to r and l for WIDTH nodes of a leaf. */
INLINE void add_node_part(const NodePart *part, int counted, int64_t leaf,
                          int64_t i, Vector *r, Vector *l, Vector *plain,
                          Vector *tilted) {
  const int64_t at = leaf * LEAF + i;
  const Vector a = load(part->window->weight + at);
  Vector partners = spread(part->base);
  if (part->overlap != NULL) {
    partners -= load(part->overlap + at);
  }
  const Vector count = counted ? partners + load(part->count + at) : partners;
  if (part->weight != NULL) {
    partners += load(part->weight + at);
  }
  Vector level = spread(part->level), g = spread(part->influence);
  for (int64_t k = 0; k < part->slopes; k++) {
    const Vector z =
        load(tree_leaf(part->tree, leaf) + k * LEAF + i) - part->query[k];
    level += part->slope[k * part->stride] * z;
    g += part->tilt[k * part->stride] * z;
  }
  const Vector mass = a * partners, share = g * mass;
  *r += g * (a * load(part->value + at) - mass * level);
  *l += share + part->slope_share * mass;
  *plain += mass * (counted ? a * count : mass);
  *tilted += share * (counted ? g * a * count : share);
}

INLINE NodeSums sum_nodes(const NodePart *parts, int same_nodes, int counted) {
  const Window *const from = parts[FROM].window, *const to = parts[TO].window;
  Vector cluster = spread(0), plain[2] = {{0}}, tilted[2] = {{0}};
  for (int64_t f = 0, t = 0; f < from->leaves || t < to->leaves;) {
    const int64_t from_leaf = f < from->leaves ? from->leaf[f] : INT64_MAX;
    const int64_t to_leaf = t < to->leaves ? to->leaf[t] : INT64_MAX;
    const int in_from = from_leaf <= to_leaf;
    const int in_to = same_nodes ? to_leaf <= from_leaf : !in_from;
    UNROLLED
    for (int64_t i = 0; i < LEAF; i += WIDTH) {
      Vector r = spread(0), l = spread(0);
      if (in_from) {
        add_node_part(parts, counted, from_leaf, i, &r, &l, plain, tilted);
      }
      if (in_to) {
        add_node_part(parts + 1, counted, to_leaf, i, &r, &l, plain + 1,
                      tilted + 1);
      }
      r /= 1 - lower(l, spread(MOST_LEVERAGE));
      cluster += r * r;
    }
    f += in_from;
    t += in_to;
  }
  return (NodeSums){total(cluster),
                    {total(plain[FROM]), total(plain[TO])},
                    {total(tilted[FROM]), total(tilted[TO])}};
}

/* The loop is compiled twice, so that without counts it never tests for them.
 */
LOOP NodeSums node_sums(const NodePart *parts, int same_nodes) {
  return parts->count != NULL ? sum_nodes(parts, same_nodes, 1)
                              : sum_nodes(parts, same_nodes, 0);
}
