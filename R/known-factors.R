# Latent factors: what the outcomes say of each node beyond its covariates.
#
#   link(mu_ij) = trend + a_i + b_j + U_i' V_j
#
# Each end's `factors` are a matrix with a column for each node: its effect, and
# then its U or V. An undirected network is fitted in both orders, so that its
# nodes may attract their like or their opposites.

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

# What the factors add to the predictor at some `rows`.
factor_predictor <- function(factors, rows, offset = NULL) {
  rank <- nrow(factors[[1]]) - 1
  products <- list(
    source = source_code("products"),
    values = factors[[1]][-1, , drop = FALSE],
    partners = factors[[2]][-1, , drop = FALSE],
    mirror = 0
  )
  effects <- c(factors[[1]][1, ], factors[[2]][1, ])
  design_times(
    rows,
    list(products),
    diag(rank),
    effects = effects,
    offset = offset
  )
}

factor_means <- function(factors, pairs) {
  pairs$family$inverse(factor_predictor(factors, pairs, pairs$offset))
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
        matrix(constants$factors$first_size * waves, rank, length(lot), TRUE),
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
  residual <- pairs$weight * (pairs$y - factor_means(effects, pairs))
  x <- factors[[2]][2, , drop = FALSE]
  for (step in seq_len(constants$factors$power_steps)) {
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
    C_model_factors,
    pass_over_outcomes(
      pairs,
      first = factors[[1]],
      second = factors[[2]],
      prior = prior,
      ridge = ridge,
      steps = steps,
      longest_step = constants$factors$longest_step
    )
  )
  structure(found[1:2], information = found[3:4])
}
