# The trend: a penalised generalised linear model with an effect for each node.
#
#   link(mu_ij) = offset + effects of each end + terms of the pair + u_i + v_j
#
# The formula's terms are fitted first. Interactions among the smoothed
# covariates are then tried, some of which read that `additive` stage, and all
# is fitted again with those that the data support.
#
# `pairs` are those of observed_pairs(), and `variables` are described in
# trend-blocks.R. All is on the family's standard scale.

# Returns the `trend` that a fit keeps, its `mean` at the pairs, the
# `dispersion` of the tame outcomes, and, if each node has a `fold`, that mean
# with the two nodes `held_out`. `fit` is what fit_stages() gives, if that is at
# hand.
fit_trend <- function(pairs, variables, fold = NULL, fit = NULL) {
  pairs <- trend_pairs(pairs, variables)
  if (is.null(fit)) {
    fit <- fit_stages(pairs, variables)
  }
  trend <- fit$stage
  trend$additive <- fit$additive
  trend[c("effects", "spread", "dispersion", "reciprocity")] <- fit$state[c(
    "effects",
    "spread",
    "dispersion",
    "reciprocity"
  )]
  trend$importance <- variable_importance(
    fit$blocks[is_active(fit$blocks)],
    length(variables)
  )
  trend <- c(trend, freedom_shares(fit, pairs))
  eta <- model_predictor(pairs, fit$model, fit$state$coefficients, pairs$offset)
  trend <- with_wild_noise(trend, pairs)
  trend$doubt <- left_out_variance(fit$blocks)
  trend <- with_hub_spread(trend, fit$stretch, pairs$layout)
  fit$score <- fit$blocks <- NULL
  trend$limits <- fit$limits
  trend <- with_new_nodes(trend, pairs, eta, trend$spread)
  mean_at <- function(eta) pairs$family$inverse(for_new_nodes(trend, eta))
  list(
    trend = trend,
    mean = mean_at(eta),
    dispersion = fit$state$dispersion,
    held_out = if (!is.null(fold)) {
      mean_at(eta + held_out_change(fit, pairs, fit$clustered, fold))
    }
  )
}

# Tests assume one variance for all the nodes, so pairs that are being `tested`
# have no hubs.
fit_stages <- function(pairs, variables) {
  limits <- lapply(variables, value_limits, pairs)
  variables <- within_limits(variables, limits)
  fit <- fit_additive(pairs, variables)
  if (is.null(pairs$tested)) {
    fit <- allow_for_hubs(fit, pairs)
    pairs$layout$stretch <- fit$stretch
  }
  smoothed <- "smooth" %in% block_field(variables, "form")
  if (smoothed && pair_room(pairs) >= interactions$bend_width) {
    fit <- with_interactions(fit, pairs, variables)
  }
  open <- beside_gaps(fit$blocks)
  fit <- grow_trend(fit, pairs, FALSE, trend_control$rough, open)
  c(finish_stage(fit, pairs), list(limits = limits))
}

trend_pairs <- function(pairs, variables) {
  pairs$y <- tame_outcomes(pairs)
  pairs$layout <- effect_layout(pairs)
  pairs$offset <- trend_offset(variables, pairs, pairs$family)
  # The share of the outcomes' variance that is left for the trend to fit.
  additive <- pairs$family$name == "gaussian" && !is.null(pairs$offset)
  left <- if (additive) stats::var(pairs$y - pairs$offset) else 1
  pairs$unexplained <- clamp(max(left, 0, na.rm = TRUE), .Machine$double.eps, 1)
  pairs
}

# Blocks of the nodes go first, or those of the pairs would enter in their
# place.
fit_additive <- function(pairs, variables) {
  blocks <- bind_blocks(additive_blocks(variables, pairs), variables, pairs)
  rough <- trend_control$rough
  fit <- settle(start_fit(pairs, blocks), pairs, rough, FALSE)
  fit <- grow_trend(fit, pairs, FALSE, Inf)
  joint <- joint_blocks(
    leading_features(variables, fit, pairs),
    pairs,
    function(end) joined_features(variables, fit, pairs, end)
  )
  fit$blocks <- c(fit$blocks, bind_blocks(joint, variables, pairs))
  fit <- grow_trend(fit, pairs, FALSE, rough)
  grow_trend(fit, pairs, TRUE, rough)
}

