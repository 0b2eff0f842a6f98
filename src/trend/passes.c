#include <string.h>

#include "passes.h"

/* A part has sums of its own, so there are no more parts than pay for that. */
enum { FEWEST_PARTS = 2, MOST_PARTS = 8, ROWS_PER_EFFECT = 64 };

/* About a twentieth of a second's work, after which interrupts are seen. */
static const double ROUND_WORK = 2e7;

/* One pass. `run` takes a run of rows, with the scratch and sums of a part. */
typedef struct Pass Pass;
typedef struct {
  Place *place[2];
  double *x[2], *sum;
} Part;
struct Pass {
  const Rows *rows;
  const Design *design[2];
  void (*run)(const Pass *pass, const Part *part, int64_t first, int64_t count);
  const void *job;
  int64_t sums;
  int fills; /* does it need room for the designs' rows? */
  int64_t stride[2], parts, first, each;
  Part *part;
};

static void run_part(void *context, int64_t item, int thread) {
  const Pass *const pass = context;
  const Part *const part = pass->part + item;
  const int64_t start = pass->first + item * pass->each;
  const int64_t end = min_count(start + pass->each, pass->rows->count);
  (void)thread;
  for (int64_t first = start; first < end; first += RUN) {
    const int64_t count = min_count(RUN, end - first);
    for (int which = 0; which < 2 && pass->design[which] != NULL; which++) {
      const Design *const design = pass->design[which];
      design_locate(design, pass->rows, first, count, part->place[which]);
      if (pass->fills) {
        design_fill(design, part->place[which], count, pass->stride[which],
                    part->x[which]);
      }
    }
    pass->run(pass, part, first, count);
  }
}

static int64_t padded(const Design *design) {
  return TILE * groups_of(TILE, design->width);
}

/* Returns the sums over all the parts. `work` is for one row. */
static const double *run_pass(Host *host, Pass *pass, double work) {
  const int64_t rows = pass->rows->count;
  pass->parts = (int64_t)clamp(
      (double)rows /
          (double)(ROWS_PER_EFFECT * pass->rows->effects + pass->sums),
      FEWEST_PARTS, MOST_PARTS);
  pass->parts -= pass->parts % FEWEST_PARTS;
  pass->part = ALLOCATE(host, pass->parts, Part);
  for (Part *part = pass->part; part < pass->part + pass->parts; part++) {
    part->sum = ALLOCATE(host, pass->sums, double);
    for (int which = 0; which < 2 && pass->design[which] != NULL; which++) {
      pass->stride[which] = padded(pass->design[which]);
      part->place[which] = design_places(host, pass->design[which]);
      part->x[which] =
          ALLOCATE(host, RUN * pass->stride[which] * pass->fills, double);
    }
  }
  const int64_t most = 1 + (int64_t)(ROUND_WORK / work / RUN);
  pass->each = RUN * min_count(groups_of(RUN * pass->parts, rows), most);
  for (; pass->first < rows; pass->first += pass->parts * pass->each) {
    parallel_for(host, pass->parts, work * (double)(pass->parts * pass->each),
                 run_part, pass);
  }
  for (int64_t part = 1; part < pass->parts; part++) {
    simd->add_multiple(pass->part->sum, 1, pass->part[part].sum, pass->sums);
  }
  return pass->part->sum;
}

static double lookup_work(const Design *design) {
  return 10.0 * (double)(1 + design->terms);
}

typedef struct {
  const Predictor *predictor;
  const double *ordinate;
  const Outcomes *outcomes;
  const Score *score;
  double *eta;
} Prediction;

static Prediction prediction_make(Host *host, const Predictor *predictor) {
  double *const ordinate = RESERVE(host, predictor->design.ordinates, double);
  design_curves(&predictor->design, predictor->coefficient, ordinate);
  return (Prediction){predictor, ordinate, NULL, NULL, NULL};
}

