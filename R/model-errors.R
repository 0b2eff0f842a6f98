# Errors that allow for pairs which share a node. A `fit` is what fit_model()
# gives with its details:
#
#   shares       for each effect, what it could mimic of each column
#   scores       for each node, its pairs' scores in what effects cannot mimic
#   residual, weight    each pair's, both weighted
#   information  the data's, on each effect
#   levels       for each effect, the columns named below

# The effect's posterior variance, and its weight in the regression between
# nodes, each with its covariance with the node's other effect; and its pull.
level_fields <- list(posterior = 1:2, weight = 3:4, pull = 5)

level_field <- function(fit, name) fit$levels[, level_fields[[name]][1]]

# The product of the posterior or the weight with `x`, which has a row for each
# effect.
times_levels <- function(fit, name, x, pairs) {
  field <- fit$levels[, level_fields[[name]], drop = FALSE]
  field[, 1] * x + if (has_twins(pairs)) field[, 2] * of_twins(x) else 0
}

of_twins <- function(x) {
  x <- as.matrix(x)
  x[(seq_len(nrow(x)) + nrow(x) / 2 - 1) %% nrow(x) + 1, , drop = FALSE]
}

block_precision <- function(blocks) {
  rep(1 / block_field(blocks, "variance"), block_widths(blocks))
}

# For contrasts whose `pull` is their product with the covariance: what each
# node's scores do to them, and the variance that the model expects of the
# pairs' `own` scores.
within_pulls <- function(fit, pairs, pull) {
  own <- pull[fit$model$within, , drop = FALSE]
  within <- colSums(own * fit$within %*% own)
  list(
    by_node = crossprod(fit$scores, own) / fit$dispersion,
    within = within,
    own = within * relative_dependence(fit, pairs, own)
  )
}

# The variances of some `contrasts`, which are columns, from each node's own
# pull on them. Neither the part between nodes nor that within them is below the
# model's.
sandwich_variances <- function(fit, pairs, contrasts) {
  pull <- fit$covariance %*% contrasts
  on_effects <- crossprod(fit$shares, pull)
  seen <- level_field(fit, "pull") * on_effects
  seen <- seen * (seen + if (has_twins(pairs)) of_twins(seen) else 0)
  expected <- on_effects * times_levels(fit, "weight", on_effects, pairs)
  model <- colSums(contrasts * pull) + pmax(colSums(seen - expected), 0)
  part <- within_pulls(fit, pairs, pull)
  # Every pair is in the scores of two nodes. What is beyond that comes from the
  # nodes' own slopes, and the fit has followed each by two parts in `nodes`.
  nodes <- max(min(pairs$size), constants$fewest_nodes)
  pmax(model - part$within, 0) +
    part$own +
    pmax(colSums(part$by_node^2) - 2 * part$own, 0) / (1 - 2 / nodes)^2
}

# A panel's dispersion allows for the persistence of its residuals, which is
# right for a term that is fixed in time, and too much for one that changes
# within a pair. This is each contrast's own persistence over that.
relative_dependence <- function(fit, pairs, pull) {
  if (is.null(pairs$visits) || nrow(pull) == 0) {
    return(1)
  }
  shares <- fit$shares[fit$model$within, , drop = FALSE]
  own <- apply(pull, 2, function(pull) {
    mimicked <- drop(pull %*% shares)
    left <- design_times(pairs, fit$model$terms, pull, effects = -mimicked)
    scores <- left * fit$residual
    ratio_or_zero(sum(series_sums(pairs, scores)^2), sum(scores^2))
  })
  pmax(own, constants$least_dependence) * fit$noise / fit$dispersion
}

# The variance of the sum of some `scores`, one for each pair, when any two
# pairs that share a node may be dependent.
dyadic_variance <- function(pairs, scores) {
  by_node <- effect_sums(replace(pairs, "apart", pairs$bipartite), scores)
  own <- sum(series_sums(pairs, scores)^2)
  max(sum(by_node^2) - own, own, .Machine$double.xmin)
}

# The weighted mean of a value for each pair, and its standard error.
mean_with_error <- function(x, pairs) {
  mean <- weighted_mean(x, pairs)
  c(mean, sqrt(dyadic_variance(pairs, pairs$weight * (x - mean) / pairs$mass)))
}
