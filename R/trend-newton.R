# Maximising the trend's penalised likelihood at given variances.
#
# A `state` has the `coefficients` and node `effects`, the `dispersion`, the
# effects' `spread`, and the `precision` of each coefficient's prior.

# Minus the log likelihood as `loss`, and the scores of the `effects` and
# `coefficients`. With `keep`, also each pair's weighted `residual` and
# `variance`, each effect's `information`, and the `squares` of the scores, with
# what the family expects of those.
trend_score <- function(pairs, model, state, keep = FALSE) {
  effects <- node_parts(model, state$coefficients) + state$effects
  score <- pair_score(
    pairs,
    model$pairs,
    state$coefficients[model$within],
    effects,
    keep
  )
  within <- score$coefficients
  score$coefficients <- node_totals(model, score$effects, pairs$layout)
  score$coefficients[model$within] <- within
  score
}

pair_score <- function(pairs, blocks, coefficients, effects, keep = FALSE) {
  score <- .Call(
    C_trend_score,
    pass_over_outcomes(
      pairs,
      terms = blocks,
      coefficients = as.double(coefficients),
      effects = effects,
      keep = keep
    )
  )
  c(score, list(loss = score$totals[1], squares = score$totals[2:3]))
}

# The quadratic approximation at a `score`: each effect's `information`, the
# `nodes`' matrices, the `split` of the terms of the pair in units of the
# dispersion, and the coefficients' information as `matrix`.
trend_curvature <- function(model, state, score, split, layout) {
  if (!is.null(split)) {
    split$within <- split$within / state$dispersion
  }
  information <- score$information / state$dispersion
  nodes <- node_matrices(state$spread, information, layout)
  list(
    information = information,
    nodes = nodes,
    split = split,
    matrix = trend_information(model, split, nodes$weight, layout)
  )
}

# The slope in the coefficients once the effects have followed their own
# `slope`.
profiled_slope <- function(model, curvature, slope, layout) {
  moved <- curvature$information *
    times_coupled(curvature$nodes$posterior, slope$effects, layout)
  profiled <- slope$coefficients - node_totals(model, moved, layout)
  if (length(model$within) > 0) {
    profiled[model$within] <- profiled[model$within] -
      curvature$split$shares %*% moved
  }
  profiled
}

# The score of the coefficients at zero, by the quadratic approximation.
pull_at_zero <- function(model, state, score, curvature, layout) {
  slope <- list(
    coefficients = score$coefficients / state$dispersion,
    effects = score$effects /
      state$dispersion -
      times_coupled(curvature$nodes$prior, state$effects, layout)
  )
  profiled_slope(model, curvature, slope, layout) +
    drop(curvature$matrix %*% state$coefficients)
}

# The regression between nodes sees each pair twice, so it takes the overall
# mean to be twice as uncertain as it is.
with_mean_once <- function(covariance, curvature, layout) {
  intercepts <- seq_along(layout$size)
  covariance[intercepts, intercepts] <- covariance[intercepts, intercepts] -
    1 / (2 * sum(curvature$information))
  covariance
}

# Newton's step for a `slope`, as one vector: coefficients and then effects.
newton_step <- function(model, curvature, slope, layout) {
  own <- seq_len(model$width)
  slope <- list(coefficients = slope[own], effects = slope[-own])
  step <- drop(
    curvature$covariance %*% profiled_slope(model, curvature, slope, layout)
  )
  moved <- node_parts(model, step)
  if (length(model$within) > 0) {
    moved <- moved + drop(step[model$within] %*% curvature$split$shares)
  }
  left <- slope$effects - curvature$information * moved
  c(step, times_coupled(curvature$nodes$posterior, left, layout))
}

# The penalised loss at a state, and its downhill slope as one vector.
penalised <- function(state, score, curvature, layout) {
  pull <- c(
    state$precision * state$coefficients,
    times_coupled(curvature$nodes$prior, state$effects, layout)
  )
  list(
    loss = score$loss /
      state$dispersion +
      sum(pull * c(state$coefficients, state$effects)) / 2,
    slope = c(score$coefficients, score$effects) / state$dispersion - pull
  )
}

moved_by <- function(state, step) {
  own <- seq_along(state$coefficients)
  state$coefficients <- state$coefficients + step[own]
  state$effects <- state$effects + step[-own]
  state
}

# A step that overshoots is halved at most this often.
most_halvings <- 30

# A loss that rises by less than this share has only been rounded.
loss_rounding <- 1e-12

# Quasi-Newton (L-BFGS) steps, which start from the `curvature` and so mend what
# it neglects. They stop after `steps`, or with one that moves the estimates
# by a squared distance below `tolerance`, in standard errors.
descend <- function(pairs, model, state, score, curvature, steps, tolerance) {
  layout <- pairs$layout
  now <- penalised(state, score, curvature, layout)
  past <- list()
  for (iteration in seq_len(steps)) {
    step <- quasi_newton(now$slope, past, function(slope) {
      newton_step(model, curvature, slope, layout)
    })
    gain <- sum(step * now$slope)
    if (iteration == 1) {
      state$distance <- gain
    }
    if (gain < tolerance) {
      return(moved_by(state, step))
    }
    for (halving in seq_len(most_halvings)) {
      moved <- moved_by(state, step)
      score <- trend_score(pairs, model, moved)
      after <- penalised(moved, score, curvature, layout)
      if (isTRUE(after$loss <= now$loss + loss_rounding * abs(now$loss))) {
        break
      }
      step <- step / 2
    }
    change <- now$slope - after$slope
    bend <- sum(step * change)
    if (!isTRUE(bend > 0)) {
      break
    }
    past <- c(list(list(step = step, change = change, bend = bend)), past)
    state <- moved
    now <- after
  }
  state
}

# The two loops of L-BFGS, with the newest of the `past` steps first.
quasi_newton <- function(slope, past, first_guess) {
  shares <- numeric(length(past))
  for (k in seq_along(past)) {
    shares[k] <- sum(past[[k]]$step * slope) / past[[k]]$bend
    slope <- slope - shares[k] * past[[k]]$change
  }
  step <- first_guess(slope)
  for (k in rev(seq_along(past))) {
    back <- sum(past[[k]]$change * step) / past[[k]]$bend
    step <- step + (shares[k] - back) * past[[k]]$step
  }
  step
}
