#' Conditional survival from nearest neighbours
#'
#' The Kaplan-Meier and Nelson-Aalen estimates among the `k` nearest rows, with
#' the values, quantile rule and errors that [survival::survfit()] gives on
#' those rows. Beyond the neighbours' last time a curve stays level. Without
#' `k`, it is tuned with a weight for each covariate, by the Brier score with
#' inverse weights for censoring.
#'
#' @inheritParams knn_cdf
#' @inheritParams predict.knn_cdf
#' @param formula A right-censored [survival::Surv()] on the left and covariates
#'   on the right. For `survfit()`, a fit.
#' @param object A fit from `knn_survival()`.
#' @param type `"survival"`, `"cumhaz"` or `"rmst"` (the mean restricted to each
#'   of `times`), or `"quantile"`.
#' @param times Where to evaluate the curves.
#' @param probs For quantiles, the shares that have had the event; by default
#'   the quartiles.
#' @param interval `"none"` or `"confidence"`. Intervals for a curve are on the
#'   log scale, as are `survfit()`'s.
#' @param conf.int The confidence level of the curves.
#' @param ... Must be empty.
#' @return `knn_survival()` returns a fit as [knn_cdf()] does. `predict()`
#'   returns a matrix with a column for each time or probability, or with errors
#'   a list as [predict.knn_cdf()] does. `survfit()` returns a `survfit` object
#'   with a stratum for each row of `newdata`.
#' @examples
#' library(survival)
#' fit <- knn_survival(Surv(time, status) ~ age + ph.ecog, lung, k = 60)
#' patients <- data.frame(age = c(55, 75), ph.ecog = c(0, 2))
#' predict(fit, patients, times = c(180, 365))
#' plot(survfit(fit, patients), lty = 1:2)
#' @export
knn_survival <- function(
  formula,
  data = NULL,
  k = NULL,
  scale = "auto",
  ties = c("share", "first"),
  tuning = NULL,
  subset,
  na.action
) {
  caller <- caller_arguments(match.call(), environment())
  formula <- check_formula(formula)
  environment(formula) <- list2env(
    list(Surv = survival::Surv),
    parent = environment(formula)
  )
  model <- row_model(formula, data, survival_response, caller)
  left <- formula[[2]]
  model$response$time <- if (is.call(left) && length(left) == 3) {
    deparse1(left[[2]])
  } else {
    "Time"
  }
  fit_neighbours(model, "knn_survival", k, 0, scale, ties, tuning)
}

survival_response <- function(y, name, rows) {
  if (!inherits(y, "Surv") || !identical(attr(y, "type"), "right")) {
    abort(
      "The response `", name, "` must be right-censored, as from Surv(time, ",
      "status), not ",
      if (inherits(y, "Surv")) {
        paste0("of type \"", attr(y, "type"), "\"")
      } else {
        describe(y)
      },
      "."
    )
  }
  time <- unclass(y)[, 1]
  check_finite(time, name, rows)
  if (min(time) < 0) {
    abort("`", name, "` has a negative time in row ", rows[time < 0][1], ".")
  }
  list(y = as_columns(list(survival::aeqSurv(y)), length(rows)))
}

#' @rdname knn_survival
#' @export
predict.knn_survival <- function(
  object,
  newdata = NULL,
  type = c("survival", "cumhaz", "rmst", "quantile"),
  times = NULL,
  probs = NULL,
  se.fit = FALSE,
  interval = "none",
  level = 0.95,
  loo = FALSE,
  ...
) {
  check_dots(...)
  fit <- check_row_fit(object)
  type <- check_choice(
    type,
    "type",
    c("survival", "cumhaz", "rmst", "quantile")
  )
  options <- read_options(fit, se.fit, interval, level)
  queries <- read_queries(fit, newdata, loo)
  if (type == "quantile") {
    check_unused(type, times = times)
    probs <- check_probs(if (is.null(probs)) 1:3 / 4 else probs)
    return(survival_quantiles(fit, queries, options, probs))
  }
  check_unused(type, probs = probs)
  predict_curve(fit, queries, options, type, times)
}

predict_curve <- function(fit, queries, options, type, times) {
  times <- check_numbers(times, "times", 0, finite = type == "rmst")
  sorted <- sort.int(unique(times), method = "quick")
  local <- measure(
    fit,
    queries,
    type,
    at = sorted,
    errors = options$errors,
    width = length(times)
  )
  block <- function(which) {
    value_block(local$value, which, number_names(times), match(times, sorted))
  }
  if (!options$errors) {
    return(block(1))
  }
  result <- with_errors(block(1), block(2), local$n_eff)
  if (options$interval == "none") {
    return(result)
  }
  if (type != "survival") {
    most <- if (type == "rmst") times[col(result$fit)] else Inf
    return(with_interval(result, options$critical, 0, most))
  }
  with_log_interval(result, options$critical)
}

with_log_interval <- function(result, critical) {
  spread <- exp(critical * result$se.fit / result$fit)
  c(result, list(lwr = result$fit / spread, upr = pmin(result$fit * spread, 1)))
}

survival_quantiles <- function(fit, queries, options, probs) {
  local <- measure(
    fit,
    queries,
    "survival_quantile",
    at = probs,
    errors = options$errors,
    critical = sum(options$critical),
    width = length(probs)
  )
  block <- function(which) value_block(local$value, which, percent_names(probs))
  if (!options$errors) {
    return(block(1))
  }
  se <- (block(3) - block(2)) / (2 * options$critical)
  c(
    with_errors(block(1), se, local$n_eff),
    if (options$interval != "none") list(lwr = block(2), upr = block(3))
  )
}

# nolint start: object_name_linter.

#' @rdname knn_survival
#' @exportS3Method survival::survfit
survfit.knn_survival <- function(formula, newdata, conf.int = 0.95, ...) {
  check_dots(...)
  fit <- check_row_fit(formula)
  queries <- if (!missing(newdata)) {
    read_queries(fit, check_table(newdata, "newdata"))
  }
  if (length(queries$place) == 0 || anyNA(queries$place)) {
    abort(
      "`newdata` must have a row for each curve, with no missing covariate."
    )
  }
  level <- check_number(conf.int, "conf.int", 0, 1, open = TRUE)
  rows <- neighbour_entries(fit, queries)
  curve <- rep.int(seq_along(rows$n_eff), diff(rows$offset))
  neighbours <- data.frame(
    time = fit$y[rows$row, 1],
    status = fit$y[rows$row, 2],
    row = curve
  )
  neighbours$subjects <- signif(rows$weight * rows$n_eff[curve], 14)
  curves <- do.call(
    survival::survfit,
    list(
      survival::Surv(time, status) ~ row,
      neighbours,
      weights = as.name("subjects"),
      robust = FALSE,
      conf.int = level,
      timefix = FALSE
    )
  )
  curves[c("lower", "upper")] <- with_log_interval(
    list(fit = curves$surv, se.fit = curves$surv * curves$std.err),
    critical_value(level, row_bias(fit))
  )[c("lwr", "upr")]
  curves$call <- match.call()
  curves
}

# nolint end
