# An additive model on rows, with the bases of the link trend.
#
# Each number has a line and a curve, and each category an effect for each
# level. Each of these blocks has a prior variance, which is found from the data
# by MacKay's updates and drawn toward that of the other blocks of its kind.

additive_control <- list(
  # The numbers share about this many columns, and a curve has at most so many.
  columns = 160,
  curve = 6,
  # Rarer levels than this many commonest are left to the neighbours.
  levels = 60,
  # The prior variances to start from; that of the intercept is fixed.
  start = c(intercept = 100, line = 0.1, curve = 0.01, level = 0.1),
  # Separated classes would raise a variance without end.
  range = c(1e-9, 1e3),
  # Other blocks of its kind count as this many degrees of freedom in a block's.
  pooling = 0.5,
  # Newton's steps end when no more is to gain, in log likelihood, or at so
  # many.
  gain = 0.2,
  steps = c(least = 4, most = 8)
)

# The bases for the columns of `x`, of which the first `d` are numbers.
additive_bases <- function(x, d) {
  width <- min(
    additive_control$columns %/% max(d, 1) - 1,
    additive_control$curve
  )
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
category_basis <- function(x, most = additive_control$levels) {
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
# that it comes from, or 0.
additive_layout <- function(bases) {
  kinds <- lapply(bases, `[[`, "kind")
  kind <- c("intercept", unlist(kinds))
  column <- c(0, rep(vapply(bases, `[[`, 0, "column"), lengths(kinds)))
  block <- 2 * column + (kind == "curve")
  list(kind = kind, column = column, block = match(block, unique(block)))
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

weighted_products <- function(z, weight) {
  .Call(
    C_weighted_products,
    list(threads = wanted_threads(), z = z, weight = weight)
  )
}

quadratic_forms <- function(z, a) {
  .Call(C_quadratic_forms, list(threads = wanted_threads(), z = z, a = a))
}

# `likelihood(eta)` gives the log likelihood's `value`, and each row's `score`
# and `information`. If it is that of `least_squares`, the dispersion is
# estimated. Returns the `coefficients`, their `covariance`, the mean
# `information`, and the `shift` in each row's predictor if it is left out.
fit_likelihood <- function(
  z,
  layout,
  likelihood,
  start = 0,
  least_squares = FALSE
) {
  kind <- layout$kind[!duplicated(layout$block)]
  variance <- additive_control$start[kind]
  beta <- c(start, numeric(ncol(z) - 1))
  now <- likelihood(rep(start, nrow(z)))
  dispersion <- 1
  for (step in seq_len(additive_control$steps[["most"]])) {
    if (step == 1 || !least_squares) {
      products <- weighted_products(z, now$information)
    }
    precision <- 1 / variance[layout$block]
    covariance <- invert_steadily(with_ridge(products / dispersion, precision))
    pull <- drop(crossprod(z, now$score)) / dispersion - precision * beta
    change <- drop(covariance %*% pull)
    penalised <- function(at, beta) {
      at$value / dispersion - sum(precision * beta^2) / 2
    }
    for (share in 2^-(0:10)) {
      moved <- likelihood(drop(z %*% (beta + share * change)))
      if (
        isTRUE(
          penalised(moved, beta + share * change) >= penalised(now, beta) - 1e-6
        )
      ) {
        break
      }
    }
    beta <- beta + share * change
    now <- moved
    done <- step >= additive_control$steps[["least"]] &&
      sum(change * pull) < additive_control$gain
    if (done || step == additive_control$steps[["most"]]) {
      break
    }
    freedom <- pmax(1 - precision * diag(covariance), 0)
    variance <- next_variances(
      variance,
      kind,
      rowsum(cbind(beta^2, freedom), layout$block)
    )
    if (least_squares) {
      dispersion <- max(
        -2 * now$value / max(nrow(z) - sum(freedom), 1),
        least_dispersion
      )
    }
  }
  spread <- quadratic_forms(z, covariance) / dispersion
  list(
    coefficients = beta,
    covariance = covariance,
    information = mean(now$information) / dispersion,
    shift = -spread * now$score / pmax(1 - spread * now$information, least_rest)
  )
}

# Of a response with variance 1. Any less would leave the equations singular.
least_dispersion <- 1e-6

# No row's leverage is taken to be nearer to 1 than this.
least_rest <- 0.01

# `sums` holds each block's squared coefficients and degrees of freedom.
next_variances <- function(variance, kind, sums) {
  kind <- match(kind, unique(kind))
  kinds <- rowsum(
    cbind(sums[, 1] / variance, sums[, 2], log(variance), 1),
    kind
  )
  common <- exp(kinds[, 3] / kinds[, 4]) * kinds[, 1] / pmax(kinds[, 2], 1e-9)
  pooling <- additive_control$pooling
  moved <- (sums[, 1] + pooling * common[kind]) / (sums[, 2] + pooling)
  c(
    variance[1],
    clamp(moved[-1], additive_control$range[1], additive_control$range[2])
  )
}

# For a response of variance 1.
fit_additive_mean <- function(z, layout, y, weight) {
  likelihood <- function(eta) {
    list(
      value = -sum(weight * (y - eta)^2) / 2,
      score = weight * (y - eta),
      information = weight
    )
  }
  fit_likelihood(z, layout, likelihood, 0, TRUE)
}

fit_additive_odds <- function(z, layout, y, weight) {
  likelihood <- function(eta) {
    p <- stats::plogis(eta)
    list(
      value = sum(weight * log(abs(1 - y - p))),
      score = weight * (y - p),
      information = weight * p * (1 - p)
    )
  }
  share <- (sum(weight * y) + 1 / 2) / (sum(weight) + 1)
  fit_likelihood(z, layout, likelihood, stats::qlogis(share))
}

# Cox's model, as Poisson counts whose exposure is Breslow's baseline. `y` holds
# the times, a status and any times of entry.
fit_additive_hazard <- function(z, layout, y, event, weight) {
  times <- sort(unique(y[event, 1]))
  last <- findInterval(y[, 1], times) + 1
  before <- if (ncol(y) > 2) {
    findInterval(y[, 3], times) + 1
  } else {
    rep(1, nrow(y))
  }
  size <- length(times) + 1
  deaths <- sum_by(weight * event, last, size)[-1]
  likelihood <- function(eta) {
    risk <- weight * exp(eta)
    leaving <- sum_by(risk, last, size) - sum_by(risk, before, size)
    at_risk <- pmax(rev(cumsum(rev(leaving)))[-1], 1e-300)
    baseline <- c(0, cumsum(deaths / at_risk))
    expected <- risk * (baseline[last] - baseline[before])
    list(
      value = sum(weight * event * eta) - sum(deaths * log(at_risk)),
      score = weight * event - expected,
      information = expected
    )
  }
  fit_likelihood(z, layout, likelihood)
}
