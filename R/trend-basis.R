# The functions of one value that a block of the trend can hold. Each is scaled
# so that coefficients with variance 1 give a curve with a variance of about 1.

# Curves are straight between this many knots, and two more beyond the data.
# That follows a whole sine wave to a thousandth of its height.
inner_knots <- 62

# Beyond the data a curve goes on as a line for this share of their range, and
# is then level.
line_reach <- 0.25

# A value's distribution is read off this many of its quantiles.
quantile_count <- 256

# Values that agree to this many digits of their range differ only by rounding.
tied_digits <- 7

# The ways in which a free beam bends, smoothest first, each scaled to the same
# roughness. Independent coefficients on them are a cubic spline's prior.
beam_modes <- local({
  bends <- diff(diag(inner_knots), differences = 2)
  modes <- eigen(crossprod(bends), symmetric = TRUE)
  smoothest <- inner_knots - 1 - seq_len(inner_knots - 2)
  sizes <- sqrt(modes$values[smoothest[1]] / modes$values[smoothest])
  modes$vectors[, smoothest] %*% diag(sizes * sqrt(inner_knots))
})

# Evenly spaced order statistics, from the least to the greatest.
typical_values <- function(x, count = quantile_count) {
  sort.int(x, method = "radix")[round(seq.int(
    1,
    length(x),
    length.out = min(length(x), count)
  ))]
}

widened <- function(ends, reach = line_reach) {
  ends + c(-1, 1) * reach * (ends[2] - ends[1])
}

# The bases take `typical` values, in order, that are not all equal.
line_basis <- function(typical, reach = line_reach) {
  knots <- widened(range(typical), reach)
  list(knots = knots, table = rbind(knots - mean(typical)) / stats::sd(typical))
}

# The rows of `y`, which are values at increasing `x`, interpolated at `at`.
# The first and last pieces continue.
between_rows <- function(x, y, at) {
  piece <- findInterval(at, x, all.inside = TRUE)
  along <- (at - x[piece]) / (x[piece + 1] - x[piece])
  y[piece, , drop = FALSE] * (1 - along) + y[piece + 1, , drop = FALSE] * along
}

# What `width` smooth functions add to the line, or NULL if a line is all that
# the values allow. They are functions of the mean of a value's rank and its
# place in the range, so that a long tail gets neither all the knots nor none.
# For distances that place is on the log scale, after adding `near`.
curve_basis <- function(typical, width, near = NULL) {
  ends <- range(typical)
  runs <- rle(round((typical - ends[1]) / (ends[2] - ends[1]), tied_digits))
  values <- typical[cumsum(runs$lengths)]
  if (length(values) < 3) {
    return(NULL)
  }
  unit <- function(x) (x - x[1]) / (x[length(x)] - x[1])
  rank <- unit(cumsum(runs$lengths) - runs$lengths / 2)
  warp <- if (is.null(near)) identity else function(x) log(x + near)
  place <- (rank + unit(warp(values))) / 2
  grid <- seq.int(0, 1, length.out = inner_knots)
  if (length(values) > inner_knots || !is.null(near)) {
    values <- drop(between_rows(place, cbind(warp(values)), grid))
    values <- if (is.null(near)) values else exp(values) - near
    place <- grid
  }
  modes <- beam_modes[, seq_len(min(width, length(values)) - 1), drop = FALSE]
  table <- cbind(sqrt(12) * place, between_rows(grid, modes, place))
  # The slope to go on with is that of the outermost tenth.
  ends <- range(values)
  inner <- ends + c(1, -1) * (ends[2] - ends[1]) / 10
  beyond <- between_rows(values, table, c(ends, inner))
  beyond <- beyond[1:2, ] + 10 * line_reach * (beyond[1:2, ] - beyond[3:4, ])
  knots <- c(widened(ends)[1], values, widened(ends)[2])
  table <- rbind(beyond[1, ], table, beyond[2, ])
  line <- function(x) cbind(1, (x - mean(typical)) / (ends[2] - ends[1]))
  straight <- stats::.lm.fit(line(typical), between_rows(knots, table, typical))
  list(knots = knots, table = t(table - line(knots) %*% straight$coefficients))
}

# A column for each of the `codes` among some `levels`.
level_basis <- function(levels, codes = seq_len(levels)) {
  table <- outer(codes, seq_len(levels), "==") + 0
  list(knots = as.double(seq_len(levels)), table = table)
}
