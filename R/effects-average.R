# Average effects of a link fit's terms, on the scale of the outcome.
#
# Every effect is the mean, over some pairs, of the change in the outcome's mean
# when one term moves. Errors come from the delta method.

# nolint start: object_name_linter.

#' @rdname average_effects
#' @export
average_effects.link_smooth <- function(
  fit,
  terms = NULL,
  newdata = NULL,
  level = 0.95,
  ...
) {
  check_dots(...)
  watch_progress("average_effects")
  fit <- check_fit(fit)
  level <- check_level(level)
  check_varies(fit, "attribute to the terms")
  listed <- if (!is.null(newdata)) {
    pairs_among(fit, link_ends(fit, newdata, NULL, FALSE))
  }
  model <- effects_model(fit)
  parts <- chosen_parts(model, terms)
  over <- if (is.null(newdata)) {
    over_observed(model)
  } else {
    over_new(model, fit, listed)
  }
  found <- lapply(parts, function(part) {
    note_progress(part$label)
    lapply(part_moves(model, part), average_move, part, model, over)
  })
  counts <- lengths(found)
  found <- unlist(found, recursive = FALSE)
  columns <- function(name) do.call(cbind, lapply(found, `[[`, name))
  lost <- is_unidentified(model, columns("direct")) |
    colSums(columns("direct")^2) == 0
  variance <- block_field(found, "noise") +
    effect_variances(model, columns("direct"), columns("level"))
  scaled <- function(x) replace(fit$family$scale * x, lost, NA)
  table <- effects_table(
    block_field(found, "term"),
    block_field(found, "contrast"),
    scaled(block_field(found, "estimate")),
    scaled(sqrt(replace(variance, !model$testable, NA))),
    level,
    model$freedom
  )
  tests <- vapply(parts, part_test, c(0, 0), model = model)
  cbind(table, term.p.value = rep(tests[2, ], counts))
}

# nolint end

# The parts that `terms` names: "x" picks both "from(x)" and "to(x)".
chosen_parts <- function(model, terms) {
  if (length(model$parts) == 0) {
    abort("The fit has no term with an effect to average.")
  }
  if (is.null(terms)) {
    return(model$parts)
  }
  own <- block_field(model$parts, "label")
  labels <- block_field(model$variables, "label")
  whole <- labels[block_field(model$parts, "variable")]
  terms <- check_choices(terms, "terms", union(whole, own))
  at <- lapply(terms, function(term) which(own == term | whole == term))
  model$parts[unique(unlist(at))]
}

# The pairs to average over, as a list of
#   rows, variables, weight
#   eta              their linear predictors
#   mean(), slope()  the mean outcome at a predictor, and its derivative
#   spread()         from an estimate's derivative in each pair's predictor, its
#                    `gradient` in the coefficients, and the variance (`noise`)
#                    that it gains because the node effects are estimated
over_observed <- function(model) {
  pairs <- model$pairs
  fitted <- model$fitted
  count <- pair_counts(pairs)
  spread <- function(slope) {
    by_node <- effect_sums(pairs, slope)
    moved <- times_levels(fitted, "posterior", by_node, pairs)
    # Each pair is counted at both its nodes, so the doubt about the level that
    # all nodes share is counted twice. One count is taken out again.
    twice <- mean(level_field(fitted, "posterior") * fitted$information) *
      sum(by_node)^2 /
      (2 * sum(fitted$information))
    list(
      gradient = net_gradient(fitted, pairs, slope),
      noise = max(sum(by_node * moved) - twice, 0)
    )
  }
  list(
    rows = pairs,
    variables = model$variables,
    weight = count / sum(count),
    eta = model$eta,
    mean = pairs$family$inverse,
    slope = function(eta) pairs$family$variance(pairs$family$inverse(eta)),
    spread = spread
  )
}

# The same for the pairs `listed` by pairs_among(), with effects averaged over.
over_new <- function(model, fit, listed) {
  pairs <- model$pairs
  family <- pairs$family
  trend <- kept_trend(model$fitted, pairs)
  rows <- pair_rows(listed$ends, listed$rows)
  variables <- effect_variables(fit, listed$ends, listed$rows)
  design <- bound_model(trend, variables, rows)
  eta <- trend_predictor(trend, variables, rows, family, design)
  list(
    rows = rows,
    variables = variables,
    weight = rep(1 / length(eta), length(eta)),
    eta = eta,
    mean = function(eta) family$inverse(for_new_nodes(trend, eta)),
    slope = function(eta) new_node_slope(trend, eta, family),
    spread = function(slope) {
      list(gradient = model_totals(rows, design, slope), noise = 0)
    }
  )
}

# Returns list(ends, rows): the pairs of different nodes that have a value for
# every term. Only pairs of training nodes have one for a pair() term.
pairs_among <- function(fit, ends) {
  panel <- fit$network[["panel"]]
  size <- vapply(ends, function(end) nrow(end$x), 0L)
  check_size(
    numbers_per_pair * prod(size) / max(length(panel$times), 1),
    "The pairs of `newdata`",
    "Use a sample."
  )
  rows <- if (is.null(panel)) {
    grid_rows(seq_len(prod(size)), size)
  } else {
    panel_grid(ends, panel)$rows()
  }
  complete <- Map(complete_nodes, list(fit), ends, 1:2)
  usable <- complete[[1]][rows[[1]]] & complete[[2]][rows[[2]]]
  usable <- usable & (fit$network$bipartite | rows[[1]] != rows[[2]])
  rows <- take_links(rows, which(usable))
  ends <- Map(
    as_training_nodes,
    with_known_nodes(fit, ends),
    rep_len(fit$sides, 2)
  )
  for (term in Filter(function(term) term$type == "pair", fit$terms)) {
    values <- pair_term_at(term, fit$network, ends, rows, NULL)
    rows <- take_links(rows, !is.na(values))
  }
  if (length(rows[[1]]) == 0) {
    abort("`newdata` has no pair of nodes with a value for every term.")
  }
  list(ends = Map(with_stand_ins, ends, rows), rows = rows)
}

# A node in none of the `rows` has no weight, but its missing values would still
# spoil a sum over nodes. It borrows those of a node that is used.
with_stand_ins <- function(end, rows) {
  at <- seq_len(nrow(end$x))
  at[tabulate(rows, length(at)) == 0] <- rows[1]
  end$x <- end$x[at, , drop = FALSE]
  end$values <- lapply(end$values, `[`, at)
  end
}

# An end whose nodes are all known gets their numbers.
as_training_nodes <- function(end, side) {
  if (is.null(end$node) && !anyNA(end$known)) {
    end$node <- end$known
    end$visit <- visit_number(end$node, end[["time"]], length(side$kept))
  }
  end
}
