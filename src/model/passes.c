#include <math.h>
#include <string.h>

#include "passes.h"

/* A part has sums of its own, so there are no more parts than pay for that. */
enum { FEWEST_PARTS = 2, MOST_PARTS = 8, WORK_PER_SUM = 400 };

/* About a twentieth of a second's work, after which interrupts are seen. */
static const double ROUND_WORK = 5e7;

/* The work of looking a row up in one term. */
static const double TERM_WORK = 4;

typedef struct {
  Place *place;
  double *room, *sum;
} Part;

typedef struct {
  const Pass *pass;
  const Part *part;
  int64_t first, each;
} Round;

static void run_part(void *context, int64_t item, int thread) {
  const Round *const round = context;
  const Pass *const pass = round->pass;
  const Part *const part = round->part + item;
  const int64_t start = round->first + item * round->each;
  const int64_t end = min_count(start + round->each, pass->rows->count);
  (void)thread;
  for (int64_t first = start; first < end; first += RUN) {
    const Run run = {first, min_count(RUN, end - first), part->place,
                     part->room, part->sum};
    if (pass->design != NULL) {
      design_locate(pass->design, pass->rows, first, run.count, part->place);
    }
    pass->take(pass->job, &run);
  }
}

void run_pass(Host *host, const Pass *pass, double *sum) {
  const Block *const mark = host->blocks;
  const int64_t rows = pass->rows->count;
  const int64_t terms = pass->design != NULL ? pass->design->terms : 0;
  const double work = 1 + pass->work + TERM_WORK * (double)terms;
  int64_t parts = (int64_t)clamp((double)rows * work / WORK_PER_SUM /
                                     (double)(1 + pass->sums + pass->room),
                                 FEWEST_PARTS, MOST_PARTS);
  parts -= parts % FEWEST_PARTS;
  Part part[MOST_PARTS];
  for (int64_t k = 0; k < parts; k++) {
    part[k].place = RESERVE(host, terms, Place);
    part[k].room = ALLOCATE(host, pass->room, double);
    part[k].sum = k == 0 ? sum : ALLOCATE(host, pass->sums, double);
  }
  const int64_t most = RUN * (1 + (int64_t)(ROUND_WORK / work / RUN));
  Round round = {pass, part, 0,
                 min_count(padded(groups_of(parts, rows)), most)};
  for (; round.first < rows; round.first += parts * round.each) {
    parallel_for(host, parts, work * (double)(parts * round.each), run_part,
                 &round);
  }
  for (int64_t k = 1; k < parts && pass->sums > 0; k++) {
    simd->add_multiple(sum, 1, part[k].sum, pass->sums);
  }
  host_release(host, mark);
}

typedef struct {
  const Predictor *predictor;
  const double *ordinate;
  const Outcomes *outcomes;
  const Score *score;
  double *eta;
} Prediction;

static Prediction prediction_make(Host *host, const Predictor *predictor) {
  double *const ordinate = RESERVE(host, predictor->design->ordinates, double);
  design_curves(predictor->design, predictor->coefficient, ordinate);
  return (Prediction){predictor, ordinate, NULL, NULL, NULL};
}

static void predict(const Prediction *job, const Run *run, double *eta) {
  const Predictor *const predictor = job->predictor;
  const Rows *const rows = predictor->rows;
  simd->fill(eta, 0, run->count);
  for (int k = 0; k < rows->indexes && predictor->effect != NULL; k++) {
    const double *const effect = predictor->effect + rows->start[k];
    const int32_t *const level = rows->index[k] + run->first;
    for (int64_t i = 0; i < run->count; i++) {
      eta[i] += effect[level[i] - 1];
    }
  }
  if (predictor->offset != NULL) {
    simd->add_multiple(eta, 1, predictor->offset + run->first, run->count);
  }
  design_add(predictor->design, run->place, run->count, job->ordinate, eta);
}

static void take_predict(const void *context, const Run *run) {
  const Prediction *const job = context;
  predict(job, run, job->eta + run->first);
}

void pass_predict(Host *host, const Predictor *predictor, double *eta) {
  const Block *const mark = host->blocks;
  Prediction job = prediction_make(host, predictor);
  job.eta = eta;
  run_pass(
      host,
      &(Pass){predictor->rows, predictor->design, take_predict, &job, 0, 0, 2},
      NULL);
  host_release(host, mark);
}

/* The sums are the loss, the ordinates' scores, and for each effect in turn its
 * score and its information. */
static void take_score(const void *context, const Run *run) {
  const Prediction *const job = context;
  const Rows *const rows = job->predictor->rows;
  const Design *const design = job->predictor->design;
  const Outcomes *const outcomes = job->outcomes;
  double *const residual = job->score->residual + run->first;
  double *const variance = job->score->variance + run->first;
  double eta[RUN];
  predict(job, run, eta);
  run->sum[0] += model_loops()->respond(
      outcomes->family->link, eta, outcomes->y + run->first,
      outcomes->weight + run->first, run->count, residual, variance);
  design_tally(design, run->place, run->count, residual, run->sum + 1);
  double *const by_effect = run->sum + 1 + design->ordinates;
  for (int k = 0; k < rows->indexes; k++) {
    for (int64_t i = 0; i < run->count; i++) {
      double *const own = by_effect + 2 * effect_at(rows, k, run->first + i);
      own[0] += residual[i];
      own[1] += variance[i];
    }
  }
}

