# Hubs: nodes whose own effects are far beyond the others'.
#
# Under a normal prior, one hub among a few dozen nodes is credited to whichever
# covariates set it apart. So once the covariates have had their chance, a node
# that still stands out has its prior variance stretched, and the trend is fitted
# again. An effect that several nodes share leaves none of them standing out.

hub_rules <- list(
  # A node's variance is stretched beyond this many robust standard deviations,
  # by this power of the excess.
  beyond = 3,
  power = 4,
  # Hubs are looked for this many times, as each refit shows them more clearly.
  rounds = 2,
  # A lesser stretch is not worth a refit.
  least = 1.5
)

# Returns list(fit, pairs), whose layout has the `stretch` of each effect.
allow_for_hubs <- function(fit, pairs) {
  for (round in seq_len(hub_rules$rounds)) {
    stretch <- hub_stretch(fit, pairs$layout)
    if (max(stretch) < hub_rules$least) {
      break
    }
    pairs$layout$stretch <- fit$stretch <- stretch
    fit <- settle(fit, pairs, trend_control$rough, TRUE)
    fit <- grow_trend(fit, pairs, FALSE, trend_control$rough)
  }
  list(fit = fit, pairs = pairs)
}

hub_stretch <- function(fit, layout) {
  information <- fit$score$information / fit$state$dispersion
  noise <- 1 / pmax(information, negligible_size)
  own <- fit$state$effects + noise * fit$score$effects / fit$state$dispersion
  spread <- fit$state$spread[layout$end]
  z <- own / sqrt(spread + noise)
  for (at in layout$at) {
    least <- sqrt(stats::median(noise[at] / (spread[at] + noise[at])))
    centre <- stats::median(z[at])
    z[at] <- (z[at] - centre) / max(stats::mad(z[at], centre), least)
  }
  excess <- pmax(abs(z) / hub_rules$beyond, 1)^hub_rules$power - 1
  # No variance is stretched beyond the square of the effect itself.
  pmax(pmin(1 + excess * (1 + noise / spread), own^2 / spread), 1)
}

# A trend's `spread` is that of all its nodes, hubs and all, and what those add
# leaves the overall level in `doubt`.
with_hub_spread <- function(trend, stretch, layout) {
  if (is.null(stretch)) {
    return(trend)
  }
  ends <- seq_along(layout$size)
  added <- trend$spread[ends] * vapply(layout$at, \(at) mean(stretch[at]) - 1, 0)
  trend$spread[ends] <- trend$spread[ends] + added
  trend$doubt <- trend$doubt + sum(added / layout$size) * (2 / length(ends))^2
  trend$hub_share <- sum(added) / sum(trend$spread[ends])
  trend
}
