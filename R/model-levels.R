# What the trend makes of a level that it has not seen, whose code is below 1.

# A block that gives a new level the mean over the levels.
allow_new_levels <- function(block, variables) {
  if (reads_levels(block, variables)) {
    block$knots <- c(0, block$knots)
    block$table <- cbind(rowMeans(block$table), block$table)
  }
  block
}

reads_levels <- function(block, variables) {
  !is.null(block[["variable"]]) &&
    !is.null(block[["table"]]) &&
    !is.null(variables[[block$variable]]$levels)
}

# What the unknown effects of new levels add to the variance of the linear
# predictor at some `rows` of pairs. Each is one more draw of a level's effect.
new_level_variance <- function(trend, variables, rows) {
  variance <- 0
  for (at in seq_along(variables)) {
    variable <- variables[[at]]
    if (
      is.null(variable$levels) ||
        !any(unlist(variable$values) < 1, na.rm = TRUE)
    ) {
      next
    }
    codes <- Map(`[`, variable$values, rows[1:2])
    spread <- level_spread(trend, at, length(variable$levels))
    for (end in variable$ends) {
      variance <- variance + (codes[[end]] < 1) * spread[end, end]
    }
    if (length(variable$ends) == 2) {
      shared <- codes[[1]] < 1 & codes[[1]] == codes[[2]]
      variance <- variance + 2 * shared * spread[1, 2]
    }
  }
  variance
}

# The covariance of a new level's effects at the two ends, about the mean over
# the `count` known levels of the variable `at`. Their estimates are shrunk, so
# the doubt about them counts too.
level_spread <- function(trend, at, count) {
  columns <- block_columns(trend$blocks)
  bases <- lapply(1:2, function(end) {
    basis <- matrix(0, length(trend$coefficients), count)
    for (k in seq_along(columns)) {
      block <- trend$blocks[[k]]
      if (identical(block[["variable"]], at) && end %in% block$ends) {
        table <- block_at_side(block, end)$table
        basis[columns[[k]], ] <- table - rowMeans(table)
      }
    }
    basis
  })
  squares <- tcrossprod(trend$coefficients) + trend$covariance
  size <- numeric(length(bases[[1]]))
  products <- crossprod(
    vapply(bases, c, size),
    vapply(bases, function(basis) c(squares %*% basis), size)
  )
  products * (1 + 1 / count) / max(count - 1, 1)
}
