# An additive model on rows, with the bases of the link trend.
#
# Each number has a line and a curve, and each category an effect for each
# level. These are the blocks of its columns. additive-fit.R fits them.

additive_sizes <- list(
  # The numbers share about this many columns, and a curve has at most so many.
  columns = 160,
  curve = 6,
  # Rarer levels than this many commonest are left to the neighbours.
  levels = 60
)

# The bases for the columns of `x`, of which the first `d` are numbers.
additive_bases <- function(x, d) {
  width <- min(additive_sizes$columns %/% max(d, 1) - 1, additive_sizes$curve)
  bases <- lapply(seq_len(ncol(x)), function(k) {
    basis <- if (k <= d) number_basis(x[, k], width) else category_basis(x[, k])
    if (!is.null(basis)) c(basis, column = k)
  })
  Filter(length, bases)
}

# A basis has a row of its `table` for each of its `knots` or `codes`, and the
# `kind` of each column.
number_basis <- function(x, width) {
  typical <- typical_values(x)
  if (typical[1] == typical[length(typical)]) {
    return(NULL)
  }
  line <- line_basis(typical)
  curve <- if (width > 0) curve_basis(typical, max(width, 2))
  if (is.null(curve)) {
    return(list(knots = line$knots, table = t(line$table), kind = "line"))
  }
  list(
    knots = curve$knots,
    table = cbind(
      between_rows(line$knots, t(line$table), curve$knots),
      t(curve$table)
    ),
    kind = c("line", rep("curve", nrow(curve$table)))
  )
}

# The last row is for all other codes. Two levels need only their difference.
category_basis <- function(x, most = additive_sizes$levels) {
  counts <- tabulate(x)
  codes <- utils::head(order(-counts), min(sum(counts > 0), most))
  table <- if (length(codes) == 2) {
    cbind(c(1, -1) / sqrt(2))
  } else {
    diag(length(codes))
  }
  list(codes = codes, table = rbind(table, 0), kind = rep("level", ncol(table)))
}

basis_rows <- function(basis, x, table = basis$table) {
  x <- x[, basis$column]
  if (is.null(basis$knots)) {
    return(table[match(x, basis$codes, nrow(table)), , drop = FALSE])
  }
  between_rows(basis$knots, table, clamp(x, basis$knots[1], max(basis$knots)))
}

additive_columns <- function(bases, x) {
  do.call(cbind, c(list(rep(1, nrow(x))), lapply(bases, basis_rows, x)))
}

# For each column, its `kind`, its `block`, and the `column` of the covariates
# that it comes from, or 0. `covariate` numbers those from 1, the intercept.
additive_layout <- function(bases) {
  kinds <- lapply(bases, `[[`, "kind")
  kind <- c("intercept", unlist(kinds))
  column <- c(0, rep(vapply(bases, `[[`, 0, "column"), lengths(kinds)))
  block <- 2 * column + (kind == "curve")
  list(
    kind = kind,
    column = column,
    covariate = match(column, unique(column)),
    block = match(block, unique(block))
  )
}

# The linear predictors for a matrix of coefficients, without forming columns.
additive_predict <- function(bases, coefficients, x) {
  column <- additive_layout(bases)$column
  eta <- coefficients[rep(1, nrow(x)), , drop = FALSE]
  for (basis in bases) {
    own <- basis$table %*% coefficients[column == basis$column, , drop = FALSE]
    eta <- eta + basis_rows(basis, x, own)
  }
  eta
}
