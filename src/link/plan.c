#include "model.h"

static void list_factors(Host *host, Plan *plan, End end) {
  const int d = plan->slopes[end];
  plan->factors[end] = packed(d, d) + 1 + plan->errors;
  plan->factor[end] = ALLOCATE(host, plan->factors[end], Factor);
  for (int k = 0; k <= d; k++) {
    for (int l = 0; l <= k; l++) {
      plan->factor[end][packed(k, l)] = (Factor){k, l, 0};
    }
  }
  if (plan->errors) {
    plan->factor[end][plan->factors[end] - 1].squared = 1;
  }
}

/* Adds the term of phi_r phi_c, for r >= c, and returns its row. */
static int add_term(Plan *plan, Source source, int r, int c, int squared) {
  const int d = plan->slopes[FROM];
  const Factor from = {r <= d ? r : c <= d ? c : 0, r <= d ? c : 0, squared};
  const Factor to = {r > d ? r - d : 0, c > d ? c - d : 0, squared};
  plan->term[plan->terms] = (Term){source, r, c, {from, to}};
  plan->sources |= 1U << source;
  return plan->terms++;
}

/* Links without values are ones among zeros, so VALUE can serve as SQUARE. */
static int is_own_square(const Network *network) {
  return !network->dense && network->links.value == NULL &&
         network->centre == 0;
}

static void list_terms(Host *host, const Model *model, Plan *plan) {
  const Network *const network = &model->network;
  plan->term =
      ALLOCATE(host, packed(plan->p, plan->p) + plan->factors[FROM] + 4, Term);
  for (int r = 0; r < plan->p; r++) {
    for (int c = 0; c <= r; c++) {
      add_term(plan, WEIGHT, r, c, 0);
    }
  }
  plan->response = plan->square = plan->terms;
  for (int r = 0; r < plan->p; r++) {
    add_term(plan, VALUE, r, 0, 0);
  }
  if (plan->errors) {
    plan->weight_square = add_term(plan, WEIGHT, 0, 0, 1);
    if (!model->known_dispersion && !is_own_square(network)) {
      plan->square = add_term(plan, SQUARE, 0, 0, 0);
    }
    if (!network->symmetric && !network->bipartite) {
      plan->asymmetry = add_term(plan, ASYMMETRY, 0, 0, 0);
    }
    if (network->weighted && (needs_plane(model, 1) || plan->asymmetry > 0)) {
      plan->count = add_term(plan, COUNT, 0, 0, 0);
    }
  }
  plan->overlap = plan->terms;
  if (!network->bipartite && (plan->errors || has_full_base(network))) {
    for (int f = 0; f < plan->factors[FROM]; f++) {
      const Factor factor = plan->factor[FROM][f];
      add_term(plan, SAME_NODE, factor.k, factor.l, factor.squared);
    }
  }
}

static int add_rows(Plan *plan, int count) {
  plan->rows += count;
  return plan->rows - count;
}

Plan plan_make(Host *host, const Model *model, int errors) {
  Plan plan = {.errors = errors, .p = 1};
  for (End end = FROM; end <= TO; end++) {
    if (needs_plane(model, errors)) {
      plan.slopes[end] = model->network.nodes[end].tree.metric.d;
    }
    plan.p += plan.slopes[end];
    list_factors(host, &plan, end);
  }
  if (errors) {
    const Network *const network = &model->network;
    plan.node_sums =
        1 + !network->complete + (network->weighted && model->degree == 1);
  }
  list_terms(host, model, &plan);
  plan.rows = plan.overlap + plan.factors[FROM];
  plan.margin[FROM] = add_rows(&plan, plan.factors[FROM]);
  plan.margin[TO] = add_rows(&plan, plan.factors[TO]);
  plan.offset = add_rows(&plan, plan.slopes[FROM]);
  plan.gross = add_rows(&plan, 1);
  plan.left_out = add_rows(&plan, SAME_NODE + 1);
  plan.prior = add_rows(&plan, 1);
  plan.mean = add_rows(&plan, 1);
  plan.fit = add_rows(&plan, 1);
  plan.coefficient = add_rows(&plan, plan.p);
  plan.influence = add_rows(&plan, plan.p);
  plan.factorised = add_rows(&plan, packed(plan.p, 0) + 1);
  return plan;
}