static void predict(const Prediction *job, const Part *part, int64_t first,
                    int64_t count, double *eta) {
  const Predictor *const predictor = job->predictor;
  const Rows *const rows = &predictor->rows;
  const double *const effect = predictor->effect;
  for (int64_t i = 0; i < count; i++) {
    eta[i] = effect == NULL
                 ? 0
                 : effect[rows->node[0][first + i] - 1] +
                       effect[rows->node[1][first + i] - 1 + rows->shift];
  }
  if (predictor->offset != NULL) {
    simd->add_multiple(eta, 1, predictor->offset + first, count);
  }
  design_add(&predictor->design, part->place[0], count, job->ordinate, eta);
}

static void run_predict(const Pass *pass, const Part *part, int64_t first,
                        int64_t count) {
  const Prediction *const job = pass->job;
  predict(job, part, first, count, job->eta + first);
}

void pass_predict(Host *host, const Predictor *predictor, double *eta) {
  Prediction job = prediction_make(host, predictor);
  job.eta = eta;
  Pass pass = {.rows = &predictor->rows,
               .design = {&predictor->design},
               .run = run_predict,
               .job = &job};
  run_pass(host, &pass, lookup_work(&predictor->design));
}

typedef struct {
  const double *effect, *ordinate;
  const int32_t *fold;
  int64_t folds;
  double *eta;
} Folds;

static void run_folds(const Pass *pass, const Part *part, int64_t first,
                      int64_t count) {
  const Folds *const job = pass->job;
  const Rows *const rows = pass->rows;
  const Design *const design = pass->design[0];
  double *const eta = job->eta + first;
  int32_t fold[2][RUN];
  for (int64_t i = 0; i < count; i++) {
    const int64_t from = rows->node[0][first + i] - 1;
    const int64_t to = rows->node[1][first + i] - 1 + rows->shift;
    const int32_t a = fold[0][i] = job->fold[from] - 1;
    const int32_t b = fold[1][i] = job->fold[to] - 1;
    const double *const own = job->effect + from * job->folds;
    const double *const other = job->effect + to * job->folds;
    eta[i] = own[a] + other[a] + (a != b) * (own[b] + other[b]);
  }
  for (int64_t held = 0; held < job->folds && design->terms > 0; held++) {
    double sum[RUN] = {0};
    design_add(design, part->place[0], count,
               job->ordinate + held * design->ordinates, sum);
    for (int64_t i = 0; i < count; i++) {
      eta[i] += ((fold[0][i] == held) | (fold[1][i] == held)) * sum[i];
    }
  }
}

void pass_folds(Host *host, const Predictor *predictor, int64_t folds,
                const int32_t *fold, double *eta) {
  const Design *const design = &predictor->design;
  double *const ordinate = RESERVE(host, folds * design->ordinates, double);
  for (int64_t held = 0; held < folds; held++) {
    design_curves(design, predictor->coefficient + held * design->width,
                  ordinate + held * design->ordinates);
  }
  Folds job = {predictor->effect, ordinate, fold, folds, NULL};
  job.eta = eta;
  Pass pass = {.rows = &predictor->rows,
               .design = {design},
               .run = run_folds,
               .job = &job};
  run_pass(host, &pass, (double)folds * lookup_work(design) / 4);
}

static void add_by_effect(const Rows *rows, int64_t first, int64_t count,
                          const double *x, double *sum) {
  for (int64_t i = 0; i < count; i++) {
    sum[rows->node[0][first + i] - 1] += x[i];
    sum[rows->node[1][first + i] - 1 + rows->shift] += x[i];
  }
}

static void add_squares(const Outcomes *outcomes, int64_t first, int64_t count,
                        const double *residual, const double *variance,
                        double *totals) {
  const double *const weight = outcomes->weight + first;
  const int64_t listed =
      max_count(min_count(outcomes->listed - first, count), 0);
  totals[SQUARES] += simd->dot(residual, residual, listed);
  totals[EXPECTED_SQUARES] += simd->dot(weight, variance, listed);
  for (int64_t i = listed; i < count; i++) {
    totals[SQUARES] += residual[i] * residual[i] / weight[i];
    totals[EXPECTED_SQUARES] += variance[i];
  }
}

