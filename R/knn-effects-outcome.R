# The outcome whose average effects are wanted, for each kind of fit.

# `predict(queries)` gives a matrix of means, `residuals()` turns those of the
# training rows into residuals, and the `key` says what the columns are.
effect_outcome <- function(fit, times, cause) {
  if (fit$tuning$estimator == "knn_copula") {
    abort("A copula has no mean, and so no average effects.")
  }
  if (fit$tuning$estimator == "knn_survival") {
    return(survival_outcome(fit, times, cause))
  }
  if (!is.null(times) || !is.null(cause)) {
    abort("`times` and `cause` are for a fit by knn_survival().")
  }
  plain <- list(errors = FALSE)
  levels <- fit$response$levels
  if (is.null(levels)) {
    mean <- function(queries) {
      cbind(predict_plane(fit, queries, plain, "response"))
    }
    return(list(predict = mean, residuals = function(means) fit$y - means))
  }
  shown <- if (length(levels) == 2) 2 else seq_along(levels)
  list(
    predict = function(queries) {
      predict_prob(fit, queries, plain)[, shown, drop = FALSE]
    },
    residuals = function(means) outer(fit$y[, 1], shown, "==") - means,
    key = if (length(shown) > 1) data.frame(class = levels)
  )
}

survival_outcome <- function(fit, times, cause) {
  if (ncol(fit$y) > 2) {
    abort("Average effects need every row to be followed from time 0.")
  }
  times <- check_numbers(times, "times", 0, max(fit$y[, 1]))
  type <- if (is.null(cause)) "survival" else "incidence"
  cause <- read_cause(fit, cause, type)
  alive <- known_alive(fit$y, times)
  risk <- censoring_risk(fit, max(times))
  state <- if (cause == 0) alive else !alive & fit$y[, 2] == cause
  list(
    predict = curve_predictor(fit, type, times, cause),
    residuals = function(means) {
      censoring_weights(fit$y, times, row_weights(fit), risk) * (state - means)
    },
    key = data.frame(time = times)
  )
}

# A tuned fit's curves are found on the grid of times that tuned it, which is
# several times as quick. The residuals make up for the rounding.
curve_predictor <- function(fit, type, times, cause) {
  ends <- c(fit$y[fit$y[, 2] > 0, 1], times)
  if (!fit$tuning$tuned || length(times) > grid_spans) {
    return(function(queries) {
      predict_curve(fit, queries, list(errors = FALSE), type, times, cause)
    })
  }
  grid <- time_grid(fit$y, ends, times)
  fit$index <- with_responses(fit$index, grid$y)
  function(queries) {
    at <- grid$at
    measure(fit, queries, type, at = at, grid = max(at), cause = cause)$value
  }
}

# Each row's relative rate of being censored before the `end`. What happens
# later, such as the close of a study, does not bear on it.
censoring_risk <- function(fit, end) {
  censored <- fit$y[, 2] == 0 & fit$y[, 1] < end
  if (!any(censored)) {
    return(1)
  }
  fit[c("y", "response")] <- list(cbind(pmin(fit$y[, 1], end), censored), NULL)
  exp(fit_row_trend(fit, "knn_survival")$scores[, 1])
}
