# Hubs: nodes whose own effects are far beyond the others'.
#
# Under a normal prior, one hub among a few dozen nodes is credited to whichever
# covariates set it apart. So once the covariates have had their chance, a node
# that still stands out has its prior variance stretched, and the trend is
# fitted again. An effect that several nodes share leaves none standing out.

hub_rules <- list(
  # A node's variance is stretched beyond this many robust standard deviations,
  # by this power of the excess.
  beyond = 3,
  power = 4,
  # Hubs are looked for this many times, as each refit shows them more clearly.
  rounds = 2,
  # A lesser stretch is not worth a refit.
  least = 1.5,
  # Hubs are no more than this share of an end's nodes, held within these two
  # counts. More are part of the network's nature, and may follow a covariate.
  share = 0.08,
  counts = c(2, 8)
)

# If there are hubs, the fit gains the `stretch` of each effect, which the
# layout of any further work on it must have.
allow_for_hubs <- function(fit, pairs) {
  layout <- pairs$layout
  most <- clamp(
    hub_rules$share * layout$size,
    hub_rules$counts[1],
    hub_rules$counts[2]
  )
  for (round in seq_len(hub_rules$rounds)) {
    stretch <- hub_stretch(fit, layout)
    hubs <- tabulate(layout$end[stretch > hub_rules$least], length(most))
    if (all(hubs == 0) || any(hubs > most)) {
      break
    }
    pairs$layout$stretch <- fit$stretch <- stretch
    fit <- settle(fit, pairs, trend_control$rough, TRUE)
    fit <- grow_trend(fit, pairs, FALSE, trend_control$rough)
  }
  fit
}

# A node's `own` effect is what its pairs alone say, with their `noise`.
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

# Adds the hubs' variance to a trend's `spread`, of which it is the `hub_share`,
# and to the `doubt` about the overall level. An undirected pair has that twice.
with_hub_spread <- function(trend, stretch, layout) {
  if (is.null(stretch)) {
    return(trend)
  }
  ends <- seq_along(layout$size)
  own <- lapply(layout$at, function(at) {
    hub <- stretch[at] > 1
    effects <- trend$effects[at] * hub
    effects - mean(effects)
  })
  added <- vapply(own, function(x) mean(x^2), 0)
  both <- if (!is.null(layout$twin)) mean(own[[1]] * own[[2]])
  trend$spread <- trend$spread + c(added, both)
  trend$doubt <- trend$doubt + sum(added / layout$size) * (2 / length(ends))^2
  trend$hub_share <- sum(added) / sum(trend$spread[ends])
  trend
}
