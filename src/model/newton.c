/* The mode at given variances, by quasi-Newton (L-BFGS) steps. They start from
 * the approximate curvature, and so mend what it neglects. */
#include <string.h>

#include "fit.h"

/* So many past steps are remembered, and one that overshoots is halved at most
 * so often. */
enum { MEMORY = 8, MOST_HALVINGS = 60 };

/* A loss that rises by less than this share has only been rounded. */
static const double LOSS_ROUNDING = 1e-12;

static int64_t unknowns(const Fit *fit) {
  return fit->stride + fit->model->rows.effects;
}

double penalised_slope(const Fit *fit, double *slope) {
  const int64_t count = unknowns(fit), stride = fit->stride;
  simd->fill(slope, 0, stride);
  simd->add_product(slope, 1, fit->precision, fit->value, stride);
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    for (int64_t level = 0; level < set->levels; level++) {
      put_twins(set, slope + stride, level,
                level_pull(set, fit->value + stride, level));
    }
  }
  const double penalty = simd->dot(slope, fit->value, count) / 2;
  simd->rescale(slope, 0, -1, count);
  simd->add_multiple(slope, 1 / fit->dispersion, fit->slope, count);
  return fit->loss / fit->dispersion + penalty;
}

/* x = C x, for a vector over the effects. */
static void times_posterior(const Fit *fit, double *x) {
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    for (int64_t level = 0; level < set->levels; level++) {
      const Couple posterior =
          level_posterior(level_at(set, fit->information, level));
      put_twins(set, x, level, times_twins(posterior, twins_at(set, x, level)));
    }
  }
}

double newton_step(Host *host, const Fit *fit, const double *slope,
                   double *step) {
  const Model *const model = fit->model;
  const Block *const mark = host->blocks;
  const int64_t stride = fit->stride, effects = model->rows.effects;
  double *const moved = step + stride;
  double *const work = RESERVE(host, stride, double);
  /* The slope in beta, once the effects have followed their own. */
  memcpy(step, slope, (size_t)unknowns(fit) * sizeof(double));
  times_posterior(fit, moved);
  simd->multiply(moved, fit->information, effects);
  simd->rescale(moved, 0, -1, effects);
  simd->add_combination(step, moved, fit->shares, stride, effects, stride);
  times_inverse(fit->root, stride, step, work);
  const double length = simd->dot(work, work, stride);

  simd->dots(step, fit->shares, stride, effects, stride, moved);
  simd->multiply(moved, fit->information, effects);
  simd->rescale(moved, 0, -1, effects);
  simd->add_multiple(moved, 1, slope + stride, effects);
  times_posterior(fit, moved);

  double level = 0;
  for (int64_t k = 0; k < model->sides; k++) {
    level += slope[model->side[k].column[0] - 1];
  }
  level *= counted_twice(fit);
  for (int64_t k = 0; k < model->sides; k++) {
    step[model->side[k].column[0] - 1] -= level;
  }
  host_release(host, mark);
  return length;
}

/* A past `step`, the `change` that it made in the slope, and their product. */
typedef struct {
  double *step, *change, bend;
} Past;

/* The two loops of L-BFGS, over `count` past steps from the newest. */
static double quasi_newton(Host *host, const Fit *fit, const Past *past,
                           int64_t count, double *slope, double *step) {
  const int64_t size = unknowns(fit);
  double share[MEMORY];
  for (int64_t k = 0; k < count; k++) {
    share[k] = simd->dot(past[k].step, slope, size) / past[k].bend;
    simd->add_multiple(slope, -share[k], past[k].change, size);
  }
  const double length = newton_step(host, fit, slope, step);
  for (int64_t k = count - 1; k >= 0; k--) {
    const double back = simd->dot(past[k].change, step, size) / past[k].bend;
    simd->add_multiple(step, share[k] - back, past[k].step, size);
  }
  return length;
}

/* Takes as much of a step as lowers the `loss`, and returns the new one. */
static double take_step(Host *host, Fit *fit, double loss, double *step,
                        double *slope) {
  const int64_t size = unknowns(fit);
  double *const before = slope + size;
  double after = loss;
  memcpy(before, fit->value, (size_t)size * sizeof(double));
  for (int halving = 0; halving <= MOST_HALVINGS; halving++) {
    memcpy(fit->value, before, (size_t)size * sizeof(double));
    if (halving < MOST_HALVINGS) {
      simd->add_multiple(fit->value, 1, step, size);
    }
    evaluate(host, fit);
    after = penalised_slope(fit, slope);
    if (after <= loss + LOSS_ROUNDING * fabs(loss)) {
      break;
    }
    simd->rescale(step, 0, 0.5, size);
  }
  return after;
}

double descend(Host *host, Fit *fit) {
  const Model *const model = fit->model;
  const Block *const mark = host->blocks;
  const int64_t size = unknowns(fit);
  const size_t bytes = (size_t)size * sizeof(double);
  double *const slope = RESERVE(host, 2 * size, double);
  double freedom = 1, moved = 0, first = 0, low = 0, high = 0;
  for (int64_t c = 0; c < model->width; c++) {
    freedom += column_freedom(fit, c);
  }
  double loss = penalised_slope(fit, slope);
  Past past[MEMORY + 1];
  for (int64_t turn = 0; turn < model->control.steps; turn++) {
    Past now = {NULL, NULL, 0};
    if (turn > MEMORY) {
      now = past[MEMORY];
    } else {
      now.step = RESERVE(host, size, double);
      now.change = RESERVE(host, size, double);
    }
    memcpy(now.change, slope, bytes);
    const double own = quasi_newton(host, fit, past, min_count(turn, MEMORY),
                                    now.change, now.step);
    const double whole = simd->dot(now.step, slope, size);
    const double length = greater(own / freedom, whole / (freedom + fit->used));
    first = turn == 0 ? length : first;
    if (!(length > model->control.precision)) {
      break;
    }
    memcpy(now.change, slope, bytes);
    loss = take_step(host, fit, loss, now.step, slope);
    simd->add_multiple(now.change, -1, slope, size);
    now.bend = simd->dot(now.step, now.change, size);
    if (!(now.bend > 0)) {
      break;
    }
    moved += now.bend;
    memmove(past + 1, past, (size_t)min_count(turn, MEMORY) * sizeof(Past));
    past[0] = now;
  }
  fit->drift += model->outcomes.family->steepness *
                sqrt(moved * fit->dispersion /
                     simd->extent(fit->score.variance, fit->score.variance,
                                  model->rows.count, &low, &high));
  host_release(host, mark);
  return first;
}
