#include <float.h>

#include "link/interpolate.h"
#include "link/model.h"
#include "link/survey.h"
#include "r-call.h"

static Matrix matrix_field(SEXP list, const char *name) {
  SEXP y = field(list, name);
  require(Rf_isMatrix(y) && Rf_isNumeric(y), name);
  const int real = TYPEOF(y) == REALSXP;
  return (Matrix){Rf_nrows(y), Rf_ncols(y), real ? REAL_RO(y) : NULL,
                  real ? NULL : INTEGER_RO(y)};
}

SEXP link_survey(Host *host, SEXP arguments) {
  const Matrix matrix = matrix_field(arguments, "y");
  const int bipartite = flag_field(arguments, "bipartite");
  require(bipartite || matrix.rows == matrix.columns, "y");
  SEXP result = PROTECT(Rf_allocVector(REALSXP, SURVEY_FIELDS));
  survey_matrix(host, &matrix, bipartite, REAL(result));
  UNPROTECT(1);
  return result;
}

static Nodes read_nodes(Host *host, SEXP side) {
  const Metric metric = metric_fields(side);
  const Points points = points_field(side, "x", metric.p);
  require(points.n > 0, "x");
  return nodes_build(host, metric, kernel_fields(side, &metric), &points);
}

static void read_links(Host *host, SEXP list, Network *network) {
  const int64_t count = Rf_xlength(field(list, "from"));
  const LinkList links = {
      count,
      {positions_field(list, "from", count, network->nodes[FROM].tree.n),
       positions_field(list, "to", count, network->nodes[TO].tree.n)},
      Rf_isNull(field(list, "value")) ? NULL
                                      : reals_field(list, "value", count),
      network->weighted ? reals_field(list, "weight", count) : NULL};
  require(links.node[FROM] != NULL && links.node[TO] != NULL, "network");
  network->absent_is_zero = flag_field(list, "absent_is_zero");
  network_index_links(host, network, &links);
}

static void read_matrices(SEXP list, Network *network) {
  const Matrix y = network->matrix = matrix_field(list, "y");
  require(y.rows == network->nodes[FROM].tree.n &&
              y.columns == network->nodes[TO].tree.n,
          "network");
  if (network->weighted) {
    network->weights =
        (Matrix){y.rows, y.columns,
                 reals_field(list, "weight", y.rows * y.columns), NULL};
  }
}

static void read_options(SEXP arguments, Model *model) {
  const double *const keep_off = reals_field(arguments, "keep_off", 2);
  for (int bound = 0; bound < 2; bound++) {
    require(keep_off[bound] >= 0 && keep_off[bound] <= 1, "keep_off");
    model->keep_off[bound] = keep_off[bound];
  }
  model->known_dispersion = !Rf_isNull(field(arguments, "dispersion"));
  if (model->known_dispersion) {
    model->dispersion = number_field(arguments, "dispersion", 0, DBL_MAX);
  }
}

static Model read_model(Host *host, SEXP arguments) {
  SEXP list = field(arguments, "network");
  SEXP outcome = field(list, "outcome");
  Model model = {.degree = flag_field(arguments, "degree"),
                 .lambda = number_field(arguments, "lambda", 0, DBL_MAX),
                 .pseudo_pairs =
                     number_field(arguments, "pseudo_count", 0, DBL_MAX),
                 .ridge = number_field(arguments, "ridge", 0, DBL_MAX),
                 .pairs = number_field(outcome, "pairs", 1, DBL_MAX),
                 .low = number_field(outcome, "low", -DBL_MAX, DBL_MAX),
                 .high = number_field(outcome, "high", -DBL_MAX, DBL_MAX),
                 .mutual = number_field(outcome, "mutual", 0, 1)};
  model.mass = Rf_isNull(field(outcome, "mass"))
                   ? model.pairs
                   : number_field(outcome, "mass", DBL_MIN, DBL_MAX);
  read_options(arguments, &model);
  Network *const network = &model.network;
  network->bipartite = flag_field(list, "bipartite");
  network->symmetric = !network->bipartite && !flag_field(list, "directed");
  network->weighted = !Rf_isNull(field(list, "weight"));
  network->complete = flag_field(outcome, "complete") && !network->weighted;
  network->dense = !Rf_isNull(field(list, "y"));

  /* Outcomes far from zero are moved to it, to keep their squares precise. */
  network->centre = clamp(0, model.low, model.high);
  model.low -= network->centre;
  model.high -= network->centre;
  model.sum = model.mass * (number_field(outcome, "mean", -DBL_MAX, DBL_MAX) -
                            network->centre);

  network->nodes[FROM] = read_nodes(host, field(arguments, "from_nodes"));
  network->nodes[TO] = network->bipartite
                           ? read_nodes(host, field(arguments, "to_nodes"))
                           : network->nodes[FROM];
  if (network->dense) {
    read_matrices(list, network);
  } else {
    read_links(host, list, network);
    require(network->absent_is_zero || !network->complete, "network");
  }
  return model;
}

