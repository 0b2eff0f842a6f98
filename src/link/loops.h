/* The vector loops of link regression. See simd/simd.h. */
#ifndef LINKSMOOTH_LINK_LOOPS_H
#define LINKSMOOTH_LINK_LOOPS_H

#include "../simd/simd.h"
#include "panel.h"
#include "survey.h"
#include "totals.h"
#include "variance.h"

typedef struct {
  /* loops-estimate.h. x = 1 / x, or 0 where x is negligible beside `own` or
   * lost in `gross`. */
  void (*invert_above)(double *x, double tolerance, const double *own,
                       const double *gross, int64_t n);
  /* (sum + prior mean) / (weight + prior) within [low, high]; NaN for 0 / 0. */
  void (*shrunken_means)(double *fit, const double *sum, const double *weight,
                         const double *prior, const double *mean, double low,
                         double high, int64_t n);

  /* loops-products.h. block (PACKET x STRIP) = weight' strip[node, ]. */
  void (*panel_times_strip)(const double *weight, const int32_t *node,
                            int64_t count, const double *strip, double *block);
  /* Turns PACKET x LEAF weights into panel rows, dropping those all zero. */
  int64_t (*keep_weighted)(const double *by_lane, int32_t first, int32_t *node,
                           double *weight);
  void (*lane_sums)(const double *weight, int64_t count, double *sums);
  void (*apply_factor)(const Tree *tree, const Panel *panel, Factor factor,
                       double *out);
  void (*push_links)(const Batch *batch, End end, const double *value,
                     const int32_t *slot, const double *weight, double *lanes);
  /* block[t, s] = from[s] + sign * to[t]. */
  void (*outer_sum)(const double *from, double sign, const double *to,
                    double *block);

  /* loops-matrix.h. A strip of `source`: the nodes at `end` by position,
   * against `width` nodes of the other end in the user's order. */
  void (*pack_columns)(const Network *network, End end, Source source,
                       int64_t first, int64_t width, double *strip);
  void (*survey_tile)(const Matrix *matrix, int bipartite, int64_t top,
                      int64_t left, double *result);

  /* loops-totals.h. Finds a column's totals, and adds its cells to those of the
   * `rows`, which have room for whole leaves. */
  void (*add_column_totals)(const Network *network, int64_t column,
                            NodeTotals *rows, double *mass, double *sum);
  /* Adds each pair's weighted value of a source to `sum`. */
  void (*add_source)(double *sum, Source source, const Outcomes *own,
                     const Outcomes *mirror, int64_t n);
  /* Turns masses into priors, and the outcomes' weighted sums into means. */
  void (*priors_from_totals)(const Model *model, double *mass, double *sum,
                             int64_t n);

  /* loops-windows.h. A factor summed over a window, times `other` weights if
   * given.
   */
  double (*window_sum)(const Tree *tree, const Window *window,
                       const double *other, const double *query, Factor factor);
  NodeSums (*node_sums)(const NodePart *parts, int same_nodes);

  /* loops-random.h. y_i = 1 with probability p_i, from the stream's draws
   * `first` onward. Returns the sum of y, and adds that of p to `*expected`. */
  double (*bernoulli)(const double *p, int64_t n, uint64_t first, double *y,
                      double *expected);
} LinkLoops;

SIMD_TABLES(LinkLoops, link_loops)

#endif
