/* The rounds of a fit. */
#include <string.h>

#include "fit.h"

void fill_sides(Host *host, const Side *side, int64_t sides, int64_t stride,
                double *x) {
  for (const Side *own = side; own < side + sides; own++) {
    pass_columns(host, &own->rows, &own->design, own->column, stride, x);
    x += own->rows.count * stride;
  }
}

Fit fit_make(Host *host, const Model *model) {
  const int64_t rows = model->rows.count, effects = model->rows.effects;
  const int64_t stride = padded(model->width);
  const int64_t inner = padded(model->design.width);
  Fit fit = {
      .model = model, .stride = stride, .inner = inner, .drift = INFINITY};
  fit.value = ALLOCATE(host, stride + effects, double);
  fit.variance = ALLOCATE(host, model->blocks, double);
  fit.slope = ALLOCATE(host, stride + effects, double);
  fit.by_series = ALLOCATE(host, model->serieses, double);
  fit.score =
      (Score){RESERVE(host, rows, double), RESERVE(host, rows, double),
              fit.slope + stride, RESERVE(host, effects, double), fit.slope};
  if (model->outcomes.family->add_baseline != NULL) {
    fit.risk = RESERVE(host, rows, double);
  }
  fit.shares = ALLOCATE(host, (effects + TILE) * stride, double);
  fit.within = ALLOCATE(host, inner * inner, double);
  fit.scores = ALLOCATE(host, (effects + TILE) * inner, double);
  fit.excess = RESERVE(host, model->blocks, double);
  fit.information = ALLOCATE(host, effects, double);
  fit.precision = ALLOCATE(host, stride, double);
  fit.root = RESERVE(host, stride * stride, double);
  fit.work = RESERVE(host, stride * stride, double);
  simd->fill(fit.excess, 1, model->blocks);
  fill_sides(host, model->side, model->sides, stride, fit.shares);
  return fit;
}

void side_effects(const Fit *fit, double *effect) {
  const Model *const model = fit->model;
  const int64_t own = model->design.width;
  simd->dots(fit->value + own, fit->shares + own, fit->stride,
             model->rows.effects, model->width - own, effect);
}

void evaluate(Host *host, Fit *fit) {
  const Model *const model = fit->model;
  const Block *const mark = host->blocks;
  const int64_t rows = model->rows.count, effects = model->rows.effects;
  const int64_t own = model->design.width, rest = model->width - own;
  double *const effect = RESERVE(host, effects, double);
  side_effects(fit, effect);
  simd->add_multiple(effect, 1, fit->value + fit->stride, effects);
  Predictor predictor = {&model->rows, &model->design, model->offset, effect,
                         fit->value};
  fit->loss = 0;
  if (model->outcomes.family->add_baseline != NULL) {
    double *const eta = RESERVE(host, rows, double);
    double *const baseline = RESERVE(host, rows, double);
    pass_predict(host, &predictor, eta);
    memcpy(baseline, eta, (size_t)rows * sizeof(double));
    fit->loss = model->outcomes.family->add_baseline(host, &model->outcomes,
                                                     rows, baseline, fit->risk);
    simd->add_multiple(baseline, -1, eta, rows);
    if (model->offset != NULL) {
      simd->add_multiple(baseline, 1, model->offset, rows);
    }
    predictor.offset = baseline;
  }
  fit->loss += pass_score(host, &predictor, &model->outcomes, &fit->score);
  simd->fill(fit->slope + own, 0, rest);
  simd->add_combination(fit->slope + own, fit->score.by_effect,
                        fit->shares + own, fit->stride, effects, rest);
  host_release(host, mark);
}

void fit_model(Host *host, Fit *fit, int cold) {
  const Control *const control = &fit->model->control;
  evaluate(host, fit);
  for (int64_t round = 0; round < control->rounds && !fit->converged; round++) {
    const int learns = round > 0 || !cold;
    update_dispersion(host, fit);
    if (fit->drift > control->drift) {
      split_design(host, fit);
    }
    find_curvature(host, fit);
    for (int64_t turn = 0; turn < control->updates && learns; turn++) {
      update_variances(host, fit);
      find_curvature(host, fit);
    }
    fit->converged = descend(host, fit) < control->tolerance && learns;
  }
}

void examine_fit(Host *host, Fit *fit) {
  update_dispersion(host, fit);
  if (fit->drift > fit->model->control.drift) {
    split_design(host, fit);
  }
  score_levels(host, fit);
  find_curvature(host, fit);
}

void assume_normal(Host *host, Fit *fit) {
  for (Set *set = fit->set; set < fit->set + fit->sets; set++) {
    simd->fill(set->stretch, 1, set->levels);
    set_variance(set, set->spread);
  }
  find_curvature(host, fit);
}
