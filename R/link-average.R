# Average effects of a link fit's terms, on the scale of the outcome.
#
# Every effect is the mean, over some pairs, of the change in the outcome's mean
# when one term moves. Errors come from the delta method.

slope_rules <- list(
  # A curve is bent by the ranks of its values, so it is rough between close
  # ones. Its slope is that of a chord, which reaches this share of the ranks to
  # either side, and at least this many values.
  reach = 0.02,
  values = 8,
  # The term moves along that slope by this share of its range.
  step = 1e-5,
  # A bend that is freed keeps this prior variance, in case nothing identifies
  # it.
  bend_variance = 0.1
)

# nolint start: object_name_linter.

#' @rdname average_effects
#' @export
average_effects.link_smooth <- function(
  fit,
  terms = NULL,
  newdata = NULL,
  ...,
  level = 0.95
) {
  check_dots(...)
  fit <- check_fit(fit)
  level <- check_level(level)
  check_varies(fit, "attribute to the terms")
  model <- effects_model(fit)
  parts <- chosen_parts(model, terms)
  over <- if (is.null(newdata)) {
    over_observed(model)
  } else {
    over_new(model, fit, newdata)
  }
  found <- lapply(parts, function(part) {
    lapply(part_moves(model, part), average_move, part, model, over)
  })
  found <- unlist(found, recursive = FALSE)
  columns <- function(name) do.call(cbind, lapply(found, `[[`, name))
  lost <- is.na(contrast_estimates(model, columns("direct"))$estimate)
  variance <- block_field(found, "noise") +
    sandwich_variances(model$fitted, model$pairs, columns("gradient"))
  scaled <- function(x) replace(fit$family$scale * x, lost, NA)
  effects_table(
    block_field(found, "term"),
    block_field(found, "contrast"),
    scaled(block_field(found, "estimate")),
    scaled(sqrt(replace(variance, !model$testable, NA))),
    level,
    model$freedom
  )
}

# nolint end

# A term's own label picks it at both ends.
chosen_parts <- function(model, terms) {
  if (length(model$parts) == 0) {
    abort("The fit has no term with an effect to average.")
  }
  if (is.null(terms)) {
    return(model$parts)
  }
  own <- block_field(model$parts, "label")
  whole <- block_field(model$variables, "label")[block_field(
    model$parts,
    "variable"
  )]
  if (!is.character(terms) || length(terms) == 0) {
    abort("`terms` must be labels of terms, not ", describe(terms), ".")
  }
  terms <- vapply(terms, check_choice, "", "terms", union(whole, own))
  at <- lapply(terms, function(term) which(own == term | whole == term))
  model$parts[unique(unlist(at))]
}

# The pairs to average over: their `rows`, `variables`, `weight` and linear
# predictor `eta`, and the mean() and its slope() at a predictor. spread() turns
# a slope in each pair's predictor into the `gradient` in the coefficients, and
# the `noise` that the node effects add.
over_observed <- function(model) {
  pairs <- model$pairs
  fitted <- model$fitted
  curvature <- fitted$curvature
  count <- pair_counts(pairs)
  eta <- model_predictor(
    pairs,
    fitted$model,
    fitted$state$coefficients,
    pairs$offset,
    fitted$state$effects
  )
  spread <- function(slope) {
    by_node <- effect_sums(pairs, slope)
    slopes <- list(
      coefficients = model_totals(pairs, fitted$model, slope),
      effects = by_node
    )
    posterior <- curvature$nodes$posterior
    # Each pair is counted at both its nodes, so their common level is twice.
    twice <- mean(posterior$own * curvature$information) *
      sum(by_node)^2 /
      (2 * sum(curvature$information))
    noise <- sum(by_node * times_coupled(posterior, by_node, pairs$layout))
    list(
      gradient = profiled_slope(fitted$model, curvature, slopes, pairs$layout),
      noise = max(noise - twice, 0)
    )
  }
  list(
    rows = pairs,
    variables = model$variables,
    weight = count / sum(count),
    eta = eta,
    mean = pairs$family$inverse,
    slope = function(eta) pairs$family$variance(pairs$family$inverse(eta)),
    spread = spread
  )
}

