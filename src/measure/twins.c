#include "round.h"

/* Fewer twins are as quickly taken one at a time. */
enum { MANY_TWINS = 16 };

static int has_shortcut(const Job *job) {
  const Statistic *const statistic = job->statistic;
  const int elaborate = job->request.errors || job->request.degree == 1;
  return job->omitted != NULL && job->sample.index.start != NULL &&
         job->kernel == NULL && !job->first_ties &&
         !job->request.plane.carried && !job->moved &&
         job->sample.weight == NULL && job->sample.columns < 3 &&
         job->request.cause == 0 && statistic->without != NULL &&
         !(elaborate && (statistic->traits & PLAIN_WITHOUT));
}

int64_t list_twins(Host *host, const Job *job, int32_t *query) {
  if (!has_shortcut(job)) {
    return 0;
  }
  const Block *const mark = host->blocks;
  const Index *const index = &job->sample.index;
  const int64_t n = job->queries.n;
  int32_t *const asker = ALLOCATE(host, index->rows, int32_t);
  char *const listed = ALLOCATE(host, n, char);
  for (int32_t i = 0; i < n; i++) {
    asker[job->omitted[i] - 1] = i + 1;
  }
  int64_t first = n;
  for (int64_t point = 0; point < index->tree.n; point++) {
    const int64_t size = point_rows(index, point);
    int32_t *const own = asker + first_place(index, point);
    const int64_t before = first;
    for (int64_t i = 0; i < size && size > max_count(job->k[0], MANY_TWINS);
         i++) {
      if (own[i] > 0 && (first == before ||
                         same_at(&job->request, own[i] - 1, query[first]))) {
        query[--first] = own[i] - 1;
        listed[own[i] - 1] = 1;
        own[i] = 0;
      }
    }
  }
  for (int32_t i = 0, kept = 0; kept < first; i++) {
    query[kept] = i;
    kept += !listed[i];
  }
  host_release(host, mark);
  return n - first;
}

/* Run r is the buffer's rows from first[r] to first[r + 1], all at point[r]. */
typedef struct {
  const Round *round;
  int64_t *first, *point;
  Neighbourhood *twins; /* for each thread */
  double ***result;
} Runs;

static int64_t omitted_place(const Round *round, int64_t row) {
  return round->job->omitted[round->query[row]] - 1;
}

static void answer_run(void *context, int64_t run, int thread) {
  const Runs *const runs = context;
  const Round *const round = runs->round;
  const Job *const job = round->job;
  const int64_t first = runs->first[run], end = runs->first[run + 1];
  const int64_t start = first_place(&job->sample.index, runs->point[run]);
  Neighbourhood *const twins = runs->twins + thread;
  double **const result = runs->result[thread];
  point_alone(twins, runs->point[run]);
  twins->query_row = round->query[first];
  for (int64_t row = 0; row < twins->count; row++) {
    result[row] = NULL;
  }
  for (int64_t row = first; row < end; row++) {
    result[omitted_place(round, row) - start] =
        round->buffer + row * round->row_width;
  }
  job->statistic->without(&job->request, twins, result);
  for (int64_t row = first; row < end; row++) {
    double *const out = round->buffer + row * round->row_width;
    out[round->width] = (double)(twins->count - 1);
    for (int64_t at = round->width + 2; at < round->row_width; at++) {
      out[at] = out[at - round->width - 2];
    }
  }
}

void answer_twins(Host *host, const Round *round) {
  const Index *const index = &round->job->sample.index;
  const int64_t most = min_count(round->count, index->tree.n);
  Runs runs = {round, ALLOCATE(host, most + 1, int64_t),
               ALLOCATE(host, most, int64_t),
               ALLOCATE(host, host->threads, Neighbourhood),
               ALLOCATE(host, host->threads, double **)};
  int64_t count = 0, largest = 0, row = 0;
  for (int64_t point = index->tree.n - 1; point >= 0 && row < round->count;
       point--) {
    const int64_t start = first_place(index, point),
                  size = point_rows(index, point);
    while (size > MANY_TWINS && row < round->count &&
           omitted_place(round, row) >= start &&
           omitted_place(round, row) < start + size) {
      row++;
    }
    if (row > runs.first[count]) {
      runs.point[count] = point;
      runs.first[++count] = row;
      largest = max_count(largest, size);
    }
  }
  for (int thread = 0; thread < host->threads; thread++) {
    runs.twins[thread] =
        neighbourhood_make(host, round->job, largest + (int64_t)8 * LEAF);
    runs.result[thread] = ALLOCATE(host, largest, double *);
  }
  parallel_for(host, count, 50.0 * (double)(count * largest), answer_run,
               &runs);
}
