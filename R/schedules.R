#' Tuning values that shrink at a stated rate
#'
#' A schedule stands in for a number in `bandwidth` or `k`, and sets it from the
#' size of the data at the rate that the theory recommends. Use one to study the
#' papers' estimators over several sample sizes. The rates have no constants and
#' ignore the outcome, so for the best predictions leave `bandwidth` or `k` out,
#' and let the fit tune it.
#'
#' `bw_schedule()` is Okuno and Yano's \eqn{h = n^{-1/(s + d)}}, on covariates
#' scaled to the unit cube. `k_schedule()` is the `k` that balances bias and
#' variance in Portier's Theorem 4: \eqn{n^{2/(d + 2)}} for a Lipschitz target
#' and \eqn{n^{4/(d + 4)}} for a twice differentiable one. It is rounded, and is
#' at least \eqn{2(d + 1)} and at most \eqn{n}.
#'
#' @param s A positive number. Larger values give wider windows.
#' @param smoothness 1 for a Lipschitz target, 2 for a twice differentiable one.
#' @param undersmooth Divide by \eqn{\log n}, so that the bias vanishes beside
#'   the standard error?
#' @return A function of `(n, d)`. The fit calls it with the number of nodes or
#'   rows, and the number of numeric covariates.
#' @examples
#' bw_schedule(3)(n = 500, d = 1)
#' knn_cdf(mag ~ lat + long, quakes, k = k_schedule(undersmooth = TRUE))
#' @export
bw_schedule <- function(s = 1) {
  s <- check_number(s, "s", 0, open = TRUE)
  function(n, d) check_numbers(n, "n", 1)^(-1 / (s + check_count(d, "d", 0)))
}

#' @rdname bw_schedule
#' @export
k_schedule <- function(smoothness = 1, undersmooth = FALSE) {
  power <- 2 * check_count(smoothness, "smoothness", 1, 2)
  undersmooth <- check_flag(undersmooth, "undersmooth")
  function(n, d) {
    k <- check_numbers(n, "n", 1)^(power / (check_count(d, "d", 0) + power))
    pmin(pmax(round(if (undersmooth) k / log(n) else k), 2 * (d + 1)), n)
  }
}
