# To bound its time, drop1() scores at most `held` rows, and looks for their
# neighbours `among` at most so many.
drop_rows <- c(held = 3000, among = 2e5)

#' Test the terms of a fit on rows
#'
#' `drop1()` asks how much each term helps to predict rows that are left out.
#' Use it to see which covariates the fit needs. For the size and direction of
#' an effect, see [average_effects()].
#'
#' A tuned nearest-neighbour fit is tuned again without each term, and other
#' fits keep their settings. The loss is the one that tuning uses, on up to
#' 3,000 rows. A term can matter and still add little, if another says much the
#' same.
#'
#' @param object A fit from [knn_cdf()], [knn_linear()], [knn_survival()],
#'   [knn_copula()] or [kernel_smooth()].
#' @param scope The terms to drop, as labels or a formula. The default is all.
#' @param ... Must be empty.
#' @return A data frame with a row for each term: the rise in held-out `loss`
#'   without it, the `std.error` of that rise, and a one-sided `p.value`.
#' @examples
#' drop1(knn_cdf(stations ~ mag + depth + lat, quakes))
#' @export
drop1.knn_fit <- function(object, scope, ...) {
  check_dots(...)
  watch_progress("drop1")
  fit <- check_row_fit(object)
  if (nrow(fit$x) < 3) {
    abort("drop1() needs at least 3 rows.")
  }
  scope <- read_scope(scope, names(fit$coding$kinds))
  sorted <- sample_order(fit)
  whole <- losses_without(fit, integer(), sorted)
  weight <- sample_weights(fit, sorted, length(whole))
  rises <- vapply(
    scope,
    function(term) {
      columns <- which(column_terms(fit$coding) == term)
      rise <- losses_without(fit, columns, sorted) - whole
      mean <- sum(weight * rise)
      c(mean, sqrt(sum((weight * (rise - mean))^2)))
    },
    c(0, 0)
  )
  drop_table(scope, rises[1, ], rises[2, ])
}

# Each held row's loss, under a fit's settings but without some `columns`.
losses_without <- function(fit, columns, sorted) {
  model <- without_columns(fit, columns)
  settings <- fit$tuning
  trend <- fit$space[["trend"]]
  size <- nrow(fit$x)
  if (ncol(model$x) == 0 && is.null(trend$splits)) {
    trend <- settings$trend <- NULL
  } else if (
    length(columns) > 0 &&
      settings$tuned &&
      is.null(settings$bandwidth) &&
      worth_tuning(fit)
  ) {
    # Tuning flatters the whole fit on these rows. For a fair comparison, the
    # fit without the term is tuned on them too.
    found <- tune_metric(
      model,
      settings$estimator,
      settings[c("degree", "scale")],
      sorted
    )
    settings <- resized(
      found$best,
      model$coding,
      size / found$search$size,
      size
    )
    trend <- found$trend
  }
  settings$fixed <- TRUE
  trial <- new_trial(
    model,
    sorted,
    trend,
    drop_rows[["among"]],
    drop_rows[["held"]]
  )
  if (!is.null(settings$bandwidth)) {
    return(kernel_losses(model, trial)(settings))
  }
  scorer <- new_scorer(model, settings$estimator, trial, trend)
  among <- length(trial$rows)
  k <- clamp(round(settings$k * (among / size)), 1, among - 1)
  scorer$losses(trial$fit(settings, scorer$y), k)[, 1]
}
