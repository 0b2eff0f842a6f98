#include <float.h>
#include <math.h>

#include "measure/engine.h"
#include "r-call.h"

SEXP knn_index(Host *host, SEXP arguments) {
  const char *names[] = {"x", "box", "row", "start", "points", ""};
  const Metric metric = metric_fields(arguments);
  const Points points = points_field(arguments, "x", metric.p);
  require(points.n > 0, "x");
  int32_t *const leader = ALLOCATE(host, points.n, int32_t);
  int32_t *const order = ALLOCATE(host, points.n, int32_t);
  const int64_t distinct = group_rows(host, &points, metric.p, leader, order);
  Index index = {tree_shape(metric, distinct), points.n, NULL, NULL};

  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *const x = new_matrix(result, 0, REALSXP, (int64_t)LEAF * metric.p,
                               index.tree.leaves);
  double *const box = new_matrix(result, 1, REALSXP, (int64_t)2 * metric.p,
                                 (int64_t)2 << index.tree.depth);
  int32_t *const row = new_matrix(result, 2, INTSXP, points.n, 1);
  int32_t *const start = distinct < points.n
                             ? new_matrix(result, 3, INTSXP, distinct + 1, 1)
                             : NULL;
  SET_VECTOR_ELT(result, 4, Rf_ScalarReal((double)distinct));
  tree_fill(host, &index.tree, &points, order, x, box);
  list_rows(host, &index, leader, order, row, start);
  UNPROTECT(1);
  return result;
}

static Sample read_sample(SEXP list) {
  const int64_t rows = Rf_xlength(field(list, "row"));
  const int64_t points = (int64_t)number_field(list, "points", 1, (double)rows);
  Sample sample = {
      {tree_shape(metric_fields(list), points), rows,
       integers_field(list, "row", rows),
       points < rows ? integers_field(list, "start", points + 1) : NULL},
      (int)(Rf_xlength(field(list, "y")) / rows),
      NULL,
      NULL};
  Tree *const tree = &sample.index.tree;
  tree->x = reals_field(list, "x", tree_x_length(tree));
  tree->box = reals_field(list, "box", tree_box_length(tree));
  sample.y = reals_field(list, "y", rows * sample.columns);
  require(sample.columns > 0, "y");
  if (!Rf_isNull(field(list, "weight"))) {
    sample.weight = reals_field(list, "weight", rows);
  }
  return sample;
}

static PlaneSettings read_plane(SEXP arguments, const Metric *metric) {
  const int64_t columns = Rf_xlength(field(arguments, "plane"));
  require(columns <= metric->p, "plane");
  return (PlaneSettings){
      (int)columns,
      (int)number_field(arguments, "carried", 0, metric->p - metric->d),
      positions_field(arguments, "plane", columns, metric->p),
      number_field(arguments, "ridge", 0, DBL_MAX),
      number_field(arguments, "own_ridge", 0, DBL_MAX)};
}

static Masses read_masses(SEXP list) {
  if (Rf_isNull(list)) {
    return (Masses){0};
  }
  const int64_t count = Rf_xlength(field(list, "value"));
  return (Masses){count,
                  count > 0 && flag_field(list, "apart"),
                  reals_field(list, "value", count),
                  reals_field(list, "floor", count + 1),
                  reals_field(list, "ceiling", count + 1),
                  reals_field(list, "fences", 2)};
}

