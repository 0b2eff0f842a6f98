#' Nadaraya-Watson regression
#'
#' `kernel_smooth()` averages the responses within a window of fixed width. It
#' is Okuno and Yano's equation (3), which both papers use for comparison:
#' \deqn{\hat f(x) = \frac{\sum_i Y_i \{K_h(x - X_i) + \lambda\}}
#'   {\sum_i \{K_h(x - X_i) + \lambda\}}.}
#' It has the same predictions as [knn_cdf()]. Prefer that function unless you
#' need this estimator, since neighbours adapt to sparse regions and a window
#' does not.
#'
#' Without a `bandwidth`, one for each covariate is tuned by leaving rows out,
#' with the scale and the degree. `print()` shows them. A number with the
#' bandwidth `Inf`, or a category with 1, has been dropped. With `strata()`,
#' `lambda` is 0.
#'
#' @inheritParams knn_cdf
#' @inheritParams link_smooth
#' @return A fit as from [knn_cdf()], with `$bandwidth` in place of `$k`.
#' @seealso [predict.knn_cdf()]
#' @examples
#' fit <- kernel_smooth(dist ~ speed, cars, bandwidth = 5)
#' predict(fit, data.frame(speed = c(10, 20)), se.fit = TRUE)
#' @export
kernel_smooth <- function(
  formula,
  data = NULL,
  bandwidth = NULL,
  kernel = "epanechnikov",
  degree = NULL,
  lambda = NULL,
  scale = "auto",
  tuning = NULL,
  subset,
  na.action,
  weights = NULL
) {
  watch_progress("kernel_smooth")
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, any_response, caller)
  check_plane(model, check_degree(degree))
  if (length(model$coding$strata) > 0) {
    lambda <- lambda_in_strata(lambda)
  }
  tuned_with <- function(given) {
    kernel_tuning(
      given,
      "kernel_smooth",
      list(model$coding),
      nrow(model$x),
      function(settings) tune_kernel(model, settings)
    )
  }
  search <- tuned_with(kernel_arguments(environment()))
  if (!is.null(tuning) && found_nothing(search$tuning, model$coding)) {
    given <- list(kernel = tuning$kernel, lambda = tuning$lambda)
    search <- tuned_with(c(given, list(degree = degree, scale = scale)))
  }
  model$bandwidth <- search$tuning$bandwidth
  finish_row_fit(model, search$tuning, search)
}

# lambda spreads weight over all the rows, which strata forbid.
lambda_in_strata <- function(lambda) {
  if (!is.null(lambda) && check_number(lambda, "lambda", 0) > 0) {
    abort("`lambda` would mix the strata. Leave it out, or leave out strata().")
  }
  0
}
