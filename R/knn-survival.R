#' Conditional survival from nearest neighbours
#'
#' `knn_survival()` gives each subject the Kaplan-Meier curve of the `k`
#' subjects most like it. Use it where hazards need not be proportional. If they
#' are, and you want hazard ratios, [survival::coxph()] is the better tool. For
#' the effect of a treatment on the chance of survival, see [average_effects()].
#'
#' With a given `k`, the values, quantiles and errors are those of
#' [survival::survfit()] on the neighbours. With `weights` the errors are its
#' robust ones. Beyond the neighbours' last time a curve stays level.
#'
#' `Surv(start, stop, event)` is for subjects who enter late. Each row is taken
#' to be independent of the others. A factor status gives competing risks, and
#' its first level is censoring. `"survival"` is then the chance of no event of
#' any kind, and `"incidence"` is the Aalen-Johansen chance of one `cause`.
#'
#' Without `k`, the fit is tuned by the Brier score, or with late entry by a
#' Poisson deviance. The score of an additive Cox model then helps to choose the
#' neighbours. To compare only subjects in the same arm, use `strata()`, as
#' [knn_cdf()] describes.
#'
#' @inheritParams knn_cdf
#' @inheritParams predict.knn_cdf
#' @param formula A [survival::Surv()] on the left and covariates
#'   on the right. For `survfit()`, a fit.
#' @param object A fit from `knn_survival()`.
#' @param type `"survival"`, `"cumhaz"`, `"incidence"` or `"rmst"` (the mean
#'   time lived up to each of `times`), or `"quantile"`.
#' @param cause For the incidence or the cumulative hazard, a level of the
#'   status.
#' @param times Where to evaluate the curves.
#' @param probs For quantiles, the shares that have had the event; by default
#'   the quartiles.
#' @param interval `"none"` or `"confidence"`. With a given `k`, intervals for a
#'   chance are on the log scale, as are `survfit()`'s. A tuned fit has
#'   Wilson's, which hold where few neighbours have had the event. The limits of
#'   a quantile are the times at which those of the curve cross it.
#' @param conf.int The confidence level of the curves.
#' @param ... Must be empty.
#' @return `knn_survival()` returns a fit as [knn_cdf()] does. `predict()`
#'   returns a matrix with a column for each time or probability, or with errors
#'   a list as [predict.knn_cdf()] does. `survfit()` returns a `survfit` object
#'   with a stratum for each row of `newdata`. For a tuned fit its `conf.type`
#'   is `"wilson"`.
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
  na.action,
  weights = NULL
) {
  caller <- caller_arguments(match.call(), environment())
  formula <- check_formula(formula)
  environment(formula) <- list2env(
    list(Surv = survival::Surv),
    parent = environment(formula)
  )
  model <- row_model(formula, data, survival_response, caller)
  model$response$time <- time_label(formula[[2]], ncol(model$y) > 2)
  fit_neighbours(model, "knn_survival", k, 0, scale, ties, tuning)
}

# The name of the time in a call of Surv(), however its arguments are given.
time_label <- function(left, truncated) {
  surv <- is.call(left) && deparse1(left[[1]]) %in% c("Surv", "survival::Surv")
  time <- if (surv) {
    match.call(survival::Surv, left)[[if (truncated) "time2" else "time"]]
  }
  if (is.null(time)) "Time" else deparse1(time)
}

# The columns of `y` are the time, the status and any time of entry. A status
# above 0 is the number of one of the `causes`, if there are several.
survival_response <- function(y, name, rows) {
  type <- if (inherits(y, "Surv")) attr(y, "type")
  if (!isTRUE(type %in% c("right", "counting", "mright", "mcounting"))) {
    abort(
      "The response `", name, "` must be right-censored, as from Surv(time, ",
      "status) or Surv(start, stop, status), not ",
      if (is.null(type)) describe(y) else paste0("of type \"", type, "\""), "."
    )
  }
  columns <- if (ncol(y) == 3) c(2, 3, 1) else 1:2
  times <- unclass(y)[, columns[-2], drop = FALSE]
  check_finite(times, name, rows)
  if (min(times) < 0) {
    row <- rows[rowSums(times < 0) > 0][1]
    abort("`", name, "` has a negative time in row ", row, ".")
  }
  tidy <- evaluating(backtick(name), survival::aeqSurv(y))
  list(
    y = as_columns(list(unclass(tidy)[, columns]), length(rows)),
    causes = attr(y, "states")
  )
}

# What tuning attends to: an event of any kind, as 0, and each of several
# causes.
survival_causes <- function(model) {
  count <- length(model$response$causes)
  c(0, if (count > 1) seq_len(count))
}

has_cause <- function(y, cause) if (cause == 0) y[, 2] > 0 else y[, 2] == cause