# Which blocks are curves in a covariate whose gap the data support? A gap moves
# each node's mean as well, and the curve that makes up for that shows only once
# the gap is in. Left to the node effects, it would be lost to new nodes.
beside_gaps <- function(blocks) {
  kind <- block_field(blocks, "kind")
  owner <- vapply(blocks, block_owner, 0)
  supported <- vapply(blocks, function(x) sum(x$freedom), 0) > supported_freedom
  gap <- is_active(blocks) & supported & kind %in% c("gap", "gap curve")
  kind == "curve" & owner %in% owner[gap]
}

# Converges, and adds the `stage` as a fit keeps it.
finish_stage <- function(fit, pairs) {
  fit <- finish(settle(fit, pairs, trend_control$settled, TRUE), pairs)
  fit$clustered <- if (length(fit$model$within) > 0) {
    clustered_scores(fit, pairs)
  }
  fit$stage <- list(
    blocks = unbind_blocks(fit$blocks[is_active(fit$blocks)]),
    coefficients = fit$state$coefficients,
    covariance = trend_covariances(fit, pairs, fit$clustered)
  )
  fit
}

with_interactions <- function(fit, pairs, variables) {
  active <- fit$blocks[is_active(fit$blocks)]
  additive <- list(
    blocks = unbind_blocks(active),
    coefficients = fit$state$coefficients
  )
  parts <- additive_parts(pairs, fit$model, additive)
  weight <- fit$score$variance
  additive$centre <- sum(weight * parts$pairs) / sum(weight)
  additive$spread <- sqrt(
    sum(weight * (parts$pairs - additive$centre)^2) / sum(weight)
  )
  parts$pairs <- standard_tilt(parts$pairs, additive)
  parts$error <- sqrt(fit$state$dispersion / sum(weight))
  crossed <- crossed_covariates(variables, fit, pairs)
  more <- interaction_blocks(
    leading_features(variables, fit, pairs, crossed),
    parts,
    pairs
  )
  fit$blocks <- c(fit$blocks, bind_blocks(more, variables, pairs, parts))
  fit <- grow_trend(fit, pairs, TRUE, trend_control$rough)
  kinds <- block_field(fit$blocks[is_active(fit$blocks)], "kind")
  fit$additive <- if (any(kinds %in% c("bend", "tilt"))) additive
  fit
}

# A tilt multiplies the terms of the pair as z-scores, if they vary.
standard_tilt <- function(x, additive) {
  if (additive$spread > negligible_size) (x - additive$centre) / additive$spread
}

model_predictor <- function(
  rows,
  model,
  coefficients,
  offset = NULL,
  effects = 0
) {
  design_times(
    rows,
    model$pairs,
    coefficients[model$within],
    effects = node_parts(model, coefficients) + effects,
    offset = offset
  )
}

# The transpose: the sum of each column over the pairs, with a `weight` for
# each.
model_totals <- function(rows, model, weight) {
  totals <- node_totals(model, effect_sums(rows, weight), effect_layout(rows))
  replace(totals, model$within, design_totals(rows, model$pairs, weight))
}

# What the interactions read of the additive stage.
additive_parts <- function(rows, model, additive) {
  coefficients <- additive$coefficients
  within <- design_times(rows, model$pairs, coefficients[model$within])
  effects <- node_parts(model, coefficients)
  all <- design_times(rows, list(), NULL, effects = effects, offset = within)
  timed <- vapply(model$pairs, function(block) isTRUE(block$timed), NA)
  if (any(timed)) {
    columns <- model$within[unlist(block_columns(model$pairs)[!timed])]
    within <- design_times(rows, model$pairs[!timed], coefficients[columns])
  }
  list(all = all, pairs = within)
}

# The sum of the offsets at some pairs, or NULL if there are none.
trend_offset <- function(variables, rows, family) {
  offsets <- Filter(function(x) x$form == "offset", variables)
  parts <- lapply(offsets, function(variable) {
    if (variable$source != "node") {
      return(pair_values(variable, rows))
    }
    at_end <- function(end) variable$values[[end]][pair_visits(rows)[[end]]]
    Reduce(`+`, lapply(variable$ends, at_end))
  })
  if (length(parts) > 0) Reduce(`+`, parts) / link_unit(family)
}

# The value of a variable of the pair at each of some pairs.
pair_values <- function(variable, rows) {
  block <- list(
    source = match(variable$source, block_sources),
    values = variable$values[[1]],
    partners = variable$values[[length(variable$values)]]
  )
  design_times(rows, list(block), 1)
}

