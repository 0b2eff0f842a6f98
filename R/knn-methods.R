# The methods that all fits on rows share.

#' @export
nobs.knn_fit <- function(object, ...) nrow(check_fit(object)$x)

#' @export
fitted.knn_fit <- function(object, ...) predict(object, ...)

#' @export
residuals.knn_fit <- function(object, loo = FALSE, ...) {
  check_dots(...)
  if (ncol(check_fit(object)$y) > 1 || !is.null(object$response$levels)) {
    abort("Residuals are defined only for a single numeric response.")
  }
  stats::naresid(object$na.action, object$y[, 1]) - predict(object, loo = loo)
}

fit_titles <- c(
  knn_cdf = "Nearest-neighbour conditional distribution",
  knn_linear = "Nearest-neighbour local-linear regression",
  knn_survival = "Nearest-neighbour conditional survival",
  knn_copula = "Nearest-neighbour conditional copula",
  kernel_smooth = "Kernel regression"
)

#' @export
summary.knn_fit <- function(object, ...) {
  check_dots(...)
  structure(
    list(
      call = check_fit(object)$call,
      rows = nobs(object),
      dropped = length(object$na.action),
      tuning = object$tuning,
      covariates = settings_table(object$tuning, list(object$coding)),
      loss = object$loss
    ),
    class = "summary.knn_fit"
  )
}

#' @export
print.knn_fit <- function(x, ...) {
  print(summary.knn_fit(x))
  invisible(x)
}

#' @export
print.summary.knn_fit <- function(x, ...) {
  cat(fit_titles[[x$tuning$estimator]], "\n", sep = "")
  print_call(x$call)
  cat(
    "Data: ", count_of(x$rows, "row"),
    if (x$dropped > 0) {
      paste0(" (", x$dropped, " more dropped for missing values)")
    },
    "\n", sep = ""
  )
  print_settings(x$tuning, x$covariates)
  print_loss(x$loss)
  if (!is.null(x$slopes)) {
    cat("\nLocal slopes:\n")
    print(x$slopes, digits = 3, row.names = FALSE)
    cat("\nTests that all slopes are zero:\n")
    print(x$joint, digits = 3, row.names = FALSE)
  }
  invisible(x)
}
