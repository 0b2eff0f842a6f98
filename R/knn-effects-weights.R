# The weights by which residuals correct an average effect.
#
# For every function z in a rich basis, the weighted sum of z over the rows is
# made to equal the effect on z itself. Whatever a fit missed within that basis
# is then found (Chernozhukov, Newey and Singh, 2022). The basis is the trend's,
# with products of two covariates. Lines and levels are balanced exactly, and
# the rest under a ridge.

balance_control <- list(
  # The ridge is worth this many rows, plus this share of all the rows.
  ridge = c(5, 0.002),
  # The covariate's own curve gets only this share of it.
  own_curve = 0.01,
  # At most this many products, and one for so many rows.
  products = 60,
  rows_each = 15,
  # The time goes with the cube of the number of levels to compare.
  most_levels = 500,
  # An effect whose variance the others raise this many times is not identified.
  most_inflation = 1e5,
  # Crossed groups are taken out in turn, this many times.
  sweeps = 20
)

# A function that takes from each column its mean in each of some `groups`. The
# `inflation` makes up for the noise that goes with those means.
within_groups <- function(groups, weight) {
  sweeps <- if (ncol(groups) > 1) balance_control$sweeps else 1
  within <- function(x) {
    for (k in rep(seq_len(ncol(groups)), sweeps)) {
      group <- match(groups[, k], sort(unique(groups[, k])))
      means <- rowsum(weight * x, group) / c(rowsum(weight, group))
      x <- x - means[group, , drop = FALSE]
    }
    x
  }
  levels <- sum(summarise_columns(groups)$high)
  structure(
    within,
    inflation = sqrt(length(weight) / max(length(weight) - levels, 1))
  )
}

# Returns list(pull, noise). `pull(ends, share)` weights the training rows for
# the effect of moving some rows from `ends$low` to `ends$high`, each of which
# counts by its `share`. `noise` is what the basis leaves of the `residuals`,
# scaled up for the degrees of freedom that it took.
balancing_weights <- function(fit, column, within, residuals) {
  basis <- balance_basis(fit, column)
  weight <- row_weights(fit)
  z <- within(basis$columns(fit$x))
  products <- weighted_products(z, weight)
  n <- nrow(z)
  exact <- basis$kind %in% c("intercept", "line", "level")
  if (sum(exact) > n / 2) {
    exact <- basis$kind == "intercept" | exact & basis$column == column
  }
  ridge <- ifelse(
    exact,
    collinear_ridge * n,
    sum(balance_control$ridge * c(1, n))
  )
  own <- basis$kind == "curve" & basis$column == column
  ridge[own] <- ridge[own] * balance_control$own_curve
  inverse <- invert_steadily(with_ridge(products, ridge))
  pull <- function(ends, share) {
    wanted <- colSums(
      share * (basis$columns(ends$high) - basis$columns(ends$low))
    )
    solved <- drop(inverse %*% wanted)
    alone <- sum(wanted^2 / (diag(products) + 1))
    known <- sum(wanted * solved) < balance_control$most_inflation * alone
    weight * drop(z %*% solved) * if (isTRUE(known)) 1 else NA
  }
  missed <- z %*% (inverse %*% crossprod(z, weight * residuals))
  rest <- pmax(1 - weight * quadratic_forms(z, inverse), least_rest)
  list(
    pull = pull,
    noise = (residuals - missed) * attr(within, "inflation") / sqrt(rest)
  )
}

# The function that gives the basis its `columns`, with the `kind` of each and
# the `column` of the covariates that it comes from.
balance_basis <- function(fit, column) {
  bases <- additive_bases(fit$x, fit$coding$d)
  own <- vapply(bases, `[[`, 0, "column") == column
  if (column > fit$coding$d) {
    bases[own] <- list(c(category_basis(fit$x[, column], Inf), column = column))
  }
  layout <- additive_layout(bases)
  factors <- product_factors(
    fit,
    layout,
    column,
    additive_columns(bases, fit$x)
  )
  list(
    columns = function(x) {
      z <- additive_columns(bases, x)
      # A far row would give a product all its leverage.
      tame <- clamp(z, -tame_line, tame_line)
      cbind(
        z,
        tame[, factors[, 1], drop = FALSE] * tame[, factors[, 2], drop = FALSE]
      )
    },
    kind = c(layout$kind, rep("product", nrow(factors))),
    column = c(layout$column, numeric(nrow(factors)))
  )
}

# Lines are cut off at this many standard deviations before they are multiplied.
tame_line <- 3

# The pairs of lines and levels in `z` to multiply. Those that say most about
# the response come first, and before them the covariate's own.
product_factors <- function(fit, layout, column, z) {
  plain <- which(layout$kind %in% c("line", "level"))
  y <- standardised(fit$y[, 1])
  size <- abs(c(crossprod(z[, plain, drop = FALSE], y)))
  size <- ifelse(layout$column[plain] == column, max(size), size)
  pairs <- which(
    outer(layout$column[plain], layout$column[plain], "<"),
    arr.ind = TRUE
  )
  most <- min(balance_control$products, nrow(z) %/% balance_control$rows_each)
  kept <- utils::head(
    order(-signif(size[pairs[, 1]] * size[pairs[, 2]], 6)),
    most
  )
  matrix(plain[pairs[kept, ]], ncol = 2)
}

check_level_counts <- function(fit, columns) {
  for (column in columns[columns > fit$coding$d]) {
    if (max(fit$x[, column]) > balance_control$most_levels) {
      abort(
        "`", fit$coding$names[column], "` has more than ",
        balance_control$most_levels, " levels to compare. Name the other ",
        "`terms`."
      )
    }
  }
}
