# What the data say about the trend's coefficients, once the node effects are
# integrated out.
#
# The exact Hessian couples every two nodes that make a pair. We split each term
# of the pair into the part that node effects could mimic, p_i + p_j, and the
# rest. The rest is measured within nodes, on all pairs. The first part joins
# the nodes' covariates in a regression between nodes, in which each node has
# the information of all its pairs. That neglects only who is paired with whom,
# is always positive definite, and costs no more than the pairs do.

# Keeps collinear columns from a singular matrix, relative to their own size.
collinear_ridge <- 1e-10

with_ridge <- function(x, ridge) {
  diagonal <- seq.int(1, length(x), nrow(x) + 1)
  x[diagonal] <- x[diagonal] + ridge
  x
}

steady_root <- function(x) {
  chol(with_ridge(x, collinear_ridge * abs(diag(x)) + .Machine$double.xmin))
}

invert_steadily <- function(x) chol2inv(steady_root(x))

solve_steadily <- function(x, y) {
  root <- steady_root(x)
  backsolve(root, backsolve(root, y, transpose = TRUE))
}

# How `blocks` make up a model: those of the `pairs` and their `within` columns,
# and at each of the `ends` those of the nodes, and their columns.
arrange_blocks <- function(blocks, layout) {
  blocks <- lapply(blocks, fitted_form)
  columns <- block_columns(blocks)
  of_pairs <- vapply(blocks, is_of_pairs, NA)
  ends <- lapply(seq_along(layout$size), function(end) {
    here <- vapply(blocks, function(block) end %in% block$ends, NA)
    list(
      rows = list(count = layout$size[end]),
      blocks = lapply(blocks[here], block_at_end, end),
      columns = unlist(columns[here])
    )
  })
  list(
    ends = ends,
    pairs = blocks[of_pairs],
    within = unlist(columns[of_pairs]),
    columns = columns,
    width = sum(lengths(columns))
  )
}

# What the nodes' covariates add to each effect, and the transpose of that.
node_parts <- function(model, coefficients) {
  unlist(lapply(model$ends, function(end) {
    design_times(end$rows, end$blocks, coefficients[end$columns])
  }))
}

node_totals <- function(model, by_effect, layout) {
  totals <- numeric(model$width)
  for (k in seq_along(model$ends)) {
    end <- model$ends[[k]]
    totals[end$columns] <- totals[end$columns] +
      design_totals(end$rows, end$blocks, by_effect[layout$at[[k]]])
  }
  totals
}

# tcrossprod(a, b), for wide matrices.
wide_product <- function(a, b) {
  rows <- list(count = ncol(a))
  ones <- rep(1, ncol(a))
  design_moments(rows, columns_design(b), ones, columns_design(a))$cross
}

# Returns list(shares, within): p for each term and node, found by `steps` of
# conjugate gradients, and the weighted cross product of what is left.
split_terms <- function(pairs, blocks, score, steps = 1) {
  weight <- score$variance
  information <- score$information
  moments <- design_moments(pairs, blocks, weight)
  totals <- rowSums(moments$by_effect)
  means <- totals / sum(information)
  # All below is for the terms less their means.
  sums <- left <- moments$by_effect - means %o% information
  moments$by_effect <- NULL
  inverse <- rep(
    1 / pmax(information, .Machine$double.xmin),
    each = length(means)
  )
  shares <- direction <- 0
  size <- 1
  for (step in seq_len(steps)) {
    before <- size
    size <- rowSums(left * inverse * left)
    # Once only rounding is left, a step would move one side's shares against
    # the other's by any amount, since no pair can tell.
    size[size < collinear_ridge * diag(moments$cross)] <- 0
    direction <- left * inverse + direction * ratio_or_zero(size, before)
    image <- partner_sums(pairs, weight, direction) + direction / inverse
    stride <- ratio_or_zero(size, rowSums(direction * image))
    shares <- shares + stride * direction
    left <- left - stride * image
  }
  explained <- wide_product(shares, sums + left)
  within <- moments$cross - (means %o% totals + explained + t(explained)) / 2
  diag(within) <- pmax(diag(within), 0) + collinear_ridge * diag(moments$cross)
  list(shares = shares + means / 2, within = within)
}

ratio_or_zero <- function(a, b) replace(a / b, !b > 0, 0)

# The information on all coefficients, given the nodes' `weight` and the
# `split`.
trend_information <- function(model, split, weight, layout) {
  ends <- model$ends
  information <- matrix(0, model$width, model$width)
  if (length(model$within) > 0) {
    information[model$within, model$within] <- split$within
    ends <- Map(
      function(end, at) {
        shares <- split$shares
        if (length(at) < ncol(shares)) {
          shares <- shares[, at, drop = FALSE]
        }
        end$blocks <- c(end$blocks, columns_design(shares))
        end$columns <- c(end$columns, model$within)
        end
      },
      ends,
      layout$at
    )
  }
  between <- function(a, b, weight, others = b$blocks) {
    part <- matrix(0, model$width, model$width)
    part[b$columns, a$columns] <- design_moments(
      a$rows,
      a$blocks,
      weight,
      others
    )$cross
    part
  }
  for (k in seq_along(ends)) {
    own <- weight$own[layout$at[[k]]]
    information <- information + between(ends[[k]], ends[[k]], own, NULL)
  }
  if (!is.null(layout$twin)) {
    part <- between(ends[[1]], ends[[2]], weight$twin[layout$at[[1]]])
    information <- information + part + t(part)
  }
  information
}
