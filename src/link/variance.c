#include "variance.h"
#include "loops.h"

/* A window needs three effective nodes, up to rounding, to show their spread.
 */
static const double FEWEST_NODES = 3 - 1e-9;

/* The allowance for the plane's degrees of freedom at most doubles the noise.
 */
static const double LEAST_FREEDOM = 0.5;

/* One column of the Cells. */
typedef struct {
  const double *first;
  int64_t stride;
} Cell;

static double entry(Cell cell, int64_t row) {
  return cell.first[row * cell.stride];
}

static double margin_square(const Plan *plan, Cell cell, End end) {
  return entry(cell, plan->margin[end] + plan->factors[end] - 1);
}

static double effective_nodes(const Plan *plan, Cell cell, End end) {
  const double sum = entry(cell, plan->margin[end]);
  return sum * sum / margin_square(plan, cell, end);
}

/* sum k_ij k_ji / sum k_ij^2, for k_ij = a_i b_j: 0 for windows apart and 1 for
 * equal ones. */
static double mirror_share(const Model *model, const Plan *plan, Cell cell) {
  if (model->network.bipartite) {
    return 0;
  }
  const double both = entry(cell, plan->overlap);
  const double self = entry(cell, plan->overlap + plan->factors[FROM] - 1);
  const double all =
      margin_square(plan, cell, FROM) * margin_square(plan, cell, TO) - self;
  return all > 0 ? clamp((both * both - self) / all, 0, 1) : 0;
}

/* The local dispersion about the first `p` of some coefficients. */
static double residual_variance(const Plan *plan, Cell cell, int first, int p) {
  double sum = entry(cell, plan->square);
  for (int r = 0; r < p; r++) {
    double row = -2 * entry(cell, plan->response + r);
    for (int c = 0; c < p; c++) {
      row += entry(cell, packed(r, c)) * entry(cell, first + c);
    }
    sum += row * entry(cell, first + r);
  }
  return greater(sum, 0) / entry(cell, plan->count);
}

/* The variance of a pair together with its covariance with the mirror. */
static double with_mirror(const Model *model, const Plan *plan, Cell cell,
                          double variance, double share) {
  const double count = entry(cell, plan->count);
  const double apart = plan->asymmetry > 0 && count > 0
                           ? greater(entry(cell, plan->asymmetry), 0) / count
                           : 0;
  return variance + share * greater(model->mutual * variance - apart, 0);
}

static NodePart node_part(const Model *model, const Plan *plan, Cell cell,
                          const View *const view[2], End end) {
  const Network *const network = &model->network;
  const View *const other = view[!end];
  NodePart part = {.tree = &network->nodes[end].tree,
                   .window = &view[end]->window,
                   .query = view[end]->query,
                   .value = other->sum[VALUE],
                   .weight = other->sum[WEIGHT],
                   .count = other->sum[COUNT],
                   .level = entry(cell, plan->fit),
                   .influence = 1 / (entry(cell, 0) + entry(cell, plan->prior)),
                   .stride = cell.stride};
  if (has_full_base(network)) {
    part.base = entry(cell, plan->margin[!end]);
    part.overlap = network->bipartite ? NULL : other->window.weight;
  }
  if (model->degree == 1) {
    const int first[2] = {1, 1 + plan->slopes[FROM]};
    part.slopes = plan->slopes[end];
    part.slope = cell.first + (plan->coefficient + first[end]) * cell.stride;
    part.tilt = cell.first + (plan->influence + first[end]) * cell.stride;
    part.slope_share = part.slopes * part.influence;
    part.level = entry(cell, plan->coefficient);
    part.influence = entry(cell, plan->influence);
    for (int r = first[!end]; r < first[!end] + plan->slopes[!end]; r++) {
      const double centre = entry(cell, packed(r, 0)) / entry(cell, 0);
      part.level += entry(cell, plan->coefficient + r) * centre;
      part.influence += entry(cell, plan->influence + r) * centre;
    }
  }
  return part;
}

static int is_thin(const Plan *plan, Cell cell) {
  const double weight = entry(cell, 0);
  return !(effective_nodes(plan, cell, FROM) >= FEWEST_NODES &&
           effective_nodes(plan, cell, TO) >= FEWEST_NODES &&
           weight >= entry(cell, plan->prior) && weight > 0);
}

/* s0^2 and s1^2. */
typedef struct {
  double about_fit, about_plane;
} Dispersion;

static Dispersion local_dispersion(const Model *model, const Plan *plan,
                                   Cell cell, double pairs) {
  if (model->known_dispersion) {
    return (Dispersion){model->dispersion, model->dispersion};
  }
  const double about_plane =
      residual_variance(plan, cell, plan->coefficient, plan->p);
  /* `pairs` is in units of weight, but degrees of freedom are a count. */
  const double mean_weight = entry(cell, 0) / entry(cell, plan->count);
  const double freedom = 1 - plan->p * mean_weight / pairs;
  return (Dispersion){model->degree == 1
                          ? about_plane
                          : residual_variance(plan, cell, plan->fit, 1),
                      about_plane / greater(freedom, LEAST_FREEDOM)};
}

void cell_variance(const Model *model, const Plan *plan, const Cells *cells,
                   int64_t at, const View *const view[2], double *out) {
  const Cell cell = {cells->row + at, cells->count};
  const int symmetric = model->network.symmetric, thin = is_thin(plan, cell);
  const double weight = entry(cell, 0), prior = entry(cell, plan->prior);
  const double scale = 1 / ((weight + prior) * (weight + prior));
  const double share = mirror_share(model, plan, cell);
  const double squares = greater(entry(cell, plan->weight_square), 0) * scale;
  const double from_prior = prior / model->mass * (2 * weight + prior) * scale;
  const double pairs =
      1 / (squares * (1 + symmetric * share) + (1 + symmetric) * from_prior);
  out[EFFECTIVE_PAIRS] = weight + prior > 0 ? pairs : 0;
  out[PAIR_VARIANCE] = out[TOTAL_VARIANCE] = NOT_AVAILABLE;
  if (thin && !(model->known_dispersion && weight + prior > 0)) {
    return;
  }
  if (cell_empty(plan, cells, at)) {
    out[PAIR_VARIANCE] = out[TOTAL_VARIANCE] = 0;
    return;
  }

  const NodePart parts[2] = {node_part(model, plan, cell, view, FROM),
                             node_part(model, plan, cell, view, TO)};
  const NodeSums sums =
      link_loops()->node_sums(parts, !model->network.bipartite);
  const Dispersion dispersion = local_dispersion(model, plan, cell, pairs);
  /* The factor by which the slopes raise sum c_p^2 / w_p; 1 at degree 0. */
  const double tilt =
      sums.tilted[FROM] / sums.plain[FROM] + sums.tilted[TO] / sums.plain[TO];
  const double inflation = greater(tilt / scale - 1, 1);
  const double pair =
      inflation * squares *
      with_mirror(model, plan, cell, dispersion.about_plane, share);
  const double twice_counted =
      squares * with_mirror(model, plan, cell, dispersion.about_fit, share);
  out[EFFECTIVE_PAIRS] = pairs / inflation;
  out[PAIR_VARIANCE] = pair;
  out[TOTAL_VARIANCE] =
      thin ? pair : greater(sums.cluster - twice_counted, pair);
}
