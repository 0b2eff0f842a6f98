# Blocks of columns, and the passes that the C code makes over them.
#
# A block is a list with a `source` among these, the `values` that it reads (and
# for the second node of a pair, its `partners`), its `width`, and if it is more
# than the value itself, `knots` and a `table` with a column for each knot.
# src/trend/design.h has the details.
#
# `rows` are list(count) for nodes. For pairs they are list(from, to, size,
# apart), where ends that are `apart` have effects of their own. In a panel,
# blocks read their values at the pairs' `visits`, which are list(from, to,
# size).

block_sources <- c("own", "gap", "same", "tilt", "columns", "products")

# The rows of `x` as a design.
columns_design <- function(x) {
  source <- match("columns", block_sources)
  list(list(source = source, values = x, width = nrow(x)))
}

block_widths <- function(blocks) vapply(blocks, `[[`, 0, "width")

block_field <- function(blocks, name) {
  unlist(lapply(blocks, `[[`, name), use.names = FALSE)
}

# The columns of each block among those of all.
block_columns <- function(blocks) {
  widths <- block_widths(blocks)
  Map(seq.int, cumsum(widths) - widths + 1, cumsum(widths))
}

# What every pass of the C code is given.
pass_over <- function(rows, ...) {
  list(threads = wanted_threads(), rows = rows, ...)
}

# The same for a pass that finds the likelihood of some pairs.
pass_over_outcomes <- function(pairs, ...) {
  pass_over(
    pairs,
    ...,
    offset = pairs$offset,
    y = pairs$y,
    weight = pairs$weight,
    listed = pairs$listed,
    family = pairs$family$code
  )
}

# The line through some points, which is level beyond them, at each of `at`. It
# is several times as quick as approx().
line_through <- function(x, y, at) {
  block <- list(source = 1, knots = x, table = y, values = at)
  design_times(list(count = length(at)), list(block), 1)
}

# X %*% coefficients, plus for pairs the `effects` of both nodes.
design_times <- function(rows, blocks, coefficients, ...) {
  .Call(
    C_trend_predict,
    pass_over(rows, terms = blocks, coefficients = as.double(coefficients), ...)
  )
}

# crossprod(X, weight).
design_totals <- function(rows, blocks, weight) {
  .Call(C_trend_totals, pass_over(rows, terms = blocks, weight = weight))
}

# Returns list(cross, by_effect): crossprod(others * weight, X), and for pairs
# the weighted sum of X's rows over those of each node.
design_moments <- function(
  rows,
  blocks,
  weight,
  others = NULL,
  cross = TRUE,
  by_effect = !is.null(rows$from)
) {
  .Call(
    C_trend_moments,
    pass_over(
      rows,
      terms = blocks,
      others = others,
      weight = weight,
      cross = cross,
      by_effect = by_effect
    )
  )
}

# t(X).
design_columns <- function(rows, blocks) {
  .Call(C_trend_columns, pass_over(rows, terms = blocks))
}

# For each node, the weighted sum of its partners' columns of `x`.
partner_sums <- function(rows, weight, x) {
  .Call(C_trend_partners, pass_over(rows, weight = weight, x = x))
}

# The sum of `weight` over the pairs of each node.
effect_sums <- function(rows, weight) {
  first <- sum_by(weight, rows$from, rows$size[1])
  second <- sum_by(weight, rows$to, rows$size[2])
  if (rows$apart) c(first, second) else first + second
}

# Sums of `x` in each of the groups 1 to `groups`.
sum_by <- function(x, group, groups) {
  .Call(
    C_group_sums,
    list(x = as.double(x), group = as.integer(group), groups = groups)
  )
}

weighted_mean <- function(x, pairs) {
  drop(crossprod(pairs$weight, x)) / pairs$mass
}
