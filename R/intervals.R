# Confidence intervals, shared by both families.

# A tuned fit is biased by about `bias` standard errors, so its critical value
# is the `level` quantile of |N(bias, 1)|. Few degrees of freedom widen that as
# they would a t interval.
critical_value <- function(level, bias = 0, freedom = Inf) {
  tail <- (1 + level) / 2
  normal <- stats::qnorm(tail)
  shifted <- if (bias > 0) sqrt(stats::qchisq(level, 1, bias^2))
  widening <- if (bias > 0 && normal > 0) shifted / normal else 1
  freedom[!is.na(freedom) & freedom <= 0] <- NA
  distinct <- unique.default(freedom)
  (widening * stats::qt(tail, distinct))[match(freedom, distinct)]
}

# The two-sided p-value at which such an interval just reaches zero. It is found
# by halving, along the quantiles of |N(bias, 1)|.
biased_p_value <- function(statistic, bias, freedom) {
  size <- abs(statistic)
  if (bias == 0) {
    return(2 * stats::pt(-size, freedom))
  }
  tail <- function(at) (stats::pnorm(bias - at) + stats::pnorm(-bias - at)) / 2
  low <- 0
  # No tail beyond this many errors is worth telling from another.
  for (step in 32 * 2^-seq_len(32)) {
    at <- low + step
    critical <- at * stats::qt(tail(at), freedom) / stats::qnorm(tail(at))
    low <- low + step * (critical < size)
  }
  2 * tail(low)
}

with_interval <- function(result, critical, low = -Inf, high = Inf) {
  result$lwr <- clamp(result$fit - critical * result$se.fit, low = low)
  result$upr <- clamp(result$fit + critical * result$se.fit, high = high)
  result
}

# Wilson's interval for a proportion of `n` trials.
with_wilson <- function(result, critical, n = result$n_eff) {
  p <- result$fit
  pull <- critical^2 / n
  centre <- (p + pull / 2) / (1 + pull)
  half <- sqrt(pull * p * (1 - p) + pull^2 / 4) / (1 + pull)
  result$lwr <- clamp(centre - half, 0, p)
  result$upr <- clamp(centre + half, p, 1)
  result
}

warn_empty <- function(count, all, gets_mean) {
  if (count > 0) {
    warn(
      count_of(count, "query", "queries"), " of ",
      with_commas(all),
      " had an empty window and got ",
      if (gets_mean) "the overall mean" else "NA", ". A wider bandwidth would ",
      "reach them."
    )
  }
}
