/* A round's queries are put in spatial order and searched for a packet at a
 * time. If ties make a neighbourhood outgrow the threads' arrays, the round is
 * run again with larger ones. */
#include <string.h>

#include "../simd/simd.h"
#include "round.h"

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
  const double *last_row;
  int outgrown;
} Worker;

typedef struct {
  const Round *round;
  Worker *worker;
  const int32_t *order; /* of the buffer's rows */
  int64_t task_size;
  int64_t shared_points; /* up to which the answer ignores where the query is */
} Pass;

static Worker make_worker(Host *host, const Job *job, int64_t capacity) {
  const Index *const index = &job->sample.index;
  const int64_t needed = job->kernel ? 0 : job->k[0] + (job->omitted != NULL);
  return (Worker){
      .searcher =
          searcher_make(host, index, needed, job->kernel ? 0 : capacity),
      .rows = neighbourhood_make(host, job, capacity),
      .queries = ALLOCATE(host, (int64_t)index->tree.metric.p * PACKET, double),
      .leaves =
          ALLOCATE(host, job->kernel ? index->tree.leaves + 1 : 0, int32_t)};
}

/* Under heavy ties a neighbourhood is huge, but the same for many queries. Are
 * these the points of the last one, tied in the same way? */
static int same_points(Worker *worker, const Candidates *found, int64_t most) {
  Signature now = {found->count <= most ? found->count : 0, {0}, {0}};
  for (int64_t i = 0; i < now.count; i++) {
    now.point[i] = found->point[i];
    now.tied[i] = found->distance[i] >= found->kth * (1 - TIE_TOLERANCE);
  }
  const int same =
      now.count > 0 && memcmp(&now, &worker->last, sizeof now) == 0;
  worker->last = now;
  return same;
}

/* The search found a row to spare, in case the omitted one is among them. */
static int take_nearest(const Job *job, Worker *worker, Candidates *found,
                        int64_t k) {
  Neighbourhood *const rows = &worker->rows;
  if (found->rows > k + (rows->omitted >= 0)) {
    narrow_candidates(&worker->searcher, found, k + (rows->omitted >= 0));
  }
  const int spare = finds_omitted(rows, found);
  if (found->rows > k + spare) {
    narrow_candidates(&worker->searcher, found, k);
  }
  if (!nearest_rows(rows, found, found->rows - spare)) {
    return 0;
  }
  rows->taper = found->kth > 1e-300 ? job->taper / found->kth : 0;
  if (rows->taper > 0 && rows->count > 0) {
    taper_rows(rows);
  }
  return 1;
}

/* Fills one buffered row. Returns 0 if the arrays are too small. */
static int answer(const Round *round, Worker *worker, Candidates *found,
                  double *out) {
  const Job *const job = round->job;
  Neighbourhood *const rows = &worker->rows;
  for (int size = 0; size < job->sizes; size++, out += round->width + 2) {
    if (!(job->kernel != NULL
              ? kernel_rows(rows, job->kernel, worker->searcher.packet,
                            worker->leaves)
              : take_nearest(job, worker, found, job->k[size]))) {
      return 0;
    }
    if (job->sample.weight != NULL && rows->count > 0) {
      weigh_rows(rows);
    }
    if (rows->count > 0 || (job->statistic->traits & TAKES_EMPTY)) {
      job->statistic->compute(&job->request, rows, out);
    } else {
      simd->fill(out, NOT_AVAILABLE, round->width);
    }
    out[round->width] = rows->n_eff;
    out[round->width + 1] = rows->kernel_mass;
  }
  return 1;
}

