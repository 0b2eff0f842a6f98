# The penalised fit: Newton steps, between which the variances are updated and
# blocks enter and leave.
#
# A fit in progress has all its `blocks`, the `model` that the active ones make,
# the `state` of trend-newton.R, the `score` at that state, and a `curvature`.
# The score has numbers for every pair, so it is an environment, and each new
# one replaces the last in all copies of the fit.

trend_control <- list(
  # An optional block leaves with fewer degrees of freedom than this.
  leave = 0.04,
  # Rounds stop when one moves the estimates by less than this, in squared
  # standard errors, for each hundred nodes.
  rough = 20,
  settled = 3,
  most_rounds = 15,
  # A round that moves the linear predictor by about this mean square has
  # changed the pairs' weights.
  far = 0.01,
  # The Newton steps in a round, and at the end, and where they stop.
  steps = c(3, 30),
  tolerance = c(2, 0.01),
  # The steps that split the terms of the pair, for the final covariance.
  split_steps = 3,
  # Enough halvings to match the total from any start.
  shift_steps = 60,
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
  rm(list = ls(fit$score), envir = fit$score)
  list2env(trend_score(pairs, fit$model, fit$state, keep = TRUE), fit$score)
  fit
}

# Starts from the overall mean, with each node's effect near its own mean.
start_fit <- function(pairs, blocks) {
  family <- pairs$family
  ends <- seq_along(pairs$layout$size)
  level <- matching_shift(pairs, pairs$offset)
  for (end in ends) {
    blocks[[end]]$coefficients <- level / 2
  }
  fit <- with_model(
    list(blocks = blocks, state = list(effects = 0), score = new.env()),
    pairs
  )
  mean <- pairs$mean
  noise <- score_dispersion(pairs, fit$score, 0)$dispersion
  residual <- fit$score$effects / (fit$score$information + noise)
  effects <- family$link(family$correct(mean, residual)) - family$link(mean)
  spread <- rep(
    mean(effects^2) + noise / sum(fit$score$information),
    length(ends)
  )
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
  wanted <- family$link(pairs$mean)
  if (is.null(eta)) {
    return(wanted)
  }
  pairs$offset <- eta
  limits <- wanted - rev(range(eta))
  shift <- clamp(0, limits[1], limits[2])
  last <- NULL
  for (iteration in seq_len(trend_control$shift_steps)) {
    effects <- rep(shift / 2, sum(pairs$layout$size))
    excess <- -sum(pair_score(pairs, list(), NULL, effects)$effects) / 2
    fitted <- suppressWarnings(family$link(pairs$mean + excess / pairs$mass))
    slope <- if (is.null(last)) 1 else (fitted - last[2]) / (shift - last[1])
    step <- (wanted - fitted) / slope
    if (isTRUE(abs(wanted - fitted) < negligible_size)) {
      return(shift + wanted - fitted)
    }
    # The secant's step, or where that would leave the bracket, its middle.
    limits[1 + !isTRUE(excess < 0)] <- shift
    last <- c(shift, fitted)
    inside <- isTRUE(shift + step >= limits[1] && shift + step <= limits[2])
    shift <- if (inside) shift + step else mean(limits)
    if (diff(limits) < negligible_size) {
      break
    }
  }
  shift
}

# The variance of the scores over what the family gives them, once `used`
# degrees of freedom are spent. A pair that resembles its mirror says less than
# two, by their `reciprocity`, and its observations at several times say less
# than their number, by their `persistence`.
score_dispersion <- function(pairs, score, used) {
  squares <- score$squares[1]
  persistence <- max(persistence_of(pairs, score$residual, squares), 1)
  left <- max(1 - used * persistence / pairs$count, 1 - trend_control$most_used)
  spread <- if (pairs$certain) score$squares[2] else squares / left
  mutual <- pairs$mutual
  summed <- series_sums(pairs, score$residual)
  alike <- 2 * sum(summed[mutual[[1]]] * summed[mutual[[2]]])
  reciprocity <- clamp(ratio_or_zero(alike, squares * persistence), 0, 1)
  least <- trend_control$least_dispersion *
    pairs$unexplained *
    pairs$mass /
    pairs$count
  list(
    dispersion = max(2 * spread / sum(score$information), least) *
      (1 + reciprocity) *
      persistence,
    reciprocity = reciprocity,
    persistence = persistence
  )
}

