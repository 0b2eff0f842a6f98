/* Queries are taken a round at a time. A round is put in spatial order,
 * answered into a buffer by rows, and copied to the result by columns. If ties
 * make a neighbourhood outgrow the threads' arrays, the round is run again with
 * larger ones. */
#include <math.h>
#include <string.h>

#include "../simd/simd.h"
#include "engine.h"
#include "plane.h"

enum { ROUND_VALUES = 1 << 22, LONGEST_ROUND = 1 << 17, COPY_ROWS = 16 };

/* Neighbourhoods with at most this many points are compared with the last. */
enum { FEW_POINTS = 16 };

typedef struct {
  int64_t count;
  int32_t point[FEW_POINTS];
  int32_t tied[FEW_POINTS];
} Signature;

typedef struct {
  Searcher searcher;
  Neighbourhood rows;
  double *queries;
  int32_t *leaves;
  Signature last;
  int64_t last_query;
  double *last_row;
  int outgrown;
} Worker;

typedef struct {
  const Job *job;
  const Results *results;
  Worker *worker;
  int64_t width, row_width; /* of a statistic, and of a buffered row */
  int64_t first, count, task_size;
  const int32_t *order;
  double *buffer;
  int repeats;   /* may the last answer be given again? */
  int by_points; /* even for another query with the same neighbours? */
} Round;

static Worker make_worker(Host *host, const Round *round, int64_t capacity) {
  const Job *const job = round->job;
  const Index *const index = &job->sample.index;
  const int64_t q = job->request.plane.columns;
  const int64_t arrays = SCRATCH_ARRAYS + max_count(q + 1, job->sample.columns);
  const int64_t needed = job->kernel ? 0 : job->k[0] + (job->omitted != NULL);
  return (Worker){
      .searcher =
          searcher_make(host, index, needed, job->kernel ? 0 : capacity),
      .rows = {.sample = &job->sample,
               .compact = job->statistic->traits & COMPACT,
               .first_ties = job->first_ties,
               .prior = job->prior,
               .capacity = capacity,
               .point = ALLOCATE(host, capacity + LEAF, int32_t),
               .place = ALLOCATE(host, capacity, int32_t),
               .weight = ALLOCATE(host, capacity + LEAF, double),
               .unit = ALLOCATE(host, capacity, double),
               .distance = ALLOCATE(host, capacity, double),
               .moments = ALLOCATE(host, REMEMBERED_GROUPS, GroupMoments),
               .scratch = ALLOCATE(
                   host, arrays * capacity + plane_scratch(q, capacity),
                   double),
               .items = ALLOCATE(host, 3 * capacity, Item),
               .tally = ALLOCATE(host, capacity + 1, int32_t)},
      .queries = ALLOCATE(host, (int64_t)index->tree.metric.p * PACKET, double),
      .leaves =
          ALLOCATE(host, job->kernel ? index->tree.leaves + 1 : 0, int32_t),
      .last_query = -1,
      .last_row = ALLOCATE(host, round->row_width, double)};
}

/* Are these the points of the last neighbourhood, tied in the same way? */
static int same_points(Worker *worker, const Candidates *found) {
  Signature now = {found->count <= FEW_POINTS ? found->count : 0, {0}, {0}};
  for (int64_t i = 0; i < now.count; i++) {
    now.point[i] = found->point[i];
    now.tied[i] = found->distance[i] >= found->kth * (1 - TIE_TOLERANCE);
  }
  const int same =
      now.count > 0 && memcmp(&now, &worker->last, sizeof now) == 0;
  worker->last = now;
  return same;
}

static int same_query(const Job *job, int64_t a, int64_t b) {
  const int64_t stride = job->request.at_stride;
  int same = b >= 0;
  for (int64_t k = 0; same && k < job->sample.index.tree.metric.p; k++) {
    same = job->queries.x[k * job->queries.n + a] ==
           job->queries.x[k * job->queries.n + b];
  }
  for (int64_t v = 0; same && v < stride; v++) {
    same = job->request.at[a * stride + v] == job->request.at[b * stride + v];
  }
  return same;
}

