/* Latent factors of a network's nodes. The linear predictor of pair (i, j) is
 *
 *   offset + a_i + b_j + U_i' V_j
 *
 * Each end has a matrix with a column for each node: its effect, and then its U
 * or V. No result depends on the threads. */
#ifndef LINKSMOOTH_FACTORS_H
#define LINKSMOOTH_FACTORS_H

#include "family.h"

enum { MOST_FACTORS = 2 * TILE }; /* with the effect */

typedef struct {
  int64_t size;
  double *value[2];
  double *information[2]; /* on each of those numbers, with its prior's */
  double prior[2], ridge; /* the precision of each end's effects; of the rest */
  double longest_step;
} Factors;

/* Takes `steps` Newton steps at each end in turn. Given the other end, every
 * node has a small regression of its own. */
void fit_factors(Host *host, const Rows *rows, const double *offset,
                 const Outcomes *outcomes, int64_t steps,
                 const Factors *factors);

/* Each of some `nodes` scores all `partners`, by `rest` (partners x nodes) plus
 * the inner product of its column of `own` (size x nodes) with their rows of
 * `other` (partners x size). */
typedef struct {
  int64_t nodes, partners, size;
  const double *own, *other, *rest;
  const int32_t *rank;
  double slack;
} Contest;

/* A node's `bar` is `slack` below its score of that `rank`, counted from the
 * lowest. `above` (partners x nodes) says which scores are higher. */
void find_highest(Host *host, const Contest *contest, double *bar,
                  int32_t *above);

#endif
