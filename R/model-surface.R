# The surface: smooth functions of all of a node's covariates at once.
#
# They are the leading eigenfunctions of a Matern kernel, found on a few anchor
# nodes. They act at each end, in products across the ends, and on the line of
# each term of the pair. They are functions of the covariates' places, so the
# strongest numbers' own lines have products too.

# For each side, the variables `at` which it looks. The first `d` are numbers,
# with bases for their `places` and `lines`, and their `shares` of the
# `weights`, which has one for each variable. The kernel has `scales` and
# `anchors`, and with_eigenfunctions() adds the rest.
find_surface <- function(variables, weights, pairs, range) {
  lapply(seq_len(1 + pairs$bipartite), function(end) {
    varies <- function(x) {
      x$form == "smooth" && end %in% x$ends && diff(range(x$values[[end]])) > 0
    }
    at <- which(vapply(variables, varies, NA))
    if (length(at) == 0) {
      return(NULL)
    }
    numeric <- vapply(variables[at], function(x) is.null(x$levels), NA)
    side <- list(at = at[order(!numeric)], d = sum(numeric))
    typical <- lapply(variables[at[numeric]], function(variable) {
      typical_values(variable$values[[end]])
    })
    shares <- proportions(weights[side$at])
    side$places <- lapply(typical, place_basis)
    side$lines <- lapply(typical, line_basis)
    # A test gains nothing from the lines, which the functions nearly span.
    side$shares <- shares[seq_len(side$d)] * (range == "fitted")
    x <- kernel_points(side, variables, end)
    side$anchors <- spread_rows(x, constants$surface_anchors)
    side$scales <- lapply(list(shares, 1 / length(at)), function(share) {
      kernel_scales(side, share / constants$range[[range]]^2)
    })
    with_eigenfunctions(side, function_counts(pairs)[["ends"]])
  })
}

# How many functions have each role. Very many nodes leave room for fewer.
function_counts <- function(pairs) {
  room <- constants$cells[["surface"]] / sum(side_sizes(pairs))
  counts <- constants$functions
  floor(pmin(counts, ifelse(names(counts) == "ends", room / 3, sqrt(room))))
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

# The side's numbers at one `end`, each through its basis, as rows.
through_bases <- function(side, bases, variables, end) {
  values <- lapply(variables[side$at], function(x) x$values[[end]])
  blocks <- Map(
    function(basis, x) c(basis, list(source = 1, values = x)),
    bases,
    values[seq_len(side$d)]
  )
  design_columns(list(count = length(values[[1]])), blocks)
}

# A node with a missing value is in no pair, so any point will do for it.
kernel_points <- function(side, variables, end) {
  categories <- variables[side$at[seq_along(side$at) > side$d]]
  x <- do.call(
    cbind,
    c(
      list(t(through_bases(side, side$places, variables, end))),
      lapply(categories, function(x) x$values[[end]])
    )
  )
  replace(x, is.na(x), 0)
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

# The functions have mean 0 and variance 1 over the anchors. Their `size`s are
# their eigenvalues, and `least` is the first that is left out.
with_eigenfunctions <- function(side, most) {
  count <- nrow(side$anchors)
  kernel <- kernel_sums(side, side$anchors, diag(count))
  means <- rowMeans(kernel)
  modes <- eigen(kernel - outer(means, means, "+") + mean(means), TRUE)
  least <- max(constants$least_size * modes$values[1], negligible_size)
  kept <- seq_len(min(sum(modes$values > least), most))
  side$size <- modes$values[kept]
  side$least <- max(modes$values[length(kept) + 1], least)
  side$weight <- t(modes$vectors[, kept, drop = FALSE]) *
    sqrt(count) /
    modes$values[kept]
  side$centre <- drop(side$weight %*% means)
  if (length(kept) > 0) side
}

# The `variables` and one more, whose values at the two ends are the functions
# and then the lines.
with_surface <- function(variables, surface) {
  at_end <- function(end) {
    side <- surface[[min(end, length(surface))]]
    if (!is.null(side)) {
      rbind(
        kernel_sums(side, kernel_points(side, variables, end)) - side$centre,
        through_bases(side, side$lines, variables, end)
      )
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

# Sizes for the `count` greatest of some `weights`, whose squares sum to 1, and
# 0 for the others. Each weight loses the first that is left out, so that a tie
# there decides nothing.
leading_sizes <- function(weights, count, least = 0) {
  size <- weights - max(sort(weights, TRUE)[count + 1], least, na.rm = TRUE)
  size[size <= negligible_size * max(weights, 0)] <- 0
  sqrt(size / max(sum(size), .Machine$double.xmin))
}

# `at` is the surface's place among the variables, and `lines` are the blocks
# that it tilts.
surface_blocks <- function(surface, pairs, at, lines = NULL) {
  sizes_for <- function(role) {
    count <- function_counts(pairs)[[role]]
    lapply(rep_len(surface, 2), function(side) {
      if (is.null(side)) {
        numeric()
      } else if (role == "lines") {
        c(0 * side$size, leading_sizes(side$shares, count))
      } else {
        leading_sizes(side$size, count, side$least)
      }
    })
  }
  basis <- function(sizes, width) {
    if (width > 0) list(sizes = sizes, width = width, variable = at)
  }
  at_ends <- function(role, ...) {
    sizes <- sizes_for(role)
    blocks <- lapply(if (pairs$bipartite) 1:2 else list(1:2), function(ends) {
      own <- basis(sizes, sum(sizes[[ends[1]]] > 0))
      shared_blocks("columns", own, role, ends, pairs, ...)
    })
    do.call(c, blocks)
  }
  # Across the ends of a directed network, products are symmetric or opposed.
  across <- function(role) {
    sizes <- sizes_for(role)
    count <- vapply(sizes, function(size) sum(size > 0), 0)
    mirrors <- if (pairs$bipartite) 0 else c(1, if (pairs$apart) -1)
    lapply(mirrors, function(mirror) {
      own <- basis(sizes, count[1] * (count[2] + mirror) / (1 + abs(mirror)))
      new_block("products", own, paste(role, mirror), mirror = mirror)
    })
  }
  tilts <- lapply(lines, function(line) at_ends("tilts", tilted = list(line)))
  c(at_ends("ends"), do.call(c, c(across("products"), across("lines"), tilts)))
}
