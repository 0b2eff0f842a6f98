/* Each row's predictor when its levels are left out, by one Newton step from
 * the whole fit for each level:
 *
 *   change in beta = -cov(beta) (P' (I - M V)^-1 G^-1 u + the level's score)
 *
 * V is the variance of P beta at the level, which makes the part between levels
 * exact in a linear model. A row gets the changes of all its levels. */
#include "fit.h"

/* A level that alone decides a coefficient has leverage 1, and no pull. */
static const double LEAST_VOLUME = 1e-6;

typedef struct {
  const Fit *fit;
  const Set *set;
  const double *covariance;
  double *change, *eta;
  double leverage;
} HeldOut;

/* (I - M V)^-1 pull. */
static Twins without_own_fit(Couple weight, Couple fitted, Twins pull) {
  const Twins a = times_twins(weight, (Twins){fitted.a, fitted.ab});
  const Twins b = times_twins(weight, (Twins){fitted.ab, fitted.b});
  const double volume =
      greater((1 - a.a) * (1 - b.b) - a.b * b.a, LEAST_VOLUME);
  return (Twins){((1 - b.b) * pull.a + b.a * pull.b) / volume,
                 (a.b * pull.a + (1 - a.a) * pull.b) / volume};
}

/* The room has the levels' scores, and then their rows of P, times the
 * covariance. */
static void take_levels(const void *context, const Run *run) {
  const HeldOut *const job = context;
  const Fit *const fit = job->fit;
  const Set *const set = job->set;
  const int64_t stride = fit->stride, apart = padded(run->count) * stride;
  multiply(fit->scores + twin_row(set, 0, run->first) * fit->inner, fit->inner,
           run->count,
           (Matrix){job->covariance, fit->inner, stride, stride, FULL},
           run->room);
  for (int twin = 0; twin <= set->twins; twin++) {
    multiply(fit->shares + twin_row(set, twin, run->first) * stride, stride,
             run->count, square(job->covariance, stride, FULL),
             run->room + (1 + twin) * apart);
  }
  for (int64_t i = 0; i < run->count; i++) {
    const int64_t level = run->first + i;
    const double *const own = fit->shares + twin_row(set, 0, level) * stride;
    const double *const a = run->room + apart + i * stride;
    Couple fitted = {simd->dot(a, own, stride), 0, 0};
    if (set->twins) {
      fitted.b = simd->dot(a + apart, own + set->levels * stride, stride);
      fitted.ab = simd->dot(a + apart, own, stride);
    }
    const Twins pull =
        without_own_fit(level_weight(level_at(set, fit->information, level)),
                        fitted, level_pull(set, fit->value + stride, level));
    const double factor[] = {-1 / fit->dispersion, -pull.a, -pull.b};
    for (int twin = 0; twin <= set->twins; twin++) {
      simd->add_combination(job->change + twin_row(set, twin, level) * stride,
                            factor, run->room + i * stride, apart,
                            2 + set->twins, stride);
    }
  }
}

/* A row's own residual is in the score of each of its levels. All but one of
 * those are put back, at the rows' mean leverage. */
static void take_rows(const void *context, const Run *run) {
  const HeldOut *const job = context;
  const Fit *const fit = job->fit;
  const Model *const model = fit->model;
  const Rows *const rows = &model->rows;
  const int64_t width = model->width, own = model->design.width;
  double *const eta = job->eta + run->first;
  simd->fill(run->room, 0, run->count * fit->stride);
  design_fill(&model->design, run->place, run->count, fit->stride, run->room);
  for (int k = 0; k < rows->indexes; k++) {
    const Gather sides = {rows->index[k] + run->first,
                          fit->shares + rows->start[k] * fit->stride + own,
                          run->count, fit->stride, width - own};
    model_loops()->add_gathered(&sides, 1, run->room + own, fit->stride);
  }
  for (int k = 0; k < rows->indexes; k++) {
    const Gather change = {rows->index[k] + run->first,
                           job->change + rows->start[k] * fit->stride,
                           run->count, fit->stride, fit->stride};
    model_loops()->dot_gathered(&change, run->room, eta);
  }
  for (int64_t row = run->first; row < run->first + run->count; row++) {
    job->eta[row] +=
        job->leverage * (rows->indexes - 1) *
        (model->series != NULL ? fit->by_series[model->series[row] - 1]
                               : fit->score.residual[row]);
  }
}

void add_held_out(Host *host, const Fit *fit, const double *covariance,
                  double *eta) {
  const Block *const mark = host->blocks;
  const Rows *const rows = &fit->model->rows;
  const int64_t stride = fit->stride;
  HeldOut job = {fit,        NULL,
                 covariance, ALLOCATE(host, rows->effects * stride, double),
                 NULL,       0};
  job.eta = eta;
  for (job.set = fit->set; job.set < fit->set + fit->sets; job.set++) {
    const Rows levels = {.count = job.set->levels};
    run_pass(host,
             &(Pass){&levels, NULL, take_levels, &job,
                     3 * padded(min_count(RUN, levels.count)) * stride, 0,
                     (double)(stride * stride) / 8},
             NULL);
  }
  double low = 0, high = 0;
  for (int64_t r = 0; r < fit->inner; r++) {
    job.leverage += simd->dot(covariance + r * stride,
                              fit->within + r * fit->inner, fit->inner);
  }
  job.leverage /=
      fit->dispersion * simd->extent(fit->score.variance, fit->score.variance,
                                     rows->count, &low, &high);
  run_pass(host,
           &(Pass){rows, &fit->model->design, take_rows, &job, RUN * stride, 0,
                   (double)stride},
           NULL);
  host_release(host, mark);
}
