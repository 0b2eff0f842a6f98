# The penalised fit: Newton steps, between which the variances are updated and
# blocks enter and leave.
#
# A fit in progress has all its `blocks`, the `model` that the active ones make,
# the `state` of trend-newton.R, the `score` at that state, and a `curvature`.

trend_control <- list(
  # A block enters with more degrees of freedom than the first, and leaves with
  # fewer than the second. Either way it changes next to nothing.
  enter = 0.3,
  leave = 0.15,
  # Candidates are measured together up to this many columns, and this many
  # numbers for all the nodes.
  screen_columns = 64,
  screen_cells = 1e7,
  # Rounds stop when one moves the estimates by less than this, in squared
  # standard errors, for each hundred parameters.
  rough = 20,
  settled = 4,
  most_rounds = 15,
  # The Newton steps in a round, and at the end, and where they stop.
  steps = c(3, 30),
  tolerance = c(2, 0.01),
  # The steps that split the terms of the pair, for the final covariance.
  split_steps = 4,
  # Outcomes with no noise at all are given this much.
  least_dispersion = 1e-10,
  # The fit may use up at most this share of the residuals' freedom.
  most_used = 0.8
)

is_active <- function(blocks) vapply(blocks, `[[`, NA, "active")

# Sets up the model of the active blocks, at their coefficients.
with_model <- function(fit, pairs) {
  active <- fit$blocks[is_active(fit$blocks)]
  fit$model <- arrange_blocks(active, pairs$layout)
  fit$state$coefficients <- block_field(active, "coefficients")
  fit$score <- trend_score(pairs, fit$model, fit$state, keep = TRUE)
  fit
}

# Starts from the overall mean, with each node's effect near its own mean.
start_fit <- function(pairs, blocks) {
  family <- pairs$family
  ends <- seq_along(pairs$layout$size)
  offset <- if (is.null(pairs$offset)) 0 * pairs$y else pairs$offset
  level <- matching_shift(pairs, offset)
  for (end in ends) {
    blocks[[end]]$coefficients <- level / 2
  }
  fit <- with_model(list(blocks = blocks, state = list(effects = 0)), pairs)
  mean <- stats::weighted.mean(pairs$y, pairs$weight)
  noise <- score_dispersion(pairs, fit$score, 0)$dispersion
  residual <- fit$score$effects / (fit$score$information + noise)
  effects <- family$link(family$correct(mean, residual)) - family$link(mean)
  spread <- rep(mean(effects^2) + noise / sum(fit$score$information), length(ends))
  fit$state <- list(
    effects = effects,
    spread = c(spread, if (!is.null(pairs$layout$twin)) 0),
    used = 0
  )
  with_model(fit, pairs)
}

# What to add to `eta` so that the fitted total is the observed one.
matching_shift <- function(pairs, eta) {
  family <- pairs$family
  total <- sum(pairs$weight)
  mean <- sum(pairs$weight * pairs$y) / total
  shift <- family$link(mean) - sum(pairs$weight * eta) / total
  for (iteration in seq_len(trend_control$steps[2])) {
    score <- design_pass(
      C_trend_score,
      pairs,
      terms = list(),
      coefficients = double(),
      effects = rep(shift / 2, sum(pairs$layout$size)),
      offset = eta,
      y = pairs$y,
      weight = pairs$weight,
      family = family$code,
      keep = FALSE
    )
    fitted <- mean - sum(score$effects) / 2 / total
    step <- family$link(mean) - family$link(fitted)
    shift <- shift + step
    if (family$name != "binomial" || abs(step) < negligible_size) {
      break
    }
  }
  shift
}

# The variance of the scores over what the family gives them, once `used` degrees
# of freedom are spent. A pair that resembles its mirror says less than two, by
# their `reciprocity`.
score_dispersion <- function(pairs, score, used) {
  per_pair <- function(x) if (is.null(pairs$stands_for)) x else x / pairs$stands_for
  squares <- sum(per_pair(score$residual^2))
  left <- max(1 - used / pairs$count, 1 - trend_control$most_used)
  spread <- if (pairs$certain) {
    sum(per_pair(pairs$weight) * score$variance)
  } else {
    squares / left
  }
  mutual <- pairs$mutual
  alike <- 2 * sum(score$residual[mutual[[1]]] * score$residual[mutual[[2]]])
  reciprocity <- clamp(ratio_or_zero(alike, squares), 0, 1)
  least <- trend_control$least_dispersion * sum(pairs$weight) / pairs$count
  list(
    dispersion = max(spread / sum(score$variance), least) * (1 + reciprocity),
    reciprocity = reciprocity
  )
}

# Updates the dispersion and the nodes' variances from the score.
with_noise <- function(fit, pairs) {
  state <- fit$state
  state[c("dispersion", "reciprocity")] <- score_dispersion(pairs, fit$score, state$used)
  if (!is.null(state$between)) {
    information <- fit$score$information / state$dispersion
    evidence <- information * state$effects + fit$score$effects / state$dispersion
    for (step in 1:2) {
      state$spread <- update_spread(state$spread, information, evidence, state$between, pairs$layout)
    }
  }
  fit$state <- state
  fit
}