double pass_score(Host *host, const Predictor *predictor,
                  const Outcomes *outcomes, const Score *score) {
  const Block *const mark = host->blocks;
  const int64_t effects = predictor->rows->effects;
  const int64_t before = 1 + predictor->design->ordinates;
  Prediction job = prediction_make(host, predictor);
  job.outcomes = outcomes;
  job.score = score;
  const Pass pass = {predictor->rows,
                     predictor->design,
                     take_score,
                     &job,
                     0,
                     before + 2 * effects,
                     8};
  double *const sum = ALLOCATE(host, pass.sums, double);
  run_pass(host, &pass, sum);
  design_gather(predictor->design, sum + 1, score->by_coefficient);
  for (int64_t i = 0; i < effects; i++) {
    score->by_effect[i] = sum[before + 2 * i];
    score->information[i] = sum[before + 2 * i + 1];
  }
  const double loss = sum[0];
  host_release(host, mark);
  return loss;
}

typedef struct {
  const double *eta;
  const Outcomes *outcomes;
  double shift;
} Shift;

/* The sums are those of the residuals and of the variances. */
static void take_shift(const void *context, const Run *run) {
  const Shift *const job = context;
  double eta[RUN], residual[RUN], variance[RUN], low = 0, high = 0;
  memcpy(eta, job->eta + run->first, (size_t)run->count * sizeof(double));
  simd->rescale(eta, -job->shift, 1, run->count);
  model_loops()->respond(
      job->outcomes->family->link, eta, job->outcomes->y + run->first,
      job->outcomes->weight + run->first, run->count, residual, variance);
  run->sum[0] += simd->extent(eta, residual, run->count, &low, &high);
  run->sum[1] += simd->extent(eta, variance, run->count, &low, &high);
}

/* Enough halvings from any start, and a step after which Newton's is exact. */
enum { MOST_SHIFTS = 200 };
static const double LAST_SHIFT = 1e-6;

/* Newton's steps, or the middle of the bracket where one would leave it. */
double matching_shift(Host *host, int64_t count, const double *eta,
                      const Outcomes *outcomes, double level) {
  double least = 0, most = 0;
  simd->extent(eta, NULL, count, &least, &most);
  double low = level - most, high = level - least;
  Shift job = {eta, outcomes, clamp(0, low, high)};
  const Rows rows = {.count = count};
  for (int turn = 0; turn < MOST_SHIFTS && low < high; turn++) {
    double sum[2] = {0, 0};
    run_pass(host, &(Pass){&rows, NULL, take_shift, &job, 0, 2, 3}, sum);
    const double step = sum[0] / sum[1];
    if (fabs(step) < LAST_SHIFT) {
      return job.shift + step;
    }
    *(sum[0] > 0 ? &low : &high) = job.shift;
    job.shift += step;
    if (!(job.shift > low && job.shift < high)) {
      job.shift = (low + high) / 2;
    }
  }
  return job.shift;
}

/* What the passes below read, and where they write. */
typedef struct {
  const Rows *rows;
  const Design *design;
  const double *weight, *x;
  const int32_t *column;
  int64_t stride;
  double *out;
} Simple;

static void take_totals(const void *context, const Run *run) {
  const Simple *const job = context;
  design_tally(job->design, run->place, run->count, job->weight + run->first,
               run->sum);
}

void pass_totals(Host *host, const Rows *rows, const Design *design,
                 const double *weight, double *sum) {
  const Simple job = {.design = design, .weight = weight};
  double *const ordinate = ALLOCATE(host, design->ordinates, double);
  run_pass(host,
           &(Pass){rows, design, take_totals, &job, 0, design->ordinates, 0},
           ordinate);
  design_gather(design, ordinate, sum);
}

static void take_partners(const void *context, const Run *run) {
  const Simple *const job = context;
  const Rows *const rows = job->rows;
  for (int own = 0; own < rows->indexes; own++) {
    for (int other = 0; other < rows->indexes; other++) {
      if (other != own) {
        model_loops()->scatter(
            rows->index[own] + run->first, job->weight + run->first, run->count,
            job->x + rows->start[other] * job->stride,
            rows->index[other] + run->first, job->stride, job->stride,
            run->sum + rows->start[own] * job->stride);
      }
    }
  }
}

void pass_partners(Host *host, const Rows *rows, const double *weight,
                   const double *x, int64_t width, double *sum) {
  const Simple job = {.rows = rows, .weight = weight, .x = x, .stride = width};
  run_pass(host,
           &(Pass){rows, NULL, take_partners, &job, 0, rows->effects * width,
                   4 + (double)width / 4},
           sum);
}

static void take_columns(const void *context, const Run *run) {
  const Simple *const job = context;
  const int64_t width = job->design->width;
  design_fill(job->design, run->place, run->count, width, run->room);
  for (int64_t i = 0; i < run->count; i++) {
    double *const row = job->out + (run->first + i) * job->stride;
    for (int64_t c = 0; c < width; c++) {
      row[job->column != NULL ? job->column[c] - 1 : c] =
          run->room[i * width + c];
    }
  }
}

void pass_columns(Host *host, const Rows *rows, const Design *design,
                  const int32_t *column, int64_t stride, double *x) {
  Simple job = {.design = design, .column = column, .stride = stride};
  job.out = x;
  run_pass(host,
           &(Pass){rows, design, take_columns, &job, RUN * design->width, 0,
                   (double)design->width},
           NULL);
}
