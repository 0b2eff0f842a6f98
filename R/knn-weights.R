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
  missing <- which(is.na(queries$place))
  Matrix::sparseMatrix(
    i = c(rep.int(which(!is.na(queries$place)), diff(rows$offset)), missing),
    j = c(rows$row + 1L, rep(1L, length(missing))),
    x = c(rows$weight, rep(NA, length(missing))),
    dims = c(length(queries$place), nrow(fit$x))
  )
}

# Every query's rows, counted from 0, and weights, end to end.
neighbour_entries <- function(fit, queries) {
  remedy <- "Ask for fewer rows at a time."
  count <- nrow(queries$points)
  check_size(2 * count * max(fit[["k"]], 1), "The weights", remedy)
  queries$place <- seq_len(count)
  sizes <- measure_whole(fit, queries, "count")
  offset <- c(0, cumsum(replace(sizes$value, is.na(sizes$value), 0)))
  check_size(2 * offset[count + 1], "The weights", remedy)
  prior <- if (is.null(fit$bandwidth)) 0 else kernel_prior(fit, queries)
  entries <- run_request(queries, new_request(fit, "entries", offset = offset, prior = prior))
  list(row = c(entries$row), weight = c(entries$weight), offset = offset, n_eff = sizes$n_eff)
}

# The response as the user gave it.
whole_response <- function(fit) {
  if (inherits(fit, "knn_survival")) {
    survival::Surv(fit$y[, 1], fit$y[, 2])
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
  if (!(is.numeric(values) || is.logical(values)) || anyNA(values) ||
    NROW(values) != nrow(fit$y) || length(dim(values)) > 2 || NCOL(values) == 0) {
    abort(
      "`g` must return a number, or a row of numbers, for each of the ",
      nrow(fit$y), " responses, with no NA, not ", describe(values), "."
    )
  }
  check_finite(values, "g(y)")
  names <- colnames(values)
  p <- NCOL(values)
  fit$index <- with_responses(fit$index, matrix(as.double(values), ncol = p))
  local <- measure_whole(fit, queries, "moments", degree = 0, width = p * (p + 1))$value
  local[is.na(local)] <- NA
  means <- local[, seq_len(p), drop = FALSE]
  colnames(means) <- names
  list(fit = means, vcov = array(
    t(local[, -seq_len(p), drop = FALSE]), c(p, p, nrow(local)),
    if (!is.null(names)) list(names, names, NULL)
  ))
}

#' @rdname knn_weights
#' @export
knn_apply <- function(fit, newdata = NULL, FUN, # nolint: object_name_linter.
                      replicates = 0) {
  fit <- check_row_fit(fit)
  statistic <- check_function(if (!missing(FUN)) FUN, "FUN")
  replicates <- check_count(replicates, "replicates", 0, 1e6)
  queries <- read_queries(fit, newdata)
  each <- if (is.null(fit$bandwidth)) fit$k else nrow(fit$y)
  size <- max(1, min(2^20 %/% each, 2^14 %/% (replicates + 1)))
  chunks <- lapply(chunk_ranges(nrow(queries$points), size), take_rows, queries = queries)
  rows <- unlist(
    map_chunks(chunks, apply_chunk, fit, statistic, replicates, random = replicates > 0),
    recursive = FALSE
  )
  width <- unique(lengths(lapply(rows, `[[`, "fit")))
  width <- if (any(width > 0)) width[width > 0] else 1
  if (length(width) > 1) {
    abort("`FUN` must return the same number of values each time, not ", describe(width), ".")
  }
  collect <- function(name) {
    values <- lapply(rows, function(row) if (is.null(row$fit)) rep(NA_real_, width) else row[[name]])
    values <- rbind(matrix(0, 0, width), do.call(rbind, values))[queries$place, , drop = FALSE]
    if (width == 1) unname(values[, 1]) else values
  }
  if (replicates == 0) {
    return(collect("fit"))
  }
  with_errors(collect("fit"), collect("se"), vapply(rows, `[[`, 0, "n_eff")[queries$place])
}

apply_chunk <- function(queries, fit, statistic, replicates) {
  entries <- neighbour_entries(fit, queries)
  response <- whole_response(fit)
  call_on <- function(rows, weight) {
    value <- statistic(if (is.matrix(response)) response[rows, , drop = FALSE] else response[rows], weight)
    if (!(is.numeric(value) || is.logical(value)) || length(value) == 0) {
      abort("`FUN` must return numbers, not ", describe(value), ".")
    }
    c(value) + 0
  }
  evaluating("`FUN`", lapply(seq_along(entries$n_eff), function(i) {
    at <- entries$offset[i] + seq_len(entries$offset[i + 1] - entries$offset[i])
    rows <- entries$row[at] + 1L
    weight <- entries$weight[at]
    result <- list(n_eff = entries$n_eff[i])
    result$fit <- if (length(at) > 0) call_on(rows, weight)
    if (replicates > 0 && length(at) > 0) {
      drawn <- vapply(seq_len(replicates), function(replicate) {
        again <- sample.int(length(rows), replace = TRUE)
        call_on(rows[again], weight[again] / sum(weight[again]))
      }, result$fit)
      result$se <- apply(rbind(drawn), 1, stats::sd)
    }
    result
  }))
}
