# Means, distribution functions and quantiles, with their intervals.

predict_mean <- function(fit, queries, options) {
  local <- measure(fit, queries, "mean", errors = options$errors)
  local <- blend_means(fit, queries, local, fit$y)
  if (!options$errors) {
    return(local$value[, 1])
  }
  result <- with_errors(local$value[, 1], local$value[, 2], local$n_eff)
  switch(
    options$interval,
    none = result,
    prediction = with_prediction(fit, queries, result, options$level),
    confidence = with_interval(
      result,
      critical_value(options$level, options$bias, mean_freedom(fit, local))
    )
  )
}

# At degree 1 the variance rests on all the neighbours, whatever the weights.
mean_freedom <- function(fit, local) {
  least <- if (fit$degree == 1) {
    max(fit[["k"]] - 1 - fit$space$columns, 1)
  } else {
    0
  }
  pmax(local$n_eff - 1, least)
}

# A new response is equally likely to fall in any of the gaps between k others.
with_prediction <- function(fit, queries, result, level) {
  size <- measure(fit, queries, "count", degree = 0)$n_eff
  rank <- floor((size + 1) * (1 - level) / 2 + 1e-9)
  if (any(rank < 1 & size > 0, na.rm = TRUE)) {
    warn(
      "A ", 100 * level, "% prediction interval needs at least ",
      ceiling(2 / (1 - level) - 1 - 1e-9), " neighbours. With fewer it is ",
      "their range, which covers less. Raise `k` or lower `level`."
    )
  }
  rank <- pmax(rank, 1)
  with_order_statistics(
    fit,
    queries,
    result,
    rank / size,
    (size + 1 - rank) / size
  )
}

# Adds the quantiles at `low` and `high`, which differ by row, as limits.
with_order_statistics <- function(fit, queries, result, low, high) {
  at <- cbind(low, high)[!is.na(queries$place), , drop = FALSE]
  queries$at <- clamp(replace(at, is.na(at), 0), 0, 1)
  limits <- measure_quantiles(
    fit,
    queries,
    width = ncol(at),
    warn = FALSE
  )$value
  half <- seq_len(ncol(at) / 2)
  result$lwr <- result$upr <- result$fit
  if (nrow(at) > 0) {
    result$lwr[] <- limits[, half]
    result$upr[] <- limits[, -half]
  }
  result
}

proportion_result <- function(p, n_eff, options) {
  if (!options$errors) {
    return(p)
  }
  result <- with_errors(p, sqrt(p * (1 - p) / n_eff), n_eff)
  if (options$interval == "band") {
    # Dvoretzky, Kiefer and Wolfowitz's bound on the bridge holds at every k.
    half <- (sqrt(log(2 / (1 - options$level)) / 2) + options$bias / 4) /
      sqrt(n_eff)
    result[c("lwr", "upr")] <- list(clamp(p - half, 0), clamp(p + half, 0, 1))
  } else if (options$interval == "confidence") {
    result <- with_wilson(result, options$critical)
  }
  result
}

local_cdf <- function(fit, queries, options, at) {
  local <- measure(
    fit,
    queries,
    "cdf",
    at = at,
    errors = options$errors,
    width = length(at)
  )
  blend_means(fit, queries, local, outer(fit$y[, 1], at, "<="))
}

predict_cdf <- function(fit, queries, options, at) {
  at <- check_numbers(at, "at", finite = FALSE)
  sorted <- sort.int(unique(at), method = "quick")
  local <- local_cdf(fit, queries, options, sorted)
  p <- value_block(local$value, 1, number_names(at), match(at, sorted))
  proportion_result(p, local$n_eff, options)
}

predict_prob <- function(fit, queries, options) {
  levels <- fit$response$levels
  local <- local_cdf(fit, queries, options, as.double(seq_along(levels)))
  p <- value_block(local$value, 1, levels)
  p[, -1] <- clamp(p[, -1] - p[, -length(levels)], 0)
  proportion_result(p, local$n_eff, options)
}

predict_quantile <- function(fit, queries, options, probs) {
  local <- measure_quantiles(
    fit,
    queries,
    at = probs,
    errors = options$errors,
    width = length(probs)
  )
  estimate <- value_block(local$value, 1, percent_names(probs))
  if (!options$errors) {
    return(estimate)
  }
  # The count of neighbours below a quantile is binomial.
  limits <- function(result, critical) {
    size <- clamp(round(result$n_eff), 1)
    p <- probs[col(size)]
    tail <- stats::pnorm(-critical)
    with_order_statistics(
      fit,
      queries,
      result,
      stats::qbinom(tail, size, p) / size,
      (stats::qbinom(1 - tail, size, p) + 1) / size
    )
  }
  result <- with_errors(estimate, estimate, local$n_eff)
  usual <- critical_value(0.95)
  spanned <- limits(result, usual)
  result$se.fit <- (spanned$upr - spanned$lwr) / (2 * usual)
  result$se.fit[result$n_eff < 2] <- NA
  if (options$interval == "none") {
    return(result)
  }
  if (options$critical != usual) {
    return(limits(result, options$critical))
  }
  c(result, spanned[c("lwr", "upr")])
}