/* Under heavy ties a neighbourhood is huge, but the same for many queries. */
static int repeats_last(const Round *round, Worker *worker,
                        const Candidates *found) {
  const int64_t query = worker->rows.query_row, last = worker->last_query;
  worker->last_query = query;
  return (round->by_points && same_points(worker, found)) ||
         same_query(round->job, query, last);
}

/* Fills one buffered row. Returns 0 if the arrays are too small. */
static int answer(const Round *round, Worker *worker, Candidates *found,
                  double *out) {
  const Job *const job = round->job;
  Neighbourhood *const rows = &worker->rows;
  for (int size = 0; size < job->sizes; size++, out += round->width + 2) {
    if (size > 0) {
      narrow_candidates(&worker->searcher, found,
                        job->k[size] + (job->omitted != NULL));
    }
    if (!(job->kernel != NULL
              ? kernel_rows(rows, job->kernel, worker->searcher.packet,
                            worker->leaves)
              : nearest_rows(rows, found, job->k[size]))) {
      return 0;
    }
    if (job->taper > 0 && found->kth > 1e-300) {
      taper_rows(rows, job->taper, found->kth);
    }
    if (rows->count > 0) {
      job->statistic->compute(&job->request, rows, out);
    } else {
      simd->fill(out, NOT_AVAILABLE, round->width);
    }
    out[round->width] = rows->n_eff;
    out[round->width + 1] = rows->kernel_mass;
  }
  return 1;
}

static int answer_packet(const Round *round, Worker *worker,
                         const int32_t *order, int count) {
  const Job *const job = round->job;
  const int64_t p = job->sample.index.tree.metric.p;
  const size_t row_bytes = (size_t)round->row_width * sizeof(double);
  for (int lane = 0; lane < count; lane++) {
    copy_point(&job->queries, (int)p, round->first + order[lane],
               worker->queries + lane * p);
  }
  if (job->kernel == NULL &&
      !search_packet(&worker->searcher, worker->queries, count)) {
    return 0;
  }
  for (int lane = 0; lane < count; lane++) {
    const int64_t query = round->first + order[lane];
    Candidates *const found = worker->searcher.found + lane;
    double *const out = round->buffer + order[lane] * round->row_width;
    worker->rows.query = worker->queries + lane * p;
    worker->rows.query_row = query;
    worker->rows.omitted = job->omitted != NULL ? job->omitted[query] - 1 : -1;
    if (round->repeats && repeats_last(round, worker, found)) {
      memcpy(out, worker->last_row, row_bytes);
    } else if (!answer(round, worker, found, out)) {
      return 0;
    } else if (round->repeats) {
      memcpy(worker->last_row, out, row_bytes);
    }
  }
  return 1;
}

static void answer_task(void *context, int64_t task, int thread) {
  const Round *const round = context;
  Worker *const worker = round->worker + thread;
  const int64_t end = min_count(round->count, (task + 1) * round->task_size);
  searcher_restart(&worker->searcher);
  for (int64_t at = task * round->task_size; at < end && !worker->outgrown;
       at += PACKET) {
    worker->outgrown = !answer_packet(round, worker, round->order + at,
                                      (int)min_count(PACKET, end - at));
  }
}

static void copy_column(const Round *round, int64_t first, int64_t column,
                        double *to) {
  const int64_t end = min_count(round->count, first + COPY_ROWS);
  for (int64_t row = first; row < end; row++) {
    const double value = round->buffer[row * round->row_width + column];
    to[round->first + row] = value;
  }
}