static int answer_packet(const Pass *pass, Worker *worker, const int32_t *order,
                         int count) {
  const Round *const round = pass->round;
  const Job *const job = round->job;
  const int64_t p = job->sample.index.tree.metric.p;
  for (int lane = 0; lane < count; lane++) {
    copy_point(&job->queries, (int)p, round->query[order[lane]],
               worker->queries + lane * p);
  }
  if (job->kernel == NULL &&
      !search_packet(&worker->searcher, worker->queries, count)) {
    return 0;
  }
  for (int lane = 0; lane < count; lane++) {
    const int64_t query = round->query[order[lane]];
    Candidates *const found = worker->searcher.found + lane;
    double *const out = round->buffer + order[lane] * round->row_width;
    const int alike = same_at(&job->request, query, worker->rows.query_row);
    worker->rows.query = worker->queries + lane * p;
    worker->rows.query_row = query;
    omit_place(&worker->rows,
               job->omitted != NULL ? job->omitted[query] - 1 : -1);
    if (pass->shared_points > 0 &&
        same_points(worker, found, pass->shared_points) && alike) {
      memcpy(out, worker->last_row, (size_t)round->row_width * sizeof(double));
    } else if (!answer(round, worker, found, out)) {
      return 0;
    }
    worker->last_row = out;
  }
  return 1;
}

static void answer_task(void *context, int64_t task, int thread) {
  const Pass *const pass = context;
  Worker *const worker = pass->worker + thread;
  const int64_t end =
      min_count(pass->round->count, (task + 1) * pass->task_size);
  searcher_restart(&worker->searcher);
  for (int64_t at = task * pass->task_size; at < end && !worker->outgrown;
       at += PACKET) {
    worker->outgrown = !answer_packet(pass, worker, pass->order + at,
                                      (int)min_count(PACKET, end - at));
  }
}

static int32_t *order_round(Host *host, const Round *round) {
  const Points *const all = &round->job->queries;
  const Metric metric = round->job->sample.index.tree.metric;
  double *const x = ALLOCATE(host, round->count * metric.p, double);
  for (int64_t k = 0; k < metric.p; k++) {
    for (int64_t row = 0; row < round->count; row++) {
      x[k * round->count + row] = all->x[k * all->n + round->query[row]];
    }
  }
  const Points points = {round->count, x};
  return spatial_order(host, metric, &points);
}

/* Returns 0 if some neighbourhood outgrew `capacity`. */
static int try_pass(Host *host, Pass *pass, int64_t capacity) {
  const Block *const mark = host->blocks;
  const Job *const job = pass->round->job;
  const int64_t count = pass->round->count;
  const int64_t longest = min_count(32, 1 + count / 128);
  const double work =
      (double)(count * capacity) * (2.0 + job->request.plane.columns);
  const int threads = threads_for(host, work);
  int outgrown = 0;
  pass->task_size =
      PACKET * min_count(max_count(1, 131072 / capacity), longest);
  pass->worker = ALLOCATE(host, threads, Worker);
  for (int thread = 0; thread < threads; thread++) {
    pass->worker[thread] = make_worker(host, job, capacity);
  }
  parallel_for(host, groups_of(pass->task_size, count), work, answer_task,
               pass);
  for (int thread = 0; thread < threads; thread++) {
    outgrown |= pass->worker[thread].outgrown;
  }
  host_release(host, mark);
  return !outgrown;
}

void answer_round(Host *host, const Round *round) {
  const Job *const job = round->job;
  Pass pass = {.round = round, .order = order_round(host, round)};
  if (job->sample.index.start != NULL && job->omitted == NULL &&
      job->kernel == NULL && job->sizes == 1 &&
      !(job->statistic->traits & USES_QUERY)) {
    /* A taper or a plane has no effect on a single point. */
    pass.shared_points =
        job->taper > 0 || job->request.degree == 1 ? 1 : FEW_POINTS;
  }
  const int64_t size =
      job->kernel != NULL ? job->sample.index.rows / 8 : job->k[0];
  int64_t capacity = (groups_of(PACKET, 2 * size) + 25) * PACKET;
  while (!try_pass(host, &pass, capacity)) {
    capacity = 4 * capacity + PACKET;
  }
}