# Updates the dispersion and the nodes' variances from the score.
with_noise <- function(fit, pairs) {
  state <- fit$state
  state[c("dispersion", "reciprocity", "persistence")] <- score_dispersion(
    pairs,
    fit$score,
    state$used
  )
  if (!is.null(state$between)) {
    information <- fit$score$information / state$dispersion
    evidence <- information *
      state$effects +
      fit$score$effects / state$dispersion
    for (step in 1:2) {
      state$spread <- update_spread(
        state$spread,
        information,
        evidence,
        state$between,
        pairs$layout
      )
    }
  }
  fit$state <- state
  fit
}

with_split <- function(fit, pairs, steps) {
  fit[c("split", "curvature")] <- NULL
  if (length(fit$model$within) > 0) {
    fit$split <- split_terms(pairs, fit$model$pairs, fit$score, steps)
  }
  fit
}

# Finds the curvature, and if asked the blocks' variances from it.
with_curvature <- function(fit, pairs, learn = FALSE) {
  layout <- pairs$layout
  model <- fit$model
  active <- is_active(fit$blocks)
  fit$curvature <- NULL
  if (is.null(fit$split)) {
    fit <- with_split(fit, pairs, 1)
  }
  curvature <- trend_curvature(model, fit$state, fit$score, fit$split, layout)
  covariance <- invert_steadily(with_ridge(
    curvature$matrix,
    block_precision(fit$blocks[active])
  ))
  if (learn) {
    pull <- pull_at_zero(model, fit$state, fit$score, curvature, layout)
    fit$shared <- shared_support(
      fit$blocks[active],
      model$columns,
      covariance,
      pull
    )
    learnt <- update_variances(
      fit$blocks[active],
      model$columns,
      covariance,
      pull,
      learn_priors(fit$blocks, fit$shared)
    )
    fit$blocks[active] <- learnt$blocks
    covariance <- learnt$covariance
  }
  precision <- block_precision(fit$blocks[active])
  curvature$covariance <- with_mean_once(covariance, curvature, layout)
  freedom <- 1 - precision * diag(curvature$covariance)
  spread <- fit$state$spread[layout$end] * effect_stretch(layout)
  of_nodes <- sum(spread * curvature$nodes$weight$own)
  fit$state$precision <- precision
  fit$state$between <- sum(freedom) - sum(freedom[model$within])
  fit$state$used <- sum(freedom[model$within]) +
    max(of_nodes, fit$state$between)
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
  # The split changes little with small steps, and is costly, so it is kept.
  stays <- rep(is_active(fit$blocks[active]), lengths(fit$model$columns))[
    fit$model$within
  ]
  far <- fit$state$distance > trend_control$far * sum(fit$curvature$information)
  if (!any(stays) || (far && pairs$family$name != "gaussian")) {
    fit$split <- NULL
  } else if (!all(stays)) {
    fit$split <- list(
      shares = fit$split$shares[stays, , drop = FALSE],
      within = fit$split$within[stays, stays, drop = FALSE]
    )
  }
  with_model(fit, pairs)
}

# Runs rounds until one moves the estimates by less than `distance`.
settle <- function(fit, pairs, distance, learn) {
  for (round in seq_len(trend_control$most_rounds)) {
    note_progress("fitting the trend")
    fit <- with_curvature(with_noise(fit, pairs), pairs, learn)
    fit <- with_steps(fit, pairs)
    if (fit$state$distance < distance * (1 + length(fit$state$effects) / 100)) {
      break
    }
  }
  fit
}

# Converges at the present variances.
finish <- function(fit, pairs) {
  fit <- with_split(with_noise(fit, pairs), pairs, trend_control$split_steps)
  fit <- with_curvature(fit, pairs)
  with_steps(fit, pairs, last = TRUE)
}
