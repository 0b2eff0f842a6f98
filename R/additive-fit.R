# Fitting an additive model on rows, to a mean, to odds or to a hazard.
#
# Each block has a prior variance, which is found from the data by MacKay's
# updates and drawn toward that of the other blocks of its kind. Covariates that
# may be idle are then shrunk further, as additive-evidence.R says.

additive_control <- list(
  # The prior variances to start from; that of the intercept is fixed.
  start = c(intercept = 100, line = 0.1, curve = 0.01, level = 0.1),
  # Separated classes would raise a variance without end.
  range = c(1e-9, 1e3),
  # Other blocks of its kind count as this many degrees of freedom in a block's.
  pooling = 0.5,
  # Newton's steps end when no more is to gain, in log likelihood, or at so
  # many.
  gain = 0.2,
  steps = c(least = 4, most = 8)
)

weighted_products <- function(z, weight) {
  .Call(
    C_weighted_products,
    list(threads = wanted_threads(), z = z, weight = weight)
  )
}

quadratic_forms <- function(z, a) {
  .Call(C_quadratic_forms, list(threads = wanted_threads(), z = z, a = a))
}

# The covariance before idle covariates were shrunk away has this share in that
# of the result, for the chance that they were not idle.
undoubted_share <- 0.4

# `likelihood(eta)` gives the log likelihood's `value`, and each row's `score`
# and `information`. If it is that of `least_squares`, the dispersion is
# estimated. Returns the `coefficients`, their `covariance`, the mean
# `information`, the `shift` in each row's predictor if it is left out, and the
# `chances` that the covariates matter.
fit_likelihood <- function(
  z,
  layout,
  likelihood,
  start = 0,
  least_squares = FALSE
) {
  advance <- function(fit, precision) {
    note_progress("fitting the trend")
    if (is.null(fit$products) || !least_squares) {
      fit$products <- weighted_products(z, fit$at$information)
    }
    toward_mode(fit, precision, z, likelihood)
  }
  fit <- list(
    beta = c(start, numeric(ncol(z) - 1)),
    at = likelihood(rep(start, nrow(z))),
    dispersion = 1
  )
  fit <- first <- fit_variances(fit, layout, advance, least_squares)
  chances <- inclusion_chances(list(first), layout, nrow(z))
  precision <- doubted_precision(first, layout, chances)
  for (step in seq_len(additive_control$steps[["least"]] * any(chances < 1))) {
    fit <- advance(fit, precision)
    if (fit$settled || least_squares) {
      break
    }
  }
  # The first fit may have taken some of the noise for signal.
  noise <- if (least_squares) -2 * fit$at$value / nrow(z) else 1
  if (doubt_is_costly(first, fit, z, likelihood, length(chances), noise)) {
    fit <- first
    chances[] <- 1
  }
  list(
    coefficients = fit$beta,
    covariance = fit$covariance +
      undoubted_share * (first$covariance - fit$covariance),
    information = mean(fit$at$information) / fit$dispersion,
    shift = shift_without(fit, z),
    chances = chances
  )
}

# How each row's predictor changes after one Newton step without that row.
shift_without <- function(fit, z) {
  spread <- quadratic_forms(z, fit$covariance) / fit$dispersion
  -spread * fit$at$score / pmax(1 - spread * fit$at$information, least_rest)
}

# Takes turns to `advance` the coefficients and to update their prior variances.
fit_variances <- function(fit, layout, advance, least_squares) {
  kind <- layout$kind[!duplicated(layout$block)]
  variance <- additive_control$start[kind]
  steps <- additive_control$steps
  for (step in seq_len(steps[["most"]])) {
    fit <- advance(fit, 1 / variance[layout$block])
    if (step >= steps[["least"]] && fit$settled || step == steps[["most"]]) {
      return(fit)
    }
    sums <- rowsum(cbind(fit$beta^2, fit$freedom), layout$block)
    variance <- next_variances(variance, kind, sums)
    if (least_squares) {
      rest <- max(length(fit$at$score) - sum(fit$freedom), 1)
      fit$dispersion <- max(-2 * fit$at$value / rest, least_dispersion)
    }
  }
}

# Moves a fit's coefficients `beta` toward their mode under a prior `precision`,
# by as much of Newton's step as does not overshoot.
toward_mode <- function(fit, precision, z, likelihood) {
  penalised <- function(at, beta) {
    at$value / fit$dispersion - sum(precision * beta^2) / 2
  }
  fit <- with_prior(fit, precision)
  pull <- drop(crossprod(z, fit$at$score)) /
    fit$dispersion -
    precision * fit$beta
  change <- drop(fit$covariance %*% pull)
  before <- penalised(fit$at, fit$beta)
  for (share in 2^-(0:10)) {
    beta <- fit$beta + share * change
    at <- likelihood(drop(z %*% beta))
    if (isTRUE(penalised(at, beta) >= before - 1e-6)) {
      break
    }
  }
  fit[c("beta", "at")] <- list(beta, at)
  fit$settled <- sum(change * pull) < additive_control$gain
  fit
}