/* The sums are the totals, the ordinates' scores, the effects' scores, and if
 * it is kept their information. */
static void run_score(const Pass *pass, const Part *part, int64_t first,
                      int64_t count) {
  const Prediction *const job = pass->job;
  const Rows *const rows = pass->rows;
  const int keep = job->score->residual != NULL;
  double eta[RUN], spare[2][RUN];
  double *const residual = keep ? job->score->residual + first : spare[0];
  double *const variance = keep ? job->score->variance + first : spare[1];
  double *const by_effect =
      part->sum + SCORE_TOTALS + pass->design[0]->ordinates;
  predict(job, part, first, count, eta);
  part->sum[LOSS] += trend_loops()->respond(
      job->outcomes->family, eta, job->outcomes->y + first,
      job->outcomes->weight + first, count, residual, variance);
  design_tally(pass->design[0], part->place[0], count, residual,
               part->sum + SCORE_TOTALS);
  add_by_effect(rows, first, count, residual, by_effect);
  if (keep) {
    add_squares(job->outcomes, first, count, residual, variance, part->sum);
    add_by_effect(rows, first, count, variance, by_effect + rows->effects);
  }
}

void pass_score(Host *host, const Predictor *predictor,
                const Outcomes *outcomes, const Score *score) {
  const int64_t effects = predictor->rows.effects;
  const int64_t before = SCORE_TOTALS + predictor->design.ordinates;
  const size_t bytes = (size_t)effects * sizeof(double);
  const int keep = score->residual != NULL;
  Prediction job = prediction_make(host, predictor);
  job.outcomes = outcomes;
  job.score = score;
  Pass pass = {.rows = &predictor->rows,
               .design = {&predictor->design},
               .run = run_score,
               .job = &job,
               .sums = before + (1 + keep) * effects};
  const double *const sum =
      run_pass(host, &pass, 2 * lookup_work(&predictor->design));
  memcpy(score->totals, sum, SCORE_TOTALS * sizeof(double));
  design_gather(&predictor->design, sum + SCORE_TOTALS, score->by_coefficient);
  memcpy(score->by_effect, sum + before, bytes);
  if (keep) {
    memcpy(score->information, sum + before + effects, bytes);
  }
}

static void run_totals(const Pass *pass, const Part *part, int64_t first,
                       int64_t count) {
  const double *const weight = pass->job;
  design_tally(pass->design[0], part->place[0], count, weight + first,
               part->sum);
}

void pass_totals(Host *host, const Rows *rows, const Design *design,
                 const double *weight, double *sum) {
  Pass pass = {.rows = rows,
               .design = {design},
               .run = run_totals,
               .job = weight,
               .sums = design->ordinates};
  design_gather(design, run_pass(host, &pass, lookup_work(design)), sum);
}

/* The sums are `crossed` of the cross product, and then those by effect. */
typedef struct {
  const double *weight;
  int64_t crossed;
} Moments;

static void run_moments(const Pass *pass, const Part *part, int64_t first,
                        int64_t count) {
  const Moments *const job = pass->job;
  const Rows *const rows = pass->rows;
  const int other = pass->design[1] != NULL;
  const int64_t stride[2] = {pass->stride[0], pass->stride[other]};
  const int64_t width = pass->design[0]->width;
  if (job->crossed > 0) {
    trend_loops()->add_cross(part->x[0], part->x[other], stride,
                             job->weight + first, count, part->sum);
  }
  for (int end = 0; end < 2 && pass->sums > job->crossed; end++) {
    trend_loops()->scatter(
        rows->node[end] + first, job->weight + first, count, part->x[0], NULL,
        stride[0], width, part->sum + job->crossed + end * rows->shift * width);
  }
}

