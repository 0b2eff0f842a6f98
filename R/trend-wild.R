# A few wild outcomes can hold nearly all the variance, and then decide which
# covariates seem to matter. The estimand is the mean, so they cannot be left
# out. But where they fall on pairs at random, and on either side alike, they
# say nothing of any covariate, and what is wild in them is shared among all
# pairs. A long tail on one side, at some nodes, or on the side that the
# covariates predict, is left as it is.

wild_rules <- list(
  # An outcome is wild beyond this many times the distance from the median
  # within which this share of them lie. That is 3.3 normal deviations.
  reach = 2,
  body = 0.9,
  # Wild parts are shared only if that takes away this much of the variance,
  # and none of those patterns is this many standard errors from what chance
  # would give.
  variance = 0.25,
  evidence = 3
)

# The wild part of each outcome, less the mean of those parts, or NULL. A term
# of the pair could explain outcomes that seem to fall at random.
wild_parts <- function(pairs, variables) {
  if (
    pairs$family$name != "gaussian" ||
      pairs$listed < length(pairs$y) ||
      any(block_field(variables, "source") != "node")
  ) {
    return(NULL)
  }
  root <- sqrt(pairs$weight)
  z <- root * (pairs$y - stats::median(pairs$y))
  beyond <- beyond_reach(z)
  tamed <- any(beyond != z) &&
    sum((z - beyond)^2) < (1 - wild_rules$variance) * sum(z^2) &&
    is_scattered(sign(beyond), pairs)
  if (tamed) beyond / root - weighted_mean(beyond / root, pairs)
}

# The wild part of each of some deviations `z`.
beyond_reach <- function(z) {
  reach <- wild_rules$reach *
    stats::quantile(abs(z), wild_rules$body, names = FALSE)
  z - clamp(z, -reach, reach)
}

# Could these `signs`, most of them 0, have been dealt to the pairs by chance?
is_scattered <- function(signs, pairs) {
  count <- sum(signs != 0)
  seen <- effect_sums(pairs, abs(signs))
  expected <- effect_sums(pairs, rep(count / length(signs), length(signs)))
  nodes <- sum(expected > 0)
  crowding <- sum(ratio_or_zero((seen - expected)^2, expected))
  abs(sum(signs)) < wild_rules$evidence * sqrt(count) &&
    crowding - nodes < wild_rules$evidence * sqrt(2 * nodes)
}

# Do the wild parts follow the `mean` that was fitted without them, or a trend
# of their own? That trend is fitted to their signed ranks, in which no few
# outcomes are decisive.
wild_follows <- function(pairs, variables, mean) {
  if (is.null(pairs$wild)) {
    return(FALSE)
  }
  follows <- function(wild, mean) {
    scores <- pairs$weight * wild * (mean - weighted_mean(mean, pairs))
    abs(sum(scores)) > wild_rules$evidence * sqrt(sum(scores^2))
  }
  if (follows(pairs$wild, mean)) {
    return(TRUE)
  }
  beyond <- beyond_reach(sqrt(pairs$weight) * (pairs$y - mean))
  at <- which(beyond != 0)
  if (length(at) < wild_rules$evidence^2) {
    return(FALSE)
  }
  ranks <- replace(beyond, at, sign(beyond[at]) * rank(abs(beyond[at])))
  ranks <- ranks / sqrt(pairs$weight)
  ranks <- ranks - weighted_mean(ranks, pairs)
  pairs$y <- ranks / sqrt(weighted_mean(ranks^2, pairs))
  pairs[c("wild", "mean")] <- list(NULL, 0)
  variables <- Filter(function(x) x$form != "offset", variables)
  follows(pairs$y, fit_trend(pairs, variables)$mean)
}

# The outcomes that the trend and the local step are fitted to.
tame_outcomes <- function(pairs) {
  if (is.null(pairs$wild)) pairs$y else pairs$y - pairs$wild
}

# The wild parts are still noise in each outcome, and in the overall mean, which
# is the sum of the intercepts at two ends.
with_wild_noise <- function(trend, pairs) {
  noise <- sum(pairs$weight * pairs$wild^2) / pairs$count
  trend$dispersion <- trend$dispersion + noise
  intercepts <- seq_along(pairs$layout$size)
  trend$covariance <- lapply(trend$covariance, function(x) {
    x[intercepts, intercepts] <- x[intercepts, intercepts] +
      noise / pairs$mass / 4
    x
  })
  trend
}