static void copy_out(void *context, int64_t item, int thread) {
  const Round *const round = context;
  const Results *const results = round->results;
  const int64_t n = round->job->queries.n, first = item * COPY_ROWS;
  const int64_t end = min_count(round->count, first + COPY_ROWS);
  const int64_t reals = round->width - results->whole_columns;
  (void)thread;
  for (int64_t column = 0; column < results->whole_columns; column++) {
    for (int64_t row = first; row < end; row++) {
      const double value = round->buffer[row * round->row_width + column];
      results->whole[column * n + round->first + row] =
          isnan(value) ? INT32_MIN : (int32_t)value;
    }
  }
  for (int64_t size = 0; size < round->job->sizes; size++) {
    const int64_t start = size * (round->width + 2) + results->whole_columns;
    for (int64_t column = 0; column < reals; column++) {
      copy_column(round, first, start + column,
                  results->value + (size * reals + column) * n);
    }
    copy_column(round, first, start + reals, results->n_eff + size * n);
    if (results->kernel_mass != NULL) {
      copy_column(round, first, start + reals + 1, results->kernel_mass);
    }
  }
}

static int32_t *order_round(Host *host, const Round *round) {
  const Job *const job = round->job;
  const Metric metric = job->sample.index.tree.metric;
  double *const x = ALLOCATE(host, round->count * metric.p, double);
  for (int64_t k = 0; k < metric.p; k++) {
    memcpy(x + k * round->count,
           job->queries.x + k * job->queries.n + round->first,
           (size_t)round->count * sizeof(double));
  }
  const Points points = {round->count, x};
  return spatial_order(host, metric, &points);
}

/* Returns 0 if some neighbourhood outgrew `capacity`. */
static int try_round(Host *host, Round *round, int64_t capacity) {
  const Block *const mark = host->blocks;
  const double each =
      (double)capacity * (2.0 + round->job->request.plane.columns);
  int outgrown = 0;
  round->worker = ALLOCATE(host, host->threads, Worker);
  for (int thread = 0; thread < host->threads; thread++) {
    round->worker[thread] = make_worker(host, round, capacity);
  }
  parallel_for(host, groups_of(round->task_size, round->count),
               each * (double)round->count, answer_task, round);
  for (int thread = 0; thread < host->threads; thread++) {
    outgrown |= round->worker[thread].outgrown;
  }
  host_release(host, mark);
  return !outgrown;
}

void run_job(Host *host, const Job *job, const Results *results) {
  const Index *const index = &job->sample.index;
  const int64_t size = job->kernel != NULL ? index->rows / 8 : job->k[0];
  Round round = {.job = job, .results = results};
  round.width = job->statistic->width(&job->request);
  round.row_width = job->sizes * (round.width + 2);
  round.repeats = index->start != NULL && job->omitted == NULL &&
                  job->request.offset == NULL;
  round.by_points = job->kernel == NULL && job->sizes == 1 && job->taper == 0 &&
                    job->request.degree == 0 && job->request.at_stride == 0 &&
                    !(job->statistic->traits & USES_QUERY);
  round.task_size = PACKET * min_count(max_count(1, 65536 / (size + 1)),
                                       min_count(32, 1 + job->queries.n / 128));
  const int64_t longest =
      min_count(min_count(job->queries.n, LONGEST_ROUND),
                max_count(COPY_ROWS, ROUND_VALUES / round.row_width));
  round.buffer = ALLOCATE(host, longest * round.row_width, double);
  int64_t capacity = (groups_of(PACKET, 2 * size) + 25) * PACKET;
  for (; round.first < job->queries.n; round.first += longest) {
    const Block *const mark = host->blocks;
    round.count = min_count(longest, job->queries.n - round.first);
    round.order = order_round(host, &round);
    while (!try_round(host, &round, capacity)) {
      capacity = 4 * capacity + PACKET;
    }
    parallel_for(host, groups_of(COPY_ROWS, round.count),
                 (double)(round.count * round.row_width), copy_out, &round);
    host_release(host, mark);
  }
}