# A new node has an effect too, which is not known, so its mean is the average
# over all effects. Under a logit link that flattens the curve. This is the
# change in the logit, as a block; under the others it is a mere shift.
marginal_curve <- function(spread, family) {
  if (family$name != "binomial") {
    return(NULL)
  }
  variance <- sum(rep_len(spread[seq_len(min(length(spread), 2))], 2))
  draws <- seq(-marginal$reach, marginal$reach, length.out = marginal$draws)
  chance <- stats::dnorm(draws) / sum(stats::dnorm(draws))
  lower <- seq(-marginal$logit - variance, 0, length.out = marginal$knots)
  mean <- stats::plogis(outer(lower, draws * sqrt(variance), "+")) %*% chance
  change <- drop(stats::qlogis(mean)) - lower
  mirrored <- function(x) c(x, -rev(x)[-1])
  list(source = 1, knots = mirrored(lower), table = rbind(mirrored(change)))
}

# The effects are averaged at this many `draws` within `reach` standard
# deviations, for this many `knots` out to a `logit` beyond which the change is
# level.
marginal <- list(draws = 65, reach = 8, knots = 64, logit = 8)

# Gives a trend what for_new_nodes() needs, from its linear predictor `eta` at
# the observed pairs and the `spread` of the node effects.
with_new_nodes <- function(trend, pairs, eta, spread) {
  trend$marginal <- marginal_curve(spread, pairs$family)
  trend$shift <- matching_shift(pairs, for_new_nodes(trend, eta, 0))
  trend
}

# The slope of a new pair's mean in its linear predictor.
new_node_slope <- function(trend, eta, family) {
  family$variance(family$inverse(for_new_nodes(trend, eta))) *
    (for_new_nodes(trend, eta + 0.5) - for_new_nodes(trend, eta - 0.5))
}

# From the linear predictor with no node effects to that of a new pair's mean.
for_new_nodes <- function(trend, eta, shift = trend$shift) {
  if (is.null(trend$marginal)) {
    return(eta + shift)
  }
  curve <- list(c(trend$marginal, list(values = eta)))
  design_times(list(count = length(eta)), curve, 1, offset = eta) + shift
}

# A trend as a model of some `rows` whose ends are apart.
bound_model <- function(trend, variables, rows) {
  variables <- within_limits(variables, trend$limits)
  bound <- function(stage, ...) {
    blocks <- lapply(stage$blocks, allow_new_levels, variables)
    blocks <- bind_blocks(blocks, variables, rows, ...)
    arrange_blocks(blocks, list(size = rows$size))
  }
  additive <- trend$additive
  if (is.null(additive)) {
    return(bound(trend))
  }
  parts <- additive_parts(rows, bound(additive), additive)
  parts$pairs <- standard_tilt(parts$pairs, additive)
  bound(trend, parts)
}

# The linear predictor with no node effects, at `rows` whose ends are apart.
trend_predictor <- function(
  trend,
  variables,
  rows,
  family,
  model = bound_model(trend, variables, rows)
) {
  model_predictor(
    rows,
    model,
    trend$coefficients,
    trend_offset(variables, rows, family)
  )
}

# The mean at some pairs of new nodes as `fit`, and for `errors` its variances
# `pair` and `total`.
predict_trend <- function(trend, variables, rows, family, errors) {
  model <- bound_model(trend, variables, rows)
  eta <- trend_predictor(trend, variables, rows, family, model)
  mean_at <- function(eta) family$inverse(for_new_nodes(trend, eta))
  result <- list(fit = mean_at(eta))
  if (errors) {
    slope <- new_node_slope(trend, eta, family)
    variances <- lapply(trend$covariance, function(covariance) {
      slope^2 * predictor_variance(rows, model, covariance)
    })
    result[c("pair", "total")] <- list(
      do.call(pmin, variances),
      variances$total + slope^2 * new_level_variance(trend, variables, rows)
    )
  }
  result
}

predictor_variance <- function(rows, model, covariance) {
  size <- sqrt(pmax(diag(covariance), .Machine$double.xmin))
  modes <- eigen(covariance / tcrossprod(size), symmetric = TRUE)
  root <- sqrt(pmax(modes$values, 0)) * t(modes$vectors * size)
  of_effects <- lapply(model$ends, function(end) {
    root[, end$columns, drop = FALSE] %*% design_columns(end$rows, end$blocks)
  })
  .Call(
    C_trend_squares,
    pass_over(
      rows,
      terms = model$pairs,
      of_effects = do.call(cbind, of_effects),
      of_columns = root[, model$within, drop = FALSE]
    )
  )
}