static Request read_request(SEXP arguments, const Job *job) {
  SEXP index = field(arguments, "index");
  const int64_t length = Rf_xlength(field(arguments, "at"));
  const int by_query = flag_field(arguments, "at_by_query");
  Request request = {
      .degree = flag_field(arguments, "degree"),
      .errors = flag_field(arguments, "errors"),
      .responses = job->sample.columns,
      .coordinates = job->sample.index.tree.metric.p,
      .plane = read_plane(arguments, &job->sample.index.tree.metric),
      .masses = read_masses(field(arguments, "masses")),
      .robust = flag_field(arguments, "robust"),
      .cause = (int)number_field(arguments, "cause", 0, INT32_MAX),
      .grid = (int)number_field(arguments, "grid", 0, LONGEST_GRID),
      .low = reals_field(index, "low", job->sample.columns),
      .high = reals_field(index, "high", job->sample.columns),
      .k = job->kernel != NULL ? 0 : job->k[0],
      .at = reals_field(arguments, "at", length),
      .values = by_query ? length / max_count(job->queries.n, 1) : length,
      .critical = number_field(arguments, "critical", 0, DBL_MAX)};
  request.at_stride = by_query * request.values;
  if (job->statistic->compute == blended_quantile) {
    request.prior = number_field(arguments, "prior", 0, DBL_MAX);
    request.lambda = number_field(arguments, "lambda", 0, request.prior);
    request.overall = reals_field(arguments, "overall", job->sample.index.rows);
    request.running =
        reals_field(arguments, "running", job->sample.index.rows + 1);
    require(job->sample.index.rows > (job->omitted != NULL), "row");
  }
  return request;
}

static void read_sizes(SEXP arguments, Job *job) {
  job->sizes = (int)Rf_xlength(field(arguments, "k"));
  job->k = positions_field(arguments, "k", job->sizes,
                           job->sample.index.rows - (job->omitted != NULL));
  require(job->sizes > 0, "k");
  for (int size = 1; size < job->sizes; size++) {
    require(job->k[size] < job->k[size - 1], "k");
  }
}

/* Makes room for the rows and weights that "count" has counted. */
static void add_entries(SEXP arguments, SEXP result, Job *job) {
  const int64_t n = job->queries.n;
  const double *const offset = reals_field(arguments, "offset", n + 1);
  for (int64_t query = 0; query < n; query++) {
    require(offset[query] >= 0 && offset[query] <= offset[query + 1], "offset");
  }
  job->request.offset = offset;
  job->request.entry_row = new_matrix(result, 3, INTSXP, (int64_t)offset[n], 1);
  job->request.entry_weight =
      new_matrix(result, 4, REALSXP, (int64_t)offset[n], 1);
}

SEXP knn_measure(Host *host, SEXP arguments) {
  const char *names[] = {"value", "n_eff", "mass", "row", "weight", ""};
  SEXP index = field(arguments, "index"), name = field(arguments, "statistic");
  Job job = {.sample = read_sample(index), .sizes = 1};
  const Metric *const metric = &job.sample.index.tree.metric;
  require(Rf_isString(name) && XLENGTH(name) == 1, "statistic");
  job.statistic = find_statistic(CHAR(STRING_ELT(name, 0)));
  require(job.statistic != NULL && (job.sample.columns >= 2 ||
                                    !(job.statistic->traits & TWO_COLUMNS)),
          "y");
  job.queries = points_field(arguments, "queries", metric->p);
  job.omitted = positions_field(arguments, "omitted", job.queries.n,
                                job.sample.index.rows);
  job.first_ties = flag_field(arguments, "first_ties");
  job.moved = flag_field(arguments, "moved");
  Kernel kernel = {BOXCAR, NULL};
  if (Rf_isNull(field(index, "shape"))) {
    read_sizes(arguments, &job);
    job.taper = number_field(arguments, "taper", 0, 0.99);
  } else {
    kernel = kernel_fields(index, metric);
    job.kernel = &kernel;
  }
  job.request = read_request(arguments, &job);

  const int64_t n = job.queries.n;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  Results results = {.n_eff = new_matrix(result, 1, REALSXP, n, job.sizes)};
  if (job.statistic->compute == list_neighbours) {
    results.whole_columns = job.request.k;
    results.whole = new_matrix(result, 3, INTSXP, n, job.request.k);
  } else if (job.statistic->compute == list_entries) {
    add_entries(arguments, result, &job);
  }
  if (job.kernel != NULL) {
    results.kernel_mass = new_matrix(result, 2, REALSXP, n, 1);
  }
  results.value = new_matrix(
      result, 0, REALSXP, n,
      job.sizes * (job.statistic->width(&job.request) - results.whole_columns));
  run_job(host, &job, &results);
  UNPROTECT(1);
  return result;
}
