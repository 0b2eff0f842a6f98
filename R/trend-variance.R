# The uncertainty of a fitted trend, and its predictions for nodes held out.

# For the terms of the pair, less what node effects can mimic: each node's
# `score`, the same `by_node` with a node's two ends together, and each column's
# design `effect`. That is how much larger its score's variance is than the
# model says, when any two pairs that share a node may be dependent. It is taken
# over whole blocks, and is at least 1.
clustered_scores <- function(fit, pairs) {
  blocks <- fit$model$pairs
  shares <- fit$curvature$split$shares
  residual <- fit$score$residual / fit$state$dispersion
  mimicked <- function(weight) {
    shares *
      rep(effect_sums(pairs, weight), each = nrow(shares)) +
      partner_sums(pairs, weight, shares)
  }
  score <- design_moments(pairs, blocks, residual, cross = FALSE)$by_effect -
    mimicked(residual)
  squares <- design_moments(pairs, blocks, residual^2)
  own <- diag(squares$cross) -
    rowSums(shares * (2 * squares$by_effect - mimicked(residual^2)))
  own <- own * (1 + fit$state$reciprocity) * fit$state$persistence
  twin <- pairs$layout$twin
  by_node <- if (is.null(twin)) {
    score
  } else {
    (score + score[, twin, drop = FALSE]) / sqrt(2)
  }
  block <- rep(seq_along(blocks), block_widths(blocks))
  effect <- rowsum(pmax(rowSums(by_node^2) - own, own), block) /
    rowsum(diag(fit$curvature$split$within), block)
  list(
    score = score,
    by_node = by_node,
    effect = pmax(effect, 1, na.rm = TRUE)[block]
  )
}

# Returns list(total, pair): the coefficients' posterior covariance, widened by
# the design effects, and the part of it that is the pairs' own noise.
trend_covariances <- function(fit, pairs, clustered) {
  curvature <- fit$curvature
  covariance <- curvature$covariance
  layout <- pairs$layout
  around <- function(meat, at = TRUE) {
    covariance[, at, drop = FALSE] %*% meat %*% covariance[at, , drop = FALSE]
  }
  total <- covariance
  if (!is.null(clustered)) {
    extra <- tcrossprod(sqrt(clustered$effect - 1)) * curvature$split$within
    total <- total + around(extra, fit$model$within)
  }
  weight <- curvature$nodes$weight
  noise <- ratio_or_zero(weight$own, curvature$information)
  weight <- list(own = weight$own * noise, twin = 0 * weight$twin)
  meat <- trend_information(fit$model, curvature$split, weight, layout)
  # The overall mean's information lies half in the pairs of each end.
  mean <- meat[, seq_along(layout$size), drop = FALSE]
  mean <- rowSums(mean) / sqrt(sum(mean[seq_along(layout$size), ]))
  pair <- around(meat + tcrossprod(mean) * mean(noise))
  list(total = total, pair = pair)
}

# The variance that the inactive blocks leave in the linear predictor. A bend
# does not count: the active blocks can make most of its shapes, and their
# errors already allow for those.
left_out_variance <- function(blocks) {
  left_out <- Filter(function(x) !x$active && x$kind != "bend", blocks)
  sum(block_field(left_out, "doubt"))
}

# How much more the nodes' effects pull on the coefficients than their prior
# expects. That is large where one hub, and not the nodes at large, makes an
# effect.
excess_between <- function(fit, layout) {
  nodes <- fit$curvature$nodes
  pull <- times_coupled(nodes$prior, fit$state$effects, layout)
  excess <- list(
    own = pull^2 - nodes$weight$own,
    twin = pull * pull[layout$twin] - nodes$weight$twin
  )
  split <- fit$curvature$split
  if (!is.null(split)) {
    split$within <- 0 * split$within
  }
  trend_information(fit$model, split, excess, layout)
}

# The variances of some `contrasts`, which are columns, from each node's own
# pull on them. Neither the part between nodes nor that within them is below the
# model's. `fit` has its `excess` between nodes.
sandwich_variances <- function(fit, pairs, contrasts) {
  pull <- fit$curvature$covariance %*% contrasts
  model <- colSums(contrasts * pull) +
    pmax(colSums(pull * fit$excess %*% pull), 0)
  if (is.null(fit$clustered)) {
    return(model)
  }
  pull <- pull[fit$model$within, , drop = FALSE]
  within <- colSums(pull * fit$curvature$split$within %*% pull)
  own <- within * relative_persistence(fit, pairs, pull)
  by_node <- colSums(crossprod(fit$clustered$by_node, pull)^2)
  # Every pair is in the scores of two nodes. What is beyond that comes from the
  # nodes' own slopes, and the fit has followed each by two parts in `nodes`.
  nodes <- max(min(pairs$size), fewest_tuned)
  pmax(model - within, 0) + own + pmax(by_node - 2 * own, 0) / (1 - 2 / nodes)^2
}

# How the linear predictor of each pair changes when the folds of its two nodes
# are held out. That is one Newton step from the whole fit for each fold, which
# is enough for tuning.
held_out_change <- function(fit, pairs, clustered, fold) {
  layout <- pairs$layout
  model <- fit$model
  curvature <- fit$curvature
  pull <- times_coupled(curvature$nodes$prior, fit$state$effects, layout)
  folds <- max(unlist(fold))
  of_effect <- unlist(rep_len(fold, length(layout$size)))
  split <- curvature$split
  if (!is.null(split)) {
    split$within <- split$within * (1 - 1 / folds)^2
  }
  steps <- lapply(seq_len(folds), function(held) {
    gone <- of_effect == held
    lost <- node_totals(model, pull * gone, layout)
    if (!is.null(clustered)) {
      # A pair's own noise is in the scores of both its nodes.
      once <- clustered$effect / (clustered$effect + 1)
      lost[model$within] <- split$shares %*%
        (pull * gone) +
        once * clustered$score %*% gone
    }
    weight <- lapply(curvature$nodes$weight, `*`, !gone)
    information <- trend_information(model, split, weight, layout)
    -drop(solve_steadily(with_ridge(information, fit$state$precision), lost))
  })
  .Call(
    C_trend_folds,
    pass_over(
      pairs,
      terms = model$pairs,
      coefficients = as.double(unlist(lapply(steps, `[`, model$within))),
      effects = do.call(rbind, lapply(steps, node_parts, model = model)),
      fold = of_effect
    )
  )
}

# Of all that the trend's terms do to the outcomes, the `noise_share` that
# chance would give; and of their degrees of freedom, the `interaction_share`.
freedom_shares <- function(fit, pairs) {
  state <- fit$state
  blocks <- fit$stage$blocks
  information <- fit$curvature$matrix
  level <- seq_along(pairs$layout$size)
  pull <- drop(information %*% state$coefficients)
  signal <- sum(pull * state$coefficients) -
    sum(
      pull[level] *
        solve_steadily(information[level, level, drop = FALSE], pull[level])
    )
  freedom <- (1 - state$precision * diag(fit$curvature$covariance))[-level]
  # A trend with no terms has found nothing but noise.
  noise <- max(sum(freedom), negligible_size)
  beyond <- rep(
    block_field(blocks, "kind") %in% interaction_kinds,
    block_widths(blocks)
  )
  list(
    noise_share = noise / (max(signal, 0) + noise),
    interaction_share = ratio_or_zero(
      sum(freedom[beyond[-level]]),
      sum(freedom) + 1
    )
  )
}