static Queries read_queries(SEXP list, const Tree *tree) {
  const Points points = points_field(list, "x", tree->metric.p);
  return (Queries){points, positions_field(list, "self", points.n, tree->n),
                   positions_field(list, "copies", points.n, INT32_MAX)};
}

SEXP link_predict(Host *host, SEXP arguments) {
  const char *names[] = {"fit", "pair", "total", "n_eff", "empty", ""};
  Model model = read_model(host, arguments);
  const Plan plan = plan_make(host, &model, flag_field(arguments, "errors"));
  const Queries queries[2] = {
      read_queries(field(arguments, "from"), &model.network.nodes[FROM].tree),
      read_queries(field(arguments, "to"), &model.network.nodes[TO].tree)};
  const int64_t rows = queries[FROM].points.n, columns = queries[TO].points.n;
  const int grid = flag_field(arguments, "grid");
  const int same = flag_field(arguments, "same");
  const int64_t count = Rf_xlength(field(arguments, "from_rows"));
  const PairList list = {
      count,
      {positions_field(arguments, "from_rows", count, rows),
       positions_field(arguments, "to_rows", count, columns)}};
  const PairList *const listed = list.query[FROM] != NULL ? &list : NULL;
  require((queries[FROM].self == NULL) == (queries[TO].self == NULL) &&
              (rows == columns || !same) &&
              (listed ? list.query[TO] != NULL : grid),
          "queries");

  if (!model.network.dense &&
      (plan.asymmetry > 0 || queries[FROM].self != NULL)) {
    links_sort(host, &model.network.links);
  }

  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *out[OUTPUTS] = {NULL};
  for (int o = 0; o < plan_outputs(&plan); o++) {
    out[o] =
        listed ? REAL(SET_VECTOR_ELT(result, o, Rf_allocVector(REALSXP, count)))
               : new_matrix(result, o, REALSXP, rows, columns);
  }
  const int64_t empty =
      (listed ? count : rows * columns) == 0 ? 0
      : grid ? predict_grid(host, &model, &plan, queries, same, listed, out)
             : predict_pairs(host, &model, &plan, queries, listed, out);
  SET_VECTOR_ELT(result, OUTPUTS, Rf_ScalarReal((double)empty));
  UNPROTECT(1);
  return result;
}

static Anchors read_anchors(SEXP list, int64_t anchors, int64_t pairs) {
  const int64_t count = Rf_nrows(field(list, "index"));
  const int64_t queries = Rf_ncols(field(list, "index"));
  const Anchors read = {
      count, positions_field(list, "index", count * queries, anchors),
      positions_field(list, "rows", pairs, queries),
      reals_field(list, "weight", count * queries)};
  require(read.index != NULL && read.query != NULL, "anchors");
  return read;
}

SEXP link_interpolate(Host *host, SEXP arguments) {
  const Matrix surface = matrix_field(arguments, "surface");
  const int64_t pairs = Rf_xlength(field(field(arguments, "from"), "rows"));
  const Anchors anchors[2] = {
      read_anchors(field(arguments, "from"), surface.rows, pairs),
      read_anchors(field(arguments, "to"), surface.columns, pairs)};
  require(surface.real != NULL, "surface");
  SEXP fit = PROTECT(Rf_allocVector(REALSXP, pairs));
  interpolate_pairs(host, surface.real, surface.rows, anchors, pairs,
                    REAL(fit));
  UNPROTECT(1);
  return fit;
}

SEXP link_shape(SEXP arguments) {
  const Matrix y = matrix_field(arguments, "y");
  const int loops = flag_field(arguments, "loops");
  const double *const range = reals_field(arguments, "range", 2);
  const double mean = number_field(arguments, "mean", -DBL_MAX, DBL_MAX);
  SEXP result = Rf_allocVector(REALSXP, SHAPE_FIELDS);
  survey_shape(&y, loops, range, mean, REAL(result));
  return result;
}
