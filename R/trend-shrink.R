# How far each block of the trend is shrunk.
#
# Given the others, the data give a block a likelihood for its prior variance,
# which we keep on a grid. Blocks of one kind share a prior on that grid, which
# they learn together: among many idle covariates one more is presumed idle, and
# among many useful ones it is presumed useful. The blocks of one covariate
# also stand or fall together: where none of the others finds anything, a block
# needs more evidence. A block then gets the variance that gives it the degrees
# of freedom that it has on average.

# The first stands for an idle block. The link scale has no units, and a
# Gaussian outcome is divided by its standard deviation.
variance_grid <- c(1e-14, 10^seq(-9, 4, by = 0.25))

shrinkage <- list(
  # The chance that a block is idle before any is seen: one that the trend tries
  # by itself, the curve of a term that was asked for, and one that reads a long
  # tail as it is.
  idle = c(optional = 0.5, wanted = 0.01, long = 0.99),
  # Otherwise the log10 of its size has a t distribution, with this centre,
  # scale and degrees of freedom: about 0.2 on the link scale, but maybe far
  # off.
  size = c(-0.7, 0.4, 3),
  # That first prior counts as this many blocks, in this many rounds of EM.
  weight = 3,
  rounds = 4,
  # One block speaks for sizes within about this much of its own, in log10.
  likeness = 0.35,
  # The chance that a covariate matters before any is seen, which counts as this
  # many covariates.
  matters = c(0.7, 2),
  # A trend has a shape to bend if it has a term that was asked for, or once a
  # covariate has about these log odds.
  bend_odds = 3,
  # A block that the data cannot see is taken to have at most this variance.
  most_doubt = 1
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

# What the blocks have learnt together: the prior on the grid for each of the
# `kinds`, the log `odds` that each variable matters at all, and whether any
# term was `asked` for. `shared` is what shared_support() gives.
learn_priors <- function(blocks, shared) {
  asked <- any(vapply(blocks, is_asked, NA))
  blocks <- Filter(function(block) !is.null(block$likelihood), blocks)
  if (length(blocks) == 0) {
    return(NULL)
  }
  likelihood <- matrix(block_field(blocks, "likelihood"), ncol = length(blocks))
  kind <- block_field(blocks, "kind")
  of_kind <- outer(kind, unique(kind), "==")
  owner <- vapply(blocks, block_owner, 0)
  owned <- outer(owner, seq_len(max(owner)), "==")
  tried <- colSums(owned) > 0
  shared <- c(shared, numeric(ncol(owned)))[seq_along(tried)]
  prior <- first <- vapply(
    blocks[!duplicated(kind)],
    first_prior,
    variance_grid
  )
  share <- shrinkage$matters[1]
  for (round in 0:shrinkage$rounds) {
    chance <- rowSums(crossprod(likelihood, prior) * of_kind)
    odds <- stats::qlogis(share) +
      shared +
      drop(log_support(chance, likelihood[1, ]) %*% owned)
    if (round == shrinkage$rounds) {
      break
    }
    matters <- stats::plogis(odds)
    share <- (prod(shrinkage$matters) + sum(matters[tried])) /
      (shrinkage$matters[2] + sum(tried))
    # A block says what its kind is like only so far as its variable matters.
    say <- of_kind * c(1, matters)[owner + 1]
    counts <- grid_priors$blur %*% (prior * likelihood %*% (say / chance))
    prior <- proportions(shrinkage$weight * first + counts, 2)
  }
  list(kinds = `colnames<-`(prior, unique(kind)), odds = odds, asked = asked)
}

is_asked <- function(block) !block$optional && !is.null(block[["variable"]])

# Each block is judged beside the others, so where several of one variable say
# the same, none gets the credit. This is the log Bayes factor that each
# variable's active blocks have together, beyond what each has been given.
shared_support <- function(blocks, columns, covariance, pull) {
  estimate <- drop(covariance %*% pull)
  precision <- block_precision(blocks)
  support <- function(at) {
    root <- steady_root(covariance[at, at, drop = FALSE])
    z <- backsolve(root, estimate[at], transpose = TRUE)
    sum(z^2 / 2 + log(diag(root) * sqrt(precision[at])))
  }
  owner <- vapply(blocks, block_owner, 0)
  judged <- !vapply(blocks, function(block) is.null(block$likelihood), NA)
  vapply(
    seq_len(max(owner)),
    function(variable) {
      own <- owner == variable
      if (sum(own) <= 1 && all(judged[own])) {
        return(0)
      }
      apart <- vapply(columns[own & judged], support, 0)
      max(support(unlist(columns[own])) - sum(apart), 0)
    },
    0
  )
}

# The variable without which a block is idle, or 0.
block_owner <- function(block) {
  if (block$optional) c(block[["variable"]], 0)[1] else 0
}

# Keeps a Bayes factor finite, however sure it is.
least_idle <- 1e-30

log_support <- function(useful, idle) log(useful) - log(idle + least_idle)

# A block's prior, given what the other blocks say of its variables.
block_prior <- function(block, priors) {
  known <- block$kind %in% colnames(priors$kinds)
  prior <- if (known) priors$kinds[, block$kind] else first_prior(block)
  if (!block$optional || length(priors$odds) == 0) {
    return(prior)
  }
  odds <- priors$odds[block_variables(block)]
  if (block_owner(block) > 0 && !is.null(block$likelihood)) {
    own <- log_support(sum(prior * block$likelihood), block$likelihood[1])
    odds <- odds - own
  }
  matters <- if (block$kind == "bend") {
    max(stats::plogis(priors$odds - shrinkage$bend_odds), priors$asked)
  } else {
    prod(stats::plogis(odds), na.rm = TRUE)
  }
  replace(matters * prior, 1, 1 - matters * (1 - prior[1]))
}

first_prior <- function(block) {
  sort <- if (block$optional) "optional" else "wanted"
  idle <- shrinkage$idle[[if (startsWith(block$kind, "long")) "long" else sort]]
  replace((1 - idle) * grid_priors$useful, 1, idle)
}

# Gives a block its `evidence`, and the variance and freedom that follow. Its
# `doubt` is the variance that it leaves in the linear predictor.
weigh_block <- function(block, evidence, priors) {
  posterior <- proportions(block_prior(block, priors) * evidence$likelihood)
  freedom <- evidence$freedom
  block$likelihood <- evidence$likelihood
  block$freedom <- sum(posterior * freedom)
  unknown <- pmin(variance_grid, shrinkage$most_doubt) *
    (1 - freedom / block$width)
  block$doubt <- sum(posterior * unknown)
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
