/* Link regression: equation (1) of Okuno and Yano, and its local plane.
 *
 * For a query (x, x') let a_i and b_j be the nodes' kernel weights and
 * phi = (1, X_i - x, X_j - x'). The estimate is the first coefficient of the
 * least-squares fit of Y_ij on phi, with weights a_i b_j w_ij, over observed
 * pairs and `prior` pseudo-pairs of weight 1 that sit at the query with the
 * weighted mean outcome. At degree 0, phi = 1.
 *
 * Each sum that this needs is a Term, sum a_i b_j M_ij phi_r phi_c for some
 * Source M. grid.c finds them for all pairs of two sets of queries by matrix
 * products, and pair.c for one pair at a time. Both leave them in Cells, from
 * which estimate.c and variance.c go on. */
#ifndef LINKSMOOTH_MODEL_H
#define LINKSMOOTH_MODEL_H

#include "network.h"

typedef struct {
  Network network;
  int degree;
  double lambda, pseudo_pairs; /* prior = lambda * mass + pseudo_pairs */
  double ridge;                /* on the slopes, per unit of weight */
  double pairs, mass, sum;     /* of 1, w and w y over observed ordered pairs */
  double low, high;            /* range of the centred outcomes */
  double mutual; /* share of observed pairs whose mirror is observed */
  /* A plane's estimate stays above `low`, and below `high`, by these shares of
   * the local constant's distance from them. */
  double keep_off[2];
  int known_dispersion; /* or is it estimated in each window? */
  double dispersion;    /* Var(Y) = dispersion / w */
} Model;

/* One end's part of a term: the weights times z_k z_l, where z_0 = 1 and z_k
 * is the k-th coordinate less the query's; or the squared weights. */
typedef struct {
  int k, l, squared;
} Factor;

typedef struct {
  Source source;
  int r, c; /* the two elements of phi */
  Factor factor[2];
} Term;

/* The sums for one request. Term t is held in row t of the Cells. The first
 * rows are the Gram matrix, packed; the others start where named. */
typedef struct {
  int errors;
  int slopes[2], p; /* p = length of phi */
  int terms, factors[2];
  Term *term;
  Factor *factor[2];
  int node_sums;    /* how many of the first Sources a View holds */
  unsigned sources; /* a bit for each Source that a term has */
  int response, square, asymmetry, weight_square;
  int count;     /* sum a_i b_j over observed pairs */
  int overlap;   /* sum a_i b_i z_k z_l, by factor; these are the last terms */
  int margin[2]; /* each end's factors, summed over its nodes */
  int offset;    /* x - x' */
  int gross;     /* the weight before anything was subtracted */
  int left_out;  /* a row for each Source: see leave-out.h */
  int prior, mean, fit, coefficient, influence, factorised, rows;
} Plan;

/* Estimating the dispersion needs the plane at any degree, to take out the
 * trend. */
static inline int needs_plane(const Model *model, int errors) {
  return model->degree == 1 || (errors && !model->known_dispersion);
}

Plan plan_make(Host *host, const Model *model, int errors);

/* Where a factor stands in its end's list. */
static inline int factor_index(const Plan *plan, End end, Factor factor) {
  return factor.squared ? plan->factors[end] - 1 : packed(factor.k, factor.l);
}

/* A block of STRIP from-queries by PACKET to-queries, or a single pair: one
 * column of `row` (plan->rows x stride) each. */
enum { STRIP = 3 * PACKET, BLOCK_CELLS = STRIP * PACKET };
typedef struct {
  int64_t count;
  double *row;
} Cells;

static inline double *cells_row(const Cells *cells, int64_t row) {
  return cells->row + row * cells->count;
}

/* Adds all ordered pairs of distinct nodes to the WEIGHT and COUNT terms. */
void cells_add_base(const Model *model, const Plan *plan, const Cells *cells);

/* Sets the prior and the mean to those of the whole network. */
void cells_set_prior(const Model *model, const Plan *plan, const Cells *cells);

/* Fills the rows `fit`, `coefficient` and, for errors, `influence`. */
void cells_estimate(const Model *model, const Plan *plan, const Cells *cells);

/* A weight below this share of the gross has lost three digits or more. */
#define CANCELLATION 1e-3

/* A weight below this share of the gross is only rounding error. */
#define EMPTY_SHARE 1e-13

/* Has subtraction left too few digits? The pair must then be summed afresh. */
static inline int cell_cancelled(const Plan *plan, const Cells *cells,
                                 int64_t at) {
  return cells->row[at] + cells_row(cells, plan->prior)[at] <
         CANCELLATION * cells_row(cells, plan->gross)[at];
}

static inline int cell_empty(const Plan *plan, const Cells *cells, int64_t at) {
  return cells->row[at] <= EMPTY_SHARE * cells_row(cells, plan->gross)[at];
}

/* Points to predict at. With `self`, each is the node of that number, counted
 * from 1, and a pair is predicted as if its two nodes had not been seen. With
 * `copies`, each stands for so many in a whole grid's count of empty windows.
 */
typedef struct {
  Points points;
  const int32_t *self, *copies;
} Queries;

/* Only FIT is filled unless the plan asks for errors. */
enum { FIT, PAIR_VARIANCE, TOTAL_VARIANCE, EFFECTIVE_PAIRS, OUTPUTS };

static inline int plan_outputs(const Plan *plan) {
  return plan->errors ? OUTPUTS : 1;
}

/* Some pairs of two sets of queries, by their numbers, counted from 1. */
typedef struct {
  int64_t count;
  const int32_t *query[2];
} PairList;

/* Both return the number of empty windows. The first finds all pairs of two
 * sets of queries, as matrices, where `same` says that the sets are one; or if
 * some are `listed`, only those, as vectors. The second takes them one at a
 * time. */
int64_t predict_grid(Host *host, const Model *model, const Plan *plan,
                     const Queries queries[2], int same, const PairList *listed,
                     double *const out[OUTPUTS]);
int64_t predict_pairs(Host *host, const Model *model, const Plan *plan,
                      const Queries queries[2], const PairList *listed,
                      double *const out[OUTPUTS]);

#endif
