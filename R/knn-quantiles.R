# Quantiles, and the intervals that are made of order statistics.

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
  n_eff <- local$n_eff / variance_inflation(fit, queries, local$n_eff, "chance")
  if (!is.null(fit[["weights"]])) {
    n_eff <- n_eff / quantile_weighting(fit, queries, estimate)
  }
  result <- with_errors(estimate, estimate, n_eff)
  usual <- critical_value(0.95)
  spanned <- with_quantile_limits(fit, queries, result, probs, usual)
  result$se.fit <- (spanned$upr - spanned$lwr) / (2 * usual)
  result$se.fit[result$n_eff < 2] <- NA
  if (options$interval == "none") {
    return(result)
  }
  if (options$critical != usual) {
    return(with_quantile_limits(fit, queries, result, probs, options$critical))
  }
  c(result, spanned[c("lwr", "upr")])
}

# The count of neighbours below a quantile is binomial. Its limits may ask for a
# neighbour beyond the last, which a tuned fit finds by stretching their range.
with_quantile_limits <- function(fit, queries, result, probs, critical) {
  size <- clamp(round(result$n_eff), 1)
  p <- probs[col(size)]
  tail <- stats::pnorm(-critical)
  low <- binomial_quantile(tail, size, p) / size
  high <- (binomial_quantile(1 - tail, size, p) + 1) / size
  result <- with_order_statistics(fit, queries, result, low, high)
  few <- list(lwr = which(low == 0), upr = which(high > 1))
  if (!fit$tuning$tuned || sum(lengths(few)) == 0) {
    return(result)
  }
  range <- with_order_statistics(fit, queries, result, 0 * size, size / size)
  levels <- with_wilson(list(fit = p), critical, size)
  tails <- list(lwr = levels$lwr, upr = 1 - levels$upr)
  for (side in names(few)) {
    at <- few[[side]]
    stretched <- stretched_limits(fit, range, size, tails[[side]], at)
    result[[side]][at] <- stretched[[side]][at]
  }
  result
}

# The rarer outcome is counted, since R 4.2's qbinom() can be far out for a `p`
# near 1 and thousands of trials.
binomial_quantile <- function(level, size, p) {
  rare <- stats::qbinom(ifelse(p > 0.5, 1 - level, level), size, pmin(p, 1 - p))
  ifelse(p > 0.5, size - rare, rare)
}

quantile_weighting <- function(fit, queries, quantiles) {
  queries$at <- support_edge(
    fit,
    quantiles[!is.na(queries$place), , drop = FALSE]
  )
  shares <- lapply(c("cdf", "squared_cdf"), function(statistic) {
    measure(fit, queries, statistic, width = ncol(quantiles))$value
  })
  if (nrow(queries$at) > 0) weighting_effect(shares[[1]], shares[[2]]) else 1
}

# A new response is equally likely to fall in any of the gaps between k others.
with_prediction <- function(fit, queries, result, level) {
  size <- measure(fit, queries, "count", degree = 0)$n_eff
  tail <- (1 - level) / 2
  least <- ceiling(1 / tail - 1 - 1e-9)
  at_hand <- if (fit$tuning$tuned) nrow(fit$y) else size[which(size > 0)]
  if (any(at_hand < least)) {
    warn(
      "A ", 100 * level, "% prediction interval needs at least ", least,
      if (fit$tuning$tuned) " rows" else " neighbours", ". With fewer it ",
      "keeps to their range, which covers less. ",
      if (fit$tuning$tuned) "Lower" else "Raise `k` or lower", " `level`."
    )
  }
  rank <- pmax(floor((size + 1) * tail + 1e-9), 1)
  result <- with_order_statistics(
    fit,
    queries,
    result,
    rank / size,
    (size + 1 - rank) / size
  )
  few <- fit$tuning$tuned & 1 / (size + 1) > tail
  stretched_limits(fit, result, size, rep(tail, length(size)), which(few))
}

# Tuning may choose too `few` neighbours for their range, which the `result` has
# as its limits, to leave so small a `tail`. The range is then stretched as a t
# interval would be. Fewer than two show no spread, and get the whole range.
stretched_limits <- function(fit, result, size, tail, few) {
  ends <- range(fit$y)
  unbounded <- size[few] < 2 | tail[few] == 0
  size <- pmax(size[few], 2)
  by <- stats::qt(tail[few], size - 1) / stats::qt(1 / (size + 1), size - 1)
  centre <- (result$lwr[few] + result$upr[few]) / 2
  half <- replace(pmax(by, 1) * (result$upr[few] - centre), unbounded, Inf)
  held <- function(x) nearest_support(fit, clamp(x, ends[1], ends[2]))
  result$lwr[few] <- held(centre - half)
  result$upr[few] <- held(centre + half)
  result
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
  result$upr <- result$lwr <- result$fit
  if (nrow(at) > 0) {
    result$lwr[] <- limits[, half]
    result$upr[] <- limits[, -half]
  }
  result
}
