/* The loops that use vector instructions.
 *
 * They are written once, in the headers that table.h lists, and compiled for
 * each instruction set by plain.c, avx2.c and avx512.c. `simd` points to the
 * set in use. All are thread-safe. */
#ifndef LINKSMOOTH_SIMD_H
#define LINKSMOOTH_SIMD_H

#include "../core/order.h"
#include "../link/leave-out.h"
#include "../link/panel.h"
#include "../link/survey.h"
#include "../link/variance.h"
#include "../search/nearest.h"

/* MinGW does not align the stack for spilled AVX registers. */
#if defined(__x86_64__) && !defined(_WIN32)
#define HAVE_X86_VECTORS
#endif

typedef struct {
  /* arrays.h */
  void (*add_product)(double *sum, double sign, const double *a,
                      const double *b, int64_t n);
  void (*add_multiple)(double *sum, double factor, const double *a, int64_t n);
  void (*multiply)(double *product, const double *a, int64_t n);
  void (*fill)(double *x, double value, int64_t n);
  void (*rescale)(double *x, double centre, double factor, int64_t n);
  double (*dot)(const double *a, const double *b, int64_t n);
  double (*dot3)(const double *a, const double *b, const double *c, int64_t n);
  /* x = 1 / x, or 0 where x is negligible beside `own` or lost in `gross`. */
  void (*invert_above)(double *x, double tolerance, const double *own,
                       const double *gross, int64_t n);
  /* (sum + prior mean) / (weight + prior) within [low, high]; NaN for 0 / 0. */
  void (*shrunken_means)(double *fit, const double *sum, const double *weight,
                         const double *prior, const double *mean, double low,
                         double high, int64_t n);
  /* Is any a <= factor * b? `n` is a multiple of PACKET. */
  int (*any_below)(const double *a, double factor, const double *b, int64_t n);

  /* space.h: a leaf's kernel weights; a box's distance from PACKET queries. */
  void (*leaf_weights)(const Tree *tree, const Kernel *kernel, int64_t leaf,
                       const double *query, double *weight);
  void (*box_gaps)(const Metric *metric, const double *box,
                   const double *packet, double *gap);

  /* scan.h. The first adds a leaf's points within each `wanted` query's radius
   * to its candidates, and the next two return how many points they kept. All
   * three may touch LEAF places past the last. `extent` returns the mass. */
  void (*scan_leaf)(const Tree *tree, int64_t leaf, const double *queries,
                    unsigned wanted, const double *radius, Candidates *found);
  int64_t (*keep_within)(double *distances, int32_t *points, int64_t n,
                         double radius);
  int64_t (*keep_positive)(const double *leaf_weight, int32_t first,
                           double *weight, int32_t *points);
  double (*extent)(const double *value, const double *mass, int64_t n,
                   double *low, double *high);
  Cut (*cut)(const double *value, const double *mass, int64_t n, double at);

  /* products.h. block (PACKET x STRIP) = weight' strip[node, ]. */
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

  /* matrix.h. A strip of `source`: the nodes at `end` by position, against
   * `width` nodes of the other end in the user's order. */
  void (*pack_columns)(const Network *network, End end, Source source,
                       int64_t first, int64_t width, double *strip);
  void (*survey_tile)(const Matrix *matrix, int bipartite, int64_t top,
                      int64_t left, double *result);

  /* leave-out.h. Finds a column's totals, and adds its cells to those of the
   * `rows`, which have room for whole leaves. */
  void (*add_column_totals)(const Network *network, int64_t column,
                            NodeTotals *rows, double *pairs, double *sum);
  /* sum += source_value(source, y, mirror). */
  void (*add_source)(double *sum, Source source, const double *y,
                     const double *mirror, int64_t n);
  /* Turns counts of pairs into priors, and their outcomes' sums into means. */
  void (*priors_from_totals)(const Model *model, double *pairs, double *sum,
                             int64_t n);

  /* loss.h. Adds to `sums` the log loss or squared error of each observed
   * outcome, and returns the total. */
  double (*add_losses)(const double *outcomes, const double *fit, int64_t n,
                       int binary, double *sums);

  /* windows.h. A factor summed over a window, times `other` weights if given.
   */
  double (*window_sum)(const Tree *tree, const Window *window,
                       const double *other, const double *query, Factor factor);
  NodeSums (*node_sums)(const NodePart *parts, int same_nodes);

  /* random.h. y_i = 1 with probability p_i, from the stream's draws `first`
   * onward. Returns the sum of y, and adds that of p to `*expected`. */
  double (*bernoulli)(const double *p, int64_t n, uint64_t first, double *y,
                      double *expected);
} Simd;

extern const Simd *simd;
extern const Simd simd_plain, simd_avx2, simd_avx512;

/* Uses the widest set that the processor has, up to `level` (0 plain, 1 AVX2,
 * 2 AVX-512), and returns the level chosen. */
int simd_select(int level);

#endif
