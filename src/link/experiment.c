#include "experiment.h"
#include "draw.h"

typedef struct {
  const Experiment *experiment;
  double **matrices; /* room for two, for each thread */
  double *out;
} Runs;

typedef struct {
  const Runs *runs;
  int64_t replicate;
  int thread;
} Run;

static int is_near(const Experiment *experiment, const double *x,
                   int64_t node) {
  const Kernel kernel = {experiment->shape, NULL};
  double widest = 0, distance[2] = {0, 0};
  for (int64_t at = 0; at < experiment->bandwidths; at++) {
    widest = greater(widest, experiment->h[at]);
  }
  for (int64_t k = 0; k < (int64_t)2 * experiment->d; k++) {
    const double z =
        x[k % experiment->d * experiment->n + node] - experiment->query[k];
    distance[k / experiment->d] += z * z;
  }
  return lesser(distance[FROM], distance[TO]) <=
         2 * TIE_TOLERANCE + kernel_reach(&kernel) * widest * widest;
}

/* Copies the nodes with the near ones first, and returns how many those are. */
static int64_t near_first(const Experiment *experiment, const double *x,
                          double *sorted) {
  int64_t near = 0, far = experiment->n;
  for (int64_t node = 0; node < experiment->n; node++) {
    const int64_t to =
        node < 2 || is_near(experiment, x, node) ? near++ : --far;
    for (int64_t k = 0; k < experiment->d; k++) {
      sorted[k * experiment->n + to] = x[k * experiment->n + node];
    }
  }
  return near;
}

/* Smooths the outcomes, and their means, on the first `kept` nodes, at
 * bandwidth `h`. */
static void smooth(Host *host, const Experiment *experiment, const double *x,
                   int64_t kept, double h, const double *const y[2],
                   const double *sums, double *out) {
  const int64_t d = experiment->d;
  double *const scaled = ALLOCATE(host, (kept + 2) * d, double);
  for (int64_t k = 0; k < d; k++) {
    for (int64_t node = 0; node < kept; node++) {
      scaled[k * kept + node] = x[k * experiment->n + node] / h;
    }
    scaled[kept * d + k] = experiment->query[k] / h;
    scaled[kept * d + d + k] = experiment->query[d + k] / h;
  }
  const Points points = {kept, scaled};
  const Queries queries[2] = {{{1, scaled + kept * d}, NULL, NULL},
                              {{1, scaled + kept * d + d}, NULL, NULL}};
  const Nodes nodes =
      nodes_build(host, (Metric){experiment->d, experiment->d, NULL},
                  (Kernel){experiment->shape, NULL}, &points);
  Model model = {.network = {.nodes = {nodes, nodes},
                             .dense = 1,
                             .symmetric = 1,
                             .complete = 1},
                 .lambda = experiment->lambda * pow(h, 2.0 * experiment->d),
                 .pairs = (double)(experiment->n * (experiment->n - 1)),
                 .low = -INFINITY,
                 .high = INFINITY};
  model.mass = model.pairs;
  const Plan plan = plan_make(host, &model, 0);
  out[1] = NAN;
  for (int which = 0; which < (experiment->means ? 2 : 1); which++) {
    double *const results[OUTPUTS] = {out + which};
    model.network.matrix = (Matrix){kept, kept, y[which], NULL};
    model.sum = 2 * sums[which];
    predict_grid(host, &model, &plan, queries, 0, NULL, results);
  }
}

static void run_replicate(Host *host, void *context) {
  const Run *const run = context;
  const Experiment *const experiment = run->runs->experiment;
  const int64_t size = experiment->n * experiment->d;
  const double *x = experiment->x + run->replicate * size;
  const double *y[2] = {experiment->drawn[0], experiment->drawn[1]};
  int64_t kept = experiment->n;
  double sums[2] = {0, 0};
  if (y[0] == NULL) {
    double *const sorted = ALLOCATE(host, size, double);
    double *const room = run->runs->matrices[run->thread];
    const Points points = {experiment->n, sorted};
    kept = near_first(experiment, x, sorted);
    draw_links(host, &points, experiment->d, kept,
               (uint64_t)experiment->seed[run->replicate], room,
               room + kept * kept, sums);
    x = sorted;
    y[0] = room;
    y[1] = room + kept * kept;
  }
  for (int64_t at = 0; at < experiment->bandwidths; at++) {
    const Block *const mark = host->blocks;
    smooth(host, experiment, x, kept, experiment->h[at], y,
           experiment->sums != NULL ? experiment->sums : sums,
           run->runs->out + 2 * (run->replicate * experiment->bandwidths + at));
    host_release(host, mark);
  }
}

static void run_task(void *context, int64_t replicate, int thread) {
  Run run = {context, replicate, thread};
  if (!run_alone(run_replicate, &run)) {
    run.runs->out[2 * replicate * run.runs->experiment->bandwidths] = INFINITY;
  }
}

void run_experiment(Host *host, const Experiment *experiment, double *out) {
  const int64_t cells = experiment->n * experiment->n;
  const Runs runs = {experiment, ALLOCATE(host, host->threads, double *), out};
  for (int thread = 0; thread < host->threads && experiment->sums == NULL;
       thread++) {
    runs.matrices[thread] = ALLOCATE(host, 2 * cells, double);
  }
  parallel_for(host, experiment->replicates,
               (double)(cells * experiment->replicates), run_task,
               (void *)&runs);
  for (int64_t at = 0; at < experiment->replicates; at++) {
    if (out[2 * at * experiment->bandwidths] == INFINITY) {
      host->fail("There is not enough memory for these networks. Lower `n`.");
    }
  }
}
