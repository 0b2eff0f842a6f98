/* The variance of one estimate, split by pairs and by nodes.
 *
 * With the estimate written as sum c_p Y_p, where pair p has the weight w_p and
 * the local residual e_p,
 *
 *   pair  = s1^2 sum c_p^2 / w_p
 *   total = max(pair, sum_i (r_i / (1 - l_i))^2 - s0^2 sum c_p^2 / w_p)
 *
 * r_i and l_i sum c_p e_p and c_p over the pairs of node i. The local
 * dispersion s0^2 is sum a b w e^2 / sum a b, and s1^2 is the same about the
 * local plane. A known dispersion replaces both. Taking it out of the sum
 * leaves only products over the two ends, so a cell costs the size of its
 * windows and not their product.
 *
 * A window that is thin, or outweighed by the prior, has no variance, unless
 * the dispersion is known: then its total is the pair variance. */
#ifndef LINKSMOOTH_VARIANCE_H
#define LINKSMOOTH_VARIANCE_H

#include "view.h"

/* What one end adds to its nodes' sums. For node i with weight a_i,
 *
 *   mass_i = a_i (weight_i + base - overlap_i)
 *   g_i    = influence + tilt'z_i
 *   r_i   += g_i (a_i value_i - mass_i (level + slope'z_i))
 *   l_i   += (g_i + slope_share) mass_i
 *
 * g_i takes the other end's z at its mean, which makes r_i approximate at
 * degree 1. Node i's part of sum (a b)^2 w is taken to be in proportion to
 * part_i = mass_i a_i (count_i + base - overlap_i), which has the weights w
 * only once. Without `count` it is mass_i^2. */
typedef struct {
  const Tree *tree;
  const Window *window;
  const double *query, *value;
  const double *weight, *count, *overlap; /* or NULL */
  double base, level, influence, slope_share;
  int slopes;
  const double *slope, *tilt;
  int64_t stride; /* between slopes */
} NodePart;

/* Sums over nodes of (r_i / (1 - l_i))^2, and at each end of part_i and of
 * g_i^2 part_i. */
typedef struct {
  double cluster, plain[2], tilted[2];
} NodeSums;

/* Fills out[PAIR_VARIANCE] to out[EFFECTIVE_PAIRS] for one estimated cell. */
void cell_variance(const Model *model, const Plan *plan, const Cells *cells,
                   int64_t at, const View *const view[2], double *out);

#endif
