# Latent factors: what the outcomes say of each node beyond its covariates.
#
#   link(mu_ij) = trend + a_i + b_j + U_i' V_j
#
# Each end's `factors` are a matrix with a column for each node: its effect, and
# then its U or V. An undirected network is fitted in both orders, so that its
# nodes may attract their like or their opposites.

factor_control <- list(
  # Each node has the first number of factors, or above `many_pairs` the second.
  # Their cost is quadratic, and the later ones are nearly always shrunk away.
  rank = c(12, 6),
  many_pairs = 1e5,
  # The ridge is tried at these shares of the least that leaves no factor at
  # all, until the held-out loss has risen twice.
  ridges = 0.65^(1:10),
  # The alternating steps for each ridge, and for the final fit.
  steps = c(3, 8),
  # Factors start at about this size.
  first_size = 0.05,
  # No Newton step moves a node's factors further than this.
  longest_step = 1,
  # The steps of the power method that finds the least ridge.
  power_steps = 8
)

# The pairs as the factors see them, with the trend as their `offset`.
factor_pairs <- function(pairs, offset, kept = TRUE) {
  rows <- take_links(
    c(pairs[c("from", "to", "y", "weight")], list(offset = offset)),
    kept
  )
  if (!pairs$apart) {
    rows <- Map(c, rows, rows[c(2, 1, 3:5)])
  }
  c(
    rows,
    pairs[c("size", "family")],
    list(apart = TRUE, listed = length(rows$y))
  )
}

# The products of matching rows of two matrices, as a design.
matched_products <- function(first, second) {
  rows <- seq_len(nrow(first))
  list(list(
    source = match("products", block_sources),
    values = first,
    partners = second,
    first = rows,
    second = rows,
    symmetric = FALSE
  ))
}

# `pass(blocks, coefficients, effects)`, for the factors' part of the predictor.
with_factors <- function(factors, pass) {
  latent <- lapply(factors, function(x) x[-1, , drop = FALSE])
  blocks <- if (nrow(latent[[1]]) > 0) {
    matched_products(latent[[1]], latent[[2]])
  }
  pass(
    as.list(blocks),
    rep(1, nrow(latent[[1]])),
    c(factors[[1]][1, ], factors[[2]][1, ])
  )
}

factor_predictor <- function(factors, rows) {
  with_factors(factors, function(blocks, coefficients, effects) {
    design_times(rows, blocks, coefficients, effects = effects)
  })
}

factor_score <- function(factors, pairs) {
  with_factors(factors, function(...) pair_score(pairs, ..., keep = TRUE))
}

# For the nodes at one `end`, the weighted sums of their partners' columns of
# `x`.
sums_at_end <- function(pairs, weight, x, end) {
  own <- matrix(0, nrow(x), pairs$size[end])
  sums <- partner_sums(
    pairs,
    weight,
    if (end == 1) cbind(own, x) else cbind(x, own)
  )
  sums[, (end - 1) * pairs$size[1] + seq_len(pairs$size[end]), drop = FALSE]
}

# Where the factors start: the trend's node `effects`, and `rank` rows of small
# numbers that look random but depend only on each node's lot.
first_factors <- function(effects, lots, rank) {
  Map(
    function(effect, lot) {
      waves <- sinpi(
        2 * scramble(floor(2^25 * lot) + rep(seq_len(rank), each = length(lot)))
      )
      rbind(
        effect,
        matrix(factor_control$first_size * waves, rank, length(lot), TRUE),
        deparse.level = 0
      )
    },
    effects,
    lots
  )
}

# The largest singular value of the residuals: a ridge above it allows no
# factor.
least_ridge <- function(pairs, factors) {
  effects <- lapply(factors, function(x) x[1, , drop = FALSE])
  residual <- factor_score(effects, pairs)$residual
  x <- factors[[2]][2, , drop = FALSE]
  for (step in seq_len(factor_control$power_steps)) {
    x <- x / max(sqrt(sum(x^2)), .Machine$double.xmin)
    x <- sums_at_end(pairs, residual, x, 2 - step %% 2)
  }
  sqrt(sum(x^2))
}

# Alternating Newton steps. `prior` is the ridge of the effects at each end. The
# result has each number's `information` as an attribute.
fit_factors <- function(pairs, factors, prior, ridge, steps) {
  note_progress("fitting the known nodes")
  found <- .Call(
    C_trend_factors,
    pass_over_outcomes(
      pairs,
      first = factors[[1]],
      second = factors[[2]],
      prior = prior,
      ridge = ridge,
      steps = steps,
      longest_step = factor_control$longest_step
    )
  )
  structure(found[1:2], information = found[3:4])
}
