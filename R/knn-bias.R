# The bias that a tuned fit on rows allows for, in standard errors.
#
# No fit can see its own bias. But its fitted means are a truth much like the
# real one, and smoothing them again shows how far the smoother misses such a
# truth. A fit with no trend is also tried on an additive one, which shows bends
# that it has smoothed away. Tuning keeps the ratio of bias to error much the
# same at any size, so that is measured on a sample.

# The weights were set by simulation.
bias_control <- list(
  rows = 1500,
  # The second smoothing is judged at this many rows.
  held = 300,
  # The squared bias is the first number, for the chance that tuning went too
  # wide, plus the second times the mean squared miss.
  level = c(0.2, 1.1),
  survival = c(0.7, 1.2),
  dependence = c(1.2, 2.5),
  slope = c(0, 0.9),
  # For classes, it is this times the log likelihood that neighbours gain.
  classes = 0.25,
  # Few rows hide a signal altogether, so this over their number is added.
  few_rows = 60,
  most = 4,
  # A constant has the most, and a neighbourhood this power of its share of
  # that.
  unseen = 3,
  # No row's variance counts as less than this share of the mean.
  least_variance = 0.25,
  # A trend's slope is taken over this share of a standard deviation.
  step = 0.05,
  # A product of two numbers counts if it is this many standard errors from 0.
  product = 3.5
)

# The bias of a level and that of each slope, for settings tuned on `size` rows.
measure_bias <- function(settings, model, sorted, trend, size) {
  rows <- min(size, bias_control$rows)
  trial <- new_trial(model, sorted, trend, rows, rows)
  scorer <- new_scorer(model, settings$estimator, trial, trend)
  settings <- resized(settings, model$coding, rows / size, rows)
  if (!is.null(trend$splits)) {
    return(list(class_bias(settings, trial, scorer, size), NULL))
  }
  fit <- trial$fit(scorer$guided(settings), scorer$witness)
  local <- measure(fit, fit$queries, "mean", errors = TRUE)
  fitted <- local$value[, seq_len(ncol(fit$y)), drop = FALSE]
  fitted[is.na(fitted)] <- fit$y[is.na(fitted)]
  fit$queries <- take_rows(
    fit$queries,
    utils::head(trial$held, bias_control$held)
  )
  d <- if (settings$estimator == "knn_linear") model$coding$d else 0
  first <- smoothed_again(fit, fit$y, d, TRUE)
  usual <- rep(colMeans(first$variance, na.rm = TRUE), each = nrow(first$value))
  first$variance <- pmax(first$variance, bias_control$least_variance * usual)
  missed <- function(y, truth) {
    squares <- (smoothed_again(fit, y, d)$value - truth)^2 /
      first$variance[, seq_len(NCOL(truth))]
    squares <- clamp(squares, 0, (2 * bias_control$most)^2)
    means <- colMeans(squares, na.rm = TRUE)
    means <- c(mean(means[seq_len(ncol(y))]), means[-seq_len(ncol(y))])
    replace(means, is.na(means), 0)
  }
  squares <- missed(fitted, first$value)
  if (is.null(trend) && ncol(model$y) == 1 && is.null(model$response$levels)) {
    truth <- additive_truth(model, sorted, trial$rows, nrow(first$value), d)
    squares <- pmax(squares, missed(truth$y, truth$value))
  }
  if (!is.null(trend$left)) {
    dependence <- trial$scores[, 3, drop = FALSE]
    squares <- max(squares, missed(dependence, dependence[fit$queries$place]))
  }
  bias <- function(part, squares, unseen = 0) {
    weights <- bias_control[[part]]
    as_bias(weights[1] + weights[2] * squares + unseen, size)
  }
  part <- switch(
    settings$estimator,
    knn_survival = "survival",
    knn_copula = "dependence",
    "level"
  )
  list(
    bias(part, squares[1], unseen_bias(mean(local$n_eff) / rows, rows / size)),
    stats::setNames(bias("slope", squares[-1]), model$coding$names[seq_len(d)])
  )
}

# The squared bias from effects that were too weak to find. They matter when a
# neighbourhood holds much of the sample, and most of all to a constant.
# `sampled` is the sample's share of the rows that tuning saw.
unseen_bias <- function(share, sampled) {
  bias_control$most^2 * share^bias_control$unseen * sqrt(sampled)
}

