#include "interpolate.h"

enum { PAIRS_PER_TASK = 4096 };

typedef struct {
  const double *surface;
  int64_t rows, pairs;
  const Anchors *from, *to;
  double *fit;
} Job;

static void interpolate_some(void *context, int64_t item, int thread) {
  const Job *const job = context;
  const Anchors *const from = job->from, *const to = job->to;
  const int64_t end = min_count((item + 1) * PAIRS_PER_TASK, job->pairs);
  (void)thread;
  for (int64_t pair = item * PAIRS_PER_TASK; pair < end; pair++) {
    const int64_t a = (from->query[pair] - 1) * from->count;
    const int64_t b = (to->query[pair] - 1) * to->count;
    double sum = 0;
    for (int64_t l = b; l < b + to->count; l++) {
      const double *const column =
          job->surface + (to->index[l] - 1) * job->rows;
      for (int64_t k = a; k < a + from->count; k++) {
        sum += from->weight[k] * to->weight[l] * column[from->index[k] - 1];
      }
    }
    job->fit[pair] = sum;
  }
}

void interpolate_pairs(Host *host, const double *surface, int64_t rows,
                       const Anchors anchors[2], int64_t pairs, double *fit) {
  Job job = {surface, rows, pairs, anchors, anchors + 1, NULL};
  job.fit = fit;
  parallel_for(host, groups_of(PAIRS_PER_TASK, pairs),
               (double)(pairs * anchors[0].count * anchors[1].count),
               interpolate_some, &job);
}
