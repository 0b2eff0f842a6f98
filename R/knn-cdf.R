#' Conditional distributions from nearest neighbours
#'
#' Estimates the distribution of a response given its covariates by Portier's
#' measure: the distribution among the `k` nearest rows. Name `k` and you get
#' that estimator. Leave it out, and `k`, the scale, the degree and a weight for
#' each covariate are tuned by leaving rows out.
#'
#' At `degree = 1` each neighbour's response is first moved along the local
#' plane to the query. That takes out the trend across the neighbourhood, which
#' would otherwise widen the distribution. It is for continuous responses, and
#' results stay within the observed range.
#'
#' A category that differs adds 1 to the squared distance. In a tuned fit each
#' covariate's difference is first multiplied by its weight.
#'
#' @inheritParams link_smooth
#' @param formula The response on the left and covariates on the right. Factors,
#'   text and logicals are categories; ordered factors and dates are numbers.
#' @param data A data frame.
#' @param k The number of neighbours, or a [k_schedule()].
#' @param ties What to do with rows tied at the `k`-th distance. `"share"`
#'   splits the remaining weight equally, so the order of the rows cannot
#'   matter. `"first"` takes the lowest rows, as the paper does.
#' @param subset,na.action As in [lm()].
#' @return A fit with methods for `predict()`, `summary()`, `nobs()`, `update()`
#'   and [plot()][plot.linksmooth_fit]. `$k`, `$degree` and `$tuning` are its
#'   settings, and `$cv` is the path of the search.
#' @references Portier, F. (2025). Nearest neighbor empirical processes.
#'   *Bernoulli* 31(1), 312-332. \doi{10.3150/24-BEJ1729}
#' @seealso [predict.knn_cdf()]; [knn_weights()] for any other statistic.
#' @examples
#' fit <- knn_cdf(stations ~ mag + depth, quakes)
#' fit
#' quantile(fit, c(0.1, 0.5, 0.9), data.frame(mag = c(4.5, 5.5), depth = 100))
#' @export
knn_cdf <- function(
  formula,
  data = NULL,
  k = NULL,
  degree = NULL,
  scale = "auto",
  ties = c("share", "first"),
  tuning = NULL,
  subset,
  na.action
) {
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, any_response, caller)
  fit_neighbours(model, "knn_cdf", k, degree, scale, ties, tuning)
}

#' Means, distribution functions and quantiles at new covariates
#'
#' @details
#' The errors use `n_eff`, one over the sum of the squared weights, in place of
#' `k`. At degree 1 those weights include the slopes' part. A mean has a t
#' interval, a probability has Wilson's, and a quantile has one from order
#' statistics, whose width also gives its standard error. A tuned fit's
#' intervals are widened to allow for its bias.
#'
#' @param object,x A fit from [knn_cdf()] or [kernel_smooth()].
#' @param newdata A data frame, by default the training rows.
#' @param type `"mean"`, `"cdf"` or `"quantile"`; for a factor response,
#'   `"prob"`.
#' @param at Where to evaluate the distribution function.
#' @param probs Probabilities. A quantile is the smallest response at which the
#'   distribution function reaches one. The default is 5, 25, 50, 75 and 95%.
#' @param se.fit Return standard errors?
#' @param interval `"confidence"` for pointwise intervals; with the mean,
#'   `"prediction"` for an interval that holds a new response; with the
#'   distribution function, `"band"` for one that holds at every `at` at once.
#' @param level The confidence level.
#' @param loo Predict each training row without that row?
#' @param ... For `quantile()`, passed to `predict()`. Otherwise must be empty.
#' @return A vector for the mean, and otherwise a matrix, with one row for each
#'   of `newdata` and `NA` where a covariate is. With errors or an interval, a
#'   list of such: `fit`, `se.fit`, `n_eff`, and `lwr` and `upr`.
#' @examples
#' fit <- knn_cdf(dist ~ speed, cars, k = 20)
#' at <- data.frame(speed = c(10, 20))
#' predict(fit, at, interval = "prediction", level = 0.8)
#' predict(fit, at, type = "cdf", at = c(20, 50), interval = "band")
#' @export
predict.knn_cdf <- function(
  object,
  newdata = NULL,
  type = NULL,
  at = NULL,
  probs = NULL,
  se.fit = FALSE,
  interval = "none",
  level = 0.95,
  loo = FALSE,
  ...
) {
  check_dots(...)
  fit <- check_row_fit(object)
  types <- if (is.null(fit$response$levels)) {
    c("mean", "cdf", "quantile")
  } else {
    "prob"
  }
  type <- check_choice(if (is.null(type)) types else type, "type", types)
  options <- read_options(
    fit,
    se.fit,
    interval,
    level,
    c("confidence", if (type == "mean") "prediction", if (type == "cdf") "band")
  )
  check_unused(
    type,
    at = if (type != "cdf") at,
    probs = if (type != "quantile") probs
  )
  queries <- read_queries(fit, newdata, loo)
  switch(
    type,
    mean = predict_mean(fit, queries, options),
    cdf = predict_cdf(fit, queries, options, at),
    prob = predict_prob(fit, queries, options),
    quantile = predict_quantile(fit, queries, options, check_probs(probs))
  )
}

#' @export
predict.kernel_smooth <- predict.knn_cdf

#' @rdname predict.knn_cdf
#' @export
quantile.knn_fit <- function(x, probs = NULL, newdata = NULL, ...) {
  predict(x, newdata, type = "quantile", probs = probs, ...)
}