as_surv <- function(y, causes) {
  status <- y[, 2]
  if (!is.null(causes)) {
    status <- factor(status, 0:length(causes), c("(censored)", causes))
  }
  if (ncol(y) > 2) {
    survival::Surv(y[, 3], y[, 1], status)
  } else {
    survival::Surv(y[, 1], status)
  }
}

# The number of the cause that `type` is for, or 0 for any.
read_cause <- function(fit, cause, type) {
  causes <- fit$response$causes
  if (!type %in% c("incidence", "cumhaz")) {
    check_unused(type, cause = cause)
  }
  if (is.null(cause) && (type != "incidence" || length(causes) < 2)) {
    return(0)
  }
  if (is.null(causes)) {
    abort("`cause` needs a fit whose status is a factor of causes.")
  }
  if (
    length(cause) != 1 || !is.atomic(cause) || !as.character(cause) %in% causes
  ) {
    abort(
      "`cause` must be one of ", describe(causes, 8), ", not ", describe(cause),
      "."
    )
  }
  match(as.character(cause), causes)
}

#' @rdname knn_survival
#' @export
predict.knn_survival <- function(
  object,
  newdata = NULL,
  type = c("survival", "cumhaz", "rmst", "quantile", "incidence"),
  times = NULL,
  probs = NULL,
  se.fit = FALSE,
  interval = "none",
  level = 0.95,
  loo = FALSE,
  cause = NULL,
  ...
) {
  check_dots(...)
  fit <- check_row_fit(object)
  type <- check_choice(
    type,
    "type",
    c("survival", "cumhaz", "rmst", "quantile", "incidence")
  )
  cause <- read_cause(fit, cause, type)
  options <- read_options(fit, se.fit, interval, level)
  queries <- read_queries(fit, newdata, loo)
  result <- if (type == "quantile") {
    check_unused(type, times = times)
    probs <- check_probs(if (is.null(probs)) 1:3 / 4 else probs)
    survival_quantiles(fit, queries, options, probs)
  } else {
    check_unused(type, probs = probs)
    predict_curve(fit, queries, options, type, times, cause)
  }
  named_rows(result, queries$names)
}

predict_curve <- function(fit, queries, options, type, times, cause = 0) {
  times <- check_numbers(times, "times", 0, finite = type == "rmst")
  sorted <- sort.int(unique(times), method = "quick")
  local <- measure(
    fit,
    queries,
    type,
    at = sorted,
    cause = cause,
    errors = options$errors,
    width = length(times)
  )
  block <- function(which) {
    value_block(local$value, which, number_names(times), match(times, sorted))
  }
  if (!options$errors) {
    return(block(1))
  }
  inflation <- variance_inflation(fit, queries, local$n_eff)
  result <- with_errors(
    block(1),
    block(2) * sqrt(inflation),
    local$n_eff / inflation
  )
  if (options$interval == "none") {
    return(result)
  }
  if (fit$tuning$tuned && type %in% c("survival", "incidence")) {
    return(with_curve_wilson(result, options$critical))
  }
  if (!type %in% c("survival", "incidence")) {
    most <- if (type == "rmst") times[col(result$fit)] else Inf
    return(with_interval(result, options$critical, 0, most))
  }
  with_log_interval(result, options$critical)
}

# A tuned curve may have few events behind it, or none, and an interval on the
# log scale would then be too narrow. It gets that of a proportion with the same
# error.
with_curve_wilson <- function(result, critical) {
  size <- result$fit * (1 - result$fit) / result$se.fit^2
  plain <- !is.finite(size) | size <= 0
  with_wilson(result, critical, replace(size, plain, result$n_eff[plain]))
}

with_log_interval <- function(result, critical) {
  spread <- exp(
    critical * result$se.fit / replace(result$fit, result$se.fit %in% 0, 1)
  )
  c(result, list(lwr = result$fit / spread, upr = pmin(result$fit * spread, 1)))
}

# The limits of a quantile are the times at which those of the curve cross it.
survival_quantiles <- function(fit, queries, options, probs) {
  added <- if (options$errors) added_variance(fit, queries)
  if (!is.null(added)) {
    queries$at <- cbind(
      matrix(probs, length(added), length(probs), TRUE),
      added
    )
  }
  local <- measure(
    fit,
    queries,
    if (is.null(added)) "survival_quantile" else "wilson_quantile",
    at = probs,
    errors = options$errors,
    critical = sum(options$critical),
    width = length(probs)
  )
  block <- function(which) value_block(local$value, which, percent_names(probs))
  if (!options$errors) {
    return(block(1))
  }
  limits <- list(lwr = block(2), upr = block(3))
  se <- (limits$upr - limits$lwr) / (2 * options$critical)
  n_eff <- local$n_eff / variance_inflation(fit, queries, local$n_eff)
  c(with_errors(block(1), se, n_eff), if (options$interval != "none") limits)
}
