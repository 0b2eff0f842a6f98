# An interaction is largest in a corner of the data, where one wild outcome or
# one hub can pass for strong evidence. So its score is judged by the noise that
# is seen in that corner, as in a sandwich estimator, if that is more than the
# model expects.

excess_rules <- list(
  # About this many pairs, drawn by their noise, are enough to tell.
  pairs = 2e4,
  # A block's shapes with less than this share of its information would be
  # shrunk away, so they do not say where its corner is.
  faint = 1e-3
)

# Gives each interaction among some `blocks` its `excess`: the ratio of those
# two variances, for the shape that the block would take.
with_excess <- function(blocks, fit, pairs, of_pairs) {
  at <- which(block_field(blocks, "kind") %in% interaction_kinds)
  if (length(at) == 0) {
    return(blocks)
  }
  measure <- (if (of_pairs) pair_noise else node_noise)(fit, pairs)
  blocks[at] <- lapply(blocks[at], function(block) {
    found <- measure(list(fitted_form(block)))
    ridge <- excess_rules$faint * sum(diag(found$expected))
    if (ridge <= 0) {
      return(block)
    }
    shape <- solve_steadily(with_ridge(found$expected, ridge), found$score)
    along <- function(information) sum(shape * information %*% shape)
    ratio <- ratio_or_zero(along(found$seen), along(found$expected))
    replace(block, "excess", ratio)
  })
  blocks
}

# What a block of the pairs would itself explain is not noise. Without this, a
# strong interaction in a long tail would count as evidence against itself.
less_explained <- function(block, modes, total) {
  if (is.null(block[["excess"]])) {
    return(block)
  }
  seen <- modes$sizes > 0
  explained <- sum(modes$scores[seen]^2 / (modes$sizes[seen] + 1))
  block$excess <- block$excess * max(1 - ratio_or_zero(explained, total), 0)
  block
}

# The residuals' sum of squares, in the units of a block's squared z-scores.
residual_total <- function(fit, pairs) {
  2 *
    pairs$count *
    fit$score$squares[1] /
    (sum(fit$score$information) * fit$state$dispersion)
}

# These two return a function of some blocks, which gives their `score`, and
# their information under the noise that is `seen` and that which is `expected`.
# Only where the noise lies is compared, so each has a total of one.
pair_noise <- function(fit, pairs) {
  score <- fit$score
  under <- function(noise) {
    thinned_information(pairs, as_shares(noise), excess_rules$pairs)
  }
  seen <- under(score$residual^2 / pairs$weight)
  expected <- under(score$variance)
  residual <- score$residual - sum(score$residual) * as_shares(score$variance)
  function(blocks) {
    list(
      score = design_totals(pairs, blocks, residual),
      seen = seen(blocks),
      expected = expected(blocks)
    )
  }
}

node_noise <- function(fit, pairs) {
  layout <- pairs$layout
  nodes <- node_pulls(fit, layout)
  function(blocks) {
    model <- arrange_blocks(blocks, layout)
    under <- function(noise) {
      weight <- list(own = as_shares(noise), twin = 0 * noise)
      trend_information(model, NULL, weight, layout)
    }
    list(
      score = node_totals(model, nodes$pull, layout),
      seen = under(nodes$pull^2),
      expected = under(nodes$weight$own)
    )
  }
}

# With no noise at all, the shares are equal.
as_shares <- function(x) proportions(x + .Machine$double.xmin)
