# The prior of the node effects, and what it makes of the data on each node.
#
# Effects are in one vector: the nodes', or if the ends are apart, the senders'
# and then the receivers'. A `spread` is their variance at each end and, in a
# directed network, the covariance of a node's two effects.

# A variance that is estimated at zero is not known to be zero. It is kept this
# many of its own standard errors above.
least_node_variance <- 0.25

most_node_correlation <- 0.95

# Which `end` each effect is at, and the `twin` at the other end.
effect_layout <- function(pairs) {
  size <- pairs$size[seq_len(1 + pairs$apart)]
  twins <- pairs$apart && isFALSE(pairs$bipartite)
  list(
    size = size,
    end = rep(seq_along(size), size),
    at = Map(function(n, last) last - n + seq_len(n), size, cumsum(size)),
    twin = if (twins) c(size[1] + seq_len(size[1]), seq_len(size[1]))
  )
}

# The factor by which each effect's prior variance exceeds its end's.
effect_stretch <- function(layout) {
  if (is.null(layout$stretch)) rep(1, length(layout$end)) else layout$stretch
}

# The `effects` at each of the two ends of a pair, among nodes of some `size`.
effects_by_end <- function(effects, size) {
  list(utils::head(effects, size[1]), utils::tail(effects, size[2]))
}

# A matrix over effects that couples only twins is list(own, twin). This is its
# product with a vector.
times_coupled <- function(matrix, x, layout) {
  if (is.null(layout$twin)) {
    return(matrix$own * x)
  }
  matrix$own * x + matrix$twin * x[layout$twin]
}

# With prior covariance S and the data's diagonal `information` D, returns the
# `prior` precision S^-1, the `posterior` covariance (D + S^-1)^-1, and the
# `weight` (S + D^-1)^-1 that each node has in a regression on its covariates.
node_matrices <- function(spread, information, layout) {
  stretch <- effect_stretch(layout)
  variance <- spread[layout$end] * stretch
  if (is.null(layout$twin)) {
    shrink <- 1 / (1 + information * variance)
    return(list(
      prior = list(own = 1 / variance),
      posterior = list(own = variance * shrink),
      weight = list(own = information * shrink)
    ))
  }
  both <- stretch * stretch[layout$twin]
  covariance <- spread[3] * sqrt(both)
  volume <- (spread[1] * spread[2] - spread[3]^2) * both
  other <- information[layout$twin]
  other_variance <- variance[layout$twin]
  shrink <- 1 /
    (1 +
      information * variance +
      other * other_variance +
      information * other * volume)
  list(
    prior = list(own = other_variance / volume, twin = -covariance / volume),
    posterior = list(
      own = (variance + other * volume) * shrink,
      twin = covariance * shrink
    ),
    weight = list(
      own = information * (1 + other * other_variance) * shrink,
      twin = -information * other * covariance * shrink
    )
  )
}

# A step of Fisher scoring for the spread. `evidence` is the effects times their
# `information` plus their score, and the covariates have `used` up so many
# degrees of freedom.
update_spread <- function(spread, information, evidence, used, layout) {
  # In units of its own stretch, every effect has its end's variance.
  stretch <- effect_stretch(layout)
  layout$stretch <- NULL
  matrices <- node_matrices(spread, information * stretch, layout)
  effects <- times_coupled(matrices$posterior, evidence * sqrt(stretch), layout)
  pull <- times_coupled(matrices$prior, effects, layout)
  weight <- matrices$weight
  by_end <- function(x) vapply(layout$at, function(at) sum(x[at]), 0)
  curvature <- by_end(weight$own^2)
  error <- sqrt(2 / curvature)
  left <- max(1 - used / sum(by_end(weight$own)^2 / curvature), 0.25)
  score <- by_end(pull^2 / left - weight$own)
  if (is.null(layout$twin)) {
    step <- score / curvature
  } else {
    mixed <- 2 * by_end(weight$own * weight$twin)
    across <- sum(weight$twin^2) / 2
    joint <- sum(weight$own * weight$own[layout$twin]) + 2 * across
    curvature <- rbind(
      c(curvature[1], across, mixed[1]),
      c(across, curvature[2], mixed[2]),
      c(mixed, joint)
    )
    score <- c(score, sum(pull * pull[layout$twin] / left - weight$twin))
    step <- solve_steadily(curvature, score)
  }
  within_bounds(spread + step, spread, error)
}

# A variance changes by at most this factor in one step.
most_variance_change <- 20

within_bounds <- function(spread, before, error) {
  ends <- seq_len(min(length(spread), 2))
  spread[ends] <- clamp(
    spread[ends],
    pmax(before[ends] / most_variance_change, least_node_variance * error),
    pmax(before[ends] * most_variance_change, error)
  )
  if (length(spread) == 3) {
    most <- most_node_correlation * sqrt(spread[1] * spread[2])
    spread[3] <- clamp(spread[3], -most, most)
  }
  spread
}