void pass_moments(Host *host, const Rows *rows, const Design *const design[2],
                  const double *weight, double *cross, double *by_effect) {
  const int same = design[0] == design[1];
  const int64_t width = design[0]->width, stride = padded(design[1]);
  const Moments job = {weight, cross != NULL ? padded(design[0]) * stride : 0};
  const int64_t summed = by_effect != NULL ? rows->effects * width : 0;
  Pass pass = {.rows = rows,
               .design = {design[0], same ? NULL : design[1]},
               .run = run_moments,
               .job = &job,
               .sums = job.crossed + summed,
               .fills = 1};
  const double *const sum =
      run_pass(host, &pass,
               lookup_work(design[0]) + 2.0 * (double)width +
                   (double)job.crossed / TILE);
  for (int64_t r = 0; r < width && cross != NULL; r++) {
    for (int64_t c = 0; c < design[1]->width; c++) {
      *cross++ = same && c > r ? sum[c * stride + r] : sum[r * stride + c];
    }
  }
  if (summed > 0) {
    memcpy(by_effect, sum + job.crossed, (size_t)summed * sizeof(double));
  }
}

typedef struct {
  const double *weight, *x;
  int64_t width;
} Partners;

static void run_partners(const Pass *pass, const Part *part, int64_t first,
                         int64_t count) {
  const Partners *const job = pass->job;
  const Rows *const rows = pass->rows;
  const int64_t start[2] = {0, rows->shift * job->width};
  for (int end = 0; end < 2; end++) {
    trend_loops()->scatter(rows->node[end] + first, job->weight + first, count,
                           job->x + start[!end], rows->node[!end] + first,
                           job->width, job->width, part->sum + start[end]);
  }
}

void pass_partners(Host *host, const Rows *rows, const double *weight,
                   const double *x, int64_t width, double *sum) {
  const Partners job = {weight, x, width};
  Pass pass = {.rows = rows,
               .run = run_partners,
               .job = &job,
               .sums = rows->effects * width};
  memcpy(sum, run_pass(host, &pass, (double)(10 + 2 * width)),
         (size_t)pass.sums * sizeof(double));
}

static void run_columns(const Pass *pass, const Part *part, int64_t first,
                        int64_t count) {
  double *const *const x = pass->job;
  const int64_t width = pass->design[0]->width;
  design_fill(pass->design[0], part->place[0], count, width,
              *x + first * width);
}

void pass_columns(Host *host, const Rows *rows, const Design *design,
                  double *x) {
  Pass pass = {.rows = rows, .design = {design}, .run = run_columns, .job = &x};
  run_pass(host, &pass, lookup_work(design) + (double)design->width);
}

typedef struct {
  const Root *root;
  double *squares;
} Squares;

static void run_squares(const Pass *pass, const Part *part, int64_t first,
                        int64_t count) {
  const Squares *const job = pass->job;
  const Rows *const rows = pass->rows;
  const int64_t rank = job->root->rank, width = pass->design[0]->width;
  for (int64_t i = 0; i < count; i++) {
    const int64_t from = rows->node[0][first + i] - 1;
    const int64_t to = rows->node[1][first + i] - 1 + rows->shift;
    job->squares[first + i] = trend_loops()->squared_length(
        job->root->of_effects + from * rank, job->root->of_effects + to * rank,
        job->root->of_columns, part->x[0] + i * pass->stride[0], width, rank);
  }
}

void pass_squares(Host *host, const Rows *rows, const Design *design,
                  const Root *root, double *squares) {
  const Squares job = {root, squares};
  Pass pass = {.rows = rows,
               .design = {design},
               .run = run_squares,
               .job = &job,
               .fills = 1};
  run_pass(host, &pass,
           lookup_work(design) +
               (double)(root->rank * (2 + design->width)) / 4);
}
