#' Local-linear regression and gradients from nearest neighbours
#'
#' `knn_linear()` fits a plane to the `k` nearest rows by least squares
#' (Portier, section 3.4). Use it to see how the slope of a covariate changes
#' from place to place. For one slope that sums up all the rows, call
#' [average_effects()] on the fit. If you only want predictions, [knn_cdf()] is
#' quicker.
#'
#' The plane's level estimates the mean, and its slopes the gradient, in the
#' covariates' own units whatever the `scale`. With a given `k`, categories only
#' choose the neighbours, and a slope that they do not identify is `NA`, with a
#' warning.
#'
#' Without `k`, the fit is tuned for the mean, with a weight for each covariate,
#' and the plane also allows for neighbours of other categories. Where the
#' neighbours share nearly one value of a covariate, its slope is taken from a
#' wider neighbourhood. Tests and intervals allow for the same bias, so they
#' always agree. A plane with a slope for every number has a noisy level, so the
#' responses that a tuned fit predicts are the means of a tuned [knn_cdf()].
#' `vcov()` is that of the plane.
#'
#' @inheritParams knn_cdf
#' @inheritParams predict.knn_cdf
#' @param sigma How errors are found. By default they are robust to noise of
#'   uneven size (HC3). `"pooled"` assumes even noise within each neighbourhood,
#'   as [lm()] does. A number is the known standard deviation of the noise.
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
  na.action,
  weights = NULL
) {
  watch_progress("knn_linear")
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, numeric_response, caller)
  if (is.character(sigma)) {
    model$sigma <- check_choice(sigma, "sigma", "pooled")
  } else if (!is.null(sigma)) {
    model$sigma <- check_number(sigma, "sigma", 0, largest_value, open = TRUE)
  }
  fit <- fit_neighbours(model, "knn_linear", k, 1, scale, ties, tuning)
  if (is.null(c(k, tuning)) || !is.null(tuning$for_mean)) {
    own <- fit_neighbours(
      model,
      "knn_cdf",
      NULL,
      NULL,
      scale,
      ties,
      tuning$for_mean
    )
    fit$tuning$for_mean <- own$tuning
    fit$for_mean <- own[c("k", "degree", "space", "index")]
  }
  fit
}

# A plane with a slope for every number has a noisy level, so a tuned fit takes
# its means from a second one, which is that of knn_cdf().
mean_fit <- function(fit) {
  if (is.null(fit[["for_mean"]])) {
    return(fit)
  }
  fit[names(fit$for_mean)] <- fit$for_mean
  fit$tuning <- fit$tuning$for_mean
  fit$for_mean <- NULL
  with_current_index(fit)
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
  if (type == "response") {
    fit <- mean_fit(fit)
  }
  options <- read_options(fit, se.fit, interval, level)
  queries <- read_queries(fit, newdata, loo)
  named_rows(predict_plane(fit, queries, options, type), queries$names)
}

# Any other kind of `fit`, such as one from mean_fit(), gives its means.
predict_plane <- function(fit, queries, options, type) {
  if (fit$tuning$estimator != "knn_linear") {
    return(predict_mean(fit, queries, options))
  }
  planes <- local_planes(fit, queries, options$errors, type == "gradient")
  if (fit$tuning$tuned) {
    planes$coefficients[, 1] <- clamp(
      planes$coefficients[, 1],
      fit$index$low,
      fit$index$high
    )
  }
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
  if (type == "response") {
    thin <- is_thin(fit, result)
    result <- with_thin_errors(fit, result, thin)
    planes$freedom[thin] <- nrow(fit$y) - 1
  }
  if (options$interval == "none") {
    return(result)
  }
  critical <- if (type == "gradient") {
    by_slope(fit, function(bias, k) {
      critical_value(options$level, bias, planes$freedom)
    })
  } else {
    critical_value(options$level, options$bias, planes$freedom)
  }
  with_interval(result, critical)
}

#' @rdname knn_linear
#' @export
vcov.knn_linear <- function(object, newdata = NULL, ...) {
  check_dots(...)
  fit <- check_row_fit(object)
  queries <- read_queries(fit, newdata)
  planes <- local_planes(fit, queries, TRUE)
  names <- colnames(planes$coefficients)
  array(
    t(planes$covariance),
    c(length(names), length(names), length(planes$n_eff)),
    list(names, names, queries$names)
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
  summary[c("slopes", "joint")] <- slope_tests(fit, planes)
  summary
}
