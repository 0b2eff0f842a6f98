/* Listed pairs, one at a time. Each distinct pair is found once. */
#include "../search/index.h"
#include "pair.h"

typedef struct {
  PairWork *work;
  const NodeTotals *totals;
  const Queries *queries;
  const PairList *listed;
  const int32_t *distinct, *order;
  double *const *out;
  char *empty;
} PairJob;

static void predict_one(void *context, int64_t item, int thread) {
  const PairJob *const job = context;
  PairWork *const work = job->work + thread;
  const int64_t pair = job->distinct[job->order[item]];
  const int64_t row[2] = {job->listed->query[FROM][pair] - 1,
                          job->listed->query[TO][pair] - 1};
  double out[OUTPUTS] = {0};
  job->empty[pair] =
      (char)pair_predict(work, job->totals, job->queries, row, 0, out);
  for (int o = 0; o < plan_outputs(work->plan); o++) {
    job->out[o][pair] = out[o];
  }
}

static int64_t group_pairs(Host *host, const PairList *listed, int32_t *leader,
                           int32_t *distinct) {
  double *const ends = RESERVE(host, 2 * listed->count, double);
  for (int64_t pair = 0; pair < listed->count; pair++) {
    ends[pair] = listed->query[FROM][pair];
    ends[listed->count + pair] = listed->query[TO][pair];
  }
  const Points points = {listed->count, ends};
  return group_rows(host, &points, 2, leader, distinct);
}

/* Pairs that are near at both ends read the same nodes and links. */
static const int32_t *order_pairs(Host *host, const Network *network,
                                  const PairJob *job, int64_t count) {
  const int d =
      network->nodes[FROM].tree.metric.d + network->nodes[TO].tree.metric.d;
  double *const x = RESERVE(host, count * d, double), *next = x;
  for (End end = FROM; end <= TO; end++) {
    const Points *const points = &job->queries[end].points;
    for (int64_t k = 0; k < network->nodes[end].tree.metric.d; k++) {
      for (int64_t at = 0; at < count; at++) {
        *next++ = points->x[k * points->n +
                            job->listed->query[end][job->distinct[at]] - 1];
      }
    }
  }
  const Points both = {count, x};
  return spatial_order(host, (Metric){d, d, NULL}, &both);
}

int64_t predict_pairs(Host *host, const Model *model, const Plan *plan,
                      const Queries queries[2], const PairList *listed,
                      double *const out[OUTPUTS]) {
  const Network *const network = &model->network;
  int32_t *const leader = RESERVE(host, listed->count, int32_t);
  int32_t *const distinct = RESERVE(host, listed->count, int32_t);
  const int64_t count = group_pairs(host, listed, leader, distinct);
  PairJob job = {pair_work_make(host, model, plan),
                 queries[FROM].self != NULL ? node_totals(host, network) : NULL,
                 queries,
                 listed,
                 distinct,
                 NULL,
                 out,
                 ALLOCATE(host, listed->count, char)};
  job.order = order_pairs(host, network, &job, count);
  parallel_for(host, count, 10.0 * (double)(count * network->nodes->tree.n),
               predict_one, &job);
  int64_t empty = 0;
  for (int64_t pair = 0; pair < listed->count; pair++) {
    empty += job.empty[leader[pair]];
    for (int o = 0; o < plan_outputs(plan); o++) {
      out[o][pair] = out[o][leader[pair]];
    }
  }
  return empty;
}