# The same for all pairs of the nodes in `newdata`, with effects averaged over.
over_new <- function(model, fit, newdata) {
  pairs <- model$pairs
  family <- pairs$family
  fitted <- model$fitted
  trend <- with_new_nodes(
    fitted$stage,
    pairs,
    model_predictor(
      pairs,
      fitted$model,
      fitted$state$coefficients,
      pairs$offset
    ),
    fitted$state$spread
  )
  ends <- link_ends(fit, newdata, NULL, FALSE)
  listed <- pairs_among(fit, ends)
  rows <- pair_rows(listed$ends, listed$rows)
  variables <- trend_variables(fit, listed$ends, listed$rows)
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

# Returns list(ends, rows): the pairs of different nodes that have every value.
# Those of training nodes have theirs for pair().
pairs_among <- function(fit, ends) {
  panel <- fit$network[["panel"]]
  size <- vapply(ends, function(end) nrow(end$x), 0L)
  rows <- if (is.null(panel)) {
    check_size(prod(as.double(size)), "The pairs of `newdata`", "Use a sample.")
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

# The moves of a part. Each has a `contrast`, and sides(), which for the term's
# `own` values gives the two states to compare. In a state the predictor has
# changed by `factor` times the curve's rise `from` some values `to` others. The
# difference between the states is divided by `span`.
part_moves <- function(model, part) {
  own <- part_values(model, part)$value
  names <- part_levels(model, part)
  if (is.null(names)) {
    return(list(slope_move(typical_values(own))))
  }
  values <- shown_values(own, model$variables[[part$variable]])
  # A term that does not vary still gets a row, with no estimate.
  lapply(seq.int(min(length(values), 2), length(values)), function(k) {
    sides <- function(own) {
      lapply(values[c(1, k)], function(value) {
        list(from = own, to = rep(value, length(own)), factor = 1)
      })
    }
    list(contrast = paste(names[k], "-", names[1]), sides = sides, span = 1)
  })
}

slope_move <- function(typical) {
  runs <- rle(typical)
  ranks <- cumsum(runs$lengths) - runs$lengths / 2
  reach <- max(slope_rules$reach * length(typical), slope_rules$values)
  step <- slope_rules$step * diff(range(typical))
  sides <- function(own) {
    rank <- stats::approx(runs$values, ranks, own, rule = 2)$y
    chord <- lapply(c(from = -reach, to = reach), function(reach) {
      stats::approx(ranks, runs$values, rank + reach, rule = 2)$y
    })
    lapply(c(-step, step), function(step) {
      c(chord, list(factor = step / (chord$to - chord$from)))
    })
  }
  list(contrast = "slope", sides = sides, span = 2 * step)
}

# One row of the table, with the gradients that its error needs. That which is
# `direct` holds the rest of the predictor as it is.
average_move <- function(move, part, model, over) {
  coefficients <- model$fitted$stage$coefficients
  blocks <- c(part$blocks, added_blocks(model, part))
  columns <- unlist(model$fitted$model$columns[blocks])
  rows <- list(count = length(over$eta))
  rise <- function(pass, side, partners, x) {
    pass(rows, moved_blocks(model, part, side$to, partners), x) -
      pass(rows, moved_blocks(model, part, side$from, partners), x)
  }
  values <- values_at_pairs(part, over, model$pairs$apart)
  estimate <- slopes <- 0
  direct <- 0 * coefficients
  for (at in values) {
    sides <- move$sides(at$own)
    for (k in 1:2) {
      side <- sides[[k]]
      eta <- over$eta +
        side$factor *
          rise(design_times, side, at$partners, coefficients[columns])
      weight <- c(-1, 1)[k] * over$weight / move$span / length(values)
      slope <- weight * over$slope(eta)
      estimate <- estimate + sum(weight * over$mean(eta))
      slopes <- slopes + slope
      direct[columns] <- direct[columns] +
        rise(design_totals, side, at$partners, slope * side$factor)
    }
  }
  spread <- over$spread(slopes)
  gradient <- direct + spread$gradient
  freed <- free_first_bends(model, part, gradient)
  list(
    term = part$label,
    contrast = move$contrast,
    estimate = estimate + freed[1],
    direct = direct,
    gradient = gradient,
    noise = spread$noise + freed[2]
  )
}

# A covariate moves with it any gap or match that the trend has added, since
# that has no row of its own.
moved_blocks <- function(model, part, own, partners) {
  added <- replace(part, "blocks", list(added_blocks(model, part)))
  same <- tried_source(model$variables[[part$variable]]) == "same"
  c(
    part_blocks(model, part, own),
    part_blocks(
      model,
      added,
      if (same) own == partners else abs(own - partners)
    )
  )
}

# Under a log link an average leans on one end of a curve, so a bend that is too
# slight to be seen, and is shrunk away, would still bias it. Returns what the
# estimate and its variance gain if the first bend is freed, at both ends, since
# the data can tie one to the other.
free_first_bends <- function(model, part, gradient) {
  fitted <- model$fitted
  parts <- Filter(function(x) x$variable == part$variable, model$parts)
  blocks <- block_field(parts, "blocks")
  curves <- blocks[block_field(fitted$stage$blocks[blocks], "kind") != "fixed"]
  # A curve's first column is its rank, and its bends follow.
  at <- vapply(fitted$model$columns[curves], `[`, 0, 2)
  lifted <- fitted$state$precision[at] - 1 / slope_rules$bend_variance
  at <- at[lifted > 0]
  if (length(at) == 0) {
    return(c(0, 0))
  }
  covariance <- fitted$curvature$covariance[at, , drop = FALSE]
  pull <- covariance %*% gradient
  gain <- solve_steadily(
    with_ridge(-covariance[, at, drop = FALSE], 1 / lifted[lifted > 0]),
    pull
  )
  c(sum(gain * fitted$state$coefficients[at]), sum(gain * pull))
}

# A list of a part's `own` values at the pairs, and those of their `partners`.
# Unless the ends are `apart`, a covariate is at both, which take turns.
values_at_pairs <- function(part, over, apart) {
  variable <- over$variables[[part$variable]]
  if (!part$of_nodes) {
    return(list(list(own = pair_values(variable, over$rows))))
  }
  ends <- if (apart) part$end else 1:2
  values <- Map(`[`, variable$values, pair_visits(over$rows))
  lapply(ends, function(end) {
    list(own = values[[end]], partners = values[[3 - end]])
  })
}
