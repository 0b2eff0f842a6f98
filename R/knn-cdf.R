#' Conditional distributions from nearest neighbours
#'
#' `knn_cdf()` estimates the whole distribution of a response given its
#' covariates, from the `k` nearest rows. Use it for quantiles, prediction
#' intervals, the chances of counts, and class probabilities. If you want
#' slopes, use [knn_linear()]; if the response is a censored time, use
#' [knn_survival()].
#'
#' @section Given and tuned fits:
#' Name `k` and you get Portier's measure exactly. The squared distance adds the
#' squared differences of the numbers, and 1 for each category that differs.
#'
#' Leave `k` out, and the fit is tuned by leaving rows out. It then chooses `k`,
#' the scale, the degree and a weight for each covariate, and nearer rows count
#' for more. An additive trend sums up all the covariates in one score, which
#' helps to choose the neighbours. For classes the trend gives the first
#' probabilities and the neighbours correct them, so no class gets 0.
#' Covariates that show no effect are left out. If none shows one, the fit is
#' the same everywhere, and its intervals are wide enough for effects that so
#' many rows could have missed.
#'
#' At `degree = 1` each neighbour's response is first moved along the local
#' plane to the query. That takes out the slope across the neighbourhood, which
#' would otherwise widen the distribution. Results stay within the observed
#' range. A tuned fit moves no response that many rows share, so counts keep
#' their mass at zero and their quantiles are counts.
#'
#' @section Reading a fit:
#' `print()` shows the settings. A covariate's weight multiplies its
#' differences, so a larger one means that neighbours must agree on it more
#' closely. A weight of 0 means that it counts only through the trend, if at
#' all. If all are 0, the trend alone chooses the neighbours. To learn whether a
#' covariate matters, use [drop1()][drop1.knn_fit] or [average_effects()]. The
#' last line compares the loss on left-out rows with that of ignoring the
#' covariates.
#'
#' @section Strata, missing values and new levels:
#' With `strata(g)` in the formula, every neighbour has the query's own value of
#' `g`. A stratum with fewer than `k` rows gives all that it has. With
#' `strata(g, na.group = TRUE)`, the rows that lack `g` are a stratum too.
#'
#' Incomplete rows are dropped, as by [lm()]. With `na.action = na.pass`, rows
#' with missing covariates are fitted and predicted. A missing category is then
#' a level of its own. A missing number is set to the median, and a covariate
#' such as `is.na(x)` is added, so that being missing can be informative.
#'
#' A level that the fit has not seen differs from every known one, and gives a
#' warning. A new stratum has no neighbours, and gets `NA`. A level that differs
#' from a known one only in case, spaces or accents is an error.
#'
#' @inheritParams link_smooth
#' @param formula The response on the left and covariates on the right. Factors,
#'   text and logicals are categories; ordered factors and dates are numbers.
#' @param data A data frame.
#' @param tuning The `$tuning` of another fit, to use without a search. A
#'   setting given beside it must agree with it. If that fit was tuned to use no
#'   covariate, this one is tuned anew.
#' @param k The number of neighbours, or a [k_schedule()].
#' @param ties What to do with rows tied at the `k`-th distance. `"share"`
#'   splits the remaining weight equally, so the order of the rows cannot
#'   matter. `"first"` takes the lowest rows, as the paper does.
#' @param subset,na.action As in [lm()].
#' @param weights Sampling weights, found in `data` as [lm()] finds them. They
#'   multiply the neighbours' weights and the tuning score, and `k` still counts
#'   rows. Only their ratios matter, and errors treat each row as one draw. A
#'   row of weight 0 is left out.
#' @return A fit with methods for `predict()`, `summary()`, `nobs()`, `update()`
#'   and [plot()][plot.linksmooth_fit]. `$k`, `$degree` and `$tuning` are its
#'   settings, and `$cv` is the path of the search.
#' @references Portier, F. (2025). Nearest neighbor empirical processes.
#'   *Bernoulli* 31(1), 312-332. \doi{10.3150/24-BEJ1729}
#' @seealso [predict.knn_cdf()] for all that can be predicted; [knn_weights()]
#'   for any other statistic.
#' @examples
#' fit <- knn_cdf(stations ~ mag + depth, quakes)
#' fit
#' quantile(fit, c(0.1, 0.5, 0.9), data.frame(mag = c(4.5, 5.5), depth = 100))
#'
#' flowers <- knn_cdf(Species ~ ., iris)
#' predict(flowers, iris[c(1, 71), ])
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
  na.action,
  weights = NULL
) {
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, any_response, caller)
  fit_neighbours(model, "knn_cdf", k, degree, scale, ties, tuning)
}

