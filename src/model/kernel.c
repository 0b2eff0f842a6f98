#include <math.h>
#include <string.h>

#include "kernel.h"
#include "matrix.h"

typedef struct {
  const Metric *metric;
  const Points *points, *anchors;
  Matrix weight;
  int64_t functions;
  double *value;
} Sums;

static void take_points(const void *context, const Run *run) {
  const Sums *const job = context;
  const Metric *const metric = job->metric;
  const int64_t anchors = job->anchors->n, stride = job->weight.rows;
  double *const sums = run->room + RUN * stride;
  for (int64_t i = 0; i < run->count; i++) {
    double *const squares = run->room + i * stride;
    simd->fill(squares, 0, anchors);
    for (int k = 0; k < metric->p; k++) {
      const double own = job->points->x[k * job->points->n + run->first + i];
      const double *const other = job->anchors->x + k * anchors;
      for (int64_t a = 0; a < anchors; a++) {
        squares[a] += k < metric->d
                          ? (own - other[a]) * (own - other[a])
                          : (own != other[a]) * metric->penalty[k - metric->d];
      }
    }
    for (int64_t a = 0; a < anchors; a++) {
      const double r = sqrt(5 * squares[a]);
      squares[a] = (1 + r + r * r / 3) * exp(-r);
    }
  }
  multiply(run->room, stride, run->count, job->weight, sums);
  for (int64_t i = 0; i < run->count; i++) {
    memcpy(job->value + (run->first + i) * job->functions,
           sums + i * job->weight.columns,
           (size_t)job->functions * sizeof(double));
  }
}

void kernel_sums(Host *host, const Metric *metric, const Points *points,
                 const Points *anchors, const double *weight, int64_t functions,
                 double *value) {
  const int64_t rows = padded(anchors->n), columns = padded(functions);
  double *const wide = ALLOCATE(host, rows * columns, double);
  for (int64_t a = 0; a < anchors->n; a++) {
    memcpy(wide + a * columns, weight + a * functions,
           (size_t)functions * sizeof(double));
  }
  Sums job = {metric,    points, anchors, {wide, rows, columns, columns, FULL},
              functions, NULL};
  job.value = value;
  const Rows all = {.count = points->n};
  run_pass(host,
           &(Pass){&all, NULL, take_points, &job, RUN * (rows + columns), 0,
                   (double)(rows * (10 + metric->p))},
           NULL);
}
