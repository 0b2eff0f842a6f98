# The scores that judge a trial fit.

uniform_scores <- function(x) (rank(x) - 0.5) / length(x)

# The mean `loss` at each k, which is a function of a statistic's values at the
# held rows.
losses_by_k <- function(fit, ks, statistic, loss, ...) {
  request <- new_request(fit, statistic, k = as.integer(ks), ...)
  value <- run_request(fit$queries, request)$value
  width <- ncol(value) / length(ks)
  at_k <- function(i) {
    losses <- loss(value[, (i - 1) * width + seq_len(width), drop = FALSE])
    sum(losses) / length(losses)
  }
  vapply(seq_along(ks), at_k, 0)
}

# A scorer has the responses `y` that trial fits hold, the `targets` whose
# slopes weight the covariates, the `degrees` worth trying, and `losses`, a
# function of a trial fit and decreasing values of k.
new_scorer <- function(model, estimator, trial) {
  if (estimator == "knn_survival") {
    return(survival_scorer(trial))
  }
  if (estimator == "knn_copula") {
    return(copula_scorer(trial))
  }
  discrete <- !is.null(model$response$levels) || length(unique(trial$y)) <= 2
  if (estimator == "knn_linear" || discrete) {
    return(mean_scorer(response_targets(model, trial$y), trial$held, discrete))
  }
  quantile_scorer(trial)
}

mean_scorer <- function(y, held, discrete) {
  list(
    name = if (discrete) "Brier score" else "mean squared error",
    y = y,
    targets = y,
    degrees = 0,
    losses = function(fit, ks) {
      losses_by_k(fit, ks, "mean", function(means) {
        ncol(y) * (means - y[held, ])^2
      })
    }
  )
}

# A response with few values is not continuous enough to move along a plane.
continuous_degrees <- function(y) {
  0:all(apply(y, 2, function(x) length(unique(x)) > min(10, length(x) / 2)))
}

quantile_scorer <- function(trial) {
  y <- trial$y
  probs <- c(0.05, 0.25, 0.5, 0.75, 0.95)
  p <- rep(probs, each = length(trial$held))
  list(
    name = "pinball loss",
    y = y,
    degrees = continuous_degrees(y),
    targets = cbind(uniform_scores(y), y / stats::sd(y) / sqrt(12)),
    taper = 0.9,
    losses = function(fit, ks) {
      losses_by_k(fit, ks, "quantile", at = probs, loss = function(quantiles) {
        miss <- y[trial$held] - quantiles
        miss * (p - (miss < 0))
      })
    }
  )
}

# The Brier score at several times. A row whose state is then known stands in
# for those like it that were censored.
survival_scorer <- function(trial) {
  time <- trial$y[, 1]
  event <- trial$y[, 2] == 1
  ends <- if (any(event)) time[event] else time
  times <- unique(stats::quantile(
    ends,
    c(0.2, 0.4, 0.6, 0.8),
    type = 1,
    names = FALSE
  ))
  censoring <- survival::survfit(
    survival::Surv(time, !event) ~ 1,
    timefix = FALSE
  )
  uncensored <- function(t, before) {
    pmax(
      c(1, censoring$surv)[
        findInterval(t, censoring$time, left.open = before) + 1
      ],
      0.05
    )
  }
  alive <- outer(time, times, ">")
  weight <- ifelse(
    alive,
    rep(1 / uncensored(times, FALSE), each = length(time)),
    event / uncensored(time, TRUE)
  )
  overall <- colSums(weight * alive) / colSums(weight)
  held <- trial$held
  list(
    name = "Brier score",
    y = trial$y,
    degrees = 0,
    targets = weight * (alive - rep(overall, each = length(time))),
    losses = function(fit, ks) {
      losses_by_k(fit, ks, "survival", at = times, loss = function(survival) {
        weight[held, ] * (alive[held, ] - survival)^2
      })
    }
  )
}

# A copula needs each margin's trend gone, and its own variation followed. The
# score adds the margins' squared errors, on a log scale as a Gaussian
# likelihood would, to that of the product of their residuals.
copula_scorer <- function(trial) {
  y <- trial$y
  held <- y[trial$held, , drop = FALSE]
  total <- pmax(apply(y, 2, stats::sd), 1e-300)
  loss <- function(moments) {
    miss <- held - moments[, 1:2]
    spread <- sqrt(clamp(colMeans(miss^2), 1e-300))
    a <- miss[, 1] / spread[1]
    b <- miss[, 2] / spread[2]
    r <- moments[, 4] / sqrt(moments[, 3] * moments[, 6])
    r <- 0.98 * replace(r, !is.finite(r), 0)
    joint <- log(1 - r^2) + (a^2 - 2 * r * a * b + b^2) / (1 - r^2)
    exp(sum(log(spread / total)) + mean(joint) / 2 - 1)
  }
  list(
    name = "Gaussian log score",
    y = y,
    degrees = continuous_degrees(y),
    targets = apply(y, 2, uniform_scores),
    losses = function(fit, ks) losses_by_k(fit, ks, "moments", loss)
  )
}
