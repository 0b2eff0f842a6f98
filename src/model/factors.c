#include <math.h>
#include <string.h>

#include "../core/order.h"
#include "factors.h"
#include "matrix.h"

enum { NODES_PER_TASK = 16 };

typedef struct {
  double y, weight, offset;
  int64_t partner;
} Tie;

/* One end's pairs, node after node. */
typedef struct {
  int64_t nodes;
  const int64_t *start;
  const Tie *tie;
} Ties;

static Ties list_ties(Host *host, const Rows *rows, const double *offset,
                      const Outcomes *outcomes, int end) {
  const int64_t nodes = rows->visits[end];
  int64_t *const start = ALLOCATE(host, nodes + 2, int64_t);
  Tie *const tie = RESERVE(host, rows->count, Tie);
  for (int64_t i = 0; i < rows->count; i++) {
    start[rows->index[end][i] + 1]++;
  }
  for (int64_t node = 1; node <= nodes; node++) {
    start[node + 1] += start[node];
  }
  for (int64_t i = 0; i < rows->count; i++) {
    tie[start[rows->index[end][i]]++] =
        (Tie){outcomes->y[i], outcomes->weight[i], offset[i],
              rows->index[!end][i] - 1};
  }
  host->poll();
  return (Ties){nodes, start, tie};
}

typedef struct {
  const Factors *factors;
  const Ties *ties;
  Link link;
  int end;
  int64_t stride;
  const double *partners; /* the other end's columns, padded to `stride` */
} Sweep;

/* Adds a run of a node's ties to its `hessian` and `slope`. */
static void add_ties(const Sweep *sweep, const double *own, const Tie *tie,
                     int64_t count, double *hessian, double *slope) {
  const int64_t stride = sweep->stride;
  double x[RUN * MOST_FACTORS], y[RUN], weight[RUN], eta[RUN];
  double residual[RUN], variance[RUN];
  for (int64_t i = 0; i < count; i++) {
    const double *const partner = sweep->partners + tie[i].partner * stride;
    for (int64_t k = 0; k < stride; k += TILE) {
      memcpy(x + i * stride + k, partner + k, TILE * sizeof(double));
    }
    y[i] = tie[i].y;
    weight[i] = tie[i].weight;
    eta[i] = tie[i].offset;
  }
  model_loops()->add_latent(own, x, stride, count, eta);
  model_loops()->respond(sweep->link, eta, y, weight, count, residual,
                         variance);
  model_loops()->add_rows(x, stride, residual, count, slope);
  add_cross(x, stride, variance, count, hessian);
}

/* Gaussian elimination, on the upper triangle. `x` is the right side at first.
 */
static void solve(double *a, int64_t stride, int64_t size, double *x) {
  for (int64_t k = 0; k < size; k++) {
    for (int64_t r = k + 1; r < size; r++) {
      const double ratio = a[k * stride + r] / a[k * stride + k];
      x[r] -= ratio * x[k];
      for (int64_t c = r; c < size; c++) {
        a[r * stride + c] -= ratio * a[k * stride + c];
      }
    }
  }
  for (int64_t k = size - 1; k >= 0; k--) {
    for (int64_t r = k + 1; r < size; r++) {
      x[k] -= a[k * stride + r] * x[r];
    }
    x[k] /= a[k * stride + k];
  }
}

static void step_node(const Sweep *sweep, int64_t node) {
  const Factors *const factors = sweep->factors;
  const int64_t size = factors->size, stride = sweep->stride;
  const int64_t *const start = sweep->ties->start + node;
  double *const value = factors->value[sweep->end] + node * size;
  double own[MOST_FACTORS] = {0}, step[MOST_FACTORS] = {0};
  double hessian[MOST_FACTORS * MOST_FACTORS];
  memset(hessian, 0, (size_t)(stride * stride) * sizeof(double));
  memcpy(own, value, (size_t)size * sizeof(double));
  for (int64_t first = start[0]; first < start[1]; first += RUN) {
    add_ties(sweep, own, sweep->ties->tie + first,
             min_count(RUN, start[1] - first), hessian, step);
  }
  for (int64_t k = 0; k < size; k++) {
    const double precision =
        k == 0 ? factors->prior[sweep->end] : factors->ridge;
    hessian[k * stride + k] += precision;
    factors->information[sweep->end][node * size + k] = hessian[k * stride + k];
    step[k] -= precision * own[k];
  }
  solve(hessian, stride, size, step);
  const double length = sqrt(simd->dot(step, step, size));
  simd->add_multiple(value, 1 / greater(length / factors->longest_step, 1),
                     step, size);
}

static void step_nodes(void *context, int64_t task, int thread) {
  const Sweep *const sweep = context;
  const int64_t first = task * NODES_PER_TASK;
  (void)thread;
  for (int64_t node = first;
       node < min_count(first + NODES_PER_TASK, sweep->ties->nodes); node++) {
    step_node(sweep, node);
  }
}

void fit_factors(Host *host, const Rows *rows, const double *offset,
                 const Outcomes *outcomes, int64_t steps,
                 const Factors *factors) {
  const Ties ties[2] = {list_ties(host, rows, offset, outcomes, 0),
                        list_ties(host, rows, offset, outcomes, 1)};
  const int64_t size = factors->size, stride = TILE * groups_of(TILE, size);
  double *const partners =
      ALLOCATE(host, stride * max_count(ties[0].nodes, ties[1].nodes), double);
  for (int64_t turn = 0; turn < 2 * steps; turn++) {
    const int end = (int)(turn % 2);
    for (int64_t node = 0; node < ties[!end].nodes; node++) {
      memcpy(partners + node * stride, factors->value[!end] + node * size,
             (size_t)size * sizeof(double));
    }
    Sweep sweep = {factors, ties + end, outcomes->family->link,
                   end,     stride,     partners};
    parallel_for(host, groups_of(NODES_PER_TASK, ties[end].nodes),
                 (double)(rows->count * stride * 2), step_nodes, &sweep);
  }
}

typedef struct {
  const Contest *contest;
  double *scores, *bar;
  int32_t *above;
} Judging;

static void judge_node(void *context, int64_t node, int thread) {
  const Judging *const job = context;
  const Contest *const contest = job->contest;
  const int64_t count = contest->partners;
  double *const score = job->scores + thread * count;
  int32_t *const above = job->above + node * count;
  memcpy(score, contest->rest + node * count, (size_t)count * sizeof(double));
  simd->add_combination(score, contest->own + node * contest->size,
                        contest->other, count, contest->size, count);
  const double bar =
      select_value(score, NULL, count, contest->rank[node]) - contest->slack;
  for (int64_t i = 0; i < count; i++) {
    above[i] = score[i] > bar;
  }
  job->bar[node] = bar;
}

void find_highest(Host *host, const Contest *contest, double *bar,
                  int32_t *above) {
  Judging job = {contest,
                 RESERVE(host, host->threads * contest->partners, double), NULL,
                 NULL};
  job.bar = bar;
  job.above = above;
  parallel_for(host, contest->nodes,
               (double)(contest->nodes * contest->partners * contest->size),
               judge_node, &job);
}
