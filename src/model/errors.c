#include <string.h>

#include "errors.h"

/* With a lower triangular `root` of the covariance, a variance is |x' root|^2.
 * The design's columns come first, so they reach only the first of root's.
 * `by_effect` has the sides' part of x' root. */
typedef struct {
  const Model *model;
  Matrix root;
  double *by_effect, *variance;
} Errors;

static void take_effects(const void *context, const Run *run) {
  const Errors *const job = context;
  const int64_t stride = job->root.stride;
  double *const own = job->by_effect + run->first * stride;
  multiply(own, stride, run->count, job->root, run->room);
  memcpy(own, run->room, (size_t)(run->count * stride) * sizeof(double));
}

static void take_rows(const void *context, const Run *run) {
  const Errors *const job = context;
  const Rows *const rows = &job->model->rows;
  const int64_t stride = job->root.stride;
  const int64_t inner = padded(job->model->design.width);
  double *const x = run->room, *const own = x + RUN * inner;
  double *const all = own + RUN * inner;
  design_fill(&job->model->design, run->place, run->count, inner, x);
  multiply(x, inner, run->count,
           (Matrix){job->root.x, inner, inner, stride, LOWER}, own);
  for (int64_t i = 0; i < run->count; i++) {
    memcpy(all, own + i * inner, (size_t)inner * sizeof(double));
    simd->fill(all + inner, 0, stride - inner);
    for (int k = 0; k < rows->indexes; k++) {
      simd->add_multiple(
          all, 1, job->by_effect + effect_at(rows, k, run->first + i) * stride,
          stride);
    }
    job->variance[run->first + i] = simd->dot(all, all, stride);
  }
}

void predictor_variances(Host *host, const Model *model, const double *bread,
                         double *meat, double plus, double *variance) {
  const int64_t stride = padded(model->width), effects = model->rows.effects;
  const int64_t inner = padded(model->design.width);
  double *const half = RESERVE(host, stride * stride, double), *const root =
                                                                   meat;
  multiply(bread, stride, stride, square(meat, stride, FULL), half);
  multiply(half, stride, stride, square(bread, stride, FULL), root);
  simd->add_multiple(root, plus, bread, stride * stride);
  cholesky(root, stride);
  transpose(root, stride);
  Errors job = {model, square(root, stride, LOWER),
                ALLOCATE(host, padded(effects) * stride, double), NULL};
  job.variance = variance;
  fill_sides(host, model->side, model->sides, stride, job.by_effect);
  const Rows levels = {.count = effects};
  run_pass(host,
           &(Pass){&levels, NULL, take_effects, &job, RUN * stride, 0,
                   (double)(stride * stride) / 32},
           NULL);
  run_pass(host,
           &(Pass){&model->rows, &model->design, take_rows, &job,
                   2 * inner * RUN + stride, 0,
                   (double)stride + (double)(inner * inner) / 32},
           NULL);
}
