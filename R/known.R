# Predicting with what the network has shown of each training node.
#
#   link(mu_ij) = trend + shift + a_i + b_j + share * U_i' V_j + mirror * r_ji
#
# where r_ji is the residual of the pair in the other direction. The ridge and
# the three numbers are chosen on held-out pairs. None of this is needed for new
# nodes, so it is fitted on first need, and the last one is remembered.

known_model <- function(fit) {
  watch_progress("predict")
  remembered("known", fit, fit_known(fit, training_pairs(fit)))
}

# The fold of each pair. Each `depth` reads further digits of the pair's lot, in
# a prime base, so that folds within folds are independent.
pair_folds <- function(pairs, count, depth = 1) {
  floor(count * ((pair_lots(pairs) * 101^depth) %% 1)) + 1
}

# A function that says which of any pairs are in the fold `held`.
in_fold <- function(pairs, count, depth, held) {
  function(from, to) {
    pair_folds(list(from = from, to = to, lots = pairs$lots), count, depth) ==
      held
  }
}

# `first` has the training pairs. `hidden(from, to)` says which others must not
# be looked up. The model keeps a `fit` that has a trend.
fit_known <- function(fit, first, hidden = function(from, to) FALSE) {
  if (is.null(fit$trend)) {
    fit$trend <- first_stage(fit, FALSE, first)$trend
  }
  pairs <- first$pairs
  trend <- fit$trend
  offset <- trend_predictor(
    trend,
    first$variables,
    replace(pairs, "apart", TRUE),
    pairs$family
  )
  noise <- if (is_panel(fit$network)) trend$dispersion else trend$noise
  rank <- constants$factors$rank[
    1 + (length(pairs$y) > constants$factors$many_pairs)
  ]
  effects <- effects_by_end(trend$effects, pairs$size)
  setup <- list(
    start = first_factors(effects, pairs$lots, rank),
    prior = noise / rep_len(trend$spread, 2)
  )
  all <- factor_pairs(pairs, offset)
  ridges <- least_ridge(all, setup$start) * constants$factors$ridges
  tuned <- tune_factors(pairs, offset, setup, ridges)
  model <- list(fit = fit, hidden = hidden, noise = noise)
  model$weights <- held_out_weights(model, pairs, offset, tuned)
  model$factors <- fit_factors(
    all,
    tuned$factors[[1]],
    setup$prior,
    tuned$ridge,
    constants$factors$steps[2]
  )
  model
}

# Returns the best `ridge`, each pair's `fold`, and the `factors` fitted without
# each of the folds that were held out.
tune_factors <- function(pairs, offset, setup, ridges) {
  folds <- clamp(
    ceiling(constants$known$enough_held * constants$known$folds / pairs$listed),
    1,
    constants$known$most_folds
  )
  fold <- pair_folds(pairs, constants$known$folds, 2)
  trials <- lapply(seq_len(folds), function(held) {
    ridge_path(pairs, offset, fold == held, setup, ridges)
  })
  best <- first_best(vapply(
    seq_len(min(lengths(trials))),
    function(k) sum(vapply(trials, function(path) path[[k]]$loss, 0)),
    0
  ))
  list(
    ridge = c(0, ridges)[best],
    fold = fold,
    factors = lapply(trials, function(path) path[[best]]$factors)
  )
}

# The shift, the share and the mirror's weight, from the pairs that the `tuned`
# factors did not see.
held_out_weights <- function(model, pairs, offset, tuned) {
  hidden <- model$hidden
  features <- lapply(seq_along(tuned$factors), function(held) {
    model$factors <- tuned$factors[[held]]
    here <- in_fold(pairs, constants$known$folds, 2, held)
    model$hidden <- function(from, to) hidden(from, to) | here(from, to)
    at <- which(tuned$fold == held)
    parts <- known_parts(model, list(pairs$from[at], pairs$to[at]))
    cbind(
      at,
      offset[at] + parts$effects,
      rep(1, length(at)),
      parts$latent,
      mirror_residuals(model, parts$nodes)
    )
  })
  features <- do.call(rbind, features)
  stack_features(
    pairs,
    features[, 1],
    features[, 2],
    features[, -(1:2), drop = FALSE],
    model$noise
  )
}

