# The functions of one value that a block of the trend can hold. Each is scaled
# so that coefficients with variance 1 give a curve with a variance of about 1.

# The ways in which a free beam bends, smoothest first, each scaled to the same
# roughness. Independent coefficients on them are a cubic spline's prior.
beam_modes <- local({
  bends <- diff(diag(constants$knots), differences = 2)
  modes <- eigen(crossprod(bends), symmetric = TRUE)
  smoothest <- constants$knots - 1 - seq_len(constants$knots - 2)
  sizes <- sqrt(modes$values[smoothest[1]] / modes$values[smoothest])
  modes$vectors[, smoothest] %*% diag(sizes * sqrt(constants$knots))
})

# Evenly spaced order statistics, from the least to the greatest.
typical_values <- function(x, count = constants$quantiles[["own"]]) {
  sort.int(x, method = "radix")[round(seq.int(
    1,
    length(x),
    length.out = min(length(x), count)
  ))]
}

widened <- function(ends, reach = constants$reach[["shrunk"]]) {
  ends + c(-1, 1) * reach * (ends[2] - ends[1])
}

# The bases take `typical` values, in order, that are not all equal.
line_basis <- function(typical, reach = constants$reach[["shrunk"]]) {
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

# A number's place is the mean of its rank and its position in the range, so
# that a long tail gets neither all the knots nor none. For distances that
# position is on the log scale, after adding `near`. Returns the `place` of some
# `values`.
find_places <- function(typical, near = NULL) {
  ends <- range(typical)
  runs <- rle(round(
    (typical - ends[1]) / (ends[2] - ends[1]),
    constants$tied_digits
  ))
  values <- typical[cumsum(runs$lengths)]
  unit <- function(x) (x - x[1]) / (x[length(x)] - x[1])
  rank <- unit(cumsum(runs$lengths) - runs$lengths / 2)
  warp <- if (is.null(near)) identity else function(x) log(x + near)
  place <- (rank + unit(warp(values))) / 2
  if (
    length(values) > constants$knots || (!is.null(near) && length(values) > 2)
  ) {
    grid <- seq.int(0, 1, length.out = constants$knots)
    values <- drop(between_rows(place, cbind(warp(values)), grid))
    values <- if (is.null(near)) values else exp(values) - near
    place <- grid
  }
  list(values = values, place = place)
}

# Functions, given by a `table` with a row for each of the `values`, that go on
# beyond those with the slope of the outermost tenth.
continued <- function(values, table) {
  ends <- range(values)
  inner <- ends + c(1, -1) * (ends[2] - ends[1]) / 10
  beyond <- between_rows(values, table, c(ends, inner))
  tenths <- 10 * constants$reach[["shrunk"]]
  beyond <- (1 + tenths) *
    beyond[1:2, , drop = FALSE] -
    tenths * beyond[3:4, , drop = FALSE]
  list(
    knots = c(widened(ends)[1], values, widened(ends)[2]),
    table = rbind(beyond[1, ], table, beyond[2, ])
  )
}

# The place itself.
place_basis <- function(typical) {
  if (typical[1] < typical[length(typical)]) {
    found <- find_places(typical)
    continued(found$values, cbind(found$place))
  }
}

# What `width` smooth functions of the place add to a line, or NULL if a line is
# all that the values allow.
curve_basis <- function(typical, width, near = NULL) {
  found <- find_places(typical, near)
  count <- length(found$values)
  if (count < 3) {
    return(NULL)
  }
  modes <- beam_modes[, seq_len(min(width, count) - 1), drop = FALSE]
  grid <- seq.int(0, 1, length.out = constants$knots)
  basis <- continued(
    found$values,
    cbind(sqrt(12) * found$place, between_rows(grid, modes, found$place))
  )
  line <- function(x) cbind(1, (x - mean(typical)) / diff(range(typical)))
  own <- between_rows(basis$knots, basis$table, typical)
  straight <- stats::.lm.fit(line(typical), own)$coefficients
  list(
    knots = basis$knots,
    table = t(basis$table - line(basis$knots) %*% straight)
  )
}

# A column for each of the `codes` among some `levels`.
level_basis <- function(levels, codes = seq_len(levels)) {
  table <- outer(codes, seq_len(levels), "==") + 0
  list(knots = as.double(seq_len(levels)), table = table)
}
