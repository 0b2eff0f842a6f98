#' The nearest-neighbour measure itself, and any statistic of it
#'
#' `knn_weights()` gives the weight of each training row at each query.
#' `knn_expect()` gives the local means of functions of the response, with the
#' covariance of Portier's Theorem 3. `knn_apply()` calls a function of your own
#' on each neighbourhood.
#'
#' All three use the neighbours' responses as they were observed, at any degree.
#'
#' @param fit A fit from [knn_cdf()], [knn_linear()], [knn_survival()],
#'   [knn_copula()] or [kernel_smooth()].
#' @param newdata A data frame, by default the training rows.
#' @param g A function, called once on the whole response, that returns a value
#'   or a row of `p` values for each training row.
#' @param FUN A function of the neighbours' responses and their weights, which
#'   sum to 1. It must return the same number of values each time.
#' @param replicates The number of bootstrap samples of each neighbourhood, for
#'   standard errors. These run on a `future` plan if one is set.
#' @return `knn_weights()` returns a sparse matrix with a row for each query and
#'   a column for each training row that was kept; a query with an `NA` has an
#'   `NA` in its first column. `knn_expect()` returns a list of `fit`, a matrix
#'   of `p` columns, and `vcov`, a `p` by `p` by rows array. `knn_apply()`
#'   returns a vector or a matrix, or with `replicates` a list of `fit`,
#'   `se.fit` and `n_eff`.
#' @examples
#' fit <- knn_cdf(dist ~ speed, cars, k = 15)
#' at <- data.frame(speed = c(10, 20))
#' knn_weights(fit, at)[, 1:12]
#' knn_expect(fit, at, function(y) cbind(y, y^2))$fit
#' knn_apply(fit, at, function(y, w) exp(sum(w * log(y))), replicates = 100)
#' @export
knn_weights <- function(fit, newdata = NULL) {
  fit <- check_row_fit(fit)
  queries <- read_queries(fit, newdata)
  rows <- neighbour_entries(fit, queries)
  # A query with a missing covariate has one NA, in its first column.
  missing <- which(is.na(queries$place))
  Matrix::sparseMatrix(
    i = c(rep.int(which(!is.na(queries$place)), diff(rows$offset)), missing),
    j = c(rows$row, rep(1L, length(missing))),
    x = c(rows$weight, rep(NA, length(missing))),
    dims = c(length(queries$place), nrow(fit$x)),
    check = FALSE
  )
}

# Every query's rows and weights, end to end.
neighbour_entries <- function(fit, queries) {
  count <- nrow(queries$points)
  check_entries <- function(entries) {
    check_size(2 * entries, "The weights", "Ask for fewer rows at a time.")
  }
  blended <- kernel_prior(fit) > 0
  check_entries(
    count * as.double(if (blended) nrow(fit$y) else max(fit[["k"]], 1))
  )
  queries$place <- seq_len(count)
  sizes <- measure(fit, queries, "count")
  if (!is.null(sizes$mass)) {
    sizes <- with_share(fit, queries, sizes)
  }
  offset <- c(0, cumsum(replace(sizes$value, is.na(sizes$value), 0)))
  check_entries(offset[count + 1])
  found <- run_request(queries, new_request(fit, "entries", offset = offset))
  entries <- list(
    row = c(found$row),
    weight = c(found$weight),
    offset = offset,
    n_eff = sizes$n_eff
  )
  if (blended) {
    blend_entries(entries, sizes$share, row_weights(fit))
  } else {
    entries
  }
}

# The response as the user gave it.
whole_response <- function(fit) {
  if (fit$tuning$estimator == "knn_survival") {
    as_surv(fit$y, fit$response$causes)
  } else if (!is.null(fit$response$levels)) {
    factor(fit$response$levels[fit$y], fit$response$levels)
  } else if (ncol(fit$y) == 1) {
    fit$y[, 1]
  } else {
    fit$y
  }
}

#' @rdname knn_weights
#' @export
knn_expect <- function(fit, newdata = NULL, g = identity) {
  fit <- check_row_fit(fit)
  queries <- read_queries(fit, newdata)
  values <- evaluating("`g`", check_function(g, "g")(whole_response(fit)))
  if (is.data.frame(values)) {
    values <- as.matrix(values)
  }
  if (
    !(is.numeric(values) || is.logical(values)) ||
      anyNA(values) ||
      NROW(values) != nrow(fit$y) ||
      length(dim(values)) > 2 ||
      NCOL(values) == 0
  ) {
    abort(
      "`g` must return a number, or a row of numbers, for each of the ",
      nrow(fit$y), " responses, with no NA, not ", describe(values), "."
    )
  }
  names <- colnames(values)
  p <- NCOL(values)
  values <- as_columns(read_numbers(values, "g(y)", width = p), nrow(fit$y))
  fit$index <- with_responses(fit$index, values)
  local <- measure(fit, queries, "moments", degree = 0, width = p * (p + 1))
  local <- blend_moments(fit, queries, local, values)$value
  means <- local[, seq_len(p), drop = FALSE]
  colnames(means) <- names
  list(
    fit = means,
    vcov = array(
      t(local[, -seq_len(p), drop = FALSE]),
      c(p, p, nrow(local)),
      if (!is.null(names)) list(names, names, NULL)
    )
  )
}
