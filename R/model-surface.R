# The surface: smooth functions of all of a node's covariates at once.
#
# They are the leading eigenfunctions of a Matern kernel, found on a few anchor
# nodes. They act at each end, in products across the ends, and on the line of
# each term of the pair.

# For each side, its kernel: the variables `at` which it looks, of which the
# first `d` are numbers with `places`, their `scales`, and its `anchors`.
# with_eigenfunctions() adds the rest. `weights` has one for each variable.
find_surface <- function(variables, weights, pairs, range) {
  lapply(seq_len(1 + pairs$bipartite), function(end) {
    at <- which(vapply(
      variables,
      function(x) {
        x$form == "smooth" &&
          end %in% x$ends &&
          diff(range(x$values[[end]])) > 0
      },
      NA
    ))
    numeric <- vapply(variables[at], function(x) is.null(x$levels), NA)
    side <- list(at = at[order(!numeric)], d = sum(numeric))
    side$places <- lapply(variables[at[numeric]], function(variable) {
      place_basis(typical_values(variable$values[[end]]))
    })
    if (length(at) > 0) {
      x <- kernel_points(side, variables, end)
      side$anchors <- spread_rows(x, constants$surface_anchors)
      shares <- list(proportions(weights[side$at]), 1 / length(at))
      side$scales <- lapply(shares, function(share) {
        kernel_scales(side, share / constants$range[[range]]^2)
      })
      room <- constants$cells[["surface"]] / sum(side_sizes(pairs)) / 3
      with_eigenfunctions(side, min(constants$functions[["ends"]], room))
    }
  })
}

# What multiplies each covariate's squared distance, so that its mean over the
# anchors is its `share`.
kernel_scales <- function(side, share) {
  squares <- vapply(
    seq_along(side$at),
    function(k) {
      x <- side$anchors[, k]
      if (k > side$d) mean(outer(x, x, "!=")) else 2 * mean((x - mean(x))^2)
    },
    0
  )
  ratio_or_zero(share + 0 * squares, squares * (squares > negligible_size))
}

# A node with a missing value is in no pair, so any point will do for it.
kernel_points <- function(side, variables, end) {
  columns <- lapply(seq_along(side$at), function(k) {
    x <- variables[[side$at[k]]]$values[[end]]
    if (k <= side$d) {
      x <- line_through(side$places[[k]]$knots, side$places[[k]]$table, x)
    }
    replace(x, is.na(x), 0)
  })
  do.call(cbind, columns)
}

# The kernel is a mean of two. In one a covariate counts as much as its additive
# effect does, and in the other all count alike, as some act only together.
kernel_sums <- function(side, x, weight = side$weight) {
  sums <- function(scale, share) {
    numeric <- seq_along(scale) <= side$d
    scaled <- function(x) {
      x * rep(ifelse(numeric, sqrt(scale), 1), each = nrow(x))
    }
    kernel <- list(
      d = side$d,
      penalty = scale[!numeric],
      weight = share * weight
    )
    points <- pass_over(NULL, x = scaled(x), anchors = scaled(side$anchors))
    .Call(C_model_kernel, c(points, kernel))
  }
  sums(side$scales[[1]], 1 - constants$alike) +
    sums(side$scales[[2]], constants$alike)
}

# The functions have mean 0 and variance 1 over the anchors. `size` has one more
# eigenvalue than there are functions.
with_eigenfunctions <- function(side, most) {
  count <- nrow(side$anchors)
  kernel <- kernel_sums(side, side$anchors, diag(count))
  means <- rowMeans(kernel)
  modes <- eigen(kernel - outer(means, means, "+") + mean(means), TRUE)
  least <- max(constants$least_size * modes$values[1], negligible_size)
  kept <- seq_len(min(sum(modes$values > least), most))
  side$size <- c(modes$values[kept], max(modes$values[length(kept) + 1], least))
  side$weight <- t(modes$vectors[, kept, drop = FALSE]) *
    sqrt(count) /
    modes$values[kept]
  side$centre <- drop(side$weight %*% means)
  if (length(kept) > 0) side
}

# The `variables` and one more, whose values are the functions at the two ends.
with_surface <- function(variables, surface) {
  at_end <- function(end) {
    side <- surface[[min(end, length(surface))]]
    if (!is.null(side)) {
      kernel_sums(side, kernel_points(side, variables, end)) - side$centre
    }
  }
  read <- variables[block_field(surface, "at")]
  alike <- vapply(read, function(x) identical(x$values[[1]], x$values[[2]]), NA)
  first <- at_end(1)
  values <- list(first, if (all(alike)) first else at_end(2))
  c(
    variables,
    list(list(values = values, moves = any(block_field(read, "moves"))))
  )
}

# The sizes of a side's first `count` functions, whose squares sum to 1. Each
# eigenvalue loses the first that is left out, so that a tie there decides
# nothing.
function_sizes <- function(side, count) {
  count <- min(count, length(side$size) - 1)
  size <- side$size[seq_len(max(count, 0))] - side$size[count + 1]
  size <- size[size > negligible_size * side$size[1]]
  sqrt(size / sum(size))
}

# `at` is the surface's place among the variables, and `lines` are the blocks
# that it tilts.
surface_blocks <- function(surface, pairs, at, lines = NULL) {
  sizes <- function(count) lapply(rep_len(surface, 2), function_sizes, count)
  basis <- function(sizes, width) {
    if (width > 0) list(sizes = sizes, width = width, variable = at)
  }
  at_ends <- function(role, ...) {
    sizes <- sizes(constants$functions[[role]])
    blocks <- lapply(if (pairs$bipartite) 1:2 else list(1:2), function(ends) {
      own <- basis(sizes, length(sizes[[ends[1]]]))
      shared_blocks("columns", own, role, ends, pairs, ...)
    })
    do.call(c, blocks)
  }
  room <- floor(sqrt(constants$cells[["surface"]] / sum(side_sizes(pairs))))
  leading <- sizes(min(constants$functions[["products"]], room))
  count <- lengths(leading)
  # Across the ends of a directed network, products are symmetric or opposed.
  mirrors <- if (pairs$bipartite) 0 else c(1, if (pairs$apart) -1)
  products <- lapply(mirrors, function(mirror) {
    own <- basis(leading, count[1] * (count[2] + mirror) / (1 + abs(mirror)))
    new_block("products", own, paste("products", mirror), mirror = mirror)
  })
  tilts <- lapply(lines, function(line) at_ends("tilts", tilted = list(line)))
  c(at_ends("ends"), do.call(c, c(products, tilts)))
}
