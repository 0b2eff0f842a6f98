/* Queries are taken a round at a time. A round is answered into a buffer by
 * rows, and copied to the result by columns. Where the data have ties, queries
 * are likely to repeat as well, and each distinct one is answered once. */
#include <math.h>

#include "plane.h"
#include "round.h"

enum { ROUND_VALUES = 1 << 22, LONGEST_ROUND = 1 << 17, COPY_ROWS = 16 };

Neighbourhood neighbourhood_make(Host *host, const Job *job, int64_t capacity) {
  const int64_t q = job->request.plane.columns;
  const int64_t arrays = SCRATCH_ARRAYS + max_count(q + 1, job->sample.columns);
  const int weighted = job->sample.weight != NULL;
  double *const weight = ALLOCATE(host, capacity + LEAF, double);
  return (Neighbourhood){
      .sample = &job->sample,
      .compact = (job->statistic->traits & COMPACT) && !weighted,
      .first_ties = job->first_ties,
      .capacity = capacity,
      .point = ALLOCATE(host, capacity + LEAF, int32_t),
      .place = ALLOCATE(host, capacity, int32_t),
      .offset = RESERVE(host, capacity, int64_t),
      .weight = weight,
      .noise_weight = weighted ? ALLOCATE(host, capacity, double) : weight,
      .unit = ALLOCATE(host, capacity, double),
      .distance = ALLOCATE(host, capacity, double),
      .moments = ALLOCATE(host, REMEMBERED_GROUPS, GroupMoments),
      .scratch =
          RESERVE(host, arrays * capacity + plane_scratch(q, capacity), double),
      .items = RESERVE(host, 3 * capacity, Item),
      .tally = RESERVE(host, capacity + 1, int32_t)};
}

typedef struct {
  const Round *round;
  const Results *results;
} Copy;

static void copy_column(const Round *round, int64_t first, int64_t column,
                        double *to) {
  const int64_t end = min_count(round->count, first + COPY_ROWS);
  for (int64_t row = first; row < end; row++) {
    to[round->query[row]] = round->buffer[row * round->row_width + column];
  }
}

static void copy_out(void *context, int64_t item, int thread) {
  const Round *const round = ((const Copy *)context)->round;
  const Results *const results = ((const Copy *)context)->results;
  const int64_t n = round->job->queries.n, first = item * COPY_ROWS;
  const int64_t end = min_count(round->count, first + COPY_ROWS);
  const int64_t reals = round->width - results->whole_columns;
  (void)thread;
  for (int64_t column = 0; column < results->whole_columns; column++) {
    for (int64_t row = first; row < end; row++) {
      const double value = round->buffer[row * round->row_width + column];
      results->whole[column * n + round->query[row]] =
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

/* Answers `count` queries, which are `twins` or are to be searched for. */
static void run_rounds(Host *host, const Job *job, const Results *results,
                       const int32_t *query, int64_t count, int twins) {
  const int64_t width = job->statistic->width(&job->request);
  Round round = {job, width, job->sizes * (width + 2), 0, query, NULL};
  Copy copy = {&round, results};
  /* A power of two, so that R's chunks are whole rounds and change no bit. */
  int64_t longest = twins ? ROUND_VALUES : LONGEST_ROUND;
  while (longest > COPY_ROWS && longest * round.row_width > ROUND_VALUES) {
    longest /= 2;
  }
  round.buffer =
      ALLOCATE(host, min_count(longest, count) * round.row_width, double);
  for (int64_t first = 0; first < count; first += longest) {
    const Block *const mark = host->blocks;
    round.query = query + first;
    round.count = min_count(longest, count - first);
    if (twins) {
      answer_twins(host, &round);
    } else {
      answer_round(host, &round);
    }
    parallel_for(host, groups_of(COPY_ROWS, round.count),
                 (double)(round.count * round.row_width), copy_out, &copy);
    host_release(host, mark);
  }
}

typedef struct {
  const Results *results;
  const int32_t *leader;
  int64_t n, reals, sizes;
} Repeats;

/* Gives each query, in one column of the results, its leader's answer. */
static void repeat_column(void *context, int64_t column, int thread) {
  const Repeats *const job = context;
  const Results *const results = job->results;
  const int64_t n = job->n, real = column - results->whole_columns;
  (void)thread;
  if (real < 0) {
    int32_t *const x = results->whole + column * n;
    for (int64_t i = 0; i < n; i++) {
      x[i] = x[job->leader[i]];
    }
    return;
  }
  double *const x = real < job->reals ? results->value + real * n
                    : real < job->reals + job->sizes
                        ? results->n_eff + (real - job->reals) * n
                        : results->kernel_mass;
  for (int64_t i = 0; i < n; i++) {
    x[i] = x[job->leader[i]];
  }
}

static void run_distinct(Host *host, const Job *job, const Results *results,
                         int32_t *query) {
  const int64_t n = job->queries.n;
  int32_t *const leader = RESERVE(host, n, int32_t);
  const int64_t distinct = group_rows(
      host, &job->queries, job->sample.index.tree.metric.p, leader, query);
  run_rounds(host, job, results, query, distinct, 0);
  const int64_t reals = job->sizes * (job->statistic->width(&job->request) -
                                      results->whole_columns);
  const int64_t columns =
      results->whole_columns + reals + job->sizes + (job->kernel != NULL);
  Repeats repeats = {results, leader, n, reals, job->sizes};
  parallel_for(host, distinct < n ? columns : 0, (double)(columns * n),
               repeat_column, &repeats);
}

void run_job(Host *host, const Job *job, const Results *results) {
  const int64_t n = job->queries.n;
  int32_t *const query = all_rows(host, n);
  if (job->sample.index.start != NULL && job->omitted == NULL &&
      job->request.offset == NULL) {
    run_distinct(host, job, results, query);
    return;
  }
  const int64_t twins = list_twins(host, job, query);
  run_rounds(host, job, results, query, n - twins, 0);
  run_rounds(host, job, results, query + n - twins, twins, 1);
}
