/* Splits the design at the rows into Z P, which effects could mimic, and the
 * rest R. P solves Z'WZ P = Z'WX, by conjugate gradients from where it was. */
#include <string.h>

#include "fit.h"

/* Random effects need only a rough P, and fixed ones need it exactly. */
enum { ROUGH_STEPS = 1, EXACT_STEPS = 1000 };

/* A column is solved when its mean square error is about this. */
static const double SOLVED = 1e-18;

/* Columns are solved for together, in matrices of about this many numbers. */
enum { CHUNK_CELLS = 1 << 22 };

typedef struct {
  const Fit *fit;
  const double *weight;
} Weighted;

/* Leaves the run's rows of R in its room. */
static void fill_rest(const Fit *fit, const Run *run) {
  const Model *const model = fit->model;
  design_fill(&model->design, run->place, run->count, fit->inner, run->room);
  for (int k = 0; k < model->rows.indexes; k++) {
    const Gather gather = {model->rows.index[k] + run->first,
                           fit->shares + model->rows.start[k] * fit->stride,
                           run->count, fit->stride, model->design.width};
    model_loops()->add_gathered(&gather, -1, run->room, fit->inner);
  }
}

static void take_sums(const void *context, const Run *run) {
  const Weighted *const job = context;
  const Rows *const rows = &job->fit->model->rows;
  const int64_t inner = job->fit->inner;
  fill_rest(job->fit, run);
  for (int k = 0; k < rows->indexes; k++) {
    model_loops()->scatter(
        rows->index[k] + run->first, job->weight + run->first, run->count,
        run->room, NULL, inner, inner, run->sum + rows->start[k] * inner);
  }
}

static void take_cross(const void *context, const Run *run) {
  const Weighted *const job = context;
  fill_rest(job->fit, run);
  add_cross(run->room, job->fit->inner, job->weight + run->first, run->count,
            run->sum);
}

static void take_risks(const void *context, const Run *run) {
  const Weighted *const job = context;
  const Outcomes *const outcomes = &job->fit->model->outcomes;
  const int64_t inner = job->fit->inner;
  const int32_t *const time[2] = {outcomes->entry, outcomes->exit};
  fill_rest(job->fit, run);
  for (int end = 0; end < 2; end++) {
    model_loops()->scatter(time[end] + run->first, job->weight + run->first,
                           run->count, run->room, NULL, inner, inner, run->sum);
    simd->rescale(run->room, 0, -1, run->count * inner);
  }
}

/* Sets `sum` to what a pass over the rows of R gives. */
static void sum_rest(Host *host, const Fit *fit, const double *weight,
                     void (*take)(const void *, const Run *), int64_t sums,
                     double *sum) {
  const Weighted job = {fit, weight};
  const double inner = (double)fit->inner;
  const double work = inner * (take == take_cross ? 1 + inner / 32 : 1);
  simd->fill(sum, 0, sums);
  run_pass(host,
           &(Pass){&fit->model->rows, &fit->model->design, take, &job,
                   RUN * fit->inner, sums, work},
           sum);
}

/* Conjugate gradients for `width` columns at once. `left` starts as Z'WR. */
typedef struct {
  int64_t width;
  double *left, *direction, *image, *size, *factor;
} Solver;

/* Finds the next directions, and says whether any column needs one. */
static int turn(const Fit *fit, const Solver *solver, double solved) {
  const int64_t effects = fit->model->rows.effects, width = solver->width;
  const double *const information = fit->score.information;
  double *const scaled = solver->image, *const size = solver->factor;
  int open = 0;
  simd->fill(scaled, 0, effects * width);
  simd->fill(size, 0, width);
  for (int64_t i = 0; i < effects; i++) {
    const double *const left = solver->left + i * width;
    simd->add_multiple(scaled + i * width, 1 / greater(information[i], 1e-100),
                       left, width);
    simd->add_product(size, 1, scaled + i * width, left, width);
  }
  for (int64_t c = 0; c < width; c++) {
    const double before = solver->size[c];
    solver->size[c] = size[c] > solved ? size[c] : 0;
    solver->factor[c] = before > 0 ? solver->size[c] / before : 0;
    open |= solver->size[c] > 0;
  }
  for (int64_t i = 0; i < effects; i++) {
    double *const direction = solver->direction + i * width;
    simd->multiply(direction, solver->factor, width);
    simd->add_multiple(direction, 1, scaled + i * width, width);
    simd->fill(solver->image + i * width, 0, width);
    simd->add_multiple(solver->image + i * width, information[i], direction,
                       width);
  }
  return open;
}

static void advance(Host *host, const Fit *fit, const Solver *solver,
                    double *shares) {
  const int64_t effects = fit->model->rows.effects, width = solver->width;
  double *const stride = solver->factor;
  pass_partners(host, &fit->model->rows, fit->score.variance, solver->direction,
                width, solver->image);
  simd->fill(stride, 0, width);
  for (int64_t i = 0; i < effects; i++) {
    simd->add_product(stride, 1, solver->direction + i * width,
                      solver->image + i * width, width);
  }
  for (int64_t c = 0; c < width; c++) {
    stride[c] = stride[c] > 0 ? solver->size[c] / stride[c] : 0;
  }
  for (int64_t i = 0; i < effects; i++) {
    simd->add_product(shares + i * fit->stride, 1, stride,
                      solver->direction + i * width, width);
    simd->add_product(solver->left + i * width, -1, stride,
                      solver->image + i * width, width);
  }
}

