#' Conditional dependence from nearest neighbours
#'
#' `knn_copula()` says how strongly two responses depend on each other, among
#' rows with about the same covariates. Use it to see where that dependence is
#' strong and where it is weak. It gives Kendall's tau-b, Spearman's rho, or the
#' whole copula of the `k` nearest rows. The margins are the neighbours' own,
#' and equal values get equal ranks.
#'
#' Two responses that merely share a trend look dependent within any
#' neighbourhood. `degree = 1` takes a local plane out of each first. If both
#' responses are continuous, a tuned fit takes out an additive trend, and the
#' plane too where that helps.
#'
#' @inheritParams knn_cdf
#' @inheritParams predict.knn_cdf
#' @param formula `cbind(y1, y2)` on the left and covariates on the right.
#' @param object A fit from `knn_copula()`.
#' @param type `"tau"`, `"rho"` or `"copula"`.
#' @param at For the copula, two columns of points in the unit square.
#' @param interval `"none"` or `"confidence"`.
#' @param ... Must be empty.
#' @return `knn_copula()` returns a fit as [knn_cdf()] does. `predict()` returns
#'   a vector, or for the copula a matrix with a column for each point, or with
#'   errors a list as [predict.knn_cdf()] does. A correlation is `NA` where a
#'   response is constant among the neighbours.
#' @examples
#' fit <- knn_copula(cbind(mag, stations) ~ depth, quakes, k = 200)
#' predict(fit, data.frame(depth = c(100, 600)), interval = "confidence")
#' @export
knn_copula <- function(
  formula,
  data = NULL,
  k = NULL,
  degree = NULL,
  scale = "auto",
  ties = c("share", "first"),
  tuning = NULL,
  subset,
  na.action,
  weights = NULL
) {
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, two_responses, caller)
  fit_neighbours(model, "knn_copula", k, degree, scale, ties, tuning)
}

two_responses <- function(y, name, rows) {
  if (NCOL(y) != 2) {
    abort("The response `", name, "` must be two columns, as cbind(y1, y2) is.")
  }
  numeric_response(y, name, rows, 2)
}

#' @rdname knn_copula
#' @export
predict.knn_copula <- function(
  object,
  newdata = NULL,
  type = c("tau", "rho", "copula"),
  at = NULL,
  se.fit = FALSE,
  interval = "none",
  level = 0.95,
  loo = FALSE,
  ...
) {
  check_dots(...)
  fit <- check_row_fit(object)
  type <- check_choice(type, "type", c("tau", "rho", "copula"))
  options <- read_options(fit, se.fit, interval, level)
  queries <- read_queries(fit, newdata, loo)
  named_rows(predict_dependence(fit, queries, options, type, at), queries$names)
}

predict_dependence <- function(fit, queries, options, type, at) {
  names <- NULL
  if (type == "copula") {
    at <- copula_points(at)
    names <- paste(number_names(at[1, ]), number_names(at[2, ]), sep = ",")
  } else {
    check_unused(type, at = at)
  }
  local <- measure(
    fit,
    queries,
    type,
    at = as.double(at),
    errors = options$errors,
    width = max(length(names), 1)
  )
  estimate <- value_block(local$value, 1, names)
  if (!options$errors) {
    return(estimate)
  }
  result <- with_errors(
    estimate,
    value_block(local$value, 2, names),
    local$n_eff
  )
  if (options$interval == "none") {
    return(result)
  }
  critical <- critical_value(options$level, options$bias, local$n_eff - 1)
  if (type == "copula") {
    return(with_interval(result, critical, 0, 1))
  }
  # Fisher's transformation keeps the limits inside (-1, 1).
  half <- critical * result$se.fit / pmax(1 - estimate^2, 1e-12)
  c(
    result,
    list(lwr = tanh(atanh(estimate) - half), upr = tanh(atanh(estimate) + half))
  )
}

# The points as the columns of a matrix.
copula_points <- function(at) {
  if (is.data.frame(at)) {
    at <- as.matrix(at)
  }
  if (
    !(is.matrix(at) && ncol(at) == 2) && !(is.null(dim(at)) && length(at) == 2)
  ) {
    abort("`at` must have two columns, u and v, not ", describe(at), ".")
  }
  matrix(check_numbers(at, "at", 0, 1), nrow = 2, byrow = TRUE)
}

# A tuned fit compares continuous margins after their trend is taken out.
copula_responses <- function(trend, model) {
  if (is.null(trend) || !is_continuous(model$y)) model$y else trend$left
}