with_prior <- function(fit, precision) {
  fit$precision <- precision
  fit$information <- with_ridge(fit$products / fit$dispersion, precision)
  fit$covariance <- invert_steadily(fit$information)
  fit$freedom <- pmax(1 - precision * diag(fit$covariance), 0)
  fit
}

# Of a response with variance 1. Any less would leave the equations singular.
least_dispersion <- 1e-6

# No row's leverage is taken to be nearer to 1 than this.
least_rest <- 0.01

# `sums` holds each block's squared coefficients and degrees of freedom.
next_variances <- function(variance, kind, sums) {
  kind <- match(kind, unique(kind))
  kinds <- rowsum(
    cbind(sums[, 1] / variance, sums[, 2], log(variance), 1),
    kind
  )
  common <- exp(kinds[, 3] / kinds[, 4]) * kinds[, 1] / pmax(kinds[, 2], 1e-9)
  pooling <- additive_control$pooling
  moved <- (sums[, 1] + pooling * common[kind]) / (sums[, 2] + pooling)
  c(
    variance[1],
    clamp(moved[-1], additive_control$range[1], additive_control$range[2])
  )
}

# For a response of variance 1.
squares_likelihood <- function(y, weight) {
  function(eta) {
    list(
      value = -sum(weight * (y - eta)^2) / 2,
      score = weight * (y - eta),
      information = weight
    )
  }
}

fit_additive_mean <- function(z, layout, y, weight) {
  fit_likelihood(z, layout, squares_likelihood(y, weight), 0, TRUE)
}

# Only the `coefficients` for each column of `y`, and the `chances` of mattering
# to any of them. They are rough, since the variances stay as they start.
sketch_additive_means <- function(z, layout, y, weight) {
  precision <- 1 / additive_control$start[layout$kind]
  fit <- with_prior(
    list(products = weighted_products(z, weight), dispersion = 1),
    precision
  )
  coefficients <- fit$covariance %*% crossprod(z, weight * y)
  fits <- apply(coefficients, 2, function(beta) c(fit, list(beta = beta)))
  list(
    coefficients = coefficients,
    chances = inclusion_chances(fits, layout, nrow(z))
  )
}

fit_additive_odds <- function(z, layout, y, weight) {
  likelihood <- function(eta) {
    p <- stats::plogis(eta)
    list(
      value = sum(weight * log(abs(1 - y - p))),
      score = weight * (y - p),
      information = weight * p * (1 - p)
    )
  }
  share <- (sum(weight * y) + 1 / 2) / (sum(weight) + 1)
  fit_likelihood(z, layout, likelihood, stats::qlogis(share))
}

# Cox's model, as Poisson counts whose exposure is Breslow's baseline.
fit_additive_hazard <- function(z, layout, y, event, weight) {
  sets <- risk_sets(y, event, weight)
  likelihood <- function(eta) {
    risk <- weight * exp(eta)
    at_risk <- sets$at_risk(risk)
    expected <- risk * sets$while_at_risk(sets$deaths / at_risk)
    list(
      value = sum(weight * event * eta) - sum(sets$deaths * log(at_risk)),
      score = weight * event - expected,
      information = expected
    )
  }
  fit_likelihood(z, layout, likelihood)
}

# `y` holds the times, a status and any times of entry. Returns the `deaths` at
# each time of an event, and one more than the place of each row's `last` such
# time. at_risk() sums a value of the rows for each time, and while_at_risk() a
# value of the times for each row.
risk_sets <- function(y, event, weight) {
  times <- sort(unique(y[event, 1]))
  last <- findInterval(y[, 1], times) + 1
  entry <- if (ncol(y) > 2) y[, 3] else rep(-Inf, nrow(y))
  before <- findInterval(entry, times) + 1
  size <- length(times) + 1
  list(
    deaths = sum_by(weight * event, last, size)[-1],
    last = last,
    at_risk = function(risk) {
      leaving <- sum_by(risk, last, size) - sum_by(risk, before, size)
      pmax(rev(cumsum(rev(leaving)))[-1], 1e-300)
    },
    while_at_risk = function(hazard) {
      passed <- c(0, cumsum(hazard))
      passed[last] - passed[before]
    }
  )
}