/* Refines `width` columns of P from `first`, whose Z'WR is in the scores. */
static void refine_shares(Host *host, const Fit *fit, int64_t first,
                          int64_t width, int64_t steps) {
  const Block *const mark = host->blocks;
  const Rows *const rows = &fit->model->rows;
  const double *const information = fit->score.information;
  const double *const sums = fit->scores + first;
  const Solver solver = {width,
                         RESERVE(host, rows->effects * width, double),
                         ALLOCATE(host, rows->effects * width, double),
                         RESERVE(host, rows->effects * width, double),
                         ALLOCATE(host, width, double),
                         ALLOCATE(host, width, double)};
  /* Each index takes an equal share of a column's mean. */
  double *const mean = solver.factor, total = 1e-100;
  for (int64_t i = 0; i < rows->effects; i++) {
    total += information[i];
    simd->add_multiple(mean, 1, sums + i * fit->inner, width);
  }
  simd->rescale(mean, 0, 1 / total, width);
  for (int64_t i = 0; i < rows->effects; i++) {
    double *const left = solver.left + i * width;
    memcpy(left, sums + i * fit->inner, (size_t)width * sizeof(double));
    simd->add_multiple(left, -information[i], mean, width);
    simd->add_multiple(fit->shares + i * fit->stride + first,
                       1.0 / rows->indexes, mean, width);
  }
  for (; steps > 0 && turn(fit, &solver, SOLVED * total); steps--) {
    advance(host, fit, &solver, fit->shares + first);
  }
  host_release(host, mark);
}

/* Cox's information is Poisson's, less that of the risk sets' means. */
static void centre_risk_sets(Host *host, const Fit *fit) {
  const Block *const mark = host->blocks;
  const Outcomes *const outcomes = &fit->model->outcomes;
  const int64_t cells = (outcomes->times + 1) * fit->inner;
  double *const sums = RESERVE(host, cells, double), *total = NULL;
  double *const weight =
      count_events(host, outcomes, fit->model->rows.count, fit->risk, &total);
  sum_rest(host, fit, fit->risk, take_risks, cells, sums);
  sum_risk_sets(sums, outcomes->times, fit->inner);
  for (int64_t time = 0; time < outcomes->times; time++) {
    weight[time] = weight[time] > 0 ? -weight[time] / pow(total[time], 2) : 0;
  }
  add_cross(sums, fit->inner, weight, outcomes->times, fit->within);
  host_release(host, mark);
}

void split_design(Host *host, Fit *fit) {
  const int64_t effects = fit->model->rows.effects;
  const int64_t width = fit->model->design.width;
  const int64_t chunk = padded(1 + CHUNK_CELLS / (1 + effects));
  int64_t steps = ROUGH_STEPS;
  for (int k = 0; k < fit->sets; k++) {
    steps = fit->set[k].fixed ? EXACT_STEPS : steps;
  }
  fit->drift = 0;
  if (width == 0) {
    return;
  }
  if (effects > 0) {
    sum_rest(host, fit, fit->score.variance, take_sums, effects * fit->inner,
             fit->scores);
    for (int64_t first = 0; first < width; first += chunk) {
      refine_shares(host, fit, first, min_count(chunk, width - first), steps);
    }
  }
  sum_rest(host, fit, fit->score.variance, take_cross, fit->inner * fit->inner,
           fit->within);
  if (fit->risk != NULL) {
    centre_risk_sets(host, fit);
  }
  symmetrise(fit->within, fit->inner);
}

/* A row's own noise is in the scores of each of its levels, and counts once. */
void score_levels(Host *host, Fit *fit) {
  const Model *const model = fit->model;
  const int64_t width = model->design.width, inner = fit->inner;
  if (width == 0 || model->rows.effects == 0) {
    return;
  }
  sum_rest(host, fit, fit->score.residual, take_sums,
           model->rows.effects * inner, fit->scores);
  const Block *const mark = host->blocks;
  double *const squares = ALLOCATE(host, inner, double);
  double *const seen = ALLOCATE(host, 2 * model->blocks, double);
  double *const expected = seen + model->blocks;
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    for (int64_t level = 0; level < set->levels; level++) {
      double *const own = fit->scores + twin_row(set, 0, level) * inner;
      if (set->twins) {
        simd->add_multiple(own, 1, own + set->levels * inner, inner);
      }
      simd->add_product(squares, 1, own, own, inner);
    }
  }
  for (int64_t c = 0; c < width; c++) {
    seen[model->block[c] - 1] += squares[c];
    expected[model->block[c] - 1] += fit->within[c * inner + c];
  }
  for (int64_t b = 0; b < model->blocks; b++) {
    const double ratio = seen[b] / (fit->dispersion * expected[b] + 1e-100);
    fit->excess[b] = greater(ratio - (model->rows.indexes - 1), 1);
  }
  host_release(host, mark);
}
