# How far each block of the trend is shrunk.
#
# Given the others, the data give a block a likelihood for its prior variance,
# which we keep on a grid. Blocks of one kind share a prior on that grid, which
# they learn together: among many idle covariates one more is presumed idle, and
# among many useful ones it is presumed useful. A block then gets the variance
# that gives it the degrees of freedom that it has on average.

# The first stands for an idle block. The link scale has no units, and a
# Gaussian outcome is divided by its standard deviation.
variance_grid <- c(1e-14, 10^seq(-9, 4, by = 0.25))

shrinkage <- list(
  # The chance that a block is idle before any is seen: one that the trend tries
  # by itself, and the curve of a term that was asked for.
  idle = c(optional = 0.5, wanted = 0.01),
  # Otherwise the log10 of its size has a t distribution, with this centre,
  # scale and degrees of freedom: about 0.2 on the link scale, but maybe far
  # off.
  size = c(-0.7, 0.4, 3),
  # That first prior counts as this many blocks, in this many rounds of EM.
  weight = 3,
  rounds = 4,
  # One block speaks for sizes within about this much of its own, in log10.
  likeness = 0.35
)

# The first prior on the sizes, and the matrix that spreads a block's posterior.
grid_priors <- local({
  log_sd <- log10(variance_grid[-1]) / 2
  size <- shrinkage$size
  useful <- stats::dt((log_sd - size[1]) / size[2], size[3])
  near <- stats::dnorm(outer(log_sd, log_sd, "-") / shrinkage$likeness)
  blur <- diag(length(variance_grid))
  blur[-1, -1] <- t(near / rowSums(near))
  list(useful = c(0, useful / sum(useful)), blur = blur)
})

# What the data say of a block: its `likelihood` and `freedom` at each variance,
# and its greatest `support`.
# `sizes` are the eigenvalues of its information, with all else profiled out,
# and `scores` its score at zero along their vectors. Those count for less if
# the `block` has an `excess` of noise: see with_excess().
block_evidence <- function(sizes, scores, block) {
  scores <- scores / sqrt(max(block[["excess"]], 1))
  signal <- tcrossprod(variance_grid, pmax.int(sizes, 0))
  shrink <- 1 / (1 + signal)
  twice <- variance_grid * drop(shrink %*% scores^2) + rowSums(log(shrink))
  list(
    likelihood = exp((twice - max(twice)) / 2),
    freedom = rowSums(signal * shrink),
    support = max(twice)
  )
}

symmetric_eigen <- function(x) {
  if (length(x) == 1) {
    return(list(values = x[[1]], vectors = 1))
  }
  eigen(x, symmetric = TRUE)
}

# The prior on the grid for each kind of block.
learn_priors <- function(blocks) {
  blocks <- Filter(function(block) !is.null(block$likelihood), blocks)
  lapply(split(blocks, block_field(blocks, "kind")), function(blocks) {
    likelihood <- matrix(
      block_field(blocks, "likelihood"),
      ncol = length(blocks)
    )
    prior <- first <- first_prior(blocks[[1]])
    for (round in seq_len(shrinkage$rounds)) {
      counts <- prior * likelihood %*% (1 / colSums(prior * likelihood))
      prior <- drop(shrinkage$weight * first + grid_priors$blur %*% counts) /
        (shrinkage$weight + length(blocks))
    }
    prior
  })
}

first_prior <- function(block) {
  idle <- shrinkage$idle[[if (block$optional) "optional" else "wanted"]]
  replace((1 - idle) * grid_priors$useful, 1, idle)
}

# Gives a block its `evidence`, and the variance and freedom that follow.
weigh_block <- function(block, evidence, priors) {
  prior <- priors[[block$kind]]
  if (is.null(prior)) {
    prior <- first_prior(block)
  }
  posterior <- prior * evidence$likelihood
  freedom <- evidence$freedom
  block$likelihood <- evidence$likelihood
  block$freedom <- sum(posterior * freedom) / sum(posterior)
  # Between grid points, interpolate the log of the variance.
  at <- min(max(sum(freedom < block$freedom), 2), length(freedom) - 1)
  along <- (block$freedom - freedom[at]) / (freedom[at + 1] - freedom[at])
  along <- if (is.finite(along)) min(max(along, 0), 1) else 0
  block$variance <- variance_grid[at]^(1 - along) * variance_grid[at + 1]^along
  block
}

block_precision <- function(blocks) {
  rep(1 / block_field(blocks, "variance"), block_widths(blocks))
}

# A variance is left alone if its block's freedom would change by less than
# this.
still_freedom <- 0.05

# Sets each block's variance in turn, the best supported last, so that of two
# that say the same the weaker gives way. `pull` is the score at zero. Returns
# the `blocks`, and the `covariance` under their new variances.
update_variances <- function(blocks, columns, covariance, pull, priors) {
  free <- which(block_field(blocks, "kind") != "fixed")
  estimate <- drop(covariance %*% pull)
  z <- estimate^2 / diag(covariance) - 1
  support <- vapply(columns[free], function(at) sum(z[at]), 0)
  for (b in free[order(signif(support, 6))]) {
    at <- columns[[b]]
    own <- symmetric_eigen(covariance[at, at])
    before <- 1 / blocks[[b]]$variance
    rotated <- drop(estimate[at] %*% own$vectors)
    evidence <- block_evidence(
      1 / own$values - before,
      rotated / own$values,
      blocks[[b]]
    )
    blocks[[b]] <- weigh_block(blocks[[b]], evidence, priors)
    moved <- blocks[[b]]$freedom - sum(1 - before * own$values)
    if (abs(moved) < still_freedom && length(at) > 1) {
      blocks[[b]]$variance <- 1 / before
      next
    }
    change <- 1 / blocks[[b]]$variance - before
    gain <- abs(change) / pmax.int(1 + change * own$values, collinear_ridge)
    reach <- covariance[, at, drop = FALSE] %*%
      (own$vectors * rep(sqrt(gain), each = length(at)))
    estimate <- estimate - sign(change) * drop(reach %*% (sqrt(gain) * rotated))
    covariance <- covariance - sign(change) * tcrossprod(reach)
  }
  list(blocks = blocks, covariance = covariance)
}
