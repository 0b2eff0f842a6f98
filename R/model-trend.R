# The trend of a link fit: a penalised regression with an effect for each node.
#
#   link(mu_ij) = offset + a curve at each end + gaps and matches
#                 + terms of the pair + a surface + u_i + v_j
#
# `pairs` are those of observed_pairs(), and `variables` are described in
# model-blocks.R. All is on the family's standard scale.

# What fit_model() gives for the trend, with its `surface` if it is to have one.
# The additive part is fitted first, to weigh the covariates in that. `...` are
# further arguments of fit_model().
fit_blocks <- function(pairs, variables, surface = TRUE, ...) {
  blocks <- bind_blocks(additive_blocks(variables, pairs), variables, pairs)
  if (!surface || !"smooth" %in% block_field(variables, "form")) {
    return(fit_model(pairs, blocks, NULL, ...))
  }
  additive <- fit_model(pairs, blocks, NULL, "estimates", constants$rough)
  weights <- variable_sizes(additive$blocks, length(variables))^2
  surface <- find_surface(variables, weights, pairs, "fitted")
  lines <- unbind_blocks(Filter(function(x) isTRUE(x$tilts), blocks))
  more <- surface_blocks(surface, pairs, length(variables) + 1, lines)
  more <- bind_blocks(more, with_surface(variables, surface), pairs)
  fit <- fit_model(pairs, c(additive$blocks, more), additive, ...)
  c(fit, list(surface = surface))
}

# The root of the prior variances of each variable's blocks.
variable_sizes <- function(blocks, count) {
  learnt <- Filter(
    function(x) !is.null(x$centre) && x$variable <= count,
    blocks
  )
  sqrt(sum_by(
    block_field(learnt, "variance"),
    block_field(learnt, "variable"),
    count
  ))
}

# Returns the `trend` that a fit keeps, its `mean` at the pairs, and if asked
# that mean with each pair's two nodes `held_out`.
fit_trend <- function(pairs, variables, held_out = FALSE, surface = TRUE) {
  trend_means(fit_blocks(pairs, variables, surface, held_out = held_out), pairs)
}

trend_means <- function(fit, pairs) {
  trend <- kept_trend(fit, pairs)
  mean_at <- function(eta) pairs$family$inverse(for_new_nodes(trend, eta))
  list(
    trend = trend,
    mean = mean_at(fit$eta),
    # One Newton step can overshoot, as no refit would.
    held_out = if (!is.null(fit$held_out)) {
      clamp(mean_at(fit$held_out), min(pairs$y), max(pairs$y))
    }
  )
}

# What predictions need of a `fit`. The terms of the pair have the `extra`
# variance in their scores that comes from pairs which share a node.
kept_trend <- function(fit, pairs) {
  kept <- c(
    "surface",
    "coefficients",
    "covariance",
    "own_noise",
    "effects",
    "spread",
    "dispersion",
    "noise",
    "converged"
  )
  excess <- rep(fit$excess, lengths(fit$model$columns))[fit$model$within]
  trend <- c(
    fit[names(fit) %in% kept],
    list(
      blocks = unbind_blocks(fit$blocks),
      extra = tcrossprod(sqrt(excess - 1)) * fit$within,
      marginal = marginal_curve(fit$spread, pairs$family)
    )
  )
  trend$shift <- matching_shift(pairs, for_new_nodes(trend, fit$eta, 0))
  trend
}

# No real means differ by more than this, on a log scale.
widest_offset <- 100

# The pairs with their `offset`.
with_offset <- function(pairs, variables) {
  pairs$offset <- trend_offset(variables, pairs, pairs$family)
  span <- if (!is.null(pairs$offset)) diff(range(pairs$offset))
  if (pairs$family$bounds[1] && isTRUE(span > widest_offset)) {
    offsets <- Filter(function(x) x$form == "offset", variables)
    abort(
      backtick(block_field(offsets, "label")), " spans ", describe(span),
      " on the ", pairs$family$link_name, " scale. An exposure goes in as its ",
      "logarithm, as in offset(pair(log(hours)))."
    )
  }
  pairs
}

# Outcomes with no noise are given a little of what the offset leaves. But an
# amount that is either zero or at least m has a variance of about m times a
# small mean, however closely a few dozen pairs can be fitted.
dispersion_floor <- function(pairs) {
  bounds <- pairs$family$bounds
  left <- 1
  if (!bounds[1] && !is.null(pairs$offset)) {
    left <- max(
      stats::var(pairs$y - pairs$offset),
      negligible_size^2,
      na.rm = TRUE
    )
  }
  zero <- if (bounds[1] && !bounds[2]) pairs$y == 0
  grain <- if (any(zero) && !all(zero)) mean(zero) * min(pairs$y[!zero])
  max(constants$least_dispersion * left, grain) * pairs$mass / pairs$count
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
    source = source_code(variable$source),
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
  draws <- seq(
    -constants$marginal$reach,
    constants$marginal$reach,
    length.out = constants$marginal$draws
  )
  chance <- stats::dnorm(draws) / sum(stats::dnorm(draws))
  lower <- seq(
    -constants$marginal$logit - variance,
    0,
    length.out = constants$marginal$knots
  )
  mean <- stats::plogis(outer(lower, draws * sqrt(variance), "+")) %*% chance
  change <- drop(stats::qlogis(mean)) - lower
  mirrored <- function(x) c(x, -rev(x)[-1])
  list(source = 1, knots = mirrored(lower), table = rbind(mirrored(change)))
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

# The linear predictor with no node effects, at `rows` whose ends are apart.
trend_predictor <- function(
  trend,
  variables,
  rows,
  family,
  model = bound_model(trend, variables, rows)
) {
  offset <- trend_offset(variables, rows, family)
  model_predictor(rows, model, trend$coefficients, offset)
}

# The variances of that predictor: from the `pair`s' own noise, and in `total`.
trend_variances <- function(trend, rows, model) {
  list(
    pair = predictor_variance(
      rows,
      model,
      trend$covariance,
      trend$own_noise,
      0
    ),
    total = predictor_variance(rows, model, trend$covariance, trend$extra, 1)
  )
}

# The mean at some pairs of new nodes as `fit`, and for `errors` its variances
# `pair` and `total`.
predict_trend <- function(trend, variables, rows, family, errors) {
  model <- bound_model(trend, variables, rows)
  eta <- trend_predictor(trend, variables, rows, family, model)
  result <- list(fit = family$inverse(for_new_nodes(trend, eta)))
  if (errors) {
    slope <- new_node_slope(trend, eta, family)^2
    variances <- trend_variances(trend, rows, model)
    result$pair <- slope * do.call(pmin, variances)
    result$total <- slope *
      (variances$total + new_level_variance(trend, variables, rows))
  }
  result
}