# The `factors` and their `loss` on the pairs that are `held` out: first with no
# latent part, and then for ever smaller ridges.
ridge_path <- function(pairs, offset, held, setup, ridges) {
  train <- factor_pairs(pairs, offset, !held)
  test <- factor_pairs(pairs, offset, held)
  scored <- function(factors, ridge) {
    factors <- fit_factors(
      train,
      factors,
      setup$prior,
      ridge,
      constants$factors$steps[1]
    )
    loss <- test$family$loss(test$y, factor_means(factors, test))
    list(factors = factors, loss = sum(test$weight * loss))
  }
  path <- list(scored(lapply(setup$start, function(x) x[1, , drop = FALSE]), 0))
  factors <- setup$start
  for (ridge in ridges[ridges > 0]) {
    factors <- Map(revive_factors, factors, setup$start)
    path <- c(path, list(scored(factors, ridge)))
    factors <- path[[length(path)]]$factors
    if (first_best(block_field(path, "loss")) <= length(path) - 2) {
      break
    }
  }
  path
}

# A factor that a larger ridge has shrunk to nothing could not grow again, so it
# gets its `start` back. The first row is the nodes' effects, and is left alone.
revive_factors <- function(x, start) {
  shrunk <- rowMeans(x^2) < rowMeans(start^2)
  x + start * replace(shrunk, 1, FALSE)
}

# A small regression of the pairs `at` on their `features`, beside an `offset`.
stack_features <- function(pairs, at, offset, features, noise) {
  family <- pairs$family
  weights <- start <- c(0, 1, 0)
  weight <- pairs$weight[at] / noise
  for (step in seq_len(constants$known$stacking_steps)) {
    mean <- family$inverse(offset + drop(features %*% weights))
    information <- crossprod(
      features,
      weight * family$variance(mean) * features
    )
    slope <- crossprod(features, weight * (pairs$y[at] - mean)) -
      constants$known$stacking * (weights - start)
    information <- with_ridge(information, constants$known$stacking)
    weights <- weights + clamp(drop(solve_steadily(information, slope)), -1, 1)
  }
  replace(weights, 2, max(weights[2], 0))
}

# For pairs of training `nodes`, the sum of their `effects` and the product of
# their `latent` parts. A node that is NA is new, and has neither.
known_parts <- function(model, nodes, factors = model$factors) {
  factors <- lapply(factors, cbind, 0)
  size <- vapply(factors, ncol, 0L)
  at <- function(nodes) {
    nodes <- Map(
      function(node, new) replace(node, is.na(node), new),
      nodes,
      size
    )
    rows <- list(from = nodes[[1]], to = nodes[[2]], size = size, apart = TRUE)
    effects <- factors[[1]][1, rows$from] + factors[[2]][1, rows$to]
    list(effects = effects, latent = factor_predictor(factors, rows) - effects)
  }
  parts <- at(nodes)
  if (!model$fit$network$directed) {
    parts <- Map(function(a, b) (a + b) / 2, parts, at(rev(nodes)))
  }
  c(parts, list(nodes = nodes))
}

# The trend's linear predictor at pairs of training nodes.
training_predictor <- function(fit, nodes) {
  ends <- training_ends(fit)
  variables <- trend_variables(fit, ends, nodes)
  trend_predictor(
    fit$trend,
    variables,
    pair_rows(ends, nodes),
    with_functions(fit$family)
  )
}

# How an outcome `y` on the standard scale differs from its `mean`. For flows it
# is a log ratio, which adding the `noise` keeps modest where both are small.
surprise <- function(y, mean, family, noise) {
  if (family$name == "poisson") log((y + noise) / (mean + noise)) else y - mean
}

# That for the mirror of each pair of `nodes`, and 0 where it is unobserved. A
# panel has no single mirror.
mirror_residuals <- function(model, nodes) {
  fit <- model$fit
  residuals <- numeric(length(nodes[[1]]))
  if (network_kind(fit$network) != "directed" || is_panel(fit$network)) {
    return(residuals)
  }
  at <- which(nodes[[1]] != nodes[[2]])
  mirrors <- rev(take_links(nodes, at))
  y <- standardise(
    pair_outcomes(fit$network, mirrors[[1]], mirrors[[2]]),
    fit$family
  )
  seen <- !is.na(y) & !model$hidden(mirrors[[1]], mirrors[[2]])
  mirrors <- take_links(mirrors, seen)
  parts <- known_parts(model, mirrors)
  family <- with_functions(fit$family)
  mean <- family$inverse(
    training_predictor(fit, mirrors) + parts$effects + parts$latent
  )
  replace(residuals, at[seen], surprise(y[seen], mean, family, model$noise))
}

# What a known model adds to the trend at pairs of `nodes`.
known_change <- function(model, nodes, mirrored = TRUE) {
  parts <- known_parts(model, nodes)
  both <- !is.na(nodes[[1]]) & !is.na(nodes[[2]])
  parts$effects +
    model$weights[1] * both +
    model$weights[2] * parts$latent +
    if (mirrored) model$weights[3] * mirror_residuals(model, nodes) else 0
}