as_bias <- function(squares, rows) {
  pmin(sqrt(squares + bias_control$few_rows / rows), bias_control$most)
}

# The trend's own error is in the variance. What the neighbours find beyond it,
# they find only in part.
class_bias <- function(settings, trial, scorer, size) {
  fit <- trial$fit(c(settings, fixed = TRUE), scorer$y)
  gain <- scorer$alone - sum(trial$weight * scorer$losses(fit, settings$k))
  found <- clamp(bias_control$classes * gain * settings$k, 0, bias_control$most)
  rows <- length(trial$rows)
  flat <- !any(settings$relative > 0)
  as_bias(found + unseen_bias(flat, rows / size), rows)
}

# The local means of `y` and then `d` slopes, with their `variance` if wanted.
smoothed_again <- function(fit, y, d, errors = FALSE) {
  fit$index <- with_responses(fit$index, y)
  if (d > 0) {
    fit$coding$d <- d
    planes <- measure_planes(fit, fit$queries, errors)
    diagonal <- seq(1, (d + 1)^2, d + 2)
    return(list(
      value = planes$coefficients,
      variance = planes$covariance[, diagonal, drop = FALSE]
    ))
  }
  local <- measure(fit, fit$queries, "mean", errors = errors)$value
  means <- seq_len(ncol(y))
  list(
    value = local[, means, drop = FALSE],
    variance = local[, -means, drop = FALSE]^2
  )
}

# An additive fit `y` at some `rows`; and at the first `held` of them, its
# `value` and its slopes along `d` numbers, per standard deviation.
additive_truth <- function(model, sorted, rows, held, d) {
  sorted$rows <- rows
  trend <- fit_row_trend(model, "mean", sorted)
  x <- model$x[rows, , drop = FALSE]
  scores <- trend$scores[rows, , drop = FALSE]
  unit <- stats::.lm.fit(cbind(1, scores), model$y[rows])$coefficients[2]
  x <- x[seq_len(held), , drop = FALSE]
  steps <- bias_control$step * summarise_columns(model$x, TRUE)$sd
  slopes <- lapply(seq_len(d), function(k) {
    own <- Filter(function(basis) basis$column == k, trend$bases)
    if (length(own) == 0) {
      return(numeric(held))
    }
    beta <- trend$coefficients[additive_layout(trend$bases)$column == k, ]
    (basis_rows(own[[1]], x + steps[k]) -
      basis_rows(own[[1]], x - steps[k])) %*%
      beta /
      (2 * bias_control$step)
  })
  truth <- list(
    y = unit * scores,
    value = unit * as_columns(c(list(scores[seq_len(held)]), slopes), held)
  )
  if (d > 1) with_products(truth, model, rows, d) else truth
}

# A plane's level follows a product of two numbers far better than its slopes
# do. So the truth also gets the products that its residuals clearly show.
with_products <- function(truth, model, rows, d) {
  x <- apply_scale(learn_scale(model$x, d, "sd"), model$x[rows, 1:d])
  left <- model$y[rows] - c(truth$y)
  size <- summarise_columns(left, TRUE)$sd
  left <- standardised(left)
  x <- clamp(x, -tame_line, tame_line)
  pull <- crossprod(x, left * x)
  clear <- pull^2 > bias_control$product^2 * crossprod(x^2, left^2 * x^2)
  diag(clear) <- FALSE
  sizes <- clear * ratio_or_zero(pull, crossprod(x^2))
  slopes <- size * x %*% sizes
  level <- rowSums(slopes * x) / 2
  held <- seq_len(nrow(truth$value))
  list(
    y = truth$y + level,
    value = truth$value + cbind(level, slopes)[held, , drop = FALSE]
  )
}

# Settings for `by` times as many rows, which are `n`.
resized <- function(settings, coding, by, n) {
  if (is.null(settings$bandwidth)) {
    settings$k <- as.integer(clamp(
      round(grown_k(settings, by)),
      min(settings$k, 10),
      n - 1
    ))
    return(settings)
  }
  # A narrower window. A rare level was sampled whole and gains no rows, so it
  # must not get more of other levels, or of the overall mean.
  h <- settings$bandwidth
  d <- sum(is_number(coding) & is.finite(h))
  settings$pseudo_count <- settings$pseudo_count / by
  settings$bandwidth[] <- ifelse(
    is_number(coding),
    h / by^(1 / (4 + d)),
    h / (h + by * (1 - h))
  )
  settings
}