# Finds the curvature, and if asked the blocks' variances from it.
with_curvature <- function(fit, pairs, learn = FALSE, split_steps = 1) {
  layout <- pairs$layout
  model <- fit$model
  active <- is_active(fit$blocks)
  curvature <- trend_curvature(pairs, model, fit$state, fit$score, split_steps)
  covariance <- invert_steadily(with_ridge(curvature$matrix, block_precision(fit$blocks[active])))
  if (learn) {
    learnt <- update_variances(
      fit$blocks[active],
      model$columns,
      covariance,
      pull_at_zero(model, fit$state, fit$score, curvature, layout),
      learn_priors(fit$blocks)
    )
    fit$blocks[active] <- learnt$blocks
    covariance <- learnt$covariance
  }
  precision <- block_precision(fit$blocks[active])
  curvature$covariance <- with_mean_once(covariance, curvature, layout)
  freedom <- 1 - precision * diag(curvature$covariance)
  of_nodes <- sum(fit$state$spread[layout$end] * curvature$nodes$weight$own)
  fit$state$precision <- precision
  fit$state$between <- sum(freedom) - sum(freedom[model$within])
  fit$state$used <- sum(freedom[model$within]) + max(of_nodes, fit$state$between)
  fit$curvature <- curvature
  fit
}

# Takes Newton steps: a few, after which idle blocks leave, or the `last` ones.
with_steps <- function(fit, pairs, last = FALSE) {
  active <- is_active(fit$blocks)
  fit$state <- descend(
    pairs,
    fit$model,
    fit$state,
    fit$score,
    fit$curvature,
    trend_control$steps[1 + last],
    trend_control$tolerance[1 + last]
  )
  fit$blocks[active] <- Map(
    function(block, at) {
      idle <- block$optional && isTRUE(block$freedom < trend_control$leave)
      block$active <- last || !idle
      block$coefficients <- fit$state$coefficients[at] * block$active
      block
    },
    fit$blocks[active],
    fit$model$columns
  )
  with_model(fit, pairs)
}

# Runs rounds until one moves the estimates by less than `distance`.
settle <- function(fit, pairs, distance, learn) {
  for (round in seq_len(trend_control$most_rounds)) {
    fit <- with_curvature(with_noise(fit, pairs), pairs, learn)
    fit <- with_steps(fit, pairs)
    if (fit$state$distance < distance * (1 + fit$state$used / 100)) {
      break
    }
  }
  fit
}

# Converges at the present variances.
finish <- function(fit, pairs) {
  fit <- with_curvature(with_noise(fit, pairs), pairs, FALSE, trend_control$split_steps)
  with_steps(fit, pairs, last = TRUE)
}

# Measures every inactive block beside the active ones, and lets in those that
# the data support.
screen_blocks <- function(fit, pairs) {
  waiting <- which(!is_active(fit$blocks))
  most <- trend_control$screen_cells / sum(pairs$layout$size)
  most <- clamp(most, 1, trend_control$screen_columns)
  groups <- split(waiting, cumsum(block_widths(fit$blocks[waiting])) %/% most)
  evidence <- do.call(c, lapply(unname(groups), candidate_evidence, fit, pairs))
  fit$blocks[waiting] <- Map(function(block, own) {
    replace(block, "likelihood", own["likelihood"])
  }, fit$blocks[waiting], evidence)
  priors <- learn_priors(fit$blocks)
  fit$blocks[waiting] <- Map(function(block, own) {
    block <- weigh_block(block, own, priors)
    replace(block, "active", block$freedom > trend_control$enter)
  }, fit$blocks[waiting], evidence)
  fit$entered <- any(is_active(fit$blocks[waiting]))
  if (fit$entered) with_model(fit, pairs) else fit
}

# The evidence for each of the blocks in a `group`, were it alone to enter.
candidate_evidence <- function(group, fit, pairs) {
  layout <- pairs$layout
  active <- fit$blocks[is_active(fit$blocks)]
  model <- arrange_blocks(c(active, fit$blocks[group]), layout)
  present <- seq_len(fit$model$width)
  state <- fit$state
  state$coefficients <- replace(numeric(model$width), present, state$coefficients)
  score <- fit$score
  score$coefficients <- node_totals(model, score$effects, layout)
  score$coefficients[model$within] <- design_totals(pairs, model$pairs, score$residual)
  curvature <- trend_curvature(pairs, model, state, score)
  pull <- pull_at_zero(model, state, score, curvature, layout)
  cross <- curvature$matrix[present, , drop = FALSE]
  taken <- cross
  taken[, -present] <- solve_steadily(
    with_ridge(cross[, present, drop = FALSE], block_precision(active)),
    cross[, -present, drop = FALSE]
  )
  lapply(model$columns[-seq_along(active)], function(at) {
    left <- symmetric_eigen(curvature$matrix[at, at] - crossprod(cross[, at], taken[, at]))
    scores <- (pull[at] - pull[present] %*% taken[, at]) %*% left$vectors
    block_evidence(left$values, drop(scores))
  })
}
