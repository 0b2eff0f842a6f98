#' Nadaraya-Watson regression
#'
#' Okuno and Yano's equation (3), which both papers use for comparison:
#' \deqn{\hat f(x) = \frac{\sum_i Y_i \{K_h(x - X_i) + \lambda\}}
#'   {\sum_i \{K_h(x - X_i) + \lambda\}}.}
#' It is a measure on the rows like [knn_cdf()]'s, with kernel weights, and has
#' the same predictions. Without a `bandwidth`, one for each covariate is tuned
#' by leaving rows out, with the scale and the degree.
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
  na.action
) {
  caller <- caller_arguments(match.call(), environment())
  model <- row_model(formula, data, any_response, caller)
  check_plane(model, check_degree(degree))
  search <- kernel_tuning(
    kernel_arguments(environment()),
    "kernel_smooth",
    list(model$coding),
    nrow(model$x),
    function(settings) tune_kernel(model, settings)
  )
  model$bandwidth <- search$tuning$bandwidth
  finish_row_fit(model, search$tuning, search)
}

tune_kernel <- function(model, settings) {
  coding <- model$coding
  numeric <- stats::setNames(is_number(coding), coding$names)
  if (!worth_tuning(model)) {
    return(list(settings = constant_settings(settings, numeric)))
  }
  if (!is.null(model$response$levels)) {
    settings$degree <- 0
  }
  trial <- new_trial(model, 5000, 1000)
  targets <- response_targets(model, trial$y)
  held <- targets[trial$held, , drop = FALSE]
  means <- colMeans(targets)
  score <- function(settings) {
    fit <- trial$fit(settings, targets)
    local <- measure(fit, fit$queries, "mean")
    local <- blend_means(fit, fit$queries, local, targets, warn = FALSE)
    # Without lambda an empty window has no answer, and is scored as the mean.
    empty <- is.na(local$value)
    local$value[empty] <- means[col(held)[empty]]
    rowSums((local$value - held)^2) / nrow(held)
  }
  noise <- function(gain) stats::sd(gain) * sqrt(length(gain))
  size <- function(scale) {
    x <- trial$scaled(scale)
    apply(x, 2, stats::sd) * first_width(coding$d, nrow(x), settings$kernel)
  }
  found <- search_bandwidths(settings, score, noise, numeric, size, prior = 1)
  found$loss <- list(
    name = if (ncol(targets) > 1) "Brier score" else "mean squared error",
    fit = found$loss,
    constant = sum(score(constant_settings(settings, numeric)))
  )
  # A sample was tuned on, and more rows bear a narrower window.
  d <- sum(numeric & is.finite(found$settings$bandwidth))
  shrink <- (nrow(trial$y) / nrow(model$y))^(1 / (4 + d))
  found$settings$bandwidth[numeric] <- found$settings$bandwidth[numeric] *
    shrink
  found
}
