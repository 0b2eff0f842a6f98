# Blocks of columns, and single passes of the C code over them.
#
# A block is a list with a `source` among these, the `values` that it reads (and
# for the second node of a pair, its `partners`), its `width`, and if it is more
# than the value itself, `knots` and a `table` with a column for each knot.
# src/model/design.h has the details.
#
# `rows` are list(count) for nodes. For pairs they are list(from, to, size,
# apart), where ends that are `apart` have effects of their own. In a panel,
# blocks read their values at the pairs' `visits`, which are list(from, to,
# size).

block_sources <- c("own", "gap", "same", "columns", "ends", "products")

source_code <- function(name) match(name, block_sources)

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

# The same for a pass that finds the likelihood of the rows' outcomes.
pass_over_outcomes <- function(rows, ...) {
  outcomes <- c("offset", "y", "weight", "listed", "times", "entry", "exit")
  c(
    pass_over(rows, ..., family = rows$family$code),
    rows[names(rows) %in% outcomes]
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
    C_model_predict,
    pass_over(rows, terms = blocks, coefficients = as.double(coefficients), ...)
  )
}

# crossprod(X, weight).
design_totals <- function(rows, blocks, weight) {
  .Call(C_model_totals, pass_over(rows, terms = blocks, weight = weight))
}

# t(X).
design_columns <- function(rows, blocks) {
  .Call(C_model_columns, pass_over(rows, terms = blocks))
}

# For each node, the weighted sum of its partners' columns of `x`.
partner_sums <- function(rows, weight, x) {
  .Call(C_model_partners, pass_over(rows, weight = weight, x = x))
}

# The sum of `weight` over the pairs of each node.
effect_sums <- function(rows, weight) {
  first <- sum_by(weight, rows$from, rows$size[1])
  second <- sum_by(weight, rows$to, rows$size[2])
  if (rows$apart) c(first, second) else first + second
}

# The `effects` at each of the two ends of a pair, among nodes of some `size`.
effects_by_end <- function(effects, size) {
  list(utils::head(effects, size[1]), utils::tail(effects, size[2]))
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
