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
knn_cdf <- function(formula, data = NULL, k = NULL, degree = NULL,
                    scale = "auto", ties = c("share", "first"), tuning = NULL,
                    subset, na.action) { # nolint: object_name_linter.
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
predict.knn_cdf <- function(object, newdata = NULL, type = NULL, at = NULL,
                            probs = NULL,
                            se.fit = FALSE, # nolint: object_name_linter.
                            interval = "none", level = 0.95, loo = FALSE, ...) {
  check_dots(...)
  fit <- check_row_fit(object)
  types <- if (is.null(fit$response$levels)) c("mean", "cdf", "quantile") else "prob"
  type <- check_choice(if (is.null(type)) types else type, "type", types)
  options <- read_options(fit, se.fit, interval, level, c(
    "confidence", if (type == "mean") "prediction", if (type == "cdf") "band"
  ))
  check_unused(type, at = if (type != "cdf") at, probs = if (type != "quantile") probs)
  queries <- read_queries(fit, newdata, loo)
  switch(type,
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

predict_mean <- function(fit, queries, options) {
  local <- measure(fit, queries, "mean", errors = options$errors)
  local <- blend_overall(fit, queries, local, fit$y)
  if (!options$errors) {
    return(local$value[, 1])
  }
  result <- with_errors(local$value[, 1], local$value[, 2], local$n_eff)
  switch(options$interval,
    none = result,
    prediction = with_prediction(fit, queries, result, options$level),
    confidence = with_interval(
      result, critical_value(options$level, options$bias, mean_freedom(fit, local))
    )
  )
}

# At degree 1 the variance rests on all the neighbours, whatever the weights.
mean_freedom <- function(fit, local) {
  least <- if (fit$degree == 1) max(fit[["k"]] - 1 - fit$space$columns, 1) else 0
  pmax(local$n_eff - 1, least)
}

# A new response is equally likely to fall in any of the gaps between k others.
with_prediction <- function(fit, queries, result, level) {
  size <- measure(fit, queries, "count", degree = 0)$n_eff
  rank <- floor((size + 1) * (1 - level) / 2 + 1e-9)
  if (any(rank < 1 & size > 0, na.rm = TRUE)) {
    warn(
      "A ", 100 * level, "% prediction interval needs at least ",
      ceiling(2 / (1 - level) - 1 - 1e-9), " neighbours. With fewer it is their ",
      "range, which covers less. Raise `k` or lower `level`."
    )
  }
  rank <- pmax(rank, 1)
  with_order_statistics(fit, queries, result, rank / size, (size + 1 - rank) / size)
}

# Adds the quantiles at `low` and `high`, which differ by row, as limits.
with_order_statistics <- function(fit, queries, result, low, high) {
  at <- cbind(low, high)[!is.na(queries$place), , drop = FALSE]
  queries$at <- pmin(pmax(replace(at, is.na(at), 0), 0), 1)
  limits <- measure_whole(fit, queries, "quantile", width = ncol(at), warn = FALSE)$value
  half <- seq_len(ncol(at) / 2)
  result$lwr <- result$upr <- result$fit
  if (nrow(at) > 0) {
    result$lwr[] <- limits[, half]
    result$upr[] <- limits[, -half]
  }
  result
}

proportion_result <- function(p, n_eff, options) {
  if (!options$errors) {
    return(p)
  }
  result <- with_errors(p, sqrt(p * (1 - p) / n_eff), n_eff)
  if (options$interval == "band") {
    # Dvoretzky, Kiefer and Wolfowitz's bound on the bridge holds at every k.
    half <- (sqrt(log(2 / (1 - options$level)) / 2) + options$bias / 4) / sqrt(n_eff)
    result[c("lwr", "upr")] <- list(pmax(p - half, 0), pmin(p + half, 1))
  } else if (options$interval == "confidence") {
    result <- with_wilson(result, options$critical)
  }
  result
}

local_cdf <- function(fit, queries, options, at) {
  local <- measure(fit, queries, "cdf", at = at, errors = options$errors, width = length(at))
  blend_overall(fit, queries, local, outer(fit$y[, 1], at, "<="))
}

predict_cdf <- function(fit, queries, options, at) {
  at <- check_numbers(at, "at", finite = FALSE)
  sorted <- sort(unique(at))
  local <- local_cdf(fit, queries, options, sorted)
  p <- value_block(local$value, 1, number_names(at), match(at, sorted))
  proportion_result(p, local$n_eff, options)
}

predict_prob <- function(fit, queries, options) {
  levels <- fit$response$levels
  local <- local_cdf(fit, queries, options, as.double(seq_along(levels)))
  p <- value_block(local$value, 1, levels)
  p[, -1] <- pmax(p[, -1] - p[, -length(levels)], 0)
  proportion_result(p, local$n_eff, options)
}

predict_quantile <- function(fit, queries, options, probs) {
  local <- measure_whole(fit, queries, "quantile", at = probs, errors = options$errors, width = length(probs))
  estimate <- value_block(local$value, 1, percent_names(probs))
  if (!options$errors) {
    return(estimate)
  }
  # The count of neighbours below a quantile is binomial.
  limits <- function(result, critical) {
    size <- pmax(round(result$n_eff), 1)
    p <- probs[col(size)]
    tail <- stats::pnorm(-critical)
    with_order_statistics(
      fit, queries, result, stats::qbinom(tail, size, p) / size,
      (stats::qbinom(1 - tail, size, p) + 1) / size
    )
  }
  result <- with_errors(estimate, estimate, local$n_eff)
  usual <- critical_value(0.95)
  spanned <- limits(result, usual)
  result$se.fit <- (spanned$upr - spanned$lwr) / (2 * usual)
  result$se.fit[result$n_eff < 2] <- NA
  if (options$interval == "none") {
    return(result)
  }
  if (options$critical != usual) {
    return(limits(result, options$critical))
  }
  c(result, spanned[c("lwr", "upr")])
}
