/* The information on beta, with the effects integrated out, and its inverse. */
#include <string.h>

#include "fit.h"

typedef struct {
  const Fit *fit;
  const Set *set;
  LevelWeight weight;
} Between;

static void take_between(const void *context, const Run *run) {
  const Between *const job = context;
  const Set *const set = job->set;
  const int64_t stride = job->fit->stride;
  const int64_t count = run->count * (1 + set->twins);
  double *row = run->room;
  simd->fill(row, 0, count * stride);
  for (int64_t level = run->first; level < run->first + run->count; level++) {
    const Couple root =
        root_couple(job->weight(level_at(set, job->fit->information, level)));
    const double factor[2][2] = {{root.a, root.ab}, {root.ab, root.b}};
    for (int twin = 0; twin <= set->twins; twin++, row += stride) {
      simd->add_combination(row, factor[twin],
                            job->fit->shares + twin_row(set, 0, level) * stride,
                            set->levels * stride, 1 + set->twins, stride);
    }
  }
  add_cross(run->room, stride, NULL, count, run->sum);
}

void add_between(Host *host, const Fit *fit, LevelWeight weight, double *sum) {
  const int64_t stride = fit->stride;
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    const Between job = {fit, set, weight};
    const Rows levels = {.count = set->fixed ? 0 : set->levels};
    const int64_t rows = 1 + set->twins;
    run_pass(host,
             &(Pass){&levels, NULL, take_between, &job,
                     rows * min_count(RUN, set->levels) * stride,
                     stride * stride, (double)(rows * stride * stride) / 32},
             sum);
  }
}

void add_within(const Fit *fit, double *sum) {
  for (int64_t r = 0; r < fit->inner; r++) {
    simd->add_multiple(sum + r * fit->stride, 1 / fit->dispersion,
                       fit->within + r * fit->inner, fit->inner);
  }
}

void find_curvature(Host *host, Fit *fit) {
  const Model *const model = fit->model;
  const int64_t stride = fit->stride;
  for (int64_t i = 0; i < model->rows.effects; i++) {
    fit->information[i] = fit->score.information[i] / fit->dispersion;
  }
  simd->fill(fit->work, 0, stride * stride);
  add_within(fit, fit->work);
  add_between(host, fit, level_weight, fit->work);
  for (int64_t c = 0; c < stride; c++) {
    fit->precision[c] =
        c < model->width ? 1 / fit->variance[model->block[c] - 1] : 1;
    fit->work[c * stride + c] += fit->precision[c];
  }
  inverse_root(fit->work, stride, fit->root);
  host->poll();
}

void find_covariance(Host *host, const Fit *fit, double *covariance) {
  const int64_t stride = fit->stride;
  memcpy(fit->work, fit->root, (size_t)(stride * stride) * sizeof(double));
  transpose(fit->work, stride);
  multiply(fit->root, stride, stride, square(fit->work, stride, LOWER),
           covariance);
  host->poll();
}

double counted_twice(const Fit *fit) {
  const Rows *const rows = &fit->model->rows;
  double low = 0, high = 0;
  const double total = simd->extent(fit->information, fit->information,
                                    rows->effects, &low, &high);
  return total > 0 ? (1 - 1.0 / rows->indexes) / total : 0;
}

double column_freedom(const Fit *fit, int64_t column) {
  const double *const row = fit->root + column * fit->stride;
  return greater(1 - fit->precision[column] * simd->dot(row, row, fit->stride),
                 0);
}
