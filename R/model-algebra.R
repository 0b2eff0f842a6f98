# Small linear systems whose columns may be collinear.

# Keeps collinear columns from a singular matrix, relative to their own size.
collinear_ridge <- 1e-10

# A number on a standard scale that is below this is only rounding.
negligible_size <- 1e-6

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

ratio_or_zero <- function(a, b) replace(a / b, !b > 0, 0)
