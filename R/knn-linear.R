#' Local-linear regression and gradients from nearest neighbours
#'
#' Fits a plane to the `k` nearest rows by least squares (Portier, section 3.4).
#' Its level estimates the mean, and its slopes the gradient, in the covariates'
#' own units whatever the `scale`. Categories only choose the neighbours.
#'
#' Where the neighbours do not identify a slope, it is `NA`, with a warning.
#' Without `k`, it is tuned for the mean, with a weight for each covariate.
#'
#' @inheritParams knn_cdf
#' @inheritParams predict.knn_cdf
#' @param sigma The residual standard deviation, if known. Otherwise it is
#'   estimated in each neighbourhood, and tests use the t and F distributions.
#' @param object A fit from `knn_linear()`.
#' @param type `"response"` or `"gradient"`.
#' @param interval `"none"` or `"confidence"`.
#' @param ... Must be empty.
#' @return `knn_linear()` returns a fit as [knn_cdf()] does. `predict()` returns
#'   a vector of responses or a matrix of gradients, or with errors a list as
#'   [predict.knn_cdf()] does. `vcov()` returns an array with the covariance of
#'   the level and the slopes for each row. `summary()` with `newdata` has the
#'   data frames `$slopes`, a test of each slope at each row, and `$joint`, a
#'   test of all together.
#' @examples
#' fit <- knn_linear(mpg ~ wt + hp, mtcars, k = 15)
#' at <- data.frame(wt = c(2.5, 3.5), hp = 120)
#' predict(fit, at, type = "gradient")
#' summary(fit, at)
#' @export
knn_linear <- function(
  formula,
  data = NULL,
  k = NULL,
  sigma = NULL,
  scale = "auto",
  ties = c("share", "first"),
  tuning = NULL,
  subset,
  na.action
) {
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, numeric_response, caller)
  if (!is.null(sigma)) {
    model$sigma <- check_number(sigma, "sigma", 0, largest_value, open = TRUE)
  }
  fit_neighbours(model, "knn_linear", k, 1, scale, ties, tuning)
}

# The level and the slope of every numeric term, in its own units. With
# `errors`, also their covariance, a row of it for each query.
local_planes <- function(fit, queries, errors) {
  names <- c("(Intercept)", fit$coding$numbers)
  size <- fit$coding$d + 1
  local <- measure(
    fit,
    queries,
    "linear",
    errors = errors,
    width = size^(1 + errors)
  )
  at <- match(names, c("(Intercept)", fit$coding$names))
  unit <- c(1, 1 / fit$space$slope_scale$spread)[at]
  each <- function(x) rep(x, each = nrow(local$value))
  planes <- list(
    coefficients = local$value[, at, drop = FALSE] * each(unit),
    n_eff = local$n_eff
  )
  colnames(planes$coefficients) <- names
  if (errors) {
    known <- !is.null(fit$sigma)
    noise <- if (known) fit$sigma^2 else local$value[, size * (size + 1) + 1]
    cells <- size + c(outer(at, (at - 1) * size, "+"))
    planes$covariance <- local$value[, cells, drop = FALSE] *
      each(c(outer(unit, unit))) *
      noise
    planes$se <- planes$coefficients
    planes$se[] <- sqrt(planes$covariance[, seq(
      1,
      length(at)^2,
      length(at) + 1
    )])
    planes$freedom <- local$value[, size * (size + 1) + 2] +
      if (known) Inf else 0
    planes$freedom[planes$freedom < 1e-9] <- NA
  }
  warn_unidentified(fit, planes)
  planes
}

warn_unidentified <- function(fit, planes) {
  varying <- planes$coefficients[,
    fit$coding$names[seq_len(fit$coding$d)],
    drop = FALSE
  ]
  lost <- is.na(varying) & !is.na(planes$n_eff)
  if (any(lost)) {
    warn(
      "At ", count_of(sum(rowSums(lost) > 0), "query", "queries"),
      " the neighbours do not identify the slope of ",
      backtick(colnames(lost)[colSums(lost) > 0]), ", so it is NA. Raise `k`, ",
      "or drop a covariate that others determine."
    )
  }
}

#' @rdname knn_linear
#' @export
predict.knn_linear <- function(
  object,
  newdata = NULL,
  type = c("response", "gradient"),
  se.fit = FALSE,
  interval = "none",
  level = 0.95,
  loo = FALSE,
  ...
) {
  check_dots(...)
  fit <- check_row_fit(object)
  type <- check_choice(type, "type", c("response", "gradient"))
  options <- read_options(fit, se.fit, interval, level)
  predict_plane(fit, read_queries(fit, newdata, loo), options, type)
}

predict_plane <- function(fit, queries, options, type) {
  planes <- local_planes(fit, queries, options$errors)
  pick <- function(x) {
    if (type == "response") unname(x[, 1]) else x[, -1, drop = FALSE]
  }
  if (!options$errors) {
    return(pick(planes$coefficients))
  }
  result <- with_errors(
    pick(planes$coefficients),
    pick(planes$se),
    planes$n_eff
  )
  if (options$interval == "none") {
    return(result)
  }
  with_interval(
    result,
    critical_value(options$level, options$bias, planes$freedom)
  )
}

#' @rdname knn_linear
#' @export
vcov.knn_linear <- function(object, newdata = NULL, ...) {
  check_dots(...)
  fit <- check_row_fit(object)
  planes <- local_planes(fit, read_queries(fit, newdata), TRUE)
  names <- colnames(planes$coefficients)
  array(
    t(planes$covariance),
    c(length(names), length(names), length(planes$n_eff)),
    list(names, names, NULL)
  )
}

#' @rdname knn_linear
#' @export
summary.knn_linear <- function(object, newdata = NULL, ...) {
  summary <- summary.knn_fit(object, ...)
  if (is.null(newdata)) {
    return(summary)
  }
  fit <- check_row_fit(object)
  planes <- local_planes(fit, read_queries(fit, newdata), TRUE)
  slopes <- t(planes$coefficients[, -1, drop = FALSE])
  se <- t(planes$se[, -1, drop = FALSE])
  summary$slopes <- data.frame(
    row = c(col(slopes)),
    term = as.character(rownames(slopes))[row(slopes)],
    estimate = c(slopes),
    std.error = c(se),
    statistic = c(slopes / se),
    p.value = 2 * stats::pt(-abs(c(slopes / se)), planes$freedom[col(slopes)])
  )
  tested <- colSums(!is.na(slopes))
  wald <- vapply(
    seq_len(ncol(slopes)),
    function(i) {
      known <- which(se[, i] > 0)
      if (length(known) == 0) {
        return(NA_real_)
      }
      covariance <- matrix(planes$covariance[i, ], nrow(slopes) + 1)
      z <- slopes[known, i] / se[known, i]
      correlation <- stats::cov2cor(covariance[
        known + 1,
        known + 1,
        drop = FALSE
      ])
      sum(z * qr.coef(qr(correlation, tol = 1e-13), z))
    },
    0
  )
  summary$joint <- data.frame(
    row = seq_along(wald),
    statistic = wald / tested,
    df1 = tested,
    df2 = planes$freedom,
    p.value = stats::pf(
      wald / tested,
      tested,
      planes$freedom,
      lower.tail = FALSE
    )
  )
  summary
}