#' Means, probabilities and quantiles at new covariates
#'
#' `predict()` reads one feature off the estimated distribution at each row of
#' `newdata`. A confidence interval says how well that feature is known. A
#' prediction interval says where a new response is likely to fall, and is much
#' wider.
#'
#' The errors rest on `n_eff`, the number of equally weighted rows that would
#' give the same variance. It allows for unequal weights, for the slopes of a
#' plane, and for the uncertainty of a trend. A mean has a t interval, a
#' probability has Wilson's, and a quantile has one from order statistics, whose
#' width also gives its standard error. A tuned fit measures its own bias, and
#' widens its intervals to allow for it. They then cover at their level on
#' average over the data, and less at sharp peaks.
#'
#' @param object,x A fit from [knn_cdf()] or [kernel_smooth()].
#' @param newdata A data frame, by default the training rows.
#' @param type For a numeric response: `"mean"`; `"cdf"`, the chance of a
#'   response up to each of `at`; `"prob"`, the chance of exactly each of `at`;
#'   or `"quantile"`. For a factor: `"prob"`, the chance of each class, or
#'   `"class"`, the likeliest one. `"response"` is the mean or the chances, and
#'   for two classes only the chance of the second, as in [glm()].
#' @param at Values of a numeric response.
#' @param probs Probabilities. A quantile is the smallest response at which the
#'   distribution function reaches one. The default is 5, 25, 50, 75 and 95%.
#' @param se.fit Return standard errors?
#' @param interval `"confidence"` for pointwise intervals; with the mean,
#'   `"prediction"` for an interval that holds a new response; with the
#'   distribution function, `"band"` for one that holds at every `at` at once.
#' @param level The confidence level.
#' @param loo Predict each training row without that row?
#' @param ... For `quantile()`, passed to `predict()`. Otherwise must be empty.
#' @return A vector for the mean, a factor for the class, and otherwise a
#'   matrix. It has a row for each row of `newdata`, under the same name, and
#'   `NA` where a covariate is missing. With errors or an interval the result is
#'   a list of such: `fit`, `se.fit`, `n_eff`, and the limits `lwr` and `upr`.
#'   `as.data.frame()` turns that list into a table with one estimate in each
#'   row, where `at` is the value, probability, class or time that it is for.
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
  numeric <- is.null(fit$response$levels)
  types <- if (numeric) {
    c("mean", "cdf", "quantile", "prob")
  } else {
    c("prob", "class")
  }
  type <- if (is.null(type)) types[1] else type
  type <- check_choice(type, "type", c(types, "response"))
  second <- type == "response" && length(fit$response$levels) == 2
  type <- if (type == "response") types[1] else type
  options <- read_options(
    fit,
    se.fit,
    interval,
    level,
    c("confidence", if (type == "mean") "prediction", if (type == "cdf") "band")
  )
  check_unused(
    type,
    at = if (!numeric || !type %in% c("cdf", "prob")) at,
    probs = if (type != "quantile") probs
  )
  queries <- read_queries(fit, newdata, loo)
  if (type == "class" && options$errors) {
    abort("A class has no error or interval. Use `type = \"prob\"`.")
  }
  result <- switch(
    type,
    class = predict_class(fit, queries),
    mean = predict_mean(fit, queries, options),
    cdf = predict_cdf(fit, queries, options, at),
    prob = predict_prob(fit, queries, options, at),
    quantile = predict_quantile(fit, queries, options, check_probs(probs))
  )
  if (second) {
    take <- function(x) x[, 2]
    result <- if (is.list(result)) lapply(result, take) else take(result)
  }
  named_rows(result, queries$names)
}

#' @export
predict.kernel_smooth <- predict.knn_cdf

#' @rdname predict.knn_cdf
#' @export
quantile.knn_fit <- function(x, probs = NULL, newdata = NULL, ...) {
  predict(x, newdata, type = "quantile", probs = probs, ...)
}
